//! A modulo schedule as all the iterations in flight see it: when each op issues, and which values it reads.
//!
//! Time counts from the start of the prologue. The kernel's first pass is the last interval of iteration 0.

use cranelift_entity::SecondaryMap;
use millsim_members::Op;
use millsim_members::bundle::{Deferral, DropOrder};
use millsim_members::ops::Phase;
use millsim_module::Value;

use super::body::{Body, StepId};
use crate::analysis::Facts;
use crate::graph::Name;
use crate::seats::Seat;
use crate::timing::{Fetch, Flight, Time};

#[derive(Clone, Copy)]
pub struct Timing {
    pub issue: Time,
    pub latency: Time,
    pub form: usize,
    pub seat: Seat,
}

pub type Timings = SecondaryMap<StepId, Option<Timing>>;

/// What a parameter is called after iteration 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// It is the value that was passed to it.
    Merged,
    /// It has a belt position of its own from the branch back on.
    Apart,
}

/// A value in one iteration.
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

/// A time and a slot for each step.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub facts: &'a Facts<'a>,
    pub body: &'a Body,
    pub timings: &'a Timings,
    pub interval: Time,
    /// The time of the kernel's first instruction.
    pub kernel: Time,
    pub naming: Naming,
}

impl Schedule<'_> {
    pub fn timing(&self, step: StepId) -> Timing {
        self.timings[step].expect("every step was placed")
    }

    /// The time of the kernel's last instruction.
    pub fn end(&self) -> Time {
        self.kernel + self.interval - 1
    }

    pub fn spill_latency(&self) -> Time {
        self.facts.member.latency.spill as Time
    }

    pub fn has_stations(&self) -> bool {
        let loads = self.body.steps.iter().filter(|(_, step)| matches!(step.forms[0], Op::Load { .. }));
        let mut held = vec![0; self.interval as usize];
        for Timing { issue, latency, .. } in loads.map(|(id, _)| self.timing(id)) {
            (issue..issue + latency).for_each(|time| held[(time % self.interval) as usize] += 1);
        }
        held.iter().all(|&held| held <= self.facts.member.retire_stations)
    }

    pub fn instance(&self, mut value: Value, mut ahead: i32) -> Instance {
        while let Some(&argument) = self.body.passed.get(&value).filter(|_| ahead > 0) {
            if self.naming == Naming::Apart && ahead * self.interval <= self.kernel {
                break;
            }
            (value, ahead) = (argument, ahead - 1);
        }
        Instance { value, ahead: if self.body.is_invariant(value) { 0 } else { ahead } }
    }

    /// The instruction in which iteration 0's value drops, or would if earlier iterations had made it.
    pub fn drop_of(&self, name: Value) -> Option<Time> {
        let (step, distance) = self.body.maker(name)?;
        let timing = self.timing(step);
        Some(timing.issue + timing.latency - 1 - distance * self.interval)
    }

    /// The results of a step that are in flight after its op phase, each with its iteration.
    pub fn flights(&self, step: StepId, ahead: i32) -> impl Iterator<Item = (Flight, i32)> {
        let (Timing { issue, latency, seat, .. }, interval) = (self.timing(step), self.interval);
        let step = &self.body.steps[step];
        let fetch = matches!(step.forms[0], Op::Load { .. }).then_some(Fetch::Memory);
        step.results.iter().enumerate().map(move |(result, &value)| {
            let order = DropOrder { latency: latency as u32, kind: seat.kind, slot: seat.slot, result };
            (Flight { value, due: issue + latency - 1 + ahead * interval, order, fetch }, ahead)
        })
    }

    /// What is in flight as the kernel starts.
    pub fn crossing(&self) -> Vec<(Flight, i32)> {
        let mut flights = Vec::new();
        for step in self.body.steps.keys() {
            let issued = |ahead: &i32| self.timing(step).issue + ahead * self.interval < self.kernel;
            flights.extend((0..).take_while(issued).flat_map(|ahead| self.flights(step, ahead)));
        }
        flights.retain(|(flight, _)| flight.due >= self.kernel);
        flights
    }

    /// The steps that issue at a time, in program order.
    pub fn issues(&self, time: Time) -> impl Iterator<Item = Issue> {
        let due = self.body.steps.keys().map(move |step| (step, time - self.timing(step).issue));
        let due = due.filter(|&(_, since)| since >= 0 && since % self.interval == 0);
        due.map(move |(step, since)| self.issue(step, since / self.interval, time))
    }

    fn issue(&self, step: StepId, ahead: i32, time: Time) -> Issue {
        let timing = self.timing(step);
        let form = &self.body.steps[step].forms[timing.form];
        let counted = self
            .body
            .counted_address(self.facts, form)
            .map(|counted| (counted, self.count_at(counted.counter, time, form.phase()).max(0)));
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
    pub fn count_at(&self, counter: Value, time: Time, phase: Phase) -> i32 {
        let first = self.drop_of(counter).expect("a counter is stepped in the loop");
        (time - Time::from(phase == Phase::Op) - first).div_euclid(self.interval)
    }
}
