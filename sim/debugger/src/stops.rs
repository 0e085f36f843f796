//! Breakpoints, watchpoints and catchpoints, and the test of whether one of them holds at a moment.

use std::collections::BTreeMap;
use std::ops::Range;

use millsim_machine::view::{Alarms, Point};
use millsim_members::conasm::ListedOp;
use millsim_members::ops::Phase;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Done;
use crate::expression::{Expression, Scope, Type};
use crate::listing::OpAt;
use crate::sites::Site;
use crate::travel::Traveller;

/// What the user knows a stop by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StopId(pub u32);

pub enum Trigger {
    Code(Vec<Site>),
    Bytes(Range<u64>, Option<Type>),
    Mispredict,
    Nar,
}

pub struct Stop {
    pub trigger: Trigger,
    /// What it is for, as the user would say it.
    pub subject: String,
    pub condition: Option<(Expression, String)>,
    /// How many more hits to pass over.
    pub ignored: u64,
    pub hits: u64,
    pub is_enabled: bool,
    pub is_temporary: bool,
}

#[derive(Default)]
pub struct Stops {
    all: BTreeMap<StopId, Stop>,
    last_id: u32,
    /// These two are of the breakpoints that are enabled.
    sites: FxHashMap<Point, Vec<(StopId, Site)>>,
    ebbs: FxHashSet<u64>,
}

/// A watchpoint's bytes, or `None` while they are not in use.
pub type Contents = Option<Vec<u8>>;

pub struct Hit {
    pub id: StopId,
    /// The op that it is about, if that is known.
    pub op: Option<OpAt>,
    /// What a watchpoint's bytes held, and hold now.
    pub change: Option<[Contents; 2]>,
    /// Why its condition could not be worked out.
    pub doubt: Option<String>,
}

impl Stop {
    pub fn new(trigger: Trigger, subject: String) -> Self {
        Self { trigger, subject, condition: None, ignored: 0, hits: 0, is_enabled: true, is_temporary: false }
    }

    pub fn kind(&self) -> &'static str {
        match self.trigger {
            Trigger::Code(_) => "breakpoint",
            Trigger::Bytes(..) => "watchpoint",
            Trigger::Mispredict | Trigger::Nar => "catchpoint",
        }
    }
}

impl Stops {
    pub fn all(&self) -> &BTreeMap<StopId, Stop> {
        &self.all
    }

    pub fn add(&mut self, stop: Stop) -> StopId {
        self.last_id += 1;
        let id = StopId(self.last_id);
        self.change(|all| all.insert(id, stop));
        id
    }

    pub fn change<T>(&mut self, change: impl FnOnce(&mut BTreeMap<StopId, Stop>) -> T) -> T {
        let result = change(&mut self.all);
        let mut sites: FxHashMap<Point, Vec<_>> = FxHashMap::default();
        for (id, stop) in self.enabled() {
            if let Trigger::Code(own) = &stop.trigger {
                own.iter().for_each(|&site| sites.entry(site.at).or_default().push((id, site)));
            }
        }
        (self.ebbs, self.sites) = (sites.keys().map(|at| at.ebb).collect(), sites);
        result
    }

    /// Counts a hit, and says whether to stop for it.
    pub fn count(&mut self, hit: &Hit) -> bool {
        let Some(stop) = self.all.get_mut(&hit.id) else { return true };
        let is_ignored = stop.ignored > 0 && hit.doubt.is_none();
        (stop.hits, stop.ignored) = (stop.hits + 1, stop.ignored - u64::from(is_ignored));
        !is_ignored
    }

    /// An EBB's entry is marked too, because watching it from there gives the values their names.
    pub fn marks(&self) -> Vec<Point> {
        let entries = self.ebbs.iter().map(|&ebb| Point { ebb, instruction: 0 });
        let mut marks: Vec<_> = self.sites.keys().copied().chain(entries).collect();
        marks.sort();
        marks
    }

    pub fn has_mark_in(&self, at: Point) -> bool {
        self.ebbs.contains(&at.ebb)
    }

    pub fn sites(&self) -> impl Iterator<Item = (StopId, Site)> {
        self.sites.values().flatten().copied()
    }

    pub fn alarms(&self, depth: usize) -> Alarms {
        let mut alarms = Alarms { depth, ..Alarms::default() };
        for (_, stop) in self.enabled() {
            match &stop.trigger {
                Trigger::Code(_) => {}
                Trigger::Bytes(bytes, _) => alarms.bytes.push(bytes.clone()),
                Trigger::Mispredict => alarms.mispredicts = true,
                Trigger::Nar => alarms.nars = true,
            }
        }
        alarms
    }

    fn enabled(&self) -> impl Iterator<Item = (StopId, &Stop)> {
        self.all.iter().filter(|(_, stop)| stop.is_enabled).map(|(&id, stop)| (id, stop))
    }
}

/// Tests one moment after another.
pub struct Lookout<'s> {
    stops: &'s Stops,
    /// For each watchpoint, what its bytes held at the last.
    contents: BTreeMap<StopId, Contents>,
}

fn contents<'t>(traveller: &'t Traveller, bytes: &Range<u64>) -> Option<&'t [u8]> {
    traveller.machine.host().peek(bytes.start, bytes.end - bytes.start)
}

impl<'s> Lookout<'s> {
    pub fn new(stops: &'s Stops, traveller: &Traveller) -> Self {
        let watched = stops.enabled().filter_map(|(id, stop)| match &stop.trigger {
            Trigger::Bytes(bytes, _) => Some((id, contents(traveller, bytes).map(Vec::from))),
            _ => None,
        });
        Self { stops, contents: watched.collect() }
    }

    /// The first stop that holds at the present moment. One that is being ignored hides no other.
    pub fn check(&mut self, traveller: &mut Traveller) -> Done<Option<Hit>> {
        let mut ignored = None;
        for (id, stop) in self.stops.enabled() {
            let Some(hit) = self.test(id, stop, traveller) else { continue };
            match stop
                .condition
                .as_ref()
                .map_or(Ok(Ok(true)), |(condition, _)| holds(condition, traveller))?
            {
                Ok(false) => {}
                Ok(true) if stop.ignored > 0 => ignored = ignored.or(Some(hit)),
                outcome => return Ok(Some(Hit { doubt: outcome.err().map(|it| it.to_string()), ..hit })),
            }
        }
        Ok(ignored)
    }

    fn test(&mut self, id: StopId, stop: &Stop, traveller: &Traveller) -> Option<Hit> {
        let (hit, last) = (Hit { id, op: None, change: None, doubt: None }, traveller.last.as_ref());
        match &stop.trigger {
            Trigger::Code(_) => {
                let cursor = traveller.machine.cursor(0);
                let mut sites = self.stops.sites.get(&cursor.at)?.iter().filter(|(owner, _)| *owner == id);
                let (_, site) = sites.find(|(_, site)| {
                    site.op.map_or(!cursor.has_begun, |op| will_run(traveller, OpAt { at: site.at, op }))
                })?;
                Some(Hit { op: site.op.map(|op| OpAt { at: site.at, op }), ..hit })
            }
            Trigger::Bytes(bytes, _) => {
                let (before, now) = (self.contents.get_mut(&id)?, contents(traveller, bytes));
                let now = Some(now).filter(|&now| now != before.as_deref())?.map(Vec::from);
                Some(Hit { change: Some([std::mem::replace(before, now.clone()), now]), ..hit })
            }
            Trigger::Mispredict => {
                let last = last.filter(|last| last.was_mispredicted)?;
                Some(Hit { op: last.step.chosen.map(|op| OpAt { at: last.cursor.at, op }), ..hit })
            }
            Trigger::Nar => {
                let (frame, began) =
                    (&traveller.lineage.newest, last.filter(|last| !last.step.drops.is_empty())?.began);
                let born = frame
                    .belt()
                    .chain(frame.pushed_off(began))
                    .find(|tag| tag.dropped == Some(began) && tag.has_new_nar())?;
                Some(Hit { op: born.dropper, ..hit })
            }
        }
    }
}

/// The inner error is the condition's own. A value that it names may be known only once the way here was watched.
fn holds(condition: &Expression, traveller: &mut Traveller) -> Done<Done<bool>> {
    let attempt = |traveller: &Traveller| {
        condition.holds(&Scope { traveller, level: 0, frame: &traveller.lineage.newest })
    };
    match attempt(traveller) {
        Err(_) if !traveller.is_settled() => traveller.settle().map(|()| attempt(traveller)),
        outcome => Ok(outcome),
    }
}

/// Whether the next step has the op, and neither an earlier transfer nor the predicate of a store or a call keeps it
/// from acting.
fn will_run(traveller: &Traveller, wanted: OpAt) -> bool {
    let allows = |op: &ListedOp| {
        op.op.guard().is_none_or(|guard| {
            let predicate = traveller.lineage.newest.belt().nth(guard.predicate.0.into());
            predicate
                .is_some_and(|tag| tag.operand.is_scalar_value() && guard.sense.holds(tag.operand.bits()))
        })
    };
    let cursor = traveller.machine.cursor(0);
    for (id, op) in traveller.listing.next_ops(cursor) {
        match cursor.phase {
            Phase::Transfer if id == wanted || allows(op) => return id == wanted,
            _ if id == wanted => return allows(op),
            _ => {}
        }
    }
    false
}
