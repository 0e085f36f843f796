//! Overflow modes and ganged conditions, in terms of modulo ops and compares.

use millsim_members::Opcode::{self, *};
use millsim_members::ops::{Arithmetic, Computation};
use millsim_members::{Condition, NarKind, Width};
use millsim_module::{Type, Value};

use super::rewriter::Rewriter;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Signed,
    Unsigned,
}

/// An exact operation on scalars, whose result is to fit the width `to`.
struct Exact<'a> {
    arithmetic: Arithmetic,
    sign: Sign,
    operands: &'a [Value],
    to: Width,
}

fn modulo_form(arithmetic: Arithmetic) -> Opcode {
    match arithmetic {
        Arithmetic::Add => Add,
        Arithmetic::Subtract => Sub,
        Arithmetic::Multiply => Mul,
        Arithmetic::ShiftLeft => Shiftl,
        Arithmetic::Truncate => Narrow,
    }
}

/// The result of a saturating or an excepting op on `q`, or `None` if the op is neither.
pub fn checked(code: &mut Rewriter, opcode: Opcode, operands: &[Value], to: Width) -> Option<Value> {
    let arithmetic = Computation::from(opcode).row().arithmetic?;
    // The table names each mode by the modulo op, a letter for the sign and a letter for the mode.
    let (sign, mode) = opcode.name().strip_prefix(modulo_form(arithmetic).name())?.split_at_checked(1)?;
    let sign = if sign == "s" { Sign::Signed } else { Sign::Unsigned };
    let exact = Exact { arithmetic, sign, operands, to };
    let wrapped = exact.wrapped(code);
    let overflows = exact.overflows(code, wrapped);
    Some(if mode == "x" {
        code.nar_where(overflows, NarKind::Overflow, wrapped)
    } else {
        let nearest = exact.nearest(code);
        code.pick(overflows, nearest, wrapped)
    })
}

/// What `condition` says about the op that made `result`.
pub fn condition(
    code: &mut Rewriter,
    opcode: Opcode,
    condition: Condition,
    operands: &[Value],
    result: Value,
) -> Value {
    let sign = match condition {
        Condition::Carry => Sign::Unsigned,
        Condition::Overflow => Sign::Signed,
        Condition::Zero => return code.with_constant(Eql, result, 0),
        Condition::NotZero => return code.with_constant(Neq, result, 0),
        Condition::Negative => return code.with_constant(Lsss, result, 0),
        Condition::NotPositive => return code.with_constant(Leqs, result, 0),
        Condition::Positive => return code.with_constant(Gtrs, result, 0),
        Condition::NotNegative => return code.with_constant(Geqs, result, 0),
    };
    let row = Computation::from(opcode).row();
    let Some(arithmetic) = row.arithmetic else {
        // It is false, and takes the operands' NaRs but not one that the op itself makes.
        let joined = code.binary(if row.signature.counts() { Shiftl } else { Or }, operands[0], operands[1]);
        return code.zeroed(joined);
    };
    let exact = Exact { arithmetic, sign, operands, to: code.ty(result).width() };
    let wrapped = if opcode == modulo_form(arithmetic) { result } else { exact.wrapped(code) };
    exact.overflows(code, wrapped)
}

impl Exact<'_> {
    fn wrapped(&self, code: &mut Rewriter) -> Value {
        code.compute(modulo_form(self.arithmetic), None, self.operands, Some(self.to.into()))[0]
    }

    /// True if `wrapped` is not the exact result.
    fn overflows(&self, code: &mut Rewriter, wrapped: Value) -> Value {
        let (first, last) = (self.operands[0], self.operands[self.operands.len() - 1]);
        let is_signed = self.sign == Sign::Signed;
        match (self.arithmetic, self.sign) {
            (Arithmetic::Add, Sign::Unsigned) => code.binary(Lssu, wrapped, first),
            (Arithmetic::Subtract, Sign::Unsigned) => code.binary(Lssu, first, last),
            (Arithmetic::Add, Sign::Signed) => differs_in_sign(code, wrapped, [first, last]),
            (Arithmetic::Subtract, Sign::Signed) => differs_in_sign(code, first, [wrapped, last]),
            (Arithmetic::Multiply, Sign::Unsigned) => product_carries(code, first, last),
            (Arithmetic::Multiply, Sign::Signed) => product_overflows(code, first, last),
            (Arithmetic::ShiftLeft, _) => {
                let undone = code.binary(if is_signed { Shiftrs } else { Shiftru }, wrapped, last);
                code.binary(Neq, undone, first)
            }
            (Arithmetic::Truncate, _) => {
                let undone = code.convert(if is_signed { Widens } else { Widenu }, wrapped, Type::Q);
                code.binary(Neq, undone, first)
            }
        }
    }

    /// The end of the range that an overflowing result lies beyond.
    fn nearest(&self, code: &mut Rewriter) -> Value {
        let same_sign = match (self.sign, self.arithmetic) {
            (Sign::Unsigned, Arithmetic::Subtract) => return code.con(self.to, 0),
            (Sign::Unsigned, _) => return code.con(self.to, u128::MAX),
            (Sign::Signed, Arithmetic::Multiply) => code.binary(Xor, self.operands[0], self.operands[1]),
            (Sign::Signed, _) => self.operands[0],
        };
        let is_negative = code.with_constant(Lsss, same_sign, 0);
        let [least, greatest] = [0, 1].map(|less| code.con(self.to, self.to.sign_bit() - less));
        code.pick(is_negative, least, greatest)
    }
}

fn differs_in_sign(code: &mut Rewriter, value: Value, from_both: [Value; 2]) -> Value {
    let [first, second] = from_both.map(|other| code.binary(Xor, value, other));
    let both = code.binary(And, first, second);
    code.with_constant(Shiftru, both, 127)
}

fn halves(code: &mut Rewriter, value: Value) -> [Value; 2] {
    let upper = code.with_constant(Shiftru, value, 64);
    [value, upper].map(|half| code.resize(half, Type::D))
}

fn product_carries(code: &mut Rewriter, first: Value, second: Value) -> Value {
    let ([first_low, first_high], [second_low, second_high]) = (halves(code, first), halves(code, second));
    let both_large = code.binary(Minu, first_high, second_high);
    // Unless both are large, one cross product is zero, and the other is this one.
    let first_is_small = code.with_constant(Eql, first_high, 0);
    let small = code.pick(first_is_small, first_low, second_low);
    let large = code.binary(Or, first_high, second_high);
    let (cross, lowest) = (code.binary(Muluw, large, small), code.binary(Muluw, first_low, second_low));
    let carried = code.with_constant(Shiftru, lowest, 64);
    let middle = code.binary(Add, cross, carried);
    let [_, beyond] = halves(code, middle);
    let excess = code.binary(Or, both_large, beyond);
    let carries = code.with_constant(Neq, excess, 0);
    code.resize(carries, Type::Q)
}

fn product_overflows(code: &mut Rewriter, first: Value, second: Value) -> Value {
    let (first_size, second_size) = (code.unary(Abs, first), code.unary(Abs, second));
    let carries = product_carries(code, first_size, second_size);
    let size = code.binary(Mul, first_size, second_size);
    let signs = code.binary(Xor, first, second);
    let is_negative = code.with_constant(Shiftru, signs, 127);
    let limit = code.with_constant(Add, is_negative, Width::Q.sign_bit() - 1);
    let too_large = code.binary(Gtru, size, limit);
    code.binary(Or, carries, too_large)
}
