//! Tries to place one node in the instruction that is being filled.

use millsim_members::Op;
use millsim_members::bundle::List;
use millsim_members::ops::SlotKind;
use millsim_module::Value;

use super::draft::{Entry, position};
use super::ledger::Held;
use super::packer::Packer;
use super::trace::{Destination, NodeId, Task, Way};
use crate::analysis::has_short_belt;
use crate::code::Role;
use crate::graph::InstId;
use crate::scratch::{Cell, Space};
use crate::seats::{Seat, seat};
use crate::timing::{Fetch, Time};

impl Packer<'_, '_> {
    /// The node's predecessors are placed, and far enough back.
    pub fn issue(&mut self, node: NodeId) -> bool {
        if self.finds_no_slot(node) {
            return false;
        }
        let operands = List::from_slice(&self.trace.nodes[node].operands);
        let pinned = List::from_slice(&self.pinned);
        self.shared.ledger.release(&operands);
        self.pinned.retain(|value| !operands.contains(value));
        let retire = match self.trace.nodes[node].task {
            Task::Inst(inst) => self.issue_inst(node, inst),
            Task::Put(cell, value) => self.put(node, cell, value).then_some(self.now),
            Task::Exit(_) => self.issue_exit(node).then_some(self.now),
        };
        match retire {
            Some(retire) => self.note_placed(node, retire),
            None => {
                self.shared.ledger.claim(&operands);
                self.pinned = pinned;
            }
        }
        retire.is_some()
    }

    /// A quick answer for the commonest failure. A load may yet find a slot in an earlier instruction.
    fn finds_no_slot(&self, node: NodeId) -> bool {
        let Task::Inst(inst) = self.trace.nodes[node].task else { return false };
        self.problem.graph.insts[inst].forms().all(|op| {
            let kind = op.slot_kind();
            let taken: u32 = self.draft.seats.iter().filter(|seat| seat.kind == kind).map(Seat::length).sum();
            taken == self.problem.member.slot_count(kind) && !matches!(op, Op::Load { .. })
        })
    }

    /// Gives the instruction in which the results drop.
    fn issue_inst(&mut self, node: NodeId, id: InstId) -> Option<Time> {
        let inst = &self.problem.graph.insts[id];
        if matches!(inst.op, Op::Load { .. }) {
            return self.issue_load(node, id);
        }
        inst.forms().find_map(|op| {
            let latency = self.problem.facts.latency(op);
            let retire = self.now + latency - 1;
            let entry = || Entry {
                latency,
                results: smallvec::SmallVec::from_slice(&inst.results),
                ..Entry::new(op.clone(), Role::Inst(id), inst.place)
            };
            let in_time = self.latest_retire(node).is_none_or(|latest| retire <= latest);
            (in_time && self.attempt(|packer| packer.push(entry()))).then_some(retire)
        })
    }

    /// The live value that a write to `cell` would leave with no copy but the belt's.
    pub fn evicted_by(&self, cell: Cell, value: Value) -> Option<Value> {
        let occupant = self.shared.ledger.occupant(cell)?;
        (occupant != value && !self.problem.graph.is_constant(occupant)).then_some(occupant)
    }

    fn put(&mut self, node: NodeId, cell: Cell, value: Value) -> bool {
        if self.shared.ledger.content(cell).is_some_and(|held| held.value == value) {
            // Giving up this use cannot hurt, and the exit keeps the value in its cell.
            return true;
        }
        let early = || {
            self.trace.nodes[self.trace.nodes[node].needed_by].earliest
                > self.now + self.problem.member.latency.spill as Time
        };
        let is_first = node == self.first_unplaced();
        (self.evicted_by(cell, value).is_none() || is_first || !early()) && self.spill(cell, value)
    }

    /// Writes a value to a cell. A live value that was there has to be on the belt, and stays there.
    pub fn spill(&mut self, cell: Cell, value: Value) -> bool {
        let being_read = |fetch: Option<Fetch>| fetch == Some(Fetch::Cell(cell));
        if self.flights.iter().any(|flight| being_read(flight.fetch))
            || self.draft.entries.iter().any(|entry| being_read(entry.fetch))
        {
            return false;
        }
        let data = self.shared.scratch[cell];
        let latency =
            if data.space == Space::Scratchpad { self.problem.member.latency.spill as Time } else { 1 };
        let mut entry = Entry::new(data.spill(value), Role::Upkeep, None);
        entry.operands.extend(self.evicted_by(cell, value));
        let mut overwritten = None;
        let spilled = self.attempt(|packer| {
            // Both values may have to be filled, and the ledger has to say from where until they are.
            let fetched = packer.push(entry) && packer.settle();
            overwritten = fetched
                .then(|| packer.shared.ledger.write(Held { cell, value, ready: packer.now + latency }));
            fetched
        });
        if let (false, Some(overwritten)) = (spilled, overwritten) {
            self.shared.ledger.undo(overwritten);
        }
        spilled
    }

    /// Whether the cells are as a way's destination expects them.
    fn cells_allow(&self, way: &Way) -> bool {
        let Destination::Join(join, cells) = &way.destination else { return true };
        let is_urgent = |cell| self.problem.joins.joins[*join].iter().any(|join| join.urgent.contains(&cell));
        cells.iter().all(|&(cell, value)| {
            self.shared.ledger.content(cell).is_some_and(|held| {
                let lateness = held.ready - (self.now + 1);
                held.value == value
                    && (lateness <= 0
                        || !(self.shared.scheduled[*join] || is_urgent(cell))
                        || lateness <= self.shared.ready_at(*join, cell))
            })
        })
    }

    fn exit_entry(&self, node: NodeId, way: &Way) -> Entry {
        let place =
            self.trace.nodes[node].exit().and_then(|exit| self.problem.graph.blocks[exit.block].place);
        Entry { exit: Some((node, way.destination.clone())), ..Entry::new(way.op.clone(), way.role, place) }
    }

    fn issue_exit(&mut self, node: NodeId) -> bool {
        let way = self.trace.nodes[node].exit().map(|exit| &exit.way).filter(|way| self.cells_allow(way));
        let Some(entry) = way.map(|way| self.exit_entry(node, way)) else { return false };
        self.attempt(|packer| {
            let has_slot = packer.push(entry);
            packer.was_crowded |= !has_slot && has_short_belt(packer.problem.member);
            has_slot
        })
    }

    /// Sends this instruction's unlikely exits straight to their joins or out of the function, where the
    /// machine happens to be ready for that.
    pub fn take_shortcuts(&mut self) {
        for index in 0..self.draft.entries.len() {
            let Some((node, _)) = self.draft.entries[index].exit else { continue };
            let shortcut = self.trace.nodes[node].exit().and_then(|exit| exit.shortcut.as_ref());
            let Some(way) = shortcut.filter(|way| self.cells_allow(way)) else { continue };
            let wanted = Seat::for_op(&way.op, self.problem.member);
            let mut entry = self.exit_entry(node, way);
            std::mem::swap(&mut entry, &mut self.draft.entries[index]);
            let taken = self.attempt(|packer| {
                packer.draft.seats[index] = wanted;
                seat(&mut packer.draft.seats, index, packer.problem.member).is_some()
            });
            if !taken {
                self.draft.entries[index] = entry;
            }
        }
    }

    /// What a node needs on the belt, each value once.
    pub fn wants(&self, node: NodeId) -> List<Value> {
        let node = &self.trace.nodes[node];
        let mut wanted = List::from_slice(&node.operands);
        if let Task::Put(cell, value) = node.task {
            wanted.extend(self.evicted_by(cell, value));
        }
        wanted.sort_unstable();
        wanted.dedup();
        wanted
    }

    /// Whether the value is on the belt at the end of this instruction, or is on its way. The line is drawn.
    pub fn is_present(&self, value: Value) -> bool {
        position(&self.draft.line, self.belt_length(), value).is_some() || self.is_coming(value)
    }

    /// Fetches a value unless it is `present`, and keeps it on the belt until it is read.
    pub fn pin(&mut self, value: Value, present: bool) -> bool {
        let retire = self.now + self.problem.member.latency.d1 as Time - 1;
        let needs_station = !present && !self.is_at_hand(value);
        if needs_station && !self.has_station(self.now, retire) {
            return false;
        }
        self.pinned.push(value);
        let pinned = self.attempt(|packer| present || packer.push_fetch(value, None));
        if !pinned {
            self.pinned.pop();
        } else if needs_station {
            self.hold_station(self.now, retire);
        }
        pinned
    }

    /// Uses spare slots to start on the operands of nodes that one reader phase cannot supply.
    pub fn gather_operands(&mut self) {
        let earlier = std::mem::take(&mut self.pinned);
        if self.is_finished() {
            return;
        }
        let soon = self.now + self.problem.member.latency.d1 as Time;
        for node in List::from_slice(&self.ready[..self.ready.len().min(4)]) {
            if self.trace.nodes[node].earliest > soon || self.latest_retire(node).is_some() {
                continue;
            }
            self.draw_line();
            let (mut present, mut absent) = (List::new(), List::new());
            for value in self.wants(node) {
                if self.is_present(value) { present.push(value) } else { absent.push(value) }
            }
            let started = present.iter().any(|value| earlier.contains(value));
            let overdue = self.trace.nodes[node].earliest <= self.now && self.ready[0] == node;
            let is_hard = absent.iter().any(|&value| !self.is_at_hand(value))
                || absent.len() > usize::from(!overdue) * 2;
            let has_room = self.pinned.is_empty()
                || 2 * (self.pinned.len() + present.len() + absent.len()) <= self.belt_length();
            let takes_flow_slot = |&value: &Value| {
                let constant = self.problem.graph.values[value].constant.as_ref();
                constant.is_some_and(|op| op.slot_kind() == SlotKind::Flow)
            };
            let is_foreseen = self.tactics.foresight > 0
                && self.trace.nodes[node].earliest <= self.now + self.tactics.foresight
                && absent.iter().any(takes_flow_slot);
            if (started || is_hard || is_foreseen) && has_room {
                for (values, present) in [(present, true), (absent, false)] {
                    for value in values {
                        let _ = self.pinned.contains(&value) || self.pin(value, present);
                    }
                }
            }
        }
    }
}
