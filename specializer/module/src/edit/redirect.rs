//! Turns direct calls of a function into calls of its clone.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::constant::Operand;
use super::{Constant, windows};
use crate::{Block, Builder, Callee, Function, Inst, Module, Operation, Signature, Symbol, Type, Value};

/// Where one of the clone's operands comes from.
#[derive(Clone)]
pub(super) enum Argument {
    /// The original's operand at this position.
    Kept(usize),
    Added(Operand),
}

/// How the original's calls relate to the clone's.
pub(super) struct Redirection<'a> {
    /// With its aliases.
    pub original: BTreeSet<Symbol>,
    pub clone: Symbol,
    pub signature: Signature,
    /// What a call must pass, by position.
    pub bound: Vec<(usize, Operand)>,
    pub arguments: Vec<Argument>,
    /// Added objects by their offset in the window. They follow all that the original's window holds.
    pub objects: Vec<(u32, &'a Constant)>,
    pub window_bytes: u32,
    /// If so, no call can be redirected: nothing says which stores fill which object of a window.
    pub moves_objects: bool,
}

#[derive(Default)]
pub(super) struct Counts {
    pub redirected: usize,
    pub left: usize,
}

impl Redirection<'_> {
    /// In the clone itself, a call passes the added parameters on.
    pub fn apply(&self, module: &Module, function: &mut Function, is_clone: bool) -> Counts {
        function.empty_unreachable_blocks();
        let insts = function.blocks.values().flat_map(|block| &block.insts);
        let constants =
            insts.filter(|inst| matches!(inst.operation, Operation::Con(_) | Operation::Symbol { .. }));
        let constants: FxHashMap<Value, Operation> =
            constants.map(|it| (it.results[0], it.operation.clone())).collect();
        let (mut counts, delicate) = (Counts::default(), windows::delicate_calls(function));
        for block in function.blocks.keys() {
            // The position of the `args` whose call is yet to come.
            let mut open = None;
            for (position, mut inst) in
                std::mem::take(&mut function.blocks[block].insts).into_iter().enumerate()
            {
                let passes_window = matches!(inst.operation, Operation::Call { window: Some(_), .. });
                if matches!(inst.operation, Operation::Args(_)) {
                    open = Some(function.blocks[block].insts.len());
                } else if self.is_call(&inst) {
                    let ends_a_window =
                        delicate.contains(&(block, position)) && !self.is_short(function, &inst);
                    if !ends_a_window && self.suits(module, function, &inst, &constants) {
                        self.rewrite(
                            &mut Builder { function, block, place: inst.place },
                            &mut inst,
                            open,
                            is_clone,
                        );
                        counts.redirected += 1;
                    } else {
                        counts.left += 1;
                    }
                }
                open = open.filter(|_| !passes_window);
                function.blocks[block].insts.push(inst);
            }
        }
        counts
    }

    pub fn is_call(&self, inst: &Inst) -> bool {
        matches!(inst.operation, Operation::Call { callee: Callee::Direct(callee), .. } if self.original.contains(&callee))
    }

    /// Whether the new call leaves another call's window alone.
    fn is_short(&self, function: &Function, inst: &Inst) -> bool {
        let ty = |argument: &Argument| match *argument {
            Argument::Kept(position) => self.signature.parameters[position],
            Argument::Added(Operand::Lanes(ty, _)) => ty,
            Argument::Added(Operand::Address(..)) => Type::Pointer,
        };
        let call = Signature {
            parameters: self.arguments.iter().map(ty).collect(),
            results: function.types(&inst.results),
        };
        self.objects.is_empty() && call.always_on_belt()
    }

    fn suits(
        &self,
        module: &Module,
        function: &Function,
        inst: &Inst,
        constants: &FxHashMap<Value, Operation>,
    ) -> bool {
        let Operation::Call { arguments, .. } = &inst.operation else { return false };
        let is_passed = |(position, operand): &(usize, Operand)| {
            constants.get(&arguments[*position]).is_some_and(|made| operand.is_made_by(made, module))
        };
        !self.moves_objects
            && function.call_signature(inst).is_some_and(|call| call.matches(&self.signature))
            && self.bound.iter().all(is_passed)
    }

    fn rewrite(&self, builder: &mut Builder, inst: &mut Inst, open: Option<usize>, is_clone: bool) {
        let Operation::Call { callee, arguments, window, .. } = &mut inst.operation else { return };
        let argument = |(position, argument): (usize, &Argument)| match argument {
            Argument::Kept(old) => arguments[*old],
            Argument::Added(_) if is_clone => builder.function.blocks[Block::ENTRY].parameters[position],
            Argument::Added(operand) => operand.make(builder),
        };
        *arguments = self.arguments.iter().enumerate().map(argument).collect();
        *callee = Callee::Direct(self.clone);
        if self.objects.is_empty() {
            return;
        }
        let grown = Operation::Args(self.window_bytes);
        let base = match window.zip(open) {
            Some((base, args)) => {
                builder.function.blocks[builder.block].insts[args].operation = grown;
                base
            }
            None => builder.value(grown, Type::Pointer),
        };
        self.objects.iter().for_each(|(offset, constant)| constant.store(builder, base, *offset));
        *window = Some(base);
    }
}
