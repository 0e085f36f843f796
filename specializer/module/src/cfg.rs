//! Order, predecessors and dominators of a control-flow graph, whatever its blocks hold.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, BlockData, Function, Terminator};

pub type Blocks = SmallVec<[Block; 4]>;

/// A side table that has its first `length` entries already. Growing one entry by entry costs more than most
/// passes do.
pub fn table<K: EntityRef, V: Clone + Default>(length: usize) -> SecondaryMap<K, V> {
    table_of(V::default(), length)
}

/// The same with a default of its own.
pub fn table_of<K: EntityRef, V: Clone>(default: V, length: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::with_default(default);
    table.resize(length);
    table
}

/// Facts about the blocks that can be reached from [`Block::ENTRY`].
pub struct Cfg {
    /// Reverse postorder: each block comes before its successors, except along the edges that close loops.
    pub order: Vec<Block>,
    /// One entry for each edge, from reachable blocks only.
    pub predecessors: SecondaryMap<Block, Blocks>,
    rank: SecondaryMap<Block, u32>,
    has_cycle: bool,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn of(function: &Function) -> Self {
        Self::of_terminators(function.blocks.len(), |block| &function.blocks[block].terminator)
    }

    /// The graph of `count` blocks that end as a function's do.
    pub fn of_terminators<'a>(count: usize, terminator: impl Fn(Block) -> &'a Terminator) -> Self {
        Self::search(count, |block, targets| terminator(block).each_edge(|edge| targets.push(edge.target)))
    }

    pub fn new(successors: impl Fn(Block) -> Blocks) -> Self {
        Self::search(1, |block, targets| targets.extend(successors(block)))
    }

    /// `count` is a guess at the number of blocks.
    fn search(count: usize, push_successors: impl Fn(Block, &mut Vec<Block>)) -> Self {
        let mut predecessors: SecondaryMap<Block, Blocks> = table(count);
        let mut order = Vec::with_capacity(count);
        // The path from the entry, with where each block's unvisited successors start in `pending`.
        let (mut path, mut pending) = (Vec::with_capacity(count), Vec::with_capacity(count));
        path.push((Block::ENTRY, 0));
        push_successors(Block::ENTRY, &mut pending);
        while let Some(&(block, start)) = path.last() {
            let Some(next) = (pending.len() > start).then(|| pending.pop()).flatten() else {
                order.push(block);
                path.pop();
                continue;
            };
            let ways_in = &mut predecessors[next];
            ways_in.push(block);
            if ways_in.len() == 1 && next != Block::ENTRY {
                path.push((next, pending.len()));
                push_successors(next, &mut pending);
            }
        }
        order.reverse();
        let mut rank = table_of(UNREACHED, count);
        order.iter().zip(0..).for_each(|(&block, index)| rank[block] = index);
        let mut cfg = Self { order, predecessors, rank, has_cycle: false };
        cfg.has_cycle = cfg.order.iter().any(|&block| cfg.heads_loop(block));
        cfg
    }

    /// A side table with an entry for each block.
    pub fn table<V: Clone + Default>(&self) -> SecondaryMap<Block, V> {
        self.table_of(V::default())
    }

    pub fn table_of<V: Clone>(&self, default: V) -> SecondaryMap<Block, V> {
        table_of(default, self.rank.values().len())
    }

    pub fn has_cycle(&self) -> bool {
        self.has_cycle
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// Whether an edge that closes a loop leads to the block.
    #[inline]
    pub fn heads_loop(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.rank(from) >= self.rank(block))
    }

    /// The block's index in [`Self::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }
}

impl Function {
    /// Leaves nothing in the blocks that cannot be reached, and gives the graph of the others.
    pub fn empty_unreachable_blocks(&mut self) -> Cfg {
        let cfg = Cfg::of(self);
        for (_, data) in self.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
            let is_empty = data.insts.is_empty() && data.parameters.is_empty() && data.place.is_none();
            if !(is_empty && matches!(data.terminator, Terminator::Trap)) {
                *data = BlockData { name: data.name.take(), ..BlockData::default() };
            }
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
        let mut parent: SecondaryMap<Block, Option<Block>> = cfg.table();
        parent[Block::ENTRY] = Some(Block::ENTRY);
        let mut changed = true;
        let mut known: Vec<Block> = Vec::new();
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                if let [only] = cfg.predecessors[block][..] {
                    parent[block] = Some(only);
                    continue;
                }
                known.clear();
                known.extend(cfg.predecessors[block].iter().filter(|&&from| parent[from].is_some()));
                // Latest first, so that a long chain of predecessors is climbed once and not once for each.
                known.sort_unstable_by_key(|&from| std::cmp::Reverse(cfg.rank(from)));
                let common = known.iter().copied().reduce(|mut a, mut b| {
                    while a != b {
                        let later = if cfg.rank(a) > cfg.rank(b) { &mut a } else { &mut b };
                        *later = parent[*later].unwrap_or(Block::ENTRY);
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
            // Without a cycle, every predecessor was final when it was read.
            changed &= cfg.has_cycle();
        }
        let above = |block: Block| parent[block].unwrap_or(Block::ENTRY);
        let mut subtree = cfg.table_of((0, 1));
        for &block in cfg.order[1..].iter().rev() {
            subtree[above(block)].1 += subtree[block].1;
        }
        let mut taken: SecondaryMap<Block, u32> = cfg.table_of(1);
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
