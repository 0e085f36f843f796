//! What the rewrite families know of the ops so far, and how they add more. Equal ops within a block are shared.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use millsim_members::Opcode;
use millsim_members::program::Place;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Block, Function, Inst, Operation, Terminator, Type, Value};

/// What an op with one result can give way to.
pub(super) enum Rewrite {
    Value(Value),
    Op(Operation),
}

impl Rewrite {
    pub fn compute(opcode: Opcode, operands: &[Value]) -> Self {
        Self::Op(Operation::Compute { opcode, condition: None, operands: operands.into() })
    }
}

pub(super) struct Rewriter<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub place: Option<Place>,
    replacements: SecondaryMap<Value, Option<Value>>,
    /// Where each op with one result stands.
    definitions: SecondaryMap<Value, Option<(Block, u32)>>,
    /// The index of each op without effects in the current block, by its hash. Of two that collide, the
    /// second is not shared.
    available: FxHashMap<u64, usize>,
    /// Values whose every lane is 0, 1 or a NaR.
    pub booleans: SecondaryMap<Value, bool>,
    /// How often each value is read other than as part of an address.
    pub plain_uses: SecondaryMap<Value, u32>,
}

impl<'a> Rewriter<'a> {
    /// `plain_uses` is as the field says.
    pub fn new(function: &'a mut Function, plain_uses: SecondaryMap<Value, u32>) -> Self {
        Self {
            plain_uses,
            block: Block::ENTRY,
            place: None,
            replacements: SecondaryMap::new(),
            definitions: function.value_table(),
            available: FxHashMap::default(),
            booleans: function.value_table(),
            function,
        }
    }

    /// Empties a block, to be filled again with what becomes of its ops.
    pub fn start(&mut self, block: Block) -> (Vec<Inst>, Terminator) {
        let data = &mut self.function.blocks[block];
        let room = Vec::with_capacity(data.insts.len());
        self.block = block;
        // Clearing takes as long as the table is large, so one long block must not leave it so.
        self.available.clear();
        self.available.shrink_to(256.max(data.insts.len()));
        (std::mem::replace(&mut data.insts, room), std::mem::take(&mut data.terminator))
    }

    /// What stands for `value` now.
    pub fn current(&self, value: Value) -> Value {
        self.replacements[value].unwrap_or(value)
    }

    pub fn emit(&mut self, inst: Inst) {
        let index = self.function.blocks[self.block].insts.len();
        let depends_on_when = matches!(inst.operation, Operation::Load { .. } | Operation::Read(_));
        if !inst.operation.has_effect() && !depends_on_when {
            let ty = self.ty(inst.results[0]);
            let first = *self.available.entry(FxBuildHasher.hash_one((&inst.operation, ty))).or_insert(index);
            if let Some(earlier) = self.function.blocks[self.block].insts.get(first)
                && earlier.operation == inst.operation
                && self.ty(earlier.results[0]) == ty
            {
                let earlier = earlier.results.clone();
                return inst.results.into_iter().zip(earlier).for_each(|(old, new)| self.replace(old, new));
            }
        }
        if let [result] = inst.results[..] {
            self.definitions[result] = Some((self.block, index as u32));
        }
        if let Some(boolean) = self.boolean_result(&inst) {
            self.booleans[boolean] = true;
        }
        self.function.blocks[self.block].insts.push(inst);
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = Some(new);
        self.plain_uses[new] = self.plain_uses[new].saturating_add(self.plain_uses[old]);
    }

    /// Puts a new op before the one being rewritten.
    pub fn push(&mut self, operation: Operation, ty: Type) -> Value {
        let value = self.function.add_value(ty);
        self.emit(Inst { operation, results: [value][..].into(), place: self.place });
        self.current(value)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// The op whose only result is `value`, and its block.
    pub fn definition(&self, value: Value) -> Option<(&Operation, Block)> {
        let (block, index) = self.definitions[value]?;
        Some((&self.function.blocks[block].insts[index as usize].operation, block))
    }

    pub fn computation(&self, value: Value) -> Option<(Opcode, &[Value])> {
        match self.definition(value)?.0 {
            Operation::Compute { opcode, operands, .. } => Some((*opcode, operands)),
            _ => None,
        }
    }

    /// The bits in every lane of `value`, if they are known.
    pub fn constant(&self, value: Value) -> Option<u128> {
        if let Operation::Con(bits) = self.definition(value)?.0 { Some(*bits) } else { None }
    }

    pub fn is_none(&self, value: Value) -> bool {
        matches!(self.definition(value), Some((Operation::None, _)))
    }

    /// The result, if there is one, whose every lane is 0, 1 or a NaR.
    fn boolean_result(&self, inst: &Inst) -> Option<Value> {
        use Opcode::*;
        let is_boolean = |value: &Value| self.booleans[*value];
        let holds = match &inst.operation {
            Operation::Con(bits) => *bits <= 1,
            Operation::Pick { chosen, otherwise, .. } => {
                is_boolean(chosen) && otherwise.iter().all(is_boolean)
            }
            Operation::Compute { condition: Some(_), .. } => true,
            Operation::Compute { opcode, operands, .. } => match opcode {
                Eql | Neq | Lsss | Lssu | Leqs | Lequ | Gtrs | Gtru | Geqs | Gequ => true,
                Eqlf | Neqf | Lssf | Leqf | Nlssf | Nleqf | Ordf | Unordf | Isnone | Isnar | Any | All => {
                    true
                }
                And => operands.iter().any(is_boolean),
                Or | Xor | Widens | Widenu | Narrow => operands.iter().all(is_boolean),
                _ => false,
            },
            _ => false,
        };
        inst.results.last().copied().filter(|_| holds)
    }
}
