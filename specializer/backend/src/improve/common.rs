//! Shares an op with an equal one in a block that dominates it.
//!
//! A value that lives past a join goes through the scratchpad, which costs as much as a quick op. So a quick
//! op is shared only within what can become one EBB, and a slow one anywhere.

use cranelift_entity::SecondaryMap;
use millsim_members::Member;
use millsim_module::builder::Values;
use millsim_module::cfg::Dominators;
use millsim_module::{Block, Function, Operation, Type, Value};
use rustc_hash::FxHashMap;

use super::{cost, preheader};

/// The least latency of a slow op.
const SLOW: u32 = 3;

pub fn run(function: &mut Function, member: &Member) -> bool {
    let cfg = function.empty_unreachable_blocks();
    if cfg.order.len() == 1 || preheader::catches(function) {
        return false;
    }
    let dominators = Dominators::new(&cfg);
    // The latest of each op, with its operands named by the first value that is known to equal them.
    let mut latest: FxHashMap<(Operation, Type), (Block, Values)> =
        FxHashMap::with_capacity_and_hasher(function.values.len() / 4, Default::default());
    let mut equals: SecondaryMap<Value, Option<Value>> = function.value_table();
    let mut replacements: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut ebbs = cfg.table_of(Block::ENTRY);
    let mut changed = false;
    for &block in &cfg.order {
        ebbs[block] = if let [from] = cfg.predecessors[block][..] { ebbs[from] } else { block };
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain_mut(|inst| {
            inst.operation.each_operand_mut(|value| *value = replacements[*value].unwrap_or(*value));
            let is_free = cost::is_free(&inst.operation);
            if !is_free && !matches!(inst.operation, Operation::Compute { .. } | Operation::Lea(_)) {
                return true;
            }
            let mut key = (inst.operation.clone(), function.ty(inst.results[0]));
            key.0.each_operand_mut(|value| *value = equals[*value].unwrap_or(*value));
            let (home, earlier) = latest.entry(key).or_insert_with(|| (block, inst.results.clone()));
            if *earlier == inst.results {
                return true;
            }
            if !is_free && !dominators.dominates(*home, block) {
                (*home, *earlier) = (block, inst.results.clone());
                return true;
            }
            let is_slow = || cost::latency(function, &inst.operation, member) >= Some(SLOW);
            let shares = !is_free && (ebbs[*home] == ebbs[block] || is_slow());
            for (&result, &same) in inst.results.iter().zip(earlier.iter()) {
                (equals[result], replacements[result]) = (Some(same), shares.then_some(same));
            }
            changed |= shares;
            !shares
        });
        let data = &mut function.blocks[block];
        data.insts = insts;
        data.terminator.each_operand_mut(|value| *value = replacements[*value].unwrap_or(*value));
    }
    changed
}
