//! The earliest that each op of one frame can happen. Callees have timelines of their own.

use cranelift_entity::EntityRef;
use millsim_members::ops::Phase;
use smallvec::SmallVec;

use super::path::{Order, Path, Step};
use super::regions::Boundary;

/// One phase of one instruction, counted from the start of the frame.
pub type Tick = u64;

const PHASES: u64 = Phase::ALL.len() as u64;

fn tick(instruction: u64, phase: Phase) -> Tick {
    instruction * PHASES + phase as u64
}

/// The first instruction whose `phase` is not before `tick`.
fn instruction(tick: Tick, phase: Phase) -> u64 {
    (tick + PHASES - 1 - phase as u64) / PHASES
}

#[derive(Default)]
pub struct Timeline {
    /// The first instruction that the next path may use.
    start: u64,
    /// One past the last instruction that is needed so far.
    end: u64,
    /// When the next store or call may happen.
    effects: Tick,
    /// The instruction of the last test that could have left its region.
    decided: u64,
    /// When each write of the last iteration happened.
    writes: SmallVec<[Tick; 4]>,
}

impl Timeline {
    pub fn instructions(&self) -> u64 {
        self.end
    }

    /// `ready` says when each of the frame's values can be read.
    pub fn run(&mut self, path: &Path, ready: &mut [Tick]) {
        let inherited = self.writes.len();
        let decided = self.decided;
        path.steps.iter().for_each(|step| self.place(step, ready));
        let passed: SmallVec<[Tick; 8]> =
            path.copies.iter().map(|(_, from)| from.map_or(0, |from| ready[from.index()])).collect();
        path.copies.iter().zip(passed).for_each(|((to, _), tick)| ready[to.index()] = tick);

        self.end = self.end.max(self.start + path.packed);
        let (start, forgotten) = match path.end {
            Boundary::Iterate => (self.start + path.packed, inherited),
            // What follows a loop may be speculated into its last iteration, which control reaches only when
            // the tests of the one before have been made.
            Boundary::Exit => (self.start.max(decided), self.writes.len()),
            Boundary::Repeat | Boundary::Enter | Boundary::Return => (self.end, self.writes.len()),
        };
        self.start = start;
        self.writes.drain(..forgotten);
    }

    fn place(&mut self, step: &Step, ready: &mut [Tick]) {
        let floor = tick(self.start, Phase::Reader);
        let operands = step.operands.iter().fold(floor, |latest, value| latest.max(ready[value.index()]));
        let earliest = if matches!(step.order, Order::Write) { operands.max(self.effects) } else { operands };
        let issue = instruction(earliest, step.phase);
        let mut drop = issue + u64::from(step.latency) - 1;
        match step.order {
            Order::Free => {}
            Order::After(write) => drop = drop.max(instruction(self.writes[write], Phase::Op)),
            Order::Write => {
                self.effects = tick(issue, step.phase);
                self.writes.push(self.effects);
            }
            // What follows may be predicated, so it waits for the predicate and not for the branch.
            Order::Exit => {
                self.effects = self.effects.max(operands);
                self.decided = self.decided.max(issue);
            }
        }
        // Only in the call phase does one op see the results of another.
        let readable = tick(drop, step.phase) + u64::from(step.phase != Phase::Call);
        step.results.iter().for_each(|result| ready[result.index()] = readable);
        self.end = self.end.max(issue + 1);
    }
}
