//! How large a function may be. Time and memory grow in step with these measures, and each limit is about
//! as high as keeps one function within 2 GB.

use millsim_module::{Function, Operation, Terminator};

use crate::analysis::liveness::{self, Uses};
use crate::graph::Graph;

/// SQLite's largest function has about 10,000.
pub const MOST_OPS: usize = 1_000_000;
/// The sum, over a function's edges, of the values that are live along each. Every join and every exit accounts
/// for all of its own, so this can grow with the square of the ops.
pub const MOST_CARRIED: usize = 25_000_000;
/// Only a member with long latencies comes to this before [`MOST_OPS`].
pub const MOST_INSTRUCTIONS: usize = 2_000_000;
/// What the checker may know at the starts of all EBBs together. Each copy of a value has a fact for every value
/// that is known to equal it, so thousands of equal values that are live at once come to this.
pub const MOST_FACTS: usize = 20_000_000;

/// The limit that a function is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excess {
    #[error(
        "it has more than the limit of {MOST_OPS} ops, counting those that emulate what the member lacks; \
         split it into smaller functions"
    )]
    Ops,
    #[error(
        "its live values, summed over all its branches, are more than the limit of {MOST_CARRIED}; \
         split it into smaller functions, or keep the values in an array"
    )]
    Carried,
    #[error(
        "it needs more than the limit of {MOST_INSTRUCTIONS} instructions on this member; \
         split it into smaller functions, or shorten the member's latencies"
    )]
    Instructions,
    #[error(
        "the checker would have to keep more than the limit of {MOST_FACTS} facts about it; \
         split it into smaller functions, or do without the checker"
    )]
    Facts,
}

/// Constants and addresses of objects are not counted. What a call or a return lists is, since each may become a
/// store.
pub fn check_function(function: &Function) -> Result<(), Excess> {
    let (mut ops, mut passed) = (0, 0);
    for block in function.blocks.values() {
        for inst in &block.insts {
            ops += match &inst.operation {
                Operation::Con(_) | Operation::Local(_) | Operation::Symbol { .. } => 0,
                Operation::Call { arguments, .. } => arguments.len().max(inst.results.len()).max(1),
                _ => 1,
            };
        }
        block.terminator.each_edge(|edge| passed += edge.arguments.len());
        match &block.terminator {
            Terminator::Retn(results) => ops += results.len().max(1),
            // Any case may come to have a test of its own, which leads to the default.
            Terminator::Switch { cases, default, .. } => {
                ops += 1 + cases.len();
                passed += cases.len() * default.arguments.len();
            }
            terminator => terminator.each_edge(|_| ops += 1),
        }
    }
    if ops > MOST_OPS {
        return Err(Excess::Ops);
    }
    if passed > MOST_CARRIED { Err(Excess::Carried) } else { Ok(()) }
}

/// Counts the live values without keeping them, so that it can come before anything that does.
pub fn check_graph(graph: &Graph) -> Result<(), Excess> {
    let cfg = graph.cfg();
    let fits = liveness::cannot_exceed(&cfg, graph.values.len(), MOST_CARRIED)
        || Uses::of(graph, &cfg).carry_at_most(&cfg, MOST_CARRIED);
    if fits { Ok(()) } else { Err(Excess::Carried) }
}
