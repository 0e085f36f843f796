//! The built-in programs on every built-in member. `MILLSIM_BLESS=1` rewrites the baseline.

use std::sync::LazyLock;
use std::{env, fs};

use millsim::{Example, Member};
use millsim_lab::{Comparison, Results, Row, Suite};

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
    assert!(comparison.unmatched.is_empty(), "the baseline lacks rows; MILLSIM_BLESS=1 adds them");
}

#[track_caller]
fn assert_sound(row: &Row) {
    let figures = row.figures().unwrap_or_else(|| panic!("{row:#?}"));
    assert!((1..=figures.instructions).contains(&figures.bound.unwrap()), "{row:#?}");
    assert_eq!(figures.cycles, figures.instructions + figures.stalls.values().sum::<u64>());
    assert!(
        figures.filled_slots.values().sum::<u64>() >= figures.useful_ops + figures.upkeep_ops,
        "{row:#?}"
    );
    for (kind, &filled) in &figures.filled_slots {
        assert!(filled <= figures.slots[kind] * figures.instructions, "{row:#?}");
    }
    assert!(figures.program_bytes > 0 && figures.library_bytes > 0, "{row:#?}");
}

#[test]
fn no_benchmark_issues_fewer_instructions_than_its_bound() {
    RESULTS.rows.iter().for_each(assert_sound);
    for program in Suite::builtin().programs {
        let name = program.example.expect("the built-in suite names built-in programs").name();
        assert!(RESULTS.rows.iter().any(|row| row.program == name), "small.ron lacks `{name}`");
    }
}

/// Rust's `std` is slow to specialize, so each program gets one member in turn, unless the tests are long.
#[test]
fn no_other_compiled_program_does_either() {
    let benchmarks = Suite::builtin().programs;
    let others = Example::all()
        .filter(|example| [".c", ".rs"].iter().any(|end| example.file_name().ends_with(end)))
        .filter(|example| benchmarks.iter().all(|benchmark| benchmark.name() != example.name()));
    for (example, one) in others.zip(Member::BUILTIN.chunks(1).cycle()) {
        let members = if env::var_os("MILLSIM_LONG_TESTS").is_some() { Member::BUILTIN } else { one };
        let suite = Suite::find(example.name().as_ref(), &[]).unwrap();
        bench_on(members).run(&suite, |_| {}).unwrap().rows.iter().for_each(assert_sound);
    }
}
