//! What translated code reads of the machine, beside the timing models, at fixed offsets.

use millsim_host::{Host, OpenRange};
use millsim_members::space::{SEGMENT_BITS, Segment};

use crate::timing::exposed::Tables;
use crate::timing::{Cycle, Timing};

/// A segment's range is found by the low bits of its number. The first is the constants', and the last is never
/// open, so that no access can wrap round the end of the address space.
/// A turf whose segments would take either of those has them closed.
pub const RANGES: usize = 64;

/// The guest addresses of one segment that translated code may touch. It touches no others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub readable: u64,
    pub writable: u64,
    pub end: u64,
    /// Added to a guest address, it gives the host's.
    pub to_host: u64,
}

const CLOSED: Range = Range { readable: u64::MAX, writable: u64::MAX, end: 0, to_host: 0 };

pub struct Port {
    pub ranges: [Range; RANGES],
    pub tables: Tables,
    /// No translated instruction that checks may begin from this cycle on.
    pub limit: Cycle,
    /// The address of the last frame that may be used.
    pub last_frame: usize,
    pub serial: u64,
    pub dp: u64,
    pub sp: u64,
    pub turf: u64,
    pub stack_room: u64,
    pub window_room: u64,
    /// How much the extended scratchpads may grow.
    pub extended_room: u64,
    /// As [`crate::state::Flight::spare`].
    pub spare: i64,
    /// The least in the spiller's buffer at which it rests, and how many more amounts there are.
    pub rest_start: u64,
    pub rest_span: u64,
    /// The addresses of the marks and the bytes of all scratchpads, the end of those in use, and of the room.
    pub pad_marks: usize,
    pub pad_bytes: usize,
    pub pad_top: usize,
    pub pad_end: usize,
    /// The address of the table that gives, for each byte of code, the link to the EBB that is entered there.
    pub entries: usize,
    pub links: usize,
    /// Where an indirect transfer goes, or what a store's service is to store to.
    pub address: u64,
    /// Set by every fetch that is not a plain hit. A loop clears it, to see whether a pass has had one.
    pub has_asked_for_code: u64,
    /// Set by a service whose result no slot can hold.
    pub refused: u64,
    /// The address of the newest frame, when translated code has stopped.
    pub frame: usize,
    /// Bytes that no shortcut may let a store reach.
    pub watched: Vec<std::ops::Range<u64>>,
}

impl Default for Port {
    fn default() -> Self {
        Self {
            ranges: [CLOSED; RANGES],
            tables: Tables::default(),
            limit: 0,
            last_frame: 0,
            serial: 0,
            dp: 0,
            sp: 0,
            turf: 0,
            stack_room: 0,
            window_room: 0,
            extended_room: 0,
            spare: 0,
            rest_start: 0,
            rest_span: 0,
            pad_marks: 0,
            pad_bytes: 0,
            pad_top: 0,
            pad_end: 0,
            entries: 0,
            links: 0,
            address: 0,
            has_asked_for_code: 0,
            refused: 0,
            frame: 0,
            watched: Vec::new(),
        }
    }
}

impl Port {
    /// Opens what the current turf may touch, and nothing else.
    pub fn see_memory(&mut self, host: &mut Host, timing: &mut Timing) {
        let mut has_changed = self.turf != u64::from(host.turf().0);
        if has_changed {
            self.ranges = [CLOSED; RANGES];
        }
        (self.turf, self.dp) = (host.turf().0.into(), host.turf().base(Segment::Data));
        for segment in [None].into_iter().chain(Segment::ALL.iter().copied().map(Some)) {
            has_changed |= self.open(host.open_range(segment));
        }
        if has_changed {
            timing.clear_shortcuts();
        }
        self.see_stacks(host);
    }

    /// Only their ends have moved.
    #[inline]
    pub fn see_stacks(&mut self, host: &Host) {
        let ends = [Segment::Stack, Segment::Windows].map(|segment| host.segment_end(host.turf(), segment));
        for end in ends.into_iter().filter(|&end| has_range(end)) {
            self.ranges[index(end)].end = end;
        }
        self.sp = ends[0];
        (self.stack_room, self.window_room) = (host.room(Segment::Stack), host.room(Segment::Windows));
    }

    /// Gives whether more has changed than the end.
    fn open(&mut self, OpenRange { start, readable, writable, end, bytes }: OpenRange) -> bool {
        let new = Range { readable, writable, end, to_host: (bytes as u64).wrapping_sub(start) };
        has_range(start) && Range { end, ..std::mem::replace(&mut self.ranges[index(start)], new) } != new
    }

    /// For an address that is open.
    #[inline]
    pub fn in_host(&self, address: u64) -> u64 {
        address.wrapping_add(self.ranges[index(address)].to_host)
    }

    /// Makes the shortcut to the line of an address that is open.
    #[inline]
    pub fn open_shortcut(&self, address: u64, host: &Host, timing: &mut Timing) {
        let Range { readable, writable, end, to_host } = self.ranges[index(address)];
        let line = u64::from(u64::BITS);
        let is_watched =
            self.watched.iter().any(|bytes| bytes.start < address + line && address < bytes.end + line);
        let writable = if host.is_dirty(address) && !is_watched { writable..end } else { 0..0 };
        timing.open_shortcut(address, readable..end, writable, to_host);
    }

    #[inline]
    pub fn is_readable(&self, address: u64, bytes: u32) -> bool {
        let range = &self.ranges[index(address)];
        address >= range.readable && address.saturating_add(bytes.into()) <= range.end
    }

    #[inline]
    pub fn see_spiller(&mut self, timing: &Timing) {
        let (rest, _) = timing.spiller_at_rest();
        (self.rest_start, self.rest_span) = (rest.start, rest.end - rest.start);
    }
}

fn index(address: u64) -> usize {
    (address >> SEGMENT_BITS) as usize % RANGES
}

fn has_range(address: u64) -> bool {
    address >> SEGMENT_BITS == 0 || (1..RANGES - 1).contains(&index(address))
}
