//! The `sweep` command, as calls of the lab.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use clap::Args;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use millsim::Member;
use millsim_lab::sweep::{self, Axis, Finding, Plan, Results, Row, SbatchOptions, Slurm};

use crate::arguments::{Measure, Settings, Tools, Tuning, cycles};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::report::Reporting;
use crate::setup::specializer;
use crate::{bench, no_effect, print};

/// How many reasons for failure, or lost tasks, the terminal is told of.
const MOST_REMARKS: usize = 10;

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Sweep {
    /// Suites (.ron), or programs that are each one file or built in [default: the built-in benchmarks]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The arguments of the programs that are not in a suite
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<String>,
    /// A field of the member and its values, such as belt=8,16,32 or exu.slots=2..8; may be repeated
    #[arg(long = "vary", value_name = "KEY=A,B,C")]
    axes: Vec<Axis>,
    /// tin, copper, silver, gold, or a member file; may be repeated
    #[arg(short, long = "member", value_name = "NAME|FILE.ron", default_value = "silver")]
    members: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    measure: Measure,
    /// Where each result is saved as it comes, and looked for next time
    #[arg(long, value_name = "DIR", default_value = "millsim-sweep")]
    results: PathBuf,
    /// Run again the points whose saved result is a failure
    #[arg(long)]
    retry_failed: bool,
    /// Work out the lower bound too, which takes a run of the interpreter for each point
    #[arg(long, conflicts_with = "region")]
    bound: bool,
    /// Fail a run that takes more than so many cycles
    #[arg(long, value_name = "N", value_parser = cycles)]
    max_cycles: Option<u64>,
    /// How many points, or Slurm tasks, run at once [default: one for each core, or what the cluster allows]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Submit the missing points as a Slurm job array, and wait for them
    #[arg(long)]
    slurm: bool,
    /// Options for sbatch, such as '-p short --time=30'; may be repeated
    #[arg(long, value_name = "OPTIONS", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<SbatchOptions>,
    /// The most tasks in the array; each takes its share of the points
    #[arg(long, value_name = "N", requires = "slurm", default_value = "1000")]
    max_tasks: NonZeroUsize,
    /// Only submit. The same command gives the table once every point is done
    #[arg(long, requires = "slurm")]
    no_wait: bool,
    #[command(flatten)]
    tools: Tools,
}

/// What a sweep's script for Slurm runs.
#[derive(Args)]
pub struct Task {
    batch: PathBuf,
    index: usize,
    jobs: NonZeroUsize,
}

pub fn task(task: &Task) -> Result<(), Failure> {
    Ok(sweep::run_task(&task.batch, task.index, task.jobs)?)
}

pub fn sweep(arguments: &Sweep, flags: &CcFlags) -> Result<(), Failure> {
    let Sweep { inputs, members, reporting, .. } = arguments;
    reporting.protect(inputs.iter().chain(members))?;
    let (sweep, suite) = (describe(arguments, flags)?, bench::suite(inputs, &arguments.arguments)?);
    if reporting.has_plots() {
        reporting.check_figures(&sweep.figure_names()?)?;
    }
    for program in suite.programs.iter().filter(|program| !sweep.bench.compiles(program)) {
        no_effect::bench_flags(program, &arguments.tools, flags);
    }
    let mut plan = sweep.plan(&suite)?;
    // Only now, since an output may be meant for the folder of results.
    reporting.try_out()?;
    let (rows, done, missing) = (plan.row_count(), plan.done(), plan.missing());
    reporting.check_size(rows)?;
    let folder = arguments.results.display();
    print::remark(format_args!(
        "points: {rows}, saved: {done}, to run: {missing}; results are in `{folder}`"
    ));
    if let damaged @ 1.. = plan.damaged() {
        print::remark(format_args!(
            "note: the saved result is damaged at {}, which will run again",
            points(damaged)
        ));
    }
    if let invalid @ 1.. = plan.invalid() {
        print::remark(format_args!(
            "note: the member is not valid at {}, which will not run",
            points(invalid)
        ));
    }
    if !arguments.slurm {
        let progress = Progress::new(plan.missing());
        plan.run(|| progress.advance(|done| done + 1))?;
    } else {
        through_slurm(arguments, &mut plan)?;
        if arguments.no_wait && plan.missing() > 0 {
            print::remark("run the same command again for the table");
            return Ok(());
        }
    }

    let results = plan.results();
    reporting.show(&results.table().to_string())?;
    reporting.write(|| results.to_json(), || results.to_csv(), |command| results.report(command))?;
    explain_failures(&results)
}

fn describe(arguments: &Sweep, flags: &CcFlags) -> Result<sweep::Sweep, Failure> {
    let specializers =
        arguments.members.iter().map(|name| specializer(Member::find(name)?, &arguments.tuning, flags));
    let specializers = specializers.collect::<Result<_, _>>()?;
    let lost = |source| millsim_lab::Error::Read { path: "millsim".into(), source };
    Ok(sweep::Sweep {
        bench: bench::on(specializers, arguments.max_cycles, &arguments.measure, &arguments.tools, flags)?,
        check: arguments.tuning.check,
        settings: arguments.settings.settings.clone(),
        axes: arguments.axes.clone(),
        bound: arguments.bound,
        retry_failed: arguments.retry_failed,
        folder: arguments.results.clone(),
        executable: env::current_exe().map_err(lost)?,
        jobs: (arguments.jobs.filter(|_| !arguments.slurm))
            .unwrap_or_else(|| thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)),
    })
}

fn through_slurm(arguments: &Sweep, plan: &mut Plan) -> Result<(), Failure> {
    let slurm =
        Slurm { options: arguments.sbatch.clone(), max_tasks: arguments.max_tasks, at_once: arguments.jobs };
    let submission = slurm.submit(plan)?;
    remark_some(
        submission.losses.iter().map(|loss| format!("note: {} undone earlier: {loss}", points(loss.points))),
    );
    if submission.queued > 0 {
        print::remark(format_args!("{} in the queue already", points(submission.queued)));
    }
    if let Some((job, tasks)) = &submission.job {
        print::remark(format_args!(
            "submitted {} as job {job} (tasks: {tasks})",
            points(submission.submitted)
        ));
    }
    if !arguments.no_wait {
        let total = plan.missing();
        let progress = Progress::new(total);
        submission.wait(plan, |missing| progress.advance(|_| (total - missing) as u64))?;
    }
    Ok(())
}

fn points(count: usize) -> String {
    format!("{count} point{}", if count == 1 { "" } else { "s" })
}

fn remark_some(lines: impl ExactSizeIterator<Item = String>) {
    let more = lines.len().saturating_sub(MOST_REMARKS);
    lines.take(MOST_REMARKS).for_each(print::remark);
    if more > 0 {
        print::remark(format_args!("... and {more} more"));
    }
}

/// Gives each reason once, with the first point that has it. An invalid combination is no fault.
fn explain_failures(results: &Results) -> Result<(), Failure> {
    let is_invalid = |row: &Row| matches!(row.finding, Finding::Invalid(_));
    let mut reasons = BTreeMap::<_, Vec<&Row>>::new();
    for row in &results.rows {
        if let Some(reason) = row.finding.failure() {
            reasons.entry((is_invalid(row), reason)).or_default().push(row);
        }
    }
    remark_some(reasons.iter().map(|((_, reason), rows)| {
        let Row { program, member, settings, finding } = rows[0];
        let varied = settings.iter().take(results.varied.len());
        let values: String = varied.map(|(key, value)| format!(" {key}={value}")).collect();
        let others = if rows.len() > 1 { format!(", and {} more", rows.len() - 1) } else { String::new() };
        format!("{}: `{program}` on {member}{values}{others}: {reason}", finding.status())
    }));
    match reasons.values().flatten().filter(|row| !is_invalid(row)).count() {
        0 => Ok(()),
        bad => Err(Failure::Sweep { bad, points: results.rows.len() }),
    }
}

/// A bar on a terminal, and elsewhere a line now and then.
struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    const TEMPLATE: &str = "{bar:30} {pos}/{len}  {elapsed}  {msg}";
    const BETWEEN_LINES: Duration = Duration::from_secs(30);

    fn new(total: usize) -> Self {
        let style = ProgressStyle::with_template(Self::TEMPLATE).expect("the template is well formed");
        let bar = ProgressBar::new(total as u64).with_style(style);
        bar.enable_steady_tick(Duration::from_millis(500));
        Self { bar, last_line: Mutex::new(Instant::now()) }
    }

    fn advance(&self, change: impl FnOnce(u64) -> u64) {
        let Ok(mut last_line) = self.last_line.lock() else { return };
        let (done, total) = (change(self.bar.position()), self.bar.length().unwrap_or(0));
        self.bar.set_position(done);
        if done == 0 {
            return;
        }
        // The points come in no order of size, so the mean of all so far says more than the latest few.
        let left = HumanDuration(self.bar.elapsed().mul_f64((total - done) as f64 / done as f64));
        self.bar.set_message(format!("about {left} left"));
        if !io::stderr().is_terminal() && last_line.elapsed() >= Self::BETWEEN_LINES {
            print::remark(format_args!("{done}/{total}, about {left} left"));
            *last_line = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
