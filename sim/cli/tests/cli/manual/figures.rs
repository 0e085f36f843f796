//! The tables and plots of findings.md and results.md, worked out again from the files that their commands wrote.

use std::collections::HashMap;
use std::fs;

use super::page::{Line, Page};
use super::reader::Reader;
use super::{is_blessing, is_long, repository};

const MEMBERS: [&str; 4] = ["tin", "copper", "silver", "gold"];
/// A program's start-up under qemu depends a little on its environment.
const QEMU_SLACK: f64 = 0.01;

/// Rows of CSV.
#[derive(Clone)]
struct Runs(Vec<HashMap<String, String>>);

impl Runs {
    fn read(reader: &Reader, names: &[&str]) -> Self {
        let mut rows = Vec::new();
        for name in names {
            let text = fs::read_to_string(reader.folder.path(name));
            let text = text.unwrap_or_else(|_| panic!("no {name}\n{}", reader.faults.join("\n\n")));
            let mut lines = text.lines().map(|line| line.split(',').map(String::from));
            let columns = lines.next().unwrap();
            rows.extend(lines.map(|cells| columns.clone().zip(cells).collect()));
        }
        Self(rows)
    }

    fn with(&self, column: &str, value: impl ToString) -> Self {
        let rows: Vec<_> = self.0.iter().filter(|row| row[column] == value.to_string()).cloned().collect();
        assert!(!rows.is_empty(), "no run has {column}={}", value.to_string());
        Self(rows)
    }

    /// Each program's name and runs, and then all the runs under the label `all`.
    fn by_program(&self, all: &str) -> Vec<(String, Self)> {
        let mut names: Vec<&String> = self.0.iter().map(|row| &row["program"]).collect();
        names.sort();
        names.dedup();
        let each = names.into_iter().map(|name| (name.clone(), self.with("program", name)));
        each.chain([(all.into(), self.clone())]).collect()
    }

    fn numbers(&self, column: &str) -> impl Iterator<Item = f64> {
        self.0.iter().map(move |row| row[column].parse::<f64>().unwrap())
    }

    fn sum(&self, columns: &str) -> f64 {
        columns.split(" + ").flat_map(|column| self.numbers(column)).sum()
    }

    fn mean(&self, column: &str) -> f64 {
        (self.numbers(column).map(f64::ln).sum::<f64>() / self.0.len() as f64).exp()
    }

    fn percent(&self, part: &str, whole: &str) -> f64 {
        100.0 * self.sum(part) / self.sum(whole)
    }
}

fn growth(new: f64, old: f64) -> f64 {
    100.0 * (new / old - 1.0)
}

/// The table whose heading has some words.
struct Table<'a> {
    page: &'a str,
    heading: &'a str,
    faults: &'a mut Vec<String>,
    slack: f64,
}

fn table<'a>(reader: &'a mut Reader, heading: &'a str) -> Table<'a> {
    Table { page: &reader.page.name, heading, faults: &mut reader.faults, slack: 0.0 }
}

impl Table<'_> {
    /// Compares the cells from a column on, to as many digits as they have, in the row that starts with `label`.
    fn has(&mut self, label: &str, column: usize, values: impl IntoIterator<Item = f64>) {
        let page = Page::read(self.page);
        let is_heading = |text: &str| text.starts_with('|') && text.contains(self.heading);
        let lines = page.prose.iter().skip_while(|line| !is_heading(&line.text)).skip(1);
        let mut rows = lines.take_while(|line| line.text.starts_with('|'));
        let Some(row) = rows.find(|row| row.text.replace('`', "").starts_with(&format!("| {label} "))) else {
            return self.faults.push(format!("{}: `{}` has no row `{label}`", self.page, self.heading));
        };
        let mut cells: Vec<String> = row.text.split('|').map(String::from).collect();
        for (index, value) in (1 + column..).zip(values) {
            let shown = cells[index].trim_matches(|c: char| !c.is_ascii_digit() && c != '-' && c != '+');
            let decimals = shown.split_once('.').map_or(0, |(_, digits)| digits.len());
            assert!(value.is_finite(), "{}: a figure is {value}", page.place(row));
            let allowed = 0.501 / 10f64.powi(decimals as i32) + self.slack * value.abs();
            if (shown.replace(',', "").parse::<f64>().unwrap() - value).abs() > allowed {
                cells[index] =
                    cells[index].replace(shown, &written(value, decimals, shown.starts_with(['+', '-'])));
            }
        }
        match cells.join("|") {
            text if text == row.text => {}
            text if is_blessing() => page.rewrite(&[Line { number: row.number, text }]),
            text => self.faults.push(format!("{}: MILLSIM_BLESS=1 makes this\n{text}", page.place(row))),
        }
    }
}

fn written(value: f64, decimals: usize, is_signed: bool) -> String {
    let mut text = if is_signed { format!("{value:+.decimals$}") } else { format!("{value:.decimals$}") };
    let end = text.find('.').unwrap_or(text.len());
    for place in (usize::from(is_signed) + 1..end).rev().filter(|place| (end - place) % 3 == 0) {
        text.insert(place, ',');
    }
    text
}

pub fn results(reader: &mut Reader) {
    if !is_long() {
        return;
    }
    let all = Runs::read(reader, &["benchmarks.csv", "applications.csv"]);
    let over_bound = |runs: &Runs| {
        MEMBERS
            .map(|name| runs.with("member", name))
            .map(|runs| runs.mean("instructions") / runs.mean("bound"))
    };
    let cycles = |runs: &Runs| MEMBERS.map(|name| runs.with("member", name).mean("cycles"));
    let bytes = |runs: &Runs| ["tin", "gold"].map(|name| runs.with("member", name).mean("program_bytes"));
    for (label, runs) in all.by_program("geometric mean") {
        let cells = cycles(&runs).map(|cycles| cycles / 1e3).into_iter().chain(over_bound(&runs));
        table(reader, "Over bound").has(&label, 1, cells.chain(bytes(&runs)));
    }
    Table { page: "README.md", ..table(reader, "[Results]") }.has("Instructions over", 1, over_bound(&all));

    let figures = |runs: Runs| cycles(&runs).into_iter().chain(bytes(&runs));
    for (flag, file) in [("--vector-bytes 0", "scalar.csv"), ("-funroll-loops", "unrolled.csv")] {
        let [new, old] = [file, "benchmarks.csv"].map(|file| figures(Runs::read(reader, &[file])));
        table(reader, "| Flag |").has(flag, 1, new.zip(old).map(|(new, old)| growth(new, old)));
    }
}

pub fn findings(reader: &mut Reader) {
    for (label, runs) in Runs::read(reader, &["gold.csv"]).by_program("mean") {
        let divisors = [runs.mean("instructions"), runs.mean("cycles"), 1e3];
        table(reader, "Useful ops per").has(&label, 1, divisors.map(|it| runs.mean("useful_ops") / it));
    }
    if is_long() {
        for section in [width, belt_and_scratchpad, misses, spiller, prediction, zeros] {
            section(reader);
        }
    }
    for shown in fs::read_dir(repository().join("docs/findings")).unwrap().map(|entry| entry.unwrap().path())
    {
        let name = shown.file_name().unwrap().to_str().unwrap();
        if name == "slots.svg" || name.ends_with(".svg") && is_long() {
            // Each sweep writes a plot of that name too.
            let folder = if name == "slots.svg" { "gold" } else { "plots" };
            let made = reader.folder.text(&format!("{folder}/{name}"));
            if is_blessing() {
                fs::write(&shown, made).unwrap();
            } else if fs::read_to_string(&shown).unwrap() != made {
                reader
                    .faults
                    .push(format!("docs/findings/{name} is out of date; MILLSIM_BLESS=1 rewrites it"));
            }
        }
    }
}

fn width(reader: &mut Reader) {
    let [riscv, gold, scalar] =
        ["riscv.csv", "gold.csv", "scalar.csv"].map(|file| Runs::read(reader, &[file]).by_program("mean"));
    let mut table = Table { slack: QEMU_SLACK, ..table(reader, "Useful ops per") };
    for (((label, riscv), (_, gold)), (_, scalar)) in riscv.iter().zip(gold).zip(scalar) {
        let divisors = [1e3, gold.mean("cycles"), scalar.mean("cycles")];
        table.has(label, 4, divisors.map(|it| riscv.mean("instructions") / it));
    }
}

fn belt_and_scratchpad(reader: &mut Reader) {
    let thousands = |runs: &Runs| runs.mean("cycles") / 1e3;
    let belts = [8, 16, 32, 64].map(|belt| Runs::read(reader, &["belt.csv"]).with("belt", belt));
    let mut by_belt = table(reader, "Gold's `belt`");
    by_belt.has("Mean", 1, belts.iter().map(thousands));
    by_belt.has("Spills,", 1, belts.map(|runs| runs.percent("upkeep_ops", "useful_ops")));

    let all = Runs::read(reader, &["scratchpad.csv"]);
    let sizes = [0, 32, 64, 128, 256, 512].map(|bytes| all.with("scratchpad", bytes));
    let mut by_size = table(reader, "Silver's `scratchpad`");
    by_size.has("Mean", 1, sizes.iter().map(thousands));
    let extended = |runs: Runs| runs.percent("keep_alive_exspill", "keep_alive_exspill + keep_alive_spill");
    by_size.has("Spills", 1, sizes.map(extended));
}

fn misses(reader: &mut Reader) {
    for name in ["graph", "hashmap", "tree"] {
        let [large, no_defer, no_pipeline] = ["large.csv", "no-defer.csv", "no-pipeline.csv"]
            .map(|file| Runs::read(reader, &[file]).with("program", name));
        let [gold, hasty, one_station] = [(36, 16), (3, 16), (36, 1)].map(|(deferral, stations)| {
            large.with("longest_deferral", deferral).with("retire_stations", stations)
        });
        let others = [no_defer, hasty, one_station, no_pipeline].map(|runs| runs.sum("cycles"));
        let cells = [gold.sum("cycles"), gold.sum("stalls_load")].into_iter().chain(others);
        table(reader, "Million cycles").has(name, 1, cells.map(|cycles| cycles / 1e6));
    }
    const WORDS_READ: f64 = 65_536.0;
    for name in ["chase", "gather", "stream"] {
        let [stations, delay] =
            ["stations.csv", "delay.csv"].map(|file| Runs::read(reader, &[file]).with("program", name));
        let (gold, delayed) = (stations.with("longest_deferral", 36), delay.with("latency.d1", 24));
        let columns = [(1, &gold, 1), (2, &gold, 4), (2, &gold, 16), (2, &gold, 64)];
        for (column, runs, stations) in columns.into_iter().chain([(3, &delayed, 16), (4, &delayed, 64)]) {
            let cycles = runs.with("retire_stations", stations).sum("cycles");
            table(reader, "for each word").has(&format!("{name}:"), column, [cycles / WORDS_READ]);
        }
    }
}

fn spiller(reader: &mut Reader) {
    for (label, belts) in [("A buffer of 1", 1), ("16", 16), ("256", 256)] {
        let runs = Runs::read(reader, &["buffer.csv"]).with("spiller.buffer_belts", belts);
        let shares = MEMBERS.map(|name| runs.with("member", name).percent("stalls_spiller", "cycles"));
        table(reader, "stalled by the spiller").has(label, 1, shares);
    }
}

fn prediction(reader: &mut Reader) {
    const MISSED: &str = "predictions_wrong + predictions_missing";
    for name in ["vm", "lua"] {
        for (label, entries) in [("8,192", 8192), ("512", 512)] {
            let runs =
                Runs::read(reader, &["exits.csv"]).with("program", name).with("prediction.exits", entries);
            let shares = [0, 1, 2, 4, 8].map(|history| {
                runs.with("prediction.history", history)
                    .percent(MISSED, &format!("{MISSED} + predictions_right"))
            });
            table(reader, "Exits predicted").has(&format!("{name}, {label}"), 1, shares);
        }
    }
}

fn zeros(reader: &mut Reader) {
    let large = Runs::read(reader, &["zero-large.csv"]);
    let rows = ["graph", "hashmap", "tree", "lua", "frames"].map(|name| (name, large.with("program", name)));
    for (label, runs) in rows.into_iter().chain([("the sixteen", Runs::read(reader, &["zero.csv"]))]) {
        let [gold, backed, unzeroed] =
            [(true, true), (true, false), (false, true)].map(|(zero, backless)| {
                let runs = runs.with("memory.implicit_zero", zero).with("memory.backless", backless);
                [runs.mean("cycles"), runs.sum("dram_read_bytes + dram_written_bytes")]
            });
        // The page gives a large change as a factor.
        let change = |(new, old): (f64, f64)| if new > 10.0 * old { new / old } else { growth(new, old) };
        let changes = [backed, unzeroed].into_iter().flat_map(|new| new.into_iter().zip(gold)).map(change);
        table(reader, "DRAM traffic").has(label, 1, [gold[1] / 1e3].into_iter().chain(changes));
    }
}
