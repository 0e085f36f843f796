//! Integers of more than 128 bits become 64-bit limbs, lowest first. The top limb has the bits that are left over.

use super::editor::Editor;
use super::split::{Parts, Splitting, split};
use crate::ir::Binary::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const WIDEST_NATIVE: u32 = 128;
const LIMB: u32 = 64;

pub fn split_into_limbs(context: &mut Context, function: &mut Function) {
    split::<Limbs>(context, function);
}

struct Limbs;

fn limb_types(types: &mut Types, bits: u32) -> Vec<TypeId> {
    let mut limbs = vec![TypeId::I64; (bits / LIMB) as usize];
    limbs.extend((!bits.is_multiple_of(LIMB)).then(|| types.integer(bits % LIMB)));
    limbs
}

impl Splitting for Limbs {
    fn part_types(types: &mut Types, ty: TypeId) -> Option<Vec<TypeId>> {
        match types[ty] {
            Type::Integer(bits) if bits > WIDEST_NATIVE => Some(limb_types(types, bits)),
            _ => None,
        }
    }

    fn constant_parts(editor: &mut Editor, constant: ConstantId) -> Vec<Value> {
        let Constant::Bits(bits) = editor.context.constants[constant].clone() else { return vec![] };
        let width = editor.width(Value::Constant(constant));
        let types = limb_types(&mut editor.context.types, width);
        (0..).zip(types).map(|(index, ty)| editor.integer(ty, bits.window(index * LIMB) as i128)).collect()
    }

    fn inst(editor: &mut Editor, parts: &Parts<Self>, inst: &Inst) -> Option<Vec<Value>> {
        if !Parts::<Self>::touches(editor, inst) {
            return None;
        }
        let ty = editor.result_type(inst);
        let operand =
            |editor: &mut Editor, index: usize, sign| whole_limbs(editor, parts, inst.args[index], sign);
        let limbs = match inst.op {
            Op::Load(access) => {
                let types = (0..).step_by(8).zip(Self::part_types(&mut editor.context.types, ty)?);
                return Some(
                    types.map(|(offset, ty)| editor.load(access, inst.args[0], offset, ty)).collect(),
                );
            }
            Op::Store(access) => {
                for (offset, limb) in (0..).step_by(8).zip(parts.of(editor, inst.args[1])) {
                    editor.store(access, inst.args[0], offset, limb);
                }
                return Some(vec![]);
            }
            Op::Compare(relation, sign) => {
                let (left, right) = (parts.of(editor, inst.args[0]), parts.of(editor, inst.args[1]));
                return Some(vec![compare(editor, relation, sign, &left, &right)]);
            }
            Op::Offset { .. } | Op::Alloca { .. } => {
                let args: Values = inst.args.iter().map(|&arg| parts.of(editor, arg)[0]).collect();
                return Some(vec![editor.emit(inst.op.clone(), &args, ty)]);
            }
            Op::Cast(Cast::Resize(sign)) => {
                let mut limbs = operand(editor, 0, sign);
                let fill = extension(editor, &limbs, sign);
                limbs.resize(editor.types().bits(ty).div_ceil(LIMB) as usize, fill);
                limbs
            }
            Op::Binary(binary) => {
                let left = operand(editor, 0, if binary == AShr { Signed } else { Unsigned });
                let right = operand(editor, 1, Unsigned);
                match binary {
                    Add | Sub => add(editor, binary, &left, &right),
                    Mul => multiply(editor, &left, &right),
                    Shl | LShr | AShr => shift(editor, binary, left, right[0]),
                    _ => left
                        .iter()
                        .zip(right)
                        .map(|(&left, right)| editor.binary(binary, left, right))
                        .collect(),
                }
            }
            Op::Intrinsic(
                count @ (Intrinsic::CountOnes | Intrinsic::LeadingZeros | Intrinsic::TrailingZeros),
            ) => {
                let limbs = operand(editor, 0, Unsigned);
                let mut result = vec![editor.zero(TypeId::I64); limbs.len()];
                result[0] = count_bits(editor, count, limbs);
                result
            }
            _ => return None,
        };
        Some(parts_from_limbs(editor, &limbs, ty))
    }

    /// A wide selector is replaced by the number of the case that it equals.
    fn exit(editor: &mut Editor, parts: &Parts<Self>, exit: &mut Exit) {
        let ExitKind::Switch(cases) = &mut exit.kind else { return };
        if !Parts::<Self>::splits(editor, exit.args[0]) {
            return;
        }
        let selector = parts.of(editor, exit.args[0]);
        exit.args[0] = editor.zero(TypeId::I32);
        for (number, case) in (1..).zip(cases) {
            if editor.has_refused() {
                return;
            }
            let limbs = Self::constant_parts(editor, *case);
            let matches = compare(editor, Relation::Equal, Unsigned, &selector, &limbs);
            *case = editor.context.constants.integer(&editor.context.types, TypeId::I32, number);
            exit.args[0] = editor.select(matches, Value::Constant(*case), exit.args[0]);
        }
    }
}

/// An integer or a pointer of any width, extended to a whole number of limbs.
fn whole_limbs(editor: &mut Editor, parts: &Parts<Limbs>, value: Value, sign: Sign) -> Vec<Value> {
    let mut limbs = parts.of(editor, value);
    if limbs.len() == 1 && editor.width(value) > LIMB {
        limbs.push(editor.binary_with(if sign == Signed { AShr } else { LShr }, value, LIMB.into()));
    }
    limbs.into_iter().map(|limb| editor.resize(sign, limb, LIMB)).collect()
}

fn parts_from_limbs(editor: &mut Editor, limbs: &[Value], ty: TypeId) -> Vec<Value> {
    match Limbs::part_types(&mut editor.context.types, ty) {
        Some(types) => {
            limbs.iter().zip(types).map(|(&limb, ty)| editor.cast(Cast::Resize(Unsigned), limb, ty)).collect()
        }
        None => vec![editor.join_bits(limbs, ty)],
    }
}

/// What the limbs above the top one would hold.
fn extension(editor: &mut Editor, limbs: &[Value], sign: Sign) -> Value {
    match sign {
        Signed => editor.binary_with(AShr, limbs[limbs.len() - 1], (LIMB - 1).into()),
        Unsigned => editor.zero(TypeId::I64),
    }
}

/// Gives the sum or the difference, and the carry or the borrow.
fn with_carry(editor: &mut Editor, binary: Binary, left: Value, right: Value) -> (Value, Value) {
    if editor.known(right) == Some(0) {
        return (left, editor.zero(TypeId::I1));
    }
    let op = Op::Intrinsic(Intrinsic::Overflowing(binary, Unsigned));
    let results = editor.emit_many(op, &[left, right], &[TypeId::I64, TypeId::I1]);
    (results[0], results[1])
}

fn add(editor: &mut Editor, binary: Binary, left: &[Value], right: &[Value]) -> Vec<Value> {
    let mut carry = editor.zero(TypeId::I64);
    let limb = |(&left, &right)| {
        let (partial, first) = with_carry(editor, binary, left, right);
        let (limb, second) = with_carry(editor, binary, partial, carry);
        let either = editor.binary(Or, first, second);
        carry = editor.resize(Unsigned, either, LIMB);
        limb
    };
    left.iter().zip(right).map(limb).collect()
}

fn multiply(editor: &mut Editor, left: &[Value], right: &[Value]) -> Vec<Value> {
    let mut product = vec![editor.zero(TypeId::I64); left.len()];
    for (row, &multiplier) in left.iter().enumerate() {
        if editor.has_refused() {
            break;
        }
        let mut carry = editor.zero(TypeId::I128);
        for (limb, &multiplicand) in product[row..].iter_mut().zip(right) {
            let [a, b, so_far] =
                [multiplier, multiplicand, *limb].map(|value| editor.resize(Unsigned, value, 2 * LIMB));
            let term = editor.binary(Mul, a, b);
            let sum = [so_far, carry].into_iter().fold(term, |sum, more| editor.binary(Add, sum, more));
            *limb = editor.resize(Unsigned, sum, LIMB);
            carry = editor.binary_with(LShr, sum, LIMB.into());
        }
    }
    product
}

/// Moves whole limbs by each bit of the count in turn, and then the bits within them.
fn shift(editor: &mut Editor, binary: Binary, mut limbs: Vec<Value>, count: Value) -> Vec<Value> {
    let fill = extension(editor, &limbs, if binary == AShr { Signed } else { Unsigned });
    // With the limbs reversed, a left shift also takes its bits from higher indices.
    let (own, neighbours) = if binary == Shl { (Shl, LShr) } else { (LShr, Shl) };
    if binary == Shl {
        limbs.reverse();
    }
    let known = editor.known(count).map(|count| count as i128);
    let at = |limbs: &[Value], index: usize| limbs.get(index).copied().unwrap_or(fill);
    for step in (0..=limbs.len().ilog2()).map(|bit| 1usize << bit) {
        let bit = step as i128 * i128::from(LIMB);
        limbs = match known {
            Some(count) if count & bit == 0 => continue,
            Some(_) => (0..limbs.len()).map(|index| at(&limbs, index + step)).collect(),
            None => {
                let masked = editor.binary_with(And, count, bit);
                let moves = editor.compare_with(Relation::NotEqual, Unsigned, masked, 0);
                (0..limbs.len())
                    .map(|index| editor.select(moves, at(&limbs, index + step), limbs[index]))
                    .collect()
            }
        };
    }
    let width = i128::from(LIMB);
    let (within, rest) = match known {
        Some(count) => {
            (editor.integer(TypeId::I64, count % width), editor.integer(TypeId::I64, width - count % width))
        }
        None => {
            let (within, width) =
                (editor.binary_with(And, count, width - 1), editor.integer(TypeId::I64, width));
            (within, editor.binary(Sub, width, within))
        }
    };
    if editor.known(within) != Some(0) {
        for index in 0..limbs.len() {
            let kept = editor.binary(own, limbs[index], within);
            let arriving = editor.binary(neighbours, at(&limbs, index + 1), rest);
            limbs[index] = editor.binary(Or, kept, arriving);
        }
    }
    if binary == Shl {
        limbs.reverse();
    }
    limbs
}

/// The highest limbs that differ decide.
fn compare(editor: &mut Editor, relation: Relation, sign: Sign, left: &[Value], right: &[Value]) -> Value {
    let mut result = editor.compare(relation, Unsigned, left[0], right[0]);
    for index in 1..left.len() {
        let sign = if index + 1 == left.len() { sign } else { Unsigned };
        let here = editor.compare(relation, sign, left[index], right[index]);
        result = match relation {
            Relation::Equal => editor.binary(And, result, here),
            Relation::NotEqual => editor.binary(Or, result, here),
            _ => {
                let same = editor.compare(Relation::Equal, Unsigned, left[index], right[index]);
                editor.select(same, result, here)
            }
        };
    }
    result
}

/// Counts over whole limbs: an earlier pass has widened the operand of a count to them.
fn count_bits(editor: &mut Editor, count: Intrinsic, mut limbs: Vec<Value>) -> Value {
    if count == Intrinsic::TrailingZeros {
        limbs.reverse();
    }
    limbs.into_iter().fold(editor.zero(TypeId::I64), |total, limb| {
        let here = editor.intrinsic(count, &[limb]);
        let sum = editor.binary(Add, total, here);
        if count == Intrinsic::CountOnes {
            return sum;
        }
        let is_empty = editor.compare_with(Relation::Equal, Unsigned, limb, 0);
        editor.select(is_empty, sum, here)
    })
}
