//! The op table, and what derives from it: shape rules and each op's meaning.

mod evaluate;
mod lane;
mod signature;
mod table;
mod whole;

pub use evaluate::{Computation, ScalarForm, Second, effective_address, offset_address, pick, pick_whole};
pub use lane::{Arithmetic, LaneInputs};
pub use signature::{Domain, ShapeError, Shapes, Signature, check_pick};
pub use table::Opcode;
pub use whole::Results;

use crate::NarKind;

crate::named_enum! {
    /// The phases of an instruction, in the order in which they run.
    pub enum Phase {
        Reader = "reader",
        Op = "op",
        Call = "call",
        Pick = "pick",
        Writer = "writer",
        Transfer = "transfer",
    }
}

crate::named_enum! {
    /// The kinds of slot. All but flow slots are encoded in the exu stream.
    pub enum SlotKind {
        Reader = "reader",
        Exu = "exu",
        Pick = "pick",
        Writer = "writer",
        Flow = "flow",
    }
}

crate::named_enum! {
    /// What a slot needs to have to run an op.
    pub enum Unit {
        Reader = "reader",
        Alu = "ALU",
        Shift = "shift",
        Count = "bit count",
        Shuffle = "shuffle",
        Multiply = "multiply",
        Divide = "divide",
        Float = "float",
        Pick = "pick",
        Writer = "writer",
        /// Every flow slot has it.
        Flow = "flow",
        Control = "control",
        LoadStore = "load/store",
    }
}

impl Unit {
    pub const fn slot_kind(self) -> SlotKind {
        match self {
            Self::Reader => SlotKind::Reader,
            Self::Pick => SlotKind::Pick,
            Self::Writer => SlotKind::Writer,
            Self::Flow | Self::Control | Self::LoadStore => SlotKind::Flow,
            _ => SlotKind::Exu,
        }
    }
}

/// Which of a member's latencies a computation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Alu,
    Shift,
    Count,
    Saturate,
    Reshape,
    Shuffle,
    Multiply,
    Divide,
    FloatCompare,
    FloatAdd,
    FloatConvert,
    FloatMultiply,
    FusedMultiplyAdd,
    FloatDivide,
}

crate::named_enum! {
    /// An op in the next exu slot that drops a boolean about its neighbour, after the neighbour's result.
    pub enum Condition {
        /// The exact result does not fit, read as unsigned. For a subtraction, that is the borrow.
        Carry = "carry",
        /// The exact result does not fit, read as signed.
        Overflow = "overflow",
        Zero = "eqlz",
        NotZero = "neqz",
        Negative = "lssz",
        NotPositive = "leqz",
        Positive = "gtrz",
        NotNegative = "geqz",
    }
}

/// What a computation makes of its operands.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// Each lane comes from the same lane of the operands; a NaR there passes on without a call.
    Lanes(fn(&LaneInputs) -> Result<u128, NarKind>),
    /// The op moves lanes about, or looks at their metadata.
    Whole(fn(&whole::WholeInputs) -> Results),
}

/// The row of the op table for an op that only computes.
#[derive(Clone, Copy)]
pub struct Compute {
    pub timing: Timing,
    pub signature: Signature,
    pub domain: Domain,
    /// The exact operation behind the op's overflow mode, and behind `carry` and `overflow`.
    pub arithmetic: Option<Arithmetic>,
    pub meaning: Meaning,
}

/// One row of the op table.
pub struct Row {
    pub phase: Phase,
    pub unit: Unit,
    /// A speculable op has no effect but its results, and passes NaRs on in place of faulting.
    pub speculable: bool,
    /// Present for exu ops. The others act on the machine, so the engines give them their meaning.
    pub compute: Option<Compute>,
    pub summary: &'static str,
}
