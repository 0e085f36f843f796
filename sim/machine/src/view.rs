//! What a machine shows of itself to a debugger or a trace.

use std::ops::Range;

use millsim_members::bundle::{BaseRegister, Tag};
use millsim_members::ops::Phase;
use millsim_members::{Nar, Operand, Shape};

/// An instruction, by the address of its EBB's entry and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub ebb: u64,
    pub instruction: u32,
}

/// An op's place among those of its instruction, in the order in which they act.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpIndex(pub u16);

/// What a frame does next. A step is one phase that has ops, or one call; the op phase is always a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub at: Point,
    pub phase: Phase,
    /// In the call phase, the call. A frame that waits is at the call that it waits in.
    pub call: Option<OpIndex>,
    /// Whether the instruction has issued.
    pub has_begun: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dropper {
    /// An op of this instruction.
    Op(OpIndex),
    /// The first of the results in flight.
    Flight,
}

/// What one step did.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Each result that went into flight, with the place that it took in the order of drops. They come before `drops`.
    pub launches: Vec<(OpIndex, usize)>,
    /// In order. The results that a return or a `leave` hands back are not here.
    pub drops: Vec<(Dropper, Operand)>,
    /// The call that was run, or the transfer that was taken.
    pub chosen: Option<OpIndex>,
    /// Whether control went to a callee, or was transferred.
    pub has_moved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coming {
    Result(Operand),
    /// These two hold retire stations.
    Exfill(Operand),
    Load {
        shape: Shape,
        address: Result<u64, Nar>,
        /// The first cycle in which an op could use its data, if that is still to come.
        ready: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    /// It drops in the op phase of the instruction that issues so many after the latest one; 0 is in that one.
    In(u32),
    Pickup(Tag),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InFlight {
    pub coming: Coming,
    pub due: Due,
}

/// An operand in a scratchpad.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spilled {
    pub offset: u32,
    pub operand: Operand,
    /// Whether the next instruction's fills would not see it yet.
    pub is_on_the_way: bool,
}

/// What one frame holds. Inside an `inner`, the belt and the flights are the loop's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    /// `b0` first, as far as it is filled.
    pub belt: Vec<Operand>,
    /// In the order of their drops, then the tagged loads.
    pub flights: Vec<InFlight>,
    /// What `scratchf` asked for.
    pub scratchpad_bytes: u32,
    pub scratchpad: Vec<Spilled>,
    pub extended: Vec<Spilled>,
    /// By [`BaseRegister`].
    pub registers: [u64; BaseRegister::ALL.len()],
}

/// What is to stop [`Machine::advance`](crate::Machine::advance), beside marks.
#[derive(Clone, Debug, Default)]
pub struct Alarms {
    /// A change of these bytes.
    pub bytes: Vec<Range<u64>>,
    pub mispredicts: bool,
    /// The drop of a NaR. Nothing is translated while this is set.
    pub nars: bool,
    /// A return that leaves fewer frames than this.
    pub depth: usize,
}

/// Why [`Machine::advance`](crate::Machine::advance) stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    Limit,
    /// The next instruction is marked.
    Mark,
    /// Within the last [`OVERRUN`] instructions an alarm went off, or a call returned into a marked instruction.
    Alarm,
    Ended(millsim_host::Ending),
}

/// More instructions than translated code runs past a rough limit or an alarm.
pub const OVERRUN: u64 = 64;
