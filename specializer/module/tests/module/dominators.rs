//! The dominator tree, against the definition.

use cranelift_entity::EntityRef;
use millsim_module::Block;
use millsim_module::cfg::{Blocks, Cfg, Dominators};

#[test]
fn a_block_dominates_those_that_cannot_be_reached_without_it() {
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for _ in 0..2000 {
        let count = 2 + below(20);
        let edges: Vec<Blocks> =
            (0..count).map(|_| (0..=below(3)).map(|_| Block::new(below(count))).collect()).collect();
        let cfg = Cfg::new(|block| edges[block.index()].clone());
        let dominators = Dominators::new(&cfg);
        for &upper in &cfg.order {
            let cut =
                Cfg::new(|block| if block == upper { Blocks::new() } else { edges[block.index()].clone() });
            for &lower in &cfg.order {
                let expected = lower == upper || !cut.is_reachable(lower);
                assert_eq!(dominators.dominates(upper, lower), expected, "{upper} over {lower} in {edges:?}");
            }
        }
    }
}
