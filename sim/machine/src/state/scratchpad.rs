//! The scratchpads of all frames, with the spills that are still on their way.

use std::collections::VecDeque;

use millsim_host::Cause;
use millsim_members::{Operand, Origin, Shape};

use super::{Pad, PadMark};

#[derive(Clone)]
struct Spill {
    /// The first instruction whose fills see it, as `Scratchpad::now` counts.
    seen_from: u64,
    offset: u32,
    operand: Operand,
}

#[derive(Clone)]
pub struct Scratchpad {
    pad: Pad,
    /// The newest frame's, oldest first.
    spills: VecDeque<Spill>,
    /// Those of the frames that wait.
    waiting: Vec<Spill>,
    /// Counts every instruction of the frame, in whichever of its loops.
    now: u64,
    latency: u64,
    capacity: u32,
}

/// The scratchpad of a frame that waits.
#[derive(Clone, Copy)]
pub struct ScratchpadMark {
    pad: PadMark,
    waiting: usize,
    now: u64,
}

impl Scratchpad {
    pub fn new(capacity: u32, latency: u32) -> Self {
        let latency = latency.into();
        Self { pad: Pad::default(), spills: VecDeque::new(), waiting: Vec::new(), now: 0, latency, capacity }
    }

    #[inline(always)]
    pub fn next_instruction(&mut self) {
        self.now += 1;
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.pad.size()
    }

    #[inline]
    pub fn resize(&mut self, bytes: u32) -> Result<(), Cause> {
        if bytes > self.capacity {
            return Err(Cause::new(format!("asked for {bytes} bytes of a scratchpad of {}", self.capacity)));
        }
        self.pad.resize(bytes as usize);
        self.spills.retain(|spill| self.pad.holds(spill.offset, spill.operand.shape()));
        Ok(())
    }

    #[inline(always)]
    pub fn spill(&mut self, offset: u32, operand: Operand) -> Result<(), Cause> {
        self.reach("spilled", offset, operand.shape())?;
        self.spills.push_back(Spill { seen_from: self.now + self.latency, offset, operand });
        Ok(())
    }

    #[inline(always)]
    pub fn fill(&mut self, offset: u32, shape: Shape, reader: Origin) -> Result<Operand, Cause> {
        self.reach("filled", offset, shape)?;
        Ok(self.pad.read(offset, shape, reader))
    }

    /// Checks the bounds, and lands the spills whose time has come.
    #[inline(always)]
    fn reach(&mut self, action: &str, offset: u32, shape: Shape) -> Result<(), Cause> {
        if !self.pad.holds(offset, shape) {
            return Err(self.out_of_bounds(action, offset, shape));
        }
        while let Some(spill) = self.spills.front().filter(|spill| spill.seen_from <= self.now) {
            self.pad.write(spill.offset, &spill.operand);
            self.spills.pop_front();
        }
        Ok(())
    }

    #[cold]
    fn out_of_bounds(&self, action: &str, offset: u32, shape: Shape) -> Cause {
        let size = self.size();
        Cause::new(format!("{action} {shape} at {offset}, past the {size} bytes that `scratchf` asked for,"))
    }

    #[inline]
    pub fn open(&mut self) -> ScratchpadMark {
        let waiting = self.waiting.len();
        while let Some(spill) = self.spills.pop_front() {
            if spill.seen_from <= self.now + 1 {
                self.pad.write(spill.offset, &spill.operand);
            } else {
                self.waiting.push(spill);
            }
        }
        ScratchpadMark { pad: self.pad.open(), waiting, now: self.now }
    }

    #[inline]
    pub fn close(&mut self, mark: ScratchpadMark) {
        self.spills.clear();
        if self.waiting.len() > mark.waiting {
            self.spills.extend(self.waiting.drain(mark.waiting..));
        }
        self.pad.close(mark.pad);
        self.now = mark.now;
    }
}
