//! How a flow op's offset, morsels and numbers are spread over the slots of its gang.

use smallvec::SmallVec;

use super::bits::{Bits, Reader};
use super::formats::CONSTANT_SIZES;
use crate::Member;

/// What one flow slot has in the constant block and the morsel block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    /// An index into [`CONSTANT_SIZES`].
    pub size: u32,
    pub constant: u32,
    pub morsel_count: u32,
    /// The first morsel is lowest.
    pub morsels: u32,
}

/// How a payload's bits may be cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Grain {
    /// A constant holds whole morsels, and the rest of its bits are unused.
    #[default]
    Morsels,
    Bits,
}

impl Share {
    pub fn constant_bits(self) -> u32 {
        8 * CONSTANT_SIZES[self.size as usize]
    }

    fn usable_constant_bits(self, grain: Grain, morsel_bits: u32) -> u32 {
        let bits = self.constant_bits();
        if grain == Grain::Morsels { bits - bits % morsel_bits } else { bits }
    }
}

/// The smallest constant that has `bits`, as an index into [`CONSTANT_SIZES`], or else the largest.
pub(super) fn constant_size(bits: u32) -> u32 {
    CONSTANT_SIZES[..3].iter().take_while(|&&bytes| 8 * bytes < bits).count() as u32
}

/// Fills slots in order, each one's morsels before its constant. `offset` is the first slot's constant,
/// and how many bits it needs. The last slot gets the mix of morsels and constant that is shortest.
pub(super) fn spread(
    offset: Option<(u32, u32)>,
    payload: Bits,
    grain: Grain,
    morsel_bits: u32,
) -> SmallVec<[Share; 2]> {
    let mut payload = payload.into_reader();
    let mut shares = SmallVec::<[Share; 2]>::new();
    while shares.is_empty() || payload.remaining() > 0 {
        let left = payload.remaining();
        let offset = offset.filter(|_| shares.is_empty());
        let usable =
            |share: Share| if offset.is_some() { 0 } else { share.usable_constant_bits(grain, morsel_bits) };
        let with_size = |size| {
            let share = Share { size, ..Share::default() };
            Share { morsel_count: left.saturating_sub(usable(share)).div_ceil(morsel_bits), ..share }
        };
        let mut share = match offset {
            Some((constant, bits)) => Share { constant, ..with_size(constant_size(bits)) },
            None => (0..CONSTANT_SIZES.len() as u32)
                .map(with_size)
                .filter(|share| share.morsel_count <= Member::SLOT_MORSELS)
                .min_by_key(|share| share.constant_bits() + share.morsel_count * morsel_bits)
                .unwrap_or_else(|| with_size(constant_size(Member::SLOT_CONSTANT_BITS))),
        };
        share.morsel_count = share.morsel_count.min(Member::SLOT_MORSELS);
        share.morsels = payload.take(share.morsel_count * morsel_bits);
        share.constant |= payload.take(usable(share));
        shares.push(share);
    }
    shares
}

/// The payload that [`spread`] made these shares of.
pub(super) fn gather(shares: &[Share], has_offset: bool, grain: Grain, morsel_bits: u32) -> Reader {
    let mut payload = Bits::default();
    for (index, share) in shares.iter().enumerate() {
        payload.push(share.morsels, share.morsel_count * morsel_bits);
        if index > 0 || !has_offset {
            payload.push(share.constant, share.usable_constant_bits(grain, morsel_bits));
        }
    }
    payload.into_reader()
}
