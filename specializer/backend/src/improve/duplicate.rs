//! Tail duplication: gives a busy edge its own copy of the join that it leads to.
//!
//! An EBB ends at a join, where everything in flight has to land. With the copy it runs on, and the ops of
//! the tail can overlap those before. The copy takes in all the blocks that hang from the join alone, so that
//! no new join is made.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Function, Terminator, Value};
use rustc_hash::FxHashMap;

use super::cost::size;
use super::{preheader, repair};
use crate::analysis::frequency;
use crate::analysis::loops::Loops;

/// The most ops in one copy.
const LONGEST_TAIL: usize = 40;
/// A tail this short is hardly larger than the branch to it.
const TINY_TAIL: usize = 3;
/// The share of its size that a function may grow by, and the ops that even the smallest may.
const GROWTH: (f32, usize) = (0.2, 12);
/// An edge gets a copy only if it is taken this often for each op copied, in a call of its function.
const WORTH: f32 = 0.06;

pub fn run(function: &mut Function) -> bool {
    let cfg = function.empty_unreachable_blocks();
    if preheader::catches(function) {
        return false;
    }
    let loops = Loops::of(&cfg);
    let often = frequency::estimate(&cfg, &loops, |block| &function.blocks[block].terminator);
    let mut candidates = Vec::new();
    for &join in
        cfg.order.iter().filter(|&&block| cfg.predecessors[block].len() > 1 && !cfg.heads_loop(block))
    {
        let Some((blocks, size)) = tail(function, &cfg, join) else { continue };
        for &from in &cfg.predecessors[join] {
            let chances = frequency::chances(&function.blocks[from].terminator);
            let taken = chances
                .iter()
                .find(|&&(target, _)| target == join)
                .map_or(0.0, |&(_, chance)| often[from] * chance);
            let is_busy = taken >= WORTH * size as f32 && taken >= often[join] / 5.0;
            if is_busy || (size <= TINY_TAIL && taken >= often[join] / 50.0) {
                candidates.push((taken / size as f32, from, blocks.clone(), size));
            }
        }
    }
    if !repair::is_affordable(function, &cfg, candidates.iter().flat_map(|candidate| &candidate.2).copied()) {
        return false;
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let whole: usize = cfg.order.iter().map(|&block| size(&function.blocks[block])).sum();
    let mut budget = GROWTH.1 + (whole as f32 * GROWTH.0) as usize;
    let mut ways_in: SecondaryMap<Block, usize> = cfg.table();
    cfg.order.iter().for_each(|&block| ways_in[block] = cfg.predecessors[block].len());
    let mut originals = SecondaryMap::new();
    let mut changed = false;
    for (_, from, blocks, size) in candidates {
        if ways_in[blocks[0]] > 1 && size <= budget {
            budget -= size;
            ways_in[blocks[0]] -= 1;
            let copy = copy(function, &blocks, &mut originals, &mut ways_in);
            let mut replacement = Some(copy);
            function.blocks[from].terminator.each_edge_mut(|edge| {
                edge.target = replacement.take_if(|_| edge.target == blocks[0]).unwrap_or(edge.target);
            });
            changed = true;
        }
    }
    if changed {
        repair::single_assignment(function, &originals);
    }
    changed
}

/// A join and the blocks that hang from it, if they are few and may be copied.
fn tail(function: &Function, cfg: &Cfg, join: Block) -> Option<(Vec<Block>, usize)> {
    let (mut blocks, mut total) = (vec![join], 0);
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        let data = &function.blocks[block];
        total += size(data);
        if total > LONGEST_TAIL || matches!(data.terminator, Terminator::Jump { .. }) {
            return None;
        }
        blocks.extend(
            data.terminator.successors().into_iter().filter(|&target| cfg.predecessors[target].len() == 1),
        );
        next += 1;
    }
    Some((blocks, total))
}

/// Gives the copy of the first block. Its operands are left as they are, for [`repair`] to sort out.
fn copy(
    function: &mut Function,
    blocks: &[Block],
    originals: &mut SecondaryMap<Value, Option<Value>>,
    ways_in: &mut SecondaryMap<Block, usize>,
) -> Block {
    let copies: FxHashMap<Block, Block> =
        blocks.iter().map(|&block| (block, function.add_block(&[]))).collect();
    for &block in blocks {
        let mut data = function.blocks[block].clone();
        for value in
            data.parameters.iter_mut().chain(data.insts.iter_mut().flat_map(|inst| &mut inst.results))
        {
            let original = *value;
            *value = function.values.push(function.values[original].clone());
            (originals[original], originals[*value]) = (Some(original), Some(original));
        }
        data.terminator.each_edge_mut(|edge| {
            edge.target = copies.get(&edge.target).copied().unwrap_or(edge.target);
            ways_in[edge.target] += 1;
        });
        function.blocks[copies[&block]] = data;
    }
    copies[&blocks[0]]
}
