//! What a bench measured, and its JSON.

use std::collections::BTreeMap;
use std::path::Path;

use millsim::{Image, Region, Statistics};
use millsim_members::Diagnostic;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::error::Category;

use crate::{Error, read_text};

/// The version of the JSON. It goes up when a field is removed or changes its meaning, not when one is added.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    /// The version that measured them.
    pub millsim: String,
    /// The compiler's, for every program that was compiled. Empty if none was.
    pub flags: Vec<String>,
    /// What the figures are restricted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    pub members: Vec<MemberRecord>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberRecord {
    pub name: String,
    /// The specializer's.
    pub flags: Vec<String>,
    /// `None` if a program failed, since a mean of the rest would mislead.
    pub means: Option<Means>,
    /// A member file.
    pub definition: String,
}

/// One program on one member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub program: String,
    pub member: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a row needs either every figure or a `failure`")]
pub enum Verdict {
    Measured(Figures),
    Failed { failure: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub cycles: u64,
    pub instructions: u64,
    /// A region has none. The field has to be there all the same.
    #[serde(deserialize_with = "Option::deserialize")]
    pub bound: Option<u64>,
    pub instructions_over_bound: Option<f64>,
    /// Of the region, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visits: Option<u64>,
    /// The ops that are not upkeep.
    pub useful_ops: u64,
    pub useful_ops_per_cycle: f64,
    /// The ops that only keep values alive.
    pub upkeep_ops: u64,
    pub stalls: BTreeMap<String, u64>,
    /// By kind, over the whole run. Results that were saved without them have none.
    #[serde(default)]
    pub filled_slots: BTreeMap<String, u64>,
    /// The member's, by kind.
    #[serde(default)]
    pub slots: BTreeMap<String, u64>,
    pub program_bytes: u64,
    pub library_bytes: u64,
}

/// Geometric means over a member's programs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Means {
    pub cycles: f64,
    pub instructions: f64,
    pub bound: Option<f64>,
    pub instructions_over_bound: Option<f64>,
    pub useful_ops_per_cycle: f64,
    pub program_bytes: f64,
    pub library_bytes: f64,
}

/// Hosts' logarithms differ in their last bits, and saved results should not.
pub(crate) fn rounded(figure: f64) -> f64 {
    (figure * 1e4).round() / 1e4
}

pub(crate) fn ratio(above: u64, below: u64) -> f64 {
    above as f64 / below.max(1) as f64
}

pub(crate) fn geometric_mean(figures: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = figures.len().max(1) as f64;
    rounded((figures.map(f64::ln).sum::<f64>() / count).exp())
}

pub(crate) fn pretty_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("numbers and strings under string keys are JSON") + "\n"
}

fn by_name(counts: impl Iterator<Item = (&'static str, u64)>) -> BTreeMap<String, u64> {
    counts.map(|(name, count)| (name.to_owned(), count)).collect()
}

impl Figures {
    pub(crate) fn new(statistics: &Statistics, image: &Image, bound: Option<u64>) -> Self {
        let [cycles, instructions, upkeep_ops] =
            [statistics.cycles(), statistics.instructions(), statistics.upkeep_ops()]
                .map(|it| it.unwrap_or(0));
        let (useful_ops, library_bytes) = (statistics.ops() - upkeep_ops, image.library_code_bytes());
        Self {
            cycles,
            instructions,
            bound,
            instructions_over_bound: bound.map(|bound| rounded(ratio(instructions, bound))),
            visits: statistics.visits(),
            useful_ops,
            useful_ops_per_cycle: rounded(ratio(useful_ops, cycles)),
            upkeep_ops,
            stalls: by_name(statistics.stalls()),
            filled_slots: by_name(statistics.filled_slots()),
            slots: by_name(statistics.slots()),
            program_bytes: image.code_bytes() - library_bytes,
            library_bytes,
        }
    }

    pub fn code_bytes(&self) -> u64 {
        self.program_bytes.saturating_add(self.library_bytes)
    }
}

impl Row {
    pub fn figures(&self) -> Option<&Figures> {
        if let Verdict::Measured(figures) = &self.verdict { Some(figures) } else { None }
    }

    pub fn failure(&self) -> Option<&str> {
        if let Verdict::Failed { failure } = &self.verdict { Some(failure) } else { None }
    }
}

impl Means {
    pub(crate) fn of(all: &[&Figures]) -> Self {
        let mean = |figure: fn(&Figures) -> f64| geometric_mean(all.iter().copied().map(figure));
        let mean_if_all = |figure: fn(&Figures) -> Option<f64>| {
            let figures: Option<Vec<f64>> = all.iter().copied().map(figure).collect();
            figures.map(|figures| geometric_mean(figures.into_iter()))
        };
        Self {
            cycles: mean(|it| it.cycles as f64),
            instructions: mean(|it| it.instructions as f64),
            bound: mean_if_all(|it| Some(it.bound? as f64)),
            instructions_over_bound: mean_if_all(|it| Some(ratio(it.instructions, it.bound?))),
            useful_ops_per_cycle: mean(|it| ratio(it.useful_ops, it.cycles)),
            program_bytes: mean(|it| it.program_bytes as f64),
            library_bytes: mean(|it| it.library_bytes as f64),
        }
    }
}

impl Results {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::from_json(&read_text(path)?, &path.to_string_lossy())
    }

    pub fn from_json(text: &str, file_name: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Heading {
            format: u64,
            /// Only a sweep's results have this.
            varied: Option<IgnoredAny>,
        }
        const WRITER: &str = "`millsim bench --json FILE` writes the results of a bench";
        let is_begun = text.trim_start().starts_with('{');
        let unreadable = |error: serde_json::Error| {
            let flaw = match error.classify() {
                Category::Eof if is_begun => "is cut short",
                Category::Syntax if is_begun => "is damaged",
                _ => "does not hold the results of a bench",
            };
            Diagnostic::new(format!("{file_name} {flaw}: {error}")).advice(WRITER)
        };
        let Heading { format, varied } = serde_json::from_str(text).map_err(unreadable)?;
        if varied.is_some() {
            return Err(Diagnostic::new(format!("{file_name} holds the results of a sweep"))
                .advice(WRITER)
                .into());
        }
        if format != u64::from(FORMAT) {
            let whose = if format > FORMAT.into() { "a newer millsim" } else { "no millsim" };
            let other = format!(
                "{file_name} has results in format {format}, which {whose} writes; this one reads {FORMAT}"
            );
            return Err(Diagnostic::new(other)
                .advice("use the millsim that wrote it, or measure again")
                .into());
        }
        Ok(serde_json::from_str(text).map_err(unreadable)?)
    }

    pub fn to_json(&self) -> String {
        pretty_json(self)
    }
}
