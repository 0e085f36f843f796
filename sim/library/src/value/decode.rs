//! From the bytes of objects to values.

use millsim_members::Width;
use millsim_module::interface::{Bits, Record, Records, SourceType};

use super::encode::{nameless, no_size};
use super::floats::{DOUBLE, Format, QUAD, SINGLE};
use crate::Value;

/// Unions and empty structs make more values than they have bytes.
const MOST_VALUES: usize = 1 << 25;

pub(crate) fn size(ty: &SourceType, records: &Records) -> Result<usize, String> {
    records.size(ty).map(|size| size as usize).ok_or_else(|| no_size(ty, records))
}

/// `bytes` has at least the type's size.
pub(crate) fn value(ty: &SourceType, bytes: &[u8], records: &Records) -> Result<Value, String> {
    Decoder { records, room: MOST_VALUES }.value(ty, bytes)
}

struct Decoder<'a> {
    records: &'a Records,
    room: usize,
}

impl Decoder<'_> {
    fn spend(&mut self, values: usize) -> Result<(), String> {
        self.room = self.room.checked_sub(values).ok_or("it has too many parts to be read as one value")?;
        Ok(())
    }

    fn value(&mut self, ty: &SourceType, bytes: &[u8]) -> Result<Value, String> {
        let bytes = &bytes[..size(ty, self.records)?];
        match ty {
            SourceType::Array { element, .. } if **element == SourceType::Char => {
                let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                self.spend(length / size_of::<Value>())?;
                Ok(Value::String(bytes[..length].to_vec()))
            }
            SourceType::Array { element, length } | SourceType::Vector { element, lanes: length } => {
                let (size, length) = (size(element, self.records)?, *length as usize);
                self.spend(length)?;
                let elements = (0..length).map(|index| self.value(element, &bytes[index * size..]));
                elements.collect::<Result<_, _>>().map(Value::Array)
            }
            SourceType::Record(name) => {
                let mut fields = Vec::new();
                self.fields(&self.records.0[name], bytes, &mut fields).map(|()| Value::Struct(fields))
            }
            _ => {
                let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
                Ok(scalar(ty, bits, 8 * bytes.len() as u32))
            }
        }
    }

    fn fields(
        &mut self,
        record: &Record,
        bytes: &[u8],
        fields: &mut Vec<(String, Value)>,
    ) -> Result<(), String> {
        self.spend(record.fields.len())?;
        for field in &record.fields {
            let bytes = &bytes[field.offset as usize..];
            let value = match (nameless(field, self.records), field.bits) {
                (Some(inner), _) => {
                    self.fields(inner, bytes, fields)?;
                    continue;
                }
                (_, Some(Bits { first, count })) => {
                    let bit = |at: u32| u128::from(bytes[at as usize / 8] >> (at % 8) & 1);
                    scalar(
                        &field.ty,
                        (first..first + count).rev().fold(0, |bits, at| bits << 1 | bit(at)),
                        count,
                    )
                }
                (None, None) => self.value(&field.ty, bytes)?,
            };
            fields.push((field.name.clone(), value));
        }
        Ok(())
    }
}

fn scalar(ty: &SourceType, bits: u128, count: u32) -> Value {
    let spare = u128::BITS - count;
    match *ty {
        SourceType::Bool if bits <= 1 => Value::Bool(bits == 1),
        SourceType::Char | SourceType::Signed(_) => Value::Integer((bits as i128) << spare >> spare),
        SourceType::Pointer { .. } => Value::Pointer(bits as u64),
        SourceType::Float(Width::Q) => quad(bits),
        SourceType::Float(Width::D) => Value::F64(f64::from_bits(bits as u64)),
        SourceType::Float(width) => {
            Value::F32(f32::from_bits(Format::of(width).convert(bits, SINGLE) as u32))
        }
        _ => Value::unsigned(bits),
    }
}

pub(super) fn quad(bits: u128) -> Value {
    let double = QUAD.convert(bits, DOUBLE);
    if DOUBLE.convert(double, QUAD) == bits {
        Value::F64(f64::from_bits(double as u64))
    } else {
        Value::F128(bits)
    }
}
