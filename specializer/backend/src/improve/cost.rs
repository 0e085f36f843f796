//! What ops of the load module are expected to cost.

use millsim_members::Member;
use millsim_module::{BlockData, Function, Operation};

/// The ops that a block will become, roughly.
pub fn size(block: &BlockData) -> usize {
    1 + block.insts.iter().filter(|inst| !is_free(&inst.operation)).count()
}

/// Whether selection folds it into its users, or makes it again where they need it.
pub fn is_free(operation: &Operation) -> bool {
    matches!(operation, Operation::Con(_) | Operation::Local(_) | Operation::Symbol { .. })
}

/// The latency of a computation, if it is one and the member has it.
pub fn latency(function: &Function, operation: &Operation, member: &Member) -> Option<u32> {
    let Operation::Compute { opcode, operands, .. } = operation else { return None };
    member.latency_of(opcode.row().compute?.timing, function.ty(operands[0]).width())
}
