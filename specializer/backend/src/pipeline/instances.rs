//! The values of all the iterations in flight: which op reads which, and when each is last wanted.
//!
//! Time counts from the start of the prologue. The kernel's first pass is the last interval of iteration 0.

use cranelift_entity::SecondaryMap;
use millsim_members::Op;
use millsim_members::bundle::Deferral;
use millsim_members::ops::Phase;
use millsim_module::Value;
use rustc_hash::FxHashMap;

use super::Limit;
use super::body::{Body, StepId};
use crate::analysis::Facts;
use crate::graph::Name;
use crate::schedule::{Seat, Time};

/// How a loop gets the values that it does not change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invariants {
    /// In the branch's list, which costs flow slots.
    Carried,
    /// From the scratchpad, which costs reader slots.
    Filled,
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub issue: Time,
    pub latency: Time,
    pub form: usize,
    pub seat: Seat,
}

/// A value in one iteration. A parameter is named only in iteration 0; later it is what was passed to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instance {
    pub value: Value,
    pub ahead: i32,
}

/// A step of one iteration.
pub struct Issue {
    pub step: StepId,
    pub ahead: i32,
    pub op: Op<Instance, Name>,
}

pub struct Instances<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    timings: SecondaryMap<StepId, Option<Timing>>,
    pub interval: Time,
    /// The time of the kernel's first instruction.
    pub kernel: Time,
    /// The last instruction that needs each instance to be on the belt. Those that can be fetched are absent.
    last_use: FxHashMap<Instance, Time>,
    /// The belt on entry to the prologue, and to the kernel, `b0` first.
    pub entering: Vec<Instance>,
    pub carried: Vec<Instance>,
}

impl<'a> Instances<'a> {
    /// Fails with `None` if the iterations do not overlap.
    pub fn new(
        facts: &'a Facts<'a>,
        body: &'a Body,
        timings: SecondaryMap<StepId, Option<Timing>>,
        interval: Time,
        invariants: Invariants,
    ) -> Result<Self, Option<Limit>> {
        let mut this = Self {
            facts,
            body,
            timings,
            interval,
            kernel: 0,
            last_use: FxHashMap::default(),
            entering: Vec::new(),
            carried: Vec::new(),
        };
        this.kernel = this.timing(body.back()).issue + 1 - interval;
        if this.kernel <= 0 {
            return Err(None);
        }
        if (this.kernel..=this.end()).any(|time| this.stations_at(time) > facts.member.retire_stations) {
            return Err(Some(Limit::Stations));
        }
        // A parameter passes a value on for one more iteration, and nothing else outlives its own.
        let horizon = 2 * this.end() + interval * (body.passed.len() as Time + 1);
        for time in 0..=horizon {
            for issue in this.issues(time) {
                let live = body.steps[issue.step].exit.iter().flat_map(|(_, live)| live);
                let kept = live
                    .filter(|&&value| !body.is_invariant(value))
                    .map(|&value| this.instance(value, issue.ahead));
                let needed: Vec<Instance> = issue.op.operands().into_iter().chain(kept).collect();
                for instance in needed {
                    let stays = invariants == Invariants::Carried && !facts.graph.is_constant(instance.value);
                    if stays || !body.is_invariant(instance.value) {
                        this.last_use.insert(instance, time);
                    }
                }
            }
        }
        // The join has to hand over every parameter, wanted or not.
        for &value in body.passed.keys() {
            this.last_use.entry(Instance { value, ahead: 0 }).or_insert(-1);
        }
        this.entering = this.belt_at(0, -1);
        this.carried = this.belt_at(this.kernel, this.kernel);
        Ok(this)
    }

    pub fn timing(&self, step: StepId) -> Timing {
        self.timings[step].expect("every step was placed")
    }

    /// The time of the kernel's last instruction.
    pub fn end(&self) -> Time {
        self.kernel + self.interval - 1
    }

    fn stations_at(&self, time: Time) -> u32 {
        let loads = self.body.steps.iter().filter(|(_, step)| matches!(step.forms[0], Op::Load { .. }));
        let held = |timing: Timing| {
            (0..timing.latency).filter(|wait| (time - wait - timing.issue) % self.interval == 0).count()
        };
        loads.map(|(id, _)| held(self.timing(id)) as u32).sum()
    }

    pub fn instance(&self, mut value: Value, mut ahead: i32) -> Instance {
        while let Some(&argument) = self.body.passed.get(&value).filter(|_| ahead > 0) {
            (value, ahead) = (argument, ahead - 1);
        }
        Instance { value, ahead: if self.body.is_invariant(value) { 0 } else { ahead } }
    }

    /// The instruction that it drops in, unless it is there from the start.
    fn drop_time(&self, instance: Instance) -> Option<Time> {
        let timing = self.timing(*self.body.makers.get(&instance.value)?);
        Some(timing.issue + timing.latency - 1 + instance.ahead * self.interval)
    }

    /// What has dropped before `time` and is wanted from `from` on. What is wanted longest goes in front.
    fn belt_at(&self, time: Time, from: Time) -> Vec<Instance> {
        let wanted = self
            .last_use
            .iter()
            .filter(|&(&instance, &last)| last >= from && self.drop_time(instance) < Some(time));
        let mut belt: Vec<(Time, Instance)> = wanted.map(|(&instance, &last)| (-last, instance)).collect();
        belt.sort_unstable();
        belt.into_iter().map(|(_, instance)| instance).collect()
    }

    pub fn is_wanted_after(&self, instance: Instance, time: Time) -> bool {
        self.last_use.get(&instance).is_some_and(|&last| last > time)
    }

    pub fn is_fetched(&self, instance: Instance) -> bool {
        !self.last_use.contains_key(&instance) && self.body.is_invariant(instance.value)
    }

    /// The steps that issue at a time, in program order.
    pub fn issues(&self, time: Time) -> Vec<Issue> {
        let due = self.body.steps.keys().map(|step| (step, time - self.timing(step).issue));
        let due = due.filter(|&(_, since)| since >= 0 && since % self.interval == 0);
        due.map(|(step, since)| self.issue(step, since / self.interval, time)).collect()
    }

    fn issue(&self, step: StepId, ahead: i32, time: Time) -> Issue {
        let timing = self.timing(step);
        let form = &self.body.steps[step].forms[timing.form];
        let counted = self
            .body
            .counted_address(self.facts, form)
            .map(|counted| (counted, self.count_at(counted.counter, time, form.phase())));
        let mut place = 0..;
        let operand = |&value: &Value| match (place.next(), counted) {
            (place, Some((counted, count))) if place == Some(counted.operand) => {
                self.instance(counted.counter, count)
            }
            _ => self.instance(value, ahead),
        };
        let mut op = form.map(operand, |&name| name);
        if let (Op::Load { address, .. } | Op::Store { address, .. }, Some((counted, count))) =
            (&mut op, counted)
        {
            address.offset += (counted.bytes_ahead + counted.bytes_each * i64::from(ahead - count)) as i32;
        }
        if let Op::Load { deferral, .. } = &mut op {
            *deferral = Deferral::Delay(timing.latency as u8);
        }
        Issue { step, ahead, op }
    }

    /// The latest iteration whose count an op can read.
    fn count_at(&self, counter: Value, time: Time, phase: Phase) -> i32 {
        let first = self.drop_time(self.instance(counter, 1)).expect("a counter is stepped in the loop");
        let seen = time - Time::from(phase == Phase::Op);
        ((seen - first).div_euclid(self.interval) + 1).max(0)
    }
}
