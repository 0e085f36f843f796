//! Moves computation down into the side of a branch that alone wants it.
//!
//! The other side is spared its slots and its room on the belt. Where those are free, the scheduler lifts it
//! again. Nothing moves past a join, whose list would have to carry the operands.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::{Cfg, Dominators};
use millsim_module::{Block, Function, Inst, Operation, Terminator, Value};

/// How far up the dominator tree one question is followed. This keeps the time linear.
const REACH: usize = 24;

/// Where the readers of a value are, as far as they have been seen.
#[derive(Clone, Copy, Default)]
enum Readers {
    #[default]
    None,
    /// In blocks that this one dominates.
    Under(Block),
    FarApart,
}

pub fn run(function: &mut Function) {
    let cfg = function.empty_unreachable_blocks();
    let tree = Tree { dominators: Dominators::new(&cfg), cfg: &cfg };
    let mut readers: SecondaryMap<Value, Readers> = SecondaryMap::with_capacity(function.values.len());
    let mut arriving: SecondaryMap<Block, Vec<Inst>> = SecondaryMap::new();
    for &block in cfg.order.iter().rev() {
        let data = &mut function.blocks[block];
        data.terminator.each_operand(|&value| readers[value] = tree.meet(readers[value], block));
        let branches = matches!(data.terminator, Terminator::Branch { .. });
        let mut staying = Vec::with_capacity(data.insts.len());
        while let Some(inst) = data.insts.pop() {
            let home = match (&inst.operation, &inst.results[..]) {
                (Operation::Compute { .. } | Operation::Lea(_) | Operation::Pick { .. }, &[result])
                    if branches =>
                {
                    tree.lowest_side(block, readers[result])
                }
                _ => block,
            };
            inst.operation.each_operand(|&value| readers[value] = tree.meet(readers[value], home));
            if home == block { staying.push(inst) } else { arriving[home].push(inst) }
        }
        data.insts.extend(staying.into_iter().rev());
    }
    for (block, insts) in arriving.iter_mut().filter(|(_, insts)| !insts.is_empty()) {
        function.blocks[block].insts.splice(..0, insts.drain(..).rev());
    }
}

struct Tree<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
}

impl Tree<'_> {
    fn meet(&self, readers: Readers, mut block: Block) -> Readers {
        let mut other = match readers {
            Readers::None => block,
            Readers::Under(other) => other,
            Readers::FarApart => return readers,
        };
        for _ in 0..REACH {
            if other == block {
                return Readers::Under(block);
            }
            let later = if self.cfg.rank(other) > self.cfg.rank(block) { &mut other } else { &mut block };
            *later = self.dominators.parent(*later).unwrap_or(Block::ENTRY);
        }
        Readers::FarApart
    }

    /// The lowest block that hangs from `top` without a join between, and that all the readers are under.
    fn lowest_side(&self, top: Block, readers: Readers) -> Block {
        let Readers::Under(mut block) = readers else { return top };
        let mut lowest = block;
        for _ in 0..REACH {
            let Some(parent) = self.dominators.parent(block).filter(|_| block != top) else { return lowest };
            if self.cfg.predecessors[block].len() != 1 {
                lowest = parent;
            }
            block = parent;
        }
        top
    }
}
