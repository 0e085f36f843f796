//! The ops that move lanes about, or look at all of them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::{Opcode, Shape, Width};
use smallvec::{SmallVec, smallvec};

use super::lanewise::either;
use super::number::{constant, vector_type};
use super::truths::{by_number, masks_by_number, true_lanes};
use super::{Bits, Lowered, Parts};
use crate::compiled::emitter::{Emitter, integer_type};
use crate::state::all_lanes;

pub fn compute(out: &mut Emitter, opcode: Opcode, operands: &[Bits], shape: Shape) -> Option<Lowered> {
    let first = &operands[0];
    let result = match opcode {
        Opcode::Isnone | Opcode::Isnar => Bits::constant(out, shape, 0),
        Opcode::Any => {
            let lanes = true_lanes(out, first);
            any(out, lanes, shape)
        }
        Opcode::All => {
            let (lanes, all) = (true_lanes(out, first), out.int(all_lanes(first.shape)));
            Bits::of_test(out, shape, IntCC::Equal, lanes, all)
        }
        Opcode::Left | Opcode::Smeari | Opcode::Smearx => return Some(from_first_true(out, opcode, first)),
        Opcode::Remaining => {
            let (count, lanes) = (first.count(out), out.int(shape.lanes().into()));
            let count = out.ins().umin(count, lanes);
            by_number(out, shape, IntCC::SignedLessThan, count)
        }
        Opcode::Shuffle if !shape.is_scalar() => return shuffle(out, first, &operands[1]),
        Opcode::Extract | Opcode::Shuffle | Opcode::Inject => return Some(at_index(out, operands)),
        _ => return None,
    };
    Some(result.into())
}

pub fn splat(out: &mut Emitter, scalar: &Bits, shape: Shape) -> Bits {
    let part = match (scalar.lane, vector_type(shape.width())) {
        _ if shape.is_scalar() => return scalar.clone(),
        (Some(lane), _) => return Bits::constant(out, shape, lane),
        (None, Some(ty)) => {
            let lane = scalar.exact(out);
            let lanes = out.ins().splat(ty, lane);
            Bits::trim(out, shape, lanes)
        }
        (None, None) => Bits::part_of_words(out, &scalar.parts),
    };
    Bits::new(shape, std::iter::repeat_n(part, Parts::of(shape).1))
}

fn any(out: &mut Emitter, true_lanes: Value, shape: Shape) -> Bits {
    let none = out.int(0);
    Bits::of_test(out, shape, IntCC::NotEqual, true_lanes, none)
}

fn from_first_true(out: &mut Emitter, opcode: Opcode, vector: &Bits) -> Lowered {
    let shape = vector.shape;
    let (lanes, beyond) = (true_lanes(out, vector), out.int(!all_lanes(shape)));
    let ended = out.ins().bor(lanes, beyond);
    let first = out.ins().ctz(ended);
    let results = match opcode {
        Opcode::Left => smallvec![Bits::new(Width::D.into(), [first])],
        Opcode::Smeari => smallvec![by_number(out, shape, IntCC::SignedGreaterThanOrEqual, first)],
        _ => smallvec![
            by_number(out, shape, IntCC::SignedGreaterThan, first),
            any(out, lanes, shape.element())
        ],
    };
    Lowered { results, fails: None }
}

/// `extract`, or with a third operand `inject`.
fn at_index(out: &mut Emitter, operands: &[Bits]) -> Lowered {
    let (vector, shape) = (&operands[0], operands[0].shape);
    let known = operands[1].lane.filter(|&index| index < shape.lanes().into()).map(|index| index as u32);
    let index = operands[1].count(out);
    let fails =
        known.is_none().then(|| out.is(index, IntCC::UnsignedGreaterThanOrEqual, shape.lanes().into()));
    let result = match (operands.get(2), known) {
        (lane, _) if shape.is_scalar() => lane.unwrap_or(vector).clone(),
        (None, Some(index)) => vector.extract(out, index),
        (None, None) => extract(out, vector, index),
        (Some(lane), Some(index)) if shape.width() < Width::Q => vector.inject(out, index, lane),
        (Some(lane), _) => {
            let (masks, copies) = (masks_by_number(out, shape, IntCC::Equal, index), splat(out, lane, shape));
            Bits::blend(out, &masks, &copies, vector)
        }
    };
    Lowered { fails, ..result.into() }
}

/// Chooses the word or words that hold the lane, and shifts it down.
fn extract(out: &mut Emitter, vector: &Bits, index: Value) -> Bits {
    let (element, size) = (vector.shape.element(), vector.shape.width().bytes());
    let step = size.div_ceil(8);
    let mut words: SmallVec<[Value; 2]> = (0..step).map(|word| vector.word(out, word)).collect();
    for start in (step..vector.shape.bytes() / 8).step_by(step as usize) {
        let is_reached = out.is(index, IntCC::UnsignedGreaterThanOrEqual, (start * 8 / size).into());
        for (number, word) in (start..).zip(&mut words) {
            let later = vector.word(out, number);
            *word = out.ins().select(is_reached, later, *word);
        }
    }
    if size >= 8 {
        return Bits::new(element, words);
    }
    let position = out.shifted_left(index, element.width().bits().ilog2());
    let lowered = out.ins().ushr(words[0], position);
    let lane = out.resize(integer_type(element.width()), lowered);
    Bits::of_integer(out, element, lane)
}

/// Works out which byte of the vector each byte of the result is, and looks those up.
fn shuffle(out: &mut Emitter, vector: &Bits, indices: &Bits) -> Option<Lowered> {
    out.features.swizzles.then_some(())?;
    let (shape, index_width) = (vector.shape, indices.shape.width());
    let (size, index_size) = (shape.width().bytes() as usize, index_width.bytes() as usize);
    let within_lane = out.vector(std::array::from_fn(|byte| (byte % size) as u8));
    let part = |part: usize| {
        let index_places = std::array::from_fn(|byte| (part * 16 + byte) / size * index_size);
        let numbers = gather(out, indices, index_places);
        // No bit of a valid index is shifted out of its byte.
        let numbers = out.cast(types::I16X8, numbers);
        let starts = out.shifted_left(numbers, size.ilog2());
        let starts = out.cast(types::I8X16, starts);
        let places = out.ins().iadd(starts, within_lane);
        let look_up = |(number, &source): (u128, &Value)| {
            let start = constant(out, places, 16 * number);
            let places = if number == 0 { places } else { out.ins().isub(places, start) };
            out.ins().swizzle(source, places)
        };
        let found: SmallVec<[Value; 4]> = (0..).zip(&vector.parts).map(look_up).collect();
        let found = either(out, &found).expect("a vector has a part");
        Bits::trim(out, shape, found)
    };
    let result = Bits::new(shape, (0..vector.parts.len()).map(part));
    let too_high =
        Bits::wide_constant(out, indices.shape, index_width.mask() & !u128::from(shape.lanes() - 1));
    let all_indices = either(out, &indices.parts)?;
    let excess = out.ins().band(all_indices, too_high.parts[0]);
    Some(Lowered { fails: Some(out.ins().vany_true(excess)), ..result.into() })
}

/// The bytes of a vector at the given places, the first of which lies in it. Past its end they are 0.
fn gather(out: &mut Emitter, vector: &Bits, places: [usize; 16]) -> Value {
    let mut found: SmallVec<[Value; 4]> = SmallVec::new();
    for (number, &part) in vector.parts.iter().enumerate() {
        if places.iter().any(|place| place / 16 == number) {
            let own =
                out.vector(places.map(|place| if place / 16 == number { place as u8 % 16 } else { 16 }));
            found.push(out.ins().swizzle(part, own));
        }
    }
    either(out, &found).expect("the first place lies in the vector")
}
