//! Replaces each value of some types with several of other types: the part that aggregates, vectors and wide
//! integers have in common. Parameters, calls, returns, copies and selects just carry the parts in order.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use super::editor::{Editor, Rewrite, rewrite};
use crate::ir::*;

pub trait Splitting {
    /// `None` for a type that stays whole.
    fn part_types(types: &mut Types, ty: TypeId) -> Option<Vec<TypeId>>;

    fn constant_parts(editor: &mut Editor, constant: ConstantId) -> Vec<Value>;

    /// Emits what replaces `inst`, and gives the parts of all its results in order. With `None` it is kept, with
    /// parts in the place of its arguments and results.
    fn inst(editor: &mut Editor, parts: &Parts<Self>, inst: &Inst) -> Option<Vec<Value>>;

    fn exit(_editor: &mut Editor, _parts: &Parts<Self>, _exit: &mut Exit) {}
}

pub struct Parts<S: ?Sized> {
    of_local: FxHashMap<Local, Vec<Value>>,
    splitting: PhantomData<S>,
}

pub fn split<S: Splitting>(context: &mut Context, function: &mut Function) {
    let results = std::mem::take(&mut function.results);
    function.results = flattened::<S>(&mut context.types, &results);
    rewrite(context, function, &mut Parts::<S> { of_local: FxHashMap::default(), splitting: PhantomData });
}

fn flattened<S: Splitting>(types: &mut Types, whole: &[TypeId]) -> Vec<TypeId> {
    whole.iter().flat_map(|&ty| S::part_types(types, ty).unwrap_or_else(|| vec![ty])).collect()
}

impl<S: Splitting> Parts<S> {
    /// A value that stays whole is its own only part.
    pub fn of(&self, editor: &mut Editor, value: Value) -> Vec<Value> {
        let ty = editor.type_of(value);
        match (value, S::part_types(&mut editor.context.types, ty)) {
            (_, None) => vec![value],
            (Value::Constant(constant), _) => S::constant_parts(editor, constant),
            (Value::Local(local), Some(_)) => self.of_local[&local].clone(),
        }
    }

    pub fn of_all(&self, editor: &mut Editor, values: &[Value]) -> Vec<Value> {
        values.iter().flat_map(|&value| self.of(editor, value)).collect()
    }

    pub fn splits(editor: &mut Editor, value: Value) -> bool {
        let ty = editor.type_of(value);
        S::part_types(&mut editor.context.types, ty).is_some()
    }

    pub fn touches(editor: &mut Editor, inst: &Inst) -> bool {
        inst.values().any(|value| Self::splits(editor, value))
    }

    /// Pays for handling the parts of these values, and says whether that was possible.
    fn afford(editor: &mut Editor, mut values: impl Iterator<Item = Value>) -> bool {
        values.all(|value| {
            let ty = editor.type_of(value);
            S::part_types(&mut editor.context.types, ty)
                .is_none_or(|types| editor.spend(Cost::Parts(types.len())))
        })
    }

    fn carried(&self, editor: &mut Editor, inst: &Inst) -> Vec<Value> {
        let args = self.of_all(editor, &inst.args);
        match inst.op {
            Op::Copy => args,
            Op::Select => {
                let (if_true, if_false) = args[1..].split_at(args.len() / 2);
                if_true
                    .iter()
                    .zip(if_false)
                    .map(|(&left, &right)| editor.select(args[0], left, right))
                    .collect()
            }
            _ => {
                let whole = editor.result_types(inst);
                let types = flattened::<S>(&mut editor.context.types, &whole);
                editor.spend(Cost::Ops(args.len() + types.len()));
                editor.emit_many(inst.op.clone(), &args, &types).into_vec()
            }
        }
    }
}

impl<S: Splitting> Rewrite for Parts<S> {
    fn enter(&mut self, editor: &mut Editor, block: BlockId) {
        for param in std::mem::take(&mut editor.function.blocks[block].params) {
            let LocalData { ty, .. } = editor.function.locals[param];
            let Some(types) = S::part_types(&mut editor.context.types, ty) else {
                editor.function.blocks[block].params.push(param);
                continue;
            };
            if !editor.spend(Cost::Ops(types.len())) {
                return;
            }
            let name = editor.function.locals[param].name.clone();
            let locals = &mut editor.function.locals;
            let parts: Vec<Local> =
                types.into_iter().map(|ty| locals.push(LocalData { ty, name: name.clone() })).collect();
            editor.function.blocks[block].params.extend(&parts);
            self.of_local.insert(param, parts.into_iter().map(Value::Local).collect());
        }
    }

    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        if !Self::afford(editor, inst.values()) {
            return None;
        }
        let values = match S::inst(editor, self, inst) {
            Some(values) => values,
            None if Self::touches(editor, inst) => self.carried(editor, inst),
            None => return None,
        };
        let mut values = values.into_iter();
        let mut replacement = |&result: &Local| {
            let Some(types) = S::part_types(&mut editor.context.types, editor.function.locals[result].ty)
            else {
                return values.next();
            };
            self.of_local.insert(result, values.by_ref().take(types.len()).collect());
            Some(Value::Local(result))
        };
        inst.results.iter().map(&mut replacement).collect()
    }

    fn exit(&mut self, editor: &mut Editor, exit: &mut Exit) {
        if !Self::afford(editor, exit.values()) {
            return;
        }
        S::exit(editor, self, exit);
        if exit.values().any(|value| Self::splits(editor, value)) {
            exit.args = self.of_all(editor, &exit.args).into();
            exit.edges.iter_mut().for_each(|edge| edge.args = self.of_all(editor, &edge.args));
        }
    }
}
