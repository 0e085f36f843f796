//! Ops that give one of their operands back, or that a plainer op can stand for.
//!
//! Each rule passes on the None or NaR of every operand that is not a constant.

use millsim_members::Opcode::{self, *};

use super::rewriter::{Rewrite, Rewriter};
use crate::{Operation, Type, Value};

pub(super) fn apply(rewriter: &Rewriter, operation: &Operation, ty: Type) -> Option<Rewrite> {
    match *operation {
        Operation::Compute { opcode, ref operands, .. } => match operands[..] {
            [operand] => unary(rewriter, opcode, operand, ty),
            [first, second] => binary(rewriter, opcode, first, second, ty),
            _ => None,
        },
        Operation::Pick { selector, .. } if rewriter.is_none(selector) => Some(Rewrite::Op(Operation::None)),
        Operation::Pick { selector, chosen, otherwise } => {
            let picked = if rewriter.constant(selector)? & 1 == 1 { Some(chosen) } else { otherwise };
            Some(picked.map_or(Rewrite::Op(Operation::None), Rewrite::Value))
        }
        _ => None,
    }
}

fn binary(rewriter: &Rewriter, opcode: Opcode, first: Value, second: Value, ty: Type) -> Option<Rewrite> {
    let Some(bits) = rewriter.constant(second) else {
        if first == second && matches!(opcode, And | Or | Mins | Minu | Maxs | Maxu) {
            return Some(Rewrite::Value(first));
        }
        // A constant goes second, where the other rules look for it and where it can be an immediate.
        return rewriter
            .constant(first)
            .and(opcode.mirrored())
            .map(|opcode| Rewrite::compute(opcode, &[second, first]));
    };
    let is_neutral = match opcode {
        Add | Sub | Or | Xor | Shiftl | Shiftrs | Shiftru | Rotatel | Rotater => bits == 0,
        Mul | Divs | Divu => bits == 1,
        And => bits == ty.width().mask() || (bits & 1 == 1 && rewriter.booleans[first]),
        Neq => bits == 0 && rewriter.booleans[first],
        Eql => bits == 1 && rewriter.booleans[first],
        _ => false,
    };
    is_neutral.then_some(Rewrite::Value(first))
}

fn unary(rewriter: &Rewriter, opcode: Opcode, operand: Value, ty: Type) -> Option<Rewrite> {
    if matches!(opcode, Widens | Widenu | Narrow) && rewriter.ty(operand).matches(ty) {
        return Some(Rewrite::Value(operand));
    }
    let (inner, &[source]) = rewriter.computation(operand)? else { return None };
    let resize = match (opcode, inner) {
        (Not, Not) | (Neg, Neg) | (Negf, Negf) | (Byteswap, Byteswap) => return Some(Rewrite::Value(source)),
        // The inner op does change the width, or it would be gone; so after `widenu` the sign is 0.
        (Widenu | Widens, Widenu) | (Widens, Widens) | (Narrow, Narrow) => inner,
        (Narrow, Widenu | Widens) if rewriter.ty(source).width() < ty.width() => inner,
        (Narrow, Widenu | Widens) => Narrow,
        _ => return None,
    };
    Some(Rewrite::compute(resize, &[source]))
}
