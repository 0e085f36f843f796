//! The C programs of `programs/`.

use std::sync::LazyLock;

use millsim::{Compiler, Example, Member, Module};
use millsim_tests::programs::{Job, OrFail, Printed, Sources, in_repository, long_tests};

use crate::members_in_turn;

/// Sizes that take a fraction of a second. A program that is not listed runs at its default size.
const SMALL_SIZES: &[(&str, u32)] = &[
    ("crc", 4),
    ("fft", 1),
    ("graph", 400),
    ("hashmap", 800),
    ("json", 15),
    ("lz", 3),
    ("matmul", 16),
    ("nbody", 20),
    ("queens", 7),
    ("recursion", 1),
    ("regex", 15),
    ("sha512", 6),
    ("sieve", 30_000),
    ("sort", 500),
    ("tree", 800),
    ("vm", 30),
];

struct Benchmark {
    example: Example,
    sources: Sources,
    job: Job,
    native: Printed,
    native_at_default_size: Printed,
}

static BENCHMARKS: LazyLock<Vec<Benchmark>> = LazyLock::new(|| {
    // What uses <mill.h> is a demonstration, and cannot be built natively.
    let is_portable =
        |example: &Example| example.file_name().ends_with(".c") && !example.source().contains("<mill.h>");
    Example::all().filter(is_portable).map(Benchmark::new).collect()
});

impl Benchmark {
    fn new(example: Example) -> Self {
        let sources = Sources::file(in_repository("programs/c").join(example.file_name()));
        let executable = sources.reference();
        let mut job = Job::new(example.name()).input(example.input());
        let native_at_default_size = job.natively(&executable);
        if let Some((_, size)) = SMALL_SIZES.iter().find(|(name, _)| *name == example.name() && !long_tests())
        {
            job = job.argument(size);
        }
        Self { example, sources, native: job.natively(&executable), job, native_at_default_size }
    }

    fn prebuilt(&self) -> Module {
        Compiler::new().link(&[self.example.name()]).or_fail(self.example.name())
    }
}

fn all_work_when_built_by(first_turn: usize, build: impl Fn(&Sources) -> Module) {
    let stride = if long_tests() { 1 } else { 2 };
    for (turn, benchmark) in (first_turn..).zip(BENCHMARKS.iter().skip(first_turn % stride).step_by(stride)) {
        let module = build(&benchmark.sources);
        for member in members_in_turn(turn) {
            benchmark.job.on_member(&module, member).assert_prints(&benchmark.native);
        }
    }
}

#[test]
fn the_expected_outputs_are_the_native_ones() {
    assert!(BENCHMARKS.len() > 12);
    for benchmark in &*BENCHMARKS {
        benchmark.native_at_default_size.assert_is(benchmark.example.expected_output());
    }
}

#[test]
fn the_abstract_interpreter_prints_the_native_output() {
    for benchmark in &*BENCHMARKS {
        benchmark.job.interpret(&benchmark.prebuilt()).assert_is(&benchmark.native.output);
    }
}

#[test]
fn every_member_prints_the_native_output_and_gold_beats_tin() {
    assert_eq!(Member::BUILTIN, ["tin", "copper", "silver", "gold"]);
    for (turn, benchmark) in BENCHMARKS.iter().enumerate() {
        let module = benchmark.prebuilt();
        let cycles_on = |member: &&str| {
            let job = benchmark.job.clone().eager_if(members_in_turn(turn).contains(member));
            let run = job.on_member(&module, member);
            run.assert_prints(&benchmark.native);
            run.statistics.cycles()
        };
        let cycles: Vec<_> = Member::BUILTIN.iter().map(cycles_on).collect();
        assert!(cycles.last() < cycles.first(), "{}, from Tin to Gold: {cycles:?}", benchmark.example.name());
    }
}

#[test]
fn they_work_from_clang_14() {
    all_work_when_built_by(0, |sources| sources.module_from("clang-14"));
}

#[test]
fn they_work_from_clang_19() {
    all_work_when_built_by(1, |sources| sources.module_from("clang-19"));
}

#[test]
fn they_work_from_clang_22() {
    all_work_when_built_by(2, |sources| sources.module_from("clang-22"));
}

#[test]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), ignore = "needs x86-64 Linux's headers")]
fn they_work_from_ir_for_x86_64() {
    all_work_when_built_by(3, Sources::module_from_host_ir);
}
