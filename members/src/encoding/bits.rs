//! Strings of bits, least significant first.

use smallvec::SmallVec;

#[derive(Clone, Debug, Default)]
pub(super) struct Bits {
    /// The words that are full, and the bits after them.
    words: SmallVec<[u64; 4]>,
    rest: u64,
    length: u32,
}

/// Reads fields one after another. Past the end it reads zeros, and [`Reader::overran`] says so.
pub(super) struct Reader {
    bits: Bits,
    position: u32,
}

/// The fewest bits that tell `choices` things apart.
pub(super) fn bits_for(choices: u32) -> u32 {
    u32::BITS - choices.saturating_sub(1).leading_zeros()
}

impl Bits {
    pub fn length(&self) -> u32 {
        self.length
    }

    /// Appends the low `count` bits of `value`; `count` is at most 32.
    #[inline]
    pub fn push(&mut self, value: u32, count: u32) {
        let value = u64::from(value) & ((1 << count) - 1);
        let used = self.length % 64;
        self.length += count;
        self.rest |= value << used;
        if used + count >= 64 {
            self.words.push(self.rest);
            self.rest = value >> (64 - used);
        }
    }

    /// The last byte is filled with zeros.
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        let end = bytes.len() + self.length.div_ceil(8) as usize;
        self.words.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
        bytes.extend_from_slice(&self.rest.to_le_bytes());
        bytes.truncate(end);
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(if index == self.words.len() { self.rest } else { 0 })
    }

    pub fn into_reader(self) -> Reader {
        Reader { bits: self, position: 0 }
    }
}

impl FromIterator<u8> for Bits {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut bits = Self::default();
        bytes.into_iter().for_each(|byte| bits.push(byte.into(), 8));
        bits
    }
}

impl Reader {
    /// The next `count` bits; `count` is at most 32.
    #[inline]
    pub fn take(&mut self, count: u32) -> u32 {
        let first = (self.position / 64) as usize;
        let word = |index| u128::from(self.bits.word(index));
        let window = (word(first) | word(first + 1) << 64) >> (self.position % 64);
        self.position += count;
        (window as u64 & ((1 << count) - 1)) as u32
    }

    pub fn remaining(&self) -> u32 {
        self.bits.length.saturating_sub(self.position)
    }

    pub fn overran(&self) -> bool {
        self.position > self.bits.length
    }
}
