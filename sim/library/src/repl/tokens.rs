//! Cuts C into tokens, as far as finding its top-level items needs. genAsm and values have the same brackets,
//! strings and comments, so it serves for them too.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a keyword.
    Word,
    /// A number, a string or a character.
    Literal,
    /// A whole line of the preprocessor's.
    Directive,
    /// One character of punctuation.
    Mark,
    /// A comment or a directive that the text ends in the middle of.
    Unfinished,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are around it. A bracket is not around itself.
    pub depth: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    /// Of a directive: its keyword, and the word after that.
    pub fn directive(&self) -> Option<(&str, &str)> {
        let rest = self.text.strip_prefix('#').filter(|_| self.kind == Kind::Directive)?.trim_start();
        let keyword = word(rest);
        Some((keyword, word(rest[keyword.len()..].trim_start())))
    }
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0usize);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            _ if rest.starts_with("/*") => {
                comment(rest).map_or((Some(Kind::Unfinished), rest.len()), |length| (None, length))
            }
            '#' => {
                directive(rest).map_or((Some(Kind::Unfinished), rest.len()), |it| (Some(Kind::Directive), it))
            }
            '"' | '\'' => (Some(Kind::Literal), quoted(rest)),
            '0'..='9' => (Some(Kind::Literal), word(rest).len()),
            _ if !word(rest).is_empty() => (Some(Kind::Word), word(rest).len()),
            _ => (Some(Kind::Mark), first.len_utf8()),
        };
        if let Some(kind) = kind {
            depth = depth.saturating_sub(matches!(first, ')' | ']' | '}').into());
            let token = Token { kind, text: &rest[..length], start, depth };
            depth += usize::from(token.opens());
            found.push(token);
        }
        start += length;
    }
    found
}

/// Whether every bracket and comment is closed.
pub(super) fn are_closed(tokens: &[Token]) -> bool {
    tokens.last().is_none_or(|last| last.depth == 0 && !last.opens() && last.kind != Kind::Unfinished)
}

/// The letters, digits and underscores that the text starts with.
pub(super) fn word(text: &str) -> &str {
    &text[..text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len())]
}

fn comment(text: &str) -> Option<usize> {
    text[2..].find("*/").map(|end| end + 4)
}

/// One that is not closed ends with its line, for the compiler to complain of.
fn quoted(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' => return at,
            _ if byte == bytes[0] => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

fn directive(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match &text.as_bytes()[at..] {
            [] | [b'\n', ..] => return Some(at),
            [b'\\'] | [b'\\', b'\n'] => return None,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', b'\n', ..] => 2,
            [b'/', b'*', ..] => comment(&text[at..])?,
            [b'/', b'/', ..] => text[at..].find('\n').unwrap_or(text.len() - at),
            [b'"' | b'\'', ..] => quoted(&text[at..]),
            _ => 1,
        };
    }
}

/// Whether a word is C's own, and so is the name of nothing.
pub(super) fn is_keyword(word: &str) -> bool {
    const KEYWORDS: &str = "void char short int long float double signed unsigned bool _Bool _Complex __int128 _Float16 \
        const volatile restrict __restrict static extern typedef register inline __inline __inline__ _Noreturn \
        _Thread_local __extension__ struct union enum _Static_assert static_assert";
    KEYWORDS.split(' ').any(|keyword| keyword == word) || has_operand(word)
}

/// Whether the parentheses after a keyword are its own, and no part of a declarator.
pub(super) fn has_operand(word: &str) -> bool {
    const KEYWORDS: &str = "__attribute__ _Alignas alignas _Atomic _BitInt typeof __typeof__ asm __asm__";
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}
