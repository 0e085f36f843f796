//! Reads a module: its declarations here, and bodies and data in the files beside this one.

mod body;
mod data;
mod infer;
mod interfaces;
mod ops;
mod syntax;

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use millsim_members::Diagnostic;
use millsim_members::text::lex::{self, Kind, Span, Token};
use millsim_members::text::{Cursor, Parsed, Source};
use rustc_hash::FxHashMap;

use self::body::{Body, Notes};
pub(crate) use self::interfaces::signature;
use self::syntax::{parenthesized, separated, skip_line, value_type};
use crate::interface::RecordKind;
use crate::limits::{Part, Tally};
use crate::symbols::{Hook, Mutability};
use crate::verify::VerifyError;
use crate::{Definition, Linkage, Module, Signature, Symbol, SymbolData, Type, verify};

/// Which source lines ops get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lines {
    AsWritten,
    OfThisFile,
}

const DEFINITIONS: [&str; 5] = ["func", "constant", "data", "alias", "declare"];

pub(super) fn module(text: &str, file_name: &str, lines: Lines) -> Parsed<Module> {
    let mut parser = Parser {
        cursor: Cursor::new(Source::new(file_name, text)?, lex::Language::GenAsm)?,
        lines,
        tally: Tally::default(),
        module: Module::default(),
        symbols: FxHashMap::default(),
        spans: SecondaryMap::new(),
        signatures: SecondaryMap::new(),
        notes: FxHashMap::default(),
        block_references: Vec::new(),
        interface_spans: FxHashMap::default(),
        record_spans: FxHashMap::default(),
    };
    parser.number_symbols()?;
    while parser.cursor.peek().kind != Kind::End {
        parser.item()?;
        parser.cursor.end_line()?;
    }
    parser.finish()
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    lines: Lines,
    tally: Tally,
    module: Module,
    symbols: FxHashMap<Cow<'a, str>, Symbol>,
    /// Where each symbol is declared, or else first named.
    spans: SecondaryMap<Symbol, Span>,
    signatures: SecondaryMap<Symbol, Option<Signature>>,
    notes: FxHashMap<Symbol, Notes<'a>>,
    block_references: Vec<data::BlockReference<'a>>,
    interface_spans: FxHashMap<Symbol, Span>,
    record_spans: FxHashMap<String, Span>,
}

impl<'a> Parser<'a> {
    /// Symbols keep the order of their declarations, wherever they are first used.
    fn number_symbols(&mut self) -> Parsed<()> {
        let mut scout = self.cursor.clone();
        while scout.peek().kind != Kind::End {
            if Linkage::from_name(scout.peek().text).is_some() {
                scout.advance();
            }
            if DEFINITIONS.contains(&scout.peek().text)
                && let name @ Token { kind: Kind::Symbol, .. } = scout.second()
            {
                let known = self.symbols.len();
                self.intern(name)?;
                if self.symbols.len() == known {
                    return Err(scout.error(name.span(), format!("`{}` is declared twice", name.text)));
                }
            }
            skip_line(&mut scout);
        }
        Ok(())
    }

    /// A name that the file never declares is one that the linker has to find.
    fn intern(&mut self, token: Token<'a>) -> Parsed<Symbol> {
        let name = self.cursor.name(token)?;
        if let Some(&symbol) = self.symbols.get(&name) {
            return Ok(symbol);
        }
        self.tally
            .add(Part::Symbol, 1)
            .map_err(|error| self.cursor.error(token.span(), error.to_string()))?;
        let symbol =
            self.module.symbols.push(SymbolData::new(&*name, Linkage::Public, Definition::Undefined));
        self.spans[symbol] = token.span();
        self.symbols.insert(name, symbol);
        Ok(symbol)
    }

    /// Counts what has just been read.
    fn count(&mut self, part: Part, count: usize) -> Parsed<()> {
        let counted = self.tally.add(part, count);
        counted.map_err(|error| self.cursor.error(self.cursor.previous().span(), error.to_string()))
    }

    fn symbol(&mut self) -> Parsed<Symbol> {
        let token = self.cursor.take(Kind::Symbol, "a symbol, such as `@main`")?;
        self.intern(token)
    }

    fn item(&mut self) -> Parsed<()> {
        if let Some(kind) = self.cursor.eat_one_of(RecordKind::ALL, RecordKind::name) {
            return self.record(kind);
        }
        if self.cursor.eat("signature") {
            return self.signature();
        }
        if self.cursor.eat("constructor") {
            return self.hook().map(|hook| self.module.constructors.push(hook));
        }
        if self.cursor.eat("destructor") {
            return self.hook().map(|hook| self.module.destructors.push(hook));
        }
        let linkage = self.cursor.eat_one_of(Linkage::ALL, Linkage::name);
        let keyword = (self.cursor.eat_one_of(&DEFINITIONS, |keyword| keyword))
            .ok_or_else(|| self.cursor.expected("`func`, `constant`, `data`, `alias` or `declare`"))?;
        let symbol = self.symbol()?;
        let definition = match (keyword, Mutability::from_name(keyword)) {
            (_, Some(mutability)) => Definition::Data(self.data(symbol, mutability)?),
            ("func", _) => {
                let (function, notes) = Body::parse(self, symbol)?;
                self.signatures[symbol] = Some(function.signature());
                self.notes.insert(symbol, notes);
                Definition::Function(Box::new(function))
            }
            ("alias", _) => {
                self.cursor.expect("=")?;
                Definition::Alias { target: self.symbol()?, offset: self.cursor.offset()? }
            }
            _ => {
                if self.cursor.peek().text == "(" {
                    let parameters = parenthesized(&mut self.cursor, value_type)?;
                    self.signatures[symbol] = Some(Signature { parameters, results: self.result_types()? });
                }
                Definition::Undefined
            }
        };
        let entry = &mut self.module.symbols[symbol];
        (entry.linkage, entry.definition) = (linkage.unwrap_or(Linkage::Public), definition);
        Ok(())
    }

    fn hook(&mut self) -> Parsed<Hook> {
        let function = self.symbol()?;
        Ok(Hook { function, priority: self.cursor.setting("priority")?.unwrap_or(Hook::USUAL_PRIORITY) })
    }

    fn result_types(&mut self) -> Parsed<Vec<Type>> {
        match self.cursor.eat("->") {
            false => Ok(Vec::new()),
            true if self.cursor.peek().text == "(" => parenthesized(&mut self.cursor, value_type),
            true => separated(&mut self.cursor, value_type),
        }
    }

    fn finish(mut self) -> Parsed<Module> {
        self.resolve_block_references()?;
        let records = &self.module.records;
        verify::check_records(records)
            .map_err(|(name, rule)| self.cursor.error(self.record_spans[name].clone(), rule))?;
        for (symbol, entry) in &self.module.symbols {
            let Some(interface) = &entry.interface else { continue };
            verify::check_interface(records, interface, &entry.definition)
                .map_err(|rule| self.cursor.error(self.interface_spans[&symbol].clone(), rule))?;
            if self.signatures[symbol].is_none() && interface.packed_for.is_none() {
                self.signatures[symbol] = interface.plan(records).ok().map(|plan| plan.signature());
            }
        }
        for (symbol, entry) in &mut self.module.symbols {
            if let (Definition::Function(function), Some(notes)) =
                (&mut entry.definition, self.notes.get_mut(&symbol))
            {
                infer::types(function, notes, &self.signatures, &self.cursor)?;
            }
        }
        verify(&self.module).map_err(|error| self.locate(error))?;
        // Numbers served as names until now, so that the verifier's messages quote the text.
        for value in self.module.functions_mut().flat_map(|function| function.values.values_mut()) {
            value.name.take_if(|name| lex::is_serial(name));
        }
        Ok(self.module)
    }

    fn locate(&self, error: VerifyError) -> Diagnostic {
        let Some(symbol) = error.symbol else { return Diagnostic::new(error.problem) };
        let span = self.notes.get(&symbol).and_then(|notes| notes.span(error.site));
        self.cursor.error(span.unwrap_or_else(|| self.spans[symbol].clone()), error.problem)
    }
}

impl<'a> AsMut<Cursor<'a>> for Parser<'a> {
    fn as_mut(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}
