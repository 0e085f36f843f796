//! Numbers: integers of one lane's width, or vectors of them. A condition on a scalar is an `I8` that is 0 or 1,
//! and one on a vector is a mask, which has all ones in the lanes where it holds.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use millsim_members::Width;

use crate::compiled::emitter::{Emitter, integer_type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// What an op is given, for the lanes that one number holds. An operand that it lacks repeats the last.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub a: Value,
    /// A count is an `I64`, whatever `a` is.
    pub b: Value,
    pub c: Value,
    /// What every lane of `b` is, if that is known.
    pub known: Option<u64>,
    /// The width of the result.
    pub to: Width,
}

#[derive(Clone, Copy)]
pub enum Answer {
    /// It may be wider than the result, which is its low bits.
    Number(Value),
    Condition(Value),
    Comparison(IntCC, Value, Value),
}

pub struct Computed {
    pub answer: Answer,
    /// The condition under which a lane is a NaR.
    pub fails: Option<Value>,
}

impl From<Answer> for Computed {
    fn from(answer: Answer) -> Self {
        Self { answer, fails: None }
    }
}

impl From<Value> for Computed {
    fn from(number: Value) -> Self {
        Answer::Number(number).into()
    }
}

/// The type of a part's lanes. The host has no vectors of `q`.
pub fn vector_type(width: Width) -> Option<Type> {
    (width < Width::Q).then(|| integer_type(width).by(16 / width.bytes()))?
}

/// A constant of the type of `like`, with the low bits of `lane` in every lane.
pub fn constant(out: &mut Emitter, like: Value, lane: u128) -> Value {
    match out.type_of(like) {
        types::I128 => {
            let (low, high) = (out.int(lane as u64), out.int((lane >> 64) as u64));
            out.ins().iconcat(low, high)
        }
        ty if ty.is_vector() => {
            let size = ty.lane_type().bytes() as usize;
            let bytes = out.vector(std::array::from_fn(|byte| lane.to_le_bytes()[byte % size]));
            out.cast(ty, bytes)
        }
        _ => out.int_like(like, lane as u64),
    }
}

pub fn compare(out: &mut Emitter, number: Value, comparison: IntCC, lane: u128) -> Value {
    let lane = constant(out, number, lane);
    out.ins().icmp(comparison, number, lane)
}

pub fn choose(out: &mut Emitter, condition: Value, chosen: Value, otherwise: Value) -> Value {
    if out.type_of(condition).is_vector() {
        out.ins().bitselect(condition, chosen, otherwise)
    } else {
        out.ins().select(condition, chosen, otherwise)
    }
}

/// Shifts right by an `I64`, which the host takes modulo the width.
pub fn shift_right(out: &mut Emitter, sign: Sign, number: Value, count: Value) -> Value {
    match sign {
        Sign::Signed => out.ins().sshr(number, count),
        Sign::Unsigned => out.ins().ushr(number, count),
    }
}

/// What the low `bits` of each lane stand for, at the lane's full width.
pub fn low_bits(out: &mut Emitter, sign: Sign, number: Value, bits: u32) -> Value {
    if sign == Sign::Unsigned {
        let mask = constant(out, number, u128::MAX >> (128 - bits));
        return out.ins().band(number, mask);
    }
    let spare = out.int((out.type_of(number).lane_bits() - bits).into());
    let raised = out.ins().ishl(number, spare);
    out.ins().sshr(raised, spare)
}
