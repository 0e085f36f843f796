//! A small struct comes back from a call on the belt.

use millsim::{Member, Specializer};
use millsim_tests::programs::{Job, OrFail, Sources, in_repository};

const MEMORY_OPS: [&str; 4] = ["load", "store", "exfill", "exspill"];

/// The names of the ops in one routine of a conAsm listing.
fn ops<'a>(listing: &'a str, routine: &str) -> Vec<&'a str> {
    let (_, rest) =
        listing.split_once(&format!("routine @{routine} {{")).ok_or("no routine").or_fail(routine);
    let lines = rest.lines().skip(1).take_while(|line| *line != "}");
    let code = lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let heads = code.flat_map(str::split_whitespace).filter_map(|word| word.split_once('('));
    heads.map(|(name, _)| name).collect()
}

fn touches_memory(op: &&str) -> bool {
    MEMORY_OPS.iter().any(|name| op.starts_with(name))
}

/// The two routines call nothing else, so what they lack is never executed.
fn passes_three_words_without_memory(sources: &Sources) {
    let (module, job) = (sources.module(), Job::new(&sources.name));
    job.on_member(&module, "silver").assert_prints(&job.natively(&sources.reference()));

    let silver = Specializer::new(Member::builtin("silver").or_fail("silver")).check(true);
    let listing = silver.conasm(&module).or_fail(&sources.name);
    for (routine, calls) in [("use_triple", 1), ("make_triple", 0)] {
        let ops = ops(&listing, routine);
        assert_eq!(ops.iter().filter(|op| op.starts_with("call")).count(), calls, "{routine}: {ops:?}");
        assert!(ops.contains(&"retn") && !ops.iter().any(touches_memory), "{routine}: {ops:?}");
    }
    assert_eq!(ops(&listing, "accumulate").into_iter().filter(touches_memory).count(), 2);
}

fn caller() -> Sources {
    Sources::file(in_repository("tests/c/struct_results/use.c"))
}

#[test]
fn on_silver_a_struct_from_the_same_file_needs_no_load_or_store() {
    passes_three_words_without_memory(&caller().flag("-DONE_FILE"));
}

#[test]
fn on_silver_a_struct_from_another_file_needs_no_load_or_store() {
    let mut sources = caller();
    sources.files.push(in_repository("tests/c/struct_results/make.c"));
    passes_three_words_without_memory(&sources);
}
