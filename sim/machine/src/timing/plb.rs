//! The protection lookaside buffer: a fully associative, LRU cache of the regions that are not well known.

use millsim_host::RegionId;
use millsim_members::member;
use millsim_members::space::Turf;

use crate::counters::Lookups;

/// Names a region as one turf holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKey {
    Granted(RegionId),
    Portal(Turf, u64),
}

#[derive(Clone)]
pub struct Plb {
    /// The most recently used comes last.
    entries: Vec<RegionKey>,
    capacity: usize,
    miss: u64,
    pub counts: Lookups,
}

impl Plb {
    pub fn new(plb: &member::Plb) -> Self {
        Self {
            entries: Vec::new(),
            capacity: plb.entries as usize,
            miss: plb.miss.into(),
            counts: Lookups::default(),
        }
    }

    /// The cycles that the check takes. The buffer holds only rights, so a refusal always misses.
    pub fn look_up(&mut self, region: Option<RegionKey>) -> u64 {
        if let Some(found) = self.entries.iter().rposition(|&entry| Some(entry) == region) {
            self.entries[found..].rotate_left(1);
            self.counts.hits += 1;
            return 0;
        }
        self.entries.extend(region);
        if self.entries.len() > self.capacity {
            self.entries.remove(0);
        }
        self.counts.misses += 1;
        self.miss
    }
}
