//! Follows operands through the steps that are watched: their names, the ops that dropped them, and where they and
//! their NaRs were made.
//!
//! The machine keeps none of this, so that it can be fast. Whatever is older than the steps that were watched gets a
//! [`Lead`], which says where to look next.

use std::collections::{BTreeMap, VecDeque};

use millsim_machine::Machine;
use millsim_machine::view::{Cursor, Dropper, Due, OpIndex, Step};
use millsim_members::conasm::{ListedOp, Name};
use millsim_members::ops::Phase;
use millsim_members::{BeltPosition, Nar, NarKind, Op, Operand, Origin, Shape};
use rustc_hash::FxHashMap;

use crate::listing::{Listing, OpAt};
use crate::moment::Moment;

/// Of the frames that wait, so many are remembered.
const MOST_WAITING: usize = 4096;

/// Where something was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trace {
    /// By this op, in the step that begins at this moment.
    At(Moment, OpAt),
    Before(Lead),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lead {
    pub since: Since,
    pub place: Place,
}

/// When a frame was as it was first seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Since {
    /// After so many instructions.
    Boundary(u64),
    /// When it called the frame of this serial number.
    Call(u64),
    Unwind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Belt(usize),
    Flight(usize),
    /// As a fill finds it so many of the frame's instructions later.
    Scratchpad {
        offset: u32,
        later: u64,
    },
    Extended(u32),
}

/// What is known of one operand.
#[derive(Clone, Debug)]
pub struct Tag {
    /// It means nothing while it is in flight.
    pub operand: Operand,
    pub name: Option<Name>,
    /// `None` if it is older than what was watched.
    pub dropper: Option<OpAt>,
    /// The beginnings of the step that dropped it, and of the last that read it.
    pub dropped: Option<Moment>,
    pub read: Option<Moment>,
    /// Moves do not count: spills and fills, arguments and results, lists.
    pub(crate) made: Trace,
    pub(crate) born: Trace,
    /// While it is in flight, the NaRs that it may turn out to pass on.
    inherits: Vec<(Nar, Trace)>,
}

/// A belt, `b0` first, and its results in flight in the order of their drops.
#[derive(Clone, Default)]
struct Belt {
    tags: VecDeque<Tag>,
    flights: VecDeque<Tag>,
}

#[derive(Clone)]
pub struct FrameLineage {
    belt: Belt,
    /// The belts that wait for a `leave`.
    outer: Vec<Belt>,
    scratchpad: FxHashMap<u32, Tag>,
    /// The spills on their way, each with the age from which it is seen.
    spills: VecDeque<(u64, u32, Tag)>,
    extended: FxHashMap<u32, Tag>,
    /// What left the belt lately, with the beginning of the step in which it did.
    pushed_off: Vec<(Moment, Tag)>,
    /// The last operand of each name that has left the belt.
    gone: FxHashMap<Name, Tag>,
    since: Since,
    /// How many of its instructions were watched.
    age: u64,
}

/// What the machine was about to do.
pub(crate) struct Before {
    pub moment: Moment,
    pub cursor: Cursor,
    pub serial: u64,
    pub caller: Option<Cursor>,
}

#[derive(Clone)]
pub(crate) struct Lineage {
    pub newest: FrameLineage,
    /// By the serial number of the frame that they wait for. That holds whenever the callee lives, so these are kept
    /// across jumps in time; those from before the last jump are marked, and outlive their return.
    waiting: BTreeMap<u64, (FrameLineage, Outlives)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outlives {
    Yes,
    No,
}

/// The first lane that is a NaR, and not a None.
pub fn bad_nar(operand: &Operand) -> Option<Nar> {
    operand.nar()?;
    operand.lanes().filter_map(Result::err).find(|nar| !nar.is_none())
}

impl Tag {
    fn new(made: Trace, operand: Operand) -> Self {
        Self {
            operand,
            name: None,
            dropper: None,
            dropped: None,
            read: None,
            made,
            born: made,
            inherits: Vec::new(),
        }
    }

    fn unknown(since: Since, place: Place, operand: Operand) -> Self {
        Self::new(Trace::Before(Lead { since, place }), operand)
    }

    /// Whether it has a NaR that its own op made.
    pub(crate) fn has_new_nar(&self) -> bool {
        bad_nar(&self.operand).is_some()
            && self.born == self.made
            && matches!(self.made, Trace::At(_, op) if Some(op) == self.dropper)
    }
}

impl Belt {
    /// The newest `skipped` operands were not there `since`.
    fn unknown(machine: &Machine, level: usize, since: Since, skipped: usize) -> Self {
        let state = machine.frame(level);
        let tags = state.belt.into_iter().skip(skipped).enumerate();
        let flights = state.flights.iter().filter(|flight| matches!(flight.due, Due::In(_))).enumerate();
        Self {
            tags: tags.map(|(index, operand)| Tag::unknown(since, Place::Belt(index), operand)).collect(),
            flights: flights
                .map(|(index, _)| Tag::unknown(since, Place::Flight(index), Operand::pointer(0)))
                .collect(),
        }
    }
}

impl FrameLineage {
    fn new(belt: Belt, since: Since) -> Self {
        let (outer, scratchpad, spills, extended, pushed_off, gone) = Default::default();
        Self { belt, outer, scratchpad, spills, extended, pushed_off, gone, since, age: 0 }
    }

    /// `b0` first.
    pub fn belt(&self) -> impl ExactSizeIterator<Item = &Tag> {
        self.belt.tags.iter()
    }

    /// In the order of their drops. Tagged loads are not among them.
    pub fn flights(&self) -> impl Iterator<Item = &Tag> {
        self.belt.flights.iter()
    }

    /// What the scratchpad has at an offset, or with `is_on_the_way` what was last spilled there.
    pub fn spilled(&self, offset: u32, is_on_the_way: bool) -> Option<&Tag> {
        self.in_scratchpad(offset, if is_on_the_way { u32::MAX.into() } else { 1 })
    }

    pub fn exspilled(&self, offset: u32) -> Option<&Tag> {
        self.extended.get(&offset)
    }

    /// What has left the belt in the steps from `first` on.
    pub fn pushed_off(&self, first: Moment) -> impl Iterator<Item = &Tag> {
        self.pushed_off.iter().rev().filter(move |(moment, _)| *moment >= first).map(|(_, tag)| tag)
    }

    /// The operands that the frame holds, and those that it has held lately.
    pub(crate) fn held(&self) -> impl Iterator<Item = &Tag> {
        let spills = self.spills.iter().map(|(_, _, tag)| tag);
        self.belt()
            .chain(spills)
            .chain(self.scratchpad.values())
            .chain(self.extended.values())
            .chain(self.gone.values())
    }

    pub(crate) fn at(&self, place: Place) -> Tag {
        let found = match place {
            Place::Belt(index) => self.belt.tags.get(index),
            Place::Flight(index) => self.belt.flights.get(index),
            Place::Scratchpad { offset, later } => self.in_scratchpad(offset, later),
            Place::Extended(offset) => self.extended.get(&offset),
        };
        let place = match place {
            Place::Scratchpad { offset, later } => Place::Scratchpad { offset, later: later + self.age },
            other => other,
        };
        found.cloned().unwrap_or_else(|| Tag::unknown(self.since, place, Operand::pointer(0)))
    }

    pub(crate) fn since(&self) -> Since {
        self.since
    }

    fn in_scratchpad(&self, offset: u32, later: u64) -> Option<&Tag> {
        let landed =
            self.spills.iter().rfind(|&&(seen_from, at, _)| at == offset && seen_from <= self.age + later);
        landed.map(|(_, _, tag)| tag).or_else(|| self.scratchpad.get(&offset))
    }

    fn begin_instruction(&mut self, moment: Moment) {
        self.age += 1;
        while let Some((_, offset, tag)) = self.spills.pop_front_if(|(seen_from, ..)| *seen_from <= self.age)
        {
            self.scratchpad.insert(offset, tag);
        }
        self.pushed_off.retain(|(left, _)| left.instruction + 1 >= moment.instruction);
    }

    fn note_reads(&mut self, reads: &[(BeltPosition, Option<Name>)], moment: Moment) {
        for (position, name) in reads {
            if let Some(tag) = self.belt.tags.get_mut(position.0.into()) {
                tag.read = Some(moment);
                tag.name = name.clone().or(tag.name.take());
            }
        }
    }

    /// An empty position gives a NaR, which `reader` has then made.
    fn copy(&self, position: BeltPosition, reader: Trace) -> Tag {
        let invalid =
            || Operand::splat(Shape::POINTER, Err(Nar::new(NarKind::InvalidBelt, Origin::default())));
        self.belt.tags.get(position.0.into()).cloned().unwrap_or_else(|| Tag::new(reader, invalid()))
    }

    fn list(&self, list: &[BeltPosition], reader: Trace) -> VecDeque<Tag> {
        list.iter().map(|&position| self.copy(position, reader)).collect()
    }

    /// One of an op's results, before its value is known.
    fn result(&self, id: OpAt, op: &ListedOp, index: usize, moment: Moment) -> Tag {
        let read = op.reads.iter().filter_map(|(position, _)| self.belt.tags.get(position.0.into()));
        let inherits = read.filter_map(|tag| Some((bad_nar(&tag.operand)?, tag.born))).collect();
        let tag = match op.op {
            Op::Fill { offset, .. } => self.at(Place::Scratchpad { offset, later: 0 }),
            Op::Exfill { offset, .. } => self.at(Place::Extended(offset)),
            _ => Tag { inherits, ..Tag::new(Trace::At(moment, id), Operand::pointer(0)) },
        };
        Tag {
            name: op.drops.get(index).cloned().flatten().or(tag.name),
            dropper: Some(id),
            read: None,
            ..tag
        }
    }

    fn drop(&mut self, mut tag: Tag, moment: Moment, length: usize) {
        let nar = bad_nar(&tag.operand);
        let inherited = std::mem::take(&mut tag.inherits).into_iter().find(|&(known, _)| Some(known) == nar);
        (tag.born, tag.dropped) = (inherited.map_or(tag.born, |(_, born)| born), Some(moment));
        self.belt.tags.push_front(tag);
        if self.belt.tags.len() > length {
            let oldest = self.belt.tags.pop_back();
            oldest.into_iter().for_each(|tag| self.push_off(tag, moment));
        }
    }

    fn push_off(&mut self, tag: Tag, moment: Moment) {
        if let Some(name) = &tag.name {
            self.gone.insert(name.clone(), tag.clone());
        }
        self.pushed_off.push((moment, tag));
    }

    fn replace(&mut self, list: &[BeltPosition], reader: Trace, moment: Moment) {
        let kept = self.list(list, reader);
        for (position, tag) in std::mem::replace(&mut self.belt.tags, kept).into_iter().enumerate().rev() {
            if !list.contains(&BeltPosition(position as u8)) {
                self.push_off(tag, moment);
            }
        }
    }

    fn drop_results(&mut self, listing: &Listing, Before { moment, cursor, .. }: &Before, step: &Step) {
        let mut earlier: Vec<OpIndex> = Vec::new();
        let mut result = |frame: &Self, op: OpIndex| {
            let (id, count) =
                (OpAt { at: cursor.at, op }, earlier.iter().filter(|&&other| other == op).count());
            earlier.push(op);
            // A call's first result drops last.
            let index = if cursor.phase == Phase::Call { step.drops.len() - 1 - count } else { count };
            frame.result(id, listing.op(id), index, *moment)
        };
        for &(op, place) in &step.launches {
            let tag = result(self, op);
            self.belt.flights.insert(place, tag);
        }
        let mut tags = Vec::with_capacity(step.drops.len());
        for (dropper, operand) in &step.drops {
            let tag = match *dropper {
                Dropper::Op(op) => result(self, op),
                Dropper::Flight => self.belt.flights.pop_front().expect("the flights mirror the machine's"),
            };
            tags.push(Tag { operand: operand.clone(), ..tag });
        }
        tags.into_iter().for_each(|tag| self.drop(tag, *moment, listing.member.belt as usize));
    }

    fn write(&mut self, op: &ListedOp, writer: Trace, moment: Moment, listing: &Listing) {
        match op.op {
            Op::Spill { value, offset } => {
                let seen_from = self.age + u64::from(listing.member.latency.spill);
                self.spills.push_back((seen_from, offset, self.copy(value, writer)));
            }
            Op::Exspill { value, offset } => _ = self.extended.insert(offset, self.copy(value, writer)),
            Op::Rescue(_) => {
                self.replace(&Vec::from_iter(op.reads.iter().map(|read| read.0)), writer, moment)
            }
            _ => {}
        }
    }
}

impl Lineage {
    /// For a machine that stands after so many instructions, of which none was watched.
    pub fn new(machine: &Machine, listing: &Listing, instructions: u64) -> Self {
        let since = Since::Boundary(instructions);
        let newest = FrameLineage::new(Belt::unknown(machine, 0, since, 0), since);
        let mut lineage = Self { newest, waiting: BTreeMap::new() };
        lineage.name_entry(machine, listing);
        lineage
    }

    /// The machine has been moved, unwatched.
    pub fn jump(&mut self, machine: &Machine, listing: &Listing, instructions: u64) {
        self.newest = Self::new(machine, listing, instructions).newest;
        self.waiting.values_mut().for_each(|(_, outlives)| *outlives = Outlives::Yes);
    }

    /// The frame that waits for the one of this serial number.
    pub fn caller_of(&self, callee: u64) -> Option<&FrameLineage> {
        self.waiting.get(&callee).map(|(frame, _)| frame)
    }

    /// A frame that waits at some level, of which nothing was watched.
    pub fn unknown_caller(machine: &Machine, level: usize) -> FrameLineage {
        let since = Since::Call(machine.serial(level - 1));
        FrameLineage::new(Belt::unknown(machine, level, since, 0), since)
    }

    /// The machine has just done the step.
    pub fn follow(&mut self, machine: &Machine, listing: &Listing, before: &Before, step: &Step) {
        let (frame, &Before { moment, cursor, .. }) = (&mut self.newest, before);
        if !cursor.has_begun {
            frame.begin_instruction(moment);
        }
        for (id, op) in
            listing.next_ops(cursor).take_while(|(id, _)| step.chosen.is_none_or(|last| id.op <= last))
        {
            let is_passed_over = cursor.phase == Phase::Transfer && step.chosen != Some(id.op);
            frame.note_reads(&op.reads[..if is_passed_over { 1 } else { op.reads.len() }], moment);
            frame.write(op, Trace::At(moment, id), moment, listing);
        }
        frame.drop_results(listing, before, step);
        if let Some(op) = step.chosen.filter(|_| step.has_moved) {
            self.transfer(machine, listing, before, OpAt { at: cursor.at, op });
            self.name_entry(machine, listing);
        }
    }

    fn transfer(&mut self, machine: &Machine, listing: &Listing, before: &Before, id: OpAt) {
        let (frame, moment, length) = (&mut self.newest, before.moment, listing.member.belt as usize);
        let (mover, now) = (Trace::At(moment, id), Since::Boundary(moment.instruction + 1));
        let fresh = |tags| Belt { tags, flights: VecDeque::new() };
        match &listing.op(id).op {
            Op::Br { list: Some(list), .. } => frame.replace(list, mover, moment),
            Op::Call { arguments, .. } => {
                let callee = FrameLineage::new(fresh(frame.list(arguments, mover)), now);
                let caller = std::mem::replace(frame, callee);
                self.suspend(machine.serial(0), caller);
            }
            Op::Retn { list, .. } => {
                let results = frame.list(list, mover);
                self.newest = self.resume(machine, before.serial, results.len());
                let call = before.caller.and_then(|caller| Some(OpAt { at: caller.at, op: caller.call? }));
                for (index, tag) in results.into_iter().enumerate().rev() {
                    let name = call.and_then(|call| listing.op(call).drops.get(index).cloned().flatten());
                    self.newest.drop(Tag { name, dropper: call, read: None, ..tag }, moment, length);
                }
            }
            Op::Inner { list, .. } => {
                let inner = fresh(frame.list(list, mover));
                frame.outer.push(std::mem::replace(&mut frame.belt, inner));
            }
            Op::Leave { list, .. } => {
                let results = frame.list(list, mover);
                frame.belt = frame.outer.pop().unwrap_or_else(|| {
                    // Its leads name the positions that the operands have once the results have dropped.
                    let mut belt = Belt::unknown(machine, 0, now, 0);
                    belt.tags.drain(..results.len());
                    belt
                });
                results.into_iter().rev().for_each(|tag| frame.drop(tag, moment, length));
            }
            &Op::Unwind { value, .. } => {
                *frame = FrameLineage::new(fresh(frame.list(&[value], mover)), Since::Unwind)
            }
            _ => {}
        }
    }

    fn suspend(&mut self, callee: u64, caller: FrameLineage) {
        match self.waiting.get_mut(&callee) {
            Some((known, _)) if known.age >= caller.age => {}
            Some((known, _)) => *known = caller,
            None => _ = self.waiting.insert(callee, (caller, Outlives::No)),
        }
        if self.waiting.len() > MOST_WAITING {
            let furthest = if self.waiting.last_key_value().is_some_and(|(&last, _)| last > callee) {
                self.waiting.last_entry()
            } else {
                self.waiting.first_entry()
            };
            furthest.map(|entry| entry.remove());
        }
    }

    fn resume(&mut self, machine: &Machine, callee: u64, results: usize) -> FrameLineage {
        let known = match self.waiting.get(&callee) {
            Some((frame, Outlives::Yes)) => Some(frame.clone()),
            _ => self.waiting.remove(&callee).map(|(frame, _)| frame),
        };
        let since = Since::Call(callee);
        known.unwrap_or_else(|| FrameLineage::new(Belt::unknown(machine, 0, since, results), since))
    }

    fn name_entry(&mut self, machine: &Machine, listing: &Listing) {
        let cursor = machine.cursor(0);
        if cursor.at.instruction == 0 && !cursor.has_begun {
            for (tag, name) in self.newest.belt.tags.iter_mut().zip(&listing.ebb(cursor.at).entry) {
                tag.name = name.clone().or(tag.name.take());
            }
        }
    }
}
