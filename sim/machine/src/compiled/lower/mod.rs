//! The meanings of computations in Cranelift's IR, for operands that have no NaR.
//!
//! What is not here is left to the op table, at the cost of a call. Whatever is here has to give the table's bits.

mod bits;
mod float;
mod integer;

pub use bits::{Bits, Parts};
use cranelift_codegen::ir::Value;
use millsim_members::Shape;
use millsim_members::ops::{Computation, Domain};
use smallvec::{SmallVec, smallvec};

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
    let fits_word = |shape: &Shape| shape.is_scalar() && shape.bytes() <= 8;
    operands.iter().map(|bits| &bits.shape).chain(results).all(fits_word).then_some(())?;
    match computation.row().domain {
        Domain::Integer => integer::compute(out, computation, operands, results[0]),
        Domain::Float => float::compute(out, computation.opcode, operands, results[0]).map(Lowered::from),
    }
}

/// A bit for each lane of a vector that is false.
pub fn false_lanes(_out: &mut Emitter, _selector: &Bits) -> Option<Value> {
    None
}

/// `pick` with a vector for a selector.
pub fn pick_lanes(_out: &mut Emitter, _selector: &Bits, _chosen: &Bits, _otherwise: &Bits) -> Option<Bits> {
    None
}
