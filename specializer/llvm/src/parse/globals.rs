//! The top level of a module.

use millsim_members::data::ALIGNMENT_LIMIT;
use millsim_module::verify::SIZE_LIMIT;
use rustc_hash::FxHashSet;

use super::attributes::linkage_named;
use super::{Kind, NO_CPLUSPLUS, Parsed, Parser, Token, error_at, lexer, require};
use crate::ir::{
    DIVISION_PREFIX, DataLayout, ExitKind, GlobalId, GlobalKind, Labels, Linkage, POOL_PREFIX, TypeId,
    Variable,
};
use crate::refusal::Refusal;

pub(super) const PRIVATE_DECLARATION: &str = "what is `private`, `internal` or `common` needs a definition";

const KEYWORDS: [&str; 5] = ["attributes", "declare", "define", "source_filename", "target"];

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
                (_, word) => {
                    let error = self.expected("a definition or a declaration of LLVM IR");
                    return error.map_err(|refusal| refusal.suggest(word, KEYWORDS));
                }
            }
        }
    }

    fn finish(&mut self) -> Parsed<()> {
        for &(function, group) in &self.group_uses {
            self.functions[function]
                .hints
                .merge(self.attribute_groups.get(group).copied().unwrap_or_default());
        }
        let undeclared = self
            .globals
            .values()
            .filter(|(id, _)| matches!(self.context.globals[*id].kind, GlobalKind::Undeclared));
        match undeclared.filter(|(_, token)| !token.text.starts_with("llvm.")).min_by_key(|(id, _)| *id) {
            Some(&(_, token)) => {
                error_at(token, format!("`@{}` is neither defined nor declared", token.text))
            }
            None => self.check_places().and_then(|()| self.settle_labels()),
        }
    }

    /// Decides what stands for the addresses of each function's blocks.
    fn settle_labels(&mut self) -> Parsed<()> {
        let mut names = FxHashSet::default();
        for function in &self.functions {
            let Some(labels) = self.labels.get(&function.global) else { continue };
            let blocks = function.blocks.values();
            names.extend(blocks.clone().filter_map(|block| Some((function.global, block.name.as_deref()?))));
            let jumps = blocks.filter(|block| matches!(block.exit.kind, ExitKind::Indirect(_)));
            let global = &mut self.context.globals[function.global];
            if jumps.count() == 1 && global.linkage != Linkage::AvailableExternally {
                global.labels = Labels::Blocks { count: labels.len() as u32 };
            }
        }
        for &(function, label) in &self.block_addresses {
            // The numbers of blocks with no names are not kept. One that no block has leads to a trap.
            let is_known = label.text.parse::<u32>().is_ok()
                || names.contains(&(function, &*lexer::unescape_text(label.text)));
            let exists = self.context.globals[function].has_body && is_known;
            require(exists, label, "the function has no block of this name")?;
        }
        Ok(())
    }

    fn target(&mut self) -> Parsed<()> {
        let key = self.take(Kind::Word, "`datalayout` or `triple`")?;
        self.expect(b'=')?;
        let token = self.token;
        let value = self.text()?;
        if key.text == "datalayout" {
            let is_first =
                !std::mem::replace(&mut self.has_data_layout, true) && self.context.globals.is_empty();
            require(is_first, key, "the data layout has to come once, before any global")?;
            let layout = DataLayout::parse(&value).or_else(|message| error_at(token, message))?;
            self.context.types.set_data_layout(layout);
        } else if key.text != "triple" {
            let refusal = Refusal::new(key.span(), "expected `datalayout` or `triple`");
            return Err(refusal.suggest(key.text, ["datalayout", "triple"]));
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
        let name = lexer::unescape_text(token.text);
        let name = name.trim_start_matches('\u{1}');
        require(!name.is_empty(), token, "a global needs a name")?;
        let is_reserved = name.starts_with(POOL_PREFIX) || name.starts_with(DIVISION_PREFIX);
        require(!is_reserved || self.needed_by.is_some(), token, "millsim keeps this name for its own use")?;
        let id = self.context.global(name);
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
        if !may_repeat {
            global.span = name.span();
        }
        global.kind = kind;
        Ok(())
    }

    fn global_definition(&mut self) -> Parsed<()> {
        let name = self.token;
        let id = self.global_name()?;
        self.expect(b'=')?;
        let (mut linkage, mut is_declaration) = (Linkage::External, false);
        // These tell LLVM about the module, and become no symbols.
        let is_directive = self.context.globals[id].name.starts_with("llvm.");
        let kind = loop {
            match self.take(Kind::Word, "`global`, `constant` or `alias`")?.text {
                word @ ("global" | "constant") => {
                    let (start, ty) = (self.token, self.ty()?);
                    let initializer = match (is_declaration, is_directive) {
                        (true, _) => None,
                        (false, true) => Some(self.constant(ty)?),
                        (false, false) => {
                            Some(self.require_storable(ty, start).and_then(|()| self.initializer(ty))?)
                        }
                    };
                    let align = self.context.types.align(ty);
                    let variable =
                        Variable { initializer, is_constant: word == "constant", align, section: None };
                    break GlobalKind::Variable(self.variable_attributes(variable)?);
                }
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
        if matches!(linkage, Linkage::Internal | Linkage::Common) {
            require(!is_declaration, name, PRIVATE_DECLARATION)?;
            // Nothing here will define it, so a use of it is an undefined symbol when linking.
            if is_directive || matches!(kind, GlobalKind::Function) {
                linkage = Linkage::External;
            }
        }
        self.declare(name, id, linkage, kind)
    }

    fn require_storable(&self, ty: TypeId, place: Token) -> Parsed<()> {
        self.require_sized(ty, place)?;
        if self.context.types.size(ty) <= SIZE_LIMIT.into() {
            return Ok(());
        }
        let message = format!("a global can have at most {} GiB", SIZE_LIMIT >> 30);
        Err(Refusal::new(place.span(), message).advice("use `malloc` for more"))
    }

    fn variable_attributes(&mut self, mut variable: Variable) -> Parsed<Variable> {
        while self.on_same_line() {
            if self.eat_word("align") {
                let (start, align) = (self.token, self.alignment()?);
                if align > ALIGNMENT_LIMIT && variable.initializer.is_some() {
                    return error_at(
                        start,
                        format!("a global can be aligned to at most {ALIGNMENT_LIMIT} bytes"),
                    );
                }
                variable.align = align.into();
            } else if self.eat_word("section") {
                variable.section = Some(self.text()?);
            } else {
                self.skip_one()?;
            }
        }
        Ok(variable)
    }
}
