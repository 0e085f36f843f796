//! Runs one phase at a time, and says what it did.

use millsim_host::Stop;
use millsim_members::ops::Phase;
use millsim_members::{Operand, Origin};

use super::{Next, Position, Stepper};
use crate::code::{Code, Instruction};
use crate::view::{Dropper, OpIndex, Step};

/// A part of an instruction that is run as one step: a phase, or in the call phase one call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub phase: Phase,
    pub call: u32,
}

impl Part {
    /// The first from here on that the instruction has. Every instruction has an op phase, since results drop in it.
    fn first_in(instruction: &Instruction, from: Phase, call: u32) -> Option<Self> {
        let has = |phase: &Phase| match phase {
            Phase::Reader => !instruction.readers.is_empty(),
            Phase::Op => true,
            Phase::Call => instruction.calls.len() > call as usize,
            Phase::Pick => !instruction.picks.is_empty(),
            Phase::Writer => !instruction.writers.is_empty(),
            Phase::Transfer => !instruction.transfers.is_empty(),
        };
        Phase::ALL[from as usize..].iter().copied().find(has).map(|phase| Self { phase, call })
    }

    fn after(self, instruction: &Instruction) -> Option<Self> {
        match self.phase {
            Phase::Call => Self::first_in(instruction, Phase::Call, self.call + 1),
            phase => Self::first_in(instruction, *Phase::ALL.get(phase as usize + 1)?, 0),
        }
    }
}

impl Stepper {
    /// What the next step will run of the instruction at which the stepper has stopped.
    pub fn next_part(&self, instruction: &Instruction) -> Part {
        (self.midway.or_else(|| Part::first_in(instruction, Phase::Reader, 0))).expect("there is an op phase")
    }

    /// Gives the results if the call from outside has returned. After an error the stepper stays at the step.
    pub fn step(&mut self, code: &Code, step: &mut Step) -> Result<Option<Vec<Operand>>, Stop> {
        let at = self.stopped_at;
        let instruction = &code.ebb(at.ebb)?.instructions[at.instruction as usize];
        let part = self.next_part(instruction);
        if self.midway.replace(part).is_none() {
            self.issue(instruction);
        }
        let next = self.run_part(code, instruction, part, step)?;
        step.has_moved = !matches!(next, Next::Stay);
        let (at, rest) = match next {
            Next::Stay => (at, part.after(instruction)),
            Next::Enter(target) => {
                (self.stopped_at, self.midway) = (Position { ebb: target.index, instruction: 0 }, None);
                return Ok(None);
            }
            Next::Return(caller, calling, done) => (
                Position { ebb: caller.index, instruction: calling },
                Part::first_in(&caller.instructions[calling as usize], Phase::Call, done),
            ),
            Next::Finish => return Ok(Some(self.belt.operands().iter().rev().cloned().collect())),
        };
        self.stopped_at = Position { instruction: at.instruction + u32::from(rest.is_none()), ..at };
        self.midway = rest;
        Ok(None)
    }

    fn run_part<'code>(
        &mut self,
        code: &'code Code,
        instruction: &Instruction,
        Part { phase, call }: Part,
        step: &mut Step,
    ) -> Result<Next<'code>, Stop> {
        let by = |op: Origin| Dropper::Op(instruction.index_of(op));
        let mut next = Next::Stay;
        let droppers: Vec<Dropper> = match phase {
            Phase::Reader => {
                self.reader_phase(instruction)?;
                instruction.readers.iter().map(|&(op, _)| by(op)).collect()
            }
            Phase::Op => self.observe_op_phase(code, instruction, &mut step.launches)?,
            Phase::Call => {
                let (op, made) = &instruction.calls[call as usize];
                step.chosen = Some(instruction.index_of(*op));
                match self.run_call(code, instruction, self.stopped_at, call)? {
                    Some(callee) => return Ok(Next::Enter(callee)),
                    None => vec![by(*op); made.results],
                }
            }
            Phase::Pick => {
                self.pick_phase(instruction)?;
                instruction.picks.iter().map(|&(op, _)| by(op)).collect()
            }
            Phase::Writer => self.writer_phase(instruction, |_, _| {}).map(|()| Vec::new())?,
            Phase::Transfer => {
                next = self.transfer_phase(code, instruction, self.stopped_at)?;
                step.chosen = (!matches!(next, Next::Stay)).then(|| instruction.index_of(self.op));
                Vec::new()
            }
        };
        let operands = self.belt.newest(droppers.len()).iter().cloned();
        step.drops = droppers.into_iter().zip(operands).collect();
        Ok(next)
    }

    fn observe_op_phase(
        &mut self,
        code: &Code,
        instruction: &Instruction,
        launches: &mut Vec<(OpIndex, usize)>,
    ) -> Result<Vec<Dropper>, Stop> {
        let (mut droppers, mut flying): (Vec<_>, Vec<_>) = (Vec::new(), self.flight.places().collect());
        let top = self.belt.top();
        self.issue_ops(code, instruction, |stepper, op| {
            let op = instruction.index_of(op);
            droppers.resize(stepper.belt.top() - top, Dropper::Op(op));
            for (index, place) in stepper.flight.places().enumerate() {
                if flying.get(index) != Some(&place) {
                    flying.insert(index, place);
                    launches.push((op, index));
                }
            }
        })?;
        self.drop_results(instruction, |_, _| {})?;
        droppers.resize(droppers.len() + flying.len() - self.flight.places().count(), Dropper::Flight);
        if let Some(&(retire, _)) = instruction.steady.last() {
            droppers.resize(self.belt.top() - top, Dropper::Op(instruction.index_of(retire)));
        }
        Ok(droppers)
    }
}
