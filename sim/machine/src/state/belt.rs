//! The belts of all frames and loops.

use millsim_host::Cause;
use millsim_members::{BeltPosition, Nar, NarKind, Operand, Origin, Shape};

use super::Stacks;
use crate::code::NO_OP;

/// How many dead operands may lie under a belt before it is moved down over them. The stack grows by as
/// much, which is more than any list.
const SLACK: usize = 256;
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

/// The belt as the current phase sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Oldest first.
    filled: &'a [Operand],
    invalid: &'a Operand,
}

impl<'a> View<'a> {
    #[inline(always)]
    fn filled(self, position: BeltPosition) -> Option<&'a Operand> {
        self.filled.get(self.filled.len().wrapping_sub(1 + usize::from(position.0)))
    }

    #[inline(always)]
    pub fn get(self, position: BeltPosition) -> &'a Operand {
        self.filled(position).unwrap_or(self.invalid)
    }
}

/// A belt that waits.
#[derive(Clone, Copy)]
pub struct BeltMark {
    base: u32,
    floor: u32,
    top: u32,
}

/// Whether an operand came from an empty position, and so takes any shape that an op needs.
#[inline]
pub fn is_shapeless(operand: &Operand) -> bool {
    operand.shape() == Shape::POINTER && operand.nar().is_some_and(|nar| nar.kind() == NarKind::InvalidBelt)
}

#[cold]
fn invalid(reader: Origin) -> Operand {
    Operand::splat(Shape::POINTER, Err(Nar::new(NarKind::InvalidBelt, reader)))
}

impl Belt {
    pub fn new(length: u32) -> Self {
        let length = length as usize;
        Self { stack: Vec::new(), base: 0, floor: 0, front: 0, top: 0, length, invalid: invalid(NO_OP) }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View { filled: &self.stack[self.floor..self.front], invalid: &self.invalid }
    }

    /// The position as the current phase sees it. The NaR of an empty one has no origin.
    #[inline(always)]
    pub fn get(&self, position: BeltPosition) -> &Operand {
        let depth = usize::from(position.0);
        if depth < self.front - self.floor { &self.stack[self.front - 1 - depth] } else { &self.invalid }
    }

    /// The position, for the op `reader` to pass on.
    pub fn copy(&self, position: BeltPosition, reader: Origin) -> Operand {
        self.view().filled(position).map_or_else(|| invalid(reader), Operand::clone)
    }

    /// Drops an operand, which [`Self::get`] does not see before [`Self::end_phase`].
    pub fn drop(&mut self, operand: Operand) {
        *self.next_drop() = operand;
    }

    /// Drops whatever the caller writes here.
    #[inline(always)]
    pub fn next_drop(&mut self) -> &mut Operand {
        let top = self.top;
        self.top += 1;
        if top >= self.stack.len() {
            self.grow();
        }
        &mut self.stack[top]
    }

    /// Drops a copy of the operand that `choose` finds on the belt, and says whether it found one.
    #[inline(always)]
    pub fn drop_chosen(&mut self, choose: impl FnOnce(View) -> Option<&Operand>) -> bool {
        if self.top >= self.stack.len() {
            self.grow();
        }
        let (below, above) = self.stack.split_at_mut(self.top);
        let Some(chosen) = choose(View { filled: &below[self.floor..self.front], invalid: &self.invalid })
        else {
            return false;
        };
        above[0].clone_from(chosen);
        self.top += 1;
        true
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
        if self.top + list.len() > self.stack.len() {
            self.grow();
        }
        let (below, above) = self.stack.split_at_mut(self.top);
        let view = View { filled: &below[self.floor..self.front], invalid: &self.invalid };
        for (place, &position) in above.iter_mut().zip(list.iter().rev()) {
            match view.filled(position) {
                Some(operand) => place.clone_from(operand),
                None => *place = invalid(reader),
            }
        }
        self.top += list.len();
        (self.floor, self.front) = (self.front, self.top);
    }

    /// Whether the belt holds a list and nothing more, as after a call.
    #[cfg(feature = "jit")]
    #[inline]
    pub fn is_short(&self) -> bool {
        self.top - self.floor < self.length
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
        if from > self.base {
            for index in 0..count {
                let (below, above) = self.stack.split_at_mut(from + index);
                below[self.base + index].clone_from(&above[0]);
            }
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

    pub fn show(&mut self, stacks: &mut impl Stacks) -> Result<(), Cause> {
        stacks.visit(&mut self.stack)
    }

    /// Empties the newest belt.
    pub fn clear(&mut self) {
        self.settle(0);
    }
}

/// For a debugger.
impl Belt {
    /// Rises by one with each drop. Only a transfer or a call lowers it.
    pub fn top(&self) -> usize {
        self.top
    }

    /// The last so many drops since a transfer, oldest first, even those that have fallen off.
    pub fn newest(&self, count: usize) -> &[Operand] {
        &self.stack[self.top - count..self.top]
    }

    /// A waiting belt, or the newest, `b0` first.
    pub fn contents(&self, mark: Option<BeltMark>) -> Vec<Operand> {
        let (floor, top) =
            mark.map_or((self.floor, self.front), |mark| (mark.floor as usize, mark.top as usize));
        self.stack[floor..top].iter().rev().take(self.length).cloned().collect()
    }

    pub fn footprint(&self) -> usize {
        size_of_val(self.stack.as_slice())
    }
}
