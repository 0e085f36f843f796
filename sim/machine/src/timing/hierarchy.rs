//! The caches and DRAM: when a request's bytes arrive, and what traffic it causes.
//!
//! A miss puts its line in the cache at once, with the cycle in which the bytes will be there. So misses
//! overlap, and a second request for the line waits for the first. No level has to hold what another does.

use std::ops::Range;

use millsim_members::member::Memory;
use millsim_members::space::{SEGMENT_BITS, Segment, Turf};
use millsim_members::{Image, Member};

use super::Cycle;
use super::cache::{Cache, Key, LineNumber};
use super::code_cache::CodeCache;
use super::line_set::LineSet;
use super::shortcuts::Shortcuts;
use crate::counters::{CacheCounts, Traffic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Flow,
    Exu,
}

/// A bit for each byte of a line.
type ByteMask = u128;

const D1_HINTS: usize = 1 << 11;

#[derive(Clone, Copy, Default)]
pub(super) struct DataLine {
    /// The bytes that came from the level below, or will have by `ready`.
    fetched: ByteMask,
    /// The bytes that were stored here, which make the line dirty.
    pub written: ByteMask,
    ready: Cycle,
    /// In D$1, some of the first 64 bytes that a load would find there and not wait for. It only saves time.
    plain: u64,
}

impl DataLine {
    /// Of the first 64 bytes, those that a load can have by the cycle `hit`.
    #[inline]
    fn plain_by(&self, hit: Cycle, switches: &Memory) -> u64 {
        let stored = if switches.valid_bytes { self.written } else { 0 };
        (stored | if self.ready <= hit { self.fetched } else { 0 }) as u64
    }
}

/// What the lines of one instruction came to.
#[derive(Default)]
pub struct Fetched {
    pub ready: Cycle,
    pub missed: bool,
}

#[derive(Clone)]
pub struct Hierarchy {
    /// By [`Stream`]. They order their lines by the count of uses that `d1` keeps.
    pub(super) i1: [CodeCache; 2],
    pub(super) d1: Cache<DataLine, D1_HINTS>,
    pub(super) shortcuts: Shortcuts,
    /// What it is asked for has not been used lately, so a hint would be wrong.
    l2: Cache<DataLine, 1>,
    /// The lines that have been written to DRAM.
    backed: LineSet,
    /// The lines of stacks and windows that were written since they were allocated. Under implicit zero, the
    /// others are in no cache.
    written: LineSet,
    /// How much of each turf's data was loaded with the program.
    loaded_data: u64,
    code_line_bits: u32,
    pub(super) line_bits: u32,
    whole_line: ByteMask,
    d1_latency: u64,
    l2_latency: u64,
    dram_latency: u64,
    switches: Memory,
    pub counts: CacheCounts,
    pub dram: Traffic,
}

impl Hierarchy {
    pub fn new(member: &Member, image: &Image) -> Self {
        let Member { i1, d1, l2, latency, .. } = member;
        let line_bits = d1.line.ilog2();
        Self {
            i1: Self::code_caches(member, image),
            d1: Cache::new(d1.kib, d1.ways, d1.line).pinned(),
            l2: Cache::new(l2.kib, l2.ways, d1.line),
            shortcuts: Shortcuts::new(line_bits),
            backed: LineSet::new(line_bits),
            written: LineSet::new(line_bits),
            loaded_data: image.memory.data.len() as u64,
            code_line_bits: i1.line.ilog2(),
            line_bits,
            whole_line: first_bytes(d1.line.into()),
            d1_latency: latency.d1.into(),
            l2_latency: latency.l2.into(),
            dram_latency: latency.dram.into(),
            switches: member.memory.clone(),
            counts: CacheCounts::default(),
            dram: Traffic::default(),
        }
    }

    pub fn code_caches(member: &Member, image: &Image) -> [CodeCache; 2] {
        [(); 2].map(|()| CodeCache::new(&member.i1, image.code.len() as u64))
    }

    pub fn footprint(&self) -> usize {
        let code: usize = self.i1.iter().map(|cache| 2 * size_of_val(cache.used.as_slice())).sum();
        code + (self.d1.keys.len() + self.l2.keys.len()) * size_of::<(Key, DataLine)>()
    }

    #[inline(always)]
    pub fn fetch(&mut self, stream: Stream, line: LineNumber, now: Cycle, fetched: &mut Fetched) {
        let counts = if stream == Stream::Flow { &mut self.counts.i1_flow } else { &mut self.counts.i1_exu };
        self.d1.uses += 1;
        let ready = if let Some(ready) = self.i1[stream as usize].touch(line, now, self.d1.uses) {
            counts.hits += 1;
            ready
        } else {
            counts.misses += 1;
            fetched.missed = true;
            self.bring_code(stream, line, now)
        };
        fetched.ready = fetched.ready.max(ready);
    }

    pub fn prefetch(&mut self, stream: Stream, line: LineNumber, now: Cycle) {
        if !self.i1[stream as usize].contains(line) {
            self.counts.prefetched += 1;
            self.bring_code(stream, line, now);
        }
    }

    #[cold]
    fn bring_code(&mut self, stream: Stream, line: LineNumber, now: Cycle) -> Cycle {
        let bytes = line << self.code_line_bits..(line + 1) << self.code_line_bits;
        let mut ready = now;
        for (shared, mask) in self.pieces(bytes) {
            ready = ready.max(self.read_l2(shared, mask, now).ready);
        }
        self.d1.uses += 1;
        self.i1[stream as usize].insert(line, ready, self.d1.uses);
        ready
    }

    fn lines(&self, bytes: &Range<u64>) -> Range<LineNumber> {
        bytes.start >> self.line_bits..((bytes.end - 1) >> self.line_bits) + 1
    }

    /// Each line that a range of at least one byte touches, with the bytes of it that it covers.
    #[inline]
    fn pieces(&self, bytes: Range<u64>) -> impl Iterator<Item = (LineNumber, ByteMask)> + use<> {
        let bits = self.line_bits;
        self.lines(&bytes).map(move |line| {
            let (start, end) = (bytes.start.max(line << bits), bytes.end.min((line + 1) << bits));
            (line, first_bytes(end - start) << (start - (line << bits)))
        })
    }

    /// The first cycle in which an op could use the bytes, of which there are at most 64.
    #[inline(always)]
    pub fn load(&mut self, bytes: Range<u64>, now: Cycle) -> Cycle {
        let (line, hit) = (bytes.start >> self.line_bits, now + self.d1_latency);
        let wanted = u64::MAX >> (u64::from(u64::BITS) - (bytes.end - bytes.start));
        let offset = (bytes.start - (line << self.line_bits)) as u32;
        match self.d1.touch(line) {
            Some(held) if held.plain.unbounded_shr(offset) & wanted == wanted => {
                self.counts.d1.hits += 1;
                hit
            }
            None if (bytes.end - 1) >> self.line_bits == line => {
                hit.max(self.load_absent(line, ByteMask::from(wanted) << offset, now))
            }
            _ => self.load_pieces(bytes, now),
        }
    }

    #[inline(never)]
    fn load_pieces(&mut self, bytes: Range<u64>, now: Cycle) -> Cycle {
        let mut ready = now + self.d1_latency;
        for (line, mut wanted) in self.pieces(bytes) {
            if let Some(held) = self.d1.touch(line) {
                held.plain = held.plain_by(now + self.d1_latency, &self.switches);
                if self.switches.valid_bytes {
                    wanted &= !held.written;
                }
                if wanted != 0 {
                    ready = ready.max(held.ready);
                }
                wanted &= !held.fetched;
            }
            if wanted == 0 {
                self.counts.d1.hits += 1;
            } else {
                ready = ready.max(self.load_absent(line, wanted, now));
            }
        }
        ready
    }

    #[inline(never)]
    fn load_absent(&mut self, line: LineNumber, wanted: ByteMask, now: Cycle) -> Cycle {
        if self.is_implicit_zero(line) {
            self.counts.d1.hits += 1;
            self.counts.implicit_zero += 1;
            return now;
        }
        self.counts.d1.misses += 1;
        let found = self.read_l2(line, wanted, now);
        self.merge_into_d1(line, found);
        found.ready
    }

    #[inline]
    pub fn store(&mut self, bytes: Range<u64>, now: Cycle) {
        for (line, mask) in self.pieces(bytes) {
            match self.d1.touch(line) {
                Some(held) => {
                    held.written |= mask;
                    held.plain |= if self.switches.valid_bytes { mask as u64 } else { 0 };
                }
                None => self.store_absent(line, mask, now),
            }
        }
    }

    #[inline(never)]
    fn store_absent(&mut self, line: LineNumber, written: ByteMask, now: Cycle) {
        let state = if self.is_implicit_zero(line) {
            self.written.insert(line);
            self.zeroed()
        } else if self.switches.valid_bytes {
            DataLine { written, plain: written as u64, ..DataLine::default() }
        } else {
            DataLine { written, ..self.read_l2(line, self.whole_line, now) }
        };
        self.merge_into_d1(line, state);
    }

    fn zeroed(&self) -> DataLine {
        DataLine {
            fetched: self.whole_line,
            written: self.whole_line,
            ready: 0,
            plain: self.whole_line as u64,
        }
    }

    /// Zeroes new bytes at the top of a stack, and says how many lines had to be written for that.
    pub fn allocate(&mut self, bytes: Range<u64>, now: Cycle) -> u64 {
        if bytes.is_empty() {
            return 0;
        }
        let lines = self.lines(&bytes);
        if self.switches.implicit_zero {
            // Only the first line can hold anything already: the end of the frame below.
            if !self.written.contains(lines.start) {
                return 0;
            }
            self.store(bytes.start..bytes.end.min((lines.start + 1) << self.line_bits), now);
            return 0;
        }
        for (line, mask) in self.pieces(bytes) {
            match self.d1.touch(line) {
                Some(held) => held.written |= mask,
                None if mask == self.whole_line => self.merge_into_d1(line, self.zeroed()),
                None => self.store_absent(line, mask, now),
            }
        }
        lines.end - lines.start
    }

    /// The bytes of the line in a way of D$1 that a load issued now would not wait for.
    #[cfg(feature = "jit")]
    #[inline]
    pub(super) fn plain_bytes(&self, way: usize, now: Cycle) -> u64 {
        self.d1.states[way].plain_by(now + self.d1_latency, &self.switches)
    }

    /// Drops, unwritten, the lines that lie wholly above the new top of a stack.
    pub fn release(&mut self, bytes: Range<u64>) {
        let lines = bytes.start.div_ceil(1 << self.line_bits)..self.lines(&bytes).end;
        self.shortcuts.forget(bytes);
        self.written.remove(lines, |line| {
            self.d1.remove(line);
            self.l2.remove(line);
        });
    }

    /// The host writes to DRAM, and keeps any cached copy up to date.
    pub fn host_wrote(&mut self, bytes: Range<u64>) {
        if bytes.is_empty() {
            return;
        }
        for line in self.lines(&bytes) {
            self.backed.insert(line);
            if self.is_implicit_zero(line) {
                self.written.insert(line);
            }
        }
    }

    fn is_implicit_zero(&self, line: LineNumber) -> bool {
        self.switches.implicit_zero
            && matches!(Turf::owning(line << self.line_bits), Some((_, Segment::Stack | Segment::Windows)))
            && !self.written.contains(line)
    }

    fn is_backless(&self, line: LineNumber) -> bool {
        let address = line << self.line_bits;
        let was_loaded = match Turf::owning(address) {
            None => true,
            Some((_, Segment::Data)) => address % (1 << SEGMENT_BITS) < self.loaded_data,
            Some(_) => false,
        };
        self.switches.backless && !was_loaded && !self.backed.contains(line)
    }

    /// A clean copy of the line with at least the wanted bytes, and when it reaches level 1.
    #[inline(always)]
    fn read_l2(&mut self, line: LineNumber, wanted: ByteMask, now: Cycle) -> DataLine {
        let hit = now + self.l2_latency;
        if let Some(&mut DataLine { fetched, written, ready, .. }) = self.l2.touch(line)
            && wanted & !(fetched | written) == 0
        {
            self.counts.l2.hits += 1;
            return DataLine { fetched: fetched | written, written: 0, ready: ready.max(hit), plain: 0 };
        }
        self.counts.l2.misses += 1;
        let ready = if self.is_backless(line) {
            self.counts.backless += 1;
            hit
        } else {
            self.dram.read_bytes += 1 << self.line_bits;
            now + self.dram_latency
        };
        let found = DataLine { fetched: self.whole_line, written: 0, ready, plain: 0 };
        self.merge_into_l2(line, found);
        found
    }

    #[inline(always)]
    fn merge_into_d1(&mut self, line: LineNumber, state: DataLine) {
        self.shortcuts.forget_from(line << self.line_bits);
        if let Some((victim, state)) = merge(&mut self.d1, line, state) {
            self.shortcuts.forget_from(victim << self.line_bits);
            if state.written != 0 {
                self.merge_into_l2(victim, state);
            }
        }
    }

    #[inline(always)]
    fn merge_into_l2(&mut self, line: LineNumber, state: DataLine) {
        if let Some((victim, _)) = merge(&mut self.l2, line, state).filter(|(_, state)| state.written != 0) {
            self.dram.written_bytes += 1 << self.line_bits;
            self.backed.insert(victim);
        }
    }
}

/// Adds bytes to a line of a cache, and gives the line, if any, that had to leave.
#[inline(always)]
fn merge<const HINTS: usize>(
    cache: &mut Cache<DataLine, HINTS>,
    line: LineNumber,
    state: DataLine,
) -> Option<(LineNumber, DataLine)> {
    let Some(held) = cache.touch(line) else {
        return cache.insert(line, state);
    };
    held.fetched |= state.fetched;
    held.written |= state.written;
    held.ready = held.ready.max(state.ready);
    held.plain = 0;
    None
}

/// The mask of the first `count` bytes of a line, of which there is at least one.
#[inline]
fn first_bytes(count: u64) -> ByteMask {
    ByteMask::MAX >> (u64::from(ByteMask::BITS) - count)
}
