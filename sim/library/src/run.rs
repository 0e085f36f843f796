//! Running a program.

use std::ffi::OsStr;
use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use millsim_host::{Capture, DirectoryError, Host, Options, Streams};
use millsim_interpreter::{Interpreter, Observer};
use millsim_machine::{Bounds, Charge, Machine, Slots};

use crate::statistics::{Conditions, Counts, Visits};
use crate::{Ending, Engine, Error, Image, Member, Message, Module, Profile, Region, Statistics, trace};

/// What a program is given. Runs with the same settings, input and files take the same cycles.
#[derive(Clone)]
pub struct Run {
    /// Its streams are made afresh for each run.
    pub(crate) options: Options,
    /// `None` for the process's own streams.
    input: Option<Vec<u8>>,
    pub(crate) max_cycles: Option<u64>,
    pub(crate) engine: Engine,
    region: Option<Region>,
}

/// How a run went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// What it counted.
    pub statistics: Statistics,
    /// Its standard output, unless it had [the process's](Run::process_streams).
    pub output: Vec<u8>,
    /// Its standard error, likewise.
    pub error: Vec<u8>,
}

impl Run {
    /// A run of the program `name` (its `argv[0]`), with no arguments, environment, input or files.
    pub fn new(name: impl AsRef<OsStr>) -> Self {
        let (options, engine) = Default::default();
        Self { options, input: Some(Vec::new()), max_cycles: None, engine, region: None }.arguments([name])
    }

    /// Adds arguments.
    #[must_use]
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.options
            .arguments
            .extend(arguments.into_iter().map(|word| word.as_ref().as_encoded_bytes().to_vec()));
        self
    }

    /// Sets a variable of the environment.
    #[must_use]
    pub fn variable(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        let start = [name.as_ref().as_encoded_bytes(), b"="].concat();
        self.options.environment.retain(|entry| !entry.starts_with(&start));
        self.options.environment.push([&start, value.as_ref().as_encoded_bytes()].concat());
        self
    }

    /// Gives the program this standard input, and collects its output in the [`Outcome`].
    #[must_use]
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Gives the program this process's standard input, output and error.
    #[must_use]
    pub fn process_streams(mut self) -> Self {
        self.input = None;
        self
    }

    /// Starts relative paths at this directory, and lets the program use the files below it.
    #[must_use]
    pub fn current_directory(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.current_directory = Some(path.into());
        self
    }

    /// Lets the program use the files below these directories too.
    #[must_use]
    pub fn directories(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.options.directories.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Sets the cycles in a second of the program's clock, in place of a thousand million.
    #[must_use]
    pub fn clock_hz(mut self, hz: u64) -> Self {
        self.options.clock_hz = hz;
        self
    }

    /// Sets the most bytes that the program's constants, data and heap may take together, in place of 1 GiB. Past
    /// that, `malloc` gives null.
    #[must_use]
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.options.memory_limit = bytes;
        self
    }

    /// Ends the run after so many cycles, or operations of the abstract interpreter.
    #[must_use]
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.max_cycles = Some(cycles);
        self
    }

    /// Ends the run with [`Ending::Interrupted`] soon after another thread, or a signal handler, sets the flag. Until
    /// then it changes no cycles. The flag stays set.
    ///
    /// A program that waits for a FIFO, or for [the process's](Self::process_streams) input or output, is stopped too. A
    /// thread then goes on waiting, and keeps [`std::io::stdin`] or [`std::io::stdout`] locked until that stream moves.
    #[must_use]
    pub fn stop_when(mut self, flag: Arc<AtomicBool>) -> Self {
        self.options.interrupt = Some(flag);
        self
    }

    /// Chooses what [`Self::simulate`] uses.
    #[must_use]
    pub fn engine(mut self, engine: Engine) -> Self {
        self.engine = engine;
        self
    }

    /// Restricts the figures of [`Self::simulate`] and [`Self::profile`] to a region. The whole program still runs.
    ///
    /// A trace, the abstract interpreter and the lower bound refuse a region, and a [`Machine`](crate::Machine) ignores it.
    #[must_use]
    pub fn measure(mut self, region: Region) -> Self {
        self.region = Some(region);
        self
    }

    /// Hands remarks, such as why the program was refused a file, to `sink`.
    #[must_use]
    pub fn on_note(mut self, sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.options.notes = Some(Arc::new(sink));
        self
    }

    /// Runs an image on its member, cycle by cycle.
    pub fn simulate(&self, image: &Image) -> Result<Outcome, Error> {
        if self.region.is_some() {
            return self.in_region(image, false).map(|(outcome, _)| outcome);
        }
        self.on_machine(image, |machine, limit| {
            machine.set_max_cycles(limit);
            Ok(machine.start())
        })
    }

    /// Like [`Self::simulate`], and says where the cycles went. What is profiled runs on the stepping engine.
    ///
    /// ```
    /// # use millsim::{Compiler, Member, Region, Run, Specializer};
    /// let region = Region::Function("main".into());
    /// let module = Compiler::new().out_of_line(region.functions()).link(&["hello"])?;
    /// let image = Specializer::new(Member::builtin("gold")?).image(&module)?;
    /// let (outcome, profile) = Run::new("hello").measure(region).profile(&image)?;
    /// assert_eq!(outcome.statistics.visits(), Some(1));
    /// assert_eq!(outcome.statistics.cycles(), Some(profile.cycles()));
    /// # Ok::<(), millsim::Error>(())
    /// ```
    pub fn profile(&self, image: &Image) -> Result<(Outcome, Profile), Error> {
        let (outcome, charges) = self.in_region(image, true)?;
        let command = strings(&self.options.arguments).join(" ");
        let region = self.region.as_ref().map_or_else(String::new, |region| format!(", {region}"));
        let mark = if outcome.ending == Ending::Interrupted { ", interrupted" } else { "" };
        let description = format!("{}{region}{mark}", image.member.name());
        Ok((outcome, Profile::new(&image.content.routines, &charges, command, description)))
    }

    fn in_region(&self, image: &Image, profiles: bool) -> Result<(Outcome, Vec<Charge>), Error> {
        let mut note = |note: &str| self.options.notes.iter().for_each(|sink| sink(note));
        let bounds = self.region.as_ref().map(|region| region.bounds(&image.content.routines, &mut note));
        let bounds = bounds.unwrap_or(Ok(Bounds::WholeRun))?;
        let mut measured = Default::default();
        let mut outcome = self.on_machine(image, |machine, limit| {
            machine.set_max_cycles(limit);
            let ending;
            (ending, measured) = machine.measure(&bounds, profiles);
            Ok(ending)
        })?;
        if let (Some(bounds), Counts::Timed { counters, region, .. }) =
            (self.region.clone(), &mut outcome.statistics.counts)
        {
            let run_cycles = std::mem::replace(&mut **counters, measured.counters).cycles;
            *region = Some(Visits {
                bounds,
                visits: measured.visits,
                ended_inside: measured.ended_inside,
                run_cycles,
            });
        }
        Ok((outcome, measured.charges))
    }

    /// For what cannot be restricted to a region.
    pub(crate) fn refuse_region(&self, what: &str) -> Result<(), Error> {
        let refusal = || Error::Input(Message::of(format!("{what} cannot be restricted to a region")));
        self.region.as_ref().map_or(Ok(()), |_| Err(refusal()))
    }

    /// Like [`Self::simulate`], and writes a line of JSON for each instruction that issues in these cycles. The
    /// first cycle is 1. `docs/command-line.md` lists the fields.
    pub fn trace(&self, image: &Image, cycles: Range<u64>, mut output: impl Write) -> Result<Outcome, Error> {
        self.refuse_region("a trace")?;
        self.on_machine(image, |machine, limit| {
            trace::run(machine, (&image.content, &image.member.0), (cycles, limit), &mut output)
                .map_err(Error::Trace)
        })
    }

    fn on_machine(
        &self,
        image: &Image,
        run: impl FnOnce(&mut Machine, u64) -> Result<millsim_host::Ending, Error>,
    ) -> Result<Outcome, Error> {
        self.on_host(&image.member, image.module.as_ref(), &image.flags, |host, limit| {
            let mut machine = Machine::new(&image.content, &image.member.0, host);
            machine.set_engine(self.engine.inner());
            let ending = run(&mut machine, limit)?;
            let (counters, code_bytes) = (Box::new(machine.counters()), image.code_bytes());
            let slots = Slots::from_fn(|kind| image.member.0.slot_count(kind).into());
            Ok((ending, Counts::Timed { engine: self.engine, counters, slots, code_bytes, region: None }))
        })
    }

    /// Runs a linked module itself, and counts no cycles. `member` gives only the size of its vectors.
    pub fn interpret(&self, module: &Module, member: &Member) -> Result<Outcome, Error> {
        self.refuse_region("the abstract interpreter")?;
        module.check_linked()?;
        self.on_interpreter(&module.graph, Some(module), member, &mut ())
    }

    /// `module` is for the statistics.
    pub(crate) fn on_interpreter(
        &self,
        graph: &millsim_module::Module,
        module: Option<&Module>,
        member: &Member,
        observer: &mut impl Observer,
    ) -> Result<Outcome, Error> {
        self.on_host(member, module, &[], |host, limit| {
            let interpreter = Interpreter::new(graph, host, member.0.widest_operand);
            let mut interpreter = interpreter.map_err(|error| Error::Link(Message::of(error)))?;
            interpreter.set_step_limit(limit);
            Ok((interpreter.start_observed(observer), Counts::Abstract { ops: interpreter.steps() }))
        })
    }

    /// The capture stays empty if the host has the process's streams.
    pub(crate) fn host(&self) -> Result<(Host, Capture), Error> {
        let capture = Capture::with_input(self.input.clone().unwrap_or_default());
        let streams =
            if self.input.is_some() { Streams::Captured(capture.clone()) } else { Streams::Process };
        let host = Host::new(Options { streams, ..self.options.clone() })
            .map_err(|DirectoryError { path, source }| Error::Read { path, source })?;
        Ok((host, capture))
    }

    fn on_host(
        &self,
        member: &Member,
        module: Option<&Module>,
        specializer_flags: &[String],
        engine: impl FnOnce(Host, u64) -> Result<(millsim_host::Ending, Counts), Error>,
    ) -> Result<Outcome, Error> {
        let (host, capture) = self.host()?;
        let (ending, counts) = engine(host, self.max_cycles.unwrap_or(u64::MAX))?;
        let ending = Ending::of(ending);
        let mut flags = module.map_or_else(Vec::new, |module| module.flags.to_vec());
        // `-Os` is for both the compiler and the specializer.
        flags.retain(|flag| !specializer_flags.contains(flag));
        flags.extend_from_slice(specializer_flags);
        let conditions = Conditions {
            flags,
            member: member.clone(),
            module: module.cloned(),
            arguments: strings(&self.options.arguments),
            environment: strings(&self.options.environment),
            clock_hz: self.options.clock_hz,
            max_cycles: self.max_cycles,
        };
        let statistics = Statistics { counts, ending: ending.clone(), conditions };
        Ok(Outcome { ending, statistics, output: capture.take_output(), error: capture.take_error() })
    }
}

fn strings(list: &[Vec<u8>]) -> Vec<String> {
    list.iter().map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("arguments", &strings(&self.options.arguments)).finish_non_exhaustive()
    }
}
