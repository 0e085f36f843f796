//! Ops whose results are known: computations on constants, and stores and calls whose guard always fails.

use millsim_members::ops::Computation;
use millsim_members::{Operand, Origin};
use smallvec::SmallVec;

use super::rewriter::Rewriter;
use crate::{Inst, Operation, Value};

type Constants = SmallVec<[Operation; 2]>;

/// A constant for each result, if the op itself can go.
pub(super) fn results(rewriter: &Rewriter, inst: &Inst) -> Option<Constants> {
    match &inst.operation {
        Operation::Compute { opcode, condition, operands } => {
            if !operands.iter().all(|&value| rewriter.constant(value).is_some() || rewriter.is_none(value)) {
                return None;
            }
            let operands: SmallVec<[Operand; 3]> =
                operands.iter().map(|&value| operand(rewriter, value)).collect::<Option<_>>()?;
            let mut computation = Computation { opcode: *opcode, shape: None, condition: *condition };
            let shape = rewriter.ty(inst.results[0]).fixed()?;
            computation.shape = computation.row().signature.makes_shape().then_some(shape);
            let operands: SmallVec<[&Operand; 3]> = operands.iter().collect();
            let (first, second) = computation.evaluate(&operands, Origin::default()).ok()?;
            [first].iter().chain(&second).map(constant).collect()
        }
        // An `args` needs its call, so a call with a window stays.
        Operation::Store { guard: Some(guard), .. }
        | Operation::Call { guard: Some(guard), window: None, .. } => {
            let fails =
                rewriter.is_none(guard.predicate) || !guard.sense.holds(rewriter.constant(guard.predicate)?);
            fails.then(|| inst.results.iter().map(|_| Operation::None).collect())
        }
        _ => None,
    }
}

fn operand(rewriter: &Rewriter, value: Value) -> Option<Operand> {
    let shape = rewriter.ty(value).fixed()?;
    Some(match rewriter.constant(value) {
        Some(bits) => Operand::splat(shape, Ok(bits)),
        None => Operand::none(shape, Origin::default()),
    })
}

/// There is no constant for lanes that differ, or for a NaR, which remembers the op that made it.
fn constant(operand: &Operand) -> Option<Operation> {
    let first = operand.lane(0);
    match first {
        _ if operand.lanes().any(|lane| lane != first) => None,
        Ok(bits) => Some(Operation::Con(bits)),
        Err(nar) => nar.is_none().then_some(Operation::None),
    }
}
