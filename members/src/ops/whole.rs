//! The meanings of the ops that look across lanes, or at metadata.

use crate::{Lane, Nar, NarKind, Operand, Origin, Shape};

/// What a computation drops: a first result, and maybe a second.
pub type Results = (Operand, Option<Operand>);

/// The operands of an op that looks across lanes, already checked, and its first result's shape.
pub struct WholeInputs<'a> {
    pub(super) operands: &'a [&'a Operand],
    pub(super) shape: Shape,
    pub(super) origin: Origin,
}

impl WholeInputs<'_> {
    pub(super) fn one(&self, lane: impl FnMut(u32) -> Lane) -> Results {
        (Operand::from_lanes(self.shape, lane), None)
    }

    /// Checks a lane number against the first operand.
    fn index(&self, index: Lane) -> Result<u32, Nar> {
        match index? {
            index if index < self.operands[0].shape().lanes().into() => Ok(index as u32),
            _ => Err(Nar::new(NarKind::Undefined, self.origin)),
        }
    }

    /// The first lane that is not false, as its number and its truth; the lane count if all are false.
    fn first_not_false(&self) -> (u32, Lane) {
        let vector = self.operands[0];
        (0..vector.shape().lanes())
            .map(|index| (index, vector.lane(index).map(|bits| bits & 1)))
            .find(|&(_, truth)| truth != Ok(0))
            .unwrap_or((vector.shape().lanes(), Ok(0)))
    }

    fn reduce(&self, start: u128, join: fn(u128, u128) -> u128) -> Results {
        let vector = self.operands[0];
        self.one(|_| vector.nar().map_or_else(|| Ok(vector.lanes().flatten().fold(start, join) & 1), Err))
    }
}

pub(super) fn is_none(x: &WholeInputs) -> Results {
    x.one(|index| Ok(x.operands[0].lane(index).is_err_and(Nar::is_none).into()))
}

pub(super) fn is_nar(x: &WholeInputs) -> Results {
    x.one(|index| Ok(x.operands[0].lane(index).is_err().into()))
}

pub(super) fn extract(x: &WholeInputs) -> Results {
    shuffle(x)
}

pub(super) fn shuffle(x: &WholeInputs) -> Results {
    x.one(|index| x.operands[0].lane(x.index(x.operands[1].lane(index))?))
}

pub(super) fn inject(x: &WholeInputs) -> Results {
    let replaced = x.index(x.operands[1].lane(0));
    x.one(|index| x.operands[if replaced? == index { 2 } else { 0 }].lane(index))
}

pub(super) fn any(x: &WholeInputs) -> Results {
    x.reduce(0, |a, b| a | b)
}

pub(super) fn all(x: &WholeInputs) -> Results {
    x.reduce(1, |a, b| a & b)
}

pub(super) fn smear_inclusive(x: &WholeInputs) -> Results {
    let (first, truth) = x.first_not_false();
    x.one(|index| if index < first { Ok(0) } else { truth })
}

pub(super) fn smear_exclusive(x: &WholeInputs) -> Results {
    let (first, truth) = x.first_not_false();
    let mask = Operand::from_lanes(x.shape, |index| if index <= first { Ok(0) } else { truth });
    (mask, Some(Operand::from_lane(x.shape.width(), truth)))
}

pub(super) fn left(x: &WholeInputs) -> Results {
    let (first, truth) = x.first_not_false();
    x.one(|_| truth.map(|_| first.into()))
}

pub(super) fn remaining(x: &WholeInputs) -> Results {
    x.one(|index| Ok((u128::from(index) < x.operands[0].lane(0)?).into()))
}
