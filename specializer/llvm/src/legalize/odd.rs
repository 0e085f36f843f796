//! Integers whose width is not that of a Mill operand.
//!
//! Such a value is held zero-extended in the next width up, so extending it is free, and logic, unsigned division
//! and unsigned comparison need nothing. Whatever else could disturb or misread the spare bits is done here in the
//! full width, and truncated.

use smallvec::smallvec;

use super::editor::{Editor, chunks, one, rewrite};
use crate::ir::Binary::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

/// The width of the operand that holds an integer of at most 128 bits.
pub fn container(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

pub fn promote(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let ty = editor.result_type(inst);
        let is_odd = |bits: u32| bits != 0 && bits != container(bits);
        if !inst.args.iter().any(|&arg| is_odd(editor.width(arg))) && !is_odd(editor.types().scalar_bits(ty))
        {
            return None;
        }
        let bits = editor.types().scalar_bits(ty);
        one(match (&inst.op, &inst.args[..]) {
            (Op::Binary(And | Or | Xor), _) => return None,
            (Op::Binary(Add | Sub), &[left, right]) if bits == 1 => editor.binary(Xor, left, right),
            (Op::Binary(UDiv | URem | LShr), _) if bits > 1 => return None,
            (&Op::Binary(binary), &[left, right]) => {
                let left = widened(
                    editor,
                    left,
                    if matches!(binary, SDiv | SRem | AShr) { Signed } else { Unsigned },
                );
                let right =
                    widened(editor, right, if matches!(binary, SDiv | SRem) { Signed } else { Unsigned });
                let result = editor.binary(binary, left, right);
                editor.resize(Unsigned, result, bits)
            }
            (&Op::Compare(relation, Signed), &[left, right]) => {
                let [left, right] = [left, right].map(|operand| widened(editor, operand, Signed));
                editor.compare(relation, Signed, left, right)
            }
            (Op::Cast(Cast::Resize(Signed)), &[value]) if editor.width(value) < bits => {
                let extended = sign_extended(editor, value, container(bits));
                editor.cast(Cast::Resize(Unsigned), extended, ty)
            }
            (Op::Offset { .. }, args) => {
                let args: Values = args.iter().map(|&arg| widened(editor, arg, Signed)).collect();
                editor.emit(inst.op.clone(), &args, ty)
            }
            (&Op::Load(access), &[address]) if bits > 1 => {
                let pieces = pieces(editor, ty);
                let pieces: Values =
                    pieces.into_iter().map(|(ty, offset)| editor.load(access, address, offset, ty)).collect();
                let full = editor.context.types.integer(container(bits));
                let whole = editor.join_bits(&pieces, full);
                editor.extract_bits(whole, 0, ty)
            }
            (&Op::Store(access), &[address, data]) if editor.width(data) > 1 => {
                for (ty, offset) in pieces(editor, editor.type_of(data)) {
                    let piece = editor.extract_bits(data, 8 * offset as u32, ty);
                    editor.store(access, address, offset, piece);
                }
                return Some(smallvec![]);
            }
            _ => return None,
        })
    });
}

/// The loads or stores that touch exactly the bytes of a value.
fn pieces(editor: &mut Editor, ty: TypeId) -> Vec<(TypeId, u64)> {
    let bytes = editor.types().stored_size(ty);
    chunks(bytes, 16).map(|(size, offset)| (editor.context.types.integer(8 * size as u32), offset)).collect()
}

fn widened(editor: &mut Editor, value: Value, sign: Sign) -> Value {
    match (editor.width(value), sign) {
        (bits, _) if bits == container(bits) => value,
        (bits, Signed) => sign_extended(editor, value, container(bits)),
        (bits, Unsigned) => editor.resize(Unsigned, value, container(bits)),
    }
}

fn sign_extended(editor: &mut Editor, value: Value, to: u32) -> Value {
    let from = editor.width(value);
    if from == container(from) {
        return editor.resize(Signed, value, to);
    }
    let extended = editor.resize(Unsigned, value, to);
    if from == 1 {
        let zero = editor.zero(editor.type_of(extended));
        return editor.binary(Sub, zero, extended);
    }
    let raised = editor.binary_with(Shl, extended, (to - from).into());
    editor.binary_with(AShr, raised, (to - from).into())
}
