//! What a compiler may have done with a function's body outside the function.
//!
//! An inlined op keeps its source function in its scope, so a copy can be found. A call that was replaced by its
//! result leaves no trace, so all that can be told is whether a compiler had the chance.

use cranelift_entity::EntityRef;

use super::{Warning, reach};
use crate::{Function, Linkage, Module, Symbol};

/// The functions that hold inlined ops of a source function of this name.
pub(super) fn into(module: &Module, name: &str) -> Vec<String> {
    reach::names(module, holders(module, name, None))
}

fn holders(module: &Module, name: &str, file: Option<&str>) -> impl Iterator<Item = Symbol> {
    let holds = move |function: &Function| {
        let mut is_inside = Vec::new();
        for scope in &function.scopes {
            let is_it = *scope.function == *name && file.is_none_or(|file| *scope.file == *file);
            is_inside.push(
                scope.call.is_some_and(|call| is_it || is_inside.get(call.scope.index()) == Some(&true)),
            );
        }
        let blocks = function.blocks.values();
        let places = blocks.flat_map(|block| block.insts.iter().map(|inst| inst.place).chain([block.place]));
        is_inside.contains(&true) && places.flatten().any(|place| is_inside[place.scope.index()])
    };
    module.functions().filter(move |(_, function)| holds(function)).map(|(symbol, _)| symbol)
}

/// The source function and its file, if the function has source lines.
fn origin(function: &Function) -> Option<(&str, &str)> {
    let scope = function.scopes.iter().find(|scope| scope.call.is_none())?;
    Some((&scope.function, &scope.file))
}

pub(super) fn source_file(function: &Function) -> Option<&str> {
    origin(function).map(|(_, file)| file)
}

/// Nothing stands between genAsm and its module.
fn was_optimized(function: &Function) -> bool {
    !function.is_replaceable && !source_file(function).is_some_and(|file| file.ends_with(".gen"))
}

pub(super) fn may_be_fitted(module: &Module, symbol: Symbol) -> bool {
    module.symbols[symbol].linkage == Linkage::Private && module.function(symbol).is_some_and(was_optimized)
}

/// About the copies of a function that an edit cannot reach.
pub(super) fn copies(module: &Module, symbol: Symbol) -> Option<Warning> {
    let (name, file) = origin(module.function(symbol)?)?;
    let callers = reach::names(module, holders(module, name, Some(file)).filter(|&holder| holder != symbol));
    (!callers.is_empty()).then(|| Warning::Folded { function: module.symbols[symbol].name.clone(), callers })
}

/// About a function that is to get another body. `replaced` are all that get one.
pub(super) fn warning(module: &Module, symbol: Symbol, replaced: &[Symbol]) -> Option<Warning> {
    let entry = &module.symbols[symbol];
    let function = module.function(symbol).filter(|it| !it.is_replaceable && reach::is_defined(entry))?;
    let is_replaced = |name: &String| replaced.iter().any(|&it| module.symbols[it].name == *name);
    // After an earlier replacement, the body's own source no longer says what its copies came from.
    let mut callers = match copies(module, symbol) {
        Some(Warning::Folded { callers, .. }) => callers,
        _ if entry.linkage == Linkage::Private => Vec::new(),
        _ => into(module, &entry.name),
    };
    callers.retain(|caller| !is_replaced(caller));
    if !callers.is_empty() {
        return Some(Warning::Folded { function: entry.name.clone(), callers });
    }
    let is_private = entry.linkage == Linkage::Private;
    let is_neighbour = |other: &Symbol| {
        let is_near = |other: &Function| is_private || source_file(other) == source_file(function);
        !replaced.contains(other) && module.function(*other).is_some_and(is_near)
    };
    let helpers = reach::only_for(module, replaced);
    let is_alone = !module.symbols.keys().any(|other| is_neighbour(&other) && !helpers.contains(&other));
    // A compiler has to expect that a weak function will be replaced.
    (was_optimized(function) && entry.linkage != Linkage::Weak && !is_alone).then(|| Warning::Assumed {
        function: entry.name.clone(),
        callers: reach::names(module, reach::users(module, symbol).filter(is_neighbour)),
    })
}
