//! How long each value of a loop has to stay on the belt, and which values wait in the scratchpad instead.
//!
//! Times are those of iteration 0, and every iteration is alike. A *cell* belongs to one name, and gets that
//! name's value once in each interval. A fill sees the old content until a spill lands, so a cell serves the
//! reads of one whole interval. A parameter's cell is its home, which the way into the loop has filled.

use std::cmp::Reverse;

use millsim_members::ops::SlotKind;
use millsim_module::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::timetable::{Naming, Schedule};
use crate::timing::Time;

const ALWAYS: Time = Time::MAX / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub name: Value,
    /// When the value is spilled.
    pub put: Time,
}

#[derive(Clone, Copy)]
struct Read {
    time: Time,
    /// The value is live at an exit, which can leave it where it is.
    is_exit: bool,
}

/// When each name is read.
pub struct Reads(FxHashMap<Value, SmallVec<[Read; 4]>>);

pub struct Lifetimes {
    /// The last instruction that needs each name on the belt. The invariants that are fetched are absent.
    pub last: FxHashMap<Value, Time>,
    pub cells: Vec<Cell>,
    /// The names that could leave the belt, and by how many instructions that would shorten their time on it.
    pub savings: Vec<(Value, Time)>,
}

impl Reads {
    pub fn new(schedule: &Schedule) -> Self {
        let Schedule { facts, body, interval, .. } = *schedule;
        let mut reads: FxHashMap<Value, SmallVec<[Read; 4]>> = FxHashMap::default();
        for (id, step) in &body.steps {
            let timing = schedule.timing(id);
            let (form, issue) = (&step.forms[timing.form], timing.issue);
            let counted = body.counted_address(facts, form);
            for (place, value) in form.operands().into_iter().enumerate() {
                let (value, count) = match counted.filter(|counted| counted.operand == place) {
                    Some(counted) => {
                        (counted.counter, schedule.count_at(counted.counter, issue, form.phase()))
                    }
                    None => (value, 0),
                };
                reads.entry(value).or_default().push(Read { time: issue - count * interval, is_exit: false });
            }
            for &value in step.exit.iter().flat_map(|(_, live)| live) {
                if !body.is_invariant(value) {
                    reads.entry(value).or_default().push(Read { time: issue, is_exit: true });
                }
            }
        }
        for (&parameter, &argument) in &body.passed {
            reads.entry(parameter).or_default();
            reads.entry(argument).or_default();
        }
        Self(reads)
    }

    pub fn names(&self) -> impl Iterator<Item = Value> {
        self.0.keys().copied()
    }

    /// The `stored` names leave the belt if they can: an invariant is fetched, and any other gets a cell.
    pub fn lifetimes(&self, schedule: &Schedule, stored: &[Value]) -> Lifetimes {
        let Schedule { body, interval, kernel, .. } = *schedule;
        let mut lifetimes = Lifetimes { last: FxHashMap::default(), cells: Vec::new(), savings: Vec::new() };
        let mut names = Vec::new();
        for &name in self.0.keys() {
            match body.maker(name) {
                Some((_, distance)) => names.push((Reverse(distance), name)),
                None if body.is_invariant(name) && stored.contains(&name) => {}
                None => {
                    lifetimes.last.insert(name, ALWAYS);
                    lifetimes.savings.extend(body.is_invariant(name).then_some((name, interval)));
                }
            }
        }
        // Each fill that is foreseen, with its time modulo the interval.
        let mut fills: Vec<(Time, Value)> = Vec::new();
        for &name in stored.iter().filter(|name| !body.makers.contains_key(name)) {
            let reads = self.0[&name].iter().filter(|read| !read.is_exit);
            fills.extend(reads.map(|read| (read.time.rem_euclid(interval), name)));
        }
        fills.sort_unstable();
        fills.dedup();
        // What a parameter needs of the belt, its argument needs an iteration earlier.
        names.sort_unstable();
        let mut inherited: Vec<(Value, Read)> = Vec::new();
        for (_, name) in names {
            let passed_on = inherited.iter().filter(|(argument, _)| *argument == name).map(|&(_, read)| read);
            let mut reads: SmallVec<[Read; 4]> = self.0[&name].iter().copied().chain(passed_on).collect();
            for cell in lifetimes.cells.iter().filter(|cell| body.passed.get(&cell.name) == Some(&name)) {
                reads.retain(|read| !serves(schedule, cell.put + interval, *read));
            }
            match lifetimes.best_spill(schedule, name, &reads, &fills) {
                Some((put, _)) if stored.contains(&name) => {
                    lifetimes.cells.push(Cell { name, put });
                    fills.extend(copied(schedule, name).map(|from| (put.rem_euclid(interval), from)));
                    reads.retain(|read| !serves(schedule, put, *read));
                    reads.push(Read { time: put, is_exit: false });
                }
                spill => lifetimes.savings.extend(spill.map(|(_, saving)| (name, saving))),
            }
            lifetimes.last.insert(name, reads.iter().map(|read| read.time).max().unwrap_or(-ALWAYS));
            if let Some(&argument) = body.passed.get(&name) {
                // From the kernel's start on, the branch back has handed the value over.
                let handed = if schedule.naming == Naming::Apart { 0 } else { kernel };
                let earlier = |read: &Read| match read.time < handed {
                    true => Read { time: read.time + interval, ..*read },
                    false => Read { time: handed - 1 + interval, is_exit: false },
                };
                inherited.extend(reads.iter().map(|read| (argument, earlier(read))));
            }
        }
        lifetimes
    }
}

/// Whether a spill at `put` leaves the value in its cell for this read.
fn serves(schedule: &Schedule, put: Time, read: Read) -> bool {
    let is_within = |start: Time| (start..start + schedule.interval).contains(&read.time);
    is_within(put + schedule.spill_latency()) || (read.is_exit && is_within(put))
}

/// The parameter that is passed to this one, if any. Its value has to be filled before it can be spilled.
fn copied(schedule: &Schedule, name: Value) -> Option<Value> {
    schedule.body.passed.get(&name).copied().filter(|argument| schedule.body.passed.contains_key(argument))
}

impl Lifetimes {
    /// A spill that has a writer slot and serves the last read, and what it saves.
    fn best_spill(
        &self,
        schedule: &Schedule,
        name: Value,
        reads: &[Read],
        fills: &[(Time, Value)],
    ) -> Option<(Time, Time)> {
        let Schedule { facts, interval, .. } = *schedule;
        // A handler may find a cell at any time, so none may hold a later iteration's value.
        let last = reads.iter().map(|read| read.time).max().filter(|_| facts.handlers.is_empty())?;
        let earliest =
            schedule.drop_of(name)?.max(last + 1 - schedule.spill_latency() - interval).max(-interval);
        let has_slot = |&put: &Time| {
            let taken = self.cells.iter().filter(|cell| (cell.put - put) % interval == 0).count();
            taken < facts.member.slot_count(SlotKind::Writer) as usize
        };
        let unserved = |put| reads.iter().filter(move |&&read| !serves(schedule, put, read));
        let mut puts = (earliest..last).filter(has_slot);
        let put = match copied(schedule, name) {
            // The copy is a read of the other parameter, so a late one would make that one's spill late too.
            Some(from) => puts.take(schedule.spill_latency() as usize).min_by_key(|&put| {
                let row = put.rem_euclid(interval);
                let rivals = fills.iter().filter(|fill| fill.0 == row).count() + 1;
                (unserved(put).count(), if fills.contains(&(row, from)) { 0 } else { rivals })
            }),
            None => puts.next(),
        }?;
        let saving = last - unserved(put).fold(put, |latest, read| latest.max(read.time));
        (saving > 0).then_some((put, saving))
    }
}
