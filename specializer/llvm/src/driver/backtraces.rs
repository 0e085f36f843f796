//! Takes the backtrace printer out of Rust's `std`.
//!
//! No Mill program can read its return addresses, so the printer cannot work, and with its reader of debug
//! information it is most of a small program. Where it would start, the program traps, and the story of that
//! fault lists the callers.

use cranelift_entity::EntitySet;
use millsim_module::{Definition, Linkage, Module, Symbol, Terminator, tidy};

const STACK_WALKER: &str = "_Unwind_Backtrace";
const RUST_PREFIXES: [&str; 2] = ["_R", "_ZN"];

pub(super) fn remove(module: &mut Module) {
    let Some(walker) = module.find(STACK_WALKER).filter(|&walker| module.function(walker).is_none()) else {
        return;
    };
    for entry in module.symbols.values_mut() {
        let Definition::Function(function) = &mut entry.definition else { continue };
        if !RUST_PREFIXES.iter().any(|prefix| entry.name.starts_with(prefix)) {
            continue;
        }
        let mut cut = false;
        for block in function.blocks.values_mut() {
            if let Some(call) = block.insts.iter().find(|inst| inst.operation.symbol() == Some(walker)) {
                (block.place, block.terminator) = (call.place, Terminator::Trap);
                block.insts.clear();
                cut = true;
            }
        }
        if cut {
            tidy::function(function);
        }
    }
    drop_unreached(module);
}

/// Keeps the definitions that other modules can name, and what those and the hooks reach.
fn drop_unreached(module: &mut Module) {
    let exported = |&symbol: &Symbol| {
        let entry = &module.symbols[symbol];
        entry.linkage != Linkage::Private && entry.definition != Definition::Undefined
    };
    let hooks = module.constructors.iter().chain(&module.destructors).map(|hook| hook.function);
    let mut pending: Vec<Symbol> = module.symbols.keys().filter(exported).chain(hooks).collect();
    let mut reached = EntitySet::new();
    while let Some(symbol) = pending.pop() {
        if reached.insert(symbol) {
            module.symbols[symbol].definition.each_symbol(|named| pending.push(named));
        }
    }
    module.retain(|symbol| reached.contains(symbol));
}

#[cfg(test)]
mod tests {
    use millsim_module::{genasm, verify};

    #[test]
    fn what_only_the_printer_reaches_goes_with_it() {
        let text = "declare @_Unwind_Backtrace(p)
            private func @_Rvisit() {
                retn
            }
            private func @_Rprint() {
                call @_Unwind_Backtrace(@_Rvisit)
                retn
            }
            func @main() {
                call @_Rprint()
                retn
            }";
        let mut module = genasm::parse(text, "t.gen").unwrap();
        super::remove(&mut module);
        verify(&module).unwrap();
        assert_eq!(module.symbols.values().map(|entry| &entry.name).collect::<Vec<_>>(), ["_Rprint", "main"]);
    }
}
