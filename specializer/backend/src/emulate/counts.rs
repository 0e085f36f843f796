//! Bit counts without a count unit, on any shape.

use millsim_members::Opcode::{self, *};
use millsim_members::Width;
use millsim_members::ops::Unit;
use millsim_module::Value;

use super::rewriter::Rewriter;

/// `countl`, `countr` or `popcount`, by the member's own op if it has one.
pub fn count(code: &mut Rewriter, opcode: Opcode, value: Value) -> Value {
    if code.has(Unit::Count) {
        return code.unary(opcode, value);
    }
    let counted = match opcode {
        Countl => leading_zeros_as_ones(code, value),
        Countr => trailing_zeros_as_ones(code, value),
        _ => value,
    };
    ones(code, counted)
}

fn leading_zeros_as_ones(code: &mut Rewriter, value: Value) -> Value {
    let filled = (0..code.ty(value).width().bits().ilog2()).fold(value, |filled, step| {
        let shifted = code.with_constant(Shiftru, filled, 1 << step);
        code.binary(Or, filled, shifted)
    });
    code.unary(Not, filled)
}

fn trailing_zeros_as_ones(code: &mut Rewriter, value: Value) -> Value {
    let (zeros, borrowed) = (code.unary(Not, value), code.with_constant(Sub, value, 1));
    code.binary(And, zeros, borrowed)
}

/// Sums neighbouring fields of one, two and four bits, and then all the bytes with one multiply.
fn ones(code: &mut Rewriter, value: Value) -> Value {
    let every_byte = |byte: u8| u128::from_le_bytes([byte; 16]);
    let mut sums = value;
    for (field, mask) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
        let mask = code.con(code.ty(value), every_byte(mask));
        let shifted = code.with_constant(Shiftru, sums, field);
        let (lower, upper) = (code.binary(And, sums, mask), code.binary(And, shifted, mask));
        sums = code.binary(Add, lower, upper);
    }
    let width = code.ty(value).width();
    if width == Width::B {
        return sums;
    }
    let gathered = code.with_constant(Mul, sums, every_byte(1));
    code.with_constant(Shiftru, gathered, (width.bits() - 8).into())
}
