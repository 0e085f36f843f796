//! Runs a modulo schedule on a model of the belt, through the prologue and one pass of the kernel, and so
//! finds its belt numbers, its fills and its rescues.

use cranelift_entity::EntityRef;
use millsim_members::bundle::{List, Placed, Target};
use millsim_members::ops::Phase;
use millsim_members::{BeltPosition, Op};
use millsim_module::Value;

use super::body::Body;
use super::instances::{Instance, Instances};
use super::{Departure, Limit, Link, Pipeline, Planned};
use crate::analysis::Facts;
use crate::code::{Claim, Role, Start};
use crate::graph::{Graph, GraphOp, Name};
use crate::schedule::{DropOrder, Fetch, Flight, Seat, Time};

/// The reader op for a constant or an invariant. A fill gets its offset later.
pub fn fetch_op(graph: &Graph, value: Value) -> GraphOp {
    let info = &graph.values[value];
    info.constant.clone().unwrap_or(Op::Fill { offset: 0, shape: info.shape })
}

pub fn unroll(facts: &Facts, body: &Body, instances: &Instances) -> Result<Pipeline, Limit> {
    if instances.entering.len() > facts.member.list_limit() {
        return Err(Limit::Belt);
    }
    let start = State { belt: instances.entering.iter().rev().copied().collect(), flights: Vec::new() };
    // The state before each instruction so far, and the instruction.
    let mut done: Vec<(State, Row)> = Vec::new();
    let (mut state, mut upkeep) = (start, Upkeep::Nothing);
    while done.len() as Time <= instances.end() {
        let unroller = Unroller { facts, body, instances, time: done.len() as Time };
        match unroller.instruction(&state, upkeep) {
            Ok((row, next)) => {
                done.push((std::mem::replace(&mut state, next), row));
                upkeep = Upkeep::Nothing;
            }
            // Something fell off, so go back to the last instruction that can rescue it.
            Err(Limit::Belt) => {
                let since =
                    done.iter().rposition(|(_, row)| row.rescue == Rescue::Done).map_or(0, |done| done + 1);
                let free = done[since..].iter().rposition(|(_, row)| row.rescue == Rescue::Possible);
                done.truncate(since + free.filter(|_| upkeep == Upkeep::Nothing).ok_or(Limit::Belt)? + 1);
                (state, upkeep) = (done.pop().expect("it was just found").0, Upkeep::Rescue);
            }
            Err(limit) => return Err(limit),
        }
    }

    let onward = done.last_mut().and_then(|(_, row)| row.onward.take());
    let mut prologue: Vec<Vec<Planned>> = done.into_iter().map(|(_, row)| row.ops).collect();
    let mut filled: Vec<(Value, Time)> = Vec::new();
    for (time, planned) in
        (0..).zip(&prologue).flat_map(|(time, ops)| ops.iter().map(move |planned| (time, planned)))
    {
        if let Link::Home(value) = planned.link
            && filled.iter().all(|&(known, _)| known != value)
        {
            filled.push((value, time));
        }
    }
    let kernel = prologue.split_off(instances.kernel as usize);
    let values = |belt: &[Instance]| belt.iter().map(|instance| instance.value).collect();
    Ok(Pipeline {
        entry: values(&instances.entering),
        filled,
        prologue,
        kernel_entry: values(&instances.carried),
        kernel,
        onward,
    })
}

#[derive(Clone)]
struct State {
    /// Oldest first.
    belt: Vec<Instance>,
    flights: Vec<(Flight, i32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Upkeep {
    Nothing,
    Rescue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rescue {
    /// The instruction compacts the belt, by a `rescue` or a list.
    Done,
    Possible,
    NoSlot,
}

struct Row {
    ops: Vec<Planned>,
    rescue: Rescue,
    onward: Option<Departure>,
}

/// An op of the instruction being worked out.
struct Entry {
    op: Op<Instance, Name>,
    seat: Seat,
    latency: Time,
    claim: Claim,
    exit: Option<(Start, Vec<Value>)>,
}

impl Entry {
    fn results(&self) -> impl Iterator<Item = Instance> + '_ {
        self.claim.drops.iter().map(|&value| Instance { value, ahead: self.claim.ahead.into() })
    }
}

struct Unroller<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    instances: &'a Instances<'a>,
    time: Time,
}

impl Unroller<'_> {
    fn position(&self, line: &[Instance], instance: Instance) -> Option<usize> {
        line.iter().rev().take(self.facts.member.belt as usize).position(|&found| found == instance)
    }

    fn free_seat<V, L>(&self, op: &Op<V, L>, entries: &[Entry]) -> Option<Seat> {
        Seat::for_op(op, self.facts.member).beside(entries.iter().map(|entry| &entry.seat))
    }

    /// The ops that the modulo schedule puts here, and the branch to the kernel if it is time for that.
    fn scheduled(&self) -> Result<Vec<Entry>, Limit> {
        let mut entries = Vec::new();
        for issue in self.instances.issues(self.time) {
            let (step, timing) = (&self.body.steps[issue.step], self.instances.timing(issue.step));
            let ahead = u8::try_from(issue.ahead).map_err(|_| Limit::Belt)?;
            let claim =
                Claim { drops: step.results.clone(), place: step.place, ahead, ..Claim::new(step.role) };
            let mut op = issue.op;
            if let (Op::Br { list, .. }, true) = (&mut op, issue.step == self.body.back()) {
                let next = |carried: &Instance| self.instances.instance(carried.value, carried.ahead + 1);
                *list = Some(self.instances.carried.iter().map(next).collect());
            }
            // The list may be shorter than the one that the slots were kept for.
            let mut seat = Seat::for_op(&op, self.facts.member);
            seat.slot = timing.seat.slot;
            entries.push(Entry { op, seat, latency: timing.latency, claim, exit: step.exit.clone() });
        }
        if self.time == self.instances.kernel - 1 {
            let list = Some(self.instances.carried.iter().copied().collect());
            let op = Op::Br { guard: None, target: Target::Direct(Name::Block(self.body.header)), list };
            let seat = self.free_seat(&op, &entries).ok_or(Limit::Packing)?;
            entries.push(Entry {
                op,
                seat,
                latency: 1,
                claim: Claim::new(Role::Prime(self.body.header)),
                exit: None,
            });
        }
        Ok(entries)
    }

    /// Drops the instruction's results. Gives the line of old belt and drops, how much of it each phase sees,
    /// and what stays in flight.
    fn run(&self, state: &State, entries: &mut [Entry]) -> (Vec<Instance>, [usize; 6], Vec<(Flight, i32)>) {
        entries.sort_by_key(|entry| (entry.op.phase(), entry.seat.kind, entry.seat.slot));
        let (mut line, mut sees, mut flights) = (state.belt.clone(), [0; 6], state.flights.clone());
        for &phase in Phase::ALL {
            sees[phase as usize] = line.len();
            for entry in entries.iter().filter(|entry| entry.op.phase() == phase) {
                if phase != Phase::Op {
                    line.extend(entry.results());
                    continue;
                }
                flights.extend(entry.results().enumerate().map(|(result, instance)| {
                    let order = DropOrder {
                        latency: entry.latency,
                        kind: entry.seat.kind,
                        slot: entry.seat.slot,
                        result,
                    };
                    let fetch = matches!(entry.op, Op::Load { .. }).then_some(Fetch::Memory);
                    (
                        Flight { value: instance.value, due: self.time + entry.latency - 1, order, fetch },
                        instance.ahead,
                    )
                }));
            }
            if phase == Phase::Op {
                flights.sort_by_key(|(flight, _)| flight.order);
                let due = flights.extract_if(.., |(flight, _)| flight.due == self.time);
                line.extend(due.map(|(flight, ahead)| Instance { value: flight.value, ahead }));
            }
        }
        (line, sees, flights)
    }

    fn instruction(&self, state: &State, upkeep: Upkeep) -> Result<(Row, State), Limit> {
        let mut entries = self.scheduled()?;
        let (line, sees, flights) = loop {
            let (line, sees, flights) = self.run(state, &mut entries);
            let is_missing = |entry: &Entry, instance| {
                self.position(&line[..sees[entry.op.phase() as usize]], instance).is_none()
            };
            let missing = entries.iter().find_map(|entry| {
                entry.op.operands().into_iter().find(|&instance| is_missing(entry, instance))
            });
            let Some(instance) = missing else { break (line, sees, flights) };
            if !self.instances.is_fetched(instance)
                || entries.iter().any(|entry| entry.results().any(|made| made == instance))
            {
                return Err(Limit::Belt);
            }
            let op = fetch_op(self.facts.graph, instance.value).map(|_| instance, |&name| name);
            let role =
                if matches!(op, Op::Fill { .. }) { Role::Upkeep } else { Role::Constant(instance.value) };
            let claim = Claim { drops: [instance.value][..].into(), ..Claim::new(role) };
            entries.push(Entry {
                seat: self.free_seat(&op, &entries).ok_or(Limit::Packing)?,
                op,
                latency: 1,
                claim,
                exit: None,
            });
        };

        let leaving = entries.iter().flat_map(|entry| &entry.exit).flat_map(|(_, live)| live);
        let mut read_last: List<Instance> = leaving
            .map(|&value| Instance { value, ahead: 0 })
            .filter(|&live| !self.instances.is_fetched(live))
            .collect();
        read_last.extend(
            entries
                .iter()
                .filter(|entry| entry.op.phase() == Phase::Transfer)
                .flat_map(|entry| entry.op.operands()),
        );
        let stays = |instance: Instance| {
            self.instances.is_wanted_after(instance, self.time) || read_last.contains(&instance)
        };
        if line.iter().any(|&instance| stays(instance) && self.position(&line, instance).is_none()) {
            return Err(Limit::Belt);
        }
        let mut belt = line[line.len().saturating_sub(self.facts.member.belt as usize)..].to_vec();
        let room = Seat::for_rescue(self.facts.member).beside(entries.iter().map(|entry| &entry.seat));
        let rescues = upkeep == Upkeep::Rescue || !self.exits_are_safe(&entries, &belt, &flights);
        if let (true, Some(seat)) = (rescues, room) {
            let kept = belt
                .iter()
                .filter(|&&instance| stays(instance))
                .filter_map(|&instance| self.position(&belt, instance));
            let mask = kept.fold(0u64, |mask, position| mask | 1 << position);
            let mut positions = (0..belt.len()).rev();
            belt.retain(|_| positions.next().is_some_and(|position| mask >> position & 1 == 1));
            entries.push(Entry {
                op: Op::Rescue(mask),
                seat,
                latency: 1,
                claim: Claim::new(Role::Upkeep),
                exit: None,
            });
        }

        if !self.exits_are_safe(&entries, &belt, &flights) {
            return Err(Limit::Belt);
        }

        let mut row =
            Row { ops: Vec::new(), rescue: room.map_or(Rescue::NoSlot, |_| Rescue::Possible), onward: None };
        let mut next = State { belt, flights };
        for entry in entries {
            let phase = entry.op.phase();
            let seen = if phase == Phase::Transfer { &next.belt } else { &line[..sees[phase as usize]] };
            let locate = |&instance: &Instance| {
                BeltPosition(self.position(seen, instance).expect("it was looked for") as u8)
            };
            let claim = Claim {
                reads: entry.op.operands().iter().map(|instance| instance.value).collect(),
                ..entry.claim
            };
            let departure = entry.exit.map(|(start, _)| self.departure(start, &next));
            let link = match (&entry.op, departure) {
                (Op::Fill { .. }, _) => Link::Home(claim.drops[0]),
                (Op::Br { list: Some(_), .. }, departure) => {
                    row.onward = departure;
                    Link::Kernel
                }
                (_, departure) => departure.map_or(Link::Nothing, Link::Exit),
            };
            row.ops.push(Planned {
                placed: Placed { slot: entry.seat.slot, op: entry.op.map(locate, |&name| name), note: claim },
                link,
            });
        }
        if self.time == self.instances.kernel - 1 {
            next.belt = self.instances.carried.iter().rev().copied().collect();
        }
        if rescues || self.time == self.instances.kernel - 1 {
            row.rescue = Rescue::Done;
        }
        Ok((row, next))
    }

    /// Whether each exit leaves the belt as the list scheduler needs it to be, so as not to lose a value.
    fn exits_are_safe(&self, entries: &[Entry], belt: &[Instance], flights: &[(Flight, i32)]) -> bool {
        let length = self.facts.member.belt as usize;
        let due_next = flights.iter().filter(|(flight, _)| flight.due == self.time + 1).count();
        entries.iter().flat_map(|entry| &entry.exit).all(|(_, live)| {
            let live = live.iter().map(|&value| Instance { value, ahead: 0 });
            let fragile = live.filter(|&instance| !self.instances.is_fetched(instance));
            let positions: Vec<usize> =
                fragile.filter_map(|instance| self.position(belt, instance)).collect();
            positions.len() + flights.len() <= length
                && positions.iter().all(|position| position + due_next < length)
        })
    }

    /// To the code after an exit, the values of later iterations are of no interest.
    fn departure(&self, start: Start, state: &State) -> Departure {
        let elapsed = self.time + 1;
        let unwanted = Value::new(self.facts.graph.values.len());
        let flight = |&(flight, ahead): &(Flight, i32)| Flight {
            value: if ahead == 0 { flight.value } else { unwanted },
            due: flight.due - elapsed,
            ..flight
        };
        let mut belt: Vec<Option<Value>> =
            state.belt.iter().map(|instance| (instance.ahead == 0).then_some(instance.value)).collect();
        for index in 0..belt.len() {
            if belt[index + 1..].contains(&belt[index]) {
                belt[index] = None;
            }
        }
        Departure { start, belt, flights: state.flights.iter().map(flight).collect(), elapsed }
    }
}
