//! What is known, without running it, of a frame's belt and of its results in flight.

use super::listing::{Declared, ReadId};
use crate::Shape;
use crate::bundle::DropOrder;
use crate::program::ValueName;

/// Loops that are nested deeper than this come back to a belt of which nothing is known.
const DEEPEST_LOOP: usize = 16;

/// Why the tracker cannot tell what a position holds, or whether a result drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    /// The ways into an EBB differ, or are not known.
    Join,
    /// A result is in flight on only some of the ways into an EBB.
    Flight,
    /// An op's latency depends on the unknown width of this operand.
    Width(ReadId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Held {
    pub name: Result<Option<ValueName>, Doubt>,
    pub shape: Option<Shape>,
}

impl Held {
    pub const NAMELESS: Self = Self { name: Ok(None), shape: None };

    pub const fn doubtful(doubt: Doubt) -> Self {
        Self { name: Err(doubt), shape: None }
    }

    /// What the text says of a value, with the shape that was worked out if it gives none.
    pub fn declared(declared: Declared, shape: Option<Shape>) -> Self {
        Self { name: Ok(declared.name), shape: declared.shape.or(shape) }
    }

    pub fn known_name(self) -> Option<ValueName> {
        self.name.ok().flatten()
    }

    /// The ways into an EBB must agree on the shapes that it uses, so one that is known serves for all.
    fn meet(all: impl Iterator<Item = Self> + Clone) -> Self {
        let name = all
            .clone()
            .map(|held| held.name)
            .reduce(|a, b| if a == b { a } else { a.and(b).and(Err(Doubt::Join)) });
        let mut shapes = all.filter_map(|held| held.shape);
        let shape = shapes.next().filter(|&first| shapes.all(|shape| shape == first));
        Self { name: name.unwrap_or(Err(Doubt::Join)), shape }
    }
}

/// A result on its way to the belt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Flight {
    /// How many op phases end before the one in which it drops.
    pub wait: u32,
    pub order: DropOrder,
    pub held: Held,
    /// Why it might not drop then.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Belt {
    /// Every position, `b0` first.
    pub held: Vec<Held>,
    /// In the order in which they will drop.
    pub flights: Vec<Flight>,
}

impl Belt {
    pub fn filled(length: usize, held: Held) -> Self {
        Self { held: vec![held; length], flights: Vec::new() }
    }

    /// A belt that holds only `list`.
    pub fn listing(length: usize, list: impl IntoIterator<Item = Held>) -> Self {
        let held = list.into_iter().chain(std::iter::repeat(Held::NAMELESS)).take(length).collect();
        Self { held, flights: Vec::new() }
    }

    /// Gives what falls off.
    pub fn drop(&mut self, held: Held) -> Held {
        self.held.rotate_right(1);
        std::mem::replace(&mut self.held[0], held)
    }

    pub fn issue(&mut self, flight: Flight) {
        let after =
            self.flights.partition_point(|other| (other.wait, other.order) <= (flight.wait, flight.order));
        self.flights.insert(after, flight);
    }

    /// Ends an op phase, and gives the results that are due.
    pub fn land(&mut self) -> Vec<Flight> {
        let due = self.flights.partition_point(|flight| flight.wait == 0);
        let due = self.flights.drain(..due).collect();
        self.flights.iter_mut().for_each(|flight| flight.wait -= 1);
        due
    }

    fn due_after(&self, wait: u32) -> &[Flight] {
        let start = self.flights.partition_point(|flight| flight.wait < wait);
        &self.flights[start..self.flights.partition_point(|flight| flight.wait <= wait)]
    }

    /// Results are matched by when, and in which order, they drop. One that some way lacks is in doubt.
    fn meet(all: &[&Self]) -> Self {
        let held = (0..all[0].held.len()).map(|at| Held::meet(all.iter().map(move |belt| belt.held[at])));
        let mut flights = Vec::new();
        let longest = all.iter().filter_map(|belt| belt.flights.last()).map(|flight| flight.wait + 1).max();
        for wait in 0..longest.unwrap_or(0) {
            for turn in 0.. {
                let matching = all.iter().filter_map(|belt| belt.due_after(wait).get(turn));
                let Some(&first) = matching.clone().next() else { break };
                let is_missing = matching.clone().count() < all.len();
                let doubts = || matching.clone().filter_map(|flight| flight.doubt);
                let doubt = doubts().find(|&doubt| doubt != Doubt::Flight).or(doubts().next());
                let held = Held::meet(matching.map(|flight| flight.held));
                flights.push(Flight { held, doubt: doubt.or(is_missing.then_some(Doubt::Flight)), ..first });
            }
        }
        Self { held: held.collect(), flights }
    }
}

/// The belt in use, and those of the loops around it, outermost first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Frame {
    pub belt: Belt,
    pub outer: Vec<Belt>,
}

impl Frame {
    pub fn unknown(length: usize) -> Self {
        Self { belt: Belt::filled(length, Held::doubtful(Doubt::Join)), outer: Vec::new() }
    }

    pub fn enter_loop(&self, belt: Belt) -> Self {
        let kept = &self.outer[self.outer.len().saturating_sub(DEEPEST_LOOP)..];
        Self { belt, outer: kept.iter().chain([&self.belt]).cloned().collect() }
    }

    pub fn leave_loop(&self) -> Self {
        match self.outer.split_last() {
            Some((belt, outer)) => Self { belt: belt.clone(), outer: outer.to_vec() },
            None => Self::unknown(self.belt.held.len()),
        }
    }

    /// What holds whichever of these frames, of which there is at least one, arrives.
    pub fn meet(all: &[&Self]) -> Self {
        let depth = all.iter().map(|frame| frame.outer.len()).min().unwrap_or(0);
        let level = |up: usize| {
            let belts =
                all.iter().map(|frame| frame.outer.get(frame.outer.len() - up).unwrap_or(&frame.belt));
            Belt::meet(&belts.collect::<Vec<_>>())
        };
        Self { belt: level(0), outer: (1..=depth).rev().map(level).collect() }
    }
}
