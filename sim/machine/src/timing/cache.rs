//! A set-associative array of lines with LRU replacement. It holds no data, only what `T` says of a line.
//!
//! A line stays in its way and carries the time of its last use, so a hit moves nothing.

use std::hint::select_unpredictable;

/// An address divided by the size of a line.
pub type LineNumber = u64;

const EMPTY: Key = Key { line: LineNumber::MAX, used: 0 };

/// Apart from the states, so that a search of a set reads few of the host's own lines.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub line: LineNumber,
    /// What [`Cache::uses`] was when the line was last used.
    pub used: u64,
}

pub struct Cache<T, const HINTS: usize> {
    /// Where each set starts among the ways. Sets that were never filled share the empty one at 0, so that
    /// making or copying a large cache costs only what a program has used of it.
    starts: Vec<u32>,
    /// These two are by way.
    pub(super) keys: Vec<Key>,
    pub(super) states: Vec<T>,
    /// By the low bits of a line's number, the way in which such a line was last found.
    hints: [u32; HINTS],
    /// A line that is known to be absent. A miss asks more than once.
    absent: Option<LineNumber>,
    /// Rises with every use. Only the order of its values matters.
    pub(super) uses: u64,
    associativity: usize,
}

/// A copy keeps the room that [`Cache::pinned`] set aside.
impl<T: Copy, const HINTS: usize> Clone for Cache<T, HINTS> {
    fn clone(&self) -> Self {
        fn with_room<T: Copy>(items: &[T], room: usize) -> Vec<T> {
            let mut copy = Vec::with_capacity(room);
            copy.extend_from_slice(items);
            copy
        }
        let (keys, states) =
            (with_room(&self.keys, self.keys.capacity()), with_room(&self.states, self.states.capacity()));
        Self { starts: self.starts.clone(), keys, states, ..*self }
    }
}

impl<T: Copy + Default, const HINTS: usize> Cache<T, HINTS> {
    /// In a valid member, the number of sets is a power of two.
    pub fn new(kib: u32, associativity: u32, line: u32) -> Self {
        let sets = kib * 1024 / (associativity * line);
        let associativity = associativity as usize;
        Self {
            starts: vec![0; sets as usize],
            keys: vec![EMPTY; associativity],
            states: vec![T::default(); associativity],
            hints: [0; HINTS],
            absent: None,
            uses: 0,
            associativity,
        }
    }

    #[inline]
    fn set_of(&self, line: LineNumber) -> usize {
        line as usize & (self.starts.len() - 1)
    }

    #[inline(always)]
    pub(super) fn find(&mut self, line: LineNumber) -> Option<usize> {
        let hinted = self.hints[line as usize % HINTS] as usize;
        match self.keys[hinted].line == line {
            true => Some(hinted),
            false if self.absent == Some(line) => None,
            false => self.search(line),
        }
    }

    #[inline(always)]
    fn search(&mut self, line: LineNumber) -> Option<usize> {
        let start = self.starts[self.set_of(line)] as usize;
        // Which way it is cannot be foreseen, so no branch depends on that.
        let ways = (start..).zip(&self.keys[start..][..self.associativity]);
        let found = ways.fold(0, |found, (way, key)| select_unpredictable(key.line == line, way, found));
        if found == 0 {
            self.absent = Some(line);
            return None;
        }
        self.hints[line as usize % HINTS] = found as u32;
        Some(found)
    }

    /// Finds a line and makes it the most recently used.
    #[inline(always)]
    pub fn touch(&mut self, line: LineNumber) -> Option<&mut T> {
        let found = self.find(line)?;
        self.uses += 1;
        self.keys[found].used = self.uses;
        Some(&mut self.states[found])
    }

    /// Adds a line that is absent, and gives the one that made room for it.
    #[inline(always)]
    pub fn insert(&mut self, line: LineNumber, state: T) -> Option<(LineNumber, T)> {
        let set = self.set_of(line);
        if self.starts[set] == 0 {
            self.add_set(set);
        }
        let start = self.starts[set] as usize;
        let ways = (start..).zip(&self.keys[start..][..self.associativity]);
        let (oldest, _) = ways.fold((start, u64::MAX), |(oldest, least), (way, key)| {
            (select_unpredictable(key.used < least, way, oldest), least.min(key.used))
        });
        self.uses += 1;
        (self.hints[line as usize % HINTS], self.absent) = (oldest as u32, None);
        let victim = std::mem::replace(&mut self.keys[oldest], Key { line, used: self.uses }).line;
        let state = std::mem::replace(&mut self.states[oldest], state);
        (victim != EMPTY.line).then_some((victim, state))
    }

    #[cold]
    fn add_set(&mut self, set: usize) {
        self.starts[set] = self.keys.len() as u32;
        self.keys.extend_from_within(..self.associativity);
        self.states.extend_from_within(..self.associativity);
    }

    /// Sets room aside for every set, so that no way ever moves.
    pub fn pinned(mut self) -> Self {
        let ways = self.starts.len() * self.associativity;
        self.keys.reserve_exact(ways);
        self.states.reserve_exact(ways);
        self
    }

    /// Drops a line without writing it anywhere.
    pub fn remove(&mut self, line: LineNumber) {
        if let Some(found) = self.find(line) {
            self.keys[found] = EMPTY;
        }
    }
}
