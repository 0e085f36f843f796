//! Clean-up that helps on every member: after importing, and again after emulation.
//!
//! A value keeps its None or NaR exactly, so `add x, 0` becomes `x` but `and x, 0` stays. No rewrite brings
//! in a shape that the function did not have, or an op that a valid member could lack at that shape. Values
//! and blocks keep their numbers.

mod addresses;
mod blocks;
mod branches;
mod dead;
mod fold;
mod identities;
mod parameters;
mod powers;
mod predicates;
mod rewriter;
mod walk;

use crate::{Function, Module};

/// Each round takes linear time. Its walk sees ops in their final form, so only a change to blocks or
/// parameters is worth another.
const ROUNDS: usize = 5;

/// The module must verify, and still does afterwards.
pub fn module(module: &mut Module) {
    module.functions_mut().for_each(function);
}

pub fn function(function: &mut Function) {
    let mut cfg = function.empty_unreachable_blocks();
    // Most passes leave blocks to be merged. With that done first, one round is nearly always enough.
    if parameters::remove_trivial(function, &cfg) {
        dead::remove(function, &cfg);
    }
    if blocks::merge(function, &cfg) {
        cfg = function.empty_unreachable_blocks();
    }
    for _ in 0..ROUNDS {
        if walk::run(function, &cfg) {
            cfg = function.empty_unreachable_blocks();
        }
        let had_trivial_parameters = parameters::remove_trivial(function, &cfg);
        dead::remove(function, &cfg);
        if !(blocks::merge(function, &cfg) | blocks::skip_empty(function, &cfg) | had_trivial_parameters) {
            break;
        }
        cfg = function.empty_unreachable_blocks();
    }
    dead::remove_locals(function);
}
