//! Float ops on numbers, which hold the floats' bits.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC};
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use millsim_members::{Opcode, Width};

use super::number::{Answer, Computed, Inputs, Sign, choose, constant, low_bits};
use crate::compiled::emitter::{Emitter, integer_type};

fn float_type(integers: Type) -> Type {
    match integers {
        types::I32 => types::F32,
        types::I64 => types::F64,
        types::I32X4 => types::F32X4,
        _ => types::F64X2,
    }
}

fn comparison(opcode: Opcode) -> Option<FloatCC> {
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

fn canonical_nan(width: Width) -> u128 {
    if width == Width::W { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 }
}

pub fn compute(out: &mut Emitter, opcode: Opcode, inputs: Inputs) -> Option<Computed> {
    if let Some(comparison) = comparison(opcode) {
        let [a, b] = [inputs.a, inputs.b].map(|bits| out.cast(float_type(out.type_of(bits)), bits));
        return Some(Answer::Condition(compare(out, comparison, a, b)).into());
    }
    let from = out.type_of(inputs.a);
    let to = if from.is_vector() { from } else { integer_type(inputs.to) };
    let bits = match keeping_nans(out, opcode, inputs, to) {
        Some(result) => out.cast(to, result),
        None => {
            let result = making_nans(out, opcode, inputs, to)?;
            let (is_nan, bits) = (out.ins().fcmp(FloatCC::Unordered, result, result), out.cast(to, result));
            let nan = constant(out, bits, canonical_nan(inputs.to));
            choose(out, is_nan, nan, bits)
        }
    };
    Some(bits.into())
}

/// On vectors, Cranelift's aarch64 back end has only the opposites of the tests that a NaN passes.
fn compare(out: &mut Emitter, comparison: FloatCC, a: Value, b: Value) -> Value {
    let is_missing =
        matches!(comparison, FloatCC::UnorderedOrGreaterThan | FloatCC::UnorderedOrGreaterThanOrEqual);
    if is_missing && out.type_of(a).is_vector() {
        let opposite = out.ins().fcmp(comparison.complement(), a, b);
        return out.ins().bnot(opposite);
    }
    out.ins().fcmp(comparison, a, b)
}

/// The ops that make no NaN, or keep a NaN's bits.
fn keeping_nans(out: &mut Emitter, opcode: Opcode, inputs: Inputs, to: Type) -> Option<Value> {
    let Inputs { a, b, .. } = inputs;
    let sign_bit = inputs.to.sign_bit();
    Some(match opcode {
        Opcode::Negf => {
            let sign = constant(out, a, sign_bit);
            out.ins().bxor(a, sign)
        }
        Opcode::Absf => low_bits(out, Sign::Unsigned, a, inputs.to.bits() - 1),
        Opcode::Copysignf => {
            let sign = constant(out, a, sign_bit);
            out.ins().bitselect(sign, b, a)
        }
        Opcode::Floats => out.ins().fcvt_from_sint(float_type(to), a),
        Opcode::Floatu => out.ins().fcvt_from_uint(float_type(to), a),
        Opcode::Fixs | Opcode::Fixu if to != types::I64X2 => {
            let float = out.cast(float_type(out.type_of(a)), a);
            match opcode {
                Opcode::Fixs => out.ins().fcvt_to_sint_sat(to, float),
                _ => out.ins().fcvt_to_uint_sat(to, float),
            }
        }
        _ => return None,
    })
}

/// The ops whose NaNs have to be made canonical.
fn making_nans(out: &mut Emitter, opcode: Opcode, inputs: Inputs, to: Type) -> Option<Value> {
    use Opcode::*;
    let from = out.type_of(inputs.a);
    let [a, b, c] = [inputs.a, inputs.b, inputs.c].map(|bits| out.cast(float_type(from), bits));
    Some(match opcode {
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
        Minf | Maxf => {
            // On the host a NaN wins, so the other operand takes its place.
            let [a, b] = [(a, inputs.a, inputs.b), (b, inputs.b, inputs.a)].map(|(float, own, other)| {
                let is_nan = out.ins().fcmp(FloatCC::Unordered, float, float);
                let bits = choose(out, is_nan, other, own);
                out.cast(float_type(from), bits)
            });
            if opcode == Minf { out.ins().fmin(a, b) } else { out.ins().fmax(a, b) }
        }
        Convertf if from == to => a,
        Convertf if to == types::I64 => out.ins().fpromote(types::F64, a),
        Convertf => out.ins().fdemote(types::F32, a),
        _ => return None,
    })
}
