//! The path round a loop that is to be pipelined.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use millsim_members::Op;
use millsim_members::bundle::{Base, Guard, Sense, Target};
use millsim_members::ops::SlotKind;
use millsim_members::program::Place;
use millsim_module::graph::Test;
use millsim_module::{Block, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Refusal;
use crate::analysis::{Facts, frequency};
use crate::code::{EdgeId, Role, Start};
use crate::graph::{Effect, GraphOp, Name};

/// Scheduling takes time in the cube of this, and a longer body fills the slots without overlapping.
const LONGEST: usize = 96;
/// The least chance that an iteration follows the path.
const LIKELY: f32 = 0.3;
/// The instructions that the list scheduler loses for each value too many for the belt, and to a branch's list.
const UPKEEP_EACH: f32 = 0.3;
const UPKEEP_OF_LIST: f32 = 0.8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(u32);
entity_impl!(StepId, "step");

/// An op of the path.
pub struct Step {
    /// The op, and maybe an alternative. A branch has no list yet.
    pub forms: SmallVec<[GraphOp; 1]>,
    pub results: SmallVec<[Value; 2]>,
    pub effect: Effect,
    pub role: Role,
    pub place: Option<Place>,
    /// Where control goes if it leaves the path here, and what is live there.
    pub exit: Option<(Start, Vec<Value>)>,
}

pub struct Body {
    pub header: Block,
    /// In program order. The last is the branch back.
    pub steps: PrimaryMap<StepId, Step>,
    pub makers: FxHashMap<Value, StepId>,
    /// What the branch back passes to each parameter.
    pub passed: FxHashMap<Value, Value>,
    /// The parameters that grow by a constant.
    pub strides: FxHashMap<Value, i64>,
    /// The chance that an iteration follows the path.
    pub chance: f32,
    /// A reason against pipelining that still leaves a path to report on.
    pub obstacle: Option<Refusal>,
}

impl Body {
    pub fn find(facts: &Facts, header: Block) -> Result<Self, Refusal> {
        let mut body = Self {
            header,
            steps: PrimaryMap::new(),
            makers: FxHashMap::default(),
            passed: FxHashMap::default(),
            strides: FxHashMap::default(),
            chance: 1.0,
            obstacle: None,
        };
        let mut block = header;
        loop {
            block = body.add_block(facts, block)?;
            if body.steps.len().max(body.passed.len()) > LONGEST {
                return Err(Refusal::TooLong);
            } else if block == header {
                break;
            } else if facts.is_join(block) {
                return Err(if facts.loops.is_header(block) {
                    Refusal::HasInnerLoop
                } else {
                    Refusal::PassesJoin
                });
            }
        }
        for (&parameter, &argument) in &body.passed {
            if let (root, stride) = facts.offsets.split(argument)
                && root == parameter
                && argument != parameter
            {
                body.strides.insert(parameter, stride);
            }
        }
        body.obstacle = body.obstacle.or((body.chance < LIKELY).then_some(Refusal::NoLikelyPath));
        Ok(body)
    }

    /// Gives the next block of the path.
    fn add_block(&mut self, facts: &Facts, block: Block) -> Result<Block, Refusal> {
        let graph = facts.graph;
        for &id in &graph.blocks[block].insts {
            let inst = &graph.insts[id];
            if inst.effect == Effect::Writes && !matches!(inst.op, Op::Store { .. })
                || matches!(inst.op, Op::Read(_))
            {
                self.obstacle = Some(Refusal::HasEffect(id));
            }
            let (forms, results) = (inst.forms().cloned().collect(), inst.results.clone());
            let step = self.steps.push(Step {
                forms,
                results,
                effect: inst.effect,
                role: Role::Inst(id),
                place: inst.place,
                exit: None,
            });
            self.makers.extend(inst.results.iter().map(|&result| (result, step)));
        }

        let terminator = &graph.blocks[block].terminator;
        let chances = frequency::chances(terminator);
        let appeal = |edge: usize| {
            if facts.loops.contains(self.header, chances[edge].0) { chances[edge].1 } else { -1.0 }
        };
        let (staying, test) = match *terminator {
            Terminator::Br(_) => (0, None),
            Terminator::Branch { test, predicate, .. } => {
                (usize::from(appeal(1) > appeal(0)), Some((test, predicate)))
            }
            _ => return Err(Refusal::HasIndirectBranch),
        };
        let (next, chance) = chances[staying];
        self.chance *= chance;
        let goes_back = next == self.header;
        let taken = if goes_back || test.is_none() { staying } else { 1 - staying };
        let guard = test.map(|(test, predicate)| match test {
            Test::Either => Guard { sense: [Sense::True, Sense::False][taken], predicate },
            Test::Exactly(sense) => {
                self.obstacle = self.obstacle.or((taken != 0).then_some(Refusal::NoLikelyPath));
                Guard { sense, predicate }
            }
        });
        if goes_back || guard.is_some() {
            let leaving = guard.map(|_| facts.onward(block, EdgeId::new(1 - staying)));
            self.steps.push(Step {
                forms: smallvec![Op::Br { guard, target: Target::Direct(Name::Block(next)), list: None }],
                results: smallvec![],
                effect: Effect::Writes,
                role: Role::Edge(block, EdgeId::new(taken)),
                place: graph.blocks[block].place,
                exit: leaving.map(|start| (start, facts.live_at(&[start]))),
            });
        }
        if goes_back {
            let arguments = graph.edges(block)[staying].arguments.iter().copied();
            self.passed = graph.blocks[next].parameters.iter().copied().zip(arguments).collect();
        }
        Ok(next)
    }

    pub fn back(&self) -> StepId {
        StepId::new(self.steps.len() - 1)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.makers.contains_key(&value) && !self.passed.contains_key(&value)
    }

    /// How many values from before the loop its ops read.
    pub fn invariants(&self, facts: &Facts) -> usize {
        let mut read: Vec<Value> = self.steps.values().flat_map(|step| step.forms[0].operands()).collect();
        read.retain(|&value| self.is_invariant(value) && !facts.graph.is_constant(value));
        read.sort_unstable();
        read.dedup();
        read.len()
    }

    /// About how many instructions the list scheduler loses in an iteration to keeping values alive.
    pub fn upkeep(&self, facts: &Facts) -> f32 {
        let values = self.makers.len() + self.passed.len() + self.invariants(facts);
        let excess = values.saturating_sub(facts.member.belt as usize);
        // A list can take all of two flow slots, and then the branch back shares its instruction with little.
        let is_narrow = facts.member.slot_count(SlotKind::Flow) <= 2;
        UPKEEP_EACH * excess as f32 + if is_narrow { UPKEEP_OF_LIST } else { 0.0 }
    }

    /// The step that makes a value, and how many iterations before it is read.
    pub fn maker(&self, mut value: Value) -> Option<(StepId, i32)> {
        for distance in 0..=self.passed.len() as i32 {
            match self.passed.get(&value) {
                Some(&argument) => value = argument,
                None => return self.makers.get(&value).map(|&step| (step, distance)),
            }
        }
        None
    }

    /// For an op whose base or index is a counter plus a constant: that operand's place among the op's, the
    /// counter, the constant, and the scale.
    pub fn counted_address(&self, facts: &Facts, op: &GraphOp) -> Option<Counted> {
        let (Op::Load { address, .. } | Op::Store { address, .. }) = op else { return None };
        let base = if let Base::Belt(base) = address.base { Some((base, 1)) } else { None };
        let index = address.index.map(|(index, scale)| (index, i64::from(scale.bytes())));
        let first = usize::from(op.guard().is_some());
        base.into_iter().chain(index).enumerate().find_map(|(place, (value, scale))| {
            let (counter, ahead) = facts.offsets.split(value);
            let stride = *self.strides.get(&counter)?;
            // So that the offset is sure to hold the difference.
            let small =
                [address.offset.into(), ahead, stride].iter().all(|term: &i64| term.unsigned_abs() < 1 << 16);
            small.then_some(Counted {
                operand: first + place,
                counter,
                bytes_ahead: ahead * scale,
                bytes_each: stride * scale,
            })
        })
    }
}

/// An address operand that is `bytes_ahead` past what a counter would give.
#[derive(Clone, Copy)]
pub struct Counted {
    pub operand: usize,
    pub counter: Value,
    pub bytes_ahead: i64,
    /// What one iteration adds to the address.
    pub bytes_each: i64,
}
