//! One instruction of a prologue or a kernel, worked out on a model of the belt.

use cranelift_entity::EntityRef;
use millsim_members::bundle::{List, Placed, Target};
use millsim_members::ops::{Phase, SlotKind};
use millsim_members::{BeltPosition, Op};
use millsim_module::Value;

use super::body::StepId;
use super::instances::Instances;
use super::timetable::{Instance, Schedule};
use super::{Departure, Link, Planned, Spilled};
use crate::code::{Claim, Role, Start};
use crate::graph::{Graph, GraphOp, Name};
use crate::seats::Seat;
use crate::timing::{Flight, Time};

/// The reader ops that can bring a constant or a value in the scratchpad, the best first. A constant that takes
/// a flow slot can be given a home instead. A fill gets its offset later.
pub fn fetch_ops(graph: &Graph, value: Value) -> impl Iterator<Item = GraphOp> {
    let info = &graph.values[value];
    let may_fill = info.constant.as_ref().is_none_or(|op| op.slot_kind() == SlotKind::Flow);
    info.constant.clone().into_iter().chain(may_fill.then_some(Op::Fill { offset: 0, shape: info.shape }))
}

#[derive(Clone)]
pub struct State {
    /// Oldest first. `None` is an operand of no interest.
    pub belt: Vec<Option<Instance>>,
    pub flights: Vec<(Flight, i32)>,
}

/// What instructions are to do for the sake of later ones.
#[derive(Default)]
pub struct Hints {
    pub rescues: Vec<Time>,
    /// What to fetch before it is read.
    pub early: Vec<(Time, Instance)>,
}

/// How the kernel's branch back leaves the belt as the kernel found it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closing {
    List,
    /// Every pass drops the same results, so the positions repeat by themselves.
    Drift,
}

/// The belt on entry to the kernel, `b0` first.
pub type Layout = Vec<Option<Instance>>;

/// The branch to the kernel.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Prime(&'a Layout),
    Back(Closing),
}

pub enum Snag {
    /// This fell off the belt, or something is about to.
    FellOff(Option<Instance>),
    /// There are too few slots to fetch all of these.
    Crowded(List<Instance>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rescue {
    Done,
    Possible,
    NoSlot,
}

pub struct Row {
    pub ops: Vec<Planned>,
    pub rescue: Rescue,
    pub onward: Option<Departure>,
}

/// An op of the instruction being worked out.
struct Entry {
    op: Op<Instance, Name>,
    operands: List<Instance>,
    seat: Seat,
    step: Option<StepId>,
    claim: Claim,
    link: Link,
}

impl Entry {
    fn new(op: Op<Instance, Name>, seat: Seat, claim: Claim, link: Link) -> Self {
        Self { operands: op.operands(), op, seat, step: None, claim, link }
    }

    fn results(&self) -> impl Iterator<Item = Instance> + '_ {
        self.claim.drops.iter().map(|&value| Instance { value, ahead: self.claim.ahead.into() })
    }
}

/// The old belt and an instruction's drops, how much of that each phase sees, and what stays in flight.
struct Line {
    drops: Vec<Option<Instance>>,
    sees: [usize; 6],
    flights: Vec<(Flight, i32)>,
}

pub struct RowBuilder<'a> {
    pub instances: &'a Instances<'a>,
    pub time: Time,
    pub ending: Option<Ending<'a>>,
    pub hints: &'a Hints,
}

impl RowBuilder<'_> {
    fn schedule(&self) -> &Schedule<'_> {
        &self.instances.schedule
    }

    fn belt_length(&self) -> usize {
        self.schedule().facts.member.belt as usize
    }

    fn position(&self, line: &[Option<Instance>], instance: Instance) -> Option<usize> {
        line.iter().rev().take(self.belt_length()).position(|&found| found == Some(instance))
    }

    fn free_seat<V, L>(&self, op: &Op<V, L>, entries: &[Entry]) -> Option<Seat> {
        Seat::for_op(op, self.schedule().facts.member).beside(entries.iter().map(|entry| &entry.seat))
    }

    fn exit(&self, entry: &Entry) -> Option<&(Start, Vec<Value>)> {
        self.schedule().body.steps[entry.step?].exit.as_ref()
    }

    /// The ops that the modulo schedule puts here, the spills, and the branch to the kernel if it is time.
    fn scheduled(&self) -> Option<Vec<Entry>> {
        let (instances, Schedule { facts, body, .. }) = (self.instances, *self.schedule());
        let mut entries = Vec::new();
        for mut issue in self.schedule().issues(self.time) {
            let (step, ahead) = (&body.steps[issue.step], u8::try_from(issue.ahead).ok()?);
            let claim =
                Claim { drops: step.results.clone(), place: step.place, ahead, ..Claim::new(step.role) };
            let goes_back = issue.step == body.back();
            if let (Op::Br { list, .. }, true, Some(Ending::Back(Closing::List))) =
                (&mut issue.op, goes_back, self.ending)
            {
                *list = Some(instances.carried.iter().map(|&carried| instances.successor(carried)).collect());
            }
            // The list may be shorter than the one that the slots were kept for.
            let mut seat = Seat::for_op(&issue.op, facts.member);
            seat.slot = self.schedule().timing(issue.step).seat.slot;
            let link = if goes_back { Link::Kernel } else { Link::Nothing };
            entries.push(Entry { step: Some(issue.step), ..Entry::new(issue.op, seat, claim, link) });
        }
        for &cell in &instances.lifetimes.cells {
            let due = instances.spilled(cell, self.time).filter(|&(_, put)| put == self.time);
            if let Some((value, _)) = due.filter(|&(value, _)| !self.is_at_home(value, cell.name)) {
                let op = Op::Spill { value, offset: 0 };
                let claim = Claim { ahead: u8::try_from(value.ahead).ok()?, ..Claim::new(Role::Upkeep) };
                let seat = self.free_seat(&op, &entries)?;
                entries.push(Entry::new(op, seat, claim, Link::Spill(cell.name)));
            }
        }
        if let Some(Ending::Prime(layout)) = self.ending {
            let filler = layout.iter().flatten().next();
            let list = layout.iter().filter_map(|instance| instance.or(filler.copied())).collect();
            let target = Target::Direct(Name::Block(body.header));
            let forms = [Some(list), None].map(|list| Op::Br { guard: None, target, list });
            let (seat, op) = forms.into_iter().find_map(|op| Some((self.free_seat(&op, &entries)?, op)))?;
            entries.push(Entry::new(op, seat, Claim::new(Role::Prime(body.header)), Link::Kernel));
        }
        Some(entries)
    }

    /// Whether this is the prologue, and the way in has put the instance in the cell of `name`.
    fn is_at_home(&self, instance: Instance, name: Value) -> bool {
        self.time < self.schedule().kernel
            && instance.value == name
            && self.schedule().body.passed.contains_key(&name)
    }

    fn run(&self, state: &State, entries: &mut [Entry]) -> Line {
        entries.sort_by_key(|entry| (entry.op.phase(), entry.seat.kind, entry.seat.slot));
        let mut line = Line { drops: state.belt.clone(), sees: [0; 6], flights: state.flights.clone() };
        for &phase in Phase::ALL {
            line.sees[phase as usize] = line.drops.len();
            for entry in entries.iter().filter(|entry| entry.op.phase() == phase) {
                match entry.step.filter(|_| phase == Phase::Op) {
                    Some(step) => {
                        line.flights.extend(self.schedule().flights(step, entry.claim.ahead.into()))
                    }
                    None => line.drops.extend(entry.results().map(Some)),
                }
            }
            if phase == Phase::Op {
                line.flights.sort_by_key(|(flight, _)| flight.order);
                let due = line.flights.extract_if(.., |(flight, _)| flight.due == self.time);
                line.drops.extend(due.map(|(flight, ahead)| Some(Instance { value: flight.value, ahead })));
            }
        }
        line
    }

    /// The values of iteration 0 that the cells hold once the spills so far have landed.
    fn held(&self) -> impl Iterator<Item = Spilled> {
        self.instances.lifetimes.cells.iter().filter_map(|&cell| {
            let (instance, put) = self.instances.spilled(cell, self.time)?;
            let ready = put + self.schedule().spill_latency() - (self.time + 1);
            (instance.ahead == 0).then_some(Spilled { name: cell.name, value: instance.value, ready })
        })
    }

    /// What an exit needs to find on the belt or in flight.
    fn fragile(&self, live: &[Value]) -> List<Instance> {
        let live = live.iter().map(|&value| Instance { value, ahead: 0 });
        live.filter(|&live| {
            !self.instances.is_fetched(live) && self.held().all(|held| held.value != live.value)
        })
        .collect()
    }

    /// Adds the fetches that the instruction needs. `read_last` is wanted at its end, unless it is in flight.
    fn fetch(&self, state: &State, entries: &mut Vec<Entry>, read_last: &[Instance]) -> Result<Line, Snag> {
        let mut fetched = List::new();
        loop {
            let line = self.run(state, entries);
            let lacks = |phase: Phase, instance| {
                self.position(&line.drops[..line.sees[phase as usize]], instance).is_none()
            };
            let is_coming = |instance: Instance| {
                line.flights
                    .iter()
                    .any(|&(flight, ahead)| Instance { value: flight.value, ahead } == instance)
            };
            let operand = entries.iter().find_map(|entry| {
                entry.operands.iter().copied().find(|&instance| lacks(entry.op.phase(), instance))
            });
            let mut others = read_last.iter().copied().filter(|&instance| !is_coming(instance));
            let missing = operand.or_else(|| others.find(|&instance| lacks(Phase::Transfer, instance)));
            let Some(instance) = missing else { return Ok(line) };
            let source = self.instances.source(instance, self.time).filter(|_| !fetched.contains(&instance));
            let source = source.ok_or(Snag::FellOff(Some(instance)))?;
            fetched.push(instance);
            let mut forms = fetch_ops(self.schedule().facts.graph, instance.value);
            let Some((seat, op)) = forms.find_map(|op| Some((self.free_seat(&op, entries)?, op))) else {
                fetched.reverse();
                return Err(Snag::Crowded(fetched));
            };
            let op = op.map(|_| instance, |&name| name);
            let (role, link) = match op {
                Op::Fill { .. } => (Role::Upkeep, Link::Fill(source)),
                _ => (Role::Constant(instance.value), Link::Nothing),
            };
            let claim =
                Claim { drops: [instance.value][..].into(), ahead: instance.ahead as u8, ..Claim::new(role) };
            entries.push(Entry::new(op, seat, claim, link));
        }
    }

    pub fn build(&self, state: &State) -> Result<(Row, State), Snag> {
        let instances = self.instances;
        let mut entries = self.scheduled().ok_or(Snag::Crowded(List::new()))?;
        let exits: Vec<List<Instance>> =
            entries.iter().filter_map(|entry| self.exit(entry)).map(|(_, live)| self.fragile(live)).collect();
        let mut read_last: List<Instance> = exits.iter().flatten().copied().collect();
        let transfers = entries.iter().filter(|entry| entry.op.phase() == Phase::Transfer);
        read_last.extend(transfers.flat_map(|entry| entry.operands.iter().copied()));
        read_last.extend(self.hints.early.iter().filter(|hint| hint.0 == self.time).map(|hint| hint.1));
        if let Some(Ending::Back(Closing::Drift)) = self.ending {
            read_last.extend(instances.carried.iter().map(|&carried| instances.successor(carried)));
        }
        let Line { drops, sees, flights } = self.fetch(state, &mut entries, &read_last)?;

        let stays = |instance: Instance| {
            read_last.contains(&instance) || instances.is_wanted_after(instance, self.time)
        };
        let (gone, belt) = drops.split_at(drops.len().saturating_sub(self.belt_length()));
        let is_lost = |instance: Instance| {
            let has_home = instances.lifetimes.cells.iter().any(|cell| self.is_at_home(instance, cell.name));
            stays(instance) && !has_home && self.position(belt, instance).is_none()
        };
        if let Some(&lost) = gone.iter().flatten().find(|&&instance| is_lost(instance)) {
            return Err(Snag::FellOff(Some(lost)));
        }
        let mut next = State { belt: belt.to_vec(), flights };
        let room =
            Seat::for_rescue(self.schedule().facts.member).beside(entries.iter().map(|entry| &entry.seat));
        let mut rescue = room.map_or(Rescue::NoSlot, |_| Rescue::Possible);
        let rescues = self.hints.rescues.contains(&self.time) || !self.exits_are_safe(&exits, &next);
        if let (true, Some(seat)) = (rescues, room) {
            let kept = belt.iter().flatten().filter(|&&instance| stays(instance));
            let positions = kept.filter_map(|&instance| self.position(belt, instance));
            let mask = positions.fold(0u64, |mask, position| mask | 1 << position);
            let mut positions = (0..belt.len()).rev();
            next.belt.retain(|_| positions.next().is_some_and(|position| mask >> position & 1 == 1));
            entries.push(Entry::new(Op::Rescue(mask), seat, Claim::new(Role::Upkeep), Link::Nothing));
            rescue = Rescue::Done;
        }
        if !self.exits_are_safe(&exits, &next) || !self.primes(&entries, &next) {
            return Err(Snag::FellOff(None));
        }

        let mut row = Row { ops: Vec::new(), rescue, onward: None };
        for entry in entries {
            let phase = entry.op.phase();
            let seen = if phase == Phase::Transfer { &next.belt } else { &drops[..sees[phase as usize]] };
            let locate = |&instance: &Instance| {
                BeltPosition(self.position(seen, instance).expect("it was looked for") as u8)
            };
            let departure = self.exit(&entry).map(|&(start, _)| self.departure(start, &next));
            let link = match (entry.link, departure) {
                (Link::Nothing, Some(departure)) => Link::Exit(departure),
                (link, departure) => {
                    row.onward = departure.or(row.onward);
                    link
                }
            };
            let reads = entry.operands.iter().map(|instance| instance.value).collect();
            let (op, note) = (entry.op.map(locate, |&name| name), Claim { reads, ..entry.claim });
            row.ops.push(Planned { placed: Placed { slot: entry.seat.slot, op, note }, link });
        }
        Ok((row, next))
    }

    /// A branch to the kernel that has no room for a list needs the belt to be right already.
    fn primes(&self, entries: &[Entry], state: &State) -> bool {
        let Some(Ending::Prime(layout)) = self.ending else { return true };
        let is_there = |(position, wanted): (usize, &Option<Instance>)| {
            wanted.is_none_or(|wanted| self.position(&state.belt, wanted) == Some(position))
        };
        entries.iter().any(|entry| matches!(entry.op, Op::Br { list: Some(_), .. }))
            || layout.iter().enumerate().all(is_there)
    }

    /// Whether each exit leaves the belt as the list scheduler needs it to be, so as not to lose a value.
    fn exits_are_safe(&self, exits: &[List<Instance>], State { belt, flights }: &State) -> bool {
        let due_next = flights.iter().filter(|(flight, _)| flight.due == self.time + 1).count();
        exits.iter().all(|fragile| {
            let mut positions = fragile.iter().filter_map(|&instance| self.position(belt, instance));
            positions.clone().count() + flights.len() <= self.belt_length()
                && positions.all(|position| position + due_next < self.belt_length())
        })
    }

    /// To the code after an exit, the values of later iterations are of no interest.
    fn departure(&self, start: Start, state: &State) -> Departure {
        let elapsed = self.time + 1;
        let unwanted = Value::new(self.schedule().facts.graph.values.len());
        let flight = |&(flight, ahead): &(Flight, i32)| Flight {
            value: if ahead == 0 { flight.value } else { unwanted },
            due: flight.due - elapsed,
            ..flight
        };
        let current = |instance: &Option<Instance>| instance.filter(|it| it.ahead == 0).map(|it| it.value);
        let mut belt: Vec<Option<Value>> = state.belt.iter().map(current).collect();
        for index in 0..belt.len() {
            if belt[index + 1..].contains(&belt[index]) {
                belt[index] = None;
            }
        }
        let flights = state.flights.iter().map(flight).collect();
        Departure { start, belt, flights, spilled: self.held().collect(), elapsed }
    }
}
