//! Values as text, and as JSON.

use std::fmt::{self, Write};

use super::floats::QUAD;
use crate::Value;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::LargeInteger(number) => write!(f, "{number}"),
            _ if self.as_float().is_some_and(f64::is_nan) => f.write_str("nan"),
            Self::F32(number) => write!(f, "{number:?}"),
            Self::F64(number) => write!(f, "{number:?}"),
            Self::F128(bits) => match QUAD.finite(*bits) {
                Some(number) => {
                    let (sign, point) = (if number.is_negative { "-" } else { "" }, QUAD.fraction_bits);
                    let fraction = format!("{:028x}", number.significand & ((1 << point) - 1));
                    let (whole, exponent) = (number.significand >> point, number.exponent + point as i32);
                    write!(f, "{sign}0x{whole}.{}p{exponent:+}", fraction.trim_end_matches('0'))
                }
                None => super::decode::quad(*bits).fmt(f),
            },
            Self::Pointer(0) => f.write_str("null"),
            Self::Pointer(address) => write!(f, "{address:#x}"),
            Self::Symbol(name) => write!(f, "@{name}"),
            Self::String(text) => string(f, text),
            Self::Array(elements) => list(f, ['[', ']'], elements.iter().map(|value| ("", value))),
            Self::Struct(fields) => list(f, ['{', '}'], fields.iter().map(|(name, value)| (&**name, value))),
            Self::InOut(value) => write!(f, "&{value}"),
            Self::Out(None) => f.write_str("out"),
            Self::Out(Some(length)) => write!(f, "out[{length}]"),
            Self::Cast(ty, value) => write!(f, "({ty}){value}"),
        }
    }
}

fn list<'a>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [char; 2],
    items: impl Iterator<Item = (&'a str, &'a Value)>,
) -> fmt::Result {
    f.write_char(open)?;
    for (index, (name, value)) in items.enumerate() {
        let (comma, equals) = (if index == 0 { "" } else { ", " }, if name.is_empty() { "" } else { " = " });
        write!(f, "{comma}{name}{equals}{value}")?;
    }
    f.write_char(close)
}

fn string(f: &mut fmt::Formatter<'_>, text: &[u8]) -> fmt::Result {
    f.write_char('"')?;
    for chunk in text.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '"' | '\\' | '\n' | '\r' | '\t' | '\0' => write!(f, "{}", letter.escape_debug())?,
                _ if letter.is_control() => {
                    letter.to_string().bytes().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
                }
                _ => f.write_char(letter)?,
            }
        }
        chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
    }
    f.write_char('"')
}

impl Value {
    /// As JSON. Integers and addresses are numbers with all their digits, and a struct with names is an object.
    /// What JSON lacks, such as `inf`, is a string with the text form. A string that is not UTF-8 is an array
    /// of its bytes.
    pub fn to_json(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let joined = |items: Vec<String>| items.join(", ");
        match self.bare() {
            value @ (Self::Bool(_) | Self::Integer(_) | Self::LargeInteger(_)) => value.to_string(),
            value @ (Self::F32(_) | Self::F64(_)) if value.as_float().is_some_and(f64::is_finite) => {
                value.to_string()
            }
            Self::Pointer(address) => address.to_string(),
            Self::String(text) => str::from_utf8(text).map_or_else(|_| format!("{text:?}"), quoted),
            Self::Array(elements) => format!("[{}]", joined(elements.iter().map(Self::to_json).collect())),
            Self::Struct(fields) if fields.iter().all(|(name, _)| !name.is_empty()) => {
                let field = |(name, value): &(String, Self)| format!("{}: {}", quoted(name), value.to_json());
                format!("{{{}}}", joined(fields.iter().map(field).collect()))
            }
            other => quoted(&other.to_string()),
        }
    }
}
