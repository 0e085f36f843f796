//! The timing models: plain data behind small functions. They know addresses, sizes and cycles, and
//! nothing of operands or of how an engine runs ops, so every engine can share them.

mod alias;
mod cache;
mod clock;
mod code_cache;
#[cfg(feature = "jit")]
pub mod exposed;
mod hierarchy;
mod line_set;
mod plb;
mod prediction;
#[cfg_attr(not(feature = "jit"), expect(dead_code))]
mod shortcuts;
mod spiller;

use std::ops::Range;

pub use clock::{Clock, Cycle, Stall};
use millsim_host::Cause;
use millsim_members::{Image, Member};
pub use plb::RegionKey;
pub use prediction::{Arrival, Exit, ExitKind, Lines};
pub use spiller::{Saved, size};

use self::alias::RecentStores;
use self::hierarchy::Hierarchy;
pub use self::hierarchy::Stream;
use self::plb::Plb;
use self::prediction::Predictor;
use self::spiller::Spiller;
use crate::Counters;

/// Everything that decides when things happen.
#[derive(Clone)]
pub struct Timing {
    pub clock: Clock,
    hierarchy: Hierarchy,
    stores: RecentStores,
    predictor: Predictor,
    spiller: Spiller,
    plb: Plb,
    mispredict_penalty: u64,
    run_ahead: u32,
    /// Whether the run may go back to an earlier cycle, when code that is in I$1 for good was not there yet.
    may_rewind: bool,
}

impl Timing {
    pub fn new(member: &Member, image: &Image) -> Self {
        Self {
            clock: Clock::default(),
            hierarchy: Hierarchy::new(member, image),
            stores: RecentStores::new(member.latency.d1),
            predictor: Predictor::new(&member.prediction),
            spiller: Spiller::new(member),
            plb: Plb::new(&member.plb),
            mispredict_penalty: member.latency.mispredict.into(),
            run_ahead: member.prediction.run_ahead,
            may_rewind: false,
        }
    }

    /// Fills in every figure but those that count instructions and ops.
    pub fn counters(&self) -> Counters {
        Counters {
            cycles: self.clock.now(),
            stalls: self.clock.stalls(),
            caches: self.hierarchy.counts,
            dram: self.hierarchy.dram,
            predictions: self.predictor.counts,
            spiller: self.spiller.counts,
            plb: self.plb.counts,
            ..Counters::default()
        }
    }

    /// Gives whether that is new.
    pub fn allow_rewinding(&mut self) -> bool {
        !std::mem::replace(&mut self.may_rewind, true)
    }

    pub fn mispredicts(&self) -> u64 {
        self.predictor.counts.wrong + self.predictor.counts.missing
    }

    pub fn clear_shortcuts(&mut self) {
        self.hierarchy.shortcuts.clear();
    }

    /// Roughly, the bytes of its tables.
    pub fn footprint(&self) -> usize {
        self.hierarchy.footprint() + size_of_val(self.predictor.entries.as_slice())
    }

    /// Forgets all about the old code. The data caches, the clock and the counts go on.
    pub fn change_code(&mut self, member: &Member, image: &Image) {
        self.hierarchy.i1 = Hierarchy::code_caches(member, image);
        self.predictor.entries.fill(Default::default());
    }

    /// Starts a call from outside. Caches and predictions stay warm.
    pub fn begin(&mut self, entry: Arrival) {
        self.spiller.clear();
        self.predictor.arrive(entry);
    }

    /// Waits for the lines that the next instruction needs. The two streams' misses overlap.
    #[inline]
    pub fn fetch(&mut self, lines: &Lines) {
        let now = self.clock.now();
        let mut fetched = hierarchy::Fetched::default();
        for line in lines.flow.clone() {
            self.hierarchy.fetch(Stream::Flow, line.into(), now, &mut fetched);
        }
        for line in lines.exu.clone().rev() {
            self.hierarchy.fetch(Stream::Exu, line.into(), now, &mut fetched);
        }
        if fetched.missed {
            self.prefetch();
        }
        if fetched.ready > now {
            self.clock.wait_until(fetched.ready, Stall::Fetch);
            for (stream, line) in lines.iter() {
                self.hierarchy.i1[stream as usize].note_arrival(line, fetched.ready);
            }
        }
    }

    #[cold]
    fn prefetch(&mut self) {
        for lines in self.predictor.chain().take(self.run_ahead as usize) {
            for (stream, line) in lines.iter() {
                self.hierarchy.prefetch(stream, line, self.clock.now());
            }
        }
    }

    /// Leaves the code that ran since the last arrival, and arrives at `next`. `lines` says what that code
    /// took; it is asked only when the exit table learns the exit.
    #[inline(always)]
    pub fn exit(&mut self, exit: Exit, next: Arrival, lines: impl FnOnce() -> Lines) {
        if !self.predictor.resolve(exit, lines) {
            self.clock.wait(self.mispredict_penalty, Stall::Mispredict);
        }
        self.predictor.arrive(next);
    }

    /// Asks for a load's data now, and says from which cycle an op could use it.
    #[inline]
    pub fn request(&mut self, bytes: Range<u64>) -> Cycle {
        self.hierarchy.load(bytes, self.clock.now())
    }

    /// Waits at a load's retire. Its data has to be usable in the next cycle.
    #[inline]
    pub fn retire(&mut self, bytes: Range<u64>, ready: Cycle) {
        self.clock.wait_until(ready.saturating_sub(1), Stall::Load);
        if let Some(ready) = self.stores.delays(bytes, self.clock.now() + 1) {
            self.clock.wait_until(ready - 1, Stall::Alias);
        }
    }

    #[inline]
    pub fn store(&mut self, bytes: Range<u64>) {
        self.stores.record(bytes.clone(), self.clock.now());
        self.hierarchy.store(bytes, self.clock.now());
    }

    /// Makes these bytes at the top of a stack or of its windows read as zero.
    pub fn allocate(&mut self, bytes: Range<u64>) {
        let written = self.hierarchy.allocate(bytes.clone(), self.clock.now());
        if written > 0 {
            self.stores.record_zeroing(bytes, written, self.clock.now());
        }
    }

    /// Ends the life of these bytes at the top of a stack or of its windows.
    #[inline]
    pub fn release(&mut self, bytes: Range<u64>) {
        if !bytes.is_empty() {
            self.hierarchy.release(bytes);
        }
    }

    /// The host wrote these bytes, so they are no longer known to be zero.
    pub fn host_wrote(&mut self, bytes: Range<u64>) {
        self.hierarchy.host_wrote(bytes);
    }

    #[inline]
    pub fn save(&mut self, saved: Saved) -> Result<(), Cause> {
        let done = self.spiller.save(saved, self.clock.now())?;
        self.clock.wait_until(done, Stall::Spiller);
        Ok(())
    }

    /// Takes back what the latest [`Self::save`] gave.
    #[inline]
    pub fn restore(&mut self, saved: Saved) {
        let done = self.spiller.restore(saved, self.clock.now());
        self.clock.wait_until(done, Stall::Spiller);
    }

    /// Forgets what the latest [`Self::save`] gave, without bringing it back.
    pub fn discard(&mut self, saved: Saved) {
        self.spiller.discard(saved, self.clock.now());
    }

    /// The size of the spiller's stack.
    pub fn spiller_limit(&self) -> u64 {
        self.spiller.limit
    }

    pub fn spiller_room(&self) -> u64 {
        self.spiller.room()
    }

    /// Whether the spiller's stack has room for so many more bytes.
    pub fn spiller_has_room(&self, bytes: u64) -> Result<(), Cause> {
        self.spiller.has_room(bytes)
    }

    /// Checks an access outside the well-known regions. `region` is `None` if nothing permits it.
    pub fn protect(&mut self, region: Option<RegionKey>) {
        self.clock.wait(self.plb.look_up(region), Stall::Protection);
    }
}
