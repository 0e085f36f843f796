//! Runs one EBB on facts in place of operands, phase by phase, and proves what each op claims to read.

use millsim_members::bundle::{Deferral, Tag, Target};
use millsim_members::ops::Phase;
use millsim_members::program::EbbId;
use millsim_members::{BeltPosition, Op, Shape};
use millsim_module::Value;
use smallvec::{SmallVec, smallvec};

use super::Subject;
use super::error::{CheckError, ClaimedOp, Proof, listed, require};
use super::facts::{Binding, Fact, Facts};
use super::flight::{Pending, Source};
use super::handlers::Handlers;
use super::history::Version;
use super::kernels::Kernel;
use super::ramp;
use super::reads::Reader;
use super::scratch::{Extent, Space};
use super::state::{Level, State};
use super::walk::{Exit, Route, Way};
use crate::code::{Ebb, Role, Start};
use crate::graph::{Effect, Name};

/// Hands `arrive` the state in which each exit reaches its target.
pub(super) fn ebb(
    subject: &Subject,
    handlers: &Handlers,
    id: EbbId,
    route: &Route,
    state: State,
    mut arrive: impl FnMut(&Exit, State) -> Proof,
) -> Result<(), CheckError> {
    let ebb = &subject.code.ebbs[id];
    let mut runner = Runner::new(subject, subject.kernels.of(ebb.start), state);
    runner.entry(ebb).map_err(|problem| CheckError::in_ebb(id, format!("on entry, {problem}")))?;
    let mut exits = route.exits.iter().peekable();
    for (instruction, bundle) in ebb.bundles.iter().enumerate() {
        let mut ops = bundle.ops().iter().enumerate().peekable();
        for &phase in Phase::ALL {
            while let Some((index, placed)) = ops.next_if(|(_, placed)| placed.op.phase() == phase) {
                let in_op = |problem| CheckError::in_op(id, instruction, placed, problem);
                runner.reader().operands(placed).map_err(in_op)?;
                while let Some(exit) = exits.next_if(|exit| exit.at == (instruction, index)) {
                    let state = runner.through(exit, placed, handlers);
                    state.and_then(|state| arrive(exit, state)).map_err(in_op)?;
                }
                runner.act(placed).map_err(in_op)?;
            }
            runner
                .end_phase(phase, route.memory[instruction])
                .map_err(|problem| CheckError::in_instruction(id, instruction, problem))?;
        }
    }
    Ok(())
}

/// Runs a kernel that has no prologue until its first iteration's last pass begins.
pub(super) fn first_passes(subject: &Subject, id: EbbId, state: State) -> Result<State, CheckError> {
    let ebb = &subject.code.ebbs[id];
    let kernel = subject.kernels.of(ebb.start).expect("only a kernel is entered early");
    let memory = subject.versions.memory.entering[kernel.header];
    let mut runner = Runner::new(subject, Some(kernel), state);
    for behind in (1..=ramp::passes(ebb)).rev() {
        // Every transfer but the last is shown not to be taken.
        for (instruction, bundle) in ebb.bundles.iter().enumerate() {
            for &phase in Phase::ALL {
                for placed in bundle.ops().iter().filter(|placed| placed.op.phase() == phase) {
                    runner
                        .act_early(placed, behind, kernel)
                        .map_err(|problem| CheckError::in_op(id, instruction, placed, problem))?;
                }
                if phase != Phase::Transfer || instruction + 1 < ebb.bundles.len() {
                    runner
                        .end_phase(phase, memory)
                        .map_err(|problem| CheckError::in_instruction(id, instruction, problem))?;
                }
            }
        }
        runner.state.scratch.leave_ebb();
    }
    Ok(runner.state)
}

struct Runner<'a> {
    subject: &'a Subject<'a>,
    /// The loop, in a prologue or a kernel.
    kernel: Option<&'a Kernel>,
    state: State,
    /// What the ops of this phase have done, which takes effect at its end.
    issued: Vec<(u32, Pending)>,
    tagged: Vec<(Tag, Pending)>,
    steady: Option<SmallVec<[Shape; 4]>>,
    picked: Vec<Facts>,
    rescued: Option<u64>,
    /// The values that loads of this EBB failed to bring, to explain a later error.
    disturbed: Vec<Fact>,
}

impl<'a> Runner<'a> {
    fn new(subject: &'a Subject, kernel: Option<&'a Kernel>, state: State) -> Self {
        let (issued, tagged, picked, disturbed) = Default::default();
        Self { subject, kernel, state, issued, tagged, steady: None, picked, rescued: None, disturbed }
    }

    fn reader(&self) -> Reader<'_> {
        Reader { subject: self.subject, kernel: self.kernel, state: &self.state, disturbed: &self.disturbed }
    }

    fn entry(&self, Ebb { start, entry, .. }: &Ebb) -> Proof {
        require!(entry.len() <= self.subject.member.belt as usize, "it claims more than the belt holds");
        let mut claims = entry.iter().zip(0..).filter_map(|(value, position)| value.zip(Some(position)));
        claims.try_for_each(|(value, position)| match start {
            Start::Kernel(_) => self.reader().read_in_any_iteration(BeltPosition(position), value),
            _ => self.reader().read(BeltPosition(position), value, 0),
        })
    }

    fn fact(&self, placed: &ClaimedOp, value: Value) -> Fact {
        self.subject.fact(self.kernel, value, placed.note.ahead)
    }

    fn shape(&self, value: Value) -> Shape {
        self.subject.graph.values[value].shape
    }

    fn drop(&mut self, facts: Facts) {
        self.state.level.drop(facts, self.subject.member.belt);
    }

    fn is_write(&self, placed: &ClaimedOp) -> bool {
        let Role::Inst(inst) = placed.note.role else { return false };
        self.subject.graph.insts[inst].effect == Effect::Writes && !matches!(placed.op, Op::Pickup(_))
    }

    fn no_volatile_load(&self) -> Proof {
        let this_phase = self.issued.iter().map(|(_, result)| result);
        let mut pending =
            self.state.pending().chain(this_phase).chain(self.tagged.iter().map(|(_, load)| load));
        require!(
            pending.all(|result| result.source != Source::VolatileLoad),
            "a volatile load has not retired"
        );
        Ok(())
    }

    /// An op of a kernel, `behind` passes before the one that its claim counts from.
    fn act_early(&mut self, placed: &ClaimedOp, behind: u8, kernel: &Kernel) -> Proof {
        let mut shifted = placed.clone();
        match (placed.note.role, &placed.op) {
            (Role::Edge(block, edge), Op::Br { guard: None, target, list })
                if *target == Target::Direct(Name::Ebb(kernel.ebb)) && kernel.back == (block, edge) =>
            {
                if let Some(list) = list {
                    self.state.level.belt =
                        list.iter().map(|&position| self.state.level.at(position)).collect();
                }
                return Ok(());
            }
            (Role::Constant(_), _) | (Role::Upkeep, Op::Fill { .. } | Op::Rescue(_) | Op::Retire(_)) => {}
            (Role::Inst(_), _) if placed.note.ahead >= behind => shifted.note.ahead -= behind,
            _ => {
                require!(placed.note.drops.is_empty() || !self.is_write(placed), "it is a volatile load");
                let results = ramp::idle(self.subject, &self.state.level, placed)?;
                let (issued, picked) = (self.issued.len(), self.picked.len());
                self.act(placed)?;
                let issued = self.issued[issued..].iter_mut().map(|(_, result)| &mut result.facts);
                let made: Vec<&mut Facts> = issued.chain(&mut self.picked[picked..]).collect();
                require!(self.tagged.is_empty(), "a tagged load is issued before its first iteration");
                made.into_iter().zip(results).for_each(|(facts, filler)| *facts = filler);
                return Ok(());
            }
        }
        self.reader().operands(&shifted)?;
        self.act(&shifted)
    }

    fn act(&mut self, placed: &ClaimedOp) -> Proof {
        let (subject @ Subject { member, .. }, kernel) = (self.subject, self.kernel);
        let (reads, drops) = (&placed.note.reads, &placed.note.drops);
        let results = drops.iter().map(|&value| Facts::of(subject.fact(kernel, value, placed.note.ahead)));
        if self.is_write(placed) {
            self.no_volatile_load()?;
        }
        match placed.op {
            Op::Popular(..) | Op::Read(_) | Op::Con(..) | Op::ConAddress { .. } => {
                results.for_each(|facts| self.drop(facts));
            }
            // Calls run one after another, so the next one sees these results.
            Op::Call { .. } | Op::Outcall { .. } => results.rev().for_each(|facts| self.drop(facts)),
            Op::Pick { .. } => self.picked.extend(results),
            Op::Compute { computation, .. } => {
                let latency = member.latency_of(computation.row().timing, self.shape(reads[0]).width());
                self.compute(latency.expect("the member runs the op"), placed);
            }
            Op::Lea(_) | Op::Alloca(_) => self.compute(member.latency.lea, placed),
            Op::Load { shape, deferral, .. } => self.load(placed, shape, deferral),
            Op::Pickup(tag) => {
                let load = self.state.level.flight.release(tag)?;
                let wanted = self.fact(placed, drops[0]);
                require!(load.facts.has(wanted), "tag {} is for {}, not {wanted}", tag.0, load.facts);
                self.issued.push((1, load));
            }
            Op::Refuse(tag) => {
                let load = self.state.level.flight.release(tag)?;
                require!(load.source != Source::VolatileLoad, "it discards a volatile load");
            }
            Op::Scratchf(bytes) => self.state.scratch.allot(bytes)?,
            Op::Fill { offset, shape } => {
                let extent = Extent { space: Space::Scratchpad, offset, shape };
                self.drop(self.state.scratch.fill(extent, self.fact(placed, drops[0]))?);
            }
            Op::Exfill { offset, shape } => {
                let extent = Extent { space: Space::Extended, offset, shape };
                let facts = self.state.scratch.fill(extent, self.fact(placed, drops[0]))?;
                let source = Source::Exfill(smallvec![extent]);
                self.issued.push((member.latency.d1, Pending::new(source, shape, facts)));
            }
            Op::Spill { value, offset } => {
                let extent = Extent { space: Space::Scratchpad, offset, shape: self.shape(reads[0]) };
                self.state.scratch.spill(extent, self.state.level.at(value), member.latency.spill)?;
            }
            Op::Exspill { value, offset } => {
                self.exspill(Extent { space: Space::Extended, offset, shape: self.shape(reads[0]) }, value)?;
            }
            Op::Retire(ref shapes) => {
                require!(
                    self.steady.replace(shapes.clone()).is_none(),
                    "the instruction has another `retire`"
                );
            }
            Op::Rescue(mask) => {
                require!(self.rescued.replace(mask).is_none(), "the instruction has another `rescue`");
            }
            Op::Retn { .. } | Op::Unwind { .. } | Op::Trap | Op::Leave { .. } => self.no_volatile_load()?,
            Op::Stackf(_) | Op::Dealloca(_) | Op::Args(_) | Op::Store { .. } => {}
            Op::Pass { .. } | Op::Grant { .. } | Op::Revoke { .. } | Op::Br { .. } | Op::Inner { .. } => {}
        }
        Ok(())
    }

    fn compute(&mut self, latency: u32, placed: &ClaimedOp) {
        for &result in &placed.note.drops {
            let facts = Facts::of(self.fact(placed, result));
            let pending = Pending::new(Source::Computation, self.shape(result), facts);
            self.issued.push((latency, pending));
        }
    }

    fn load(&mut self, placed: &ClaimedOp, shape: Shape, deferral: Deferral) {
        let Role::Inst(inst) = placed.note.role else { unreachable!("the walk allows a load no other role") };
        let inst = &self.subject.graph.insts[inst];
        let source = if inst.effect == Effect::Writes { Source::VolatileLoad } else { Source::Load };
        let load = Pending::new(source, shape, Facts::of(self.fact(placed, inst.results[0])));
        match deferral {
            Deferral::Delay(delay) => self.issued.push((delay.into(), load)),
            Deferral::Tagged(tag) => self.tagged.push((tag, load)),
        }
    }

    fn exspill(&mut self, extent: Extent, value: BeltPosition) -> Proof {
        for result in self.state.pending() {
            if let Source::Exfill(read) = &result.source {
                let clear = !read.iter().any(|read| read.overlaps(extent));
                require!(clear, "it writes {extent} while an `exfill` of those bytes is in flight");
            }
        }
        self.state.scratch.spill(extent, self.state.level.at(value), 1)
    }

    fn end_phase(&mut self, phase: Phase, memory: Version) -> Proof {
        match phase {
            Phase::Reader | Phase::Call => {}
            Phase::Op => self.land(memory)?,
            Phase::Pick => std::mem::take(&mut self.picked).into_iter().for_each(|facts| self.drop(facts)),
            Phase::Writer => {
                if let Some(mask) = self.rescued.take() {
                    let mut kept = (0..u64::BITS).map(|position| mask >> position & 1 == 1);
                    self.state.level.belt.retain(|_| kept.next() == Some(true));
                }
            }
            Phase::Transfer => self.state.scratch.next_instruction(),
        }
        Ok(())
    }

    fn land(&mut self, memory: Version) -> Proof {
        let Subject { graph, member, versions, .. } = self.subject;
        let flight = &mut self.state.level.flight;
        flight.issue(self.issued.drain(..));
        self.tagged.drain(..).try_for_each(|(tag, load)| flight.hold(tag, load))?;
        let (held, stations) = (flight.stations(), member.retire_stations);
        require!(held <= stations as usize, "{held} loads are in flight, but there are {stations} stations");
        let landing = flight.land();
        let made_up = self.made_up(&landing)?;
        for Pending { source, mut facts, .. } in landing {
            if source == Source::Load {
                facts.retain(|fact| {
                    let right = match self.kernel.filter(|_| fact.ahead > 0) {
                        Some(kernel) => kernel.may_retire(graph, versions, fact, memory),
                        None => versions.may_retire(graph, fact.value, memory),
                    };
                    self.disturbed.extend((!right).then_some(fact));
                    right
                });
            }
            self.drop(facts);
        }
        made_up.into_iter().for_each(|shape| self.drop(Facts::filler(shape, true)));
        Ok(())
    }

    /// The Nones that follow these results, on a way that brings them all.
    fn made_up(&mut self, landing: &[Pending]) -> Proof<Vec<Shape>> {
        let Some(steady) = self.steady.take() else {
            let agreed = landing.iter().all(|result| !result.partial);
            require!(agreed, "a result drops here that is in flight on only some ways in");
            return Ok(Vec::new());
        };
        let shapes: Vec<Shape> = landing.iter().map(|result| result.shape).collect();
        require!(
            steady.starts_with(&shapes),
            "{} drop, but `retire` states {}",
            listed(&shapes),
            listed(&steady)
        );
        Ok(steady[shapes.len()..].to_vec())
    }

    /// The state on the far side of an exit.
    fn through(&self, exit: &Exit, placed: &ClaimedOp, handlers: &Handlers) -> Proof<State> {
        let Subject { graph, member, versions, .. } = self.subject;
        let mut state = self.state.clone();
        state.scratch.leave_ebb();
        let binding = match &exit.way {
            Way::Transfer(binding) | Way::Enter(binding) | Way::Again(binding) => binding,
            Way::Prime => &Binding::default(),
            Way::Unwind(parameter) => {
                let mut scratch = state.scratch;
                scratch.keep_lasting(|cell, value| handlers.survives(exit.target, cell, value));
                return Ok(State {
                    level: Level::with_belt(parameter.map(Facts::of)),
                    outer: Vec::new(),
                    scratch,
                });
            }
        };
        let operand = |&position: &BeltPosition| self.state.level.at(position);
        match &placed.op {
            Op::Br { list: Some(list), .. } => state.level.belt = list.iter().map(operand).collect(),
            Op::Inner { list, .. } => {
                let inner = Level::with_belt(list.iter().map(operand));
                state.outer.push(std::mem::replace(&mut state.level, inner));
            }
            Op::Leave { list, .. } => {
                state.level = state.outer.pop().ok_or("no loop is open")?;
                list.iter().rev().for_each(|position| state.level.drop(operand(position), member.belt));
            }
            _ => {}
        }
        let becomes = |fact: Fact| match (&exit.way, self.kernel) {
            (Way::Prime, _) => Some(fact),
            (Way::Again(_), _) if fact.ahead > 0 => Some(Fact { ahead: fact.ahead - 1, ..fact }),
            (Way::Again(_), Some(kernel)) if kernel.varies(fact.value) => None,
            _ => Some(fact).filter(|fact| fact.ahead == 0),
        };
        state.bind(binding, |value| versions.may_retire(graph, value, exit.memory), becomes);
        Ok(state)
    }
}
