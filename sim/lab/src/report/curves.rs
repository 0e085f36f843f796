//! A figure against one varied field, with a line for each program on each member.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::axis::{Across, Upward};
use super::canvas::{Anchor, Area, COLOURS, Canvas, LINE, MARGIN, Style};
use super::text::{self, number, shortened};
use super::{Entry, Report, Scale, groups};

/// Past this many lines, each member has a panel of its own.
const MOST_MIXED: usize = 7;
const MOST_IN_A_PANEL: usize = 16;
/// All but yellow.
const LINE_COLOURS: usize = COLOURS.len() - 1;
/// A circle, a square, a triangle and a diamond, each drawn from its centre. No two lines of a panel have both the
/// same colour and the same marker.
const MARKERS: [&str; 4] =
    ["m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z", "m0-5l4.5 8.5h-9z", "m0-5l5 5l-5 5l-5-5z"];

struct Line<'a> {
    program: &'a str,
    member: &'a str,
    /// One for each value of the field; `None` is a gap.
    figures: Vec<Option<f64>>,
    /// What the figures are divided by.
    unit: f64,
}

/// `key` is an index into the report's keys.
pub fn chart(report: &Report, key: usize, figure: &str, scale: Scale) -> String {
    let values = groups(&report.entries, |entry| &entry.values[key]);
    let across = Across::new(values.iter().map(|entries| entries[0].values[key].as_str()).collect());
    let entries = held(report, key);
    let mut lines: Vec<Line> = groups(entries.iter().copied(), |entry| (&entry.program, &entry.member))
        .iter()
        .map(|entries| {
            let by_value: HashMap<_, _> =
                entries.iter().map(|entry| (entry.values[key].as_str(), entry)).collect();
            let at = |value| by_value.get(value)?.figure(figure);
            let figures = across.values.iter().map(|&(value, _)| at(value)).collect();
            Line { program: &entries[0].program, member: &entries[0].member, figures, unit: 1.0 }
        })
        .collect();
    let measured: Vec<Vec<f64>> =
        lines.iter().map(|it| it.figures.iter().flatten().copied().collect()).collect();
    let is_relative = scale.is_relative(&measured);
    if is_relative {
        lines.iter_mut().zip(&measured).for_each(|(line, it)| line.unit = it.first().copied().unwrap_or(1.0));
    }

    let name = &report.keys[key];
    let mut canvas = Canvas::new(&format!("{figure} by {name}"));
    canvas.note(&notes(report, key, &entries, &lines, is_relative));
    let has_members = lines.iter().any(|line| line.member != lines[0].member);
    let is_mixed = has_members && lines.len() <= MOST_MIXED;
    let has_programs = lines.iter().any(|line| line.program != lines[0].program);
    let label = |line: &Line| match (is_mixed, has_programs) {
        (true, true) => format!("{} on {}", shortened(line.program, 24), shortened(line.member, 24)),
        (true, false) => shortened(line.member, 32),
        (false, _) => shortened(line.program, 32),
    };
    for member in groups(entries.iter().copied(), |entry| (!is_mixed).then_some(&entry.member)) {
        let lines: Vec<&Line> =
            lines.iter().filter(|line| is_mixed || line.member == member[0].member).collect();
        for lines in lines.chunks(MOST_IN_A_PANEL) {
            if has_members && !is_mixed {
                canvas.top += LINE / 2.0;
                canvas.line_of_text(Style::Bold, &shortened(lines[0].member, 64));
            }
            let panel = Panel::new(&mut canvas, &across, lines, is_relative);
            panel.axes(&mut canvas, name);
            let labels: Vec<String> = lines.iter().map(|line| label(line)).collect();
            lines.iter().enumerate().for_each(|(index, line)| panel.line(&mut canvas, index, line, name));
            panel.labels(&mut canvas, lines, &labels);
        }
    }
    canvas.finish()
}

/// The entries in which the other fields have the values that leave the fewest gaps, and of those the first.
fn held(report: &Report, key: usize) -> Vec<&Entry> {
    let choices = groups(&report.entries, |entry| (&entry.values[..key], &entry.values[key + 1..]));
    let measured = |entries: &Vec<&Entry>| entries.iter().filter(|entry| entry.outcome.is_ok()).count();
    choices.into_iter().min_by_key(|entries| Reverse(measured(entries))).unwrap_or_default()
}

fn notes(report: &Report, key: usize, entries: &[&Entry], lines: &[Line], is_relative: bool) -> String {
    let Some(first) = entries.first() else { return String::new() };
    let mut notes = Vec::new();
    let program =
        lines.iter().all(|line| line.program == first.program).then(|| shortened(&first.program, 64));
    let member = lines.iter().all(|line| line.member == first.member).then(|| shortened(&first.member, 64));
    match (program, member) {
        (Some(program), Some(member)) => notes.push(format!("{program} on {member}.")),
        (Some(program), None) => notes.push(format!("{program}.")),
        (None, Some(member)) => notes.push(format!("On {member}.")),
        (None, None) => {}
    }
    let others = report.keys.iter().zip(&first.values).enumerate().filter(|&(index, _)| index != key);
    let others: Vec<String> = others.map(|(_, (key, value))| format!("{key}={value}")).collect();
    if !others.is_empty() {
        notes.push(format!("Held at {}.", others.join(", ")));
    }
    if is_relative {
        notes.push("Each line is relative to its first point.".into());
    }
    if entries.iter().any(|entry| entry.outcome.is_err()) {
        notes.push("Gaps are failed runs.".into());
    }
    if lines.iter().any(|line| line.unit == 0.0) {
        notes.push("Lines that start at 0 are left out.".into());
    }
    notes.join(" ")
}

impl Line<'_> {
    fn points(&self) -> impl Iterator<Item = Option<f64>> + Clone {
        self.figures.iter().map(|figure| figure.filter(|_| self.unit != 0.0).map(|it| it / self.unit))
    }
}

/// One pair of axes.
struct Panel<'a> {
    area: Area,
    across: &'a Across<'a>,
    upward: Upward,
    is_relative: bool,
}

impl<'a> Panel<'a> {
    /// Takes its room on the canvas.
    fn new(canvas: &mut Canvas, across: &'a Across, lines: &[&Line], is_relative: bool) -> Self {
        let area = Area { left: MARGIN + 52.0, top: canvas.top + LINE, width: 520.0, height: 270.0 };
        canvas.top = area.top + area.height + 2.5 * LINE;
        let figures = lines.iter().flat_map(|line| line.points().flatten());
        Self { area, across, upward: Upward::new(f64::from(is_relative), figures), is_relative }
    }

    fn x(&self, place: f64) -> f64 {
        const INSET: f64 = 16.0;
        self.area.left + INSET + place * (self.area.width - 2.0 * INSET)
    }

    fn y(&self, place: f64) -> f64 {
        self.area.top + (1.0 - place) * self.area.height
    }

    fn axes(&self, canvas: &mut Canvas, name: &str) {
        let Area { left, width, .. } = self.area;
        for (label, place) in self.upward.labels() {
            let (y, times) = (self.y(place), if self.is_relative { "×" } else { "" });
            canvas.rule((left, y), (left + width, y));
            canvas.text((left - 6.0, y), Anchor::End, Style::Faint, &(label + times));
        }
        let (bottom, mut taken) = (self.y(0.0), 0.0);
        for &(value, place) in &self.across.values {
            let (x, label) = (self.x(place), shortened(value, 16));
            let reach = text::width(&label) / 2.0 + 3.0;
            if x - reach >= taken {
                canvas.rule((x, self.area.top), (x, bottom + 5.0));
                canvas.text((x, bottom + 15.0), Anchor::Middle, Style::Faint, &label);
                taken = x + reach;
            }
        }
        let title = format!("{name}{}", self.across.remark);
        canvas.text((self.x(0.5), bottom + 15.0 + LINE), Anchor::Middle, Style::Plain, &title);
    }

    fn line(&self, canvas: &mut Canvas, index: usize, line: &Line, name: &str) {
        let (mut steps, mut pen, mut marks) = (String::new(), 'M', Vec::new());
        for (&(value, place), point) in self.across.values.iter().zip(line.points()) {
            let Some(point) = point else {
                pen = 'M';
                continue;
            };
            let (x, y) = (self.x(place), self.y(self.upward.place(point)));
            steps += &format!("{pen}{x:.1} {y:.1}");
            pen = 'L';
            let share = if self.is_relative { format!(" ({point:.3}×)") } else { String::new() };
            let figure =
                number(if self.is_relative { (point * line.unit * 1e3).round() / 1e3 } else { point });
            marks.push((
                (x, y),
                format!("{} on {}, {name}={value}: {figure}{share}", line.program, line.member),
            ));
        }
        let dashes = if index < LINE_COLOURS { "" } else { r#" stroke-dasharray="6 3""# };
        let colour = COLOURS[index % LINE_COLOURS];
        canvas.path(&steps, &format!(r#"fill="none" stroke="{colour}" stroke-width="2"{dashes}"#), "");
        marks.iter().for_each(|(place, tip)| marker(canvas, index, *place, tip));
    }

    /// Each label is as near the height at which its line ends as the others let it be.
    fn labels(&self, canvas: &mut Canvas, lines: &[&Line], labels: &[String]) {
        const APART: f64 = 16.0;
        let end = |line: &Line| line.points().flatten().last().map(|figure| self.upward.place(figure));
        let mut heights: Vec<(usize, f64)> =
            lines.iter().map(|line| self.y(end(line).unwrap_or(-1.0))).enumerate().collect();
        heights.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut above = f64::MIN;
        for (_, y) in &mut heights {
            *y = y.max(above + APART);
            above = *y;
        }
        let (x, mut below) = (self.area.left + self.area.width + 14.0, self.y(0.0) + APART);
        for &(index, y) in heights.iter().rev() {
            below = y.min(below - APART);
            marker(canvas, index, (x, below), "");
            let (style, label) = match end(lines[index]) {
                Some(_) => (Style::Plain, labels[index].clone()),
                None => (Style::Faint, format!("{} (no points)", labels[index])),
            };
            canvas.text((x + 10.0, below), Anchor::Start, style, &label);
        }
    }
}

fn marker(canvas: &mut Canvas, index: usize, (x, y): (f64, f64), tip: &str) {
    let (shape, colour) = (MARKERS[index % MARKERS.len()], COLOURS[index % LINE_COLOURS]);
    canvas.path(&format!("M{x:.1} {y:.1}{shape}"), &format!(r#"fill="{colour}""#), tip);
}
