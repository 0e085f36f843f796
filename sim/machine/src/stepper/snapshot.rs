//! Copies of a stepper, to go back to.

use millsim_host::HostSnapshot;

use super::Stepper;
use super::watch::Watch;

impl<H> Stepper<H> {
    fn copy_with<G>(&self, host: G, watch: Watch) -> Stepper<G> {
        Stepper {
            host,
            watch,
            timing: self.timing.clone(),
            belt: self.belt.clone(),
            flight: self.flight.clone(),
            scratchpad: self.scratchpad.clone(),
            extended: self.extended.clone(),
            frame: self.frame,
            registers: self.registers,
            callers: self.callers.clone(),
            loops: self.loops.clone(),
            waiting_vector_bytes: self.waiting_vector_bytes,
            stopped_at: self.stopped_at,
            stage: self.stage,
            midway: self.midway,
            arrived_in: self.arrived_in.clone(),
            op: self.op,
            instructions: self.instructions,
            ops: self.ops,
            filled_slots: self.filled_slots,
            keep_alive: self.keep_alive,
        }
    }
}

impl Stepper {
    pub fn snapshot(&mut self) -> Stepper<HostSnapshot> {
        // A shortcut lets stores go to a page without marking it, and now no page is marked.
        self.timing.clear_shortcuts();
        let host = self.host.snapshot();
        self.copy_with(host, Watch::default())
    }

    pub fn go_to(&mut self, snapshot: &Stepper<HostSnapshot>) {
        self.host.restore(&snapshot.host);
        *self = snapshot.copy_with(std::mem::take(&mut self.host), std::mem::take(&mut self.watch));
    }
}

impl Stepper<HostSnapshot> {
    /// Roughly, and without the pages of memory.
    pub fn bytes(&self) -> usize {
        let pads = self.scratchpad.pad.footprint() + self.extended.footprint();
        let frames = size_of_val(self.callers.as_slice()) + self.belt.footprint() + pads;
        size_of::<Self>() + self.host.own_bytes() + self.timing.footprint() + frames
    }
}
