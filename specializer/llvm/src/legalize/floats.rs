//! Float operations that no Mill has become calls: binary128, half, conversions of 128-bit integers, and libm.

use smallvec::smallvec;

use super::editor::{Editor, one, rewrite};
use crate::ir::Binary::*;
use crate::ir::FloatKind::{Brain, Double, Half, Quad, Single};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub fn soften(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let ty = editor.result_type(inst);
        let kind_of = |ty| editor.types().float_kind(ty);
        let kinds = [kind_of(editor.type_of(*inst.args.first()?)), kind_of(ty)];
        let kind = kinds[0].or(kinds[1])?;
        match inst.op {
            Op::Intrinsic(sign @ (Intrinsic::FloatNegate | Intrinsic::FloatAbs | Intrinsic::CopySign)) => {
                return if matches!(kind, Single | Double) {
                    None
                } else {
                    one(on_sign(editor, sign, &inst.args))
                };
            }
            Op::Cast(Cast::Bits) => return None,
            Op::Binary(_) | Op::FloatCompare(_) | Op::Cast(_) | Op::Intrinsic(_) => {}
            _ => return None,
        }
        if kinds.iter().flatten().any(|kind| matches!(kind, FloatKind::X87 | FloatKind::DoubleDouble)) {
            return editor.unsupported(inst, "arithmetic on another target's `long double`");
        }
        match inst.op {
            Op::Cast(cast) => one(convert(editor, cast, inst.args[0], ty)),
            _ if matches!(kind, Half | Brain) => Some(by_way_of_float(editor, inst)),
            _ => by_call(editor, &inst.op, &inst.args, &editor.result_types(inst)),
        }
    });
}

fn on_sign(editor: &mut Editor, intrinsic: Intrinsic, args: &[Value]) -> Value {
    let bits = editor.as_integer(args[0]);
    let sign = editor.sign_bit(editor.type_of(bits));
    let flips = match intrinsic {
        Intrinsic::FloatNegate => sign,
        Intrinsic::FloatAbs => editor.binary(And, bits, sign),
        _ => {
            let model = editor.as_integer(args[1]);
            let differences = editor.binary(Xor, bits, model);
            editor.binary(And, differences, sign)
        }
    };
    let result = editor.binary(Xor, bits, flips);
    editor.cast(Cast::Bits, result, editor.type_of(args[0]))
}

/// A `float` has more than twice the digits of a half, so rounding twice does no harm. A fused multiply-add needs
/// the digits of a `double`.
fn by_way_of_float(editor: &mut Editor, inst: &Inst) -> Values {
    let short = editor.type_of(inst.args[0]);
    let long = if inst.op == Op::Intrinsic(Intrinsic::MultiplyAdd) { TypeId::DOUBLE } else { TypeId::FLOAT };
    let lengthened =
        |&arg: &Value| if editor.type_of(arg) == short { resize(editor, arg, long) } else { arg };
    let args: Values = inst.args.iter().map(lengthened).collect();
    let wanted = editor.result_types(inst);
    let types: Vec<TypeId> = wanted.iter().map(|&ty| if ty == short { long } else { ty }).collect();
    let results = by_call(editor, &inst.op, &args, &types)
        .unwrap_or_else(|| editor.emit_many(inst.op.clone(), &args, &types));
    results.into_iter().zip(wanted).map(|(result, ty)| resize(editor, result, ty)).collect()
}

/// What the compiler-runtime names call a type.
fn mode(editor: &Editor, ty: TypeId) -> &'static str {
    match (editor.types().float_kind(ty), editor.types().bits(ty)) {
        (Some(_), 16) => "hf",
        (Some(_), 32) => "sf",
        (Some(_), 64) => "df",
        (Some(_), _) => "tf",
        (None, 32) => "si",
        (None, 64) => "di",
        (None, _) => "ti",
    }
}

fn call_libm(editor: &mut Editor, name: &str, args: &[Value]) -> Value {
    let suffix = match editor.width(args[0]) {
        32 => "f",
        64 => "",
        _ => "l",
    };
    editor.call_library(&format!("{name}{suffix}"), args, editor.type_of(args[0]))
}

/// Gives `None` for an op that the Mill has.
fn by_call(editor: &mut Editor, op: &Op, args: &[Value], results: &[TypeId]) -> Option<Values> {
    let ty = editor.type_of(args[0]);
    let name = match *op {
        Op::Binary(FRem) => "fmod",
        Op::Intrinsic(intrinsic @ (Intrinsic::Library("ldexp") | Intrinsic::PowerInteger)) => {
            let args = [args[0], editor.resize(Signed, args[1], 32)];
            return one(match intrinsic {
                Intrinsic::PowerInteger => {
                    editor.call_library(&format!("__powi{}2", mode(editor, ty)), &args, ty)
                }
                _ => call_libm(editor, "ldexp", &args),
            });
        }
        Op::Intrinsic(Intrinsic::Library(name)) => name,
        Op::Intrinsic(Intrinsic::SineAndCosine) => {
            return Some(["sin", "cos"].iter().map(|name| call_libm(editor, name, args)).collect());
        }
        Op::Intrinsic(Intrinsic::LibraryPair(name)) => {
            let slot = editor.slot(16, 16);
            let first = call_libm(editor, name, &[args[0], slot]);
            return Some(smallvec![first, editor.load(Access::default(), slot, 0, results[1])]);
        }
        _ if editor.types().float_kind(ty) != Some(Quad) => return None,
        Op::Binary(FAdd) => return one(editor.call_library("__addtf3", args, ty)),
        Op::Binary(FSub) => return one(editor.call_library("__subtf3", args, ty)),
        Op::Binary(FMul) => return one(editor.call_library("__multf3", args, ty)),
        Op::Binary(FDiv) => return one(editor.call_library("__divtf3", args, ty)),
        Op::FloatCompare(test) => return one(compare_quads(editor, test, args)),
        Op::Intrinsic(Intrinsic::SquareRoot) => "sqrt",
        Op::Intrinsic(Intrinsic::MultiplyAdd) => "fma",
        Op::Intrinsic(Intrinsic::FloatMin) => "fmin",
        Op::Intrinsic(Intrinsic::FloatMax) => "fmax",
        Op::Intrinsic(Intrinsic::Floor) => "floor",
        Op::Intrinsic(Intrinsic::Ceiling) => "ceil",
        Op::Intrinsic(Intrinsic::Truncate) => "trunc",
        Op::Intrinsic(Intrinsic::RoundEven) => "rint",
        _ => return None,
    };
    one(call_libm(editor, name, args))
}

/// `__letf2` and `__getf2` both give the sign of the difference. For a NaN the first gives 1 and the second -1.
fn compare_quads(editor: &mut Editor, test: FloatTest, args: &[Value]) -> Value {
    use Relation::*;
    let (routine, relation) = match test {
        FloatTest::Always(truth) => return editor.integer(TypeId::I1, truth.into()),
        FloatTest::NeitherNan => ("__unordtf2", Equal),
        FloatTest::EitherNan => ("__unordtf2", NotEqual),
        FloatTest::Ordered(NotEqual) | FloatTest::Unordered(Equal) => {
            let [less, greater] =
                [Less, Greater].map(|relation| compare_quads(editor, FloatTest::Ordered(relation), args));
            let differs = editor.binary(Or, less, greater);
            return editor.binary_with(Xor, differs, (test == FloatTest::Unordered(Equal)).into());
        }
        FloatTest::Ordered(relation @ (Greater | GreaterOrEqual))
        | FloatTest::Unordered(relation @ (Less | LessOrEqual)) => ("__getf2", relation),
        FloatTest::Ordered(relation) | FloatTest::Unordered(relation) => ("__letf2", relation),
    };
    let order = editor.call_library(routine, args, TypeId::I32);
    editor.compare_with(relation, Signed, order, 0)
}

fn resize(editor: &mut Editor, value: Value, to: TypeId) -> Value {
    let from = editor.type_of(value);
    let verb = if editor.types().bits(from) < editor.types().bits(to) { "extend" } else { "trunc" };
    match (editor.types().float_kind(from), editor.types().float_kind(to)) {
        _ if from == to => value,
        (Some(Single | Double), Some(Single | Double)) => editor.cast(Cast::FloatResize, value, to),
        (Some(Brain), Some(Single)) => {
            let zero = editor.zero(TypeId::I16);
            editor.join_bits(&[zero, value], to)
        }
        (Some(Single), Some(Brain)) => to_brain(editor, value, to),
        (Some(Half), Some(Double | Quad)) | (Some(Brain), _) | (_, Some(Brain)) => {
            let single = resize(editor, value, TypeId::FLOAT);
            resize(editor, single, to)
        }
        _ => {
            editor.call_library(&format!("__{verb}{}{}2", mode(editor, from), mode(editor, to)), &[value], to)
        }
    }
}

/// A `bfloat` is the top half of a `float`, rounded to even.
fn to_brain(editor: &mut Editor, value: Value, ty: TypeId) -> Value {
    let bits = editor.as_integer(value);
    let top = editor.binary_with(LShr, bits, 16);
    let odd = editor.binary_with(And, top, 1);
    let bias = editor.binary_with(Add, odd, 0x7fff);
    let rounded = editor.binary(Add, bits, bias);
    let is_nan = editor.compare_floats(FloatTest::EitherNan, value, value);
    let nan = editor.integer(TypeId::I32, 0x7fc0_0000);
    let chosen = editor.select(is_nan, nan, rounded);
    editor.extract_bits(chosen, 16, ty)
}

fn convert(editor: &mut Editor, cast: Cast, value: Value, to: TypeId) -> Value {
    let from = editor.type_of(value);
    let usable = |editor: &mut Editor, ty| {
        let bits = editor.types().scalar_bits(ty);
        match editor.types().float_kind(ty) {
            Some(Half | Brain) => TypeId::FLOAT,
            Some(_) => ty,
            None => editor.integer_like(ty, bits.next_power_of_two().max(32)),
        }
    };
    let (source, target) = (usable(editor, from), usable(editor, to));
    let is_native = editor.types().scalar_bits(source).max(editor.types().scalar_bits(target)) <= 64;
    let apply = |editor: &mut Editor, verb: &str, value: Value| match is_native {
        true => editor.emit(Op::Cast(cast), &[value], target),
        false => editor.call_library(
            &format!("__{verb}{}{}", mode(editor, source), mode(editor, target)),
            &[value],
            target,
        ),
    };
    match cast {
        Cast::IntegerToFloat(sign) => {
            let integer = editor.cast(Cast::Resize(sign), value, source);
            let float = apply(editor, if sign == Signed { "float" } else { "floatun" }, integer);
            resize(editor, float, to)
        }
        Cast::FloatToInteger(sign) => {
            let float = resize(editor, value, source);
            let integer = apply(editor, if sign == Signed { "fix" } else { "fixuns" }, float);
            editor.cast(Cast::Resize(Unsigned), integer, to)
        }
        _ => resize(editor, value, to),
    }
}
