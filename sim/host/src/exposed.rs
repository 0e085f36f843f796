//! What an engine that runs translated code needs of the host, to do the common cases by itself.

use millsim_members::Origin;
use millsim_members::space::Segment;

use crate::{Host, STACK_LIMIT};

/// A part of one segment that the current turf may use without a search, and where the host keeps it. It holds
/// until the next call of a method that changes the host.
#[derive(Clone, Copy, Debug)]
pub struct OpenRange {
    /// The guest address of the segment's first byte.
    pub start: u64,
    /// `readable..end` may be read, and `writable..end` written.
    pub readable: u64,
    pub writable: u64,
    pub end: u64,
    /// The host's address of that first byte.
    pub bytes: usize,
}

impl Host {
    /// One of the current turf's segments, or with `None` the constants.
    #[inline]
    pub fn open_range(&mut self, segment: Option<Segment>) -> OpenRange {
        self.memory.open_range(segment.map_or(0, |segment| self.turf().base(segment)))
    }

    /// How many more bytes the current turf's stack of data frames, or of windows, can take without moving in
    /// the host's memory.
    #[inline]
    pub fn room(&self, segment: Segment) -> u64 {
        let base = self.turf().base(segment);
        base + STACK_LIMIT.min(self.memory.reserved(base)) - self.memory.end(self.turf(), segment)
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

    /// Whether the page of `address`, which is in use, has been written since dirty pages were last taken.
    #[inline]
    pub fn is_dirty(&self, address: u64) -> bool {
        self.memory.is_dirty(address)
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
