//! How often each block is expected to run, for one call of its function.

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Terminator};
use smallvec::SmallVec;

use super::loops::Loops;

/// How many times a loop is taken to run.
pub const TRIPS: f32 = 12.0;
/// Keeps deep nests of loops finite.
const CEILING: f32 = 1e20;

/// The chance of each edge, from the weights.
#[inline]
pub fn chances(terminator: &Terminator) -> SmallVec<[(Block, f32); 2]> {
    let mut edges: SmallVec<[(Block, f32); 2]> = SmallVec::new();
    terminator.each_edge(|edge| edges.push((edge.target, edge.weight.unwrap_or(1).max(1) as f32)));
    let total: f32 = edges.iter().map(|&(_, weight)| weight).sum();
    edges.iter_mut().for_each(|(_, weight)| *weight /= total);
    edges
}

/// The weight that stands for a chance.
pub fn weight(chance: f32) -> u32 {
    1 + (chance * 65536.0) as u32
}

pub fn estimate<'a>(
    cfg: &Cfg,
    loops: &Loops,
    terminator: impl Fn(Block) -> &'a Terminator,
) -> SecondaryMap<Block, f32> {
    let mut frequency = cfg.table::<f32>();
    frequency[Block::ENTRY] = 1.0;
    for &block in &cfg.order {
        if loops.is_header(block) {
            frequency[block] = CEILING.min(frequency[block] * TRIPS);
        }
        for (target, chance) in chances(terminator(block)) {
            if cfg.rank(target) > cfg.rank(block) {
                frequency[target] += frequency[block] * chance;
            }
        }
    }
    frequency
}
