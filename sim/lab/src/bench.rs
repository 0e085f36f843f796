//! Runs each program of a suite on each member, in parallel, and checks what it does.

use std::fs;

use millsim::{Compiler, Ending, Image, Module, Outcome, Region, Run, Specializer};
use millsim_members::Diagnostic;
use rayon::prelude::*;
use tempfile::TempDir;

use crate::{
    Benchmark, Error, FORMAT, Figures, Means, MemberRecord, Results, Row, Suite, Verdict, read, repeated,
};

pub struct Bench {
    /// Each program's own flags come after this one's.
    pub compiler: Compiler,
    /// One for each member.
    pub specializers: Vec<Specializer>,
    /// Whether built-in programs are compiled from their sources, so that the compiler's flags count.
    pub recompile: bool,
    pub max_cycles: Option<u64>,
    /// What the figures are restricted to. There is then no lower bound.
    pub region: Option<Region>,
}

/// A program that is ready for any member.
pub(crate) struct Built<'a> {
    pub benchmark: &'a Benchmark,
    pub module: Module,
    pub input: Vec<u8>,
    pub output: Option<Vec<u8>>,
}

impl Bench {
    /// How many rows [`Self::run`] will give.
    pub fn row_count(&self, suite: &Suite) -> usize {
        suite.programs.len() * self.specializers.len()
    }

    /// Whether the compiler's flags count for a program, because some of it is compiled from C or Rust.
    pub fn compiles(&self, benchmark: &Benchmark) -> bool {
        let has_flags = self.recompile || !benchmark.flags.is_empty() || benchmark.vector_bytes.is_some();
        (has_flags || benchmark.example.is_none()) && benchmark.has_source(&["c", "i", "rs"])
    }

    /// `progress` sees each row as it is done. The results have them in order, member by member.
    pub fn run(&self, suite: &Suite, progress: impl Fn(&Row) + Sync) -> Result<Results, Error> {
        self.check_names(suite)?;
        let built: Vec<_> = suite.programs.par_iter().map(|benchmark| self.build(benchmark)).collect();
        let programs = || suite.programs.iter().zip(&built);
        let jobs: Vec<_> =
            self.specializers.iter().flat_map(|it| programs().map(move |job| (it, job))).collect();
        let rows = jobs.into_par_iter().with_max_len(1).map(|(specializer, (benchmark, built))| {
            let failed = |error: &Error| Verdict::Failed { failure: error.to_string() };
            let verdict = match built {
                Ok(built) => self.measure(built, specializer).unwrap_or_else(|error| failed(&error)),
                Err(error) => failed(error),
            };
            let row =
                Row { program: benchmark.name().into(), member: specializer.member().name().into(), verdict };
            progress(&row);
            row
        });
        Ok(self.results(suite, rows.collect()))
    }

    fn results(&self, suite: &Suite, rows: Vec<Row>) -> Results {
        let members = self.specializers.iter().map(|specializer| {
            let name = specializer.member().name().to_owned();
            let all: Option<Vec<_>> =
                rows.iter().filter(|row| row.member == name).map(Row::figures).collect();
            let (means, definition) = (all.as_deref().map(Means::of), specializer.member().to_ron());
            MemberRecord { name, flags: specializer.flags(), means, definition }
        });
        let is_heeded = suite.programs.iter().any(|program| self.compiles(program));
        let flags = if is_heeded { self.compiler.given_flags() } else { Vec::new() };
        let members = members.collect();
        Results {
            format: FORMAT,
            millsim: millsim::VERSION.into(),
            flags,
            region: self.region.clone(),
            members,
            rows,
        }
    }

    pub(crate) fn check_names(&self, suite: &Suite) -> Result<(), Error> {
        let twice = |what: &str, name: &str, advice: &str| {
            Diagnostic::new(format!("two {what} are named `{name}`"))
                .advice(format!("results go by name, so {advice}"))
        };
        if let Some(name) = repeated(suite.programs.iter().map(Benchmark::name)) {
            let advice = "leave one out, rename its file, or list it in a suite with another `name`";
            return Err(twice("programs", name, advice).into());
        }
        if let Some(name) = repeated(self.specializers.iter().map(|it| it.member().name())) {
            return Err(
                twice("members", name, "leave one out, or use a member file with another `name`").into()
            );
        }
        Ok(())
    }

    pub(crate) fn build<'a>(&self, benchmark: &'a Benchmark) -> Result<Built<'a>, Error> {
        let (input, output) = (benchmark.input()?, benchmark.expected_output()?);
        let mut compiler = self
            .compiler
            .clone()
            .flags(&benchmark.flags)
            .out_of_line(self.region.iter().flat_map(Region::functions));
        if let Some(bytes) = benchmark.vector_bytes {
            compiler = compiler.vector_bytes(bytes)?;
        }
        let module = match benchmark.example {
            // In an empty folder no file hides the name, and the module holds no path of this machine.
            Some(example) => {
                let folder = scratch()?;
                millsim::write_file(folder.path().join(example.file_name()), example.source())?;
                let input = if self.compiles(benchmark) { example.file_name() } else { example.name() };
                compiler.directory(folder.path()).link(&[input])?
            }
            None => compiler.directory(&benchmark.folder).link(&benchmark.sources)?,
        };
        Ok(Built { benchmark, module, input, output })
    }

    fn measure(&self, built: &Built, specializer: &Specializer) -> Result<Verdict, Error> {
        let image = built.image(specializer)?;
        let outcome = built.simulate(&image, self.max_cycles, self.region.as_ref())?;
        if let Some(failure) = built.flaw(&outcome) {
            return Ok(Verdict::Failed { failure });
        }
        let bound = || built.in_own_folder(|run| run.lower_bound(&built.module, specializer.member()));
        let bound = self.region.is_none().then(bound).transpose()?;
        Ok(Verdict::Measured(Figures::new(&outcome.statistics, &image, bound)))
    }
}

fn scratch() -> Result<TempDir, Error> {
    TempDir::with_prefix("millsim-bench-").map_err(Error::Scratch)
}

impl Built<'_> {
    pub fn image(&self, specializer: &Specializer) -> Result<Image, Error> {
        Ok(match self.benchmark.flags.iter().rfind(|flag| flag.starts_with("-O")) {
            Some(level) => {
                specializer.clone().for_size(level == "-Os" || level == "-Oz").image(&self.module)?
            }
            None => specializer.image(&self.module)?,
        })
    }

    pub fn simulate(
        &self,
        image: &Image,
        max_cycles: Option<u64>,
        region: Option<&Region>,
    ) -> Result<Outcome, Error> {
        // A row has no place for a note, so a function that is only partly seen is a failure.
        region.iter().try_for_each(|region| region.check(image))?;
        self.in_own_folder(|run| {
            let run = run.max_cycles(max_cycles.unwrap_or(u64::MAX));
            region.cloned().into_iter().fold(run, Run::measure).simulate(image)
        })
    }

    /// Runs are parallel, so none may see what another writes.
    pub fn in_own_folder<T>(
        &self,
        engine: impl FnOnce(Run) -> Result<T, millsim::Error>,
    ) -> Result<T, Error> {
        let (folder, benchmark) = (scratch()?, self.benchmark);
        for file in &benchmark.files {
            let copy = folder.path().join(file);
            copy.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::Scratch)?;
            millsim::write_file(copy, read(&benchmark.folder.join(file))?)?;
        }
        let run = Run::new(benchmark.command()).arguments(&benchmark.arguments);
        Ok(engine(run.input(self.input.clone()).current_directory(folder.path()))?)
    }

    pub fn flaw(&self, outcome: &Outcome) -> Option<String> {
        let wanted = self.benchmark.status;
        match &outcome.ending {
            _ if i32::from(outcome.ending.status()) == wanted && outcome.ending != Ending::Limit => {}
            Ending::Abort(story) | Ending::Fault(story) => return Some(format!("fault: {story}")),
            Ending::Limit => return Some("stopped at the limit set by --max-cycles".into()),
            ending => return Some(format!("exited with status {}, not {wanted}", ending.status())),
        }
        if outcome.statistics.visits() == Some(0) {
            return Some("the run never entered the region".into());
        }
        let expected = self.output.as_ref().filter(|expected| **expected != outcome.output)?;
        let [mut found, mut expected] =
            [&outcome.output, expected].map(|text| text.split_inclusive(|&byte| byte == b'\n'));
        let mut lines = (1..).map(|number| (number, found.next(), expected.next()));
        let (number, found, expected) = lines.find(|(_, found, expected)| found != expected)?;
        Some(format!("line {number} of the output is {}, not {}", quoted(found), quoted(expected)))
    }
}

fn quoted(line: Option<&[u8]>) -> String {
    const LONGEST: usize = 100;
    line.map_or("absent".into(), |line| format!("\"{}\"", line[..line.len().min(LONGEST)].escape_ascii()))
}
