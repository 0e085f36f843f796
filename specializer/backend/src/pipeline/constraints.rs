//! The dependences of a loop's path, and the bounds that follow from them.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Op;
use millsim_members::member::SlotSet;
use millsim_members::ops::{Phase, SlotKind, Unit};

use super::Limit;
use super::body::{Body, StepId};
use crate::analysis::Facts;
use crate::code::Role;
use crate::graph::{Effect, GraphOp};
use crate::timing::{Time, delay};

/// How many iterations back a load is compared with the stores. It is taken to overlap earlier ones.
const FARTHEST: i32 = 24;
const UNRELATED: Time = Time::MIN / 4;

/// A moment that gets a time. A step's issue has the step's number; the retires of loads come after those.
pub type Event = usize;

/// `to`, `distance` iterations later, comes at least `delay` after `from`.
struct Dependence {
    from: Event,
    to: Event,
    delay: Time,
    distance: i32,
}

pub struct Constraints {
    dependences: Vec<Dependence>,
    /// How many of them hold for any schedule. The rest keep an iteration's effects in its last interval.
    inherent: usize,
    retires: SecondaryMap<StepId, Option<Event>>,
    events: usize,
}

/// For one interval, the least time from each event to each other in the same iteration.
pub struct Distances<'a> {
    pub retires: &'a SecondaryMap<StepId, Option<Event>>,
    pub events: usize,
    table: Vec<Time>,
}

impl Distances<'_> {
    pub fn least(&self, from: Event, to: Event) -> Option<Time> {
        Some(self.table[from * self.events + to]).filter(|&time| time > UNRELATED / 2)
    }
}

impl Constraints {
    pub fn new(facts: &Facts, body: &Body) -> Self {
        let mut constraints = Self {
            dependences: Vec::new(),
            inherent: 0,
            retires: SecondaryMap::new(),
            events: body.steps.len(),
        };
        for (id, _) in body.steps.iter().filter(|(_, step)| matches!(step.forms[0], Op::Load { .. })) {
            let retire = constraints.events;
            constraints.events += 1;
            constraints.retires[id] = Some(retire);
            constraints.add(id.index(), retire, facts.member.latency.d1 as Time - 1, 0);
            constraints.add(retire, id.index(), 1 - facts.member.longest_deferral as Time, 0);
        }
        constraints.add_operands(facts, body);
        constraints.add_memory(facts, body);
        constraints.add_guards(body);
        constraints.inherent = constraints.dependences.len();
        constraints.add_last_interval(facts, body);
        constraints
    }

    fn add(&mut self, from: Event, to: Event, delay: Time, distance: i32) {
        self.dependences.push(Dependence { from, to, delay, distance });
    }

    /// The event that a step's results drop after, and how long after.
    fn drop(&self, facts: &Facts, body: &Body, id: StepId) -> (Event, Time) {
        let latency = body.steps[id].forms.iter().map(|op| facts.latency(op)).max().unwrap_or(1);
        self.retires[id].map_or((id.index(), latency - 1), |retire| (retire, 0))
    }

    fn add_operands(&mut self, facts: &Facts, body: &Body) {
        for (id, step) in &body.steps {
            let op = &step.forms[0];
            let counted = body.counted_address(facts, op).map(|counted| counted.operand);
            for (place, value) in op.operands().into_iter().enumerate() {
                if let Some((maker, distance)) = body.maker(value).filter(|_| counted != Some(place)) {
                    let (event, after) = self.drop(facts, body, maker);
                    self.add(
                        event,
                        id.index(),
                        after + delay(body.steps[maker].forms[0].phase(), op.phase()),
                        distance,
                    );
                }
            }
        }
    }

    /// A store or an exit comes after the exit before it.
    fn add_guards(&mut self, body: &Body) {
        let mut guard = body.steps.iter().rev().find(|(_, step)| step.exit.is_some()).map(|(id, _)| (id, 1));
        for (id, step) in body.steps.iter().filter(|(_, step)| step.effect == Effect::Writes) {
            if let Some((exit, distance)) = guard {
                self.add(
                    exit.index(),
                    id.index(),
                    Time::from(step.forms[0].phase() != Phase::Transfer),
                    distance,
                );
            }
            guard = step.exit.as_ref().map(|_| (id, 0)).or(guard);
        }
    }

    fn add_last_interval(&mut self, facts: &Facts, body: &Body) {
        for (id, step) in &body.steps {
            for maker in
                step.exit.iter().flat_map(|(_, live)| live).filter_map(|value| body.makers.get(value))
            {
                self.add(maker.index(), id.index(), 0, 0);
            }
            // An iteration is over when it branches back.
            let (event, after) = self.drop(facts, body, id);
            self.add(event, body.back().index(), after, 0);
        }
        let mut previous = (body.back(), 1);
        for (id, step) in body.steps.iter().filter(|(_, step)| step.effect == Effect::Writes) {
            let (first, second) = (body.steps[previous.0].forms[0].phase(), step.forms[0].phase());
            // Stores, calls and branches each act in slot order.
            let delay = if previous.1 == 1 {
                1
            } else if first == second && first != Phase::Op {
                0
            } else {
                delay(first, second)
            };
            self.add(previous.0.index(), id.index(), delay, previous.1);
            previous = (id, 0);
        }
    }

    fn add_memory(&mut self, facts: &Facts, body: &Body) {
        let insts = |effect| {
            body.steps.iter().filter_map(move |(id, step)| match step.role {
                Role::Inst(inst) if step.effect == effect => Some((id, &facts.graph.insts[inst])),
                _ => None,
            })
        };
        for (load, read) in insts(Effect::Reads) {
            let retire = self.retires[load].expect("only a load reads");
            for (store, written) in insts(Effect::Writes) {
                let overlaps = |distance: i32| {
                    let drift = |value| match body.strides.get(&value) {
                        Some(stride) => Some(stride.wrapping_mul(distance.into())),
                        None => (distance == 0 || body.is_invariant(value)).then_some(0),
                    };
                    !facts.offsets.are_apart(facts.graph, read, written, drift)
                };
                if load < store && overlaps(0) {
                    self.add(retire, store.index(), 0, 0);
                }
                let nearest = (i32::from(load < store)..FARTHEST).find(|&distance| overlaps(distance));
                self.add(store.index(), retire, 1, nearest.unwrap_or(FARTHEST));
            }
        }
    }

    /// The least interval that the slots and the recurrences allow to any schedule.
    pub fn bound(&self, facts: &Facts, body: &Body) -> (Time, Limit) {
        let by_slots = slot_bound(facts, body);
        let least = self.least_interval(&self.dependences[..self.inherent], by_slots.0);
        if least == by_slots.0 { by_slots } else { (least, Limit::Recurrence) }
    }

    /// The least interval from `bound` on that has room for an iteration's effects.
    pub fn first_to_try(&self, bound: Time) -> Time {
        self.least_interval(&self.dependences, bound)
    }

    /// The least interval from `from` on in which no cycle of dependences is longer than its iterations.
    fn least_interval(&self, dependences: &[Dependence], from: Time) -> Time {
        let most = from + dependences.iter().map(|dependence| dependence.delay.max(0)).sum::<Time>();
        let (mut low, mut high) = (from, most);
        while low < high {
            // Most loops are at or near the low end.
            let middle = (low + (high - low) / 2).min(2 * low - from);
            if self.earliest_times(dependences, middle).is_some() { high = middle } else { low = middle + 1 }
        }
        low
    }

    fn earliest_times(&self, dependences: &[Dependence], interval: Time) -> Option<Vec<Time>> {
        let mut times = vec![0; self.events];
        for _ in 0..=self.events {
            let mut settled = true;
            for &Dependence { from, to, delay, distance } in dependences {
                let least = times[from] + delay - distance * interval;
                settled &= times[to] >= least;
                times[to] = times[to].max(least);
            }
            if settled {
                return Some(times);
            }
        }
        None
    }

    /// About how long an iteration takes when it overlaps no other.
    pub fn length_alone(&self, facts: &Facts, body: &Body) -> Time {
        let far_apart = 1 << 16;
        let times =
            self.earliest_times(&self.dependences, far_apart).expect("one iteration alone has no cycle");
        let (path, slots) = (times[body.back().index()] + 1, slot_bound(facts, body).0);
        // Slots go unused while the first loads and the last results are awaited.
        path.max(slots + (path / 3).min(facts.member.latency.d1 as Time))
    }

    pub fn distances(&self, interval: Time) -> Option<Distances<'_>> {
        let size = self.events;
        let mut table = vec![UNRELATED; size * size];
        for &Dependence { from, to, delay, distance } in &self.dependences {
            table[from * size + to] = table[from * size + to].max(delay - distance * interval);
        }
        for via in 0..size {
            let onward = table[via * size..][..size].to_vec();
            for row in table.chunks_exact_mut(size).filter(|row| row[via] > UNRELATED / 2) {
                let first = row[via];
                row.iter_mut().zip(&onward).for_each(|(time, second)| *time = (*time).max(first + second));
            }
            if table[via * size + via] > 0 {
                return None;
            }
        }
        Some(Distances { retires: &self.retires, events: size, table })
    }
}

/// The least interval in which each unit can do the ops that have no other.
fn slot_bound(facts: &Facts, body: &Body) -> (Time, Limit) {
    let member = facts.member;
    let fits = |op: &GraphOp, kind: SlotKind, slots: SlotSet| {
        op.slot_kind() == kind && member.slots_with(op.opcode().row().unit).without(slots).is_empty()
    };
    let mut bound = (1, Limit::Slots(Unit::Control, 1));
    for &unit in Unit::ALL.iter().filter(|&&unit| !member.slots_with(unit).is_empty()) {
        let slots = member.slots_with(unit);
        let confined =
            body.steps.values().filter(|step| step.forms.iter().all(|op| fits(op, unit.slot_kind(), slots)));
        let ops = confined.count() as u32;
        if ops.div_ceil(slots.len()) as Time > bound.0 {
            bound = (ops.div_ceil(slots.len()) as Time, Limit::Slots(unit, ops));
        }
    }
    bound
}
