//! The values that cross between the host and a [`Machine`](crate::Machine).

pub(crate) mod decode;
pub(crate) mod encode;
mod floats;
mod parse;
mod print;

use crate::Type;

/// An argument, a result, or an object in a machine's memory. It takes its type from where it goes.
///
/// It prints in the text form that [`str::parse`] reads, which `docs/calling.md` describes. Equality looks
/// through a [`Self::Cast`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// A number for any integer type that it fits, for a float, or for a pointer.
    Integer(i128),
    /// An `unsigned __int128` that is too large for [`Self::Integer`].
    LargeInteger(u128),
    /// A `float` or a `_Float16`. Any float is rounded to the type that it goes to.
    F32(f32),
    /// A `double`, or a `long double` that one can hold exactly.
    F64(f64),
    /// The bits of any other `long double`.
    F128(u128),
    /// An address in the machine.
    Pointer(u64),
    /// The address of the function or the global of this name.
    Symbol(String),
    /// Text, with no NUL at its end. It fills an array of bytes; for a pointer it is copied in, with a NUL.
    String(Vec<u8>),
    /// The elements of an array or the lanes of a vector. For a pointer they are copied in.
    Array(Vec<Value>),
    /// The fields of a struct, or members of a union: all by name, or all in order with empty names. With no
    /// fields, all is zero. For a pointer it is copied in. A union that is read has each of its members.
    Struct(Vec<(String, Value)>),
    /// For a pointer: a string, an array or one object that is copied in, and out again after the call.
    InOut(Box<Value>),
    /// For a pointer: so many zeroed elements, or with `None` one object, copied out after the call.
    Out(Option<u32>),
    /// A value with a type of its own, for a variadic function's tail or for what a `void *` points to.
    Cast(Type, Box<Value>),
}

impl Value {
    /// A [`Self::Struct`] with these fields.
    pub fn fields<'a, V: Into<Self>>(fields: impl IntoIterator<Item = (&'a str, V)>) -> Self {
        Self::Struct(fields.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect())
    }

    /// A [`Self::InOut`].
    pub fn in_out(value: impl Into<Self>) -> Self {
        Self::InOut(Box::new(value.into()))
    }

    /// A [`Self::Cast`].
    pub fn cast(ty: Type, value: impl Into<Self>) -> Self {
        Self::Cast(ty, Box::new(value.into()))
    }

    /// The number, if it is an integer or a `bool`.
    pub fn as_integer(&self) -> Option<i128> {
        match *self.bare() {
            Self::Bool(truth) => Some(truth.into()),
            Self::Integer(number) => Some(number),
            _ => None,
        }
    }

    /// The nearest `f64`, if it is a float.
    pub fn as_float(&self) -> Option<f64> {
        match *self.bare() {
            Self::F32(number) => Some(number.into()),
            Self::F64(number) => Some(number),
            Self::F128(bits) => Some(f64::from_bits(floats::QUAD.convert(bits, floats::DOUBLE) as u64)),
            _ => None,
        }
    }

    /// The address, if it is a [`Self::Pointer`].
    pub fn as_pointer(&self) -> Option<u64> {
        if let Self::Pointer(address) = *self.bare() { Some(address) } else { None }
    }

    /// The elements, if it is a [`Self::Array`].
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(elements) = self.bare() { Some(elements) } else { None }
    }

    /// The field of this name, if it is a [`Self::Struct`] that has one.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Struct(fields) = self.bare() else { return None };
        fields.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// Without its casts.
    pub(crate) fn bare(&self) -> &Self {
        let mut value = self;
        while let Self::Cast(_, inner) = value {
            value = inner;
        }
        value
    }

    pub(crate) fn unsigned(number: u128) -> Self {
        i128::try_from(number).map_or(Self::LargeInteger(number), Self::Integer)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        use Value::*;
        match (self.bare(), other.bare()) {
            (Bool(a), Bool(b)) => a == b,
            (Integer(a), Integer(b)) => a == b,
            (LargeInteger(a), LargeInteger(b)) | (F128(a), F128(b)) => a == b,
            (F32(a), F32(b)) => a == b,
            (F64(a), F64(b)) => a == b,
            (Pointer(a), Pointer(b)) => a == b,
            (Symbol(a), Symbol(b)) => a == b,
            (String(a), String(b)) => a == b,
            (Array(a), Array(b)) => a == b,
            (Struct(a), Struct(b)) => a == b,
            (InOut(a), InOut(b)) => a == b,
            (Out(a), Out(b)) => a == b,
            _ => false,
        }
    }
}

macro_rules! conversions {
    ($($($from:ty),+ => $make:expr;)*) => {$($(
        impl From<$from> for Value {
            fn from(given: $from) -> Self {
                let make: fn($from) -> Self = $make;
                make(given)
            }
        }
    )+)*};
}

// Numbers that are wider than an `int` keep their type, so that they have their own size in a tail.
conversions! {
    bool => Value::Bool;
    i8, i16, i32, u8, u16, u32 => |number| Value::Integer(number.into());
    i64, isize => |number| Value::cast(Type::I64, Value::Integer(number as i128));
    u64, usize => |number| Value::cast(Type::U64, Value::Integer(number as i128));
    i128 => |number| Value::cast(Type::I128, Value::Integer(number));
    u128 => |number| Value::cast(Type::U128, Value::unsigned(number));
    f32 => Value::F32;
    f64 => Value::F64;
    &str, String => |text| Value::String(text.into());
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(elements: [T; N]) -> Self {
        Vec::from(elements).into()
    }
}

impl<T: Into<Value> + Clone> From<&[T]> for Value {
    fn from(elements: &[T]) -> Self {
        elements.to_vec().into()
    }
}
