//! `signature`, `struct` and `union`.

use millsim_members::text::lex::{Kind, Language};
use millsim_members::text::{Cursor, Parsed, Source};

use super::Parser;
use super::syntax::{parenthesized, value_type};
use crate::interface::{
    Bits, DEPTH_LIMIT, Field, Interface, Parameter, Passing, Piece, Record, RecordKind, SourceType,
};

/// Reads a line that is one `signature`, and gives its symbol's name too. Its records are not checked.
pub(crate) fn signature(line: &str) -> Parsed<(String, Interface)> {
    let cursor = &mut Cursor::new(Source::new("", line)?, Language::GenAsm)?;
    cursor.expect("signature")?;
    let signature = (cursor.take_name(Kind::Symbol, "a symbol")?.into(), interface(cursor)?);
    cursor.end_line().map(|()| signature)
}

impl Parser<'_> {
    pub(super) fn signature(&mut self) -> Parsed<()> {
        let span = self.cursor.peek().span();
        let symbol = self.symbol()?;
        if self.module.symbols[symbol].interface.replace(interface(&mut self.cursor)?).is_some() {
            return Err(self.cursor.error(span, "this symbol has a signature already"));
        }
        self.interface_spans.insert(symbol, span);
        Ok(())
    }

    pub(super) fn record(&mut self, kind: RecordKind) -> Parsed<()> {
        let cursor = &mut self.cursor;
        let span = cursor.peek().span();
        let name = plain_name(cursor)?;
        let (size, align) = (after(cursor, "size")?, after(cursor, "align")?);
        let passing = match cursor.eat("passed") {
            false => Passing::Unknown,
            true if cursor.eat("window") => Passing::Window,
            true => Passing::Belt(parenthesized(cursor, |cursor| {
                Ok(Piece { ty: value_type(cursor)?, offset: after(cursor, "at")? })
            })?),
        };
        cursor.expect("{")?;
        cursor.eat("\n");
        let mut fields = Vec::new();
        while !cursor.eat("}") {
            let (name, ty, offset) = (label(cursor)?, source_type(cursor, 0)?, after(cursor, "at")?);
            let first = cursor.setting("bit")?;
            let bits =
                first.map(|first| after(cursor, "width").map(|count| Bits { first, count })).transpose()?;
            fields.push(Field { name, ty, offset, bits });
            cursor.end_line()?;
        }
        if self.record_spans.insert(name.clone(), span.clone()).is_some() {
            return Err(self.cursor.error(span, format!("`{name}` is declared twice")));
        }
        self.module.records.0.insert(name, Record { kind, size, align, fields, passing });
        Ok(())
    }
}

fn interface(cursor: &mut Cursor) -> Parsed<Interface> {
    let mut interface = Interface::default();
    parenthesized(cursor, |cursor| {
        if interface.is_variadic {
            return Err(cursor.expected("`)` after `...`"));
        }
        let name = (cursor.second().text == ":").then(|| label(cursor)).transpose()?;
        interface.is_variadic = name.is_none() && cursor.eat("...");
        if !interface.is_variadic {
            interface.parameters.push(Parameter { name, ty: source_type(cursor, 0)? });
        }
        Ok(())
    })?;
    interface.results = match cursor.eat("->") {
        false => Vec::new(),
        true if cursor.is_at("(") => parenthesized(cursor, |cursor| source_type(cursor, 0))?,
        true => vec![source_type(cursor, 0)?],
    };
    interface.packed_for = cursor.eat("packed").then(|| cursor.string()).transpose()?.map(String::from);
    Ok(interface)
}

fn plain_name(cursor: &mut Cursor) -> Parsed<String> {
    let token = cursor.take_plain_name("a name")?;
    cursor.name(token).map(String::from)
}

/// `NAME:`
fn label(cursor: &mut Cursor) -> Parsed<String> {
    let name = plain_name(cursor)?;
    cursor.expect(":").map(|()| name)
}

/// `keyword COUNT`
fn after(cursor: &mut Cursor, keyword: &'static str) -> Parsed<u32> {
    cursor.expect(keyword)?;
    cursor.count()
}

fn source_type(cursor: &mut Cursor, depth: u32) -> Parsed<SourceType> {
    let word = cursor.peek().text;
    if depth == DEPTH_LIMIT {
        return Err(cursor.error(cursor.peek().span(), format!("a type can nest at most {DEPTH_LIMIT} deep")));
    }
    if let Some(ty) = SourceType::from_name(word) {
        cursor.advance();
        return Ok(ty);
    }
    if cursor.eat("*") {
        let is_const = cursor.eat("const");
        return Ok(SourceType::Pointer { target: Box::new(source_type(cursor, depth + 1)?), is_const });
    }
    if cursor.eat_one_of(RecordKind::ALL, RecordKind::name).is_some() {
        return plain_name(cursor).map(SourceType::Record);
    }
    if !(cursor.eat("array") || cursor.eat("vector")) {
        let error = cursor.expected("a source type").suggest(word, ["void", "bool", "char"]);
        return Err(error.or_advice("such as i32, u8, f64, bool, char, *const char or struct NAME"));
    }
    cursor.expect("(")?;
    let (element, length) = (Box::new(source_type(cursor, depth + 1)?), after(cursor, ",")?);
    cursor.expect(")")?;
    Ok(match word {
        "array" => SourceType::Array { element, length },
        _ => SourceType::Vector { element, lanes: length },
    })
}
