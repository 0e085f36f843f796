//! Charts with a row for each run: cycles by cause, slot use, and any one figure.
//!
//! Each looks at the whole report once, for its scale, and gives a function that draws any part of its rows.

use std::collections::HashMap;
use std::slice;

use millsim_members::ops::SlotKind;

use super::canvas::{Anchor, Area, COLOURS, Canvas, LINE, MARGIN, Style};
use super::text::{self, number, percent, shortened};
use super::{Entry, Report, STALLS, Scale, groups};

const LONGEST_BAR: f64 = 460.0;
const LONGEST_NAME: usize = 28;
const GAP: f64 = 12.0;

/// The names at the left of the rows.
struct Names<'a> {
    /// For each of the report's headings that tells its rows apart: its index, the heading, and its left edge.
    columns: Vec<(usize, &'a str, f64)>,
    /// What all rows have in common, as sentences.
    shared: String,
    /// Where the bars start.
    right: f64,
}

impl<'a> Names<'a> {
    fn new(report: &'a Report) -> Self {
        let mut names = Self { columns: Vec::new(), shared: String::new(), right: MARGIN };
        for (index, heading) in report.headings().enumerate() {
            let all: Vec<&str> = report.entries.iter().filter_map(|entry| entry.names().nth(index)).collect();
            match all.first().filter(|first| all.iter().all(|name| name == *first)) {
                Some(only) => {
                    let lead =
                        ["Program ", "On "].get(index).map_or(format!("{heading}="), |it| it.to_string());
                    names.shared += &format!("{lead}{}. ", shortened(only, 64));
                }
                None => {
                    let widths = all.iter().map(|name| text::width(&shortened(name, LONGEST_NAME)));
                    names.columns.push((index, heading, names.right));
                    names.right += widths.fold(text::width(heading), f64::max) + GAP;
                }
            }
        }
        names
    }

    fn start(&self, title: &str, note: &str) -> Canvas {
        let mut canvas = Canvas::new(title);
        canvas.note(&format!("{}{note}", self.shared));
        canvas.top += LINE / 2.0;
        canvas
    }

    /// Draws the headings and the names. `bars` fills in each row that was measured, given the room for a long bar.
    fn rows(&self, mut canvas: Canvas, rows: &[&Entry], bars: impl Fn(&mut Canvas, &Entry, Area)) -> String {
        for &(_, heading, left) in &self.columns {
            canvas.text((left, canvas.top + LINE / 2.0), Anchor::Start, Style::Faint, heading);
        }
        canvas.top += LINE;
        let mut above: Vec<&str> = Vec::new();
        for entry in rows {
            let names: Vec<&str> = entry.names().collect();
            let repeated = names.iter().zip(&above).take_while(|(name, above)| name == above).count();
            if !above.is_empty() && self.columns.iter().rev().nth(1).is_some_and(|it| repeated <= it.0) {
                canvas.top += LINE / 3.0;
            }
            let middle = canvas.top + LINE / 2.0;
            for &(index, _, left) in self.columns.iter().filter(|column| column.0 >= repeated) {
                canvas.text(
                    (left, middle),
                    Anchor::Start,
                    Style::Plain,
                    &shortened(names[index], LONGEST_NAME),
                );
            }
            let area =
                Area { left: self.right, top: canvas.top + 2.0, width: LONGEST_BAR, height: LINE - 4.0 };
            match entry.outcome {
                Ok(_) => bars(&mut canvas, entry, area),
                Err(_) => canvas.text((self.right, middle), Anchor::Start, Style::Faint, "failed"),
            }
            canvas.top += LINE;
            above = names;
        }
        canvas.finish()
    }
}

fn caption(canvas: &mut Canvas, bar: Area, words: &str) {
    canvas.text((bar.left + bar.width + 5.0, bar.top + bar.height / 2.0), Anchor::Start, Style::Plain, words);
}

pub fn causes(report: &Report) -> impl Fn(&[&Entry]) -> String {
    let names = Names::new(report);
    let note = match report.keys.is_empty() {
        true => "Each bar is all of a run's cycles.",
        false => "Bars of one program on one member are to one scale.",
    };
    // A cause has its colour whether or not the others happen, so that charts can be compared.
    let causes = report.causes().zip(COLOURS.into_iter().cycle()).filter(|(cause, _)| report.happens(cause));
    let causes: Vec<_> = causes
        .map(|(cause, colour)| (cause, cause.strip_prefix(STALLS).unwrap_or("issued"), colour))
        .collect();
    let cycles = |entry: &Entry| entry.figure("cycles").unwrap_or(0.0);
    let mut longest = HashMap::new();
    for entry in &report.entries {
        let most = longest.entry((&entry.program, &entry.member)).or_insert(1.0);
        *most = cycles(entry).max(*most);
    }
    move |rows| {
        let mut canvas = names.start("Cycles by cause", note);
        let mut left = MARGIN;
        for &(_, name, colour) in &causes {
            let swatch = Area { left, top: canvas.top + 3.0, width: 12.0, height: 12.0 };
            canvas.bar(swatch, colour, "");
            caption(&mut canvas, swatch, name);
            left += text::width(name) + 30.0;
        }
        canvas.top += 1.5 * LINE;

        names.rows(canvas, rows, |canvas, entry, room| {
            let (scale, mut left) = (room.width / longest[&(&entry.program, &entry.member)], room.left);
            for &(cause, name, colour) in &causes {
                let part = entry.figure(cause).unwrap_or(0.0);
                let width = part * scale;
                if width >= 0.1 {
                    let tip = format!("{name}: {} ({})", number(part), percent(part / cycles(entry)));
                    // A sliver of background parts neighbours, whatever their colours look like.
                    let drawn = if width > 3.0 { width - 1.0 } else { width };
                    canvas.bar(Area { left, width: drawn, ..room }, colour, &tip);
                }
                left += width;
            }
            caption(canvas, Area { width: left - room.left, ..room }, &number(cycles(entry)));
        })
    }
}

pub fn slots(report: &Report) -> impl Fn(&[&Entry]) -> String {
    const TRACK: f64 = 52.0;
    const PITCH: f64 = 126.0;
    let names = Names::new(report);
    let note =
        "The slots that the mean instruction fills, of those that the member has. Stalls are left out.";
    let kinds = SlotKind::ALL.iter().map(|kind| (kind.name(), slice::from_ref(kind), COLOURS[0]));
    let kinds = kinds.chain([("all", SlotKind::ALL, COLOURS[1])]);
    let columns: Vec<_> = kinds.zip((0..).map(|index| names.right + f64::from(index) * PITCH)).collect();
    move |rows| {
        let mut canvas = names.start("Slot use", note);
        for &((name, ..), left) in &columns {
            canvas.text((left, canvas.top + LINE / 2.0), Anchor::Start, Style::Faint, name);
        }
        names.rows(canvas, rows, |canvas, entry, room| {
            for &((name, kinds, colour), left) in &columns {
                let Some((filled, slots)) = entry.slot_use(kinds) else { continue };
                let (track, share) = (Area { left, width: TRACK, ..room }, filled / slots.max(1.0));
                canvas.track(track);
                canvas.bar(
                    Area { width: TRACK * share, ..track },
                    colour,
                    &format!("{name}: {}", percent(share)),
                );
                caption(canvas, track, &format!("{filled:.2}/{slots}"));
            }
        })
    }
}

/// What stands for the curves where nothing is varied: a program's members take the place of a line's points.
pub fn figure(report: &Report, figure: &str, scale: Scale) -> impl Fn(&[&Entry]) -> String {
    let programs = groups(&report.entries, |entry| &entry.program);
    let lines: Vec<Vec<f64>> =
        programs.iter().map(|entries| entries.iter().filter_map(|it| it.figure(figure)).collect()).collect();
    let is_relative = scale.is_relative(&lines);
    let unit = |line: &Vec<f64>| line.first().copied().filter(|_| is_relative).unwrap_or(1.0);
    let units: HashMap<_, _> = programs.iter().map(|it| &it[0].program).zip(lines.iter().map(unit)).collect();
    let length =
        move |entry: &Entry| Some(entry.figure(figure)? / units[&entry.program]).filter(|it| it.is_finite());
    let longest = report.entries.iter().filter_map(&length).fold(f64::MIN_POSITIVE, f64::max);

    let names = Names::new(report);
    let note = if is_relative { "Each program's bars are relative to its first." } else { "" };
    move |rows| {
        names.rows(names.start(figure, note), rows, |canvas, entry, room| {
            let Some(amount) = entry.figure(figure) else { return };
            let bar = Area { width: room.width * (length(entry).unwrap_or(0.0) / longest), ..room };
            canvas.bar(bar, COLOURS[0], "");
            match length(entry).filter(|_| is_relative) {
                Some(share) => caption(canvas, bar, &format!("{share:.3}× ({})", number(amount))),
                None => caption(canvas, bar, &number(amount)),
            }
        })
    }
}
