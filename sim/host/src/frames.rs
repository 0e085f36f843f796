//! Data frames and argument windows, and what calls and returns do to them.

use std::ops::Range;

use millsim_members::bundle::BaseRegister;
use millsim_members::space::{STACK_ALIGNMENT, Segment, Turf};

use crate::{Cause, Host, Portal};

/// The host's part of a frame. An engine keeps it, and hands it to [`Host::leave`] when the frame ends.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    serial: u64,
    /// These three are 0, which is a bad address, when there is nothing for them to point to.
    fp: u64,
    inp: u64,
    outp: u64,
    /// Where the turf's two stacks ended at the call.
    stack_mark: u64,
    window_mark: u64,
    /// The end of what `stackf` made; `dealloca` stops there.
    fixed_end: u64,
    /// The caller's turf, if the call went through a portal.
    came_from: Option<Turf>,
}

impl Frame {
    /// What `rd(frame)` drops. It rises from caller to callee, and is never 0 and never used again.
    #[inline]
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// Whether a portal call made this frame, so that `unwind` must not discard it.
    #[inline]
    pub fn crossed_portal(&self) -> bool {
        self.came_from.is_some()
    }

    /// A frame that waits for this one, and has neither a data frame nor a window.
    #[inline]
    pub fn empty_beneath(&self, serial: u64, inp: u64) -> Self {
        Self { serial, inp, fp: 0, outp: 0, fixed_end: self.stack_mark, came_from: None, ..*self }
    }

    /// Whether `alloca` has given it bytes, though `stackf` has not.
    pub fn has_only_alloca(&self, sp: u64) -> bool {
        self.fp == 0 && sp != self.stack_mark
    }
}

impl Host {
    /// A frame that has no caller.
    #[inline]
    pub fn first_frame(&mut self) -> Frame {
        self.frames_made += 1;
        self.empty_frame(self.frames_made, 0)
    }

    /// While no frame is live: a first frame that is given a window with these bytes, in place of any earlier
    /// such window. Also gives what the earlier one had beyond the new one.
    pub fn first_frame_with(&mut self, window: &[u8]) -> Result<(Frame, Range<u64>), Cause> {
        let old = self.lower(Segment::Windows, self.turf().base(Segment::Windows));
        let new = self.raise(Segment::Windows, window.len() as u64)?;
        self.memory.write(new.start, window);
        let inp = if window.is_empty() { 0 } else { new.start };
        Ok((Frame { inp, ..self.first_frame() }, new.end..old.end))
    }

    /// The newest frame, if it has its number already, and has neither a data frame nor a window.
    #[inline]
    pub fn empty_frame(&self, serial: u64, inp: u64) -> Frame {
        let stack_mark = self.sp();
        Frame {
            serial,
            fp: 0,
            inp,
            outp: 0,
            stack_mark,
            window_mark: self.memory.end(self.turf(), Segment::Windows),
            fixed_end: stack_mark,
            came_from: None,
        }
    }

    /// The callee's frame for an ordinary call.
    #[inline]
    pub fn call(&mut self, caller: &Frame) -> Frame {
        Frame { inp: caller.outp, ..self.first_frame() }
    }

    /// Switches turf, and gives the callee's frame, above whatever frames that turf already has.
    pub fn call_portal(&mut self, caller: &Frame, portal: Portal) -> Result<Frame, Cause> {
        let came_from = Some(self.turf());
        self.lend(caller, self.frames_made + 1, portal.turf)?;
        self.switch_to(portal.turf);
        Ok(Frame { came_from, ..self.call(caller) })
    }

    /// Ends the newest frame, for a return or an unwind. Gives the bytes that its data frame had.
    #[inline]
    pub fn leave(&mut self, frame: &Frame) -> Range<u64> {
        let data = self.lower(Segment::Stack, frame.stack_mark);
        if frame.outp != 0 {
            self.lower(Segment::Windows, frame.window_mark);
        }
        self.protection.forget_passes(frame.serial);
        if let Some(turf) = frame.came_from {
            self.protection.end_call(frame.serial);
            self.switch_to(turf);
        }
        data
    }

    #[inline]
    pub fn base(&self, frame: &Frame, register: BaseRegister) -> u64 {
        match register {
            BaseRegister::Fp => frame.fp,
            BaseRegister::Dp => self.turf().base(Segment::Data),
            BaseRegister::Inp => frame.inp,
            BaseRegister::Outp => frame.outp,
        }
    }

    /// The end of the newest data frame.
    #[inline]
    pub fn sp(&self) -> u64 {
        self.memory.end(self.turf(), Segment::Stack)
    }

    /// Gives the newest frame a zeroed data frame, in place of any that it had.
    #[inline]
    pub fn stackf(&mut self, frame: &mut Frame, bytes: u32) -> Result<Range<u64>, Cause> {
        self.lower(Segment::Stack, frame.stack_mark);
        let made = self.raise(Segment::Stack, bytes.into())?;
        (frame.fp, frame.fixed_end) = (made.start, made.end);
        Ok(made)
    }

    /// Adds zeroed bytes to the newest data frame.
    pub fn alloca(&mut self, bytes: u64) -> Result<Range<u64>, Cause> {
        self.raise(Segment::Stack, bytes)
    }

    /// Cuts the data frame back to `top`, an earlier `sp`, and gives the bytes that went.
    pub fn dealloca(&mut self, frame: &Frame, top: u64) -> Result<Range<u64>, Cause> {
        if !(frame.fixed_end..=self.sp()).contains(&top) || !top.is_multiple_of(STACK_ALIGNMENT.into()) {
            return Err(Cause::new(format!("cut the data frame back to {top:#x} (where no `alloca` began)")));
        }
        Ok(self.lower(Segment::Stack, top))
    }

    /// Gives the newest frame a zeroed window in place of any that it had; none, if `bytes` is 0.
    #[inline]
    pub fn args(&mut self, frame: &mut Frame, bytes: u32) -> Result<Range<u64>, Cause> {
        self.lower(Segment::Windows, frame.window_mark);
        frame.outp = 0;
        let made = self.raise(Segment::Windows, bytes.into())?;
        if bytes != 0 {
            frame.outp = made.start;
        }
        Ok(made)
    }

    /// The newest frame's window, or `0..0`.
    pub fn window(&self, frame: &Frame) -> Range<u64> {
        if frame.outp == 0 { 0..0 } else { frame.outp..self.memory.end(self.turf(), Segment::Windows) }
    }

    #[inline]
    fn raise(&mut self, segment: Segment, bytes: u64) -> Result<Range<u64>, Cause> {
        let turf = self.turf();
        let start = self.memory.end(turf, segment);
        if bytes > self.memory.claimed(turf, segment) - start {
            self.claim_stack(segment, bytes)?;
        }
        let end = start + bytes.next_multiple_of(STACK_ALIGNMENT.into());
        self.memory.set_open_end(turf, segment, end);
        self.memory.zero(start..end);
        Ok(start..end)
    }

    #[inline]
    fn lower(&mut self, segment: Segment, mark: u64) -> Range<u64> {
        let end = self.memory.end(self.turf(), segment);
        if end != mark {
            self.memory.set_open_end(self.turf(), segment, mark);
            self.protection.release(mark..end);
        }
        mark..end
    }
}
