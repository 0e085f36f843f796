//! Computations and picks. Their meanings are the op table's.

use millsim_host::Cause;
use millsim_members::ops::{self, Results, Second};
use millsim_members::{Member, Operand, Origin, Shape};

use super::Stepper;
use crate::code::{Code, Compute, Pick};
use crate::state::{Kind, is_shapeless};

impl Stepper {
    #[inline(always)]
    pub(super) fn compute(&mut self, code: &Code, op: &Compute) -> Result<(), Cause> {
        let first = self.belt.get(op.operands[0]);
        let second = match op.count {
            1 => Second::Immediate(op.immediate.unwrap_or(0)),
            _ => Second::Operand(self.belt.get(op.operands[1])),
        };
        let latency = op.unit.latencies[first.shape().width() as usize];
        let Some((width, lane)) = op.unit.scalar.evaluate(first, second, op.origin) else {
            return self.compute_any(code.member(), op);
        };
        // Exu ops run before any that could be waiting to drop ahead of them.
        if latency == 1 {
            self.belt.next_drop().set_lane(width, lane);
        } else {
            self.flight.issue(latency, Kind::Result).operand.set_lane(width, lane);
        }
        Ok(())
    }

    #[inline(never)]
    fn compute_any(&mut self, member: &Member, op: &Compute) -> Result<(), Cause> {
        self.op = op.origin;
        let count = op.count.into();
        let operands = op.operands.map(|position| self.belt.get(position));
        let run = |operands: &[&Operand]| evaluate(member, op, operands);
        let (latency, (first, second)) = if operands[..count].iter().any(|operand| is_shapeless(operand)) {
            let copies = op.operands.map(|position| self.belt.copy(position, op.origin));
            with_shapes_that_fit(member, &copies[..count], run)?
        } else {
            run(&operands[..count])?
        };
        *self.result(latency) = first;
        if let Some(second) = second {
            *self.result(latency) = second;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn pick(&mut self, op: &Pick, origin: Origin) -> Result<(), Cause> {
        let is_done = self.belt.drop_chosen(|belt| {
            ops::pick_whole(
                belt.get(op.selector),
                belt.get(op.chosen),
                op.otherwise.map(|position| belt.get(position)),
            )
        });
        if is_done { Ok(()) } else { self.pick_any(op, origin) }
    }

    #[inline(never)]
    fn pick_any(&mut self, op: &Pick, origin: Origin) -> Result<(), Cause> {
        let otherwise = op.otherwise.map(|position| self.belt.get(position));
        match ops::pick(self.belt.get(op.selector), self.belt.get(op.chosen), otherwise, origin) {
            Ok(result) => self.belt.drop(result),
            Err(error) => self.pick_shapeless(op, origin).ok_or(error)?,
        }
        Ok(())
    }

    /// Data that has no shape of its own takes that of the other data, or failing that the selector's.
    #[cold]
    fn pick_shapeless(&mut self, op: &Pick, origin: Origin) -> Option<()> {
        self.op = origin;
        let copy = |position| self.belt.copy(position, origin);
        let (selector, chosen, otherwise) = (copy(op.selector), copy(op.chosen), op.otherwise.map(copy));
        let shaped = [&chosen].into_iter().chain(&otherwise).find(|operand| !is_shapeless(operand));
        let shape = shaped.unwrap_or(&selector).shape();
        let otherwise = otherwise.map(|operand| reshaped(&operand, shape));
        self.belt.drop(ops::pick(&selector, &reshaped(&chosen, shape), otherwise.as_ref(), origin).ok()?);
        Some(())
    }
}

/// The op's latency and results.
#[inline]
fn evaluate(member: &Member, op: &Compute, operands: &[&Operand]) -> Result<(u32, Results), Cause> {
    let shape = operands[0].shape();
    let results = match op.immediate {
        Some(bits) => {
            let immediate = Operand::splat(op.computation.immediate_shape(shape), Ok(bits.into()));
            let all = [operands[0], &immediate, operands[operands.len() - 1]];
            op.computation.evaluate(&all[..all.len().min(operands.len() + 1)], op.origin)?
        }
        None => op.computation.evaluate(operands, op.origin)?,
    };
    let (latency, made) = (op.unit.latencies[shape.width() as usize], results.0.shape());
    if latency == 0 || !member.has_shape(made) {
        let opcode = op.computation.opcode;
        return Err(Cause::new(format!(
            "ran `{opcode}` from {shape} to {made} (which {} cannot do)",
            member.name
        )));
    }
    Ok((latency, results))
}

fn reshaped(operand: &Operand, shape: Shape) -> Operand {
    if is_shapeless(operand) { Operand::splat(shape, operand.lane(0)) } else { operand.clone() }
}

/// Tries shapes for the operands that have none: their neighbours', then `d`, then all the member's.
#[cold]
fn with_shapes_that_fit<T>(
    member: &Member,
    operands: &[Operand],
    run: impl Fn(&[&Operand]) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let neighbours = || operands.iter().filter(|operand| !is_shapeless(operand)).map(Operand::shape);
    let candidates = neighbours().chain(neighbours().map(Shape::element));
    // `inject` wants a vector first and scalars after it, so each shape is also tried that way.
    let candidates = candidates.chain([Shape::POINTER]).chain(member.shapes());
    let candidates = candidates.flat_map(|shape| [(shape, shape), (shape, shape.element())]);
    let attempt = |(first, rest)| {
        let shapes = [first, rest, rest];
        let shaped: Vec<Operand> =
            operands.iter().zip(shapes).map(|(operand, shape)| reshaped(operand, shape)).collect();
        run(&shaped.iter().collect::<Vec<_>>())
    };
    candidates.map(attempt).find(Result::is_ok).unwrap_or_else(|| attempt((Shape::POINTER, Shape::POINTER)))
}
