//! A trace: its ops and exits, and the dependences among them.

use cranelift_entity::{PrimaryMap, entity_impl};
use millsim_members::bundle::List;
use millsim_members::ops::Phase;
use millsim_module::{Block, Value};
use smallvec::SmallVec;

use crate::code::{Role, Start};
use crate::graph::{GraphOp, InstId};
use crate::scratch::Cell;
use crate::timing::Time;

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
    /// The lowest goes first.
    pub rank: i32,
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
