//! Packs a trace several ways, and keeps the best.
//!
//! The list scheduler is greedy, and on a crowded belt an early choice can cost instructions much later. No
//! one rule for those choices suits every trace. A trace that was never short of belt is packed once, so a
//! member with a long belt pays almost nothing for this.

use millsim_members::Op;
use millsim_members::bundle::{Bundle, Target};

use super::ledger::{Arrival, Held};
use super::packer::{Departure, Handover, Packed, Packer};
use super::tactics::Tactics;
use super::trace::Trace;
use super::{Problem, Shared};
use crate::analysis::Facts;
use crate::code::{Claim, Start};
use crate::graph::Name;
use crate::limits::Excess;
use crate::options::Transformation;

/// How many ways are tried after the usual one.
const TRIES: u32 = 16;
/// A trace that runs less often than this, in a call of its function, is packed once.
const RARE: f32 = 0.2;
/// How many instructions may be packed again for one function: every try for all of SQLite's largest. Guessed
/// frequencies compound from loop to loop, so in a far larger function few traces seem rare.
const BUDGET: usize = 200_000;

impl Shared {
    pub(super) fn pack(
        &mut self,
        problem: Problem,
        start: Start,
        arrival: Arrival,
    ) -> Result<Vec<Bundle<Name, Claim>>, Excess> {
        let old_cells = self.scratch.count();
        let mut best = self.pack_once(problem, start, &arrival, Tactics::USUAL)?;
        if best.was_crowded {
            let ideal = best.ideal;
            let mut best_cells = self.scratch.take_after(old_cells);
            for seed in 1..=tries(problem, start) {
                if best.cost <= ideal || self.repacked + best.instructions.len() > BUDGET {
                    break;
                }
                self.repacked += best.instructions.len();
                let packed = self.pack_once(problem, start, &arrival, Tactics::numbered(seed));
                let cells = self.scratch.take_after(old_cells);
                if let Some(packed) = packed.ok().filter(|packed| packed.cost < best.cost) {
                    (best, best_cells) = (packed, cells);
                }
            }
            self.scratch.put_back(best_cells);
        }
        self.instructions += best.instructions.len();
        Ok(self.commit(problem.facts, best))
    }

    fn pack_once(
        &mut self,
        problem: Problem,
        start: Start,
        arrival: &Arrival,
        tactics: Tactics,
    ) -> Result<Packed, Excess> {
        self.ledger.open(arrival);
        let trace = Trace::follow(problem, self, start, arrival, tactics.odds);
        Packer::new(problem, self, trace, arrival, tactics).pack()
    }

    /// Tells each exit's destination what it will find, and gives the branches their targets.
    fn commit(
        &mut self,
        facts: &Facts,
        Packed { mut instructions, departures, .. }: Packed,
    ) -> Vec<Bundle<Name, Claim>> {
        for Departure { instruction, op, handover } in departures {
            let start = match handover {
                Handover::Join(join, cells) => {
                    cells.into_iter().for_each(|(cell, ready)| self.expect_late(join, cell, ready));
                    Some(Start::Block(join))
                }
                Handover::Traces(starts, arrival) => {
                    self.fork(facts, &starts, arrival);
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

    /// Leaves the machine for each of `starts`. The targets of a jump are told only of the cells that they can want,
    /// since there may be thousands of both.
    fn fork(&mut self, facts: &Facts, starts: &[Start], mut arrival: Arrival) {
        if let &[only] = starts {
            return self.pending.push((only, arrival));
        }
        let (constants, mut others): (Vec<Held>, Vec<Held>) = std::mem::take(&mut arrival.held)
            .into_iter()
            .partition(|held| facts.graph.is_constant(held.value));
        others.sort_unstable_by_key(|held| held.value);
        for &start in starts {
            let mut held = constants.clone();
            for value in facts.live_at(&[start]) {
                let onward = &others[others.partition_point(|held| held.value < value)..];
                held.extend(onward.iter().take_while(|held| held.value == value));
            }
            held.sort_unstable_by_key(|held| held.cell);
            self.pending.push((start, Arrival { held, ..arrival.clone() }));
        }
    }
}

/// How many further ways are worth trying for a trace.
fn tries(problem: Problem, start: Start) -> u32 {
    let (Start::Block(block) | Start::Kernel(block) | Start::Edge(block, _)) = start;
    let often = problem.facts.frequency[block];
    if often >= RARE && problem.facts.options.allows(Transformation::Search) { TRIES } else { 0 }
}
