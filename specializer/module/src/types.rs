//! The types of values: shapes, with pointers and vectors of the member's own length told apart.

use std::fmt;

use millsim_members::ops::{Computation, ShapeError};
use millsim_members::{Member, Shape, Width};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Fixed(Shape),
    /// `p`. It has the shape `d`, and either may stand where the other is wanted.
    Pointer,
    /// `bv`, `hv`, `wv`, `dv`: as many lanes as fill the member's widest operand. Never `q`.
    Native(Width),
}

impl Type {
    pub const B: Self = Self::scalar(Width::B);
    pub const H: Self = Self::scalar(Width::H);
    pub const W: Self = Self::scalar(Width::W);
    pub const D: Self = Self::scalar(Width::D);
    pub const Q: Self = Self::scalar(Width::Q);

    pub const fn scalar(width: Width) -> Self {
        Self::Fixed(Shape::scalar(width))
    }

    /// The shape on a member whose widest operand has `vector_bytes`: 8, 16, 32 or 64.
    pub fn shape(self, vector_bytes: u32) -> Shape {
        match self {
            Self::Fixed(shape) => shape,
            Self::Pointer => Shape::POINTER,
            Self::Native(width) => Shape::new(width, vector_bytes / width.bytes()).unwrap_or(width.into()),
        }
    }

    /// The shape, if it is the same on every member.
    pub fn fixed(self) -> Option<Shape> {
        (!matches!(self, Self::Native(_))).then(|| self.shape(Shape::MAX_BYTES))
    }

    pub fn width(self) -> Width {
        self.shape(Shape::MAX_BYTES).width()
    }

    pub fn is_scalar(self) -> bool {
        self.fixed().is_some_and(Shape::is_scalar)
    }

    /// Whether the two have one shape on every member.
    #[inline]
    pub fn matches(self, other: Self) -> bool {
        self == other || (self.fixed().is_some() && self.fixed() == other.fixed())
    }

    /// The most belt positions that a value takes, on the member with the smallest operands.
    pub fn most_positions(self) -> usize {
        self.fixed().map_or(1, |shape| shape.bytes().div_ceil(Shape::POINTER.bytes()) as usize)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        match name.strip_suffix('v') {
            Some(width) => Width::from_name(width).filter(|&width| width < Width::Q).map(Self::Native),
            None if name == "p" => Some(Self::Pointer),
            None => Shape::from_name(name).map(Self::Fixed),
        }
    }
}

impl From<Shape> for Type {
    fn from(shape: Shape) -> Self {
        Self::Fixed(shape)
    }
}

impl From<Width> for Type {
    fn from(width: Width) -> Self {
        Self::scalar(width)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(shape) => shape.fmt(f),
            Self::Pointer => f.write_str("p"),
            Self::Native(width) => write!(f, "{width}v"),
        }
    }
}

/// The result types of a computation, if it takes these operands on every member.
/// `made` is the result's type, and is looked at only if the op encodes it.
pub fn result_types(
    opcode: millsim_members::Opcode,
    condition: Option<millsim_members::Condition>,
    operands: &[Type],
    made: Option<Type>,
) -> Result<SmallVec<[Type; 2]>, ShapeError> {
    let mut computation = Computation { opcode, shape: None, condition };
    let made = made.filter(|_| computation.row().signature.makes_shape());
    let mut on = |vector_bytes: u32| {
        let shapes: SmallVec<[Shape; 3]> = operands.iter().map(|ty| ty.shape(vector_bytes)).collect();
        computation.shape = made.map(|ty| ty.shape(vector_bytes));
        computation.result_shapes(&shapes)
    };
    let largest = on(Shape::MAX_BYTES)?;
    let smallest = match operands.iter().chain(&made).all(|ty| ty.fixed().is_some()) {
        true => largest.clone(),
        false => on(Shape::POINTER.bytes())?,
    };
    let types = largest.iter().zip(&smallest);
    Ok(types
        .map(|(&large, &small)| if large == small { large.into() } else { Type::Native(large.width()) })
        .collect())
}

/// What a function takes and gives, leaving aside the bytes that the module itself puts in a window.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
}

impl Signature {
    /// Whether the two have the same shapes on every member.
    pub fn matches(&self, other: &Self) -> bool {
        let same = |a: &[Type], b: &[Type]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.matches(*b));
        same(&self.parameters, &other.parameters) && same(&self.results, &other.results)
    }

    /// Whether every member passes all of it on the belt. Only then are None and NaR sure to pass unharmed.
    pub fn always_on_belt(&self) -> bool {
        let fits = |types: &[Type]| {
            types.iter().map(|ty| ty.most_positions()).sum::<usize>() <= Member::LEAST_LIST_LIMIT
        };
        fits(&self.parameters) && fits(&self.results)
    }
}
