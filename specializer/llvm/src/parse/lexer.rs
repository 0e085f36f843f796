//! Splits LLVM's text into tokens that borrow from it.

use crate::refusal::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a type such as `i32`, or `...`.
    Word,
    Number,
    /// A quoted string, without its quotes and with its escapes.
    Text,
    /// A name and a colon.
    Label,
    Local,
    Global,
    /// `!name`, `!12` or a bare `!`.
    Metadata,
    /// An attribute group or a debug record.
    Hash,
    Mark(u8),
    UnclosedText,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without any sigil, quotes or colon.
    pub text: &'a str,
    pub offset: usize,
    /// Lists of attributes that we do not know end with their line.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn span(self) -> Span {
        let sigil =
            usize::from(matches!(self.kind, Kind::Local | Kind::Global | Kind::Metadata | Kind::Hash));
        Span { start: self.offset as u32, end: (self.offset + self.text.len() + sigil) as u32 }
    }
}

const BYTE_ORDER_MARK: char = '\u{feff}';

const IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

#[derive(Clone)]
pub struct Lexer<'a> {
    source: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Lexer { source, position: source.len() - source.trim_start_matches(BYTE_ORDER_MARK).len() }
    }

    pub fn next_token(&mut self) -> Token<'a> {
        let starts_line = self.skip_space();
        let offset = self.position;
        let (kind, text) = match self.peek() {
            None => (Kind::End, ""),
            Some(b'%') => self.after_sigil(Kind::Local),
            Some(b'@') => self.after_sigil(Kind::Global),
            Some(b'#') => self.after_sigil(Kind::Hash),
            Some(b'!') => {
                self.position += 1;
                (Kind::Metadata, self.name())
            }
            Some(b'"') => {
                let (kind, text) = self.quoted(Kind::Text);
                (self.label_or(kind), text)
            }
            Some(byte @ (b'0'..=b'9' | b'-' | b'+')) => {
                self.position += usize::from(byte == b'+');
                if self.name().ends_with(['e', 'E']) && self.peek() == Some(b'+') {
                    self.position += 1;
                    self.name();
                }
                let text = &self.source[offset..self.position];
                (self.label_or(Kind::Number), text)
            }
            Some(byte) if IN_NAME[usize::from(byte)] => {
                let text = self.name();
                (self.label_or(Kind::Word), text)
            }
            Some(byte) => {
                self.position = self.source.ceil_char_boundary(offset + 1);
                (Kind::Mark(byte), &self.source[offset..self.position])
            }
        };
        Token { kind, text, offset, starts_line }
    }

    fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.position).copied()
    }

    /// Says whether a line ended.
    fn skip_space(&mut self) -> bool {
        let mut new_line = false;
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.position += 1,
                Some(b'\n' | b'\r') => {
                    self.position += 1;
                    new_line = true;
                }
                Some(b';') => {
                    let rest = &self.source[self.position..];
                    self.position +=
                        rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len());
                }
                _ => return new_line,
            }
        }
    }

    fn name(&mut self) -> &'a str {
        let start = self.position;
        while self.peek().is_some_and(|byte| IN_NAME[usize::from(byte)]) {
            self.position += 1;
        }
        &self.source[start..self.position]
    }

    fn after_sigil(&mut self, kind: Kind) -> (Kind, &'a str) {
        self.position += 1;
        if self.peek() == Some(b'"') { self.quoted(kind) } else { (kind, self.name()) }
    }

    fn quoted(&mut self, kind: Kind) -> (Kind, &'a str) {
        let rest = &self.source[self.position + 1..];
        let Some(length) = rest.find('"') else {
            self.position = self.source.len();
            return (Kind::UnclosedText, "");
        };
        self.position += length + 2;
        (kind, &rest[..length])
    }

    fn label_or(&mut self, kind: Kind) -> Kind {
        if self.peek() != Some(b':') {
            return kind;
        }
        self.position += 1;
        Kind::Label
    }
}

/// Replaces `\\` and `\XX` in a quoted string.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, tail @ ..] = rest {
        let (byte, after) = match (first, tail) {
            (b'\\', [b'\\', after @ ..]) => (b'\\', after),
            (b'\\', [high, low, after @ ..]) => match (digit(high), digit(low)) {
                (Some(high), Some(low)) => ((high * 16 + low) as u8, after),
                _ => (b'\\', tail),
            },
            _ => (*first, tail),
        };
        bytes.push(byte);
        rest = after;
    }
    bytes.shrink_to_fit();
    bytes
}

pub fn unescape_text(text: &str) -> String {
    if text.contains('\\') { String::from_utf8_lossy(&unescape(text)).into_owned() } else { text.to_owned() }
}
