//! An operand's bits as Cranelift's values.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use millsim_members::{Operand, Shape, Width};
use smallvec::SmallVec;

use super::number::vector_type;
use crate::compiled::emitter::{Emitter, integer_type};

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

    /// A scalar from an integer whose value fits it.
    pub fn of_integer(out: &mut Emitter, shape: Shape, value: Value) -> Self {
        if out.type_of(value) == types::I128 {
            let (low, high) = out.ins().isplit(value);
            return Self::new(shape, [low, high]);
        }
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
        let word = out.part_word(shape.bytes(), base, offset);
        if shape.is_scalar() {
            return Self::new(shape, [word]);
        }
        Self::new(shape, [Self::part_of_words(out, &[word])])
    }

    /// Writes exactly the operand's bytes.
    pub fn store(&self, out: &mut Emitter, base: Value, offset: usize) {
        let size = Parts::of(self.shape).0.bytes();
        if self.shape.bytes() >= size {
            let offsets = (offset..).step_by(size as usize);
            return self.parts.iter().zip(offsets).for_each(|(&part, offset)| out.store(base, offset, part));
        }
        let word = self.word(out, 0);
        let narrow = out.resize(exact_type(self.shape), word);
        out.store(base, offset, narrow);
    }
}

/// Operands as numbers, words and lanes.
impl Bits {
    /// A scalar in the type of its own width.
    pub(super) fn exact(&self, out: &mut Emitter) -> Value {
        let ty = integer_type(self.shape.width());
        match (&self.parts[..], self.lane) {
            (&[low, high], _) => out.ins().iconcat(low, high),
            (_, Some(lane)) => out.ins().iconst(ty, lane as i64),
            (parts, None) => out.resize(ty, parts[0]),
        }
    }

    /// The low 64 bits of a scalar, or of the lanes of a constant.
    pub(super) fn low_word(&self, out: &mut Emitter) -> Value {
        self.lane.map_or(self.parts[0], |lane| out.int(lane))
    }

    /// As [`Self::low_word`], but the greatest word for a value that is greater still.
    pub(super) fn count(&self, out: &mut Emitter) -> Value {
        let (&[low, high], None) = (&self.parts[..], self.lane) else { return self.low_word(out) };
        let most = out.int(u64::MAX);
        out.ins().select(high, most, low)
    }

    /// Eight bytes of the operand.
    pub(super) fn word(&self, out: &mut Emitter, index: u32) -> Value {
        if self.shape.is_scalar() {
            return self.parts[index as usize];
        }
        let words = out.cast(types::I64X2, self.parts[index as usize / 2]);
        out.ins().extractlane(words, index as u8 % 2)
    }

    /// One lane. A scalar stands for every lane.
    pub(super) fn extract(&self, out: &mut Emitter, index: u32) -> Self {
        let element = self.shape.element();
        match (self.lane, vector_type(element.width())) {
            _ if self.shape.is_scalar() => self.clone(),
            (Some(lane), _) => Self::constant(out, element, lane),
            (None, None) => Self::new(element, [0, 1].map(|half| self.word(out, 2 * index + half))),
            (None, Some(ty)) => {
                let lanes = out.cast(ty, self.parts[(index / ty.lane_count()) as usize]);
                let lane = out.ins().extractlane(lanes, (index % ty.lane_count()) as u8);
                Self::of_integer(out, element, lane)
            }
        }
    }

    /// A vector of lanes narrower than `q`, with one of them replaced.
    pub(super) fn inject(&self, out: &mut Emitter, index: u32, lane: &Self) -> Self {
        let ty = vector_type(self.shape.width()).expect("the lanes are narrower than q");
        let mut parts = self.parts.clone();
        let part = &mut parts[(index / ty.lane_count()) as usize];
        let (lanes, lane) = (out.cast(ty, *part), lane.exact(out));
        let lanes = out.ins().insertlane(lanes, lane, (index % ty.lane_count()) as u8);
        *part = out.cast(types::I8X16, lanes);
        Self::new(self.shape, parts)
    }

    pub(super) fn of_lanes(out: &mut Emitter, shape: Shape, lanes: &[Self]) -> Self {
        if shape.is_scalar() {
            return lanes[0].clone();
        }
        let (bits, mut words) = (shape.width().bits().min(64), SmallVec::<[Value; 8]>::new());
        for (index, &piece) in (0..).zip(lanes.iter().flat_map(|lane| &lane.parts)) {
            match (index * bits % 64, words.last_mut()) {
                (position @ 1.., Some(word)) => {
                    let placed = out.shifted_left(piece, position);
                    *word = out.ins().bor(*word, placed);
                }
                _ => words.push(piece),
            }
        }
        Self::new(shape, words.chunks(2).map(|words| Self::part_of_words(out, words)))
    }

    /// A vector's part from one word or two.
    pub(super) fn part_of_words(out: &mut Emitter, words: &[Value]) -> Value {
        let low = out.ins().scalar_to_vector(types::I64X2, words[0]);
        let both = words.get(1).map_or(low, |&high| out.ins().insertlane(low, high, 1));
        out.cast(types::I8X16, both)
    }

    /// A vector's part from a host vector that may have bits set past the end of `shape`.
    pub(super) fn trim(out: &mut Emitter, shape: Shape, lanes: Value) -> Value {
        let part = out.cast(types::I8X16, lanes);
        if shape.bytes() >= 16 { part } else { Self::keep(out, shape, part, |_| 0xff) }
    }

    /// A vector's part with only the lowest bit of each of the lanes.
    pub(super) fn truths(out: &mut Emitter, shape: Shape, lanes: Value) -> Value {
        let part = out.cast(types::I8X16, lanes);
        Self::keep(out, shape, part, |byte| byte.is_multiple_of(shape.width().bytes()).into())
    }

    fn keep(out: &mut Emitter, shape: Shape, part: Value, kept: impl Fn(u32) -> u8) -> Value {
        let kept = |byte| if byte < shape.bytes() { kept(byte) } else { 0 };
        let mask = out.vector(std::array::from_fn(|byte| kept(byte as u32)));
        out.ins().band(part, mask)
    }

    /// The vector `chosen` where the masks have ones, and `otherwise` elsewhere.
    pub(super) fn blend(out: &mut Emitter, masks: &[Value], chosen: &Self, otherwise: &Self) -> Self {
        let parts = masks.iter().zip(&chosen.parts).zip(&otherwise.parts);
        Self::new(chosen.shape, parts.map(|((&mask, &a), &b)| out.ins().bitselect(mask, a, b)))
    }
}

/// The integer type of the size of an operand of up to 8 bytes.
fn exact_type(shape: Shape) -> Type {
    Type::int_with_byte_size(shape.bytes() as u16).expect("a size is a power of two")
}
