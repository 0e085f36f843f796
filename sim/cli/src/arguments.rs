//! The commands and their own options. `cc`'s flags are in [`crate::cc_flags`].

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use millsim::{Region, Specializer};

const INPUTS: &str =
    "A .c, .rs, .ll, .bc, .gen or .con file, a load module, an archive, or a built-in program";

const CC_FLAGS: &str =
    "It also takes cc's flags: -I, -D, -U, -O, -std, -W..., -f..., -include, -isystem, -L, -l and so on.";

/// Runs compiled programs on simulated members of the Mill CPU family.
#[derive(Parser)]
#[command(name = "millsim", version, propagate_version = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile, specialize and simulate a program
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim run hello
  millsim run -m gold main.c util.c -- input.txt
  millsim run --profile callgrind.out --measure solve main.c
  millsim run --set belt=32 --stats sort.json sort 1000"))]
    Run(Run),
    /// Call one function with values, and print its results
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim call f.c --function gcd -- 12 18
  millsim call f.c --function sort -m gold -- '&[3, 1, 2]' 3
  millsim call f.c --function describe -- '{{x = 1, y = 2}}' 'out[64]'"))]
    Call(crate::call::Call),
    /// Call functions, and define new ones in C or genAsm, on a machine that keeps its memory
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim repl
  millsim repl -m gold f.c
  echo 'gcd(12, 18)' | millsim repl f.c"))]
    Repl(crate::repl::Repl),
    /// Step through a program, forwards and backwards; with no input, take a guided tour
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim debug
  millsim debug -Og main.c -- input.txt
  millsim debug -m gold --script commands.txt sort"))]
    Debug(Debug),
    /// Make a load module, as cc makes an executable
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim cc main.c util.c -o program.mill
  millsim cc -S main.c -o -
  make CC='millsim cc'"))]
    Cc(Cc),
    /// Store a member's image in a load module, or print its conAsm
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim specialize -m gold program.mill
  millsim specialize -S -m tin main.c
  millsim specialize --explain -m gold main.c"))]
    Specialize(Specialize),
    /// List what a load module holds, link it, or replace or clone a function in it
    #[command(subcommand)]
    Module(crate::module::Command),
    /// Run a suite of programs on some members, check them, and print what they cost
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim bench --json before.json
  millsim bench --baseline before.json --no pipeline
  millsim bench -m tin -m gold main.c -- 1000
  millsim bench --csv results.csv suite.ron"))]
    Bench(Bench),
    /// Run programs on every combination of some of a member's fields, here or on a cluster
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim sweep --vary belt=8,16,32 --vary scratchpad=0..256:64 --csv belt.csv
  millsim sweep -m gold --vary exu.slots=2..8 main.c -- 1000
  millsim sweep --vary d1.kib=4..64:x2 --slurm --sbatch '-p short --time=30' suite.ron"))]
    Sweep(crate::sweep::Sweep),
    #[command(hide = true)]
    SweepTask(crate::sweep::Task),
    /// List the built-in members, or print one as RON
    Members(Members),
    /// List the built-in programs, or print one's source
    Examples(Examples),
}

#[derive(Args)]
pub struct Tools {
    /// The clang to compile C with [default: MILLSIM_CLANG, or the first on the PATH that can target wasm64]
    #[arg(long, value_name = "PATH")]
    pub clang: Option<PathBuf>,
    /// The edition of Rust sources [default: 2021]
    #[arg(long, value_name = "YEAR")]
    pub edition: Option<String>,
    /// Vectorize for 8, 16, 32 or 64 bytes; 0 turns the vectorizers off [default: 16]
    #[arg(long, value_name = "N")]
    pub vector_bytes: Option<u32>,
    /// Keep a function whole and out of its callers, so that it can be replaced; may be repeated
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub replaceable: Vec<String>,
}

#[derive(Args)]
pub struct Settings {
    /// Change one field of the member, such as belt=32; `millsim members --keys` lists them
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Target {
    /// tin, copper, silver, gold, or a member file
    // A list, so that a second member is refused and does not silently replace the first.
    #[arg(short, long = "member", value_name = "NAME|FILE.ron", default_value = "silver")]
    pub members: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub tuning: Tuning,
}

/// `-Os` belongs here too, but is among `cc`'s flags.
#[derive(Args)]
pub struct Tuning {
    /// Prove the specializer's output right with the independent checker
    #[arg(long)]
    pub check: bool,
    /// Turn off some of the specializer's transformations
    #[arg(long = "no", value_name = "TRANSFORMATION,...", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Specializer::transformations()))]
    pub off: Vec<String>,
    /// The heuristic that orders ready ops; the first is the default
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Specializer::schedulers()))]
    pub scheduler: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// Cycle-accurate; translates hot code to the host's
    Compiled,
    /// The same cycles, one instruction at a time
    Step,
    /// Runs the load module itself, with no member and no cycles
    Abstract,
    #[value(hide = true)]
    Eager,
}

impl Engine {
    pub fn cycle_accurate(self) -> Option<millsim::Engine> {
        match self {
            Self::Compiled => Some(millsim::Engine::Compiled),
            Self::Step => Some(millsim::Engine::Step),
            Self::Eager => Some(millsim::Engine::Eager),
            Self::Abstract => None,
        }
    }
}

/// The part of a run that counts.
#[derive(Args)]
pub struct Measure {
    /// Count only what happens in calls of FUNCTION, which is kept out of line
    #[arg(long, value_name = "FUNCTION", group = "region", value_parser = function_region)]
    measure: Option<Region>,
    /// Count only from each entry of the function START to the next entry of STOP; both are kept out of line
    #[arg(long, value_name = "START,STOP", group = "region", value_parser = region_between)]
    measure_between: Option<Region>,
}

impl Measure {
    pub fn region(&self) -> Option<&Region> {
        self.measure.as_ref().or(self.measure_between.as_ref())
    }
}

/// What a program can reach.
#[derive(Args)]
pub struct World {
    /// Let the program use files below DIR, as it may below the current directory
    #[arg(long = "dir", value_name = "DIR")]
    pub directories: Vec<PathBuf>,
    /// Give the program a variable; NAME alone passes on millsim's own
    #[arg(long = "env", value_name = "NAME[=VALUE]")]
    pub environment: Vec<String>,
    /// Cycles in a second of the program's clock
    #[arg(long, value_name = "HZ", default_value = "1000000000", value_parser = value_parser!(u64).range(1..))]
    pub clock_hz: u64,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Debug {
    #[arg(value_name = "INPUT", help = INPUTS)]
    pub inputs: Vec<PathBuf>,
    /// The program's arguments. After a module or a built-in program they need no `--`
    #[arg(value_name = "ARG", last = true)]
    pub arguments: Vec<OsString>,
    /// Run the commands in FILE, with no screen; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Look for source files in DIR too
    #[arg(long = "source-dir", value_name = "DIR")]
    pub source_folders: Vec<PathBuf>,
    #[command(flatten)]
    pub target: Target,
    #[arg(
        long,
        default_value = "compiled",
        help = "What runs the long moves: compiled or step",
        hide_possible_values = true
    )]
    pub engine: Engine,
    #[command(flatten)]
    pub world: World,
    #[command(flatten)]
    pub tools: Tools,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Run {
    #[arg(value_name = "INPUT", required = true, help = INPUTS)]
    pub inputs: Vec<PathBuf>,
    /// The program's arguments. After a module or a built-in program they need no `--`
    #[arg(value_name = "ARG", last = true)]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub target: Target,
    #[arg(long, default_value = "compiled", help = "What runs the program")]
    pub engine: Engine,
    /// Stop with status 124 after so many cycles, or operations of the abstract engine
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// Print no summary
    #[arg(short, long)]
    pub quiet: bool,
    /// Write the statistics as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Write a line of JSON for each instruction; `-` is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["profile", "region"])]
    pub trace: Option<PathBuf>,
    /// Trace only what issues in these cycles, both included; either may be left out [default: all]
    #[arg(long, value_name = "FIRST..LAST", requires = "trace", value_parser = cycle_range)]
    pub trace_cycles: Option<Range<u64>>,
    /// Write cycles and stalls by function and line in callgrind's format, and print the top ten
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub measure: Measure,
    #[command(flatten)]
    pub world: World,
    #[command(flatten)]
    pub tools: Tools,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Cc {
    /// A .c, .rs, .ll, .bc or .gen file, a load module, an archive, or a built-in program
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// Where to write; `-` is standard output [default: a.out, NAME.o with -c, NAME.gen with -S]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Do not link
    #[arg(short = 'c')]
    pub compile_only: bool,
    /// Do not link, and write genAsm
    #[arg(short = 'S')]
    pub genasm: bool,
    /// Only preprocess
    #[arg(short = 'E')]
    pub preprocess: bool,
    #[command(flatten)]
    pub tools: Tools,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Specialize {
    #[arg(value_name = "INPUT", required = true, help = INPUTS)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub target: Target,
    /// Print conAsm, and store nothing
    #[arg(short = 'S', group = "text")]
    pub conasm: bool,
    /// Print how each of the program's own loops was scheduled and what limits it, and store nothing
    #[arg(long, group = "text")]
    pub explain: bool,
    /// Like --explain, with the loops of the C library and the emulation routines too
    #[arg(long, group = "text")]
    pub explain_all: bool,
    /// Print the code as a pass leaves it, and store nothing; after `pipeline`, only functions with a pipelined loop
    #[arg(long, group = "text", value_name = "PASS")]
    #[arg(value_parser = PossibleValuesParser::new(Specializer::passes()))]
    pub dump_after: Option<String>,
    /// Where to write [default: the module itself, or standard output for text]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub tools: Tools,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Bench {
    /// Suites (.ron), or programs that are each one file or built in [default: the built-in benchmarks]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The arguments of the programs that are not in a suite
    #[arg(value_name = "ARG", last = true)]
    pub arguments: Vec<String>,
    /// tin, copper, silver, gold, or a member file; may be repeated [default: all four]
    #[arg(short, long = "member", value_name = "NAME|FILE.ron")]
    pub members: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub tuning: Tuning,
    /// Write the results as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the results as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub reporting: crate::report::Reporting,
    /// Compare with the JSON of an earlier bench, and fail if a program takes more cycles
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// How many per cent more cycles are not yet a regression
    #[arg(long, value_name = "PERCENT", default_value = "0", requires = "baseline", value_parser = percent)]
    pub tolerance: f64,
    /// Fail a run that takes more than so many cycles
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    #[command(flatten)]
    pub measure: Measure,
    #[command(flatten)]
    pub tools: Tools,
}

#[derive(Args)]
pub struct Members {
    /// tin, copper, silver, gold, or a member file
    #[arg(value_name = "NAME|FILE.ron")]
    pub member: Option<PathBuf>,
    /// List the keys that --set takes
    #[arg(long, conflicts_with_all = ["member", "settings"])]
    pub keys: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Examples {
    /// The program whose source to print
    pub name: Option<String>,
    /// Write the source to a file instead
    #[arg(short, value_name = "FILE", requires = "name")]
    pub output: Option<PathBuf>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|percent| *percent >= 0.0).ok_or("it is a number from 0 up, such as 2.5")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("a setting is KEY=VALUE, such as belt=32")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn function_region(text: &str) -> Result<Region, &'static str> {
    if text.contains(',') {
        return Err("it is one function's name; --measure-between takes START,STOP");
    }
    (!text.is_empty()).then(|| Region::Function(text.into())).ok_or("it is a function's name, such as main")
}

fn region_between(text: &str) -> Result<Region, &'static str> {
    match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [start, stop] if !start.is_empty() && !stop.is_empty() => {
            Ok(Region::Between(start.into(), stop.into()))
        }
        _ => Err("it is two functions' names, such as begin_work,end_work"),
    }
}

fn cycle_range(text: &str) -> Result<Range<u64>, &'static str> {
    let bound = |text: &str, open| {
        if text.is_empty() { Some(open) } else { text.replace([',', '_'], "").parse().ok() }
    };
    let bounds =
        text.split_once("..").and_then(|(first, last)| Some((bound(first, 0)?, bound(last, u64::MAX)?)));
    let range = bounds
        .filter(|(first, last)| first <= last)
        .map(|(first, last): (u64, u64)| first..last.saturating_add(1));
    range.ok_or("it is two cycles in order, such as 1000..2000")
}
