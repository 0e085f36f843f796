//! One walk in reverse postorder that offers each op to the rewrite families. Operands are rewritten before their
//! users, so a family sees them in their final form.

use cranelift_entity::SecondaryMap;

use super::rewriter::{Rewrite, Rewriter};
use super::{addresses, branches, fold, identities, powers, predicates};
use crate::cfg::Cfg;
use crate::{Block, Function, Inst, Operation};

/// The edges into a block that the walk has passed, and that can still be taken.
#[derive(Clone, Copy, Default)]
enum Arrivals {
    #[default]
    None,
    /// From this block, and so many edges into its terminator.
    One(Block, u32),
    Several,
}

/// Gives whether `cfg` is out of date.
pub(super) fn run(function: &mut Function, cfg: &Cfg) -> bool {
    let plain_uses = addresses::plain_uses(function);
    let (mut rewriter, mut edges_changed) = (Rewriter::new(function, plain_uses), false);
    // Following only the edges that remain lets one walk settle a whole chain of constant branches.
    let mut arrivals: SecondaryMap<Block, Arrivals> = cfg.table();
    arrivals[Block::ENTRY] = Arrivals::Several;
    for &block in &cfg.order {
        match arrivals[block] {
            Arrivals::None if !cfg.heads_loop(block) => continue,
            Arrivals::One(from, edge)
                if !rewriter.function.blocks[block].parameters.is_empty() && !cfg.heads_loop(block) =>
            {
                let arguments =
                    rewriter.function.blocks[from].terminator.edge(edge as usize).arguments.clone();
                for (position, argument) in arguments.into_iter().enumerate() {
                    rewriter.replace(rewriter.function.blocks[block].parameters[position], argument);
                }
            }
            _ => {}
        }
        edges_changed |= rewrite_block(&mut rewriter, block);
        let mut number = 0;
        rewriter.function.blocks[block].terminator.each_edge(|edge| {
            arrivals[edge.target] = match arrivals[edge.target] {
                Arrivals::None => Arrivals::One(block, number),
                _ => Arrivals::Several,
            };
            number += 1;
        });
    }
    edges_changed
}

/// Gives whether its edges changed.
fn rewrite_block(rewriter: &mut Rewriter, block: Block) -> bool {
    let (insts, mut terminator) = rewriter.start(block);
    for inst in insts {
        rewrite_inst(rewriter, inst);
    }
    terminator.each_operand_mut(|value| *value = rewriter.current(*value));
    let changed =
        predicates::in_terminator(rewriter, &mut terminator) | branches::settle(rewriter, &mut terminator);
    rewriter.function.blocks[block].terminator = terminator;
    changed
}

fn rewrite_inst(rewriter: &mut Rewriter, mut inst: Inst) {
    /// One rewrite may open the way to another, as turning the operands round does.
    const STEPS: usize = 4;
    if matches!(inst.operation, Operation::Con(_) | Operation::Symbol { .. } | Operation::Local(_)) {
        return rewriter.emit(inst);
    }
    rewriter.place = inst.place;
    inst.operation.each_operand_mut(|value| *value = rewriter.current(*value));
    predicates::in_operation(rewriter, &mut inst.operation);
    addresses::absorb(rewriter, &mut inst.operation);
    if let Some(constants) = fold::results(rewriter, &inst) {
        for (operation, result) in constants.into_iter().zip(inst.results) {
            rewriter.emit(Inst { operation, results: [result][..].into(), place: inst.place });
        }
        return;
    }
    for _ in 0..STEPS {
        let &[result] = &inst.results[..] else { break };
        if matches!(inst.operation, Operation::Load { .. } | Operation::Call { .. }) {
            break;
        }
        let (operation, ty) = (&inst.operation, rewriter.ty(result));
        let rewrite = identities::apply(rewriter, operation, ty)
            .or_else(|| addresses::simplify_lea(rewriter, operation))
            .or_else(|| powers::apply(rewriter, operation, ty));
        match rewrite {
            None => break,
            Some(Rewrite::Value(value)) => return rewriter.replace(result, value),
            Some(Rewrite::Op(operation)) => inst.operation = operation,
        }
    }
    rewriter.emit(inst);
}
