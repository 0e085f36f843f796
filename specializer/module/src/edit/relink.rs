//! Links an edited module again if it was linked, and sees to it that its private symbols keep their names.
//!
//! The linker renames a private symbol whose name a public one wants. Here the private one was first, so it steps
//! aside while names are bound, and then takes its name back.

use cranelift_entity::EntityRef;
use millsim_members::text::Names;
use rustc_hash::FxHashSet;

use super::{EditError, Edited, Warning};
use crate::link::{self, Input, Library, LinkError, Missing, Roots, Undefined};
use crate::{Definition, Linkage, Module, Symbol, verify};

const NAME: &str = "the edited module";

pub(super) struct Relinker<'a> {
    old: &'a Module,
    libraries: &'a [Library<'a>],
    /// The real name of each symbol that has stepped aside, and the one that it has meanwhile.
    aside: Vec<(String, String)>,
}

impl<'a> Relinker<'a> {
    pub fn new(
        old: &'a Module,
        donor: &Module,
        libraries: &'a [Library<'a>],
        names: &mut Names,
        module: &mut Module,
    ) -> Self {
        let public = donor.symbols.values().filter(|entry| entry.linkage != Linkage::Private);
        let mut wanted: FxHashSet<&str> = public.map(|entry| &*entry.name).collect();
        for library in libraries {
            let Library::Symbols(Input { module, .. }) = library else { continue };
            wanted.extend((0..module.symbol_count()).map(|index| module.heading(Symbol::new(index)).name));
        }
        let mut aside = Vec::new();
        for entry in module.symbols.values_mut() {
            if entry.linkage == Linkage::Private && wanted.contains(&*entry.name) {
                let meanwhile = names.claim(&entry.name);
                aside.push((std::mem::replace(&mut entry.name, meanwhile.clone()), meanwhile));
            }
        }
        Self { old, libraries, aside }
    }

    pub fn finish(self, mut edited: Edited, undefined: Undefined) -> Result<Edited, EditError> {
        verify(&edited.module).map_err(EditError::Invalid)?;
        let is_linked = verify::links(self.old).is_ok();
        if is_linked {
            self.link(&mut edited, undefined)?;
        }
        for (name, meanwhile) in self.aside {
            let module = &mut edited.module;
            let Some(own) = module.find(&meanwhile) else { continue };
            if let Some(newcomer) = module.find(&name) {
                edited.renamed.push((name.clone(), meanwhile.clone()));
                let newcomer = &mut module.symbols[newcomer];
                if newcomer.definition == Definition::Undefined {
                    // A later link has to find it by this name.
                    continue;
                }
                (newcomer.name, newcomer.linkage) = (meanwhile, Linkage::Private);
            }
            module.symbols[own].name = name;
        }
        (if is_linked { verify::linked } else { verify })(&edited.module).map_err(EditError::Invalid)?;
        Ok(edited)
    }

    fn link(&self, edited: &mut Edited, undefined: Undefined) -> Result<(), EditError> {
        let explain = |missing: &mut Missing| {
            if self.aside.iter().any(|(name, _)| *name == missing.name) {
                missing.private_in = Some(NAME.to_owned());
            }
        };
        let roots = Roots { names: Vec::new(), all_public: true, undefined };
        let linked = link::program(&[Input::new(NAME, &edited.module)], self.libraries, &roots);
        let linked = linked.map_err(|mut error| {
            if let LinkError::Undefined(missing) = &mut error {
                missing.iter_mut().for_each(explain);
            }
            EditError::Link(error)
        })?;
        let known = link::unsupported_ops(self.old);
        for mut warning in linked.warnings.into_iter().filter(|warning| !known.contains(warning)) {
            if let link::Warning::Undefined(missing) = &mut warning {
                explain(missing);
            }
            edited.warnings.push(Warning::Link(warning));
        }
        edited.module = linked.module;
        Ok(())
    }
}
