//! With one thread, an atomic operation is a load and a store.

use smallvec::smallvec;

use super::editor::{Editor, one, rewrite};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub fn expand(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        if !matches!(inst.op, Op::AtomicUpdate(_) | Op::CompareExchange) {
            return None;
        }
        let (address, operand) = (inst.args[0], inst.args[1]);
        let access = Access { volatile: true, type_tag: None };
        let old = editor.load(access, address, 0, editor.type_of(operand));
        let (new, result) = match &inst.op {
            Op::AtomicUpdate(name) => match updated(editor, name, old, operand) {
                Some(new) => (new, old),
                None => return editor.unsupported(inst, format!("`atomicrmw {name}` of this type")),
            },
            _ if editor.types().bits(editor.type_of(old)) == 0
                || editor.types().lanes(editor.type_of(old)).is_some() =>
            {
                return editor.unsupported(inst, "`cmpxchg` of this type");
            }
            _ => {
                let ty = editor.result_type(inst);
                let matches = editor.compare(Relation::Equal, Unsigned, old, operand);
                let empty = editor.zero(ty);
                let first = editor.emit(Op::InsertValue(smallvec![0]), &[empty, old], ty);
                let pair = editor.emit(Op::InsertValue(smallvec![1]), &[first, matches], ty);
                (editor.select(matches, inst.args[2], old), pair)
            }
        };
        editor.store(access, address, 0, new);
        one(result)
    });
}

fn updated(editor: &mut Editor, name: &str, old: Value, operand: Value) -> Option<Value> {
    let ty = editor.type_of(old);
    let fits = if name.starts_with('f') {
        editor.types().float_kind(ty).is_some()
    } else {
        editor.types().is_integer(ty)
    };
    let op = match name {
        "xchg" => return Some(operand),
        _ if !fits => return None,
        "add" => Op::Binary(Binary::Add),
        "sub" => Op::Binary(Binary::Sub),
        "and" | "nand" => Op::Binary(Binary::And),
        "or" => Op::Binary(Binary::Or),
        "xor" => Op::Binary(Binary::Xor),
        "fadd" => Op::Binary(Binary::FAdd),
        "fsub" => Op::Binary(Binary::FSub),
        "min" => Op::Intrinsic(Intrinsic::Min(Signed)),
        "max" => Op::Intrinsic(Intrinsic::Max(Signed)),
        "umin" => Op::Intrinsic(Intrinsic::Min(Unsigned)),
        "umax" => Op::Intrinsic(Intrinsic::Max(Unsigned)),
        "fmin" => Op::Intrinsic(Intrinsic::FloatMin),
        "fmax" => Op::Intrinsic(Intrinsic::FloatMax),
        "fminimum" => Op::Intrinsic(Intrinsic::FloatMinimum),
        "fmaximum" => Op::Intrinsic(Intrinsic::FloatMaximum),
        "usub_sat" => Op::Intrinsic(Intrinsic::Saturating(Binary::Sub, Unsigned)),
        _ => return None,
    };
    let new = editor.emit(op, &[old, operand], ty);
    Some(if name == "nand" { editor.binary_with(Binary::Xor, new, -1) } else { new })
}
