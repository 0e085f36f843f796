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
use crate::compiled::request::Service;
use crate::compiled::tally::Count;
use crate::timing::exposed::{Expected, Presence, SEGMENT_SHIFT, SHORTCUTS, Shortcut, field, write};
use crate::timing::{Arrival, Exit, ExitKind, Lines};

const TIMING: usize = offset_of!(Core, stepper.timing);
const SHORTCUT: usize = TIMING + field::SHORTCUTS;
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

    fn has_to_fetch(&self, lines: &Lines) -> bool {
        !self.stepper.timing.are_settled(lines)
            && self.path.round.as_ref().is_none_or(|round| round.instruction < self.path.number)
    }

    pub(super) fn fetch(&mut self, lines: &Lines) {
        self.path.tally[Count::FlowHits] += lines.flow.len() as u32;
        self.path.tally[Count::ExuHits] += lines.exu.len() as u32;
        if self.has_to_fetch(lines) {
            self.path.tally[Count::Uses] += (lines.flow.len() + lines.exu.len()) as u32;
        }
        self.fetch_again(lines);
    }

    /// The code of the last [`Self::fetch`], for another way through it.
    pub(super) fn fetch_again(&mut self, lines: &Lines) {
        if self.has_to_fetch(lines) {
            let detour = self.out.detour();
            self.leave_unless_arrived(lines, detour.rare);
            let uses = self.out.field(TIMING + field::USES);
            let first = self.path.tally[Count::Uses] + 1 - (lines.flow.len() + lines.exu.len()) as u32;
            for ((stream, line), count) in lines.iter().zip(first..) {
                let used =
                    self.out.field(offset_of!(Core, port.tables.used) + stream as usize * size_of::<usize>());
                let stamp = self.out.plus(uses, count.into());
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
        self.path.arrived.lines.through(&self.instruction().lines)
    }

    /// What the exit table holds if it predicts a branch from this instruction back to the EBB's entry. `None` if
    /// a pass could change something even so: the table's row, or the order of two lines in a set of I$1.
    pub(super) fn expected_round(&self) -> Option<Expected> {
        let exit =
            Exit { kind: ExitKind::Branch, instruction: self.path.number, target: self.path.ebb.address };
        let (entry, mut sets) = (Arrival::entry(self.path.ebb.address), FxHashSet::default());
        let lines_are_apart = self.lines_so_far().iter().all(|(stream, line)| {
            sets.insert((stream as usize, self.stepper.timing.code_line(stream, line).1))
        });
        self.stepper
            .timing
            .expected(entry, exit)
            .filter(|_| self.path.arrived.arrival == entry && lines_are_apart)
    }

    /// Goes to `block` unless the next pass up to this instruction would leave I$1 and the exit table as they are.
    pub(super) fn leave_unless_steady(&mut self, expected: &Expected, block: Block) {
        let table = self.out.field(offset_of!(Core, port.tables.exits));
        for (offset, word) in [expected.tag, expected.exit] {
            let word = self.out.int(word);
            self.out.leave_if_word(table, offset, IntCC::NotEqual, word, block);
        }
        if self.stepper.timing.are_settled(&self.lines_so_far()) {
            return;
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
        let service = Service::Predict { kind, instruction: self.path.number, target, lines };
        let exit = Exit { kind, instruction: self.path.number, target: target.unwrap_or(0) };
        let Some(expected) = self.stepper.timing.expected(self.path.arrived.arrival, exit) else {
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

    /// Gives the shortcut to the address's line, and the address's offset in that. Goes to `block` unless the mask at
    /// `mask` in the shortcut has all the bytes. Past the end of its line it has none.
    fn find_shortcut(&mut self, address: Value, shape: Shape, mask: usize, block: Block) -> (Value, Value) {
        let (line_bits, size_bits) = (self.member.d1.line.ilog2(), size_of::<Shortcut>().ilog2());
        let segment = self.out.shifted_right(address, SEGMENT_SHIFT - line_bits);
        let mixed = self.out.ins().bxor(address, segment);
        let mixed = self.out.shifted_left(mixed, size_bits.saturating_sub(line_bits));
        let (index, core) = (self.out.masked(mixed, (SHORTCUTS as u64 - 1) << size_bits), self.out.core());
        let shortcut = self.out.ins().iadd(core, index);
        let start = self.out.word(shortcut, SHORTCUT + offset_of!(Shortcut, start));
        let offset = self.out.ins().isub(address, start);
        let is_another = self.out.is(offset, IntCC::UnsignedGreaterThanOrEqual, u64::BITS.into());
        self.out.leave_if(is_another, block);
        let mask = self.out.word(shortcut, SHORTCUT + mask);
        let from_here = self.out.ins().ushr(mask, offset);
        let absent = self.out.ins().bnot(from_here);
        let absent = self.out.masked(absent, byte_mask(shape));
        self.out.leave_if(absent, block);
        (shortcut, offset)
    }

    /// Makes the line the most recently used, and gives the host's address of the bytes. `uses` is the count that has
    /// been written back.
    fn use_shortcut(&mut self, (shortcut, offset): (Value, Value), uses: Value) -> Value {
        self.path.tally[Count::Uses] += 1;
        let used = self.out.word(shortcut, SHORTCUT + offset_of!(Shortcut, used));
        let stamp = self.out.plus(uses, self.path.tally[Count::Uses].into());
        self.out.store(used, 0usize, stamp);
        let bytes = self.out.word(shortcut, SHORTCUT + offset_of!(Shortcut, bytes));
        self.out.ins().iadd(offset, bytes)
    }

    pub(super) fn uses(&mut self) -> Value {
        self.out.field(TIMING + field::USES)
    }

    /// Gives the host's address of a load's bytes if they are open and plainly in D$1, and else goes to `block`. It
    /// uses the line, which is harmless if the same loads are then done again in the same order.
    pub(super) fn hit_for_load(&mut self, address: Value, shape: Shape, uses: Value, block: Block) -> Value {
        let found = self.find_shortcut(address, shape, offset_of!(Shortcut, plain), block);
        self.use_shortcut(found, uses)
    }

    /// The same for a store, which is then done as far as D$1 goes.
    pub(super) fn hit_for_store(&mut self, address: Value, shape: Shape, block: Block) -> Value {
        let (shortcut, offset) = self.find_shortcut(address, shape, offset_of!(Shortcut, writable), block);
        let mask = self.out.int(byte_mask(shape));
        let mask = self.out.ins().ishl(mask, offset);
        let written = self.out.word(shortcut, SHORTCUT + offset_of!(Shortcut, written));
        let plain =
            self.member.memory.valid_bytes.then_some((shortcut, SHORTCUT + offset_of!(Shortcut, plain)));
        for (base, field) in [(written, 0)].into_iter().chain(plain) {
            let old = self.out.word(base, field);
            let new = self.out.ins().bor(old, mask);
            self.out.store(base, field, new);
        }
        let uses = self.uses();
        self.use_shortcut((shortcut, offset), uses)
    }

    /// Stalls a retire until the cycle before `ready`.
    pub(super) fn wait_for_data(&mut self, ready: Value) {
        let wanted = self.now(1);
        let ready = self.out.ins().umax(ready, wanted);
        let stall = self.out.ins().isub(ready, wanted);
        for field in [TIMING + field::NOW, TIMING + field::LOAD_STALLS] {
            let old = self.out.field(field);
            let new = self.out.ins().iadd(old, stall);
            self.out.set_field(field, new);
        }
    }

    /// Stalls a retire for a store that overlaps it.
    pub(super) fn wait_for_stores(&mut self, load: Load, address: Value) {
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

    pub(super) fn may_meet_stores(&self) -> bool {
        self.path.stores.may_be_any() || !self.meets_only_latest_stores()
    }

    fn meets_only_latest_stores(&self) -> bool {
        self.member.latency.d1 <= SHORT_LATENCY && self.member.memory.implicit_zero
    }

    /// How many of an instruction's stores translated code times by itself.
    pub(super) fn recorded_stores(&self) -> usize {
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

    /// Keeps a store for the loads that it could delay. `number` counts the instruction's stores.
    pub(super) fn record_store(&mut self, address: Value, shape: Shape, number: usize) {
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
