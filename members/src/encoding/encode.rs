//! From ops to half-instructions, and from those to a stream.

use std::ops::Range;

use smallvec::SmallVec;

use super::bits::Bits;
use super::formats::{CONSTANT_SIZES, Content, Counts, SIZE_FIELD_BITS};
use super::forms::{Coder, Form, RelativeOp};
use super::gang::significant_bits;
use super::payload::{self, Grain, Share};
use super::{Encoding, Stream};
use crate::bundle::Bundle;
use crate::member::SlotSet;
use crate::ops::SlotKind;
use crate::{BeltPosition, Op, Slot, Width};

/// An op whose label has become a number.
pub(super) struct Resolved {
    pub op: RelativeOp,
    /// The room that the layout gave that number, which may be more than it needs.
    pub least_bits: u32,
}

/// Takes down an op's fields.
#[derive(Default)]
struct Writer {
    digits: u32,
    scale: u32,
    morsel_bits: u32,
    least_bits: u32,
    offset: Option<(u32, u32)>,
    payload: Bits,
    grain: Grain,
}

impl Coder for Writer {
    fn digit(&mut self, value: u32, radix: u32) -> u32 {
        self.digits += value * self.scale;
        self.scale = self.scale.saturating_mul(radix);
        value
    }

    fn offset(&mut self, value: u32) -> u32 {
        self.offset = Some((value, significant_bits(value.into()).max(self.least_bits)));
        value
    }

    fn morsel(&mut self, value: u32) -> u32 {
        self.payload.push(value, self.morsel_bits);
        value
    }

    fn number(&mut self, value: u128) -> u128 {
        self.grain = Grain::Bits;
        let length = significant_bits(value).max(self.least_bits);
        for start in (0..length).step_by(32) {
            self.payload.push((value >> start) as u32, (length - start).min(32));
        }
        value
    }
}

/// What goes into one slot. Only flow slots have a share.
pub(super) type Filling = (Content, Share);

/// The slots of one half-instruction, by kind, up to the last that is in use.
#[derive(Default)]
pub(super) struct Half([Vec<Filling>; SlotKind::ALL.len()]);

impl Half {
    pub fn flow(&mut self) -> &mut Vec<Filling> {
        &mut self.0[SlotKind::Flow as usize]
    }
}

/// A half-instruction that has just been appended to its stream.
pub(super) struct Written<'a> {
    pub instruction: usize,
    pub bytes: Range<usize>,
    pub lag: u32,
    pub flow: &'a [Filling],
}

impl Encoding {
    /// Why no slot of the member can hold this op's fields, if that is so.
    pub fn check_fields<L>(&self, op: &Op<BeltPosition, L>) -> Result<(), String> {
        let op = match op {
            Op::ConAddress { .. } => Op::Con(Width::D, 0),
            _ => op.map(|&position| position, |_| 0),
        };
        self.gang(Resolved { op, least_bits: 0 }).map(drop)
    }

    fn gang(&self, Resolved { mut op, least_bits }: Resolved) -> Result<SmallVec<[Filling; 2]>, String> {
        let member = &self.ranges.member;
        let morsel_bits = member.morsel_bits();
        let mut writer = Writer { scale: 1, morsel_bits, least_bits, ..Writer::default() };
        Form::walk(&mut op, &self.ranges, &mut writer)
            .map_err(|problem| format!("`{}` cannot be encoded: {problem}", op.opcode()))?;
        let mut gang = SmallVec::<[Filling; 2]>::new();
        gang.push((Content::Op(op.opcode(), writer.digits), Share::default()));
        if let Op::Compute { computation, operands, .. } = &op {
            let third = operands.last().filter(|_| computation.row().signature.operands() > 2);
            let condition = computation.condition.map(|condition| member.belt + condition as u32);
            let number = third.map(|position| position.0.into()).or(condition);
            if let Some(number) = number {
                gang.push((Content::Continuation(number), Share::default()));
            }
        } else if op.slot_kind() == SlotKind::Flow {
            let shares = payload::spread(writer.offset, writer.payload, writer.grain, morsel_bits);
            gang[0].1 = shares[0];
            shares[1..].iter().for_each(|&share| gang.push((Content::Continuation(0), share)));
        }
        Ok(gang)
    }

    fn place(&self, half: &mut Half, slot: Slot, resolved: Resolved) -> Result<(), String> {
        let (member, opcode) = (&self.ranges.member, resolved.op.opcode());
        let (unit, gang) = (opcode.row().unit, self.gang(resolved)?);
        let (kind, start, length) = (unit.slot_kind(), usize::from(slot.0), gang.len() as u32);
        let slots = &mut half.0[kind as usize];
        let problem = if !SlotSet::first(member.slot_count(kind)).contains(slot) {
            format!("{} has only {}", member.name, member.slot_count(kind))
        } else if !member.slots_with(unit).contains(slot) {
            format!("that slot has no {unit} unit")
        } else if !member.gang_starts(unit, length).contains(slot) {
            format!("its gang of {length} slots runs past the last one")
        } else if slots.iter().skip(start).take(gang.len()).any(|&(content, _)| content != Content::Empty) {
            "it overlaps another op or its gang".to_owned()
        } else {
            slots.resize(slots.len().max(start + gang.len()), (Content::Empty, Share::default()));
            slots[start..][..gang.len()].copy_from_slice(&gang);
            return Ok(());
        };
        Err(format!("`{opcode}` is in {kind} slot {start}, but {problem}"))
    }

    /// The header and the blocks, without the hole.
    fn half_bits(&self, stream: Stream, half: &Half) -> Bits {
        let (header, morsel_bits) = (&self.headers[stream as usize], self.ranges.member.morsel_bits());
        let shares = || half.0[SlotKind::Flow as usize].iter().map(|&(_, share)| share);
        let slots = || {
            stream
                .kinds()
                .iter()
                .flat_map(|&kind| half.0[kind as usize].iter().zip(&self.slots[kind as usize]))
        };
        let mut length = header.bits() + slots().map(|(_, format)| format.code_bits).sum::<u32>();
        let counts: Counts = match stream {
            Stream::Exu => std::array::from_fn(|index| half.0[stream.kinds()[index] as usize].len() as u32),
            Stream::Flow => {
                let count = shares().len() as u32;
                let bytes: u32 = shares().map(|share| CONSTANT_SIZES[share.size as usize]).sum();
                let morsels: u32 = shares().map(|share| share.morsel_count).sum();
                length += count * 2 * SIZE_FIELD_BITS + 8 * bytes + morsels * morsel_bits;
                [count, bytes, morsels, 0]
            }
        };
        let mut bits = Bits::default();
        bits.push(length.div_ceil(8), header.length_bits);
        bits.push(header.pack(counts), header.count_bits);
        for (&(content, share), format) in slots() {
            bits.push(format.code(content), format.code_bits);
            if stream == Stream::Flow {
                bits.push(share.size, SIZE_FIELD_BITS);
                bits.push(share.morsel_count, SIZE_FIELD_BITS);
            }
        }
        shares().for_each(|share| bits.push(share.constant, share.constant_bits()));
        shares().for_each(|share| bits.push(share.morsels, share.morsel_count * morsel_bits));
        bits
    }

    /// Gives an op of a flow half-instruction other fields, which take a gang of the same length.
    pub(super) fn replace(&self, half: &mut Half, slot: Slot, resolved: Resolved) -> Result<(), String> {
        let gang = self.gang(resolved)?;
        half.flow()[slot.0.into()..][..gang.len()].copy_from_slice(&gang);
        Ok(())
    }

    /// Appends a flow half-instruction whose lag is known.
    pub(super) fn encode_again(&self, half: &Half, lag: u32, bytes: &mut Vec<u8>) {
        let mut bits = self.half_bits(Stream::Flow, half);
        bits.push(lag, bits.length().wrapping_neg() % 8);
        bits.append_to(bytes);
    }

    /// Appends one stream of an EBB to `bytes`, in the order in which it is read. `half` is only room to work
    /// in. An error has the number of the instruction.
    pub(super) fn encode_stream<L, N>(
        &self,
        stream: Stream,
        bundles: &[Bundle<L, N>],
        half: &mut Half,
        bytes: &mut Vec<u8>,
        labels: &mut impl Labels<L>,
    ) -> Result<(), (usize, String)> {
        let header = &self.headers[stream as usize];
        let ops = |index: usize| {
            let ops = bundles[index].ops().iter();
            ops.filter(|placed| (placed.op.slot_kind() == SlotKind::Flow) == (stream == Stream::Flow))
        };
        let is_idle = |&index: &usize| ops(index).next().is_none();
        let mut index = 0;
        while index < bundles.len() {
            half.0.iter_mut().for_each(Vec::clear);
            for placed in ops(index) {
                labels
                    .resolve(placed.slot, &placed.op)
                    .and_then(|resolved| self.place(half, placed.slot, resolved))
                    .map_err(|reason| (index, reason))?;
            }
            let (mut bits, length);
            if half.0.iter().all(Vec::is_empty) {
                bits = Bits::default();
                bits.push(0, header.length_bits);
                length = header.no_op_bytes();
            } else {
                bits = self.half_bits(stream, half);
                length = bits.length().div_ceil(8);
            }
            let hole = 8 * length - bits.length();
            let lag = (index + 1..bundles.len()).take((1 << hole) - 1).take_while(is_idle).count();
            bits.push(lag as u32, hole);
            let start = bytes.len();
            bits.append_to(bytes);
            labels.note(Written {
                instruction: index,
                bytes: start..bytes.len(),
                lag: lag as u32,
                flow: half.flow(),
            });
            index += 1 + lag;
        }
        Ok(())
    }
}

/// Turns labels into numbers, and keeps track of where they went.
pub(super) trait Labels<L> {
    fn resolve(&mut self, slot: Slot, op: &Op<BeltPosition, L>) -> Result<Resolved, String>;
    /// Follows the resolving of all the half-instruction's ops.
    fn note(&mut self, written: Written);
}
