//! What an engine that runs translated code needs of the host, to do the common cases by itself.

use millsim_members::Origin;
use millsim_members::space::Segment;

use crate::{Host, OpenRange};

impl Host {
    /// One of the current turf's segments, or with `None` the constants.
    #[inline]
    pub fn open_range(&mut self, segment: Option<Segment>) -> OpenRange {
        self.memory.open_range(segment.map_or(0, |segment| self.turf().base(segment)))
    }

    /// How many more bytes the current turf's stack of data frames, or of windows, can take with no need to
    /// claim more, which could fail or move it.
    #[inline]
    pub fn room(&self, segment: Segment) -> u64 {
        self.memory.claimed(self.turf(), segment) - self.memory.end(self.turf(), segment)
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
