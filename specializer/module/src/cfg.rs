//! Order, predecessors and dominators of a control-flow graph, whatever its blocks hold.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

pub use crate::graph::Blocks;
pub use crate::tables::{table, table_of};
use crate::{Block, BlockData, Function, Terminator};

/// Facts about the blocks that can be reached from [`Block::ENTRY`].
pub struct Cfg {
    /// Reverse postorder: each block comes before its successors, except along the edges that close loops.
    pub order: Vec<Block>,
    /// One entry for each edge, from reachable blocks only. The first is the one that the search came by.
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

/// The dominator tree, by the method of Lengauer and Tarjan, which is quick on a graph of any shape.
pub struct Dominators {
    /// The entry is its own parent.
    parent: SecondaryMap<Block, Option<Block>>,
    /// The numbers that a block's subtree takes in a preorder walk: the first, and how many.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let searched_from = |block: Block| cfg.predecessors[block][0];
        let visited = preorder(cfg, searched_from);
        let mut blocks = vec![Block::ENTRY; cfg.order.len()];
        cfg.order.iter().for_each(|&block| blocks[visited[block].0 as usize] = block);

        let mut forest = Forest::new(blocks.len());
        // For each block, its dominator or an earlier block with the same one.
        let mut above = vec![0; blocks.len()];
        let mut waiting: Vec<SmallVec<[u32; 4]>> = vec![SmallVec::new(); blocks.len()];
        for (number, &block) in blocks.iter().enumerate().skip(1).rev() {
            for &from in &cfg.predecessors[block] {
                let least = forest.least(visited[from].0 as usize);
                forest.semi[number] = forest.semi[number].min(forest.semi[least]);
            }
            waiting[forest.semi[number]].push(number as u32);
            let parent = visited[searched_from(block)].0 as usize;
            forest.ancestor[number] = parent;
            for lower in std::mem::take(&mut waiting[parent]).into_iter().map(|lower| lower as usize) {
                let least = forest.least(lower);
                above[lower] = if forest.semi[least] < parent { least } else { parent };
            }
        }
        let mut parent: SecondaryMap<Block, Option<Block>> = cfg.table();
        for (number, &block) in blocks.iter().enumerate() {
            if above[number] != forest.semi[number] {
                above[number] = above[above[number]];
            }
            parent[block] = Some(blocks[above[number]]);
        }
        let subtree = preorder(cfg, |block| parent[block].unwrap_or(Block::ENTRY));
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

/// Numbers a tree whose parents come before their children in the order, and gives each block's number and the size
/// of its subtree. Of two children the later goes first, as it did in the search.
fn preorder(cfg: &Cfg, parent: impl Fn(Block) -> Block) -> SecondaryMap<Block, (u32, u32)> {
    let mut subtree = cfg.table_of((0, 1));
    for &block in cfg.order[1..].iter().rev() {
        let (size, before) = (subtree[block].1, subtree[parent(block)].1);
        subtree[block].0 = before;
        subtree[parent(block)].1 += size;
    }
    for &block in &cfg.order[1..] {
        subtree[block].0 += subtree[parent(block)].0;
    }
    subtree
}

/// The part of the search tree that has been dealt with. Blocks go by their numbers in the search.
struct Forest {
    /// The earliest block with a path to this one that passes only later ones.
    semi: Vec<usize>,
    /// A root is its own.
    ancestor: Vec<usize>,
    /// The block with the least `semi` from this one up to its ancestor, which does not count.
    best: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    fn new(count: usize) -> Self {
        let [semi, ancestor, best] = [(); 3].map(|()| (0..count).collect());
        Self { semi, ancestor, best, path: Vec::new() }
    }

    /// The block with the least `semi` on the way up from `block`, short of the root. The way is then one step.
    fn least(&mut self, block: usize) -> usize {
        let mut top = block;
        while self.ancestor[self.ancestor[top]] != self.ancestor[top] {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(lower) = self.path.pop() {
            let upper = self.ancestor[lower];
            if self.semi[self.best[upper]] < self.semi[self.best[lower]] {
                self.best[lower] = self.best[upper];
            }
            self.ancestor[lower] = self.ancestor[upper];
        }
        self.best[block]
    }
}
