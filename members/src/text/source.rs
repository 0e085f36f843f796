//! A file's text, with the name that messages give it.

use super::lex::Span;
use crate::Diagnostic;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub file_name: &'a str,
    /// It has no byte-order mark, which would count as a column.
    pub text: &'a str,
}

impl<'a> Source<'a> {
    pub fn new(file_name: &'a str, text: &'a str) -> Result<Self, Diagnostic> {
        let source = Self { file_name, text: text.trim_start_matches('\u{feff}') };
        // All of such a file would be one line, and its first comment would hide the rest.
        match source.text.trim_end().find(['\r', '\n']) {
            Some(end) if !source.text.contains('\n') => Err(source
                .error(end..end, "the lines of this file end in a carriage return alone")
                .advice("save it with LF or CRLF")),
            _ => Ok(source),
        }
    }

    pub fn error(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.file_name, self.text, span)
    }

    pub fn line_of(self, offset: usize) -> usize {
        1 + self.text[..offset].matches('\n').count()
    }
}
