//! Comparing results with earlier ones.

use std::fmt;

use millsim::Region;
use millsim_members::Diagnostic;

use crate::results::{geometric_mean, ratio};
use crate::{Error, Figures, Results, Row, Table};

/// The rows that both results have measured.
pub struct Comparison<'a> {
    pub changes: Vec<Change<'a>>,
    /// The rows that were measured now, but not in the baseline.
    pub unmatched: Vec<&'a Row>,
}

pub struct Change<'a> {
    pub row: &'a Row,
    pub before: &'a Figures,
    pub after: &'a Figures,
}

impl<'a> Comparison<'a> {
    /// Rows are matched by the names of their programs and members. It is an error if none can be.
    pub fn new(baseline: &'a Results, results: &'a Results) -> Result<Self, Error> {
        if baseline.region != results.region {
            let [before, now] = [baseline, results]
                .map(|it| it.region.as_ref().map_or("in whole runs".into(), Region::to_string));
            let apart = Diagnostic::new(format!("the baseline has the cycles {before}, and these are {now}"));
            return Err(apart.advice("measure the region that it was made with").into());
        }
        let earlier = |row: &Row| {
            baseline.rows.iter().find(|old| (&old.program, &old.member) == (&row.program, &row.member))
        };
        if !results.rows.iter().any(|row| earlier(row).is_some()) {
            let apart = Diagnostic::new("the baseline has none of these programs on these members");
            return Err(apart.advice("run the suite and the members that it was made with").into());
        }
        let change = |row| Some(Change { row, before: earlier(row)?.figures()?, after: row.figures()? });
        let is_new = |row: &&Row| row.figures().is_some() && earlier(row).and_then(Row::figures).is_none();
        Ok(Self {
            changes: results.rows.iter().filter_map(change).collect(),
            unmatched: results.rows.iter().filter(is_new).collect(),
        })
    }

    /// The rows that take more cycles than they did, by over so many per cent.
    pub fn regressions(&self, tolerance: f64) -> impl Iterator<Item = &Change<'a>> {
        self.changes.iter().filter(move |change| {
            let more = change.after.cycles.saturating_sub(change.before.cycles);
            100.0 * ratio(more, change.before.cycles) > tolerance
        })
    }

    /// For each member, the geometric means of its figures over the baseline's.
    pub fn table(&self) -> Table {
        let figures: [fn(&Figures) -> u64; _] = [|it| it.cycles, |it| it.instructions, Figures::code_bytes];
        let mut lines = vec![["over the baseline", "cycles", "issued", "all code"].map(String::from).into()];
        for changes in self.changes.chunk_by(|a, b| a.row.member == b.row.member) {
            let means = figures.map(|figure| {
                let ratios = changes.iter().map(|change| ratio(figure(change.after), figure(change.before)));
                format!("{:.3}", geometric_mean(ratios))
            });
            lines.push([changes[0].row.member.clone()].into_iter().chain(means).collect());
        }
        Table(lines)
    }
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Row { program, member, .. }, before, after) = (self.row, self.before.cycles, self.after.cycles);
        let percent = 100.0 * (ratio(after, before) - 1.0);
        write!(f, "`{program}` on {member} takes {after} cycles, and took {before} ({percent:+.2}%)")
    }
}
