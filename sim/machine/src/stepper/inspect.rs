//! Reads the state of any frame.

use millsim_host::Frame;
use millsim_members::bundle::BaseRegister;

use super::frames::Caller;
use super::{Position, Stepper};
use crate::view::FrameState;

/// A *level* counts frames from the newest, which is 0.
impl Stepper {
    #[inline]
    pub fn depth(&self) -> usize {
        self.callers.len() + 1
    }

    fn caller(&self, level: usize) -> Option<&Caller> {
        self.callers.get(self.callers.len() - level)
    }

    pub fn frame_at(&self, level: usize) -> &Frame {
        self.caller(level).map_or(&self.frame, |caller| &caller.frame)
    }

    /// The instruction that a frame waits in, and which of its calls.
    pub fn waits_at(&self, level: usize) -> Option<(Position, u32)> {
        self.caller(level).map(|caller| (caller.site, caller.call))
    }

    pub fn frame_state(&self, level: usize) -> FrameState {
        let (own, callee) = (self.caller(level), level.checked_sub(1).and_then(|level| self.caller(level)));
        // What a waiting belt has in flight ends where the callee's first belt begins.
        let callee_loops = callee.map_or(self.loops.len(), |callee| callee.loops as usize);
        let first_loop = own.and_then(|own| self.loops[..callee_loops].get(own.loops as usize));
        let next_belt = first_loop.or(callee.map(|callee| &callee.outer));
        let flights = own.map(|own| (own.outer.flight, next_belt.map(|next| next.flight)));
        let (scratchpad_bytes, scratchpad) =
            self.scratchpad.contents(own.map(|own| (own.scratchpad, callee.map(|callee| callee.scratchpad))));
        FrameState {
            belt: self.belt.contents(own.map(|own| own.outer.belt)),
            flights: self.flight.contents(flights, self.timing.clock.now()),
            scratchpad_bytes,
            scratchpad,
            extended: self.extended.part(own.map(|own| own.extended)).contents(),
            registers: std::array::from_fn(|index| {
                self.host.base(self.frame_at(level), BaseRegister::ALL[index])
            }),
        }
    }
}
