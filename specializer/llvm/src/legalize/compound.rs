//! Spells out the intrinsics that are not one Mill op, or not at their width.

use smallvec::smallvec;

use super::editor::{Editor, one, rewrite};
use super::odd::container;
use super::wide::WIDEST_NATIVE;
use crate::ir::Binary::*;
use crate::ir::Relation::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub fn expand(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let (&Op::Intrinsic(intrinsic), args @ &[first, ..]) = (&inst.op, &inst.args[..]) else {
            return None;
        };
        let bits = editor.width(first);
        one(match intrinsic {
            Intrinsic::FunnelLeft | Intrinsic::FunnelRight => {
                funnel(editor, intrinsic, first, args[1], args[2])
            }
            Intrinsic::BitReverse => reverse_bits(editor, first),
            Intrinsic::IsClass(classes) => is_class(editor, first, classes),
            Intrinsic::FloatMinimum | Intrinsic::FloatMaximum => {
                let plain = if intrinsic == Intrinsic::FloatMinimum {
                    Intrinsic::FloatMin
                } else {
                    Intrinsic::FloatMax
                };
                let (number, nan) = (editor.intrinsic(plain, args), editor.binary(FAdd, first, args[1]));
                let unordered = editor.compare_floats(FloatTest::EitherNan, first, args[1]);
                editor.select(unordered, nan, number)
            }
            Intrinsic::ThreeWay(sign) => {
                let result_bits = editor.types().scalar_bits(editor.result_type(inst));
                let [above, below] = [Greater, Less].map(|relation| {
                    let holds = editor.compare(relation, sign, first, args[1]);
                    editor.resize(Unsigned, holds, result_bits)
                });
                editor.binary(Sub, above, below)
            }
            _ if bits == container(bits) && bits <= WIDEST_NATIVE => return None,
            Intrinsic::Overflowing(binary, sign) => {
                let (wrapped, overflows, _) = exactly(editor, binary, sign, first, args[1]);
                return Some(smallvec![wrapped, overflows]);
            }
            _ => at_odd_width(editor, intrinsic, args)?,
        })
    });
}

/// The least width above `bits` at which counts and swaps have a form.
fn rounded_up(bits: u32) -> u32 {
    if bits <= WIDEST_NATIVE { container(bits) } else { bits.next_multiple_of(64) }
}

fn at_odd_width(editor: &mut Editor, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
    let (value, ty, bits) = (args[0], editor.type_of(args[0]), editor.width(args[0]));
    Some(match intrinsic {
        Intrinsic::Min(sign) | Intrinsic::Max(sign) => {
            let relation = if intrinsic == Intrinsic::Min(sign) { Less } else { Greater };
            let first_wins = editor.compare(relation, sign, value, args[1]);
            editor.select(first_wins, value, args[1])
        }
        Intrinsic::Abs => {
            let zero = editor.zero(ty);
            let (negative, negated) =
                (editor.compare(Less, Signed, value, zero), editor.binary(Sub, zero, value));
            editor.select(negative, negated, value)
        }
        Intrinsic::RotateLeft => funnel(editor, Intrinsic::FunnelLeft, value, value, args[1]),
        Intrinsic::RotateRight => funnel(editor, Intrinsic::FunnelRight, value, value, args[1]),
        Intrinsic::ByteSwap => swap_bytes(editor, value),
        Intrinsic::Saturating(binary, sign) => {
            let (wrapped, overflows, is_low) = exactly(editor, binary, sign, value, args[1]);
            let least = if sign == Signed { editor.sign_bit(ty) } else { editor.zero(ty) };
            let greatest = editor.binary_with(Xor, least, -1);
            let limit = editor.select(is_low, least, greatest);
            editor.select(overflows, limit, wrapped)
        }
        Intrinsic::CountOnes | Intrinsic::LeadingZeros | Intrinsic::TrailingZeros => {
            let mut full = editor.resize(Unsigned, value, rounded_up(bits));
            if intrinsic == Intrinsic::TrailingZeros && rounded_up(bits) > bits {
                let unit = editor.integer(editor.type_of(full), 1);
                let stop = editor.binary_with(Shl, unit, bits.into());
                full = editor.binary(Or, full, stop);
            }
            let count = editor.intrinsic(intrinsic, &[full]);
            let spare = if intrinsic == Intrinsic::LeadingZeros { rounded_up(bits) - bits } else { 0 };
            let count = editor.binary_with(Sub, count, spare.into());
            editor.resize(Unsigned, count, bits)
        }
        _ => return None,
    })
}

/// The wrapped result, whether that is not the exact one, and whether the exact one is negative.
fn exactly(
    editor: &mut Editor,
    binary: Binary,
    sign: Sign,
    left: Value,
    right: Value,
) -> (Value, Value, Value) {
    let bits = editor.width(left);
    let room = rounded_up(if matches!(binary, Add | Sub) { bits + 2 } else { 2 * bits + 1 });
    let left = editor.resize(sign, left, room);
    let right = editor.resize(if binary == Shl { Unsigned } else { sign }, right, room);
    let exact = editor.binary(binary, left, right);
    let wrapped = editor.resize(sign, exact, bits);
    let restored = editor.resize(sign, wrapped, room);
    (wrapped, editor.compare(NotEqual, sign, exact, restored), editor.compare_with(Less, Signed, exact, 0))
}

fn funnel(editor: &mut Editor, direction: Intrinsic, high: Value, low: Value, count: Value) -> Value {
    let (ty, bits) = (editor.type_of(high), i128::from(editor.width(high)));
    let (count, rest) = match editor.known(count).map(|count| (count % bits as u128) as i128) {
        Some(count) => (editor.integer(ty, count), editor.integer(ty, bits - count)),
        None => {
            let count = if bits.count_ones() == 1 {
                editor.binary_with(And, count, bits - 1)
            } else {
                let narrow = editor.resize(Unsigned, count, editor.width(high).min(WIDEST_NATIVE));
                let reduced = editor.binary_with(URem, narrow, bits);
                editor.cast(Cast::Resize(Unsigned), reduced, ty)
            };
            let whole = editor.integer(ty, bits);
            (count, editor.binary(Sub, whole, count))
        }
    };
    let (up, down) = if direction == Intrinsic::FunnelLeft { (count, rest) } else { (rest, count) };
    let (high, low) = (editor.binary(Shl, high, up), editor.binary(LShr, low, down));
    editor.binary(Or, high, low)
}

/// Applies something that reverses a value, at the next width up, and brings the result back down.
fn reversed(editor: &mut Editor, value: Value, reverse: fn(&mut Editor, Value) -> Value) -> Value {
    let bits = editor.width(value);
    let full = editor.resize(Unsigned, value, rounded_up(bits));
    let reversed = reverse(editor, full);
    let lowered = editor.binary_with(LShr, reversed, (rounded_up(bits) - bits).into());
    editor.resize(Unsigned, lowered, bits)
}

fn swap_bytes(editor: &mut Editor, value: Value) -> Value {
    reversed(editor, value, |editor, full| match editor.width(full) {
        8 => full,
        ..=WIDEST_NATIVE => editor.intrinsic(Intrinsic::ByteSwap, &[full]),
        bits => {
            let limb = |index: u32| {
                let limb = editor.extract_bits(full, 64 * index, TypeId::I64);
                editor.intrinsic(Intrinsic::ByteSwap, &[limb])
            };
            let limbs: Vec<Value> = (0..bits / 64).rev().map(limb).collect();
            editor.join_bits(&limbs, editor.type_of(full))
        }
    })
}

fn reverse_bits(editor: &mut Editor, value: Value) -> Value {
    reversed(editor, value, |editor, full| {
        [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().fold(
            swap_bytes(editor, full),
            |value, (distance, mask)| {
                let mask = editor.pattern(editor.type_of(value), mask);
                let (low, shifted) =
                    (editor.binary(And, value, mask), editor.binary_with(LShr, value, distance));
                let (raised, lowered) =
                    (editor.binary_with(Shl, low, distance), editor.binary(And, shifted, mask));
                editor.binary(Or, raised, lowered)
            },
        )
    })
}

/// Each class is a range of encodings, and neighbouring classes make one range.
fn is_class(editor: &mut Editor, value: Value, classes: u16) -> Value {
    let (ty, bits) = (editor.type_of(value), editor.width(value));
    let (fraction_bits, leading_bit): (u32, u128) = match editor.types().float_kind(ty) {
        Some(FloatKind::Half) => (10, 0),
        Some(FloatKind::Brain) => (7, 0),
        Some(FloatKind::Single) => (23, 0),
        Some(FloatKind::Double) => (52, 0),
        Some(FloatKind::X87) => (64, 1 << 63),
        _ => (112, 0),
    };
    let sign = 1u128 << (bits - 1);
    let infinity = (sign - (1 << fraction_bits)) | leading_bit;
    let quiet = infinity | (infinity & infinity.wrapping_neg()) >> 1;
    // Where zero, the subnormals, the normals, infinity and the two kinds of NaN start, and LLVM's bit for each.
    let starts = [0, 1, 1 << fraction_bits, infinity, infinity + 1, quiet, sign];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|numbers| numbers.map(|bit| classes >> bit & 1 == 1));
    let integer = editor.integer_like(ty, bits);
    let mut encoding = editor.cast(Cast::Bits, value, integer);
    let mut halves = vec![(0, positive), (sign, negative)];
    if positive == negative {
        encoding = editor.binary_with(And, encoding, (sign - 1) as i128);
        halves.pop();
    }
    let flag = editor.integer_like(ty, 1);
    let mut result = editor.zero(flag);
    for (base, wanted) in halves {
        let indices: Vec<usize> = (0..wanted.len()).collect();
        for run in indices.chunk_by(|&a, &b| wanted[a] == wanted[b]).filter(|run| wanted[run[0]]) {
            let (start, end) = (starts[run[0]], starts[run[0] + run.len()]);
            let distance = editor.binary_with(Sub, encoding, (base + start) as i128);
            let within = editor.compare_with(Less, Unsigned, distance, (end - start) as i128);
            result = editor.binary(Or, result, within);
        }
    }
    result
}
