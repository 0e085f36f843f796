//! What calls, returns, loops and `unwind` do to the machine's state, and what they give the spiller.

use millsim_host::{Cause, Frame, Portal};
use millsim_members::{BeltPosition, Operand, Origin};

use super::footprint::SHALLOW;
use super::{Position, Stepper};
use crate::code::Code;
use crate::state::{BeltMark, FlightMark, PadMark, ScratchpadMark};
use crate::timing::{Saved, size};

/// A belt that waits, with what it has in flight.
#[derive(Clone, Copy)]
pub struct Outer {
    pub(super) belt: BeltMark,
    pub(super) flight: FlightMark,
    saved: Saved,
    /// What its vectors take beside their places in the stacks, unless it is shallow.
    vector_bytes: u32,
}

/// A frame that waits for a return.
#[derive(Clone, Copy)]
pub struct Caller {
    pub(super) outer: Outer,
    pub(super) frame: Frame,
    pub(super) scratchpad: ScratchpadMark,
    pub(super) extended: PadMark,
    /// How many loops were open, in all frames.
    pub(super) loops: u32,
    pub(super) site: Position,
    /// Which of that instruction's calls it waits in.
    pub(super) call: u32,
}

impl Stepper {
    /// Hands the spiller the newest belt and what is in flight, with `more`.
    #[inline]
    fn save(&mut self, more: Saved) -> Result<Saved, Cause> {
        let belt: u64 = self.belt.operands().iter().map(|operand| size::operand(operand.shape())).sum();
        let flight: u64 = self.flight.shapes().map(|shape| shape.map_or(size::STATION, size::operand)).sum();
        let saved = Saved { moved: size::LINK + belt + flight + more.moved, ..more };
        self.timing.save(saved)?;
        if self.is_deep() {
            self.check_footprint()?;
        }
        Ok(saved)
    }

    #[inline]
    fn is_deep(&self) -> bool {
        self.callers.len() + self.loops.len() > SHALLOW
    }

    #[inline]
    fn open_belt(&mut self, list: &[BeltPosition], saved: Saved) -> Outer {
        let vector_bytes = if self.is_deep() { self.vector_bytes() as u32 } else { 0 };
        self.waiting_vector_bytes += u64::from(vector_bytes);
        Outer { belt: self.belt.open(list, self.op), flight: self.flight.open(), saved, vector_bytes }
    }

    #[inline]
    fn restore(&mut self, outer: &Outer, list: &[BeltPosition]) {
        self.timing.restore(outer.saved);
        self.belt.close(outer.belt, list, self.op);
        if self.flight.close(outer.flight) {
            self.reissue_loads();
        }
    }

    #[inline]
    pub(super) fn push_frame(
        &mut self,
        site: Position,
        call: u32,
        arguments: &[BeltPosition],
        portal: Option<Portal>,
    ) -> Result<(), Cause> {
        let saved = self.save(Saved { moved: self.scratchpad.size(), held: self.extended.size() })?;
        let frame = match portal {
            Some(portal) => self.host.call_portal(&self.frame, portal)?,
            None => self.host.call(&self.frame),
        };
        self.suspend(site, call, arguments, saved, frame);
        Ok(())
    }

    /// Makes the newest frame wait for a callee. The spiller has had its state.
    #[inline]
    pub fn suspend(
        &mut self,
        site: Position,
        call: u32,
        arguments: &[BeltPosition],
        saved: Saved,
        frame: Frame,
    ) {
        let caller = Caller {
            outer: self.open_belt(arguments, saved),
            frame: std::mem::replace(&mut self.frame, frame),
            scratchpad: self.scratchpad.open(),
            extended: self.extended.open(),
            loops: self.loops.len() as u32,
            site,
            call,
        };
        self.callers.push(caller);
        self.read_registers();
    }

    /// Where the newest frame returns to: an instruction, and one of its calls.
    #[inline]
    pub(super) fn call_site(&self) -> Option<(Position, u32)> {
        self.callers.last().map(|caller| (caller.site, caller.call))
    }

    /// Returns from a frame that has a caller.
    #[inline]
    pub(super) fn pop_frame(&mut self, results: &[BeltPosition]) {
        self.discard_loops();
        if let Some(outer) = self.end_frame() {
            self.restore(&outer, results);
        }
    }

    /// Gives up the newest frame's window and data frame.
    #[inline]
    pub fn release_frame(&mut self) {
        self.timing.release(self.host.window(&self.frame));
        self.timing.release(self.host.leave(&self.frame));
    }

    /// Ends all of the newest frame but its belts, and gives its caller's belt.
    #[inline]
    fn end_frame(&mut self) -> Option<Outer> {
        self.release_frame();
        let caller = self.callers.pop()?;
        self.frame = caller.frame;
        self.waiting_vector_bytes -= u64::from(caller.outer.vector_bytes);
        self.scratchpad.close(caller.scratchpad);
        self.extended.close(caller.extended);
        self.read_registers();
        Some(caller.outer)
    }

    pub(super) fn push_loop(&mut self, list: &[BeltPosition]) -> Result<(), Cause> {
        let saved = self.save(Saved::default())?;
        let outer = self.open_belt(list, saved);
        self.loops.push(outer);
        Ok(())
    }

    /// The belt that waits for the newest frame's innermost loop.
    #[inline]
    fn take_loop(&mut self) -> Option<Outer> {
        let of_callers = self.callers.last().map_or(0, |caller| caller.loops as usize);
        let outer = if self.loops.len() > of_callers { self.loops.pop() } else { None }?;
        self.waiting_vector_bytes -= u64::from(outer.vector_bytes);
        Some(outer)
    }

    pub(super) fn pop_loop(&mut self, list: &[BeltPosition]) -> Result<(), Cause> {
        let outer = self.take_loop().ok_or_else(|| Cause::new("ran `leave` outside any `inner`"))?;
        self.restore(&outer, list);
        self.belt.tidy();
        Ok(())
    }

    /// Ends the newest frame's loops, but leaves the newest belt for a list to be read from. Gives the mark of
    /// the frame's own belt, if it had loops.
    #[inline]
    fn discard_loops(&mut self) -> Option<BeltMark> {
        let mut own = None;
        while let Some(outer) = self.take_loop() {
            self.timing.discard(outer.saved);
            self.flight.close(outer.flight);
            own = Some(outer.belt);
        }
        own
    }

    pub(super) fn unwind(&mut self, serial: u64, value: Operand) -> Result<(), Cause> {
        let frames =
            std::iter::once(&self.frame).chain(self.callers.iter().rev().map(|caller| &caller.frame));
        let mut frames = frames.take_while(|frame| frame.serial() >= serial);
        let crosses = frames.clone().any(|frame| frame.serial() > serial && frame.crossed_portal());
        if !frames.any(|frame| frame.serial() == serial) {
            return Err(Cause::new(format!("unwound to frame {serial} (which is not live)")));
        }
        if crosses {
            return Err(Cause::new(format!("unwound across a portal, to frame {serial}")));
        }
        let mut own = self.discard_loops();
        while self.frame.serial() != serial
            && let Some(outer) = self.end_frame()
        {
            // Only the frame that goes on needs its state back.
            if self.frame.serial() == serial {
                self.timing.restore(outer.saved);
            } else {
                self.timing.discard(outer.saved);
            }
            self.flight.close(outer.flight);
            own = self.discard_loops().or(Some(outer.belt));
        }
        if let Some(mark) = own {
            self.belt.close(mark, &[], self.op);
        }
        self.flight.clear();
        self.belt.clear();
        self.belt.drop(value);
        self.belt.end_phase();
        Ok(())
    }

    /// Ends the frames of the last call from outside, however it stopped, and makes a new first frame.
    pub fn abandon(&mut self) {
        while self.end_frame().is_some() {}
        self.loops.clear();
        self.waiting_vector_bytes = 0;
        self.frame = self.host.first_frame();
    }

    /// The op that ran last, then each call that waits, nearest first.
    pub fn stack<'a>(&'a self, code: &'a Code) -> impl Iterator<Item = Origin> + 'a {
        let calls = self.callers.iter().rev().filter_map(|Caller { site, call, .. }| {
            Some(code.ebb(site.ebb).ok()?.instructions[site.instruction as usize].calls[*call as usize].0)
        });
        [self.op].into_iter().chain(calls)
    }
}
