//! Bytes that keep operands with their metadata: what both kinds of scratchpad are made of.

use millsim_members::{Nar, NarKind, Operand, Origin, Shape, Width};

/// What a byte is. Any other mark is on an operand's first byte, and gives its shape.
const UNWRITTEN: u8 = 0;
const FOLLOWER: u8 = 0x7f;
/// Set in the first mark of an operand that has a NaR.
const HAS_NAR: u8 = 0x80;
/// The arrays reach this far past the bytes in use, so that any scalar can be read as the widest.
const MARGIN: usize = size_of::<u128>();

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

#[inline]
fn widest(bytes: &[u8], at: usize) -> u128 {
    u128::from_le_bytes(*bytes[at..].first_chunk().expect("the arrays have a margin"))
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
        if start + size + MARGIN > self.marks.len() {
            self.marks.resize(start + size + MARGIN, UNWRITTEN);
            self.bytes.resize(self.marks.len(), 0);
            self.nars.resize(self.marks.len(), None);
        }
        self.marks[start + old.min(size)..start + size].fill(UNWRITTEN);
        self.newest.size = size;
    }

    /// The pad [holds](Self::holds) the operand's bytes.
    #[inline]
    pub fn write(&mut self, offset: u32, operand: &Operand) {
        let (at, shape) = (self.newest.start + offset as usize, operand.shape());
        operand.write_bytes(&mut self.bytes[at..]);
        let marks = &mut self.marks[at..];
        match shape.bytes() {
            4 => marks[..4].fill(FOLLOWER),
            8 => marks[..8].fill(FOLLOWER),
            size => marks[..size as usize].fill(FOLLOWER),
        }
        marks[0] = first_mark(shape);
        if operand.nar().is_some() {
            marks[0] |= HAS_NAR;
            let places = self.nars[at..].iter_mut().step_by(shape.width().bytes() as usize);
            places.zip(operand.lanes()).for_each(|(place, lane)| *place = lane.err());
        }
    }

    /// Bytes that were not last written with this shape give an undefined NaR.
    #[inline(always)]
    pub fn read(&self, offset: u32, shape: Shape, reader: Origin) -> Operand {
        if shape.is_scalar() && shape.width() < Width::Q && self.holds(offset, shape) {
            let at = self.newest.start + offset as usize;
            let whole = u64::from_le_bytes([FOLLOWER; 8]) << 8 | u64::from(first_mark(shape));
            if (widest(&self.marks, at) as u64 ^ whole) & shape.width().mask() as u64 == 0 {
                return Operand::scalar(shape.width(), (widest(&self.bytes, at) as u64).into());
            }
        }
        self.read_any(offset, shape, reader)
    }

    fn read_any(&self, offset: u32, shape: Shape, reader: Origin) -> Operand {
        let at = self.newest.start + offset as usize;
        let is_whole = self.holds(offset, shape)
            && self.marks[at] & !HAS_NAR == first_mark(shape)
            && self.marks[at + 1..at + shape.bytes() as usize].iter().all(|&mark| mark == FOLLOWER);
        if !is_whole {
            return Operand::splat(shape, Err(Nar::new(NarKind::Undefined, reader)));
        }
        if self.marks[at] & HAS_NAR == 0 {
            return Operand::from_bytes(shape, &self.bytes[at..]);
        }
        Operand::from_lanes(shape, |lane| {
            let at = at + (lane * shape.width().bytes()) as usize;
            self.nars[at].map_or(Ok(widest(&self.bytes, at) & shape.width().mask()), Err)
        })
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
