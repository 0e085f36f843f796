//! Errors in text that a user wrote: where, what, and what to do.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// How much of its line an error keeps, from the start of what it marks.
const LONGEST_TAIL: usize = 1000;
/// Comparing two names takes the product of their lengths, and nobody types a longer one.
const LONGEST_TYPED_NAME: usize = 200;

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
        // A generated file may be one long line, of which only the marked part's surroundings are shown.
        let line = &line[..line.floor_char_boundary(start - line_start + LONGEST_TAIL)];
        let within = |offset: usize| line.floor_char_boundary(offset.max(start) - line_start);
        self.0.excerpt = Some(Excerpt {
            file: file.to_owned(),
            line_number: 1 + text[..start].matches('\n').count(),
            line: line.to_owned(),
            span: within(start)..within(span.end),
        });
        self
    }

    /// The same for a place that RON names. Its lines and columns count from 1, and its columns in characters.
    pub fn at_ron(self, file: &str, text: &str, span: &ron::error::Span) -> Self {
        let offset = |ron::error::Position { line, col }| {
            let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
            start + text[start..].chars().take(col.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
        };
        self.at(file, text, offset(span.start)..offset(span.end))
    }

    /// Adds the reason, or what to do.
    pub fn advice(mut self, advice: impl Into<String>) -> Self {
        self.0.advice = advice.into();
        self
    }

    /// The same, unless there is a suggestion already.
    pub fn or_advice(self, advice: impl Into<String>) -> Self {
        if self.0.advice.is_empty() { self.advice(advice) } else { self }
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
    let length = wrong.chars().count();
    nearest_within(length.div_ceil(3).min(length.saturating_sub(1)), wrong, known)
}

/// The same, at most so many `slips` away: letters added, left out, changed or swapped. Their case does not count.
pub fn nearest_within<'a>(
    slips: usize,
    wrong: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let (wrong, length) = (wrong.to_lowercase(), wrong.chars().count());
    let is_possible =
        |name: &&str| length <= LONGEST_TYPED_NAME && name.chars().count().abs_diff(length) <= slips;
    let names = known.into_iter().filter(is_possible);
    let distances = names.map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    let (distance, name) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= slips).then_some(name)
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
