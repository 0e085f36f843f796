//! Calls from outside that pass a window, and that stop for the outside to serve them.

use millsim_host::{Cause, Ending, Stop};
use millsim_members::Operand;
use millsim_members::bundle::BaseRegister;

use crate::stepper::Watch;
use crate::{Limits, Machine};

/// Where [`Machine::run_to_mark`] got.
pub enum Reached {
    /// The call has returned these, `b0` first. None of them is a NaR or a None.
    Return(Vec<Operand>),
    /// The next instruction is marked.
    Mark,
}

impl Machine<'_> {
    /// Sets up a call of the code at `address`, with `arguments` on its belt, and gives the address of its window.
    /// That can be read until the next such call.
    pub fn begin_at(&mut self, address: u64, arguments: &[Operand], window: &[u8]) -> Result<u64, Ending> {
        self.can_resume = false;
        self.core.stepper.abandon();
        let made = self.host_mut().first_frame_with(window);
        let (frame, released) = made.map_err(|cause| self.refuse(cause))?;
        let stepper = &mut self.core.stepper;
        let start = stepper.host.base(&frame, BaseRegister::Inp);
        stepper.frame = frame;
        stepper.timing.release(released);
        stepper.timing.host_wrote(start..start + window.len() as u64);
        stepper.begin(&self.code, address, arguments).map_err(|cause| self.refuse(cause))?;
        Ok(start)
    }

    /// Goes on with a call that has begun. No instruction begins from the cycle `limit` on.
    pub fn run_to_mark(&mut self, limit: u64) -> Result<Reached, Ending> {
        self.core.stepper.watch.is_set = self.code.has_marks();
        let outcome = self.run_to(Limits { roughly: u64::MAX, exactly: limit });
        self.core.stepper.watch = Watch::default();
        match outcome {
            Ok(results) => match results.iter().find_map(Operand::nar) {
                Some(nar) => Err(self.ending(Cause::nar("returned", nar).into())),
                None => Ok(Reached::Return(results)),
            },
            Err(Stop::Limit) if self.cycle() < limit => Ok(Reached::Mark),
            Err(stop) => Err(self.ending(stop)),
        }
    }

    /// Runs the marked instruction at which the call has stopped. It must not be in the first frame.
    pub fn pass_mark(&mut self) -> Result<(), Ending> {
        match self.core.run(&self.code, Limits { roughly: u64::MAX, exactly: self.cycle() + 1 }) {
            Ok(_) | Err(Stop::Limit) => Ok(()),
            Err(stop) => Err(self.ending(stop)),
        }
    }

    /// Writes memory as an outcall does, and says whether the current turf may write there.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> bool {
        let is_written = self.host_mut().poke(address, bytes);
        if is_written {
            self.core.stepper.timing.host_wrote(address..address + bytes.len() as u64);
        }
        is_written
    }
}
