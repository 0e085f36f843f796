//! Applies ops to operands. The interpreter, the engines and constant folding all compute here.

use smallvec::smallvec;

use super::lane::Sign;
use super::whole::{Results, WholeInputs};
use super::{Compute, Condition, Domain, LaneInputs, Meaning, ShapeError, Shapes, Signature, check_pick};
use crate::{Lane, Nar, NarKind, Opcode, Operand, Origin, Shape, Width};

/// An exu op with everything but its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Computation {
    /// One whose row has a [`Compute`].
    pub opcode: Opcode,
    /// The result's shape, for the ops that encode it.
    pub shape: Option<Shape>,
    pub condition: Option<Condition>,
}

impl Opcode {
    /// Whether the second operand can be an immediate.
    pub fn takes_immediate(self) -> bool {
        use Signature::*;
        self.row().compute.is_some_and(|row| {
            row.domain == Domain::Integer
                && (row.signature.counts() || matches!(row.signature, Binary | Widening | WideningVector))
        })
    }

    /// Whether a condition can be ganged to this op.
    pub fn takes_condition(self) -> bool {
        self.row().compute.is_some_and(|row| {
            row.domain == Domain::Integer && matches!(row.signature, Signature::Binary | Signature::Shift)
        })
    }
}

impl From<Opcode> for Computation {
    fn from(opcode: Opcode) -> Self {
        Self { opcode, shape: None, condition: None }
    }
}

impl Computation {
    #[inline]
    pub fn row(&self) -> &'static Compute {
        self.opcode.row().compute.as_ref().expect("a computation holds an exu op")
    }

    /// How many operands drop.
    pub fn results(&self) -> usize {
        self.row().signature.results() + usize::from(self.condition.is_some())
    }

    /// How many adjacent exu slots the op takes.
    pub fn slots(&self) -> u32 {
        1 + u32::from(self.row().signature.operands() > 2 || self.condition.is_some())
    }

    /// The shape that an immediate second operand stands for, beside a first operand of shape `first`.
    #[inline]
    pub fn immediate_shape(&self, first: Shape) -> Shape {
        if self.row().signature.counts() { Width::B.into() } else { first }
    }

    /// Computes the results. A NaR that the op makes remembers `origin`.
    #[inline]
    pub fn evaluate(&self, operands: &[&Operand], origin: Origin) -> Result<Results, ShapeError> {
        let mut shapes = [Shape::POINTER; 4];
        shapes.iter_mut().zip(operands).for_each(|(shape, operand)| *shape = operand.shape());
        let shape = self.first_result(&shapes[..operands.len().min(shapes.len())])?;
        let inputs = WholeInputs { operands, shape, origin };
        let row = self.row();
        let meaning = match row.meaning {
            Meaning::Lanes(meaning) => meaning,
            Meaning::Whole(meaning) => return Ok(meaning(&inputs)),
        };
        let lane = |operands: &[&Operand], index: u32| {
            let inputs = lane_inputs(operands, index, shape.width())?;
            meaning(&inputs).map_err(|kind| Nar::new(kind, origin))
        };
        if row.signature == Signature::NarrowVector {
            let half = shape.lanes() / 2;
            return Ok(inputs.one(|index| lane(&[operands[(index / half) as usize]], index % half)));
        }
        let first = Operand::from_lanes(shape, |index| lane(operands, index));
        let second = match self.condition {
            Some(condition) => {
                Some(Operand::from_lanes(shape, |index| self.test(condition, operands, &first, index)))
            }
            None if row.signature.results() == 2 => {
                Some(Operand::from_lanes(shape, |index| lane(operands, shape.lanes() + index)))
            }
            None => None,
        };
        Ok((first, second))
    }

    fn test(&self, condition: Condition, operands: &[&Operand], result: &Operand, index: u32) -> Lane {
        let width = result.shape().width();
        let overflows = |sign| {
            let inputs = lane_inputs(operands, index, width)?;
            Ok(self.row().arithmetic.is_some_and(|arithmetic| inputs.exact(arithmetic, sign).is_err()))
        };
        let result = result.lane(index).map(|bits| width.signed(bits));
        Ok(u128::from(match condition {
            Condition::Carry => overflows(Sign::Unsigned)?,
            Condition::Overflow => overflows(Sign::Signed)?,
            Condition::Zero => result? == 0,
            Condition::NotZero => result? != 0,
            Condition::Negative => result? < 0,
            Condition::NotPositive => result? <= 0,
            Condition::Positive => result? > 0,
            Condition::NotNegative => result? >= 0,
        }))
    }

    /// The shape of the first result, if the op takes these operands.
    #[inline]
    fn first_result(&self, operands: &[Shape]) -> Result<Shape, ShapeError> {
        let row = self.row();
        let error = |rule| ShapeError::new(self.opcode.name(), rule, operands, self.shape);
        let result = row.signature.result(operands, self.shape).ok_or_else(|| error(row.signature.rule()))?;
        let is_float = |shape: Shape| matches!(shape.width(), Width::W | Width::D);
        if row.domain == Domain::Float && !(is_float(operands[0]) && is_float(result)) {
            return Err(error("only the widths w and d"));
        }
        if self.condition.is_some() && !self.opcode.takes_condition() {
            return Err(error("no ganged condition"));
        }
        Ok(result)
    }

    /// The shapes that drop, a ganged condition's last.
    pub fn result_shapes(&self, operands: &[Shape]) -> Result<Shapes, ShapeError> {
        let first = self.first_result(operands)?;
        Ok(match self.row().signature {
            Signature::Smear => smallvec![first, first.element()],
            _ => smallvec![first; self.results()],
        })
    }
}

/// The common case of a computation, worked out ahead: one or two scalars that are not NaRs, and one scalar result.
#[derive(Clone, Copy)]
pub struct ScalarForm {
    meaning: fn(&LaneInputs) -> Result<u128, NarKind>,
    /// The result's width, by the first operand's.
    results: [Option<Width>; Width::ALL.len()],
    counts: bool,
}

/// The second operand of a [`ScalarForm`].
#[derive(Clone, Copy)]
pub enum Second<'a> {
    Operand(&'a Operand),
    /// 0 for an op of one operand.
    Immediate(u8),
}

impl ScalarForm {
    /// The form covers only the widths of first operand and result that `allowed` accepts.
    pub fn new(computation: &Computation, allowed: impl Fn(Width, Width) -> bool) -> Self {
        let row = computation.row();
        let (Meaning::Lanes(meaning), 1, operands @ 1..=2) =
            (row.meaning, computation.results(), row.signature.operands())
        else {
            return Self { meaning: |_| Ok(0), results: Default::default(), counts: false };
        };
        let results = std::array::from_fn(|index| {
            let width = Width::ALL[index];
            let result = computation.first_result(&[width.into(); 2][..operands]).ok()?;
            Some(result.width()).filter(|&to| result.is_scalar() && allowed(width, to))
        });
        Self { meaning, results, counts: row.signature.counts() }
    }

    /// What [`Computation::evaluate`] gives, as a width and a lane; `None` if the operands are not the common case.
    #[inline(always)]
    pub fn evaluate(&self, first: &Operand, second: Second, origin: Origin) -> Option<(Width, Lane)> {
        let b = match second {
            Second::Immediate(bits) => bits.into(),
            Second::Operand(b) if b.is_scalar_value() && (b.shape() == first.shape() || self.counts) => {
                b.bits()
            }
            Second::Operand(_) => return None,
        };
        let width = first.shape().width();
        let to = self.results[width as usize].filter(|_| first.is_scalar_value())?;
        let bits = (self.meaning)(&LaneInputs { a: first.bits(), b, c: 0, width, to });
        Some((to, bits.map_err(|kind| Nar::new(kind, origin))))
    }
}

#[inline]
fn lane_inputs(operands: &[&Operand], index: u32, to: Width) -> Result<LaneInputs, Nar> {
    let mut bits = [0; 3];
    let mut nar = None;
    for (bits, operand) in bits.iter_mut().zip(operands) {
        match operand.lane(index) {
            Ok(value) => *bits = value,
            Err(found) => nar = Nar::survivor(nar, Some(found)),
        }
    }
    let [a, b, c] = bits;
    nar.map_or(Ok(LaneInputs { a, b, c, width: operands[0].shape().width(), to }), Err)
}

/// The meaning of `pick`. Without `otherwise`, a false lane gives None.
#[inline]
pub fn pick(
    selector: &Operand,
    chosen: &Operand,
    otherwise: Option<&Operand>,
    origin: Origin,
) -> Result<Operand, ShapeError> {
    check_pick(selector.shape(), chosen.shape(), otherwise.unwrap_or(chosen).shape())?;
    if let Some(whole) = pick_whole(selector, chosen, otherwise) {
        return Ok(whole.clone());
    }
    Ok(Operand::from_lanes(chosen.shape(), |index| match (selector.lane(index)? & 1, otherwise) {
        (1, _) => chosen.lane(index),
        (_, Some(otherwise)) => otherwise.lane(index),
        (_, None) => Err(Nar::new(NarKind::None, origin)),
    }))
}

/// The common case of [`pick`]: a scalar value chooses one operand whole.
#[inline(always)]
pub fn pick_whole<'a>(
    selector: &Operand,
    chosen: &'a Operand,
    otherwise: Option<&'a Operand>,
) -> Option<&'a Operand> {
    let fits =
        selector.is_scalar_value() && otherwise.is_none_or(|otherwise| otherwise.shape() == chosen.shape());
    std::hint::select_unpredictable(selector.bits() & 1 == 1, Some(chosen), otherwise).filter(|_| fits)
}

/// base + index x scale + offset, modulo 2^64, or the NaR that survives.
#[inline(always)]
pub fn effective_address(
    base: &Operand,
    index: Option<(&Operand, Width)>,
    offset: i32,
) -> Result<Result<u64, Nar>, ShapeError> {
    if base.shape() != Shape::POINTER {
        return Err(address_error(base.shape(), index));
    }
    offset_address(base.nar().map_or(Ok(base.bits() as u64), Err), index, offset)
}

/// [`effective_address`] for a base that is known to be a pointer, as a register is.
#[inline(always)]
pub fn offset_address(
    base: Result<u64, Nar>,
    index: Option<(&Operand, Width)>,
    offset: i32,
) -> Result<Result<u64, Nar>, ShapeError> {
    let (scaled, index_nar) = match index {
        Some((index, scale)) if index.shape().is_scalar() => {
            ((index.bits() as u64) << scale as u32, index.nar())
        }
        Some(_) => return Err(address_error(Shape::POINTER, index)),
        None => (0, None),
    };
    let address = base.unwrap_or(0).wrapping_add(scaled).wrapping_add_signed(offset.into());
    Ok(Nar::survivor(base.err(), index_nar).map_or(Ok(address), Err))
}

#[cold]
fn address_error(base: Shape, index: Option<(&Operand, Width)>) -> ShapeError {
    let shapes: Vec<Shape> = [base].into_iter().chain(index.map(|(index, _)| index.shape())).collect();
    ShapeError::new("lea", "an address made of a base of shape d and a scalar index", &shapes, None)
}
