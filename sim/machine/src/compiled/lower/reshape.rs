//! Doubles and halves the width of a vector's lanes. Neither side is a scalar, or has the width `q`.

use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use millsim_members::{Shape, Width};
use smallvec::SmallVec;

use super::Bits;
use super::number::{Sign, low_bits, vector_type};
use crate::compiled::emitter::Emitter;

fn lane_type(shape: Shape) -> Type {
    vector_type(shape.width()).expect("the lanes are narrower than q")
}

/// The low half of the lanes and the high half, each of the shape `to`.
pub fn widen(out: &mut Emitter, sign: Sign, vector: &Bits, to: Shape) -> [Bits; 2] {
    if let Some(lane) = vector.lane {
        let lane = u128::from(lane);
        let extended = if sign == Sign::Signed { vector.shape.width().signed(lane) as u128 } else { lane };
        let half = Bits::constant(out, to, (extended & to.width().mask()) as u64);
        return [half.clone(), half];
    }
    let ty = lane_type(vector.shape);
    let low_half = |out: &mut Emitter, part| {
        let lanes = out.cast(ty, part);
        let wide =
            if sign == Sign::Signed { out.ins().swiden_low(lanes) } else { out.ins().uwiden_low(lanes) };
        Bits::trim(out, to, wide)
    };
    let mut parts: SmallVec<[Value; 8]> = SmallVec::new();
    for &part in &vector.parts {
        parts.push(low_half(out, part));
        parts.push(if to.bytes() < 16 {
            let words = out.cast(types::I64X2, part);
            let upper = out.shifted_right(words, 4 * to.bytes());
            low_half(out, upper)
        } else {
            let lanes = out.cast(ty, part);
            let wide = if sign == Sign::Signed {
                out.ins().swiden_high(lanes)
            } else {
                out.ins().uwiden_high(lanes)
            };
            out.cast(types::I8X16, wide)
        });
    }
    let (low, high) = parts.split_at(vector.parts.len());
    [low, high].map(|parts| Bits::new(to, parts.iter().copied()))
}

/// The low bits of the lanes of `first`, and then of `second`.
pub fn narrow(out: &mut Emitter, first: &Bits, second: &Bits, to: Shape) -> Bits {
    let mut parts: SmallVec<[Value; 8]> = first.parts.iter().chain(&second.parts).copied().collect();
    if to.bytes() < 16 {
        let [low, high] = [parts[0], parts[1]].map(|part| out.cast(types::I64X2, part));
        parts[0] = if to.bytes() == 8 {
            let word = out.ins().extractlane(high, 0);
            out.ins().insertlane(low, word, 1)
        } else {
            let raised = out.shifted_left(high, 8 * to.bytes());
            out.ins().bor(low, raised)
        };
        parts[1] = out.vector([0; 16]);
    }
    Bits::new(to, parts.as_chunks().0.iter().map(|&pair| pack(out, pair, first.shape)))
}

/// The host's narrowing saturates, so the lanes are first made to fit.
fn pack(out: &mut Emitter, pair: [Value; 2], from: Shape) -> Value {
    if from.width() == Width::D {
        let [a, b] = pair.map(|part| out.cast(types::I8X16, part));
        return out.shuffle(a, b, std::array::from_fn(|byte| (byte / 4 * 8 + byte % 4) as u8));
    }
    let [a, b] = pair.map(|part| {
        let lanes = out.cast(lane_type(from), part);
        low_bits(out, Sign::Signed, lanes, from.width().bits() / 2)
    });
    let packed = out.ins().snarrow(a, b);
    out.cast(types::I8X16, packed)
}
