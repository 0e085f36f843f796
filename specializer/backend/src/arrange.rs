//! Moves ops to the slots that the assembler would give them, so that printed conAsm seldom has to name one.
//!
//! That is phase by phase, from the lowest slot up. The ops of one phase keep their order, which is all that
//! drops and effects depend on.

use millsim_members::bundle::{Bundle, Placed};
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::SlotKind;
use millsim_members::{Member, Slot};
use smallvec::SmallVec;

use crate::code::{Claim, Code};
use crate::graph::Name;

pub fn slots(code: &mut Code, member: &Member) {
    for bundle in code.ebbs.values_mut().flat_map(|ebb| &mut ebb.bundles) {
        // Only flow slots hold ops of several phases.
        let is_flow = |placed: &Placed<Name, Claim>| placed.op.slot_kind() == SlotKind::Flow;
        let flow = bundle.ops().iter().filter(|placed| is_flow(placed));
        if !flow.clone().is_sorted_by_key(|placed| placed.slot)
            && let Some(slots) = in_order(flow, member)
        {
            let mut ops = std::mem::replace(bundle, Bundle::new(Vec::new())).into_ops();
            ops.iter_mut()
                .filter(|placed| is_flow(placed))
                .zip(slots)
                .for_each(|(placed, slot)| placed.slot = slot);
            *bundle = Bundle::new(ops);
        }
    }
}

/// Ascending slots for `ops`, if the units allow them and they reach no further than before: using a slot pays
/// for all those below it.
fn in_order<'a>(
    ops: impl Iterator<Item = &'a Placed<Name, Claim>>,
    member: &Member,
) -> Option<SmallVec<[Slot; 8]>> {
    let (mut slots, mut end, mut old_end) = (SmallVec::new(), 0, 0);
    for Placed { slot: old, op, .. } in ops {
        let length = slots_needed(op, member);
        let slot =
            member.gang_starts(op.opcode().row().unit, length).without(SlotSet::first(end)).iter().next()?;
        (end, old_end) = (u32::from(slot.0) + length, old_end.max(u32::from(old.0) + length));
        slots.push(slot);
    }
    (end <= old_end).then_some(slots)
}
