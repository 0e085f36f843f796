//! Forms a trace, and the dependences among its ops.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use millsim_members::Op;
use millsim_members::bundle::{Base, BaseRegister, Guard, List, Sense, Target};
use millsim_members::ops::Phase;
use millsim_module::graph::Test;
use millsim_module::{Block, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::ledger::{Arrival, Fetch};
use super::{Problem, Shared, Time, priority};
use crate::analysis::frequency;
use crate::code::{EdgeId, Role, Start};
use crate::graph::{Effect, GraphOp, InstId, Name};
use crate::scratch::{Cell, Sharing};

/// A branch that is taken at least this often waits until it can go straight to its join, or return.
const WORTH_WAITING: f32 = 0.3;

/// Nodes are numbered in program order, so every dependence leads to a higher number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "node");

pub struct Trace {
    pub nodes: PrimaryMap<NodeId, Node>,
}

pub struct Node {
    pub task: Task,
    pub phase: Phase,
    /// For a load, the least.
    pub latency: Time,
    pub operands: List<Value>,
    pub successors: SmallVec<[Dependence; 3]>,
    /// How many dependences on it come from nodes that are not placed yet.
    pub waiting: u32,
    /// The first instruction that it can issue in, as far as is known.
    pub earliest: Time,
    /// What the nodes that are placed allow for its issue and for its retire. A load that retires in time
    /// may issue before `earliest`, with a longer deferral.
    pub allowed: [Time; 2],
    /// When it has to issue so as not to hold up an exit.
    pub deadline: Time,
    /// The first exit that it has to come before.
    pub needed_by: NodeId,
    pub placed: bool,
}

pub enum Task {
    Inst(InstId),
    /// Puts a value in the cell where a join expects it.
    Put(Cell, Value),
    Exit(Box<Exit>),
}

pub struct Exit {
    pub way: Way,
    /// A way that saves an EBB, to be taken if it costs nothing.
    pub shortcut: Option<Way>,
    /// Values that must still exist after the exit's instruction.
    pub kept: Vec<Value>,
    /// The chance that control which enters the trace leaves it here.
    pub chance: f32,
    pub block: Block,
}

#[derive(Clone)]
pub struct Way {
    /// A direct target in it is a stand-in until the instruction is closed.
    pub op: GraphOp,
    pub role: Role,
    pub destination: Destination,
}

#[derive(Clone)]
pub enum Destination {
    /// Traces that take the machine as it is.
    Traces(SmallVec<[Start; 1]>),
    /// A join, and what has to be in which cell.
    Join(Block, Vec<(Cell, Value)>),
    /// Out of the function.
    Away,
}

#[derive(Clone, Copy)]
pub struct Dependence {
    pub node: NodeId,
    /// The instructions from the earlier node's moment to the later one's.
    pub delay: Time,
    pub from: Moment,
    pub to: Moment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Issue,
    /// The instruction in which the results drop.
    Retire,
}

impl Node {
    pub fn exit(&self) -> Option<&Exit> {
        if let Task::Exit(exit) = &self.task { Some(exit) } else { None }
    }

    /// How long after its issue a moment comes, at the least.
    pub fn offset(&self, moment: Moment) -> Time {
        if moment == Moment::Retire { self.latency - 1 } else { 0 }
    }
}

/// The instructions between two ops if the second is to see what the first did.
fn delay(first: Phase, second: Phase) -> Time {
    Time::from(first >= second && !(first == Phase::Call && second == Phase::Call))
}

impl Trace {
    pub fn follow(problem: Problem, shared: &mut Shared, start: Start, arrival: &Arrival) -> Self {
        let loads = arrival.flights.iter().filter(|flight| flight.fetch == Some(Fetch::Memory));
        let mut builder = TraceBuilder {
            problem,
            shared,
            nodes: PrimaryMap::new(),
            reach: 1.0,
            last_exit: None,
            last_write: None,
            reads: Vec::new(),
            inherited_retire: loads.map(|flight| flight.due).max(),
            setters: FxHashMap::default(),
            window_users: Vec::new(),
            cells: arrival.held.iter().map(|held| (held.cell, (held.value, None))).collect(),
        };
        let mut next = Some(start);
        while let Some(at) = next {
            next = builder.step(at);
        }
        let mut trace = Self { nodes: builder.nodes };
        priority::set_deadlines(&mut trace, problem);
        trace
    }
}

struct TraceBuilder<'a, 'b> {
    problem: Problem<'a>,
    shared: &'b mut Shared,
    nodes: PrimaryMap<NodeId, Node>,
    /// The chance that control gets this far.
    reach: f32,
    last_exit: Option<NodeId>,
    last_write: Option<NodeId>,
    /// The loads since the last write.
    reads: Vec<NodeId>,
    /// When the last load that was in flight on arrival retires.
    inherited_retire: Option<Time>,
    /// The last `stackf` and `args`.
    setters: FxHashMap<BaseRegister, NodeId>,
    window_users: Vec<NodeId>,
    /// What each cell will hold, and the last exit that relies on it.
    cells: FxHashMap<Cell, (Value, Option<NodeId>)>,
}

impl TraceBuilder<'_, '_> {
    /// Adds the nodes for one block or edge, and gives where the trace goes on.
    fn step(&mut self, at: Start) -> Option<Start> {
        let block = match at {
            Start::Block(block) => block,
            Start::Edge(block, edge) => {
                self.add_exit(block, self.straight_way(block, edge, None), None, 1.0);
                return None;
            }
        };
        let body = &self.problem.graph.blocks[block];
        body.insts.iter().for_each(|&inst| self.add_inst(inst));
        let (op, destination) = match body.terminator {
            Terminator::Br(_) | Terminator::Catch { .. } => return Some(self.onward(block, EdgeId::new(0))),
            Terminator::Branch { test, predicate, .. } => {
                return Some(self.add_branch(block, test, predicate));
            }
            Terminator::Jump { target, ref edges } => (
                Op::Br { guard: None, target: Target::Belt(target), list: None },
                Destination::Traces(edges.iter().map(|edge| Start::Block(edge.target)).collect()),
            ),
            Terminator::Retn(ref list) => (Op::Retn { guard: None, list: list.clone() }, Destination::Away),
            Terminator::Unwind { frame, target, value } => {
                (Op::Unwind { frame, target, value }, Destination::Away)
            }
            Terminator::Trap => (Op::Trap, Destination::Away),
            Terminator::Switch { .. } => unreachable!("switches were expanded"),
        };
        self.add_exit(block, Way { op, role: Role::End(block), destination }, None, 1.0);
        None
    }

    fn onward(&self, block: Block, edge: EdgeId) -> Start {
        let target = self.problem.graph.edges(block)[edge.index()].target;
        if self.problem.joins.is_join(target) { Start::Edge(block, edge) } else { Start::Block(target) }
    }

    /// Whether one op can do all that lies along an edge to `target`.
    fn ends_at(&self, target: Block) -> bool {
        let body = &self.problem.graph.blocks[target];
        self.problem.joins.is_join(target)
            || (body.insts.is_empty() && matches!(body.terminator, Terminator::Retn(_)))
    }

    fn add_branch(&mut self, block: Block, test: Test, predicate: Value) -> Start {
        let chances = frequency::chances(&self.problem.graph.blocks[block].terminator);
        let ends = [0, 1].map(|edge| self.ends_at(chances[edge].0));
        let likelier = usize::from(chances[1].1 > chances[0].1);
        // A branch and a second one behind it would need two control slots on the likely path.
        let (leaving, sense) = match (test, ends) {
            (Test::Exactly(sense), _) => (0, sense),
            (_, [true, true]) => (likelier, [Sense::True, Sense::False][likelier]),
            (_, [true, false]) => (0, Sense::True),
            (_, [false, true]) => (1, Sense::False),
            (_, [false, false]) => (1 - likelier, [Sense::False, Sense::True][likelier]),
        };
        let (edge, chance) = (EdgeId::new(leaving), chances[leaving].1);
        let guard = Some(Guard { sense, predicate });
        let straight = ends[leaving].then(|| self.straight_way(block, edge, guard));
        match straight {
            Some(way) if chance >= WORTH_WAITING && !self.writes_exclusive_cell(&way) => {
                self.add_exit(block, way, None, chance);
            }
            shortcut => {
                let op =
                    Op::Br { guard, target: Target::Direct(Name::Block(chances[leaving].0)), list: None };
                let destination = Destination::Traces(smallvec![self.onward(block, edge)]);
                self.add_exit(
                    block,
                    Way { op, role: Role::Edge(block, edge), destination },
                    shortcut,
                    chance,
                );
            }
        }
        self.onward(block, EdgeId::new(1 - leaving))
    }

    /// Such a write must not happen unless its branch is taken.
    fn writes_exclusive_cell(&self, way: &Way) -> bool {
        let Destination::Join(_, cells) = &way.destination else { return false };
        cells.iter().any(|&(cell, value)| {
            self.shared.scratch.cells[cell].sharing == Sharing::Exclusive && !self.will_hold(cell, value)
        })
    }

    fn will_hold(&self, cell: Cell, value: Value) -> bool {
        self.cells.get(&cell).is_some_and(|&(held, _)| held == value)
    }

    /// The way along an edge to a join, or to a block that only returns.
    fn straight_way(&self, block: Block, id: EdgeId, guard: Option<Guard<Value>>) -> Way {
        let Problem { graph, joins, .. } = self.problem;
        let edge = graph.edges(block)[id.index()];
        let target = &graph.blocks[edge.target];
        let Some(join) = &joins.joins[edge.target] else {
            let Terminator::Retn(list) = &target.terminator else { unreachable!("see `ends_at`") };
            let op = Op::Retn { guard, list: list.clone() };
            return Way { op, role: Role::Return(block, id), destination: Destination::Away };
        };
        let arguments: FxHashMap<Value, Value> =
            target.parameters.iter().copied().zip(edge.arguments.iter().copied()).collect();
        let passed = |value: Value| arguments.get(&value).copied().unwrap_or(value);
        let mut cells: Vec<(Cell, Value)> =
            join.cells.iter().map(|&(cell, value)| (cell, passed(value))).collect();
        if let Terminator::Catch { handler, .. } = &graph.blocks[block].terminator {
            let caught = joins.joins[handler.target].iter().flat_map(|join| &join.cells);
            cells.extend(caught.filter(|(cell, _)| join.cells.iter().all(|(other, _)| other != cell)));
        }
        let list = Some(join.belt.iter().map(|&value| passed(value)).collect());
        let op = Op::Br { guard, target: Target::Direct(Name::Block(edge.target)), list };
        Way { op, role: Role::Edge(block, id), destination: Destination::Join(edge.target, cells) }
    }

    fn depend(&mut self, first: NodeId, from: Moment, delay: Time, node: NodeId, to: Moment) {
        self.nodes[first].successors.push(Dependence { node, delay, from, to });
        self.nodes[node].waiting += 1;
    }

    /// Adds a node that comes after the makers of its operands.
    fn add(&mut self, task: Task, phase: Phase, latency: Time, operands: List<Value>) -> NodeId {
        let node = self.nodes.next_key();
        self.nodes.push(Node {
            task,
            phase,
            latency,
            operands: operands.clone(),
            successors: SmallVec::new(),
            waiting: 0,
            earliest: 0,
            allowed: [0; 2],
            deadline: Time::MAX,
            needed_by: node,
            placed: false,
        });
        for value in operands {
            let track = self.shared.ledger.edit(value);
            track.uses += 1;
            track.readers.push(node);
            if let Some(producer) = track.producer {
                self.depend(
                    producer,
                    Moment::Retire,
                    delay(self.nodes[producer].phase, phase),
                    node,
                    Moment::Issue,
                );
            } else if let (Some(due), None) = (track.due, track.cell) {
                self.nodes[node].earliest = self.nodes[node].earliest.max(due + delay(Phase::Op, phase));
            }
        }
        node
    }

    fn add_inst(&mut self, id: InstId) {
        let inst = &self.problem.graph.insts[id];
        let phase = inst.op.phase();
        let node =
            self.add(Task::Inst(id), phase, priority::latency(&inst.op, self.problem), inst.op.operands());
        inst.results.iter().for_each(|&result| self.shared.ledger.edit(result).producer = Some(node));
        if let Some(exit) = self.last_exit {
            self.depend(exit, Moment::Issue, 1, node, Moment::Issue);
        }
        self.order_by_register(&inst.op, node);
        match inst.effect {
            Effect::Pure => {}
            Effect::Reads => {
                if let Some(write) = self.last_write {
                    self.depend(write, Moment::Retire, 1, node, Moment::Retire);
                }
                self.reads.push(node);
            }
            Effect::Writes => self.order_write(node),
        }
    }

    fn order_by_register(&mut self, op: &GraphOp, node: NodeId) {
        match op {
            Op::Stackf(_) => drop(self.setters.insert(BaseRegister::Fp, node)),
            Op::Args(_) => {
                for user in std::mem::take(&mut self.window_users) {
                    self.depend(user, Moment::Issue, 1, node, Moment::Issue);
                }
                self.setters.insert(BaseRegister::Outp, node);
            }
            Op::Load { address, .. } | Op::Lea(address) => {
                let Base::Register(register) = address.base else { return };
                if let Some(&setter) = self.setters.get(&register) {
                    self.depend(setter, Moment::Issue, 1, node, Moment::Issue);
                }
                if register == BaseRegister::Outp {
                    self.window_users.push(node);
                }
            }
            _ => {}
        }
    }

    /// A load sees memory as of its retire, so only the retire is ordered against a write.
    fn order_write(&mut self, node: NodeId) {
        let phase = self.nodes[node].phase;
        for read in std::mem::take(&mut self.reads) {
            self.depend(read, Moment::Retire, delay(Phase::Op, phase), node, Moment::Issue);
        }
        if let Some(due) = self.inherited_retire.take() {
            self.nodes[node].earliest = self.nodes[node].earliest.max(due + delay(Phase::Op, phase));
        }
        if let Some(write) = self.last_write.replace(node) {
            let first = self.nodes[write].phase;
            // Stores of one instruction act in slot order.
            let delay =
                if (first, phase) == (Phase::Writer, Phase::Writer) { 0 } else { delay(first, phase) };
            self.depend(write, Moment::Retire, delay, node, Moment::Issue);
        }
    }

    fn add_put(&mut self, cell: Cell, value: Value) -> NodeId {
        let node = self.add(Task::Put(cell, value), Phase::Writer, 1, smallvec![value]);
        let (evicted, relying) = self.cells.insert(cell, (value, None)).unzip();
        let exclusive = self.shared.scratch.cells[cell].sharing == Sharing::Exclusive;
        if let Some(exit) = if exclusive { self.last_exit } else { relying.flatten() } {
            self.depend(exit, Moment::Issue, 1, node, Moment::Issue);
        }
        // A call may unwind to a handler that wants the old value, and every call is a write.
        if let Some(write) = self.last_write.filter(|_| exclusive) {
            self.depend(write, Moment::Retire, 0, node, Moment::Issue);
        }
        // The old value can be saved if it has to be, but it is cheaper to be done with it first.
        let readers = evicted.map(|evicted| self.shared.ledger.track(evicted).readers.clone());
        for reader in readers.into_iter().flatten().rev().take(4) {
            self.depend(reader, Moment::Issue, 0, node, Moment::Issue);
        }
        node
    }

    fn add_exit(&mut self, block: Block, way: Way, shortcut: Option<Way>, chance: f32) {
        let (mut puts, mut relied_on) = (Vec::new(), Vec::new());
        let kept = match &way.destination {
            Destination::Traces(starts) => self.live_at(starts),
            Destination::Join(_, cells) => {
                for &(cell, value) in cells {
                    if !self.will_hold(cell, value) {
                        puts.push(self.add_put(cell, value));
                    }
                    relied_on.push(cell);
                }
                cells.iter().map(|&(_, value)| value).collect()
            }
            Destination::Away => Vec::new(),
        };
        self.shared.ledger.claim(&kept);
        let makers: Vec<NodeId> =
            kept.iter().filter_map(|&value| self.shared.ledger.track(value).producer).collect();
        let operands = way.op.operands();
        let exit = Exit { way, shortcut, kept, chance: self.reach * chance, block };
        let node = self.add(Task::Exit(Box::new(exit)), Phase::Transfer, 1, operands);
        self.reach *= 1.0 - chance;
        for first in puts.into_iter().chain(makers).chain(self.last_exit.replace(node)) {
            self.depend(first, Moment::Issue, 0, node, Moment::Issue);
        }
        if let Some(write) = self.last_write {
            self.depend(write, Moment::Retire, 0, node, Moment::Issue);
        }
        for cell in relied_on {
            self.cells.entry(cell).and_modify(|(_, relying)| *relying = Some(node));
        }
    }

    fn live_at(&self, starts: &[Start]) -> Vec<Value> {
        let Problem { graph, joins, .. } = self.problem;
        let mut live = Vec::new();
        for &start in starts {
            match start {
                Start::Block(block) => live.extend(&joins.live_in[block]),
                Start::Edge(block, edge) => {
                    let edge = graph.edges(block)[edge.index()];
                    live.extend(joins.live_in[edge.target].iter().chain(&edge.arguments));
                }
            }
        }
        live.sort_unstable();
        live.dedup();
        live
    }
}
