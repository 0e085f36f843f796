//! Internal to millsim: the cycle-accurate engines, their caches, prediction, spiller and counters.
//!
//! A [`Machine`] runs what it decodes from an image's bytes. `code` decodes and prepares each EBB once,
//! `stepper` runs instructions phase by phase on the belts and scratchpads of `state`, `compiled` translates
//! hot code, and `timing` says when things happen, for both. This crate must not know load modules, the specializer or terminals.

mod code;
#[cfg(feature = "jit")]
mod compiled;
mod counters;
mod observe;
mod outside;
mod profile;
mod region;
mod state;
mod stepper;
#[cfg(not(feature = "jit"))]
mod stepper_only;
mod story;
mod succession;
mod timing;
pub mod view;

pub use counters::{
    CacheCounts, Counters, KeepAlive, Lookups, Predictions, Slots, SpillerCounts, Stalls, Traffic,
};
use millsim_host::{Cause, Ending, Host, Stop, UNWATCHED_TIME};
use millsim_members::image::{RoutineInfo, START};
use millsim_members::space::{Segment, Turf};
use millsim_members::{Image, Member, Operand};

use crate::code::Code;
#[cfg(feature = "jit")]
use crate::compiled::{Core, TranslatedCounts};
pub use crate::observe::Snapshot;
pub use crate::outside::Reached;
pub use crate::profile::{Charge, Cost};
pub use crate::region::{Bounds, Measured};
use crate::stepper::Stepper;
#[cfg(not(feature = "jit"))]
use crate::stepper_only::{Core, TranslatedCounts};

/// What runs the code. All give the same results, faults and counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Hot code is translated, if the host and the build allow it.
    #[default]
    Compiled,
    /// One instruction at a time.
    Step,
    /// Every EBB is translated as soon as control arrives. It is slow, and is for testing the translator.
    Eager,
}

/// The cycles at which a run is to stop. No instruction begins from `exactly` on, and only a few from `roughly` on.
#[derive(Clone, Copy)]
struct Limits {
    roughly: u64,
    exactly: u64,
}

impl Limits {
    fn earliest(self) -> u64 {
        self.roughly.min(self.exactly)
    }
}

/// The ending of a program whose start routine has returned.
fn exit(results: &[Operand]) -> Ending {
    Ending::Exit(results.first().map_or(0, |status| status.bits() as i32))
}

/// One core of a member, running one image.
pub struct Machine<'image> {
    code: Code<'image>,
    core: Box<Core>,
    max_cycles: u64,
    /// Whether a call has stopped at the limit of cycles.
    can_resume: bool,
}

impl<'image> Machine<'image> {
    /// Loads the image into the host. `member` is valid, and is the one that the image was made for.
    pub fn new(image: &'image Image, member: &Member, mut host: Host) -> Self {
        host.load_program(&image.memory);
        let code = Code::new(image, member);
        let core = Box::new(Core::new(Stepper::new(member, image, host), &code));
        Self { code, core, max_cycles: u64::MAX, can_resume: false }
    }

    /// It may be changed whenever the machine has stopped.
    pub fn set_engine(&mut self, engine: Engine) {
        self.core.set_engine(engine, &self.code);
    }

    /// How many of the instructions so far ran in translated code.
    pub fn translated_instructions(&self) -> u64 {
        self.core.translated_instructions()
    }

    /// No instruction begins once the machine has run this many cycles in all; a run ends with
    /// [`Ending::Limit`] instead, and can be [resumed](Self::resume).
    pub fn set_max_cycles(&mut self, cycles: u64) {
        self.max_cycles = cycles;
    }

    /// Runs the image as a program, with the host's arguments and environment. If its start routine returns, the
    /// first result is the status.
    pub fn start(&mut self) -> Ending {
        self.begin().and_then(|()| self.run()).map_or_else(|ending| ending, |results| exit(&results))
    }

    /// Sets the program up, and stops before its first instruction.
    pub fn begin(&mut self) -> Result<(), Ending> {
        let arguments = self.place_arguments();
        self.begin_call(START, &arguments)
    }

    /// Writes the host's arguments and environment to memory, and gives what a start routine takes.
    pub fn place_arguments(&mut self) -> [Operand; 3] {
        self.core.stepper.abandon();
        let data_end = |host: &Host| host.segment_end(Turf::FIRST, Segment::Data);
        let before = data_end(&self.core.stepper.host);
        let arguments = self.core.stepper.host.place_arguments();
        self.core.stepper.timing.host_wrote(before..data_end(&self.core.stepper.host));
        arguments
    }

    /// Calls a routine with `arguments` on its belt, and gives its results; both have `b0` first.
    /// Memory, caches and predictions are as earlier calls left them, however those ended.
    pub fn call(&mut self, routine: &str, arguments: &[Operand]) -> Result<Vec<Operand>, Ending> {
        self.begin_call(routine, arguments)?;
        self.run()
    }

    fn begin_call(&mut self, routine: &str, arguments: &[Operand]) -> Result<(), Ending> {
        self.can_resume = false;
        self.core.stepper.abandon();
        let Some(address) = self.code.image().routine(routine).and_then(RoutineInfo::address) else {
            return Err(self.refuse(Cause::new(format!("found no function `{routine}` to call"))));
        };
        self.core.stepper.begin(&self.code, address, arguments).map_err(|cause| self.refuse(cause))
    }

    /// Goes on with the call, or the program, that stopped at the limit of cycles.
    pub fn resume(&mut self) -> Result<Vec<Operand>, Ending> {
        if !self.can_resume {
            return Err(self.refuse(Cause::new("resumed a run that had ended")));
        }
        self.run()
    }

    pub fn counters(&self) -> Counters {
        self.core.counters()
    }

    /// The newest belt, `b0` first, as far as it is filled.
    pub fn belt(&self) -> impl Iterator<Item = &Operand> {
        self.core.stepper.belt.operands().iter().rev()
    }

    pub fn host(&self) -> &Host {
        &self.core.stepper.host
    }

    pub fn host_mut(&mut self) -> &mut Host {
        self.core.expect_changes_to_host();
        &mut self.core.stepper.host
    }

    fn run(&mut self) -> Result<Vec<Operand>, Ending> {
        let outcome = self.run_to(Limits { roughly: u64::MAX, exactly: self.max_cycles });
        self.can_resume = outcome == Err(Stop::Limit);
        outcome.map_err(|stop| self.ending(stop))
    }

    fn run_to(&mut self, limits: Limits) -> Result<Vec<Operand>, Stop> {
        self.in_slices(limits, Core::run)
    }

    /// Pauses a run now and then, to see whether the user has interrupted it. A pause changes no count.
    fn in_slices(
        &mut self,
        limits: Limits,
        mut run: impl FnMut(&mut Core, &Code, Limits) -> Result<Vec<Operand>, Stop>,
    ) -> Result<Vec<Operand>, Stop> {
        let slice = if self.host().can_be_interrupted() { UNWATCHED_TIME } else { u64::MAX };
        while !self.host().is_interrupted() {
            let pause = self.cycle().saturating_add(slice);
            let outcome =
                run(&mut self.core, &self.code, Limits { roughly: limits.roughly.min(pause), ..limits });
            if outcome != Err(Stop::Limit) || !(pause..limits.earliest()).contains(&self.cycle()) {
                return outcome;
            }
        }
        Err(Stop::Interrupted)
    }

    fn ending(&self, stop: Stop) -> Ending {
        let stack = self.core.stepper.stack(&self.code).flat_map(|op| story::locations(&self.code, op));
        let cycle = self.core.stepper.timing.clock.now();
        self.host().ending(stop, Some(cycle), stack, |origin| story::maker(&self.code, origin))
    }

    /// A fault before any instruction has run.
    fn refuse(&self, cause: Cause) -> Ending {
        self.host().ending(cause.into(), None, [], |_| None)
    }
}
