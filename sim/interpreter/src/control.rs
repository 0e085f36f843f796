//! Branches, calls, returns and unwinding.

use std::ops::ControlFlow;

use millsim_host::{Cause, WAITING_LIMIT, reserve_for_calls, with_commas};
use millsim_members::bundle::Guard;
use millsim_members::program::RoutineId;
use millsim_members::{Operand, Shape};
use millsim_module::graph::Test;
use millsim_module::{Block, Callee, Edge, Terminator, Type, Value};

use crate::{Activation, Interpreter, Observer};

/// With [`WAITING_LIMIT`], this stands for the spiller's stack.
const MOST_FRAMES: usize = 1 << 20;

impl Interpreter<'_> {
    /// Breaks when the outermost frame has returned.
    #[inline(always)]
    pub(crate) fn terminate(
        &mut self,
        now: &mut Activation,
        terminator: &Terminator,
        observer: &mut impl Observer,
    ) -> Result<ControlFlow<()>, Cause> {
        let (number, edge) = match *terminator {
            Terminator::Br(ref edge) | Terminator::Catch { next: ref edge, .. } => (0, edge),
            Terminator::Branch { test, predicate, ref edges } => {
                let first = match test {
                    Test::Either => self.realize(now, predicate, "branched on")? & 1 == 1,
                    Test::Exactly(sense) => {
                        self.allows(now, Some(Guard { sense, predicate }), "branched on")?
                    }
                };
                (usize::from(!first), &edges[usize::from(!first)])
            }
            Terminator::Switch { value, ref cases, ref default } => {
                let bits = self.realize(now, value, "switched on")?;
                let case = cases.iter().enumerate().find(|(_, (key, _))| *key == bits);
                case.map_or((cases.len(), default), |(number, (_, edge))| (number, edge))
            }
            Terminator::Jump { target, ref edges } => {
                let target = self.realize(now, target, "jumped to")? as u64;
                let edge = edges
                    .iter()
                    .enumerate()
                    .find(|(_, edge)| self.code[now.routine].address(edge.target) == target);
                edge.ok_or_else(|| {
                    Cause::new(format!("jumped to {target:#x} (not one of the jump's labels)"))
                })?
            }
            Terminator::Retn(ref results) => {
                observer.leave();
                return self.return_from(now, results);
            }
            Terminator::Unwind { frame, target, value } => {
                let depth = self.callers.len();
                self.unwind(now, frame, target, value)?;
                observer.unwind(depth - self.callers.len(), now.block);
                return Ok(ControlFlow::Continue(()));
            }
            Terminator::Trap => return Err(Cause::new("reached a trap")),
        };
        observer.follow(number);
        self.follow(now, edge);
        Ok(ControlFlow::Continue(()))
    }

    #[inline]
    fn follow(&mut self, now: &mut Activation, edge: &Edge) {
        if !edge.arguments.is_empty() {
            self.gather(now, &edge.arguments);
            self.scatter(now, &self.code[now.routine].function.blocks[edge.target].parameters);
        }
        (now.block, now.position) = (edge.target, 0);
    }

    /// All are read before any is written, since an edge may swap its block's parameters.
    #[inline]
    fn gather(&mut self, now: &Activation, values: &[Value]) {
        let frame = &self.values[now.base..];
        self.moving.extend(values.iter().map(|value| frame[value.as_u32() as usize].clone()));
    }

    #[inline]
    fn scatter(&mut self, now: &Activation, values: &[Value]) {
        for (value, operand) in values.iter().zip(self.moving.drain(..)) {
            self.values[now.base + value.as_u32() as usize] = operand;
        }
    }

    pub(crate) fn call_from(
        &mut self,
        now: &mut Activation,
        callee: Callee,
        arguments: &[Value],
        window: Option<Value>,
    ) -> Result<(), Cause> {
        let target = match callee {
            Callee::Direct(symbol) => self.code.symbols[symbol],
            Callee::Indirect(target) => self.realize(now, target, "called")? as u64,
        };
        let portal = self.host.portal(target);
        let entry = portal.map_or(target, |portal| portal.entry);
        let Some((routine, Block::ENTRY)) = self.code.block_at(entry) else {
            return Err(Cause::new(match callee {
                Callee::Direct(symbol) => {
                    format!("called `{}` (which no function defines)", self.code.module.symbols[symbol].name)
                }
                Callee::Indirect(_) => format!("called {entry:#x} (where no function starts)"),
            }));
        };
        self.gather(now, arguments);
        let indirect = matches!(callee, Callee::Indirect(_));
        if indirect {
            self.check_arguments(routine)?;
            self.check_results(now, routine)?;
        }
        if window.is_none() && (indirect || !self.code[routine].always_on_belt) {
            self.host.args(&mut now.frame, 0)?;
        }
        let base = now.base + self.code[now.routine].function.values.len();
        let waiting_bytes =
            now.waiting_bytes + size_of::<Activation>() as u64 + self.code[now.routine].value_bytes;
        if self.callers.len() >= MOST_FRAMES || waiting_bytes > WAITING_LIMIT {
            return Err(overflow());
        }
        reserve_for_calls(&mut self.callers, 1, |_| MOST_FRAMES)?;
        let frame = match portal {
            Some(portal) => self.host.call_portal(&now.frame, portal)?,
            None => self.host.call(&now.frame),
        };
        self.callers.push(*now);
        *now = Activation { routine, block: Block::ENTRY, position: 0, base, waiting_bytes, frame };
        self.begin(now)
    }

    /// Gives a new frame room for its values, its arguments, and its locals.
    pub(crate) fn begin(&mut self, now: &mut Activation) -> Result<(), Cause> {
        let routine = &self.code[now.routine];
        let (function, frame_bytes) = (routine.function, routine.frame_bytes);
        let end = now.base + function.values.len();
        if end > self.values.len() {
            let (more, most) = (end - self.values.len(), WAITING_LIMIT as usize / size_of::<Operand>());
            reserve_for_calls(&mut self.values, more, |_| most + 2 * function.values.len())?;
            self.values.resize(end, Operand::pointer(0));
        }
        self.scatter(now, function.parameters());
        if frame_bytes > 0 {
            self.host.stackf(&mut now.frame, frame_bytes)?;
        }
        Ok(())
    }

    /// Checks the operands in `moving`, where the verifier could not.
    pub(crate) fn check_arguments(&self, routine: RoutineId) -> Result<(), Cause> {
        let (name, function) = (self.code[routine].name, self.code[routine].function);
        let wanted = function.parameters().iter().map(|&value| function.ty(value).shape(self.vector_bytes));
        let given = self.moving.iter().map(Operand::shape);
        if given.clone().eq(wanted.clone()) {
            return Ok(());
        }
        let (given, wanted) = (list(given), list(wanted));
        Err(Cause::new(format!("passed ({given}) to `{name}`, which takes ({wanted}),")))
    }

    fn check_results(&self, now: &Activation, routine: RoutineId) -> Result<(), Cause> {
        let shape = |ty: Type| ty.shape(self.vector_bytes);
        let caller = self.code[now.routine].function;
        let expected = caller.blocks[now.block].insts[now.position].results.iter();
        let expected = expected.map(|&value| shape(caller.ty(value)));
        let given = self.code[routine].function.results.iter().copied().map(shape);
        if given.clone().eq(expected.clone()) {
            return Ok(());
        }
        let (name, given, expected) = (self.code[routine].name, list(given), list(expected));
        Err(Cause::new(format!("expected ({expected}) from `{name}`, which returns ({given}),")))
    }

    fn return_from(&mut self, now: &mut Activation, results: &[Value]) -> Result<ControlFlow<()>, Cause> {
        self.gather(now, results);
        self.host.leave(&now.frame);
        let Some(caller) = self.callers.pop() else { return Ok(ControlFlow::Break(())) };
        *now = caller;
        self.scatter(now, &self.code[now.routine].function.blocks[now.block].insts[now.position].results);
        now.position += 1;
        Ok(ControlFlow::Continue(()))
    }

    fn unwind(
        &mut self,
        now: &mut Activation,
        frame: Value,
        target: Value,
        value: Value,
    ) -> Result<(), Cause> {
        let [serial, target] = self.words(now, [frame, target], "unwound to")?;
        let stack = || [&*now].into_iter().chain(self.callers.iter().rev());
        let Some((discarded, home)) = stack().enumerate().find(|(_, at)| at.frame.serial() == serial) else {
            return Err(Cause::new("unwound to a frame that is dead"));
        };
        if stack().take(discarded).any(|at| at.frame.crossed_portal()) {
            return Err(Cause::new("unwound across a portal"));
        }
        let routine = &self.code[home.routine];
        let blocks = &routine.function.blocks;
        let handler = blocks.values().find_map(|block| match &block.terminator {
            Terminator::Catch { handler, .. } if routine.address(handler.target) == target => {
                Some(handler.target)
            }
            _ => None,
        });
        let handler = handler
            .ok_or_else(|| Cause::new(format!("unwound to {target:#x} (not a handler of that frame)")))?;
        self.gather(now, &[value]);
        for caller in self.callers.drain(self.callers.len() - discarded..).rev() {
            self.host.leave(&now.frame);
            *now = caller;
        }
        self.scatter(now, &blocks[handler].parameters);
        (now.block, now.position) = (handler, 0);
        Ok(())
    }
}

#[cold]
fn overflow() -> Cause {
    let (frames, limit) = (with_commas(MOST_FRAMES as u64), WAITING_LIMIT >> 20);
    Cause::new(format!("overflowed the stack of calls ({frames} frames or {limit} MiB)"))
}

fn list(shapes: impl Iterator<Item = Shape>) -> String {
    shapes.map(|shape| shape.to_string()).collect::<Vec<_>>().join(", ")
}
