//! Counts the words on standard input and prints the commonest, ignoring case.
//! `wordfreq [TOP] [WORD...]` lists TOP words, ten by default, and then the count of each WORD.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::process::ExitCode;

const DEFAULT_TOP: usize = 10;
const LONGEST_BAR: usize = 30;

#[derive(Default)]
struct Tally {
    lines: usize,
    words: usize,
    counts: HashMap<String, usize>,
}

/// An apostrophe belongs to a word only between letters.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|character: char| !character.is_alphanumeric() && character != '\'')
        .map(|word| word.trim_matches('\''))
        .filter(|word| !word.is_empty())
}

fn read_tally(input: impl BufRead) -> io::Result<Tally> {
    let mut tally = Tally::default();
    for line in input.lines() {
        tally.lines += 1;
        for word in words(&line?) {
            tally.words += 1;
            *tally.counts.entry(word.to_lowercase()).or_default() += 1;
        }
    }
    Ok(tally)
}

fn write_report(mut output: impl Write, tally: &Tally, top: usize, queries: &[String]) -> io::Result<()> {
    writeln!(output, "{} lines, {} words, {} distinct", tally.lines, tally.words, tally.counts.len())?;

    let mut ranked: Vec<(&str, usize)> = tally.counts.iter().map(|(word, &count)| (&**word, count)).collect();
    ranked.sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
    ranked.truncate(top);
    let width = ranked.iter().map(|(word, _)| word.chars().count()).max().unwrap_or(0);
    for &(word, count) in &ranked {
        let bar = "#".repeat((count * LONGEST_BAR).div_ceil(ranked[0].1));
        writeln!(output, "{word:<width$} {count:>4} {bar}")?;
    }

    for query in queries {
        writeln!(output, "{query:?}: {}", tally.counts.get(&query.to_lowercase()).unwrap_or(&0))?;
    }
    output.flush()
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let Ok(top) = arguments.next().map_or(Ok(DEFAULT_TOP), |top| top.parse()) else {
        eprintln!("usage: wordfreq [TOP] [WORD...] < TEXT");
        eprintln!("TOP is a whole number; the default is {DEFAULT_TOP}.");
        return ExitCode::from(2);
    };
    let queries: Vec<String> = arguments.collect();

    let tally = read_tally(io::stdin().lock());
    match tally.and_then(|tally| write_report(io::stdout().lock(), &tally, top, &queries)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("wordfreq: {error}");
            ExitCode::FAILURE
        }
    }
}
