//! One bit for each line of the address space.

use std::ops::Range;

use millsim_members::space::SEGMENT_BITS;

use super::cache::LineNumber;

/// Each segment is used from its start, so a bit map for each stays in step with the memory in use.
#[derive(Clone)]
pub struct LineSet {
    segments: Vec<Vec<u64>>,
    /// The number of bits in a line's number within its segment.
    bits: u32,
}

impl LineSet {
    pub fn new(line_bits: u32) -> Self {
        Self { segments: Vec::new(), bits: SEGMENT_BITS - line_bits }
    }

    /// The line's segment, its word there and its bit in that.
    fn locate(&self, line: LineNumber) -> (usize, usize, u64) {
        let within = line & ((1 << self.bits) - 1);
        ((line >> self.bits) as usize, (within / 64) as usize, 1 << (within % 64))
    }

    pub fn contains(&self, line: LineNumber) -> bool {
        let (segment, word, bit) = self.locate(line);
        self.segments.get(segment).and_then(|words| words.get(word)).is_some_and(|word| word & bit != 0)
    }

    pub fn insert(&mut self, line: LineNumber) {
        let (segment, word, bit) = self.locate(line);
        if self.segments.len() <= segment {
            self.segments.resize(segment + 1, Vec::new());
        }
        let words = &mut self.segments[segment];
        if words.len() <= word {
            words.resize(word + 1, 0);
        }
        words[word] |= bit;
    }

    /// Removes lines of one segment, and tells `removed` of those that were in the set.
    pub fn remove(&mut self, lines: Range<LineNumber>, mut removed: impl FnMut(LineNumber)) {
        let (segment, first, _) = self.locate(lines.start);
        let Some(words) = self.segments.get_mut(segment) else { return };
        let starts = (lines.start & !63..lines.end).step_by(64);
        for (word, start) in words.iter_mut().skip(first).zip(starts) {
            let from = u64::MAX << lines.start.saturating_sub(start);
            let before = u64::MAX >> (start + 64).saturating_sub(lines.end);
            let mut found = *word & from & before;
            *word ^= found;
            while found != 0 {
                removed(start + u64::from(found.trailing_zeros()));
                found &= found - 1;
            }
        }
    }
}
