//! Short copies and fills become loads and stores, and the others become calls of the C library.

use smallvec::smallvec;

use super::editor::{Editor, chunks, rewrite};
use crate::ir::*;

const INLINE_LIMIT: u128 = 64;
/// The widest operand that every member has.
const WORD: u64 = 8;
/// How many loads of a copy come before their stores. More would crowd the shortest belt.
const BATCH: usize = 4;

pub fn expand(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let (name, volatile, limit) = match inst.op {
            Op::Intrinsic(Intrinsic::MemoryCopy { may_overlap: false, volatile }) => {
                ("memcpy", volatile, INLINE_LIMIT)
            }
            Op::Intrinsic(Intrinsic::MemoryCopy { volatile, .. }) => ("memmove", volatile, INLINE_LIMIT / 2),
            Op::Intrinsic(Intrinsic::MemorySet { volatile }) => ("memset", volatile, INLINE_LIMIT),
            _ => return None,
        };
        let (destination, source, length) = (inst.args[0], inst.args[1], inst.args[2]);
        let Some(bytes) = editor.known(length).filter(|&bytes| bytes <= limit) else {
            let source = if name == "memset" { editor.resize(Sign::Unsigned, source, 32) } else { source };
            let length = editor.resize(Sign::Unsigned, length, 64);
            editor.call_library(name, &[destination, source, length], TypeId::POINTER);
            return Some(smallvec![]);
        };
        let access = Access { volatile, type_tag: None };
        let typed = |(size, offset)| (editor.context.types.integer(8 * size as u32), offset);
        let pieces: Vec<(TypeId, u64)> = chunks(bytes as u64, WORD).map(typed).collect();
        if name == "memset" {
            let mut data = source;
            for (ty, offset) in pieces {
                if editor.type_of(data) != ty {
                    data = repeated_byte(editor, source, ty);
                }
                editor.store(access, destination, offset, data);
            }
            return Some(smallvec![]);
        }
        for batch in pieces.chunks(if name == "memmove" { usize::MAX } else { BATCH }) {
            let data: Vec<Value> =
                batch.iter().map(|&(ty, offset)| editor.load(access, source, offset, ty)).collect();
            batch
                .iter()
                .zip(data)
                .for_each(|(&(_, offset), data)| editor.store(access, destination, offset, data));
        }
        Some(smallvec![])
    });
}

/// A value of type `ty` with `byte` in each of its bytes.
pub fn repeated_byte(editor: &mut Editor, byte: Value, ty: TypeId) -> Value {
    let bits = editor.types().bits(ty);
    let integer = editor.context.types.integer(bits);
    let whole = match editor.known(byte) {
        _ if bits == 8 => byte,
        Some(known) => editor.pattern(integer, known as u8),
        None => {
            let extended = editor.resize(Sign::Unsigned, byte, bits);
            let ones = editor.pattern(integer, 1);
            editor.binary(Binary::Mul, extended, ones)
        }
    };
    editor.cast(Cast::Bits, whole, ty)
}
