//! Puts the kept definitions into one module: numbers them, renames private clashes, and redirects uses.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use millsim_members::text::Names;
use rustc_hash::FxHashMap;

use super::LinkError;
use super::bind::{Binder, Spot, Target};
use crate::symbols::{Hook, Reference};
use crate::{Callee, Data, Definition, Function, Linkage, Module, Operation, Symbol, SymbolData};

#[derive(Default)]
pub(super) struct Gathering {
    pub kept: BTreeMap<Spot, SymbolData>,
    /// What each symbol that a kept definition or a hook names comes to.
    pub targets: FxHashMap<Spot, Target>,
}

impl Gathering {
    /// Also gives the new symbol of each kept definition.
    pub fn finish(mut self, binder: &Binder) -> Result<(Module, FxHashMap<Spot, Symbol>), LinkError> {
        let mut redirection =
            Redirection { binder, targets: self.targets, numbers: FxHashMap::default(), blocks: Vec::new() };
        let mut names = Names::default();
        for (index, (&home, entry)) in self.kept.iter().enumerate() {
            redirection.numbers.insert(home, Symbol::new(index));
            redirection.blocks.push(if let Definition::Function(body) = &entry.definition {
                body.blocks.len()
            } else {
                0
            });
            if entry.linkage != Linkage::Private {
                names.claim(&entry.name);
            }
        }
        let mut module = Module { records: binder.records(&mut self.kept)?, ..Module::default() };
        for (home, mut entry) in self.kept {
            if entry.linkage == Linkage::Private {
                entry.name = names.claim(&entry.name);
            }
            match &mut entry.definition {
                Definition::Undefined => {}
                Definition::Function(function) => redirection.function(home, function)?,
                Definition::Data(data) => redirection.data(home, data),
                Definition::Alias { target, .. } => {
                    *target = redirection.place(Spot { symbol: *target, ..home }).0
                }
            }
            module.symbols.push(entry);
        }
        let [constructors, destructors] = binder.hooks().map(|hooks| {
            let hook = |(priority, spot)| Ok(Hook { priority, function: redirection.callee(spot)? });
            hooks.into_iter().map(hook).collect::<Result<_, LinkError>>()
        });
        (module.constructors, module.destructors) = (constructors?, destructors?);
        Ok((module, redirection.numbers))
    }
}

struct Redirection<'b, 'a> {
    binder: &'b Binder<'a>,
    targets: FxHashMap<Spot, Target>,
    numbers: FxHashMap<Spot, Symbol>,
    /// How many blocks each new symbol has.
    blocks: Vec<usize>,
}

impl Redirection<'_, '_> {
    fn place(&self, spot: Spot) -> (Symbol, i64) {
        let Target { home, offset } = self.targets[&spot];
        (self.numbers[&home], offset)
    }

    fn callee(&self, spot: Spot) -> Result<Symbol, LinkError> {
        match self.place(spot) {
            (symbol, 0) => Ok(symbol),
            _ => Err(LinkError::NotAFunction(self.binder.heading(spot).name.to_owned())),
        }
    }

    fn function(&self, home: Spot, function: &mut Function) -> Result<(), LinkError> {
        for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            match &mut inst.operation {
                Operation::Symbol { symbol, offset } => {
                    let (target, further) = self.place(Spot { symbol: *symbol, ..home });
                    (*symbol, *offset) = (target, offset.wrapping_add(further));
                }
                Operation::Call { callee: Callee::Direct(symbol), .. } => {
                    *symbol = self.callee(Spot { symbol: *symbol, ..home })?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn data(&self, home: Spot, data: &mut Data) {
        let redirect = |reference: &mut Reference| {
            let spot = Spot { symbol: reference.symbol, ..home };
            let (symbol, offset) = self.place(spot);
            // The blocks of a function that has been replaced are gone, with the only code that used them.
            let survives = self.targets[&spot].home == spot;
            let block =
                reference.block.filter(|block| survives && block.index() < self.blocks[symbol.index()]);
            *reference = Reference { symbol, block };
            offset
        };
        for relocation in &mut data.relocations {
            let further =
                redirect(&mut relocation.target).wrapping_sub(relocation.minus.as_mut().map_or(0, redirect));
            relocation.addend = relocation.addend.wrapping_add(further);
        }
    }
}
