//! All that is known about a frame at one point of its code.

use std::collections::VecDeque;

use millsim_members::BeltPosition;
use millsim_module::{Block, Value};

use super::Subject;
use super::error::{Proof, require};
use super::facts::{Binding, Fact, Facts};
use super::flight::{Flight, Pending, Source};
use super::scratch::Scratch;
use crate::limits::MOST_FACTS;

/// A belt and the results that are on their way to it: the frame's, or an open loop's.
#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    /// `b0` first. Nothing is known of the positions past its end.
    pub belt: VecDeque<Facts>,
    pub flight: Flight,
}

impl Level {
    pub fn with_belt(belt: impl IntoIterator<Item = Facts>) -> Self {
        Self { belt: belt.into_iter().collect(), flight: Flight::default() }
    }

    pub fn at(&self, position: BeltPosition) -> Facts {
        self.belt.get(position.0.into()).cloned().unwrap_or_default()
    }

    pub fn drop(&mut self, facts: Facts, belt_length: u32) {
        self.belt.truncate(belt_length as usize - 1);
        self.belt.push_front(facts);
    }

    fn meet(&mut self, other: &Self) -> Proof<bool> {
        let mut changed = self.flight.meet(&other.flight)?;
        let unknown = Facts::default();
        for (position, facts) in self.belt.iter_mut().enumerate() {
            changed |= facts.meet(other.belt.get(position).unwrap_or(&unknown));
        }
        Ok(changed)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub level: Level,
    /// What waits for each `leave`, outermost first.
    pub outer: Vec<Level>,
    pub scratch: Scratch,
}

impl State {
    pub fn on_call(subject: &Subject) -> Self {
        let parameters = subject.graph.blocks[Block::ENTRY].parameters.iter();
        let belt = parameters.take(subject.member.belt as usize).map(|&parameter| Facts::of(parameter));
        Self { level: Level::with_belt(belt), ..Self::default() }
    }

    /// Proves that `position` holds `wanted`.
    pub fn read(&self, position: BeltPosition, wanted: Fact) -> Proof {
        let Level { belt, flight } = &self.level;
        if belt.get(position.0.into()).is_some_and(|facts| facts.has(wanted)) {
            return Ok(());
        }
        let hint = if let Some(actual) = belt.iter().position(|facts| facts.has(wanted)) {
            format!("; it is at b{actual}")
        } else if let Some((phases, _)) = flight.timed().find(|(_, result)| result.facts.has(wanted)) {
            format!("; it is in flight for {phases} more op phase(s)")
        } else {
            self.scratch.holding(wanted).map(|extent| format!("; it is {extent}")).unwrap_or_default()
        };
        Err(format!("{position} holds {}, but {wanted} is wanted{hint}", self.level.at(position)))
    }

    /// The results in flight or waiting, those of outer belts too.
    pub fn pending(&self) -> impl Iterator<Item = &Pending> {
        self.outer.iter().chain([&self.level]).flat_map(|level| level.flight.all())
    }

    /// Visits all facts, with the source of those that have not dropped.
    fn each_facts(&mut self, mut visit: impl FnMut(&mut Facts, Option<&Source>)) {
        for Level { belt, flight } in self.outer.iter_mut().chain([&mut self.level]) {
            belt.iter_mut().for_each(|facts| visit(facts, None));
            flight.all_mut().for_each(|result| visit(&mut result.facts, Some(&result.source)));
        }
        self.scratch.facts_mut().for_each(|facts| visit(facts, None));
        self.scratch.forget_empty_cells();
    }

    /// A load in flight becomes a parameter only if it could retire here. Once the state is past the limit, at which
    /// the proof is given up, the rest of it is only forgotten.
    pub fn bind(
        &mut self,
        binding: &Binding,
        may_retire: impl Fn(Value) -> bool,
        becomes: impl Fn(Fact) -> Option<Fact>,
    ) {
        let mut count = 0;
        self.each_facts(|facts, source| {
            if count > MOST_FACTS {
                *facts = Facts::default();
            }
            facts.bind(binding, |value| source != Some(&Source::Load) || may_retire(value), &becomes);
            count += facts.len();
        });
    }

    pub fn fact_count(&self) -> usize {
        let belts = self.outer.iter().chain([&self.level]).flat_map(|level| &level.belt);
        belts
            .chain(self.pending().map(|result| &result.facts))
            .chain(self.scratch.facts())
            .map(Facts::len)
            .sum()
    }

    pub fn retain(&mut self, keep: impl Fn(Fact) -> bool) {
        self.each_facts(|facts, _| facts.retain(&keep));
    }

    /// Keeps what holds on the other way too, and says whether anything changed.
    pub fn meet(&mut self, other: &Self) -> Proof<bool> {
        let (ours, theirs) = (self.outer.len(), other.outer.len());
        require!(ours == theirs, "{theirs} loop(s) are open here, and {ours} there");
        let mut changed = self.level.meet(&other.level)? | self.scratch.meet(&other.scratch);
        for (ours, theirs) in self.outer.iter_mut().zip(&other.outer) {
            changed |= ours.meet(theirs)?;
        }
        Ok(changed)
    }
}
