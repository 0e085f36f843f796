//! A position in the tokens, and the small pieces of syntax that every part of the parser reads.

use std::borrow::Cow;

use millsim_members::text::lex::{self, Kind, Span, Token};
use millsim_members::text::number::{Number, Reading};
use millsim_members::{Diagnostic, Width};

use crate::Type;

pub(super) type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub file: &'a str,
    pub text: &'a str,
    /// From the next one on; never empty, as the last is [`Kind::End`] and stays.
    pub rest: &'a [Token<'a>],
    /// Where the token before the next one ends.
    pub end: usize,
}

impl<'a> Cursor<'a> {
    pub fn peek(&self) -> Token<'a> {
        self.rest[0]
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        if token.kind != Kind::End {
            (self.rest, self.end) = (&self.rest[1..], token.span().end);
        }
        token
    }

    /// The tokens up to the end of the line.
    pub fn line(&self) -> &'a [Token<'a>] {
        let length =
            self.rest.iter().take_while(|token| !matches!(token.kind, Kind::Newline | Kind::End)).count();
        &self.rest[..length]
    }

    pub fn skip_line(&mut self) {
        self.rest = &self.rest[self.line().len()..];
        self.next();
    }

    /// Takes the next token if it is this word or punctuation.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        if found {
            self.next();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.peek().kind == kind { Ok(self.next()) } else { Err(self.expected(what)) }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek().kind, Kind::Newline | Kind::End) || self.peek().text == "}"
    }

    /// A closing brace ends a line too, and is left to be read.
    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.eat("\n");
        Ok(())
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.file, self.text, span)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        match token.kind {
            Kind::Newline => {
                self.error(self.end..self.end, format!("expected {what} before the end of the line"))
            }
            Kind::End => self.error(token.span(), format!("expected {what} before the end of the file")),
            _ => self.error(token.span(), format!("expected {what}, but found `{}`", token.text)),
        }
    }

    /// A name without its sigil and its quotes, or the content of a string.
    pub fn name(&self, token: Token<'a>) -> Parsed<Cow<'a, str>> {
        let has_sigil = matches!(token.kind, Kind::Value | Kind::Symbol | Kind::Local);
        let text = &token.text[usize::from(has_sigil)..];
        if !text.starts_with('"') {
            return Ok(text.into());
        }
        let name =
            String::from_utf8(self.bytes(Token { text, start: token.span().end - text.len(), ..token })?);
        name.map(Cow::from).map_err(|_| self.error(token.span(), "a name must be UTF-8"))
    }

    pub fn bytes(&self, string: Token) -> Parsed<Vec<u8>> {
        lex::unquote(string.text).ok_or_else(|| {
            self.error(string.span(), "this string has an unknown escape")
                .advice(r#"the escapes are \n \r \t \0 \" \\ and \x with two hexadecimal digits"#)
        })
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let token = self.take(Kind::Text, "a string")?;
        self.name(token)
    }

    /// One of the variants of a named enum.
    pub fn one_of<T: Copy>(&mut self, what: &str, all: &[T], name: fn(T) -> &'static str) -> Parsed<T> {
        let word = self.peek().text;
        let found = all.iter().copied().find(|&variant| name(variant) == word);
        let names = || all.iter().map(|&variant| name(variant));
        let found = found.ok_or_else(|| {
            let choices = format!("one of: {}", names().collect::<Vec<_>>().join(", "));
            self.expected(what).advice(choices).suggest(word, names())
        })?;
        self.next();
        Ok(found)
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        let ty = Type::from_name(self.peek().text).ok_or_else(|| {
            self.expected("a type").advice("b, h, w, d, q or p; a vector such as w4; or bv, hv, wv or dv")
        })?;
        self.next();
        Ok(ty)
    }

    pub fn number(&mut self) -> Parsed<(Number<'a>, Span)> {
        let start = self.peek().start;
        let negative = self.eat("-");
        let digits = self.take(Kind::Number, "a number")?.text;
        Ok((Number { negative, digits }, start..self.end))
    }

    pub fn bits(&mut self, width: Width) -> Parsed<u128> {
        let (number, span) = self.number()?;
        number.bits(width, Reading::Integer).map_err(|message| self.error(span, message))
    }

    /// A size, an alignment or the like: a whole number with no sign.
    pub fn count<T: TryFrom<u128>>(&mut self) -> Parsed<T> {
        let token = self.take(Kind::Number, "a number")?;
        if token.text.contains('.') {
            return Err(self.error(token.span(), "a whole number is needed here"));
        }
        let bits = Number { negative: false, digits: token.text }.bits(Width::Q, Reading::Integer);
        let bits = bits.map_err(|message| self.error(token.span(), message))?;
        T::try_from(bits).map_err(|_| self.error(token.span(), format!("`{}` is too large here", token.text)))
    }

    /// `keyword COUNT`, if it comes next.
    pub fn setting(&mut self, keyword: &str) -> Parsed<Option<u32>> {
        self.eat(keyword).then(|| self.count()).transpose()
    }

    /// `+ COUNT` or `- COUNT`, if it comes next; otherwise zero.
    pub fn offset<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let start = self.peek().start;
        let offset = match self.peek().text {
            sign @ ("+" | "-") => {
                self.next();
                let size: i128 = self.count()?;
                if sign == "-" { -size } else { size }
            }
            _ => 0,
        };
        T::try_from(offset).map_err(|_| {
            self.error(
                start..self.end,
                format!("this offset does not fit {} signed bits", 8 * size_of::<T>()),
            )
        })
    }
}

/// Reads items that commas separate, up to and with the closing parenthesis.
pub(super) fn parenthesized<'a, P: AsMut<Cursor<'a>>, T>(
    parser: &mut P,
    mut item: impl FnMut(&mut P) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    parser.as_mut().expect("(")?;
    let mut items = Vec::new();
    while !parser.as_mut().eat(")") {
        items.push(item(parser)?);
        let cursor = parser.as_mut();
        if cursor.peek().text != ")" && !cursor.eat(",") {
            return Err(cursor.expected("`,` or `)`"));
        }
    }
    Ok(items)
}

/// Reads one or more items that commas separate.
pub(super) fn separated<'a, P: AsMut<Cursor<'a>>, T>(
    parser: &mut P,
    mut item: impl FnMut(&mut P) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = vec![item(parser)?];
    while parser.as_mut().eat(",") {
        items.push(item(parser)?);
    }
    Ok(items)
}

impl<'a> AsMut<Cursor<'a>> for Cursor<'a> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
