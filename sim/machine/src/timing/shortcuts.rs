//! A table in which translated code finds, with one lookup, that an access is permitted and is a plain hit.
//!
//! It only repeats what D$1 and the host know. The compiled engine fills it in, and the hierarchy takes back
//! whatever stops being true: a line that changes or leaves, and bytes that a stack gives up.

use std::ops::Range;

use millsim_members::space::SEGMENT_BITS;

pub const COUNT: usize = 1 << 11;
/// Every segment is used from its start, so a segment's number is mixed into the top bits of the index.
pub const SEGMENT_SHIFT: u32 = SEGMENT_BITS - (COUNT.ilog2() - 3);

/// One line of D$1, of up to 64 bytes. With masks of 0 it says nothing.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Shortcut {
    /// The line's first address.
    pub start: u64,
    /// The bytes that the turf may read, and that a load need not wait for.
    pub plain: u64,
    /// The bytes that it may write. Their page is dirty already.
    pub writable: u64,
    /// The host's addresses of the bytes, of the line's last use, and of its mask of written bytes.
    pub bytes: usize,
    pub used: usize,
    pub written: usize,
}

pub struct Shortcuts {
    pub(super) entries: [Shortcut; COUNT],
    line_bits: u32,
}

/// The addresses in it are of one machine's memory.
impl Clone for Shortcuts {
    fn clone(&self) -> Self {
        Self::new(self.line_bits)
    }
}

impl Shortcuts {
    pub fn new(line_bits: u32) -> Self {
        Self { entries: [Shortcut::default(); COUNT], line_bits }
    }

    #[inline]
    pub(super) fn entry(&mut self, address: u64) -> &mut Shortcut {
        let mixed = address ^ address >> (SEGMENT_SHIFT - self.line_bits);
        &mut self.entries[(mixed >> self.line_bits) as usize % COUNT]
    }

    /// Forgets the bytes of one line from `address` on.
    #[inline]
    pub fn forget_from(&mut self, address: u64) {
        let offset = address & ((1 << self.line_bits) - 1);
        let entry = self.entry(address);
        let kept =
            if entry.start == address - offset { !u64::MAX.unbounded_shl(offset as u32) } else { u64::MAX };
        (entry.plain, entry.writable) = (entry.plain & kept, entry.writable & kept);
    }

    /// Forgets these bytes, and the rest of their last line.
    #[inline]
    pub fn forget(&mut self, bytes: Range<u64>) {
        let lines = (bytes.start >> self.line_bits) + 1..=(bytes.end - 1) >> self.line_bits;
        if bytes.end - bytes.start > (COUNT as u64) << self.line_bits {
            return self.clear();
        }
        self.forget_from(bytes.start);
        lines.for_each(|line| self.forget_from(line << self.line_bits));
    }

    pub fn clear(&mut self) {
        self.entries.fill(Shortcut::default());
    }
}
