//! The arithmetic of one lane: overflow modes and floats.

use std::cmp::Ordering;

use crate::{NarKind, Width};

/// The exact operation that an overflow mode is applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    Truncate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

/// One lane of each operand, zero where the op has no such operand.
/// What a meaning returns is cut to the width `to`.
pub struct LaneInputs {
    pub a: u128,
    pub b: u128,
    pub c: u128,
    /// The width of the first operand.
    pub width: Width,
    /// The width of the result.
    pub to: Width,
}

type Bits = Result<u128, NarKind>;

impl LaneInputs {
    #[inline]
    pub(super) fn signed_a(&self) -> i128 {
        self.width.signed(self.a)
    }

    #[inline]
    pub(super) fn signed_b(&self) -> i128 {
        self.width.signed(self.b)
    }

    pub(super) fn divisor(&self) -> Bits {
        if self.b == 0 { Err(NarKind::DivideByZero) } else { Ok(self.b) }
    }

    #[inline]
    pub(super) fn shift_left(&self, bits: u128) -> u128 {
        if self.b < 128 { bits << self.b } else { 0 }
    }

    pub(super) fn rotate_left(&self, count: u128) -> u128 {
        let bits = self.width.bits();
        match count as u32 & (bits - 1) {
            0 => self.a,
            count => self.a << count | self.a >> (bits - count),
        }
    }

    /// The exact result if it fits the width `to`, and otherwise the nearest value that does.
    pub(super) fn exact(&self, arithmetic: Arithmetic, sign: Sign) -> Result<u128, u128> {
        match sign {
            Sign::Signed => self.exact_signed(arithmetic),
            Sign::Unsigned => self.exact_unsigned(arithmetic),
        }
    }

    fn exact_unsigned(&self, arithmetic: Arithmetic) -> Result<u128, u128> {
        let Self { a, b, .. } = *self;
        let exact = match arithmetic {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Subtract => return a.checked_sub(b).ok_or(0),
            Arithmetic::Multiply => a.checked_mul(b),
            Arithmetic::ShiftLeft => (a == 0 || b <= a.leading_zeros().into()).then(|| self.shift_left(a)),
            Arithmetic::Truncate => Some(a),
        };
        exact.filter(|&exact| exact <= self.to.mask()).ok_or(self.to.mask())
    }

    fn exact_signed(&self, arithmetic: Arithmetic) -> Result<u128, u128> {
        let a = self.signed_a();
        // Saturating at 128 bits keeps the sign of a result that is too large even for those.
        let (near, fits) = match arithmetic {
            Arithmetic::Add => (a.saturating_add(self.signed_b()), a.checked_add(self.signed_b()).is_some()),
            Arithmetic::Subtract => {
                (a.saturating_sub(self.signed_b()), a.checked_sub(self.signed_b()).is_some())
            }
            Arithmetic::Multiply => {
                (a.saturating_mul(self.signed_b()), a.checked_mul(self.signed_b()).is_some())
            }
            Arithmetic::ShiftLeft => {
                let shifted = self.shift_left(a as u128) as i128;
                if shifted >> self.b.min(127) == a { (shifted, true) } else { (a, false) }
            }
            Arithmetic::Truncate => (a, true),
        };
        if fits && self.to.signed(near as u128 & self.to.mask()) == near {
            Ok(near as u128)
        } else {
            Err(self.to.sign_bit() - u128::from(near >= 0))
        }
    }

    pub(super) fn saturating(&self, arithmetic: Arithmetic, sign: Sign) -> Bits {
        Ok(self.exact(arithmetic, sign).unwrap_or_else(|nearest| nearest))
    }

    pub(super) fn excepting(&self, arithmetic: Arithmetic, sign: Sign) -> Bits {
        self.exact(arithmetic, sign).map_err(|_| NarKind::Overflow)
    }

    pub(super) fn widening(&self, arithmetic: Arithmetic, sign: Sign) -> Bits {
        let extend = |bits| if sign == Sign::Signed { self.width.signed(bits) as u128 } else { bits };
        let a = extend(self.a);
        Ok(match arithmetic {
            Arithmetic::Add => a.wrapping_add(extend(self.b)),
            Arithmetic::Subtract => a.wrapping_sub(extend(self.b)),
            Arithmetic::Multiply => a.wrapping_mul(extend(self.b)),
            Arithmetic::ShiftLeft => self.shift_left(a),
            Arithmetic::Truncate => a,
        })
    }

    #[inline]
    fn as_float(&self, bits: u128) -> f64 {
        if self.width == Width::W { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
    }

    #[inline]
    fn float_bits(&self, value: f64) -> u128 {
        match (self.to, value.is_nan()) {
            (Width::W, true) => 0x7fc0_0000,
            (Width::W, false) => (value as f32).to_bits().into(),
            (_, true) => 0x7ff8_0000_0000_0000,
            (_, false) => value.to_bits().into(),
        }
    }

    /// binary64 has over twice the precision of binary32, so rounding twice changes no sum, product,
    /// quotient or root, and one function serves both widths.
    #[inline]
    pub(super) fn float(&self, function: impl Fn(f64, f64) -> f64) -> Bits {
        Ok(self.float_bits(function(self.as_float(self.a), self.as_float(self.b))))
    }

    #[inline]
    pub(super) fn float_test(&self, test: impl Fn(f64, f64) -> bool) -> Bits {
        Ok(test(self.as_float(self.a), self.as_float(self.b)).into())
    }

    pub(super) fn float_extreme(&self, wanted: Ordering) -> Bits {
        self.float(|a, b| if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == wanted) { a } else { b })
    }

    pub(super) fn fused_multiply_add(&self) -> u128 {
        let [a, b, c] = [self.a, self.b, self.c].map(|bits| self.as_float(bits));
        self.float_bits(match self.width {
            Width::W => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        })
    }

    pub(super) fn integer_to_float(&self, value: i128) -> u128 {
        self.float_bits(if self.to == Width::W { (value as f32).into() } else { value as f64 })
    }

    pub(super) fn float_to_integer(&self, sign: Sign) -> u128 {
        let value = self.as_float(self.a);
        match (self.to, sign) {
            (Width::W, Sign::Signed) => value as i32 as u128,
            (Width::W, Sign::Unsigned) => (value as u32).into(),
            (_, Sign::Signed) => value as i64 as u128,
            (_, Sign::Unsigned) => (value as u64).into(),
        }
    }
}
