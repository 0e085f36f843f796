//! The bytes of the address space, one block for each segment.

mod block;
mod saved;

use std::ops::Range;

use millsim_members::space::{CONSTANTS, SEGMENT_BITS, Segment, Turf};

use self::block::Block;
use self::saved::Base;
pub(crate) use self::saved::SavedMemory;

/// The unit in which writes are tracked.
pub const PAGE_BYTES: usize = 4096;
/// A move holds the bytes twice, so past this size a segment gets all the room that it could ever want.
const LARGEST_MOVE: usize = 32 << 20;

/// The host would not give the memory.
#[derive(Debug)]
pub(crate) struct Refused;

/// A part of one segment that the current turf may use without a search, and where the host keeps it. It holds
/// until the next call of a method that changes the host.
#[derive(Clone, Copy, Debug)]
pub struct OpenRange {
    /// The guest address of the segment's first byte.
    pub start: u64,
    /// `readable..end` may be read, and `writable..end` written.
    pub readable: u64,
    pub writable: u64,
    pub end: u64,
    /// The host's address of that first byte.
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    /// All zero, and so far the operating system has not had to back it.
    Untouched,
    Clean,
    Dirty,
}

struct Area {
    /// The address of `bytes[0]`.
    start: u64,
    /// The end of what is in use.
    end: u64,
    /// How far that may move as it likes. `bytes` and `pages` reach at least so far.
    claimed: u64,
    /// The current turf may read `readable..open_end` and write `writable..open_end` without a search.
    readable: u64,
    writable: u64,
    open_end: u64,
    bytes: Block,
    pages: Vec<Page>,
}

impl Area {
    fn new(start: u64) -> Self {
        Self {
            start,
            end: start,
            claimed: start,
            readable: 0,
            writable: 0,
            open_end: 0,
            bytes: Block::EMPTY,
            pages: Vec::new(),
        }
    }

    /// Lets the end move up to `end`. `most` is the greatest size that the segment is likely to reach.
    #[cold]
    fn claim(&mut self, end: u64, most: u64) -> Result<(), Refused> {
        let whole_pages = |bytes: u64| usize::try_from(bytes.next_multiple_of(PAGE_BYTES as u64));
        let size = whole_pages(end - self.start).map_err(|_| Refused)?;
        if size > self.bytes.len() {
            let wanted =
                if size > LARGEST_MOVE { whole_pages(most).unwrap_or(size) } else { 2 * self.bytes.len() };
            let block = Block::new(size, wanted.max(size)).ok_or(Refused)?;
            let old = std::mem::replace(&mut self.bytes, block);
            let copies = self.bytes.chunks_mut(PAGE_BYTES).zip(old.chunks(PAGE_BYTES));
            for ((to, from), _) in copies.zip(&self.pages).filter(|&(_, &page)| page != Page::Untouched) {
                to.copy_from_slice(from);
            }
        }
        self.pages.resize(self.pages.len().max(size / PAGE_BYTES), Page::Untouched);
        self.claimed = self.claimed.max(end);
        Ok(())
    }

    #[inline]
    fn set_end(&mut self, end: u64) {
        debug_assert!(end <= self.claimed);
        self.end = end;
    }

    #[inline]
    fn slice(&self, address: u64, size: usize) -> &[u8] {
        &self.bytes[(address - self.start) as usize..][..size]
    }

    /// `size` is from 1 to a page.
    #[inline]
    fn slice_mut(&mut self, address: u64, size: usize) -> &mut [u8] {
        let offset = (address - self.start) as usize;
        self.pages[offset / PAGE_BYTES] = Page::Dirty;
        self.pages[(offset + size - 1) / PAGE_BYTES] = Page::Dirty;
        &mut self.bytes[offset..][..size]
    }
}

/// Knows nothing of rights but the ranges that it is told to leave open.
pub(crate) struct Memory {
    areas: Vec<Area>,
    base: Base,
}

#[inline]
fn area_of(address: u64) -> usize {
    (address >> SEGMENT_BITS) as usize
}

impl Memory {
    /// With no constants and no turf.
    pub fn new() -> Self {
        Self { areas: vec![Area::new(CONSTANTS)], base: Base::default() }
    }

    /// `constants` start with those that it has.
    pub fn extend_constants(&mut self, constants: &[u8]) -> Result<(), Refused> {
        let (old_end, end) = (self.areas[0].end, CONSTANTS + constants.len() as u64);
        self.areas[0].claim(end, 0)?;
        self.areas[0].set_end(end);
        self.write(old_end, &constants[(old_end - CONSTANTS) as usize..]);
        self.open(CONSTANTS..end, end);
        Ok(())
    }

    /// Turfs are added in the order of their numbers.
    pub fn add_turf(&mut self, turf: Turf) {
        self.areas.extend(Segment::ALL.iter().map(|&segment| Area::new(turf.base(segment))));
    }

    pub fn remove_last_turf(&mut self) {
        self.areas.truncate(self.areas.len() - Segment::ALL.len());
    }

    /// The turf and the segment that `address` would be in, if that turf exists.
    pub fn owner(&self, address: u64) -> Option<(Turf, Segment)> {
        Turf::owning(address).filter(|_| area_of(address) < self.areas.len())
    }

    pub fn constants(&self) -> Range<u64> {
        self.areas[0].start..self.areas[0].end
    }

    #[inline]
    pub fn end(&self, turf: Turf, segment: Segment) -> u64 {
        self.areas[area_of(turf.base(segment))].end
    }

    /// How far the end of a segment may move with no need to [claim](Self::claim) more.
    #[inline]
    pub fn claimed(&self, turf: Turf, segment: Segment) -> u64 {
        self.areas[area_of(turf.base(segment))].claimed
    }

    /// Lets a segment's end move up to `end`. Its bytes may move. `most` is the greatest size that it could reach.
    pub fn claim(&mut self, turf: Turf, segment: Segment, end: u64, most: u64) -> Result<(), Refused> {
        self.areas[area_of(turf.base(segment))].claim(end, most)
    }

    pub fn set_data_end(&mut self, turf: Turf, end: u64) -> Result<(), Refused> {
        /// Arguments and an edit's new data follow the program's own, which should not have to move for them.
        const APPENDED: u64 = 4 << 20;
        let area = &mut self.areas[area_of(turf.base(Segment::Data))];
        area.claim(end, end - area.start + APPENDED)?;
        area.set_end(end);
        Ok(())
    }

    /// Moves the end of a segment of the current turf, within what is claimed, and of its open range with it.
    #[inline]
    pub fn set_open_end(&mut self, turf: Turf, segment: Segment, end: u64) {
        let area = &mut self.areas[area_of(turf.base(segment))];
        area.set_end(end);
        area.open_end = end;
    }

    /// Makes `readable` the open range of its segment, and writable from `writable` on.
    pub fn open(&mut self, readable: Range<u64>, writable: u64) {
        let area = &mut self.areas[area_of(readable.start)];
        (area.readable, area.writable, area.open_end) = (readable.start, writable, readable.end);
    }

    pub fn close(&mut self, turf: Turf) {
        for &segment in Segment::ALL {
            self.areas[area_of(turf.base(segment))].open_end = 0;
        }
    }

    /// An operand's bytes, if they lie in an open range.
    #[inline(always)]
    pub fn open_for_reading(&self, address: u64, size: u32) -> Option<&[u8]> {
        let area = self.areas.get(area_of(address))?;
        (address >= area.readable && address + u64::from(size) <= area.open_end)
            .then(|| area.slice(address, size as usize))
    }

    /// A bit for each of `count` lanes of `size` bytes that lies in an open range.
    #[inline]
    pub fn open_lanes(&self, address: u64, size: u64, count: u32) -> u64 {
        // No range reaches the end of its segment, so only the last lane's can have any.
        let last = address.wrapping_add(size * u64::from(count) - 1);
        let Some(area) = self.areas.get(area_of(last)).filter(|_| last >= address) else { return 0 };
        let below = |lanes: u64| !u64::MAX.unbounded_shl(lanes.min(count.into()) as u32);
        let first = (area.readable.saturating_sub(address) + size - 1) >> size.trailing_zeros();
        below(area.open_end.saturating_sub(address) >> size.trailing_zeros()) & !below(first)
    }

    #[inline]
    pub fn open_for_writing(&mut self, address: u64, size: u32) -> Option<&mut [u8]> {
        let area = self.areas.get_mut(area_of(address))?;
        (address >= area.writable && address + u64::from(size) <= area.open_end)
            .then(|| area.slice_mut(address, size as usize))
    }

    #[inline]
    pub fn open_range(&mut self, address: u64) -> OpenRange {
        let Area { start, readable, writable, open_end, bytes, .. } = &mut self.areas[area_of(address)];
        assert!(*open_end <= *start + bytes.len() as u64, "translated code trusts the range");
        let bytes = bytes.as_mut_ptr().expose_provenance();
        OpenRange { start: *start, readable: *readable, writable: *writable, end: *open_end, bytes }
    }

    #[inline]
    pub fn mark_dirty(&mut self, address: u64) {
        self.areas[area_of(address)].slice_mut(address, 1);
    }

    #[inline]
    pub fn is_dirty(&self, address: u64) -> bool {
        let area = &self.areas[area_of(address)];
        area.pages[(address - area.start) as usize / PAGE_BYTES] == Page::Dirty
    }

    pub fn peek(&self, address: u64, size: u64) -> Option<&[u8]> {
        let area = self.areas.get(area_of(address))?;
        (address >= area.start && address.checked_add(size)? <= area.end)
            .then(|| area.slice(address, size as usize))
    }

    /// The bytes are in use.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        for (chunk, at) in bytes.chunks(PAGE_BYTES).zip((address..).step_by(PAGE_BYTES)) {
            self.areas[area_of(address)].slice_mut(at, chunk.len()).copy_from_slice(chunk);
        }
    }

    /// The bytes are in use.
    #[inline]
    pub fn zero(&mut self, range: Range<u64>) {
        let area = &mut self.areas[area_of(range.start)];
        let (mut offset, end) = ((range.start - area.start) as usize, (range.end - area.start) as usize);
        while offset < end {
            let page = offset / PAGE_BYTES;
            let next = end.min((page + 1) * PAGE_BYTES);
            if area.pages[page] != Page::Untouched {
                area.pages[page] = Page::Dirty;
                area.bytes[offset..next].fill(0);
            }
            offset = next;
        }
    }

    pub fn take_dirty_pages(&mut self) -> Vec<u64> {
        let mut dirty = Vec::new();
        for area in &mut self.areas {
            for (page, address) in area.pages.iter_mut().zip((area.start..).step_by(PAGE_BYTES)) {
                if *page == Page::Dirty {
                    *page = Page::Clean;
                    dirty.push(address);
                }
            }
        }
        dirty
    }
}
