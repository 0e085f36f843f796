//! Appends ops to a function, working out their result types.

use millsim_members::bundle::List;
use millsim_members::program::Place;
use millsim_members::{Condition, Opcode};
use smallvec::SmallVec;

use crate::types::result_types;
use crate::{Access, Address, Block, Callee, Function, Inst, Operation, Symbol, Terminator, Type, Value};

pub type Values = SmallVec<[Value; 2]>;

/// It never fails: an op with the wrong operands gets the first one's type, and the verifier reports it.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    /// Where ops are appended.
    pub block: Block,
    /// The source line that they get.
    pub place: Option<Place>,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, block: Block) -> Self {
        Self { function, block, place: None }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Appends an op that defines values which already exist.
    pub fn define(&mut self, operation: Operation, results: Values) {
        self.function.blocks[self.block].insts.push(Inst { operation, results, place: self.place });
    }

    pub fn push(&mut self, operation: Operation, types: &[Type]) -> Values {
        let results: Values = types.iter().map(|&ty| self.function.add_value(ty)).collect();
        self.define(operation, results.clone());
        results
    }

    /// Appends an op with one result.
    pub fn value(&mut self, operation: Operation, ty: impl Into<Type>) -> Value {
        self.push(operation, &[ty.into()])[0]
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        (block.terminator, block.place) = (terminator, self.place);
    }

    /// The low bytes of `bits`, in every lane.
    pub fn con(&mut self, ty: impl Into<Type>, bits: u128) -> Value {
        let ty = ty.into();
        self.value(Operation::Con(bits & ty.width().mask()), ty)
    }

    /// Any computation, with all its results. `made` is the result's type, for an op that encodes it.
    pub fn compute(
        &mut self,
        opcode: Opcode,
        condition: Option<Condition>,
        operands: &[Value],
        made: Option<Type>,
    ) -> Values {
        let types: SmallVec<[Type; 3]> = operands.iter().map(|&value| self.ty(value)).collect();
        let results = result_types(opcode, condition, &types, made)
            .unwrap_or_else(|_| [made.or(types.first().copied()).unwrap_or(Type::D); 2].into());
        self.push(Operation::Compute { opcode, condition, operands: operands.into() }, &results)
    }

    pub fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.compute(opcode, None, &[operand], None)[0]
    }

    pub fn binary(&mut self, opcode: Opcode, first: Value, second: Value) -> Value {
        self.compute(opcode, None, &[first, second], None)[0]
    }

    /// A two-operand op whose second operand is a constant of the first's type, or a scalar count.
    pub fn with_constant(&mut self, opcode: Opcode, first: Value, bits: u128) -> Value {
        let counts = opcode.row().compute.is_some_and(|row| row.signature.counts());
        let second = self.con(if counts && bits < 256 { Type::B } else { self.ty(first) }, bits);
        self.binary(opcode, first, second)
    }

    /// An op that makes a shape: `widens`, `narrow`, `splat`, a conversion and the like.
    pub fn convert(&mut self, opcode: Opcode, operand: Value, to: impl Into<Type>) -> Value {
        self.compute(opcode, None, &[operand], Some(to.into()))[0]
    }

    /// Zero-extends or narrows a scalar, with no op if it has the width already.
    pub fn resize(&mut self, operand: Value, to: impl Into<Type>) -> Value {
        let to = to.into();
        match self.ty(operand).width().cmp(&to.width()) {
            std::cmp::Ordering::Less => self.convert(Opcode::Widenu, operand, to),
            std::cmp::Ordering::Equal => operand,
            std::cmp::Ordering::Greater => self.convert(Opcode::Narrow, operand, to),
        }
    }

    pub fn pick(&mut self, selector: Value, chosen: Value, otherwise: Value) -> Value {
        self.value(Operation::Pick { selector, chosen, otherwise: Some(otherwise) }, self.ty(chosen))
    }

    pub fn lea(&mut self, address: Address) -> Value {
        self.value(Operation::Lea(address), Type::Pointer)
    }

    pub fn load(&mut self, ty: impl Into<Type>, address: Address, access: Access) -> Value {
        self.value(Operation::Load { address, access }, ty)
    }

    pub fn store(&mut self, address: Address, value: Value, access: Access) {
        self.push(Operation::Store { guard: None, address, value, access }, &[]);
    }

    /// A direct call with no guard and no window.
    pub fn call(&mut self, callee: Symbol, arguments: &[Value], results: &[Type]) -> Values {
        let arguments = List::from(arguments);
        self.push(
            Operation::Call { guard: None, callee: Callee::Direct(callee), arguments, window: None },
            results,
        )
    }
}
