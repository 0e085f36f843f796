//! What translated code may touch of the timing models.
//!
//! It does only the cases in which a model has nothing to decide: a hit, a right prediction, a spiller with
//! room. Each model keeps a field that tells those cases apart, and every other goes to the model itself.

use std::mem::offset_of;
use std::ops::Range;

pub use super::code_cache::Presence;
use super::hierarchy::Stream;
use super::prediction::{self, Entry};
pub use super::shortcuts::{COUNT as SHORTCUTS, SEGMENT_SHIFT, Shortcut};
use super::{Arrival, Cycle, Exit, Lines, Timing, alias};

/// Offsets in a [`Timing`].
pub mod field {
    use super::{Timing, offset_of};

    pub const NOW: usize = offset_of!(Timing, clock.now);
    pub const LOAD_STALLS: usize = offset_of!(Timing, clock.stalls.load);
    pub const USES: usize = offset_of!(Timing, hierarchy.d1.uses);
    pub const SHORTCUTS: usize = offset_of!(Timing, hierarchy.shortcuts.entries);
    pub const BUFFERED: usize = offset_of!(Timing, spiller.buffered);
    pub const WORKED: usize = offset_of!(Timing, spiller.worked);
    pub const SETTLED: usize = offset_of!(Timing, stores.settled);
    pub const LATEST: usize = offset_of!(Timing, stores.latest);
    pub const LATEST_SETTLED: usize = offset_of!(Timing, stores.latest_settled);
}

/// Offsets in the record of one of the latest instruction's stores.
pub mod write {
    use super::{alias, offset_of};

    pub const COUNT: usize = alias::LATEST;
    pub const BYTES: usize = size_of::<alias::Write>();
    pub const START: usize = offset_of!(alias::Write, bytes.start);
    pub const END: usize = offset_of!(alias::Write, bytes.end);
    pub const READY: usize = offset_of!(alias::Write, ready);
}

/// Where the models' tables are.
#[derive(Clone, Copy, Default)]
pub struct Tables {
    pub exits: usize,
    /// By [`Stream`], for each line of code, its [`Presence`] and its last use.
    pub presence: [usize; 2],
    pub used: [usize; 2],
}

/// What two words of the exit table hold if an exit is predicted, each with its offset.
pub struct Expected {
    /// At full confidence. With less it is lower by up to [`Self::DOUBT`], and a right prediction adds 1.
    pub tag: (usize, u64),
    /// But for the target, which goes in the low half.
    pub exit: (usize, u64),
}

impl Expected {
    pub const DOUBT: u64 = prediction::FULL_CONFIDENCE;
}

impl Timing {
    pub fn tables(&mut self) -> Tables {
        let i1 = &mut self.hierarchy.i1;
        Tables {
            exits: self.predictor.entries.as_mut_ptr().expose_provenance(),
            presence: i1.each_mut().map(|cache| cache.presence.as_mut_ptr().expose_provenance()),
            used: i1.each_mut().map(|cache| cache.used.as_mut_ptr().expose_provenance()),
        }
    }

    /// Makes the shortcut to an address's line, if D$1 has it. `readable` and `writable` are addresses that the turf
    /// may use so, and adding `to_host` gives the host's.
    #[inline]
    pub fn open_shortcut(&mut self, address: u64, readable: Range<u64>, writable: Range<u64>, to_host: u64) {
        let (now, hierarchy) = (self.clock.now(), &mut self.hierarchy);
        let (line, bytes) = (address >> hierarchy.line_bits, 1 << hierarchy.line_bits);
        let Some(way) = hierarchy.d1.find(line).filter(|_| bytes <= u64::BITS.into()) else { return };
        let start = line << hierarchy.line_bits;
        let below = |end: u64| !u64::MAX.unbounded_shl(end.saturating_sub(start).min(bytes) as u32);
        let [readable, writable] = [readable, writable].map(|range| below(range.end) & !below(range.start));
        let plain = hierarchy.plain_bytes(way, now) & readable;
        *hierarchy.shortcuts.entry(address) = Shortcut {
            start,
            plain,
            writable,
            bytes: start.wrapping_add(to_host) as usize,
            used: (&raw mut hierarchy.d1.keys[way].used).expose_provenance(),
            written: (&raw mut hierarchy.d1.states[way].written).expose_provenance(),
        };
    }

    /// Whether no fetch of these lines can ever do more than count its hits.
    pub fn are_settled(&self, lines: &Lines) -> bool {
        lines
            .iter()
            .all(|(stream, line)| !self.may_rewind && self.hierarchy.i1[stream as usize].is_settled(line))
    }

    /// A line of code's place in the tables, and its set.
    pub fn code_line(&self, stream: Stream, line: u64) -> (usize, usize) {
        let cache = &self.hierarchy.i1[stream as usize];
        (cache.index(line), cache.set_of(line))
    }

    /// `None` if the row depends on the path.
    pub fn expected(&self, arrival: Arrival, exit: Exit) -> Option<Expected> {
        let row = self.predictor.row_without_path(arrival)? * size_of::<Entry>();
        Some(Expected {
            tag: (row + offset_of!(Entry, tag), prediction::tag(arrival, prediction::FULL_CONFIDENCE)),
            exit: (row + offset_of!(Entry, exit), exit.packed()),
        })
    }

    /// Translated code does not tell the predictor of each arrival, unless the path matters.
    #[inline]
    pub fn recall_arrival(&mut self, arrival: Arrival) {
        self.predictor.recall(arrival);
    }

    /// The amounts in the spiller's buffer at which it does no background work, and how much any of them
    /// leaves free.
    #[inline]
    pub fn spiller_at_rest(&self) -> (Range<u64>, u64) {
        self.spiller.at_rest()
    }

    /// Takes room on the spiller's stack for the extended scratchpad of a frame that was saved without it.
    pub fn hold(&mut self, bytes: u64) {
        self.spiller.held += bytes;
    }

    /// The caches' part of a store.
    #[inline]
    pub fn store_in_cache(&mut self, bytes: Range<u64>) {
        self.hierarchy.store(bytes, self.clock.now());
    }

    /// When every store so far is out of the way of loads.
    pub fn stores_settled(&self) -> Cycle {
        self.stores.settled
    }

    pub fn may_delay_next_retire(&self) -> bool {
        self.stores.settled.max(self.stores.latest_settled) > self.clock.now() + 2
    }

    /// Adds the cycles and the uses of caches that translated code has not yet written back. Negative ones take them
    /// out again.
    #[inline]
    pub fn advance(&mut self, cycles: i64, uses: i64) {
        self.clock.now = self.clock.now.wrapping_add_signed(cycles);
        self.hierarchy.d1.uses = self.hierarchy.d1.uses.wrapping_add_signed(uses);
    }
}
