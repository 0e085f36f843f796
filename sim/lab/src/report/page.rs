//! The page: its sections, in order.

use super::text::{Escaped, command_line, number};
use super::{Entry, Plotting, Report, bars, curves, groups, slot_use_figures, tables};

/// A chart of more rows is cut up, and all but its first part folded away.
const MOST_BARS: usize = 64;

/// The browser itself then refuses to fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

const CAUTION: &str = "These figures come from a model of the Mill, many of whose parameters are assumed. \
    They are not measurements of Mill Computing's hardware.";

struct Section {
    id: &'static str,
    title: &'static str,
    body: String,
}

pub fn page(report: &Report, plotting: &Plotting) -> String {
    let title = match report.keys.is_empty() {
        true => "millsim bench".into(),
        false => format!("millsim sweep: {}", Escaped(&report.keys.join(", "))),
    };
    let sections = sections(report, plotting);
    let links: String =
        sections.iter().map(|it| format!(r##"<a href="#{}">{}</a> "##, it.id, it.title)).collect();
    let sections: String = sections
        .iter()
        .map(|Section { id, title, body }| {
            format!("<section id=\"{id}\">\n<h2>{title}</h2>\n{body}</section>\n")
        })
        .collect();
    let (style, script, summary) = (include_str!("page.css"), include_str!("page.js"), summary(report));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
<p>{summary}</p>
<p class="faint">{CAUTION}</p>
<nav>{links}</nav>
{sections}<script>
{script}</script>
</body>
</html>
"#
    )
}

fn summary(report: &Report) -> String {
    let counted = |count: usize, noun: &str| {
        format!("{} {noun}{}", number(count as f64), if count == 1 { "" } else { "s" })
    };
    let runs = counted(report.entries.len(), "run");
    let programs = counted(groups(&report.entries, |entry| &entry.program).len(), "program");
    let members = counted(groups(&report.entries, |entry| &entry.member).len(), "member");
    match report.entries.len() - report.measured().count() {
        0 => format!("{runs} of {programs} on {members}."),
        failed => format!(r##"{runs} of {programs} on {members}; <a href="#failed">{failed} failed</a>."##),
    }
}

fn sections(report: &Report, plotting: &Plotting) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut add = |id, title, body| sections.push(Section { id, title, body });
    let (rows, measured) = (report.grouped(), report.measured().count());
    if measured > 0 {
        let curves = plotting.figures.iter().flat_map(|name| {
            (0..report.keys.len()).map(|key| figure(&curves::chart(report, key, name, plotting.scale)))
        });
        if !report.keys.is_empty() {
            add("curves", "Curves", curves.collect());
        }
        if let Some(means) = tables::means(report) {
            let note = "<p class=\"faint\">Over the programs. There is none where a program failed.</p>\n";
            add("summary", "Geometric means", format!("{note}{means}"));
        }
        let mut results = tables::results(report);
        for name in plotting.figures.iter().filter(|_| report.keys.is_empty()) {
            results += &in_parts(&rows, bars::figure(report, name, plotting.scale));
        }
        add("runs", "Runs", results);

        let causes: Vec<&str> = ["cycles"].into_iter().chain(report.causes()).collect();
        let table = folded("As a table", &tables::figures(report, "stalls", &causes));
        add("causes", "Cycles by cause", in_parts(&rows, bars::causes(report)) + &table);

        let shares: Vec<String> = slot_use_figures().collect();
        let shares: Vec<&str> = shares.iter().map(String::as_str).collect();
        let table = folded("As a table", &tables::figures(report, "shares", &shares));
        add("slots", "Slot use", in_parts(&rows, bars::slots(report)) + &table);
    }
    if measured < report.entries.len() {
        add("failed", "Failed runs", tables::failures(report));
    }
    add("method", "How this was made", method(report));
    sections
}

fn figure(svg: &str) -> String {
    format!("<figure>{svg}</figure>\n")
}

/// `summary` is markup.
fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n{body}</details>\n")
}

/// Bars that share a scale stay together, if they fit in one part.
fn in_parts(rows: &[&Entry], chart: impl Fn(&[&Entry]) -> String) -> String {
    let mut parts: Vec<Vec<&Entry>> = Vec::new();
    let lines = rows.chunk_by(|a, b| (&a.program, &a.member) == (&b.program, &b.member));
    for bars in lines.flat_map(|line| line.chunks(MOST_BARS)) {
        match parts.last_mut().filter(|part| part.len() + bars.len() <= MOST_BARS) {
            Some(part) => part.extend(bars),
            None => parts.push(bars.to_vec()),
        }
    }
    let Some((first, others)) = parts.split_first() else { return String::new() };
    let label = |entry: &Entry| Escaped(&entry.names().collect::<Vec<_>>().join(", ")).to_string();
    let named = |part: &Vec<&Entry>| {
        folded(&format!("From {} to {}", label(part[0]), label(part[part.len() - 1])), &figure(&chart(part)))
    };
    let rest: String = match others {
        [] => return figure(&chart(first)),
        [only] => figure(&chart(only)),
        _ => others.iter().map(named).collect(),
    };
    figure(&chart(first)) + &folded(&format!("{} more", number((rows.len() - first.len()) as f64)), &rest)
}

fn method(report: &Report) -> String {
    let flags = |whose: &str, flags: &[String]| match flags {
        [] => String::new(),
        _ => format!(" The {whose}'s flags were <code>{}</code>.", Escaped(&command_line(flags))),
    };
    let (command, version) = (command_line(&report.command), Escaped(&report.millsim));
    let varied = if report.keys.is_empty() { "" } else { ", before any field was varied" };
    let mut body = format!(
        "<pre id=\"command\">{}</pre>\n<p>Measured by millsim {version}.{} Each run starts with empty caches and no \
         predictions. <code>millsim members NAME</code> says which of a built-in member's parameters are \
         published, and which assumed. These are the members{varied}:</p>\n",
        Escaped(&command),
        flags("compiler", &report.flags),
    );
    for member in &report.members {
        let summary = format!("<b>{}</b>{}", Escaped(&member.name), flags("specializer", &member.flags));
        body += &folded(&summary, &format!("<pre>{}</pre>", Escaped(&member.definition)));
    }
    body
}
