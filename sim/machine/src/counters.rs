//! What a run counts. Every figure is a total since the machine was made.

use millsim_members::ops::SlotKind;
use serde::{Deserialize, Serialize};

/// The statistics of a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub cycles: u64,
    /// Empty ones included.
    pub instructions: u64,
    /// No-ops and gang continuations are not counted; a predicated op that does not act is.
    pub ops: u64,
    /// By the instructions that issued. A gang fills all of its slots.
    pub filled_slots: Slots,
    pub stalls: Stalls,
    pub keep_alive: KeepAlive,
    pub caches: CacheCounts,
    pub dram: Traffic,
    pub predictions: Predictions,
    pub spiller: SpillerCounts,
    pub plb: Lookups,
}

/// A number of slots of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slots {
    pub reader: u64,
    pub exu: u64,
    pub pick: u64,
    pub writer: u64,
    pub flow: u64,
}

impl Slots {
    pub fn from_fn(count: impl Fn(SlotKind) -> u64) -> Self {
        Self {
            reader: count(SlotKind::Reader),
            exu: count(SlotKind::Exu),
            pick: count(SlotKind::Pick),
            writer: count(SlotKind::Writer),
            flow: count(SlotKind::Flow),
        }
    }

    pub fn by_kind(&self) -> [(&'static str, u64); 5] {
        [
            (SlotKind::Reader.name(), self.reader),
            (SlotKind::Exu.name(), self.exu),
            (SlotKind::Pick.name(), self.pick),
            (SlotKind::Writer.name(), self.writer),
            (SlotKind::Flow.name(), self.flow),
        ]
    }
}

/// The cycles in which no instruction issued, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stalls {
    pub fetch: u64,
    pub mispredict: u64,
    pub load: u64,
    pub alias: u64,
    pub spiller: u64,
    pub resume: u64,
    pub protection: u64,
}

impl Stalls {
    pub fn by_cause(&self) -> [(&'static str, u64); 7] {
        [
            ("fetch", self.fetch),
            ("mispredict", self.mispredict),
            ("load", self.load),
            ("alias", self.alias),
            ("spiller", self.spiller),
            ("resume", self.resume),
            ("protection", self.protection),
        ]
    }

    pub fn total(&self) -> u64 {
        self.by_cause().iter().map(|(_, cycles)| cycles).sum()
    }
}

/// The ops, among [`Counters::ops`], that were spent only on keeping values alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeepAlive {
    pub spill: u64,
    pub fill: u64,
    pub exspill: u64,
    pub exfill: u64,
    pub rescue: u64,
}

impl KeepAlive {
    pub fn total(&self) -> u64 {
        self.spill + self.fill + self.exspill + self.exfill + self.rescue
    }
}

/// Requests to a cache, one for each line. A line that is already on its way counts as a hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookups {
    pub hits: u64,
    pub misses: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheCounts {
    pub i1_flow: Lookups,
    pub i1_exu: Lookups,
    /// Loads only: a store never misses.
    pub d1: Lookups,
    /// Reads for any level-1 cache, prefetches included.
    pub l2: Lookups,
    /// Lines that run-ahead brought into an I$1.
    pub prefetched: u64,
    /// D$1 hits that were answered by implicit zero.
    pub implicit_zero: u64,
    /// L2 misses that did not go to DRAM.
    pub backless: u64,
}

/// Bytes moved from and to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub read_bytes: u64,
    pub written_bytes: u64,
}

/// Each exit (a taken transfer or call) is counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Predictions {
    pub right: u64,
    pub wrong: u64,
    /// The exit table had no entry, or the exit crossed a portal.
    pub missing: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpillerCounts {
    /// What calls and `inner` handed to the spiller.
    pub saved_bytes: u64,
    /// What did not stay in its buffer.
    pub memory: Traffic,
}

/// Totals that can be added and subtracted, field by field.
pub(crate) trait Counts: Copy {
    fn combine(self, other: Self, each: impl Fn(u64, u64) -> u64 + Copy) -> Self;

    fn plus(self, other: Self) -> Self {
        self.combine(other, |one, other| one + other)
    }

    fn since(self, earlier: Self) -> Self {
        self.combine(earlier, |now, then| now - then)
    }
}

impl Counts for u64 {
    fn combine(self, other: Self, each: impl Fn(u64, u64) -> u64 + Copy) -> Self {
        each(self, other)
    }
}

impl<T: Counts, const N: usize> Counts for [T; N] {
    fn combine(self, other: Self, each: impl Fn(u64, u64) -> u64 + Copy) -> Self {
        std::array::from_fn(|index| self[index].combine(other[index], each))
    }
}

/// It builds the whole struct, so a list that lacks a field does not compile.
macro_rules! counts {
    ($name:ident { $($field:ident),* }) => {
        impl Counts for $name {
            #[inline]
            fn combine(self, other: Self, each: impl Fn(u64, u64) -> u64 + Copy) -> Self {
                Self { $($field: self.$field.combine(other.$field, each)),* }
            }
        }
    };
}
pub(crate) use counts;

counts!(Counters {
    cycles,
    instructions,
    ops,
    filled_slots,
    stalls,
    keep_alive,
    caches,
    dram,
    predictions,
    spiller,
    plb
});
counts!(Slots { reader, exu, pick, writer, flow });
counts!(Stalls { fetch, mispredict, load, alias, spiller, resume, protection });
counts!(KeepAlive { spill, fill, exspill, exfill, rescue });
counts!(Lookups { hits, misses });
counts!(CacheCounts { i1_flow, i1_exu, d1, l2, prefetched, implicit_zero, backless });
counts!(Traffic { read_bytes, written_bytes });
counts!(Predictions { right, wrong, missing });
counts!(SpillerCounts { saved_bytes, memory });
