//! Moves the first loads of a branch's less likely side above the branch.
//!
//! The scheduler speculates only along the trace that it follows. A side that starts with a load would start
//! with a wait, though the instructions before the branch had slots to spare. Its result is in flight when the
//! branch is taken, and is ignored when it is not.

use cranelift_entity::SecondaryMap;
use millsim_members::Member;
use millsim_members::ops::Unit;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Function, Inst, Operation, Terminator, Value};

use super::cost::{is_free, latency};
use crate::analysis::loops::Loops;
use crate::analysis::{frequency, has_short_belt};

/// A side that is taken less often than this is not worth the slots.
const LEAST_CHANCE: f32 = 0.15;
/// How many of a side's first insts are looked at.
const OPENING: usize = 32;

pub fn run(function: &mut Function, member: &Member) {
    if has_short_belt(member) {
        return;
    }
    let cfg = function.empty_unreachable_blocks();
    let loops = Loops::of(&cfg);
    let mut clock = Clock { member, ready: SecondaryMap::new(), roots: SecondaryMap::new() };
    let mut starts: SecondaryMap<Block, u32> = SecondaryMap::new();
    for &block in &cfg.order {
        if let [from] = cfg.predecessors[block][..] {
            clock.roots[block] = clock.roots[from].or(Some(from));
        }
        let root = clock.roots[block].unwrap_or(block);
        let mut decided = starts[block];
        for inst in &function.blocks[block].insts {
            let issue = clock.issue(root, inst);
            clock.note(function, root, inst, issue);
            decided = if inst.operation.has_effect() { decided.max(issue) } else { decided };
        }
        let terminator = &function.blocks[block].terminator;
        terminator
            .each_own_operand(|&value| decided = decided.max(clock.when(root, value).saturating_sub(1)));
        let chances = frequency::chances(terminator);
        chances.iter().for_each(|&(side, _)| starts[side] = if is_side(&cfg, side) { decided } else { 0 });
        if let Terminator::Branch { .. } = terminator {
            for (this, other) in [(0, 1), (1, 0)] {
                let (side, chance) = chances[this];
                let is_followed = chance > chances[other].1 || !is_side(&cfg, chances[other].0);
                if is_side(&cfg, side) && !is_followed && chance >= LEAST_CHANCE && !loops.leaves(block, side)
                {
                    lift(function, &mut clock, root, block, side, decided);
                }
            }
        }
    }
}

fn is_side(cfg: &Cfg, block: Block) -> bool {
    cfg.predecessors[block].len() == 1
}

/// The earliest that values can be had, in instructions from the join that their blocks hang from.
struct Clock<'a> {
    member: &'a Member,
    ready: SecondaryMap<Value, Option<(Block, u32)>>,
    roots: SecondaryMap<Block, Option<Block>>,
}

impl Clock<'_> {
    fn when(&self, root: Block, value: Value) -> u32 {
        self.ready[value].filter(|&(from, _)| from == root).map_or(0, |(_, time)| time)
    }

    fn issue(&self, root: Block, inst: &Inst) -> u32 {
        let mut issue = 0;
        inst.operation.each_operand(|&value| issue = issue.max(self.when(root, value)));
        issue
    }

    fn latency(&self, function: &Function, inst: &Inst) -> u32 {
        match &inst.operation {
            Operation::Compute { .. } => latency(function, &inst.operation, self.member).unwrap_or(1),
            Operation::Load { .. } => self.member.latency.d1,
            Operation::Pick { .. } => 0,
            operation => u32::from(!is_free(operation)),
        }
    }

    fn note(&mut self, function: &Function, root: Block, inst: &Inst, issue: u32) {
        let ready = issue + self.latency(function, inst);
        inst.results.iter().for_each(|&result| self.ready[result] = Some((root, ready)));
    }
}

/// Moves the insts of `side` that can issue by the time that the branch is decided.
fn lift(function: &mut Function, clock: &mut Clock, root: Block, block: Block, side: Block, decided: u32) {
    let member = clock.member;
    let share = |unit| member.slots_with(unit).len().div_ceil(2);
    let (mut loads, mut work) = (share(Unit::LoadStore), share(Unit::Alu));
    let mut staying: Vec<Value> = function.blocks[side].parameters.clone();
    let mut rising = Vec::new();
    for (index, inst) in function.blocks[side].insts.iter().enumerate().take(OPENING) {
        if inst.operation.has_effect() {
            break;
        }
        let issue = clock.issue(root, inst);
        let mut can_rise = issue <= decided && clock.latency(function, inst) <= member.latency.d1 + 1;
        inst.operation.each_operand(|value| can_rise &= !staying.contains(value));
        let budget = match inst.operation {
            Operation::Load { .. } => &mut loads,
            Operation::Compute { .. } | Operation::Lea(_) => &mut work,
            ref operation if is_free(operation) => &mut 1,
            _ => &mut 0,
        };
        if can_rise && *budget > 0 {
            *budget -= 1;
            clock.note(function, root, inst, issue);
            rising.push(index);
        } else {
            staying.extend(&inst.results);
        }
    }
    for (gone, &index) in rising.iter().enumerate() {
        let inst = function.blocks[side].insts.remove(index - gone);
        function.blocks[block].insts.push(inst);
    }
}
