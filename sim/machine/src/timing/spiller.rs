//! The spiller: a stack of callers' state, whose top lies in a buffer and whose rest lies in memory.
//!
//! In the background it drains a buffer that is over three quarters full, and refills one that is under a
//! quarter full. The core waits only when a call does not fit or a return finds its bytes missing.

use std::ops::Range;

use millsim_host::Cause;
use millsim_members::Member;

use super::Cycle;
use crate::counters::SpillerCounts;

/// How many bytes the spiller takes for each thing that it keeps. All follow from shapes alone.
pub mod size {
    use millsim_members::Shape;

    /// A call's return point and frame registers, or the link of an `inner`.
    pub const LINK: u64 = 32;
    /// A waiting load's address and description.
    pub const STATION: u64 = 16;

    /// An operand on the belt or in flight. The spiller moves nothing smaller than a pointer.
    #[inline]
    pub fn operand(shape: Shape) -> u64 {
        shape.bytes().max(Shape::POINTER.bytes()).into()
    }
}

/// The bytes that a call or an `inner` gives the spiller.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saved {
    pub moved: u64,
    /// An extended scratchpad, which takes room on the stack but is in memory already.
    pub held: u64,
}

#[derive(Clone)]
pub struct Spiller {
    pub(super) buffered: u64,
    in_memory: u64,
    pub(super) held: u64,
    /// The background work is done up to this cycle.
    pub(super) worked: Cycle,
    capacity: u64,
    bytes_per_cycle: u64,
    pub(super) limit: u64,
    pub counts: SpillerCounts,
}

impl Spiller {
    pub fn new(member: &Member) -> Self {
        let operand = u64::from(member.widest_operand);
        Self {
            buffered: 0,
            in_memory: 0,
            held: 0,
            worked: 0,
            capacity: u64::from(member.spiller.buffer_belts) * u64::from(member.belt) * operand,
            bytes_per_cycle: u64::from(member.spiller.operands_per_cycle) * operand,
            limit: u64::from(member.spiller.stack_mib) << 20,
            counts: SpillerCounts::default(),
        }
    }

    pub fn clear(&mut self) {
        (self.buffered, self.in_memory, self.held) = (0, 0, 0);
    }

    #[inline]
    pub fn room(&self) -> u64 {
        self.limit - (self.buffered + self.in_memory + self.held)
    }

    #[inline]
    pub fn has_room(&self, bytes: u64) -> Result<(), Cause> {
        if bytes > self.room() {
            return Err(Cause::new(format!("overflowed the spiller's stack of {} MiB", self.limit >> 20)));
        }
        Ok(())
    }

    /// Gives the last cycle for which the core has to wait.
    #[inline]
    pub fn save(&mut self, Saved { moved, held }: Saved, now: Cycle) -> Result<Cycle, Cause> {
        self.has_room(moved + held)?;
        self.work_until(now);
        self.counts.saved_bytes += moved;
        self.buffered += moved;
        self.held += held;
        if self.buffered > self.capacity {
            let cycles = (self.buffered - self.capacity).div_ceil(self.bytes_per_cycle);
            self.drain((cycles * self.bytes_per_cycle).min(self.buffered));
            self.worked += cycles;
        }
        Ok(self.worked)
    }

    /// Gives the last cycle for which the core has to wait.
    #[inline]
    pub fn restore(&mut self, Saved { moved, held }: Saved, now: Cycle) -> Cycle {
        self.work_until(now);
        if moved > self.buffered {
            let cycles = (moved - self.buffered).div_ceil(self.bytes_per_cycle);
            self.refill((cycles * self.bytes_per_cycle).min(self.in_memory));
            self.worked += cycles;
        }
        self.buffered -= moved;
        self.held -= held;
        self.worked
    }

    pub fn discard(&mut self, Saved { moved, held }: Saved, now: Cycle) {
        self.work_until(now);
        self.in_memory -= moved.saturating_sub(self.buffered);
        self.buffered = self.buffered.saturating_sub(moved);
        self.held -= held;
    }

    /// The amounts in the buffer at which there is no background work, and how much the greatest leaves free.
    #[inline]
    pub fn at_rest(&self) -> (Range<u64>, u64) {
        let quarter = self.capacity / 4;
        (if self.in_memory > 0 { quarter } else { 0 }..self.capacity - quarter + 1, quarter)
    }

    #[inline]
    fn work_until(&mut self, now: Cycle) {
        let budget = (now - self.worked).saturating_mul(self.bytes_per_cycle);
        let (rest, _) = self.at_rest();
        self.worked = now;
        if self.buffered >= rest.end {
            self.drain(budget.min(self.buffered + 1 - rest.end));
        } else if self.buffered < rest.start {
            self.refill(budget.min(rest.start - self.buffered).min(self.in_memory));
        }
    }

    fn drain(&mut self, bytes: u64) {
        self.buffered -= bytes;
        self.in_memory += bytes;
        self.counts.memory.written_bytes += bytes;
    }

    fn refill(&mut self, bytes: u64) {
        self.buffered += bytes;
        self.in_memory -= bytes;
        self.counts.memory.read_bytes += bytes;
    }
}
