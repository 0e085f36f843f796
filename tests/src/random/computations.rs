//! Random computations and picks.

use millsim_members::Opcode::{self, *};
use millsim_members::ops::{Computation, Signature, Unit};
use millsim_members::{Condition, Shape};
use millsim_module::types::result_types;
use millsim_module::{Operation, Type, Value};

use super::body::Body;
use super::style;

/// What compiled C is mostly made of, with a few latencies among them.
const EVERYDAY: &[Opcode] = &[
    Add, Add, Sub, Mul, Mul, Xor, Or, And, Shiftl, Shiftru, Rotatel, Addss, Lsss, Eql, Widens, Narrow, Muluw,
];

impl Body<'_> {
    pub fn computation(&mut self) {
        let (opcode, types, made) = loop {
            let opcode = if self.chance(self.style.rare_ops) {
                self.one_of(Opcode::ALL)
            } else {
                self.one_of(EVERYDAY)
            };
            let Some(row) = opcode.row().compute else { continue };
            // With one try, an op that takes few types would hardly ever be chosen.
            let accepted = (0..20).find_map(|_| {
                let (types, made) = self.propose(row.signature);
                let results = result_types(opcode, None, &types, made).ok()?;
                (self.style.vectors > 0 || results[0].is_scalar()).then_some((types, made))
            });
            if let Some((types, made)) = accepted {
                break (opcode, types, made);
            }
        };
        let mut operands: Vec<Value> = types.iter().map(|&ty| self.operand(ty)).collect();
        let signature = Computation::from(opcode).row().signature;
        if signature.counts() || signature == Signature::Shuffle {
            operands[1] = self.count(operands[1]);
        } else if signature == Signature::Remaining {
            operands[0] = self.count(operands[0]);
        } else if types.len() == 2 && self.chance(20) {
            operands[1] = self.constant(types[1]);
        }
        let condition = (opcode.takes_condition() && self.chance(12)).then(|| self.one_of(Condition::ALL));
        let is_sound = !makes_nars(opcode) && operands.iter().all(|&operand| self.is_sound(operand));
        for result in self.code.compute(opcode, condition, &operands, made) {
            self.remember(result, is_sound || (condition.is_none() && matches!(opcode, Isnar | Isnone)));
        }
    }

    /// Operand types, and the type to make, which the op may or may not take.
    fn propose(&mut self, signature: Signature) -> (Vec<Type>, Option<Type>) {
        let first = self.ty();
        let scalar = Type::from(self.style.width(self.rng));
        let any_shape = |body: &mut Self, width| {
            if body.style.vectors > 0 { style::vector(body.rng, width) } else { Type::scalar(width) }
        };
        match signature {
            Signature::Widen | Signature::Narrow => (vec![first], Some(scalar)),
            Signature::Convert => (vec![first], Some(if first.is_scalar() { scalar } else { first })),
            Signature::Splat => (vec![first.width().into()], Some(any_shape(self, first.width()))),
            Signature::Remaining => (vec![scalar], Some(any_shape(self, first.width()))),
            Signature::Extract => (vec![first, scalar], None),
            Signature::Inject => (vec![first, scalar, first.width().into()], None),
            Signature::Shuffle => (vec![first, self.with_lanes_of(first)], None),
            _ if signature.counts() => {
                (vec![first, if self.chance(50) { scalar } else { self.with_lanes_of(first) }], None)
            }
            _ => (vec![first; signature.operands()], None),
        }
    }

    fn with_lanes_of(&mut self, ty: Type) -> Type {
        let width = self.style.width(self.rng);
        ty.fixed().and_then(|shape| Shape::new(width, shape.lanes())).map_or(ty, Type::Fixed)
    }

    /// Mostly small enough to leave something of what it shifts, or to name a lane.
    fn count(&mut self, value: Value) -> Value {
        let mask = self.one_of(&[1, 3, 7, 15, 63, 127]);
        let count = match self.rng.u32(..10) {
            0 => return value,
            1..5 => self.code.con(self.code.ty(value), self.rng.u128(..=mask)),
            _ => self.code.with_constant(And, value, mask),
        };
        self.remember(count, self.is_sound(value));
        count
    }

    pub fn pick(&mut self) {
        let ty = self.ty();
        let selector =
            if self.chance(50) { self.style.width(self.rng).into() } else { self.with_lanes_of(ty) };
        let (selector, chosen) = (self.operand(selector), self.operand(ty));
        let otherwise = (!self.chance(3 * self.style.nars)).then(|| self.operand(ty));
        let is_sound = otherwise
            .is_some_and(|other| [selector, chosen, other].iter().all(|&value| self.is_sound(value)));
        let value = self.code.value(Operation::Pick { selector, chosen, otherwise }, ty);
        self.remember(value, is_sound);
    }
}

fn makes_nars(opcode: Opcode) -> bool {
    let is_excepting = opcode.name().trim_end_matches('v').ends_with('x') && opcode != Smearx;
    is_excepting || opcode.row().unit == Unit::Divide || matches!(opcode, Nar | Extract | Inject | Shuffle)
}
