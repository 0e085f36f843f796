//! The columns of a bench's results, and its tables.

use std::collections::{BTreeMap, BTreeSet};

use millsim::Statistics;
use millsim_members::ops::SlotKind;

use crate::table::{Table, as_text, csv};
use crate::{Figures, Means, MemberRecord, Results, Row};

/// A figure, and how to get it for a row and for a member.
pub(crate) struct Column<'a> {
    /// In CSV.
    pub key: String,
    /// For people, who are not shown a column that has none.
    heading: Option<&'a str>,
    decimals: usize,
    pub figure: Box<dyn Fn(&Figures) -> f64 + 'a>,
    mean: Option<fn(&Means) -> f64>,
}

impl<'a> Column<'a> {
    fn new(key: &str, heading: &'a str, figure: impl Fn(&Figures) -> f64 + 'a) -> Self {
        Self { key: key.into(), heading: Some(heading), decimals: 0, figure: Box::new(figure), mean: None }
    }

    fn unshown(key: &str, figure: impl Fn(&Figures) -> f64 + 'a) -> Self {
        Self { heading: None, ..Self::new(key, "", figure) }
    }

    fn with_mean(self, mean: fn(&Means) -> f64) -> Self {
        Self { mean: Some(mean), ..self }
    }

    fn fractional(self) -> Self {
        Self { decimals: 2, ..self }
    }

    fn show(&self, figure: Option<f64>) -> String {
        figure.map_or_else(String::new, |figure| format!("{figure:.*}", self.decimals))
    }
}

impl Results {
    /// The numeric columns of a bench's CSV, for whoever has no results yet.
    pub fn figure_names() -> Vec<String> {
        let none = Self {
            format: 0,
            millsim: String::new(),
            flags: vec![],
            region: None,
            members: vec![],
            rows: vec![],
        };
        let stalls = Statistics::causes().map(|cause| format!("stalls_{cause}"));
        none.columns().into_iter().map(|column| column.key).chain(stalls).chain(["visits".into()]).collect()
    }

    pub(crate) fn columns(&self) -> Vec<Column<'_>> {
        let mut columns = vec![
            Column::new("cycles", "cycles", |it| it.cycles as f64).with_mean(|it| it.cycles),
            Column::new("instructions", "issued", |it| it.instructions as f64)
                .with_mean(|it| it.instructions),
            Column::unshown("bound", |it| it.bound.unwrap_or_default() as f64),
            Column::new("instructions_over_bound", "/bound", |it| {
                it.instructions_over_bound.unwrap_or_default()
            })
            .with_mean(|it| it.instructions_over_bound.unwrap_or_default())
            .fractional(),
            Column::unshown("useful_ops", |it| it.useful_ops as f64),
            Column::new("useful_ops_per_cycle", "useful/cycle", |it| it.useful_ops_per_cycle)
                .with_mean(|it| it.useful_ops_per_cycle)
                .fractional(),
            Column::new("upkeep_ops", "upkeep", |it| it.upkeep_ops as f64),
        ];
        if self.region.is_some() {
            columns.retain(|column| !column.key.ends_with("bound"));
            columns.insert(2, Column::new("visits", "visits", |it| it.visits.unwrap_or_default() as f64));
        }
        let stalls = || self.rows.iter().filter_map(Row::figures).flat_map(|figures| &figures.stalls);
        for cause in stalls().map(|(cause, _)| cause).collect::<BTreeSet<_>>() {
            let cycles = move |it: &Figures| it.stalls.get(cause).copied().unwrap_or(0) as f64;
            let column = Column::new(&format!("stalls_{cause}"), cause, cycles);
            let happens = stalls().any(|(other, &cycles)| other == cause && cycles > 0);
            columns.push(Column { heading: column.heading.filter(|_| happens), ..column });
        }
        columns.extend([
            Column::new("program_bytes", "code", |it| it.program_bytes as f64)
                .with_mean(|it| it.program_bytes),
            Column::new("library_bytes", "library", |it| it.library_bytes as f64)
                .with_mean(|it| it.library_bytes),
        ]);
        let kinds = || SlotKind::ALL.iter().map(|kind| kind.name());
        let count = |counts: &BTreeMap<String, u64>, kind| counts.get(kind).copied().unwrap_or(0) as f64;
        columns.extend(kinds().map(|kind| {
            Column::unshown(&format!("filled_slots_{kind}"), move |it| count(&it.filled_slots, kind))
        }));
        columns.extend(
            kinds().map(|kind| Column::unshown(&format!("slots_{kind}"), move |it| count(&it.slots, kind))),
        );
        columns
    }

    /// One line for each row, and no means.
    pub fn to_csv(&self) -> Vec<u8> {
        let columns = self.columns();
        let keys = columns.iter().map(|column| column.key.as_str());
        let headings = ["program", "member"].into_iter().chain(keys).chain(["failure"]).map(String::from);
        let cells = |row: &Row| {
            let figure = |column: &Column| row.figures().map(|it| (column.figure)(it).to_string());
            let figures = columns.iter().map(|column| figure(column).unwrap_or_default());
            let names = [&row.program, &row.member].map(|name| as_text(name));
            names.into_iter().chain(figures).chain([as_text(row.failure().unwrap_or_default())]).collect()
        };
        csv([headings.collect()].into_iter().chain(self.rows.iter().map(cells)))
    }

    /// One member's rows and means, without the causes of stalls that never happened.
    pub fn table(&self, member: &MemberRecord) -> Table {
        let mut columns = self.columns();
        columns.retain(|column| column.heading.is_some());
        let line = |name: &str, cell: &dyn Fn(&Column) -> String| -> Vec<String> {
            [name.to_owned()].into_iter().chain(columns.iter().map(cell)).collect()
        };
        let mut lines = vec![line(&member.name, &|column| column.heading.unwrap_or_default().into())];
        lines.extend(self.rows.iter().filter(|row| row.member == member.name).map(
            |row| match row.figures() {
                Some(figures) => line(&row.program, &|column| column.show(Some((column.figure)(figures)))),
                None => vec![row.program.clone(), "failed".into()],
            },
        ));
        if let Some(means) = member.means.as_ref().filter(|_| lines.len() > 2) {
            lines.push(line("geometric mean", &|column| column.show(column.mean.map(|mean| mean(means)))));
        }
        Table(lines)
    }
}
