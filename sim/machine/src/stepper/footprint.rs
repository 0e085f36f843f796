//! Keeps deep recursion within the host's memory.
//!
//! The spiller's stack bounds what waits, but the host needs up to 6 bytes for each of its bytes in ordinary frames,
//! and up to 46 in frames that are full of vectors. Only the latter meet the limit here. Translated frames are not
//! counted until they are handed back, so the engines may meet it at different cycles.

use millsim_host::{Cause, WAITING_LIMIT, most_host_bytes, reserve_for_calls};
use millsim_members::Operand;

use super::Stepper;
use crate::state::Stacks;

/// So many waiting frames and loops take too little to be worth counting.
pub(super) const SHALLOW: usize = 1 << 10;
/// A member with a larger spiller's stack gets this many of the host's bytes for each of its own.
const SPILLER_FACTOR: u64 = 8;

/// Sums the stacks, and makes room in each.
struct Audit {
    bytes: u64,
    /// By how much the stacks would grow if the spiller's were filled with frames like those so far.
    growth: f64,
}

impl Stacks for Audit {
    fn visit<T>(&mut self, stack: &mut Vec<T>) -> Result<(), Cause> {
        self.bytes += size_of_val(stack.as_slice()) as u64;
        // That is room too for the frames that translated code hands back all at once.
        let more = stack.len() / 16;
        reserve_for_calls(stack, more, |length| (length as f64 * self.growth * 1.125) as usize)
    }
}

impl Stepper {
    /// What the newest belt's vectors, and those in flight, take beside their places in the stacks.
    pub(super) fn vector_bytes(&self) -> u64 {
        let shapes = self.belt.operands().iter().map(Operand::shape).chain(self.flight.shapes().flatten());
        shapes.map(|shape| most_host_bytes(shape) - size_of::<Operand>() as u64).sum()
    }

    /// Before a call or an `inner` that is not [shallow](SHALLOW).
    #[inline(never)]
    pub(super) fn check_footprint(&mut self) -> Result<(), Cause> {
        let whole = self.timing.spiller_limit();
        let growth = whole as f64 / (whole - self.timing.spiller_room()) as f64;
        let mut audit = Audit { bytes: self.waiting_vector_bytes, growth };
        audit.visit(&mut self.callers)?;
        audit.visit(&mut self.loops)?;
        self.belt.show(&mut audit)?;
        self.flight.show(&mut audit)?;
        self.scratchpad.show(&mut audit)?;
        self.extended.show(&mut audit)?;
        let limit = WAITING_LIMIT.max(SPILLER_FACTOR * whole);
        if audit.bytes > limit {
            return Err(Cause::new(format!(
                "had calls in progress that take over {} MiB of the host's memory",
                limit >> 20
            )));
        }
        Ok(())
    }
}
