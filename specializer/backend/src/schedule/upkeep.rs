//! Keeps values alive: spills and rescues in the slots that the real work left free.

use millsim_members::Op;
use millsim_members::ops::Unit;
use millsim_module::Value;

use super::draft::Entry;
use super::packer::Packer;
use super::trace::{Destination, Task};
use crate::code::Role;
use crate::scratch::{Cell, Sharing, Space};
use crate::seats::Seat;
use crate::timing::{Fetch, Time};

/// The wait of a value that no node of this trace reads.
const NEVER: Time = 1 << 20;

/// How many of the first cells of the extended scratchpad are searched for a free one, and how many of the last.
/// This keeps the time linear when thousands of values are live.
const SEARCHED: (usize, usize) = (256, 64);

/// A value on the belt at the end of the instruction.
#[derive(Clone, Copy)]
pub struct Resident {
    pub value: Value,
    pub position: usize,
    /// About how many instructions it will be until it is read.
    wait: Time,
}

impl Packer<'_, '_> {
    pub fn keep_values_alive(&mut self) {
        let inherited =
            self.draft.entries.iter().any(|entry| matches!(entry.exit, Some((_, Destination::Traces(_)))));
        let settled = self.settle();
        debug_assert!(settled, "every change to the draft was checked");
        let (length, outlook) = (self.belt_length(), self.draft.outlook);
        let is_roomy =
            outlook.pressure.max(outlook.deepest + outlook.due_next) + self.most_headroom() <= length;
        if is_roomy || (self.is_finished() && !inherited) {
            return;
        }
        let headroom = self.headroom();
        let near = self.problem.member.latency.spill as Time + 1;

        let mut fragile = self.residents(|packer, value| {
            packer.shared.ledger.is_fragile(value) && !packer.pinned.contains(&value)
        });
        fragile.sort_by_key(|resident| std::cmp::Reverse((resident.wait, resident.position)));
        fragile.retain(|resident| {
            let excess = (self.draft.outlook.pressure + headroom).saturating_sub(length);
            !(excess > usize::from(resident.wait < near) && self.save(resident.value))
        });

        let next_drops = self.draft.outlook.due_next + headroom;
        let endangered = |resident: &Resident| resident.position + next_drops >= length;
        let staying = self.residents(Self::must_stay);
        let in_danger: Vec<Resident> = staying.iter().copied().filter(endangered).collect();
        // A spill gets a value out of the way for good, where a rescue may be needed again and again.
        let spills_will_do = in_danger.iter().all(|resident| {
            resident.wait > 2 * near
                && !self.pinned.contains(&resident.value)
                && self.cheap_cell(resident.value).is_some()
        });
        if spills_will_do
            && in_danger.iter().all(|resident| self.save(resident.value))
            && !self.draft.outlook.needs_rescue
        {
            return;
        }
        let compact = staying.last().is_none_or(|deepest| deepest.position + 1 == staying.len());
        if (self.draft.outlook.needs_rescue || !compact) && self.rescue(headroom) {
            return;
        }
        for resident in fragile.into_iter().filter(|resident| endangered(resident) && resident.wait > 0) {
            let _ = !self.shared.ledger.is_fragile(resident.value) || self.save(resident.value);
        }
        if self.draft.outlook.needs_rescue {
            self.rescue(length);
        }
    }

    fn most_headroom(&self) -> usize {
        self.belt_length() * self.tactics.headroom_eighths / 8
    }

    /// A guess at how many operands the next instruction would like to drop, beside those that are due.
    fn headroom(&self) -> usize {
        let most = self.most_headroom();
        let next =
            self.ready.iter().filter(|&&node| self.trace.nodes[node].earliest <= self.now + 1).take(most);
        let drops = next.map(|&node| {
            let node = &self.trace.nodes[node];
            let results = match node.task {
                Task::Inst(inst) if node.latency == 1 => self.problem.graph.insts[inst].results.len(),
                _ => 0,
            };
            results + node.operands.iter().filter(|&&value| !self.is_present(value)).count()
        });
        let member = self.problem.member;
        let width = member.slots_with(Unit::Alu).len() as usize * 2;
        (drops.sum::<usize>().min(width) + 1).min(most)
    }

    /// Newest first.
    pub fn residents(&mut self, wanted: impl Fn(&Self, Value) -> bool) -> Vec<Resident> {
        self.draw_line();
        let horizon = self.ready.first().map_or(0, |&node| self.trace.nodes[node].deadline);
        let belt = self.draft.line.iter().rev().take(self.belt_length()).enumerate();
        let resident = |(position, value): (usize, &Option<Value>)| {
            let value = value.filter(|&value| wanted(self, value))?;
            let track = self.shared.ledger.track(value);
            let readers =
                track.readers[track.next_reader..].iter().take(4).map(|&reader| &self.trace.nodes[reader]);
            let deadline = readers.filter(|reader| !reader.placed).map(|reader| reader.deadline).min();
            Some(Resident { value, position, wait: deadline.map_or(NEVER, |deadline| deadline - horizon) })
        };
        belt.filter_map(resident).collect()
    }

    /// Compacts the belt, keeping what must stay, and what is wanted soon if `headroom` is left over.
    pub fn rescue(&mut self, headroom: usize) -> bool {
        if !self.attempt(|packer| packer.make_room_for_rescue().is_some()) {
            return false;
        }
        let needed = |packer: &Self, value| packer.must_stay(value) || packer.is_read_last(value);
        let mut kept = self.residents(needed);
        let mut spare =
            self.residents(|packer, value| !needed(packer, value) && packer.shared.ledger.is_live(value));
        spare.retain(|resident| resident.wait <= self.problem.member.latency.spill as Time);
        spare.sort_by_key(|resident| resident.wait);
        spare.truncate(
            self.belt_length().saturating_sub(kept.len() + self.draft.outlook.in_flight + headroom),
        );
        kept.append(&mut spare);
        if kept.len() + self.draft.outlook.due_next > self.belt_length() {
            return false;
        }
        let mask = kept.iter().fold(0, |mask, resident| mask | 1 << resident.position);
        let Some(seat) = Seat::for_rescue(self.problem.member).beside(&self.draft.seats) else {
            return false;
        };
        self.draft.seats.push(seat);
        self.draft.entries.push(Entry::new(Op::Rescue(mask), Role::Upkeep, None));
        true
    }

    /// Spills a fragile value to a cell that nothing else is using.
    pub fn save(&mut self, value: Value) -> bool {
        let bytes = self.problem.graph.values[value].shape.bytes();
        let cell = self.cheap_cell(value).or_else(|| self.free_cell(value, Space::Extended));
        let cell = cell.unwrap_or_else(|| self.shared.scratch.add(bytes, 0, Sharing::Shared));
        self.spill(cell, value)
    }

    /// A cell of the scratchpad for a value, if there is one to be had.
    fn cheap_cell(&mut self, value: Value) -> Option<Cell> {
        let (bytes, limit) = (self.problem.graph.values[value].shape.bytes(), self.problem.member.scratchpad);
        self.free_cell(value, Space::Scratchpad).or_else(|| {
            (self.shared.scratch.used() + bytes <= limit)
                .then(|| self.shared.scratch.add(bytes, limit, Sharing::Shared))
        })
    }

    /// The value's home if that is free, or else a free cell that no exit is going to want.
    fn free_cell(&self, value: Value, space: Space) -> Option<Cell> {
        let bytes = self.problem.graph.values[value].shape.bytes();
        let cells = &self.shared.scratch;
        let is_free = |&cell: &Cell| {
            let data = cells[cell];
            (data.space, data.sharing) == (space, Sharing::Shared)
                && data.bytes >= bytes
                && self.shared.ledger.occupant(cell).is_none()
                && self.flights.iter().all(|flight| flight.fetch != Some(Fetch::Cell(cell)))
        };
        let others = || {
            let all = cells.cells_in(space);
            let (first, rest) =
                all.split_at(if space == Space::Extended { SEARCHED.0.min(all.len()) } else { all.len() });
            let searched = first.iter().chain(&rest[rest.len().saturating_sub(SEARCHED.1)..]).copied();
            let free = || searched.clone().filter(|&cell| !self.reserved[cell]).filter(is_free);
            free().find(|&cell| cells[cell].bytes == bytes).or_else(|| free().next())
        };
        self.problem.joins.homes[value].filter(is_free).or_else(others)
    }
}
