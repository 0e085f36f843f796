//! Arithmetic on a `q` that is held as two `d`s.

use millsim_members::Condition;
use millsim_members::Opcode::{self, *};
use millsim_module::{Type, Value};
use smallvec::smallvec;

use super::counts;
use super::rewriter::{Parts, Rewriter};

const HALF: u128 = 64;

#[derive(Clone, Copy)]
pub struct Pair {
    pub low: Value,
    pub high: Value,
}

impl From<Pair> for Parts {
    fn from(pair: Pair) -> Self {
        smallvec![pair.low, pair.high]
    }
}

impl Pair {
    pub fn of(code: &Rewriter, value: Value) -> Self {
        let parts = code.parts(value);
        Self { low: parts[0], high: parts[1] }
    }

    pub fn constant(code: &mut Rewriter, bits: u128) -> Self {
        Self { low: code.con(Type::D, bits), high: code.con(Type::D, bits >> HALF) }
    }

    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self { low: change(self.low), high: change(self.high) }
    }

    pub fn zip(self, other: Self, mut join: impl FnMut(Value, Value) -> Value) -> Self {
        Self { low: join(self.low, other.low), high: join(self.high, other.high) }
    }
}

pub fn extend_sign(code: &mut Rewriter, value: Value) -> Pair {
    let low = if code.ty(value).matches(Type::D) { value } else { code.convert(Widens, value, Type::D) };
    Pair { low, high: code.with_constant(Shiftrs, low, HALF - 1) }
}

/// `add` or `sub`. Every valid member has an ALU with room for the condition beside it.
pub fn with_carry(code: &mut Rewriter, opcode: Opcode, first: Pair, second: Pair) -> Pair {
    let lower = code.compute(opcode, Some(Condition::Carry), &[first.low, second.low], None);
    let upper = code.binary(opcode, first.high, second.high);
    Pair { low: lower[0], high: code.binary(opcode, upper, lower[1]) }
}

pub fn negate(code: &mut Rewriter, value: Pair) -> Pair {
    let zero = Pair::constant(code, 0);
    with_carry(code, Sub, zero, value)
}

/// Any of the ten integer compares, as a `d`.
pub fn compare(code: &mut Rewriter, opcode: Opcode, first: Pair, second: Pair) -> Value {
    let unsigned = match opcode {
        Lsss => Lssu,
        Leqs => Lequ,
        Gtrs => Gtru,
        Geqs => Gequ,
        _ => opcode,
    };
    let upper = code.binary(opcode, first.high, second.high);
    if matches!(opcode, Lsss | Geqs) && code.constant(second.low) == Some(0) {
        return upper;
    }
    let lower = code.binary(unsigned, first.low, second.low);
    match opcode {
        Eql => code.binary(And, lower, upper),
        Neq => code.binary(Or, lower, upper),
        _ => {
            let tied = code.binary(Eql, first.high, second.high);
            code.pick(tied, lower, upper)
        }
    }
}

pub fn count(code: &mut Rewriter, opcode: Opcode, value: Pair) -> Value {
    let (near, far) = if opcode == Countl { (value.high, value.low) } else { (value.low, value.high) };
    let [near_count, far_count] = [near, far].map(|half| counts::count(code, opcode, half));
    let total = code.binary(Add, near_count, far_count);
    if opcode == Popcount {
        return total;
    }
    let goes_on = code.with_constant(Eql, near, 0);
    code.pick(goes_on, total, near_count)
}

/// The whole product of two `d`s, by long multiplication in 32-bit digits. No partial sum carries.
pub fn unsigned_product(code: &mut Rewriter, first: Value, second: Value) -> Pair {
    let mask = code.con(Type::D, u32::MAX.into());
    let digits =
        |code: &mut Rewriter, value| (code.binary(And, value, mask), code.with_constant(Shiftru, value, 32));
    let multiply_add = |code: &mut Rewriter, left, right, addend| {
        let product = code.binary(Mul, left, right);
        code.binary(Add, product, addend)
    };
    let ((first_low, first_high), (second_low, second_high)) = (digits(code, first), digits(code, second));
    let lowest = code.binary(Mul, first_low, second_low);
    let carry = code.with_constant(Shiftru, lowest, 32);
    let row = multiply_add(code, first_high, second_low, carry);
    let (row_low, row_high) = digits(code, row);
    let middle = multiply_add(code, first_low, second_high, row_low);
    let carry = code.with_constant(Shiftru, middle, 32);
    let top = multiply_add(code, first_high, second_high, row_high);
    Pair { low: code.binary(Mul, first, second), high: code.binary(Add, top, carry) }
}

/// Read as unsigned, a negative factor is 2^64 too large, which adds the other factor to the high half.
pub fn signed_product(code: &mut Rewriter, first: Value, second: Value) -> Pair {
    let Pair { low, mut high } = unsigned_product(code, first, second);
    for (factor, other) in [(first, second), (second, first)] {
        let signs = code.with_constant(Shiftrs, factor, HALF - 1);
        let excess = code.binary(And, signs, other);
        high = code.binary(Sub, high, excess);
    }
    Pair { low, high }
}

/// `shiftl`, `shiftru` or `shiftrs`.
pub fn shift(code: &mut Rewriter, opcode: Opcode, value: Pair, count: Value) -> Pair {
    // Bits move from the source half into the target half.
    let (source, target, onward, backward) = match opcode {
        Shiftl => (value.low, value.high, Shiftl, Shiftru),
        _ => (value.high, value.low, Shiftru, Shiftl),
    };
    let (source, target) = match code.constant(count).map(|count| count.min(2 * HALF)) {
        Some(0) => (source, target),
        Some(count @ ..HALF) => {
            let stayed = code.with_constant(onward, target, count);
            let crossed = code.with_constant(backward, source, HALF - count);
            (code.with_constant(opcode, source, count), code.binary(Or, stayed, crossed))
        }
        Some(HALF) => (code.with_constant(opcode, source, HALF), source),
        Some(count) => {
            (code.with_constant(opcode, source, HALF), code.with_constant(opcode, source, count - HALF))
        }
        None => {
            // A difference that wraps is past the width, so its shift gives zeros and drops out of the `or`.
            let half = code.con(code.ty(count), HALF);
            let (short, beyond) = (code.binary(Sub, half, count), code.binary(Sub, count, half));
            let (stayed, crossed) =
                (code.binary(onward, target, count), code.binary(backward, source, short));
            let near = code.binary(Or, stayed, crossed);
            let mut far = code.binary(opcode, source, beyond);
            if opcode == Shiftrs {
                let (is_far, zero) = (code.binary(Gtru, count, half), code.con(Type::D, 0));
                far = code.pick(is_far, far, zero);
            }
            (code.binary(opcode, source, count), code.binary(Or, near, far))
        }
    };
    if opcode == Shiftl { Pair { low: source, high: target } } else { Pair { low: target, high: source } }
}

pub fn rotate(code: &mut Rewriter, opcode: Opcode, value: Pair, count: Value) -> Pair {
    let (there, back) = match code.constant(count).map(|count| count % (2 * HALF)) {
        Some(count) => (code.con(Type::B, count), code.con(Type::B, 2 * HALF - count)),
        None => {
            let (there, whole) =
                (code.with_constant(And, count, 2 * HALF - 1), code.con(code.ty(count), 2 * HALF));
            (there, code.binary(Sub, whole, there))
        }
    };
    let (left, right) = if opcode == Rotatel { (there, back) } else { (back, there) };
    let (upper, lower) = (shift(code, Shiftl, value, left), shift(code, Shiftru, value, right));
    upper.zip(lower, |upper, lower| code.binary(Or, upper, lower))
}
