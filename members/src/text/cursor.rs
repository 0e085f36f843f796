//! A position in the tokens, and the smallest pieces of syntax.

use std::borrow::Cow;

use super::Source;
use super::lex::{self, Kind, Language, Lexer, Span, Token};
use super::number::{Number, Reading};
use crate::{Diagnostic, Width};

pub type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone)]
pub struct Cursor<'a> {
    pub source: Source<'a>,
    previous: Token<'a>,
    next: Token<'a>,
    /// It stands after `next`.
    lexer: Lexer<'a>,
    /// The keywords that `next` has been found not to be. If it fits nowhere, it may be one of them misspelt.
    tried: Vec<&'static str>,
    /// An offset that is not past `next`, and its line.
    counted: (usize, u32),
}

impl<'a> Cursor<'a> {
    pub fn new(source: Source<'a>, language: Language) -> Parsed<Self> {
        let mut lexer =
            Lexer::new(source.text, language).map_err(|(message, span)| source.error(span, message))?;
        let next = lexer.next();
        let previous = Token { text: "", ..next };
        Ok(Self { source, previous, next, lexer, tried: Vec::new(), counted: (0, 1) })
    }

    pub fn peek(&self) -> Token<'a> {
        self.next
    }

    /// The token after the next.
    pub fn second(&self) -> Token<'a> {
        { self.lexer }.next()
    }

    pub fn previous(&self) -> Token<'a> {
        self.previous
    }

    /// The tokens from the next to the last of its statement in genAsm, and of the file in conAsm.
    pub fn ahead(&self) -> impl Iterator<Item = Token<'a>> + use<'a> {
        let mut lexer = self.lexer;
        let tokens = std::iter::once(self.next).chain(std::iter::repeat_with(move || lexer.next()));
        tokens.take_while(|token| !matches!(token.kind, Kind::Newline | Kind::End))
    }

    /// Takes the next token. [`Kind::End`] stays.
    pub fn advance(&mut self) -> Token<'a> {
        let token = self.next;
        if token.kind != Kind::End {
            (self.previous, self.next) = (token, self.lexer.next());
            self.tried.clear();
        }
        token
    }

    /// From the start of a token to the end of the last that was taken.
    pub fn since(&self, first: Token) -> Span {
        first.start..self.previous.span().end
    }

    /// The line of the next token.
    pub fn line(&mut self) -> u32 {
        let (offset, line) = self.counted;
        let start = self.next.start.max(offset);
        let breaks = self.source.text[offset..start].bytes().filter(|&byte| byte == b'\n').count();
        self.counted = (start, line.saturating_add(breaks as u32));
        self.counted.1
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.next.text == text
    }

    /// Takes the next token if it is this keyword or punctuation.
    pub fn eat(&mut self, text: &'static str) -> bool {
        let is_there = self.is_at(text);
        if is_there {
            self.advance();
        } else if self.next.kind == Kind::Word && text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            self.tried.push(text);
        }
        is_there
    }

    /// Takes the next token if it is the name of one of `all`.
    pub fn eat_one_of<T: Copy>(&mut self, all: &[T], name: fn(T) -> &'static str) -> Option<T> {
        all.iter().copied().find(|&choice| self.eat(name(choice)))
    }

    pub fn one_of<T: Copy>(&mut self, what: &str, all: &[T], name: fn(T) -> &'static str) -> Parsed<T> {
        self.eat_one_of(all, name).ok_or_else(|| {
            let choices: Vec<&str> = all.iter().copied().map(name).collect();
            self.expected(what).or_advice(format!("one of: {}", choices.join(", ")))
        })
    }

    pub fn expect(&mut self, text: &'static str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.next.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.source.error(span, message)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let (token, end) = (self.next, self.previous.span().end);
        match token.kind {
            Kind::Newline => self.error(end..end, format!("expected {what} before the end of the line")),
            Kind::End => self.error(token.span(), format!("expected {what} before the end of the file")),
            _ => {
                self.suggest(self.error(token.span(), format!("expected {what}, but found `{}`", token.text)))
            }
        }
    }

    /// Advises the keyword that could have come next, if the next token is near to one.
    pub fn suggest(&self, error: Diagnostic) -> Diagnostic {
        error.suggest(self.next.text, self.tried.iter().copied())
    }

    /// The content of a string, or a name without its sigil and its quotes.
    pub fn bytes(&self, token: Token<'a>) -> Parsed<Cow<'a, [u8]>> {
        let text = without_sigil(token);
        if !text.starts_with('"') {
            return Ok(text.as_bytes().into());
        }
        lex::unquote(text).map(Cow::from).ok_or_else(|| {
            self.error(token.span(), "this string has an unknown escape")
                .advice(r#"the escapes are \n \r \t \0 \" \\ and \x with two hexadecimal digits"#)
        })
    }

    /// The same as text.
    pub fn name(&self, token: Token<'a>) -> Parsed<Cow<'a, str>> {
        match self.bytes(token)? {
            Cow::Borrowed(_) => Ok(without_sigil(token).into()),
            Cow::Owned(bytes) => (String::from_utf8(bytes).map(Cow::from))
                .map_err(|_| self.error(token.span(), "a name must be UTF-8")),
        }
    }

    pub fn take_name(&mut self, kind: Kind, what: &str) -> Parsed<Cow<'a, str>> {
        let token = self.take(kind, what)?;
        self.name(token)
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        self.take_name(Kind::Text, "a string")
    }

    /// A name that has no sigil, such as a label.
    pub fn take_plain_name(&mut self, what: &str) -> Parsed<Token<'a>> {
        self.take(if self.next.kind == Kind::Text { Kind::Text } else { Kind::Word }, what)
    }

    pub fn is_at_number(&self) -> bool {
        self.next.kind == Kind::Number || self.is_at("-")
    }

    pub fn number(&mut self) -> Parsed<Number<'a>> {
        let negative = self.eat("-");
        Ok(Number { negative, digits: self.take(Kind::Number, "a number")?.text })
    }

    /// An integer or a float, as bits of `width`.
    pub fn bits(&mut self, width: Width) -> Parsed<u128> {
        let first = self.next;
        self.number()?.bits(width, Reading::Integer).map_err(|message| self.error(self.since(first), message))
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
    pub fn setting(&mut self, keyword: &'static str) -> Parsed<Option<u32>> {
        self.eat(keyword).then(|| self.count()).transpose()
    }

    /// `+ COUNT` or `- COUNT`, if it comes next; otherwise zero.
    pub fn offset<T: TryFrom<i128> + Default>(&mut self) -> Parsed<T> {
        if !matches!(self.next.text, "+" | "-") || self.second().kind == Kind::Symbol {
            return Ok(T::default());
        }
        let sign = self.advance();
        let size: i128 = self.count()?;
        T::try_from(if sign.text == "-" { -size } else { size }).map_err(|_| {
            let message = format!("this offset does not fit {} signed bits", 8 * size_of::<T>());
            self.error(self.since(sign), message)
        })
    }

    pub fn is_at_line_end(&self) -> bool {
        matches!(self.next.kind, Kind::Newline | Kind::End) || self.is_at("}")
    }

    /// A closing brace ends a line too, and is left to be read.
    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.is_at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.eat("\n");
        Ok(())
    }
}

fn without_sigil(token: Token<'_>) -> &str {
    &token.text[usize::from(matches!(token.kind, Kind::Value | Kind::Symbol | Kind::Local))..]
}

impl<'a> AsMut<Cursor<'a>> for Cursor<'a> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
