//! The values that each block needs from above it.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::{Cfg, table_of};
use millsim_module::{Block, Value};

use crate::graph::Graph;

/// Where values are defined, and which other blocks read them.
pub struct Uses {
    defined_in: SecondaryMap<Value, Block>,
    reads: Vec<(Value, Block)>,
}

impl Uses {
    pub fn new(values: usize) -> Self {
        Self { defined_in: table_of(Block::ENTRY, values), reads: Vec::new() }
    }

    /// Constants are left out.
    pub fn of(graph: &Graph, cfg: &Cfg) -> Self {
        let mut uses = Self::new(graph.values.len());
        for &block in &cfg.order {
            let body = &graph.blocks[block];
            let results = body.insts.iter().flat_map(|&inst| &graph.insts[inst].results);
            body.parameters.iter().chain(results).for_each(|&value| uses.define(block, value));
            graph.each_operand(block, |value| {
                if !graph.is_constant(value) {
                    uses.read(block, value);
                }
            });
        }
        uses
    }

    pub fn define(&mut self, block: Block, value: Value) {
        self.defined_in[value] = block;
    }

    /// The value has been defined.
    pub fn read(&mut self, block: Block, value: Value) {
        if self.defined_in[value] != block {
            self.reads.push((value, block));
        }
    }

    /// For each block, in ascending order, the values live on entry. Its own parameters are not among them.
    pub fn live_in(self, cfg: &Cfg) -> SecondaryMap<Block, Vec<Value>> {
        let mut live: SecondaryMap<Block, Vec<Value>> = cfg.table();
        self.all_live(cfg, |block, value| {
            live[block].push(value);
            true
        });
        live
    }

    /// Whether the values that are live along each edge come to no more than `most`. It takes no longer than that.
    pub fn carry_at_most(self, cfg: &Cfg, most: usize) -> bool {
        let mut carried = 0;
        self.all_live(cfg, |block, _| {
            carried += cfg.predecessors[block].len();
            carried <= most
        })
    }

    /// Whether `accept` holds of each value, in ascending order, and each block that it is live into.
    fn all_live(mut self, cfg: &Cfg, mut accept: impl FnMut(Block, Value) -> bool) -> bool {
        self.reads.sort_unstable();
        let mut latest: SecondaryMap<Block, Option<Value>> = cfg.table();
        let mut pending = Vec::new();
        for (value, read_in) in self.reads {
            pending.push(read_in);
            while let Some(block) = pending.pop() {
                if block != self.defined_in[value] && latest[block].replace(value) != Some(value) {
                    if !accept(block, value) {
                        return false;
                    }
                    pending.extend(&cfg.predecessors[block]);
                }
            }
        }
        true
    }
}

/// Whether so many values are too few for [`Uses::carry_at_most`] to be worth asking.
pub fn cannot_exceed(cfg: &Cfg, values: usize, most: usize) -> bool {
    values.saturating_mul(cfg.order.iter().map(|&block| cfg.predecessors[block].len()).sum()) <= most
}
