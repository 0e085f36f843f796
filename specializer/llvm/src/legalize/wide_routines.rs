//! Division and float conversion of integers wider than 128 bits, in terms of the operations that have limb forms.

use std::collections::BTreeMap;

use super::editor::{Editor, one, rewrite};
use super::wide::WIDEST_NATIVE;
use crate::ir::Binary::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;
use crate::refusal::Span;

/// Enough bits to round any float from, and few enough to stay within the range of `float`.
const KEPT_BITS: u32 = 120;
const QUAD_FRACTION_BITS: i128 = 112;
const QUAD_BIAS: i128 = 16383;

/// LLVM text for the long division of each width that the module divides, with the first division that needs it.
pub fn divisions(module: &Module) -> impl Iterator<Item = (String, Span)> + use<> {
    let mut widths = BTreeMap::new();
    for function in &module.functions {
        for inst in function.insts().filter(|inst| matches!(inst.op, Op::Binary(UDiv | SDiv | URem | SRem))) {
            let bits = module.context.types.scalar_bits(function.locals[inst.results[0]].ty);
            widths.entry(bits).or_insert(inst.span);
        }
    }
    let source = |bits: u32| include_str!("long_division.ll").replace("BITS", &bits.to_string());
    widths.split_off(&(WIDEST_NATIVE + 1)).into_iter().map(move |(bits, span)| (source(bits), span))
}

pub fn expand(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let (ty, &first) = (editor.result_type(inst), inst.args.first()?);
        if editor.width(first).max(editor.types().scalar_bits(ty)) <= WIDEST_NATIVE {
            return None;
        }
        one(match inst.op {
            Op::Binary(binary @ (UDiv | SDiv | URem | SRem)) => divide(editor, binary, first, inst.args[1]),
            Op::Cast(Cast::IntegerToFloat(sign)) => to_float(editor, sign, first, ty),
            Op::Cast(Cast::FloatToInteger(_)) => from_float(editor, first, ty),
            _ => return None,
        })
    });
}

fn negated_if(editor: &mut Editor, condition: Value, value: Value) -> Value {
    if editor.known(condition) == Some(0) {
        return value;
    }
    let zero = editor.zero(editor.type_of(value));
    let negated = editor.binary(Sub, zero, value);
    editor.select(condition, negated, value)
}

fn sign_and_magnitude(editor: &mut Editor, sign: Sign, value: Value) -> (Value, Value) {
    let negative = match sign {
        Signed => editor.compare_with(Relation::Less, Signed, value, 0),
        Unsigned => editor.zero(TypeId::I1),
    };
    (negative, negated_if(editor, negative, value))
}

fn divide(editor: &mut Editor, binary: Binary, left: Value, right: Value) -> Value {
    let sign = if matches!(binary, SDiv | SRem) { Signed } else { Unsigned };
    let (left_negative, left) = sign_and_magnitude(editor, sign, left);
    let (right_negative, right) = sign_and_magnitude(editor, sign, right);
    let wants_quotient = matches!(binary, UDiv | SDiv);
    let args = [left, right, editor.integer(TypeId::I1, wants_quotient.into())];
    let result =
        editor.call_library(&format!("{DIVISION_PREFIX}{}", editor.width(left)), &args, editor.type_of(left));
    let negative =
        if wants_quotient { editor.binary(Xor, left_negative, right_negative) } else { left_negative };
    negated_if(editor, negative, result)
}

/// Converts the leading bits, with the lowest standing for all that follow, and scales the result.
fn to_float(editor: &mut Editor, sign: Sign, value: Value, ty: TypeId) -> Value {
    let (negative, magnitude) = sign_and_magnitude(editor, sign, value);
    let dropped = i128::from(editor.width(value) - KEPT_BITS);
    let zeros = editor.intrinsic(Intrinsic::LeadingZeros, &[magnitude]);
    let normal = editor.binary(Shl, magnitude, zeros);
    let rest = editor.binary_with(Shl, normal, KEPT_BITS.into());
    let inexact = editor.compare_with(Relation::NotEqual, Unsigned, rest, 0);
    let leading = editor.binary_with(LShr, normal, dropped);
    let [leading, sticky] = [leading, inexact].map(|part| editor.resize(Unsigned, part, 128));
    let leading = editor.binary(Or, leading, sticky);
    let working = if editor.types().bits(ty) < 32 { TypeId::FLOAT } else { ty };
    let rounded = editor.cast(Cast::IntegerToFloat(Unsigned), leading, working);
    let (dropped, zeros) = (editor.integer(TypeId::I32, dropped), editor.resize(Unsigned, zeros, 32));
    let exponent = editor.binary(Sub, dropped, zeros);
    let scaled = editor.intrinsic(Intrinsic::Library("ldexp"), &[rounded, exponent]);
    let negated = editor.intrinsic(Intrinsic::FloatNegate, &[scaled]);
    let result = editor.select(negative, negated, scaled);
    editor.cast(Cast::FloatResize, result, ty)
}

/// Every float is exact as a binary128, whose significand is then shifted into place.
fn from_float(editor: &mut Editor, value: Value, ty: TypeId) -> Value {
    let quad = editor.cast(Cast::FloatResize, value, TypeId::QUAD);
    let bits = editor.as_integer(quad);
    let negative = editor.compare_with(Relation::Less, Signed, bits, 0);
    let fraction = editor.binary_with(And, bits, (1 << QUAD_FRACTION_BITS) - 1);
    let significand = editor.binary_with(Or, fraction, 1 << QUAD_FRACTION_BITS);
    let top = editor.binary_with(LShr, bits, QUAD_FRACTION_BITS);
    let biased = editor.binary_with(And, top, 2 * QUAD_BIAS + 1);
    let point = editor.integer(TypeId::I128, QUAD_BIAS + QUAD_FRACTION_BITS);
    let [down, up] = [[point, biased], [biased, point]]
        .map(|pair| editor.intrinsic(Intrinsic::Saturating(Sub, Unsigned), &pair));
    let whole = editor.binary(LShr, significand, down);
    let [whole, up] = [whole, up].map(|part| editor.cast(Cast::Resize(Unsigned), part, ty));
    let magnitude = editor.binary(Shl, whole, up);
    negated_if(editor, negative, magnitude)
}
