//! The `alias` rule: a load's data is never ready sooner than the D$1 latency after a store that overlaps it.

use std::collections::VecDeque;
use std::ops::Range;

use super::Cycle;

/// How many of one instruction's stores translated code can record by itself.
pub const LATEST: usize = 4;

#[derive(Clone, Default)]
pub struct Write {
    pub bytes: Range<u64>,
    /// The first cycle in which an op could use a load of the bytes.
    pub ready: Cycle,
}

/// The stores that can still delay a load.
#[derive(Clone)]
pub struct RecentStores {
    /// Oldest first.
    stores: VecDeque<Write>,
    /// The frames that are being zeroed, a line each cycle, where there is no implicit zero.
    zeroing: Write,
    /// When the last of all these is ready.
    pub(super) settled: Cycle,
    /// Translated code keeps an instruction's stores here, where only the next instruction can meet them.
    pub(super) latest: [Write; LATEST],
    pub(super) latest_settled: Cycle,
    latency: u64,
}

impl RecentStores {
    pub fn new(d1_latency: u32) -> Self {
        let (stores, zeroing, latest) = Default::default();
        Self { stores, zeroing, settled: 0, latest, latest_settled: 0, latency: d1_latency.into() }
    }

    #[inline]
    pub fn record(&mut self, bytes: Range<u64>, now: Cycle) {
        while self.stores.front().is_some_and(|store| store.ready <= now) {
            self.stores.pop_front();
        }
        self.stores.push_back(Write { bytes, ready: now + self.latency });
        self.settled = self.settled.max(now + self.latency);
    }

    pub fn record_zeroing(&mut self, mut bytes: Range<u64>, lines: u64, now: Cycle) {
        let earlier = &self.zeroing;
        if earlier.ready > now {
            bytes = bytes.start.min(earlier.bytes.start)..bytes.end.max(earlier.bytes.end);
        }
        let first_ready = (now + self.latency).max(earlier.ready + 1);
        self.zeroing = Write { bytes, ready: first_ready + lines - 1 };
        self.settled = self.settled.max(self.zeroing.ready);
    }

    /// When a load of these bytes is ready, if a store makes that later than `wanted`.
    #[inline]
    pub fn delays(&self, bytes: Range<u64>, wanted: Cycle) -> Option<Cycle> {
        if self.settled.max(self.latest_settled) <= wanted {
            return None;
        }
        let mut ready = wanted;
        let latest = if self.latest_settled > wanted { &self.latest[..] } else { &[] };
        for write in self.stores.iter().chain([&self.zeroing]).chain(latest) {
            if write.bytes.start < bytes.end && bytes.start < write.bytes.end {
                ready = ready.max(write.ready);
            }
        }
        (ready > wanted).then_some(ready)
    }
}
