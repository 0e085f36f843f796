//! The functions that the linker writes itself.

use millsim_members::bundle::List;
use rustc_hash::FxHashMap;

use super::LinkError;
use crate::file::source::{Heading, Kind};
use crate::{
    Block, Builder, Definition, Function, Inst, Linkage, Module, Operation, Signature, Symbol, SymbolData,
    Terminator, Type,
};

const CONSTRUCTORS: &str = "__mill_constructors";
const DESTRUCTORS: &str = "__mill_destructors";
const NOT_DEFINED: &str = "which is not defined";

/// Whether the linker is to write this symbol. What an earlier link wrote is weak, and is written again.
pub(super) fn is_hook_caller(Heading { name, linkage, kind }: Heading) -> bool {
    matches!(name, CONSTRUCTORS | DESTRUCTORS) && (kind == Kind::Undefined || linkage == Linkage::Weak)
}

/// Defines the functions that call the constructors and the destructors, if the program wants them.
pub(super) fn hook_callers(module: &mut Module) -> Result<(), LinkError> {
    let [mut constructors, mut destructors] = [module.constructors.clone(), module.destructors.clone()];
    constructors.sort_by_key(|hook| hook.priority);
    destructors.sort_by_key(|hook| hook.priority);
    destructors.reverse();
    let of_main = vec![Type::W, Type::Pointer, Type::Pointer];
    for (name, hooks, parameters) in
        [(CONSTRUCTORS, constructors, of_main), (DESTRUCTORS, destructors, Vec::new())]
    {
        let mut function = Function::new(&Signature { parameters, results: Vec::new() });
        let arguments = function.parameters().to_vec();
        let mut builder = Builder::new(&mut function, Block::ENTRY);
        for hook in hooks {
            let entry = &module.symbols[hook.function];
            match entry.definition {
                Definition::Function(_) => _ = builder.call(hook.function, &arguments, &[]),
                Definition::Undefined => {}
                _ => return Err(LinkError::NotAFunction(entry.name.clone())),
            }
        }
        builder.terminate(Terminator::Retn(List::new()));
        if let Some(symbol) =
            module.find(name).filter(|&symbol| module.symbols[symbol].definition == Definition::Undefined)
        {
            module.symbols[symbol].definition = Definition::Function(Box::new(function));
        }
    }
    Ok(())
}

/// Makes each of the undefined symbols a function that faults, with the signature of its first call.
pub(super) fn faulting_bodies(module: &mut Module, undefined: impl Iterator<Item = Symbol>) {
    let mut signatures: FxHashMap<Symbol, Option<Signature>> =
        undefined.map(|symbol| (symbol, None)).collect();
    if signatures.is_empty() {
        return;
    }
    for (_, function) in module.functions() {
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            if let Some(signature @ None) =
                inst.operation.symbol().and_then(|symbol| signatures.get_mut(&symbol))
            {
                *signature = function.call_signature(inst);
            }
        }
    }
    for (symbol, signature) in signatures {
        let what = format!("a call of `{}`, {NOT_DEFINED}", module.symbols[symbol].name);
        module.symbols[symbol].definition =
            Definition::Function(Box::new(faulting(&signature.unwrap_or_default(), &what)));
    }
}

/// Whether the symbol is what [`faulting_bodies`] makes of an undefined one.
pub fn is_stand_in(entry: &SymbolData) -> bool {
    let (Linkage::Weak, Definition::Function(function)) = (entry.linkage, &entry.definition) else {
        return false;
    };
    matches!(
        &function.blocks[Block::ENTRY].insts[..],
        [Inst { operation: Operation::Unsupported(what), .. }] if what.ends_with(NOT_DEFINED)
    )
}

pub(super) fn faulting(signature: &Signature, what: &str) -> Function {
    let mut function = Function::new(signature);
    Builder::new(&mut function, Block::ENTRY).push(Operation::Unsupported(what.into()), &[]);
    function
}
