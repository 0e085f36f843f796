//! Expressions, as in C, over globals, named values, belt positions and registers.

mod evaluate;
mod parse;

pub use evaluate::{Scope, Value};
use millsim_members::Width;

use crate::format::Format;

/// How bytes of memory are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub width: Width,
    /// Signed, unsigned or float; hex for a pointer.
    pub format: Format,
}

impl Type {
    pub const POINTER: Self = Self { width: Width::D, format: Format::Hex };
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Integer(i128),
    Float(f64),
    /// With its `%`, `@` or `$`, if it has one.
    Name(String),
    Unary(char, Box<Self>),
    Binary(&'static str, Box<[Self; 2]>),
    Index(Box<[Self; 2]>),
    /// To the type with so many stars after it.
    Cast(Type, usize, Box<Self>),
}
