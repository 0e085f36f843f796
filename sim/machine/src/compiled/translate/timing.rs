//! The common case of each timing model, and the test of whether it is the common case.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use millsim_members::Shape;
use rustc_hash::FxHashSet;

use super::Translator;
use crate::code::Action;
use crate::compiled::Core;
use crate::compiled::context::Load;
use crate::compiled::emitter::Odds;
use crate::compiled::frames::slot;
use crate::compiled::services::Service;
use crate::compiled::tally::Count;
use crate::timing::exposed::{Expected, HINTS, Presence, field, key, state, write};
use crate::timing::{Arrival, Exit, ExitKind, Lines, Stream};

const TIMING: usize = offset_of!(Core, stepper.timing);
/// With a D$1 latency of up to this, only the stores of one instruction can delay the loads that retire in the next.
const SHORT_LATENCY: u32 = 3;

/// The stores of the last instruction.
#[derive(Clone)]
pub(super) enum Stores {
    /// It ran in other code.
    Unknown,
    /// Each by its address and size. It may not have acted.
    Known(Vec<(Value, u32)>),
}

impl Stores {
    pub fn next_instruction(&mut self) {
        *self = Self::Known(Vec::new());
    }

    pub fn may_be_any(&self) -> bool {
        !matches!(self, Self::Known(stores) if stores.is_empty())
    }
}

impl Translator<'_> {
    /// The present cycle, and so many more.
    pub(super) fn now(&mut self, more: u32) -> Value {
        let written = self.out.field(TIMING + field::NOW);
        self.out.plus(written, self.path.tally.cycles() + i64::from(more))
    }

    /// Writes back the cycles and the uses of caches that the path has kept to itself.
    pub(super) fn settle_time(&mut self) {
        self.out.add_to_field(TIMING + field::NOW, self.path.tally.cycles());
        self.out.add_to_field(TIMING + field::USES, self.path.tally[Count::Uses].into());
    }

    pub(super) fn fetch(&mut self, lines: &Lines) {
        self.path.tally[Count::FlowHits] += lines.flow.len() as u32;
        self.path.tally[Count::ExuHits] += lines.exu.len() as u32;
        if !lines.is_empty() && self.round.as_ref().is_none_or(|round| round.instruction < self.number) {
            let detour = self.out.detour();
            self.leave_unless_arrived(lines, detour.rare);
            let uses = self.out.field(TIMING + field::USES);
            for (stream, line) in lines.iter() {
                self.path.tally[Count::Uses] += 1;
                let used =
                    self.out.field(offset_of!(Core, port.tables.used) + stream as usize * size_of::<usize>());
                let stamp = self.out.plus(uses, self.path.tally[Count::Uses].into());
                self.out.store(used, self.stepper.timing.code_line(stream, line).0 * size_of::<u64>(), stamp);
            }
            self.ask_on(detour, Service::Fetch(lines.clone()));
        }
    }

    fn leave_unless_arrived(&mut self, lines: &Lines, block: Block) {
        for (stream, line) in lines.iter() {
            let table =
                self.out.field(offset_of!(Core, port.tables.presence) + stream as usize * size_of::<usize>());
            let presence = self.out.load(types::I8, table, self.stepper.timing.code_line(stream, line).0);
            let is_away = self.out.is(presence, IntCC::NotEqual, Presence::Arrived as u64);
            self.out.leave_if(is_away, block);
        }
    }

    /// The lines from the last arrival through this instruction.
    fn lines_so_far(&self) -> Lines {
        self.arrived.lines.through(&self.instruction().lines)
    }

    /// What the exit table holds if it predicts a branch from this instruction back to the EBB's entry. `None` if
    /// a pass could change something even so: the table's row, or the order of two lines in a set of I$1.
    pub(super) fn expected_round(&self) -> Option<Expected> {
        let exit = Exit { kind: ExitKind::Branch, instruction: self.number, target: self.ebb.address };
        let (entry, mut sets) = (Arrival::entry(self.ebb.address), FxHashSet::default());
        let lines_are_apart = self.lines_so_far().iter().all(|(stream, line)| {
            sets.insert((stream as usize, self.stepper.timing.code_line(stream, line).1))
        });
        self.stepper.timing.expected(entry, exit).filter(|_| self.arrived.arrival == entry && lines_are_apart)
    }

    /// Goes to `block` unless the next pass up to this instruction would leave I$1 and the exit table as they are.
    pub(super) fn leave_unless_steady(&mut self, expected: &Expected, block: Block) {
        let table = self.out.field(offset_of!(Core, port.tables.exits));
        for (offset, word) in [expected.tag, expected.exit] {
            let word = self.out.int(word);
            self.out.leave_if_word(table, offset, IntCC::NotEqual, word, block);
        }
        // A miss may have put a newer line beside one of the loop's, or in its place.
        let (has_asked, cleared) =
            (self.out.field(offset_of!(Core, port.has_asked_for_code)), self.out.int(0));
        self.out.set_field(offset_of!(Core, port.has_asked_for_code), cleared);
        self.out.leave_if(has_asked, block);
    }

    /// A target of `None` is in `address` and in the port, or for a return nowhere.
    pub(super) fn predict(&mut self, kind: ExitKind, target: Option<u64>, address: Option<Value>) {
        self.path.tally[Count::RightPredictions] += 1;
        let lines = self.lines_so_far();
        let service = Service::Predict { kind, instruction: self.number, target, lines };
        let exit = Exit { kind, instruction: self.number, target: target.unwrap_or(0) };
        let Some(expected) = self.stepper.timing.expected(self.arrived.arrival, exit) else {
            return self.ask(service);
        };
        let table = self.out.field(offset_of!(Core, port.tables.exits));
        let wanted = match address {
            Some(address) => self.out.plus(address, expected.exit.1 as i64),
            None => self.out.int(expected.exit.1),
        };
        let (detour, unsure) = (self.out.detour(), self.out.block(Odds::Rare));
        self.out.leave_if_word(table, expected.exit.0, IntCC::NotEqual, wanted, detour.rare);
        let (sure, tag) = (self.out.int(expected.tag.1), self.out.word(table, expected.tag.0));
        let doubt = self.out.ins().isub(sure, tag);
        self.out.leave_if(doubt, unsure);
        self.out.jump(detour.done);
        self.out.open(unsure);
        let is_another = self.out.is(doubt, IntCC::UnsignedGreaterThan, Expected::DOUBT);
        self.out.leave_if(is_another, detour.rare);
        self.out.add_to(table, expected.tag.0, 1);
        self.ask_on(detour, service);
    }

    /// Whether a mask's low word covers a line of D$1, and can hold an access.
    fn has_plain_hits(&self, shape: Shape) -> bool {
        (shape.bytes()..=u64::BITS).contains(&self.member.d1.line)
    }

    /// Gives the key and the state of the address's line and the address's offset in it, or goes to `absent` if the
    /// line is not where one like it was last found.
    fn find_line(&mut self, address: Value, absent: Block) -> [Value; 3] {
        const { assert!(state::BYTES == 3 * key::BYTES && key::BYTES == 16) };
        let line = self.out.shifted_right(address, self.member.d1.line.ilog2());
        let hint = self.out.masked(line, HINTS as u64 - 1);
        let (hint, core) = (self.out.shifted_left(hint, 2), self.out.core());
        let hint = self.out.ins().iadd(core, hint);
        let way = self.out.half_word(hint, TIMING + field::D1_HINTS);
        let (once, keys) = (
            self.out.shifted_left(way, key::BYTES.ilog2()),
            self.out.field(offset_of!(Core, port.tables.keys)),
        );
        let key = self.out.ins().iadd(keys, once);
        self.out.leave_if_word(key, key::LINE, IntCC::NotEqual, line, absent);
        let twice = self.out.shifted_left(once, 1);
        let (thrice, states) =
            (self.out.ins().iadd(once, twice), self.out.field(offset_of!(Core, port.tables.states)));
        // A shift of a word takes its count modulo 64.
        let offset = match self.member.d1.line {
            u64::BITS => address,
            bytes => self.out.masked(address, u64::from(bytes) - 1),
        };
        [key, self.out.ins().iadd(states, thrice), offset]
    }

    fn use_line(&mut self, key: Value) {
        let uses = self.out.field(TIMING + field::USES);
        let stamp = self.out.plus(uses, self.path.tally[Count::Uses].into());
        self.out.store(key, key::USED, stamp);
    }

    /// Asks D$1 for a load's bytes, which are open. If they are not plainly there, that is for `service`.
    pub(super) fn request(&mut self, address: Value, shape: Shape, service: Service) {
        self.path.tally[Count::Uses] += 1;
        if !self.has_plain_hits(shape) {
            return self.ask(service);
        }
        let detour = self.out.detour();
        let [key, state, offset] = self.find_line(address, detour.rare);
        // Past the end of the line no byte is plain.
        let plain = self.out.word(state, state::PLAIN);
        let from_here = self.out.ins().ushr(plain, offset);
        let absent = self.out.ins().bnot(from_here);
        let absent = self.out.masked(absent, byte_mask(shape));
        self.out.leave_if(absent, detour.rare);
        self.use_line(key);
        self.ask_on(detour, service);
    }

    /// Stalls a retire for data that is late, or for a store that overlaps it.
    pub(super) fn wait_for_data(&mut self, load: Load, address: Value) {
        let may_be_late = self.out.word(self.frame, self.offset(load.slot, slot::READY));
        let in_time = self.out.side(&[may_be_late], Odds::Rare);
        let wanted = self.now(1);
        let ready = self.out.ins().umax(may_be_late, wanted);
        let stall = self.out.ins().isub(ready, wanted);
        for field in [TIMING + field::NOW, TIMING + field::LOAD_STALLS] {
            let old = self.out.field(field);
            let new = self.out.ins().iadd(old, stall);
            self.out.set_field(field, new);
        }
        self.out.rejoin(in_time);
        if matches!(&self.path.stores, Stores::Known(stores) if stores.is_empty())
            && self.meets_only_latest_stores()
        {
            return;
        }
        let detour = self.out.detour();
        let slow = detour.rare;
        match self.path.stores.clone() {
            Stores::Known(stores) if self.meets_only_latest_stores() => {
                for (start, bytes) in stores {
                    let distance = self.out.ins().isub(address, start);
                    let reach = self.out.plus(distance, i64::from(load.shape.bytes()) - 1);
                    let overlaps =
                        self.out.is(reach, IntCC::UnsignedLessThan, (load.shape.bytes() + bytes - 1).into());
                    self.out.leave_if(overlaps, slow);
                }
            }
            _ => {
                let (wanted, core) = (self.now(1), self.out.core());
                self.out.leave_if_word(
                    core,
                    TIMING + field::SETTLED,
                    IntCC::UnsignedGreaterThan,
                    wanted,
                    slow,
                );
                let settled = self.out.field(TIMING + field::LATEST_SETTLED);
                let is_recent = self.out.ins().icmp(IntCC::UnsignedGreaterThan, settled, wanted);
                let next = self.out.side(&[is_recent], Odds::Fair);
                for number in 0..self.recorded_stores() {
                    let overlaps = self.meets_latest_store(number, address, load.shape, wanted);
                    self.out.leave_if(overlaps, slow);
                }
                self.out.rejoin(next);
            }
        }
        self.ask_on(detour, Service::Retire(load));
    }

    fn meets_only_latest_stores(&self) -> bool {
        self.member.latency.d1 <= SHORT_LATENCY && self.member.memory.implicit_zero
    }

    /// How many of an instruction's stores translated code times by itself.
    fn recorded_stores(&self) -> usize {
        let slots = self.member.slots_with(millsim_members::ops::Unit::LoadStore).len() as usize;
        if self.member.latency.d1 <= SHORT_LATENCY { slots.min(write::COUNT) } else { 0 }
    }

    fn meets_latest_store(&mut self, number: usize, address: Value, shape: Shape, wanted: Value) -> Value {
        let at = TIMING + field::LATEST + number * write::BYTES;
        let load_end = self.out.plus(address, shape.bytes().into());
        let mut beyond = |field, comparison, limit| {
            let value = self.out.field(at + field);
            self.out.ins().icmp(comparison, value, limit)
        };
        let starts = beyond(write::START, IntCC::UnsignedLessThan, load_end);
        let ends = beyond(write::END, IntCC::UnsignedGreaterThan, address);
        let is_recent = beyond(write::READY, IntCC::UnsignedGreaterThan, wanted);
        let overlaps = self.out.ins().band(starts, ends);
        self.out.ins().band(overlaps, is_recent)
    }

    /// The timing of a store whose bytes are written. `number` counts the instruction's stores.
    pub(super) fn time_store(&mut self, address: Value, shape: Shape, number: usize) {
        self.path.tally[Count::Uses] += 1;
        if let Stores::Known(stores) = &mut self.path.stores {
            stores.push((address, shape.bytes()));
        }
        if number >= self.recorded_stores() || !self.has_plain_hits(shape) {
            self.out.set_field(offset_of!(Core, port.address), address);
            return self.ask(Service::TimeStore(shape.bytes()));
        }
        let context = &self.path.context;
        let may_return = self
            .instruction()
            .transfers
            .iter()
            .any(|(_, transfer)| !matches!(transfer.action, Action::Branch(..)));
        if may_return || context.retires_next() {
            let at = TIMING + field::LATEST + number * write::BYTES;
            let (end, ready) =
                (self.out.plus(address, shape.bytes().into()), self.now(self.member.latency.d1));
            let fields = [
                (at + write::START, address),
                (at + write::END, end),
                (at + write::READY, ready),
                (TIMING + field::LATEST_SETTLED, ready),
            ];
            fields.into_iter().for_each(|(field, value)| self.out.set_field(field, value));
        }

        let detour = self.out.detour();
        if shape.bytes() > 1 {
            let offset = self.out.masked(address, u64::from(self.member.d1.line) - 1);
            let straddles =
                self.out.is(offset, IntCC::UnsignedGreaterThan, (self.member.d1.line - shape.bytes()).into());
            self.out.leave_if(straddles, detour.rare);
        }
        let [key, state, offset] = self.find_line(address, detour.rare);
        let mask = self.out.int(byte_mask(shape));
        let mask = self.out.ins().ishl(mask, offset);
        for field in
            [state::WRITTEN].into_iter().chain(self.member.memory.valid_bytes.then_some(state::PLAIN))
        {
            let old = self.out.word(state, field);
            let new = self.out.ins().bor(old, mask);
            self.out.store(state, field, new);
        }
        self.use_line(key);
        let done = self.out.take(detour);
        self.out.set_field(offset_of!(Core, port.address), address);
        self.ask(Service::StoreInCache(shape.bytes()));
        self.out.rejoin(done);
    }

    /// Without implicit zero a load may wait for new bytes, at most a cycle for each. That must not pass the limit.
    pub(super) fn check_time_to_zero(&mut self, bytes: u64) {
        if bytes > 0 && !self.member.memory.implicit_zero {
            let (now, settled) = (self.now(0), self.out.field(TIMING + field::SETTLED));
            let start = self.out.ins().umax(now, settled);
            let (end, limit) =
                (self.out.plus(start, bytes as i64), self.out.field(offset_of!(Core, port.limit)));
            let is_near = self.out.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, end, limit);
            self.stop_if(is_near, None);
        }
    }

    /// Gives the spiller so many bytes.
    pub(super) fn save(&mut self, moved: u64) {
        self.path.tally[Count::SavedBytes] += moved as u32;
        if moved > self.stepper.timing.spiller_at_rest().1 {
            return self.ask(Service::Save(moved));
        }
        let buffered = self.out.field(TIMING + field::BUFFERED);
        let after = self.out.plus(buffered, moved as i64);
        self.move_spiller(buffered, after, None, Service::Save(moved));
    }

    /// Takes so many bytes back from the spiller.
    pub(super) fn restore(&mut self, moved: Value) {
        let buffered = self.out.field(TIMING + field::BUFFERED);
        let after = self.out.ins().isub(buffered, moved);
        let is_missing = self.out.ins().icmp(IntCC::UnsignedGreaterThan, moved, buffered);
        self.move_spiller(buffered, after, Some(is_missing), Service::Restore);
    }

    fn move_spiller(&mut self, buffered: Value, after: Value, doubt: Option<Value>, service: Service) {
        let (detour, start) = (self.out.detour(), self.out.field(offset_of!(Core, port.rest_start)));
        let (above, span) = (self.out.ins().isub(buffered, start), offset_of!(Core, port.rest_span));
        self.out.leave_if_word(self.out.core(), span, IntCC::UnsignedLessThanOrEqual, above, detour.rare);
        doubt.into_iter().for_each(|doubt| self.out.leave_if(doubt, detour.rare));
        self.out.set_field(TIMING + field::BUFFERED, after);
        let now = self.now(0);
        self.out.set_field(TIMING + field::WORKED, now);
        self.ask_on(detour, service);
    }
}

/// A bit for each byte.
fn byte_mask(shape: Shape) -> u64 {
    u64::MAX >> (u64::BITS - shape.bytes())
}
