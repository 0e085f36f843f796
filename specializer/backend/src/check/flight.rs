//! Results in flight, and tagged loads that wait.

use std::collections::{BTreeMap, VecDeque};

use millsim_members::Shape;
use millsim_members::bundle::Tag;
use smallvec::SmallVec;

use super::error::{Proof, require};
use super::facts::Facts;
use super::scratch::Extent;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Computation,
    /// Its facts hold only if memory is right for them as it retires.
    Load,
    /// No write may happen until it retires.
    VolatileLoad,
    /// The bytes that it reads, on any of the ways here.
    Exfill(SmallVec<[Extent; 1]>),
}

#[derive(Clone, Debug)]
pub(super) struct Pending {
    pub source: Source,
    pub shape: Shape,
    pub facts: Facts,
    /// It is missing on some way here, so a `retire` has to make it up.
    pub partial: bool,
}

impl Pending {
    pub fn new(source: Source, shape: Shape, facts: Facts) -> Self {
        Self { source, shape, facts, partial: false }
    }

    fn meet(&mut self, other: &Self) -> Proof<bool> {
        require!(self.shape == other.shape, "a {} is in flight in place of a {}", other.shape, self.shape);
        let mut changed = self.facts.meet(&other.facts) | (other.partial && !self.partial);
        self.partial |= other.partial;
        match (&mut self.source, &other.source) {
            (Source::Exfill(ours), Source::Exfill(theirs)) => {
                for extent in theirs {
                    if !ours.contains(extent) {
                        ours.push(*extent);
                        changed = true;
                    }
                }
            }
            (ours, theirs) => {
                require!(ours == theirs, "different kinds of op are in flight");
            }
        }
        Ok(changed)
    }

    fn make_partial(&mut self) -> bool {
        self.facts = Facts::default();
        !std::mem::replace(&mut self.partial, true)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Flight {
    /// What drops in this op phase, in the next, and so on, each in the order of dropping.
    due: VecDeque<Vec<Pending>>,
    tagged: BTreeMap<u8, Pending>,
}

impl Flight {
    /// Takes one op phase's results with their latencies, in the order of ties. They drop before the older
    /// results that are due with them, whose latencies are longer.
    pub fn issue(&mut self, results: impl DoubleEndedIterator<Item = (u32, Pending)>) {
        for (latency, result) in results.rev() {
            let latency = latency.max(1) as usize;
            self.due.resize_with(self.due.len().max(latency), Vec::new);
            self.due[latency - 1].insert(0, result);
        }
    }

    /// Ends an op phase.
    pub fn land(&mut self) -> Vec<Pending> {
        self.due.pop_front().unwrap_or_default()
    }

    pub fn hold(&mut self, tag: Tag, load: Pending) -> Proof {
        require!(self.tagged.insert(tag.0, load).is_none(), "another load waits with tag {}", tag.0);
        Ok(())
    }

    pub fn release(&mut self, tag: Tag) -> Proof<Pending> {
        self.tagged.remove(&tag.0).ok_or_else(|| format!("no earlier load waits with tag {}", tag.0))
    }

    pub fn all(&self) -> impl Iterator<Item = &Pending> {
        self.due.iter().flatten().chain(self.tagged.values())
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Pending> {
        self.due.iter_mut().flatten().chain(self.tagged.values_mut())
    }

    /// Each result, with the number of op phases that must end before it is on the belt.
    pub fn timed(&self) -> impl Iterator<Item = (usize, &Pending)> {
        self.due
            .iter()
            .zip(1..)
            .flat_map(|(results, phases)| results.iter().map(move |result| (phases, result)))
    }

    pub fn stations(&self) -> usize {
        self.all().filter(|result| result.source != Source::Computation).count()
    }

    pub fn meet(&mut self, other: &Self) -> Proof<bool> {
        require!(self.tagged.keys().eq(other.tagged.keys()), "different tagged loads wait");
        let mut changed = false;
        for (ours, theirs) in self.tagged.values_mut().zip(other.tagged.values()) {
            changed |= ours.meet(theirs)?;
        }
        self.due.resize_with(self.due.len().max(other.due.len()), Vec::new);
        for (phase, ours) in self.due.iter_mut().enumerate() {
            let theirs = other.due.get(phase).map_or(&[][..], Vec::as_slice);
            let shared = ours.len().min(theirs.len());
            for (ours, theirs) in ours.iter_mut().zip(theirs) {
                changed |= ours.meet(theirs)?;
            }
            changed |= theirs.len() > shared;
            ours.extend_from_slice(&theirs[shared..]);
            for result in &mut ours[shared..] {
                changed |= result.make_partial();
            }
        }
        Ok(changed)
    }
}
