//! Ops, parameters, ganged conditions and locals that nothing needs.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::parameters;
use crate::cfg::Cfg;
use crate::{Block, Function, Local, Operation, Terminator, Value};

pub(super) fn remove(function: &mut Function, cfg: &Cfg) -> bool {
    let live = live_values(function, cfg);
    let mut changed = false;
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        terminator.each_edge_mut(|edge| {
            let mut parameters = function.blocks[edge.target].parameters.iter();
            edge.arguments.retain(|_| parameters.next().is_some_and(|&parameter| live[parameter]));
        });
        function.blocks[block].terminator = terminator;
    }
    for data in function.blocks.values_mut() {
        let before = data.parameters.len() + data.insts.len();
        data.parameters.retain(|&parameter| live[parameter]);
        data.insts
            .retain(|inst| inst.operation.has_effect() || inst.results.iter().any(|&result| live[result]));
        changed |= data.parameters.len() + data.insts.len() != before;
        for inst in &mut data.insts {
            if let Operation::Compute { condition: condition @ Some(_), .. } = &mut inst.operation
                && !live[inst.results[1]]
            {
                inst.results.pop();
                (*condition, changed) = (None, true);
            }
        }
    }
    changed
}

/// Marks from the effects backward, so that values which only feed each other round a loop are dead too.
fn live_values(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let arguments = parameters::arguments(function, cfg);
    let mut makers: SecondaryMap<Value, Option<&Operation>> =
        SecondaryMap::with_capacity(function.values.len());
    let mut pending = function.blocks[Block::ENTRY].parameters.clone();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for inst in &data.insts {
            match inst.operation.has_effect() {
                true => inst.operation.each_operand(|&value| pending.push(value)),
                false => inst.results.iter().for_each(|&result| makers[result] = Some(&inst.operation)),
            }
        }
        data.terminator.each_own_operand(|&value| pending.push(value));
        if let Terminator::Catch { handler, .. } = &data.terminator {
            pending.extend(&function.blocks[handler.target].parameters);
        }
    }
    let mut live = SecondaryMap::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            pending.extend(&arguments[value]);
            makers[value].inspect(|operation| operation.each_operand(|&operand| pending.push(operand)));
        }
    }
    live
}

/// The locals that stay keep their order, and so their order in the frame.
pub(super) fn remove_locals(function: &mut Function) {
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
