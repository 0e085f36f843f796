//! Running one call on the simulator, by the member's own calling convention.

use std::sync::atomic::Ordering;

use millsim_host::Ending;
use millsim_machine::Reached;
use millsim_members::Operand;
use millsim_specializer::{Carrier, Carriers};

use super::packet::Packet;
use super::program::{self, Callable};
use super::{Machine, Memory};
use crate::{CallError, Message};

/// For `malloc`, `free` and flushing, which end in far fewer unless the program has damaged their state.
const HELPER_CYCLES: u64 = 100_000_000;

/// How long a call runs between two looks at the flag that interrupts it.
const UNWATCHED_CYCLES: u64 = 1 << 20;

/// What a call has left.
pub(super) struct Finished {
    belt: Vec<Operand>,
    window: u64,
    cycles: u64,
}

fn size(carrier: &Carrier) -> usize {
    carrier.shape.bytes() as usize
}

impl Machine {
    pub(super) fn limit(&self) -> u64 {
        self.run.max_cycles.unwrap_or(u64::MAX)
    }

    /// Gives the results, and the cycles.
    pub(super) fn run_packet(
        &mut self,
        address: u64,
        callable: &Callable,
        arguments: Packet,
    ) -> Result<(Packet, u64), CallError> {
        let carriers = Carriers::new(&callable.plan.signature(), &self.specializer.member().0);
        let own = carriers.own_bytes as usize;
        let (mut belt, mut window) = (Vec::new(), [vec![0; own], arguments.window].concat());
        let mut operands = &arguments.operands[..];
        for carrier in &carriers.arguments {
            let bytes;
            (bytes, operands) = operands.split_at(size(carrier));
            match carrier.offset {
                Some(offset) => window[offset..][..bytes.len()].copy_from_slice(bytes),
                None => belt.push(Operand::from_bytes(carrier.shape, bytes)),
            }
        }

        let finished = self.run_at(address, &belt, &window, self.limit())?;
        let on_belt = carriers.results.iter().filter(|carrier| carrier.offset.is_none());
        if !on_belt.map(|carrier| carrier.shape).eq(finished.belt.iter().map(Operand::shape)) {
            let text = format!("the function's results are not those of `{}`", callable.signature);
            return Err(CallError::Uncallable(Message::of(text)));
        }
        let memory = self.memory();
        let window = memory.read(finished.window, own + callable.plan.window_bytes as usize)?;
        let mut operands = Vec::new();
        for (index, carrier) in carriers.results.iter().enumerate() {
            let start = operands.len();
            operands.resize(start + size(carrier), 0);
            match carrier.offset {
                Some(offset) => operands[start..].copy_from_slice(&window[offset..][..size(carrier)]),
                None => finished.belt[index].write_bytes(&mut operands[start..]),
            }
        }
        Ok((Packet { operands, window: window[own..].to_vec() }, finished.cycles))
    }

    /// Runs a call to its end, and serves the host functions that it calls.
    pub(super) fn run_at(
        &mut self,
        address: u64,
        belt: &[Operand],
        window: &[u8],
        most_cycles: u64,
    ) -> Result<Finished, CallError> {
        let start = self.core.borrow_dependent().cycle();
        let begun = self.core.with_dependent_mut(|_, engine| engine.begin_at(address, belt, window));
        let (window, limit) = (begun.map_err(CallError::stopped)?, start.saturating_add(most_cycles));
        let slice = if self.interrupt.is_some() { UNWATCHED_CYCLES } else { u64::MAX };
        let mut pause = limit.min(start.saturating_add(slice));
        loop {
            let reached = self.core.with_dependent_mut(|_, engine| engine.run_to_mark(pause));
            if matches!(reached, Err(Ending::Limit)) && pause < limit {
                if self.interrupt.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed)) {
                    return Err(CallError::Interrupted);
                }
                pause = limit.min(pause.saturating_add(slice));
                continue;
            }
            if let Reached::Return(belt) = reached.map_err(CallError::stopped)? {
                return Ok(Finished { belt, window, cycles: self.core.borrow_dependent().cycle() - start });
            }
            self.serve()?;
            self.core.with_dependent_mut(|_, engine| engine.pass_mark()).map_err(CallError::stopped)?;
        }
    }

    fn serve(&mut self) -> Result<(), CallError> {
        let belt = self.core.borrow_dependent().belt();
        let words: Vec<u64> = belt.map_while(|operand| Some(operand.lane(0).ok()? as u64)).collect();
        match words[..] {
            [number, mailbox, window] if number < self.imports.len() as u64 => {
                let mut memory = Memory { core: &mut self.core, program: &self.program };
                self.imports[number as usize].serve(&mut memory, mailbox, window)
            }
            _ => Err(CallError::Uncallable(Message::of(format!(
                "`{}` is the machine's own",
                program::ASK_HOST
            )))),
        }
    }

    /// Calls a function of `support.gen`, and gives its result or 0.
    pub(super) fn help(&mut self, name: &str, arguments: &[u64]) -> Result<u64, CallError> {
        let belt: Vec<Operand> = arguments.iter().copied().map(Operand::pointer).collect();
        let finished = self.run_at(self.program.helper(name), &belt, &[], HELPER_CYCLES)?;
        Ok(finished.belt.first().map_or(0, |result| result.bits() as u64))
    }

    pub(super) fn flush(&mut self) {
        // If the program has damaged its streams, how the call itself ended says more.
        _ = self.help(program::FLUSH, &[]);
    }
}
