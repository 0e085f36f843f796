//! Copies definitions from a donor into a module, with what they need and the module lacks.

use std::collections::BTreeSet;

use millsim_members::text::Names;
use rustc_hash::FxHashMap;

use super::relink::Relinker;
use super::statics::{Match, Statics};
use super::{EditError, Edited, Warning, agree, folded, reach};
use crate::link::{self, Library, START, Undefined};
use crate::symbols::Hook;
use crate::{Definition, Linkage, Module, Signature, Symbol, SymbolData};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The symbol stays what it was to the rest of the module.
    Replace,
    /// It becomes what the donor says.
    Define,
}

pub(super) struct Graft<'a> {
    old: &'a Module,
    donor: &'a Module,
    purpose: Purpose,
    by_name: FxHashMap<&'a str, Symbol>,
    names: Names,
    /// Its module has the old one's symbols under their old numbers, and then the new ones.
    edited: Edited,
    /// What each symbol of the donor has come to.
    homes: FxHashMap<Symbol, Symbol>,
    /// The donor's symbols whose definitions come over.
    copied: Vec<Symbol>,
    /// Variables of the module that new code has a namesake of.
    doubled: Vec<Symbol>,
}

impl<'a> Graft<'a> {
    pub fn new(old: &'a Module, donor: &'a Module, purpose: Purpose) -> Self {
        let edited = Edited { module: old.clone(), ..Edited::default() };
        let (homes, copied, doubled) = Default::default();
        Self {
            old,
            donor,
            purpose,
            by_name: reach::by_name(old),
            names: old.names(),
            edited,
            homes,
            copied,
            doubled,
        }
    }

    /// Each root is a symbol of the donor, with the one of the module that it replaces.
    pub fn run(
        mut self,
        roots: &[(Symbol, Option<Symbol>)],
        libraries: &[Library],
    ) -> Result<Edited, EditError> {
        let (old, donor) = (self.old, self.donor);
        let replaced: Vec<Symbol> = roots.iter().filter_map(|&(_, own)| own).collect();
        let taken: Vec<Symbol> = roots.iter().map(|&(other, _)| other).collect();
        self.edited.replaced = reach::names(old, replaced.iter().copied());
        self.edited.warnings.extend(replaced.iter().filter_map(|&own| folded::warning(old, own, &replaced)));
        let fitted = taken.iter().copied().filter(|&other| folded::may_be_fitted(donor, other));
        self.edited
            .warnings
            .extend(reach::names(donor, fitted).into_iter().map(|function| Warning::Fitted { function }));

        // No private newcomer may take a name that a public one has yet to ask for.
        let public = donor.symbols.values().filter(|entry| entry.linkage != Linkage::Private);
        public
            .filter(|it| !self.by_name.contains_key(&*it.name))
            .for_each(|it| _ = self.names.claim(&it.name));
        let relinker = Relinker::new(old, donor, libraries, &mut self.names, &mut self.edited.module);
        for &(other, own) in roots {
            let home = own.unwrap_or_else(|| self.add(donor.symbols[other].name.clone(), other));
            self.copy_to(other, home);
        }
        let mut statics = Statics::new(old, &replaced, donor, &taken);
        if self.purpose == Purpose::Define {
            self.take_hooks(&mut statics)?;
        }
        self.follow(&mut statics)?;
        self.forget_labels(&replaced);
        self.fill(&replaced);

        let gone = reach::unneeded(&self.edited.module, reach::private_parts(old, &replaced), &[]);
        let separate = reach::names(old, self.doubled.into_iter().filter(|own| !gone.contains(own)));
        self.edited.warnings.extend(separate.into_iter().map(|variable| Warning::Separate { variable }));
        self.edited.module.retain(|symbol| !gone.contains(&symbol));
        let is_whole = self.purpose == Purpose::Replace && old.find(START).is_some();
        relinker.finish(self.edited, if is_whole { Undefined::Error } else { Undefined::Fault })
    }

    fn add(&mut self, name: String, other: Symbol) -> Symbol {
        let linkage = self.donor.symbols[other].linkage;
        self.edited.module.symbols.push(SymbolData::new(name, linkage, Definition::Undefined))
    }

    fn copy_to(&mut self, other: Symbol, home: Symbol) -> Symbol {
        self.homes.insert(other, home);
        self.copied.push(other);
        home
    }

    fn take_hooks(&mut self, statics: &mut Statics) -> Result<(), EditError> {
        let donor = self.donor;
        let mut take = |hooks: &[Hook]| {
            let each =
                hooks.iter().map(|&hook| Ok(Hook { function: self.home(hook.function, statics)?, ..hook }));
            each.collect::<Result<Vec<_>, EditError>>()
        };
        let (constructors, destructors) = (take(&donor.constructors)?, take(&donor.destructors)?);
        let Module { constructors: first, destructors: last, .. } = &mut self.edited.module;
        for (own, mut new) in [(first, constructors), (last, destructors)] {
            new.retain(|hook| !own.contains(hook));
            own.extend(new);
        }
        Ok(())
    }

    /// Finds a home for each symbol that a copied definition names.
    fn follow(&mut self, statics: &mut Statics) -> Result<(), EditError> {
        let mut done = 0;
        while let Some(&user) = self.copied.get(done) {
            done += 1;
            let mut used = Vec::new();
            self.donor.symbols[user].definition.each_symbol(|symbol| used.push(symbol));
            used.into_iter().try_for_each(|other| self.home(other, statics).map(drop))?;
        }
        Ok(())
    }

    fn home(&mut self, other: Symbol, statics: &mut Statics) -> Result<Symbol, EditError> {
        if let Some(&home) = self.homes.get(&other) {
            return Ok(home);
        }
        let entry = &self.donor.symbols[other];
        if entry.linkage == Linkage::Private {
            return Ok(self.private_home(other, statics));
        }
        let own = self.by_name.get(&*entry.name).copied();
        let Some(own) = own.filter(|&own| self.old.symbols[own].linkage != Linkage::Private) else {
            let home = self.add(entry.name.clone(), other);
            return Ok(self.copy_to(other, home));
        };
        agree::check(self.old, own, self.donor, other)?;
        let held = &mut self.edited.module.symbols[own];
        if !reach::is_defined(held) && reach::is_defined(entry) {
            held.linkage = entry.linkage;
            return Ok(self.copy_to(other, own));
        }
        // A stand-in that nothing called takes no arguments, and the linker would fit the new calls to that for good.
        if link::is_stand_in(held)
            && matches!(&held.definition, Definition::Function(it) if it.signature() == Signature::default())
            && self.purpose == Purpose::Define
        {
            held.definition = Definition::Undefined;
        }
        match (&held.definition, &entry.definition) {
            (Definition::Undefined, _) if entry.linkage == Linkage::Public => held.linkage = Linkage::Public,
            (Definition::Data(own), Definition::Data(other)) if own.size < other.size => {
                let (variable, size, wanted) = (entry.name.clone(), own.size, other.size);
                self.edited.warnings.push(Warning::Smaller { variable, size, wanted });
            }
            _ => {}
        }
        self.homes.insert(other, own);
        Ok(own)
    }

    fn private_home(&mut self, other: Symbol, statics: &mut Statics) -> Symbol {
        match statics.find(other) {
            Some(Match::Same(own)) => {
                self.edited.shared.push(self.old.symbols[own].name.clone());
                self.homes.insert(other, own);
                return own;
            }
            Some(Match::Namesake(own)) => self.doubled.push(own),
            None => {}
        }
        let wanted = &self.donor.symbols[other].name;
        let name = self.names.claim(wanted);
        if name != *wanted {
            self.edited.renamed.push((wanted.clone(), name.clone()));
        }
        let home = self.add(name, other);
        self.copy_to(other, home)
    }

    /// The blocks of an old body are gone, with the only code that could use their addresses.
    fn forget_labels(&mut self, replaced: &[Symbol]) {
        for entry in self.edited.module.symbols.values_mut() {
            if let Definition::Data(data) = &mut entry.definition {
                data.references_mut()
                    .filter(|it| replaced.contains(&it.symbol))
                    .for_each(|it| it.block = None);
            }
        }
    }

    fn fill(&mut self, replaced: &[Symbol]) {
        let copied: BTreeSet<Symbol> = self.copied.iter().copied().collect();
        let mut interfaces = Vec::new();
        for other in &self.copied {
            let (home, SymbolData { mut definition, interface, linkage, .. }) =
                (self.homes[other], self.donor.symbols[*other].clone());
            if let Definition::Data(data) = &mut definition {
                data.references_mut()
                    .filter(|it| !copied.contains(&it.symbol))
                    .for_each(|it| it.block = None);
            }
            definition.each_symbol_mut(|symbol| *symbol = self.homes[symbol]);
            let entry = &mut self.edited.module.symbols[home];
            let stays_itself =
                self.purpose == Purpose::Replace && replaced.contains(&home) && reach::is_defined(entry);
            if let (Definition::Function(new), Definition::Function(old)) =
                (&mut definition, &entry.definition)
                && reach::is_defined(entry)
            {
                // This is a fact about the callers, and those stay.
                new.is_replaceable = old.is_replaceable;
            }
            if !stays_itself && replaced.contains(&home) {
                entry.linkage = if linkage == Linkage::Private { Linkage::Public } else { linkage };
            }
            entry.definition = definition;
            if !(stays_itself && entry.interface.is_some()) {
                interfaces.push((home, interface));
            }
        }
        let records = self.donor.records.reached_by(interfaces.iter().filter_map(|(_, it)| it.as_ref()));
        self.edited.module.records.adopt(&records, interfaces.iter_mut().filter_map(|(_, it)| it.as_mut()));
        for (home, interface) in interfaces {
            self.edited.module.symbols[home].interface = interface;
        }
    }
}
