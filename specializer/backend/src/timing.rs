//! When results drop, as the list scheduler and the pipeliner both reckon it.

use millsim_members::bundle::DropOrder;
use millsim_members::ops::Phase;
use millsim_module::Value;

use crate::scratch::Cell;

/// A count of instructions from the start of an EBB.
pub type Time = i32;

/// A result that has been issued and has not dropped.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    pub value: Value,
    /// It drops at the end of this instruction's op phase.
    pub due: Time,
    pub order: DropOrder,
    pub fetch: Option<Fetch>,
}

/// What a retire station is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetch {
    Memory,
    Cell(Cell),
}

/// The instructions between two ops if the second is to see what the first did.
pub fn delay(first: Phase, second: Phase) -> Time {
    Time::from(first >= second && !(first == Phase::Call && second == Phase::Call))
}
