//! What the checker says when a proof fails.

use std::fmt;

use millsim_members::bundle::Placed;
use millsim_members::program::EbbId;
use millsim_members::{Opcode, Slot};

use crate::code::Claim;
use crate::graph::Name;

pub(super) type ClaimedOp = Placed<Name, Claim>;

/// A problem in words, before it has a place.
pub(super) type Proof<T = ()> = Result<T, String>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct CheckError {
    pub ebb: EbbId,
    /// Counted from 0 in the EBB.
    pub instruction: Option<usize>,
    pub op: Option<(Opcode, Slot)>,
    pub problem: String,
    /// The code may be right: the proof was given up at [`crate::limits::MOST_FACTS`].
    pub is_past_limit: bool,
}

impl CheckError {
    pub(super) fn in_ebb(ebb: EbbId, problem: String) -> Self {
        Self { ebb, instruction: None, op: None, problem, is_past_limit: false }
    }

    pub(super) fn in_instruction(ebb: EbbId, instruction: usize, problem: String) -> Self {
        Self { instruction: Some(instruction), ..Self::in_ebb(ebb, problem) }
    }

    pub(super) fn in_op(ebb: EbbId, instruction: usize, placed: &ClaimedOp, problem: String) -> Self {
        Self {
            op: Some((placed.op.opcode(), placed.slot)),
            ..Self::in_instruction(ebb, instruction, problem)
        }
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.ebb)?;
        if let Some(instruction) = self.instruction {
            write!(f, ", instruction {instruction}")?;
        }
        if let Some((opcode, slot)) = self.op {
            write!(f, ", `{opcode}` in {} slot {}", opcode.row().unit.slot_kind(), slot.0)?;
        }
        write!(f, ": {}", self.problem)
    }
}

/// Gives up the proof, in the words of a `format!`, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($words:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($words)+));
        }
    };
}
pub(super) use require;

/// Such as "(%1, %2)".
pub(super) fn listed(items: &[impl fmt::Display]) -> String {
    format!("({})", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
