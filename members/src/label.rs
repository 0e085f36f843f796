//! The parts of a program that code and data can refer to.

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoutineId(u32);
entity_impl!(RoutineId, "routine");

/// An EBB of one routine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EbbId(u32);
entity_impl!(EbbId, "ebb");

impl EbbId {
    /// Where a call enters a routine.
    pub const ENTRY: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DatumId(u32);
entity_impl!(DatumId, "datum");

/// Something that gets an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Code(RoutineId, EbbId),
    Data(DatumId),
}
