//! How many adjacent slots an op takes.

use crate::bundle::{Deferral, Returns, Target};
use crate::{Member, Op, Width};

/// The length of the op's gang. It does not depend on belt positions, offsets or where labels are.
/// It may be more than the member has: see [`Member::gang_starts`].
pub fn slots_needed<V, L>(op: &Op<V, L>, member: &Member) -> u32 {
    let morsel_bits = member.morsel_bits();
    let slot_bits = Member::SLOT_CONSTANT_BITS + Member::SLOT_MORSELS * morsel_bits;
    let number = |bits: u128| match significant_bits(bits) {
        length if length <= slot_bits => 1,
        length => length.div_ceil(slot_bits),
    };
    let shapes = |count: usize| count as u32 * shape_morsels(member);
    let (has_offset, other_morsels) = match op {
        Op::Compute { computation, .. } => return computation.slots(),
        &Op::Con(width, bits) => return number(complemented(width, bits).1),
        &Op::Rescue(mask) => return number(mask.into()),
        Op::Load { deferral, .. } => (true, u32::from(matches!(deferral, Deferral::Tagged(_)))),
        Op::Store { .. } => (true, 0),
        Op::Retire(list) => (false, shapes(list.len())),
        Op::Call { target, returns: Returns::Guarded(_, list), .. } => {
            (matches!(target, Target::Direct(_)), shapes(list.len()))
        }
        Op::Call { target, .. }
        | Op::Br { target, .. }
        | Op::Inner { target, .. }
        | Op::Leave { target, .. } => (matches!(target, Target::Direct(_)), 0),
        Op::Retn { .. } => (false, 0),
        _ => return 1,
    };
    let mut morsels = other_morsels;
    op.each_operand(|_| morsels += 1);
    if morsels <= Member::SLOT_MORSELS {
        return 1;
    }
    let full_slot = Member::SLOT_MORSELS + Member::SLOT_CONSTANT_BITS / morsel_bits;
    let first_slot = if has_offset { Member::SLOT_MORSELS } else { full_slot };
    1 + morsels.saturating_sub(first_slot).div_ceil(full_slot)
}

/// The morsels that name one of the member's shapes in a list.
pub(super) fn shape_morsels(member: &Member) -> u32 {
    significant_bits(member.shapes().count() as u128 - 1).div_ceil(member.morsel_bits())
}

pub(super) fn significant_bits(number: u128) -> u32 {
    u128::BITS - number.leading_zeros()
}

/// Whether a constant is stored complemented, and what is stored.
pub(super) fn complemented(width: Width, bits: u128) -> (bool, u128) {
    if bits & width.sign_bit() == 0 { (false, bits) } else { (true, bits ^ width.mask()) }
}
