//! Chooses slots for the ops of an instruction.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::listing::Statement;
use crate::encoding::slots_needed;
use crate::member::SlotSet;
use crate::ops::{Phase, SlotKind, Unit};
use crate::{Member, Opcode, Slot};

/// The search gives up after trying this many slots. Only members with dozens of slots of a kind come near it.
const PATIENCE: u32 = 100_000;

/// An op that has no room.
pub(super) struct Misfit {
    pub statement: usize,
    pub message: String,
    pub advice: &'static str,
}

pub(super) type Slots = SmallVec<[Slot; 8]>;

struct Want {
    statement: usize,
    opcode: Opcode,
    length: u32,
    starts: SlotSet,
    is_pinned: bool,
    /// Ops with effects act in slot order, so those of one phase must keep their written order.
    sequence: Option<Phase>,
}

/// A slot for each statement. Ops of a kind take slots by phase and then in written order if they can, since
/// that is the order in which equal latencies drop; otherwise only ops with effects keep their order.
pub(super) fn choose(statements: &[Statement], member: &Member) -> Result<Slots, Misfit> {
    let mut slots: Slots = statements.iter().map(|statement| statement.slot).collect();
    for &kind in SlotKind::ALL {
        let of_kind = statements.iter().enumerate().filter(|(_, statement)| statement.op.slot_kind() == kind);
        let mut wants = of_kind
            .map(|(index, statement)| want(index, statement, member))
            .collect::<Result<Vec<_>, _>>()?;
        wants.sort_by_key(|want| want.opcode.row().phase);
        if in_written_order(&wants, &mut slots).is_some() {
            continue;
        }
        count_slots(&wants, kind, member)?;
        let last = wants[wants.len() - 1].statement;
        wants.sort_by_key(|want| (want.starts.len(), Reverse(want.length)));
        if !search(&wants, 0, SlotSet::default(), &mut slots, &mut { PATIENCE }) {
            return Err(Misfit {
                statement: last,
                message: format!(
                    "the {kind} ops of this instruction do not fit {}'s slots together",
                    member.name
                ),
                advice: "a gang needs adjacent slots, and ops with effects keep their written order; move one op",
            });
        }
    }
    Ok(slots)
}

fn want(index: usize, statement: &Statement, member: &Member) -> Result<Want, Misfit> {
    let (opcode, length) = (statement.op.opcode(), slots_needed(&statement.op, member));
    let (row, name, slot) = (opcode.row(), &member.name, statement.slot);
    let (unit, kind) = (row.unit, row.unit.slot_kind());
    let misfit = |message, advice| Err(Misfit { statement: index, message, advice });
    let mut starts = member.gang_starts(unit, length);
    if member.slots_with(unit).is_empty() {
        return misfit(
            format!("{name} has no {unit} unit for `{opcode}`"),
            "conAsm is not emulated; use another member",
        );
    }
    if starts.is_empty() {
        let message =
            format!("this `{opcode}` takes {length} adjacent {kind} slots, which {name} cannot give it");
        return misfit(message, "shorten its list or its constant, or use a wider member");
    }
    if statement.is_pinned {
        if !starts.contains(slot) {
            let allowed: Vec<String> = starts.iter().map(|slot| slot.0.to_string()).collect();
            let message =
                format!("on {name}, this `{opcode}` can start only in {kind} slot {}", allowed.join(" or "));
            return misfit(message, "leave `slot` out to have one chosen");
        }
        starts = SlotSet::gang(slot, 1);
    }
    let has_effect = !row.speculable && !matches!(opcode, Opcode::Rescue | Opcode::Retire);
    let sequence = has_effect.then_some(row.phase);
    Ok(Want { statement: index, opcode, length, starts, is_pinned: statement.is_pinned, sequence })
}

fn in_written_order(wants: &[Want], slots: &mut Slots) -> Option<()> {
    let mut passed = SlotSet::default();
    for want in wants {
        let slot = want.starts.without(passed).iter().next()?;
        slots[want.statement] = slot;
        passed = SlotSet::first(u32::from(slot.0) + want.length);
    }
    Some(())
}

/// Finds the plain cases of too many ops, which have a better message than a failed search.
fn count_slots(wants: &[Want], kind: SlotKind, member: &Member) -> Result<(), Misfit> {
    let (mut total, mut by_unit) = (0, [0; Unit::ALL.len()]);
    for want in wants {
        let unit = want.opcode.row().unit;
        total += want.length;
        by_unit[unit as usize] += 1;
        let (needed, has, what) = match member.slots_with(unit).len() {
            units if by_unit[unit as usize] > units => (by_unit[unit as usize], units, unit.name()),
            _ => (total, member.slot_count(kind), kind.name()),
        };
        if needed > has {
            return Err(Misfit {
                statement: want.statement,
                message: format!(
                    "with this `{}` the instruction needs {needed} {what} slots, but {} has {has}",
                    want.opcode, member.name
                ),
                advice: "move an op to another instruction",
            });
        }
    }
    Ok(())
}

/// Places `wants[next..]`. It recurses once for each op, and there are no more ops than slots.
fn search(wants: &[Want], next: usize, taken: SlotSet, slots: &mut Slots, patience: &mut u32) -> bool {
    let Some(want) = wants.get(next) else { return true };
    for slot in want.starts.iter() {
        let gang = SlotSet::gang(slot, want.length);
        let keeps_order = |other: &Want| {
            let is_free = want.sequence.is_none()
                || other.sequence != want.sequence
                || (want.is_pinned && other.is_pinned);
            is_free || (other.statement < want.statement) == (slots[other.statement] < slot)
        };
        if *patience > 0 && gang.intersection(taken).is_empty() && wants[..next].iter().all(keeps_order) {
            *patience -= 1;
            slots[want.statement] = slot;
            if search(wants, next + 1, taken.union(gang), slots, patience) {
                return true;
            }
        }
    }
    false
}
