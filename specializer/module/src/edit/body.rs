//! Changes to the symbols that a clone's body names.

use millsim_members::Opcode;
use rustc_hash::FxHashMap;

use super::{EditError, reach, refused, windows};
use crate::symbols::Mutability;
use crate::{
    Block, Builder, Callee, Definition, Function, Inst, Linkage, Module, Operation, Symbol, SymbolData, Type,
    Value,
};

/// Puts the parameter wherever the body names the symbol, except in the constants that have been bound.
pub(super) fn stand_for(
    function: &mut Function,
    parameter: Value,
    wanted: Symbol,
    bound: &FxHashMap<Value, Value>,
) -> Result<(), EditError> {
    let calls_it = |&(block, position): &(Block, usize)| {
        function.blocks[block].insts[position].operation.symbol() == Some(wanted)
    };
    if windows::delicate_calls(function).iter().any(calls_it) {
        return refused("a call through the new parameter would end the window of another call");
    }
    for block in function.blocks.keys() {
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            let mut builder = Builder { function, block, place: inst.place };
            match &mut inst.operation {
                &mut Operation::Symbol { symbol, offset }
                    if symbol == wanted && !bound.values().any(|made| inst.results.contains(made)) =>
                {
                    let operands = [parameter, builder.con(Type::D, offset as u128)];
                    inst.operation = Operation::Compute {
                        opcode: Opcode::Add,
                        condition: None,
                        operands: operands[..].into(),
                    };
                }
                Operation::Call { callee, .. } if *callee == Callee::Direct(wanted) => {
                    *callee = Callee::Indirect(parameter)
                }
                _ => {}
            }
            builder.function.blocks[block].insts.push(inst);
        }
    }
    Ok(())
}

/// A call through a bound pointer becomes direct, so that it can be inlined.
pub(super) fn call_known_functions(module: &Module, function: &mut Function) {
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    let address = |inst: &Inst| match inst.operation {
        Operation::Symbol { symbol, offset: 0 } => Some((inst.results[0], symbol)),
        _ => None,
    };
    let addresses: FxHashMap<Value, Symbol> = insts.filter_map(address).collect();
    for block in function.blocks.keys() {
        for index in 0..function.blocks[block].insts.len() {
            let inst = &function.blocks[block].insts[index];
            let Operation::Call { callee: Callee::Indirect(target), .. } = inst.operation else { continue };
            let fits = |&&symbol: &&Symbol| {
                module.symbols.is_valid(symbol)
                    && module.function(symbol).is_some_and(|it| function.call_matches(inst, it))
            };
            if let Some(&symbol) = addresses.get(&target).filter(fits)
                && let Operation::Call { callee, .. } = &mut function.blocks[block].insts[index].operation
            {
                *callee = Callee::Direct(symbol);
            }
        }
    }
}

/// A computed `goto` has to stay in the clone, so the clone gets its own copy of each table of labels.
pub(super) fn copy_label_tables(
    module: &mut Module,
    original: Symbol,
    clone: Symbol,
    body: &mut Function,
) -> Result<(), EditError> {
    let mut names = module.names();
    for table in module.symbols.keys() {
        let Definition::Data(data) = &module.symbols[table].definition else { continue };
        if !data.references().any(|it| it.symbol == original && it.block.is_some()) {
            continue;
        }
        let (mut data, name) = (data.clone(), &module.symbols[table].name);
        let is_shared = |user| {
            module.function(user).is_none() || (user != original && data.mutability == Mutability::Writable)
        };
        if reach::users(module, table).any(is_shared) {
            return refused(format!("`{name}` holds its labels, and is not for it alone"));
        }
        data.references_mut()
            .filter(|it| it.symbol == original && it.block.is_some())
            .for_each(|it| it.symbol = clone);
        let entry = SymbolData::new(names.claim(name), Linkage::Private, Definition::Data(data));
        let copy = module.symbols.push(entry);
        let insts = body.blocks.values_mut().flat_map(|block| &mut block.insts);
        insts
            .filter_map(|inst| inst.operation.symbol_mut())
            .filter(|it| **it == table)
            .for_each(|it| *it = copy);
    }
    Ok(())
}
