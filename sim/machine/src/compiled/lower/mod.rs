//! The meanings of computations in Cranelift's IR, for operands that have no NaR.
//!
//! What is not here is left to the op table, at the cost of a call. Whatever is here has to give the table's bits.
//!
//! An op that works lane by lane is written once, for a *number*: a host value that holds either one lane or all
//! the lanes of a part. [`lanewise`] applies it to operands. The ops that look across lanes are in [`across`].

mod across;
mod bits;
mod float;
mod integer;
mod lanewise;
mod modulo;
mod number;
mod overflow;
mod reshape;
mod truths;

pub use bits::{Bits, Parts};
use cranelift_codegen::ir::Value;
use millsim_members::ops::{Computation, Meaning};
use millsim_members::{Opcode, Shape};
use smallvec::{SmallVec, smallvec};
pub use truths::{false_lanes, true_lanes};

use super::emitter::Emitter;

pub struct Lowered {
    pub results: SmallVec<[Bits; 2]>,
    /// A condition that holds if a result has a NaR. The results then mean nothing.
    pub fails: Option<Value>,
}

impl From<Bits> for Lowered {
    fn from(result: Bits) -> Self {
        Self { results: smallvec![result], fails: None }
    }
}

/// The operands suit the op, and `results` are the shapes that it gives. The code must not trap, whatever the
/// bits. `None` may leave instructions behind that nothing uses.
pub fn compute(
    out: &mut Emitter,
    computation: &Computation,
    operands: &[Bits],
    results: &[Shape],
) -> Option<Lowered> {
    match computation.row().meaning {
        _ if computation.opcode == Opcode::Splat => Some(across::splat(out, &operands[0], results[0]).into()),
        Meaning::Lanes(_) => lanewise::compute(out, computation, operands, results[0]),
        Meaning::Whole(_) => across::compute(out, computation.opcode, operands, results[0]),
    }
}

/// `pick` with a vector for a selector.
pub fn pick_lanes(out: &mut Emitter, selector: &Bits, chosen: &Bits, otherwise: &Bits) -> Bits {
    let masks = truths::masks(out, selector, chosen.shape);
    Bits::blend(out, &masks, chosen, otherwise)
}
