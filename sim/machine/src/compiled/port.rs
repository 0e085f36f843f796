//! What translated code reads of the machine, beside the timing models, at fixed offsets.

use millsim_host::{Host, OpenRange};
use millsim_members::space::{SEGMENT_BITS, Segment};

use crate::timing::exposed::Tables;
use crate::timing::{Cycle, Timing};

/// A segment's range is found by the low bits of its number. Of two that meet there, one is not open.
/// Nor is the last range ever, so that no access can wrap round the end of the address space.
pub const RANGES: usize = 16;
const PAGE_BITS: u32 = millsim_host::PAGE_BYTES.ilog2();

/// The guest addresses of one segment that translated code may touch. It touches no others.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Range {
    pub readable: u64,
    pub writable: u64,
    pub end: u64,
    /// Added to a guest address, it gives the host's.
    pub bytes: u64,
    /// Added to the number of a guest page, it gives the host's address of the page's state.
    pub pages: u64,
}

const CLOSED: Range = Range { readable: u64::MAX, writable: u64::MAX, end: 0, bytes: 0, pages: 0 };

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
        }
    }
}

impl Port {
    /// Opens what the current turf may touch, and nothing else.
    pub fn see_memory(&mut self, host: &mut Host) {
        if self.turf != u64::from(host.turf().0) {
            self.ranges = [CLOSED; RANGES];
        }
        (self.turf, self.dp) = (host.turf().0.into(), host.turf().base(Segment::Data));
        for segment in [None, Some(Segment::Data), Some(Segment::Heap)] {
            self.open(host.open_range(segment));
        }
        self.see_stacks(host);
    }

    #[inline]
    pub fn see_stacks(&mut self, host: &mut Host) {
        self.open(host.open_range(Some(Segment::Stack)));
        self.open(host.open_range(Some(Segment::Windows)));
        self.sp = host.sp();
        (self.stack_room, self.window_room) = (host.room(Segment::Stack), host.room(Segment::Windows));
    }

    #[inline]
    fn open(&mut self, OpenRange { start, readable, writable, end, bytes, pages }: OpenRange) {
        let (bytes, pages) =
            ((bytes as u64).wrapping_sub(start), (pages as u64).wrapping_sub(start >> PAGE_BITS));
        if index(start) != index(u64::MAX) {
            self.ranges[index(start)] = Range { readable, writable, end, bytes, pages };
        }
    }

    /// Has the host start on the bytes of a load that the model has no hit for, which are likely to be far for it too.
    #[inline]
    pub fn prefetch(&self, address: u64) {
        super::native::prefetch(address.wrapping_add(self.ranges[index(address)].bytes) as usize);
    }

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
