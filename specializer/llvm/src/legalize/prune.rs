//! Removes what later passes should not have to think about: unreachable blocks, and copies.

use cranelift_entity::SecondaryMap;

use super::editor::{Editor, one, rewrite};
use crate::ir::*;

pub fn unreachable_blocks(function: &mut Function) {
    let mut reachable = SecondaryMap::<BlockId, bool>::new();
    function.reverse_postorder().into_iter().for_each(|block| reachable[block] = true);
    for (id, block) in function.blocks.iter_mut() {
        if !reachable[id] {
            *block = Block::default();
        }
    }
}

/// `freeze` is a copy because `undef` and `poison` are already zero.
pub fn copies(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let is_copy = match &inst.op {
            Op::Copy | Op::Cast(_) => true,
            Op::Offset { bytes, scales } => *bytes == 0 && scales.is_empty(),
            _ => false,
        };
        if is_copy && editor.type_of(inst.args[0]) == editor.result_type(inst) {
            one(inst.args[0])
        } else {
            None
        }
    });
}
