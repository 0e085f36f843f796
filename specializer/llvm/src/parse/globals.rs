//! The top level of a module.

use super::attributes::linkage_named;
use super::{Kind, Parsed, Parser, Token, error_at, lexer, require};
use crate::ir::{DataLayout, ExitKind, GlobalId, GlobalKind, Labels, Linkage, TypeId, Variable};

pub(super) const NO_CPLUSPLUS: &str = "C++ is not supported: millsim runs C and Rust";

impl<'a> Parser<'a> {
    pub(super) fn module(&mut self) -> Parsed<()> {
        loop {
            match (self.token.kind, self.token.text) {
                (Kind::End, _) => return self.finish(),
                (Kind::Local, _) => self.type_definition()?,
                (Kind::Global, _) => self.global_definition()?,
                (Kind::Metadata, _) => self.metadata_definition()?,
                _ if self.eat_word("define") => self.function_definition()?,
                _ if self.eat_word("declare") => self.function_declaration()?,
                _ if self.eat_word("attributes") => self.attribute_group()?,
                _ if self.eat_word("target") => self.target()?,
                _ if self.eat_word("source_filename") => {
                    self.expect(b'=')?;
                    let token = self.token;
                    let name = self.text()?;
                    let is_cplusplus =
                        [".cpp", ".cc", ".cxx", ".c++"].iter().any(|suffix| name.ends_with(suffix));
                    require(!is_cplusplus, token, NO_CPLUSPLUS)?;
                }
                // What assembly at the top level defines is an undefined symbol when linking, if it is used.
                (Kind::Word, word)
                    if word.starts_with(['$']) || word == "module" || word.starts_with("uselistorder") =>
                {
                    self.advance();
                    self.skip_line()?;
                }
                (Kind::Mark(b'^'), _) => {
                    self.advance();
                    self.skip_line()?;
                }
                _ => return self.expected("a definition or a declaration of LLVM IR"),
            }
        }
    }

    fn finish(&mut self) -> Parsed<()> {
        for &(function, group) in &self.group_uses {
            self.functions[function]
                .hints
                .merge(self.attribute_groups.get(group).copied().unwrap_or_default());
        }
        for function in &self.functions {
            let Some(labels) = self.labels.get(&function.global) else { continue };
            let jumps =
                function.blocks.values().filter(|block| matches!(block.exit.kind, ExitKind::Indirect(_)));
            if jumps.count() == 1 {
                self.context.globals[function.global].labels = Labels::Blocks { count: labels.len() as u32 };
            }
        }
        let undeclared = self
            .globals
            .values()
            .filter(|(id, _)| matches!(self.context.globals[*id].kind, GlobalKind::Undeclared));
        match undeclared.filter(|(_, token)| !token.text.starts_with("llvm.")).min_by_key(|(id, _)| *id) {
            Some(&(_, token)) => {
                error_at(token, format!("`@{}` is neither defined nor declared", token.text))
            }
            None => Ok(()),
        }
    }

    fn target(&mut self) -> Parsed<()> {
        let key = self.take(Kind::Word, "`datalayout` or `triple`")?;
        self.expect(b'=')?;
        let token = self.token;
        let value = self.text()?;
        if key.text == "datalayout" {
            require(self.context.globals.is_empty(), key, "the data layout has to come before any global")?;
            let layout = DataLayout::parse(&value).or_else(|message| error_at(token, message))?;
            self.context.types.set_data_layout(layout);
        } else {
            self.context.triple = value;
        }
        Ok(())
    }

    pub(super) fn global_name(&mut self) -> Parsed<GlobalId> {
        let token = self.take(Kind::Global, "a name that starts with `@`")?;
        if let Some(&(id, _)) = self.globals.get(token.text) {
            return Ok(id);
        }
        require(!token.text.starts_with("__gxx_"), token, NO_CPLUSPLUS)?;
        // A first byte of 1 asks that the name not be mangled, which we never do.
        let id = self.context.global(lexer::unescape_text(token.text).trim_start_matches('\u{1}'));
        self.globals.insert(token.text, (id, token));
        Ok(id)
    }

    pub(super) fn declare(
        &mut self,
        name: Token,
        id: GlobalId,
        linkage: Linkage,
        kind: GlobalKind,
    ) -> Parsed<()> {
        let global = &mut self.context.globals[id];
        // `@f` and `@"\01f"` are one function to us, and may both be declared.
        let may_repeat = matches!((&global.kind, &kind), (GlobalKind::Function, GlobalKind::Function));
        require(
            may_repeat || matches!(global.kind, GlobalKind::Undeclared),
            name,
            "this name is defined twice",
        )?;
        if !may_repeat || linkage != Linkage::External {
            global.linkage = linkage;
        }
        global.kind = kind;
        Ok(())
    }

    fn global_definition(&mut self) -> Parsed<()> {
        let name = self.token;
        let id = self.global_name()?;
        self.expect(b'=')?;
        let (mut linkage, mut is_declaration) = (Linkage::External, false);
        let kind = loop {
            match self.take(Kind::Word, "`global`, `constant` or `alias`")?.text {
                word @ ("global" | "constant") => break self.variable(word == "constant", is_declaration)?,
                "alias" => {
                    self.ty()?;
                    self.expect(b',')?;
                    // An expression stands here without its type.
                    let ty = if self.at_type() { self.ty()? } else { TypeId::POINTER };
                    break GlobalKind::Alias(self.constant(ty)?);
                }
                "ifunc" => break GlobalKind::Function,
                _ if self.at(b'(') => self.skip_one()?,
                word => {
                    linkage = linkage_named(word).unwrap_or(linkage);
                    is_declaration |= matches!(word, "external" | "extern_weak");
                }
            }
        };
        self.skip_line()?;
        self.declare(name, id, linkage, kind)
    }

    fn variable(&mut self, is_constant: bool, is_declaration: bool) -> Parsed<GlobalKind> {
        let ty = self.ty()?;
        let initializer = if is_declaration { None } else { Some(self.constant(ty)?) };
        let mut variable =
            Variable { initializer, is_constant, align: self.context.types.align(ty), section: None };
        while self.on_same_line() {
            if self.eat_word("align") {
                variable.align = self.alignment()?.into();
            } else if self.eat_word("section") {
                variable.section = Some(self.text()?);
            } else {
                self.skip_one()?;
            }
        }
        Ok(GlobalKind::Variable(variable))
    }
}
