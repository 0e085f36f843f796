//! An operand's bits as Cranelift's values.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use millsim_members::{Operand, Shape, Width};
use smallvec::SmallVec;

use crate::compiled::emitter::Emitter;

/// A scalar is one `I64`, or for `q` two, low first. A vector is `I8X16`s. All bits past the operand's are zero.
#[derive(Clone)]
pub struct Bits {
    pub shape: Shape,
    pub parts: SmallVec<[Value; 2]>,
    /// What every lane is, if that is known.
    pub lane: Option<u64>,
    /// The comparison that a scalar is the result of, which a branch can make again for itself.
    test: Option<(IntCC, Value, Value)>,
}

pub struct Parts;

impl Parts {
    /// The type and the number of a shape's parts.
    pub fn of(shape: Shape) -> (Type, usize) {
        let ty = if shape.is_scalar() { types::I64 } else { types::I8X16 };
        (ty, shape.bytes().div_ceil(ty.bytes()) as usize)
    }
}

impl Bits {
    pub fn new(shape: Shape, parts: impl IntoIterator<Item = Value>) -> Self {
        Self { shape, parts: parts.into_iter().collect(), lane: None, test: None }
    }

    /// A scalar from an integer no wider than it, or than 64 bits.
    pub fn of_integer(out: &mut Emitter, shape: Shape, value: Value) -> Self {
        let low = out.resize(types::I64, value);
        Self::new(shape, [low].into_iter().chain((shape.width() == Width::Q).then(|| out.int(0))))
    }

    /// A scalar from an `I8` that is 0 or 1.
    pub fn of_truth(out: &mut Emitter, shape: Shape, truth: Value) -> Self {
        Self::of_integer(out, shape, truth)
    }

    pub fn of_test(out: &mut Emitter, shape: Shape, comparison: IntCC, a: Value, b: Value) -> Self {
        let truth = out.ins().icmp(comparison, a, b);
        Self { test: Some((comparison, a, b)), ..Self::of_truth(out, shape, truth) }
    }

    pub fn constant(out: &mut Emitter, shape: Shape, lane: u64) -> Self {
        Self { lane: Some(lane), ..Self::wide_constant(out, shape, lane.into()) }
    }

    pub fn wide_constant(out: &mut Emitter, shape: Shape, lane: u128) -> Self {
        let count = Parts::of(shape).1;
        if shape.is_scalar() {
            return Self::new(shape, (0..count).map(|part| out.int((lane >> (64 * part)) as u64)));
        }
        let mut bytes = [0; Shape::MAX_BYTES as usize];
        Operand::splat(shape, Ok(lane)).write_bytes(&mut bytes);
        Self::new(shape, bytes.as_chunks().0[..count].iter().map(|&part| out.vector(part)))
    }

    /// An `I8` that is 1 if a scalar is true, and else 0.
    pub fn truth(&self, out: &mut Emitter) -> Value {
        let (comparison, a, b) = self.as_test(out);
        out.ins().icmp(comparison, a, b)
    }

    pub fn falsehood(&self, out: &mut Emitter) -> Value {
        let (comparison, a, b) = self.as_test(out);
        out.ins().icmp(comparison.complement(), a, b)
    }

    fn as_test(&self, out: &mut Emitter) -> (IntCC, Value, Value) {
        self.test.unwrap_or_else(|| (IntCC::NotEqual, out.masked(self.parts[0], 1), out.int(0)))
    }

    /// Reads exactly the operand's bytes.
    pub fn load(out: &mut Emitter, shape: Shape, base: Value, offset: usize) -> Self {
        let (ty, count) = Parts::of(shape);
        if shape.bytes() >= ty.bytes() {
            return Self::new(
                shape,
                (0..count).map(|part| out.load(ty, base, offset + part * ty.bytes() as usize)),
            );
        }
        let narrow = out.load(exact_type(shape), base, offset);
        let word = out.resize(types::I64, narrow);
        if shape.is_scalar() {
            return Self::new(shape, [word]);
        }
        let vector = out.ins().scalar_to_vector(types::I64X2, word);
        Self::new(shape, [out.cast(types::I8X16, vector)])
    }

    /// Writes exactly the operand's bytes.
    pub fn store(&self, out: &mut Emitter, base: Value, offset: usize) {
        let size = Parts::of(self.shape).0.bytes();
        if self.shape.bytes() >= size {
            let offsets = (offset..).step_by(size as usize);
            return self.parts.iter().zip(offsets).for_each(|(&part, offset)| out.store(base, offset, part));
        }
        let mut word = self.parts[0];
        if !self.shape.is_scalar() {
            let words = out.cast(types::I64X2, word);
            word = out.ins().extractlane(words, 0);
        }
        let narrow = out.resize(exact_type(self.shape), word);
        out.store(base, offset, narrow);
    }
}

/// The integer type of the size of an operand of up to 8 bytes.
fn exact_type(shape: Shape) -> Type {
    Type::int_with_byte_size(shape.bytes() as u16).expect("a size is a power of two")
}
