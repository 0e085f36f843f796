//! Follows each EBB through the graph. It proves what needs no knowledge of where operands are: that each op
//! is what it claims to be, that writes keep their order, and that transfers lead where the edges do.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Op;
use millsim_members::bundle::{Address, Base, BaseRegister, Deferral, List, Sense, Target};
use millsim_members::ops::Phase;
use millsim_members::program::EbbId;
use millsim_module::cfg::Cfg;
use millsim_module::graph::Test;
use millsim_module::{Block, Edge, Terminator, Value};
use rustc_hash::FxHashMap;

use super::Subject;
use super::error::{CheckError, ClaimedOp, Proof, listed, require};
use super::facts::Binding;
use super::history::{History, Version};
use super::kernels::{Kernel, accessed, displaceable};
use crate::code::{EdgeId, Role, Start};
use crate::graph::{Effect, Inst, InstId, Name};

/// An instruction of an EBB, and an index among its ops.
pub(super) type Point = (usize, usize);

#[derive(Clone, Debug)]
pub(super) enum Way {
    Transfer(Binding),
    /// Along an edge into a kernel that has no prologue.
    Enter(Binding),
    /// From a prologue to its kernel.
    Prime,
    /// From a kernel to itself, for the next iteration.
    Again(Binding),
    /// A `Catch` is passed just before this op, and its handler has this parameter.
    Unwind(Option<Value>),
}

#[derive(Clone, Debug)]
pub(super) struct Exit {
    pub at: Point,
    pub target: EbbId,
    pub way: Way,
    pub memory: Version,
}

/// What the walk of one EBB found. It is empty for an EBB that nothing leads to.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    /// For each instruction, the memory that its loads retire in.
    pub memory: Vec<Version>,
    /// In the order of their ops.
    pub exits: Vec<Exit>,
}

pub(super) type Routes = SecondaryMap<EbbId, Route>;

pub(super) fn all(subject: &Subject, cfg: &Cfg) -> Result<Routes, CheckError> {
    let mut starts = FxHashMap::default();
    for (id, ebb) in &subject.code.ebbs {
        if let Some(other) = starts.insert(ebb.start, id) {
            return Err(CheckError::in_ebb(id, format!("it starts at the same place as {other}")));
        }
    }
    if starts.get(&Start::Block(Block::ENTRY)) != Some(&EbbId::ENTRY) {
        return Err(CheckError::in_ebb(EbbId::ENTRY, "it does not start at the entry block".into()));
    }
    let mut routes = Routes::new();
    let mut pending = vec![EbbId::ENTRY];
    while let Some(ebb) = pending.pop() {
        if routes[ebb].memory.is_empty() {
            routes[ebb] = Walker::new(subject, cfg, &starts, ebb).walk()?;
            pending.extend(routes[ebb].exits.iter().map(|exit| exit.target));
        }
    }
    Ok(routes)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cursor {
    /// The writes among this many of the block's insts are done.
    In(Block, usize),
    /// The block is done, and the edge is chosen.
    On(Block, EdgeId),
    Gone,
}

/// The versions of the base registers that ops can change.
#[derive(Clone, Copy)]
struct Registers {
    frame: Version,
    window: Version,
}

struct Walker<'a> {
    subject: &'a Subject<'a>,
    cfg: &'a Cfg,
    starts: &'a FxHashMap<Start, EbbId>,
    ebb: EbbId,
    /// The loop, in a prologue or a kernel.
    kernel: Option<&'a Kernel>,
    at: Point,
    cursor: Cursor,
    memory: Version,
    registers: Registers,
    route: Route,
}

impl<'a> Walker<'a> {
    fn new(subject: &'a Subject, cfg: &'a Cfg, starts: &'a FxHashMap<Start, EbbId>, ebb: EbbId) -> Self {
        let (versions, start) = (&subject.versions, subject.code.ebbs[ebb].start);
        let version = |history: &History| match start {
            Start::Block(block) | Start::Kernel(block) => history.entering[block],
            Start::Edge(block, _) => history.leaving[block],
        };
        let cursor = match start {
            Start::Block(block) | Start::Kernel(block) => Cursor::In(block, 0),
            Start::Edge(block, edge) => Cursor::On(block, edge),
        };
        let memory = version(&versions.memory);
        let registers = Registers { frame: version(&versions.frame), window: version(&versions.window) };
        let (kernel, route) = (subject.kernels.of(start), Route::default());
        Self { subject, cfg, starts, ebb, kernel, at: (0, 0), cursor, memory, registers, route }
    }

    fn walk(mut self) -> Result<Route, CheckError> {
        for (instruction, bundle) in self.subject.code.ebbs[self.ebb].bundles.iter().enumerate() {
            if self.cursor == Cursor::Gone {
                let problem = "it follows an unpredicated transfer".into();
                return Err(CheckError::in_instruction(self.ebb, instruction, problem));
            }
            let old_registers = self.registers;
            let mut retiring = self.memory;
            for (index, placed) in bundle.ops().iter().enumerate() {
                self.at = (instruction, index);
                let early = placed.op.phase() <= Phase::Op;
                self.op(placed, if early { old_registers } else { self.registers })
                    .map_err(|problem| CheckError::in_op(self.ebb, instruction, placed, problem))?;
                if early {
                    retiring = self.memory;
                }
            }
            self.route.memory.push(retiring);
        }
        match self.cursor {
            Cursor::Gone => Ok(self.route),
            _ => Err(CheckError::in_ebb(self.ebb, "it does not end in an unpredicated transfer".into())),
        }
    }

    fn op(&mut self, placed: &ClaimedOp, registers: Registers) -> Proof {
        let Subject { graph, names, .. } = self.subject;
        require!(self.cursor != Cursor::Gone, "it follows an unpredicated transfer");
        self.distance(placed)?;
        match placed.note.role {
            Role::Inst(inst) => self.inst(placed, inst, registers),
            Role::Constant(value) => {
                let op = graph.values.get(value).and_then(|info| info.constant.as_ref());
                require!(
                    op.is_some_and(|op| same_op(op, &placed.op)),
                    "it does not drop the constant {value}"
                );
                let drops = &placed.note.drops;
                require!(names.same(drops, &[value]), "it claims to drop {}, not {value}", listed(drops));
                Ok(())
            }
            Role::Upkeep => match placed.op {
                Op::Spill { .. } | Op::Fill { .. } | Op::Exspill { .. } | Op::Exfill { .. } => Ok(()),
                Op::Rescue(_) | Op::Scratchf(_) | Op::Refuse(_) | Op::Retire(_) => Ok(()),
                _ => Err("it claims to be upkeep, which only moves operands".into()),
            },
            Role::Prime(header) => self.prime(placed, header),
            Role::Edge(block, edge) => self.branch(placed, block, edge),
            Role::Return(block, edge) => self.early_return(placed, block, edge),
            Role::End(block) => self.end(placed, block),
        }
    }

    /// Only what cannot be seen may be done for a later iteration, or in a prologue.
    fn distance(&self, placed: &ClaimedOp) -> Proof {
        let Subject { graph, kernels, .. } = self.subject;
        let ahead = placed.note.ahead;
        let Some(kernel) = self.kernel else {
            require!(ahead == 0, "it is {ahead} ahead, outside a prologue or a kernel");
            return Ok(());
        };
        let may_be_early = match placed.note.role {
            Role::Inst(id) => {
                let is_unseen = |inst: &Inst| match inst.effect {
                    Effect::Pure => true,
                    Effect::Reads => matches!(inst.op, Op::Load { .. }),
                    Effect::Writes => false,
                };
                graph.insts.get(id).is_some_and(is_unseen) && kernels.is_shared(self.cfg, kernel, id)
            }
            Role::Constant(_) | Role::Prime(_) | Role::Upkeep => true,
            Role::Edge(..) | Role::End(_) | Role::Return(..) => false,
        };
        require!(may_be_early || ahead == 0, "it is {ahead} ahead, but must wait for its iteration");
        require!(may_be_early || kernel.ebb == self.ebb, "it cannot be in a prologue");
        Ok(())
    }

    fn prime(&mut self, placed: &ClaimedOp, header: Block) -> Proof {
        let kernel = self.kernel.filter(|kernel| kernel.header == header && kernel.ebb != self.ebb);
        let kernel = kernel.ok_or_else(|| format!("it is not in a prologue of {header}"))?;
        let target = Target::Direct(Name::Ebb(kernel.ebb));
        let enters = matches!(placed.op, Op::Br { guard: None, target: its, .. } if its == target);
        require!(enters, "it is not an unpredicated branch to the kernel, {}", kernel.ebb);
        self.cursor = Cursor::Gone;
        self.exit(kernel.ebb, Way::Prime);
        Ok(())
    }

    fn inst(&mut self, placed: &ClaimedOp, id: InstId, registers: Registers) -> Proof {
        let Subject { graph, names, versions, .. } = self.subject;
        let Some(inst) = graph.insts.get(id) else { return Err(format!("the graph has no {id}")) };
        let drops = &placed.note.drops;
        let waits = matches!(placed.op, Op::Load { deferral: Deferral::Tagged(_), .. });
        require!(
            waits || names.same(drops, &inst.results),
            "it claims to drop {}, but {id} gives {}",
            listed(drops),
            listed(&inst.results)
        );
        if matches!((&placed.op, &inst.op), (Op::Pickup(_), Op::Load { .. })) {
            return Ok(());
        }
        // The run proves the operands and the offset of a displaced op together.
        let displaced = self.kernel.and(displaceable(graph, placed));
        let form = match displaced {
            Some(form) => Some(form).filter(|form| same_but_for_offset(form, &placed.op)),
            None => inst.forms().find(|form| same_op(form, &placed.op)),
        };
        let Some(form) = form else {
            return Err(format!("its opcode or fields are not those of {id}, a `{}`", inst.op.opcode()));
        };
        if displaced.is_none() {
            // A claim may name a later iteration's parameter by the argument that it will take.
            let mut wanted = form.operands();
            for (wanted, &claimed) in wanted.iter_mut().zip(&placed.note.reads) {
                if self.subject.fact(self.kernel, *wanted, placed.note.ahead).value == names.of(claimed) {
                    *wanted = claimed;
                }
            }
            self.reads(&placed.note.reads, &wanted)?;
        }
        match base_register(form) {
            Some(BaseRegister::Fp) => {
                let right = registers.frame == versions.frame.before[id];
                require!(right, "it reads `fp` before the `stackf` that {id} needs has taken effect");
            }
            Some(BaseRegister::Outp) => {
                let right = registers.window == versions.window.before[id];
                require!(right, "it reads `outp` while that is not the window that {id} means");
            }
            _ => {}
        }
        match inst.effect {
            Effect::Writes => self.write(id),
            Effect::Reads if !matches!(form, Op::Load { .. }) => {
                require!(self.memory == versions.memory.before[id], "it has moved across a write");
                Ok(())
            }
            Effect::Reads | Effect::Pure => Ok(()),
        }
    }

    fn reads(&self, claimed: &[Value], wanted: &[Value]) -> Proof {
        let same = self.subject.names.same(claimed, wanted);
        require!(same, "it claims to read {}, but the graph has {}", listed(claimed), listed(wanted));
        Ok(())
    }

    fn write(&mut self, id: InstId) -> Proof {
        let Subject { graph, versions, .. } = self.subject;
        loop {
            if let Some((block, index, next)) = self.next_write() {
                require!(next == id, "it performs {id}, but the next write is {}", self.describe(next));
                self.cursor = Cursor::In(block, index + 1);
                versions.memory.step(&mut self.memory, graph, id);
                versions.frame.step(&mut self.registers.frame, graph, id);
                versions.window.step(&mut self.registers.window, graph, id);
                return Ok(());
            }
            self.run_on().map_err(|problem| format!("it performs {id} where no write is due: {problem}"))?;
        }
    }

    fn next_write(&self) -> Option<(Block, usize, InstId)> {
        let Cursor::In(block, done) = self.cursor else { return None };
        let graph = self.subject.graph;
        let mut insts = graph.blocks[block].insts.iter().enumerate().skip(done);
        insts
            .find(|&(_, &inst)| graph.insts[inst].effect == Effect::Writes)
            .map(|(at, &inst)| (block, at, inst))
    }

    fn describe(&self, inst: InstId) -> String {
        format!("{inst}, a `{}`", self.subject.graph.insts[inst].op.opcode())
    }

    fn edge(&self, block: Block, edge: EdgeId) -> Proof<&'a Edge> {
        let found = self.subject.graph.edges(block).get(edge.index()).copied();
        found.ok_or_else(|| format!("{block} has no {edge}"))
    }

    /// The edge that control takes without a test. The block's writes must be done.
    fn only_edge(&mut self) -> Proof<(Block, EdgeId)> {
        let block = match self.cursor {
            Cursor::On(block, edge) => return Ok((block, edge)),
            Cursor::In(block, _) => block,
            Cursor::Gone => unreachable!("no op is walked after an unpredicated transfer"),
        };
        let graph = self.subject.graph;
        match &graph.blocks[block].terminator {
            Terminator::Br(_) => {}
            Terminator::Catch { handler, .. } => {
                let parameter = graph.blocks[handler.target].parameters.first().copied();
                self.exit(self.ebb_at(handler.target)?, Way::Unwind(parameter));
            }
            Terminator::Branch { .. } => return Err(format!("the branch of {block} has not been tested")),
            _ => return Err(format!("the path ends with {block}")),
        }
        Ok((block, EdgeId::new(0)))
    }

    fn run_on(&mut self) -> Proof {
        let (block, edge) = self.only_edge()?;
        let target = self.edge(block, edge)?.target;
        require!(
            self.cfg.predecessors[target].len() == 1
                && self.subject.graph.blocks[target].parameters.is_empty(),
            "{block} leads to {target}, which only a branch can enter"
        );
        self.cursor = Cursor::In(target, 0);
        Ok(())
    }

    /// Runs on to the end of `block`.
    fn finish(&mut self, block: Block) -> Proof {
        loop {
            if let Some((_, _, missed)) = self.next_write() {
                return Err(format!(
                    "it comes before {}, which has not been performed",
                    self.describe(missed)
                ));
            }
            if matches!(self.cursor, Cursor::In(here, _) | Cursor::On(here, _) if here == block) {
                return Ok(());
            }
            self.run_on().map_err(|problem| format!("control is not at the end of {block}: {problem}"))?;
        }
    }

    /// Proves that the transfer is taken exactly when the edge is, and moves the cursor to where control is
    /// otherwise.
    fn take(&mut self, placed: &ClaimedOp, block: Block, id: EdgeId) -> Proof<&'a Edge> {
        self.finish(block)?;
        let edge = self.edge(block, id)?;
        let Some(guard) = placed.op.guard() else {
            let (_, only) = self.only_edge()?;
            require!(only == id, "it claims {id} of {block}, but control is on {only}");
            self.cursor = Cursor::Gone;
            return Ok(edge);
        };
        let (Cursor::In(..), &Terminator::Branch { test, predicate, .. }) =
            (self.cursor, &self.subject.graph.blocks[block].terminator)
        else {
            return Err(format!("it has a predicate, but {block} has nothing left to test"));
        };
        self.reads(&placed.note.reads[..1], &[predicate])?;
        let sense = match (test, id.index()) {
            (Test::Either, 0) => Sense::True,
            (Test::Either, _) => Sense::False,
            (Test::Exactly(sense), 0) => sense,
            (Test::Exactly(_), _) => {
                return Err(format!("{id} of {block} is for None too, so it cannot be tested"));
            }
        };
        require!(guard.sense == sense, "its sense is `{}`, but {id} of {block} needs `{sense}`", guard.sense);
        self.cursor = Cursor::On(block, EdgeId::new(1 - id.index()));
        Ok(edge)
    }

    fn branch(&mut self, placed: &ClaimedOp, block: Block, id: EdgeId) -> Proof {
        let Subject { graph, code, names, .. } = self.subject;
        let (Op::Br { target, .. } | Op::Inner { target, .. } | Op::Leave { target, .. }) = placed.op else {
            return Err("it claims to take an edge, but is no branch".into());
        };
        let Target::Direct(Name::Ebb(target)) = target else { return Err("its target is no EBB".into()) };
        let edge = self.take(placed, block, id)?;
        let goes_round = self.kernel.is_some_and(|kernel| kernel.ebb == target && kernel.back == (block, id));
        let way = match code.ebbs.get(target).map(|ebb| ebb.start) {
            _ if goes_round => Way::Again(Binding::new(graph, names, edge)),
            Some(Start::Block(start)) if start == edge.target => {
                Way::Transfer(Binding::new(graph, names, edge))
            }
            Some(Start::Kernel(header))
                if header == edge.target && !self.starts.contains_key(&Start::Block(header)) =>
            {
                Way::Enter(Binding::new(graph, names, edge))
            }
            Some(start) if start == Start::Edge(block, id) && target != self.ebb => {
                Way::Transfer(Binding::default())
            }
            _ => return Err(format!("it goes to {target}, but {id} of {block} leads to {}", edge.target)),
        };
        self.exit(target, way);
        Ok(())
    }

    fn early_return(&mut self, placed: &ClaimedOp, block: Block, id: EdgeId) -> Proof {
        let Op::Retn { guard, .. } = &placed.op else { return Err("it claims to return".into()) };
        let edge = self.take(placed, block, id)?;
        let graph = self.subject.graph;
        let body = &graph.blocks[edge.target];
        let writes = body.insts.iter().any(|&inst| graph.insts[inst].effect == Effect::Writes);
        let (false, Terminator::Retn(results)) = (writes, &body.terminator) else {
            return Err(format!("{id} of {block} leads to {}, which does more than return", edge.target));
        };
        let passed = |result: &Value| match body.parameters.iter().position(|parameter| parameter == result) {
            Some(index) => edge.arguments[index],
            None => *result,
        };
        let results: List<Value> = results.iter().map(passed).collect();
        self.reads(&placed.note.reads[usize::from(guard.is_some())..], &results)
    }

    fn end(&mut self, placed: &ClaimedOp, block: Block) -> Proof {
        self.finish(block)?;
        let reads = &placed.note.reads;
        match (&self.subject.graph.blocks[block].terminator, &placed.op) {
            (Terminator::Retn(results), Op::Retn { guard: None, .. }) => self.reads(reads, results)?,
            (&Terminator::Unwind { frame, target, value }, Op::Unwind { .. }) => {
                self.reads(reads, &[frame, target, value])?;
            }
            (Terminator::Trap, Op::Trap) => {}
            (Terminator::Jump { target, edges }, Op::Br { guard: None, target: Target::Belt(_), .. }) => {
                self.reads(&reads[..1], &[*target])?;
                for edge in edges {
                    self.exit(self.ebb_at(edge.target)?, Way::Transfer(Binding::default()));
                }
            }
            _ => return Err(format!("it is not how {block} ends")),
        }
        self.cursor = Cursor::Gone;
        Ok(())
    }

    /// The EBB that a block's label names.
    fn ebb_at(&self, block: Block) -> Proof<EbbId> {
        self.starts.get(&Start::Block(block)).copied().ok_or_else(|| format!("no EBB starts at {block}"))
    }

    fn exit(&mut self, target: EbbId, way: Way) {
        self.route.exits.push(Exit { at: self.at, target, way, memory: self.memory });
    }
}

/// Whether two ops differ only in their operands and a load's deferral.
pub(super) fn same_op<V, W>(this: &Op<V, Name>, that: &Op<W, Name>) -> bool {
    match (this.map(|_| (), |&name| name), that.map(|_| (), |&name| name)) {
        (Op::Load { shape, address, .. }, Op::Load { shape: other_shape, address: other_address, .. }) => {
            (shape, address) == (other_shape, other_address)
        }
        (this, that) => this == that,
    }
}

fn same_but_for_offset<V, W>(this: &Op<V, Name>, that: &Op<W, Name>) -> bool {
    let mut moved = this.map(|_| (), |&name| name);
    if let (Op::Load { address, .. } | Op::Store { address, .. }, Some(other)) = (&mut moved, accessed(that))
    {
        address.offset = other.offset;
    }
    same_op(&moved, that)
}

fn base_register<V>(op: &Op<V, Name>) -> Option<BaseRegister> {
    let (Op::Load { address, .. } | Op::Store { address, .. } | Op::Lea(address)) = op else { return None };
    match *address {
        Address { base: Base::Register(register), .. } => Some(register),
        _ => None,
    }
}
