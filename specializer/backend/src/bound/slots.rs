//! The fewest instructions whose slots can hold some ops.

use millsim_members::Member;
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::{SlotKind, Unit};

use crate::graph::Inst;

/// Some slots of each kind.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slots([SlotSet; SlotKind::ALL.len()]);

impl Slots {
    fn none() -> Self {
        Self([SlotSet::first(0); _])
    }

    fn of(kind: SlotKind, set: SlotSet) -> Self {
        let mut slots = Self::none();
        slots.0[kind as usize] = set;
        slots
    }

    fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|kind| self.0[kind].union(other.0[kind])))
    }
}

/// How many ops can run in each set of slots, and in no other.
pub struct Demand<'a> {
    member: &'a Member,
    counts: Vec<(Slots, u64)>,
}

impl<'a> Demand<'a> {
    pub fn new(member: &'a Member) -> Self {
        Self { member, counts: Vec::new() }
    }

    /// Adds ops that each need one of these units.
    pub fn add(&mut self, units: impl IntoIterator<Item = Unit>, ops: u64) {
        let sets = units.into_iter().map(|unit| Slots::of(unit.slot_kind(), self.member.slots_with(unit)));
        self.count(sets.fold(Slots::none(), Slots::union), ops);
    }

    pub fn add_inst(&mut self, inst: &Inst) {
        self.add(inst.forms().map(|op| op.opcode().row().unit), 1);
        if inst.alternative.is_none() {
            let kind = inst.op.slot_kind();
            let any = Slots::of(kind, SlotSet::first(self.member.slot_count(kind)));
            self.count(any, u64::from(slots_needed(&inst.op, self.member)) - 1);
        }
    }

    fn count(&mut self, slots: Slots, ops: u64) {
        match self.counts.iter_mut().find(|(known, _)| *known == slots) {
            Some((_, count)) => *count += ops,
            None if ops > 0 => self.counts.push((slots, ops)),
            None => {}
        }
    }

    /// By Hall's theorem the ops fit if every choice of them fits the slots that it can use. There are about as
    /// many sets as kinds of unit, so trying every choice of sets is cheap.
    pub fn instructions(&self) -> u64 {
        let mut choices = vec![(Slots::none(), 0)];
        for &(slots, ops) in &self.counts {
            for index in 0..choices.len() {
                choices.push((choices[index].0.union(slots), choices[index].1 + ops));
            }
        }
        let room = |slots: &Slots| slots.0.iter().map(|set| u64::from(set.len())).sum::<u64>().max(1);
        choices.iter().map(|(slots, ops)| ops.div_ceil(room(slots))).max().unwrap_or(0)
    }
}
