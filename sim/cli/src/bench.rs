//! The `bench` command, as calls of the lab.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use millsim::Member;
use millsim_lab::{Bench, Comparison, Results, Suite};

use crate::arguments;
use crate::cc_flags::CcFlags;
use crate::commands::{STANDARD_OUTPUT, compiler, member, protect, specializer, write};
use crate::print::{self, Failure};

const PROGRESS: &str = "{bar:30} {pos}/{len}  {elapsed}  {wide_msg}";

pub fn bench(arguments: &arguments::Bench, flags: &CcFlags) -> Result<(), Failure> {
    let arguments::Bench { inputs, members, json, csv, .. } = arguments;
    let outputs = || json.iter().chain(csv);
    outputs()
        .try_for_each(|output| protect(inputs.iter().chain(members).chain(&arguments.baseline), output))?;
    let baseline = arguments.baseline.as_deref().map(Results::open).transpose()?;
    let results = measure(&plan(arguments, flags)?, &suite(arguments)?)?;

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

    let failures = results.rows.iter().filter_map(|row| Some((row, row.failure()?)));
    let mut problems: Vec<String> =
        failures.map(|(row, failure)| format!("`{}` on {}: {failure}", row.program, row.member)).collect();
    if let Some(baseline) = &baseline {
        let comparison = Comparison::new(baseline, &results)?;
        show(format!("\n{}", comparison.table()))?;
        if comparison.unmatched > 0 {
            print::remark(format_args!("note: the baseline lacks {} of these rows", comparison.unmatched));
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

fn suite(arguments: &arguments::Bench) -> Result<Suite, Failure> {
    let is_suite = |input: &PathBuf| input.extension().is_some_and(|extension| extension == "ron");
    if !arguments.arguments.is_empty() && arguments.inputs.iter().all(is_suite) {
        return Err(Failure::Usage("a suite gives its programs their arguments, so it takes none".into()));
    }
    let mut suite = if arguments.inputs.is_empty() { Suite::builtin() } else { Suite::default() };
    for input in &arguments.inputs {
        suite.programs.extend(Suite::find(input, &arguments.arguments)?.programs);
    }
    Ok(suite)
}

fn plan(arguments: &arguments::Bench, flags: &CcFlags) -> Result<Bench, Failure> {
    let all: Vec<PathBuf> = Member::BUILTIN.iter().map(PathBuf::from).collect();
    let names = if arguments.members.is_empty() { &all } else { &arguments.members };
    let specializers =
        names.iter().map(|name| specializer(member(name, &arguments.settings)?, &arguments.tuning, flags));
    Ok(Bench {
        compiler: compiler(&arguments.tools, flags)?,
        specializers: specializers.collect::<Result<_, _>>()?,
        // `-Os` alone is for the specializer, and should not call for a clang.
        recompile: arguments.tools.vector_bytes.is_some() || flags.for_clang.iter().any(|flag| flag != "-Os"),
        max_cycles: arguments.max_cycles,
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
