//! Which symbols need which, and removing those that nothing needs.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Definition, Linkage, Module, Symbol, SymbolData, link};

pub(super) fn by_name(module: &Module) -> FxHashMap<&str, Symbol> {
    module.symbols.iter().map(|(symbol, entry)| (&*entry.name, symbol)).collect()
}

pub(super) fn names(module: &Module, symbols: impl Iterator<Item = Symbol>) -> Vec<String> {
    symbols.map(|symbol| module.symbols[symbol].name.clone()).collect()
}

pub(super) fn is_defined(entry: &SymbolData) -> bool {
    entry.definition != Definition::Undefined && !link::is_stand_in(entry)
}

/// The module verifies, so its aliases lead in no circle.
pub(super) fn through_aliases(module: &Module, mut symbol: Symbol) -> (Symbol, i64) {
    let mut total = 0i64;
    while let Definition::Alias { target, offset } = module.symbols[symbol].definition {
        (symbol, total) = (target, total.wrapping_add(offset));
    }
    (symbol, total)
}

/// The other symbols whose definitions name this one.
pub(super) fn users(module: &Module, used: Symbol) -> impl Iterator<Item = Symbol> {
    module.symbols.keys().filter(move |&user| {
        let mut names_it = false;
        module.symbols[user].definition.each_symbol(|symbol| names_it |= symbol == used);
        names_it && user != used
    })
}

/// The private symbols that `starts` reach through private ones alone. A start is not passed again.
pub(super) fn private_parts(module: &Module, starts: &[Symbol]) -> BTreeSet<Symbol> {
    let mut seen: BTreeSet<Symbol> = starts.iter().copied().collect();
    let (mut parts, mut pending) = (BTreeSet::new(), starts.to_vec());
    while let Some(user) = pending.pop() {
        module.symbols[user].definition.each_symbol(|symbol| {
            if module.symbols[symbol].linkage == Linkage::Private && seen.insert(symbol) {
                parts.insert(symbol);
                pending.push(symbol);
            }
        });
    }
    parts
}

/// The private symbols that nothing needs but the definitions of `owners`.
pub(super) fn only_for(module: &Module, owners: &[Symbol]) -> BTreeSet<Symbol> {
    unneeded(module, private_parts(module, owners), owners)
}

/// Those of the candidates that neither a hook nor another symbol reaches, leaving aside `ignored`.
pub(super) fn unneeded(
    module: &Module,
    mut candidates: BTreeSet<Symbol>,
    ignored: &[Symbol],
) -> BTreeSet<Symbol> {
    let hooks = module.constructors.iter().chain(&module.destructors).map(|hook| hook.function);
    let others = module.symbols.keys().filter(|symbol| !candidates.contains(symbol));
    let mut pending: Vec<Symbol> = others.chain(hooks).filter(|symbol| !ignored.contains(symbol)).collect();
    while let Some(user) = pending.pop() {
        candidates.remove(&user);
        module.symbols[user].definition.each_symbol(|symbol| {
            if candidates.remove(&symbol) {
                pending.push(symbol);
            }
        });
    }
    candidates
}
