//! Applies an op that works lane by lane: to a scalar, to each part of a vector, or failing that to each lane.

use cranelift_codegen::ir::{InstBuilder, Value};
use millsim_members::ops::{Computation, Domain, Signature};
use millsim_members::{Opcode, Shape};
use smallvec::{SmallVec, smallvec};

use super::number::{Answer, Computed, Inputs, vector_type};
use super::overflow::Mode;
use super::{Bits, Lowered, float, integer, reshape};
use crate::compiled::emitter::{Emitter, integer_type};

/// With more lanes than this, code for each would cost more to translate than it is likely to save.
const MOST_LANES: u32 = 8;

type Operands = SmallVec<[Bits; 3]>;
type Numbers = SmallVec<[Value; 8]>;

pub fn compute(
    out: &mut Emitter,
    computation: &Computation,
    operands: &[Bits],
    shape: Shape,
) -> Option<Lowered> {
    if operands[0].shape.is_scalar() && shape.is_scalar() {
        return scalar(out, computation, operands, shape);
    }
    vector(out, computation, operands, shape).or_else(|| lane_by_lane(out, computation, operands, shape))
}

/// The op's answer and its ganged condition's, and the condition under which it fails.
fn answers(
    out: &mut Emitter,
    computation: &Computation,
    operands: &[Bits],
    to: Shape,
    number: impl Fn(&mut Emitter, &Bits) -> Value,
) -> Option<(SmallVec<[Answer; 2]>, Option<Value>)> {
    let (row, a) = (computation.row(), number(out, &operands[0]));
    let b = match operands.get(1) {
        Some(count) if matches!(computation.opcode, Opcode::Rotatel | Opcode::Rotater) => count.low_word(out),
        Some(count) if row.signature.counts() => count.count(out),
        second => second.map_or(a, |second| number(out, second)),
    };
    let c = operands.get(2).map_or(b, |third| number(out, third));
    let inputs = Inputs { a, b, c, known: operands.get(1).and_then(|second| second.lane), to: to.width() };
    let Computed { answer, fails } = match row.domain {
        Domain::Integer => integer::compute(out, computation, inputs)?,
        Domain::Float => float::compute(out, computation.opcode, inputs)?,
    };
    let mut answers = smallvec![answer];
    if computation.condition.is_some() {
        answers.push(integer::test(out, computation, inputs, answer)?);
    }
    Some((answers, fails))
}

fn scalar(out: &mut Emitter, computation: &Computation, operands: &[Bits], shape: Shape) -> Option<Lowered> {
    if computation.opcode == Opcode::Widenu && operands[0].parts.len() == 1 {
        return Some(Bits::of_integer(out, shape, operands[0].parts[0]).into());
    }
    let (answers, fails) = answers(out, computation, operands, shape, |out, bits| bits.exact(out))?;
    let results = answers.into_iter().map(|answer| match answer {
        Answer::Number(number) => {
            let number = out.resize(integer_type(shape.width()), number);
            Bits::of_integer(out, shape, number)
        }
        Answer::Condition(truth) => Bits::of_truth(out, shape, truth),
        Answer::Comparison(comparison, a, b) => Bits::of_test(out, shape, comparison, a, b),
    });
    Some(Lowered { results: results.collect(), fails })
}

fn vector(out: &mut Emitter, computation: &Computation, operands: &[Bits], shape: Shape) -> Option<Lowered> {
    let (signature, from) = (computation.row().signature, operands[0].shape);
    let suits_host = |shape: Shape| !shape.is_scalar() && vector_type(shape.width()).is_some();
    let has_one_count = !signature.counts() || operands[1].shape.is_scalar() || operands[1].lane.is_some();
    (suits_host(from) && suits_host(shape) && has_one_count).then_some(())?;
    let (mut results, mut failures) = (SmallVec::new(), Numbers::new());
    match Mode::of(computation.opcode) {
        _ if signature == Signature::NarrowVector => {
            let mut halves = Operands::new();
            for half in operands.chunks(1) {
                halves.extend(part_by_part(out, computation, half, shape, &mut failures)?);
            }
            results.push(reshape::narrow(out, &halves[0], &halves[1], shape));
        }
        Some((Mode::Widening, sign)) => {
            let widen = |(index, bits): (usize, &Bits)| match index {
                1 if signature.counts() => [bits.clone(), bits.clone()],
                _ => reshape::widen(out, sign, bits, shape),
            };
            let (low, high): (Operands, Operands) =
                operands.iter().enumerate().map(widen).map(|[low, high]| (low, high)).unzip();
            for half in [low, high] {
                results.extend(part_by_part(out, computation, &half, shape, &mut failures)?);
            }
        }
        _ => results = part_by_part(out, computation, operands, shape, &mut failures)?,
    }
    // The zeros past an operand's end never overflow.
    let fails = either(out, &failures).map(|lanes| out.ins().vany_true(lanes));
    Some(Lowered { results, fails })
}

/// The results have the first operand's shape, though only the width of `to` may matter in each lane.
fn part_by_part(
    out: &mut Emitter,
    computation: &Computation,
    operands: &[Bits],
    to: Shape,
    failures: &mut Numbers,
) -> Option<SmallVec<[Bits; 2]>> {
    let shape = operands[0].shape;
    let ty = vector_type(shape.width())?;
    let mut results: SmallVec<[Bits; 2]> = SmallVec::new();
    for part in 0..operands[0].parts.len() {
        let (answers, fails) =
            answers(out, computation, operands, to, |out, bits| out.cast(ty, bits.parts[part]))?;
        failures.extend(fails);
        results.resize(answers.len(), Bits::new(shape, []));
        for (result, answer) in results.iter_mut().zip(answers) {
            result.parts.push(match answer {
                Answer::Number(number) => Bits::trim(out, shape, number),
                Answer::Condition(mask) => Bits::truths(out, shape, mask),
                Answer::Comparison(comparison, a, b) => {
                    let mask = out.ins().icmp(comparison, a, b);
                    Bits::truths(out, shape, mask)
                }
            });
        }
    }
    Some(results)
}

fn lane_by_lane(
    out: &mut Emitter,
    computation: &Computation,
    operands: &[Bits],
    shape: Shape,
) -> Option<Lowered> {
    let signature = computation.row().signature;
    let count = Some(shape.lanes() * signature.results() as u32).filter(|&count| count <= MOST_LANES)?;
    let (mut lanes, mut tests, mut failures) = (Vec::new(), Vec::new(), Numbers::new());
    for index in 0..count {
        let inputs: Operands = match signature {
            Signature::NarrowVector => {
                smallvec![operands[(index / (count / 2)) as usize].extract(out, index % (count / 2))]
            }
            _ => operands.iter().map(|bits| bits.extract(out, index)).collect(),
        };
        let Lowered { results, fails } = scalar(out, computation, &inputs, shape.element())?;
        let mut results = results.into_iter();
        lanes.extend(results.next());
        tests.extend(results);
        failures.extend(fails);
    }
    lanes.append(&mut tests);
    let results =
        lanes.chunks(shape.lanes() as usize).map(|lanes| Bits::of_lanes(out, shape, lanes)).collect();
    Some(Lowered { results, fails: either(out, &failures) })
}

/// The bitwise or of values of one type.
pub fn either(out: &mut Emitter, values: &[Value]) -> Option<Value> {
    values.iter().copied().reduce(|a, b| out.ins().bor(a, b))
}
