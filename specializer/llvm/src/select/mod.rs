//! Selects Mill ops for legalized IR, and builds the load module.

mod addresses;
mod calls;
mod data;
mod flags;
mod function;
mod lanes;
mod operations;

use cranelift_entity::SecondaryMap;
use millsim_module::symbols::{Hook, Mutability};
use millsim_module::{Data, Definition, Linkage, Module, Symbol, SymbolData};
use rustc_hash::FxHashMap;

use crate::circles;
use crate::ir::{self, ConstantId, Context, Global, GlobalId, GlobalKind, POOL_PREFIX};
use crate::refusal::Refusal;

/// That of a constructor that states none.
const LAST_PRIORITY: u32 = 65535;

/// The module being built. A global gets a symbol when it is defined or used, not when it is only declared.
#[derive(Default)]
pub struct Output {
    module: Module,
    symbols: SecondaryMap<GlobalId, Option<Symbol>>,
    names: FxHashMap<String, Symbol>,
    /// Vector constants, which are loaded from memory.
    pool: FxHashMap<(u32, Vec<u8>), Symbol>,
}

impl Output {
    fn symbol(&mut self, context: &Context, id: GlobalId) -> Symbol {
        if let Some(symbol) = self.symbols[id] {
            return symbol;
        }
        let global = &context.globals[id];
        let linkage = match global.linkage {
            ir::Linkage::External | ir::Linkage::AvailableExternally => Linkage::Public,
            ir::Linkage::Internal => Linkage::Private,
            ir::Linkage::Weak => Linkage::Weak,
            ir::Linkage::Common => Linkage::Common,
        };
        let symbol = self.named(&global.name, linkage);
        self.symbols[id] = Some(symbol);
        symbol
    }

    fn named(&mut self, name: &str, linkage: Linkage) -> Symbol {
        *self.names.entry(name.to_owned()).or_insert_with_key(|name| {
            self.module.symbols.push(SymbolData::new(name, linkage, Definition::Undefined))
        })
    }

    fn define(&mut self, context: &Context, id: GlobalId, definition: Definition) {
        let symbol = self.symbol(context, id);
        self.module.symbols[symbol].definition = definition;
    }

    fn pooled(&mut self, data: Data) -> Symbol {
        let key = (data.size, data.bytes.clone());
        if let Some(&symbol) = self.pool.get(&key).filter(|_| data.relocations.is_empty()) {
            return symbol;
        }
        let symbol = self.named(&format!("{POOL_PREFIX}{}", self.module.symbols.len()), Linkage::Private);
        if data.relocations.is_empty() {
            self.pool.insert(key, symbol);
        }
        self.module.symbols[symbol].definition = Definition::Data(data);
        symbol
    }

    pub fn add_function(&mut self, context: &mut Context, function: &ir::Function) -> Result<(), Refusal> {
        self.symbol(context, function.global);
        let selected = function::select(context, self, function)?;
        self.define(context, function.global, Definition::Function(Box::new(selected)));
        Ok(())
    }

    /// Adds the data, the aliases, the constructors and the source-level signatures.
    pub fn finish(mut self, context: &mut Context) -> Result<Module, Refusal> {
        let aliased = |id: GlobalId| match context.globals[id].kind {
            GlobalKind::Alias(target) => Some(data::address(context, target)?.0),
            _ => None,
        };
        if let Some(id) = circles::find(context.globals.keys().filter_map(aliased), aliased) {
            return Err(cannot_define(&context.globals[id], "it is an alias of itself"));
        }
        for (id, global) in &context.globals {
            let definition = self.definition(context, global).map_err(|why| cannot_define(global, why))?;
            definition.into_iter().for_each(|definition| self.define(context, id, definition));
        }
        crate::describe::add(context, &mut self.module, |global| self.symbols[global]);
        Ok(self.module)
    }

    /// That of a variable or an alias, if this module has one.
    fn definition(&mut self, context: &Context, global: &Global) -> Result<Option<Definition>, &'static str> {
        let definition = match &global.kind {
            _ if global.linkage == ir::Linkage::AvailableExternally => return Ok(None),
            GlobalKind::Variable(variable) => {
                let Some(initializer) = variable.initializer else { return Ok(None) };
                self.add_hooks(context, &global.name, variable.section.as_deref(), initializer)?;
                if global.name.starts_with("llvm.") {
                    return Ok(None);
                }
                let data = data::lay_out(context, self, initializer, variable.is_constant, variable.align);
                Definition::Data(data.ok_or("its initializer is not a sum of addresses and numbers")?)
            }
            &GlobalKind::Alias(target) => {
                let (target, offset) = data::address(context, target).ok_or("it is not an address")?;
                Definition::Alias { target: self.symbol(context, target), offset }
            }
            GlobalKind::Undeclared | GlobalKind::Function => return Ok(None),
        };
        let is_blank = matches!(&definition, Definition::Data(data)
            if data.mutability == Mutability::Writable && data.bytes.is_empty() && data.relocations.is_empty());
        if global.linkage == ir::Linkage::Common && !is_blank {
            return Err("only a variable that starts as zeros can be `common`");
        }
        Ok(Some(definition))
    }

    fn add_hooks(
        &mut self,
        context: &Context,
        name: &str,
        section: Option<&str>,
        initializer: ConstantId,
    ) -> Result<(), &'static str> {
        let mut words = section.unwrap_or("").split('.').skip(1);
        let is_constructor = match (name, words.next()) {
            ("llvm.global_ctors", _) | (_, Some("init_array" | "preinit_array" | "ctors")) => true,
            ("llvm.global_dtors", _) | (_, Some("fini_array" | "dtors")) => false,
            _ => return Ok(()),
        };
        let section_priority = words.next().and_then(|number| number.parse().ok()).unwrap_or(LAST_PRIORITY);
        for entry in data::members(context, initializer) {
            let (priority, function) = match data::members(context, entry)[..] {
                [priority, function, ..] => {
                    (context.constants.unsigned(priority).unwrap_or(0) as u32, function)
                }
                _ => (section_priority, entry),
            };
            if let Some((function, 0)) = data::address(context, function) {
                if context.is_variable(function) {
                    return Err("a constructor or a destructor has to be a function");
                }
                let hook = Hook { priority, function: self.symbol(context, function) };
                let hooks =
                    if is_constructor { &mut self.module.constructors } else { &mut self.module.destructors };
                hooks.push(hook);
            }
        }
        Ok(())
    }
}

fn cannot_define(global: &Global, why: &str) -> Refusal {
    Refusal::new(global.span, format!("cannot define `{}`: {why}", global.name))
}
