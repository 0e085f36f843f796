//! The `bench` command, as calls of the lab.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use millsim::{Member, Specializer};
use millsim_lab::{Bench, Comparison, Report, Results, Suite};

use crate::cc_flags::CcFlags;
use crate::commands::{compiler, member, specializer};
use crate::outputs::{Kind, STANDARD_OUTPUT, keep_apart, protect, write};
use crate::print::{self, Failure};
use crate::sorting::{has_extension, is_source};
use crate::{arguments, no_effect};

const PROGRESS: &str = "{bar:30} {pos}/{len}  {elapsed}  {wide_msg}";

pub fn bench(arguments: &arguments::Bench, flags: &CcFlags) -> Result<(), Failure> {
    let arguments::Bench { inputs, members, json, csv, reporting, .. } = arguments;
    let outputs = || json.iter().chain(csv).chain(&reporting.html);
    outputs().try_for_each(|output| {
        protect(inputs.iter().chain(members).chain(&arguments.baseline), output, Kind::Report)
    })?;
    keep_apart(&[("--json", json), ("--csv", csv), ("--html", &reporting.html)])?;
    reporting.check(&Results::figure_names())?;
    let baseline = arguments.baseline.as_deref().map(Results::open).transpose()?;
    let (bench, suite) = (plan(arguments, flags)?, suite(inputs, &arguments.arguments)?);
    for program in suite.programs.iter().filter(|program| !bench.compiles(program)) {
        no_effect::bench_flags(program, &arguments.tools, flags);
    }
    let results = measure(&bench, &suite)?;

    // Standard output is for one thing only.
    let is_taken = outputs().any(|output| output == Path::new(STANDARD_OUTPUT));
    let show = |text: String| match is_taken {
        true => {
            print::remark(text.trim_end());
            Ok(())
        }
        false => print::output(text),
    };
    show(
        results.members.iter().map(|member| results.table(member).to_string()).collect::<Vec<_>>().join("\n"),
    )?;
    json.iter().try_for_each(|path| write(path, results.to_json()))?;
    csv.iter().try_for_each(|path| write(path, results.to_csv()))?;
    reporting.write(|command| Report::of_bench(&results, command))?;

    let failures = results.rows.iter().filter_map(|row| Some((row, row.failure()?)));
    let mut problems: Vec<String> =
        failures.map(|(row, failure)| format!("`{}` on {}: {failure}", row.program, row.member)).collect();
    if let Some(baseline) = &baseline {
        let comparison = Comparison::new(baseline, &results)?;
        show(format!("\n{}", comparison.table()))?;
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
    let is_suite = |input: &PathBuf| input.extension().is_some_and(|extension| extension == "ron");
    if !arguments.is_empty() && inputs.iter().all(is_suite) {
        return Err(Failure::Usage("a suite gives its programs their arguments, so it takes none".into()));
    }
    let mut suite = if inputs.is_empty() { Suite::builtin() } else { Suite::default() };
    for (index, input) in inputs.iter().enumerate() {
        let word = input.as_os_str();
        let may_be_argument = index > 0 && !is_source(word) && !has_extension(word, &["ron", "mill"]);
        let found = Suite::find(input, arguments).map_err(|error| match may_be_argument {
            true => Failure::Usage(format!("{error}\n  a program's arguments go after `--`")),
            false => error.into(),
        });
        suite.programs.extend(found?.programs);
    }
    Ok(suite)
}

fn plan(arguments: &arguments::Bench, flags: &CcFlags) -> Result<Bench, Failure> {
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
    measure: &arguments::Measure,
    tools: &arguments::Tools,
    flags: &CcFlags,
) -> Result<Bench, Failure> {
    Ok(Bench {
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

fn measure(bench: &Bench, suite: &Suite) -> Result<Results, Failure> {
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
