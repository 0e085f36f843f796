//! The belts of all frames and loops.

use millsim_members::{BeltPosition, Nar, NarKind, Operand, Origin, Shape};

use crate::code::NO_OP;

/// How many dead operands may lie under a belt before it is moved down over them.
const SLACK: usize = 96;
/// Above this height no dead operands stay under a waiting belt, so that deep recursion takes little memory.
const DEEP: usize = 1 << 12;

/// A drop writes at `top` and nothing moves, so position i is at `front - 1 - i`.
#[derive(Clone)]
pub struct Belt {
    /// What lies from `top` on is stale.
    stack: Vec<Operand>,
    /// Where the newest belt's part of the stack starts.
    base: usize,
    /// What lies below this was invalidated.
    floor: usize,
    /// Where `top` was when the current phase began.
    front: usize,
    top: usize,
    length: usize,
    /// What an empty position reads as.
    invalid: Operand,
}

/// A belt that waits.
#[derive(Clone, Copy)]
pub struct BeltMark {
    base: u32,
    floor: u32,
    top: u32,
}

/// Whether an operand came from an empty position, and so takes any shape that an op needs.
pub fn is_shapeless(operand: &Operand) -> bool {
    operand.shape() == Shape::POINTER && operand.nar().is_some_and(|nar| nar.kind() == NarKind::InvalidBelt)
}

fn invalid(reader: Origin) -> Operand {
    Operand::splat(Shape::POINTER, Err(Nar::new(NarKind::InvalidBelt, reader)))
}

impl Belt {
    pub fn new(length: u32) -> Self {
        let length = length as usize;
        Self { stack: Vec::new(), base: 0, floor: 0, front: 0, top: 0, length, invalid: invalid(NO_OP) }
    }

    /// The position as the current phase sees it. The NaR of an empty one has no origin.
    #[inline(always)]
    pub fn get(&self, position: BeltPosition) -> &Operand {
        let depth = usize::from(position.0);
        if depth < self.front - self.floor { &self.stack[self.front - 1 - depth] } else { &self.invalid }
    }

    /// The position, for the op `reader` to pass on.
    #[inline(always)]
    pub fn copy(&self, position: BeltPosition, reader: Origin) -> Operand {
        let depth = usize::from(position.0);
        if depth < self.front - self.floor {
            self.stack[self.front - 1 - depth].clone()
        } else {
            invalid(reader)
        }
    }

    /// Drops an operand, which [`Self::get`] does not see before [`Self::end_phase`].
    #[inline(always)]
    pub fn drop(&mut self, operand: Operand) {
        if self.top >= self.stack.len() {
            self.grow();
        }
        self.stack[self.top] = operand;
        self.top += 1;
    }

    #[cold]
    fn grow(&mut self) {
        self.stack.resize(self.top + SLACK, self.invalid.clone());
    }

    /// What the current phase has dropped, in order.
    pub fn dropped(&self) -> &[Operand] {
        &self.stack[self.front..self.top]
    }

    #[inline(always)]
    pub fn end_phase(&mut self) {
        self.front = self.top;
    }

    /// The filled positions, oldest first.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.stack[self.floor.max(self.top.saturating_sub(self.length))..self.top]
    }

    /// Makes the list the whole belt.
    #[inline]
    pub fn replace(&mut self, list: &[BeltPosition], reader: Origin) {
        for &position in list.iter().rev() {
            self.drop(self.copy(position, reader));
        }
        (self.floor, self.front) = (self.front, self.top);
    }

    /// Every transfer calls this, so that a belt's part of the stack stays short.
    #[inline]
    pub fn tidy(&mut self) {
        if self.top - self.base > self.length + SLACK {
            self.settle(self.operands().len());
        }
    }

    /// Moves the newest `count` operands down to `base`, and makes them the whole belt.
    #[inline]
    fn settle(&mut self, count: usize) {
        let from = self.top - count;
        for index in 0..count {
            self.stack.swap(self.base + index, from + index);
        }
        self.top = self.base + count;
        (self.floor, self.front) = (self.base, self.top);
    }

    /// Opens a fresh belt that holds the list.
    #[inline]
    pub fn open(&mut self, list: &[BeltPosition], reader: Origin) -> BeltMark {
        if self.top > DEEP {
            self.settle(self.operands().len());
        }
        self.tidy();
        let mark = BeltMark { base: self.base as u32, floor: self.floor as u32, top: self.top as u32 };
        self.replace(list, reader);
        self.base = self.floor;
        mark
    }

    /// Discards the belts that were opened since `mark`, and drops the list from the newest on the marked one.
    #[inline]
    pub fn close(&mut self, mark: BeltMark, list: &[BeltPosition], reader: Origin) {
        self.replace(list, reader);
        self.base = mark.top as usize;
        self.settle(list.len());
        (self.base, self.floor) = (mark.base as usize, mark.floor as usize);
    }

    /// Empties the newest belt.
    pub fn clear(&mut self) {
        self.settle(0);
    }
}
