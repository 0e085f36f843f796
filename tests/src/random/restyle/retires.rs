//! `retire`, which states what an op phase drops, and may make up for a dead result that is not there.

use millsim_members::ops::Phase;
use millsim_members::{BeltPosition, Op, Shape};

use super::timeline::Timeline;
use super::{Ops, Restyler, upkeep};
use crate::random::chance;

impl Restyler<'_> {
    pub(super) fn state_drops(&mut self, instructions: &mut [Ops], timeline: &Timeline) {
        for (ops, drops) in instructions.iter_mut().zip(&timeline.drops).skip(timeline.inherited) {
            let mut shapes: Vec<Shape> = drops.iter().map(|&(_, shape)| shape).collect();
            let renumbered = self.with_one_more_drop(ops).filter(|_| self.rng.bool());
            if renumbered.is_some() {
                let all: Vec<Shape> = self.member.shapes().collect();
                shapes.extend(self.rng.choice(all));
            } else if !chance(self.rng, 30) {
                continue;
            }
            let fits = shapes.len() <= self.member.belt as usize;
            let retire = Op::Retire(shapes.into());
            if fits && let Some(slot) = self.any_free_slot(&retire, ops) {
                *ops = renumbered.unwrap_or(std::mem::take(ops));
                ops.push(upkeep(slot, retire));
            }
        }
    }

    /// The instruction as it must be if its op phase ends with one more result, which nothing reads. Only one
    /// after which the belt is replaced will do, since then no other instruction sees the difference.
    fn with_one_more_drop(&self, ops: &Ops) -> Option<Ops> {
        let keeps_belt = |op: &_| matches!(op, Op::Br { list: None, .. } | Op::Inner { .. } | Op::Rescue(_));
        if !ops.iter().any(|placed| placed.op.ends_ebb()) || ops.iter().any(|placed| keeps_belt(&placed.op)) {
            return None;
        }
        let (mut ops, mut called, mut picked) = (ops.clone(), 0, 0);
        // Added ops have no operands after the op phase, so the ones that matter are still in their order.
        for placed in ops.iter_mut().filter(|placed| placed.op.phase() > Phase::Op) {
            let newer = if placed.op.phase() > Phase::Pick { called + picked } else { called };
            let moved = |&BeltPosition(at): &_| BeltPosition(at + u8::from(usize::from(at) >= newer));
            placed.op = placed.op.map(moved, |&name| name);
            if placed.op.operands().iter().any(|at| u32::from(at.0) >= self.member.belt) {
                return None;
            }
            *if placed.op.phase() == Phase::Call { &mut called } else { &mut picked } +=
                placed.op.result_count();
        }
        Some(ops)
    }
}
