//! How time and memory grow with the input, along the whole path from LLVM IR to a run. See `docs/testing.md`.

mod inputs;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use millsim::{Compiler, Ending, Member, Module, Run, Specializer};
use millsim_tests::programs::{OrFail, peak_kib, run_tool};
use tempfile::TempDir;

use crate::inputs::{INPUTS, Input};

/// As in the `millsim` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The first argument of a process that is to take one file along the path. Its memory is then its own.
const FLAG: &str = "--whole-path";
/// Each figure is the least of so many. The sizes take turns, so that they meet the same noise.
const ROUNDS: usize = 3;

/// Each form is dropped once the next is made, as it would be between commands. Prints the seconds and the peak.
fn whole_path(file: &Path) {
    let (name, compiler, start) = (&file.display().to_string(), Compiler::new(), Instant::now());
    let text = compiler.compile(&[file]).or_fail(name).to_genasm();
    let bytes = Module::from_genasm(&{ text }, name).or_fail(name).to_bytes();
    let unlinked = Module::from_bytes(&{ bytes }, name).or_fail(name);
    let program = compiler.link_modules(&[(name, &{ unlinked })]).or_fail(name);
    for member in ["tin", "gold"] {
        let image = Specializer::new(Member::builtin(member).or_fail(member)).image(&program).or_fail(name);
        assert_eq!(Run::new(name).simulate(&image).or_fail(name).ending, Ending::Exit(0), "{name}");
    }
    let peak = peak_kib().map_or(f64::NAN, |kib| kib as f64 / 1024.0);
    println!("{} {peak}", start.elapsed().as_secs_f64());
}

/// Seconds and MiB.
fn measure(file: &Path) -> [f64; 2] {
    let mut command = Command::new(env::current_exe().or_fail("the benchmark's own path"));
    let report = String::from_utf8(run_tool(command.arg(FLAG).arg(file))).or_fail(file.display());
    let mut figures = report.split_whitespace();
    [(); 2].map(|()| figures.next().unwrap_or_default().parse().or_fail(&report))
}

fn print_row(&Input { name, size, make }: &Input) {
    let folder = TempDir::new().or_fail("a folder for IR");
    let files = [size, 10 * size].map(|size| {
        let file = folder.path().join(format!("{name}-{size}.ll"));
        fs::write(&file, make(size)).or_fail(file.display());
        file
    });
    let mut least = [[f64::NAN; 2]; 2];
    for _ in 0..ROUNDS {
        for (least, file) in least.iter_mut().zip(&files) {
            let [seconds, peak] = measure(file);
            *least = [least[0].min(seconds), least[1].min(peak)];
        }
    }
    let [[seconds, peak], [more_seconds, higher_peak]] = least;
    println!(
        "| {name:11} | {size:8} | {seconds:6.3} | {more_seconds:9.3} | {:5.1} | {peak:8.0} | {higher_peak:11.0} | {:5.1} |",
        more_seconds / seconds,
        higher_peak / peak
    );
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, file] = &arguments[..]
        && flag == FLAG
    {
        return whole_path(Path::new(file));
    }
    // Cargo passes `--bench` unless it is only testing.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let filters: Vec<&String> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
    println!("| Input       |        N | s at N | s at 10 N | Ratio | MiB at N | MiB at 10 N | Ratio |");
    println!("|-------------|---------:|-------:|----------:|------:|---------:|------------:|------:|");
    let is_chosen =
        |input: &&Input| filters.is_empty() || filters.iter().any(|word| input.name.contains(*word));
    INPUTS.iter().filter(is_chosen).for_each(print_row);
}
