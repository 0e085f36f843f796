//! The first passes of a kernel that is its own prologue.
//!
//! Control enters such a kernel as many passes early as its ops are ever ahead. With `behind` passes to go, an
//! op that claims to be `ahead` works for iteration `ahead - behind`, and is proved as if it stood in a prologue.
//! If there is no such iteration, the op is *idle*. It must then be shown to do nothing: its operands have the
//! right shapes, so it does not fault, and a store or an exit has a None where that stops it.

use millsim_members::bundle::{Base, Popular};
use millsim_members::{BeltPosition, Op, Opcode, Shape};

use super::Subject;
use super::error::{ClaimedOp, Proof, require};
use super::facts::{Facts, Filler};
use super::kernels::accessed;
use super::state::Level;
use crate::code::{Ebb, Role};

pub(super) fn passes(kernel: &Ebb) -> u8 {
    let ops = kernel.bundles.iter().flat_map(|bundle| bundle.ops());
    ops.map(|placed| placed.note.ahead).max().unwrap_or(0)
}

/// Proves that an op of no iteration does nothing, and gives what is known of its results.
pub(super) fn idle(subject: &Subject, level: &Level, placed: &ClaimedOp) -> Proof<Vec<Facts>> {
    let values = &subject.graph.values;
    let known = |position: BeltPosition| {
        let facts = level.at(position);
        let real = facts.iter().map(|fact| &values[fact.value]).map(|info| Filler {
            shape: info.shape,
            is_none: matches!(info.constant, Some(Op::Popular(Popular::None, _))),
        });
        real.chain(facts.filler).max_by_key(|filler| filler.is_none)
    };
    let is_none = |position| known(position).is_some_and(|filler| filler.is_none);
    let operands = placed.op.operands();
    let shapes: Vec<Shape> = match placed.note.role {
        Role::Inst(id) => {
            let mut forms = subject.graph.insts[id].forms();
            let form = forms
                .find(|form| form.opcode() == placed.op.opcode())
                .ok_or("it picks up a load before its first iteration")?;
            form.operands().iter().map(|&value| values[value].shape).collect()
        }
        _ => placed.note.reads.iter().take(1).map(|&predicate| values[predicate].shape).collect(),
    };
    for (&position, &shape) in operands.iter().zip(&shapes) {
        let fits = known(position).is_some_and(|filler| filler.shape == shape);
        require!(fits, "before its first iteration, {position} may not hold a {shape}");
    }
    let results = placed.note.drops.iter().map(|&value| values[value].shape);
    let is_none = match placed.op {
        Op::Load { .. } | Op::Lea(_) => operands.iter().any(|&position| is_none(position)),
        Op::Pick { selector, .. } => is_none(selector),
        Op::Compute { computation, .. } => {
            !matches!(computation.opcode, Opcode::Isnone | Opcode::Isnar | Opcode::Nar)
                && shapes.iter().copied().chain(results.clone()).all(Shape::is_scalar)
                && operands.iter().any(|&position| is_none(position))
        }
        Op::Store { guard: None, value, .. } => {
            let base = accessed(&placed.op).map(|address| address.base);
            let is_stopped = is_none(value) || matches!(base, Some(Base::Belt(base)) if is_none(base));
            require!(is_stopped, "it may store before its first iteration");
            true
        }
        Op::Store { guard: Some(guard), .. } | Op::Br { guard: Some(guard), .. } => {
            require!(is_none(guard.predicate), "its predicate may not be None before its first iteration");
            true
        }
        _ => return Err("it would act before its first iteration".into()),
    };
    Ok(results.map(|shape| Facts::filler(shape, is_none)).collect())
}
