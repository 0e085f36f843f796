//! Steps through tokens, and reads the smallest pieces of the syntax.

use std::fmt::Display;

use super::Parsed;
use crate::conasm::Source;
use crate::text::lex::{self, Kind, Language, Token};
use crate::text::number::{Number, Reading};
use crate::{Diagnostic, Shape, Width};

pub(super) struct Cursor<'text> {
    pub source: Source<'text>,
    pub tokens: Vec<Token<'text>>,
    next: usize,
    /// An offset that is not past the next token, and its line.
    counted: (usize, u32),
}

impl<'text> Cursor<'text> {
    pub fn new(source: Source<'text>) -> Parsed<Self> {
        let tokens = lex::tokens(source.text, Language::ConAsm)
            .map_err(|(message, span)| source.error(span, message))?;
        Ok(Self { source, tokens, next: 0, counted: (0, 1) })
    }

    pub fn ahead(&self, distance: usize) -> Token<'text> {
        self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'text> {
        self.ahead(0)
    }

    pub fn previous(&self) -> Token<'text> {
        self.tokens[self.next.saturating_sub(1)]
    }

    pub fn next(&mut self) -> Token<'text> {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    /// The line of the next token.
    pub fn line(&mut self) -> u32 {
        let (offset, line) = self.counted;
        let start = self.peek().start.max(offset);
        self.counted = (start, line + self.source.text[offset..start].matches('\n').count() as u32);
        self.counted.1
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub fn is_at_label(&self) -> bool {
        self.is_label(self.next)
    }

    /// Whether a statement that starts with the token at `index` is `name:` or `name(...):`.
    pub fn is_label(&self, index: usize) -> bool {
        let [name, rest @ ..] = &self.tokens[index..] else { return false };
        let after = match rest {
            [open, inside @ ..] if open.text == "(" => {
                inside.iter().skip_while(|token| !matches!(token.text, "(" | ")")).nth(1)
            }
            _ => rest.first(),
        };
        matches!(name.kind, Kind::Word | Kind::Text) && after.is_some_and(|token| token.text == ":")
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is_at(text);
        self.next += usize::from(is_there);
        is_there
    }

    pub fn error(&self, token: Token, message: impl Into<String>) -> Diagnostic {
        self.source.error(token.span(), message)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.peek() {
            token if token.kind == Kind::End => {
                self.error(token, format!("expected {what}, but the file ends"))
            }
            token => self.error(token, format!("expected {what}, not `{}`", token.text)),
        }
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Parsed<Token<'text>> {
        if self.peek().kind == kind { Ok(self.next()) } else { Err(self.expected(what)) }
    }

    /// One of `all`, by the name that it prints.
    pub fn named<T: Copy + Display>(&mut self, what: &str, all: &[T]) -> Parsed<T> {
        let (text, names) = (self.peek().text, all.iter().map(T::to_string).collect::<Vec<_>>());
        let index = names.iter().position(|name| name == text);
        let index =
            index.ok_or_else(|| self.expected(what).suggest(text, names.iter().map(String::as_str)))?;
        self.next();
        Ok(all[index])
    }

    pub fn bytes(&self, token: Token) -> Parsed<Vec<u8>> {
        let text = token.text.trim_start_matches(['%', '@']);
        if !text.starts_with('"') {
            return Ok(text.into());
        }
        let error = || {
            self.error(token, "this string has an unknown escape")
                .advice(r#"use \n, \r, \t, \0, \", \\ or \xNN"#)
        };
        lex::unquote(text).ok_or_else(error)
    }

    /// A token's text without its sigil and quotes.
    pub fn spelled(&self, token: Token) -> Parsed<String> {
        String::from_utf8(self.bytes(token)?).map_err(|_| self.error(token, "a name must be UTF-8"))
    }

    pub fn name(&mut self, kind: Kind, what: &str) -> Parsed<String> {
        let token = self.take(kind, what)?;
        self.spelled(token)
    }

    pub fn shape(&mut self) -> Parsed<Shape> {
        let shape =
            Shape::from_name(self.peek().text).ok_or_else(|| self.expected("a shape such as `w` or `b8`"))?;
        self.next();
        Ok(shape)
    }

    pub fn is_at_number(&self) -> bool {
        self.peek().kind == Kind::Number || self.is_at("-")
    }

    /// An integer or a float, as bits of `width`.
    pub fn bits(&mut self, width: Width) -> Parsed<u128> {
        let negative = self.eat("-");
        let token = self.take(Kind::Number, "a number")?;
        Number { negative, digits: token.text }
            .bits(width, Reading::Integer)
            .map_err(|problem| self.error(token, problem))
    }

    /// An integer, which may have a sign.
    pub fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        let negative = !self.eat("+") && self.eat("-");
        let token = self.take(Kind::Number, what)?;
        let size = Number { negative: false, digits: token.text }.bits(Width::Q, Reading::Integer).ok();
        let size = size.and_then(|size| i128::try_from(size).ok());
        let number = size.and_then(|size| T::try_from(if negative { -size } else { size }).ok());
        number.ok_or_else(|| self.error(token, format!("this is out of range for {what}")))
    }

    /// `+ n` or `- n`, or nothing for zero.
    pub fn offset<T: TryFrom<i128> + Default>(&mut self) -> Parsed<T> {
        let is_there = (self.is_at("+") || self.is_at("-")) && self.ahead(1).kind == Kind::Number;
        if is_there { self.integer("an offset") } else { Ok(T::default()) }
    }
}
