//! The exit table: for each place where control arrives, how it left last time.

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

    /// Each stream's lines in the order in which it runs.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (Stream, LineNumber)> + use<> {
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

#[derive(Clone)]
struct Entry {
    key: Key,
    exit: Exit,
    /// The code from the arrival to the exit, for the prefetcher.
    lines: Lines,
    confidence: u8,
}

const NEW_CONFIDENCE: u8 = 1;
const FULL_CONFIDENCE: u8 = 3;

#[derive(Clone)]
pub struct Predictor {
    /// For each row of the table, its place in `entries`, or a place past the end if it was never written.
    rows: Vec<u32>,
    entries: Vec<Entry>,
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
            rows: vec![u32::MAX; prediction.exits as usize],
            entries: Vec::new(),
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
        hash as usize & (self.rows.len() - 1)
    }

    #[inline]
    pub fn arrive(&mut self, arrival: Arrival) {
        self.current = self.next(self.current, arrival);
    }

    /// Whether `exit` was predicted for the last arrival. The table learns from it.
    #[inline(always)]
    pub fn resolve(&mut self, exit: Exit, lines: impl FnOnce() -> Lines) -> bool {
        let (key, row) = (self.current, self.row(self.current));
        match self.entries.get_mut(self.rows[row] as usize).filter(|entry| entry.key == key) {
            Some(entry) if entry.exit == exit => {
                entry.confidence = FULL_CONFIDENCE.min(entry.confidence + 1);
                self.counts.right += 1;
                return true;
            }
            Some(entry) => {
                self.counts.wrong += 1;
                if entry.confidence > 0 {
                    entry.confidence -= 1;
                    return false;
                }
            }
            None => self.counts.missing += 1,
        }
        if exit.kind != ExitKind::Unpredictable {
            self.write(row, Entry { key, exit, lines: lines(), confidence: NEW_CONFIDENCE });
        }
        false
    }

    fn write(&mut self, row: usize, entry: Entry) {
        if let Some(old) = self.entries.get_mut(self.rows[row] as usize) {
            *old = entry;
        } else {
            self.rows[row] = self.entries.len() as u32;
            self.entries.push(entry);
        }
    }

    /// The code that is predicted to run from the last arrival on, entry by entry. It may go round a loop for ever.
    pub fn chain(&self) -> impl Iterator<Item = &Lines> {
        let find = |key| self.entries.get(self.rows[self.row(key)] as usize).filter(|entry| entry.key == key);
        let follow = move |entry: &&Entry| match entry.exit.kind {
            ExitKind::Branch | ExitKind::Call => {
                find(self.next(entry.key, Arrival::entry(entry.exit.target)))
            }
            ExitKind::Return | ExitKind::Unpredictable => None,
        };
        std::iter::successors(find(self.current), follow).map(|entry| &entry.lines)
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
