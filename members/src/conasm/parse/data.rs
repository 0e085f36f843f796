//! Reads a datum.

use super::Tally;
use super::symbols::Symbols;
use crate::Width;
use crate::data::{ALIGNMENT_LIMIT, Datum, Relocation, SECTION_LIMIT, STORED_LIMIT, Section};
use crate::text::lex::Kind;
use crate::text::{Cursor, Parsed};

/// Reads what follows the section's name.
pub(super) fn datum(
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    tally: &mut Tally,
    section: Section,
) -> Parsed<Datum> {
    tally.count_item(cursor)?;
    let name = cursor.take_name(Kind::Symbol, "a name such as `@table`")?.into();
    let align = cursor.setting("align")?;
    if align.is_some_and(|align| !align.is_power_of_two() || align > ALIGNMENT_LIMIT) {
        return Err(
            cursor.error(cursor.previous().span(), "an alignment must be a power of two, up to 16 MiB")
        );
    }
    let datum = Datum { name, section, size: 0, align: 1, bytes: Vec::new(), relocations: Vec::new() };
    let mut parser = DatumParser { cursor, symbols, tally, datum };
    parser.cursor.expect("{")?;
    while !parser.cursor.eat("}") {
        parser.piece()?;
    }
    Ok(Datum { align: align.unwrap_or(parser.datum.align), ..parser.datum })
}

struct DatumParser<'a, 'text> {
    cursor: &'a mut Cursor<'text>,
    symbols: &'a mut Symbols,
    tally: &'a mut Tally,
    /// Its size counts what has been read so far.
    datum: Datum,
}

impl DatumParser<'_, '_> {
    fn piece(&mut self) -> Parsed<()> {
        if self.cursor.peek().kind == Kind::Text {
            let token = self.cursor.advance();
            return self.append(&self.cursor.bytes(token)?);
        }
        if self.cursor.eat("zero") {
            self.cursor.expect("(")?;
            let count: u32 = self.cursor.count()?;
            self.grow(count as usize)?;
            return self.cursor.expect(")");
        }
        let what = "a string, `zero(n)` or numbers such as `w(1, 2)`";
        let width =
            self.cursor.eat_one_of(Width::ALL, Width::name).ok_or_else(|| self.cursor.expected(what))?;
        self.datum.align = self.datum.align.max(width.bytes());
        self.cursor.expect("(")?;
        self.item(width)?;
        while self.cursor.eat(",") {
            self.item(width)?;
        }
        self.cursor.expect(")")
    }

    fn item(&mut self, width: Width) -> Parsed<()> {
        let size = width.bytes() as usize;
        if self.cursor.peek().kind != Kind::Symbol {
            let bits = self.cursor.bits(width)?;
            return self.append(&bits.to_le_bytes()[..size]);
        }
        self.tally.count_item(self.cursor)?;
        let (target, addend) = (self.symbols.label(self.cursor, None)?, self.cursor.offset()?);
        let minus = self.cursor.eat("-").then(|| self.symbols.label(self.cursor, None)).transpose()?;
        self.datum.relocations.push(Relocation { offset: self.datum.size, width, target, addend, minus });
        self.grow(size)
    }

    fn grow(&mut self, count: usize) -> Parsed<()> {
        let size = u64::from(self.datum.size) + count as u64;
        if size > SECTION_LIMIT {
            return Err(self.cursor.error(self.cursor.previous().span(), "a datum can have at most 1 GiB"));
        }
        self.datum.size = size as u32;
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> Parsed<()> {
        let start = self.datum.size as usize;
        self.grow(bytes.len())?;
        self.tally.stored_bytes += u64::from(self.datum.size) - self.datum.bytes.len() as u64;
        if self.tally.stored_bytes > STORED_LIMIT {
            let message = "a program can have at most 256 MiB of initialized data";
            return Err(self.cursor.error(self.cursor.previous().span(), message));
        }
        self.datum.bytes.resize(start, 0);
        self.datum.bytes.extend(bytes);
        Ok(())
    }
}
