//! A table of operands, for the belt, the results in flight and the scratchpad.

use millsim_members::{Lane, Operand, Shape};
use ratatui::style::Style;
use ratatui::text::Line;

use super::Scene;
use crate::Tag;
use crate::format::file_name;
use crate::screen::canvas::{Spans, columns, fit, span, width};
use crate::screen::look;

/// Values are not cut shorter than this to make room for names.
const LEAST_VALUE: usize = 12;
const MOST_NAME: usize = 16;

pub struct Entry<'t> {
    /// Its marks and its place.
    pub head: Spans,
    pub shape: Shape,
    pub value: Spans,
    pub tag: Option<&'t Tag>,
}

impl<'t> Entry<'t> {
    /// None and NaR lanes have their own styles.
    pub fn new(scene: &Scene, head: Spans, operand: &Operand, style: Style, tag: Option<&'t Tag>) -> Self {
        let (shape, format) = (operand.shape(), scene.session.format_of(operand));
        let lane = |lane: Lane| match lane {
            Ok(bits) => span(format.bits(bits, shape.width()), style),
            Err(nar) if nar.is_none() => span("None", look::NONE),
            Err(_) if shape.is_scalar() => span(format.lane(lane, shape.width()), look::NAR),
            Err(_) => span("NaR", look::NAR),
        };
        let mut value: Spans = operand.lanes().flat_map(|it| [span(" ", style), lane(it)]).skip(1).collect();
        if !shape.is_scalar() {
            value.insert(0, span("[", style));
            value.push(span("]", style));
        }
        Self { head, shape, value, tag }
    }

    fn name(&self) -> &str {
        self.tag.and_then(|tag| tag.name.as_deref()).unwrap_or_default()
    }

    /// The op that dropped it, and that op's line.
    fn dropper(&self, scene: &Scene) -> (String, String) {
        let listing = scene.session.listing();
        self.tag.and_then(|tag| tag.dropper).map_or_else(Default::default, |op| {
            let line = listing.location(op).line.map(|(file, line)| format!("{}:{line}", file_name(&file)));
            (listing.op(op).op.opcode().to_string(), line.unwrap_or_default())
        })
    }
}

/// The widths of the columns.
pub struct Table {
    head: usize,
    shape: usize,
    value: usize,
    name: usize,
    op: usize,
    has_lines: bool,
    width: usize,
}

impl Table {
    pub fn new<'e>(scene: &Scene, entries: impl Iterator<Item = &'e Entry<'e>> + Clone, room: usize) -> Self {
        let widest = |measure: &dyn Fn(&Entry) -> usize| entries.clone().map(measure).max().unwrap_or(0);
        let (head, shape) = (widest(&|it| width(&it.head)), widest(&|it| it.shape.to_string().len()));
        let (op, line) =
            (widest(&|it| it.dropper(scene).0.len()), widest(&|it| columns(&it.dropper(scene).1)));
        let left = room.saturating_sub(head + shape + op + 4);
        let value = widest(&|it| width(&it.value));
        let name = widest(&|it| columns(it.name()))
            .min(MOST_NAME)
            .min(left.saturating_sub(value.min(LEAST_VALUE)).max(4));
        // A column that changes its width at every step is hard to follow.
        let value = value.max(LEAST_VALUE).min(left.saturating_sub(name).max(4));
        Self { head, shape, value, name, op, has_lines: value + name + line < left, width: room }
    }

    pub fn line(&self, scene: &Scene, entry: &Entry) -> Line<'static> {
        let ((op, line), gap) = (entry.dropper(scene), || vec![span(" ", look::PLAIN)]);
        let line = if self.has_lines { line } else { String::new() };
        let parts = [
            fit(entry.head.clone(), self.head),
            vec![span(format!(" {:1$} ", entry.shape.to_string(), self.shape), look::FAINT)],
            fit(entry.value.clone(), self.value),
            gap(),
            fit(vec![span(entry.name(), look::NAME)], self.name),
            vec![span(format!(" {op:0$}", self.op), look::PLAIN)],
            if line.is_empty() { Vec::new() } else { vec![span(format!(" {line}"), look::FAINT)] },
        ];
        parts.concat().into()
    }

    /// The whole of a value that its column cuts short.
    pub fn overflow(&self, entry: &Entry) -> Vec<Line<'static>> {
        let mut lines: Vec<Line> = Vec::new();
        for piece in entry.value.iter().filter(|_| width(&entry.value) > self.value) {
            if lines.last().is_none_or(|line| line.width() + piece.width() > self.width) {
                lines.push(" ".repeat(self.head + 1).into());
            }
            lines.last_mut().into_iter().for_each(|line| line.push_span(piece.clone()));
        }
        lines
    }

    /// Each entry with all of its value.
    pub fn all(scene: &Scene, entries: &[Entry], room: usize) -> Vec<Line<'static>> {
        let table = Self::new(scene, entries.iter(), room);
        entries
            .iter()
            .flat_map(|entry| [table.line(scene, entry)].into_iter().chain(table.overflow(entry)))
            .collect()
    }
}
