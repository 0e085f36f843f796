//! Multiplying, dividing and taking the remainder by a power of two, as shifts and masks.

use millsim_members::Opcode::{self, *};

use super::rewriter::{Rewrite, Rewriter};
use crate::{Operation, Type, Value};

pub(super) fn apply(rewriter: &mut Rewriter, operation: &Operation, ty: Type) -> Option<Rewrite> {
    let Operation::Compute { opcode: opcode @ (Mul | Divu | Remu | Divs | Rems), operands, .. } = operation
    else {
        return None;
    };
    let (value, power) = (operands[0], rewriter.constant(operands[1]).filter(|bits| bits.is_power_of_two())?);
    let exponent = power.ilog2();
    Some(match opcode {
        Mul => Rewrite::compute(Shiftl, &[value, count(rewriter, exponent)]),
        Divu => Rewrite::compute(Shiftru, &[value, count(rewriter, exponent)]),
        Remu => Rewrite::compute(And, &[value, rewriter.push(Operation::Con(power - 1), ty)]),
        // Read as signed, this power is negative.
        _ if power == ty.width().sign_bit() => return None,
        Divs => {
            Rewrite::compute(Shiftrs, &[biased(rewriter, value, exponent, ty), count(rewriter, exponent)])
        }
        _ => {
            let biased = biased(rewriter, value, exponent, ty);
            let high_bits = rewriter.push(Operation::Con(!(power - 1) & ty.width().mask()), ty);
            Rewrite::compute(Sub, &[value, compute(rewriter, And, [biased, high_bits], ty)])
        }
    })
}

/// Adds 2^exponent - 1 to a negative value, so that rounding down then rounds toward zero.
fn biased(rewriter: &mut Rewriter, value: Value, exponent: u32, ty: Type) -> Value {
    let bits = ty.width().bits();
    let mut signs = value;
    if exponent > 1 {
        let top = count(rewriter, bits - 1);
        signs = compute(rewriter, Shiftrs, [value, top], ty);
    }
    let rest = count(rewriter, bits - exponent);
    let bias = compute(rewriter, Shiftru, [signs, rest], ty);
    compute(rewriter, Add, [value, bias], ty)
}

fn count(rewriter: &mut Rewriter, count: u32) -> Value {
    rewriter.push(Operation::Con(count.into()), Type::B)
}

fn compute(rewriter: &mut Rewriter, opcode: Opcode, operands: [Value; 2], ty: Type) -> Value {
    rewriter.push(Operation::Compute { opcode, condition: None, operands: operands[..].into() }, ty)
}
