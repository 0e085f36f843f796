//! Lays one path out as straight code, as if every join on it had been copied away.

use cranelift_entity::EntityRef;
use millsim_members::Op;
use millsim_members::ops::Phase;
use millsim_module::{Block, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::Turn;
use super::regions::{Boundary, Meeting, Regions};
use crate::analysis::Facts;
use crate::graph::{Effect, Graph, GraphOp, Inst};

pub enum Work {
    Inst(Inst),
    /// The compare or the table load that any lowering of a switch starts with.
    Dispatch,
    /// A branch that may become picks and predicates.
    Choice,
    /// A branch that later stores and calls must wait for, or a return.
    Exit,
}

pub struct Item {
    pub work: Work,
    /// Constants are left out.
    pub operands: SmallVec<[Value; 4]>,
    pub results: SmallVec<[Value; 2]>,
}

impl Item {
    /// A store or a call. These keep their order.
    pub fn as_write(&self) -> Option<&Inst> {
        match &self.work {
            Work::Inst(inst) if inst.effect == Effect::Writes && inst.op.phase() > Phase::Op => Some(inst),
            _ => None,
        }
    }

    pub fn as_load(&self) -> Option<&Inst> {
        match &self.work {
            Work::Inst(inst) if matches!(inst.op, Op::Load { .. }) => Some(inst),
            _ => None,
        }
    }
}

/// The graph's values, and after them one for each block's [`Work::Dispatch`].
pub fn value_count(graph: &Graph) -> usize {
    graph.values.len() + graph.blocks.len()
}

pub struct Walk<'a> {
    facts: &'a Facts<'a>,
    pub items: Vec<Item>,
    pub end: Boundary,
    /// Each value that is wanted after the path, and what it is on the path.
    pub live_out: Vec<(Value, Value)>,
    /// The places that the path's exits could have gone to. Exits to one place may share a branch.
    pub ways_out: FxHashSet<Block>,
    same: FxHashMap<Value, Value>,
    /// Values that are constant on this path.
    known: FxHashSet<Value>,
    computed: FxHashMap<GraphOp, SmallVec<[Value; 2]>>,
    /// The predicates of the choices whose sides the path is in, unless a write has waited for them already.
    guards: Vec<(Value, Meeting)>,
}

impl<'a> Walk<'a> {
    /// The last turn crosses a boundary, or else the path ends in a return.
    pub fn new(facts: &'a Facts<'a>, regions: &Regions, first: Block, turns: &[Turn]) -> Self {
        let (items, live_out, ways_out, same, known, computed, guards) = Default::default();
        let mut walk =
            Self { facts, items, end: Boundary::Return, live_out, ways_out, same, known, computed, guards };
        let mut block = first;
        for &turn in turns {
            walk.add_insts(block);
            walk.add_test(regions, block, turn);
            let edge = facts.graph.blocks[block].terminator.edge(turn as usize);
            let parameters = facts.graph.blocks[edge.target].parameters.iter().copied();
            let passed: Vec<_> =
                parameters.zip(edge.arguments.iter().map(|&value| walk.name(value))).collect();
            if let (_, Some(boundary)) = regions.edge(block, turn) {
                walk.end = boundary;
                let kept = facts.live_in[edge.target].iter();
                walk.live_out = kept.map(|&value| (value, walk.name(value))).collect();
                walk.live_out.extend(passed);
                return walk;
            }
            walk.same.extend(passed);
            block = edge.target;
        }
        walk.add_insts(block);
        let mut results = Vec::new();
        facts.graph.blocks[block].terminator.each_operand(|&value| results.push(walk.name(value)));
        walk.add(Work::Exit, results, smallvec![]);
        walk
    }

    fn name(&self, value: Value) -> Value {
        self.same.get(&value).copied().unwrap_or(value)
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.known.contains(&value)
            || self.facts.graph.values.get(value).is_some_and(|it| it.constant.is_some())
    }

    fn add(&mut self, work: Work, operands: impl IntoIterator<Item = Value>, results: SmallVec<[Value; 2]>) {
        let operands = operands.into_iter().filter(|&value| !self.is_constant(value)).collect();
        let mut item = Item { work, operands, results };
        if item.as_write().is_some() {
            item.operands.extend(self.guards.drain(..).map(|(predicate, _)| predicate));
        }
        self.items.push(item);
    }

    fn add_insts(&mut self, block: Block) {
        self.guards.retain(|&(_, meeting)| meeting != Meeting::At(block));
        let graph = self.facts.graph;
        for inst in graph.blocks[block].insts.iter().map(|&inst| &graph.insts[inst]) {
            let op = inst.op.map(|&value| self.name(value), |&name| name);
            let operands = op.operands();
            if inst.effect == Effect::Pure {
                if !operands.is_empty() && operands.iter().all(|&value| self.is_constant(value)) {
                    self.known.extend(&inst.results);
                    continue;
                }
                if let Some(earlier) = self.computed.get(&op) {
                    self.same.extend(inst.results.iter().copied().zip(earlier.iter().copied()));
                    continue;
                }
                self.computed.insert(op.clone(), inst.results.clone());
            }
            self.add(Work::Inst(Inst { op, ..inst.clone() }), operands, inst.results.clone());
        }
    }

    fn add_test(&mut self, regions: &Regions, block: Block, turn: Turn) {
        let graph = self.facts.graph;
        let terminator = &graph.blocks[block].terminator;
        let (tested, way_out) = match *terminator {
            Terminator::Branch { predicate, ref edges, .. } => (predicate, edges[1 - turn as usize].target),
            Terminator::Switch { value, .. } | Terminator::Jump { target: value, .. } => (value, block),
            _ => return,
        };
        let mut predicate = self.name(tested);
        if self.is_constant(predicate) {
            return;
        }
        if matches!(terminator, Terminator::Switch { .. }) {
            let decision = Value::new(graph.values.len() + block.index());
            self.add(Work::Dispatch, [predicate], smallvec![decision]);
            predicate = decision;
        }
        match regions.meetings[block] {
            Meeting::Never => {
                self.ways_out.insert(way_out);
                self.add(Work::Exit, [predicate], smallvec![]);
            }
            meeting => {
                self.guards.push((predicate, meeting));
                self.add(Work::Choice, [predicate], smallvec![]);
            }
        }
    }

    /// Drops what is computed only for the sake of other paths, to which a scheduler could sink it.
    pub fn drop_unneeded(&mut self) {
        let mut needed: FxHashSet<Value> = self.live_out.iter().map(|&(_, value)| value).collect();
        self.items.reverse();
        self.items.retain(|item| {
            let is_optional = matches!(&item.work, Work::Inst(inst) if inst.effect != Effect::Writes);
            let stays = !is_optional || item.results.iter().any(|result| needed.contains(result));
            if stays {
                needed.extend(&item.operands);
            }
            stays
        });
        self.items.reverse();
    }

    /// If this path goes round a loop, how much greater a value is in the next iteration, where that is known.
    pub fn drift(&self, header: Block, value: Value) -> Option<i64> {
        if self.facts.is_parameter(header, value) {
            let &(_, next) = self.live_out.iter().find(|&&(parameter, _)| parameter == value)?;
            let (mut root, mut distance) = self.facts.offsets.split(next);
            while let Some(&earlier) = self.same.get(&root) {
                let (further, more) = self.facts.offsets.split(earlier);
                (root, distance) = (further, distance.wrapping_add(more));
            }
            return (root == value).then_some(distance);
        }
        (self.is_constant(value) || self.facts.live_in[header].binary_search(&value).is_ok()).then_some(0)
    }
}
