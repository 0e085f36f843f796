//! Moves the arithmetic of an address into its base, index, scale and offset, where it is free.
//!
//! An op is absorbed when that lets it go: if something else still reads its result, absorbing it would
//! only keep its operands on the belt as well. A plain `add` never becomes a base and an index, because an
//! address promises to stay within its base's object.

use cranelift_entity::SecondaryMap;
use millsim_members::{Opcode, Width};

use super::rewriter::{Rewrite, Rewriter};
use crate::{Address, Function, Operation, Type, Value};

/// Bounds the time spent on one address.
const STEPS: u32 = 4;

/// How often each value is read other than as a base or an index.
pub(super) fn plain_uses(function: &Function) -> SecondaryMap<Value, u32> {
    let mut uses = function.value_table::<u32>();
    for block in function.blocks.values() {
        for inst in &block.insts {
            match inst.operation {
                Operation::Lea(_) | Operation::Load { .. } => {}
                Operation::Store { guard, value, .. } => {
                    uses[value] += 1;
                    guard.inspect(|guard| uses[guard.predicate] += 1);
                }
                _ => inst.operation.each_operand(|&value| uses[value] += 1),
            }
        }
        block.terminator.each_operand(|&value| uses[value] += 1);
    }
    uses
}

pub(super) fn absorb(rewriter: &mut Rewriter, operation: &mut Operation) {
    let is_lea = matches!(operation, Operation::Lea(_));
    let (Operation::Lea(address) | Operation::Load { address, .. } | Operation::Store { address, .. }) =
        operation
    else {
        return;
    };
    for step in 0..STEPS {
        // After the first step, one plain use of the index is the op that has just been absorbed.
        let Some(better) = through_index(rewriter, *address, step.min(1)) else { break };
        *address = better;
    }
    *address = through_lea(rewriter, *address).unwrap_or(*address);
    if !is_lea || address.index.is_some() {
        *address = through_symbol(rewriter, *address).unwrap_or(*address);
    }
}

fn displaced(address: Address, distance: i64) -> Option<Address> {
    Some(Address { offset: distance.wrapping_add(address.offset.into()).try_into().ok()?, ..address })
}

fn through_index(rewriter: &Rewriter, address: Address, allowed_uses: u32) -> Option<Address> {
    let (index, scale) = address.index?;
    let scaled = |bits: u128| (bits as i64).wrapping_mul(scale.bytes().into());
    let with = |index, scale| Address { index: Some((index, scale)), ..address };
    if let Some(bits) = rewriter.constant(index) {
        return displaced(Address { index: None, ..address }, scaled(bits));
    }
    // Narrower arithmetic wraps sooner than an address does.
    let wraps_alike = rewriter.ty(index).width() >= Width::D;
    match rewriter.computation(index).filter(|_| rewriter.plain_uses[index] <= allowed_uses)? {
        (Opcode::Widenu, &[narrow]) => Some(with(narrow, scale)),
        (Opcode::Shiftl, &[inner, count]) if wraps_alike => {
            let count = rewriter.constant(count).filter(|&count| count <= 4)?;
            Some(with(inner, Width::from_bytes(scale.bytes() << count)?))
        }
        (Opcode::Add, &[inner, term]) if wraps_alike => {
            displaced(with(inner, scale), scaled(rewriter.constant(term)?))
        }
        _ => None,
    }
}

fn through_lea(rewriter: &Rewriter, address: Address) -> Option<Address> {
    let (&Operation::Lea(inner), block) = rewriter.definition(address.base)? else { return None };
    // Across blocks, which may be into a loop, a base and an index would stay alive in place of their sum.
    let index_fits = inner.index.is_none() || (address.index.is_none() && block == rewriter.block);
    let joined = Address { index: inner.index.or(address.index), ..inner };
    // Waiting for a sum that is made just before costs more than keeping its base for that long.
    let is_near = inner.index.is_none() && block == rewriter.block;
    displaced(joined, address.offset.into())
        .filter(|_| index_fits && (is_near || rewriter.plain_uses[address.base] == 0))
}

/// All accesses to one object then share one base.
fn through_symbol(rewriter: &mut Rewriter, address: Address) -> Option<Address> {
    let (&Operation::Symbol { symbol, offset }, _) = rewriter.definition(address.base)? else { return None };
    let moved =
        displaced(address, offset).filter(|_| offset != 0 && rewriter.plain_uses[address.base] == 0)?;
    Some(Address { base: rewriter.push(Operation::Symbol { symbol, offset: 0 }, Type::Pointer), ..moved })
}

/// A `lea` that adds nothing, or only a constant to a symbol.
pub(super) fn simplify_lea(rewriter: &Rewriter, operation: &Operation) -> Option<Rewrite> {
    let Operation::Lea(address @ Address { base, index: None, offset }) = *operation else { return None };
    if offset == 0 {
        return Some(Rewrite::Value(base));
    }
    let (&Operation::Symbol { symbol, offset }, _) = rewriter.definition(base)? else { return None };
    Some(Rewrite::Op(Operation::Symbol { symbol, offset: displaced(address, offset)?.offset.into() }))
}
