//! Arithmetic and shifts that keep to their width.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::ops::Arithmetic;

use super::number::{Inputs, Sign, constant, low_bits, shift_right};
use crate::compiled::emitter::Emitter;

/// The low bits of the exact result, at the width of `a`.
pub fn modulo(out: &mut Emitter, arithmetic: Arithmetic, inputs: Inputs) -> Value {
    let Inputs { a, b, .. } = inputs;
    match arithmetic {
        Arithmetic::Add => out.ins().iadd(a, b),
        Arithmetic::Subtract => out.ins().isub(a, b),
        Arithmetic::Multiply if out.type_of(a) == types::I8X16 => multiply_bytes(out, a, b),
        Arithmetic::Multiply => out.ins().imul(a, b),
        Arithmetic::ShiftLeft => {
            let shifted = out.ins().ishl(a, b);
            unless_shifted_out(out, shifted, inputs)
        }
        Arithmetic::Truncate => a,
    }
}

/// x86-64 multiplies nothing narrower than `h`, so the even and the odd bytes take one multiplication each.
fn multiply_bytes(out: &mut Emitter, a: Value, b: Value) -> Value {
    let [a, b] = [a, b].map(|bytes| out.cast(types::I16X8, bytes));
    let odd_bytes = constant(out, a, 0xff00);
    let (odd_a, odd_b) = (out.shifted_right(a, 8), out.ins().band(b, odd_bytes));
    let (even, odd) = (out.ins().imul(a, b), out.ins().imul(odd_a, odd_b));
    let even = low_bits(out, Sign::Unsigned, even, 8);
    let both = out.ins().bor(even, odd);
    out.cast(types::I8X16, both)
}

pub fn shifted_right(out: &mut Emitter, sign: Sign, inputs: Inputs) -> Value {
    let Inputs { a, b, known, .. } = inputs;
    if sign == Sign::Unsigned {
        let shifted = out.ins().ushr(a, b);
        return unless_shifted_out(out, shifted, inputs);
    }
    let last = u64::from(out.type_of(a).lane_bits() - 1);
    let most = out.int(known.unwrap_or(last).min(last));
    let count = if known.is_some() { most } else { out.ins().umin(b, most) };
    shift_right(out, sign, a, count)
}

/// The host takes a count modulo the width, and the Mill does not.
fn unless_shifted_out(out: &mut Emitter, shifted: Value, inputs: Inputs) -> Value {
    let width = u64::from(out.type_of(shifted).lane_bits());
    match inputs.known {
        Some(count) if count < width => shifted,
        Some(_) => constant(out, shifted, 0),
        None => {
            let (is_within, zero) =
                (out.is(inputs.b, IntCC::UnsignedLessThan, width), constant(out, shifted, 0));
            out.ins().select(is_within, shifted, zero)
        }
    }
}
