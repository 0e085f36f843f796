//! The exit table: for each place where control arrives, how it left last time.

use std::hint::select_unpredictable;
use std::ops::Range;

use millsim_members::Slot;
use millsim_members::member::Prediction;

use super::Stream;
use super::cache::LineNumber;
use crate::counters::Predictions;

/// A place where control arrives: an address in the shared segment, and above it the slot of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival(u64);

impl Arrival {
    #[inline]
    pub fn entry(address: u64) -> Self {
        Self(address)
    }

    /// The return point of the call in `slot` of the instruction whose flow half starts at `address`.
    pub fn return_point(address: u64, slot: Slot) -> Self {
        Self(address | (u64::from(slot.0) + 1) << 32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// `br`, `inner` or `leave`.
    Branch,
    Call,
    /// Its target comes from the spiller, so any is right.
    Return,
    /// A call through a portal, the return from it, or `unwind`.
    Unpredictable,
}

/// How control leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    pub kind: ExitKind,
    /// The number, within its EBB, of the instruction that leaves.
    pub instruction: u32,
    /// 0 for a return.
    pub target: u64,
}

impl Exit {
    /// All of it in one word, whose low half is the target: code lies below 4 GiB.
    #[inline]
    pub(super) fn packed(self) -> u64 {
        u64::from(self.instruction) << 34 | (self.kind as u64) << 32 | self.target
    }
}

/// I$1 lines of both streams.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    pub flow: Range<u32>,
    pub exu: Range<u32>,
}

impl Lines {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.flow.is_empty() && self.exu.is_empty()
    }

    /// From these lines to those that the streams reached later.
    #[inline]
    pub fn through(&self, last: &Self) -> Self {
        Self { flow: self.flow.start..last.flow.end, exu: last.exu.start..self.exu.end }
    }

    /// Each stream's lines in the order in which it runs.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Stream, LineNumber)> + use<> {
        let flow = self.flow.clone().map(|line| (Stream::Flow, line.into()));
        flow.chain(self.exu.clone().rev().map(|line| (Stream::Exu, line.into())))
    }
}

/// An arrival with the path that led to it. An entry keeps all of it as its tag.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    arrival: Arrival,
    path: u64,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    /// The arrival and the confidence; 0 if the entry was never written.
    pub tag: u64,
    path: u64,
    /// [Packed](Exit::packed).
    pub exit: u64,
    /// The code from the arrival to the exit, for the prefetcher.
    lines: Lines,
}

const NEW_CONFIDENCE: u64 = 1;
pub(super) const FULL_CONFIDENCE: u64 = 3;
const CONFIDENCE_BITS: u32 = 2;

pub(super) fn tag(arrival: Arrival, confidence: u64) -> u64 {
    arrival.0 << CONFIDENCE_BITS | confidence
}

impl Entry {
    #[inline]
    fn is_for(&self, key: Key) -> bool {
        self.tag >> CONFIDENCE_BITS == key.arrival.0 && self.path == key.path
    }

    #[inline]
    fn confidence(&self) -> u64 {
        self.tag & FULL_CONFIDENCE
    }
}

#[derive(Clone)]
pub struct Predictor {
    pub(super) entries: Vec<Entry>,
    index_bits: u32,
    /// How many bits of the path each earlier arrival gets, and which bits are kept.
    path_step: u32,
    path_mask: u64,
    current: Key,
    pub counts: Predictions,
}

impl Predictor {
    pub fn new(prediction: &Prediction) -> Self {
        let history = prediction.history;
        let path_step = u64::BITS.checked_div(history).map_or(0, |bits| bits.min(16));
        Self {
            entries: vec![Entry::default(); prediction.exits as usize],
            index_bits: prediction.exits.ilog2().max(1),
            path_step,
            path_mask: u64::MAX.unbounded_shr(u64::BITS - path_step * history),
            current: Key { arrival: Arrival(0), path: 0 },
            counts: Predictions::default(),
        }
    }

    #[inline]
    fn next(&self, key: Key, arrival: Arrival) -> Key {
        if self.path_step == 0 {
            return Key { arrival, path: 0 };
        }
        Key {
            arrival,
            path: (key.path << self.path_step | fold(key.arrival.0, self.path_step)) & self.path_mask,
        }
    }

    #[inline]
    fn row(&self, key: Key) -> usize {
        let Arrival(place) = key.arrival;
        let bits = self.index_bits;
        let address = u64::from(place as u32);
        let mut hash = address ^ address >> bits ^ place >> 32;
        if key.path != 0 {
            // Shifted, so that the last arrival does not cancel this one when a loop comes back to itself.
            hash ^= fold(key.path.rotate_left(1), bits);
        }
        hash as usize & (self.entries.len() - 1)
    }

    #[inline]
    pub fn arrive(&mut self, arrival: Arrival) {
        self.current = self.next(self.current, arrival);
    }

    /// Whether `exit` was predicted for the last arrival. The table learns from it.
    #[inline(always)]
    pub fn resolve(&mut self, exit: Exit, lines: impl FnOnce() -> Lines) -> bool {
        let (key, row) = (self.current, self.row(self.current));
        let entry = &mut self.entries[row];
        let is_present = entry.is_for(key);
        if is_present && entry.exit == exit.packed() {
            entry.tag += u64::from(entry.confidence() < FULL_CONFIDENCE);
            self.counts.right += 1;
            return true;
        }
        self.counts.wrong += u64::from(is_present);
        self.counts.missing += u64::from(!is_present);
        // The host could foresee this no better than the Mill did, so it is not left to a branch.
        let keeps = is_present & (entry.confidence() > 0);
        entry.tag -= u64::from(keeps);
        let mut unused = Entry::default();
        let written =
            select_unpredictable(keeps | (exit.kind == ExitKind::Unpredictable), &mut unused, entry);
        let tag = tag(key.arrival, NEW_CONFIDENCE);
        *written = Entry { tag, path: key.path, exit: exit.packed(), lines: lines() };
        false
    }

    /// The code that is predicted to run from the last arrival on, entry by entry. It may go round a loop for ever.
    pub fn chain(&self) -> impl Iterator<Item = &Lines> {
        let find = |key| Some((key, &self.entries[self.row(key)])).filter(|(_, entry)| entry.is_for(key));
        let follow = move |&(key, entry): &(Key, &Entry)| match u64::from(entry.exit as u32) {
            0 => None,
            target => find(self.next(key, Arrival::entry(target))),
        };
        std::iter::successors(find(self.current), follow).map(|(_, entry)| &entry.lines)
    }

    #[cfg(feature = "jit")]
    pub(super) fn row_without_path(&self, arrival: Arrival) -> Option<usize> {
        (self.path_step == 0).then(|| self.row(Key { arrival, path: 0 }))
    }

    #[cfg(feature = "jit")]
    #[inline]
    pub(super) fn recall(&mut self, arrival: Arrival) {
        self.current.arrival = arrival;
    }
}

/// The exclusive or of all the pieces of `value` that are `bits` long.
fn fold(mut value: u64, bits: u32) -> u64 {
    let mut folded = 0;
    while value != 0 {
        folded ^= value;
        value >>= bits;
    }
    folded & ((1 << bits) - 1)
}
