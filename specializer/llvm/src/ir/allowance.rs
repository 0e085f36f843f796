//! How much the passes may still make of a module, so that a short text cannot fill the memory.

use crate::limits::{BASE_OPS_LIMIT, OPS_PER_INSTRUCTION_LIMIT};

/// An op takes about as much room and time as this many parts of a split value do.
const PARTS_PER_OP: u64 = 8;

#[derive(Default)]
pub struct Allowance {
    pub ops: u64,
    spent_parts: u64,
}

#[derive(Clone, Copy)]
pub enum Cost {
    Ops(usize),
    Parts(usize),
}

impl Allowance {
    pub fn for_instructions(count: usize) -> Self {
        Allowance { ops: BASE_OPS_LIMIT + OPS_PER_INSTRUCTION_LIMIT * count as u64, spent_parts: 0 }
    }

    /// Says whether there was enough.
    pub fn spend(&mut self, cost: Cost) -> bool {
        self.spent_parts += match cost {
            Cost::Ops(count) => count as u64 * PARTS_PER_OP,
            Cost::Parts(count) => count as u64,
        };
        self.spent_parts <= self.ops * PARTS_PER_OP
    }
}
