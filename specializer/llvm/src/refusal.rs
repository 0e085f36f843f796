//! Errors that know their place in the text, but not the text.

use millsim_members::Diagnostic;

/// Bytes of the module's text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Debug)]
pub struct Refusal {
    pub diagnostic: Diagnostic,
    pub span: Span,
}

impl Refusal {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Refusal { diagnostic: Diagnostic::new(message), span }
    }

    pub fn advice(self, advice: &str) -> Self {
        Refusal { diagnostic: self.diagnostic.advice(advice), ..self }
    }

    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Refusal { diagnostic: self.diagnostic.suggest(wrong, known), ..self }
    }

    pub fn within(self, file_name: &str, text: &str) -> Diagnostic {
        self.diagnostic.at(file_name, text, self.span.start as usize..self.span.end as usize)
    }
}
