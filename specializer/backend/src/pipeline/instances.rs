//! Where each value of each iteration in flight can be found.

use millsim_module::Value;

use super::lifetimes::{Cell, Lifetimes};
use super::timetable::{Instance, Naming, Schedule};
use crate::timing::Time;

/// Where a schedule's values wait.
pub struct Instances<'a> {
    pub schedule: Schedule<'a>,
    pub lifetimes: Lifetimes,
    /// What is on the belt on entry to the prologue, and to the kernel. What is wanted longest comes first.
    pub entering: Vec<Instance>,
    pub carried: Vec<Instance>,
}

impl<'a> Instances<'a> {
    pub fn new(schedule: Schedule<'a>, lifetimes: Lifetimes) -> Self {
        let Schedule { body, interval, kernel, .. } = schedule;
        let (mut entering, mut carried) = (Vec::new(), Vec::new());
        for (&value, &last) in &lifetimes.last {
            let has_instances = body.makers.contains_key(&value) || schedule.naming == Naming::Apart;
            let made = schedule.drop_of(value).filter(|_| has_instances);
            let dropped = |ahead: &i32| made.map_or(*ahead == 0, |drop| drop + ahead * interval < kernel);
            let instances = (0..).take_while(dropped).map(|ahead| (last + ahead * interval, ahead));
            let wanted = instances.filter(|&(last, _)| last >= kernel);
            carried.extend(wanted.map(|(last, ahead)| (-last, Instance { value, ahead })));
            // The join has to hand over every parameter, wanted or not.
            if made.is_none() && lifetimes.cells.iter().all(|cell| cell.name != value) {
                entering.push((-last, Instance { value, ahead: 0 }));
            }
        }
        let [entering, carried] = [entering, carried].map(|mut belt| {
            belt.sort_unstable();
            belt.into_iter().map(|(_, instance)| instance).collect()
        });
        Self { schedule, lifetimes, entering, carried }
    }

    /// What stands for a carried instance when the kernel comes round again.
    pub fn successor(&self, carried: Instance) -> Instance {
        self.schedule.instance(carried.value, carried.ahead + 1)
    }

    pub fn is_wanted_after(&self, instance: Instance, time: Time) -> bool {
        let last = self.lifetimes.last.get(&instance.value);
        last.is_some_and(|last| last + instance.ahead * self.schedule.interval > time)
    }

    /// Whether it is an invariant that the belt does not carry.
    pub fn is_fetched(&self, instance: Instance) -> bool {
        !self.lifetimes.last.contains_key(&instance.value) && self.schedule.body.is_invariant(instance.value)
    }

    /// The latest instance that has been spilled to a cell by `time`, and when.
    pub fn spilled(&self, cell: Cell, time: Time) -> Option<(Instance, Time)> {
        let ahead = (time - cell.put).div_euclid(self.schedule.interval);
        let put = cell.put + ahead * self.schedule.interval;
        (ahead >= 0).then(|| (self.schedule.instance(cell.name, ahead), put))
    }

    /// The name whose home or cell a fill at `time` finds the instance in. A constant stands for itself.
    pub fn source(&self, instance: Instance, time: Time) -> Option<Value> {
        if self.is_fetched(instance) {
            return Some(instance.value);
        }
        let holds = |cell: &&Cell| match self.spilled(**cell, time - self.schedule.spill_latency()) {
            Some((spilled, _)) => spilled == instance,
            None => {
                time < self.schedule.kernel
                    && instance == Instance { value: cell.name, ahead: 0 }
                    && self.schedule.body.passed.contains_key(&cell.name)
            }
        };
        self.lifetimes.cells.iter().find(holds).map(|cell| cell.name)
    }
}
