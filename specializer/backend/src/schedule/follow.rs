//! Forms a trace: follows the likeliest edges, and decides how each of the others is left.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use millsim_members::Op;
use millsim_members::bundle::{BaseRegister, Guard, List, Sense, Target};
use millsim_members::ops::Phase;
use millsim_module::graph::Test;
use millsim_module::{Block, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::ledger::Arrival;
use super::trace::{Dependence, Destination, Exit, Moment, Node, NodeId, Task, Trace, Way};
use super::{Problem, Shared, deadlines};
use crate::analysis::frequency;
use crate::code::{EdgeId, Role, Start};
use crate::graph::Name;
use crate::scratch::{Cell, Sharing};
use crate::timing::{Fetch, Time, delay};

/// A branch that is taken at least this often waits until it can go straight to its join, or return.
const WORTH_WAITING: f32 = 0.3;

impl Trace {
    pub fn follow(problem: Problem, shared: &mut Shared, start: Start, arrival: &Arrival, odds: f32) -> Self {
        let mut builder = TraceBuilder {
            problem,
            shared,
            nodes: PrimaryMap::new(),
            reach: 1.0,
            odds,
            exits: Vec::new(),
            effects: Effects::new(arrival),
            cells: SecondaryMap::new(),
        };
        builder.nodes.reserve(32);
        arrival.held.iter().rev().for_each(|held| builder.cells[held.cell] = Some((held.value, None)));
        let mut next = Some(start);
        while let Some(at) = next {
            next = builder.step(at);
        }
        let mut trace = Self { nodes: builder.nodes };
        deadlines::set(&mut trace, problem);
        trace
    }
}

/// The part of a trace so far that later insts have to keep their order with.
pub struct Effects {
    pub writes: Vec<NodeId>,
    /// The loads that no write has had to follow yet.
    pub reads: Vec<NodeId>,
    /// When the last load that was in flight on arrival retires.
    pub inherited_retire: Option<Time>,
    /// The last `stackf` and `args`.
    pub setters: FxHashMap<BaseRegister, NodeId>,
    pub window_users: Vec<NodeId>,
}

impl Effects {
    fn new(arrival: &Arrival) -> Self {
        let loads = arrival.flights.iter().filter(|flight| flight.fetch == Some(Fetch::Memory));
        Self {
            writes: Vec::new(),
            reads: Vec::new(),
            inherited_retire: loads.map(|flight| flight.due).max(),
            setters: FxHashMap::default(),
            window_users: Vec::new(),
        }
    }
}

pub(super) struct TraceBuilder<'a, 'b> {
    pub problem: Problem<'a>,
    pub shared: &'b mut Shared,
    pub nodes: PrimaryMap<NodeId, Node>,
    /// The chance that control gets this far.
    pub reach: f32,
    /// As in [`super::tactics::Tactics`].
    pub odds: f32,
    /// The exits so far, each with the chance that control gets to it.
    pub exits: Vec<(NodeId, f32)>,
    pub effects: Effects,
    /// What each cell will hold, and the last exit that relies on it.
    cells: SecondaryMap<Cell, Option<(Value, Option<NodeId>)>>,
}

impl TraceBuilder<'_, '_> {
    /// Adds the nodes for one block or edge, and gives where the trace goes on.
    fn step(&mut self, at: Start) -> Option<Start> {
        let block = match at {
            Start::Block(block) | Start::Kernel(block) => block,
            Start::Edge(block, edge) => {
                self.add_exit(block, self.straight_way(block, edge, None), None, 1.0);
                return None;
            }
        };
        let body = &self.problem.graph.blocks[block];
        body.insts.iter().for_each(|&inst| self.add_inst(inst));
        let (op, destination) = match body.terminator {
            Terminator::Br(_) | Terminator::Catch { .. } => {
                return Some(self.problem.facts.onward(block, EdgeId::new(0)));
            }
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

    /// Whether one op can do all that lies along an edge to `target`.
    fn ends_at(&self, target: Block) -> bool {
        let body = &self.problem.graph.blocks[target];
        self.problem.facts.is_join(target)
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
                let destination = Destination::Traces(smallvec![self.problem.facts.onward(block, edge)]);
                self.add_exit(
                    block,
                    Way { op, role: Role::Edge(block, edge), destination },
                    shortcut,
                    chance,
                );
            }
        }
        self.problem.facts.onward(block, EdgeId::new(1 - leaving))
    }

    /// Such a write must not happen unless its branch is taken.
    fn writes_exclusive_cell(&self, way: &Way) -> bool {
        let Destination::Join(_, cells) = &way.destination else { return false };
        cells.iter().any(|&(cell, value)| {
            self.shared.scratch[cell].sharing == Sharing::Exclusive && !self.will_hold(cell, value)
        })
    }

    fn will_hold(&self, cell: Cell, value: Value) -> bool {
        self.cells[cell].is_some_and(|(held, _)| held == value)
    }

    /// The way along an edge to a join, or to a block that only returns.
    fn straight_way(&self, block: Block, id: EdgeId, guard: Option<Guard<Value>>) -> Way {
        let Problem { graph, joins, .. } = self.problem;
        let edge = graph.blocks[block].terminator.edge(id.index());
        let target = &graph.blocks[edge.target];
        let Some(join) = &joins.joins[edge.target] else {
            let Terminator::Retn(list) = &target.terminator else { unreachable!("see `ends_at`") };
            let op = Op::Retn { guard, list: list.clone() };
            return Way { op, role: Role::Return(block, id), destination: Destination::Away };
        };
        /// A list up to this long is quicker to search than to hash.
        const SHORT: usize = 16;
        let pairs = || target.parameters.iter().copied().zip(edge.arguments.iter().copied());
        let hashed: Option<FxHashMap<Value, Value>> =
            (edge.arguments.len() > SHORT).then(|| pairs().collect());
        let passed = |value: Value| match &hashed {
            Some(arguments) => arguments.get(&value).copied().unwrap_or(value),
            None => {
                pairs().find(|&(parameter, _)| parameter == value).map_or(value, |(_, argument)| argument)
            }
        };
        let mut cells: Vec<(Cell, Value)> =
            join.cells.iter().map(|&(cell, value)| (cell, passed(value))).collect();
        if let Terminator::Catch { handler, .. } = &graph.blocks[block].terminator {
            let caught = joins.joins[handler.target].iter().flat_map(|join| &join.cells);
            let taken: FxHashSet<Cell> = join.cells.iter().map(|&(cell, _)| cell).collect();
            cells.extend(caught.filter(|(cell, _)| !taken.contains(cell)));
        }
        let list = Some(join.belt.iter().map(|&value| passed(value)).collect());
        let op = Op::Br { guard, target: Target::Direct(Name::Block(edge.target)), list };
        Way { op, role: Role::Edge(block, id), destination: Destination::Join(edge.target, cells) }
    }

    pub fn depend(&mut self, first: NodeId, from: Moment, delay: Time, node: NodeId, to: Moment) {
        self.nodes[first].successors.push(Dependence { node, delay, from, to });
        self.nodes[node].waiting += 1;
    }

    /// Adds a node that comes after the makers of its operands.
    pub fn add(&mut self, task: Task, phase: Phase, latency: Time, operands: List<Value>) -> NodeId {
        let node = self.nodes.next_key();
        self.nodes.push(Node {
            task,
            phase,
            latency,
            operands: List::from_slice(&operands),
            successors: SmallVec::new(),
            waiting: 0,
            earliest: 0,
            allowed: [0; 2],
            deadline: Time::MAX,
            rank: 0,
            needed_by: node,
            placed: false,
        });
        for &value in &operands {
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

    fn last_exit(&self) -> Option<NodeId> {
        self.exits.last().map(|&(exit, _)| exit)
    }

    fn add_put(&mut self, cell: Cell, value: Value) -> NodeId {
        let node = self.add(Task::Put(cell, value), Phase::Writer, 1, smallvec![value]);
        let (evicted, relying) = self.cells[cell].replace((value, None)).unzip();
        let exclusive = self.shared.scratch[cell].sharing == Sharing::Exclusive;
        if let Some(exit) = if exclusive { self.last_exit() } else { relying.flatten() } {
            self.depend(exit, Moment::Issue, 1, node, Moment::Issue);
        }
        // A call may unwind to a handler that wants the old value, and every call is a write.
        if let Some(write) = self.effects.writes.last().copied().filter(|_| exclusive) {
            self.depend(write, Moment::Retire, 0, node, Moment::Issue);
        }
        // The old value can be saved if it has to be, but it is cheaper to be done with it first.
        let readers = evicted.map_or(&[][..], |evicted| &self.shared.ledger.track(evicted).readers);
        for &reader in List::from_slice(&readers[readers.len().saturating_sub(4)..]).iter().rev() {
            self.depend(reader, Moment::Issue, 0, node, Moment::Issue);
        }
        node
    }

    fn add_exit(&mut self, block: Block, way: Way, shortcut: Option<Way>, chance: f32) {
        let (mut puts, mut relied_on) = (Vec::new(), Vec::new());
        let kept = match &way.destination {
            Destination::Traces(starts) => self.problem.facts.live_at(starts),
            Destination::Join(_, cells) => {
                relied_on.reserve(cells.len());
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
        for first in puts.into_iter().chain(makers).chain(self.last_exit()) {
            self.depend(first, Moment::Issue, 0, node, Moment::Issue);
        }
        self.exits.push((node, self.reach));
        self.reach *= 1.0 - chance;
        if let Some(&write) = self.effects.writes.last() {
            self.depend(write, Moment::Retire, 0, node, Moment::Issue);
        }
        for cell in relied_on {
            self.cells[cell] = self.cells[cell].map(|(value, _)| (value, Some(node)));
        }
    }
}
