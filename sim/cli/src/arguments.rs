//! The groups of options that commands share. `cc`'s flags are in [`crate::cc_flags`].

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};
use millsim::{Region, Specializer};

pub const INPUTS: &str =
    "A .c, .rs, .ll, .bc, .gen or .con file, a load module, an archive, or a built-in program";
/// For commands that need a load module, which conAsm cannot give.
pub const MODULE_INPUTS: &str =
    "A .c, .rs, .ll, .bc or .gen file, a load module, an archive, or a built-in program";

pub const DEFAULT_ENGINE: &str = if cfg!(feature = "jit") { "compiled" } else { "step" };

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
    pub environment: Vec<OsString>,
    /// Cycles in a second of the program's clock
    #[arg(long, value_name = "HZ", default_value = "1000000000", value_parser = value_parser!(u64).range(1..))]
    pub clock_hz: u64,
    /// The most memory for the program's data and heap, such as 512M or 3G [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
}

/// A program to run, with all that it needs.
#[derive(Args)]
pub struct Program {
    /// The program's arguments. After a module or a built-in program they need no `--`
    #[arg(value_name = "ARG", last = true)]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub world: World,
    #[command(flatten)]
    pub tools: Tools,
}

/// A machine whose functions are called.
#[derive(Args)]
pub struct Calling {
    #[command(flatten)]
    pub target: Target,
    /// What runs a call: compiled or step
    #[arg(long, default_value = DEFAULT_ENGINE, hide_possible_values = true)]
    pub engine: Engine,
    /// Stop a call after so many cycles
    #[arg(long, value_name = "N", value_parser = cycles)]
    pub max_cycles: Option<u64>,
    #[command(flatten)]
    pub world: World,
    #[command(flatten)]
    pub tools: Tools,
}

/// A number of cycles, which may be written as the summary prints it.
pub fn cycles(text: &str) -> Result<u64, &'static str> {
    text.replace([',', '_'], "").parse().map_err(|_| "it is a whole number, such as 1000000 or 1,000,000")
}

fn size(text: &str) -> Result<u64, &'static str> {
    let (number, unit) =
        text.split_at(text.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let bytes = shift.and_then(|shift| number.parse::<u64>().ok()?.checked_mul(1 << shift));
    bytes.ok_or("it is a whole number of bytes, or of KiB, MiB or GiB as in 64K, 512M or 3G")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("a setting is KEY=VALUE, such as belt=32")?;
    if value.split_once(',').is_some_and(|(_, rest)| rest.contains('=')) {
        return Err("give each setting a `--set` of its own");
    }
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
