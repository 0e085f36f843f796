//! The stepping engine: one instruction at a time, one phase after another.

mod compute;
mod control;
mod footprint;
mod frames;
mod inspect;
mod listener;
mod memory;
mod observed;
mod phases;
mod snapshot;
mod watch;

use millsim_host::{Cause, Frame, Host, Stop};
use millsim_members::bundle::BaseRegister;
use millsim_members::ops::SlotKind;
use millsim_members::{Image, Member, Operand, Origin};

use self::frames::{Caller, Outer};
pub use self::listener::Listener;
#[cfg(feature = "jit")]
pub use self::memory::{admit_lanes, request, runs};
pub use self::observed::Part;
pub use self::watch::{Watch, contents};
use crate::code::{Code, Ebb, EbbIndex, Instruction, NO_OP};
use crate::counters::{Counters, KeepAlive, Slots};
use crate::state::{Belt, Flight, Pad, Scratchpad};
use crate::timing::{Arrival, Clock, Lines, Timing};

/// An instruction of the image.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub ebb: EbbIndex,
    pub instruction: u32,
}

/// How far an instruction has got. The compiled engine can hand a run over at each of these.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(not(feature = "jit"), expect(dead_code))]
pub enum Stage {
    #[default]
    Issue,
    /// Its op phase is over, and so many of its calls.
    Calls(u32),
    Transfers,
}

/// Why the stepper stopped with the run in good order.
pub enum Pause {
    /// The call from outside returned these.
    Returned(Vec<Operand>),
    /// At an EBB's entry, as it was asked to.
    Entry,
}

/// Where control goes after the phases that can move it.
enum Next<'code> {
    Stay,
    Enter(&'code Ebb),
    /// Back into an instruction of an EBB, of which so many calls are done.
    Return(&'code Ebb, u32, u32),
    /// The call from outside has returned, and its results are the belt.
    Finish,
}

/// In a snapshot, `H` is the host's own.
pub struct Stepper<H = Host> {
    pub host: H,
    pub watch: Watch,
    pub timing: Timing,
    pub belt: Belt,
    pub flight: Flight,
    pub scratchpad: Scratchpad,
    pub extended: Pad,
    pub frame: Frame,
    /// By [`BaseRegister`], as addresses see them: a `stackf` or an `args` shows here after its phase.
    registers: [u64; BaseRegister::ALL.len()],
    /// The frames that wait, outermost first.
    callers: Vec<Caller>,
    /// The belts that wait for a `leave`, in all frames.
    loops: Vec<Outer>,
    /// The sum of [`Outer::vector_bytes`] for both.
    waiting_vector_bytes: u64,
    /// The next instruction. While the engine runs, it keeps this in locals.
    pub stopped_at: Position,
    pub stage: Stage,
    /// What is next of an instruction that single steps have begun.
    pub midway: Option<Part>,
    /// The first lines that were fetched after the last arrival.
    pub arrived_in: Lines,
    /// The op that is running, or the last that could have faulted.
    pub op: Origin,
    pub instructions: u64,
    ops: u64,
    /// By [`SlotKind`].
    filled_slots: [u64; SlotKind::ALL.len()],
    keep_alive: KeepAlive,
}

impl Stepper {
    pub fn new(member: &Member, image: &Image, mut host: Host) -> Self {
        Self {
            frame: host.first_frame(),
            host,
            watch: Watch::default(),
            timing: Timing::new(member, image),
            belt: Belt::new(member.belt),
            flight: Flight::new(member.retire_stations),
            scratchpad: Scratchpad::new(member),
            extended: Pad::default(),
            registers: Default::default(),
            callers: Vec::new(),
            loops: Vec::new(),
            waiting_vector_bytes: 0,
            stopped_at: Position::default(),
            stage: Stage::Issue,
            midway: None,
            arrived_in: Lines::default(),
            op: NO_OP,
            instructions: 0,
            ops: 0,
            filled_slots: Default::default(),
            keep_alive: KeepAlive::default(),
        }
    }

    pub fn counters(&self) -> Counters {
        let Self { instructions, ops, keep_alive, .. } = *self;
        let filled_slots = Slots::from_fn(|kind| self.filled_slots[kind as usize]);
        Counters { instructions, ops, filled_slots, keep_alive, ..self.timing.counters() }
    }

    /// Sets up a call from outside, after [`Self::abandon`].
    pub fn begin(&mut self, code: &Code, address: u64, arguments: &[Operand]) -> Result<(), Cause> {
        self.host.check_loaded()?;
        let member = code.member();
        if arguments.len() > member.belt as usize {
            return Err(Cause::new(format!(
                "put {} arguments on a belt of {}",
                arguments.len(),
                member.belt
            )));
        }
        if let Some(shape) = arguments.iter().map(Operand::shape).find(|&shape| !member.has_shape(shape)) {
            return Err(Cause::new(format!(
                "passed an argument of the shape {shape}, which {} lacks",
                member.name
            )));
        }
        let ebb = code.ebb_at(address, "called")?;
        self.belt = Belt::new(member.belt);
        self.flight = Flight::new(member.retire_stations);
        self.scratchpad = Scratchpad::new(member);
        self.extended = Pad::default();
        arguments.iter().rev().for_each(|argument| self.belt.drop(argument.clone()));
        self.belt.end_phase();
        self.read_registers();
        self.timing.begin(Arrival::entry(ebb.address));
        self.arrived_in = ebb.instructions[0].lines.clone();
        (self.stopped_at, self.stage) = (Position { ebb: ebb.index, instruction: 0 }, Stage::Issue);
        self.midway = None;
        Ok(())
    }

    /// Runs until the call from outside returns.
    #[inline(never)]
    pub fn run_on(&mut self, code: &Code, max_cycles: u64) -> Result<Pause, Stop> {
        self.run::<false, _>(code, max_cycles, &mut (), |_, _| false)
    }

    /// [`Self::run`], with the watch.
    #[inline(never)]
    pub fn run_watched(
        &mut self,
        code: &Code,
        max_cycles: u64,
        pauses: &mut dyn FnMut(&Ebb, &Belt) -> bool,
    ) -> Result<Pause, Stop> {
        self.run::<true, _>(code, max_cycles, &mut (), pauses)
    }

    /// Runs until the call from outside returns, or `pauses` wants an EBB that control has just entered.
    #[inline(always)]
    pub fn run<const IS_WATCHED: bool, L: Listener>(
        &mut self,
        code: &Code,
        max_cycles: u64,
        listener: &mut L,
        mut pauses: impl FnMut(&Ebb, &Belt) -> bool,
    ) -> Result<Pause, Stop> {
        let mut ebb = code.ebb(self.stopped_at.ebb)?;
        let mut number = self.stopped_at.instruction;
        let mut stage = std::mem::take(&mut self.stage);
        let has_alarms = IS_WATCHED && L::HEEDS_ALARMS;
        loop {
            let (instruction, at) =
                (&ebb.instructions[number as usize], Position { ebb: ebb.index, instruction: number });
            let is_marked = IS_WATCHED && instruction.is_marked.get() && code.heeds_marks;
            if IS_WATCHED && self.watch.stops_midway && self.depth() < self.watch.depth {
                (self.stopped_at, self.stage) = (at, stage);
                return Err(Stop::Limit);
            }
            if has_alarms {
                self.watch.is_raised |=
                    self.depth() < self.watch.depth || (is_marked && stage != Stage::Issue);
            }
            if stage == Stage::Issue {
                if self.timing.clock.now() >= max_cycles || is_marked || (has_alarms && self.check_watch()) {
                    self.stopped_at = at;
                    return Err(Stop::Limit);
                }
                self.issue(instruction);
                listener.issued(&self.timing.clock, instruction);
                let top = self.belt.top();
                self.reader_phase(instruction)?;
                self.issue_ops(code, instruction, |stepper, op| listener.acted(&stepper.timing.clock, op))?;
                self.drop_results(instruction, |clock, load| listener.acted(clock, load))?;
                if has_alarms {
                    self.check_drops(self.belt.top() - top);
                }
                if !instruction.has_later_phases {
                    number += 1;
                    continue;
                }
                stage = Stage::Calls(0);
            }
            let (depth, stored) = (self.depth(), |clock: &Clock, op| listener.acted(clock, op));
            let next = self.later_phases(code, instruction, at, std::mem::take(&mut stage), stored)?;
            listener.acted(&self.timing.clock, self.op);
            match next {
                Next::Stay => number += 1,
                Next::Enter(target) if pauses(target, &self.belt) => {
                    self.stopped_at = Position { ebb: target.index, instruction: 0 };
                    return Ok(Pause::Entry);
                }
                Next::Enter(target) => (ebb, number) = (target, 0),
                Next::Return(caller, calling, done) => {
                    (ebb, number, stage) = (caller, calling, Stage::Calls(done))
                }
                Next::Finish => {
                    return Ok(Pause::Returned(self.belt.operands().iter().rev().cloned().collect()));
                }
            }
            if self.depth() != depth {
                listener.changed_frames(self, code, ebb.index);
            }
        }
    }

    #[inline(always)]
    fn issue(&mut self, instruction: &Instruction) {
        if instruction.fetches {
            self.timing.fetch(&instruction.lines);
        }
        self.timing.clock.issue();
        self.flight.next_instruction();
        self.scratchpad.next_instruction();
        self.instructions += 1;
        self.ops += u64::from(instruction.ops);
        for (total, &filled) in self.filled_slots.iter_mut().zip(&instruction.filled_slots) {
            *total += u64::from(filled);
        }
    }

    /// The phases that a call interrupts. `stored` is called after each store.
    #[inline(always)]
    fn later_phases<'code>(
        &mut self,
        code: &'code Code,
        instruction: &Instruction,
        at: Position,
        stage: Stage,
        stored: impl FnMut(&Clock, Origin),
    ) -> Result<Next<'code>, Stop> {
        if let Stage::Calls(done) = stage {
            if instruction.calls.len() > done as usize
                && let Some(callee) = self.call_phase(code, instruction, at, done)?
            {
                return Ok(Next::Enter(callee));
            }
            self.pick_phase(instruction)?;
            self.writer_phase(instruction, stored)?;
        }
        Ok(self.transfer_phase(code, instruction, at)?)
    }

    #[inline]
    pub fn read_registers(&mut self) {
        self.registers = std::array::from_fn(|index| self.host.base(&self.frame, BaseRegister::ALL[index]));
    }
}
