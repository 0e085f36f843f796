//! Bytes that keep operands with their metadata: what both kinds of scratchpad are made of.

use millsim_host::Cause;
use millsim_members::{Nar, NarKind, Operand, Origin, Shape, Width};

use super::Stacks;
use crate::view::Spilled;

/// What a byte is. Any other mark is on an operand's first byte, and gives its shape.
const UNWRITTEN: u8 = 0;
const FOLLOWER: u8 = 0x7f;
/// Set in the first mark of an operand that has a NaR.
const HAS_NAR: u8 = 0x80;

/// An operand is whole while its first mark and all its followers stand: a later one that overlaps it either
/// covers that mark or puts its own among those followers.
#[derive(Clone, Default)]
pub struct Pad {
    marks: Vec<u8>,
    bytes: Vec<u8>,
    /// At the first byte of each lane of an operand that has [`HAS_NAR`].
    nars: Vec<Option<Nar>>,
    newest: PadMark,
}

/// One frame's part of a [`Pad`].
#[derive(Clone, Copy, Default)]
pub struct PadMark {
    start: usize,
    size: usize,
}

#[inline]
fn first_mark(shape: Shape) -> u8 {
    1 + shape.width() as u8 + 8 * shape.lanes().trailing_zeros() as u8
}

/// The marks of a scalar value of `N` bytes.
#[inline(always)]
fn scalar_marks<const N: usize>(shape: Shape) -> [u8; N] {
    let marks = u64::from_le_bytes([FOLLOWER; 8]) << 8 | u64::from(first_mark(shape));
    std::array::from_fn(|index| marks.to_le_bytes()[index])
}

/// A few extended scratchpads can fill the spiller's stack, and room for twice that is more than a host may have.
#[cold]
fn lengthen<T: Clone>(items: &mut Vec<T>, length: usize, item: T) {
    const LARGE: usize = 1 << 20;
    if length > LARGE.max(items.capacity()) {
        items.reserve_exact(length + length / 4 - items.len());
    }
    items.resize(length, item);
}

impl Pad {
    #[inline]
    pub fn size(&self) -> u64 {
        self.newest.size as u64
    }

    #[inline]
    pub fn holds(&self, offset: u32, shape: Shape) -> bool {
        u64::from(offset) + u64::from(shape.bytes()) <= self.size()
    }

    /// Bytes within both the old size and the new keep their content.
    #[inline]
    pub fn resize(&mut self, size: usize) {
        let PadMark { start, size: old } = self.newest;
        self.reserve(start + size);
        self.marks[start + old.min(size)..start + size].fill(UNWRITTEN);
        self.newest.size = size;
    }

    #[inline]
    fn reserve(&mut self, end: usize) {
        if end > self.marks.len() {
            lengthen(&mut self.marks, end, UNWRITTEN);
            lengthen(&mut self.bytes, end, 0);
            lengthen(&mut self.nars, end, None);
        }
    }

    /// The pad [holds](Self::holds) the operand's bytes.
    #[inline(always)]
    pub fn write(&mut self, offset: u32, operand: &Operand) {
        let at = self.newest.start + offset as usize;
        match (operand.is_scalar_value(), operand.shape().width()) {
            (true, Width::W) => self.write_scalar::<4>(at, operand),
            (true, Width::D) => self.write_scalar::<8>(at, operand),
            _ => self.write_any(at, operand),
        }
    }

    #[inline(always)]
    fn write_scalar<const N: usize>(&mut self, at: usize, operand: &Operand) {
        self.marks[at..at + N].copy_from_slice(&scalar_marks::<N>(operand.shape()));
        self.bytes[at..at + N].copy_from_slice(&(operand.bits() as u64).to_le_bytes()[..N]);
    }

    fn write_any(&mut self, at: usize, operand: &Operand) {
        let shape = operand.shape();
        operand.write_bytes(&mut self.bytes[at..]);
        self.marks[at + 1..at + shape.bytes() as usize].fill(FOLLOWER);
        self.marks[at] = first_mark(shape);
        if operand.nar().is_some() {
            self.marks[at] |= HAS_NAR;
            let places = self.nars[at..].iter_mut().step_by(shape.width().bytes() as usize);
            places.zip(operand.lanes()).for_each(|(place, lane)| *place = lane.err());
        }
    }

    /// Bytes that were not last written with this shape give an undefined NaR.
    #[inline(always)]
    pub fn read(&self, offset: u32, shape: Shape, reader: Origin, result: &mut Operand) {
        let at = self.newest.start + offset as usize;
        let bits = match (shape.is_scalar() && self.holds(offset, shape), shape.width()) {
            (true, Width::B) => self.read_scalar::<1>(at, shape),
            (true, Width::W) => self.read_scalar::<4>(at, shape),
            (true, Width::D) => self.read_scalar::<8>(at, shape),
            _ => None,
        };
        match bits {
            Some(bits) => result.set_lane(shape.width(), Ok(bits.into())),
            None => *result = self.read_any(offset, shape, reader),
        }
    }

    #[inline(always)]
    fn read_scalar<const N: usize>(&self, at: usize, shape: Shape) -> Option<u64> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(&self.bytes[at..at + N]);
        (self.marks[at..at + N] == scalar_marks::<N>(shape)).then_some(u64::from_le_bytes(bytes))
    }

    fn read_any(&self, offset: u32, shape: Shape, reader: Origin) -> Operand {
        let at = self.newest.start + offset as usize;
        let is_whole = self.holds(offset, shape)
            && self.marks[at] & !HAS_NAR == first_mark(shape)
            && self.marks[at + 1..at + shape.bytes() as usize].iter().all(|&mark| mark == FOLLOWER);
        if !is_whole {
            let nar = self.shapeless(offset).unwrap_or(Nar::new(NarKind::Undefined, reader));
            return Operand::splat(shape, Err(nar));
        }
        let bits = Operand::from_bytes(shape, &self.bytes[at..]);
        if self.marks[at] & HAS_NAR == 0 {
            return bits;
        }
        Operand::from_lanes(shape, |lane| {
            self.nars[at + (lane * shape.width().bytes()) as usize].map_or(bits.lane(lane), Err)
        })
    }

    /// The NaR of an empty belt position is kept in one byte, and suits a read of any shape.
    fn shapeless(&self, offset: u32) -> Option<Nar> {
        let (at, byte) = (self.newest.start + offset as usize, Shape::scalar(Width::B));
        let is_nar = self.holds(offset, byte) && self.marks[at] == first_mark(byte) | HAS_NAR;
        is_nar.then(|| self.nars[at]).flatten().filter(|nar| nar.kind() == NarKind::InvalidBelt)
    }

    pub fn show(&mut self, stacks: &mut impl Stacks) -> Result<(), Cause> {
        stacks.visit(&mut self.marks)?;
        stacks.visit(&mut self.bytes)?;
        stacks.visit(&mut self.nars)
    }

    /// Starts a frame, with no bytes.
    #[inline]
    pub fn open(&mut self) -> PadMark {
        let start = self.newest.start + self.newest.size;
        std::mem::replace(&mut self.newest, PadMark { start, size: 0 })
    }

    #[inline]
    pub fn close(&mut self, mark: PadMark) {
        self.newest = mark;
    }
}

/// Translated code reads and writes operands that have no NaR in place, and keeps its own record of the frames.
#[cfg(feature = "jit")]
impl Pad {
    /// The marks of an operand without a NaR, eight to a word.
    pub fn marks(shape: Shape) -> impl Iterator<Item = u64> {
        let followers = u64::from_le_bytes([FOLLOWER; 8]);
        let first =
            (followers << 8 | u64::from(first_mark(shape))) & u64::MAX >> (64 - 8 * shape.bytes().min(8));
        std::iter::once(first).chain(std::iter::repeat_n(followers, (shape.bytes() as usize - 1) / 8))
    }

    /// Where the newest frame's bytes start.
    pub fn start(&self) -> usize {
        self.newest.start
    }

    /// Makes these bytes the newest frame's, as they are.
    #[inline]
    pub fn select(&mut self, start: usize, size: usize) {
        self.newest = PadMark { start, size };
    }

    /// Makes room for `more` bytes after the newest frame's, and gives the addresses of all marks and all bytes,
    /// and how many there are.
    pub fn expose(&mut self, more: usize) -> (usize, usize, usize) {
        self.reserve(self.newest.start + self.newest.size + more);
        (
            self.marks.as_mut_ptr().expose_provenance(),
            self.bytes.as_mut_ptr().expose_provenance(),
            self.marks.len(),
        )
    }
}

/// For a debugger.
impl Pad {
    /// A copy of a waiting frame's bytes, or of the newest's.
    pub fn part(&self, mark: Option<PadMark>) -> Self {
        let PadMark { start, size } = mark.unwrap_or(self.newest);
        let bytes = if size == 0 { 0..0 } else { start..start + size };
        Self {
            marks: self.marks[bytes.clone()].into(),
            bytes: self.bytes[bytes.clone()].into(),
            nars: self.nars[bytes].into(),
            newest: PadMark { start: 0, size },
        }
    }

    /// The operands that are whole.
    pub fn contents(&self) -> Vec<Spilled> {
        let marks = &self.marks[self.newest.start..][..self.newest.size];
        let whole = marks.iter().enumerate().filter(|(_, mark)| ![UNWRITTEN, FOLLOWER].contains(mark));
        let whole = whole.filter_map(|(offset, mark)| {
            let shape = Shape::all().find(|&shape| first_mark(shape) == mark & !HAS_NAR)?;
            marks.get(offset + 1..offset + shape.bytes() as usize)?.iter().all(|&mark| mark == FOLLOWER).then(
                || {
                    let operand = self.read_any(offset as u32, shape, Origin::default());
                    Spilled { offset: offset as u32, operand, is_on_the_way: false }
                },
            )
        });
        whole.collect()
    }

    pub fn footprint(&self) -> usize {
        self.marks.len() + self.bytes.len() + size_of_val(self.nars.as_slice())
    }
}
