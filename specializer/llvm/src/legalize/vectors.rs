//! Vectors become Mill vectors of at most 64 bytes, or scalars if no Mill vector has their shape.
//!
//! An operation with no Mill vector form goes lane by lane. That includes a change of element width, since the
//! Mill's `widen` and `narrow` keep the size of an operand and LLVM's casts keep its lane count.

use millsim_members::Shape;

use super::editor::Editor;
use super::split::{Parts, Splitting, split};
use crate::ir::*;

pub fn fit(context: &mut Context, function: &mut Function) {
    split::<Vectors>(context, function);
}

struct Vectors;

/// How many lanes each part of a vector has.
fn part_lanes(types: &Types, ty: TypeId) -> Option<u32> {
    let lanes = types.lanes(ty)?;
    let bytes = match types[types.scalar(ty)] {
        Type::Integer(1) => 1,
        Type::Integer(bits @ (8 | 16 | 32 | 64)) => bits / 8,
        Type::Float(FloatKind::Single) => 4,
        Type::Float(FloatKind::Double) | Type::Pointer => 8,
        _ => return Some(1),
    };
    Some(if lanes.is_power_of_two() { lanes.min(Shape::MAX_BYTES / bytes) } else { 1 })
}

fn types_of_parts(types: &mut Types, ty: TypeId) -> Vec<TypeId> {
    Vectors::part_types(types, ty).unwrap_or_else(|| vec![ty])
}

impl Splitting for Vectors {
    fn part_types(types: &mut Types, ty: TypeId) -> Option<Vec<TypeId>> {
        let (lanes, each) = (types.lanes(ty)?, part_lanes(types, ty)?);
        let part = if each == 1 { types.scalar(ty) } else { types.vector(types.scalar(ty), each) };
        (part != ty).then(|| vec![part; (lanes / each) as usize])
    }

    fn constant_parts(editor: &mut Editor, constant: ConstantId) -> Vec<Value> {
        let lanes = lanes_of_part(editor, Value::Constant(constant));
        assemble(editor, &lanes, editor.type_of(Value::Constant(constant)))
    }

    fn inst(editor: &mut Editor, parts: &Parts<Self>, inst: &Inst) -> Option<Vec<Value>> {
        let results = editor.result_types(inst);
        let all_types = inst.values().map(|value| editor.type_of(value));
        let vectors: Vec<TypeId> = all_types.filter(|&ty| editor.types().lanes(ty).is_some()).collect();
        let (&first, ty) = (vectors.first()?, editor.result_type(inst));
        let is_whole = !Parts::<Self>::touches(editor, inst);
        let lanes = |editor: &mut Editor, index: usize| lanes_of(editor, parts, inst.args[index]);
        let made = match &inst.op {
            Op::Call(_) | Op::Unsupported(_) => return None,
            &Op::Load(access) => return load(editor, access, inst.args[0], ty, is_whole),
            &Op::Store(access) => return store(editor, parts, access, inst, is_whole),
            Op::Cast(Cast::Bits)
                if vectors.len() < 2 || editor.types().lanes(first) != editor.types().lanes(ty) =>
            {
                return Some(reshape(editor, parts, inst.args[0], ty, is_whole));
            }
            Op::ExtractLane | Op::InsertLane if is_whole && has_safe_index(editor, inst) => return None,
            Op::ExtractLane => {
                let lanes = lanes(editor, 0);
                let chosen = (0..).zip(&lanes).fold(lanes[0], |so_far, (number, &lane)| {
                    let is_this = is_lane(editor, inst.args[1], number);
                    editor.select(is_this, lane, so_far)
                });
                return Some(vec![chosen]);
            }
            Op::InsertLane => {
                let old = lanes(editor, 0);
                let lane = |(number, old)| {
                    let is_this = is_lane(editor, inst.args[2], number);
                    editor.select(is_this, inst.args[1], old)
                };
                (0..).zip(old).map(lane).collect()
            }
            Op::Shuffle(_) if is_whole && first == ty => return None,
            Op::Shuffle(mask) => {
                let sources = [lanes(editor, 0), lanes(editor, 1)].concat();
                mask.iter().map(|&lane| sources[lane as usize]).collect()
            }
            &Op::Intrinsic(Intrinsic::Reduce(reduction)) => {
                let is_mask_test =
                    matches!(reduction, Reduction::Binary(Binary::And | Binary::Or)) && ty == TypeId::I1;
                if is_whole && is_mask_test {
                    return None;
                }
                let lanes = (0..inst.args.len()).flat_map(|index| lanes(editor, index)).collect();
                return Some(vec![reduce(editor, reduction, lanes)]);
            }
            Op::Intrinsic(Intrinsic::MaskedLoad | Intrinsic::MaskedStore) => masked(editor, parts, inst),
            op if has_vector_form(editor.types(), op, &vectors) => {
                return (!is_whole).then(|| part_by_part(editor, parts, inst));
            }
            _ => return Some(lane_by_lane(editor, parts, inst, editor.types().lanes(first)?)),
        };
        Some(if results.is_empty() { vec![] } else { assemble(editor, &made, ty) })
    }
}

fn has_vector_form(types: &Types, op: &Op, vectors: &[TypeId]) -> bool {
    let mut widths = vectors.iter().map(|&ty| types.scalar_bits(ty)).filter(|&bits| bits > 1);
    let first_width = widths.next();
    let has_mask = vectors.iter().any(|&ty| types.scalar_bits(ty) == 1);
    let is_possible = match op {
        Op::Cast(Cast::FloatToInteger(_) | Cast::IntegerToFloat(_)) => !has_mask,
        Op::Binary(Binary::FRem) | Op::Offset { .. } => false,
        Op::Intrinsic(intrinsic) => intrinsic.has_vector_form() && first_width.is_some(),
        _ => true,
    };
    is_possible
        && widths.all(|bits| Some(bits) == first_width)
        && vectors.iter().all(|&ty| part_lanes(types, ty) == part_lanes(types, vectors[0]))
}

/// An index past the end gives poison, which must not become a NaR.
fn has_safe_index(editor: &Editor, inst: &Inst) -> bool {
    let lanes = editor.types().lanes(editor.type_of(inst.args[0])).unwrap_or(0);
    let index = inst.args[inst.args.len() - 1];
    editor.known(index).map_or(matches!(editor.width(index), 8 | 16 | 32 | 64), |index| index < lanes.into())
}

fn is_lane(editor: &mut Editor, index: Value, number: u32) -> Value {
    match editor.known(index) {
        Some(index) => editor.integer(TypeId::I1, (index == number.into()).into()),
        None => {
            let index = editor.resize(Sign::Unsigned, index, 32);
            editor.compare_with(Relation::Equal, Sign::Unsigned, index, number.into())
        }
    }
}

fn lanes_of_part(editor: &mut Editor, part: Value) -> Vec<Value> {
    let ty = editor.type_of(part);
    let Some(count) = editor.types().lanes(ty) else { return vec![part] };
    if let Some(lanes) = editor.lanes.get(&part) {
        return lanes.clone();
    }
    let lane = |number: u32| {
        let context = &mut *editor.context;
        let constant = part
            .constant()
            .and_then(|vector| context.constants.member(&context.types, vector, number.into()));
        constant.map(Value::Constant).unwrap_or_else(|| {
            let index = editor.integer(TypeId::I8, number.into());
            editor.emit(Op::ExtractLane, &[part, index], editor.types().scalar(ty))
        })
    };
    (0..count).map(lane).collect()
}

fn lanes_of(editor: &mut Editor, parts: &Parts<Vectors>, value: Value) -> Vec<Value> {
    parts.of(editor, value).into_iter().flat_map(|part| lanes_of_part(editor, part)).collect()
}

/// The parts of a value of type `ty` that has these lanes.
fn assemble(editor: &mut Editor, lanes: &[Value], ty: TypeId) -> Vec<Value> {
    let types = types_of_parts(&mut editor.context.types, ty);
    if types.len() == lanes.len() {
        return lanes.to_vec();
    }
    let part = |lanes: &[Value]| {
        let zero = editor.context.constants.zero(&editor.context.types, editor.context.types.scalar(ty));
        let known = lanes.iter().map(|lane| lane.constant().unwrap_or(zero)).collect();
        let mut vector = Value::Constant(editor.context.constants.intern(types[0], Constant::Members(known)));
        for (number, &lane) in (0..).zip(lanes).filter(|(_, lane)| lane.constant().is_none()) {
            let index = editor.integer(TypeId::I8, number);
            vector = editor.emit(Op::InsertLane, &[vector, lane, index], types[0]);
        }
        editor.lanes.insert(vector, lanes.to_vec());
        vector
    };
    lanes.chunks(lanes.len() / types.len()).map(part).collect()
}

/// Emits the operation once for each position. An operand with one entry serves them all.
fn repeat(
    editor: &mut Editor,
    op: &Op,
    operands: &[Vec<Value>],
    types: &[TypeId],
    count: usize,
) -> Vec<Vec<Value>> {
    let mut results = vec![vec![]; types.len()];
    for position in 0..count {
        let args: Values = operands.iter().map(|entries| entries[position % entries.len()]).collect();
        results
            .iter_mut()
            .zip(editor.emit_many(op.clone(), &args, types))
            .for_each(|(all, new)| all.push(new));
    }
    results
}

fn part_by_part(editor: &mut Editor, parts: &Parts<Vectors>, inst: &Inst) -> Vec<Value> {
    let operands: Vec<_> = inst.args.iter().map(|&arg| parts.of(editor, arg)).collect();
    let whole = editor.result_types(inst);
    let types: Vec<_> =
        whole.into_iter().map(|ty| types_of_parts(&mut editor.context.types, ty)[0]).collect();
    let count = operands.iter().map(Vec::len).max().unwrap_or(0);
    repeat(editor, &inst.op, &operands, &types, count).concat()
}

fn lane_by_lane(editor: &mut Editor, parts: &Parts<Vectors>, inst: &Inst, count: u32) -> Vec<Value> {
    let operands: Vec<_> = inst.args.iter().map(|&arg| lanes_of(editor, parts, arg)).collect();
    let whole = editor.result_types(inst);
    let types: Vec<_> = whole.iter().map(|&ty| editor.types().scalar(ty)).collect();
    let results = repeat(editor, &inst.op, &operands, &types, count as usize);
    results.iter().zip(whole).flat_map(|(lanes, ty)| assemble(editor, lanes, ty)).collect()
}

/// In memory, lanes that are not whole bytes are packed into one integer.
fn packed_type(editor: &mut Editor, ty: TypeId) -> Option<TypeId> {
    let types = &mut editor.context.types;
    (!types.scalar_bits(ty).is_multiple_of(8)).then(|| types.integer(types.bits(ty)))
}

fn load(
    editor: &mut Editor,
    access: Access,
    address: Value,
    ty: TypeId,
    is_whole: bool,
) -> Option<Vec<Value>> {
    if let Some(packed) = packed_type(editor, ty) {
        let bits = editor.load(access, address, 0, packed);
        return Some(unpack(editor, &[bits], ty));
    }
    let types = types_of_parts(&mut editor.context.types, ty);
    let offsets = (0..).step_by(editor.types().stored_size(types[0]) as usize);
    (!is_whole)
        .then(|| offsets.zip(types).map(|(offset, ty)| editor.load(access, address, offset, ty)).collect())
}

fn store(
    editor: &mut Editor,
    parts: &Parts<Vectors>,
    access: Access,
    inst: &Inst,
    is_whole: bool,
) -> Option<Vec<Value>> {
    let data = inst.args[1];
    let pieces = match packed_type(editor, editor.type_of(data)) {
        Some(packed) => reshape(editor, parts, data, packed, false),
        None if is_whole => return None,
        None => parts.of(editor, data),
    };
    let size = editor.types().stored_size(editor.type_of(pieces[0]));
    (0..).zip(pieces).for_each(|(index, piece)| editor.store(access, inst.args[0], index * size, piece));
    Some(vec![])
}

/// A `bitcast` that changes the number of lanes.
fn reshape(
    editor: &mut Editor,
    parts: &Parts<Vectors>,
    value: Value,
    ty: TypeId,
    is_whole: bool,
) -> Vec<Value> {
    let ends = [editor.type_of(value), ty];
    let types = editor.types();
    let has_many_lanes = ends.iter().any(|&ty| types.lanes(ty).unwrap_or(1) > 4);
    if is_whole && has_many_lanes && ends.iter().all(|&ty| types.scalar_bits(ty).is_multiple_of(8)) {
        let slot = editor.slot(editor.types().size(ty), 16);
        editor.store(Access::default(), slot, 0, value);
        return vec![editor.load(Access::default(), slot, 0, ty)];
    }
    let lanes = lanes_of(editor, parts, value);
    unpack(editor, &lanes, ty)
}

/// The parts of a value of type `ty` that has the bits of these scalars.
fn unpack(editor: &mut Editor, scalars: &[Value], ty: TypeId) -> Vec<Value> {
    let (element, from, to) =
        (editor.types().scalar(ty), editor.width(scalars[0]), editor.types().scalar_bits(ty));
    let lane = |start: u32| {
        let covering = &scalars[(start / from) as usize..(start + to).div_ceil(from) as usize];
        let joined = editor.context.types.integer(from * covering.len() as u32);
        let joined = editor.join_bits(covering, joined);
        editor.extract_bits(joined, start % from, element)
    };
    let lanes: Vec<Value> = (0..from * scalars.len() as u32).step_by(to as usize).map(lane).collect();
    assemble(editor, &lanes, ty)
}

fn reduce(editor: &mut Editor, reduction: Reduction, mut lanes: Vec<Value>) -> Value {
    let op = match reduction {
        Reduction::Binary(binary) => Op::Binary(binary),
        Reduction::Min(sign) => Op::Intrinsic(Intrinsic::Min(sign)),
        Reduction::Max(sign) => Op::Intrinsic(Intrinsic::Max(sign)),
        Reduction::FloatMin => Op::Intrinsic(Intrinsic::FloatMin),
        Reduction::FloatMax => Op::Intrinsic(Intrinsic::FloatMax),
        Reduction::FloatMinimum => Op::Intrinsic(Intrinsic::FloatMinimum),
        Reduction::FloatMaximum => Op::Intrinsic(Intrinsic::FloatMaximum),
    };
    let ty = editor.type_of(lanes[0]);
    let mut fold = |lanes: &[Value]| {
        lanes[1..].iter().fold(lanes[0], |total, &lane| editor.emit(op.clone(), &[total, lane], ty))
    };
    // Floats round, so they are combined in order. Others are combined in pairs, which is quicker.
    let is_ordered = matches!(reduction, Reduction::Binary(binary) if binary.is_float());
    while lanes.len() > 1 {
        lanes = lanes.chunks(if is_ordered { usize::MAX } else { 2 }).map(&mut fold).collect();
    }
    lanes[0]
}

/// A lane that is masked off is loaded from, or stored to, a slot that nothing else uses.
fn masked(editor: &mut Editor, parts: &Parts<Vectors>, inst: &Inst) -> Vec<Value> {
    let [addresses, mask, data] = [0, 1, 2].map(|index| lanes_of(editor, parts, inst.args[index]));
    let ty = editor.type_of(data[0]);
    let size = editor.types().stored_size(ty);
    let spare = editor.slot(size, 1);
    let lane = |index: usize| {
        let address =
            addresses.get(index).copied().unwrap_or_else(|| editor.offset(addresses[0], index as u64 * size));
        let address = editor.select(mask[index], address, spare);
        if inst.results.is_empty() {
            editor.store(Access::default(), address, 0, data[index]);
            return data[index];
        }
        let loaded = editor.load(Access::default(), address, 0, ty);
        editor.select(mask[index], loaded, data[index])
    };
    (0..data.len()).map(lane).collect()
}
