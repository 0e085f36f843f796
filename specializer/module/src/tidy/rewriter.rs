//! One walk in reverse postorder that offers each op to the rewrite families, and shares equal ops within
//! a block. Operands are rewritten before their users, so a family sees them in their final form.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use millsim_members::Opcode;
use millsim_members::program::Place;
use rustc_hash::{FxBuildHasher, FxHashMap};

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
#[derive(Clone, Copy, Default)]
enum Arrivals {
    #[default]
    None,
    /// From this block, and so many edges into its terminator.
    One(Block, u32),
    Several,
}

pub(super) struct Rewriter<'a> {
    function: &'a mut Function,
    pub block: Block,
    place: Option<Place>,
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
    edges_changed: bool,
}

/// Gives whether `cfg` is out of date.
pub(super) fn run(function: &mut Function, cfg: &Cfg) -> bool {
    let mut rewriter = Rewriter {
        plain_uses: addresses::plain_uses(function),
        block: Block::ENTRY,
        place: None,
        replacements: SecondaryMap::new(),
        definitions: function.value_table(),
        available: FxHashMap::default(),
        booleans: function.value_table(),
        edges_changed: false,
        function,
    };
    // Following only the edges that remain lets one walk settle a whole chain of constant branches.
    let mut arrivals: SecondaryMap<Block, Arrivals> = cfg.table();
    arrivals[Block::ENTRY] = Arrivals::Several;
    for &block in &cfg.order {
        match arrivals[block] {
            Arrivals::None if !cfg.heads_loop(block) => continue,
            Arrivals::One(from, edge)
                if !rewriter.function.blocks[block].parameters.is_empty() && !cfg.heads_loop(block) =>
            {
                let arguments =
                    rewriter.function.blocks[from].terminator.edge(edge as usize).arguments.clone();
                for (position, argument) in arguments.into_iter().enumerate() {
                    rewriter.replace(rewriter.function.blocks[block].parameters[position], argument);
                }
            }
            _ => {}
        }
        rewriter.rewrite_block(block);
        let mut number = 0;
        rewriter.function.blocks[block].terminator.each_edge(|edge| {
            arrivals[edge.target] = match arrivals[edge.target] {
                Arrivals::None => Arrivals::One(block, number),
                _ => Arrivals::Several,
            };
            number += 1;
        });
    }
    rewriter.edges_changed
}

impl Rewriter<'_> {
    fn rewrite_block(&mut self, block: Block) {
        let data = &mut self.function.blocks[block];
        let room = Vec::with_capacity(data.insts.len());
        let (insts, mut terminator) =
            (std::mem::replace(&mut data.insts, room), std::mem::take(&mut data.terminator));
        self.block = block;
        // Clearing takes as long as the table is large, so one long block must not leave it so.
        self.available.clear();
        self.available.shrink_to(256.max(insts.len()));
        for inst in insts {
            self.rewrite_inst(inst);
        }
        terminator.each_operand_mut(|value| *value = self.replacements[*value].unwrap_or(*value));
        self.edges_changed |= predicates::in_terminator(self, &mut terminator);
        self.edges_changed |= branches::settle(self, &mut terminator);
        self.function.blocks[block].terminator = terminator;
    }

    fn rewrite_inst(&mut self, mut inst: Inst) {
        /// One rewrite may open the way to another, as turning the operands round does.
        const STEPS: usize = 4;
        if matches!(inst.operation, Operation::Con(_) | Operation::Symbol { .. } | Operation::Local(_)) {
            return self.emit(inst);
        }
        self.place = inst.place;
        inst.operation.each_operand_mut(|value| *value = self.replacements[*value].unwrap_or(*value));
        predicates::in_operation(self, &mut inst.operation);
        addresses::absorb(self, &mut inst.operation);
        if let Some(constants) = fold::results(self, &inst) {
            for (operation, result) in constants.into_iter().zip(inst.results) {
                self.emit(Inst { operation, results: [result][..].into(), place: inst.place });
            }
            return;
        }
        for _ in 0..STEPS {
            let &[result] = &inst.results[..] else { break };
            if matches!(inst.operation, Operation::Load { .. } | Operation::Call { .. }) {
                break;
            }
            let (operation, ty) = (&inst.operation, self.ty(result));
            let rewrite = identities::apply(self, operation, ty)
                .or_else(|| addresses::simplify_lea(self, operation))
                .or_else(|| powers::apply(self, operation, ty));
            match rewrite {
                None => break,
                Some(Rewrite::Value(value)) => return self.replace(result, value),
                Some(Rewrite::Op(operation)) => inst.operation = operation,
            }
        }
        self.emit(inst);
    }

    fn emit(&mut self, inst: Inst) {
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
        if let Some(boolean) = predicates::boolean_result(self, &inst) {
            self.booleans[boolean] = true;
        }
        self.function.blocks[self.block].insts.push(inst);
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = Some(new);
        self.plain_uses[new] = self.plain_uses[new].saturating_add(self.plain_uses[old]);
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
