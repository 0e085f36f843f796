//! The values that each block needs from above it.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::{Cfg, table_of};
use millsim_module::{Block, Value};

use crate::graph::Graph;

/// For each block, in ascending order, the values live on entry: not its own parameters, and no constants.
pub fn live_in(graph: &Graph, cfg: &Cfg) -> SecondaryMap<Block, Vec<Value>> {
    let mut defined_in = table_of(Block::ENTRY, graph.values.len());
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let body = &graph.blocks[block];
        let results = body.insts.iter().flat_map(|&inst| &graph.insts[inst].results);
        body.parameters.iter().chain(results).for_each(|&value| defined_in[value] = block);
        graph.each_operand(block, |value| {
            if defined_in[value] != block && !graph.is_constant(value) {
                uses.push((value, block));
            }
        });
    }
    uses.sort_unstable();
    let mut live: SecondaryMap<Block, Vec<Value>> = cfg.table();
    let mut pending = Vec::new();
    for (value, used_in) in uses {
        pending.push(used_in);
        while let Some(block) = pending.pop() {
            if block != defined_in[value] && live[block].last() != Some(&value) {
                live[block].push(value);
                pending.extend(&cfg.predecessors[block]);
            }
        }
    }
    live
}
