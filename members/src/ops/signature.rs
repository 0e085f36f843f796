//! The shapes that each computation takes and gives.

use smallvec::SmallVec;

use crate::{Shape, Width};

/// The widths that an op works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Any.
    Integer,
    /// `w` and `d`.
    Float,
}

/// How a computation's operand and result shapes relate. [`Signature::rule`] spells each out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Unary,
    Binary,
    Ternary,
    Shift,
    Widening,
    WideningShift,
    WideningVector,
    WideningShiftVector,
    Widen,
    Narrow,
    WidenVector,
    NarrowVector,
    Convert,
    Splat,
    Extract,
    Inject,
    Shuffle,
    Reduce,
    Smear,
    Left,
    Remaining,
}

/// The shapes of an op's results, first result first.
pub type Shapes = SmallVec<[Shape; 2]>;

/// Operands that an op does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{op}` takes {rule}, but has {found}")]
pub struct ShapeError {
    op: &'static str,
    rule: &'static str,
    found: Box<str>,
}

impl ShapeError {
    #[cold]
    pub fn new(op: &'static str, rule: &'static str, operands: &[Shape], made: Option<Shape>) -> Self {
        let names: Vec<String> = operands.iter().map(Shape::to_string).collect();
        let made = made.map(|shape| format!(" and is to make {shape}")).unwrap_or_default();
        Self { op, rule, found: format!("({}){made}", names.join(", ")).into() }
    }
}

impl Signature {
    pub const fn operands(self) -> usize {
        use Signature::*;
        match self {
            Unary | Widen | Narrow | WidenVector | Convert | Splat | Reduce | Smear | Left | Remaining => 1,
            Ternary | Inject => 3,
            _ => 2,
        }
    }

    /// How many results drop, not counting a ganged condition's.
    pub const fn results(self) -> usize {
        use Signature::*;
        if matches!(self, WideningVector | WideningShiftVector | WidenVector | Smear) { 2 } else { 1 }
    }

    /// Whether the op itself encodes its result's shape.
    pub const fn makes_shape(self) -> bool {
        use Signature::*;
        matches!(self, Widen | Narrow | Convert | Splat | Remaining)
    }

    /// Whether the second operand is a count or an index, which may have any width.
    pub const fn counts(self) -> bool {
        use Signature::*;
        matches!(self, Shift | WideningShift | WideningShiftVector | Extract | Inject)
    }

    /// The operands, as messages and the op reference word them.
    pub const fn rule(self) -> &'static str {
        use Signature::*;
        match self {
            Unary | Reduce | Smear | Left => "one operand",
            Binary => "two operands of one shape",
            Ternary => "three operands of one shape",
            Shift => "an operand, and a count that is a scalar or has as many lanes",
            Widening => "two scalars of one width, below q",
            WideningShift => "a scalar below q, and a scalar count",
            WideningVector => "two vectors of one shape, below q",
            WideningShiftVector => "a vector below q, and a count that is a scalar or has as many lanes",
            Widen => "a scalar no wider than its result",
            Narrow => "a scalar no narrower than its result",
            WidenVector => "a vector below q",
            NarrowVector => "two operands of one shape, above b",
            Convert => "a scalar, or a vector of its result's shape",
            Splat => "a scalar of its result's width",
            Extract => "a vector and a scalar index",
            Inject => "a vector, a scalar index and a scalar of the vector's width",
            Shuffle => "a vector, and indices with as many lanes",
            Remaining => "a scalar count",
        }
    }

    /// The shape of each result. The second of two is the same, except for `smearx`.
    #[inline]
    pub(super) fn result(self, operands: &[Shape], made: Option<Shape>) -> Option<Shape> {
        use Signature::*;
        let counts = |value: Shape, count: Shape| count.is_scalar() || count.lanes() == value.lanes();
        let doubled = |a: Shape, lanes: u32| Shape::new(a.width().doubled()?, lanes);
        match (self, operands, made) {
            (Unary | Smear, &[a], None) => Some(a),
            (Binary, &[a, b], None) if a == b => Some(a),
            (Shift, &[a, b], None) if counts(a, b) => Some(a),
            (Ternary, &[a, b, c], None) if a == b && a == c => Some(a),
            (Widening, &[a, b], None) if a == b && a.is_scalar() => doubled(a, 1),
            (WideningShift, &[a, b], None) if a.is_scalar() && b.is_scalar() => doubled(a, 1),
            (WideningVector, &[a, b], None) if a == b => doubled(a, a.lanes() / 2),
            (WideningShiftVector, &[a, b], None) if counts(a, b) => doubled(a, a.lanes() / 2),
            (WidenVector, &[a], None) => doubled(a, a.lanes() / 2),
            (NarrowVector, &[a, b], None) if a == b => Shape::new(a.width().halved()?, a.lanes() * 2),
            (Widen, &[a], Some(to)) if a.is_scalar() && to.is_scalar() && a.width() <= to.width() => made,
            (Narrow, &[a], Some(to)) if a.is_scalar() && to.is_scalar() && a.width() >= to.width() => made,
            (Convert, &[a], Some(to)) if a == to || (a.is_scalar() && to.is_scalar()) => made,
            (Splat, &[a], Some(to)) if a == to.element() => made,
            (Remaining, &[count], Some(_)) if count.is_scalar() => made,
            (Extract, &[a, index], None) if index.is_scalar() => Some(a.element()),
            (Inject, &[a, index, x], None) if index.is_scalar() && x == a.element() => Some(a),
            (Shuffle, &[a, indices], None) if a.lanes() == indices.lanes() => Some(a),
            (Reduce, &[a], None) => Some(a.element()),
            (Left, &[_], None) => Some(Width::D.into()),
            _ => None,
        }
    }
}

/// Checks the operands of a `pick`, whose result has the shape of `chosen`.
#[inline]
pub fn check_pick(selector: Shape, chosen: Shape, otherwise: Shape) -> Result<(), ShapeError> {
    if chosen == otherwise && (selector.is_scalar() || selector.lanes() == chosen.lanes()) {
        return Ok(());
    }
    let rule = "a selector that is a scalar or has the data's lane count, and data of one shape";
    Err(ShapeError::new("pick", rule, &[selector, chosen, otherwise], None))
}
