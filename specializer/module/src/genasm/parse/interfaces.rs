//! `signature`, `struct` and `union`.

use millsim_members::text::lex::Kind;

use super::Parser;
use super::cursor::{Cursor, Parsed, parenthesized};
use crate::interface::{
    Bits, DEPTH_LIMIT, Field, Interface, Parameter, Passing, Piece, Record, RecordKind, SourceType,
};

impl Parser<'_> {
    pub(super) fn signature(&mut self) -> Parsed<()> {
        self.cursor.next();
        let span = self.cursor.peek().span();
        let symbol = self.symbol()?;
        let cursor = &mut self.cursor;
        let mut interface = Interface::default();
        parenthesized(cursor, |cursor| {
            match cursor.line() {
                _ if interface.is_variadic => return Err(cursor.expected("`)` after `...`")),
                [first, ..] if first.text == "..." => interface.is_variadic = cursor.eat("..."),
                [_, second, ..] if second.text == ":" => {
                    let name = Some(cursor.label()?);
                    interface.parameters.push(Parameter { name, ty: cursor.source_type(0)? });
                }
                _ => interface.parameters.push(Parameter { name: None, ty: cursor.source_type(0)? }),
            }
            Ok(())
        })?;
        interface.results = match cursor.eat("->") {
            false => Vec::new(),
            true if cursor.peek().text == "(" => parenthesized(cursor, |cursor| cursor.source_type(0))?,
            true => vec![cursor.source_type(0)?],
        };
        interface.packed_for = cursor.eat("packed").then(|| cursor.string()).transpose()?.map(String::from);
        match self.module.symbols[symbol].interface.replace(interface) {
            Some(_) => Err(self.cursor.error(span, "this symbol has a signature already")),
            None => {
                self.interface_spans.insert(symbol, span);
                Ok(())
            }
        }
    }

    pub(super) fn record(&mut self, kind: RecordKind) -> Parsed<()> {
        let cursor = &mut self.cursor;
        cursor.next();
        let span = cursor.peek().span();
        let name = cursor.plain_name()?;
        let (size, align) = (cursor.after("size")?, cursor.after("align")?);
        let passing = match cursor.eat("passed") {
            false => Passing::Unknown,
            true if cursor.eat("window") => Passing::Window,
            true => Passing::Belt(parenthesized(cursor, |cursor| {
                Ok(Piece { ty: cursor.ty()?, offset: cursor.after("at")? })
            })?),
        };
        cursor.expect("{")?;
        cursor.eat("\n");
        let mut fields = Vec::new();
        while !cursor.eat("}") {
            let (name, ty, offset) = (cursor.label()?, cursor.source_type(0)?, cursor.after("at")?);
            let first = cursor.setting("bit")?;
            let bits =
                first.map(|first| cursor.after("width").map(|count| Bits { first, count })).transpose()?;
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

impl Cursor<'_> {
    fn plain_name(&mut self) -> Parsed<String> {
        let kind = if self.peek().kind == Kind::Text { Kind::Text } else { Kind::Word };
        let token = self.take(kind, "a name")?;
        self.name(token).map(String::from)
    }

    /// `NAME:`
    fn label(&mut self) -> Parsed<String> {
        let name = self.plain_name()?;
        self.expect(":").map(|()| name)
    }

    /// `keyword COUNT`
    fn after(&mut self, keyword: &str) -> Parsed<u32> {
        self.expect(keyword)?;
        self.count()
    }

    fn source_type(&mut self, depth: u32) -> Parsed<SourceType> {
        let word = self.peek().text;
        if depth == DEPTH_LIMIT {
            return Err(self.error(self.peek().span(), format!("a type can nest at most {DEPTH_LIMIT} deep")));
        }
        if self.eat("*") {
            let is_const = self.eat("const");
            return Ok(SourceType::Pointer { target: Box::new(self.source_type(depth + 1)?), is_const });
        }
        if self.eat("struct") || self.eat("union") {
            return self.plain_name().map(SourceType::Record);
        }
        if self.eat("array") || self.eat("vector") {
            self.expect("(")?;
            let (element, length) = (Box::new(self.source_type(depth + 1)?), self.after(",")?);
            self.expect(")")?;
            return Ok(match word {
                "array" => SourceType::Array { element, length },
                _ => SourceType::Vector { element, lanes: length },
            });
        }
        let ty = SourceType::from_name(word).ok_or_else(|| {
            self.expected("a source type")
                .advice("such as i32, u8, f64, bool, char, *const char or struct NAME")
        })?;
        self.next();
        Ok(ty)
    }
}
