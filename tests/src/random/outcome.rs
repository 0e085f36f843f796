//! What a run shows of itself, and the loop over seeds.

use std::panic::{AssertUnwindSafe, catch_unwind};

use millsim_host::{Capture, Ending, Host, Options, Streams};
use millsim_members::Operand;

/// Runs only this seed.
const SEED: &str = "MILLSIM_SEED";
/// How many seeds to run, or which: `5000`, or `5000..9000`.
const SEEDS: &str = "MILLSIM_SEEDS";

/// All that two correct runs of a random module must agree on.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The results, with the kinds of their NaRs, or how else the run ended.
    pub ending: String,
    /// In hexadecimal. A run that returns ends by writing out the module's data.
    pub output: String,
}

impl Outcome {
    pub fn new(results: Result<Vec<Operand>, Ending>, output: &[u8]) -> Self {
        let ending = match results {
            Ok(results) => format!("returned {results:?}"),
            Err(Ending::Fault(fault)) => format!("fault: {}", fault.what),
            Err(Ending::Abort(_)) => "aborted".to_owned(),
            Err(Ending::Exit(status)) => format!("exited with {status}"),
            Err(Ending::Limit | Ending::Interrupted) => "never ended".to_owned(),
        };
        Self { ending, output: output.iter().map(|byte| format!("{byte:02x}")).collect() }
    }

    pub fn expect(&self, expected: &Self, what: &str) -> Result<(), String> {
        let differs = |part: &str, found: &str, wanted: &str| {
            Err(format!("{what} changed the {part}\n   found {found}\nexpected {wanted}"))
        };
        match self {
            Self { ending, .. } if *ending != expected.ending => differs("ending", ending, &expected.ending),
            Self { output, .. } if *output != expected.output => differs("output", output, &expected.output),
            _ => Ok(()),
        }
    }
}

/// Gives `run` a fresh host.
pub fn observe(run: impl FnOnce(Host) -> Result<Vec<Operand>, Ending>) -> Outcome {
    let capture = Capture::default();
    let options = Options { streams: Streams::Captured(capture.clone()), ..Options::default() };
    Outcome::new(run(Host::new(options).expect("no directory is opened")), &capture.output())
}

/// Checks `count` seeds, or those that the environment names, and panics at the end if any failed.
/// Of the failures, the one with the shortest `describe` is shown in full.
pub fn for_each_seed(
    count: u64,
    check: impl Fn(u64) -> Result<(), String>,
    describe: impl Fn(u64) -> String,
) {
    let number =
        |text: &str| text.parse::<u64>().unwrap_or_else(|_| panic!("`{text}` is not a seed or a count"));
    let seeds = match (std::env::var(SEED), std::env::var(SEEDS)) {
        (Ok(seed), _) => number(&seed)..number(&seed) + 1,
        (_, Ok(seeds)) => {
            seeds.split_once("..").map_or_else(|| 0..number(&seeds), |(from, to)| number(from)..number(to))
        }
        _ => 0..count,
    };
    let checked =
        |seed| catch_unwind(AssertUnwindSafe(|| check(seed))).unwrap_or(Err("it panicked".to_owned()));
    let failures: Vec<(u64, String)> = seeds.filter_map(|seed| Some((seed, checked(seed).err()?))).collect();
    let described = failures.iter().map(|(seed, problem)| (describe(*seed), seed, problem));
    let Some((description, seed, problem)) = described.min_by_key(|(description, ..)| description.len())
    else {
        return;
    };
    let summary: Vec<String> = failures
        .iter()
        .map(|(seed, problem)| format!("{seed}: {}", problem.lines().next().unwrap_or_default()))
        .collect();
    panic!(
        "{description}\nthese seeds failed:\n{}\n\nshown above: {SEED}={seed}\n{problem}",
        summary.join("\n")
    );
}
