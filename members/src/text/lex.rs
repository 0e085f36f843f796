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
pub type LexError = (String, Span);

fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || matches!(c, '_' | '.')
}

/// The last token is [`Kind::End`].
pub fn tokens(text: &str, language: Language) -> Result<Vec<Token<'_>>, LexError> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let name_end =
            |from: usize| rest[from..].find(|c| !continues_name(c)).map_or(rest.len(), |end| from + end);
        let text_end = |from: usize| {
            let end = quoted_length(&rest[from..]).map(|length| from + length);
            end.ok_or_else(|| {
                ("this string has no closing quote on its line".to_owned(), start..start + from + 1)
            })
        };
        let (kind, length) = match first {
            '\n' if language == Language::GenAsm => {
                let continued =
                    |last: &Token| last.kind == Kind::Newline || matches!(last.text, "," | "(" | "[");
                (tokens.last().is_some_and(|last| !continued(last)).then_some(Kind::Newline), 1)
            }
            _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
            '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            '%' | '@' | '$' => {
                let length = if rest[1..].starts_with('"') { text_end(1)? } else { name_end(1) };
                if length == 1 {
                    return Err((format!("a name must follow `{first}`"), start..start + 1));
                }
                let kind = match first {
                    '%' => Kind::Value,
                    '@' => Kind::Symbol,
                    _ => Kind::Local,
                };
                (Some(kind), length)
            }
            '"' => (Some(Kind::Text), text_end(0)?),
            '0'..='9' => {
                let end = name_end(0);
                let has_signed_exponent = rest[..end].ends_with(['e', 'E'])
                    && rest[end..].starts_with(['+', '-'])
                    && !rest[..end].contains(['x', 'X']);
                (Some(Kind::Number), if has_signed_exponent { name_end(end + 1) } else { end })
            }
            _ if starts_word(first) => (Some(Kind::Word), name_end(0)),
            ';' | '~' if language == Language::ConAsm => (Some(Kind::Punctuation), 1),
            '-' if rest.starts_with("->") => (Some(Kind::Punctuation), 2),
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | ':' | '=' | '+' | '-' | '*' => {
                (Some(Kind::Punctuation), 1)
            }
            _ => {
                let note = if matches!(first, ';' | '#') { "; a comment starts with `//`" } else { "" };
                let message = format!("`{}` has no meaning in {language}{note}", first.escape_debug());
                return Err((message, start..start + first.len_utf8()));
            }
        };
        if matches!(first, ')' | ']') {
            tokens.pop_if(|last| last.kind == Kind::Newline);
        }
        tokens.extend(kind.map(|kind| Token { kind, text: &rest[..length], start }));
        start += length;
    }
    tokens.push(Token { kind: Kind::End, text: "", start: text.trim_end().len() });
    Ok(tokens)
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
pub fn unquote(quoted: &str) -> Option<Vec<u8>> {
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
