//! The snapshots of a run. They lie thick near the present and thin far from it, within a budget of memory.

use std::collections::BTreeMap;

use millsim_machine::{Machine, Snapshot};

/// Beside one copy of a program that is itself larger than this.
const MOST_BYTES: usize = 400 << 20;
const MOST_SNAPSHOTS: usize = 96;
/// Snapshots share no frames, and each copies them all. Beyond this depth one would take a quarter of the budget.
const MOST_FRAMES: usize = 500_000;

pub struct Entry {
    pub snapshot: Snapshot,
    pub cycle: u64,
    pub frames_made: u64,
    pub tape_position: usize,
}

#[derive(Default)]
pub struct History {
    /// By the instructions that had issued.
    entries: BTreeMap<u64, Entry>,
    /// The snapshot that serves this many instructions is kept, so that an interrupted move can go back quickly.
    pub home: u64,
    /// What the first and the newest took between them, when there was last room for no other.
    least_bytes: usize,
}

impl History {
    /// The last at or before so many instructions. There is one at 0.
    pub fn before(&self, instructions: u64) -> (u64, &Entry) {
        let (&at, entry) = self.entries.range(..=instructions).next_back().expect("the start is kept");
        (at, entry)
    }

    /// The instructions of the last snapshot of which `is_early` holds, or 0.
    pub fn last_where(&self, is_early: impl Fn(&Entry) -> bool) -> u64 {
        self.entries.iter().rfind(|(_, entry)| is_early(entry)).map_or(0, |(&at, _)| at)
    }

    pub fn add(&mut self, machine: &mut Machine, tape_position: usize) {
        if machine.depth() > MOST_FRAMES {
            return;
        }
        let (now, cycle, frames_made) =
            (machine.instructions(), machine.cycle(), machine.host().frames_made());
        self.entries.insert(now, Entry { snapshot: machine.snapshot(), cycle, frames_made, tape_position });
        while self.entries.len() > MOST_SNAPSHOTS || self.bytes(machine) > self.least_bytes + MOST_BYTES {
            let any = || self.entries.keys().copied().find(|&at| at != 0 && at != now);
            match self.least_useful(now).or_else(any) {
                Some(spare) => _ = self.entries.remove(&spare),
                None => self.least_bytes = self.bytes(machine),
            }
        }
    }

    pub fn bytes(&self, machine: &Machine) -> usize {
        let own: usize = self.entries.values().map(|entry| entry.snapshot.bytes()).sum();
        own + machine.host().snapshot_page_bytes()
    }

    /// The one whose loss leaves the smallest gap, for its distance from the present.
    fn least_useful(&self, now: u64) -> Option<u64> {
        let (times, home): (Vec<u64>, _) = (self.entries.keys().copied().collect(), self.before(self.home).0);
        let loss = |&[earlier, own, later]: &[u64; 3]| (later - earlier) as f64 / own.abs_diff(now) as f64;
        let spare = times.array_windows().filter(|&&[_, own, _]| own != now && own != home);
        spare.min_by(|one, other| loss(one).total_cmp(&loss(other))).map(|&[_, own, _]| own)
    }
}
