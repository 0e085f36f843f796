//! Finds slots for the ops of one instruction.

use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::{Phase, SlotKind};
use millsim_members::{Member, Op, Slot};
use smallvec::SmallVec;

/// How many placements a search tries. Giving up only moves an op to a later instruction.
const SEARCH_BUDGET: u32 = 200;

/// What an op asks of the slots, and the slot that it has.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub kind: SlotKind,
    pub slot: Slot,
    starts: SlotSet,
    length: u32,
    /// Stores, calls and transfers each act in slot order, so each keeps the order in which it was added.
    queue: Option<Phase>,
}

impl Seat {
    #[inline]
    pub fn for_op<V, L>(op: &Op<V, L>, member: &Member) -> Self {
        let row = op.opcode().row();
        let length = slots_needed(op, member);
        let ordered = matches!(op, Op::Store { .. }) || matches!(row.phase, Phase::Call | Phase::Transfer);
        Self {
            kind: row.unit.slot_kind(),
            slot: Slot(0),
            starts: member.gang_starts(row.unit, length),
            length,
            queue: ordered.then_some(row.phase),
        }
    }

    /// Room for the longest mask, since which values a `rescue` keeps is decided last.
    pub fn for_rescue(member: &Member) -> Self {
        Self::for_op(&Op::<(), ()>::Rescue(u64::MAX >> (u64::BITS - member.belt)), member)
    }

    /// The same seat in the lowest slot that `others` leave free, if there is one.
    pub fn beside<'a>(self, others: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let rivals = others.into_iter().filter(|other| other.kind == self.kind);
        let taken = rivals.fold(SlotSet::default(), |taken, other| taken.union(other.slots()));
        Some(Self { slot: self.openings(taken).next()?, ..self })
    }

    pub fn length(&self) -> u32 {
        self.length
    }

    pub fn slots(&self) -> SlotSet {
        SlotSet::gang(self.slot, self.length)
    }

    /// The places, lowest first, where the op would keep clear of `taken`.
    pub fn openings(&self, taken: SlotSet) -> impl Iterator<Item = Slot> + use<> {
        let length = self.length;
        self.starts.iter().filter(move |&slot| SlotSet::gang(slot, length).intersection(taken).is_empty())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seated {
    InAFreeSlot,
    /// Other ops moved, which can change the order of their drops.
    ByMovingOthers,
}

pub type Seats = SmallVec<[Seat; 16]>;

/// Finds a slot for `seats[index]`, the lowest if it can, since an op pays in bytes for the slots before it.
/// After a failure, the slots of the others are as they were.
pub fn seat(seats: &mut Seats, index: usize, member: &Member) -> Option<Seated> {
    let Seat { kind, queue, length, .. } = seats[index];
    // The slots that are taken, and those that the order of its queue rules out.
    let (mut taken, mut barred) = (SlotSet::default(), SlotSet::default());
    for (other, rival) in
        seats.iter().enumerate().filter(|&(other, rival)| other != index && rival.kind == kind)
    {
        taken = taken.union(rival.slots());
        if queue.is_some() && rival.queue == queue {
            let up_to = SlotSet::first(u32::from(rival.slot.0) + 1);
            barred = barred.union(if other < index {
                up_to
            } else {
                SlotSet::first(SlotSet::CAPACITY).without(up_to)
            });
        }
    }
    if let Some(slot) = seats[index].openings(taken).find(|&slot| !barred.contains(slot)) {
        seats[index].slot = slot;
        return Some(Seated::InAFreeSlot);
    }
    if taken.len() + length > member.slot_count(kind) {
        return None;
    }
    move_others(seats, index)
}

fn move_others(seats: &mut Seats, index: usize) -> Option<Seated> {
    let mut rivals: SmallVec<[usize; 16]> = SmallVec::new();
    (0..seats.len())
        .filter(|&other| seats[other].kind == seats[index].kind)
        .for_each(|other| rivals.push(other));
    let wanted = seats[index].starts;
    let confined = rivals.iter().filter(|&&other| seats[other].starts.without(wanted).is_empty()).count();
    if confined > wanted.len() as usize {
        return None;
    }
    rivals.sort_unstable_by_key(|&other| (seats[other].starts.len(), other));
    let mut trial = Seats::from_slice(seats);
    search(&mut trial, &rivals, 0, SlotSet::default(), &mut { SEARCH_BUDGET }).then(|| {
        *seats = trial;
        Seated::ByMovingOthers
    })
}

fn keeps_order(seats: &[Seat], seated: &[usize], index: usize, slot: Slot) -> bool {
    let queue = seats[index].queue;
    queue.is_none()
        || seated
            .iter()
            .all(|&other| seats[other].queue != queue || (other < index) == (seats[other].slot < slot))
}

fn search(seats: &mut [Seat], order: &[usize], done: usize, taken: SlotSet, budget: &mut u32) -> bool {
    let Some(&index) = order.get(done) else { return true };
    for slot in seats[index].openings(taken) {
        if *budget == 0 {
            return false;
        }
        *budget -= 1;
        seats[index].slot = slot;
        if keeps_order(seats, &order[..done], index, slot)
            && search(seats, order, done + 1, taken.union(seats[index].slots()), budget)
        {
            return true;
        }
    }
    false
}
