//! Reads conAsm into listings and data.

mod data;
mod op;
mod symbols;
mod syntax;

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use self::symbols::Symbols;
use super::listing::{Block, Declared, Instruction, Listing, Statement};
use crate::Member;
use crate::data::{Datum, DatumId, Section};
use crate::program::{Place, Routine, RoutineId, Scope, ScopeId, ValueName};
use crate::text::lex::{Kind, Language, Span};
use crate::text::{Cursor, Parsed, Source};

/// The most ops, empty instructions, data and addresses in data that a file can have: several times as many as
/// SQLite has. An op takes some 500 bytes while it is assembled.
const ITEM_LIMIT: u32 = 2_000_000;

/// What a routine's first EBB is called if it has no label.
const ENTRY_NAME: &str = "entry";

/// A routine that still lacks its EBBs, and the listing that they are made from.
pub(super) struct ParsedRoutine {
    pub routine: Routine,
    pub listing: Listing,
}

pub(super) struct ParsedFile {
    pub routines: Vec<ParsedRoutine>,
    pub data: PrimaryMap<DatumId, Datum>,
    /// They are numbered as routines, after the others.
    pub undefined: Vec<(String, Span)>,
}

/// How much the file has had so far.
#[derive(Default)]
struct Tally {
    items: u32,
    stored_bytes: u64,
}

impl Tally {
    fn count_item(&mut self, cursor: &Cursor) -> Parsed<()> {
        self.items += 1;
        if self.items <= ITEM_LIMIT {
            return Ok(());
        }
        let message = format!("a conAsm file can have at most {ITEM_LIMIT} ops, data and addresses in data");
        Err(cursor.error(cursor.peek().span(), message))
    }
}

pub(super) fn file(source: Source, member: &Member) -> Parsed<ParsedFile> {
    let mut cursor = Cursor::new(source, Language::ConAsm)?;
    let mut symbols = Symbols::outline(cursor.clone())?;
    let (mut routines, mut data, mut tally) = (Vec::new(), PrimaryMap::new(), Tally::default());
    while cursor.peek().kind != Kind::End {
        if cursor.eat("routine") {
            let id = RoutineId::from_u32(routines.len() as u32);
            let parser = RoutineParser {
                cursor: &mut cursor,
                symbols: &mut symbols,
                tally: &mut tally,
                member,
                routine: Routine::default(),
                listing: Listing::new(id),
                values: FxHashMap::default(),
                sources: FxHashMap::default(),
            };
            routines.push(parser.routine()?);
        } else {
            let section =
                cursor.one_of("`routine`, `constant` or `writable`", Section::ALL, Section::name)?;
            data.push(data::datum(&mut cursor, &mut symbols, &mut tally, section)?);
        }
    }
    Ok(ParsedFile { routines, data, undefined: symbols.into_undefined() })
}

struct RoutineParser<'a, 'text> {
    cursor: &'a mut Cursor<'text>,
    symbols: &'a mut Symbols,
    tally: &'a mut Tally,
    member: &'a Member,
    routine: Routine,
    listing: Listing,
    values: FxHashMap<Cow<'text, str>, ValueName>,
    sources: FxHashMap<&'text str, ScopeId>,
}

impl RoutineParser<'_, '_> {
    fn routine(mut self) -> Parsed<ParsedRoutine> {
        self.routine.name = self.cursor.take_name(Kind::Symbol, "a name such as `@main`")?.into();
        let mut parameters = self.entry_list()?;
        self.cursor.expect("{")?;
        while !self.cursor.is_at_label() && self.cursor.eat("source") {
            self.source()?;
        }
        if self.sources.is_empty() {
            let file = self.cursor.source.file_name.into();
            self.routine.scopes.push(Scope { function: self.routine.name.as_str().into(), file, call: None });
        }
        while self.listing.blocks.is_empty() || !self.cursor.eat("}") {
            let block = self.block(std::mem::take(&mut parameters))?;
            self.listing.blocks.push(block);
        }
        Ok(ParsedRoutine { routine: self.routine, listing: self.listing })
    }

    fn source(&mut self) -> Parsed<()> {
        let tag = self.cursor.take(Kind::Word, "a short name for the source")?;
        let function = self.cursor.take_name(Kind::Text, "the function's name in quotes")?.into();
        let file = self.cursor.take_name(Kind::Text, "the file's name in quotes")?.into();
        let call = self.cursor.eat("[").then(|| self.bracketed_place()).transpose()?;
        self.cursor.expect(";")?;
        if self.sources.insert(tag.text, ScopeId::from_u32(self.routine.scopes.len() as u32)).is_some() {
            return Err(self
                .cursor
                .error(tag.span(), format!("the source `{}` is declared twice", tag.text)));
        }
        self.routine.scopes.push(Scope { function, file, call });
        Ok(())
    }

    fn block(&mut self, parameters: Vec<Declared>) -> Parsed<Block> {
        let mut block = Block { name: ENTRY_NAME.into(), entry: parameters, ..Block::default() };
        if self.cursor.is_at_label() {
            let label = self.cursor.advance();
            block.name = self.cursor.name(label)?.into();
            let entry = self.entry_list()?;
            if !entry.is_empty() && !block.entry.is_empty() {
                return Err(self
                    .cursor
                    .error(label.span(), "the routine's parameters already name this belt")
                    .advice("remove one list"));
            }
            block.entry.extend(entry);
            self.cursor.expect(":")?;
        }
        while !self.cursor.is_at("}") && !self.cursor.is_at_label() {
            block.instructions.push(self.instruction()?);
        }
        block.end = self.cursor.previous().span();
        Ok(block)
    }

    fn entry_list(&mut self) -> Parsed<Vec<Declared>> {
        let mut entry = Vec::new();
        if self.cursor.eat("(") {
            while !self.cursor.eat(")") {
                if !entry.is_empty() {
                    self.cursor.expect(",")?;
                }
                let token = self.cursor.peek();
                entry.push(
                    self.declared()?.ok_or_else(|| self.cursor.expected("a name such as `%x`, or `_`"))?,
                );
                if entry.len() > self.member.belt as usize {
                    let Member { name, belt, .. } = self.member;
                    return Err(self
                        .cursor
                        .error(token.span(), format!("{name}'s belt holds only {belt} operands")));
                }
            }
        }
        Ok(entry)
    }

    fn value(&mut self) -> Parsed<ValueName> {
        let name = self.cursor.take_name(Kind::Value, "a name such as `%x`")?;
        Ok(*self.values.entry(name).or_insert_with_key(|name| {
            self.routine.names.push(name.as_ref().into());
            ValueName::from_u32(self.routine.names.len() as u32 - 1)
        }))
    }

    /// `%name` or `_`, and maybe a shape.
    fn declared(&mut self) -> Parsed<Option<Declared>> {
        let name = match self.cursor.peek().kind {
            Kind::Value => Some(self.value()?),
            _ if self.cursor.eat("_") => None,
            _ => return Ok(None),
        };
        let shape = if self.cursor.eat(":") { Some(self.cursor.shape()?) } else { None };
        Ok(Some(Declared { name, shape }))
    }

    fn instruction(&mut self) -> Parsed<Instruction> {
        let mut statements = Instruction::new();
        loop {
            self.tally.count_item(self.cursor)?;
            let line = self.cursor.line();
            let statement = if self.cursor.eat("nop") { None } else { Some(self.statement()?) };
            let is_last = self.cursor.eat(";");
            if !is_last && !self.cursor.eat(",") {
                let error =
                    self.cursor.error(self.cursor.previous().span(), "expected `,` or `;` after this op");
                return Err(self
                    .cursor
                    .suggest(error.advice("`,` parts the ops of an instruction, and `;` ends it")));
            }
            let place = self.place(line)?;
            statements.extend(statement.map(|statement| Statement { place, ..statement }));
            if is_last {
                statements.shrink_to_fit();
                return Ok(statements);
            }
        }
    }

    /// `[source:line]`. In a routine that declares no source, an op's place is its own line.
    fn place(&mut self, own_line: u32) -> Parsed<Option<Place>> {
        if !self.cursor.eat("[") {
            return Ok(self
                .sources
                .is_empty()
                .then_some(Place { scope: ScopeId::from_u32(0), line: own_line }));
        }
        self.bracketed_place().map(Some)
    }

    /// What follows the `[`.
    fn bracketed_place(&mut self) -> Parsed<Place> {
        let tag = self.cursor.take(Kind::Word, "the name of a source")?;
        let &scope = self.sources.get(tag.text).ok_or_else(|| {
            let advice = format!("start the routine with `source {} \"function\" \"file\";`", tag.text);
            let error = self.cursor.error(tag.span(), format!("the source `{}` is not declared", tag.text));
            error.advice(advice).suggest(tag.text, self.sources.keys().copied())
        })?;
        self.cursor.expect(":")?;
        let line = self.cursor.integer("a line number")?;
        self.cursor.expect("]")?;
        Ok(Place { scope, line })
    }
}
