//! From values to the bytes of objects, with the checks that this takes.

use std::fmt;

use millsim_members::Width;
use millsim_module::interface::{Bits, Field, Record, RecordKind, Records, SourceType};

use super::floats::{DOUBLE, Finite, Format, QUAD, SINGLE};
use crate::{Type, Value};

/// The most that one object may take, and the most that the copies of one call may.
const MOST_BYTES: usize = 1 << 30;
const DEPTH_LIMIT: u32 = 256;
const BYTE: SourceType = SourceType::Unsigned(Width::B);

/// Why a value does not suit its type.
pub(crate) struct Misfit {
    /// The way to the part that is wrong, such as `.corner[1]`.
    path: String,
    reason: String,
}

impl<T: Into<String>> From<T> for Misfit {
    fn from(reason: T) -> Self {
        Self { path: String::new(), reason: reason.into() }
    }
}

impl Misfit {
    fn within(self, step: impl fmt::Display) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }

    pub fn text(&self) -> String {
        /// A path through a long list says nothing more.
        const LONGEST_PATH: usize = 120;
        match self.path.len() {
            1..=LONGEST_PATH => format!("at `{}`, {}", self.path, self.reason),
            _ => self.reason.clone(),
        }
    }
}

/// A buffer that is to be read after the call.
pub(crate) struct Outgoing {
    pub address: u64,
    pub ty: SourceType,
}

/// What pointers lead to goes in one block of copies. Its size is known only afterwards, so a caller encodes once
/// to check and to measure, and again when the block has its address.
pub(crate) struct Encoder<'a> {
    records: &'a Records,
    address_of: &'a dyn Fn(&str) -> Result<u64, String>,
    base: u64,
    /// Whether integer types stand for mere shapes, which hold floats and pointers too.
    pub is_lenient: bool,
    pub copies: Vec<u8>,
    /// What the copies need, if there are any.
    pub align: Option<u32>,
    pub outgoing: Vec<Outgoing>,
    depth: u32,
}

/// A field, or one of a nameless member, as C shows it.
struct Visible<'a> {
    field: &'a Field,
    offset: usize,
    is_needed: bool,
}

impl<'a> Encoder<'a> {
    pub fn new(records: &'a Records, address_of: &'a dyn Fn(&str) -> Result<u64, String>, base: u64) -> Self {
        let (copies, outgoing) = Default::default();
        Self { records, address_of, base, is_lenient: false, copies, align: None, outgoing, depth: 0 }
    }

    pub fn object(&mut self, ty: &SourceType, value: &Value) -> Result<Vec<u8>, Misfit> {
        let mut bytes = vec![0; self.size(ty)?];
        self.fill(ty, value, &mut bytes).map(|()| bytes)
    }

    /// Puts an object among the copies, before any that it points to, and gives its address.
    pub fn copy(&mut self, ty: &SourceType, value: &Value) -> Result<u64, Misfit> {
        let start = self.reserve(ty)?;
        let bytes = self.object(ty, value)?;
        self.copies[start..][..bytes.len()].copy_from_slice(&bytes);
        Ok(self.base + start as u64)
    }

    fn reserve(&mut self, ty: &SourceType) -> Result<usize, Misfit> {
        let align = self.records.align(ty).unwrap_or(1);
        let start = self.copies.len().next_multiple_of(align as usize);
        let end = start + self.size(ty)?.max(1);
        if end > MOST_BYTES {
            return Err("the buffers would take more than 1 GiB".into());
        }
        self.copies.resize(end, 0);
        self.align = self.align.max(Some(align));
        Ok(start)
    }

    fn size(&self, ty: &SourceType) -> Result<usize, Misfit> {
        let size = self.records.size(ty).map(|size| size as usize).filter(|&size| size <= MOST_BYTES);
        size.ok_or_else(|| no_size(ty, self.records).into())
    }

    fn name(&self, ty: &SourceType) -> Type {
        Type::of(ty, self.records)
    }

    fn mismatch(&self, ty: &SourceType, value: &Value) -> Misfit {
        let what = match value.bare() {
            Value::Bool(_) => "a bool",
            Value::Integer(_) | Value::LargeInteger(_) => "an integer",
            Value::F32(_) | Value::F64(_) | Value::F128(_) => "a float",
            Value::Pointer(_) | Value::Symbol(_) => "an address",
            Value::String(_) => "a string",
            Value::Array(_) => "an array",
            Value::Struct(_) => "a struct",
            Value::InOut(_) | Value::Out(_) | Value::Cast(..) => "a buffer",
        };
        format!("expected `{}`, found {what}", self.name(ty)).into()
    }

    fn fill(&mut self, ty: &SourceType, value: &Value, bytes: &mut [u8]) -> Result<(), Misfit> {
        if self.depth == DEPTH_LIMIT {
            return Err(format!("a value can nest at most {DEPTH_LIMIT} deep").into());
        }
        self.depth += 1;
        let filled = match ty {
            SourceType::Array { element, length } => self.elements(ty, element, *length, value, bytes),
            SourceType::Vector { element, lanes } => self.elements(ty, element, *lanes, value, bytes),
            SourceType::Record(name) => match (self.records.get(name), value.bare()) {
                (Some(record), Value::Struct(given)) => self.record(ty, record, given, bytes),
                _ => Err(self.mismatch(ty, value)),
            },
            _ => {
                (self.scalar(ty, value)).map(|bits| bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]))
            }
        };
        self.depth -= 1;
        filled
    }

    fn scalar(&mut self, ty: &SourceType, value: &Value) -> Result<u128, Misfit> {
        use Value::*;
        match (ty, value.bare()) {
            (SourceType::Pointer { target, .. }, _) => self.pointer(target, value).map(u128::from),
            (&SourceType::Float(width), _) => {
                float(Format::of(width), value).ok_or_else(|| self.mismatch(ty, value))
            }
            (&SourceType::Signed(width), F32(_) | F64(_) | F128(_))
                if self.is_lenient && width > Width::B =>
            {
                self.scalar(&SourceType::Float(width), value)
            }
            (
                SourceType::Signed(Width::D),
                Pointer(_) | Symbol(_) | String(_) | Array(_) | InOut(_) | Out(_),
            ) if self.is_lenient => self.pointer(&SourceType::Void, value).map(u128::from),
            _ => self.integer(ty, None, value),
        }
    }

    fn integer(&self, ty: &SourceType, field_bits: Option<u32>, value: &Value) -> Result<u128, Misfit> {
        let (bits, takes_signed, takes_unsigned) = match *ty {
            SourceType::Bool => (1, false, true),
            SourceType::Char => (8, true, field_bits.is_none()),
            SourceType::Signed(width) => (width.bits(), true, self.is_lenient),
            SourceType::Unsigned(width) => (width.bits(), false, true),
            _ => return Err(self.mismatch(ty, value)),
        };
        let spare = u128::BITS - field_bits.unwrap_or(bits).min(bits);
        let least = if takes_signed { i128::MIN >> spare } else { 0 };
        let most = if takes_unsigned { u128::MAX >> spare } else { i128::MAX as u128 >> spare };
        match (value.bare(), value.as_integer()) {
            (_, Some(number)) if number >= least && number.max(0) as u128 <= most => Ok(number as u128),
            (&Value::LargeInteger(number), _) if number <= most => Ok(number),
            (number @ (Value::Integer(_) | Value::LargeInteger(_) | Value::Bool(_)), _) => {
                let width = field_bits.map(|bits| format!(" : {bits}")).unwrap_or_default();
                Err(format!(
                    "{number} does not fit `{}{width}`, which holds {least} to {most}",
                    self.name(ty)
                )
                .into())
            }
            _ => Err(self.mismatch(ty, value)),
        }
    }

    fn pointer(&mut self, target: &SourceType, value: &Value) -> Result<u64, Misfit> {
        let stated = match value {
            Value::Cast(Type::Pointer { target, .. }, _) => Some(source(target)?),
            _ => None,
        };
        let target = stated.as_ref().unwrap_or(target);
        match value.bare() {
            &Value::Pointer(address) => Ok(address),
            Value::Integer(number) => {
                u64::try_from(*number).map_err(|_| format!("{number} is no address").into())
            }
            Value::Symbol(name) => Ok((self.address_of)(name)?),
            _ if *target == SourceType::Function => {
                Err("expected the address of a function, such as `@name`".into())
            }
            content @ (Value::String(_) | Value::Array(_) | Value::Struct(_)) => {
                self.copy(&buffer_type(target, content)?, content)
            }
            Value::InOut(content) => {
                let ty = buffer_type(target, content)?;
                let address = self.copy(&ty, content)?;
                self.outgoing.push(Outgoing { address, ty });
                Ok(address)
            }
            &Value::Out(length) => {
                let element = if *target == SourceType::Void { BYTE } else { target.clone() };
                let ty = length.map_or(element.clone(), |length| array(element, length));
                let address = self.base + self.reserve(&ty)? as u64;
                self.outgoing.push(Outgoing { address, ty });
                Ok(address)
            }
            _ => Err(self.mismatch(&SourceType::pointer_to(target.clone()), value)),
        }
    }

    fn elements(
        &mut self,
        ty: &SourceType,
        element: &SourceType,
        length: u32,
        value: &Value,
        bytes: &mut [u8],
    ) -> Result<(), Misfit> {
        let (size, length) = (self.size(element)?, length as usize);
        let is_vector = matches!(ty, SourceType::Vector { .. });
        let is_text = matches!(element, SourceType::Char | SourceType::Signed(Width::B) | &BYTE);
        let given = match value.bare() {
            Value::String(text) if is_text => text.len(),
            Value::Array(values) => values.len(),
            _ => return Err(self.mismatch(ty, value)),
        };
        if given > length || (is_vector && given < length) {
            return Err(format!("`{}` has {length} elements, not {given}", self.name(ty)).into());
        }
        if let Value::String(text) = value.bare() {
            bytes[..given].copy_from_slice(text);
        }
        value.as_array().unwrap_or_default().iter().enumerate().try_for_each(|(index, value)| {
            let filled = self.fill(element, value, &mut bytes[index * size..][..size]);
            filled.map_err(|misfit| misfit.within(format_args!("[{index}]")))
        })
    }

    fn record(
        &mut self,
        ty: &SourceType,
        record: &'a Record,
        given: &[(String, Value)],
        bytes: &mut [u8],
    ) -> Result<(), Misfit> {
        let name = self.name(ty);
        if given.iter().all(|(name, _)| name.is_empty()) {
            let most = if record.kind == RecordKind::Union { 1 } else { record.fields.len() };
            let least = record.fields.iter().take(most).rposition(|it| self.records.size(&it.ty) != Some(0));
            if !given.is_empty() && !(least.map_or(0, |last| last + 1)..=most).contains(&given.len()) {
                return Err(format!("`{name}` takes {most} fields in order, not {}", given.len()).into());
            }
            return (record.fields.iter().zip(given)).try_for_each(|(field, (_, value))| {
                self.field(field, value, &mut bytes[field.offset as usize..])
            });
        }
        let visible = self.visible(record)?;
        for (index, (wanted, value)) in given.iter().enumerate() {
            let Some(found) = visible.iter().find(|it| it.field.name == *wanted) else {
                let names: Vec<_> = visible.iter().map(|it| format!("`{}`", it.field.name)).collect();
                return Err(match wanted.as_str() {
                    "" => "give all fields by name, or all in order".into(),
                    _ => format!("`{name}` has no field `{wanted}`; it has {}", names.join(", ")).into(),
                });
            };
            if given[..index].iter().any(|(earlier, _)| earlier == wanted) {
                return Err(format!("the field `{wanted}` is given twice").into());
            }
            self.field(found.field, value, &mut bytes[found.offset..])?;
        }
        match visible.iter().find(|it| it.is_needed && given.iter().all(|(name, _)| *name != it.field.name)) {
            Some(missing) => Err(format!("the field `{}` of `{name}` is missing", missing.field.name).into()),
            None => Ok(()),
        }
    }

    fn visible(&self, record: &'a Record) -> Result<Vec<Visible<'a>>, Misfit> {
        const MOST_NAMELESS: usize = 1 << 12;
        let (mut visible, mut records) = (Vec::new(), vec![(record, 0, true)]);
        for _ in 0..MOST_NAMELESS {
            let Some((record, start, is_needed)) = records.pop() else { return Ok(visible) };
            for field in &record.fields {
                let offset = start + field.offset as usize;
                let is_needed =
                    is_needed && record.kind == RecordKind::Struct && self.records.size(&field.ty) != Some(0);
                match nameless(field, self.records) {
                    Some(inner) => records.push((inner, offset, is_needed)),
                    None => visible.push(Visible { field, offset, is_needed }),
                }
            }
        }
        Err("the type has too many nameless members".into())
    }

    /// `bytes` starts at the field's offset.
    fn field(&mut self, field: &Field, value: &Value, bytes: &mut [u8]) -> Result<(), Misfit> {
        let filled = match field.bits {
            None => self.size(&field.ty).and_then(|size| self.fill(&field.ty, value, &mut bytes[..size])),
            Some(Bits { first, count }) => self.integer(&field.ty, Some(count), value).map(|number| {
                for (from, to) in (0..count).zip(first as usize..) {
                    let bit = (number >> from & 1) as u8;
                    bytes[to / 8] = bytes[to / 8] & !(1 << (to % 8)) | bit << (to % 8);
                }
            }),
        };
        filled
            .map_err(|it| if field.name.is_empty() { it } else { it.within(format_args!(".{}", field.name)) })
    }
}

/// The record of a member whose own fields C shows in its place.
pub(super) fn nameless<'a>(field: &Field, records: &'a Records) -> Option<&'a Record> {
    match &field.ty {
        SourceType::Record(name) if field.name.is_empty() => records.get(name),
        _ => None,
    }
}

pub(super) fn no_size(ty: &SourceType, records: &Records) -> String {
    format!("`{}` has no size that the module knows, or has more than 1 GiB", Type::of(ty, records))
}

pub(crate) fn source(ty: &Type) -> Result<SourceType, Misfit> {
    ty.source().ok_or_else(|| "its type nests too deeply".into())
}

fn array(element: SourceType, length: u32) -> SourceType {
    SourceType::Array { element: Box::new(element), length }
}

/// The type of the copy that a pointer to `target` is given for `content`.
fn buffer_type(target: &SourceType, content: &Value) -> Result<SourceType, Misfit> {
    let row = |default, length: usize| {
        let element = if *target == SourceType::Void { default } else { target.clone() };
        Ok(array(element, u32::try_from(length).unwrap_or(u32::MAX)))
    };
    match (content.bare(), content) {
        (Value::String(text), _) if !matches!(target, SourceType::Pointer { .. }) => {
            row(SourceType::Char, text.len() + 1)
        }
        (Value::Array(values), _) => row(BYTE, values.len()),
        _ if *target != SourceType::Void => Ok(target.clone()),
        (_, Value::Cast(ty, _)) => source(ty),
        _ => Err("the pointer has no type; give it one with a cast, as in `(int32_t *)&5`".into()),
    }
}

fn float(format: Format, value: &Value) -> Option<u128> {
    let whole = |is_negative, significand| format.nearest(Finite { is_negative, significand, exponent: 0 });
    Some(match *value.bare() {
        Value::Integer(number) => whole(number < 0, number.unsigned_abs()),
        Value::LargeInteger(number) => whole(false, number),
        Value::F32(number) => SINGLE.convert(number.to_bits().into(), format),
        Value::F64(number) => DOUBLE.convert(number.to_bits().into(), format),
        Value::F128(bits) => QUAD.convert(bits, format),
        _ => return None,
    })
}
