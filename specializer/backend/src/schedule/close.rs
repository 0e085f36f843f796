//! Closes an instruction: numbers its operands, and hands the machine on to its exits and its successor.

use millsim_members::bundle::{Placed, Target};
use millsim_members::member::SlotSet;
use millsim_members::ops::{Phase, SlotKind};
use millsim_members::{BeltPosition, Op, Slot};
use millsim_module::Value;

use super::draft::{Entry, position};
use super::ledger::{Arrival, Flight, Held};
use super::packer::{Closed, Packer};
use super::trace::{Destination, NodeId};
use crate::code::{Claim, Start};
use crate::graph::Name;

/// The op of `entry` with its operands' positions on `belt`, which is oldest first.
pub fn resolve(entry: Entry, slot: Slot, belt: &[Option<Value>]) -> Placed<Name, Claim> {
    let mut reads = smallvec::SmallVec::new();
    let locate = |&value: &Value| {
        reads.push(value);
        BeltPosition(position(belt, belt.len(), value).expect("the draft was surveyed") as u8)
    };
    let op = entry.op.map(locate, |&name| name);
    let note = Claim { role: entry.role, reads, drops: entry.results, place: entry.place, ahead: 0 };
    Placed { slot, op, note }
}

impl Packer<'_, '_> {
    pub fn close_instruction(&mut self) {
        self.draw_line();
        let length = self.belt_length();
        let line = std::mem::take(&mut self.draft.line);
        let belt_at = |end: usize| &line[end.saturating_sub(length)..end];
        let mut entries = std::mem::take(&mut self.draft.entries);
        let seats = std::mem::take(&mut self.draft.seats);

        belt_at(line.len()).clone_into(&mut self.belt);
        if let Some(&Op::Rescue(mask)) = entries.last().map(|entry| &entry.op) {
            let mut position = self.belt.len();
            self.belt.retain(|_| {
                position -= 1;
                mask >> position & 1 == 1
            });
        }
        let now = self.now;
        for (entry, seat) in entries.iter().zip(&seats) {
            entry.flights(seat, now).for_each(|flight| self.flights.push(flight));
        }
        self.flights.retain(|flight| flight.due > now);

        let mut closed = Closed {
            // A later load may come to join them.
            ops: Vec::with_capacity(entries.len() + 1),
            flow_slots: SlotSet::default(),
            belt: belt_at(self.draft.op_phase).to_vec(),
        };
        let mut exits = Vec::new();
        for (mut entry, seat) in entries.drain(..).zip(seats) {
            if let Some((node, destination)) = entry.exit.take() {
                self.depart(&mut entry, destination);
                exits.push(node);
            }
            if seat.kind == SlotKind::Flow {
                closed.flow_slots = closed.flow_slots.union(seat.slots());
            }
            let belt = if entry.phase == Phase::Transfer { &self.belt } else { belt_at(entry.sees) };
            closed.ops.push(resolve(entry, seat.slot, belt));
        }
        self.closed.push(closed);
        (self.draft.entries, self.draft.line) = (entries, line);
        self.draft.is_drawn = false;
        self.now += 1;
        exits.into_iter().for_each(|node| self.pass_exit(node));
    }

    fn pass_exit(&mut self, node: NodeId) {
        self.after_exits = self.now;
        if let Some(exit) = self.trace.nodes[node].exit() {
            self.shared.ledger.release(&exit.kept);
        }
    }

    /// Tells an exit's destination what it will find, and gives the op its target.
    fn depart(&mut self, entry: &mut Entry, destination: Destination) {
        let elapsed = self.now + 1;
        let start = match destination {
            Destination::Away => return,
            Destination::Join(join, cells) => {
                for (cell, _) in cells {
                    let ready = self.shared.ledger.content(cell).map_or(0, |held| held.ready - elapsed);
                    self.shared.expect_late(join, cell, ready);
                }
                Some(Start::Block(join))
            }
            Destination::Traces(starts) => {
                let arrival = Arrival {
                    belt: self.belt.clone(),
                    flights: self
                        .flights
                        .iter()
                        .map(|&flight| Flight { due: flight.due - elapsed, ..flight })
                        .collect(),
                    held: self
                        .shared
                        .ledger
                        .held()
                        .map(|held| Held { ready: held.ready - elapsed, ..held })
                        .collect(),
                };
                self.shared.pending.extend(starts.iter().map(|&start| (start, arrival.clone())));
                starts.first().copied()
            }
        };
        if let (Op::Br { target: Target::Direct(name), list, .. }, Some(start)) = (&mut entry.op, start) {
            *name = Name::Ebb(self.shared.ebb(start));
            let front = self.belt.iter().rev().copied();
            list.take_if(|list| front.take(list.len()).eq(list.iter().copied().map(Some)));
        }
    }
}
