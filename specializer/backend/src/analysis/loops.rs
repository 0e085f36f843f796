//! Natural loops. A cycle with several entries is not one, and is treated as straight code.

use cranelift_entity::SecondaryMap;
use millsim_module::Block;
use millsim_module::cfg::{Cfg, Dominators};

/// A loop is named by its header.
pub struct Loops {
    innermost: SecondaryMap<Block, Option<Block>>,
    parent: SecondaryMap<Block, Option<Block>>,
    depth: SecondaryMap<Block, u32>,
    has_inner: SecondaryMap<Block, bool>,
}

impl Loops {
    pub fn of(cfg: &Cfg) -> Self {
        if cfg.has_cycle() {
            return Self::new(cfg, &Dominators::new(cfg));
        }
        Self {
            innermost: SecondaryMap::new(),
            parent: SecondaryMap::new(),
            depth: SecondaryMap::new(),
            has_inner: SecondaryMap::new(),
        }
    }

    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops =
            Self { innermost: cfg.table(), parent: cfg.table(), depth: cfg.table(), has_inner: cfg.table() };
        let mut pending: Vec<Block> = Vec::new();
        // Inner headers come later in the order, so each loop is complete before the one around it.
        for &header in cfg.order.iter().rev().filter(|&&block| cfg.heads_loop(block)) {
            let latches = cfg.predecessors[header].iter().filter(|&&from| dominators.dominates(header, from));
            pending.extend(latches);
            if !pending.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = pending.pop() {
                match loops.around(block).last() {
                    None => {
                        loops.innermost[block] = Some(header);
                        pending.extend(&cfg.predecessors[block]);
                    }
                    Some(inner) if inner != header => {
                        loops.parent[inner] = Some(header);
                        loops.has_inner[header] = true;
                        pending.extend(&cfg.predecessors[inner]);
                    }
                    Some(_) => {}
                }
            }
        }
        for &block in &cfg.order {
            loops.depth[block] = match loops.innermost[block] {
                Some(header) if header != block => loops.depth[header],
                Some(header) => 1 + loops.parent[header].map_or(0, |outer| loops.depth[outer]),
                None => 0,
            };
        }
        loops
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
        let between = self.depth[block].checked_sub(self.depth[header]);
        between.and_then(|steps| self.around(block).nth(steps as usize)) == Some(header)
    }

    /// Whether the edge leaves the innermost loop of `from`.
    pub fn leaves(&self, from: Block, to: Block) -> bool {
        self.innermost[from].is_some_and(|header| !self.contains(header, to))
    }
}
