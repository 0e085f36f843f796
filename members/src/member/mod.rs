//! The description of one member of the family, and what follows from it.

mod builtin;
mod file;
mod keys;
mod random;
mod slots;
mod validate;

pub use keys::{Key, Limit};
use serde::{Deserialize, Serialize};
pub use slots::{Population, SlotSet};

use crate::ops::{Computation, SlotKind, Timing, Unit};
use crate::{Shape, Width};

/// A member, as its RON file gives it. Sizes are in bytes and times in cycles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: String,
    pub belt: u32,
    pub widest_scalar: u32,
    pub widest_operand: u32,
    pub scratchpad: u32,
    pub retire_stations: u32,
    pub longest_deferral: u32,
    pub reader_slots: u32,
    pub pick_slots: u32,
    pub writer_slots: u32,
    pub exu: Exu,
    pub flow: Flow,
    pub latency: Latency,
    /// Each of the two.
    pub i1: Cache,
    pub d1: Cache,
    pub l2: SharedCache,
    pub memory: Memory,
    pub prediction: Prediction,
    pub spiller: Spiller,
    pub plb: Plb,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exu {
    pub slots: u32,
    pub alu: Population,
    pub shift: Population,
    pub count: Population,
    pub shuffle: Population,
    pub multiply: Population,
    pub divide: Population,
    pub float: Population,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    pub slots: u32,
    pub control: Population,
    pub load_store: Population,
}

/// A field that ends in a width serves that width and narrower ones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Latency {
    pub alu: u32,
    pub shift: u32,
    pub count: u32,
    pub lea: u32,
    pub saturate: u32,
    /// Vector widen and narrow.
    pub reshape: u32,
    pub shuffle: u32,
    pub multiply_w: u32,
    pub multiply_d: u32,
    pub multiply_q: u32,
    pub divide_w: u32,
    pub divide_d: u32,
    pub float_compare: u32,
    pub float_add: u32,
    pub float_convert: u32,
    pub float_multiply_w: u32,
    pub float_multiply_d: u32,
    pub fused_w: u32,
    pub fused_d: u32,
    /// Square root too.
    pub float_divide_w: u32,
    pub float_divide_d: u32,
    /// From a load's issue to its data, when it is found at this level. So are `l2` and `dram`.
    pub d1: u32,
    pub l2: u32,
    pub dram: u32,
    pub mispredict: u32,
    /// From a spill to the first fill that sees it.
    pub spill: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cache {
    pub kib: u32,
    pub ways: u32,
    pub line: u32,
}

/// Its lines are the size of D$1's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SharedCache {
    pub kib: u32,
    pub ways: u32,
}

/// Ways to save memory traffic. They change timing, never results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub valid_bytes: bool,
    pub implicit_zero: bool,
    pub backless: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prediction {
    pub exits: u32,
    /// How many earlier arrivals are mixed into the exit table's hash.
    pub history: u32,
    /// How many entries the prefetcher follows on an I$1 miss; 0 turns it off.
    pub run_ahead: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spiller {
    /// The buffer, in belts full of the widest operands.
    pub buffer_belts: u32,
    /// The bandwidth to memory, in widest operands a cycle.
    pub operands_per_cycle: u32,
    pub stack_mib: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plb {
    pub entries: u32,
    pub miss: u32,
}

impl Member {
    /// No valid member has a shorter [list limit](Self::list_limit).
    pub const LEAST_LIST_LIMIT: usize = 6;
    /// The morsels that a flow slot holds beside its constant.
    pub const SLOT_MORSELS: u32 = 3;
    /// The size of a flow slot's longest constant.
    pub const SLOT_CONSTANT_BITS: u32 = 32;

    /// The size of a morsel, which holds one belt position.
    pub fn morsel_bits(&self) -> u32 {
        self.belt.ilog2()
    }

    #[inline]
    pub fn slot_count(&self, kind: SlotKind) -> u32 {
        match kind {
            SlotKind::Reader => self.reader_slots,
            SlotKind::Exu => self.exu.slots,
            SlotKind::Pick => self.pick_slots,
            SlotKind::Writer => self.writer_slots,
            SlotKind::Flow => self.flow.slots,
        }
    }

    /// The slots that have `unit`.
    #[inline]
    pub fn slots_with(&self, unit: Unit) -> SlotSet {
        let all = SlotSet::first(self.slot_count(unit.slot_kind()));
        let population = match unit {
            Unit::Reader | Unit::Pick | Unit::Writer | Unit::Flow => return all,
            Unit::Alu => &self.exu.alu,
            Unit::Shift => &self.exu.shift,
            Unit::Count => &self.exu.count,
            Unit::Shuffle => &self.exu.shuffle,
            Unit::Multiply => &self.exu.multiply,
            Unit::Divide => &self.exu.divide,
            Unit::Float => &self.exu.float,
            Unit::Control => &self.flow.control,
            Unit::LoadStore => &self.flow.load_store,
        };
        population.slots().intersection(all)
    }

    /// The slots in which an op of `unit` that takes `length` adjacent slots can start.
    #[inline]
    pub fn gang_starts(&self, unit: Unit, length: u32) -> SlotSet {
        let room = (self.slot_count(unit.slot_kind()) + 1).saturating_sub(length);
        self.slots_with(unit).intersection(SlotSet::first(room))
    }

    /// The most operands that compiled code passes on the belt to a callee, a caller or a branch target.
    pub fn list_limit(&self) -> usize {
        let first = self.slots_with(Unit::Control).iter().next().map_or(0, |slot| u32::from(slot.0));
        let continuation = Self::SLOT_MORSELS + Self::SLOT_CONSTANT_BITS / self.morsel_bits();
        let morsels = Self::SLOT_MORSELS + (self.flow.slots - first - 1) * continuation;
        morsels.min(self.belt) as usize - 2
    }

    pub fn has_shape(&self, shape: Shape) -> bool {
        shape.width().bytes() <= self.widest_scalar && shape.bytes() <= self.widest_operand
    }

    /// The member's shapes, scalars first.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> + '_ {
        Shape::all().filter(|&shape| self.has_shape(shape))
    }

    /// The latency of a computation whose first operand has `width`, or `None` if no member does it at
    /// that width.
    #[inline]
    pub fn latency_of(&self, timing: Timing, width: Width) -> Option<u32> {
        let latency = &self.latency;
        let by_width = |w, d, q| match width {
            Width::B | Width::H | Width::W => Some(w),
            Width::D => Some(d),
            Width::Q => q,
        };
        match timing {
            Timing::Alu => Some(latency.alu),
            Timing::Shift => Some(latency.shift),
            Timing::Count => Some(latency.count),
            Timing::Saturate => Some(latency.saturate),
            Timing::Reshape => Some(latency.reshape),
            Timing::Shuffle => Some(latency.shuffle),
            Timing::Multiply => by_width(latency.multiply_w, latency.multiply_d, Some(latency.multiply_q)),
            Timing::Divide => by_width(latency.divide_w, latency.divide_d, None),
            Timing::FloatCompare => Some(latency.float_compare),
            Timing::FloatAdd => Some(latency.float_add),
            Timing::FloatConvert => Some(latency.float_convert),
            Timing::FloatMultiply => by_width(latency.float_multiply_w, latency.float_multiply_d, None),
            Timing::FusedMultiplyAdd => by_width(latency.fused_w, latency.fused_d, None),
            Timing::FloatDivide => by_width(latency.float_divide_w, latency.float_divide_d, None),
        }
    }

    /// Whether the member runs `computation` on these operands itself: it has the unit, room for the gang
    /// and every shape.
    pub fn runs(&self, computation: &Computation, operands: &[Shape]) -> bool {
        let Ok(results) = computation.result_shapes(operands) else { return false };
        !self.gang_starts(computation.opcode.row().unit, computation.slots()).is_empty()
            && operands.iter().chain(&results).all(|&shape| self.has_shape(shape))
            && self.latency_of(computation.row().timing, operands[0].width()).is_some()
    }
}
