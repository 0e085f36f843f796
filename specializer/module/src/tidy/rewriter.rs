//! One walk in reverse postorder that offers each op to the rewrite families, and shares equal ops within
//! a block. Operands are rewritten before their users, so a family sees them in their final form.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use millsim_members::Opcode;
use millsim_members::bundle::List;
use millsim_members::program::Place;
use rustc_hash::FxHashMap;

use super::{addresses, branches, fold, identities, powers, predicates};
use crate::cfg::Cfg;
use crate::{Block, Function, Inst, Operation, Type, Value};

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

/// The edges into a block that the walk has passed, and that can still be taken.
#[derive(Clone, Default)]
enum Arrivals {
    #[default]
    None,
    One(List<Value>),
    Several,
}

pub(super) struct Rewriter<'a> {
    function: &'a mut Function,
    pub block: Block,
    place: Option<Place>,
    replacements: SecondaryMap<Value, Option<Value>>,
    /// Where each op with one result stands.
    definitions: SecondaryMap<Value, Option<(Block, u32)>>,
    /// The index of each op without effects in the current block.
    available: FxHashMap<(Operation, Type), usize>,
    /// Values whose every lane is 0, 1 or a NaR.
    pub booleans: SecondaryMap<Value, bool>,
    /// How often each value is read other than as part of an address.
    pub plain_uses: SecondaryMap<Value, u32>,
    pub changed: bool,
}

pub(super) fn run(function: &mut Function, cfg: &Cfg) -> bool {
    let count = function.values.len();
    let mut rewriter = Rewriter {
        plain_uses: addresses::plain_uses(function),
        function,
        block: Block::ENTRY,
        place: None,
        replacements: SecondaryMap::with_capacity(count),
        definitions: SecondaryMap::with_capacity(count),
        available: FxHashMap::default(),
        booleans: SecondaryMap::with_capacity(count),
        changed: false,
    };
    // Following only the edges that remain lets one walk settle a whole chain of constant branches.
    let mut arrivals: SecondaryMap<Block, Arrivals> = SecondaryMap::new();
    arrivals[Block::ENTRY] = Arrivals::Several;
    for &block in &cfg.order {
        let heads_loop = cfg.heads_loop(block);
        match std::mem::take(&mut arrivals[block]) {
            Arrivals::None if !heads_loop => continue,
            Arrivals::One(arguments) if !heads_loop => {
                for (position, argument) in arguments.into_iter().enumerate() {
                    rewriter.replace(rewriter.function.blocks[block].parameters[position], argument);
                }
            }
            _ => {}
        }
        rewriter.rewrite_block(block);
        rewriter.function.blocks[block].terminator.each_edge(|edge| {
            arrivals[edge.target] = match arrivals[edge.target] {
                Arrivals::None => Arrivals::One(edge.arguments.clone()),
                _ => Arrivals::Several,
            };
        });
    }
    rewriter.changed
}

impl Rewriter<'_> {
    fn rewrite_block(&mut self, block: Block) {
        let data = &mut self.function.blocks[block];
        let room = Vec::with_capacity(data.insts.len());
        let (insts, mut terminator) =
            (std::mem::replace(&mut data.insts, room), std::mem::take(&mut data.terminator));
        self.block = block;
        self.available = FxHashMap::with_capacity_and_hasher(insts.len(), Default::default());
        for inst in insts {
            self.rewrite_inst(inst);
        }
        terminator.each_operand_mut(|value| *value = self.replacements[*value].unwrap_or(*value));
        self.changed |= predicates::in_terminator(self, &mut terminator);
        self.changed |= branches::settle(self, &mut terminator);
        self.function.blocks[block].terminator = terminator;
    }

    fn rewrite_inst(&mut self, mut inst: Inst) {
        /// One rewrite may open the way to another, as turning the operands round does.
        const STEPS: usize = 4;
        self.place = inst.place;
        inst.operation.each_operand_mut(|value| *value = self.replacements[*value].unwrap_or(*value));
        self.changed |= predicates::in_operation(self, &mut inst.operation);
        self.changed |= addresses::absorb(self, &mut inst.operation);
        if let Some(constants) = fold::results(self, &inst) {
            self.changed = true;
            for (operation, result) in constants.into_iter().zip(inst.results) {
                self.emit(Inst { operation, results: [result][..].into(), place: inst.place });
            }
            return;
        }
        for _ in 0..STEPS {
            let &[result] = &inst.results[..] else { break };
            let (operation, ty) = (&inst.operation, self.ty(result));
            let rewrite = identities::apply(self, operation, ty)
                .or_else(|| addresses::simplify_lea(self, operation))
                .or_else(|| powers::apply(self, operation, ty));
            match rewrite {
                None => break,
                Some(Rewrite::Value(value)) => return self.replace(result, value),
                Some(Rewrite::Op(operation)) => (inst.operation, self.changed) = (operation, true),
            }
        }
        self.emit(inst);
    }

    fn emit(&mut self, inst: Inst) {
        let index = self.function.blocks[self.block].insts.len();
        let depends_on_when = matches!(inst.operation, Operation::Load { .. } | Operation::Read(_));
        if !inst.operation.has_effect() && !depends_on_when {
            match self.available.entry((inst.operation.clone(), self.function.ty(inst.results[0]))) {
                Entry::Vacant(vacant) => _ = vacant.insert(index),
                Entry::Occupied(earlier) => {
                    let earlier = self.function.blocks[self.block].insts[*earlier.get()].results.clone();
                    return inst
                        .results
                        .into_iter()
                        .zip(earlier)
                        .for_each(|(old, new)| self.replace(old, new));
                }
            }
        }
        if let [result] = inst.results[..] {
            self.definitions[result] = Some((self.block, index as u32));
        }
        if let Some(boolean) = predicates::boolean_result(self, &inst) {
            self.booleans[boolean] = true;
        }
        self.function.blocks[self.block].insts.push(inst);
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = Some(new);
        self.plain_uses[new] = self.plain_uses[new].saturating_add(self.plain_uses[old]);
        self.changed = true;
    }

    /// Puts a new op before the one being rewritten.
    pub fn push(&mut self, operation: Operation, ty: Type) -> Value {
        let value = self.function.add_value(ty);
        self.emit(Inst { operation, results: [value][..].into(), place: self.place });
        self.replacements[value].unwrap_or(value)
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
}
