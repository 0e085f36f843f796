//! Builds the constants that no `rd` or `con` can drop.

use millsim_members::{Member, Opcode, Width};
use millsim_module::{Function, Inst, Operation, Type, Value};
use smallvec::smallvec;

use super::rewriter::{Parts, Rewriter, Step, rewrite};

pub fn is_too_large(function: &Function, inst: &Inst) -> bool {
    let Operation::Con(bits) = inst.operation else { return false };
    let ty = function.ty(inst.results[0]);
    let number = ty.width().signed(bits);
    if ty.is_scalar() { i64::try_from(number).is_err() } else { !(-1..=1).contains(&number) }
}

pub fn build(function: &mut Function, member: &Member) {
    rewrite(function, member, Constants).expect("this step has no limit");
}

struct Constants;

impl Step for Constants {
    /// A constant takes only a few.
    const MOST_INSTS: usize = usize::MAX;

    fn replace(&mut self, code: &mut Rewriter, inst: &Inst) -> Option<Parts> {
        let Operation::Con(bits) = inst.operation else { return None };
        is_too_large(code.function, inst).then(|| {
            let ty = code.ty(inst.results[0]);
            let scalar = if ty.width() == Width::Q { quad(code, bits) } else { code.con(ty.width(), bits) };
            smallvec![super::lanes::splat(code, scalar, ty)]
        })
    }
}

/// The sum of the low half, sign-extended, and a multiple of 2^64.
fn quad(code: &mut Rewriter, bits: u128) -> Value {
    let extended = |half: u128| i128::from(half as i64) as u128;
    let low = extended(bits);
    if low == bits {
        return code.con(Type::Q, bits);
    }
    let high = code.con(Type::Q, extended(bits.wrapping_sub(low) >> 64));
    let multiple = code.with_constant(Opcode::Shiftl, high, 64);
    if low == 0 { multiple } else { code.with_constant(Opcode::Add, multiple, low) }
}
