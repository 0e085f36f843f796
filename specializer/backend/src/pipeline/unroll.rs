//! Runs a modulo schedule on a model of the belt, through one pass of the kernel and then through the
//! prologue, and so finds its belt numbers, its fills and its rescues.

use std::ops::Range;

use millsim_members::Shape;
use millsim_module::Value;

use super::instances::Instances;
use super::row::{Closing, Ending, Hints, Layout, Rescue, Row, RowBuilder, Snag, State};
use super::timetable::Instance;
use super::{Form, Link, Pipeline, Planned, nones};
use crate::timing::Time;

/// How often a kernel without a list is run for its belt to settle.
const PASSES: usize = 5;
/// How many instructions a run may work out, for each that it has.
const EFFORT: usize = 4;

pub fn unroll(instances: &Instances, closing: Closing) -> Result<Pipeline, Snag> {
    let schedule = &instances.schedule;
    let (layout, mut kernel) = kernel(instances, closing)?;
    let prologue = |first: Time| {
        let belt = instances.entering.iter().rev().copied().map(Some).collect();
        let start = State { belt, flights: Vec::new() };
        run(instances, first..schedule.kernel, start, Ending::Prime(&layout), Hints::default())
    };
    let first = (schedule.kernel - 1).min(0);
    let direct = direct_entry(instances, &layout);
    let prologue = match direct.is_none().then(|| prologue(first)) {
        None => Vec::new(),
        // An instruction in front has slots for the first fills.
        Some(Err(Snag::Crowded(_))) => prologue(first - 1)?.0,
        Some(done) => done?.0,
    };

    let onward = kernel.last_mut().and_then(|row| row.onward.take());
    let [prologue, kernel]: [Vec<Vec<Planned>>; 2] =
        [prologue, kernel].map(|rows| rows.into_iter().map(|row| row.ops).collect());
    let cells = instances.lifetimes.cells.iter().map(|cell| cell.name);
    let (homes, temporaries): (Vec<_>, Vec<_>) =
        cells.partition(|name| schedule.body.passed.contains_key(name));
    let mut filled = first_fills(prologue.iter().chain(&kernel));
    filled.retain(|(value, _)| !temporaries.contains(value));
    for home in homes {
        if filled.iter().all(|&(value, _)| value != home) {
            filled.push((home, Time::MAX));
        }
    }
    Ok(Pipeline {
        form: if direct.is_some() { Form::NoOverlap } else { Form::CopiedPrologue },
        entry: direct.unwrap_or_else(|| instances.entering.iter().map(|instance| instance.value).collect()),
        filled,
        temporaries,
        prologue,
        kernel_entry: layout.iter().map(|instance| instance.map(|instance| instance.value)).collect(),
        kernel,
        onward,
    })
}

/// The list that enters the kernel, if nothing has to be done before. A join puts a parameter on the belt or in
/// its home, but not in both.
fn direct_entry(instances: &Instances, layout: &Layout) -> Option<Vec<Value>> {
    let facts = instances.schedule.facts;
    let is_entering = |instance| instances.entering.contains(instance);
    let can = instances.schedule.kernel <= 0 && facts.handlers.is_empty();
    let value = |instance: &Option<Instance>| {
        instance.map_or_else(|| nones::of(facts.graph, Shape::POINTER), |instance| instance.value)
    };
    (can && instances.carried.iter().all(is_entering)).then(|| layout.iter().map(value).collect())
}

pub fn first_fills<'a>(instructions: impl Iterator<Item = &'a Vec<Planned>>) -> Vec<(Value, Time)> {
    let mut filled: Vec<(Value, Time)> = Vec::new();
    for (time, ops) in (0..).zip(instructions) {
        for planned in ops {
            if let Link::Fill(value) = planned.link
                && filled.iter().all(|&(known, _)| known != value)
            {
                filled.push((value, time));
            }
        }
    }
    filled
}

pub fn kernel(instances: &Instances, closing: Closing) -> Result<(Layout, Vec<Row>), Snag> {
    let schedule = &instances.schedule;
    let (packed, flights): (Layout, _) =
        (instances.carried.iter().copied().map(Some).collect(), schedule.crossing());
    let pass = |layout: &Layout, rescue: Option<Time>| {
        let start = State { belt: layout.iter().rev().copied().collect(), flights: flights.clone() };
        let hints = Hints { rescues: Vec::from_iter(rescue), early: Vec::new() };
        run(instances, schedule.kernel..schedule.end() + 1, start, Ending::Back(closing), hints)
    };
    if closing == Closing::List {
        return pass(&packed, None).map(|(rows, _)| (packed.clone(), rows));
    }
    let (mut layout, mut rescue, mut last_chance) = (packed.clone(), None, None);
    for _ in 0..PASSES {
        let next = pass(&layout, rescue).and_then(|(rows, end)| {
            last_chance = rows.iter().rposition(|row| row.rescue != Rescue::NoSlot);
            Ok((drifted(instances, &end).ok_or(Snag::FellOff(None))?, rows))
        });
        match (next, rescue, last_chance) {
            (Ok((next, rows)), ..) if next == layout => return Ok((layout, rows)),
            (Ok((next, _)), ..) => layout = next,
            // What one pass leaves deep in the belt, the next loses.
            (Err(_), None, Some(row)) => {
                (layout, rescue) = (packed.clone(), Some(schedule.kernel + row as Time))
            }
            (Err(snag), ..) => return Err(snag),
        }
    }
    Err(Snag::FellOff(None))
}

/// Where the next pass finds the carried values, if a prologue's list can put them there too.
fn drifted(instances: &Instances, end: &State) -> Option<Layout> {
    let mut layout = vec![None; instances.schedule.facts.member.list_limit()];
    for &carried in &instances.carried {
        let successor = Some(instances.successor(carried));
        let position = end.belt.iter().rev().position(|&found| found == successor)?;
        if layout.get_mut(position)?.replace(carried).is_some() {
            return None;
        }
    }
    layout.truncate(layout.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
    Some(layout)
}

/// Works out the instructions of `times`. After a snag it goes back to an instruction that can prevent it.
fn run(
    instances: &Instances,
    times: Range<Time>,
    mut state: State,
    ending: Ending,
    mut hints: Hints,
) -> Result<(Vec<Row>, State), Snag> {
    // The state before each instruction so far, and the instruction.
    let mut done: Vec<(State, Row)> = Vec::new();
    for _ in 0..EFFORT * (times.len() + 1) {
        let time = times.start + done.len() as Time;
        if time == times.end {
            return Ok((done.into_iter().map(|(_, row)| row).collect(), state));
        }
        let ending = (time + 1 == times.end).then_some(ending);
        let again = match (RowBuilder { instances, time, ending, hints: &hints }).build(&state) {
            Ok((row, next)) => {
                done.push((std::mem::replace(&mut state, next), row));
                continue;
            }
            Err(snag @ Snag::FellOff(_)) => {
                let last = done.iter().rposition(|(_, row)| row.rescue != Rescue::NoSlot);
                let row = last.filter(|&row| done[row].1.rescue == Rescue::Possible).ok_or(snag)?;
                hints.rescues.push(times.start + row as Time);
                row
            }
            Err(Snag::Crowded(fetches)) => {
                let mut early = fetches.iter().map(|&instance| (time - 1, instance));
                let can_move = |hint: &(Time, Instance)| {
                    !hints.early.contains(hint) && instances.source(hint.1, hint.0).is_some()
                };
                let hint = early.find(can_move).filter(|_| !done.is_empty());
                hints.early.push(hint.ok_or(Snag::Crowded(fetches))?);
                done.len() - 1
            }
        };
        done.truncate(again + 1);
        state = done.pop().expect("it was just found").0;
    }
    Err(Snag::FellOff(None))
}
