//! Says how each loop was scheduled, and what keeps it from going faster.

use std::fmt;

use millsim_members::Op;
use millsim_members::bundle::Target;
use millsim_members::program::Label;
use millsim_module::placement::Placement;
use millsim_module::{Block, Function, Linkage, Module};
use rustc_hash::FxHashSet;

use crate::analysis::Facts;
use crate::code::{Code, Start};
use crate::graph::{GraphOp, Name};
use crate::pipeline::{Attempts, Form, Limit, Refusal};

/// Intervals are instructions from the start of one iteration to the next, on the likeliest path.
#[derive(Clone, Debug)]
pub struct LoopReport {
    pub function: String,
    /// The source file and line.
    pub place: Option<(String, u32)>,
    /// `None` if the path is not one EBB.
    pub interval: Option<u32>,
    bound: Option<(u32, Limit)>,
    limit: Option<Limit>,
    /// Whether it is an innermost loop with ops on vectors.
    has_vectors: bool,
    outcome: Result<Form, String>,
}

pub fn loops(
    surroundings: (&Module, &Placement),
    name: &str,
    function: &Function,
    facts: &Facts,
    attempts: &Attempts,
    code: &Code,
) -> Vec<LoopReport> {
    let mut reports = Vec::new();
    let vector_loops = vector_loops(facts);
    for (number, ebb) in &code.ebbs {
        let (Start::Block(header) | Start::Kernel(header)) = ebb.start else { continue };
        let Some(attempt) = &attempts[header] else { continue };
        if attempt.outcome.is_ok() != matches!(ebb.start, Start::Kernel(_)) {
            continue;
        }
        let goes_back = |op: &Op<_, Name>| matches!(op, Op::Br { target: Target::Direct(Name::Ebb(to)), .. } if *to == number);
        let last =
            ebb.bundles.iter().position(|bundle| bundle.ops().iter().any(|placed| goes_back(&placed.op)));
        reports.push(LoopReport {
            function: name.to_owned(),
            place: place(function, facts, header),
            interval: last.map(|last| last as u32 + 1),
            bound: attempt.bound.map(|(interval, limit)| (interval as u32, limit)),
            limit: attempt.limit,
            has_vectors: vector_loops.contains(&header),
            outcome: match &attempt.outcome {
                Ok(pipeline) => Ok(pipeline.form),
                Err(refusal) => Err(reason(surroundings, facts, *refusal)),
            },
        });
    }
    reports.sort_by(|a, b| a.place.cmp(&b.place));
    reports
}

/// Their headers. An outer loop's vectors are mostly what an inner one starts from or leaves, so they do not count.
fn vector_loops(facts: &Facts) -> FxHashSet<Block> {
    let is_vectored = |&block: &Block| {
        let mut found = false;
        for &inst in &facts.graph.blocks[block].insts {
            facts.graph.insts[inst]
                .op
                .each_operand(|&value| found |= !facts.graph.values[value].shape.is_scalar());
        }
        found
    };
    let innermost = |&block: &Block| {
        facts
            .loops
            .around(block)
            .next()
            .filter(|&header| !facts.loops.has_inner(header) && is_vectored(&block))
    };
    facts.cfg.order.iter().filter_map(innermost).collect()
}

/// The line of the loop's test, which is where the source has its `for` or `while`.
fn place(function: &Function, facts: &Facts, header: Block) -> Option<(String, u32)> {
    let latches = facts.cfg.predecessors[header].iter().filter(|&&from| facts.loops.contains(header, from));
    let mut places = latches.chain([&header]).filter_map(|&block| facts.graph.blocks[block].place);
    places
        .find(|place| place.line != 0)
        .map(|place| (function.scopes[place.scope.as_u32() as usize].file.to_string(), place.line))
}

impl LoopReport {
    pub fn bound(&self) -> Option<u32> {
        self.bound.map(|(interval, _)| interval)
    }

    pub fn is_pipelined(&self) -> bool {
        self.outcome.is_ok()
    }

    pub fn is_its_own_prologue(&self) -> bool {
        self.outcome == Ok(Form::OwnPrologue)
    }
}

impl fmt::Display for LoopReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.place {
            write!(f, "{file}:{line}: ")?;
        }
        let kind = if self.has_vectors { "vector loop" } else { "loop" };
        write!(f, "{kind} in `{}`: ", self.function)?;
        if let Some(interval) = self.interval {
            write!(f, "interval {interval}, ")?;
        }
        if let Some((bound, limit)) = self.bound {
            write!(f, "bound {bound} ({limit}), ")?;
        }
        match (&self.outcome, self.limit.filter(|_| self.interval > self.bound())) {
            (Err(reason), _) => write!(f, "not pipelined: {reason}"),
            (Ok(form), Some(limit)) => write!(f, "pipelined {form}, but held back by {limit}"),
            (Ok(form), None) => write!(f, "pipelined {form}"),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CopiedPrologue => "with a copied prologue",
            Self::OwnPrologue => "as its own prologue",
            Self::NoOverlap => "with no op ahead",
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Slots(unit, 1) => write!(f, "1 op for the {unit} slots"),
            Self::Slots(unit, ops) => write!(f, "{ops} ops for the {unit} slots"),
            Self::Recurrence => f.write_str("a recurrence"),
            Self::Packing => f.write_str("the slots that its ops, constants and branch list need together"),
            Self::Stations => f.write_str("the retire stations"),
            Self::Effects => f.write_str("the time from its first store or exit to its last"),
            Self::Belt => f.write_str("belt pressure"),
        }
    }
}

fn reason(surroundings: (&Module, &Placement), facts: &Facts, refusal: Refusal) -> String {
    let text = match refusal {
        Refusal::TurnedOff => "pipelining is turned off",
        Refusal::ForSize => "a prologue would make the code larger",
        Refusal::HasInnerLoop => "its likeliest path enters another loop",
        Refusal::PassesJoin => "its branches meet again inside it, and were too costly to convert or to copy",
        Refusal::HasIndirectBranch => "it has an indirect branch",
        Refusal::HasEffect(inst) => return effect(surroundings, &facts.graph.insts[inst].op),
        Refusal::NoLikelyPath => "no one path round it is likely",
        Refusal::TooLong => "its body is long enough to fill the slots alone",
        Refusal::NothingToGain => "overlapping its iterations would gain nothing",
        Refusal::Limited(limit) => return format!("every shorter interval fails on {limit}"),
        Refusal::NoScratchpad => "its values do not fit the scratchpad",
    };
    text.into()
}

fn effect((module, placement): (&Module, &Placement), op: &GraphOp) -> String {
    match op {
        Op::Call { target: Target::Direct(Name::Global(Label::Code(routine, _))), .. } => {
            let callee = &module.symbols[placement.routines[*routine]];
            // The C library has names with this prefix too, but the linker makes those weak.
            match callee.name.starts_with("__mill_") && callee.linkage == Linkage::Private {
                true => format!("it calls `{}`, which emulates an op that the member lacks", callee.name),
                false => format!("it calls `{}`", callee.name),
            }
        }
        Op::Call { .. } => "it has an indirect call".into(),
        Op::Load { .. } => "it has a volatile load".into(),
        _ => format!("its `{}` op cannot run ahead", op.opcode().name()),
    }
}
