//! What is known of a frame when its code is translated: all but the bits.

use millsim_members::{Nar, Origin, Shape};

/// A place for one operand, or one waiting load, in a [frame](super::frames).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u8);

/// No frame has more slots than a [`SlotSet`] has bits.
pub type SlotSet = u128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// It has no NaR, and the slot's tag means nothing.
    Plain(Slot),
    /// The slot's tag says whether it has a NaR.
    Tagged(Slot),
    /// These bits are in every lane.
    Constant(u64),
    /// This NaR is in every lane.
    Nar(Nar),
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Held {
    pub shape: Shape,
    pub place: Place,
}

/// How a load is translated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trust {
    /// All its bytes lie in an open range, from its issue to its retire. Otherwise the stepper would have it.
    Sure,
    /// It may be denied, or have a NaR for an address.
    Wary,
    /// Its address is this NaR, so it only holds a station. Its slot means nothing.
    Void(Nar),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Load {
    pub shape: Shape,
    pub slot: Slot,
    pub trust: Trust,
    /// `None` if it is in the slot, so that a prologue's loads and its kernel's look alike.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coming {
    Result(Held),
    /// Like a load, it holds a station.
    Exfill(Held),
    Load(Load),
}

/// A *wait* counts instructions from the one that issued last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InFlight {
    pub wait: u8,
    pub latency: u8,
    pub coming: Coming,
}

/// A spill that fills do not see yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spill {
    pub wait: u8,
    pub offset: u32,
    pub value: Held,
}

/// What a pass through an EBB has shown, when it branches back to the EBB's entry. Until control leaves, it goes
/// on being true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Round {
    /// The instruction that branches. The exit is predicted with full confidence, and a fetch of the lines up to there
    /// would change nothing.
    pub instruction: u32,
    /// Parts of the scratchpad that hold operands of these shapes, with no NaR.
    pub cells: Vec<(u32, Shape)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// The filled positions, oldest first.
    pub belt: Vec<Held>,
    /// In the order of their drops.
    pub flights: Vec<InFlight>,
    /// Oldest first.
    pub spills: Vec<Spill>,
    /// The size of the scratchpad.
    pub pad: u32,
    /// At an EBB's entry, whether a store of the last instruction may delay a load that retires in the first.
    pub follows_stores: bool,
    pub round: Option<Round>,
}

impl Held {
    pub fn slot(self) -> Option<Slot> {
        match self.place {
            Place::Plain(slot) | Place::Tagged(slot) => Some(slot),
            Place::Constant(_) | Place::Nar(_) => None,
        }
    }
}

impl Context {
    pub fn of_belt(belt: Vec<Held>) -> Self {
        Self { belt, ..Self::default() }
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Held> {
        let results = self.flights.iter_mut().filter_map(|flight| match &mut flight.coming {
            Coming::Result(held) | Coming::Exfill(held) => Some(held),
            Coming::Load(_) => None,
        });
        self.belt.iter_mut().chain(results).chain(self.spills.iter_mut().map(|spill| &mut spill.value))
    }

    pub fn loads_mut(&mut self) -> impl Iterator<Item = &mut Load> {
        self.flights.iter_mut().filter_map(|flight| match &mut flight.coming {
            Coming::Load(load) => Some(load),
            _ => None,
        })
    }

    pub fn loads(&self) -> impl Iterator<Item = Load> {
        self.flights.iter().filter_map(|flight| match flight.coming {
            Coming::Load(load) => Some(load),
            _ => None,
        })
    }

    /// Whether a load retires in the next instruction.
    pub fn retires_next(&self) -> bool {
        self.flights.iter().any(|flight| flight.wait == 1 && matches!(flight.coming, Coming::Load(_)))
    }

    /// The retire stations in use.
    pub fn stations(&self) -> u32 {
        self.flights.iter().filter(|flight| !matches!(flight.coming, Coming::Result(_))).count() as u32
    }

    pub fn slots(&self) -> SlotSet {
        let flying = self.flights.iter().map(|flight| match flight.coming {
            Coming::Result(held) | Coming::Exfill(held) => held.slot(),
            Coming::Load(load) => Some(load.slot),
        });
        let resting = self.belt.iter().chain(self.spills.iter().map(|spill| &spill.value));
        resting.map(|held| held.slot()).chain(flying).flatten().fold(0, |slots, slot| slots | 1 << slot.0)
    }

    /// How many slots its usual layout takes: one for each operand in the order of [`Self::operands_mut`], and
    /// then one for each load.
    pub fn size(&self) -> usize {
        self.belt.len() + self.flights.len() + self.spills.len()
    }

    /// Puts a result among those in flight: the sooner, the shorter in latency and the earlier issued drop first.
    pub fn issue(&mut self, latency: u8, coming: Coming) {
        let wait = latency - 1;
        let place = self.flights.partition_point(|flight| (flight.wait, flight.latency) <= (wait, latency));
        self.flights.insert(place, InFlight { wait, latency, coming });
    }
}
