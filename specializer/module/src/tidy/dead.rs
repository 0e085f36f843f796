//! Ops, parameters, ganged conditions and locals that nothing needs.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::parameters::Arguments;
use crate::cfg::Cfg;
use crate::{Block, Function, Inst, Local, Operation, Terminator, Value};

pub(super) fn remove(function: &mut Function, cfg: &Cfg) {
    let (live, wasteful) = live_values(function, cfg);
    let has_dead_parameter = |function: &Function, block: Block| {
        function.blocks[block].parameters.iter().any(|&parameter| !live[parameter])
    };
    let shortened = wasteful.iter().filter(|&&block| has_dead_parameter(function, block));
    let mut sources: Vec<Block> = shortened.flat_map(|&block| &cfg.predecessors[block]).copied().collect();
    sources.sort_unstable();
    sources.dedup();
    for block in sources {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        terminator.each_edge_mut(|edge| {
            let mut parameters = function.blocks[edge.target].parameters.iter();
            edge.arguments.retain(|_| parameters.next().is_some_and(|&parameter| live[parameter]));
        });
        function.blocks[block].terminator = terminator;
    }
    for &block in &wasteful {
        let data = &mut function.blocks[block];
        data.parameters.retain(|&parameter| live[parameter]);
        data.insts
            .retain(|inst| inst.operation.has_effect() || inst.results.iter().any(|&result| live[result]));
        for inst in &mut data.insts {
            if let Operation::Compute { condition: condition @ Some(_), .. } = &mut inst.operation
                && !live[inst.results[1]]
            {
                inst.results.pop();
                *condition = None;
            }
        }
    }
}

/// Marks from the effects backward, so that values which only feed each other round a loop are dead too.
/// Gives also the blocks that have something to remove.
///
/// One walk against the order meets every use before its definition, but for an argument that goes round a
/// loop. Only what such an argument needs is followed value by value.
fn live_values(function: &Function, cfg: &Cfg) -> (SecondaryMap<Value, bool>, Vec<Block>) {
    let mut live: SecondaryMap<Value, bool> = function.value_table();
    let (mut wasteful, mut back_edges) = (Vec::new(), Vec::new());
    // The ops that the walk found no use for.
    let mut unused: Vec<&Inst> = Vec::new();
    function.parameters().iter().for_each(|&parameter| live[parameter] = true);
    for &block in cfg.order.iter().rev() {
        let data = &function.blocks[block];
        data.terminator.each_own_operand(|&value| live[value] = true);
        if let Terminator::Catch { handler, .. } = &data.terminator {
            function.blocks[handler.target].parameters.iter().for_each(|&value| live[value] = true);
        }
        data.terminator.each_edge(|edge| {
            if edge.arguments.is_empty() {
                return;
            }
            let passed = edge.arguments.iter().zip(&function.blocks[edge.target].parameters);
            if cfg.rank(edge.target) <= cfg.rank(block) {
                back_edges.extend(passed);
            } else {
                passed.for_each(|(&argument, &parameter)| live[argument] |= live[parameter]);
            }
        });
        let mut is_doubtful = false;
        for inst in data.insts.iter().rev() {
            if inst.operation.has_effect() || inst.results.iter().any(|&result| live[result]) {
                inst.operation.each_operand(|&value| live[value] = true);
                is_doubtful |= is_wasteful(inst, &live);
            } else {
                unused.push(inst);
                is_doubtful = true;
            }
        }
        if is_doubtful || data.parameters.iter().any(|&parameter| !live[parameter]) {
            wasteful.push(block);
        }
    }
    let late = back_edges.into_iter().filter(|&(&argument, &parameter)| live[parameter] && !live[argument]);
    let mut pending: Vec<Value> = late.map(|(&argument, _)| argument).collect();
    if !pending.is_empty() {
        let arguments = Arguments::new(function, cfg);
        let mut makers: SecondaryMap<Value, Option<&Operation>> = function.value_table();
        for inst in unused {
            inst.results.iter().for_each(|&result| makers[result] = Some(&inst.operation));
        }
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut live[value], true) {
                pending.extend(arguments.of(value));
                makers[value].inspect(|operation| operation.each_operand(|&operand| pending.push(operand)));
            }
        }
    }
    wasteful.retain(|&block| {
        let data = &function.blocks[block];
        data.parameters.iter().any(|&parameter| !live[parameter])
            || data.insts.iter().any(|inst| is_wasteful(inst, &live))
    });
    (live, wasteful)
}

/// Whether the op, or the condition that is ganged with it, can go.
fn is_wasteful(inst: &Inst, live: &SecondaryMap<Value, bool>) -> bool {
    !inst.operation.has_effect()
        && inst.results.last().is_none_or(|&last| !live[last])
        && (matches!(inst.operation, Operation::Compute { condition: Some(_), .. })
            || inst.results.iter().all(|&result| !live[result]))
}

/// The locals that stay keep their order, and so their order in the frame.
pub(super) fn remove_locals(function: &mut Function) {
    if function.locals.is_empty() {
        return;
    }
    let insts = function.blocks.values_mut().flat_map(|block| &mut block.insts);
    let mut uses: Vec<&mut Local> = insts
        .filter_map(|inst| if let Operation::Local(local) = &mut inst.operation { Some(local) } else { None })
        .collect();
    let mut used: SecondaryMap<Local, bool> = SecondaryMap::new();
    uses.iter().for_each(|local| used[**local] = true);
    let mut kept = PrimaryMap::new();
    let renumbered: PrimaryMap<Local, Option<Local>> =
        function.locals.iter().map(|(local, &data)| used[local].then(|| kept.push(data))).collect();
    uses.iter_mut().for_each(|local| **local = renumbered[**local].unwrap_or(**local));
    function.locals = kept;
}
