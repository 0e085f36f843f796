//! Sweeps: each program of a suite on every combination of some members' fields.
//!
//! A [`Sweep`] makes a [`Plan`], whose points are keyed by the hash of all that decides their results. The
//! results folder says which are done. The rest run here or through [`Slurm`], from the same stored copies
//! and by the same code, so the table cannot tell how it was reached.

mod axis;
mod local;
mod point;
mod results;
mod scheduler;
mod slurm;
mod store;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

pub use axis::{Axis, Setting};
use millsim_members::{Diagnostic, Member};
pub use point::Finding;
use point::{Hash, Method, Point, Program};
use rayon::prelude::*;
pub use results::{FORMAT, Results, Row};
pub use scheduler::SbatchOptions;
pub use slurm::{Loss, Slurm, Submission, run_task};
use store::Store;

use crate::{Bench, Benchmark, Error, Suite, read, repeated};

pub struct Sweep {
    /// Its members are those to vary. Its specializers all have the options of the first.
    pub bench: Bench,
    /// Whether the checker proves each point's code.
    pub check: bool,
    /// For every point. They apply together with the axes, so only the outcome has to be valid.
    pub settings: Vec<Setting>,
    pub axes: Vec<Axis>,
    /// Whether to work out the lower bound too.
    pub bound: bool,
    /// Whether to discard the saved failures of its points.
    pub retry_failed: bool,
    pub folder: PathBuf,
    /// The `millsim` that is running.
    pub executable: PathBuf,
    pub jobs: NonZeroUsize,
}

/// A sweep whose programs are built, and what is known of its points.
pub struct Plan<'a> {
    sweep: &'a Sweep,
    store: Store,
    method: Arc<Method>,
    /// With no rows.
    heading: Results,
    /// With the key of each one's point, or else with its finding in place.
    rows: Vec<(Row, Option<Hash>)>,
    /// The order of hashes mixes long runs with short, which evens out tasks and the estimate of the time left.
    missing: BTreeMap<Hash, Point>,
    found: BTreeMap<Hash, Finding>,
}

/// A member with one combination of values.
struct Variant {
    settings: Vec<Setting>,
    member: Result<Arc<Member>, Diagnostic>,
}

impl Sweep {
    /// Builds each program once, stores it, and looks up what is done.
    pub fn plan(&self, suite: &Suite) -> Result<Plan<'_>, Error> {
        self.check_size_and_names(suite)?;
        let bases =
            self.bench.specializers.iter().map(|it| Member::from_ron(&it.member().to_ron(), "member"));
        let bases = bases.collect::<Result<Vec<_>, _>>()?;
        let variants: Vec<_> = bases.iter().map(|base| self.variants(base)).collect();
        if variants.iter().flatten().all(|variant| variant.member.is_err()) {
            let flaw = variants.iter().flatten().find_map(|variant| variant.member.as_ref().err());
            let reason = flaw.map_or("there is no member", Diagnostic::message);
            return Err(Diagnostic::new(format!("no combination is valid: {reason}")).into());
        }
        let store = Store::open(&self.folder)?;
        let build = || suite.programs.par_iter().map(|benchmark| self.build(benchmark, &store)).collect();
        let programs: Result<Vec<_>, Error> =
            local::pool(self.jobs.get().min(suite.programs.len()))?.install(build);
        let programs: Vec<_> = suite.programs.iter().map(Benchmark::name).zip(programs?).collect();
        let method = Arc::new(Method {
            millsim: millsim::VERSION.into(),
            build: point::hash(read(&self.executable)?),
            specializer_flags: self.bench.specializers[0].flags(),
            check: self.check,
            region: self.bench.region.clone(),
            bound: self.bound,
            max_cycles: self.bench.max_cycles,
        });

        let (mut rows, mut missing) = (Vec::new(), BTreeMap::new());
        for (base, variants) in bases.iter().zip(&variants) {
            for ((name, program), variant) in
                programs.iter().flat_map(|it| variants.iter().map(move |to| (it, to)))
            {
                let (finding, key) = match (&variant.member, program) {
                    (Err(flaw), _) => (Finding::Invalid(flaw.message().into()), None),
                    (_, Err(failure)) => (Finding::Failed(failure.clone()), None),
                    (Ok(member), Ok(program)) => {
                        let point = Point {
                            method: method.clone(),
                            program: program.clone(),
                            member: member.clone(),
                        };
                        let key = point.key();
                        missing.insert(key.clone(), point);
                        (Finding::Unfinished("it has not been run".into()), Some(key))
                    }
                };
                let (member, settings) = (base.name.clone(), variant.settings.clone());
                rows.push((Row { program: (*name).into(), member, settings, finding }, key));
            }
        }
        if self.retry_failed {
            let has_failed = |key: &&Hash| matches!(store.result(key), Some(Finding::Failed(_)));
            missing.keys().filter(has_failed).try_for_each(|key| store.forget(key))?;
        }
        let heading = Results::heading(self, &method, bases, &programs);
        let mut plan = Plan { sweep: self, store, method, heading, rows, missing, found: BTreeMap::new() };
        plan.gather();
        Ok(plan)
    }

    /// What its results will have to plot.
    pub fn figure_names(&self) -> Result<Vec<String>, Error> {
        Ok(results::with_ratios(point::count_names(self.bench.region.is_some(), self.bound)?))
    }

    fn check_size_and_names(&self, suite: &Suite) -> Result<(), Error> {
        self.bench.check_names(suite)?;
        let varied = || self.axes.iter().map(|axis| axis.key.as_str());
        let is_set = |key: &&str| self.settings.iter().any(|(name, _)| name.trim() == *key);
        if let Some(key) = repeated(varied()).or(varied().find(is_set)) {
            let twice = Diagnostic::new(format!("`{key}` is given twice"));
            return Err(twice.advice("list all its values in one --vary, and leave it out of --set").into());
        }
        Ok(axis::check_size(&self.axes, self.bench.row_count(suite))?)
    }

    fn variants(&self, base: &Member) -> Vec<Variant> {
        let followers = axis::followers(&self.axes, &self.settings);
        let variant = |varied: Vec<Setting>| {
            let scaled = followers.iter().filter_map(|unit| axis::scaled(unit, base, &varied));
            let settings: Vec<_> = varied.iter().cloned().chain(scaled).collect();
            let member = base.with_settings(&[&self.settings[..], &settings].concat()).map(Arc::new);
            Variant { settings, member }
        };
        axis::combinations(&self.axes).into_iter().map(variant).collect()
    }

    /// The inner error is the program's, and is for its rows.
    fn build(&self, benchmark: &Benchmark, store: &Store) -> Result<Result<Arc<Program>, String>, Error> {
        let is_compiled = self.bench.compiles(benchmark);
        let flags = if is_compiled { self.bench.compiler.given_flags() } else { Vec::new() };
        match self.bench.build(benchmark).and_then(|built| store.add_program(&built, flags)) {
            Ok(program) => Ok(Ok(Arc::new(program))),
            Err(error @ (Error::Write { .. } | Error::Library(millsim::Error::Write { .. }))) => Err(error),
            Err(error) => Ok(Err(without_colour(&error.to_string()))),
        }
    }
}

/// clang colours its messages for a terminal, and the table has to be the same off one.
fn without_colour(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |plain, part| plain + part.split_once('m').map_or(part, |(_, rest)| rest))
}

impl Plan<'_> {
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// How many rows are for a combination that makes no member.
    pub fn invalid(&self) -> usize {
        self.rows.iter().filter(|(row, _)| matches!(row.finding, Finding::Invalid(_))).count()
    }

    /// How many runs have a result.
    pub fn done(&self) -> usize {
        self.found.len()
    }

    /// How many runs are still to be made.
    pub fn missing(&self) -> usize {
        self.missing.len()
    }

    /// How many of those have a saved result that is cut short or altered.
    pub fn damaged(&self) -> usize {
        self.store
            .keys()
            .iter()
            .filter(|key| self.missing.contains_key(*key) && self.store.result(key).is_none())
            .count()
    }

    /// Takes in the results that have been saved since the last time.
    fn gather(&mut self) {
        for key in self.store.keys() {
            if self.missing.contains_key(&key)
                && let Some(finding) = self.store.result(&key)
            {
                self.missing.remove(&key);
                self.found.insert(key, finding);
            }
        }
    }

    /// Runs the missing points here. `progress` is called after each.
    pub fn run(&mut self, progress: impl Fn() + Sync) -> Result<(), Error> {
        let points: Vec<_> = self.missing.values().collect();
        self.found.extend(local::run(&self.store, &points, self.sweep.jobs, progress)?);
        self.missing.clear();
        Ok(())
    }

    /// Member by member, then program by program, with the last axis changing fastest.
    pub fn results(self) -> Results {
        let rows = self.rows.into_iter().map(|(row, key)| match key.and_then(|key| self.found.get(&key)) {
            Some(finding) => Row { finding: finding.clone(), ..row },
            None => row,
        });
        Results { rows: rows.collect(), ..self.heading }
    }
}
