//! Packs a trace several ways, and keeps the best.
//!
//! The list scheduler is greedy, and on a crowded belt an early choice can cost instructions much later. No
//! one rule for those choices suits every trace. A trace that was never short of belt is packed once, so a
//! member with a long belt pays almost nothing for this.

use millsim_members::Op;
use millsim_members::bundle::{Bundle, Target};

use super::close::{Departure, Handover};
use super::ledger::Arrival;
use super::packer::{Packed, Packer};
use super::trace::Trace;
use super::{Problem, Shared, Time};
use crate::code::{Claim, Start};
use crate::graph::Name;
use crate::options::Transformation;

/// How many ways are tried after the usual one.
const TRIES: u32 = 16;
/// A trace that runs less often than this, in a call of its function, is packed once.
const RARE: f32 = 0.2;

/// The choices that the list scheduler leaves open.
#[derive(Clone, Copy)]
pub struct Tactics {
    /// How many eighths of the belt have to be in use before an op with time to spare is held back.
    pub crowded_eighths: usize,
    /// How many instructions count as time to spare.
    pub slack: Time,
    /// How many eighths of the belt upkeep frees for the next instruction, at most.
    pub headroom_eighths: usize,
    /// How far ranks are stirred.
    pub jitter: u32,
    /// How many sixteenths of an op's rank come from its place in the program.
    pub program_order: i32,
    /// How likely an op must at least be to be wanted, for it to rise above an exit.
    pub odds: f32,
    /// How many instructions ahead of its reader a constant may drop, to leave its slot free then.
    pub foresight: Time,
    seed: u32,
}

impl Tactics {
    const USUAL: Self = Self {
        crowded_eighths: 5,
        slack: 2,
        headroom_eighths: 3,
        jitter: 0,
        program_order: 0,
        odds: 0.0,
        foresight: 0,
        seed: 0,
    };

    fn numbered(seed: u32) -> Self {
        let choose = |which: u32, ways: u32| scramble(seed, which) % ways;
        Self {
            crowded_eighths: 3 + choose(0, 5) as usize,
            slack: choose(1, 5) as Time - 1,
            headroom_eighths: 1 + choose(2, 4) as usize,
            jitter: [0, 1, 2, 4][choose(3, 4) as usize],
            program_order: [0, 0, 4, 16][choose(4, 4) as usize],
            foresight: [0, 1, 1, 2][choose(5, 4) as usize],
            odds: [0.0, 0.2, 0.6, 0.95][seed as usize % 4],
            seed,
        }
    }

    /// The rank of the node at `position`, from what the user's priority gave it.
    pub fn stir(&self, rank: i32, position: u32) -> i32 {
        if self.seed == 0 {
            return rank;
        }
        let noise = scramble(self.seed, position + 8) % (16 * self.jitter + 1);
        let blend = rank.saturating_mul(16 - self.program_order);
        blend.saturating_add(position as i32 * self.program_order / 2 + noise as i32)
    }
}

/// The same on every host, so that the bytes are.
fn scramble(seed: u32, which: u32) -> u32 {
    let mixed = (u64::from(seed) << 32 | u64::from(which)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as u32
}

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
