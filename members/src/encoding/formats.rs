//! The format of each slot and of each stream's header.

use super::bits::bits_for;
use super::forms::{Coder, Form, Ranges, blank};
use crate::ops::{Computation, SlotKind};
use crate::{Condition, Member, Opcode, Slot};

crate::named_enum! {
    /// One of the two streams of half-instructions.
    pub enum Stream {
        /// Runs down from an EBB's entry.
        Exu = "exu",
        /// Runs up from it.
        Flow = "flow",
    }
}

impl Stream {
    /// The kinds of slot that it holds, in the order of their bits.
    pub(super) const fn kinds(self) -> &'static [SlotKind] {
        match self {
            Self::Exu => &[SlotKind::Reader, SlotKind::Exu, SlotKind::Pick, SlotKind::Writer],
            Self::Flow => &[SlotKind::Flow],
        }
    }
}

/// The sizes in bytes that a flow slot's constant can have.
pub(super) const CONSTANT_SIZES: [u32; 4] = [0, 1, 2, 4];
/// After its code, a flow slot has one field for the size of its constant and one for its morsel count.
pub(super) const SIZE_FIELD_BITS: u32 = 2;

/// What a slot's code stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Empty,
    /// More of the op in the slot before. In an exu slot the number is a third operand's position, or the
    /// belt's length plus a condition.
    Continuation(u32),
    /// An op, and its digits.
    Op(Opcode, u32),
}

/// Codes are handed out in this order: the no-op, continuations, then the ops in the table's order.
#[derive(Clone, Debug)]
pub(super) struct SlotFormat {
    pub code_bits: u32,
    first_continuation: u32,
    /// Where each opcode's codes start, and where the last one's end. An op that the slot lacks has none.
    first_codes: Vec<u32>,
}

/// Multiplies the radices of an op's digits.
struct Counter(u32);

impl Coder for Counter {
    fn digit(&mut self, value: u32, radix: u32) -> u32 {
        self.0 *= radix;
        value
    }

    fn offset(&mut self, value: u32) -> u32 {
        value
    }

    fn morsel(&mut self, value: u32) -> u32 {
        value
    }

    fn number(&mut self, value: u128) -> u128 {
        value
    }
}

/// The formats of all slots, by kind and then by slot.
pub(super) fn slot_formats(ranges: &Ranges) -> Vec<Vec<SlotFormat>> {
    let count = |&opcode: &Opcode| {
        let mut counter = Counter(1);
        // Only `fill` and `spill` without a scratchpad have no blank in range, and they need no codes.
        Form::walk(&mut blank(opcode), ranges, &mut counter).map_or(0, |()| counter.0)
    };
    let code_counts: Vec<u32> = Opcode::ALL.iter().map(count).collect();
    let member = &ranges.member;
    let of_kind = |&kind: &SlotKind| {
        let slots = 0..member.slot_count(kind) as u8;
        slots.map(|slot| SlotFormat::new(member, kind, Slot(slot), &code_counts)).collect()
    };
    SlotKind::ALL.iter().map(of_kind).collect()
}

impl SlotFormat {
    fn new(member: &Member, kind: SlotKind, slot: Slot, code_counts: &[u32]) -> Self {
        // A block's count already leaves an empty last slot out.
        let first_continuation = u32::from(u32::from(slot.0) + 1 < member.slot_count(kind));
        let continuations = match kind {
            SlotKind::Exu if slot.0 > 0 => member.belt + Condition::ALL.len() as u32,
            SlotKind::Flow if slot.0 > 0 => 1,
            _ => 0,
        };
        let mut next = first_continuation + continuations;
        let mut first_codes = vec![next];
        for (&opcode, &count) in Opcode::ALL.iter().zip(code_counts) {
            let row = opcode.row();
            let length = if row.compute.is_some() { Computation::from(opcode).slots() } else { 1 };
            if row.unit.slot_kind() == kind && member.gang_starts(row.unit, length).contains(slot) {
                next += count;
            }
            first_codes.push(next);
        }
        Self { code_bits: bits_for(next), first_continuation, first_codes }
    }

    pub fn code(&self, content: Content) -> u32 {
        match content {
            Content::Empty => 0,
            Content::Continuation(number) => self.first_continuation + number,
            Content::Op(opcode, digits) => self.first_codes[opcode as usize] + digits,
        }
    }

    /// `None` for a code that is left over.
    pub fn content(&self, code: u32) -> Option<Content> {
        match self.first_codes.partition_point(|&first| first <= code).checked_sub(1) {
            Some(index) => Some(Content::Op(*Opcode::ALL.get(index)?, code - self.first_codes[index])),
            None => {
                Some(code.checked_sub(self.first_continuation).map_or(Content::Empty, Content::Continuation))
            }
        }
    }
}

/// The counts in a header. Exu: reader, exu, pick and writer slots. Flow: slots, bytes of constants, morsels.
pub(super) type Counts = [u32; 4];

/// A length in bytes, then the counts as one mixed-radix number.
#[derive(Clone, Debug)]
pub(super) struct HeaderFormat {
    pub length_bits: u32,
    pub count_bits: u32,
    radices: Counts,
}

impl HeaderFormat {
    pub fn new(stream: Stream, member: &Member, slots: &[Vec<SlotFormat>]) -> Self {
        let formats = stream.kinds().iter().flat_map(|&kind| &slots[kind as usize]);
        let code_bits: u32 = formats.map(|format| format.code_bits).sum();
        let (most, body_bits) = match stream {
            Stream::Exu => (std::array::from_fn(|index| member.slot_count(stream.kinds()[index])), code_bits),
            Stream::Flow => {
                let slots = member.flow.slots;
                let (constant_bits, morsels) =
                    (slots * Member::SLOT_CONSTANT_BITS, slots * Member::SLOT_MORSELS);
                let rest = slots * 2 * SIZE_FIELD_BITS + constant_bits + morsels * member.morsel_bits();
                ([slots, constant_bits / 8, morsels, 0], code_bits + rest)
            }
        };
        let radices = most.map(|count| count + 1);
        let count_bits = bits_for(radices.iter().product());
        let mut length_bits = 1;
        while (length_bits + count_bits + body_bits).div_ceil(8) >> length_bits != 0 {
            length_bits += 1;
        }
        Self { length_bits, count_bits, radices }
    }

    pub fn bits(&self) -> u32 {
        self.length_bits + self.count_bits
    }

    /// An explicit no-op is a length of zero and a hole of at least one bit.
    pub fn no_op_bytes(&self) -> u32 {
        self.length_bits / 8 + 1
    }

    pub fn pack(&self, counts: Counts) -> u32 {
        counts.iter().zip(&self.radices).rev().fold(0, |number, (count, radix)| number * radix + count)
    }

    /// `None` for a number that is left over.
    pub fn unpack(&self, mut number: u32) -> Option<Counts> {
        let counts = self.radices.map(|radix| {
            let count = number % radix;
            number /= radix;
            count
        });
        (number == 0).then_some(counts)
    }
}
