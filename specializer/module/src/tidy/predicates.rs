//! Only bit 0 of a predicate counts, so ops that keep that bit, or just turn it over, need not run first.

use millsim_members::Opcode::*;
use millsim_members::bundle::Guard;

use super::rewriter::Rewriter;
use crate::graph::Test;
use crate::{Operation, Terminator, Value};

/// An earlier value with the same bit 0 and the same None or NaR, and whether the bit is the opposite.
fn source(rewriter: &Rewriter, mut predicate: Value, may_invert: bool) -> (Value, bool) {
    /// Bounds the time, however many predicates share one long chain.
    const STEPS: usize = 8;
    let mut inverted = false;
    for _ in 0..STEPS {
        let (earlier, inverts) = match rewriter.computation(predicate) {
            Some((Widens | Widenu | Narrow, &[operand])) => (operand, false),
            Some((Not, &[operand])) => (operand, true),
            Some((opcode, &[first, second])) => match (opcode, rewriter.constant(second)) {
                (And, Some(bits)) if bits & 1 == 1 => (first, false),
                (Xor, Some(bits)) => (first, bits & 1 == 1),
                (Eql, Some(0)) | (Neq, Some(1)) if rewriter.booleans[first] => (first, true),
                _ => break,
            },
            _ => break,
        };
        if inverts && !may_invert {
            break;
        }
        (predicate, inverted) = (earlier, inverted ^ inverts);
    }
    (predicate, inverted)
}

pub(super) fn in_operation(rewriter: &Rewriter, operation: &mut Operation) {
    match operation {
        Operation::Pick { selector, chosen, otherwise } => {
            let (earlier, inverted) = source(rewriter, *selector, otherwise.is_some());
            if let (true, Some(otherwise)) = (inverted, otherwise) {
                std::mem::swap(chosen, otherwise);
            }
            *selector = earlier;
        }
        Operation::Store { guard, .. } | Operation::Call { guard, .. } => {
            let Some(old) = *guard else { return };
            let (predicate, inverted) = source(rewriter, old.predicate, true);
            let sense = if inverted { old.sense.opposite() } else { old.sense };
            let always_holds = rewriter.constant(predicate).is_some_and(|bits| sense.holds(bits));
            *guard = (!always_holds).then_some(Guard { sense, predicate });
        }
        _ => {}
    }
}

/// Gives whether the edges changed places.
pub(super) fn in_terminator(rewriter: &Rewriter, terminator: &mut Terminator) -> bool {
    let Terminator::Branch { test, predicate, edges } = terminator else { return false };
    let (earlier, inverted) = source(rewriter, *predicate, true);
    match test {
        Test::Either if inverted => edges.reverse(),
        // A None must still take the second edge.
        Test::Exactly(sense) if inverted => *sense = sense.opposite(),
        _ => {}
    }
    *predicate = earlier;
    inverted && *test == Test::Either
}
