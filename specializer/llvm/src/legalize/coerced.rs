//! Undoes the packing of small structs in IR made for x86-64, where the C library would not agree with it.
//!
//! There a `float _Complex` travels as `<2 x float>`, and a `div_t` as `i64`. The library takes and gives tuples.

use smallvec::smallvec;

use super::editor::{Editor, Rewrite, one, rewrite};
use super::varargs::Flavor;
use crate::ir::*;

pub fn unpack(context: &mut Context, function: &mut Function) {
    if Flavor::of(context) != Flavor::X86 {
        return;
    }
    let mut pairs = Pairs { pair: context.types.vector(TypeId::FLOAT, 2) };
    function.results = pairs.unpacked_types(&function.results);
    rewrite(context, function, &mut pairs);
}

/// Every function passes such a pair as two floats, so that it does not matter which of them the library defines.
struct Pairs {
    pair: TypeId,
}

impl Pairs {
    fn unpacked_types(&self, types: &[TypeId]) -> Vec<TypeId> {
        types.iter().flat_map(|&ty| if ty == self.pair { vec![TypeId::FLOAT; 2] } else { vec![ty] }).collect()
    }

    fn unpacked(&self, editor: &mut Editor, values: &[Value]) -> Values {
        let mut unpacked = smallvec![];
        for &value in values {
            if editor.type_of(value) != self.pair {
                unpacked.push(value);
                continue;
            }
            for lane in 0..2 {
                let lane = editor.integer(TypeId::I8, lane);
                unpacked.push(editor.emit(Op::ExtractLane, &[value, lane], TypeId::FLOAT));
            }
        }
        unpacked
    }

    fn packed(&self, editor: &mut Editor, floats: impl Iterator<Item = Value>) -> Value {
        (0..2).zip(floats).fold(editor.zero(self.pair), |pair, (lane, float)| {
            let lane = editor.integer(TypeId::I8, lane);
            editor.emit(Op::InsertLane, &[pair, float, lane], self.pair)
        })
    }
}

impl Rewrite for Pairs {
    fn enter(&mut self, editor: &mut Editor, block: BlockId) {
        if block != BlockId::ENTRY {
            return;
        }
        for param in std::mem::take(&mut editor.function.blocks[block].params) {
            if editor.function.locals[param].ty != self.pair {
                editor.function.blocks[block].params.push(param);
                continue;
            }
            let floats = [TypeId::FLOAT; 2].map(|ty| editor.function.new_local(ty));
            editor.function.blocks[block].params.extend(floats);
            let pair = self.packed(editor, floats.into_iter().map(Value::Local));
            editor.replace(param, pair);
        }
    }

    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        let Op::Call(_) = inst.op else { return None };
        let types = editor.result_types(inst);
        let is_div = editor.context.external_callee(inst) == Some("div")
            && inst.args[1..].iter().map(|&arg| editor.type_of(arg)).eq([TypeId::I32; 2]);
        if is_div && types[..] == [TypeId::I64] {
            let fields = editor.emit_many(inst.op.clone(), &inst.args, &[TypeId::I32; 2]);
            return one(editor.join_bits(&fields, TypeId::I64));
        }
        if !types.contains(&self.pair) && inst.args.iter().all(|&arg| editor.type_of(arg) != self.pair) {
            return None;
        }
        let args = self.unpacked(editor, &inst.args);
        let mut results = editor.emit_many(inst.op.clone(), &args, &self.unpacked_types(&types)).into_iter();
        let result =
            |ty| if ty == self.pair { Some(self.packed(editor, &mut results)) } else { results.next() };
        types.into_iter().map(result).collect()
    }

    fn exit(&mut self, editor: &mut Editor, exit: &mut Exit) {
        if let ExitKind::Return = exit.kind {
            exit.args = self.unpacked(editor, &exit.args);
        }
    }
}
