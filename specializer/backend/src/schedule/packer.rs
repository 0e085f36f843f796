//! The list scheduler: fills the instructions of one trace, one after another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use millsim_members::bundle::{List, Placed};
use millsim_members::member::SlotSet;
use millsim_module::cfg::table;
use millsim_module::{Block, Value};
use smallvec::SmallVec;

use super::draft::Draft;
use super::ledger::Arrival;
use super::tactics::Tactics;
use super::trace::{Destination, Moment, Node, NodeId, Task, Trace};
use super::{Problem, Shared};
use crate::code::{Claim, Start};
use crate::graph::Name;
use crate::limits::{Excess, MOST_INSTRUCTIONS};
use crate::scratch::Cell;
use crate::timing::{Flight, Time};

/// How far past the first unplaced node the scheduler looks, in belts. This keeps its time linear, and keeps
/// it from starting more than the belt can hold.
const LOOKAHEAD_BELTS: usize = 6;

/// Of two schedules that are as quick, the one with fewer ops is better.
const OP_COST: f32 = 0.005;

/// Far more instructions than any op has to wait. A bug in an earlier pass should not become a hang.
const HOPELESS: u32 = 1 << 16;

/// An instruction that is complete, except that a load may yet be put in a free slot.
pub struct Closed {
    pub ops: Vec<Placed<Name, Claim>>,
    pub flow_slots: SlotSet,
    /// As the op phase saw it, oldest first.
    pub belt: Vec<Option<Value>>,
}

/// A branch of a packed trace, by its place there.
pub struct Departure {
    pub instruction: usize,
    pub op: usize,
    pub handover: Handover,
}

pub enum Handover {
    /// With when each of its cells can be filled.
    Join(Block, Vec<(Cell, Time)>),
    Traces(SmallVec<[Start; 1]>, Arrival),
}

/// One way to schedule a trace. Nothing but the scratchpad's cells knows of it yet.
pub struct Packed {
    pub instructions: Vec<Vec<Placed<Name, Claim>>>,
    pub departures: Vec<Departure>,
    /// The instructions that control is expected to spend in it, and the fewest that it could.
    pub cost: f32,
    pub ideal: f32,
    /// Whether an op had to wait for room on the belt.
    pub was_crowded: bool,
}

pub struct Packer<'a, 'b> {
    pub problem: Problem<'a>,
    pub shared: &'b mut Shared,
    pub trace: Trace,
    pub tactics: Tactics,
    pub departures: Vec<Departure>,
    pub cost: f32,
    pub was_crowded: bool,
    /// The number of the instruction being filled.
    pub now: Time,
    /// As the last instruction left it, oldest first.
    pub belt: Vec<Option<Value>>,
    pub flights: Vec<Flight>,
    /// How many retire stations each instruction has in use.
    pub stations: Vec<u32>,
    pub draft: Draft,
    pub closed: Vec<Closed>,
    /// The first instruction after the last exit.
    pub after_exits: Time,
    /// Values that are being gathered for an op, and so must stay on the belt though they have a copy.
    pub pinned: List<Value>,
    /// Cells that an exit will want.
    pub reserved: SecondaryMap<Cell, bool>,
    /// Nodes within the lookahead whose predecessors are all placed, nearest deadline first between
    /// instructions.
    pub ready: Vec<NodeId>,
    /// The nodes by the exit that needs them, and then in program order. No dependence leads backward.
    order: Vec<NodeId>,
    /// How much of the order is placed without a gap, and how much is within the lookahead.
    done: usize,
    admitted: usize,
    is_admitted: SecondaryMap<NodeId, bool>,
    /// The exits to joins that are not placed, last first.
    joining: Vec<NodeId>,
}

impl<'a, 'b> Packer<'a, 'b> {
    pub fn new(
        problem: Problem<'a>,
        shared: &'b mut Shared,
        mut trace: Trace,
        arrival: &Arrival,
        tactics: Tactics,
    ) -> Self {
        trace.nodes.iter_mut().for_each(|(id, node)| node.rank = tactics.stir(node.rank, id.as_u32()));
        let mut reserved = SecondaryMap::new();
        let mut joining = Vec::new();
        for (id, node) in trace.nodes.iter().rev() {
            match &node.task {
                Task::Put(cell, _) => reserved[*cell] = true,
                Task::Exit(exit) if matches!(exit.way.destination, Destination::Join(..)) => joining.push(id),
                _ => {}
            }
        }
        let mut order: Vec<NodeId> = trace.nodes.keys().collect();
        order.sort_by_key(|&node| trace.nodes[node].needed_by);
        let is_admitted = table(order.len());
        let mut packer = Self {
            problem,
            shared,
            trace,
            tactics,
            departures: Vec::new(),
            cost: 0.0,
            was_crowded: false,
            now: 0,
            belt: arrival.belt.clone(),
            flights: Vec::new(),
            stations: Vec::new(),
            draft: Draft::default(),
            closed: Vec::with_capacity(16),
            after_exits: 0,
            pinned: List::new(),
            reserved,
            ready: Vec::new(),
            order,
            done: 0,
            admitted: 0,
            is_admitted,
            joining,
        };
        arrival
            .flights
            .iter()
            .filter(|flight| flight.fetch.is_some())
            .for_each(|flight| packer.hold_station(0, flight.due));
        packer.flights.clone_from(&arrival.flights);
        packer
    }

    pub fn pack(mut self) -> Result<Packed, Excess> {
        let soonest = |node: &Node| Some(node.exit()?.chance * (node.earliest + 1) as f32);
        let ideal: f32 = self.trace.nodes.values().filter_map(soonest).sum();
        let patience = 2 * self.belt_length() as u32 + self.problem.member.latency.spill;
        let mut idle = 0;
        while !self.is_finished() {
            let placed = if idle > patience { self.force_first_node() } else { self.fill_instruction() };
            idle = match placed {
                true => 0,
                false if self.is_stuck() => idle.max(patience) + 1,
                false => {
                    idle + u32::from(
                        self.flights
                            .iter()
                            .all(|flight| self.shared.ledger.track(flight.value).cell.is_some()),
                    )
                }
            };
            assert!(idle < HOPELESS, "no instruction of this member can hold one of the graph's ops");
            self.close_instruction();
            if self.shared.instructions + self.closed.len() > MOST_INSTRUCTIONS {
                return Err(Excess::Instructions);
            }
        }
        let instructions: Vec<_> = self.closed.into_iter().map(|closed| closed.ops).collect();
        let ops: usize = instructions.iter().map(Vec::len).sum();
        let Self { departures, cost, was_crowded, .. } = self;
        Ok(Packed {
            instructions,
            departures,
            cost: cost + ops as f32 * OP_COST,
            ideal: ideal + ops as f32 * OP_COST,
            was_crowded,
        })
    }

    pub fn belt_length(&self) -> usize {
        self.problem.member.belt as usize
    }

    pub fn is_finished(&self) -> bool {
        self.trace.nodes.last().is_some_and(|(_, last)| last.placed)
    }

    /// Gives whether any node was placed.
    fn fill_instruction(&mut self) -> bool {
        let mut any = false;
        let mut candidates = BinaryHeap::with_capacity(32);
        let mut left = Vec::with_capacity(32);
        let mut most_urgent = Time::MAX;
        self.admit();
        loop {
            candidates.extend(self.ready.drain(..).map(|node| Reverse((self.trace.nodes[node].rank, node))));
            let Some(Reverse((_, node))) = candidates.pop().filter(|_| !self.is_finished()) else {
                break;
            };
            let deadline = self.trace.nodes[node].deadline;
            most_urgent = most_urgent.min(deadline);
            let is_due = self.trace.nodes[node].earliest <= self.now;
            let would_crowd = is_due && self.would_crowd(node, deadline - most_urgent);
            self.was_crowded |= would_crowd;
            if is_due && !would_crowd && self.issue(node) {
                any = true;
            } else {
                left.push(node);
            }
        }
        left.sort_unstable_by_key(|&node| (self.trace.nodes[node].deadline, node));
        self.ready = left;
        self.take_shortcuts();
        self.gather_operands();
        self.keep_values_alive();
        any
    }

    fn admit(&mut self) {
        let nodes = &self.trace.nodes;
        self.done += self.order[self.done..].iter().take_while(|&&node| nodes[node].placed).count();
        let end = nodes.len().min(self.done + LOOKAHEAD_BELTS * self.belt_length());
        for &node in &self.order[self.admitted..end] {
            self.is_admitted[node] = true;
            self.ready.extend((nodes[node].waiting == 0).then_some(node));
        }
        self.admitted = end;
    }

    /// A node that waits for no other, and that the next exit needs.
    pub fn first_unplaced(&self) -> NodeId {
        self.order[self.done]
    }

    /// Whether a node that has time to spare would add a value to a belt that is already full.
    fn would_crowd(&self, node: NodeId, slack: Time) -> bool {
        let (node, ledger) = (&self.trace.nodes[node], &self.shared.ledger);
        let Task::Inst(inst) = node.task else { return false };
        let frees = |&value: &Value| ledger.is_fragile(value) && ledger.track(value).uses == 1;
        slack > self.tactics.slack
            && !self.problem.graph.insts[inst].results.is_empty()
            && !node.operands.iter().any(frees)
            && self.draft.outlook.pressure * 8 >= self.belt_length() * self.tactics.crowded_eighths
    }

    /// The last instruction in which a node's results may drop. A branch to a join waits for all that is
    /// in flight, so what it does not need must not hold it up.
    pub fn latest_retire(&self, node: NodeId) -> Option<Time> {
        let &exit = self.joining.last().filter(|&&exit| exit < self.trace.nodes[node].needed_by)?;
        Some(self.trace.nodes[exit].earliest.max(self.now))
    }

    /// Records that a node issues now, and that its results drop in instruction `retire`.
    pub fn note_placed(&mut self, id: NodeId, retire: Time) {
        self.trace.nodes[id].placed = true;
        self.joining.pop_if(|exit| *exit == id);
        for dependence in &std::mem::take(&mut self.trace.nodes[id].successors) {
            let time = dependence.delay + if dependence.from == Moment::Retire { retire } else { self.now };
            let next = &mut self.trace.nodes[dependence.node];
            next.allowed[dependence.to as usize] = time.max(next.allowed[dependence.to as usize]);
            next.earliest = next.earliest.max(time - next.offset(dependence.to));
            next.waiting -= 1;
            if next.waiting == 0 && self.is_admitted[dependence.node] {
                self.ready.push(dependence.node);
            }
        }
        for &value in &self.trace.nodes[id].operands {
            let track = self.shared.ledger.edit(value);
            while track.readers.get(track.next_reader).is_some_and(|&reader| self.trace.nodes[reader].placed)
            {
                track.next_reader += 1;
            }
        }
        self.admit();
    }

    pub fn has_station(&self, issue: Time, retire: Time) -> bool {
        let mut held = self.stations.iter().take(retire as usize + 1).skip(issue as usize);
        held.all(|&held| held < self.problem.member.retire_stations)
    }

    pub fn hold_station(&mut self, issue: Time, retire: Time) {
        self.stations.resize(self.stations.len().max(retire as usize + 1), 0);
        self.stations[issue as usize..=retire as usize].iter_mut().for_each(|held| *held += 1);
    }
}
