//! Vector constants, and the ops that move lanes.

use millsim_members::Opcode;
use millsim_module::{self as mill, Access, Operation, Type};

use super::data;
use super::function::Selector;
use crate::ir::{Constant, ConstantId, TypeId, Value};

impl Selector<'_> {
    /// A constant that no op makes, such as a vector whose lanes differ.
    pub(super) fn loaded_constant(&mut self, mut constant: ConstantId, ty: Type) -> mill::Value {
        if self.bits(Value::Constant(constant)) == 1 {
            let lanes = data::members(self.context, constant);
            let truths: Vec<u32> =
                lanes.iter().map(|&lane| self.context.constants.unsigned(lane).unwrap_or(0) as u32).collect();
            constant = self.numbers(&truths, ty);
        }
        let Some(data) = data::lay_out(self.context, self.output, constant, true, 16) else {
            return self.builder.value(Operation::Unsupported("this vector constant".into()), ty);
        };
        let symbol = self.output.pooled(data);
        let address = self.builder.value(Operation::Symbol { symbol, offset: 0 }, Type::Pointer);
        self.builder.load(ty, address.into(), Access::Plain)
    }

    /// A constant vector of the width of `ty`.
    fn numbers(&mut self, numbers: &[u32], ty: Type) -> ConstantId {
        let (types, constants) = (&mut self.context.types, &mut self.context.constants);
        let element: TypeId = types.integer(ty.width().bits());
        let lanes = numbers.iter().map(|&number| constants.integer(types, element, number.into())).collect();
        constants.intern(types.vector(element, numbers.len() as u32), Constant::Members(lanes))
    }

    /// An index past the end gives poison, which must not become a NaR.
    fn lane_index(&mut self, vector: Value, index: Value) -> mill::Value {
        let (lanes, count) = (self.context.types.lanes(self.type_of(vector)).unwrap_or(1), self.count(index));
        if index.constant().is_some() {
            count
        } else {
            self.builder.with_constant(Opcode::And, count, (lanes - 1).into())
        }
    }

    pub(super) fn extract(&mut self, vector: Value, index: Value) -> mill::Value {
        let (operand, index) = (self.value(vector), self.lane_index(vector, index));
        self.builder.binary(Opcode::Extract, operand, index)
    }

    pub(super) fn inject(&mut self, args: &[Value], result: Value) -> mill::Value {
        if let (Some(0), Some(result)) = (self.uniform(args[2]), result.local()) {
            self.first_lanes.insert(result, args[1]);
        }
        let ty = self.held_as(result);
        let operands = [
            self.value_as(args[0], ty),
            self.lane_index(args[0], args[2]),
            self.value_as(args[1], ty.width().into()),
        ];
        self.builder.compute(Opcode::Inject, None, &operands, None)[0]
    }

    pub(super) fn shuffle(&mut self, args: &[Value], mask: &[u32], ty: Type) -> mill::Value {
        let first_lane = args[0].local().and_then(|vector| self.first_lanes.get(&vector).copied());
        if let Some(scalar) = first_lane.filter(|_| mask.iter().all(|&lane| lane == 0)) {
            let scalar = self.value_as(scalar, ty.width().into());
            return self.builder.convert(Opcode::Splat, scalar, ty);
        }
        let lanes = mask.len() as u32;
        let sides: Vec<u32> = mask.iter().map(|lane| lane / lanes).collect();
        let indices: Vec<u32> = mask.iter().map(|lane| lane % lanes).collect();
        let arranged = |selector: &mut Self, side: u32| {
            let source = selector.value_as(args[side as usize], ty);
            let stays = |lane: usize| sides[lane] != side || indices[lane] as usize == lane;
            if (0..mask.len()).all(stays) || selector.uniform(args[side as usize]).is_some() {
                return source;
            }
            let indices = Value::Constant(selector.numbers(&indices, ty));
            let indices = selector.value(indices);
            selector.builder.binary(Opcode::Shuffle, source, indices)
        };
        if sides.iter().all(|&side| side == sides[0]) {
            return arranged(self, sides[0]);
        }
        let (first, second) = (arranged(self, 0), arranged(self, 1));
        let from_second = Value::Constant(self.numbers(&sides, ty));
        let from_second = self.value(from_second);
        self.builder.pick(from_second, second, first)
    }
}
