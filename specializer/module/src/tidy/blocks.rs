//! Joins blocks that always run one after the other, and leads edges past empty ones.
//!
//! The target of a `Jump` or a `Catch` handler is never touched: only one edge leads there, and it is not
//! one that is followed here.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::{Block, Edge, Function, Terminator, Value};

pub(super) fn merge(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in &cfg.order {
        while let Terminator::Br(edge) = &function.blocks[block].terminator
            && let next = edge.target
            && cfg.predecessors[next].len() == 1
            && edge.arguments.is_empty()
        {
            let absorbed = std::mem::take(&mut function.blocks[next]);
            let data = &mut function.blocks[block];
            data.insts.extend(absorbed.insts);
            (data.terminator, data.place, changed) = (absorbed.terminator, absorbed.place, true);
        }
    }
    changed
}

pub(super) fn skip_empty(function: &mut Function, cfg: &Cfg) -> bool {
    // Without its header, an outer loop would become a second way round the inner one.
    let is_passable = |&block: &Block| {
        let data = &function.blocks[block];
        data.insts.is_empty() && matches!(data.terminator, Terminator::Br(_)) && !cfg.heads_loop(block)
    };
    let empty: Vec<Block> = cfg.order[1..].iter().copied().filter(is_passable).collect();
    if empty.is_empty() {
        return false;
    }
    let mut stays = cfg.table_of(true);
    empty.iter().for_each(|&block| stays[block] = false);
    keep_needed(function, &empty, &mut stays);
    let mut changed = false;
    // Later blocks first, so that one step takes an edge past a whole chain.
    for &block in cfg.order.iter().rev() {
        let mut all_stay = true;
        function.blocks[block].terminator.each_edge(|edge| all_stay &= stays[edge.target]);
        if all_stay {
            continue;
        }
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut shorten = |edge: &mut Edge| {
            if let Some(shorter) = beyond(function, edge).filter(|_| !stays[edge.target]) {
                changed |= shorter.target != edge.target;
                *edge = shorter;
            }
        };
        match &mut terminator {
            Terminator::Jump { .. } => {}
            Terminator::Catch { next, .. } => shorten(next),
            other => other.each_edge_mut(shorten),
        }
        function.blocks[block].terminator = terminator;
    }
    changed
}

/// The edge that goes straight to where `edge`'s target leads, if that block does nothing else.
fn beyond(function: &Function, edge: &Edge) -> Option<Edge> {
    /// Every edge that skips the block gets a copy of its list.
    const LONGEST_LIST: usize = 32;
    let data = &function.blocks[edge.target];
    let Terminator::Br(onward) = &data.terminator else { return None };
    if !data.insts.is_empty() || onward.arguments.len() > LONGEST_LIST {
        return None;
    }
    let arguments = onward.arguments.iter().map(|argument| {
        let position = data.parameters.iter().position(|parameter| parameter == argument);
        position.map_or(*argument, |position| edge.arguments[position])
    });
    Some(Edge { target: onward.target, arguments: arguments.collect(), weight: edge.weight })
}

/// Marks those of `blocks` with a parameter that another block reads.
fn keep_needed(function: &Function, blocks: &[Block], needed: &mut SecondaryMap<Block, bool>) {
    if blocks.iter().all(|&block| function.blocks[block].parameters.is_empty()) {
        return;
    }
    let mut homes: SecondaryMap<Value, Option<Block>> = function.value_table();
    for &block in blocks {
        function.blocks[block].parameters.iter().for_each(|&parameter| homes[parameter] = Some(block));
    }
    for (block, data) in &function.blocks {
        let mut read = |value: &Value| {
            if let Some(home) = homes[*value].filter(|&home| home != block) {
                needed[home] = true;
            }
        };
        data.insts.iter().for_each(|inst| inst.operation.each_operand(&mut read));
        data.terminator.each_operand(read);
    }
}
