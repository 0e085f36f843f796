//! Reads a datum.

use super::Parsed;
use super::cursor::Cursor;
use super::symbols::Symbols;
use crate::Width;
use crate::data::{Datum, Relocation, SECTION_LIMIT, Section};
use crate::text::lex::Kind;

/// Reads what follows the section's name.
pub(super) fn datum(cursor: &mut Cursor, symbols: &mut Symbols, section: Section) -> Parsed<Datum> {
    let name = cursor.name(Kind::Symbol, "a name such as `@table`")?;
    let align: Option<u32> = if cursor.eat("align") { Some(cursor.integer("an alignment")?) } else { None };
    if align.is_some_and(|align| !align.is_power_of_two() || u64::from(align) > SECTION_LIMIT) {
        return Err(cursor.error(cursor.previous(), "an alignment must be a power of two, up to 1 GiB"));
    }
    let mut datum = Datum { name, section, size: 0, align: 1, bytes: Vec::new(), relocations: Vec::new() };
    cursor.expect("{")?;
    while !cursor.eat("}") {
        if cursor.peek().kind == Kind::Text {
            let token = cursor.next();
            append(&mut datum, cursor, &cursor.bytes(token)?)?;
        } else if cursor.eat("zero") {
            cursor.expect("(")?;
            let count: u32 = cursor.integer("a number of bytes")?;
            grow(&mut datum, cursor, count as usize)?;
            cursor.expect(")")?;
        } else {
            let width = cursor.named("a string, `zero(n)` or numbers such as `w(1, 2)`", Width::ALL)?;
            datum.align = datum.align.max(width.bytes());
            cursor.expect("(")?;
            item(&mut datum, cursor, symbols, width)?;
            while cursor.eat(",") {
                item(&mut datum, cursor, symbols, width)?;
            }
            cursor.expect(")")?;
        }
    }
    Ok(Datum { align: align.unwrap_or(datum.align), ..datum })
}

fn item(datum: &mut Datum, cursor: &mut Cursor, symbols: &mut Symbols, width: Width) -> Parsed<()> {
    let size = width.bytes() as usize;
    if cursor.peek().kind != Kind::Symbol {
        let bits = cursor.bits(width)?;
        return append(datum, cursor, &bits.to_le_bytes()[..size]);
    }
    let (target, addend) = (symbols.label(cursor, None)?, cursor.offset()?);
    let minus = if cursor.eat("-") { Some(symbols.label(cursor, None)?) } else { None };
    datum.relocations.push(Relocation { offset: datum.size, width, target, addend, minus });
    grow(datum, cursor, size)
}

fn grow(datum: &mut Datum, cursor: &Cursor, count: usize) -> Parsed<()> {
    let size = u64::from(datum.size) + count as u64;
    if size > SECTION_LIMIT {
        return Err(cursor.error(cursor.previous(), "a datum can have at most 1 GiB"));
    }
    datum.size = size as u32;
    Ok(())
}

fn append(datum: &mut Datum, cursor: &Cursor, bytes: &[u8]) -> Parsed<()> {
    let start = datum.size as usize;
    grow(datum, cursor, bytes.len())?;
    datum.bytes.resize(start, 0);
    datum.bytes.extend(bytes);
    Ok(())
}
