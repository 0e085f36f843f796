//! The page's tables. Each row has its names and then its figures, and the page's script sorts them.

use super::text::{Escaped, number, percent};
use super::{Entry, Report, SLOT_USE, STALLS, groups};
use crate::results::geometric_mean;

const MEANS: [&str; 4] = ["cycles", "instructions", "instructions_over_bound", "useful_ops_per_cycle"];

fn table<'a>(
    id: &str,
    names: impl Iterator<Item = &'a str>,
    figures: &[&str],
    rows: impl Iterator<Item = String>,
) -> String {
    let heading = |class: &str, name: &str| {
        format!(r#"<th scope="col"{class}>{}</th>"#, Escaped(name).to_string().replace('_', "_<wbr>"))
    };
    let headings = names.map(|name| heading(r#" class="name""#, name));
    let headings: String = headings.chain(figures.iter().map(|name| heading("", name))).collect();
    let rows: String = rows.map(|cells| format!("<tr>{cells}</tr>\n")).collect();
    format!(
        "<div class=\"scroll\"><table id=\"{id}\">\n<thead><tr>{headings}</tr></thead>\n<tbody>\n{rows}</tbody></table></div>\n"
    )
}

fn name_cells<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!(r#"<td class="name">{}</td>"#, Escaped(name))).collect()
}

/// A row for each run. One that failed says so in place of its first figure.
pub fn figures(report: &Report, id: &str, columns: &[&str]) -> String {
    let has_fractions = |column: &&str| {
        report.measured().any(|entry| entry.figure(column).is_some_and(|it| it.fract() != 0.0))
    };
    let fractional: Vec<bool> = columns.iter().map(has_fractions).collect();
    let row = |entry: &Entry| {
        let cells = columns.iter().enumerate().map(|(index, column)| match entry.figure(column) {
            Some(share) if column.starts_with(SLOT_USE) => format!("<td>{}</td>", percent(share)),
            Some(figure) if fractional[index] => format!("<td>{figure:.3}</td>"),
            Some(figure) => format!("<td>{}</td>", number(figure)),
            None if index == 0 && entry.outcome.is_err() => {
                r##"<td><a href="#failed">failed</a></td>"##.into()
            }
            None => "<td></td>".into(),
        });
        name_cells(entry.names()) + &cells.collect::<String>()
    };
    table(id, report.headings(), columns, report.entries.iter().map(row))
}

/// The columns that no other table has.
pub fn results(report: &Report) -> String {
    let is_elsewhere =
        |name: &&str| [STALLS, "filled_slots_", "slots_"].iter().any(|it| name.starts_with(it));
    let columns: Vec<&str> =
        report.columns.iter().map(String::as_str).filter(|it| !is_elsewhere(it)).collect();
    figures(report, "results", &columns)
}

/// Over the programs, if there are several. A mean of only those that ran would mislead, so there is none.
pub fn means(report: &Report) -> Option<String> {
    let machines = groups(&report.entries, |entry| (&entry.member, &entry.values));
    let columns: Vec<&str> = MEANS.into_iter().filter(|column| report.happens(column)).collect();
    let row = |entries: &Vec<&Entry>| {
        let cells = columns.iter().map(|column| {
            match entries.iter().map(|entry| entry.figure(column)).collect::<Option<Vec<f64>>>() {
                Some(all) => format!("<td>{}</td>", number(geometric_mean(all.into_iter()))),
                None => "<td>–</td>".into(),
            }
        });
        name_cells(entries[0].names().skip(1)) + &cells.collect::<String>()
    };
    (machines.len() < report.entries.len() && !columns.is_empty())
        .then(|| table("means", report.headings().skip(1), &columns, machines.iter().map(row)))
}

pub fn failures(report: &Report) -> String {
    let rows = report.entries.iter().filter_map(|entry| {
        let reason = Escaped(entry.outcome.as_ref().err()?.trim_end());
        Some(format!(r#"{}<td class="name reason">{reason}</td>"#, name_cells(entry.names())))
    });
    table("failures", report.headings().chain(["reason"]), &[], rows)
}
