//! Writes a module as genAsm.

mod body;
mod data;
mod interfaces;
mod names;

use cranelift_entity::SecondaryMap;

use self::names::Labels;
use millsim_members::text::lex::spell;

use crate::{Block, Definition, Function, Linkage, Module, Symbol};

/// The priority of a constructor or a destructor that states none, as in C.
pub(super) const USUAL_PRIORITY: u32 = 65535;

pub fn print(module: &Module) -> String {
    let mut pointed_to: SecondaryMap<Symbol, Vec<Block>> = SecondaryMap::new();
    for entry in module.symbols.values() {
        let Definition::Data(data) = &entry.definition else { continue };
        data.references().for_each(|reference| pointed_to[reference.symbol].extend(reference.block));
    }
    let mut labels: SecondaryMap<Symbol, Labels> = SecondaryMap::new();
    for (symbol, function) in module.functions() {
        labels[symbol] = Labels::new(function, &pointed_to[symbol]);
    }
    let mut items: Vec<String> = interfaces::records(module).collect();
    for (symbol, entry) in &module.symbols {
        let name = symbol_name(module, symbol);
        let linkage =
            if entry.linkage == Linkage::Public { String::new() } else { format!("{} ", entry.linkage) };
        let item = match &entry.definition {
            Definition::Undefined => format!("declare {name}\n"),
            Definition::Function(function) => body::print(module, symbol, function, &labels[symbol]),
            Definition::Data(data) => data::print(module, symbol, data, &labels),
            Definition::Alias { target, offset } => {
                format!("alias {name} = {}{}\n", symbol_name(module, *target), displacement(*offset))
            }
        };
        items.push(interfaces::signature(module, symbol) + &linkage + &item);
    }
    for (keyword, hooks) in [("constructor", &module.constructors), ("destructor", &module.destructors)] {
        items.extend(hooks.iter().map(|hook| match (symbol_name(module, hook.function), hook.priority) {
            (name, USUAL_PRIORITY) => format!("{keyword} {name}\n"),
            (name, priority) => format!("{keyword} {name} priority {priority}\n"),
        }));
    }
    join(&items)
}

/// Only the records and the source-level signatures.
pub(crate) fn print_interfaces(module: &Module) -> String {
    let signatures = module.symbols.keys().map(|symbol| interfaces::signature(module, symbol));
    interfaces::records(module).chain(signatures).collect()
}

/// Writes `function` under the name of `symbol`, which need not hold it, to show the work of a pass.
pub fn print_function(module: &Module, symbol: Symbol, function: &Function) -> String {
    body::print(module, symbol, function, &Labels::new(function, &[]))
}

/// Sets items of several lines apart with empty ones.
fn join(items: &[String]) -> String {
    let mut text = String::new();
    let mut after_long = false;
    for item in items {
        let long = item.lines().nth(1).is_some();
        if !text.is_empty() && (long || after_long) {
            text.push('\n');
        }
        text.push_str(item);
        after_long = long;
    }
    text
}

fn symbol_name(module: &Module, symbol: Symbol) -> String {
    module
        .symbols
        .get(symbol)
        .map_or_else(|| format!("@{symbol}"), |entry| format!("@{}", spell(&entry.name)))
}

fn displacement(offset: i64) -> String {
    match offset {
        0 => String::new(),
        1.. => format!(" + {offset}"),
        _ => format!(" - {}", offset.unsigned_abs()),
    }
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
