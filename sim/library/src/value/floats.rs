//! The four binary formats of IEEE 754 as bits, since Rust has only two of them.

use millsim_members::Width;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    exponent_bits: u32,
    pub fraction_bits: u32,
}

pub(super) const HALF: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub(super) const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
pub(super) const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: 52 };
pub(super) const QUAD: Format = Format { exponent_bits: 15, fraction_bits: 112 };

/// The significand times two to the power of the exponent.
#[derive(Clone, Copy)]
pub(super) struct Finite {
    pub is_negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Format {
    pub fn of(width: Width) -> Self {
        match width {
            Width::B | Width::H => HALF,
            Width::W => SINGLE,
            Width::D => DOUBLE,
            Width::Q => QUAD,
        }
    }

    fn sign(self) -> u128 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn infinity(self) -> u128 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// The exponent of the least subnormal.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    pub fn finite(self, bits: u128) -> Option<Finite> {
        let magnitude = Some(bits & (self.sign() - 1)).filter(|&magnitude| magnitude < self.infinity())?;
        let binade = (magnitude >> self.fraction_bits).saturating_sub(1);
        Some(Finite {
            is_negative: bits & self.sign() != 0,
            significand: magnitude - (binade << self.fraction_bits),
            exponent: self.least_exponent() + binade as i32,
        })
    }

    /// Rounds to the nearest, and a tie to even.
    pub fn nearest(self, Finite { is_negative, significand, exponent }: Finite) -> u128 {
        let sign = if is_negative { self.sign() } else { 0 };
        let Some(top) = significand.checked_ilog2() else { return sign };
        let unit = (exponent + top as i32 - self.fraction_bits as i32).max(self.least_exponent());
        let rounded = match u32::try_from(unit - exponent) {
            Ok(0) | Err(_) => significand << (exponent - unit),
            Ok(lost) => {
                let kept = significand.unbounded_shr(lost);
                let (rest, half) = (significand - kept.unbounded_shl(lost), 1u128.checked_shl(lost - 1));
                kept + u128::from(half.is_some_and(|half| rest > half || (rest == half && kept % 2 == 1)))
            }
        };
        let binade = ((unit - self.least_exponent()) as u128).min(1 << self.exponent_bits);
        // The significand's leading bit, and any carry out of it, add themselves to the exponent.
        sign | ((binade << self.fraction_bits) + rounded).min(self.infinity())
    }

    /// A NaN keeps the leading bits of its payload.
    pub fn convert(self, bits: u128, to: Self) -> u128 {
        if let Some(number) = self.finite(bits) {
            return to.nearest(number);
        }
        let fraction = bits & ((1 << self.fraction_bits) - 1);
        let payload = fraction << (u128::BITS - self.fraction_bits) >> (u128::BITS - to.fraction_bits);
        let sign = if bits & self.sign() != 0 { to.sign() } else { 0 };
        sign | to.infinity() | payload.max(u128::from(fraction != 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_agrees_with_the_host() {
        let mut bits = 1u64;
        for _ in 0..200_000 {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            // The second is near the range of a float, and often a tie.
            let near = (bits & 0x800f_ffff_f000_0000) | (860 + bits % 310) << 52;
            for number in [bits, near].map(f64::from_bits).into_iter().filter(|number| !number.is_nan()) {
                let bits = u128::from(number.to_bits());
                assert_eq!(DOUBLE.convert(bits, SINGLE), u128::from((number as f32).to_bits()), "{number:e}");
                assert_eq!(QUAD.convert(DOUBLE.convert(bits, QUAD), DOUBLE), bits);
            }
        }
        assert!((0..=0xffff).all(|bits| SINGLE.convert(HALF.convert(bits, SINGLE), HALF) == bits));
        assert_eq!(DOUBLE.convert(1.5f64.to_bits().into(), HALF), 0x3e00);
        assert_eq!(DOUBLE.convert(1.5f64.to_bits().into(), QUAD), 0x3fff8 << 108);
    }
}
