//! The bits of integer and float literals.

use crate::ir::{Bits, FloatKind};

/// A byte times their weight, plus a carry, fits in 64 bits.
const DIGITS_AT_ONCE: usize = 13;

pub fn integer(text: &str, width: u32) -> Option<Bits> {
    if let Ok(value) = text.parse::<i128>() {
        return Some(Bits::from_signed(value, width));
    }
    let (digits, radix, negative) = match (text.strip_prefix("u0x"), text.strip_prefix('-')) {
        (Some(digits), _) => (digits, 16, false),
        (_, Some(digits)) => (digits, 10, true),
        _ => (text, 10, false),
    };
    if digits.is_empty() || digits.len() > width as usize {
        return None;
    }
    let mut bytes = vec![0; width.div_ceil(8) as usize];
    for group in digits.as_bytes().chunks(DIGITS_AT_ONCE) {
        let append =
            |value, &digit| Some(value * u64::from(radix) + u64::from(char::from(digit).to_digit(radix)?));
        multiply_add(&mut bytes, u64::from(radix).pow(group.len() as u32), group.iter().try_fold(0, append)?);
    }
    if negative {
        bytes.iter_mut().for_each(|byte| *byte = !*byte);
        multiply_add(&mut bytes, 1, 1);
    }
    Some(Bits::from_bytes(&bytes, width))
}

fn multiply_add(bytes: &mut [u8], factor: u64, mut carry: u64) {
    for byte in bytes {
        carry += u64::from(*byte) * factor;
        *byte = carry as u8;
        carry >>= 8;
    }
}

pub fn float(text: &str, kind: FloatKind) -> Option<Bits> {
    let hexadecimal = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let bits = match text.split_at_checked(3) {
        Some(("0xH" | "0xR" | "0xK" | "f0x", digits)) => hexadecimal(digits)?,
        // These are printed with the low half first.
        Some(("0xL" | "0xM", digits)) => hexadecimal(digits)?.rotate_left(64),
        _ => match text.strip_prefix("0x") {
            Some(digits) => from_double(hexadecimal(digits)?.try_into().ok()?, kind)?,
            None => from_double(text.parse::<f64>().ok()?.to_bits(), kind)?,
        },
    };
    Some(Bits::from_bytes(&bits.to_le_bytes(), kind.bits()))
}

/// Narrower floats are written as the double of the same value, so nothing is rounded here.
fn from_double(bits: u64, kind: FloatKind) -> Option<u128> {
    let (exponent_bits, fraction_bits) = match kind {
        FloatKind::Double => return Some(bits.into()),
        FloatKind::Single => (8, 23),
        FloatKind::Half => (5, 10),
        FloatKind::Brain => (8, 7),
        _ => return None,
    };
    let infinite: i64 = (1 << exponent_bits) - 1;
    let (exponent, fraction) = ((bits >> 52 & 0x7ff) as i64, bits & ((1 << 52) - 1));
    let dropped = 52 - fraction_bits;
    let magnitude = match exponent - 1023 + infinite / 2 {
        _ if exponent == 0x7ff => (infinite as u64) << fraction_bits | fraction >> dropped,
        biased if biased >= infinite => return None,
        biased if biased > 0 => (biased as u64) << fraction_bits | fraction >> dropped,
        biased => (fraction | 1 << 52).checked_shr(dropped + (1 - biased) as u32).unwrap_or(0),
    };
    Some((bits >> 63 << (exponent_bits + fraction_bits) | magnitude).into())
}
