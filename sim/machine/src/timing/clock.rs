//! The clock, which moves only when an instruction issues or a stall with a cause is charged.

use crate::counters::Stalls;

/// A cycle's number. The first is 1, so the current one is also the count of cycles so far.
pub type Cycle = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    Fetch,
    Mispredict,
    Load,
    Alias,
    Spiller,
    Resume,
    Protection,
}

#[derive(Clone, Default)]
pub struct Clock {
    pub(super) now: Cycle,
    pub(super) stalls: Stalls,
}

impl Clock {
    #[inline]
    pub fn now(&self) -> Cycle {
        self.now
    }

    pub fn stalls(&self) -> Stalls {
        self.stalls
    }

    #[cfg(feature = "jit")]
    pub fn unstalled(&self) -> u64 {
        self.now - self.stalls.total()
    }

    /// Begins the cycle of an instruction's op phase.
    #[inline]
    pub fn issue(&mut self) {
        self.now += 1;
    }

    #[inline]
    pub fn wait(&mut self, cycles: u64, cause: Stall) {
        self.now += cycles;
        *match cause {
            Stall::Fetch => &mut self.stalls.fetch,
            Stall::Mispredict => &mut self.stalls.mispredict,
            Stall::Load => &mut self.stalls.load,
            Stall::Alias => &mut self.stalls.alias,
            Stall::Spiller => &mut self.stalls.spiller,
            Stall::Resume => &mut self.stalls.resume,
            Stall::Protection => &mut self.stalls.protection,
        } += cycles;
    }

    /// Stalls through the cycle `last`, unless that has passed.
    #[inline]
    pub fn wait_until(&mut self, last: Cycle, cause: Stall) {
        if last > self.now {
            self.wait(last - self.now, cause);
        }
    }
}
