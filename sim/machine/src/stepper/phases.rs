//! The reader, op, pick and writer phases.

use millsim_host::Cause;
use millsim_members::bundle::{Guard, Register};
use millsim_members::{BeltPosition, Nar, Operand, Origin, Shape, Width};

use super::Stepper;
use super::memory::retire_load;
use crate::code::{Code, Flow, Instruction, Reader, Writer};
use crate::state::{Belt, Kind, is_shapeless};
use crate::timing::Clock;

impl Stepper {
    #[inline(always)]
    pub(super) fn reader_phase(&mut self, instruction: &Instruction) -> Result<(), Cause> {
        for &(origin, ref op) in &instruction.readers {
            match *op {
                Reader::Constant(ref operand) => self.belt.next_drop().clone_from(operand),
                Reader::Register(register) => self.belt.drop(Operand::pointer(self.register(register))),
                Reader::Fill { offset, shape } => {
                    self.op = origin;
                    self.keep_alive.fill += 1;
                    self.scratchpad.fill(offset, shape, origin, &mut self.belt)?;
                }
            }
        }
        self.belt.end_phase();
        Ok(())
    }

    fn register(&self, register: Register) -> u64 {
        match register {
            Register::Sp => self.host.sp(),
            Register::Frame => self.frame.serial(),
            Register::Cycle => self.timing.clock.now(),
            Register::Turf => self.host.turf().0.into(),
        }
    }

    /// Begins the op phase. `observe` is called after each op has issued.
    #[inline(always)]
    pub(super) fn issue_ops(
        &mut self,
        code: &Code,
        instruction: &Instruction,
        mut observe: impl FnMut(&Self, Origin),
    ) -> Result<(), Cause> {
        for op in &instruction.computes {
            self.compute(code, op)?;
            observe(self, op.origin);
        }
        if !instruction.flow.is_empty() {
            self.flow_ops(code, instruction, observe)?;
        }
        Ok(())
    }

    /// Ends the op phase. `retired` is called after each load has retired.
    #[inline(always)]
    pub(super) fn drop_results(
        &mut self,
        instruction: &Instruction,
        mut retired: impl FnMut(&Clock, Origin),
    ) -> Result<(), Cause> {
        while let Some(pending) = self.flight.take_due() {
            let result = self.belt.next_drop();
            match pending.kind {
                Kind::Result | Kind::Exfill => result.clone_from(&pending.operand),
                Kind::Load => {
                    retire_load(&pending.station, &mut self.host, &mut self.timing, result);
                    retired(&self.timing.clock, pending.station.origin);
                }
            }
        }
        for (origin, shapes) in &instruction.steady {
            self.make_up(shapes, *origin)?;
        }
        self.belt.end_phase();
        Ok(())
    }

    /// Where to write a result. The shortest latency drops first and ops run in the order of ties, so a
    /// result of latency 1 can drop at once, unless an earlier one had to wait for the end of the phase.
    #[inline(always)]
    pub(super) fn result(&mut self, latency: u32) -> &mut Operand {
        if latency == 1 && !self.flight.has_immediate() {
            self.belt.next_drop()
        } else {
            &mut self.flight.issue(latency, Kind::Result).operand
        }
    }

    #[inline(always)]
    fn flow_ops(
        &mut self,
        code: &Code,
        instruction: &Instruction,
        mut observe: impl FnMut(&Self, Origin),
    ) -> Result<(), Cause> {
        let mut registers_moved = false;
        for &(origin, ref op) in &instruction.flow {
            self.op = origin;
            match *op {
                Flow::Load { shape, ref address, deferral } => self.issue_load(shape, address, deferral)?,
                Flow::Lea(ref address) => {
                    let address = self.address(address)?.map(u128::from);
                    self.result(code.member().latency.lea).set_lane(Width::D, address);
                }
                _ => {
                    registers_moved |= matches!(op, Flow::Stackf(_) | Flow::Args(_));
                    self.other_flow_op(code, op)?;
                }
            }
            observe(self, origin);
        }
        if registers_moved {
            self.read_registers();
        }
        Ok(())
    }

    fn other_flow_op(&mut self, code: &Code, op: &Flow) -> Result<(), Cause> {
        let latency = &code.member().latency;
        match *op {
            Flow::Load { .. } | Flow::Lea(_) => unreachable!("`flow_ops` runs loads and `lea` itself"),
            Flow::Pickup(tag) => {
                let station = self.flight.take_tagged(tag, "picked up")?;
                self.flight.issue(1, Kind::Load).station = station;
            }
            Flow::Exfill { offset, shape } => {
                self.keep_alive.exfill += 1;
                self.flight.hold_station()?;
                let result = &mut self.flight.issue(latency.d1, Kind::Exfill).operand;
                self.extended.read(offset, shape, self.op, result);
            }
            Flow::Stackf(bytes) => self.stackf(bytes)?,
            Flow::Alloca(bytes) => {
                let start = self.alloca(bytes)?;
                *self.result(latency.lea) = start;
            }
            Flow::Dealloca(top) => self.dealloca(top)?,
            Flow::Args(bytes) => self.args(bytes)?,
            Flow::Scratchf(bytes) => self.scratchpad.resize(bytes)?,
            Flow::Pass { rights, start, bytes } => {
                let [start, bytes] = self.words([start, bytes], "gave `pass`")?;
                self.host.pass(&self.frame, rights, start, bytes)?;
            }
            Flow::Grant { rights, turf, start, bytes } => {
                let [turf, start, bytes] = self.words([turf, start, bytes], "gave `grant`")?;
                self.host.grant(rights, turf, start, bytes)?;
            }
            Flow::Revoke { turf, start, bytes } => {
                let [turf, start, bytes] = self.words([turf, start, bytes], "gave `revoke`")?;
                self.host.revoke(turf, start, bytes)?;
            }
        }
        Ok(())
    }

    /// `retire`: the results that are missing are the longest latencies, which drop last.
    fn make_up(&mut self, steady: &[Shape], origin: Origin) -> Result<(), Cause> {
        let dropped = self.belt.dropped();
        let agrees =
            |(operand, &shape): (&Operand, &Shape)| operand.shape() == shape || is_shapeless(operand);
        if dropped.len() > steady.len() || !dropped.iter().zip(steady).all(agrees) {
            self.op = origin;
            let shapes: Vec<Shape> = dropped.iter().map(Operand::shape).collect();
            return Err(Cause::new(format!("dropped {shapes:?} where `retire` states {steady:?}")));
        }
        for &shape in &steady[dropped.len()..] {
            self.belt.drop(Operand::none(shape, origin));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn pick_phase(&mut self, instruction: &Instruction) -> Result<(), Cause> {
        if !instruction.picks.is_empty() {
            for (origin, op) in &instruction.picks {
                self.pick(op, *origin)?;
            }
            self.belt.end_phase();
        }
        Ok(())
    }

    /// `stored` is called after each store.
    #[inline(always)]
    pub(super) fn writer_phase(
        &mut self,
        instruction: &Instruction,
        mut stored: impl FnMut(&Clock, Origin),
    ) -> Result<(), Cause> {
        for &(origin, ref op) in &instruction.writers {
            self.op = origin;
            match *op {
                Writer::Spill { value, offset } => {
                    self.keep_alive.spill += 1;
                    match self.belt.get(value) {
                        operand if operand.nar().is_none() => self.scratchpad.spill(offset, operand)?,
                        _ => self.scratchpad.spill(offset, &to_spill(&self.belt, value, origin))?,
                    }
                }
                Writer::Store { guard, ref address, value } => {
                    if self.allows(guard, "predicated a store on")? {
                        self.store(address, value)?;
                        stored(&self.timing.clock, origin);
                    }
                }
                Writer::Exspill { value, offset } => {
                    self.keep_alive.exspill += 1;
                    self.exspill(offset, value)?;
                }
                Writer::Refuse(tag) => {
                    self.flight.take_tagged(tag, "refused")?;
                    self.flight.free_station();
                }
                Writer::Rescue(ref kept) => {
                    self.keep_alive.rescue += 1;
                    self.belt.replace(kept, origin);
                }
            }
        }
        Ok(())
    }

    fn exspill(&mut self, offset: u32, value: BeltPosition) -> Result<(), Cause> {
        let operand = &to_spill(&self.belt, value, self.op);
        if !self.extended.holds(offset, operand.shape()) {
            let size = u64::from(offset) + u64::from(operand.shape().bytes());
            self.timing.spiller_has_room(size)?;
            self.extended.resize(size as usize);
        }
        self.extended.write(offset, operand);
        Ok(())
    }

    /// Whether an op with this predicate acts. `action` reads on into "a NaR".
    #[inline(always)]
    pub(super) fn allows(&self, guard: Option<Guard<BeltPosition>>, action: &str) -> Result<bool, Cause> {
        let Some(Guard { sense, predicate }) = guard else { return Ok(true) };
        let predicate = self.belt.get(predicate);
        if predicate.is_scalar_value() {
            Ok(sense.holds(predicate.bits()))
        } else if predicate.shape().is_scalar() && predicate.nar().is_some_and(Nar::is_none) {
            Ok(false)
        } else {
            Err(self.unrealizable(predicate, action))
        }
    }

    /// Realizes sizes, addresses or numbers, for an op that cannot do nothing; so a None faults too.
    pub(super) fn words<const N: usize>(
        &self,
        positions: [BeltPosition; N],
        action: &str,
    ) -> Result<[u64; N], Cause> {
        let operands = positions.map(|position| self.belt.get(position));
        match operands.iter().find(|operand| !operand.is_scalar_value()) {
            Some(operand) => Err(self.unrealizable(operand, action)),
            None => Ok(operands.map(|operand| operand.bits().try_into().unwrap_or(u64::MAX))),
        }
    }

    #[cold]
    fn unrealizable(&self, operand: &Operand, action: &str) -> Cause {
        match operand.nar() {
            Some(nar) if operand.shape().is_scalar() => Cause::nar(action, nar),
            _ => Cause::new(format!("{action} a vector ({})", operand.shape())),
        }
    }
}

/// An operand with no shape of its own takes the fewest bytes.
fn to_spill(belt: &Belt, value: BeltPosition, op: Origin) -> Operand {
    let operand = belt.copy(value, op);
    if is_shapeless(&operand) { Operand::from_lane(Width::B, operand.lane(0)) } else { operand }
}
