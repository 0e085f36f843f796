//! Restores single assignment after code has been copied.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, BlockData, Function, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::liveness::{self, Uses};

/// The most arguments that a repair may add to edges.
const MOST_ARGUMENTS: usize = 1 << 20;

fn definitions(data: &BlockData) -> impl Iterator<Item = Value> {
    data.parameters.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)).copied()
}

/// Whether these blocks can be copied. Many values that live across many joins would each get a parameter at each.
pub fn is_affordable(function: &Function, cfg: &Cfg, blocks: impl Iterator<Item = Block>) -> bool {
    let copied: FxHashSet<Value> = blocks.flat_map(|block| definitions(&function.blocks[block])).collect();
    if liveness::cannot_exceed(cfg, copied.len(), MOST_ARGUMENTS) {
        return true;
    }
    let mut uses = Uses::new(function.values.len());
    for &block in &cfg.order {
        let data = &function.blocks[block];
        definitions(data).for_each(|value| uses.define(block, value));
        let mut read = |value: &Value| {
            if copied.contains(value) {
                uses.read(block, *value);
            }
        };
        data.insts.iter().for_each(|inst| inst.operation.each_operand(&mut read));
        data.terminator.each_operand(read);
    }
    uses.carry_at_most(cfg, MOST_ARGUMENTS)
}

/// `originals` leads from each copy of a value, and from the value itself, to that value. Every operand still
/// names the original, and is made to name whichever version reaches it. A join where a version is live gets a
/// parameter for it; `tidy` removes those that turn out to be needless.
pub fn single_assignment(function: &mut Function, originals: &SecondaryMap<Value, Option<Value>>) {
    let cfg = function.empty_unreachable_blocks();
    // The version that each block defines, and later the one that it receives.
    let mut defined: FxHashMap<(Block, Value), Value> = FxHashMap::default();
    let mut wanted: Vec<(Block, Value)> = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        defined.extend(definitions(data).filter_map(|value| Some(((block, originals[value]?), value))));
        let mut want = |&value: &Value| {
            if originals[value].is_some() && !defined.contains_key(&(block, value)) {
                wanted.push((block, value));
            }
        };
        data.insts.iter().for_each(|inst| inst.operation.each_operand(&mut want));
        data.terminator.each_operand(want);
    }

    let mut live: SecondaryMap<Block, Vec<Value>> = cfg.table();
    let mut seen = FxHashSet::with_capacity_and_hasher(2 * wanted.len(), Default::default());
    while let Some((block, value)) = wanted.pop() {
        if !defined.contains_key(&(block, value)) && seen.insert((block, value)) {
            live[block].push(value);
            wanted.extend(cfg.predecessors[block].iter().map(|&from| (from, value)));
        }
    }

    defined.reserve(seen.len());
    for &block in &cfg.order {
        for &value in &live[block] {
            let version = match cfg.predecessors[block][..] {
                [from] => defined[&(from, value)],
                _ => {
                    let parameter = function.values.push(function.values[value].clone());
                    function.blocks[block].parameters.push(parameter);
                    parameter
                }
            };
            defined.insert((block, value), version);
        }
        let data = &mut function.blocks[block];
        data.terminator.each_edge_mut(|edge| {
            if cfg.predecessors[edge.target].len() > 1 {
                edge.arguments.extend_from_slice(&live[edge.target]);
            }
        });
        let mut rename = |value: &mut Value| {
            *value = originals[*value].map_or(*value, |original| defined[&(block, original)])
        };
        data.insts.iter_mut().for_each(|inst| inst.operation.each_operand_mut(&mut rename));
        data.terminator.each_operand_mut(rename);
    }
}
