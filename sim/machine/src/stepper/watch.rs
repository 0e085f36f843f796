//! What makes a run stop early for a debugger.

use std::ops::Range;

use millsim_host::Host;

use super::Stepper;

/// The alarms that are set. It is looked at between instructions, and by translated code's services.
#[derive(Default)]
pub struct Watch {
    /// Whether any is, a mark on an instruction included.
    pub is_set: bool,
    pub is_raised: bool,
    /// Bytes, with what they held; `None` if they were not in use.
    pub bytes: Vec<(Range<u64>, Option<Vec<u8>>)>,
    /// How many exits had been mispredicted.
    pub mispredicts: Option<u64>,
    pub wants_nars: bool,
    /// The fewest frames that may be live.
    pub depth: usize,
    /// Whether a return that leaves fewer stops the run at once, before the rest of the calling instruction.
    pub stops_midway: bool,
}

pub fn contents<'a>(host: &'a Host, bytes: &Range<u64>) -> Option<&'a [u8]> {
    host.peek(bytes.start, bytes.end - bytes.start)
}

impl Stepper {
    /// Raises the alarm if memory has changed or an exit was mispredicted, and says whether it is raised.
    pub fn check_watch(&mut self) -> bool {
        let Self { watch, host, timing, .. } = self;
        watch.is_raised |= watch.mispredicts.is_some_and(|before| before != timing.mispredicts())
            || watch.bytes.iter().any(|(bytes, before)| contents(host, bytes) != before.as_deref());
        watch.is_raised
    }

    /// Whether nothing has happened that translated code would run past.
    #[cfg(feature = "jit")]
    pub fn may_hand_over(&mut self) -> bool {
        !(self.check_watch() || self.watch.wants_nars || self.depth() < self.watch.depth)
    }

    /// Raises the alarm if one of the newest `count` drops is a NaR, and not a None.
    pub(super) fn check_drops(&mut self, count: usize) {
        let mut spoiled = self.belt.newest(count).iter().filter(|operand| operand.nar().is_some());
        self.watch.is_raised |= self.watch.wants_nars
            && spoiled.any(|operand| operand.lanes().any(|lane| lane.is_err_and(|nar| !nar.is_none())));
    }
}
