//! Struct and array values become tuples of their scalars and vectors.

use std::ops::Range;

use super::editor::Editor;
use super::split::{Parts, Splitting, split};
use crate::ir::*;

pub fn flatten(context: &mut Context, function: &mut Function) {
    split::<Aggregates>(context, function);
}

struct Aggregates;

/// The parser has limited their number.
fn leaves(types: &Types, ty: TypeId) -> Vec<(TypeId, u64)> {
    types.leaves(ty, usize::MAX).unwrap_or_default()
}

/// Which of an aggregate's parts belong to the member at `path`.
fn part_range(types: &Types, whole: TypeId, path: &[u32]) -> Range<usize> {
    let step = |(ty, start): (TypeId, u64), &index: &u32| {
        types.member(ty, index.into()).map_or((ty, start), |(member, offset)| (member, start + offset))
    };
    let (member, start) = path.iter().fold((whole, 0), step);
    let first = leaves(types, whole).partition_point(|&(_, offset)| offset < start);
    first..first + leaves(types, member).len()
}

impl Splitting for Aggregates {
    fn part_types(types: &mut Types, ty: TypeId) -> Option<Vec<TypeId>> {
        (types.bits(ty) == 0).then(|| leaves(types, ty).into_iter().map(|(leaf, _)| leaf).collect())
    }

    fn constant_parts(editor: &mut Editor, constant: ConstantId) -> Vec<Value> {
        let ty = editor.context.constants.type_of(constant);
        if editor.types().size(ty) == 0 {
            return vec![];
        }
        if !editor.types().is_aggregate(ty) {
            return vec![Value::Constant(constant)];
        }
        let mut parts = vec![];
        for index in 0..editor.types().member_count(ty) {
            let member = editor.context.constants.member(&editor.context.types, constant, index);
            parts.extend(member.into_iter().flat_map(|member| Self::constant_parts(editor, member)));
        }
        parts
    }

    fn inst(editor: &mut Editor, parts: &Parts<Self>, inst: &Inst) -> Option<Vec<Value>> {
        match &inst.op {
            Op::ExtractValue(path) => {
                let range = part_range(editor.types(), editor.type_of(inst.args[0]), path);
                Some(parts.of(editor, inst.args[0])[range].to_vec())
            }
            Op::InsertValue(path) => {
                let range = part_range(editor.types(), editor.type_of(inst.args[0]), path);
                let mut whole = parts.of(editor, inst.args[0]);
                whole.splice(range, parts.of(editor, inst.args[1]));
                Some(whole)
            }
            &Op::Load(access) if Parts::<Self>::touches(editor, inst) => {
                let leaves = leaves(editor.types(), editor.result_type(inst));
                Some(
                    leaves
                        .into_iter()
                        .map(|(ty, offset)| editor.load(access, inst.args[0], offset, ty))
                        .collect(),
                )
            }
            &Op::Store(access) if Parts::<Self>::touches(editor, inst) => {
                let leaves = leaves(editor.types(), editor.type_of(inst.args[1]));
                for ((_, offset), part) in leaves.into_iter().zip(parts.of(editor, inst.args[1])) {
                    editor.store(access, inst.args[0], offset, part);
                }
                Some(vec![])
            }
            _ => None,
        }
    }
}
