//! Cuts assembly text into tokens, and quotes what would not be one.

use std::fmt::Write;
use std::ops::Range;

crate::named_enum! {
    pub enum Language {
        /// A line ends a statement.
        GenAsm = "genAsm",
        /// `;` ends an instruction, and lines mean nothing.
        ConAsm = "conAsm",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// `%name`
    Value,
    /// `@name`
    Symbol,
    /// `$name`
    Local,
    Number,
    Text,
    Punctuation,
    /// The end of a line that is not empty, and that no comma or open bracket continues.
    Newline,
    End,
}

pub type Span = Range<usize>;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(self) -> Span {
        self.start..self.start + self.text.len()
    }
}

/// A message, and the bytes that it is about.
pub(super) type LexError = (String, Span);

fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || matches!(c, '_' | '.')
}

/// A place in a text. Tokens are made as they are asked for, since a list of them would be many times the size of
/// a large array's text. To look ahead, use a copy.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    language: Language,
    offset: usize,
    /// Whether a line break here would end a statement.
    can_end_line: bool,
}

impl<'a> Lexer<'a> {
    /// Fails unless all of the text is tokens, so that reading them cannot.
    pub fn new(text: &'a str, language: Language) -> Result<Self, LexError> {
        let start = Self { text, language, offset: 0, can_end_line: false };
        let mut scout = start;
        while scout.try_next()?.kind != Kind::End {}
        Ok(start)
    }

    /// After the last token it gives [`Kind::End`], again and again.
    pub fn next(&mut self) -> Token<'a> {
        self.try_next().expect("the whole text was checked")
    }

    fn try_next(&mut self) -> Result<Token<'a>, LexError> {
        let line_break = self.skip_space().filter(|_| self.can_end_line);
        let (start, rest) = (self.offset, &self.text[self.offset..]);
        if let Some(start) = line_break.filter(|_| !rest.starts_with([')', ']'])) {
            self.can_end_line = false;
            return Ok(Token { kind: Kind::Newline, text: "\n", start });
        }
        let Some(first) = rest.chars().next() else {
            return Ok(Token { kind: Kind::End, text: "", start: self.text.trim_end().len() });
        };
        let (kind, length) = classify(first, rest, self.language)
            .map_err(|(message, span)| (message, start + span.start..start + span.end))?;
        self.offset += length;
        self.can_end_line = self.language == Language::GenAsm && !matches!(first, ',' | '(' | '[');
        Ok(Token { kind, text: &rest[..length], start })
    }

    /// Steps over comments too, and gives the offset of the first line break.
    fn skip_space(&mut self) -> Option<usize> {
        let mut line_break = None;
        loop {
            let rest = &self.text[self.offset..];
            self.offset += match rest.chars().next() {
                Some('\n') => {
                    line_break.get_or_insert(self.offset);
                    1
                }
                // Files that were joined have byte-order marks in the middle.
                Some(space) if space.is_whitespace() || space == '\u{feff}' => space.len_utf8(),
                Some('/') if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                _ => return line_break,
            };
        }
    }
}

/// The kind and the length of the token that `text` starts with.
fn classify(first: char, text: &str, language: Language) -> Result<(Kind, usize), LexError> {
    let name_end =
        |from: usize| text[from..].find(|c| !continues_name(c)).map_or(text.len(), |end| from + end);
    let named = |kind| match if text[1..].starts_with('"') { string_end(text, 1)? } else { name_end(1) } {
        1 => Err((format!("a name must follow `{first}`"), 0..1)),
        length => Ok((kind, length)),
    };
    Ok(match first {
        '%' => named(Kind::Value)?,
        '@' => named(Kind::Symbol)?,
        '$' => named(Kind::Local)?,
        '"' => (Kind::Text, string_end(text, 0)?),
        '0'..='9' => {
            let end = name_end(0);
            let has_signed_exponent = text[..end].ends_with(['e', 'E'])
                && text[end..].starts_with(['+', '-'])
                && !text[..end].contains(['x', 'X']);
            (Kind::Number, if has_signed_exponent { name_end(end + 1) } else { end })
        }
        ';' | '~' if language == Language::ConAsm => (Kind::Punctuation, 1),
        '-' if text.starts_with("->") => (Kind::Punctuation, 2),
        '(' | ')' | '[' | ']' | '{' | '}' | ',' | ':' | '=' | '+' | '-' | '*' => (Kind::Punctuation, 1),
        _ if starts_word(first) => (Kind::Word, name_end(0)),
        _ => {
            let note = if matches!(first, ';' | '#' | '/') { "; a comment starts with `//`" } else { "" };
            let message = format!("`{}` has no meaning in {language}{note}", first.escape_debug());
            return Err((message, 0..first.len_utf8()));
        }
    })
}

/// Where the string ends whose opening quote is at `start`.
fn string_end(text: &str, start: usize) -> Result<usize, LexError> {
    let unclosed = || ("this string has no closing quote on its line".to_owned(), 0..start + 1);
    let end = start + quoted_length(&text[start..]).ok_or_else(unclosed)?;
    // That is what reading a file makes of a byte that is not UTF-8. The byte itself is lost by now.
    match text[..end].find(char::REPLACEMENT_CHARACTER) {
        Some(at) => Err((r"this byte of the string is not UTF-8; write it as \xNN".into(), at..at + 3)),
        None => Ok(end),
    }
}

/// The length of the string that `text` starts with, both quotes included.
fn quoted_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' => break,
            b'"' if !escaped => return Some(index + 1),
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    None
}

const ESCAPES: [(u8, u8); 6] =
    [(b'n', b'\n'), (b'r', b'\r'), (b't', b'\t'), (b'0', 0), (b'"', b'"'), (b'\\', b'\\')];

/// The bytes of a string that still has its quotes, or `None` if it has an unknown escape.
pub(super) fn unquote(quoted: &str) -> Option<Vec<u8>> {
    let mut rest = quoted[1..quoted.len() - 1].bytes();
    let mut bytes = Vec::with_capacity(quoted.len());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.push(match rest.next()? {
            b'x' => {
                let mut digit = || char::from(rest.next()?).to_digit(16);
                (digit()? * 16 + digit()?) as u8
            }
            letter => ESCAPES.iter().find(|escape| escape.0 == letter)?.1,
        });
    }
    Some(bytes)
}

pub fn quote(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match ESCAPES.iter().find(|escape| escape.1 == byte) {
            Some(&(letter, _)) => text.extend(['\\', letter.into()]),
            None if (b' '..=b'~').contains(&byte) => text.push(byte.into()),
            None => _ = write!(text, "\\x{byte:02x}"),
        }
    }
    text + "\""
}

/// A name as it stands after a sigil.
pub fn spell(name: &str) -> String {
    if !name.is_empty() && name.chars().all(continues_name) { name.to_owned() } else { quote(name) }
}

/// A block's name, which has no sigil.
pub fn spell_label(name: &str) -> String {
    if name.starts_with(starts_word) && name != "none" { spell(name) } else { quote(name) }
}

/// Whether a value's name only tells it from others, and so is not worth keeping.
pub fn is_serial(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}
