//! One I$1: set-associative, with LRU replacement.
//!
//! A program has only so many lines of code, so each has its state at a place of its own, and a hit needs no search.

use std::hint::select_unpredictable;

use millsim_members::member;
use millsim_members::space::CODE;

use super::Cycle;
use super::cache::LineNumber;

/// The place of a line before the code, which is never fetched, and so never used.
const NONE: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Presence {
    Absent,
    /// It may not have arrived yet.
    Asked,
    Arrived,
}

#[derive(Clone)]
pub struct CodeCache {
    first: LineNumber,
    /// These three are by line, from `first` on. `used` says when it was last used; only the order matters.
    pub(super) presence: Vec<Presence>,
    pub(super) used: Vec<u64>,
    ready: Vec<Cycle>,
    /// The lines that each set holds, by their places in those, with [`NONE`] in an empty way. Of a cache that is
    /// larger than the code, only the sets that the code reaches.
    ways: Vec<u32>,
    /// A power of two.
    sets: usize,
    associativity: usize,
}

impl CodeCache {
    pub fn new(&member::Cache { kib, ways, line }: &member::Cache, code_bytes: u64) -> Self {
        // A stream that is empty at either end of the code still counts the line beside it.
        let (first, count) = (CODE / u64::from(line) - 2, (code_bytes / u64::from(line)) as usize + 4);
        let sets = count.next_power_of_two().min((kib * 1024 / (ways * line)) as usize);
        Self {
            first,
            presence: vec![Presence::Absent; count],
            used: vec![0; count],
            ready: vec![0; count],
            ways: vec![NONE; sets * ways as usize],
            sets,
            associativity: ways as usize,
        }
    }

    #[inline]
    pub(super) fn index(&self, line: LineNumber) -> usize {
        (line - self.first) as usize
    }

    pub(super) fn set_of(&self, line: LineNumber) -> usize {
        self.index(line) & (self.sets - 1)
    }

    /// If the line is present, notes its use and gives the cycle in which it arrives.
    #[inline(always)]
    pub fn touch(&mut self, line: LineNumber, now: Cycle, use_count: u64) -> Option<Cycle> {
        let index = self.index(line);
        let ready = match self.presence[index] {
            Presence::Absent => return None,
            Presence::Asked if self.ready[index] > now => self.ready[index],
            Presence::Asked | Presence::Arrived => now,
        };
        self.presence[index] = if ready > now { Presence::Asked } else { Presence::Arrived };
        self.used[index] = use_count;
        Some(ready)
    }

    pub fn contains(&self, line: LineNumber) -> bool {
        self.presence[self.index(line)] != Presence::Absent
    }

    /// Whether the line has arrived, in a set that has room for all the code that could want it. It then stays, and
    /// the order of its uses decides nothing.
    #[cfg(feature = "jit")]
    pub(super) fn is_settled(&self, line: LineNumber) -> bool {
        let rivals = (self.presence.len() - self.set_of(line)).div_ceil(self.sets);
        rivals <= self.associativity && self.presence[self.index(line)] == Presence::Arrived
    }

    /// Adds a line that is absent.
    pub fn insert(&mut self, line: LineNumber, ready: Cycle, use_count: u64) {
        let (index, set) = (self.index(line), self.set_of(line));
        (self.presence[index], self.used[index], self.ready[index]) = (Presence::Asked, use_count, ready);
        let set = &mut self.ways[set * self.associativity..][..self.associativity];
        let (oldest, _) = set.iter().enumerate().fold((0, u64::MAX), |(oldest, least), (way, &held)| {
            let used = self.used[held as usize];
            (select_unpredictable(used < least, way, oldest), least.min(used))
        });
        self.presence[std::mem::replace(&mut set[oldest], index as u32) as usize] = Presence::Absent;
    }

    /// The line has arrived if it is present and due by `now`. This only spares its next fetch the question.
    #[inline]
    pub fn note_arrival(&mut self, line: LineNumber, now: Cycle) {
        let index = self.index(line);
        if self.presence[index] == Presence::Asked && self.ready[index] <= now {
            self.presence[index] = Presence::Arrived;
        }
    }
}
