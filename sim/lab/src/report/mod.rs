//! Results as one page of HTML, and as charts in SVG.
//!
//! A [`Report`] has its figures by the names of their CSV columns, so a bench is a sweep that varies nothing.
//! Whatever a user named reaches the markup only through [`text::Escaped`].

mod axis;
mod bars;
mod canvas;
mod curves;
mod page;
mod tables;
mod text;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use millsim_members::Diagnostic;
use millsim_members::ops::SlotKind;

use crate::{Error, MemberRecord, Results};

const STALLS: &str = "stalls_";
const SLOT_USE: &str = "slot_use";
/// Each run takes some 4 KB of the page, and no browser shows much more than these make.
const MOST_ENTRIES: usize = 20_000;

pub struct Report {
    /// The words of the command that made the results.
    pub command: Vec<String>,
    /// The version that measured them.
    pub millsim: String,
    /// The compiler's.
    pub flags: Vec<String>,
    /// As they are before any field is varied.
    pub members: Vec<MemberRecord>,
    /// The fields that are varied.
    pub keys: Vec<String>,
    /// The names of the figures, in the order of a table.
    pub columns: Vec<String>,
    pub entries: Vec<Entry>,
}

/// One run.
pub struct Entry {
    pub program: String,
    pub member: String,
    /// One for each of [`Report::keys`].
    pub values: Vec<String>,
    /// The figures by name, or why there are none.
    pub outcome: Result<BTreeMap<String, f64>, String>,
}

/// What the curves of a sweep show, or the plain bars of a bench.
pub struct Plotting {
    pub figures: Vec<String>,
    pub scale: Scale,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// Relative for counts whose lines differ too much in size to share an axis.
    Auto,
    Absolute,
    /// Each line over its first point.
    Relative,
}

/// A picture that needs nothing else.
pub struct Chart {
    pub file_name: String,
    pub svg: String,
}

impl Entry {
    fn figure(&self, name: &str) -> Option<f64> {
        let figures = self.outcome.as_ref().ok()?;
        let Some(kind) = name.strip_prefix(SLOT_USE) else { return figures.get(name).copied() };
        let (filled, slots) = match kind.strip_prefix('_') {
            Some(kind) => self.slot_use(&[SlotKind::from_name(kind)?])?,
            None => self.slot_use(SlotKind::ALL)?,
        };
        (slots > 0.0).then(|| filled / slots)
    }

    /// How many slots of these kinds the mean instruction fills, and how many it has.
    fn slot_use(&self, kinds: &[SlotKind]) -> Option<(f64, f64)> {
        let sum = |prefix: &str| -> Option<f64> {
            kinds.iter().map(|kind| self.figure(&format!("{prefix}_{kind}"))).sum()
        };
        Some((sum("filled_slots")? / self.figure("instructions")?.max(1.0), sum("slots")?))
    }

    /// In the order of [`Report::headings`].
    fn names(&self) -> impl Iterator<Item = &str> {
        [&self.program, &self.member].into_iter().chain(&self.values).map(String::as_str)
    }
}

impl Scale {
    /// `lines` have their measured points only.
    fn is_relative(self, lines: &[Vec<f64>]) -> bool {
        /// Under a line that is so many times higher, another looks flat.
        const DWARFS: f64 = 2.0;
        if self != Self::Auto {
            return self == Self::Relative;
        }
        let firsts = || lines.iter().filter_map(|line| line.first().copied());
        let (least, most) = (firsts().fold(f64::INFINITY, f64::min), firsts().fold(0.0, f64::max));
        let are_counts = lines.iter().flatten().all(|figure| figure.fract() == 0.0);
        are_counts && least > 0.0 && most > DWARFS * least && lines.iter().any(|line| line.len() > 1)
    }
}

impl Report {
    pub fn of_bench(results: &Results, command: Vec<String>) -> Self {
        let columns = results.columns();
        let entries = results.rows.iter().map(|row| Entry {
            program: row.program.clone(),
            member: row.member.clone(),
            values: Vec::new(),
            outcome: match row.figures() {
                Some(figures) => {
                    Ok(columns.iter().map(|it| (it.key.clone(), (it.figure)(figures))).collect())
                }
                None => Err(row.failure().unwrap_or_default().into()),
            },
        });
        Self {
            command,
            millsim: results.millsim.clone(),
            flags: results.flags.clone(),
            members: results.members.clone(),
            keys: Vec::new(),
            columns: columns.iter().map(|column| column.key.clone()).collect(),
            entries: entries.collect(),
        }
    }

    /// Every chart, each whole however many rows it has. There are none if no run was measured.
    pub fn charts(&self, plotting: &Plotting) -> Result<Vec<Chart>, Error> {
        self.check(plotting)?;
        if self.measured().next().is_none() {
            return Ok(Vec::new());
        }
        let (rows, mut charts) = (self.grouped(), Vec::new());
        let mut add = |name: &str, svg| {
            let stem = name.replace(|it: char| !it.is_ascii_alphanumeric() && !"._-".contains(it), "_");
            charts.push(Chart { file_name: stem + ".svg", svg });
        };
        for figure in &plotting.figures {
            if self.keys.is_empty() {
                add(figure, bars::figure(self, figure, plotting.scale)(&rows));
            }
            for (index, key) in self.keys.iter().enumerate() {
                add(&format!("{figure}-by-{key}"), curves::chart(self, index, figure, plotting.scale));
            }
        }
        add("causes", bars::causes(self)(&rows));
        add("slots", bars::slots(self)(&rows));
        Ok(charts)
    }

    pub fn to_html(&self, plotting: &Plotting) -> Result<String, Error> {
        self.check(plotting)?;
        Ok(page::page(self, plotting))
    }

    /// Refuses a report of so many runs, if they are too many to draw.
    pub fn check_size(runs: usize) -> Result<(), Error> {
        if runs <= MOST_ENTRIES {
            return Ok(());
        }
        let large =
            Diagnostic::new(format!("a report can show at most {MOST_ENTRIES} runs, and there are {runs}"));
        Err(large.advice("--csv and --json take them all; a smaller sweep finds its points saved").into())
    }

    fn check(&self, plotting: &Plotting) -> Result<(), Error> {
        Self::check_size(self.entries.len())?;
        if self.measured().next().is_some() { plotting.check(&self.columns) } else { Ok(()) }
    }

    fn measured(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.outcome.is_ok())
    }

    /// The entries, with each program's together, and within those each member's.
    fn grouped(&self) -> Vec<&Entry> {
        let programs = groups(&self.entries, |entry| &entry.program);
        programs.into_iter().flat_map(|entries| groups(entries, |entry| &entry.member)).flatten().collect()
    }

    /// What tells the entries apart.
    fn headings(&self) -> impl Iterator<Item = &str> {
        ["program", "member"].into_iter().chain(self.keys.iter().map(String::as_str))
    }

    /// The columns that add up to the cycles.
    fn causes(&self) -> impl Iterator<Item = &str> {
        let stalls = self.columns.iter().map(String::as_str).filter(|name| name.starts_with(STALLS));
        ["instructions"].into_iter().chain(stalls)
    }

    fn happens(&self, figure: &str) -> bool {
        self.entries.iter().any(|entry| entry.figure(figure).is_some_and(|it| it != 0.0))
    }
}

impl Plotting {
    /// Refuses a figure that is neither one of these columns nor worked out from them.
    pub fn check(&self, columns: &[String]) -> Result<(), Error> {
        let known: Vec<String> = columns.iter().cloned().chain(slot_use_figures()).collect();
        let Some(unknown) = self.figures.iter().find(|figure| !known.contains(figure)) else { return Ok(()) };
        let refusal = Diagnostic::new(format!("there is no figure `{}` to plot", unknown.escape_debug()));
        let refusal = refusal.advice(format!("the figures are {}", known.join(", ")));
        Err(refusal.suggest(unknown, known.iter().map(String::as_str)).into())
    }
}

fn slot_use_figures() -> impl Iterator<Item = String> {
    SlotKind::ALL.iter().map(|kind| format!("{SLOT_USE}_{kind}")).chain([SLOT_USE.into()])
}

/// The entries that share a key, in the order in which the keys first come.
fn groups<'a, K: Eq + Hash>(
    entries: impl IntoIterator<Item = &'a Entry>,
    key: impl Fn(&'a Entry) -> K,
) -> Vec<Vec<&'a Entry>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::new());
    for entry in entries {
        let place = *places.entry(key(entry)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[place].push(entry);
    }
    groups
}
