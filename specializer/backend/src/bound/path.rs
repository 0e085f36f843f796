//! What one path has to do: its ops with what each waits for, and the instructions that their slots take.

use millsim_members::ops::{Phase, Unit};
use millsim_module::{Block, Value};
use smallvec::SmallVec;

use super::Turn;
use super::regions::{Boundary, Regions};
use super::slots::Demand;
use super::walk::{Item, Walk, Work};
use crate::analysis::Facts;
use crate::graph::Inst;

/// How many writes a load is compared with, and how many loads a write. The others are taken to be apart.
const MEMORY: usize = 64;

pub struct Path {
    pub steps: Vec<Step>,
    /// The fewest instructions that have slots for the steps.
    pub packed: u64,
    /// The values that the path leaves under new names. `None` is a constant.
    pub copies: Vec<(Value, Option<Value>)>,
    pub end: Boundary,
}

pub struct Step {
    pub order: Order,
    pub phase: Phase,
    pub latency: u32,
    pub operands: SmallVec<[Value; 4]>,
    pub results: SmallVec<[Value; 2]>,
}

/// What a step has to do with the order of effects.
#[derive(Clone, Copy)]
pub enum Order {
    Free,
    /// It retires after this write. The last iteration's are numbered first, and then the path's own.
    After(usize),
    Write,
    Exit,
}

impl Path {
    /// `earlier` is the path of the iteration before, or empty if there is none.
    pub fn new(facts: &Facts, regions: &Regions, first: Block, earlier: &[Turn], turns: &[Turn]) -> Self {
        let mut walk = Walk::new(facts, regions, first, turns);
        walk.drop_unneeded();
        let before = (!earlier.is_empty()).then(|| Walk::new(facts, regions, first, earlier));
        let mut writes: Vec<&Inst> =
            before.iter().flat_map(|walk| &walk.items).filter_map(Item::as_write).collect();
        let inherited = writes.len();
        let are_apart = |load: &Inst, write: &Inst, number: usize| {
            let before = before.as_ref().filter(|_| number < inherited);
            let drift = |value| before.map_or(Some(0), |before| before.drift(first, value));
            facts.offsets.are_apart(facts.graph, load, write, drift)
        };
        let (mut steps, mut loads) = (Vec::new(), Vec::new());
        for item in &walk.items {
            let mut step = Step::new(facts, item);
            if let Some(load) = item.as_load() {
                let mut recent = (0..writes.len()).rev().take(MEMORY);
                let last = recent.find(|&number| !are_apart(load, writes[number], number));
                step.order = last.map_or(Order::Free, Order::After);
                loads.push(load);
            } else if let Some(write) = item.as_write() {
                step.order = Order::Write;
                // A load must not see a later write, which so waits for it as for an operand.
                loads.drain(..loads.len().saturating_sub(MEMORY));
                let overlapped = loads.extract_if(.., |load| !are_apart(load, write, writes.len()));
                step.operands.extend(overlapped.map(|load| load.results[0]));
                writes.push(write);
            }
            steps.push(step);
        }
        let renamed = walk.live_out.iter().filter(|(to, from)| to != from || walk.is_constant(*from));
        let copies = renamed.map(|&(to, from)| (to, Some(from).filter(|&from| !walk.is_constant(from))));
        Self { steps, packed: packed(facts, &walk), copies: copies.collect(), end: walk.end }
    }
}

impl Step {
    fn new(facts: &Facts, item: &Item) -> Self {
        let (order, phase, latency) = match &item.work {
            Work::Inst(inst) => {
                let latency = inst.forms().map(|op| facts.latency(op)).min().unwrap_or(1);
                (Order::Free, inst.op.phase(), latency as u32)
            }
            Work::Dispatch => (Order::Free, Phase::Op, 1),
            Work::Choice => (Order::Free, Phase::Transfer, 1),
            Work::Exit => (Order::Exit, Phase::Transfer, 1),
        };
        Self { order, phase, latency, operands: item.operands.clone(), results: item.results.clone() }
    }
}

fn packed(facts: &Facts, walk: &Walk) -> u64 {
    let mut demand = Demand::new(facts.member);
    for item in &walk.items {
        match &item.work {
            Work::Inst(inst) => demand.add_inst(inst),
            Work::Dispatch => demand.add([Unit::Alu, Unit::Flow], 1),
            Work::Choice | Work::Exit => {}
        }
    }
    // A path that goes back or returns needs a transfer, but one of its exits, turned round, may be that.
    let transfers = match walk.end {
        Boundary::Iterate | Boundary::Repeat | Boundary::Return => walk.ways_out.len().max(1),
        Boundary::Enter | Boundary::Exit => walk.ways_out.len(),
    };
    demand.add([Unit::Control], transfers as u64);
    demand.instructions()
}
