//! Follows the belt through a routine, to find the position of each named operand.
//!
//! An EBB starts with what all the ways into it agree on, and is walked again when one of them changes. A walk
//! replaces what the last one passed on, so that what it could not find the first time, such as a result that
//! comes round a pipelined loop, leaves no trace.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::belt::{Belt, Doubt, Flight, Frame, Held};
use super::listing::{Block, Listing, Read, ReadId, Statement};
use crate::bundle::{Deferral, DropOrder, Returns, Tag, Target};
use crate::ops::{Computation, Domain, Phase, Signature};
use crate::program::{Label, ValueName};
use crate::{BeltPosition, Member, Op, Shape, Width};

/// After this many walks an EBB starts with nothing known, which ends the search whatever the text is.
const MOST_WALKS: u32 = 100;
/// The same happens once the ways into an EBB have been compared this often, beyond once each for every walk. They
/// are compared again for each one that is found, which would take the square of their number.
const SPARE_COMPARISONS: usize = 1 << 19;

/// Where an operand is and what it is called there, or why that cannot be said.
pub(super) type Finding = Result<(BeltPosition, Option<ValueName>), Complaint>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Complaint {
    Undefined,
    /// It is on the belt, but not at the position given.
    Elsewhere(BeltPosition),
    /// It drops in the op phase of the instruction so many later.
    InFlight(u32),
    /// It drops in that phase of the same instruction.
    LaterPhase(Phase),
    /// In the instruction that starts at this offset of the text, or else in an empty one.
    FellOff(Option<usize>),
    /// The `rescue` at this offset left it out.
    NotRescued(usize),
    Lost(Doubt),
    Absent,
}

/// What a routine's text says, wherever control is.
struct Facts<'a> {
    listing: &'a Listing,
    member: &'a Member,
    defined: FxHashSet<ValueName>,
    /// `None` for a tag that loads of several shapes use.
    tag_shapes: FxHashMap<Tag, Option<Shape>>,
}

/// A finding for each of the listing's reads.
pub(super) fn track(listing: &Listing, member: &Member) -> Vec<Finding> {
    let facts = Facts::new(listing, member);
    let blocks = listing.blocks.values().as_slice();
    let length = member.belt as usize;
    // Every indirect transfer goes to one extra node, and on from there to each EBB that no other names.
    let indirect = blocks.len();
    let mut unnamed: BTreeSet<usize> = (1..indirect).collect();
    for target in listing.statements().filter_map(|statement| facts.destination(&statement.op)) {
        unnamed.remove(&target);
    }
    let mut ways_in = vec![BTreeMap::<(usize, usize), Frame>::new(); indirect + 1];
    ways_in[0].insert((usize::MAX, 0), Frame::unknown(length));
    let mut starts: Vec<(u32, Option<Frame>)> = vec![(0, None); indirect + 1];
    let mut comparisons = vec![0; indirect + 1];
    let mut findings = vec![Err(Complaint::Absent); listing.reads.len()];
    let (mut stale, mut unvisited, mut last) = (BTreeSet::from([0]), 0..indirect, 0);
    loop {
        let next = stale.range(last + 1..).next().or(stale.first()).copied();
        let Some(node) = next.or_else(|| unvisited.find(|&node| starts[node].1.is_none())) else {
            return findings;
        };
        stale.remove(&node);
        last = node;
        let (ways, (walks, start)) = (&ways_in[node], &mut starts[node]);
        comparisons[node] += ways.len();
        if comparisons[node] > MOST_WALKS as usize * ways.len() + SPARE_COMPARISONS {
            *walks = MOST_WALKS;
        }
        let frame = if ways.is_empty() || *walks >= MOST_WALKS {
            Frame::unknown(length)
        } else {
            Frame::meet(&ways.values().collect::<Vec<_>>())
        };
        if start.as_ref() == Some(&frame) {
            continue;
        }
        (*walks, *start) = (*walks + 1, Some(frame.clone()));
        let exits = match blocks.get(node) {
            Some(block) => Walk { facts: &facts, frame, findings: &mut findings, gone: FxHashMap::default() }
                .block(block),
            None => unnamed.iter().map(|&target| (target, frame.clone())).collect(),
        };
        for (exit, (target, frame)) in exits.into_iter().enumerate() {
            ways_in[target].insert((node, exit), frame);
            stale.insert(target);
        }
    }
}

impl<'a> Facts<'a> {
    fn new(listing: &'a Listing, member: &'a Member) -> Self {
        let entries = listing.blocks.values().flat_map(|block| &block.entry);
        let declared = entries.chain(listing.statements().flat_map(|statement| &statement.results));
        let mut tag_shapes = FxHashMap::default();
        for statement in listing.statements() {
            if let Op::Load { shape, deferral: Deferral::Tagged(tag), .. } = statement.op {
                let known = tag_shapes.entry(tag).or_insert(Some(shape));
                *known = known.filter(|&known| known == shape);
            }
        }
        Self { listing, member, defined: declared.filter_map(|value| value.name).collect(), tag_shapes }
    }

    /// The node that a transfer goes to, if it stays in the routine.
    fn destination(&self, op: &Op<ReadId, Label>) -> Option<usize> {
        let (Op::Br { target, .. } | Op::Inner { target, .. } | Op::Leave { target, .. }) = op else {
            return None;
        };
        match *target {
            Target::Belt(_) => Some(self.listing.blocks.len()),
            Target::Direct(Label::Code(routine, ebb)) if routine == self.listing.routine => {
                self.listing.blocks.is_valid(ebb).then_some(ebb.as_u32() as usize)
            }
            Target::Direct(_) => None,
        }
    }
}

/// One pass over one EBB.
struct Walk<'a> {
    facts: &'a Facts<'a>,
    frame: Frame,
    findings: &'a mut [Finding],
    /// What became of the names that left the belt in this EBB.
    gone: FxHashMap<ValueName, Complaint>,
}

impl Walk<'_> {
    /// Gives the node and the frame of each exit.
    fn block(mut self, block: &Block) -> Vec<(usize, Frame)> {
        for (held, &declared) in self.frame.belt.held.iter_mut().zip(&block.entry) {
            *held = Held::declared(declared, held.shape);
        }
        let mut exits = Vec::new();
        for instruction in &block.instructions {
            let start = instruction.iter().map(|statement| statement.span.start).min();
            let mut rest = &instruction[..];
            for &phase in Phase::ALL {
                let count = rest.partition_point(|statement| statement.op.phase() == phase);
                // Each call is a phase of its own.
                let step = if phase == Phase::Call { 1 } else { count.max(1) };
                for first in (0..count).step_by(step) {
                    let together = &rest[first..first + step];
                    together.iter().for_each(|statement| self.find_operands(statement, &rest[first..]));
                    self.act(phase, together, start, &mut exits);
                }
                if phase == Phase::Op {
                    self.end_op_phase(&rest[..count], start);
                }
                rest = &rest[count..];
            }
        }
        exits
    }

    fn find_operands(&mut self, statement: &Statement, to_come: &[Statement]) {
        for &id in statement.op.operands().iter().chain(&statement.kept) {
            self.findings[id.as_u32() as usize] = self.find(&self.facts.listing.reads[id], to_come);
        }
    }

    fn find(&self, read: &Read, to_come: &[Statement]) -> Finding {
        let Belt { held, flights } = &self.frame.belt;
        let there = read.position.map(|position| (position, self.at(position)));
        let name = match (read.name.filter(|_| read.is_checked), there) {
            (None, Some((position, there))) => return Ok((position, there.known_name())),
            (Some(name), _) if self.facts.defined.contains(&name) => name,
            _ => return Err(Complaint::Undefined),
        };
        let newest =
            held.iter().position(|held| held.known_name() == Some(name)).map(|at| BeltPosition(at as u8));
        match (there, newest) {
            (Some((position, there)), _) if there.name.is_err() || there.name == Ok(Some(name)) => {
                return Ok((position, Some(name)));
            }
            (Some(_), Some(newest)) => return Err(Complaint::Elsewhere(newest)),
            (None, Some(newest)) => return Ok((newest, Some(name))),
            (_, None) => {}
        }
        let drops_it =
            |statement: &&Statement| statement.results.iter().any(|result| result.name == Some(name));
        let in_flight = flights.iter().find(|flight| flight.held.known_name() == Some(name));
        let is_op_phase_past = to_come[0].op.phase() > Phase::Op;
        let doubts = || held.iter().filter_map(|held| held.name.err());
        Err(None
            .or(in_flight.map(|flight| match flight.doubt {
                Some(doubt @ Doubt::Width(_)) => Complaint::Lost(doubt),
                _ => Complaint::InFlight(flight.wait + u32::from(is_op_phase_past)),
            }))
            .or(self.gone.get(&name).copied())
            .or(to_come.iter().find(drops_it).map(|statement| Complaint::LaterPhase(statement.op.phase())))
            .or(doubts().find(|&doubt| doubt != Doubt::Join).map(Complaint::Lost))
            .unwrap_or(Complaint::Absent))
    }

    fn at(&self, position: BeltPosition) -> Held {
        self.frame.belt.held.get(usize::from(position.0)).copied().unwrap_or(Held::NAMELESS)
    }

    fn position(&self, id: ReadId) -> Option<BeltPosition> {
        let found = self.findings[id.as_u32() as usize].ok().map(|(position, _)| position);
        self.facts.listing.reads[id].position.or(found)
    }

    fn operand(&self, id: ReadId) -> Held {
        let by_name = Held { name: Ok(self.facts.listing.reads[id].name), shape: None };
        self.position(id).map_or(by_name, |position| self.at(position))
    }

    fn listed(&self, list: &[ReadId]) -> Belt {
        Belt::listing(self.frame.belt.held.len(), list.iter().map(|&id| self.operand(id)))
    }

    fn drop(&mut self, held: Held, start: Option<usize>) {
        if let Some(name) = self.frame.belt.drop(held).known_name() {
            self.gone.insert(name, Complaint::FellOff(start));
        }
    }

    fn replace_belt(&mut self, held: Vec<Held>, fate: Complaint) {
        let old = std::mem::replace(&mut self.frame.belt.held, held);
        self.gone.extend(old.into_iter().filter_map(Held::known_name).map(|name| (name, fate)));
    }

    /// Runs ops that number the belt alike.
    fn act(
        &mut self,
        phase: Phase,
        statements: &[Statement],
        start: Option<usize>,
        exits: &mut Vec<(usize, Frame)>,
    ) {
        let mut drops = SmallVec::<[Held; 8]>::new();
        for statement in statements {
            match phase {
                Phase::Reader | Phase::Pick => drops.extend(self.results(statement)),
                Phase::Op => self.issue(statement),
                Phase::Call => drops.extend(self.results(statement).into_iter().rev()),
                Phase::Writer if matches!(statement.op, Op::Rescue(_)) => {
                    let mut kept = statement.kept.clone();
                    kept.sort_by_key(|&id| self.position(id));
                    kept.dedup_by(|a, b| self.position(*a) == self.position(*b));
                    self.replace_belt(self.listed(&kept).held, Complaint::NotRescued(statement.span.start));
                }
                Phase::Writer => {}
                Phase::Transfer => exits.extend(
                    self.facts.destination(&statement.op).map(|to| (to, self.transfer(&statement.op))),
                ),
            }
        }
        drops.into_iter().for_each(|held| self.drop(held, start));
    }

    fn transfer(&self, op: &Op<ReadId, Label>) -> Frame {
        let mut frame = self.frame.clone();
        match op {
            Op::Br { list: Some(list), .. } => frame.belt.held = self.listed(list).held,
            Op::Inner { list, .. } => frame = frame.enter_loop(self.listed(list)),
            Op::Leave { list, .. } => {
                frame = frame.leave_loop();
                list.iter().rev().for_each(|&id| _ = frame.belt.drop(self.operand(id)));
            }
            _ => {}
        }
        frame
    }

    /// An unknown shape is taken to be a neighbour's, where the op wants them alike.
    fn operand_shapes(&self, computation: &Computation, operands: &[ReadId]) -> SmallVec<[Option<Shape>; 3]> {
        let mut shapes: SmallVec<[_; 3]> = operands.iter().map(|&id| self.operand(id).shape).collect();
        let signature = computation.row().signature;
        if shapes.len() < signature.operands() && !shapes.is_empty() {
            shapes.insert(1, shapes[0].map(|first| computation.immediate_shape(first)));
        }
        if signature.counts() {
            shapes.get_mut(1).into_iter().for_each(|count| *count = count.or(Some(Width::B.into())));
        } else if signature != Signature::Shuffle {
            let known = shapes.iter().find_map(|&shape| shape);
            shapes.iter_mut().for_each(|shape| *shape = shape.or(known));
        }
        shapes
    }

    fn results(&self, statement: &Statement) -> SmallVec<[Held; 2]> {
        let one = |shape: Option<Shape>| shape.into_iter().collect();
        let shapes: SmallVec<[Shape; 4]> = match &statement.op {
            Op::Popular(_, shape)
            | Op::Fill { shape, .. }
            | Op::Load { shape, .. }
            | Op::Exfill { shape, .. } => one(Some(*shape)),
            &Op::Con(width, _) => one(Some(width.into())),
            Op::Pickup(tag) => one(self.facts.tag_shapes.get(tag).copied().flatten()),
            Op::Pick { chosen, otherwise, .. } => {
                one(otherwise.iter().chain([chosen]).find_map(|&id| self.operand(id).shape))
            }
            Op::Call { returns: Returns::Guarded(_, shapes), .. } => shapes.clone(),
            Op::Call { .. } => one(None),
            Op::Compute { computation, operands, .. } => {
                let operands: Option<SmallVec<[Shape; 3]>> =
                    self.operand_shapes(computation, operands).into_iter().collect();
                let results = operands.and_then(|operands| computation.result_shapes(&operands).ok());
                results.map_or_else(|| one(computation.shape), |results| results.into_iter().collect())
            }
            _ => one(Some(Shape::POINTER)),
        };
        let results = statement.results.iter().enumerate();
        results.map(|(index, &declared)| Held::declared(declared, shapes.get(index).copied())).collect()
    }

    /// Every latency that the op might have.
    fn latencies(&self, op: &Op<ReadId, Label>) -> SmallVec<[u32; 4]> {
        let member = self.facts.member;
        let latency = match op {
            Op::Compute { computation, operands, .. } => {
                let (row, first) = (
                    computation.row(),
                    self.operand_shapes(computation, operands).first().copied().flatten(),
                );
                let is_possible = |&&width: &&Width| match first {
                    Some(shape) => shape.width() == width,
                    None => {
                        member.has_shape(width.into()) && (row.domain == Domain::Integer || width >= Width::W)
                    }
                };
                let widths = Width::ALL.iter().filter(is_possible);
                let mut latencies: SmallVec<_> =
                    widths.filter_map(|&width| member.latency_of(row.timing, width)).collect();
                latencies.dedup();
                return latencies;
            }
            &Op::Load { deferral: Deferral::Delay(delay), .. } => delay.into(),
            Op::Exfill { .. } => member.latency.d1,
            Op::Lea(_) | Op::Alloca(_) => member.latency.lea,
            _ => 1,
        };
        smallvec::smallvec![latency.max(1)]
    }

    fn issue(&mut self, statement: &Statement) {
        let (latencies, mut doubt) = (self.latencies(&statement.op), None);
        if latencies.len() > 1 {
            let first = statement.op.operands()[0];
            if self.position(first).is_none() {
                // Either a later walk finds the operand and its width, or the routine is refused.
                return;
            }
            doubt = Some(Doubt::Width(first));
        }
        for (result, held) in self.results(statement).into_iter().enumerate() {
            for &latency in &latencies {
                let order =
                    DropOrder { latency, kind: statement.op.slot_kind(), slot: statement.slot, result };
                self.frame.belt.issue(Flight { wait: latency - 1, order, held, doubt });
            }
        }
    }

    fn end_op_phase(&mut self, statements: &[Statement], start: Option<usize>) {
        let steady = statements.iter().find_map(|statement| match &statement.op {
            Op::Retire(shapes) => Some(shapes),
            _ => None,
        });
        let due = self.frame.belt.land();
        for flight in &due {
            match flight.doubt {
                // `retire` makes up a result that some way in lacks, so its position is certain.
                Some(Doubt::Flight) if steady.is_some() => self.drop(flight.held, start),
                None => self.drop(flight.held, start),
                Some(doubt) => {
                    self.drop(flight.held, start);
                    self.replace_belt(
                        vec![Held::doubtful(doubt); self.frame.belt.held.len()],
                        Complaint::Lost(doubt),
                    );
                }
            }
        }
        for &shape in steady.into_iter().flatten().skip(due.len()) {
            self.drop(Held { shape: Some(shape), ..Held::NAMELESS }, start);
        }
    }
}
