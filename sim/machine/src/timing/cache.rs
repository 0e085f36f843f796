//! A set-associative array of lines with LRU replacement. It holds no data, only what `T` says of a line.

/// An address divided by the size of a line.
pub type LineNumber = u64;

const EMPTY: LineNumber = LineNumber::MAX;

#[derive(Clone)]
pub struct Cache<T> {
    /// Where each set starts in `ways`. Sets that were never filled share the empty one at 0, so that
    /// making or copying a large cache costs only what a program has used of it.
    starts: Vec<u32>,
    /// In each set, the most recently used comes first.
    ways: Vec<(LineNumber, T)>,
    associativity: usize,
}

impl<T: Copy + Default> Cache<T> {
    /// In a valid member, the number of sets is a power of two.
    pub fn new(kib: u32, associativity: u32, line: u32) -> Self {
        let sets = kib * 1024 / (associativity * line);
        let associativity = associativity as usize;
        Self {
            starts: vec![0; sets as usize],
            ways: vec![(EMPTY, T::default()); associativity],
            associativity,
        }
    }

    #[inline]
    fn set_of(&self, line: LineNumber) -> usize {
        line as usize & (self.starts.len() - 1)
    }

    #[inline]
    fn set(&mut self, line: LineNumber) -> &mut [(LineNumber, T)] {
        let start = self.starts[self.set_of(line)] as usize;
        &mut self.ways[start..start + self.associativity]
    }

    /// Finds a line and makes it the most recently used.
    #[inline]
    pub fn touch(&mut self, line: LineNumber) -> Option<&mut T> {
        let set = self.set(line);
        if set[0].0 != line {
            let way = set.iter().position(|&(held, _)| held == line)?;
            promote(set, way);
        }
        Some(&mut set[0].1)
    }

    pub fn contains(&mut self, line: LineNumber) -> bool {
        self.set(line).iter().any(|&(held, _)| held == line)
    }

    /// Adds a line that is absent, and gives the one that made room for it.
    pub fn insert(&mut self, line: LineNumber, state: T) -> Option<(LineNumber, T)> {
        let index = self.set_of(line);
        if self.starts[index] == 0 {
            self.starts[index] = self.ways.len() as u32;
            self.ways.extend_from_within(..self.associativity);
        }
        let set = self.set(line);
        promote(set, set.len() - 1);
        Some(std::mem::replace(&mut set[0], (line, state))).filter(|&(victim, _)| victim != EMPTY)
    }

    /// Drops a line without writing it anywhere.
    pub fn remove(&mut self, line: LineNumber) {
        let set = self.set(line);
        if let Some(way) = set.iter().position(|&(held, _)| held == line) {
            set.copy_within(way + 1.., way);
            set[set.len() - 1] = (EMPTY, T::default());
        }
    }
}

#[inline]
fn promote<T: Copy>(set: &mut [T], way: usize) {
    let promoted = set[way];
    set.copy_within(..way, 1);
    set[0] = promoted;
}
