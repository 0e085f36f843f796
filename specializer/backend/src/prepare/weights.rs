//! Guesses the weight of each edge that the module has none for.

use cranelift_entity::SecondaryMap;
use millsim_members::Opcode;
use millsim_members::bundle::Sense;
use millsim_module::cfg::Cfg;
use millsim_module::graph::Test;
use millsim_module::{Block, Function, Operation, Terminator, Value};

use crate::analysis::frequency::TRIPS;
use crate::analysis::loops::Loops;

/// The weight of an edge that nothing is known about.
const PLAIN: u32 = 1 << 10;

pub fn guess(function: &mut Function) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg);
    let doomed = doomed_blocks(function, &cfg);
    let likely = likely_senses(function);
    for &block in &cfg.order {
        let terminator = &mut function.blocks[block].terminator;
        let mut known = true;
        terminator.each_edge(|edge| known &= edge.weight.is_some());
        if known {
            continue;
        }
        terminator.each_edge_mut(|edge| {
            edge.weight = Some(match (doomed[edge.target], loops.leaves(block, edge.target)) {
                (true, _) => 1,
                (_, true) => PLAIN / (TRIPS as u32 - 1),
                _ => PLAIN,
            });
        });
        if let Terminator::Branch { test, predicate, edges } = terminator
            && let Some(sense) = likely[*predicate]
            && edges[0].weight == edges[1].weight
        {
            let first = if let Test::Exactly(sense) = *test { sense } else { Sense::True };
            edges[usize::from(sense == first)].weight = Some(PLAIN * 2 / 5);
        }
    }
}

/// The blocks from which every path traps, as it does after a call of `abort` or `exit`.
fn doomed_blocks(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut doomed = cfg.table();
    for &block in cfg.order.iter().rev() {
        doomed[block] = match &function.blocks[block].terminator {
            Terminator::Retn(_) => false,
            terminator => terminator.successors().iter().all(|&next| doomed[next]),
        };
    }
    doomed
}

/// Two things are more often different than equal.
fn likely_senses(function: &Function) -> SecondaryMap<Value, Option<Sense>> {
    let mut likely = function.value_table();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        match inst.operation {
            Operation::Compute { opcode: Opcode::Eql | Opcode::Eqlf, .. } => {
                likely[inst.results[0]] = Some(Sense::False)
            }
            Operation::Compute { opcode: Opcode::Neq | Opcode::Neqf, .. } => {
                likely[inst.results[0]] = Some(Sense::True)
            }
            _ => {}
        }
    }
    likely
}
