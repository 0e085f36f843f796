//! Tagged loads: in place of deferred ones, and extra ones that are refused.

use millsim_members::bundle::{Deferral, Placed, Tag};
use millsim_members::ops::SlotKind;
use millsim_members::{Op, Opcode};
use millsim_specializer::code::{Claim, Role};
use millsim_specializer::graph::{Effect, Name};

use super::timeline::Timeline;
use super::{Ops, Restyler, upkeep};

/// A load, as its instruction and its index among that one's ops.
type Point = (usize, usize);

impl Restyler<'_> {
    pub(super) fn tag_loads(&mut self, instructions: &mut [Ops], timeline: &mut Timeline) {
        let mut tags: Vec<Tag> = (0..self.member.belt).map(|tag| Tag(tag as u8)).collect();
        self.rng.shuffle(&mut tags);
        for now in timeline.inherited..instructions.len() {
            for index in 0..instructions[now].len() {
                for rewrite in [Self::add_refused_copy, Self::pick_up] {
                    if let Some(&tag) = tags.last()
                        && self.rng.bool()
                        && rewrite(self, instructions, (now, index), tag, timeline).is_some()
                    {
                        tags.pop();
                    }
                }
            }
        }
    }

    /// Retires a load by a `pickup` in the instruction where its delay ends, if it then drops in the same turn.
    fn pick_up(
        &mut self,
        code: &mut [Ops],
        (now, index): Point,
        tag: Tag,
        timeline: &mut Timeline,
    ) -> Option<()> {
        let (load, delay) = tagged(&code[now][index], tag)?;
        let due = now + usize::from(delay) - 1;
        if due == now
            || due > last_before_leaving(code, now)
            || !self.can_replace(&code[now], index, &load.op)
        {
            return None;
        }
        let slot = self.any_free_slot(&Op::Pickup(tag), &code[due])?;
        let mut drops = timeline.drops[due].clone();
        drops.iter_mut().find(|(rank, _)| *rank == (delay.into(), SlotKind::Flow, load.slot))?.0 =
            (1, SlotKind::Flow, slot);
        if !drops.is_sorted_by_key(|&(rank, _)| rank) {
            return None;
        }
        timeline.drops[due] = drops;
        let claim = std::mem::replace(&mut code[now][index], load).note;
        code[due].push(Placed {
            slot,
            op: Op::Pickup(tag),
            note: Claim { reads: Default::default(), ..claim },
        });
        Some(())
    }

    fn add_refused_copy(
        &mut self,
        code: &mut [Ops],
        (now, index): Point,
        tag: Tag,
        timeline: &mut Timeline,
    ) -> Option<()> {
        let (mut copy, _) = tagged(&code[now][index], tag)?;
        let is_volatile =
            !matches!(copy.note.role, Role::Inst(inst) if self.graph.insts[inst].effect != Effect::Writes);
        let refused = self.rng.usize(now..=last_before_leaving(code, now));
        let stations = &mut timeline.stations[now..=refused];
        if is_volatile || stations.contains(&self.member.retire_stations) {
            return None;
        }
        copy.slot = self.any_free_slot(&copy.op, &code[now])?;
        code[now].push(copy);
        let Some(slot) = self.any_free_slot(&Op::Refuse(tag), &code[refused]) else {
            code[now].pop();
            return None;
        };
        code[refused].push(upkeep(slot, Op::Refuse(tag)));
        stations.iter_mut().for_each(|held| *held += 1);
        Some(())
    }
}

/// A deferred load with a tag in place of its delay, and that delay.
fn tagged(placed: &Placed<Name, Claim>, tag: Tag) -> Option<(Placed<Name, Claim>, u8)> {
    let Op::Load { shape, address, deferral: Deferral::Delay(delay) } = placed.op else { return None };
    let op = Op::Load { shape, address, deferral: Deferral::Tagged(tag) };
    Some((
        Placed { slot: placed.slot, op, note: Claim { drops: Default::default(), ..placed.note.clone() } },
        delay,
    ))
}

/// The last instruction that is sure to run after `now`, unless what is in flight is discarded first.
fn last_before_leaving(code: &[Ops], now: usize) -> usize {
    let keeps_flight =
        |ops: &Ops| ops.iter().any(|placed| matches!(placed.op.opcode(), Opcode::Br | Opcode::Inner));
    (now..code.len()).find(|&at| keeps_flight(&code[at])).unwrap_or(code.len() - 1)
}
