//! Replaces the computations that the member has no unit or no gang for. Where it lacks `q`, the results
//! may still use that width, but only in the plain ops that [`super::halves`] splits.

use millsim_members::ops::{Computation, Signature, Unit};
use millsim_members::{Member, NarKind, Opcode, Width};
use millsim_module::{Function, Inst, Operation, Type, Value};
use smallvec::smallvec;

use super::rewriter::{Parts, Rewriter, Step, rewrite};
use super::routines::Routines;
use super::{counts, division, lacks, overflow};
use crate::limits::Excess;

pub fn replace(function: &mut Function, member: &Member, routines: &mut Routines) -> Result<bool, Excess> {
    rewrite(function, member, Operations { routines })
}

struct Operations<'a, 'm> {
    routines: &'a mut Routines<'m>,
}

impl Step for Operations<'_, '_> {
    fn replace(&mut self, code: &mut Rewriter, inst: &Inst) -> Option<Parts> {
        let Operation::Compute { opcode, condition, ref operands } = inst.operation else { return None };
        let (unit, to) = (opcode.row().unit, code.ty(inst.results[0]).width());
        let is_split = lacks(code.member, code.ty(operands[0]).width());
        if code.runs(inst) {
            let quotient = (unit == Unit::Divide && condition.is_none())
                .then(|| division::by_constant(code, opcode, operands[0], operands[1]));
            return Some(smallvec![quotient??]);
        }
        let replacement = match unit {
            Unit::Divide => Some(self.divide(code, opcode, operands[0], operands[1])),
            Unit::Float => Some(self.float(code, opcode, operands, to)),
            Unit::Count if !is_split => Some(counts::count(code, opcode, operands[0])),
            // Only scalars are left, and their one lane is all that there is to choose from.
            Unit::Shuffle => Some(code.binary(Opcode::Extract, operands[0], operands[1])),
            _ if is_split => overflow::checked(code, opcode, operands, to),
            _ => return None,
        };
        let Some(condition) = condition else { return Some(smallvec![replacement?]) };
        let result = replacement.unwrap_or_else(|| code.binary(opcode, operands[0], operands[1]));
        Some(smallvec![result, overflow::condition(code, opcode, condition, operands, result)])
    }
}

impl Operations<'_, '_> {
    fn divide(&mut self, code: &mut Rewriter, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
        if let Some(result) = division::by_constant(code, opcode, dividend, divisor) {
            return result;
        }
        let shape = code.shape(dividend);
        if code.member.runs(&opcode.into(), &[shape, shape]) {
            return code.binary(opcode, dividend, divisor);
        }
        // The NaR is made here and not in the routine, so that it remembers the division's line.
        let divisor = if code.constant(divisor).is_some_and(|bits| bits != 0) {
            divisor
        } else {
            let is_zero = code.with_constant(Opcode::Eql, divisor, 0);
            code.nar_where(is_zero, NarKind::DivideByZero, divisor)
        };
        let width = shape.width().max(Width::W);
        let widen = if division::is_signed(opcode) { Opcode::Widens } else { Opcode::Widenu };
        let arguments = [dividend, divisor]
            .map(|value| if width == shape.width() { value } else { code.convert(widen, value, width) });
        let result = self.call(code, &format!("{opcode}_{width}"), &arguments, width);
        code.resize(result, shape)
    }

    fn float(&mut self, code: &mut Rewriter, opcode: Opcode, operands: &[Value], to: Width) -> Value {
        let from = code.ty(operands[0]).width();
        if opcode == Opcode::Convertf && from == to {
            // All that is left to do is to make a NaN canonical.
            return self.float(code, Opcode::Minf, &[operands[0]; 2], to);
        }
        let name = match Computation::from(opcode).row().signature {
            Signature::Convert => format!("{opcode}_{from}_{to}"),
            _ => format!("{opcode}_{from}"),
        };
        self.call(code, &name, operands, to)
    }

    /// At most three `d`s or two `q`s go in, so the call is always on the belt and leaves a window alone.
    fn call(&mut self, code: &mut Rewriter, name: &str, arguments: &[Value], result: Width) -> Value {
        let results = vec![Type::from(result)];
        let signature = millsim_module::Signature { parameters: code.function.types(arguments), results };
        let routine = self.routines.request(name, &signature);
        code.call(routine, arguments, &signature.results)[0]
    }
}
