//! Closes an instruction: numbers its operands, and hands the machine on to its exits and its successor.

use millsim_members::bundle::Placed;
use millsim_members::member::SlotSet;
use millsim_members::ops::{Phase, SlotKind};
use millsim_members::{BeltPosition, Op, Slot};
use millsim_module::Value;

use super::draft::{Entry, position};
use super::ledger::{Arrival, Held};
use super::packer::{Closed, Departure, Handover, Packer};
use super::trace::{Destination, NodeId};
use crate::code::{Claim, Start};
use crate::graph::Name;
use crate::timing::{Flight, Time};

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
            ops: Vec::with_capacity(entries.len()),
            flow_slots: SlotSet::default(),
            belt: belt_at(self.draft.op_phase).to_vec(),
        };
        let mut exits = Vec::new();
        for (mut entry, seat) in entries.drain(..).zip(seats) {
            if let Some((node, destination)) = entry.exit.take() {
                let (instruction, op) = (self.closed.len(), closed.ops.len());
                let handover = self.hand_over(&mut entry, destination);
                self.charge_exit(node, handover.as_ref());
                self.departures.extend(handover.map(|handover| Departure { instruction, op, handover }));
                exits.push(node);
            }
            if seat.kind == SlotKind::Flow {
                closed.flow_slots = closed.flow_slots.union(seat.slots());
            }
            let belt = if entry.phase == Phase::Transfer { &self.belt } else { belt_at(entry.sees) };
            closed.ops.push(resolve(entry, seat.slot, belt));
        }
        self.closed.push(closed);
        // No load can be issued so far back any more.
        if let Some(sealed) = self.closed.iter_mut().nth_back(self.problem.member.longest_deferral as usize) {
            sealed.belt = Vec::new();
        }
        (self.draft.entries, self.draft.line) = (entries, line);
        self.draft.is_drawn = false;
        self.now += 1;
        exits.into_iter().for_each(|node| self.pass_exit(node));
    }

    /// A way off the trace that needs an EBB on its edge takes an instruction more.
    fn charge_exit(&mut self, node: NodeId, handover: Option<&Handover>) {
        let on_edge =
            matches!(handover, Some(Handover::Traces(starts, _)) if matches!(starts[..], [Start::Edge(..)]));
        let chance = self.trace.nodes[node].exit().map_or(0.0, |exit| exit.chance);
        self.cost += chance * (self.now + 1 + Time::from(on_edge)) as f32;
    }

    fn pass_exit(&mut self, node: NodeId) {
        self.after_exits = self.now;
        if let Some(exit) = self.trace.nodes[node].exit() {
            self.shared.ledger.release(&exit.kept);
        }
    }

    /// What an exit's destination will find. A list that the belt has at its front already is left out.
    fn hand_over(&self, entry: &mut Entry, destination: Destination) -> Option<Handover> {
        if let Op::Br { list, .. } = &mut entry.op {
            let front = self.belt.iter().rev().copied();
            list.take_if(|list| front.take(list.len()).eq(list.iter().copied().map(Some)));
        }
        let (elapsed, ledger) = (self.now + 1, &self.shared.ledger);
        match destination {
            Destination::Away => None,
            Destination::Join(join, cells) => {
                let ready = |cell| ledger.content(cell).map_or(0, |held| held.ready - elapsed);
                Some(Handover::Join(join, cells.into_iter().map(|(cell, _)| (cell, ready(cell))).collect()))
            }
            Destination::Traces(starts) => {
                let flights =
                    self.flights.iter().map(|&flight| Flight { due: flight.due - elapsed, ..flight });
                let held = ledger.held().map(|held| Held { ready: held.ready - elapsed, ..held });
                let arrival =
                    Arrival { belt: self.belt.clone(), flights: flights.collect(), held: held.collect() };
                Some(Handover::Traces(starts, arrival))
            }
        }
    }
}
