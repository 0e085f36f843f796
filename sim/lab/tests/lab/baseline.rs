//! Every built-in program on every built-in member. `MILLSIM_BLESS=1` rewrites the baseline.

use std::sync::LazyLock;
use std::{env, fs};

use millsim::{Example, Member};
use millsim_lab::{Comparison, Results, Suite};

use crate::{bench_on, fixture};

static RESULTS: LazyLock<Results> = LazyLock::new(|| {
    let suite = Suite::find(&fixture("small.ron"), &[]).unwrap();
    let results = bench_on(Member::BUILTIN).run(&suite, |_| {}).unwrap();
    let failed: Vec<_> = results.rows.iter().filter(|row| row.failure().is_some()).collect();
    assert!(failed.is_empty(), "{failed:#?}");
    results
});

#[test]
fn no_program_takes_more_cycles_than_in_the_baseline() {
    if env::var_os("MILLSIM_BLESS").is_some() {
        fs::write(fixture("baseline.json"), RESULTS.to_json()).unwrap();
    }
    let baseline = Results::open(&fixture("baseline.json")).unwrap();
    let comparison = Comparison::new(&baseline, &RESULTS).unwrap();
    let slower: Vec<String> = comparison.regressions(0.0).map(ToString::to_string).collect();
    assert!(slower.is_empty(), "{}\n{}MILLSIM_BLESS=1 accepts this", slower.join("\n"), comparison.table());
    assert_eq!(comparison.unmatched, 0, "the baseline lacks rows; MILLSIM_BLESS=1 adds them");
}

#[test]
fn no_program_issues_fewer_instructions_than_its_bound() {
    for row in &RESULTS.rows {
        let figures = row.figures().unwrap();
        assert!((1..=figures.instructions).contains(&figures.bound), "{row:#?}");
        assert_eq!(figures.cycles, figures.instructions + figures.stalls.values().sum::<u64>());
        assert!(figures.program_bytes > 0 && figures.library_bytes > 0, "{row:#?}");
    }
}

#[test]
fn the_baseline_has_every_compiled_program() {
    assert!(Suite::builtin().programs.iter().all(|program| program.example.is_some()));
    let is_compiled = |example: &Example| [".c", ".rs"].iter().any(|end| example.file_name().ends_with(end));
    for example in Example::all().filter(is_compiled) {
        let name = example.name();
        assert!(RESULTS.rows.iter().any(|row| row.program == name), "small.ron lacks `{name}`");
    }
}
