//! Pipelined loops: the path that a kernel follows, and what a value means in a later iteration of it.
//!
//! A value `k` *ahead* is what it will be `k` iterations on, if the loop keeps to the path until then. That
//! is a definition and not a prediction. The kernel's branch back is the only thing that brings a fact
//! nearer, and it is taken exactly when an iteration has kept to the path. Every other way out forgets
//! what is ahead. A write or a transfer is never ahead, so nothing that can be seen rests on the assumption.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Op;
use millsim_members::bundle::{Address, Target};
use millsim_members::program::EbbId;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Terminator, Value};
use rustc_hash::FxHashMap;

use super::aliases::Origin;
use super::error::{CheckError, ClaimedOp, Proof, require};
use super::facts::{Fact, Names};
use super::history::Version;
use super::versions::Versions;
use crate::code::{Code, EdgeId, Role, Start};
use crate::graph::{Effect, Graph, GraphOp, InstId, Name};

/// How a value that differs between iterations gets its next instance.
#[derive(Clone, Copy)]
enum Varying {
    /// From this argument of the branch back.
    Parameter(Value),
    Result(InstId),
}

pub(super) struct Kernel {
    pub header: Block,
    pub ebb: EbbId,
    /// The edge that closes the path.
    pub back: (Block, EdgeId),
    /// All other values are the same in every iteration.
    varying: FxHashMap<Value, Varying>,
    /// The parameters that grow by a constant, with their strides.
    counters: FxHashMap<Value, i64>,
    writes: Vec<InstId>,
    /// Each inst of the path, with the number of writes before it.
    insts: FxHashMap<InstId, usize>,
}

impl Kernel {
    fn new(graph: &Graph, cfg: &Cfg, known: (&Names, &Versions), code: &Code, ebb: EbbId) -> Proof<Self> {
        let (names, versions) = known;
        let Start::Kernel(header) = code.ebbs[ebb].start else { unreachable!("only a kernel is asked for") };
        let mut ops = code.ebbs[ebb].bundles.iter().flat_map(|bundle| bundle.ops());
        let back = ops.find_map(|placed| match (&placed.op, placed.note.role) {
            (Op::Br { target: Target::Direct(Name::Ebb(target)), .. }, Role::Edge(block, edge)) => {
                (*target == ebb && cfg.is_reachable(block)).then_some((block, edge))
            }
            _ => None,
        });
        let (latch, id) = back.ok_or("it is a kernel, but has no branch back to itself")?;
        let edge = graph.edges(latch).get(id.index()).copied().filter(|edge| edge.target == header);
        let edge =
            edge.ok_or_else(|| format!("it is a kernel, but {id} of {latch} is no edge to {header}"))?;

        let (mut path, mut block) = (vec![latch], latch);
        while block != header {
            let [earlier] = cfg.predecessors[block][..] else {
                return Err(format!("it is a kernel, but its path passes the join {block}"));
            };
            require!(cfg.rank(earlier) < cfg.rank(block), "it is a kernel, but {latch} is not in its loop");
            block = earlier;
            path.push(block);
        }

        let (varying, counters, writes, insts) = Default::default();
        let mut kernel = Self { header, ebb, back: (latch, id), varying, counters, writes, insts };
        for (&parameter, &argument) in graph.blocks[header].parameters.iter().zip(&edge.arguments) {
            kernel.varying.insert(parameter, Varying::Parameter(names.of(argument)));
            let sum = versions.aliases.sum(argument);
            if sum.origin == Origin::Value(parameter) {
                kernel.counters.insert(parameter, sum.constant);
            }
        }
        for &block in path.iter().rev() {
            let body = &graph.blocks[block];
            require!(!matches!(body.terminator, Terminator::Catch { .. }), "a kernel cannot pass a `catch`");
            body.insts.iter().try_for_each(|&inst| kernel.add(graph, inst))?;
        }
        Ok(kernel)
    }

    fn add(&mut self, graph: &Graph, id: InstId) -> Proof {
        let inst = &graph.insts[id];
        require!(!matches!(inst.op, Op::Stackf(_) | Op::Args(_)), "a kernel cannot change `fp` or `outp`");
        self.insts.insert(id, self.writes.len());
        if inst.effect == Effect::Writes {
            self.writes.push(id);
        }
        let mut operands = inst.forms().flat_map(GraphOp::operands);
        if inst.effect != Effect::Pure || operands.any(|operand| self.varies(operand)) {
            self.varying.extend(inst.results.iter().map(|&result| (result, Varying::Result(id))));
        }
        Ok(())
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains_key(&value)
    }

    pub fn is_on_path(&self, inst: InstId) -> bool {
        self.insts.contains_key(&inst)
    }

    /// The one name of a value in a later iteration. Only the result of an inst that varies is ever ahead.
    pub fn fact(&self, mut value: Value, mut ahead: u8) -> Fact {
        while ahead > 0 {
            match self.varying.get(&value) {
                Some(&Varying::Parameter(argument)) => (value, ahead) = (argument, ahead - 1),
                Some(Varying::Result(_)) => break,
                None => ahead = 0,
            }
        }
        Fact { value, ahead }
    }

    /// A fact as one of this iteration's counters plus a constant.
    pub fn count(&self, versions: &Versions, fact: Fact) -> Option<(Value, i64)> {
        let sum = versions.aliases.sum(fact.value);
        let Origin::Value(counter) = sum.origin else { return None };
        let gained = self.counters.get(&counter)?.wrapping_mul(fact.ahead.into());
        Some((counter, sum.constant.wrapping_add(gained)))
    }

    /// Whether a load for a later iteration finds the right data when this one has left memory at `now`.
    pub fn may_retire(&self, graph: &Graph, versions: &Versions, fact: Fact, now: Version) -> bool {
        let Some(&Varying::Result(load)) = self.varying.get(&fact.value) else { return false };
        let done = match now {
            _ if now == versions.memory.entering[self.header] => 0,
            Version::After(write) if self.is_on_path(write) => self.insts[&write] + 1,
            _ => return false,
        };
        (0..=fact.ahead).all(|iteration| {
            let first = if iteration == 0 { done } else { 0 };
            let end = if iteration == fact.ahead { self.insts[&load] } else { self.writes.len() };
            let growth = |origin| self.growth(origin, fact.ahead - iteration);
            self.writes[first..end]
                .iter()
                .all(|&write| !versions.aliases.disturbs(graph, load, write, growth))
        })
    }

    fn growth(&self, origin: Origin, iterations: u8) -> Option<i64> {
        match origin {
            Origin::Value(value) if iterations > 0 && self.varies(value) => {
                Some(self.counters.get(&value)?.wrapping_mul(iterations.into()))
            }
            _ => Some(0),
        }
    }
}

pub(super) struct Kernels {
    by_header: FxHashMap<Block, Kernel>,
    /// The reverse postorder rank of each inst's block.
    ranks: SecondaryMap<InstId, Option<u32>>,
}

impl Kernels {
    pub fn new(
        graph: &Graph,
        cfg: &Cfg,
        known: (&Names, &Versions),
        code: &Code,
    ) -> Result<Self, CheckError> {
        let mut by_header = FxHashMap::default();
        for (id, ebb) in &code.ebbs {
            if let Start::Kernel(header) = ebb.start {
                let kernel = Kernel::new(graph, cfg, known, code, id);
                by_header.insert(header, kernel.map_err(|problem| CheckError::in_ebb(id, problem))?);
            }
        }
        let mut ranks = SecondaryMap::new();
        for &block in &cfg.order {
            graph.blocks[block].insts.iter().for_each(|&inst| ranks[inst] = Some(cfg.rank(block)));
        }
        Ok(Self { by_header, ranks })
    }

    /// The loop of which an EBB is the prologue or the kernel.
    pub fn of(&self, start: Start) -> Option<&Kernel> {
        match start {
            Start::Block(header) | Start::Kernel(header) => self.by_header.get(&header),
            Start::Edge(..) => None,
        }
    }

    /// Whether an inst has a meaning in every iteration: it is on the path, or depends on nothing there.
    pub fn is_shared(&self, cfg: &Cfg, kernel: &Kernel, inst: InstId) -> bool {
        kernel.is_on_path(inst) || self.ranks[inst].is_some_and(|rank| rank < cfg.rank(kernel.header))
    }
}

/// The graph's op, if this is a load or a store that may take its counters from any iteration.
pub(super) fn displaceable<'a>(graph: &'a Graph, placed: &ClaimedOp) -> Option<&'a GraphOp> {
    let Role::Inst(inst) = placed.note.role else { return None };
    let op = &graph.insts.get(inst)?.op;
    accessed(op).and(accessed(&placed.op)).map(|_| op)
}

pub(super) fn accessed<V>(op: &Op<V, Name>) -> Option<&Address<V>> {
    match op {
        Op::Load { address, .. } | Op::Store { address, .. } => Some(address),
        _ => None,
    }
}
