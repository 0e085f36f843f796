//! The call and transfer phases, and what each exit costs.

use millsim_host::{Cause, Stop};
use millsim_members::{BeltPosition, Operand, Service, Shape};
use smallvec::SmallVec;

use super::{Next, Position, Stepper};
use crate::code::{Action, Call, Callee, Code, Ebb, Instruction, Target};
use crate::story;
use crate::timing::{Arrival, Exit, ExitKind, Lines, RegionKey, Stall};

impl Stepper {
    /// Runs calls until one enters its callee.
    #[inline(never)]
    pub(super) fn call_phase<'code>(
        &mut self,
        code: &'code Code,
        instruction: &Instruction,
        at: Position,
        calls_done: u32,
    ) -> Result<Option<&'code Ebb>, Stop> {
        for index in calls_done..instruction.calls.len() as u32 {
            if let Some(callee) = self.run_call(code, instruction, at, index)? {
                return Ok(Some(callee));
            }
        }
        Ok(None)
    }

    /// Gives the callee, if the call enters one.
    #[inline(always)]
    pub(super) fn run_call<'code>(
        &mut self,
        code: &'code Code,
        instruction: &Instruction,
        at: Position,
        index: u32,
    ) -> Result<Option<&'code Ebb>, Stop> {
        let (origin, call) = &instruction.calls[index as usize];
        self.op = *origin;
        if let Some((guard, shapes)) = &call.guard
            && !self.allows(Some(*guard), "predicated a call on")?
        {
            shapes.iter().rev().for_each(|&shape| self.belt.drop(Operand::none(shape, *origin)));
        } else {
            match call.callee {
                Callee::Host(service) => self.outcall(service, &call.arguments)?,
                Callee::Code(target) => {
                    return Ok(Some(self.call(code, instruction, at, index, call, target)?));
                }
            }
        }
        self.belt.end_phase();
        Ok(None)
    }

    fn outcall(&mut self, service: Service, arguments: &[BeltPosition]) -> Result<(), Stop> {
        let arguments: SmallVec<[Operand; 3]> =
            arguments.iter().map(|&position| self.belt.copy(position, self.op)).collect();
        let reply = self.host.outcall(service, &arguments, self.timing.clock.now())?;
        self.timing.host_wrote(reply.written);
        self.belt.drop(reply.result);
        Ok(())
    }

    #[inline]
    fn call<'code>(
        &mut self,
        code: &'code Code,
        instruction: &Instruction,
        at: Position,
        index: u32,
        call: &Call,
        target: Target,
    ) -> Result<&'code Ebb, Cause> {
        let (callee, portal) = match target {
            Target::Ebb(index) => (code.ebb(index)?, None),
            _ => {
                let address = self.target_address(target, "called")?;
                let portal = self.host.portal(address);
                if portal.is_some() {
                    self.timing.protect(Some(RegionKey::Portal(self.host.turf(), address)));
                }
                (code.ebb_at(portal.map_or(address, |portal| portal.entry), "called")?, portal)
            }
        };
        self.push_frame(at, index, &call.arguments, portal)?;
        let kind = if portal.is_some() { ExitKind::Unpredictable } else { ExitKind::Call };
        self.enter(callee, kind, instruction, at);
        Ok(callee)
    }

    /// The lowest slot that is taken wins, and later ones are not looked at.
    #[inline(always)]
    pub(super) fn transfer_phase<'code>(
        &mut self,
        code: &'code Code,
        instruction: &Instruction,
        at: Position,
    ) -> Result<Next<'code>, Cause> {
        for (origin, transfer) in &instruction.transfers {
            self.op = *origin;
            if !self.allows(transfer.guard, "branched on")? {
                continue;
            }
            let Action::Branch(target, list) = &transfer.action else {
                return self.change_belt(code, &transfer.action, instruction, at);
            };
            let target = self.target(code, *target)?;
            if let Some(list) = list {
                self.belt.replace(list, *origin);
            }
            self.belt.tidy();
            self.enter(target, ExitKind::Branch, instruction, at);
            return Ok(Next::Enter(target));
        }
        Ok(Next::Stay)
    }

    /// The transfers that go to another frame or loop.
    #[inline(never)]
    fn change_belt<'code>(
        &mut self,
        code: &'code Code,
        action: &Action,
        instruction: &Instruction,
        at: Position,
    ) -> Result<Next<'code>, Cause> {
        let (target, kind) = match *action {
            Action::Branch(..) => unreachable!("`transfer_phase` runs branches itself"),
            Action::Trap => return Err(story::trap(code, self.op)),
            Action::Return(ref list) => return self.return_to_caller(code, list, instruction, at),
            Action::Inner(target, ref list) => {
                let target = self.target(code, target)?;
                self.push_loop(list)?;
                (target, ExitKind::Branch)
            }
            Action::Leave(target, ref list) => {
                let target = self.target(code, target)?;
                self.pop_loop(list)?;
                (target, ExitKind::Branch)
            }
            Action::Unwind { frame, target, value } => {
                let serial = self.pointer(frame, "unwound to")?;
                let target = self.target(code, Target::Belt(target))?;
                self.unwind(serial, self.belt.copy(value, self.op))?;
                (target, ExitKind::Unpredictable)
            }
        };
        self.enter(target, kind, instruction, at);
        Ok(Next::Enter(target))
    }

    #[inline]
    fn return_to_caller<'code>(
        &mut self,
        code: &'code Code,
        results: &[BeltPosition],
        instruction: &Instruction,
        at: Position,
    ) -> Result<Next<'code>, Cause> {
        let Some((site, index)) = self.call_site() else {
            self.belt.replace(results, self.op);
            return Ok(Next::Finish);
        };
        let caller = code.ebb(site.ebb)?;
        let calling = &caller.instructions[site.instruction as usize];
        let (_, call) = &calling.calls[index as usize];
        if results.len() != call.results {
            let (returned, expected) = (results.len(), call.results);
            let plural = if returned == 1 { "" } else { "s" };
            return Err(Cause::new(format!(
                "returned {returned} result{plural} to a call that expects {expected}"
            )));
        }
        let kind = if self.frame.crossed_portal() { ExitKind::Unpredictable } else { ExitKind::Return };
        self.pop_frame(results);
        self.exit(
            Exit { kind, instruction: at.instruction, target: 0 },
            instruction,
            call.return_point,
            &call.lines,
        );
        self.resume_after(calling, call);
        Ok(Next::Return(caller, site.instruction, index + 1))
    }

    /// What a return costs its caller.
    #[inline]
    pub fn resume_after(&mut self, calling: &Instruction, call: &Call) {
        self.timing.fetch(&call.lines);
        if calling.goes_on_after_calls() {
            self.timing.clock.wait(1, Stall::Resume);
        }
    }

    #[inline(always)]
    fn target<'code>(&self, code: &'code Code, target: Target) -> Result<&'code Ebb, Cause> {
        match target {
            Target::Ebb(index) => code.ebb(index),
            _ => code.ebb_at(self.target_address(target, "branched to")?, "branched to"),
        }
    }

    fn target_address(&self, target: Target, action: &str) -> Result<u64, Cause> {
        match target {
            Target::Ebb(_) => unreachable!("an EBB that is known needs no address"),
            Target::Address(address) => Ok(address),
            Target::Belt(position) => self.pointer(position, action),
        }
    }

    fn pointer(&self, position: BeltPosition, action: &str) -> Result<u64, Cause> {
        let [address] = self.words([position], action)?;
        match self.belt.get(position).shape() {
            Shape::POINTER => Ok(address),
            shape => Err(Cause::new(format!("{action} an operand of the shape {shape} (not d)"))),
        }
    }

    #[inline(always)]
    fn enter(&mut self, target: &Ebb, kind: ExitKind, leaving: &Instruction, at: Position) {
        let exit = Exit { kind, instruction: at.instruction, target: target.address };
        self.exit(exit, leaving, Arrival::entry(target.address), &target.instructions[0].lines);
    }

    #[inline(always)]
    fn exit(&mut self, exit: Exit, leaving: &Instruction, next: Arrival, next_lines: &Lines) {
        let (first, last) = (&self.arrived_in, &leaving.lines);
        self.timing.exit(exit, next, || first.through(last));
        self.arrived_in = next_lines.clone();
    }
}
