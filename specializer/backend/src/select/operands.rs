//! Selects the cheapest way to give an op its operands: popular constants, immediates and address modes.

use millsim_members::bundle::{Address, Base, BaseRegister, List, Popular};
use millsim_members::data::Section;
use millsim_members::ops::Computation;
use millsim_members::program::Label;
use millsim_members::space::{Segment, Turf};
use millsim_members::{Condition, Op, Opcode, Shape, Width};
use millsim_module::{Symbol, Value};
use smallvec::smallvec;

use super::Selector;
use crate::graph::{Effect, GraphOp, Name, ValueInfo};

/// An address at a known offset from a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Anchor {
    pub register: BaseRegister,
    pub offset: i32,
}

impl From<Anchor> for Address<Value> {
    fn from(anchor: Anchor) -> Self {
        Self { base: Base::Register(anchor.register), index: None, offset: anchor.offset }
    }
}

/// Where a value of the module comes from in the graph.
#[derive(Clone, Copy, Default)]
pub(super) enum Source {
    #[default]
    Itself,
    Same(Value),
    Anchored(Anchor),
    /// Itself, with these bits in every lane.
    Splat(u128),
}

impl Selector<'_> {
    pub(super) fn constant(&mut self, shape: Shape, op: GraphOp) -> Value {
        let values = &mut self.graph.values;
        *self
            .constants
            .entry(op)
            .or_insert_with_key(|op| values.push(ValueInfo { shape, constant: Some(op.clone()) }))
    }

    /// Emulation has left only popular constants in vectors.
    pub(super) fn number(&mut self, shape: Shape, bits: u128) -> Value {
        let op = match shape.width().signed(bits) {
            0 => Op::Popular(Popular::Zero, shape),
            1 => Op::Popular(Popular::One, shape),
            -1 => Op::Popular(Popular::MinusOne, shape),
            _ => Op::Con(shape.width(), bits),
        };
        self.constant(shape, op)
    }

    /// The bits in each lane of a value of the module, if they are known.
    fn bits(&self, value: Value) -> Option<u128> {
        match self.sources[value] {
            Source::Splat(bits) => Some(bits),
            Source::Same(value) => match *self.graph.values[value].constant.as_ref()? {
                Op::Popular(Popular::Zero, _) => Some(0),
                Op::Popular(Popular::One, _) => Some(1),
                Op::Popular(Popular::MinusOne, shape) => Some(shape.width().mask()),
                Op::Con(_, bits) => Some(bits),
                _ => None,
            },
            Source::Itself | Source::Anchored(_) => None,
        }
    }

    pub(super) fn symbol(&mut self, symbol: Symbol, offset: i64, result: Value) -> Source {
        let placement = self.surroundings.placement;
        let Some(label) = placement.labels[symbol] else {
            return Source::Same(self.number(Shape::POINTER, (offset as u64).into()));
        };
        let source = match (label, i32::try_from(offset)) {
            (Label::Data(datum), Ok(_)) if placement.data[datum].section != Section::Constant => {
                let from_dp = self.surroundings.layout.addresses[datum] - Turf::FIRST.base(Segment::Data);
                let offset = i32::try_from(from_dp as i64 + offset).ok();
                offset.map(|offset| Source::Anchored(Anchor { register: BaseRegister::Dp, offset }))
            }
            (_, Ok(offset)) => Some(Source::Same(
                self.constant(Shape::POINTER, Op::ConAddress { label: Name::Global(label), offset }),
            )),
            (_, Err(_)) => None,
        };
        source.unwrap_or_else(|| {
            self.sources[result] = self.symbol(symbol, 0, result);
            let operands =
                smallvec![self.operand(result), self.number(Shape::POINTER, (offset as u64).into())];
            self.emit(
                Op::Compute { computation: Opcode::Add.into(), operands, immediate: None },
                &[result],
                Effect::Pure,
            );
            Source::Itself
        })
    }

    /// The value of the graph that stands for a value of the module on the belt.
    pub(super) fn operand(&mut self, value: Value) -> Value {
        match self.sources[value] {
            Source::Itself | Source::Splat(_) => value,
            Source::Same(other) => other,
            Source::Anchored(anchor) => self.anchored.get(&anchor).copied().unwrap_or_else(|| {
                let address = self.graph.values.push(ValueInfo { shape: Shape::POINTER, constant: None });
                self.emit(Op::Lea(anchor.into()), &[address], Effect::Pure);
                self.anchored.insert(anchor, address);
                address
            }),
        }
    }

    pub(super) fn address(&mut self, address: millsim_module::Address) -> Address<Value> {
        let index = address.index.map(|(index, scale)| (self.operand(index), scale));
        if let Source::Anchored(Anchor { register, offset }) = self.sources[address.base]
            && let Some(offset) = offset.checked_add(address.offset)
        {
            return Address { base: Base::Register(register), index, offset };
        }
        Address { base: Base::Belt(self.operand(address.base)), index, offset: address.offset }
    }

    pub(super) fn lea(&mut self, address: millsim_module::Address, result: Value) {
        let address = self.address(address);
        match (address.base, address.index) {
            (Base::Register(register), None) => {
                self.sources[result] = Source::Anchored(Anchor { register, offset: address.offset });
            }
            (Base::Belt(base), None) => self.add_offset(base, address.offset, result),
            (Base::Belt(base), Some((index, Width::B)))
                if address.offset == 0 && self.graph.values[index].shape == Shape::POINTER =>
            {
                self.add_pointers(base, index, result);
            }
            _ => self.emit(Op::Lea(address), &[result], Effect::Pure),
        }
    }

    fn emit_either(&mut self, op: GraphOp, alternative: GraphOp, result: Value) {
        self.emit(op, &[result], Effect::Pure);
        if let Some((_, inst)) = self.graph.insts.last_mut() {
            inst.alternative = Some(Box::new(alternative));
        }
    }

    /// A sum of two `d`s can be made on either side of the machine.
    fn add_pointers(&mut self, base: Value, index: Value, result: Value) {
        let add = Op::Compute {
            computation: Opcode::Add.into(),
            operands: smallvec![base, index],
            immediate: None,
        };
        let lea = Op::Lea(Address { base: Base::Belt(base), index: Some((index, Width::B)), offset: 0 });
        self.emit_either(add, lea, result);
    }

    fn add_offset(&mut self, base: Value, offset: i32, result: Value) {
        let lea = Op::Lea(Address { base: Base::Belt(base), index: None, offset });
        match self.immediate(offset.unsigned_abs().into()) {
            immediate @ Some(_) => {
                let computation = if offset < 0 { Opcode::Sub } else { Opcode::Add }.into();
                self.emit_either(
                    Op::Compute { computation, operands: smallvec![base], immediate },
                    lea,
                    result,
                );
            }
            // The exu form would need a flow slot too, for its `con`.
            None => self.emit(lea, &[result], Effect::Pure),
        }
    }

    fn immediate(&self, bits: u128) -> Option<u8> {
        (bits >> self.surroundings.member.morsel_bits() == 0).then_some(bits as u8)
    }

    pub(super) fn compute(
        &mut self,
        opcode: Opcode,
        condition: Option<Condition>,
        operands: &[Value],
        results: &[Value],
    ) {
        let shape = self.graph.values[results[0]].shape;
        let mut computation = Computation { opcode, shape: None, condition };
        computation.shape = computation.row().signature.makes_shape().then_some(shape);
        let mut operands = List::from_slice(operands);
        if let (Opcode::Splat, Some(bits)) = (opcode, self.bits(operands[0])) {
            self.sources[results[0]] = Source::Splat(bits);
        }
        if let (Some(mirrored), Some(_)) = (opcode.mirrored(), self.bits(operands[0])) {
            computation.opcode = mirrored;
            operands.swap(0, 1);
        }
        let mut second = operands.get(1).and_then(|&value| self.bits(value));
        if condition.is_none() && matches!(opcode, Opcode::Add | Opcode::Sub) {
            let addend = second.map(|bits| if opcode == Opcode::Add { bits } else { bits.wrapping_neg() });
            let addend = addend.map(|bits| shape.width().signed(bits & shape.width().mask()));
            match (shape == Shape::POINTER, addend.map(i32::try_from)) {
                (true, Some(Ok(offset))) => {
                    let base = self.operand(operands[0]);
                    return self.add_offset(base, offset, results[0]);
                }
                (true, None) if opcode == Opcode::Add => {
                    let operands = self.operands(&operands);
                    return self.add_pointers(operands[0], operands[1], results[0]);
                }
                (false, Some(Ok(offset))) if self.immediate(offset.unsigned_abs().into()).is_some() => {
                    computation.opcode = if offset < 0 { Opcode::Sub } else { Opcode::Add };
                    second = Some(offset.unsigned_abs().into());
                }
                _ => {}
            }
        }
        let immediate = second.filter(|_| opcode.takes_immediate()).and_then(|bits| self.immediate(bits));
        if immediate.is_some() {
            operands.remove(1);
        }
        let operands = self.operands(&operands);
        self.emit(Op::Compute { computation, operands, immediate }, results, Effect::Pure);
    }
}
