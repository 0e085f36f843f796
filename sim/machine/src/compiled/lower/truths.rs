//! The truth of an operand's lanes, as the bits of a word and as masks.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::{Shape, Width};
use smallvec::SmallVec;

use super::number::{compare, vector_type};
use super::{Bits, Parts};
use crate::compiled::emitter::Emitter;
use crate::state::all_lanes;

/// An `I8X16` for each part of a vector, with all ones in some of its lanes. Past its end they mean nothing.
pub type Masks = SmallVec<[Value; 4]>;

/// A bit for each lane that is true.
pub fn true_lanes(out: &mut Emitter, bits: &Bits) -> Value {
    let width = bits.shape.width();
    if bits.shape.is_scalar() {
        return out.masked(bits.parts[0], 1);
    }
    let ty = vector_type(width).unwrap_or(types::I64X2);
    let mut all = None;
    for (index, &part) in (0..).zip(&bits.parts) {
        // x86-64 has no shift of bytes, and a wider one brings the same bits to their tops.
        let lanes = out.cast(if width == Width::B { types::I16X8 } else { ty }, part);
        let raised = out.shifted_left(lanes, ty.lane_bits() - 1);
        let raised = out.cast(ty, raised);
        let tops = out.ins().vhigh_bits(types::I32, raised);
        let tops = if width == Width::Q { out.masked(tops, 1) } else { tops };
        let tops = out.resize(types::I64, tops);
        let placed = out.shifted_left(tops, index * 16 / width.bytes());
        all = Some(all.map_or(placed, |earlier| out.ins().bor(earlier, placed)));
    }
    all.expect("a vector has a part")
}

/// A bit for each lane that is false.
pub fn false_lanes(out: &mut Emitter, bits: &Bits) -> Value {
    let (lanes, all) = (true_lanes(out, bits), out.int(all_lanes(bits.shape)));
    out.ins().bxor(lanes, all)
}

/// The lanes of `shape` in which a selector with as many is true.
pub fn masks(out: &mut Emitter, selector: &Bits, shape: Shape) -> Masks {
    if let Some(ty) = vector_type(shape.width()).filter(|_| selector.shape == shape) {
        let mask = |&part: &Value| {
            let truths = Bits::truths(out, shape, part);
            let truths = out.cast(ty, truths);
            let mask = out.ins().ineg(truths);
            out.cast(types::I8X16, mask)
        };
        return selector.parts.iter().map(mask).collect();
    }
    let (lanes, size) = (true_lanes(out, selector), shape.width().bytes() as usize);
    // Each byte gets a copy of the eight truths among which its lane's is, and then tests its own.
    let own = out.vector(std::array::from_fn(|byte| 1 << (byte / size % 8)));
    let mask = |part: usize| {
        let copies = [0, if size == 1 { 8 } else { 0 }].map(|half| {
            let eight = out.shifted_right(lanes, (part * 16 / size + half) as u32);
            let (eight, every_byte) = (out.masked(eight, 0xff), out.int(u64::MAX / 0xff));
            out.ins().imul(eight, every_byte)
        });
        let copies = Bits::part_of_words(out, &copies);
        let truths = out.ins().band(copies, own);
        compare(out, truths, IntCC::NotEqual, 0)
    };
    (0..Parts::of(shape).1).map(mask).collect()
}

/// The lanes of a vector whose numbers compare so with `limit`, which is at most 64. The comparison is signed.
pub fn masks_by_number(out: &mut Emitter, shape: Shape, comparison: IntCC, limit: Value) -> Masks {
    let (limit, size) = (out.resize(types::I8, limit), shape.width().bytes() as usize);
    let limits = out.ins().splat(types::I8X16, limit);
    let mask = |part: usize| {
        let numbers = out.vector(std::array::from_fn(|byte| ((part * 16 + byte) / size) as u8));
        out.ins().icmp(comparison, numbers, limits)
    };
    (0..Parts::of(shape).1).map(mask).collect()
}

/// An operand that is true in the lanes that [`masks_by_number`] gives.
pub fn by_number(out: &mut Emitter, shape: Shape, comparison: IntCC, limit: Value) -> Bits {
    if shape.is_scalar() {
        let number = out.int(0);
        return Bits::of_test(out, shape, comparison, number, limit);
    }
    let masks = masks_by_number(out, shape, comparison, limit);
    Bits::new(shape, masks.into_iter().map(|mask| Bits::truths(out, shape, mask)))
}
