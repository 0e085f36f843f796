//! The compiled engine's speed on Silver, beside qemu's, the host's and the stepper's. See `docs/testing.md`.

mod backwards;
mod peers;
mod simulation;
mod workloads;

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::time::Instant;

use millsim::Engine;
use millsim_tests::programs::{OrFail, Printed};

use crate::peers::{Peer, QEMU};
use crate::simulation::Measured;
use crate::workloads::{Kind, WORKLOADS, Workload};

/// As in the `millsim` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each time is the shortest of so many. The sides take turns, so that they meet the same noise.
const LONG_ROUNDS: usize = 2;
const SHORT_ROUNDS: usize = 9;
/// The arguments that choose one table.
const TABLES: [&str; 3] = ["long", "short", "debugger"];

struct Program {
    workload: &'static Workload,
    module: PathBuf,
}

struct Finished {
    printed: Printed,
    error: String,
    seconds: f64,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("engines")
}

impl Program {
    fn build(workload: &'static Workload) -> Self {
        eprintln!("building {}", workload.name);
        let module = folder().join(workload.name).with_extension("mill");
        simulation::build(&workload.sources(), &module);
        Self { workload, module }
    }

    fn run(&self, mut command: Command, size: u32) -> Finished {
        let input = self.module.with_extension("input");
        fs::write(&input, self.workload.input(size)).or_fail(input.display());
        command.arg(size.to_string()).stdin(File::open(&input).or_fail(input.display()));
        let (subject, start) = (format!("{command:?}"), Instant::now());
        let ran = command.output().or_fail(&subject);
        let (seconds, error) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&ran.stderr).into());
        assert!(ran.status.success(), "{subject}: {}\n{error}", ran.status);
        Finished { printed: Printed { subject, output: ran.stdout }, error, seconds }
    }

    fn simulate(&self, engine: Engine, size: u32) -> (Printed, Measured) {
        let finished = self.run(simulation::command(&self.module, engine), size);
        (finished.printed, Measured::read(&finished.error))
    }

    /// Prints a row, and gives our time over qemu's and over the host's.
    fn against_peers(&self) -> [f64; 2] {
        let Workload { name, size, .. } = *self.workload;
        let [for_host, for_qemu] =
            [Peer::Native, Peer::Riscv].map(|peer| peer.build(&self.workload.sources(), &folder()));
        let ([mut native, mut qemu, mut ours], mut cycles, mut peak_kib) = ([f64::INFINITY; 3], 0, None);
        for _ in 0..LONG_ROUNDS {
            let mut emulator = Command::new(QEMU);
            emulator.arg(&for_qemu);
            let [on_host, on_qemu] = [Command::new(&for_host), emulator].map(|peer| self.run(peer, size));
            let (printed, measured) = self.simulate(Engine::Compiled, size);
            on_qemu.printed.assert_is(&on_host.printed.output);
            printed.assert_is(&on_host.printed.output);
            (native, qemu) = (native.min(on_host.seconds), qemu.min(on_qemu.seconds));
            (ours, cycles) = (ours.min(measured.seconds), measured.cycles);
            peak_kib = peak_kib.max(measured.peak_kib);
        }
        let (over_qemu, over_native, rate) = (ours / qemu, ours / native, cycles as f64 / ours / 1e6);
        let peak = peak_kib.map_or("?".into(), |kib| kib.div_ceil(1024).to_string());
        println!(
            "| {name:9} | {size:9} | {native:8.3} | {qemu:6.3} | {ours:6.3} | {over_qemu:6.2} | {over_native:8.1} | \
             {rate:9.0} | {peak:>8} |"
        );
        [over_qemu, over_native]
    }

    /// The shortest times of the stepper and of the compiled engine.
    fn against_stepper(&self, size: u32) -> [f64; 2] {
        let mut shortest = [f64::INFINITY; 2];
        for _ in 0..SHORT_ROUNDS {
            let [(expected, step), (printed, compiled)] =
                [Engine::Step, Engine::Compiled].map(|engine| self.simulate(engine, size));
            printed.assert_is(&expected.output);
            assert_eq!(compiled.cycles, step.cycles, "{}: the engines' cycles differ", printed.subject);
            shortest = [shortest[0].min(step.seconds), shortest[1].min(compiled.seconds)];
        }
        shortest
    }
}

fn long_runs(programs: &[Program]) {
    for (kind, title) in
        [(Kind::Integer, "Integer benchmarks"), (Kind::Application, "Applications"), (Kind::Float, "Floats")]
    {
        let programs: Vec<_> = programs.iter().filter(|program| program.workload.kind == kind).collect();
        if programs.is_empty() {
            continue;
        }
        println!("\n{title}\n");
        println!(
            "| Program   |      Size | Native s | qemu s | Ours s | / qemu | / native | Mcycles/s | Peak MiB |"
        );
        println!(
            "|-----------|----------:|---------:|-------:|-------:|-------:|---------:|----------:|---------:|"
        );
        let ratios: Vec<_> = programs.iter().map(|program| program.against_peers()).collect();
        let mean =
            |peer: usize| (ratios.iter().map(|row| row[peer].ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\nGeometric mean: {:.2} times qemu's time, {:.1} times native.", mean(0), mean(1));
    }
}

fn short_runs(programs: &[Program]) {
    println!("\nShort runs: the compiled engine's time over the stepper's, and the stepper's time\n");
    println!("| Program   | {:>17} | {:>17} | {:>17} |", "A tenth", "Default size", "Ten times");
    println!("|-----------|{}", "------------------:|".repeat(3));
    let mut worst = 0.0;
    for program in programs {
        let cells = program.workload.short_sizes.map(|size| {
            let [step, compiled] = program.against_stepper(size);
            worst = f64::max(worst, compiled / step);
            format!("{:.2} of {:6.1} ms", compiled / step, step * 1e3)
        });
        println!("| {:9} | {} |", program.workload.name, cells.join(" | "));
    }
    println!("\nThe worst is {worst:.2}.");
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, module, engine, rest @ ..] = &arguments[..]
        && flag == simulation::FLAG
    {
        return simulation::main(Path::new(module), engine, rest);
    }
    if let [flag, module] = &arguments[..]
        && flag == backwards::FLAG
    {
        return backwards::main(Path::new(module));
    }
    // Cargo passes `--bench` unless it is only testing.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let words = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    let (tables, names): (Vec<_>, Vec<_>) = words.partition(|word| TABLES.contains(word));
    let known: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).chain(TABLES).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        eprintln!("error: `{name}` is no program or table; choose among {}", known.join(", "));
        exit(2);
    }
    let [long, short, debugger] = TABLES.map(|table| tables.is_empty() || tables.contains(&table));
    if long {
        peers::require_tools();
    }
    fs::create_dir_all(folder()).or_fail(folder().display());
    let chosen = WORKLOADS.iter().filter(|workload| names.is_empty() || names.contains(&workload.name));
    let chosen = chosen.filter(|workload| long || short || workload.name == "lua");
    let programs: Vec<_> = chosen.map(Program::build).collect();
    if long {
        long_runs(&programs);
    }
    if short {
        short_runs(&programs);
    }
    if let Some(lua) = programs.iter().find(|program| debugger && program.workload.name == "lua") {
        let mut command = Command::new(env::current_exe().or_fail("the benchmark's own path"));
        assert!(command.arg(backwards::FLAG).arg(&lua.module).status().or_fail("the debugger").success());
    }
}
