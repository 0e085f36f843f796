//! The graph that the scheduler is given: one function in one member's ops, with its calling convention
//! and address modes settled. Operands are still values.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use millsim_members::program::{EbbId, Label, Place};
use millsim_members::{Op, Shape};
use millsim_module::cfg::{Cfg, table};
use millsim_module::{Block, Edge, Terminator, Value};
use smallvec::SmallVec;

use crate::footprint::Footprint;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

/// What an op can name, before the function's EBBs have addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Global(Label),
    /// The address of a block of this function.
    Block(Block),
    /// A branch target in this function. Only scheduled code has these.
    Ebb(EbbId),
}

pub type GraphOp = Op<Value, Name>;

/// Blocks, edges and terminators mean what they do in a load module. There is no `Switch`, every edge has
/// a weight, and calls, returns and the entry block have only what travels on the belt.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub blocks: PrimaryMap<Block, Body>,
    pub insts: PrimaryMap<InstId, Inst>,
    pub values: PrimaryMap<Value, ValueInfo>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub parameters: Vec<Value>,
    pub insts: Vec<InstId>,
    pub terminator: Terminator,
    pub place: Option<Place>,
    /// Why a `Trap` is there, if it stands for something that no Mill can run.
    pub reason: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct ValueInfo {
    pub shape: Shape,
    /// The reader-phase op that drops a constant. No inst defines one: it is dropped wherever it is wanted.
    pub constant: Option<GraphOp>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    /// A load's deferral is the scheduler's to choose.
    pub op: GraphOp,
    /// An op with the same results on another kind of slot.
    pub alternative: Option<Box<GraphOp>>,
    pub results: SmallVec<[Value; 2]>,
    pub effect: Effect,
    /// For a load, a store or a call. Without one, a write may change anything that a load sees. With one on
    /// each, a load need not keep its order with a write that it is apart from, or whose address has the same
    /// base and index but for constants that keep the two from overlapping.
    pub footprint: Option<Footprint>,
    pub place: Option<Place>,
}

/// How far an inst may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Anywhere that its operands allow. An address from `fp` or `outp` also needs its `stackf` or `args`.
    Pure,
    /// A load, which must retire after the writes before it and before those after it.
    Reads,
    /// It happens once each time that its block runs, in order with the others of its kind.
    Writes,
}

impl Inst {
    /// The op, and its alternative if it has one.
    pub fn forms(&self) -> impl Iterator<Item = &GraphOp> {
        std::iter::once(&self.op).chain(self.alternative.as_deref())
    }
}

impl Graph {
    pub fn cfg(&self) -> Cfg {
        Cfg::of_terminators(self.blocks.len(), |block| &self.blocks[block].terminator)
    }

    /// A side table with an entry for each value.
    pub fn value_table<V: Clone + Default>(&self) -> SecondaryMap<Value, V> {
        table(self.values.len())
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.values[value].constant.is_some()
    }

    pub fn edges(&self, block: Block) -> SmallVec<[&Edge; 2]> {
        let mut edges = SmallVec::new();
        self.blocks[block].terminator.each_edge(|edge| edges.push(edge));
        edges
    }

    /// Visits every operand in a block, edge arguments included.
    pub fn each_operand(&self, block: Block, mut visit: impl FnMut(Value)) {
        for &inst in &self.blocks[block].insts {
            self.insts[inst].op.each_operand(|&value| visit(value));
        }
        self.blocks[block].terminator.each_operand(|&value| visit(value));
    }
}
