//! Integer ops on numbers.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::ops::{Arithmetic, Computation, Condition};
use millsim_members::{Opcode, Width};

use super::modulo::{modulo, shifted_right};
use super::number::{Answer, Computed, Inputs, Sign, choose, compare, constant, low_bits};
use super::overflow::{self, Mode};
use crate::compiled::emitter::{Emitter, integer_type};

fn comparison(opcode: Opcode) -> Option<IntCC> {
    Some(match opcode {
        Opcode::Eql => IntCC::Equal,
        Opcode::Neq => IntCC::NotEqual,
        Opcode::Lsss => IntCC::SignedLessThan,
        Opcode::Lssu => IntCC::UnsignedLessThan,
        Opcode::Leqs => IntCC::SignedLessThanOrEqual,
        Opcode::Lequ => IntCC::UnsignedLessThanOrEqual,
        Opcode::Gtrs => IntCC::SignedGreaterThan,
        Opcode::Gtru => IntCC::UnsignedGreaterThan,
        Opcode::Geqs => IntCC::SignedGreaterThanOrEqual,
        Opcode::Gequ => IntCC::UnsignedGreaterThanOrEqual,
        _ => return None,
    })
}

/// For a widening op, a vector's lanes have been widened already.
pub fn compute(out: &mut Emitter, computation: &Computation, inputs: Inputs) -> Option<Computed> {
    use Opcode::*;
    let (opcode, Inputs { a, b, .. }) = (computation.opcode, inputs);
    if let Some(comparison) = comparison(opcode) {
        return Some(Answer::Comparison(comparison, a, b).into());
    }
    let (ty, arithmetic) = (out.type_of(a), computation.row().arithmetic);
    match (Mode::of(opcode), arithmetic) {
        (Some((Mode::Saturating, sign)), Some(arithmetic)) => {
            return overflow::saturating(out, arithmetic, sign, inputs).map(Computed::from);
        }
        (Some((Mode::Excepting, sign)), Some(arithmetic)) => {
            let result = modulo(out, arithmetic, inputs);
            let fails = overflow::happens(out, arithmetic, sign, inputs, result)?;
            return Some(Computed { fails: Some(fails), ..result.into() });
        }
        (Some((Mode::Widening, sign)), _) => {
            let a = extend(out, sign, a, inputs.to);
            let Some(arithmetic) = arithmetic else { return Some(a.into()) };
            let b = if arithmetic == Arithmetic::ShiftLeft { b } else { extend(out, sign, b, inputs.to) };
            return Some(modulo(out, arithmetic, Inputs { a, b, ..inputs }).into());
        }
        (_, Some(arithmetic)) => return Some(modulo(out, arithmetic, inputs).into()),
        (_, None) => {}
    }
    let result = match opcode {
        And => out.ins().band(a, b),
        Or => out.ins().bor(a, b),
        Xor => out.ins().bxor(a, b),
        Not => out.ins().bnot(a),
        Neg => out.ins().ineg(a),
        Abs => out.ins().iabs(a),
        Mins | Minu | Maxs | Maxu => extreme(out, opcode, a, b),
        Countl if ty.is_int() => out.ins().clz(a),
        Countr if ty.is_int() => out.ins().ctz(a),
        Popcount => count_ones(out, a),
        Byteswap => swap_bytes(out, a),
        Rotatel if ty.is_int() => out.ins().rotl(a, b),
        Rotater if ty.is_int() => out.ins().rotr(a, b),
        Rotatel | Rotater => {
            let rest = out.ins().ineg(b);
            let (left, right) = if opcode == Rotatel { (b, rest) } else { (rest, b) };
            let (high, low) = (out.ins().ishl(a, left), out.ins().ushr(a, right));
            out.ins().bor(high, low)
        }
        Shiftrs => shifted_right(out, Sign::Signed, inputs),
        Shiftru => shifted_right(out, Sign::Unsigned, inputs),
        Divs | Divu | Rems | Remu if ty.is_int() && ty != types::I128 => {
            return Some(divide(out, opcode, inputs));
        }
        _ => return None,
    };
    Some(result.into())
}

/// A ganged condition, given the op's own answer.
pub fn test(out: &mut Emitter, computation: &Computation, inputs: Inputs, answer: Answer) -> Option<Answer> {
    let mut overflows = |sign| {
        let Some(arithmetic) = computation.row().arithmetic else {
            return Some(Answer::Number(constant(out, inputs.a, 0)));
        };
        let result = match answer {
            Answer::Number(result) if Mode::of(computation.opcode).is_none() => result,
            _ => modulo(out, arithmetic, inputs),
        };
        overflow::happens(out, arithmetic, sign, inputs, result).map(Answer::Condition)
    };
    let comparison = match computation.condition? {
        Condition::Carry => return overflows(Sign::Unsigned),
        Condition::Overflow => return overflows(Sign::Signed),
        Condition::Zero => IntCC::Equal,
        Condition::NotZero => IntCC::NotEqual,
        Condition::Negative => IntCC::SignedLessThan,
        Condition::NotPositive => IntCC::SignedLessThanOrEqual,
        Condition::Positive => IntCC::SignedGreaterThan,
        Condition::NotNegative => IntCC::SignedGreaterThanOrEqual,
    };
    let condition = match answer {
        Answer::Number(result) => {
            return Some(Answer::Comparison(comparison, result, constant(out, result, 0)));
        }
        Answer::Condition(condition) => condition,
        Answer::Comparison(comparison, a, b) => out.ins().icmp(comparison, a, b),
    };
    let result = low_bits(out, Sign::Unsigned, condition, 1);
    Some(Answer::Comparison(comparison, result, constant(out, result, 0)))
}

fn extend(out: &mut Emitter, sign: Sign, number: Value, to: Width) -> Value {
    match sign {
        _ if out.type_of(number).lane_bits() == to.bits() => number,
        Sign::Signed => out.ins().sextend(integer_type(to), number),
        Sign::Unsigned => out.ins().uextend(integer_type(to), number),
    }
}

fn extreme(out: &mut Emitter, opcode: Opcode, a: Value, b: Value) -> Value {
    let is_q = out.type_of(a) == types::I128;
    let comparison = match opcode {
        Opcode::Mins if !is_q => return out.ins().smin(a, b),
        Opcode::Minu if !is_q => return out.ins().umin(a, b),
        Opcode::Maxs if !is_q => return out.ins().smax(a, b),
        Opcode::Maxu if !is_q => return out.ins().umax(a, b),
        Opcode::Mins => IntCC::SignedLessThan,
        Opcode::Minu => IntCC::UnsignedLessThan,
        Opcode::Maxs => IntCC::SignedGreaterThan,
        _ => IntCC::UnsignedGreaterThan,
    };
    let wins = out.ins().icmp(comparison, a, b);
    choose(out, wins, a, b)
}

/// In a vector the host counts only bytes, whose counts are then added up in each lane's lowest.
fn count_ones(out: &mut Emitter, number: Value) -> Value {
    let ty = out.type_of(number);
    if ty.is_int() {
        return out.ins().popcnt(number);
    }
    let bytes = out.cast(types::I8X16, number);
    let counts = out.ins().popcnt(bytes);
    let mut sums = out.cast(ty, counts);
    for distance in [8, 16, 32].into_iter().filter(|&distance| distance < ty.lane_bits()) {
        let upper = out.shifted_right(sums, distance);
        sums = out.ins().iadd(sums, upper);
    }
    low_bits(out, Sign::Unsigned, sums, 8)
}

/// In a vector, neighbouring bytes trade places, then pairs of them, and so on.
fn swap_bytes(out: &mut Emitter, number: Value) -> Value {
    let ty = out.type_of(number);
    if ty.is_int() {
        return if ty == types::I8 { number } else { out.ins().bswap(number) };
    }
    let steps = [types::I16X8, types::I32X4, types::I64X2].into_iter();
    steps.filter(|step| step.lane_bits() <= ty.lane_bits()).fold(number, |number, step| {
        let (lanes, half) = (out.cast(step, number), step.lane_bits() / 2);
        let (high, low) = (out.shifted_left(lanes, half), out.shifted_right(lanes, half));
        out.ins().bor(high, low)
    })
}

/// The host traps on a divisor of 0, and on the least number over -1.
fn divide(out: &mut Emitter, opcode: Opcode, inputs: Inputs) -> Computed {
    let (Inputs { a: mut dividend, b, known, to, .. }, mut divisor, mut fails) = (inputs, inputs.b, None);
    let one = out.int_like(b, 1);
    if known.is_none_or(|divisor| divisor == 0) {
        let is_zero = compare(out, b, IntCC::Equal, 0);
        (divisor, fails) = (out.ins().select(is_zero, one, b), Some(is_zero));
    }
    if matches!(opcode, Opcode::Divs | Opcode::Rems)
        && known.is_none_or(|divisor| to.mask() == divisor.into())
    {
        let (negates, negated) = (compare(out, b, IntCC::Equal, u128::MAX), out.ins().ineg(dividend));
        dividend = out.ins().select(negates, negated, dividend);
        divisor = out.ins().select(negates, one, divisor);
    }
    let result = match opcode {
        Opcode::Divu => out.ins().udiv(dividend, divisor),
        Opcode::Remu => out.ins().urem(dividend, divisor),
        Opcode::Divs => out.ins().sdiv(dividend, divisor),
        _ => out.ins().srem(dividend, divisor),
    };
    Computed { fails, ..result.into() }
}
