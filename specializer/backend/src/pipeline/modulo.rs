//! Gives each op of a loop a time, and a slot that no op has at the same time modulo the interval.
//!
//! It works back from the branch and puts each op as late as it can go, which keeps lifetimes short and
//! speculation low. The table of distances gives each op the exact window that the others leave it.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Op;
use millsim_module::Value;
use smallvec::SmallVec;

use super::body::{Body, StepId};
use super::constraints::{Distances, Event};
use super::row::fetch_ops;
use super::storage::{self, Failure, Fills};
use super::timetable::{Naming, Schedule, Timing, Timings};
use super::{Limit, Pipeline, ramp};
use crate::analysis::Facts;
use crate::seats::{Seat, Seats, seat};
use crate::timing::Time;

/// How often the ops are placed again, with the one that found no slot going first.
const RETRIES: usize = 4;

/// One way to look for a schedule.
#[derive(Clone, Copy)]
pub struct Trial {
    pub interval: Time,
    pub fills: Fills,
    /// 0 for the plain order. Any other number shuffles the ties, and puts some ops an instruction early.
    pub variation: u32,
}

/// Fails with `None` if there is nothing to gain over the list scheduler.
pub fn schedule(
    facts: &Facts,
    body: &Body,
    distances: &Distances,
    trial: Trial,
    effort: &mut usize,
) -> Result<Pipeline, Option<Limit>> {
    // The list's length depends on the schedule, and the schedule on the slots that the list takes.
    let Trial { interval, fills, variation } = trial;
    let list = body.passed.len().min(facts.member.list_limit());
    // Ops that crowd together push each other's results off the belt.
    let operands = body.steps.values().flat_map(|step| step.forms[0].operands());
    let drops = body.makers.len() + operands.filter(|&value| fills.fetches(facts, body, value)).count();
    let most_drops = match variation as usize {
        0 => usize::MAX,
        variation => drops.div_ceil(interval as usize) + (variation / 2 + 1) % 3,
    };
    let mut table =
        Table { facts, body, distances, interval, fills, variation, most_drops, list, rows: Vec::new() };
    let mut tried = Vec::new();
    loop {
        let slots = table.branch_seat(table.list).length();
        tried.push(slots);
        *effort = effort.saturating_sub(body.steps.len());
        let failure = match table.fill() {
            Ok(timings) => {
                let kernel = timings[body.back()].expect("every step was placed").issue + 1 - interval;
                let schedule =
                    Schedule { facts, body, timings: &timings, interval, kernel, naming: Naming::Merged };
                let lengths = table.list..=facts.member.list_limit();
                let room = lengths.take_while(|&list| table.branch_seat(list).length() == slots).last();
                if kernel <= 0 && body.upkeep(facts) == 0.0 {
                    return Err(None);
                } else if !schedule.has_stations() {
                    return Err(Some(Limit::Stations));
                }
                match storage::choose(schedule, fills, room.unwrap_or(0), effort) {
                    Ok(copied) => {
                        let longest = copied.prologue.len() as Time;
                        return Ok(ramp::own_prologue(schedule, fills, longest).unwrap_or(copied));
                    }
                    Err(failure) => failure,
                }
            }
            Err(limit) => Failure { limit, list: None },
        };
        let is_new = |&list: &usize| !tried.contains(&table.branch_seat(list).length());
        table.list = failure.list.into_iter().chain([0]).find(is_new).ok_or(failure.limit)?;
    }
}

struct Table<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    distances: &'a Distances<'a>,
    interval: Time,
    fills: Fills,
    variation: u32,
    /// The most results and fetches in a row of several ops.
    most_drops: usize,
    /// The length of list that the branch back has room for.
    list: usize,
    /// For each time modulo the interval, its steps in program order.
    rows: Vec<Vec<StepId>>,
}

/// The form and the seat of each step of a row.
type Seating = SmallVec<[(usize, Seat); 8]>;

impl Table<'_> {
    /// A number that looks random, and is 0 for the plain order.
    fn noise(&self, event: Event) -> u32 {
        let seed = self.variation.wrapping_mul(0x9e37_79b9).wrapping_mul(2 * event as u32 + 1);
        (seed ^ seed >> 15).wrapping_mul(0x85eb_ca6b) >> 16
    }

    fn fill(&mut self) -> Result<Timings, Limit> {
        let mut urgent = Vec::new();
        let times = loop {
            match self.place_all(&urgent) {
                Ok(times) => break times,
                Err(event) if urgent.len() < RETRIES && !urgent.contains(&event) => urgent.push(event),
                Err(_) => return Err(Limit::Packing),
            }
        };
        let first = times.iter().copied().min().unwrap_or(0);
        let mut timings = SecondaryMap::new();
        for row in &self.rows {
            for (&id, (form, seat)) in
                row.iter().zip(self.seat_row(row).expect("the row was seated as it grew"))
            {
                let issue = times[id.index()] - first;
                let latency = match self.distances.retires[id] {
                    Some(retire) => times[retire] + 1 - times[id.index()],
                    None => self.facts.latency(&self.body.steps[id].forms[form]),
                };
                timings[id] = Some(Timing { issue, latency, form, seat });
            }
        }
        Ok(timings)
    }

    /// Gives each event's time, the branch back's being 0, or the event that found no place.
    fn place_all(&mut self, urgent: &[Event]) -> Result<Vec<Time>, Event> {
        let (events, back) = (self.distances.events, self.body.back().index());
        let mut windows = vec![(Time::MIN / 2, Time::MAX / 2); events];
        windows[back] = (0, 0);
        let mut times = vec![0; events];
        let mut unplaced: Vec<Event> = (0..events).collect();
        let order = |windows: &[(Time, Time)], event: Event| {
            let (low, high) = windows[event];
            (
                event != back,
                !urgent.contains(&event),
                (high - low).min(self.interval - 1),
                -high + (self.noise(event) % 3) as Time,
                events - event,
            )
        };
        let mut rows = vec![Vec::new(); self.interval as usize];
        while let Some(index) = (0..unplaced.len()).min_by_key(|&index| order(&windows, unplaced[index])) {
            let event = unplaced.swap_remove(index);
            let (low, high) = windows[event];
            let early = high > low && event < self.body.steps.len() && self.noise(event) >> 8 & 7 == 7;
            let options = (low.max(high + 1 - self.interval)..=high).rev();
            let time = (options.clone().skip(early.into()).chain(options.take(early.into())))
                .find(|&time| event >= self.body.steps.len() || self.add(&mut rows, StepId::new(event), time))
                .ok_or(event)?;
            times[event] = time;
            for &other in &unplaced {
                let (low, high) = &mut windows[other];
                *low = self.distances.least(event, other).map_or(*low, |least| (time + least).max(*low));
                *high = self.distances.least(other, event).map_or(*high, |least| (time - least).min(*high));
            }
        }
        self.rows = rows;
        Ok(times)
    }

    fn add(&self, rows: &mut [Vec<StepId>], id: StepId, time: Time) -> bool {
        let row = &mut rows[time.rem_euclid(self.interval) as usize];
        let at = row.partition_point(|&other| other < id);
        row.insert(at, id);
        let fits = self.seat_row(row).is_some();
        if !fits {
            row.remove(at);
        }
        fits
    }

    fn branch_seat(&self, length: usize) -> Seat {
        let mut op = self.body.steps[self.body.back()].forms[0].map(|_| (), |_| ());
        if let Op::Br { list, .. } = &mut op {
            *list = Some(std::iter::repeat_n((), length).collect());
        }
        Seat::for_op(&op, self.facts.member)
    }

    /// Tries the row with more and more of its ops in their alternative forms.
    fn seat_row(&self, row: &[StepId]) -> Option<Seating> {
        let flexible = row.iter().filter(|&&id| self.body.steps[id].forms.len() > 1).count();
        (0..=flexible).find_map(|alternatives| self.seat_forms(row, alternatives))
    }

    fn seat_forms(&self, row: &[StepId], mut alternatives: usize) -> Option<Seating> {
        let (graph, member) = (self.facts.graph, self.facts.member);
        let mut seats = Seats::new();
        let mut take = |wanted: Seat| {
            let index = seats.len();
            seats.push(wanted);
            seat(&mut seats, index, member).or_else(|| seats.pop().and(None))
        };
        let mut forms: SmallVec<[usize; 8]> = SmallVec::new();
        let mut fetched: SmallVec<[Value; 8]> = SmallVec::new();
        for &id in row {
            let step = &self.body.steps[id];
            let form = usize::from(step.forms.len() > 1 && alternatives > 0);
            alternatives -= form;
            forms.push(form);
            take(if id == self.body.back() {
                self.branch_seat(self.list)
            } else {
                Seat::for_op(&step.forms[form], member)
            })?;
            let is_fetched = |value| self.fills.fetches(self.facts, self.body, value);
            fetched.extend(step.forms[form].operands().into_iter().filter(|&value| is_fetched(value)));
        }
        fetched.sort_unstable();
        fetched.dedup();
        let results: usize = row.iter().map(|&id| self.body.steps[id].results.len()).sum();
        if row.len() > 1 && results + fetched.len() > self.most_drops {
            return None;
        }
        for value in fetched {
            fetch_ops(graph, value).find_map(|op| take(Seat::for_op(&op, member)))?;
        }
        Some(forms.into_iter().zip(seats).collect())
    }
}
