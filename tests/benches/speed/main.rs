//! The speed of the stepping engine and of the specializer, each beside a peer. See `docs/testing.md`.

mod specializer;

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use millsim::Engine;
use millsim_tests::programs::{Job, Sources, checked_image, in_repository, lua};

/// As in the `millsim` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MEMBERS: [&str; 2] = ["tin", "gold"];

fn slow_group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).sampling_mode(SamplingMode::Flat).warm_up_time(Duration::from_millis(500));
    group
}

/// An element is an op. The host does the work of Gold's ops, so it is credited with those.
fn step(criterion: &mut Criterion, sources: &Sources, job: &Job) {
    let (executable, module) = (sources.native(), sources.module());
    let native = job.natively(&executable);
    let mut group = slow_group(criterion, &format!("step/{}", sources.name));
    for member in MEMBERS {
        let image = checked_image(&sources.name, &module, member);
        let first = job.simulate_with(&image, Engine::Step);
        first.assert_prints(&native);
        group.throughput(Throughput::Elements(first.statistics.ops()));
        group.bench_function(member, |bencher| bencher.iter(|| job.simulate_with(&image, Engine::Step)));
    }
    group.bench_function("native", |bencher| bencher.iter(|| job.natively(&executable)));
    group.finish();
}

fn stepping_engine(criterion: &mut Criterion) {
    for (name, size) in [("sort", 30_000), ("sha512", 512), ("json", 1000)] {
        let sources = Sources::file(in_repository(&format!("programs/c/{name}.c")));
        step(criterion, &sources, &Job::new(name).argument(size));
    }
    step(criterion, &lua(), &Job::new("lua").argument(30).input(include_str!("../../lua/workload.lua")));
}

criterion_group!(benches, stepping_engine, specializer::against_llvm, specializer::scaling);
criterion_main!(benches);
