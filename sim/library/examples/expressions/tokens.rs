//! Splitting a program into tokens, each of which knows where it stands.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty at the end of the program.
    pub text: &'a str,
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Error {
    line: usize,
    column: usize,
    message: String,
}

impl Token<'_> {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { line: self.line, column: self.column, message: message.into() }
    }

    pub fn is_name(self) -> bool {
        let mut keywords = "fn extern let in if then else loop while do true false int float bool".split(' ');
        self.text.starts_with(|first: char| first.is_ascii_alphabetic())
            && !keywords.any(|keyword| keyword == self.text)
    }
}

/// A character that belongs in no token is one by itself, and the parser refuses it.
pub fn split(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut end = Token { text: "", line: 1, column: 1 };
    for (whole, line) in source.lines().zip(1..) {
        let code = whole.split_once('#').map_or(whole, |(code, _comment)| code);
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let length = match rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.') {
                Some(0) if matches!(rest.get(..2), Some("->" | "==" | "!=" | "<=" | ">=")) => 2,
                Some(0) => first.len_utf8(),
                word => word.unwrap_or(rest.len()),
            };
            let column = code[..code.len() - rest.len()].chars().count() + 1;
            tokens.push(Token { text: &rest[..length], line, column });
            end = Token { text: "", line, column: column + length };
            rest = rest[length..].trim_start();
        }
    }
    tokens.push(end);
    tokens
}
