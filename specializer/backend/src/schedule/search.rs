//! Packs a trace several ways, and keeps the best.
//!
//! The list scheduler is greedy, and on a crowded belt an early choice can cost instructions much later. No
//! one rule for those choices suits every trace. A trace that was never short of belt is packed once, so a
//! member with a long belt pays almost nothing for this.

use millsim_members::Op;
use millsim_members::bundle::{Bundle, Target};

use super::ledger::Arrival;
use super::packer::{Departure, Handover, Packed, Packer};
use super::tactics::Tactics;
use super::trace::Trace;
use super::{Problem, Shared};
use crate::code::{Claim, Start};
use crate::graph::Name;
use crate::options::Transformation;

/// How many ways are tried after the usual one.
const TRIES: u32 = 16;
/// A trace that runs less often than this, in a call of its function, is packed once.
const RARE: f32 = 0.2;

impl Shared {
    pub(super) fn pack(
        &mut self,
        problem: Problem,
        start: Start,
        arrival: Arrival,
    ) -> Vec<Bundle<Name, Claim>> {
        let tries = tries(problem, start);
        let before = (tries > 0).then(|| self.scratch.clone());
        let mut best = self.pack_once(problem, start, &arrival, Tactics::USUAL);
        if let Some(before) = before.filter(|_| best.was_crowded) {
            let ideal = best.ideal;
            let mut scratch = std::mem::take(&mut self.scratch);
            for seed in 1..=tries {
                if best.cost <= ideal {
                    break;
                }
                self.scratch.clone_from(&before);
                let packed = self.pack_once(problem, start, &arrival, Tactics::numbered(seed));
                if packed.cost < best.cost {
                    best = packed;
                    std::mem::swap(&mut scratch, &mut self.scratch);
                }
            }
            self.scratch = scratch;
        }
        self.commit(best)
    }

    fn pack_once(&mut self, problem: Problem, start: Start, arrival: &Arrival, tactics: Tactics) -> Packed {
        self.ledger.open(arrival);
        let trace = Trace::follow(problem, self, start, arrival, tactics.odds);
        Packer::new(problem, self, trace, arrival, tactics).pack()
    }

    /// Tells each exit's destination what it will find, and gives the branches their targets.
    fn commit(&mut self, Packed { mut instructions, departures, .. }: Packed) -> Vec<Bundle<Name, Claim>> {
        for Departure { instruction, op, handover } in departures {
            let start = match handover {
                Handover::Join(join, cells) => {
                    cells.into_iter().for_each(|(cell, ready)| self.expect_late(join, cell, ready));
                    Some(Start::Block(join))
                }
                Handover::Traces(starts, arrival) => {
                    self.pending.extend(starts.iter().map(|&start| (start, arrival.clone())));
                    starts.first().copied()
                }
            };
            if let (Op::Br { target: Target::Direct(name), .. }, Some(start)) =
                (&mut instructions[instruction][op].op, start)
            {
                *name = Name::Ebb(self.ebb(start));
            }
        }
        instructions.into_iter().map(Bundle::new).collect()
    }
}

/// How many further ways are worth trying for a trace.
fn tries(problem: Problem, start: Start) -> u32 {
    let (Start::Block(block) | Start::Kernel(block) | Start::Edge(block, _)) = start;
    let often = problem.facts.frequency[block];
    if often >= RARE && problem.facts.options.allows(Transformation::Search) { TRIES } else { 0 }
}
