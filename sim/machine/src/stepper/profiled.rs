//! The stepper's loop once more, telling a profile's recorder of each issue, stall and change of frame.

use millsim_host::Stop;
use millsim_members::Operand;

use super::{Next, Position, Stage, Stepper};
use crate::code::Code;
use crate::profile::Recorder;

impl Stepper {
    /// Runs until the call from outside returns. It stops with [`Stop::Limit`] before a marked instruction, and
    /// as soon as fewer frames are live than the watch wants.
    pub fn run_profiled(
        &mut self,
        code: &Code,
        max_cycles: u64,
        recorder: &mut Recorder,
    ) -> Result<Vec<Operand>, Stop> {
        recorder.resume(&self.timing.clock);
        recorder.follow_frames(self, code, self.stopped_at.ebb);
        let outcome = self.record(code, max_cycles, recorder);
        // An op may stall and then fault.
        recorder.charge(&self.timing.clock, self.op);
        outcome
    }

    fn record(
        &mut self,
        code: &Code,
        max_cycles: u64,
        recorder: &mut Recorder,
    ) -> Result<Vec<Operand>, Stop> {
        let (mut ebb, mut number) = (code.ebb(self.stopped_at.ebb)?, self.stopped_at.instruction);
        let mut stage = std::mem::take(&mut self.stage);
        loop {
            let (instruction, at) =
                (&ebb.instructions[number as usize], Position { ebb: ebb.index, instruction: number });
            if stage == Stage::Issue {
                if self.timing.clock.now() >= max_cycles || instruction.is_marked.get() {
                    self.stopped_at = at;
                    return Err(Stop::Limit);
                }
                self.issue(instruction);
                recorder.issued(&self.timing.clock, instruction);
                self.reader_phase(instruction)?;
                self.issue_ops(code, instruction, |stepper, op| recorder.charge(&stepper.timing.clock, op))?;
                self.drop_results(instruction, |clock, load| recorder.charge(clock, load))?;
                if !instruction.has_later_phases {
                    number += 1;
                    continue;
                }
                stage = Stage::Calls(0);
            }
            let depth = self.depth();
            let next =
                self.later_phases(code, instruction, at, std::mem::take(&mut stage), |clock, op| {
                    recorder.charge(clock, op)
                })?;
            recorder.charge(&self.timing.clock, self.op);
            match next {
                Next::Stay => number += 1,
                Next::Enter(target) => (ebb, number) = (target, 0),
                Next::Return(caller, calling, done) => {
                    (ebb, number, stage) = (caller, calling, Stage::Calls(done))
                }
                Next::Finish => return Ok(self.belt.operands().iter().rev().cloned().collect()),
            }
            if self.depth() != depth {
                recorder.follow_frames(self, code, ebb.index);
                if self.depth() < self.watch.depth {
                    (self.stopped_at, self.stage) = (Position { ebb: ebb.index, instruction: number }, stage);
                    return Err(Stop::Limit);
                }
            }
        }
    }
}
