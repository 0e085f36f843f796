//! Leaves the graph as the scheduler wants it: each return on an edge of its own, no parameters on a block
//! with one way in, and no inst that nothing needs.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Terminator, Value};

use crate::graph::{Body, Effect, Graph};

pub(super) fn prune(graph: &mut Graph) {
    separate_returns(graph);
    let cfg = graph.cfg();
    forward_arguments(graph, &cfg);
    remove_dead_insts(graph, &cfg);
}

/// A branch to a shared return would cost more than the return itself.
fn separate_returns(graph: &mut Graph) {
    for block in graph.blocks.keys() {
        if !matches!(graph.blocks[block].terminator, Terminator::Br(_) | Terminator::Branch { .. }) {
            continue;
        }
        let mut terminator = std::mem::take(&mut graph.blocks[block].terminator);
        terminator.each_edge_mut(|edge| {
            let target = &graph.blocks[edge.target];
            if let (Terminator::Retn(results), true) = (&target.terminator, target.insts.is_empty()) {
                let passed = |&result: &Value| {
                    let index = target.parameters.iter().position(|&parameter| parameter == result);
                    index.map_or(result, |index| edge.arguments[index])
                };
                let terminator = Terminator::Retn(results.iter().map(passed).collect());
                edge.target = graph.blocks.push(Body { terminator, place: target.place, ..Body::default() });
                edge.arguments.clear();
            }
        });
        graph.blocks[block].terminator = terminator;
    }
}

fn forward_arguments(graph: &mut Graph, cfg: &Cfg) {
    let mut replacement: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut any = false;
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut graph.blocks[block].terminator);
        if any {
            let replace = |&value: &Value| replacement[value].unwrap_or(value);
            for &inst in &graph.blocks[block].insts {
                let inst = &mut graph.insts[inst];
                for op in std::iter::once(&mut inst.op).chain(inst.alternative.as_deref_mut()) {
                    *op = op.map(replace, |&name| name);
                }
            }
            terminator.each_operand_mut(|value| *value = replace(value));
        }
        terminator.each_edge_mut(|edge| {
            if cfg.predecessors[edge.target].len() == 1 && !edge.arguments.is_empty() {
                let parameters = graph.blocks[edge.target].parameters.drain(..);
                parameters.zip(edge.arguments.drain(..)).for_each(|(from, to)| replacement[from] = Some(to));
                any = true;
            }
        });
        graph.blocks[block].terminator = terminator;
    }
}

/// Every use comes after its definition in the order, so one backward pass finds all.
fn remove_dead_insts(graph: &mut Graph, cfg: &Cfg) {
    let mut used: SecondaryMap<Value, bool> = graph.value_table();
    let blocks: &[Block] = &cfg.order;
    for &block in blocks.iter().rev() {
        let body = &mut graph.blocks[block];
        body.terminator.each_operand(|&value| used[value] = true);
        body.insts.reverse();
        body.insts.retain(|&inst| {
            let inst = &graph.insts[inst];
            let needed = inst.effect == Effect::Writes || inst.results.iter().any(|&result| used[result]);
            if needed {
                inst.op.each_operand(|&value| used[value] = true);
            }
            needed
        });
        body.insts.reverse();
    }
}
