//! A kernel that is its own prologue.
//!
//! Control enters the kernel some passes before iteration 0's last interval. In those passes the later stages
//! work for iterations that do not exist, and have to do nothing. The way in lists a None for each value of
//! such an iteration, `retire` makes up those that would be in flight, and computation passes them on. So the
//! stores store nothing and the exits are not taken. A None would not take the branch back either, so its test
//! becomes one more exit.
//!
//! A parameter's first value must not be replaced by a None. So what steps it has to lie in the first stage,
//! and the list carries the parameter apart from the result that it came from, which is None at first.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::bundle::{Guard, Placed, Sense};
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::{Phase, SlotKind};
use millsim_members::{Member, Op, Opcode, Slot};
use millsim_module::graph::Test;
use millsim_module::{Terminator, Value};

use super::instances::Instances;
use super::lifetimes::Reads;
use super::row::Closing;
use super::storage::Fills;
use super::timetable::{Naming, Schedule, Timings};
use super::{Form, Link, Pipeline, Planned, nones, unroll};
use crate::code::{Claim, EdgeId, Role};
use crate::graph::{Effect, Graph};
use crate::timing::Time;

/// The same schedule with no prologue, if it can do without in at most `longest` instructions.
pub fn own_prologue(copied: Schedule, fills: Fills, longest: Time) -> Option<Pipeline> {
    let Schedule { facts, body, interval, .. } = copied;
    let passes = (copied.kernel + interval - 1) / interval;
    if passes < 1 || passes * interval > longest || !facts.handlers.is_empty() {
        return None;
    }
    let timings = step_first(&copied, passes * interval - copied.kernel)?;
    let schedule = Schedule { timings: &timings, kernel: passes * interval, naming: Naming::Apart, ..copied };
    if !(1..=passes).all(|behind| is_idle(&schedule, behind)) {
        return None;
    }
    let reads = Reads::new(&schedule);
    let is_stored = |&name: &Value| body.is_invariant(name) && fills.fetches(facts, body, name);
    let stored: Vec<Value> = reads.names().filter(is_stored).collect();
    let instances = Instances::new(schedule, reads.lifetimes(&schedule, &stored));
    if instances.carried.len() > facts.member.list_limit() {
        return None;
    }
    let (layout, mut rows) = unroll::kernel(&instances, Closing::List).ok()?;
    let last = rows.last_mut().expect("an interval is never 0");
    if let Some(departure) = last.onward.take() {
        let mut exit = split_test(facts.graph, &mut last.ops)?;
        exit.link = Link::Exit(departure);
        last.ops.insert(last.ops.iter().position(|planned| matches!(planned.link, Link::Kernel))?, exit);
    }
    let mut kernel = Vec::new();
    for (time, mut row) in (schedule.kernel..).zip(rows) {
        row.ops.extend(retire(&schedule, time));
        seat_again(&mut row.ops, facts.member)?;
        kernel.push(row.ops);
    }
    let entry = instances.carried.iter().map(|carried| {
        let is_first = body.passed.contains_key(&carried.value) && carried.ahead == passes;
        match is_first || body.is_invariant(carried.value) {
            true => carried.value,
            false => nones::of(facts.graph, facts.graph.values[carried.value].shape),
        }
    });
    Some(Pipeline {
        form: Form::OwnPrologue,
        entry: entry.collect(),
        filled: unroll::first_fills(kernel.iter()),
        temporaries: Vec::new(),
        prologue: Vec::new(),
        kernel_entry: layout.iter().map(|instance| instance.map(|instance| instance.value)).collect(),
        kernel,
        onward: None,
    })
}

/// The timings `delay` later, with the step of each parameter in the first stage. It keeps its row.
fn step_first(schedule: &Schedule, delay: Time) -> Option<Timings> {
    let Schedule { body, interval, .. } = *schedule;
    let mut timings = schedule.timings.clone();
    timings.values_mut().flatten().for_each(|timing| timing.issue += delay);
    for argument in body.passed.values() {
        let &id = body.makers.get(argument)?;
        let (step, timing) = (&body.steps[id], timings[id].as_mut()?);
        let operands = step.forms[timing.form].operands();
        if step.effect == Effect::Pure && operands.iter().all(|operand| !body.makers.contains_key(operand)) {
            timing.issue %= interval;
        }
        if timing.issue + timing.latency > interval {
            return None;
        }
    }
    Some(timings)
}

/// Whether the iteration that is `behind` the first stores nothing and takes no exit.
fn is_idle(schedule: &Schedule, behind: i32) -> bool {
    let Schedule { facts, body, interval, .. } = *schedule;
    let is_scalar = |value: &Value| facts.graph.values[*value].shape.is_scalar();
    let mut gives_none: SecondaryMap<_, bool> = SecondaryMap::new();
    for (id, step) in &body.steps {
        let timing = schedule.timing(id);
        let op = &step.forms[timing.form];
        let is_none = |value: Value| match body.makers.get(&value) {
            Some(&maker) => gives_none[maker],
            None => body.passed.contains_key(&value),
        };
        // An address takes the latest count, which is a real one.
        let counted = body.counted_address(facts, op).map(|counted| counted.operand);
        let operands = op.operands();
        let meets_none = (0..).zip(&operands).any(|(place, &value)| counted != Some(place) && is_none(value));
        let passes_none = match *op {
            Op::Load { .. } | Op::Lea(_) => meets_none,
            Op::Pick { selector, .. } => is_none(selector),
            Op::Compute { computation, .. } => {
                let inspects = matches!(computation.opcode, Opcode::Isnone | Opcode::Isnar | Opcode::Nar);
                meets_none && !inspects && operands.iter().chain(&step.results).all(is_scalar)
            }
            Op::Store { guard: None, value, .. } => is_none(value),
            _ => op.guard().map_or(id == body.back(), |guard| is_none(guard.predicate)),
        };
        if step.effect == Effect::Writes && !passes_none {
            return false;
        }
        gives_none[id] = passes_none || timing.issue < behind * interval;
    }
    true
}

/// Takes the predicate off the branch back, and gives the branch that leaves when it fails.
fn split_test(graph: &Graph, ops: &mut [Planned]) -> Option<Planned> {
    let back = &mut ops.iter_mut().find(|planned| matches!(planned.link, Link::Kernel))?.placed;
    let (Op::Br { guard, target, .. }, Role::Edge(block, edge)) = (&mut back.op, back.note.role) else {
        return None;
    };
    let Terminator::Branch { test: Test::Either, .. } = graph.blocks[block].terminator else { return None };
    let Guard { sense, predicate } = guard.take()?;
    let sense = if sense == Sense::True { Sense::False } else { Sense::True };
    let op = Op::Br { guard: Some(Guard { sense, predicate }), target: *target, list: None };
    let role = Role::Edge(block, EdgeId::new(1 - edge.index()));
    let note = Claim { role, reads: [back.note.reads.remove(0)][..].into(), ..back.note.clone() };
    Some(Planned { placed: Placed { slot: back.slot, op, note }, link: Link::Nothing })
}

/// The `retire` for an instruction of the kernel, if a result that it drops was issued in an earlier pass.
fn retire(schedule: &Schedule, time: Time) -> Option<Planned> {
    let Schedule { facts, body, interval, .. } = *schedule;
    let steps = body.steps.iter().filter(|(_, step)| step.forms[0].phase() == Phase::Op);
    let mut due: Vec<_> =
        steps.flat_map(|(id, _)| schedule.flights(id, 0)).map(|(flight, _)| flight).collect();
    due.retain(|flight| (flight.due - time) % interval == 0);
    due.sort_by_key(|flight| flight.order);
    due.last().filter(|slowest| time + 1 - (slowest.order.latency as Time) < schedule.kernel)?;
    let op = Op::Retire(due.iter().map(|flight| facts.graph.values[flight.value].shape).collect());
    let placed = Placed { slot: Slot(0), op, note: Claim::new(Role::Upkeep) };
    (due.len() <= facts.member.belt as usize).then_some(Planned { placed, link: Link::Nothing })
}

/// Finds flow slots for a row that has grown. The ops of each phase keep their order.
fn seat_again(ops: &mut [Planned], member: &Member) -> Option<()> {
    let mut flow: Vec<_> = ops.iter_mut().map(|planned| &mut planned.placed).collect();
    flow.retain(|placed| placed.op.slot_kind() == SlotKind::Flow);
    let ascending = |flow: &mut [&mut Placed<_, _>]| {
        flow.iter_mut().try_fold(0, |end, placed| {
            let length = slots_needed(&placed.op, member);
            let starts = member.gang_starts(placed.op.opcode().row().unit, length);
            placed.slot = starts.without(SlotSet::first(end)).iter().next()?;
            Some(u32::from(placed.slot.0) + length)
        })
    };
    let is_retire = |op: &Op<_, _>| matches!(op, Op::Retire(_));
    flow.sort_by_key(|placed| (placed.op.phase(), is_retire(&placed.op)));
    if ascending(&mut flow).is_none() {
        // The control units are in the first slots.
        flow.sort_by_key(|placed| (placed.op.phase() != Phase::Transfer, is_retire(&placed.op)));
        ascending(&mut flow)?;
    }
    Some(())
}
