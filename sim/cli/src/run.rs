//! `millsim run`.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use millsim::{Ending, Image, Outcome, OutputFile, Profile, Region};

use crate::arguments::{DEFAULT_ENGINE, Engine, INPUTS, Measure, Program, cycles};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::names::is_standard;
use crate::outputs::{Kind, keep_apart, protect, try_out, write};
use crate::{interrupt, no_effect, print, setup};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Run {
    #[arg(value_name = "INPUT", required = true, help = INPUTS)]
    inputs: Vec<PathBuf>,
    #[arg(long, default_value = DEFAULT_ENGINE, help = "What runs the program")]
    engine: Engine,
    /// Stop with status 124 after so many cycles, or operations of the abstract engine
    #[arg(long, value_name = "N", value_parser = cycles)]
    max_cycles: Option<u64>,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
    /// Write the statistics as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write a line of JSON for each instruction; `-` is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["profile", "region"])]
    trace: Option<PathBuf>,
    /// Trace only what issues in these cycles, both included; either may be left out [default: all]
    #[arg(long, value_name = "FIRST..LAST", requires = "trace", value_parser = cycle_range)]
    trace_cycles: Option<Range<u64>>,
    /// Write cycles and stalls by function and line in callgrind's format, and print the top ten
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    measure: Measure,
    #[command(flatten)]
    program: Program,
}

pub fn run(arguments: &Run, flags: &CcFlags) -> Result<ExitCode, Failure> {
    let Run { inputs, program: Program { target, tools, world, arguments: words }, .. } = arguments;
    let (engine, region) = (setup::engine(arguments.engine)?, arguments.measure.region());
    check(arguments)?;
    let compiler = setup::compiler(tools, flags)?.out_of_line(region.into_iter().flat_map(Region::functions));
    let specializer = setup::only_specializer(target, flags)?;
    no_effect::compiler_flags(inputs, tools, flags);
    no_effect::checker(inputs, &target.tuning, arguments.engine);
    let run = setup::conditions(&inputs[0], words, world).stop_when(interrupt::flag());
    let run = arguments.max_cycles.into_iter().fold(run, millsim::Run::max_cycles);
    let run = region.cloned().into_iter().fold(run, millsim::Run::measure);
    let (outcome, profile) = match engine {
        Some(engine) => {
            let image = compiler.image(inputs, &specializer)?;
            simulate(arguments, &run.engine(engine), &image)?
        }
        None => {
            let module = compiler.link(inputs)?;
            interrupt::defer();
            (run.interpret(&module, specializer.member())?, None)
        }
    };
    report(arguments, &outcome, profile.as_ref())?;
    Ok(outcome.ending.status().into())
}

/// Finds slips before any time is spent.
fn check(arguments: &Run) -> Result<(), Failure> {
    let Run { inputs, stats, trace, profile, .. } = arguments;
    for path in stats.iter().chain(trace).chain(profile) {
        protect(inputs.iter().chain(&arguments.program.target.members), path, Kind::Report)?;
        try_out(path)?;
    }
    // The statistics can follow a trace on standard output.
    let trace_file = trace.clone().filter(|path| !is_standard(path));
    keep_apart(&[("--stats", stats), ("--profile", profile), ("--trace", &trace_file)])?;
    let lacking = match arguments.engine {
        Engine::Abstract if trace.is_some() => "instructions to trace",
        Engine::Abstract if profile.is_some() || arguments.measure.region().is_some() => {
            "cycles to profile or measure"
        }
        _ => return Ok(()),
    };
    Err(Failure::Usage(format!("the abstract engine has no {lacking}")))
}

fn simulate(
    arguments: &Run,
    run: &millsim::Run,
    image: &Image,
) -> Result<(Outcome, Option<Profile>), Failure> {
    let cycles = arguments.trace_cycles.clone().unwrap_or(0..u64::MAX);
    // Opening a FIFO waits for its reader, and Ctrl-C has to end that.
    let file = arguments
        .trace
        .as_deref()
        .filter(|path: &&Path| !is_standard(path))
        .map(OutputFile::create)
        .transpose()?;
    interrupt::defer();
    Ok(match file {
        Some(mut file) => {
            let outcome = run.trace(image, cycles, &mut file)?;
            file.finish().map(|()| (outcome, None))?
        }
        None if arguments.trace.is_some() => (run.trace(image, cycles, io::stdout())?, None),
        None if arguments.profile.is_some() => {
            run.profile(image).map(|(outcome, made)| (outcome, Some(made)))?
        }
        None => (run.simulate(image)?, None),
    })
}

fn report(arguments: &Run, outcome: &Outcome, profile: Option<&Profile>) -> Result<(), Failure> {
    match &outcome.ending {
        Ending::Abort(story) | Ending::Fault(story) => print::remark(format_args!("fault: {story}")),
        Ending::Limit => print::remark("stopped at the limit set by --max-cycles"),
        Ending::Interrupted => print::after_interrupt("interrupted; the counts are those so far"),
        _ => {}
    }
    if let Some(region) = arguments.measure.region().filter(|_| outcome.statistics.visits() == Some(0)) {
        print::remark(format_args!(
            "warning: the run never entered the region {region}, so every count is 0"
        ));
    }
    if !arguments.quiet {
        print::remark(&outcome.statistics);
        profile.iter().filter(|profile| profile.cycles() > 0).for_each(print::remark);
    }
    if let Some(path) = &arguments.stats {
        write(path, outcome.statistics.to_json())?;
    }
    if let Some((path, profile)) = arguments.profile.as_ref().zip(profile) {
        write(path, profile.to_callgrind())?;
    }
    Ok(())
}

fn cycle_range(text: &str) -> Result<Range<u64>, &'static str> {
    let bound = |text: &str, open| {
        if text.is_empty() { Some(open) } else { cycles(text).ok() }
    };
    let bounds =
        text.split_once("..").and_then(|(first, last)| Some((bound(first, 0)?, bound(last, u64::MAX)?)));
    let range = bounds
        .filter(|(first, last)| first <= last)
        .map(|(first, last): (u64, u64)| first..last.saturating_add(1));
    range.ok_or("it is two cycles in order, such as 1000..2000")
}
