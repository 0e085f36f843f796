//! The speed of the stepping engine and of the specializer, each beside a peer. See `docs/testing.md`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use millsim::{Compiler, Member, Module, Specializer};
use millsim_module::graph::Inlining;
use millsim_module::link::{self, Input, Roots, Undefined};
use millsim_module::{Operation, file};
use millsim_tests::programs::{
    Job, OrFail, Sources, USUAL_CLANG, checked_image, in_repository, lua, lua_folder, run_tool,
};
use tempfile::TempDir;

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
        let first = job.simulate(&image);
        first.assert_prints(&native);
        group.throughput(Throughput::Elements(first.statistics.ops()));
        group.bench_function(member, |bencher| bencher.iter(|| job.simulate(&image)));
    }
    group.bench_function("native", |bencher| bencher.iter(|| job.natively(&executable)));
    group.finish();
}

fn stepping_engine(criterion: &mut Criterion) {
    for (name, size) in [("sort", 30_000), ("sha512", 512), ("json", 1000)] {
        let sources = Sources::file(in_repository(&format!("programs/c/{name}.c")));
        step(criterion, &sources, &Job::new(name).argument(size));
    }
    step(criterion, &lua(), &Job::new("lua").argument(30).input(include_str!("../lua/workload.lua")));
}

/// LLVM indents an instruction by two spaces, and the further lines of one by more, but for a switch's last.
fn count_instructions(ir: &str) -> u64 {
    let indented = ir.lines().filter_map(|line| line.strip_prefix("  "));
    indented.filter(|line| !line.starts_with([' ', ']'])).count() as u64
}

/// Without the C library, so that the specializer gets only the code that its peer gets.
fn linked_alone(ir: &Path) -> Module {
    let name = ir.display().to_string();
    let unlinked = file::read(&Compiler::new().compile(&[ir]).or_fail(&name).to_bytes()).or_fail(&name);
    let roots = Roots { names: Vec::new(), all_public: true, undefined: Undefined::Fault };
    let mut linked = link::program(&[Input::new(&name, &unlinked)], &[], &roots).or_fail(&name);
    // An undefined function has become one that faults. Inlined, it would cut each of its callers short.
    for function in linked.module.functions_mut() {
        let mut insts = function.blocks.values().flat_map(|block| &block.insts);
        if insts.any(|inst| matches!(inst.operation, Operation::Unsupported(_))) {
            function.inlining = Inlining::Never;
        }
    }
    Module::from_bytes(&file::write(&linked.module), &name).or_fail(&name)
}

/// LLVM's code generator for the host, without the optimizer that comes before it.
fn code_generator() -> (&'static str, Command) {
    let llc = USUAL_CLANG.replace("clang", "llc");
    if Command::new(&llc).arg("--version").output().is_ok() {
        let mut command = Command::new(llc);
        command.args(["-O2", "-filetype=obj"]);
        return ("llc", command);
    }
    let mut command = Command::new(USUAL_CLANG);
    command.args(["-O2", "-c", "-Xclang", "-disable-llvm-passes"]);
    ("clang", command)
}

/// An element is an instruction of LLVM IR.
fn specializer(criterion: &mut Criterion) {
    let folder = TempDir::new().or_fail("a folder for IR");
    // Lua's interpreter is one huge function, and its parser is many small ones.
    for name in ["lvm", "lparser"] {
        let sources = Sources::file(lua_folder().join(name).with_extension("c"));
        let scalar = sources.flag("-fno-vectorize").flag("-fno-slp-vectorize").flag("-fno-unroll-loops");
        let ir = scalar.host_ir(folder.path()).remove(0);
        let module = linked_alone(&ir);
        let mut group = slow_group(criterion, &format!("specialize/{name}"));
        group.throughput(Throughput::Elements(count_instructions(&fs::read_to_string(&ir).or_fail(name))));
        for member in MEMBERS {
            let specializer = Specializer::new(Member::builtin(member).or_fail(member));
            group.bench_function(member, |bencher| bencher.iter(|| specializer.image(&module).or_fail(name)));
        }
        let (peer, mut command) = code_generator();
        command.arg(&ir).arg("-o").arg(ir.with_extension("o"));
        group.bench_function(peer, |bencher| bencher.iter(|| run_tool(&mut command)));
        group.finish();
    }
}

criterion_group!(benches, stepping_engine, specializer);
criterion_main!(benches);
