//! Lets a body that was written for one layout of its window work with another, and tells which calls must leave
//! windows alone.
//!
//! A body reaches its window through pointers, which cannot all be followed. So the clone builds the old layout in a
//! local, and copies its results back before it returns.

use millsim_members::space::STACK_ALIGNMENT;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Constant;
use super::constant::{at, widest};
use crate::cfg::Cfg;
use crate::graph::LocalData;
use crate::{Access, Block, Builder, Callee, Function, Local, Operation, Terminator, Type, Value};

/// The copies are ops in a row, so they need a bound.
pub(super) const MOST_BYTES: u32 = 1 << 16;

/// Where an object of the old window comes from.
pub(super) enum Origin<'a> {
    Bound(&'a Constant),
    /// So many bytes at this offset of the new window.
    Passed {
        offset: u32,
        size: u32,
    },
}

pub(super) struct Relayout<'a> {
    pub old_bytes: u32,
    /// Each with its offset in the old window.
    pub parameters: Vec<(u32, Origin<'a>)>,
    /// The offset and size of each. They come first, and so do not move.
    pub results: Vec<(u32, u32)>,
}

impl Relayout<'_> {
    pub fn is_needed(&self) -> bool {
        self.parameters
            .iter()
            .any(|(old, origin)| !matches!(origin, Origin::Passed { offset, .. } if offset == old))
    }

    pub fn apply(&self, function: &mut Function) {
        let local = function.locals.push(LocalData { size: self.old_bytes, align: STACK_ALIGNMENT });
        for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if inst.operation == Operation::Window {
                inst.operation = Operation::Local(local);
            }
        }
        let body = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
        let mut builder = Builder::new(function, Block::ENTRY);
        let (window, copy) = both(&mut builder, local);
        for (old, origin) in &self.parameters {
            match *origin {
                Origin::Bound(constant) => constant.store(&mut builder, copy, *old),
                Origin::Passed { offset, size } => {
                    copy_bytes(&mut builder, (window, offset), (copy, *old), size)
                }
            }
        }
        function.blocks[Block::ENTRY].insts.extend(body);
        for block in function.blocks.keys() {
            if matches!(function.blocks[block].terminator, Terminator::Retn(_)) {
                let mut builder = Builder::new(function, block);
                for &(offset, size) in &self.results {
                    copy_bytes(&mut builder, (copy, offset), (window, offset), size);
                }
            }
        }
    }
}

/// The block and the position of each call at which another call's window is yet to be passed or read. Such a call
/// has to stay short and direct.
pub(super) fn delicate_calls(function: &Function) -> FxHashSet<(Block, usize)> {
    // For each pointer into a window, where the window was opened; and for each of those, its last use.
    let mut opened: FxHashMap<Value, (Block, usize)> = FxHashMap::default();
    let mut last_uses: FxHashMap<(Block, usize), usize> = FxHashMap::default();
    let mut leaves_its_block = false;
    for &block in &Cfg::of(function).order {
        let data = &function.blocks[block];
        for (position, inst) in data.insts.iter().enumerate() {
            let mut start = matches!(inst.operation, Operation::Args(_)).then_some((block, position));
            inst.operation.each_operand(|operand| {
                let Some(&args) = opened.get(operand) else { return };
                leaves_its_block |= args.0 != block;
                last_uses.insert(args, position);
                if !matches!(inst.operation, Operation::Load { .. } | Operation::Call { .. }) {
                    start = Some(args);
                }
            });
            opened.extend(inst.results.iter().filter_map(|&result| Some((result, start?))));
        }
        data.terminator.each_operand(|operand| leaves_its_block |= opened.contains_key(operand));
    }
    let spans: Vec<_> = match leaves_its_block {
        true => function.blocks.iter().map(|(block, data)| (block, 0..data.insts.len())).collect(),
        false => last_uses.into_iter().map(|((block, first), last)| (block, first..last + 1)).collect(),
    };
    let positions = spans.into_iter().flat_map(|(block, span)| span.map(move |position| (block, position)));
    let is_delicate = |&(block, position): &(Block, usize)| {
        let inst = &function.blocks[block].insts[position];
        matches!(inst.operation, Operation::Call { callee: Callee::Direct(_), window: None, .. })
            && function.call_signature(inst).is_some_and(|call| call.always_on_belt())
    };
    positions.filter(is_delicate).collect()
}

fn both(builder: &mut Builder, local: Local) -> (Value, Value) {
    (builder.value(Operation::Window, Type::Pointer), builder.value(Operation::Local(local), Type::Pointer))
}

fn copy_bytes(builder: &mut Builder, from: (Value, u32), to: (Value, u32), size: u32) {
    let mut done = 0;
    while done < size {
        let width = widest(size - done);
        let value = builder.load(width, at(from.0, from.1 + done), Access::Plain);
        builder.store(at(to.0, to.1 + done), value, Access::Plain);
        done += width.bytes();
    }
}
