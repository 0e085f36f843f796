//! Integer ops on scalars of up to 8 bytes.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::ops::Computation;
use millsim_members::{Opcode, Shape};

use super::{Bits, Lowered};
use crate::compiled::emitter::{Emitter, integer_type};

pub fn comparison(opcode: Opcode) -> Option<IntCC> {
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

/// The operand in the type of its own width.
pub fn exact(out: &mut Emitter, operand: &Bits) -> Value {
    let ty = integer_type(operand.shape.width());
    match operand.lane {
        Some(lane) => out.ins().iconst(ty, lane as i64),
        None => out.resize(ty, operand.parts[0]),
    }
}

pub fn compute(
    out: &mut Emitter,
    computation: &Computation,
    operands: &[Bits],
    shape: Shape,
) -> Option<Lowered> {
    use Opcode::*;
    computation.condition.is_none().then_some(())?;
    let (opcode, to) = (computation.opcode, integer_type(shape.width()));
    let (a, b) = (exact(out, &operands[0]), exact(out, &operands[operands.len() - 1]));
    if let Some(comparison) = comparison(opcode) {
        return Some(Bits::of_test(out, shape, comparison, a, b).into());
    }
    let extend = |out: &mut Emitter, value| out.ins().sextend(to, value);
    let result = match opcode {
        Add => out.ins().iadd(a, b),
        Sub => out.ins().isub(a, b),
        Mul => out.ins().imul(a, b),
        And => out.ins().band(a, b),
        Or => out.ins().bor(a, b),
        Xor => out.ins().bxor(a, b),
        Not => out.ins().bnot(a),
        Neg => out.ins().ineg(a),
        Abs => out.ins().iabs(a),
        Mins => out.ins().smin(a, b),
        Minu => out.ins().umin(a, b),
        Maxs => out.ins().smax(a, b),
        Maxu => out.ins().umax(a, b),
        Countl => out.ins().clz(a),
        Countr => out.ins().ctz(a),
        Popcount => out.ins().popcnt(a),
        Byteswap if to != types::I8 => out.ins().bswap(a),
        Rotatel => out.ins().rotl(a, b),
        Rotater => out.ins().rotr(a, b),
        Shiftl | Shiftru | Shiftrs => shift(out, opcode, a, &operands[1]),
        Widenu => operands[0].parts[0],
        Narrow => out.resize(to, a),
        Widens if operands[0].shape != shape => extend(out, a),
        Addsw | Subsw | Mulsw | Adduw | Subuw | Muluw => {
            let is_signed = matches!(opcode, Addsw | Subsw | Mulsw);
            let [a, b] =
                [a, b].map(|value| if is_signed { extend(out, value) } else { out.resize(to, value) });
            match opcode {
                Addsw | Adduw => out.ins().iadd(a, b),
                Subsw | Subuw => out.ins().isub(a, b),
                _ => out.ins().imul(a, b),
            }
        }
        Divs | Divu | Rems | Remu => return Some(divide(out, opcode, a, b, shape)),
        _ => return None,
    };
    Some(Bits::of_integer(out, shape, result).into())
}

/// The host takes a count modulo the width, and the Mill does not.
fn shift(out: &mut Emitter, opcode: Opcode, value: Value, count: &Bits) -> Value {
    let width = u64::from(out.type_of(value).bits());
    if opcode == Opcode::Shiftrs {
        let most = out.int(count.lane.unwrap_or(width).min(width - 1));
        let count = if count.lane.is_some() { most } else { out.ins().umin(count.parts[0], most) };
        return out.ins().sshr(value, count);
    }
    let bits = count.parts[0];
    let shifted =
        if opcode == Opcode::Shiftl { out.ins().ishl(value, bits) } else { out.ins().ushr(value, bits) };
    if count.lane.is_some_and(|count| count < width) {
        return shifted;
    }
    let (is_within, zero) = (out.is(bits, IntCC::UnsignedLessThan, width), out.int_like(value, 0));
    out.ins().select(is_within, shifted, zero)
}

/// The host traps on a divisor of 0, and on the least number over -1.
fn divide(out: &mut Emitter, opcode: Opcode, a: Value, b: Value, shape: Shape) -> Lowered {
    let (is_zero, one) = (out.is(b, IntCC::Equal, 0), out.int_like(b, 1));
    let divisor = out.ins().select(is_zero, one, b);
    let result = match opcode {
        Opcode::Divu => out.ins().udiv(a, divisor),
        Opcode::Remu => out.ins().urem(a, divisor),
        _ => {
            let (negates, negated) = (out.is(b, IntCC::Equal, u64::MAX), out.ins().ineg(a));
            let (a, divisor) =
                (out.ins().select(negates, negated, a), out.ins().select(negates, one, divisor));
            if opcode == Opcode::Divs { out.ins().sdiv(a, divisor) } else { out.ins().srem(a, divisor) }
        }
    };
    Lowered { fails: Some(is_zero), ..Bits::of_integer(out, shape, result).into() }
}
