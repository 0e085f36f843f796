//! Fits vectors to the member: gives native ones their length, splits those that are too wide, and goes
//! lane by lane where the member lacks the unit. Lanes of a width that it lacks become scalars.

use millsim_members::ops::{Computation, Signature, Unit};
use millsim_members::{Condition, Member, Opcode, Shape};
use millsim_module::{Function, Inst, Operation, Type, Value};
use smallvec::smallvec;

use super::lacks;
use super::lanes::{self, Narrowing};
use super::rewriter::{Parts, Rewriter, Split, Step, rewrite};
use crate::limits::Excess;

pub fn asks_length(inst: &Inst) -> bool {
    inst.operation == Operation::VectorBytes
}

pub fn fit(function: &mut Function, member: &Member) -> Result<bool, Excess> {
    for ty in function.values.values_mut().map(|value| &mut value.ty).chain(&mut function.results) {
        if let Type::Native(_) = ty {
            *ty = ty.shape(member.widest_operand).into();
        }
    }
    rewrite(function, member, Vectors)
}

pub struct Vectors;

impl Step for Vectors {
    fn split(member: &Member, ty: Type) -> Split {
        let shape = ty.shape(member.widest_operand);
        let width = shape.width();
        let most = if lacks(member, width) { 1 } else { member.widest_operand / width.bytes() };
        match Shape::new(width, most) {
            Some(part) if most < shape.lanes() => {
                Split { part: part.into(), count: (shape.lanes() / most) as usize }
            }
            _ => Split::whole(ty),
        }
    }

    fn replace(&mut self, code: &mut Rewriter, inst: &Inst) -> Option<Parts> {
        let &result = inst.results.first()?;
        let split = code.split_of(result);
        match inst.operation {
            Operation::VectorBytes => Some(smallvec![code.con(Type::D, code.member.widest_operand.into())]),
            Operation::Con(bits) if split.count > 1 => {
                Some(smallvec![code.con(split.part, bits); split.count])
            }
            Operation::Pick { selector, chosen, otherwise }
                if !code.ty(selector).is_scalar()
                    && (split.count > 1 || code.split_of(selector).count > 1) =>
            {
                let selectors = lanes::regroup(code, selector, split.part, Narrowing::Modulo);
                Some(code.pick_parts(&selectors, chosen, otherwise))
            }
            Operation::Compute { opcode, condition, ref operands } => {
                let has_vector = operands.iter().chain([&result]).any(|&value| !code.ty(value).is_scalar());
                (has_vector && !code.runs(inst)).then(|| compute(code, opcode, condition, operands, split))
            }
            _ => None,
        }
    }
}

/// `result` is how the first result is split.
fn compute(
    code: &mut Rewriter,
    opcode: Opcode,
    condition: Option<Condition>,
    operands: &[Value],
    result: Split,
) -> Parts {
    let first = code.parts(operands[0]);
    match opcode {
        Opcode::Splat => {
            let part = match code.constant(first[0]) {
                Some(bits) => code.con(result.part, bits),
                None => lanes::splat(code, first[0], result.part),
            };
            smallvec![part; result.count]
        }
        Opcode::Extract => smallvec![lanes::select(code, opcode, &first, operands[1])],
        Opcode::Inject => lanes::inject(code, &first, operands[1], operands[2]),
        Opcode::Shuffle => lanes::shuffle(code, &first, operands[1]),
        Opcode::Any | Opcode::All => smallvec![lanes::reduce(code, opcode, &first)],
        Opcode::Smeari | Opcode::Smearx => lanes::smear(code, opcode, &first),
        Opcode::Left => smallvec![lanes::left(code, &first)],
        Opcode::Remaining => lanes::remaining(code, operands[0], result),
        _ => {
            let op = LaneOp { computation: Computation { opcode, shape: None, condition }, operands, result };
            if op.works_on_parts(code) { op.by_parts(code) } else { op.by_lanes(code) }
        }
    }
}

/// A computation in which each lane of a result comes from one lane of the operands.
struct LaneOp<'a> {
    computation: Computation,
    operands: &'a [Value],
    result: Split,
}

impl LaneOp<'_> {
    fn signature(&self) -> Signature {
        self.computation.row().signature
    }

    fn works_on_parts(&self, code: &Rewriter) -> bool {
        let (member, unit) = (code.member, self.computation.opcode.row().unit);
        let width = code.ty(self.operands[0]).width();
        // Bit counts are built from ops that work on vectors too.
        let has_unit = unit == Unit::Count || !member.gang_starts(unit, self.computation.slots()).is_empty();
        has_unit
            && member.latency_of(self.computation.row().timing, width).is_some()
            && !lacks(member, width.max(self.result.part.width()))
    }

    fn by_parts(&self, code: &mut Rewriter) -> Parts {
        let Computation { opcode, condition, .. } = self.computation;
        let mut operands: Vec<Parts> = self.operands.iter().map(|&operand| code.parts(operand)).collect();
        if self.signature() == Signature::NarrowVector {
            return operands.concat().chunks(2).map(|pair| code.binary(opcode, pair[0], pair[1])).collect();
        }
        if self.signature().counts() && !code.ty(self.operands[1]).is_scalar() {
            let rotates = matches!(opcode, Opcode::Rotatel | Opcode::Rotater);
            let narrowing = if rotates { Narrowing::Modulo } else { Narrowing::Saturating };
            let part = code.ty(operands[0][0]);
            operands[1] = lanes::regroup(code, self.operands[1], part, narrowing);
        }
        let (values, conditions) = apply(code, opcode, condition, &operands, self.result.part);
        values.into_iter().chain(conditions).collect()
    }

    fn by_lanes(&self, code: &mut Rewriter) -> Parts {
        let Computation { opcode, condition, .. } = self.computation;
        let mut operands: Vec<Parts> =
            self.operands.iter().map(|&value| lanes::scalars(code, value)).collect();
        if self.signature() == Signature::NarrowVector {
            operands = vec![operands.concat().into()];
        }
        let width = self.result.part.width();
        let (values, conditions) = apply(code, scalar_form(opcode), condition, &operands, width.into());
        lanes::assemble(code, &[values, conditions].concat(), self.result.part)
    }
}

/// Computes on the first item of each list, then on the second, and so on; a list of one serves all.
/// Gives the results in order, and apart from them the conditions.
fn apply(
    code: &mut Rewriter,
    opcode: Opcode,
    condition: Option<Condition>,
    operands: &[Parts],
    made: Type,
) -> (Parts, Parts) {
    let (mut values, mut conditions) = (Parts::new(), Parts::new());
    for index in 0..operands[0].len() {
        let items: Parts = operands.iter().map(|list| list[index % list.len()]).collect();
        let mut results = code.compute(opcode, condition, &items, Some(made));
        conditions.extend(condition.and_then(|_| results.pop()));
        values.extend(results);
    }
    (values, conditions)
}

/// An op that changes the width of a vector is named as its scalar form is, with a `v` after it.
fn scalar_form(opcode: Opcode) -> Opcode {
    opcode.name().strip_suffix('v').and_then(Opcode::from_name).unwrap_or(opcode)
}
