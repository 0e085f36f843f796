//! A set-associative array of lines with LRU replacement. It holds no data, only what `T` says of a line.
//!
//! A line stays in its way and carries the time of its last use, so a hit moves nothing.

/// An address divided by the size of a line.
pub type LineNumber = u64;

const EMPTY: LineNumber = LineNumber::MAX;
/// Enough hints that few lines share one, and few enough that a huge cache costs little.
const HINTS_PER_LINE: u32 = 4;
const MOST_HINTS: u32 = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Way<T> {
    pub line: LineNumber,
    /// What [`Cache::uses`] was when the line was last used; 0 for an empty way.
    pub used: u64,
    pub state: T,
}

#[derive(Clone)]
pub struct Cache<T> {
    /// Where each set starts in `ways`. Sets that were never filled share the empty one at 0, so that
    /// making or copying a large cache costs only what a program has used of it.
    starts: Vec<u32>,
    pub(super) ways: Vec<Way<T>>,
    /// By the low bits of a line's number, the way in which such a line was last found.
    pub(super) hints: Vec<u32>,
    /// Rises with every use. Only the order of its values matters.
    pub(super) uses: u64,
    associativity: usize,
}

impl<T: Copy + Default> Cache<T> {
    /// In a valid member, the number of sets is a power of two.
    pub fn new(kib: u32, associativity: u32, line: u32) -> Self {
        let sets = kib * 1024 / (associativity * line);
        let hints = (sets * associativity * HINTS_PER_LINE).next_power_of_two().min(MOST_HINTS);
        let associativity = associativity as usize;
        Self {
            starts: vec![0; sets as usize],
            ways: vec![Way { line: EMPTY, used: 0, state: T::default() }; associativity],
            hints: vec![0; hints as usize],
            uses: 0,
            associativity,
        }
    }

    pub fn sets(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn set_of(&self, line: LineNumber) -> usize {
        line as usize & (self.starts.len() - 1)
    }

    #[inline]
    fn hint_of(&self, line: LineNumber) -> usize {
        line as usize & (self.hints.len() - 1)
    }

    #[inline]
    fn find(&mut self, line: LineNumber) -> Option<usize> {
        let hint = self.hint_of(line);
        let hinted = self.hints[hint] as usize;
        if self.ways[hinted].line == line {
            return Some(hinted);
        }
        let start = self.starts[self.set_of(line)] as usize;
        let found =
            start + self.ways[start..][..self.associativity].iter().position(|way| way.line == line)?;
        self.hints[hint] = found as u32;
        Some(found)
    }

    /// Finds a line and makes it the most recently used.
    #[inline]
    pub fn touch(&mut self, line: LineNumber) -> Option<&mut T> {
        let found = self.find(line)?;
        self.uses += 1;
        self.ways[found].used = self.uses;
        Some(&mut self.ways[found].state)
    }

    pub fn contains(&mut self, line: LineNumber) -> bool {
        self.find(line).is_some()
    }

    /// Adds a line that is absent, and gives the one that made room for it.
    pub fn insert(&mut self, line: LineNumber, state: T) -> Option<(LineNumber, T)> {
        let (set, hint) = (self.set_of(line), self.hint_of(line));
        if self.starts[set] == 0 {
            self.starts[set] = self.ways.len() as u32;
            self.ways.extend_from_within(..self.associativity);
        }
        let start = self.starts[set] as usize;
        let oldest = (start..start + self.associativity).min_by_key(|&way| self.ways[way].used)?;
        self.uses += 1;
        self.hints[hint] = oldest as u32;
        let victim = std::mem::replace(&mut self.ways[oldest], Way { line, used: self.uses, state });
        (victim.line != EMPTY).then_some((victim.line, victim.state))
    }

    /// Drops a line without writing it anywhere.
    pub fn remove(&mut self, line: LineNumber) {
        if let Some(found) = self.find(line) {
            self.ways[found] = Way { line: EMPTY, used: 0, state: T::default() };
        }
    }
}
