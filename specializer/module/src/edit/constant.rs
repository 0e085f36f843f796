//! A constant of any source type, and the operands or the bytes that carry it.

use millsim_members::{Opcode, Width};

use super::statics::significant;
use crate::interface::Piece;
use crate::symbols::Mutability;
use crate::{Access, Address, Builder, Definition, Module, Operation, Symbol, Type, Value};

const POINTER_BYTES: u32 = 8;

/// An object as it would lie in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constant {
    /// All of them. Where there is an address, they hold its distance from the symbol.
    pub bytes: Vec<u8>,
    /// By their offsets.
    pub addresses: Vec<(u32, Symbol)>,
}

/// One argument's worth of a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Lanes(Type, Vec<u128>),
    Address(Symbol, i64),
}

impl Constant {
    /// `None` if an address does not travel whole, in an operand of its own.
    pub(super) fn operands(&self, pieces: &[Piece]) -> Option<Vec<Operand>> {
        let limits = pieces.iter().skip(1).map(|next| next.offset).chain([self.bytes.len() as u32]);
        let operands: Vec<_> =
            pieces.iter().zip(limits).map(|(&piece, limit)| self.operand(piece, limit)).collect();
        let addresses = operands.iter().filter(|operand| matches!(operand, Operand::Address(..)));
        (addresses.count() == self.addresses.len()).then_some(operands)
    }

    fn operand(&self, Piece { ty, offset }: Piece, limit: u32) -> Operand {
        let (shape, lane_bytes) = (ty.shape(POINTER_BYTES), ty.width().bytes());
        let lane = |index: u32| {
            let start = offset + index * lane_bytes;
            let bytes =
                self.bytes.get(start as usize..limit.min(start + lane_bytes) as usize).unwrap_or_default();
            bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
        };
        match self.addresses.iter().find(|&&(at, _)| at == offset && ty.matches(Type::Pointer)) {
            Some(&(_, symbol)) => Operand::Address(symbol, lane(0) as i64),
            None => Operand::Lanes(ty, (0..shape.lanes()).map(lane).collect()),
        }
    }

    /// Writes it over zeros.
    pub(super) fn store(&self, builder: &mut Builder, base: Value, start: u32) {
        let (size, mut offset) = (self.bytes.len() as u32, 0);
        while offset < size {
            let next_address = self.addresses.iter().map(|&(at, _)| at).filter(|&at| at > offset).min();
            let width = widest(next_address.unwrap_or(size) - offset);
            let operand = self.operand(Piece { ty: width.into(), offset }, size);
            if operand != Operand::Lanes(width.into(), vec![0]) {
                let value = operand.make(builder);
                builder.store(at(base, start + offset), value, Access::Plain);
            }
            offset += width.bytes();
        }
    }
}

/// The widest scalar that every member has and that takes no more than so many bytes.
pub(super) fn widest(bytes: u32) -> Width {
    [Width::D, Width::W, Width::H].into_iter().find(|width| width.bytes() <= bytes).unwrap_or(Width::B)
}

pub(super) fn at(base: Value, offset: u32) -> Address {
    Address { offset: offset as i32, ..base.into() }
}

impl Operand {
    pub fn make(&self, builder: &mut Builder) -> Value {
        match *self {
            Self::Address(symbol, offset) => {
                builder.value(Operation::Symbol { symbol, offset }, Type::Pointer)
            }
            Self::Lanes(ty, ref lanes) => {
                let mut value = builder.con(ty, lanes[0]);
                for (index, &bits) in (0..).zip(lanes).filter(|&(_, &bits)| bits != lanes[0]) {
                    let operands = [value, builder.con(Type::B, index), builder.con(ty.width(), bits)];
                    value = builder.compute(Opcode::Inject, None, &operands, None)[0];
                }
                value
            }
        }
    }

    /// Whether the op gives this operand. Constant data counts by its content, as a string literal does in C.
    pub fn is_made_by(&self, operation: &Operation, module: &Module) -> bool {
        let literal = |symbol: Symbol| match &module.symbols[symbol] {
            entry if entry.linkage != crate::Linkage::Private => None,
            entry => match &entry.definition {
                Definition::Data(data)
                    if data.mutability == Mutability::Constant && data.relocations.is_empty() =>
                {
                    Some((data.size, significant(&data.bytes)))
                }
                _ => None,
            },
        };
        match (self, operation) {
            (Self::Lanes(_, lanes), Operation::Con(bits)) => lanes.iter().all(|lane| lane == bits),
            (&Self::Address(own, distance), &Operation::Symbol { symbol, offset }) => {
                distance == offset
                    && (own == symbol || literal(own).is_some_and(|own| Some(own) == literal(symbol)))
            }
            _ => false,
        }
    }
}
