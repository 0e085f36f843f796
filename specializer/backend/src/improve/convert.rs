//! If-conversion: runs both sides of a short branch, and picks.
//!
//! Computing has no effect and a bad load is only a NaR, so the side that was not meant does no harm. Only
//! its stores need a predicate. What is gained is a longer EBB, and one branch fewer to mispredict.

use cranelift_entity::SecondaryMap;
use millsim_members::Member;
use millsim_members::bundle::{Guard, Sense};
use millsim_members::ops::Unit;
use millsim_module::graph::Test;
use millsim_module::{Access, Block, Builder, Edge, Function, Operation, Terminator, Value};
use smallvec::SmallVec;

use super::cost::latency;
use crate::analysis::frequency;

/// What a branch and the join behind it cost, in instructions, besides the ops on the side taken.
const BRANCH_COST: f32 = 1.5;
/// Tests are joined to thin out the ways into their shared target, which cannot help one with more than this.
const MOST_WAYS_IN: usize = 4;
/// The most insts that are looked at on one side.
const LONGEST_SIDE: usize = 40;

/// Gives whether anything changed. A second run may find more, once the function is tidied.
pub fn run(function: &mut Function, member: &Member) -> bool {
    let cfg = function.empty_unreachable_blocks();
    let mut ways_in: SecondaryMap<Block, usize> = cfg.table();
    cfg.order.iter().for_each(|&block| ways_in[block] = cfg.predecessors[block].len());
    let mut converter = Converter { function, member, ways_in };
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        if !matches!(converter.function.blocks[block].terminator, Terminator::Branch { .. }) {
            continue;
        }
        while converter.join_sides(block) || converter.join_tests(block) {
            changed = true;
        }
    }
    changed
}

struct Converter<'a> {
    function: &'a mut Function,
    member: &'a Member,
    ways_in: SecondaryMap<Block, usize>,
}

/// The slots that some ops take, and their critical path.
#[derive(Clone, Copy, Default)]
struct Cost {
    exu: f32,
    memory: f32,
    picks: f32,
    depth: f32,
}

impl Cost {
    fn beside(self, other: Self) -> Self {
        Self {
            exu: self.exu + other.exu,
            memory: self.memory + other.memory,
            picks: self.picks + other.picks,
            depth: self.depth.max(other.depth),
        }
    }

    /// Latency can partly be filled with the ops around, so it counts for less than slots do.
    fn instructions(self, member: &Member) -> f32 {
        let per = |unit| member.slots_with(unit).len() as f32;
        let slots = (self.exu / per(Unit::Alu))
            .max(self.memory / per(Unit::LoadStore))
            .max(self.picks / per(Unit::Pick));
        slots.max(self.depth * 0.7)
    }
}

impl Converter<'_> {
    fn branch(&self, block: Block) -> Option<(Value, [Edge; 2], [f32; 2])> {
        let terminator = &self.function.blocks[block].terminator;
        let Terminator::Branch { test: Test::Either, predicate, edges } = terminator else { return None };
        let chances = frequency::chances(terminator);
        Some((*predicate, edges.clone(), [chances[0].1, chances[1].1]))
    }

    /// What it costs to run a block that only this edge leads to, if it can be run unasked.
    fn cost(&self, edge: &Edge) -> Option<Cost> {
        let side = &self.function.blocks[edge.target];
        (self.ways_in[edge.target] == 1 && side.parameters.is_empty() && side.insts.len() <= LONGEST_SIDE)
            .then_some(())?;
        let mut cost = Cost::default();
        let mut ready: SmallVec<[(Value, f32); LONGEST_SIDE]> = SmallVec::new();
        for inst in &side.insts {
            let (count, latency) = match &inst.operation {
                Operation::Con(_) | Operation::None | Operation::Symbol { .. } | Operation::Local(_) => {
                    continue;
                }
                Operation::Compute { .. } => {
                    (&mut cost.exu, latency(self.function, &inst.operation, self.member)?)
                }
                Operation::Lea(_) => (&mut cost.exu, self.member.latency.lea),
                Operation::Pick { .. } => (&mut cost.picks, 0),
                Operation::Load { access, .. } if *access != Access::Volatile => {
                    (&mut cost.memory, self.member.latency.d1)
                }
                Operation::Store { .. } => (&mut cost.memory, 0),
                _ => return None,
            };
            *count += 1.0;
            let mut start = 0f32;
            inst.operation.each_operand(|value| {
                start = start.max(ready.iter().find(|(made, _)| made == value).map_or(0.0, |&(_, time)| time))
            });
            inst.results.iter().for_each(|&result| ready.push((result, start + latency as f32)));
            cost.depth = cost.depth.max(start + latency as f32);
        }
        Some(cost)
    }

    /// The cost of a branch that goes its rarer way with this chance, and is mispredicted half as often.
    fn branch_cost(&self, chances: [f32; 2]) -> f32 {
        BRANCH_COST + chances[0].min(chances[1]) / 2.0 * self.member.latency.mispredict as f32
    }

    /// Converts a diamond, or a triangle.
    fn join_sides(&mut self, block: Block) -> bool {
        let Some((predicate, edges, chances)) = self.branch(block) else { return false };
        let through = |edge: &Edge| match &self.function.blocks[edge.target].terminator {
            Terminator::Br(onward) => Some((Some(edge.target), onward.clone(), self.cost(edge)?)),
            _ => None,
        };
        let ways = edges.each_ref().map(|edge| [through(edge), Some((None, edge.clone(), Cost::default()))]);
        let mut pairs = ways[0]
            .iter()
            .flatten()
            .flat_map(|first| ways[1].iter().flatten().map(move |second| [first, second]));
        let Some([first, second]) = pairs.find(|[first, second]| first.1.target == second.1.target) else {
            return false;
        };

        let picks = first.1.arguments.iter().zip(&second.1.arguments).filter(|(a, b)| a != b).count() as f32;
        let both = first.2.beside(second.2).beside(Cost { picks, ..Cost::default() });
        let either =
            chances[0] * first.2.instructions(self.member) + chances[1] * second.2.instructions(self.member);
        if both.instructions(self.member) > either + self.branch_cost(chances) {
            return false;
        }
        for (side, sense) in [(first.0, Sense::True), (second.0, Sense::False)] {
            side.into_iter().for_each(|side| self.absorb(block, side, Guard { sense, predicate }));
        }
        let joined = self.pick_arguments(block, predicate, &first.1, &second.1);
        self.function.blocks[block].terminator = Terminator::Br(joined);
        true
    }

    /// Makes one branch of two that share a target, as `&&` and `||` leave them.
    fn join_tests(&mut self, block: Block) -> bool {
        let Some((predicate, edges, chances)) = self.branch(block) else { return false };
        for (onward, sense) in [(0, Sense::True), (1, Sense::False)] {
            let (side, shared) = (edges[onward].target, &edges[1 - onward]);
            let (Some(cost), Some((second, inner, inner_chances))) =
                (self.cost(&edges[onward]), self.branch(side))
            else {
                continue;
            };
            let Some(same) = inner.iter().position(|edge| edge.target == shared.target) else { continue };
            let wasted =
                (1.0 - chances[onward]) * Cost { picks: cost.picks + 1.0, ..cost }.instructions(self.member);
            if self.ways_in[shared.target] > MOST_WAYS_IN
                || inner[0].target == inner[1].target
                || wasted > BRANCH_COST
            {
                continue;
            }
            self.absorb(block, side, Guard { sense, predicate });
            // A predicate that was computed unasked may be a NaR, which `and` would pass on.
            let mut builder = self.builder(block);
            let to_shared = builder.con(builder.ty(second), (same == 0).into());
            let (combined, mut joined) = match sense {
                Sense::True => (
                    builder.pick(predicate, second, to_shared),
                    self.pick_arguments(block, predicate, &inner[same], shared),
                ),
                Sense::False => (
                    builder.pick(predicate, to_shared, second),
                    self.pick_arguments(block, predicate, shared, &inner[same]),
                ),
            };
            let mut edges = inner.clone();
            let past_both = chances[onward] * inner_chances[1 - same];
            joined.weight = Some(frequency::weight(1.0 - past_both));
            edges[1 - same].weight = Some(frequency::weight(past_both));
            edges[same] = joined;
            self.function.blocks[block].terminator =
                Terminator::Branch { test: Test::Either, predicate: combined, edges };
            return true;
        }
        false
    }

    fn builder(&mut self, block: Block) -> Builder<'_> {
        Builder { place: self.function.blocks[block].place, function: self.function, block }
    }

    /// Moves a side's insts to the end of `block`, and leaves the side unreachable.
    fn absorb(&mut self, block: Block, side: Block, when: Guard<Value>) {
        let insts = std::mem::take(&mut self.function.blocks[side]).insts;
        let mut builder = self.builder(block);
        for mut inst in insts {
            builder.place = inst.place;
            if let Operation::Store { guard, .. } = &mut inst.operation {
                *guard = Some(guard.map_or(when, |own| {
                    let never = builder.value(Operation::None, builder.ty(own.predicate));
                    let [chosen, otherwise] = if when.sense == Sense::True {
                        [own.predicate, never]
                    } else {
                        [never, own.predicate]
                    };
                    Guard { predicate: builder.pick(when.predicate, chosen, otherwise), ..own }
                }));
            }
            builder.define(inst.operation, inst.results);
        }
    }

    /// One edge in place of two to the same block.
    fn pick_arguments(&mut self, block: Block, predicate: Value, if_true: &Edge, if_false: &Edge) -> Edge {
        self.ways_in[if_true.target] -= 1;
        let mut builder = self.builder(block);
        let pairs = if_true.arguments.iter().zip(&if_false.arguments);
        let arguments = pairs.map(|(&a, &b)| if a == b { a } else { builder.pick(predicate, a, b) });
        Edge { weight: Some(1), ..Edge::new(if_true.target, arguments) }
    }
}
