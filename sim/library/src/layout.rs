//! Where the fields of a struct or a union lie, and how it is passed.

use std::fmt;
use std::ops::Range;

use millsim_module::interface::{self, Record, Records, SourceType};

use crate::{Module, Type};

/// A struct or a union. It prints as its C definition, with offsets and how it is passed in comments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// A [`Type::Struct`] or a [`Type::Union`], with its name.
    pub ty: Type,
    /// In bytes.
    pub size: u32,
    /// In bytes.
    pub align: u32,
    /// In the order of the source.
    pub fields: Vec<Field>,
    /// How it travels as an argument or a result.
    pub passing: Passing,
}

/// A field of a [`Layout`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Empty for a nameless struct or union, whose own fields C shows in its place.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// In bytes from the start.
    pub offset: u32,
    /// The bits of a bit-field, counted from the lowest of the byte at its offset.
    pub bits: Option<Range<u32>>,
}

/// How a struct or a union travels as an argument or a result. It is the same on every member.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// As so many of the call's own arguments or results, in this order.
    Operands(Vec<Piece>),
    /// As bytes in the call's window.
    Window,
    /// The module does not say: none of its functions passes it and clang has a choice, or it was compiled for
    /// a host's ABI.
    Unknown,
}

/// An operand that carries part of a struct or a union.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Its type in genAsm, such as `w` or `p`.
    pub shape: String,
    /// The bytes that it holds, lowest first.
    pub bytes: Range<u32>,
}

impl Module {
    /// A struct or a union by its tag, or by its `typedef` if it has no tag.
    pub fn layout(&self, name: &str) -> Option<Layout> {
        Some(Layout::of(name, self.graph.records.get(name)?, &self.graph.records))
    }

    /// Each struct and union that it describes, in the order of their names.
    pub fn layouts(&self) -> Vec<Layout> {
        let records = &self.graph.records;
        records.0.iter().map(|(name, record)| Layout::of(name, record, records)).collect()
    }
}

/// The bytes that each piece holds of an object of this size.
pub(crate) fn spans(pieces: &[interface::Piece], size: u32) -> impl Iterator<Item = Range<u32>> {
    let limits = pieces.iter().skip(1).map(|next| next.offset).chain([size]);
    pieces.iter().zip(limits).map(|(piece, limit)| {
        piece.offset..limit.min(piece.offset + piece.ty.fixed().map_or(0, |shape| shape.bytes()))
    })
}

impl Layout {
    fn of(name: &str, record: &Record, records: &Records) -> Self {
        let field = |field: &interface::Field| Field {
            name: field.name.clone(),
            ty: Type::of(&field.ty, records),
            offset: field.offset,
            bits: field.bits.map(|bits| bits.first..bits.first + bits.count),
        };
        let passing = match &record.passing {
            interface::Passing::Belt(pieces) => {
                let pieces = pieces.iter().zip(spans(pieces, record.size));
                Passing::Operands(
                    pieces.map(|(it, bytes)| Piece { shape: it.ty.to_string(), bytes }).collect(),
                )
            }
            interface::Passing::Window => Passing::Window,
            interface::Passing::Unknown => Passing::Unknown,
        };
        Self {
            ty: Type::of(&SourceType::Record(name.to_owned()), records),
            size: record.size,
            align: record.align,
            fields: record.fields.iter().map(field).collect(),
            passing,
        }
    }

    /// The field of this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {{ // size {}, align {}, {}", self.ty, self.size, self.align, self.passing)?;
        let width = self.fields.iter().map(|field| field.to_string().len() + 1).max().unwrap_or(0);
        for field in &self.fields {
            let bit = field.bits.as_ref().map(|bits| format!(", bit {}", bits.start)).unwrap_or_default();
            writeln!(f, "    {:width$} // at {}{bit}", format!("{field};"), field.offset)?;
        }
        f.write_str("}")
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.bits.as_ref().map(|bits| format!(" : {}", bits.len())).unwrap_or_default();
        f.pad(&(self.ty.declare(&self.name) + &width))
    }
}

impl fmt::Display for Passing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operands(pieces) => {
                let pieces: Vec<_> =
                    pieces.iter().map(|it| format!("{} at {}", it.shape, it.bytes.start)).collect();
                write!(f, "passed as ({})", pieces.join(", "))
            }
            Self::Window => f.write_str("passed in the window"),
            Self::Unknown => f.write_str("passing unknown"),
        }
    }
}
