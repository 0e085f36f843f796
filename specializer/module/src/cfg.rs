//! Order, predecessors and dominators of a control-flow graph, whatever its blocks hold.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, BlockData, Function};

pub type Blocks = SmallVec<[Block; 2]>;

/// Facts about the blocks that can be reached from [`Block::ENTRY`].
pub struct Cfg {
    /// Reverse postorder: each block comes before its successors, except along the edges that close loops.
    pub order: Vec<Block>,
    /// One entry for each edge, from reachable blocks only.
    pub predecessors: SecondaryMap<Block, Blocks>,
    rank: SecondaryMap<Block, u32>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn of(function: &Function) -> Self {
        Self::new(|block| function.blocks[block].terminator.successors())
    }

    pub fn new(successors: impl Fn(Block) -> Blocks) -> Self {
        let mut predecessors: SecondaryMap<Block, Blocks> = SecondaryMap::new();
        let mut order = Vec::new();
        let mut stack = vec![(Block::ENTRY, successors(Block::ENTRY))];
        while let Some((block, pending)) = stack.last_mut() {
            let block = *block;
            let Some(next) = pending.pop() else {
                order.push(block);
                stack.pop();
                continue;
            };
            predecessors[next].push(block);
            if predecessors[next].len() == 1 && next != Block::ENTRY {
                stack.push((next, successors(next)));
            }
        }
        order.reverse();
        let mut rank = SecondaryMap::with_default(UNREACHED);
        order.iter().zip(0..).for_each(|(&block, index)| rank[block] = index);
        Self { order, predecessors, rank }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// Whether an edge that closes a loop leads to the block.
    pub fn heads_loop(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.rank(from) >= self.rank(block))
    }

    /// The block's index in [`Self::order`].
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }
}

impl Function {
    /// Leaves nothing in the blocks that cannot be reached, and gives the graph of the others.
    pub fn empty_unreachable_blocks(&mut self) -> Cfg {
        let cfg = Cfg::of(self);
        for (_, data) in self.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
            *data = BlockData { name: data.name.take(), ..BlockData::default() };
        }
        cfg
    }
}

/// The dominator tree, by the iteration of Cooper, Harvey and Kennedy.
pub struct Dominators {
    /// The entry is its own parent.
    parent: SecondaryMap<Block, Option<Block>>,
    /// The numbers that a block's subtree takes in a preorder walk: the first, and how many.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut parent: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        parent[Block::ENTRY] = Some(Block::ENTRY);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                let mut known: Blocks =
                    cfg.predecessors[block].iter().copied().filter(|&from| parent[from].is_some()).collect();
                // Latest first, so that a long chain of predecessors is climbed once and not once for each.
                known.sort_unstable_by_key(|&from| std::cmp::Reverse(cfg.rank(from)));
                let common = known.into_iter().reduce(|mut a, mut b| {
                    while a != b {
                        let later = if cfg.rank(a) > cfg.rank(b) { &mut a } else { &mut b };
                        *later = parent[*later].unwrap_or(Block::ENTRY);
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }
        let above = |block: Block| parent[block].unwrap_or(Block::ENTRY);
        let mut subtree = SecondaryMap::with_default((0, 1));
        for &block in cfg.order[1..].iter().rev() {
            subtree[above(block)].1 += subtree[block].1;
        }
        let mut taken: SecondaryMap<Block, u32> = SecondaryMap::with_default(1);
        for &block in &cfg.order[1..] {
            subtree[block].0 = subtree[above(block)].0 + taken[above(block)];
            taken[above(block)] += subtree[block].1;
        }
        Self { parent, subtree }
    }

    /// The nearest block that every path to `block` passes through first.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block].filter(|_| block != Block::ENTRY)
    }

    /// Whether every path to the reachable block `lower` passes through `upper`, or they are the same.
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        let (first, count) = self.subtree[upper];
        self.parent[upper].is_some() && (first..first + count).contains(&self.subtree[lower].0)
    }
}
