//! Division by a constant, as shifts or as a multiply by its reciprocal (Granlund and Montgomery's method).
//!
//! For n-bit dividends, let m be 2^(n+s) / d rounded up, and e = m x d - 2^(n+s). Then x x m / 2^(n+s)
//! exceeds x / d by x x e / (d x 2^(n+s)). While that is below 1 / d, the two have the same whole part:
//! so e may be up to 2^s for unsigned dividends, and twice that for signed ones, which are half as large.

use millsim_members::Opcode::{self, *};
use millsim_members::Width;
use millsim_members::ops::Timing;
use millsim_module::Value;

use super::lacks;
use super::rewriter::Rewriter;

pub fn is_signed(opcode: Opcode) -> bool {
    matches!(opcode, Divs | Rems)
}

/// The result of a division or a remainder, if the divisor is a constant and there is a faster way.
pub fn by_constant(code: &mut Rewriter, opcode: Opcode, dividend: Value, divisor: Value) -> Option<Value> {
    let bits = code.constant(divisor).filter(|&bits| bits != 0)?;
    let width = code.ty(dividend).width();
    let is_negative = is_signed(opcode) && width.signed(bits) < 0;
    let magnitude = if is_negative { width.signed(bits).unsigned_abs() } else { bits };
    let wants_remainder = matches!(opcode, Rems | Remu);
    let quotient = if magnitude.is_power_of_two() {
        let shift = magnitude.ilog2();
        let biased = if is_signed(opcode) { toward_zero(code, dividend, shift) } else { dividend };
        match opcode {
            Remu => return Some(code.with_constant(And, dividend, magnitude - 1)),
            Rems => {
                let multiple = code.with_constant(And, biased, magnitude.wrapping_neg());
                return Some(code.binary(Sub, dividend, multiple));
            }
            Divs => shifted(code, Shiftrs, biased, shift),
            _ => shifted(code, Shiftru, biased, shift),
        }
    } else if !code.ty(dividend).is_scalar() || !multiplying_pays(code, opcode, width) {
        return None;
    } else if is_signed(opcode) {
        signed_quotient(code, dividend, magnitude)
    } else {
        unsigned_quotient(code, dividend, magnitude)
    };
    Some(if wants_remainder {
        let multiple = code.with_constant(Mul, quotient, magnitude);
        code.binary(Sub, dividend, multiple)
    } else if is_negative {
        code.unary(Neg, quotient)
    } else {
        quotient
    })
}

/// Compares the longest chain of the replacement with the divider, if there is one.
fn multiplying_pays(code: &Rewriter, opcode: Opcode, width: Width) -> bool {
    let member = code.member;
    let Some(doubled) = width.doubled() else { return false };
    if !member.runs(&opcode.into(), &[width.into(); 2]) {
        return true;
    }
    let latency = |timing| member.latency_of(timing, width).unwrap_or(0);
    let (multiply, fix_up) = (latency(Timing::Multiply), latency(Timing::Shift) + latency(Timing::Alu));
    let product = if lacks(member, doubled) { multiply + 5 * fix_up } else { multiply + fix_up };
    let remainder = if matches!(opcode, Rems | Remu) { multiply + latency(Timing::Alu) } else { 0 };
    product + fix_up + remainder < latency(Timing::Divide)
}

fn shifted(code: &mut Rewriter, opcode: Opcode, value: Value, count: u32) -> Value {
    if count == 0 { value } else { code.with_constant(opcode, value, count.into()) }
}

/// Adds 2^shift - 1 to a negative value, so that shifting it right rounds toward zero.
fn toward_zero(code: &mut Rewriter, value: Value, shift: u32) -> Value {
    if shift == 0 {
        return value;
    }
    let bits = code.ty(value).width().bits();
    let signs = if shift == 1 { value } else { shifted(code, Shiftrs, value, bits - 1) };
    let bias = shifted(code, Shiftru, signs, bits - shift);
    code.binary(Add, value, bias)
}

/// The least s, with its m, whose error is at most 2^(s + slack) and whose m fits the width.
fn reciprocal(width: Width, divisor: u128, slack: u32) -> Option<(u32, u128)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let power = 1u128 << (width.bits() + shift);
        let factor = power.div_ceil(divisor);
        (factor * divisor - power <= 1 << (shift + slack)).then_some((shift, factor))
    })
}

/// The double-width product, shifted right by the width and by `shift` more.
fn upper_product(code: &mut Rewriter, multiply: Opcode, value: Value, factor: u128, shift: u32) -> Value {
    let width = code.ty(value).width();
    let product = code.with_constant(multiply, value, factor);
    let upper =
        shifted(code, if multiply == Mulsw { Shiftrs } else { Shiftru }, product, width.bits() + shift);
    code.resize(upper, width)
}

fn unsigned_quotient(code: &mut Rewriter, dividend: Value, divisor: u128) -> Value {
    let width = code.ty(dividend).width();
    if let Some((shift, factor)) = reciprocal(width, divisor, 0) {
        return upper_product(code, Muluw, dividend, factor, shift);
    }
    // One more bit of m always suffices. Its top bit adds the dividend itself, which is done without a carry.
    let shift = divisor.ilog2();
    let factor = (((2 << shift) - divisor) << width.bits()).div_ceil(divisor);
    let part = upper_product(code, Muluw, dividend, factor, 0);
    let difference = code.binary(Sub, dividend, part);
    let half = shifted(code, Shiftru, difference, 1);
    let mean = code.binary(Add, part, half);
    shifted(code, Shiftru, mean, shift)
}

fn signed_quotient(code: &mut Rewriter, dividend: Value, divisor: u128) -> Value {
    let width = code.ty(dividend).width();
    let (shift, factor) =
        reciprocal(width, divisor, 1).expect("at the last s, the error is below the divisor");
    let floor = if factor < width.sign_bit() {
        upper_product(code, Mulsw, dividend, factor, shift)
    } else {
        // The multiply reads m as m - 2^n.
        let short = upper_product(code, Mulsw, dividend, factor, 0);
        let upper = code.binary(Add, short, dividend);
        shifted(code, Shiftrs, upper, shift)
    };
    let is_negative = shifted(code, Shiftru, dividend, width.bits() - 1);
    code.binary(Add, floor, is_negative)
}
