//! Reads a module: its declarations here, and bodies and data in the files beside this one.

mod body;
mod cursor;
mod data;
mod infer;
mod interfaces;
mod ops;

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use millsim_members::Diagnostic;
use millsim_members::text::lex::{self, Kind, Span, Token};
use rustc_hash::FxHashMap;

use self::body::{Body, Notes};
use self::cursor::{Cursor, Parsed, parenthesized, separated};
use crate::interface::RecordKind;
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
const HOOKS: [&str; 2] = ["constructor", "destructor"];
const INTERFACES: [&str; 3] = ["signature", "struct", "union"];

pub(super) fn module(text: &str, file: &str, lines: Lines) -> Parsed<Module> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let tokens = lex::tokens(text, lex::Language::GenAsm)
        .map_err(|(message, span)| Diagnostic::new(message).at(file, text, span))?;
    let mut parser = Parser {
        cursor: Cursor { file, text, rest: &tokens, end: 0 },
        module: Module::default(),
        symbols: FxHashMap::default(),
        spans: SecondaryMap::new(),
        signatures: SecondaryMap::new(),
        notes: FxHashMap::default(),
        line_starts: (lines == Lines::OfThisFile)
            .then(|| text.match_indices('\n').map(|(at, _)| at + 1).collect()),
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
    module: Module,
    symbols: FxHashMap<Cow<'a, str>, Symbol>,
    /// Where each symbol is declared, or else first named.
    spans: SecondaryMap<Symbol, Span>,
    signatures: SecondaryMap<Symbol, Option<Signature>>,
    notes: FxHashMap<Symbol, Notes<'a>>,
    /// Where the second and later lines start, if ops are to get their lines in this file.
    line_starts: Option<Vec<usize>>,
    block_references: Vec<data::BlockReference<'a>>,
    interface_spans: FxHashMap<Symbol, Span>,
    record_spans: FxHashMap<String, Span>,
}

impl<'a> Parser<'a> {
    /// Symbols keep the order of their declarations, wherever they are first used.
    fn number_symbols(&mut self) -> Parsed<()> {
        let mut scout = self.cursor;
        while scout.peek().kind != Kind::End {
            if Linkage::from_name(scout.peek().text).is_some() {
                scout.next();
            }
            if let [keyword, name, ..] = scout.line()
                && DEFINITIONS.contains(&keyword.text)
                && name.kind == Kind::Symbol
            {
                let known = self.symbols.len();
                self.intern(*name)?;
                if self.symbols.len() == known {
                    return Err(scout.error(name.span(), format!("`{}` is declared twice", name.text)));
                }
            }
            scout.skip_line();
        }
        Ok(())
    }

    /// A name that the file never declares is one that the linker has to find.
    fn intern(&mut self, token: Token<'a>) -> Parsed<Symbol> {
        Ok(*self.symbols.entry(self.cursor.name(token)?).or_insert_with_key(|name| {
            let entry = SymbolData::new(&**name, Linkage::Public, Definition::Undefined);
            let symbol = self.module.symbols.push(entry);
            self.spans[symbol] = token.span();
            symbol
        }))
    }

    fn symbol(&mut self) -> Parsed<Symbol> {
        let token = self.cursor.take(Kind::Symbol, "a symbol, such as `@main`")?;
        self.intern(token)
    }

    fn item(&mut self) -> Parsed<()> {
        match (self.cursor.peek().text, RecordKind::from_name(self.cursor.peek().text)) {
            (_, Some(kind)) => return self.record(kind),
            ("signature", _) => return self.signature(),
            (word, _) if HOOKS.contains(&word) => return self.hook(),
            _ => {}
        }
        let linkage = Linkage::from_name(self.cursor.peek().text).inspect(|_| _ = self.cursor.next());
        let keyword = self.cursor.peek().text;
        if !DEFINITIONS.contains(&keyword) {
            let known = DEFINITIONS.into_iter().chain(HOOKS).chain(INTERFACES);
            let known = known.chain(Linkage::ALL.iter().map(|linkage| linkage.name()));
            return Err(self
                .cursor
                .expected("`func`, `constant`, `data`, `alias` or `declare`")
                .suggest(keyword, known));
        }
        self.cursor.next();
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
                    let parameters = parenthesized(&mut self.cursor, Cursor::ty)?;
                    self.signatures[symbol] = Some(Signature { parameters, results: self.result_types()? });
                }
                Definition::Undefined
            }
        };
        let entry = &mut self.module.symbols[symbol];
        (entry.linkage, entry.definition) = (linkage.unwrap_or(Linkage::Public), definition);
        Ok(())
    }

    fn hook(&mut self) -> Parsed<()> {
        let is_constructor = self.cursor.next().text == HOOKS[0];
        let function = self.symbol()?;
        let priority = self.cursor.setting("priority")?.unwrap_or(super::print::USUAL_PRIORITY);
        let hooks = if is_constructor { &mut self.module.constructors } else { &mut self.module.destructors };
        hooks.push(Hook { priority, function });
        Ok(())
    }

    fn result_types(&mut self) -> Parsed<Vec<Type>> {
        match self.cursor.eat("->") {
            false => Ok(Vec::new()),
            true if self.cursor.peek().text == "(" => parenthesized(&mut self.cursor, Cursor::ty),
            true => separated(&mut self.cursor, Cursor::ty),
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
