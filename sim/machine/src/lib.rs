//! Internal to millsim: the cycle-accurate engine, its caches, prediction, spiller and counters.
//!
//! A [`Machine`] runs what it decodes from an image's bytes. `code` decodes and prepares each EBB once,
//! `stepper` runs instructions phase by phase on the belts and scratchpads of `state`, and `timing` says
//! when things happen. This crate must not know load modules, the specializer or terminals.

mod code;
mod counters;
mod state;
mod stepper;
mod story;
mod timing;

pub use counters::{CacheCounts, Counters, KeepAlive, Lookups, Predictions, SpillerCounts, Stalls, Traffic};
use millsim_host::{Cause, Ending, Host, Stop};
use millsim_members::image::{RoutineInfo, START};
use millsim_members::space::{Segment, Turf};
use millsim_members::{Image, Member, Operand};

use crate::code::Code;
use crate::stepper::Stepper;

/// One core of a member, running one image.
pub struct Machine<'image> {
    code: Code<'image>,
    stepper: Stepper,
    max_cycles: u64,
    /// Whether a call has stopped at the limit of cycles.
    can_resume: bool,
}

impl<'image> Machine<'image> {
    /// Loads the image into the host. `member` is valid, and is the one that the image was made for.
    pub fn new(image: &'image Image, member: &Member, mut host: Host) -> Self {
        host.load_program(&image.memory);
        let stepper = Stepper::new(member, image, host);
        Self { code: Code::new(image, member), stepper, max_cycles: u64::MAX, can_resume: false }
    }

    /// No instruction begins once the machine has run this many cycles in all; a run ends with
    /// [`Ending::Limit`] instead, and can be [resumed](Self::resume).
    pub fn set_max_cycles(&mut self, cycles: u64) {
        self.max_cycles = cycles;
    }

    /// Runs the image as a program, with the host's arguments and environment. If its start routine returns, the
    /// first result is the status.
    pub fn start(&mut self) -> Ending {
        self.stepper.abandon();
        let data_end = |host: &Host| host.segment_end(Turf::FIRST, Segment::Data);
        let before = data_end(&self.stepper.host);
        let arguments = self.stepper.host.place_arguments();
        self.stepper.timing.host_wrote(before..data_end(&self.stepper.host));
        match self.call(START, &arguments) {
            Ok(results) => Ending::Exit(results.first().map_or(0, |status| status.bits() as i32)),
            Err(ending) => ending,
        }
    }

    /// Calls a routine with `arguments` on its belt, and gives its results; both have `b0` first.
    /// Memory, caches and predictions are as earlier calls left them, however those ended.
    pub fn call(&mut self, routine: &str, arguments: &[Operand]) -> Result<Vec<Operand>, Ending> {
        self.can_resume = false;
        self.stepper.abandon();
        let Some(address) = self.code.image().routine(routine).and_then(RoutineInfo::address) else {
            return Err(self.refuse(Cause::new(format!("found no function `{routine}` to call"))));
        };
        self.stepper.begin(&self.code, address, arguments).map_err(|cause| self.refuse(cause))?;
        self.run()
    }

    /// Goes on with the call, or the program, that stopped at the limit of cycles.
    pub fn resume(&mut self) -> Result<Vec<Operand>, Ending> {
        if !self.can_resume {
            return Err(self.refuse(Cause::new("resumed a run that had ended")));
        }
        self.run()
    }

    pub fn counters(&self) -> Counters {
        self.stepper.counters()
    }

    /// The newest belt, `b0` first, as far as it is filled.
    pub fn belt(&self) -> impl Iterator<Item = &Operand> {
        self.stepper.belt.operands().iter().rev()
    }

    pub fn host(&self) -> &Host {
        &self.stepper.host
    }

    pub fn host_mut(&mut self) -> &mut Host {
        &mut self.stepper.host
    }

    fn run(&mut self) -> Result<Vec<Operand>, Ending> {
        let outcome = self.stepper.run(&self.code, self.max_cycles);
        self.can_resume = outcome == Err(Stop::Limit);
        outcome.map_err(|stop| {
            let stack = self.stepper.stack(&self.code).flat_map(|op| story::locations(&self.code, op));
            let cycle = self.stepper.timing.clock.now();
            self.host().ending(stop, Some(cycle), stack, |origin| story::maker(&self.code, origin))
        })
    }

    /// A fault before any instruction has run.
    fn refuse(&self, cause: Cause) -> Ending {
        self.host().ending(cause.into(), None, [], |_| None)
    }
}
