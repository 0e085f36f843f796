//! What an engine that runs translated code needs of the host, to do the common cases by itself.

use millsim_members::Origin;
use millsim_members::space::Segment;

use crate::{Host, STACK_LIMIT};

/// A part of one segment that the current turf may use without a search, and where the host keeps it. It holds
/// until the next call of a method that changes the host.
#[derive(Clone, Copy, Debug)]
pub struct OpenRange {
    /// The guest address of the segment's first byte, which starts a page.
    pub start: u64,
    /// `readable..end` may be read, and `writable..end` written.
    pub readable: u64,
    pub writable: u64,
    pub end: u64,
    /// The host's address of that first byte.
    pub bytes: usize,
    /// The host's address of a byte for each page. Whoever writes a page sets it to [`OpenRange::DIRTY`].
    pub pages: usize,
}

impl OpenRange {
    pub const DIRTY: u8 = crate::memory::Page::Dirty as u8;
}

impl Host {
    /// One of the current turf's segments, or with `None` the constants.
    #[inline]
    pub fn open_range(&mut self, segment: Option<Segment>) -> OpenRange {
        self.memory.open_range(segment.map_or(0, |segment| self.turf().base(segment)))
    }

    /// How many more bytes the current turf's stack of data frames, or of windows, can take.
    #[inline]
    pub fn room(&self, segment: Segment) -> u64 {
        self.turf().base(segment) + STACK_LIMIT - self.memory.end(self.turf(), segment)
    }

    /// Writes bytes that lie in an open range.
    pub fn write_open(&mut self, address: u64, bytes: &[u8]) {
        self.memory.write(address, bytes);
    }

    /// Notes a write to the page of `address`, which is in use.
    #[inline]
    pub fn mark_dirty(&mut self, address: u64) {
        self.memory.mark_dirty(address);
    }

    /// The serial number of the last frame that was made.
    pub fn last_serial(&mut self) -> &mut u64 {
        &mut self.frames_made
    }

    /// Whether this load was ever denied an address.
    pub fn has_denied(&self, load: Origin) -> bool {
        self.bad_addresses.contains_key(&load)
    }
}
