//! Spills and fills. They use the stepper's own scratchpad, in place.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type};
use millsim_members::{Origin, Shape};

use super::values::Data;
use super::{Translated, Translator, Unsupported};
use crate::code::{Action, Ebb, Flow, Reader, Target};
use crate::compiled::Core;
use crate::compiled::context::{Held, Place, Spill};
use crate::compiled::emitter::Odds;
use crate::compiled::frames::header;
use crate::compiled::lower::Bits;
use crate::compiled::request::Service;
use crate::compiled::tally::Count;
use crate::state::Pad;

/// The most instructions that are searched for a fill that would see a spill too soon.
const SEARCH: u32 = 64;

/// Bytes of the scratchpad that hold an operand with no NaR.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub offset: u32,
    pub shape: Shape,
    /// The same operand elsewhere, if it is still there.
    pub value: Option<Held>,
}

fn overlap((a, a_shape): (u32, Shape), (b, b_shape): (u32, Shape)) -> bool {
    a < b.saturating_add(b_shape.bytes()) && b < a.saturating_add(a_shape.bytes())
}

/// An operand's marks as integers of up to a word, each with its offset.
fn marks(offset: u32, shape: Shape) -> impl Iterator<Item = (usize, Type, u64)> {
    let ty = Type::int_with_byte_size(shape.bytes().min(8) as u16).expect("a size is a power of two");
    (offset as usize..).step_by(8).zip(Pad::marks(shape)).map(move |(at, word)| (at, ty, word))
}

impl Translator<'_> {
    pub(super) fn check_in_pad(&self, offset: u32, shape: Shape) -> Translated {
        if offset.saturating_add(shape.bytes()) <= self.path.context.pad { Ok(()) } else { Err(Unsupported) }
    }

    /// Stops unless the spiller has room for an extended scratchpad that holds these bytes.
    pub(super) fn check_extended_room(&mut self, offset: u32, shape: Shape) {
        let end = u64::from(offset) + u64::from(shape.bytes());
        let room = self.out.field(offset_of!(Core, port.extended_room));
        let lacks_room = self.out.is(room, IntCC::UnsignedLessThan, end);
        self.stop_if(lacks_room, None);
    }

    /// Only a frame's first is translated.
    pub(super) fn check_scratchf(&mut self, bytes: u32) -> Translated {
        if self.path.context.pad > 0 || bytes > self.member.scratchpad {
            return Err(Unsupported);
        }
        let top = self.out.field(offset_of!(Core, port.pad_top));
        let (new_top, end) =
            (self.out.plus(top, bytes.into()), self.out.field(offset_of!(Core, port.pad_end)));
        let lacks_room = self.out.ins().icmp(IntCC::UnsignedGreaterThan, new_top, end);
        self.stop_if(lacks_room, None);
        self.path.context.pad = bytes;
        Ok(())
    }

    pub(super) fn scratchf(&mut self, bytes: u32) {
        let top = self.out.field(offset_of!(Core, port.pad_top));
        let mut start = |all: usize, field: usize| {
            let all = self.out.field(all);
            let start = self.out.ins().iadd(all, top);
            self.out.store(self.frame, field, start);
            start
        };
        start(offset_of!(Core, port.pad_bytes), header::BYTES);
        let marks = start(offset_of!(Core, port.pad_marks), header::MARKS);
        let unwritten = self.out.vector([0; 16]);
        (0..bytes as usize).step_by(16).for_each(|offset| self.out.store(marks, offset, unwritten));
        self.out.add_to_field(offset_of!(Core, port.pad_top), bytes.into());
    }

    pub(super) fn fill(&mut self, offset: u32, shape: Shape, origin: Origin) -> Translated<Held> {
        self.check_in_pad(offset, shape)?;
        self.path.tally[Count::Fills] += 1;
        let known = self.find_cell(offset, shape);
        if let Some(value) = known.and_then(|cell| self.path.cells[cell].value) {
            self.path.taken |= value.slot().map_or(0, |slot| 1 << slot.0);
            return Ok(value);
        }
        let (result, mut doubts) = (self.new_slot()?, Vec::new());
        if known.is_none() {
            let base = self.out.word(self.frame, header::MARKS);
            for (at, ty, word) in marks(offset, shape) {
                let found = self.out.load(ty, base, at);
                let differs = self.out.is(found, IntCC::NotEqual, word);
                if self.is_wary(origin) { doubts.push(differs) } else { self.stop_if(differs, Some(origin)) }
            }
        }
        let base = self.out.word(self.frame, header::BYTES);
        let data = Data::from(Bits::load(&mut self.out, shape, base, offset as usize));
        if doubts.is_empty() {
            let value = self.put(result, data);
            self.note_cell(offset, value);
            return Ok(value);
        }
        let service = Service::Fill { pad: self.path.context.pad, offset, shape, origin, result };
        Ok(self.put_unless(&[result], smallvec::smallvec![data], &doubts, service)[0])
    }

    fn find_cell(&self, offset: u32, shape: Shape) -> Option<usize> {
        self.path.cells.iter().position(|cell| (cell.offset, cell.shape) == (offset, shape))
    }

    /// The scratchpad has this operand at `offset` now.
    fn note_cell(&mut self, offset: u32, value: Held) {
        self.path.cells.retain(|cell| !overlap((cell.offset, cell.shape), (offset, value.shape)));
        if matches!(value.place, Place::Plain(_) | Place::Constant(_)) {
            self.path.cells.push(Cell { offset, shape: value.shape, value: Some(value) });
        }
    }

    pub(super) fn exfill(&mut self, offset: u32, shape: Shape, origin: Origin) -> Translated<Held> {
        let result = self.new_slot()?;
        self.path.tally[Count::Exfills] += 1;
        self.ask_for_results(Service::Exfill { offset, shape, origin, result });
        Ok(self.expect_value(Held { shape, place: Place::Tagged(result) }, origin))
    }

    /// Writes the spills that the next instruction's fills see.
    pub(super) fn land_spills(&mut self) {
        let due = self.path.context.spills.partition_point(|spill| spill.wait <= 1);
        self.land(due);
    }

    /// Writes the oldest spills.
    pub(super) fn land(&mut self, count: usize) {
        for Spill { offset, value, .. } in self.path.context.spills.drain(..count).collect::<Vec<_>>() {
            let Data { bits, tag } = self.read(value);
            let done = self.out.block(Odds::Fair);
            if let Some(tag) = tag {
                let plain = self.out.side(&[tag.nar], Odds::Rare);
                self.ask(Service::Spill { pad: self.path.context.pad, offset, value });
                self.out.jump(done);
                self.out.open(plain);
            }
            if self.find_cell(offset, value.shape).is_none() {
                let base = self.out.word(self.frame, header::MARKS);
                for (at, ty, word) in marks(offset, value.shape) {
                    let word = self.out.ins().iconst(ty, word as i64);
                    self.out.store(base, at, word);
                }
            }
            self.note_cell(offset, value);
            let base = self.out.word(self.frame, header::BYTES);
            bits.store(&mut self.out, base, offset as usize);
            self.out.rejoin(done);
        }
    }

    /// How many of the oldest spills no fill could tell had landed early, if control goes to `target`. Landing them
    /// lets the ways into a join share one translation.
    pub(super) fn unobserved_spills(&self, target: &Ebb) -> usize {
        let spills = self.path.context.spills.iter();
        spills
            .take_while(|spill| {
                self.may_observe(spill, target, spill.wait - 1, &mut { SEARCH }) == Some(false)
            })
            .count()
    }

    /// Whether the first `count` instructions from an EBB's entry, on any path, touch the spill's bytes. `None` if
    /// that is not known.
    fn may_observe(&self, spill: &Spill, ebb: &Ebb, count: u8, search: &mut u32) -> Option<bool> {
        let spilled = (spill.offset, spill.value.shape);
        let overlaps =
            |op: &Reader| matches!(*op, Reader::Fill { offset, shape } if overlap((offset, shape), spilled));
        for (instruction, left) in ebb.instructions.iter().zip((0..count).rev()) {
            *search = search.checked_sub(1)?;
            if instruction.readers.iter().any(|(_, op)| overlaps(op))
                || instruction.flow.iter().any(|(_, op)| matches!(op, Flow::Scratchf(_)))
            {
                return Some(true);
            }
            // A callee could unwind to anywhere in this frame.
            if left > 0 && !instruction.calls.is_empty() {
                return None;
            }
            for (_, transfer) in instruction.transfers.iter().filter(|_| left > 0) {
                match transfer.action {
                    Action::Return(_) | Action::Trap => {}
                    Action::Branch(Target::Ebb(next), _)
                        if !self.may_observe(spill, self.code.visited(next)?, left, search)? => {}
                    _ => return None,
                }
            }
        }
        Some(false)
    }
}
