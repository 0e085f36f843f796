//! Natural loops. A cycle with several entries is not one, and is treated as straight code.

use cranelift_entity::SecondaryMap;
use millsim_module::Block;
use millsim_module::cfg::{Cfg, Dominators};

/// A loop is named by its header.
#[derive(Default)]
pub struct Loops {
    innermost: SecondaryMap<Block, Option<Block>>,
    parent: SecondaryMap<Block, Option<Block>>,
    has_inner: SecondaryMap<Block, bool>,
    /// How many blocks a loop has, with those of the loops inside it.
    size: SecondaryMap<Block, u32>,
    /// The blocks of a loop have consecutive numbers, from its header's on. Those of no loop have 0.
    number: SecondaryMap<Block, u32>,
}

impl Loops {
    pub fn of(cfg: &Cfg) -> Self {
        if cfg.has_cycle() { Self::new(cfg, &Dominators::new(cfg)) } else { Self::default() }
    }

    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let (innermost, parent, has_inner) = (cfg.table(), cfg.table(), cfg.table());
        let mut loops = Self { innermost, parent, has_inner, size: cfg.table(), number: cfg.table() };
        // From a block toward the header of the outermost loop so far that holds it.
        let mut outward: SecondaryMap<Block, Option<Block>> = cfg.table();
        let mut pending: Vec<Block> = Vec::new();
        // Inner headers come later in the order, so each loop is complete before the one around it.
        for &header in cfg.order.iter().rev().filter(|&&block| cfg.heads_loop(block)) {
            let latches = cfg.predecessors[header].iter().filter(|&&from| dominators.dominates(header, from));
            pending.extend(latches);
            if !pending.is_empty() {
                (loops.innermost[header], loops.size[header]) = (Some(header), 1);
            }
            while let Some(block) = pending.pop().map(|block| outermost(&mut outward, block)) {
                if block == header {
                    continue;
                } else if loops.is_header(block) {
                    (loops.parent[block], loops.has_inner[header]) = (Some(header), true);
                } else {
                    loops.innermost[block] = Some(header);
                }
                loops.size[header] += loops.size[block].max(1);
                outward[block] = Some(header);
                pending.extend(&cfg.predecessors[block]);
            }
        }
        loops.number_blocks(cfg);
        loops
    }

    fn number_blocks(&mut self, cfg: &Cfg) {
        let (mut next_outside, mut next_inside) = (1, cfg.table::<u32>());
        for &block in cfg.order.iter().filter(|&&block| self.innermost[block].is_some()) {
            let holder = self.around(block).find(|&header| header != block);
            let next = holder.map_or(&mut next_outside, |header| &mut next_inside[header]);
            self.number[block] = std::mem::replace(next, *next + self.size[block].max(1));
            next_inside[block] = self.number[block] + 1;
        }
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost[block] == Some(block)
    }

    pub fn has_inner(&self, header: Block) -> bool {
        self.has_inner[header]
    }

    /// The loops that hold `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        std::iter::successors(self.innermost[block], |&header| self.parent[header])
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        (self.number[header]..self.number[header] + self.size[header]).contains(&self.number[block])
    }

    pub fn block_count(&self, header: Block) -> usize {
        self.size[header] as usize
    }

    /// Whether the edge leaves the innermost loop of `from`.
    pub fn leaves(&self, from: Block, to: Block) -> bool {
        self.innermost[from].is_some_and(|header| !self.contains(header, to))
    }
}

/// Halves the path on the way, so that a deep nest is not climbed again and again.
fn outermost(outward: &mut SecondaryMap<Block, Option<Block>>, mut block: Block) -> Block {
    while let Some(next) = outward[block] {
        let beyond = outward[next].unwrap_or(next);
        (outward[block], block) = (Some(beyond), beyond);
    }
    block
}
