//! What the stepper's loop tells of itself.

use millsim_members::Origin;

use super::Stepper;
use crate::code::{Code, EbbIndex, Instruction};
use crate::timing::Clock;

/// The loop is compiled anew for each listener, so `()`, which hears nothing, costs nothing.
pub trait Listener {
    /// Whether a watched run has to look for a debugger's alarms.
    const HEEDS_ALARMS: bool = true;

    /// An instruction has been fetched, and its cycle has begun.
    fn issued(&mut self, _: &Clock, _: &Instruction) {}
    /// An op that may have stalled has acted.
    fn acted(&mut self, _: &Clock, _: Origin) {}
    /// The count of frames has changed, and the newest is in this EBB.
    fn changed_frames(&mut self, _: &Stepper, _: &Code, _: EbbIndex) {}
}

impl Listener for () {}
