//! Numbers in assembly text, read and written.

use std::borrow::Cow;

use crate::Width;

/// A literal as written, before its width is known.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub negative: bool,
    pub digits: &'a str,
}

/// What plain decimal digits mean. Hexadecimal always gives bits, and a point or an exponent a float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Integer,
    Float,
}

impl Number<'_> {
    /// The bits at `width`. An integer may be signed or unsigned.
    pub fn bits(self, width: Width, reading: Reading) -> Result<u128, String> {
        let digits: Cow<str> =
            if self.digits.contains('_') { self.digits.replace('_', "").into() } else { self.digits.into() };
        let malformed = || format!("`{}` is not a number", self.digits);
        let too_large =
            || format!("`{}{}` does not fit `{width}`", if self.negative { "-" } else { "" }, self.digits);
        let (integer, radix) = match digits.split_at_checked(2) {
            Some(("0x" | "0X", rest)) => (rest, 16),
            Some(("0b", rest)) => (rest, 2),
            _ => (&digits[..], 10),
        };
        if radix == 10 && (reading == Reading::Float || digits.contains(['.', 'e', 'E'])) {
            let bits = match width {
                Width::W => digits.parse::<f32>().map(|float| float.to_bits().into()),
                Width::D => digits.parse::<f64>().map(|float| float.to_bits().into()),
                _ => return Err(format!("a float is a `w` or a `d`, but here a `{width}` is wanted")),
            };
            let sign = if self.negative { width.sign_bit() } else { 0 };
            return bits.map(|bits: u128| bits | sign).map_err(|_| malformed());
        }
        if integer.is_empty() || !integer.chars().all(|digit| digit.is_digit(radix)) {
            return Err(malformed());
        }
        match u128::from_str_radix(integer, radix) {
            Ok(size) if self.negative && size <= width.sign_bit() => Ok(size.wrapping_neg() & width.mask()),
            Ok(size) if !self.negative && size <= width.mask() => Ok(size),
            _ => Err(too_large()),
        }
    }
}

/// The most readable text that gives these bits back.
pub fn write(bits: u128, width: Width, reading: Reading) -> String {
    /// From here on, a number is more likely a mask or a hash than a count.
    const LARGE: i128 = 10_000_000;
    match (reading, width, width.signed(bits & width.mask())) {
        (Reading::Float, Width::W, _) if f32::from_bits(bits as u32).is_finite() => {
            format!("{:?}", f32::from_bits(bits as u32))
        }
        (Reading::Float, Width::D, _) if f64::from_bits(bits as u64).is_finite() => {
            format!("{:?}", f64::from_bits(bits as u64))
        }
        (Reading::Integer, Width::B | Width::H, ..-1) => bits.to_string(),
        (Reading::Integer, _, signed) if (-LARGE..=LARGE).contains(&signed) => signed.to_string(),
        _ => format!("{bits:#x}"),
    }
}

/// ` + n` or ` - n`, or nothing for zero.
pub fn displacement(offset: i64) -> String {
    match offset {
        0 => String::new(),
        1.. => format!(" + {offset}"),
        _ => format!(" - {}", offset.unsigned_abs()),
    }
}
