//! The one address space.
//!
//! It is cut into segments of 4 GiB. Segment 0 is shared by all turfs: nothing at the bottom, so that a
//! null pointer is a bad address, then constants, portals and code. Each turf has four segments after it.

/// The number of address bits within a segment.
pub const SEGMENT_BITS: u32 = 32;
pub const CONSTANTS: u64 = 0x0100_0000;
pub const PORTALS: u64 = 0x7f00_0000;
pub const CODE: u64 = 0x8000_0000;
/// Data frames, `alloca`s and argument windows start at multiples of this, and grow upward.
pub const STACK_ALIGNMENT: u32 = 16;

/// A protection domain. A program starts in [`Turf::FIRST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Turf(pub u32);

crate::named_enum! {
    /// The segments that every turf has.
    pub enum Segment {
        /// Where `dp` points.
        Data = "data",
        Heap = "heap",
        Stack = "stack",
        Windows = "argument windows",
    }
}

impl Turf {
    pub const FIRST: Self = Self(0);

    /// The first address of one of the turf's segments.
    #[inline]
    pub const fn base(self, segment: Segment) -> u64 {
        (1 + self.0 as u64 * Segment::ALL.len() as u64 + segment as u64) << SEGMENT_BITS
    }

    /// The turf, whether it exists or not, and the segment that an address outside the shared segment is in.
    #[inline]
    pub fn owning(address: u64) -> Option<(Self, Segment)> {
        let index = (address >> SEGMENT_BITS).checked_sub(1)? as usize;
        Some((Self((index / Segment::ALL.len()) as u32), Segment::ALL[index % Segment::ALL.len()]))
    }
}
