//! Sets of slots, and how a member file says which slots have a unit.

use serde::{Deserialize, Serialize};

use crate::Slot;

/// Some slots of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotSet(u32);

impl SlotSet {
    /// The most slots of one kind that a member can have.
    pub const CAPACITY: u32 = 32;

    #[inline]
    pub fn first(count: u32) -> Self {
        Self(((1u64 << count.min(Self::CAPACITY)) - 1) as u32)
    }

    /// The slots of a gang.
    #[inline]
    pub fn gang(start: Slot, length: u32) -> Self {
        Self(Self::first(length).0.unbounded_shl(start.0.into()))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains(self, slot: Slot) -> bool {
        self.0.unbounded_shr(slot.0.into()) & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Lowest first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Slot> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let lowest = (bits != 0).then(|| Slot(bits.trailing_zeros() as u8));
            bits &= bits.wrapping_sub(1);
            lowest
        })
    }
}

/// The slots that have a unit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Population {
    /// The first so many, or all if there are fewer. So a slot count can be changed alone.
    First(u32),
    Listed(Vec<u8>),
}

impl Population {
    #[inline]
    pub fn slots(&self) -> SlotSet {
        match self {
            Self::First(count) => SlotSet::first(*count),
            Self::Listed(slots) => {
                slots.iter().fold(SlotSet::default(), |set, &slot| set.union(SlotSet::gang(Slot(slot), 1)))
            }
        }
    }
}
