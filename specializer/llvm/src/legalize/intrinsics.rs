//! Recognizes calls that are not calls: LLVM's intrinsics, and `setjmp`.

use smallvec::smallvec;

use super::editor::{Editor, one, rewrite};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

/// Hints to the optimizer and to other processors.
const IGNORED: &[&str] = &[
    "assume",
    "clear_cache",
    "dbg",
    "donothing",
    "experimental.noalias.scope.decl",
    "fake.use",
    "instrprof",
    "invariant",
    "lifetime",
    "prefetch",
    "pseudoprobe",
    "sideeffect",
    "va_end",
    "var.annotation",
    "x86.sse2.pause",
    "x86.sse2.lfence",
    "x86.sse2.mfence",
    "x86.sse.sfence",
    "x86.avx.vzeroupper",
];

/// These give their first argument. With one thread, a thread-local is an ordinary global.
const IDENTITIES: &[&str] = &[
    "annotation",
    "arithmetic.fence",
    "canonicalize",
    "expect",
    "launder.invariant.group",
    "ptr.annotation",
    "ssa.copy",
    "strip.invariant.group",
    "threadlocal.address",
];

/// With the number of arguments.
const LIBRARY: &[(&str, usize)] = &[
    ("acos", 1),
    ("asin", 1),
    ("atan", 1),
    ("atan2", 2),
    ("cos", 1),
    ("cosh", 1),
    ("exp", 1),
    ("exp10", 1),
    ("exp2", 1),
    ("ldexp", 2),
    ("log", 1),
    ("log10", 1),
    ("log2", 1),
    ("pow", 2),
    ("round", 1),
    ("sin", 1),
    ("sinh", 1),
    ("tan", 1),
    ("tanh", 1),
];

/// Besides the lists above, those that we know in every form that LLVM allows. A call that fits none is an error, where
/// a call of any other intrinsic faults only if it is reached.
const FULLY_KNOWN: &str = "abs bitreverse bswap ceil copysign ctlz ctpop cttz fabs floor fma fmuladd fptosi.sat \
    fptoui.sat frexp fshl fshr is.fpclass llrint llround lrint lround masked.gather masked.load masked.scatter \
    masked.store maximum maximumnum maxnum memcpy memmove memset minimum minimumnum minnum modf nearbyint powi rint \
    roundeven sadd scmp sincos smax smin smul.with sqrt sshl ssub stackrestore stacksave trap trunc uadd ucmp umax umin \
    umul.with ushl usub va_copy va_start vector.reduce";

pub fn recognize(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let Op::Call(_) = inst.op else { return None };
        let name = editor.context.external_callee(inst)?;
        if matches!(name, "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp") {
            return set_jump(editor, inst);
        }
        let name = name.strip_prefix("llvm.")?.to_owned();
        intrinsic(editor, inst, &name, &inst.args[1..]).or_else(|| {
            let library = LIBRARY.iter().map(|&(stem, _)| stem);
            let mut known = FULLY_KNOWN.split(' ').chain(IDENTITIES.iter().copied()).chain(library);
            if known.any(|stem| is_named(&name, stem)) {
                let message = format!("`llvm.{name}` cannot be called in this way");
                editor.refuse(message, "see LLVM's Language Reference for the types that it takes and gives");
            }
            editor.unsupported(inst, format!("`llvm.{name}`"))
        })
    });
}

fn set_jump(editor: &mut Editor, inst: &Inst) -> Option<Values> {
    let buffer = *inst.args.get(1).filter(|&&buffer| editor.type_of(buffer) == TypeId::POINTER)?;
    let ty = editor.result_type(inst);
    if !matches!(editor.types()[ty], Type::Void | Type::Integer(_) | Type::Pointer) {
        return None;
    }
    let value = editor.emit(Op::Intrinsic(Intrinsic::SetJump), &[buffer], TypeId::I32);
    Some(editor.result_types(inst).iter().map(|&ty| editor.cast(Cast::Resize(Signed), value, ty)).collect())
}

/// Whether `name` is `stem`, perhaps followed by the types that it is overloaded on.
fn is_named(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Gives `None` for one that we do not know, or whose arguments are not those of its name.
fn intrinsic(editor: &mut Editor, inst: &Inst, name: &str, args: &[Value]) -> Option<Values> {
    let ty = editor.result_type(inst);
    if IGNORED.iter().any(|stem| is_named(name, stem)) {
        return Some(editor.result_types(inst).iter().map(|&ty| editor.zero(ty)).collect());
    }
    if IDENTITIES.iter().any(|stem| is_named(name, stem)) {
        return one(*args.first().filter(|&&arg| editor.type_of(arg) == ty)?);
    }
    let words: Vec<&str> = name.split('.').collect();
    let first_type = args.first().map_or(TypeId::VOID, |&arg| editor.type_of(arg));
    if editor.types().is_integer(first_type) {
        if let Some(values) = on_integers(editor, &words, args, ty) {
            return Some(values);
        }
    } else if editor.types().float_kind(first_type).is_some()
        && let Some(value) = on_floats(editor, &words, args, ty)
    {
        return one(value);
    }
    match words[..] {
        ["vector", "reduce", kind, ..] => reduction(editor, kind, args, ty),
        ["masked", kind, ..] => masked(editor, kind, args, ty),
        ["eh", "sjlj", "setjmp"] => set_jump(editor, inst),
        _ => on_memory(editor, inst, &words, args),
    }
}

/// The first `count` arguments, if they have one type.
fn alike<'a>(editor: &Editor, args: &'a [Value], count: usize) -> Option<&'a [Value]> {
    args.get(..count).filter(|args| args.iter().all(|&arg| editor.type_of(arg) == editor.type_of(args[0])))
}

fn on_integers(editor: &mut Editor, words: &[&str], args: &[Value], ty: TypeId) -> Option<Values> {
    let sign = if words[0].starts_with('s') { Signed } else { Unsigned };
    let arithmetic = match words[0].get(1..) {
        Some("add") => Some(Binary::Add),
        Some("sub") => Some(Binary::Sub),
        Some("mul") => Some(Binary::Mul),
        Some("shl") => Some(Binary::Shl),
        _ => None,
    };
    let is_rotation = args.get(1) == args.first() && args.len() == 3;
    let (intrinsic, count) = match words {
        ["smin" | "umin", ..] => (Intrinsic::Min(sign), 2),
        ["smax" | "umax", ..] => (Intrinsic::Max(sign), 2),
        ["scmp" | "ucmp", ..] => (Intrinsic::ThreeWay(sign), 2),
        ["abs", ..] => (Intrinsic::Abs, 1),
        ["ctpop", ..] => (Intrinsic::CountOnes, 1),
        ["ctlz", ..] => (Intrinsic::LeadingZeros, 1),
        ["cttz", ..] => (Intrinsic::TrailingZeros, 1),
        ["bswap", ..] if editor.width(args[0]).is_multiple_of(16) => (Intrinsic::ByteSwap, 1),
        ["bitreverse", ..] => (Intrinsic::BitReverse, 1),
        ["fshl", ..] if is_rotation => (Intrinsic::RotateLeft, 2),
        ["fshr", ..] if is_rotation => (Intrinsic::RotateRight, 2),
        ["fshl", ..] => (Intrinsic::FunnelLeft, 3),
        ["fshr", ..] => (Intrinsic::FunnelRight, 3),
        [_, "sat", ..] => (Intrinsic::Saturating(arithmetic?, sign), 2),
        [_, "with", "overflow", ..] if arithmetic != Some(Binary::Shl) => {
            (Intrinsic::Overflowing(arithmetic?, sign), 2)
        }
        _ => return None,
    };
    let args = alike(editor, &args[usize::from(is_rotation)..], count)?;
    let operand = editor.type_of(args[0]);
    let flag = editor.integer_like(operand, 1);
    let types = editor.types();
    let result_fits = match intrinsic {
        Intrinsic::ThreeWay(_) => types.is_integer(ty) && types.lanes(ty) == types.lanes(operand),
        Intrinsic::Overflowing(..) => {
            matches!(&types[ty], Type::Struct { fields, .. } if *fields == [operand, flag])
        }
        _ => ty == operand,
    };
    result_fits.then(|| smallvec![editor.emit(Op::Intrinsic(intrinsic), args, ty)])
}

fn on_floats(editor: &mut Editor, words: &[&str], args: &[Value], ty: TypeId) -> Option<Value> {
    let operand = editor.type_of(args[0]);
    let types = editor.types();
    let gives_integer = types.is_integer(ty) && types.lanes(ty) == types.lanes(operand);
    let second = match &types[ty] {
        Type::Struct { fields, .. } if fields.len() == 2 && fields[0] == operand => Some(fields[1]),
        _ => None,
    };
    let gives_pair = second == Some(operand);
    let gives_exponent = second.is_some_and(|exponent| {
        types.is_integer(exponent)
            && types.lanes(exponent) == types.lanes(operand)
            && types.scalar_bits(exponent) <= 32
    });
    let (intrinsic, count) = match words {
        ["fptosi", "sat", ..] if gives_integer => return Some(saturated(editor, Signed, args[0], ty)),
        ["fptoui", "sat", ..] if gives_integer => return Some(saturated(editor, Unsigned, args[0], ty)),
        [name @ ("lround" | "llround" | "lrint" | "llrint"), ..] if gives_integer => {
            let rounding =
                if name.ends_with("rint") { Intrinsic::RoundEven } else { Intrinsic::Library("round") };
            let rounded = editor.intrinsic(rounding, &args[..1]);
            return Some(editor.cast(Cast::FloatToInteger(Signed), rounded, ty));
        }
        ["is", "fpclass", ..] if gives_integer && types.scalar_bits(ty) == 1 => {
            let classes = editor.known(*args.get(1)?)? as u16;
            return Some(editor.emit(Op::Intrinsic(Intrinsic::IsClass(classes)), &args[..1], ty));
        }
        ["frexp", ..] if gives_exponent => (Intrinsic::LibraryPair("frexp"), 1),
        ["modf", ..] if gives_pair => (Intrinsic::LibraryPair("modf"), 1),
        ["sincos", ..] if gives_pair => (Intrinsic::SineAndCosine, 1),
        _ if ty != operand => return None,
        ["fabs", ..] => (Intrinsic::FloatAbs, 1),
        ["copysign", ..] => (Intrinsic::CopySign, 2),
        ["sqrt", ..] => (Intrinsic::SquareRoot, 1),
        ["fma" | "fmuladd", ..] => (Intrinsic::MultiplyAdd, 3),
        ["minnum" | "minimumnum", ..] => (Intrinsic::FloatMin, 2),
        ["maxnum" | "maximumnum", ..] => (Intrinsic::FloatMax, 2),
        ["minimum", ..] => (Intrinsic::FloatMinimum, 2),
        ["maximum", ..] => (Intrinsic::FloatMaximum, 2),
        ["floor", ..] => (Intrinsic::Floor, 1),
        ["ceil", ..] => (Intrinsic::Ceiling, 1),
        ["trunc", ..] => (Intrinsic::Truncate, 1),
        ["rint" | "nearbyint" | "roundeven", ..] => (Intrinsic::RoundEven, 1),
        ["powi", ..] => (Intrinsic::PowerInteger, 2),
        _ => LIBRARY
            .iter()
            .find(|(name, _)| *name == words[0])
            .map(|&(name, count)| (Intrinsic::Library(name), count))?,
    };
    let args = match intrinsic {
        Intrinsic::PowerInteger | Intrinsic::Library("ldexp") => args.get(..2).filter(|args| {
            let exponent = editor.type_of(args[1]);
            types.is_integer(exponent)
                && types.lanes(exponent).is_none_or(|lanes| Some(lanes) == types.lanes(ty))
        })?,
        _ => alike(editor, args, count)?,
    };
    Some(editor.emit(Op::Intrinsic(intrinsic), args, ty))
}

/// A conversion saturates by itself only to 32, 64 and 128 bits.
fn saturated(editor: &mut Editor, sign: Sign, value: Value, ty: TypeId) -> Value {
    let bits = editor.types().scalar_bits(ty);
    let native = bits.next_power_of_two().max(32);
    if bits == native || bits > 128 {
        return editor.cast(Cast::FloatToInteger(sign), value, ty);
    }
    let wide = editor.integer_like(ty, native);
    let mut whole = editor.cast(Cast::FloatToInteger(sign), value, wide);
    let largest = i128::MAX >> (127 - bits + u32::from(sign == Signed));
    if sign == Signed {
        let smallest = editor.integer(wide, !largest);
        whole = editor.intrinsic(Intrinsic::Max(sign), &[whole, smallest]);
    }
    let largest = editor.integer(wide, largest);
    let clamped = editor.intrinsic(Intrinsic::Min(sign), &[whole, largest]);
    editor.resize(sign, clamped, bits)
}

fn reduction(editor: &mut Editor, kind: &str, args: &[Value], ty: TypeId) -> Option<Values> {
    let reduction = match kind {
        "add" => Reduction::Binary(Binary::Add),
        "mul" => Reduction::Binary(Binary::Mul),
        "and" => Reduction::Binary(Binary::And),
        "or" => Reduction::Binary(Binary::Or),
        "xor" => Reduction::Binary(Binary::Xor),
        "fadd" => Reduction::Binary(Binary::FAdd),
        "fmul" => Reduction::Binary(Binary::FMul),
        "smin" => Reduction::Min(Signed),
        "smax" => Reduction::Max(Signed),
        "umin" => Reduction::Min(Unsigned),
        "umax" => Reduction::Max(Unsigned),
        "fmin" => Reduction::FloatMin,
        "fmax" => Reduction::FloatMax,
        "fminimum" => Reduction::FloatMinimum,
        "fmaximum" => Reduction::FloatMaximum,
        _ => return None,
    };
    let types = editor.types();
    let (&vector, start) = args.split_last()?;
    let fits = types.lanes(editor.type_of(vector)).is_some()
        && types.scalar(editor.type_of(vector)) == ty
        && start.len() == usize::from(matches!(kind, "fadd" | "fmul"))
        && start.iter().all(|&start| editor.type_of(start) == ty)
        && if kind.starts_with('f') { types.float_kind(ty).is_some() } else { types.is_integer(ty) };
    fits.then(|| smallvec![editor.emit(Op::Intrinsic(Intrinsic::Reduce(reduction)), args, ty)])
}

/// Before LLVM 22 these have an alignment ahead of the mask, so the mask is found from the end.
fn masked(editor: &mut Editor, kind: &str, args: &[Value], ty: TypeId) -> Option<Values> {
    let (intrinsic, args, results): (_, _, &[TypeId]) = match (kind, args) {
        ("load" | "gather", &[address, .., mask, rest]) if editor.type_of(rest) == ty => {
            (Intrinsic::MaskedLoad, [address, mask, rest], &[ty])
        }
        ("store" | "scatter", &[data, address, .., mask]) if ty == TypeId::VOID => {
            (Intrinsic::MaskedStore, [address, mask, data], &[])
        }
        _ => return None,
    };
    let [address, mask, data] = args.map(|arg| editor.type_of(arg));
    let lanes = editor.types().lanes(data)?;
    let fits = mask == editor.context.types.vector(TypeId::I1, lanes)
        && (address == TypeId::POINTER || address == editor.context.types.vector(TypeId::POINTER, lanes));
    fits.then(|| editor.emit_many(Op::Intrinsic(intrinsic), &args, results))
}

fn on_memory(editor: &mut Editor, inst: &Inst, words: &[&str], args: &[Value]) -> Option<Values> {
    const POINTER: TypeId = TypeId::POINTER;
    let ty = editor.result_type(inst);
    let types: Vec<TypeId> = args.iter().map(|&arg| editor.type_of(arg)).collect();
    let is_scalar_integer = |ty| matches!(editor.types()[ty], Type::Integer(_));
    let volatile = args.get(3).is_some_and(|&flag| editor.known(flag) != Some(0));
    let (intrinsic, count) = match (words, &types[..], ty) {
        ([name @ ("memcpy" | "memmove"), ..], &[POINTER, POINTER, length, ..], TypeId::VOID)
            if is_scalar_integer(length) =>
        {
            (Intrinsic::MemoryCopy { may_overlap: *name == "memmove", volatile }, 3)
        }
        (["memset", ..], &[POINTER, TypeId::I8, length, ..], TypeId::VOID) if is_scalar_integer(length) => {
            (Intrinsic::MemorySet { volatile }, 3)
        }
        (["stacksave", ..], [], POINTER) => (Intrinsic::StackSave, 0),
        (["stackrestore", ..], [POINTER], TypeId::VOID) => (Intrinsic::StackRestore, 1),
        (["va_start", ..], [POINTER], TypeId::VOID) if editor.function.variadic => (Intrinsic::VaStart, 1),
        (["va_copy", ..], [POINTER, POINTER], TypeId::VOID) => (Intrinsic::VaCopy, 2),
        (["trap" | "debugtrap" | "ubsantrap"], _, TypeId::VOID) => (Intrinsic::Trap, 0),
        (["frameaddress", ..], [_], POINTER) if editor.known(args[0]) == Some(0) => (Intrinsic::StackSave, 0),
        // No program can read the spiller, and null is the answer that C allows for that.
        (["frameaddress" | "returnaddress", ..], _, POINTER) => return one(editor.zero(ty)),
        (["is", "constant", ..], _, TypeId::I1) => return one(editor.zero(ty)),
        (["allow", ..], _, TypeId::I1) | (["get", "rounding"] | ["flt", "rounds"], _, TypeId::I32) => {
            return one(editor.integer(ty, 1));
        }
        (["objectsize", ..], [_, _, ..], _) if is_scalar_integer(ty) => {
            let unknown = if editor.known(args[1]) == Some(0) { -1 } else { 0 };
            return one(editor.integer(ty, unknown));
        }
        (["readcyclecounter" | "readsteadycounter"], [], TypeId::I64) => {
            return one(editor.call_library("__mill_op_cycles", &[], ty));
        }
        (["eh", "sjlj", "longjmp"], [POINTER], TypeId::VOID) => {
            let [frame, target] =
                [0, 8].map(|offset| editor.load(Access::default(), args[0], offset, TypeId::I64));
            let value = editor.integer(TypeId::I32, 1);
            return Some(editor.call_for_many("__mill_unwind", &[frame, target, value], &[]));
        }
        (["ptrmask", ..], [POINTER, TypeId::I64], POINTER) => {
            let address = editor.as_integer(args[0]);
            let masked = editor.binary(Binary::And, address, args[1]);
            return one(editor.cast(Cast::Bits, masked, ty));
        }
        (["load", "relative", ..], &[POINTER, offset], POINTER) if is_scalar_integer(offset) => {
            let add = Op::Offset { bytes: 0, scales: smallvec![1] };
            let entry = editor.emit(add.clone(), args, ty);
            let distance = editor.load(Access::default(), entry, 0, TypeId::I32);
            return one(editor.emit(add, &[args[0], distance], ty));
        }
        _ => return None,
    };
    Some(editor.emit_many(Op::Intrinsic(intrinsic), &args[..count], &editor.result_types(inst)))
}
