//! From bytes to instructions. The bytes and the address may be anything.

use std::ops::Range;

use smallvec::SmallVec;

use super::bits::{Bits, Reader};
use super::formats::{CONSTANT_SIZES, Content, Counts, SIZE_FIELD_BITS, SlotFormat};
use super::forms::{Coder, Form, blank};
use super::payload::{self, Grain, Share};
use super::{EBB_LIMIT, Encoding, Stream};
use crate::bundle::{Bundle, MachineOp, Placed};
use crate::ops::SlotKind;
use crate::{BeltPosition, Condition, Op, Opcode, Slot, space};

/// An EBB's instructions, up to the first that has an unpredicated transfer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodedEbb {
    pub instructions: Vec<Decoded>,
}

/// An instruction, and the addresses of its halves. A half that lag stands for has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub bundle: Bundle<u64, ()>,
    pub flow: Range<u64>,
    pub exu: Range<u64>,
}

/// Bytes that are not an EBB.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no EBB starts at {address:#x}: {reason}")]
pub struct DecodeError {
    pub address: u64,
    pub reason: &'static str,
}

type Reason = &'static str;

const OUTSIDE: Reason = "its streams run outside the code";
const BAD_HEADER: Reason = "a header does not match its blocks";
const BAD_GANG: Reason = "a gang is broken";

/// Answers with an op's fields.
struct Fields<'a> {
    digits: u32,
    shares: &'a [Share],
    morsel_bits: u32,
    has_offset: bool,
    payload: Option<Reader>,
    number_too_long: bool,
}

impl Fields<'_> {
    fn payload(&mut self, grain: Grain) -> &mut Reader {
        self.payload
            .get_or_insert_with(|| payload::gather(self.shares, self.has_offset, grain, self.morsel_bits))
    }
}

impl Coder for Fields<'_> {
    fn digit(&mut self, _: u32, radix: u32) -> u32 {
        let digit = self.digits % radix;
        self.digits /= radix;
        digit
    }

    fn offset(&mut self, _: u32) -> u32 {
        self.has_offset = true;
        self.shares[0].constant
    }

    fn morsel(&mut self, _: u32) -> u32 {
        let bits = self.morsel_bits;
        self.payload(Grain::Morsels).take(bits)
    }

    fn number(&mut self, _: u128) -> u128 {
        let payload = self.payload(Grain::Bits);
        let mut word = || payload.take(payload.remaining().min(32));
        let number = (0..4).map(|index| u128::from(word()) << (32 * index)).sum();
        let mut excess = 0;
        while payload.remaining() > 0 {
            excess |= payload.take(payload.remaining().min(32));
        }
        self.number_too_long = excess != 0;
        number
    }
}

/// One stream's program counter.
struct Cursor<'a> {
    stream: Stream,
    code: &'a [u8],
    /// An offset in `code`: the flow stream reads the byte there, and the exu stream the byte below.
    at: usize,
    lag: u32,
}

impl Cursor<'_> {
    fn peek(&self, length: u32) -> Result<Reader, Reason> {
        let length = length as usize;
        let bits: Bits = match self.stream {
            Stream::Flow => self.code[self.at..].get(..length).ok_or(OUTSIDE)?.iter().copied().collect(),
            Stream::Exu => self.code[self.at.checked_sub(length).ok_or(OUTSIDE)?..self.at]
                .iter()
                .rev()
                .copied()
                .collect(),
        };
        Ok(bits.into_reader())
    }

    /// Steps over bytes that were peeked at, and gives their addresses.
    fn advance(&mut self, length: u32) -> Range<u64> {
        let before = self.at;
        self.at =
            if self.stream == Stream::Flow { before + length as usize } else { before - length as usize };
        space::CODE + before.min(self.at) as u64..space::CODE + before.max(self.at) as u64
    }
}

type Ops = Vec<Placed<u64, ()>>;

impl Encoding {
    /// Decodes the EBB whose entry is `address`. `code` lies at [`space::CODE`].
    pub fn decode_ebb(&self, code: &[u8], address: u64) -> Result<DecodedEbb, DecodeError> {
        let error = |reason| DecodeError { address, reason };
        let entry = address.checked_sub(space::CODE).filter(|&offset| offset < code.len() as u64);
        let at = entry.ok_or(error("that is outside the code"))? as usize;
        let [mut exu, mut flow] =
            [Stream::Exu, Stream::Flow].map(|stream| Cursor { stream, code, at, lag: 0 });
        let mut instructions = Vec::new();
        while instructions.len() < EBB_LIMIT {
            let mut ops = Ops::new();
            let flow = self.half(&mut flow, address, &mut ops).map_err(error)?;
            let exu = self.half(&mut exu, address, &mut ops).map_err(error)?;
            let is_last = ops.iter().any(|placed| placed.op.ends_ebb());
            instructions.push(Decoded { bundle: Bundle::new(ops), flow, exu });
            if is_last {
                return Ok(DecodedEbb { instructions });
            }
        }
        Err(error("it would have too many instructions"))
    }

    fn half(&self, cursor: &mut Cursor, entry: u64, ops: &mut Ops) -> Result<Range<u64>, Reason> {
        if cursor.lag > 0 {
            cursor.lag -= 1;
            return Ok(cursor.advance(0));
        }
        let header = &self.headers[cursor.stream as usize];
        let mut bits = cursor.peek(header.no_op_bytes())?;
        let mut length = bits.take(header.length_bits);
        if length == 0 {
            length = header.no_op_bytes();
        } else {
            bits = cursor.peek(length)?;
            bits.take(header.length_bits);
            let counts = header.unpack(bits.take(header.count_bits)).ok_or(BAD_HEADER)?;
            match cursor.stream {
                Stream::Exu => self.exu_blocks(&mut bits, counts, ops)?,
                Stream::Flow => self.flow_blocks(&mut bits, counts, entry, ops)?,
            }
            if bits.overran() || bits.remaining() >= 8 {
                return Err(BAD_HEADER);
            }
        }
        cursor.lag = bits.take(bits.remaining());
        Ok(cursor.advance(length))
    }

    fn exu_blocks(&self, bits: &mut Reader, counts: Counts, ops: &mut Ops) -> Result<(), Reason> {
        for (&kind, count) in Stream::Exu.kinds().iter().zip(counts) {
            let formats = &self.slots[kind as usize][..count as usize];
            let contents: Result<SmallVec<[Content; 8]>, _> =
                formats.iter().map(|format| content(bits, format)).collect();
            for_each_gang(&contents?, |slots, opcode, digits, rest| {
                let mut op = self.op(opcode, digits, &[], 0)?;
                self.continue_exu_op(&mut op, rest)?;
                ops.push(Placed { slot: Slot(slots.start as u8), op, note: () });
                Ok(())
            })?;
        }
        Ok(())
    }

    fn continue_exu_op(&self, op: &mut MachineOp, rest: &[Content]) -> Result<(), Reason> {
        let Op::Compute { computation, operands, .. } = op else { return Ok(()) };
        let (belt, has_third) = (self.ranges.member.belt, computation.row().signature.operands() > 2);
        match (rest, operands.last_mut()) {
            ([], _) if !has_third => {}
            (&[Content::Continuation(number)], Some(third)) if has_third && number < belt => {
                *third = BeltPosition(number as u8);
            }
            (&[Content::Continuation(number)], _)
                if computation.opcode.takes_condition() && number >= belt =>
            {
                computation.condition = Some(Condition::ALL[(number - belt) as usize]);
            }
            _ => return Err(BAD_GANG),
        }
        Ok(())
    }

    fn flow_blocks(
        &self,
        bits: &mut Reader,
        counts: Counts,
        entry: u64,
        ops: &mut Ops,
    ) -> Result<(), Reason> {
        let [count, constant_bytes, morsels, _] = counts;
        let (mut contents, mut shares) = (SmallVec::<[Content; 8]>::new(), SmallVec::<[Share; 8]>::new());
        for format in &self.slots[SlotKind::Flow as usize][..count as usize] {
            contents.push(content(bits, format)?);
            let (size, morsel_count) = (bits.take(SIZE_FIELD_BITS), bits.take(SIZE_FIELD_BITS));
            shares.push(Share { size, morsel_count, ..Share::default() });
        }
        if constant_bytes != shares.iter().map(|share| CONSTANT_SIZES[share.size as usize]).sum::<u32>()
            || morsels != shares.iter().map(|share| share.morsel_count).sum::<u32>()
        {
            return Err(BAD_HEADER);
        }
        let morsel_bits = self.ranges.member.morsel_bits();
        shares.iter_mut().for_each(|share| share.constant = bits.take(share.constant_bits()));
        shares.iter_mut().for_each(|share| share.morsels = bits.take(share.morsel_count * morsel_bits));
        for_each_gang(&contents, |slots, opcode, digits, _| {
            let slot = Slot(slots.start as u8);
            ops.push(Placed { slot, op: self.op(opcode, digits, &shares[slots], entry)?, note: () });
            Ok(())
        })
    }

    fn op(&self, opcode: Opcode, digits: u32, shares: &[Share], entry: u64) -> Result<MachineOp, Reason> {
        let morsel_bits = self.ranges.member.morsel_bits();
        let mut fields =
            Fields { digits, shares, morsel_bits, has_offset: false, payload: None, number_too_long: false };
        let mut op = blank(opcode);
        if Form::walk(&mut op, &self.ranges, &mut fields).is_err() || fields.number_too_long {
            return Err("a field of an op is out of range");
        }
        if fields.payload.is_some_and(|payload| payload.overran()) {
            return Err("an op lacks morsels");
        }
        Ok(op.map(|&position| position, |&offset| entry.wrapping_add_signed(offset)))
    }
}

fn content(bits: &mut Reader, format: &SlotFormat) -> Result<Content, Reason> {
    format.content(bits.take(format.code_bits)).ok_or("a slot holds a code that stands for no op")
}

/// Visits each op of a block with the slots of its gang, its digits and its continuations.
fn for_each_gang(
    contents: &[Content],
    mut visit: impl FnMut(Range<usize>, Opcode, u32, &[Content]) -> Result<(), Reason>,
) -> Result<(), Reason> {
    let mut start = 0;
    for gang in contents.chunk_by(|_, next| matches!(next, Content::Continuation(_))) {
        match gang {
            [Content::Op(opcode, digits), rest @ ..] => {
                visit(start..start + gang.len(), *opcode, *digits, rest)?
            }
            [Content::Empty] => {}
            _ => return Err(BAD_GANG),
        }
        start += gang.len();
    }
    Ok(())
}
