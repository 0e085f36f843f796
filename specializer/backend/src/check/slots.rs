//! What each instruction must satisfy on its own: slots, gangs and the ranges of fields.

use millsim_members::bundle::{Deferral, Returns};
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::SlotKind;
use millsim_members::program::EbbId;
use millsim_members::{BeltPosition, Member, Op, Shape};
use smallvec::SmallVec;

use super::error::{CheckError, ClaimedOp, Proof, require};
use crate::code::Code;
use crate::graph::{Graph, Name};

/// After this, the values that claims name exist, and each op's claim has one for each operand.
pub(super) fn check(graph: &Graph, code: &Code, member: &Member) -> Result<(), CheckError> {
    if code.ebbs.is_empty() {
        return Err(CheckError::in_ebb(EbbId::ENTRY, "the function has no code".into()));
    }
    for (id, ebb) in &code.ebbs {
        if let Some(value) = ebb.entry.iter().flatten().find(|&&value| !graph.values.is_valid(value)) {
            return Err(CheckError::in_ebb(id, format!("its entry names {value}, which the graph lacks")));
        }
        for (index, bundle) in ebb.bundles.iter().enumerate() {
            let mut taken = [SlotSet::default(); SlotKind::ALL.len()];
            for placed in bundle.ops() {
                claim(graph, placed)
                    .and_then(|()| fields(&placed.op, member))
                    .and_then(|()| gang(placed, member, &mut taken[placed.op.slot_kind() as usize]))
                    .and_then(|()| computation(graph, placed, member))
                    .map_err(|problem| CheckError::in_op(id, index, placed, problem))?;
            }
        }
    }
    Ok(())
}

fn claim(graph: &Graph, placed: &ClaimedOp) -> Proof {
    let (reads, drops) = (&placed.note.reads, &placed.note.drops);
    for value in reads.iter().chain(drops) {
        require!(graph.values.is_valid(*value), "its claim names {value}, which the graph lacks");
    }
    let (operands, results) = (placed.op.operands().len(), placed.op.result_count());
    require!(reads.len() == operands, "it has {operands} operand(s), but claims to read {}", reads.len());
    require!(drops.len() == results, "it has {results} result(s), but claims to drop {}", drops.len());
    Ok(())
}

fn gang(placed: &ClaimedOp, member: &Member, taken: &mut SlotSet) -> Proof {
    let (unit, length) = (placed.op.opcode().row().unit, slots_needed(&placed.op, member));
    let (first, count) = (u32::from(placed.slot.0), member.slot_count(unit.slot_kind()));
    require!(first < count, "{} has only {count} such slot(s)", member.name);
    require!(member.slots_with(unit).contains(placed.slot), "that slot has no {unit} unit");
    require!(first + length <= count, "its gang of {length} slots runs past the last one");
    let slots = SlotSet::gang(placed.slot, length);
    require!(taken.intersection(slots).is_empty(), "it overlaps another op or its gang");
    *taken = taken.union(slots);
    Ok(())
}

fn fields(op: &Op<BeltPosition, Name>, member: &Member) -> Proof {
    let last = member.belt - 1;
    let morsel = |what: &str, number: u8| -> Proof {
        require!(u32::from(number) <= last, "its {what} is {number}, but a morsel holds 0 to {last}");
        Ok(())
    };
    let length = |length: usize| -> Proof {
        require!(length <= member.belt as usize, "it lists {length}, but the belt holds {}", member.belt);
        Ok(())
    };
    let shape = |&shape: &Shape| -> Proof {
        require!(member.has_shape(shape), "{} has no shape {shape}", member.name);
        Ok(())
    };
    for position in op.operands() {
        require!(u32::from(position.0) <= last, "it reads {position}, but the belt ends at b{last}");
    }
    match op {
        Op::Popular(_, made) | Op::Fill { shape: made, .. } | Op::Exfill { shape: made, .. } => shape(made)?,
        &Op::Con(width, _) => shape(&width.into())?,
        &Op::Compute { immediate: Some(immediate), .. } => morsel("immediate", immediate)?,
        Op::Load { shape: made, deferral, .. } => {
            shape(made)?;
            let (least, most) = (member.latency.d1, member.longest_deferral);
            match *deferral {
                Deferral::Tagged(tag) => morsel("tag", tag.0)?,
                Deferral::Delay(delay) => {
                    let fits = (least..=most).contains(&delay.into());
                    require!(fits, "its delay is {delay}, but must be from {least} to {most}");
                }
            }
        }
        Op::Pickup(tag) | Op::Refuse(tag) => morsel("tag", tag.0)?,
        &Op::Scratchf(bytes) => {
            require!(bytes <= member.scratchpad, "it asks for {bytes} bytes of {}", member.scratchpad);
        }
        Op::Retire(shapes) => length(shapes.len()).and_then(|()| shapes.iter().try_for_each(shape))?,
        &Op::Rescue(mask) => {
            require!(mask.unbounded_shr(member.belt) == 0, "it keeps a position past b{last}");
        }
        Op::Call { arguments, returns, .. } => {
            length(arguments.len().max(returns.count()))?;
            if let Returns::Guarded(_, shapes) = returns {
                shapes.iter().try_for_each(shape)?;
            }
        }
        Op::Br { list: Some(list), .. } | Op::Retn { list, .. } => length(list.len())?,
        Op::Inner { list, .. } | Op::Leave { list, .. } => length(list.len())?,
        _ => {}
    }
    Ok(())
}

fn computation(graph: &Graph, placed: &ClaimedOp, member: &Member) -> Proof {
    let Op::Compute { computation, immediate, .. } = &placed.op else { return Ok(()) };
    let mut shapes: SmallVec<[Shape; 4]> =
        placed.note.reads.iter().map(|&value| graph.values[value].shape).collect();
    require!(!shapes.is_empty(), "it has no operand");
    if immediate.is_some() {
        require!(computation.opcode.takes_immediate(), "it takes no immediate");
        shapes.insert(1, computation.immediate_shape(shapes[0]));
    }
    require!(member.runs(computation, &shapes), "{} does not run it on the shapes {shapes:?}", member.name);
    Ok(())
}
