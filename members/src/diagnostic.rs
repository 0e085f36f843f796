//! Errors in text that a user wrote: where, what, and what to do.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// An error that prints with the line that it is about. The printed form has no `error: ` in front.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    advice: String,
    excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    file: String,
    line_number: usize,
    line: String,
    span: Range<usize>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), advice: String::new(), excerpt: None }))
    }

    /// Points at the bytes `span` of `text`, which is the content of `file`.
    pub fn at(mut self, file: &str, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let within = |offset: usize| line.floor_char_boundary(offset.max(start) - line_start);
        self.0.excerpt = Some(Excerpt {
            file: file.to_owned(),
            line_number: 1 + text[..start].matches('\n').count(),
            line: line.to_owned(),
            span: within(start)..within(span.end),
        });
        self
    }

    /// Adds the reason, or what to do.
    pub fn advice(mut self, advice: impl Into<String>) -> Self {
        self.0.advice = advice.into();
        self
    }

    /// Advises the known name that `wrong` is nearest to, if one is near.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, known) {
            Some(name) => self.advice(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn line(&self) -> Option<usize> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.line_number)
    }
}

/// The name in `known` that `wrong` is most likely a misspelling of.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    let (distance, name) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= wrong.len().div_ceil(3)).then_some(name)
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, advice, excerpt } = &*self.0;
        let Some(Excerpt { file, line_number, line, span }) = excerpt else {
            return if advice.is_empty() { f.write_str(message) } else { write!(f, "{message}\n  {advice}") };
        };
        let mark = AnnotationKind::Primary.span(span.clone()).label(advice);
        let snippet = Snippet::source(line).line_start(*line_number).path(file).annotation(mark);
        let report = Renderer::plain().render(&[Level::ERROR.primary_title(message).element(snippet)]);
        f.write_str(report.strip_prefix("error: ").unwrap_or(&report).trim_end())
    }
}

impl std::error::Error for Diagnostic {}
