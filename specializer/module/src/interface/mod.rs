//! What a function takes and gives in its source language, and how that travels.
//!
//! An [`Interface`] holds types alone. How they are passed follows from them and from the module's [`Records`], by
//! the rules of `docs/genasm.md`, and [`Interface::plan`] works it out.

mod plan;
mod records;

use std::fmt;

use millsim_members::Width;
use millsim_members::text::lex::spell_label;

pub use self::plan::{Plan, Route, Unplanned};
pub use self::records::{Bits, Field, Passing, Piece, Record, RecordKind, Records};
use crate::{Signature, Type};

/// How deeply a type may nest, through records too. Walks over a module's types need no limit of their own.
pub const DEPTH_LIMIT: u32 = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub parameters: Vec<Parameter>,
    pub results: Vec<SourceType>,
    pub is_variadic: bool,
    /// The host, such as `x86_64`, whose ABI decided how its structs and its tail are passed.
    pub packed_for: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: Option<String>,
    pub ty: SourceType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SourceType {
    /// Only behind a pointer.
    Void,
    /// Only behind a pointer.
    Function,
    /// A byte that is 0 or 1.
    Bool,
    /// A signed byte of text.
    Char,
    Signed(Width),
    Unsigned(Width),
    /// IEEE 754 binary; never [`Width::B`].
    Float(Width),
    Pointer {
        target: Box<SourceType>,
        is_const: bool,
    },
    /// Only in a record or behind a pointer.
    Array {
        element: Box<SourceType>,
        length: u32,
    },
    /// Of numbers, in a shape that the Mill has.
    Vector {
        element: Box<SourceType>,
        lanes: u32,
    },
    /// A name in the module's [`Records`]. Behind a pointer, it need not be there.
    Record(String),
}

impl SourceType {
    pub fn pointer_to(target: Self) -> Self {
        Self::Pointer { target: Box::new(target), is_const: false }
    }

    /// A type that has no parts, by its name in genAsm.
    pub fn from_name(name: &str) -> Option<Self> {
        let width = |bits: &str| Width::ALL.iter().copied().find(|width| width.bits().to_string() == bits);
        match (name, name.split_at_checked(1)?) {
            ("void", _) => Some(Self::Void),
            ("fn", _) => Some(Self::Function),
            ("bool", _) => Some(Self::Bool),
            ("char", _) => Some(Self::Char),
            (_, ("i", bits)) => width(bits).map(Self::Signed),
            (_, ("u", bits)) => width(bits).map(Self::Unsigned),
            (_, ("f", bits)) => width(bits).filter(|&width| width != Width::B).map(Self::Float),
            _ => None,
        }
    }

    /// The one operand that holds it, if it is a number, a pointer or a vector.
    pub fn operand(&self) -> Option<Type> {
        match self {
            Self::Bool | Self::Char => Some(Type::B),
            Self::Signed(width) | Self::Unsigned(width) | Self::Float(width) => Some(Type::scalar(*width)),
            Self::Pointer { .. } => Some(Type::Pointer),
            Self::Vector { element, lanes } => {
                let lane = element.operand().filter(|lane| lane.is_scalar())?;
                millsim_members::Shape::new(lane.width(), *lanes).map(Type::Fixed)
            }
            Self::Void | Self::Function | Self::Array { .. } | Self::Record(_) => None,
        }
    }

    /// What is left when all pointers, arrays and vectors are taken off.
    fn innermost(&self) -> &Self {
        match self {
            Self::Pointer { target: inner, .. }
            | Self::Array { element: inner, .. }
            | Self::Vector { element: inner, .. } => inner.innermost(),
            _ => self,
        }
    }

    /// The record that it is, holds or points to.
    pub fn record_name(&self) -> Option<&str> {
        if let Self::Record(name) = self.innermost() { Some(name) } else { None }
    }

    fn record_name_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Pointer { target: inner, .. }
            | Self::Array { element: inner, .. }
            | Self::Vector { element: inner, .. } => inner.record_name_mut(),
            Self::Record(name) => Some(name),
            _ => None,
        }
    }
}

impl Interface {
    /// What can be told from shapes alone: integers count as signed. `None` if a shape depends on the member.
    pub fn of_shapes(signature: &Signature) -> Option<Self> {
        let guess = |&ty: &Type| {
            let (shape, lane) = (ty.fixed()?, SourceType::Signed(ty.width()));
            Some(match ty {
                Type::Pointer => SourceType::pointer_to(SourceType::Void),
                _ if shape.is_scalar() => lane,
                _ => SourceType::Vector { element: Box::new(lane), lanes: shape.lanes() },
            })
        };
        let parameter = |ty| Some(Parameter { name: None, ty: guess(ty)? });
        Some(Self {
            parameters: signature.parameters.iter().map(parameter).collect::<Option<_>>()?,
            results: signature.results.iter().map(guess).collect::<Option<_>>()?,
            ..Self::default()
        })
    }

    /// Of the parameters, then of the results.
    pub fn types(&self) -> impl Iterator<Item = &SourceType> {
        self.parameters.iter().map(|parameter| &parameter.ty).chain(&self.results)
    }

    fn types_mut(&mut self) -> impl Iterator<Item = &mut SourceType> {
        self.parameters.iter_mut().map(|parameter| &mut parameter.ty).chain(&mut self.results)
    }
}

/// As in genAsm.
impl fmt::Display for SourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Function => f.write_str("fn"),
            Self::Bool => f.write_str("bool"),
            Self::Char => f.write_str("char"),
            Self::Signed(width) => write!(f, "i{}", width.bits()),
            Self::Unsigned(width) => write!(f, "u{}", width.bits()),
            Self::Float(width) => write!(f, "f{}", width.bits()),
            Self::Pointer { target, is_const: true } => write!(f, "*const {target}"),
            Self::Pointer { target, is_const: false } => write!(f, "*{target}"),
            Self::Array { element, length } => write!(f, "array({element}, {length})"),
            Self::Vector { element, lanes } => write!(f, "vector({element}, {lanes})"),
            Self::Record(name) => write!(f, "struct {}", spell_label(name)),
        }
    }
}

/// As in genAsm, from the opening parenthesis on.
impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(|Parameter { name, ty }| match name {
            Some(name) => format!("{}: {ty}", spell_label(name)),
            None => ty.to_string(),
        });
        let parameters: Vec<String> = parameters.chain(self.is_variadic.then(|| "...".to_owned())).collect();
        write!(f, "({})", parameters.join(", "))?;
        match &self.results.iter().map(SourceType::to_string).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [only] => write!(f, " -> {only}"),
            several => write!(f, " -> ({})", several.join(", ")),
        }
    }
}
