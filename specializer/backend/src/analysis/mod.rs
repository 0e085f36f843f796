//! Facts about a function that several passes want.

pub mod addresses;
pub mod frequency;
pub mod liveness;
pub mod loops;

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::{Member, Op};
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Terminator, Value};
use rustc_hash::FxHashSet;

use self::addresses::Offsets;
use self::liveness::Uses;
use self::loops::Loops;
use crate::code::{EdgeId, Start};
use crate::graph::{Graph, GraphOp};
use crate::options::{Goal, Options};
use crate::timing::Time;

/// Whether room on the belt is scarcer than slots are.
pub fn has_short_belt(member: &Member) -> bool {
    member.belt < 16
}

/// A graph, what it is to be scheduled for, and what is known of it.
pub struct Facts<'a> {
    pub graph: &'a Graph,
    pub member: &'a Member,
    pub options: &'a Options,
    pub goal: Goal,
    pub cfg: Cfg,
    pub loops: Loops,
    pub frequency: SecondaryMap<Block, f32>,
    pub live_in: SecondaryMap<Block, Vec<Value>>,
    pub offsets: Offsets,
    /// The blocks that an `unwind` leads to.
    pub handlers: FxHashSet<Block>,
    parameter_of: SecondaryMap<Value, Option<Block>>,
    joins: SecondaryMap<Block, bool>,
}

impl<'a> Facts<'a> {
    pub fn new(graph: &'a Graph, member: &'a Member, options: &'a Options, goal: Goal) -> Self {
        let cfg = graph.cfg();
        let loops = Loops::of(&cfg);
        let (mut joins, mut handlers) = (cfg.table::<bool>(), FxHashSet::default());
        let mut parameter_of = graph.value_table();
        for &block in &cfg.order {
            joins[block] |= cfg.predecessors[block].len() != 1;
            graph.blocks[block]
                .parameters
                .iter()
                .for_each(|&parameter| parameter_of[parameter] = Some(block));
            if let Terminator::Catch { next, handler } = &graph.blocks[block].terminator {
                (joins[next.target], joins[handler.target]) = (true, true);
                handlers.insert(handler.target);
            }
        }
        Self {
            graph,
            member,
            options,
            goal,
            frequency: frequency::estimate(&cfg, &loops, |block| &graph.blocks[block].terminator),
            live_in: Uses::of(graph, &cfg).live_in(&cfg),
            offsets: Offsets::new(graph, &cfg),
            cfg,
            loops,
            handlers,
            parameter_of,
            joins,
        }
    }

    /// Whether the block must be entered in an agreed state, and not just as one predecessor left the machine.
    pub fn is_join(&self, block: Block) -> bool {
        self.joins[block]
    }

    pub fn is_parameter(&self, block: Block, value: Value) -> bool {
        self.parameter_of[value] == Some(block)
    }

    /// Where code that follows an edge starts.
    pub fn onward(&self, block: Block, edge: EdgeId) -> Start {
        let target = self.graph.blocks[block].terminator.edge(edge.index()).target;
        if self.is_join(target) { Start::Edge(block, edge) } else { Start::Block(target) }
    }

    /// The values that any of these places needs, each once.
    pub fn live_at(&self, starts: &[Start]) -> Vec<Value> {
        let mut live = Vec::new();
        for &start in starts {
            match start {
                Start::Block(block) | Start::Kernel(block) => live.extend(&self.live_in[block]),
                Start::Edge(block, edge) => {
                    let edge = self.graph.blocks[block].terminator.edge(edge.index());
                    live.extend(self.live_in[edge.target].iter().chain(&edge.arguments));
                }
            }
        }
        if !matches!(starts, [Start::Block(_)]) {
            live.sort_unstable();
            live.dedup();
        }
        live
    }

    /// The latency of an op; of a load, the least.
    pub fn latency(&self, op: &GraphOp) -> Time {
        let latency = &self.member.latency;
        (match op {
            Op::Compute { computation, operands, .. } => {
                let width = self.graph.values[operands[0]].shape.width();
                self.member
                    .latency_of(computation.row().timing, width)
                    .expect("emulation left only ops that the member has")
            }
            Op::Load { .. } | Op::Exfill { .. } => latency.d1,
            Op::Lea(_) | Op::Alloca(_) => latency.lea,
            _ => 1,
        }) as Time
    }
}
