//! Writes a module as genAsm.

mod body;
mod data;
mod interfaces;
mod names;

use cranelift_entity::SecondaryMap;
use millsim_members::text::lex::spell;
use millsim_members::text::number::displacement;

use self::names::Labels;
use crate::symbols::Hook;
use crate::{Block, Definition, Function, Linkage, Module, Symbol};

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
    let mut items = Items::default();
    interfaces::records(module).for_each(|record| items.add(|text| *text += &record));
    for (symbol, entry) in &module.symbols {
        items.add(|text| {
            *text += &interfaces::signature(module, symbol);
            if entry.linkage != Linkage::Public {
                text.extend([entry.linkage.name(), " "]);
            }
            let name = symbol_name(module, symbol);
            match &entry.definition {
                Definition::Undefined => *text += &format!("declare {name}\n"),
                Definition::Function(function) => {
                    *text += &body::print(module, symbol, function, &labels[symbol])
                }
                Definition::Data(data) => data::print(text, module, symbol, data, &labels),
                Definition::Alias { target, offset } => {
                    *text += &format!(
                        "alias {name} = {}{}\n",
                        symbol_name(module, *target),
                        displacement(*offset)
                    );
                }
            }
        });
    }
    for (keyword, hooks) in [("constructor", &module.constructors), ("destructor", &module.destructors)] {
        for hook in hooks {
            let line = match (symbol_name(module, hook.function), hook.priority) {
                (name, Hook::USUAL_PRIORITY) => format!("{keyword} {name}\n"),
                (name, priority) => format!("{keyword} {name} priority {priority}\n"),
            };
            items.add(|text| *text += &line);
        }
    }
    items.text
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
#[derive(Default)]
struct Items {
    text: String,
    is_after_long: bool,
}

impl Items {
    fn add(&mut self, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        let is_long = self.text[start..].lines().nth(1).is_some();
        if start > 0 && (is_long || self.is_after_long) {
            self.text.insert(start, '\n');
        }
        self.is_after_long = is_long;
    }
}

fn symbol_name(module: &Module, symbol: Symbol) -> String {
    module
        .symbols
        .get(symbol)
        .map_or_else(|| format!("@{symbol}"), |entry| format!("@{}", spell(&entry.name)))
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
