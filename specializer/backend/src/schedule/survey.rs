//! The test of whether the instruction that is being filled can take one more op.

use millsim_members::ops::Phase;
use millsim_members::program::Place;
use millsim_module::Value;
use smallvec::SmallVec;

use super::draft::{Draft, Entry, Outlook, position};
use super::packer::Packer;
use super::trace::Destination;
use crate::code::Role;
use crate::scratch::Space;
use crate::seats::{Seat, Seated, Seats, seat};
use crate::timing::{Fetch, Flight};

enum Snag {
    /// An operand is not on the belt when it is read.
    Missing(Value),
    /// A branch to a join would leave a result in flight.
    InFlight,
    Overflow,
}

impl Packer<'_, '_> {
    /// Makes a change to the draft, with the fills and constants that it then needs, or none of it.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        let (seats, flights) = (Seats::from_slice(&self.draft.seats), self.flights.len());
        let kept = change(self) && self.settle();
        if !kept {
            self.draft.entries.truncate(seats.len());
            self.draft.seats = seats;
            self.draft.is_drawn = false;
            self.flights.truncate(flights);
        }
        kept
    }

    /// Adds an op if there is a slot for it. Only for use within [`Self::attempt`].
    pub fn push(&mut self, entry: Entry) -> bool {
        self.draft.seats.push(Seat::for_op(&entry.op, self.problem.member));
        self.draft.entries.push(entry);
        seat(&mut self.draft.seats, self.draft.entries.len() - 1, self.problem.member).is_some()
    }

    /// Adds the op that brings a constant or a spilled value to the belt.
    pub fn push_fetch(&mut self, value: Value, place: Option<Place>) -> bool {
        let info = &self.problem.graph.values[value];
        let held = self.shared.ledger.track(value).cell.and_then(|cell| self.shared.ledger.content(cell));
        let mut entry = match (&info.constant, held) {
            (Some(op), _) => Entry::new(op.clone(), Role::Constant(value), place),
            (None, Some(held)) if held.ready <= self.now => {
                let cell = self.shared.scratch[held.cell];
                let fetch = (cell.space == Space::Extended).then_some(Fetch::Cell(held.cell));
                Entry { fetch, ..Entry::new(cell.fill(info.shape), Role::Upkeep, place) }
            }
            _ => return false,
        };
        entry.latency = self.problem.facts.latency(&entry.op);
        entry.results.push(value);
        !self.is_coming(value) && self.push(entry)
    }

    /// Whether the value drops in this instruction or a later one, from an op that is already placed.
    pub fn is_coming(&self, value: Value) -> bool {
        self.draft.entries.iter().any(|entry| entry.results.contains(&value))
            || self.flights.iter().any(|flight| flight.value == value)
    }

    /// Whether a value drops in the reader phase when it is fetched.
    pub fn is_at_hand(&self, value: Value) -> bool {
        let cell = self.shared.ledger.track(value).cell;
        self.problem.graph.is_constant(value)
            || cell.is_some_and(|cell| self.shared.scratch[cell].space == Space::Scratchpad)
    }

    /// Fetches missing operands, and checks that the instruction leaves the belt safe.
    pub fn settle(&mut self) -> bool {
        let outlook = loop {
            match self.survey() {
                Ok(outlook) => break outlook,
                Err(Snag::Missing(value)) => {
                    let reader = self.draft.entries.iter().find(|entry| entry.operands.contains(&value));
                    if !(self.is_at_hand(value)
                        && self.push_fetch(value, reader.and_then(|entry| entry.place)))
                    {
                        return false;
                    }
                }
                Err(Snag::InFlight) => return false,
                Err(Snag::Overflow) => {
                    self.was_crowded = true;
                    return false;
                }
            }
        };
        self.was_crowded |= outlook.needs_rescue;
        let outlook = match outlook.needs_rescue.then(|| self.make_room_for_rescue()) {
            None | Some(Some(Seated::InAFreeSlot)) => Some(outlook),
            Some(Some(Seated::ByMovingOthers)) => self.survey().ok(),
            Some(None) => None,
        };
        outlook.inspect(|&outlook| self.draft.outlook = outlook).is_some()
    }

    pub fn make_room_for_rescue(&mut self) -> Option<Seated> {
        let index = self.draft.seats.len();
        self.draft.seats.push(Seat::for_rescue(self.problem.member));
        let seated = seat(&mut self.draft.seats, index, self.problem.member);
        self.draft.seats.pop();
        seated
    }

    pub fn must_stay(&self, value: Value) -> bool {
        self.shared.ledger.is_fragile(value) || self.pinned.contains(&value)
    }

    /// Whether a transfer of this instruction reads the value, which it does after any `rescue`.
    pub fn is_read_last(&self, value: Value) -> bool {
        self.draft
            .entries
            .iter()
            .any(|entry| entry.phase == Phase::Transfer && entry.operands.contains(&value))
    }

    pub fn draw_line(&mut self) {
        if !self.draft.is_drawn {
            self.run_phases();
        }
    }

    /// Runs the draft's phases on the belt. Gives how many results stay in flight, and how many of those
    /// are due next.
    fn run_phases(&mut self) -> (usize, usize) {
        self.draft.is_drawn = true;
        let Draft { entries, seats, line, op_phase, .. } = &mut self.draft;
        // An op of the op phase drops by its latency, so only the others have to be put in order.
        let mut order: SmallVec<[_; 16]> = SmallVec::new();
        let mut due: SmallVec<[Flight; 16]> = SmallVec::new();
        let (mut in_flight, mut due_next) = (0, 0);
        let mut fly = |flight: Flight| {
            if flight.due == self.now {
                due.push(flight);
            }
            in_flight += usize::from(flight.due > self.now);
            due_next += usize::from(flight.due == self.now + 1);
        };
        self.flights.iter().copied().for_each(&mut fly);
        for (index, (entry, seat)) in entries.iter().zip(seats.iter()).enumerate() {
            match entry.phase {
                Phase::Op => entry.flights(seat, self.now).for_each(&mut fly),
                phase => {
                    order.push(u32::from_be_bytes([phase as u8, seat.kind as u8, seat.slot.0, index as u8]))
                }
            }
        }
        order.sort_unstable();
        let mut order = order.iter().map(|&turn| turn as u8 as usize).peekable();
        line.clone_from(&self.belt);
        // A value that is fetched again stands only at its newer position.
        let drop = |line: &mut Vec<Option<Value>>, value: Value| {
            line.iter_mut().filter(|older| **older == Some(value)).for_each(|older| *older = None);
            line.push(Some(value));
        };
        while let Some(index) = order.next_if(|&index| entries[index].phase == Phase::Reader) {
            drop(line, entries[index].results[0]);
        }

        *op_phase = line.len();
        entries.iter_mut().for_each(|entry| entry.sees = *op_phase);
        due.sort_unstable_by_key(|flight| flight.order);
        for flight in &due {
            if flight.fetch.is_some() { drop(line, flight.value) } else { line.push(Some(flight.value)) }
        }

        let mut before_picks = None;
        for index in order {
            let entry = &mut entries[index];
            entry.sees = match entry.phase {
                Phase::Pick => *before_picks.get_or_insert(line.len()),
                _ => line.len(),
            };
            entry.results.iter().rev().for_each(|&result| line.push(Some(result)));
        }
        (in_flight, due_next)
    }

    fn survey(&mut self) -> Result<Outlook, Snag> {
        let (in_flight, due_next) = self.run_phases();
        let (length, Draft { entries, line, .. }) = (self.belt_length(), &self.draft);
        let joins = entries.iter().any(|entry| matches!(entry.exit, Some((_, Destination::Join(..)))));
        if joins && in_flight > 0 {
            return Err(Snag::InFlight);
        }
        for entry in entries {
            if let Some(&value) =
                entry.operands.iter().find(|&&value| position(&line[..entry.sees], length, value).is_none())
            {
                return Err(Snag::Missing(value));
            }
        }
        let (mut staying, mut deepest) = (0, 0);
        for (depth, value) in (1..).zip(line.iter().rev()) {
            if value.is_some_and(|value| self.must_stay(value)) {
                (staying, deepest) = (staying + 1, depth);
            }
        }
        let needs_rescue = staying > 0 && deepest + due_next > length;
        let rescued = || {
            line.iter().flatten().filter(|&&value| self.must_stay(value) || self.is_read_last(value)).count()
        };
        let pressure = staying + in_flight;
        if deepest > length
            || (staying > 0 && pressure > length)
            || in_flight > length
            || (needs_rescue && rescued() + due_next > length)
        {
            return Err(Snag::Overflow);
        }
        Ok(Outlook { in_flight, due_next, pressure, deepest, needs_rescue })
    }
}
