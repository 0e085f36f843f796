//! Float ops on scalars.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use millsim_members::{Opcode, Shape, Width};

use super::Bits;
use super::integer::exact;
use crate::compiled::emitter::{Emitter, integer_type};

fn float_type(width: Width) -> Type {
    if width == Width::W { types::F32 } else { types::F64 }
}

pub fn comparison(opcode: Opcode) -> Option<FloatCC> {
    Some(match opcode {
        Opcode::Eqlf => FloatCC::Equal,
        Opcode::Neqf => FloatCC::NotEqual,
        Opcode::Lssf => FloatCC::LessThan,
        Opcode::Leqf => FloatCC::LessThanOrEqual,
        Opcode::Nlssf => FloatCC::UnorderedOrGreaterThanOrEqual,
        Opcode::Nleqf => FloatCC::UnorderedOrGreaterThan,
        Opcode::Ordf => FloatCC::Ordered,
        Opcode::Unordf => FloatCC::Unordered,
        _ => return None,
    })
}

pub fn canonical_nan(width: Width) -> u64 {
    if width == Width::W { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 }
}

pub fn compute(out: &mut Emitter, opcode: Opcode, operands: &[Bits], shape: Shape) -> Option<Bits> {
    use Opcode::*;
    let (from, to) = (operands[0].shape.width(), shape.width());
    let integers: [Value; 3] =
        std::array::from_fn(|index| exact(out, &operands[index.min(operands.len() - 1)]));
    let [a, b, c] = integers.map(|bits| out.cast(float_type(from), bits));
    if let Some(comparison) = comparison(opcode) {
        let truth = out.ins().fcmp(comparison, a, b);
        return Some(Bits::of_truth(out, shape, truth));
    }
    let integer = match opcode {
        Negf => Some(out.ins().fneg(a)),
        Absf => Some(out.ins().fabs(a)),
        Copysignf => Some(out.ins().fcopysign(a, b)),
        Floats => Some(out.ins().fcvt_from_sint(float_type(to), integers[0])),
        Floatu => Some(out.ins().fcvt_from_uint(float_type(to), integers[0])),
        Fixs => Some(out.ins().fcvt_to_sint_sat(integer_type(to), a)),
        Fixu => Some(out.ins().fcvt_to_uint_sat(integer_type(to), a)),
        _ => None,
    };
    // These make no NaN, or keep a NaN's bits.
    if let Some(result) = integer {
        let bits = out.cast(integer_type(to), result);
        return Some(Bits::of_integer(out, shape, bits));
    }
    let result = match opcode {
        Addf => out.ins().fadd(a, b),
        Subf => out.ins().fsub(a, b),
        Mulf => out.ins().fmul(a, b),
        Divf => out.ins().fdiv(a, b),
        Sqrtf => out.ins().sqrt(a),
        Fmaf if out.features.fuses => out.ins().fma(a, b, c),
        Floorf if out.features.rounds => out.ins().floor(a),
        Ceilf if out.features.rounds => out.ins().ceil(a),
        Truncf if out.features.rounds => out.ins().trunc(a),
        Roundf if out.features.rounds => out.ins().nearest(a),
        Convertf if from < to => out.ins().fpromote(types::F64, a),
        Convertf if from > to => out.ins().fdemote(types::F32, a),
        _ => return None,
    };
    let (is_nan, bits) =
        (out.ins().fcmp(FloatCC::Unordered, result, result), out.cast(integer_type(to), result));
    let nan = out.int_like(bits, canonical_nan(to));
    let bits = out.ins().select(is_nan, nan, bits);
    Some(Bits::of_integer(out, shape, bits))
}
