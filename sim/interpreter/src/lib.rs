//! Internal to millsim: the reference interpreter for load modules.
//!
//! It walks a linked, verified module's graph one operation at a time, and so judges the specializer. It
//! must not know any one member, or time: a step is one operation, and the program's clock counts steps.

mod code;
mod control;
mod observer;
mod operations;

use millsim_host::{Cause, Ending, Frame, Host, Stop, UNWATCHED_TIME};
use millsim_members::data::TooMuchData;
use millsim_members::image::START;
use millsim_members::program::RoutineId;
use millsim_members::{Operand, Origin};
use millsim_module::{Block, Module, Value};

use crate::code::Code;
pub use crate::observer::Observer;

pub struct Interpreter<'m> {
    code: Code<'m>,
    host: Host,
    vector_bytes: u32,
    /// Every frame's values, end to end. What lies past the newest frame's is left over, and never read.
    values: Vec<Operand>,
    /// The frames that wait for a call, outermost first.
    callers: Vec<Activation>,
    /// Operands on their way to a block's or a function's parameters, or back to a caller.
    moving: Vec<Operand>,
    steps: u64,
    step_limit: u64,
    /// The count of steps at which to look at the limit and the interrupt again.
    next_look: u64,
}

/// One frame.
#[derive(Clone, Copy)]
struct Activation {
    routine: RoutineId,
    block: Block,
    /// The operation that is running or waiting. The terminator follows the last.
    position: usize,
    /// Where its values start.
    base: usize,
    /// The most of the host's memory that the frames which wait for it may take.
    waiting_bytes: u64,
    frame: Frame,
}

impl<'m> Interpreter<'m> {
    /// `vector_bytes` is the size of a native vector: 8, 16, 32 or 64.
    pub fn new(module: &'m Module, mut host: Host, vector_bytes: u32) -> Result<Self, TooMuchData> {
        let (code, memory) = Code::new(module, vector_bytes)?;
        host.load_program(&memory);
        let (values, callers, moving) = Default::default();
        Ok(Self {
            code,
            host,
            vector_bytes,
            values,
            callers,
            moving,
            steps: 0,
            step_limit: u64::MAX,
            next_look: 0,
        })
    }

    /// A run ends with [`Ending::Limit`] at the first branch or call after so many steps in all.
    pub fn set_step_limit(&mut self, steps: u64) {
        (self.step_limit, self.next_look) = (steps, 0);
    }

    /// The operations and terminators run so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn host_mut(&mut self) -> &mut Host {
        &mut self.host
    }

    /// The address of a function, or of a datum in the first turf.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        Some(self.code.symbols[self.code.module.find(name)?])
    }

    /// Runs the module as a program. If its start routine returns, the first result is the status.
    pub fn start(&mut self) -> Ending {
        self.start_observed(&mut ())
    }

    /// Like [`Self::start`], and tells `observer` of every transfer.
    pub fn start_observed(&mut self, observer: &mut impl Observer) -> Ending {
        let arguments = self.host.place_arguments();
        let wanted =
            self.code.named(START).map_or(0, |routine| self.code[routine].function.parameters().len());
        match self.call_observed(START, &arguments[..wanted.min(arguments.len())], observer) {
            Ok(results) => Ending::Exit(results.first().map_or(0, |status| status.bits() as i32)),
            Err(ending) => ending,
        }
    }

    /// Calls one function. Memory stays as the call left it, however it ended.
    pub fn call(&mut self, function: &str, arguments: &[Operand]) -> Result<Vec<Operand>, Ending> {
        self.call_observed(function, arguments, &mut ())
    }

    fn call_observed(
        &mut self,
        function: &str,
        arguments: &[Operand],
        observer: &mut impl Observer,
    ) -> Result<Vec<Operand>, Ending> {
        let missing = || Cause::new(format!("found no function `{function}` to call"));
        let routine = self.host.check_loaded().and_then(|()| self.code.named(function).ok_or_else(missing));
        let routine = routine.map_err(|cause| self.host.ending(cause.into(), None, [], |_| None))?;
        self.moving = arguments.to_vec();
        let frame = self.host.first_frame();
        let mut now =
            Activation { routine, block: Block::ENTRY, position: 0, base: 0, waiting_bytes: 0, frame };
        let result =
            self.check_arguments(routine).map_err(Stop::from).and_then(|()| self.run(&mut now, observer));
        let Err(stop) = result else { return Ok(std::mem::take(&mut self.moving)) };
        let stack = || [&now].into_iter().chain(self.callers.iter().rev());
        let locations = stack().flat_map(|at| self.code.locations(at.routine, at.block, at.position));
        let ending = self.host.ending(stop, None, locations, |origin| self.code.maker(origin));
        for activation in stack() {
            self.host.leave(&activation.frame);
        }
        self.callers.clear();
        Err(ending)
    }

    /// Runs until the outermost frame returns, and leaves its results in `moving`.
    fn run(&mut self, now: &mut Activation, observer: &mut impl Observer) -> Result<(), Stop> {
        self.begin(now)?;
        observer.call(now.routine);
        'blocks: loop {
            if self.steps >= self.next_look {
                self.look_for_stop()?;
            }
            let routine = &self.code[now.routine];
            let (function, first) = (routine.function, routine.first_origins[now.block]);
            let block = &function.blocks[now.block];
            while let Some(inst) = block.insts.get(now.position) {
                self.steps += 1;
                match self.operate(now, function, inst, Origin(first.0 + now.position as u32))? {
                    Flow::Next => now.position += 1,
                    Flow::Called => {
                        observer.call(now.routine);
                        continue 'blocks;
                    }
                }
            }
            self.steps += 1;
            if self.terminate(now, &block.terminator, observer)?.is_break() {
                return Ok(());
            }
        }
    }

    #[cold]
    fn look_for_stop(&mut self) -> Result<(), Stop> {
        if self.steps >= self.step_limit {
            return Err(Stop::Limit);
        }
        self.next_look = self.step_limit.min(self.steps + UNWATCHED_TIME);
        if self.host.is_interrupted() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    #[inline]
    fn get(&self, now: &Activation, value: Value) -> &Operand {
        &self.values[now.base + value.as_u32() as usize]
    }

    #[inline]
    fn set(&mut self, now: &Activation, value: Value, operand: Operand) {
        self.values[now.base + value.as_u32() as usize] = operand;
    }

    /// The bits of a scalar that must be neither a NaR nor a None.
    #[inline]
    fn realize(&self, now: &Activation, value: Value, action: &str) -> Result<u128, Cause> {
        self.get(now, value).lane(0).map_err(|nar| Cause::nar(action, nar))
    }
}

/// Where an operation leaves control.
enum Flow {
    Next,
    Called,
}
