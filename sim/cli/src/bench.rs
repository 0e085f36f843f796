//! The `bench` command, as calls of the lab.

use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use millsim::{Member, Specializer};
use millsim_lab::{Comparison, Report, Results, Suite};

use crate::arguments::{Measure, Settings, Tools, Tuning, cycles};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::names::{has_extension, is_source};
use crate::report::Reporting;
use crate::setup::{compiler, member, specializer};
use crate::{no_effect, print};

const PROGRESS: &str = "{bar:30} {pos}/{len}  {elapsed}  {wide_msg}";

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Bench {
    /// Suites (.ron), or programs that are each one file or built in [default: the built-in benchmarks]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The arguments of the programs that are not in a suite
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<String>,
    /// tin, copper, silver, gold, or a member file; may be repeated [default: all four]
    #[arg(short, long = "member", value_name = "NAME|FILE.ron")]
    members: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    reporting: Reporting,
    /// Compare with the JSON of an earlier bench, and fail if a program takes more cycles
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How many per cent more cycles are not yet a regression
    #[arg(long, value_name = "PERCENT", default_value = "0", requires = "baseline", value_parser = percent)]
    tolerance: f64,
    /// Fail a run that takes more than so many cycles
    #[arg(long, value_name = "N", value_parser = cycles)]
    max_cycles: Option<u64>,
    #[command(flatten)]
    measure: Measure,
    #[command(flatten)]
    tools: Tools,
}

pub fn bench(arguments: &Bench, flags: &CcFlags) -> Result<(), Failure> {
    let Bench { inputs, members, reporting, .. } = arguments;
    reporting.protect(inputs.iter().chain(members).chain(&arguments.baseline))?;
    reporting.check_figures(&Results::figure_names())?;
    let baseline = arguments.baseline.as_deref().map(Results::open).transpose()?;
    let (bench, suite) = (plan(arguments, flags)?, suite(inputs, &arguments.arguments)?);
    for program in suite.programs.iter().filter(|program| !bench.compiles(program)) {
        no_effect::bench_flags(program, &arguments.tools, flags);
    }
    reporting.try_out()?;
    let results = measure(&bench, &suite)?;

    let tables: Vec<String> =
        results.members.iter().map(|member| results.table(member).to_string()).collect();
    reporting.show(&tables.join("\n"))?;
    reporting.write(
        || results.to_json(),
        || results.to_csv(),
        |command| Report::of_bench(&results, command),
    )?;

    let failures = results.rows.iter().filter_map(|row| Some((row, row.failure()?)));
    let mut problems: Vec<String> =
        failures.map(|(row, failure)| format!("`{}` on {}: {failure}", row.program, row.member)).collect();
    if let Some(baseline) = &baseline {
        let comparison = Comparison::new(baseline, &results)?;
        reporting.show(&format!("\n{}", comparison.table()))?;
        for rows in comparison.unmatched.chunk_by(|a, b| a.member == b.member) {
            let names: Vec<String> = rows.iter().map(|row| format!("`{}`", row.program)).collect();
            let (names, member) = (names.join(", "), &rows[0].member);
            print::remark(format_args!("note: the baseline has no figures for {names} on {member}"));
        }
        problems.extend(
            comparison.regressions(arguments.tolerance).map(|slower| format!("regression: {slower}")),
        );
    }
    problems.iter().for_each(print::remark);
    match problems.len() {
        0 => Ok(()),
        bad => Err(Failure::Bench { bad, runs: results.rows.len() }),
    }
}

pub fn suite(inputs: &[PathBuf], arguments: &[String]) -> Result<Suite, Failure> {
    let is_suite = |input: &PathBuf| has_extension(input, &["ron"]);
    if !arguments.is_empty() && inputs.iter().all(is_suite) {
        return Err(Failure::Usage("a suite gives its programs their arguments, so it takes none".into()));
    }
    let mut suite = if inputs.is_empty() { Suite::builtin() } else { Suite::default() };
    for (index, input) in inputs.iter().enumerate() {
        let may_be_argument = index > 0 && !is_source(input) && !has_extension(input, &["ron", "mill"]);
        let found = Suite::find(input, arguments).map_err(|error| match may_be_argument {
            true => Failure::Usage(format!("{error}\n  a program's arguments go after `--`")),
            false => error.into(),
        });
        suite.programs.extend(found?.programs);
    }
    Ok(suite)
}

fn plan(arguments: &Bench, flags: &CcFlags) -> Result<millsim_lab::Bench, Failure> {
    let all: Vec<PathBuf> = Member::BUILTIN.iter().map(PathBuf::from).collect();
    let names = if arguments.members.is_empty() { &all } else { &arguments.members };
    let specializers =
        names.iter().map(|name| specializer(member(name, &arguments.settings)?, &arguments.tuning, flags));
    on(
        specializers.collect::<Result<_, _>>()?,
        arguments.max_cycles,
        &arguments.measure,
        &arguments.tools,
        flags,
    )
}

pub fn on(
    specializers: Vec<Specializer>,
    max_cycles: Option<u64>,
    measure: &Measure,
    tools: &Tools,
    flags: &CcFlags,
) -> Result<millsim_lab::Bench, Failure> {
    Ok(millsim_lab::Bench {
        compiler: compiler(tools, flags)?,
        specializers,
        // `-Os` alone is for the specializer, and should not call for a clang.
        recompile: measure.region().is_some()
            || tools.vector_bytes.is_some()
            || flags.for_clang.iter().any(|flag| flag != "-Os"),
        max_cycles,
        region: measure.region().cloned(),
    })
}

fn measure(bench: &millsim_lab::Bench, suite: &Suite) -> Result<Results, Failure> {
    let style = ProgressStyle::with_template(PROGRESS).expect("the template is well formed");
    let bar = ProgressBar::new(bench.row_count(suite) as u64).with_style(style).with_message("compiling");
    bar.tick();
    let results = bench.run(suite, |row| {
        bar.set_message(format!("{} on {}", row.program.escape_debug(), row.member));
        bar.inc(1);
    });
    bar.finish_and_clear();
    Ok(results?)
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|percent| *percent >= 0.0).ok_or("it is a number from 0 up, such as 2.5")
}
