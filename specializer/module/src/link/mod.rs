//! Joins modules: [`merge`] into one that can be linked further, [`program`] into one that can run.
//!
//! Both bind each name to one definition (`bind`), choose which definitions to keep, and copy those into a
//! new module (`gather`). `docs/module-format.md` gives the rules.

mod adapt;
pub mod archive;
mod bind;
mod gather;
mod made;
mod messages;
mod reach;

pub use millsim_members::image::START;

use self::bind::{Binder, Target};
use self::gather::Gathering;
pub use self::made::is_stand_in;
pub(crate) use self::messages::unsupported_ops;
pub use self::messages::{LinkError, Missing, Warning};
use crate::file::source::{Kind, Source};
use crate::{Definition, Linkage, Module, Symbol, SymbolData, verify};

/// A [`Module`] that verifies, or an open [`crate::file::File`].
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// For messages.
    pub name: &'a str,
    pub module: &'a dyn Source,
}

impl<'a> Input<'a> {
    pub fn new(name: &'a str, module: &'a dyn Source) -> Self {
        Self { name, module }
    }
}

/// Where the names that a program lacks are looked for. The first library that has a name provides it.
#[derive(Clone, Copy)]
pub enum Library<'a> {
    /// Gives single symbols, and no constructors or destructors. They become weak, and a private one is
    /// renamed `NAME.SYMBOL`, so that a second link finds them and shares their state. The name is
    /// therefore a short word that never changes, such as `libc`.
    Symbols(Input<'a>),
    /// Gives a whole member when it defines a name that is wanted.
    Archive(&'a [Input<'a>]),
}

/// What a program keeps, besides its constructors and destructors and all that these reach.
#[derive(Clone, Debug)]
pub struct Roots {
    pub names: Vec<String>,
    /// Whether to keep every symbol that the inputs define and that is not private.
    pub all_public: bool,
    pub undefined: Undefined,
}

/// What becomes of a name that is reached, is not weak, and has no definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    Error,
    /// A warning, and a function that faults when called. A root must still be defined.
    Fault,
}

impl Default for Roots {
    fn default() -> Self {
        Self { names: vec![START.to_owned()], all_public: false, undefined: Undefined::Error }
    }
}

#[derive(Clone, Debug)]
pub struct Linked {
    /// It passes [`verify::linked`].
    pub module: Module,
    /// The symbol of each of [`Roots::names`], whose own name differs if the root was an alias.
    pub roots: Vec<Symbol>,
    pub warnings: Vec<Warning>,
}

/// One module with everything that the inputs hold. Aliases and undefined names stay.
pub fn merge(inputs: &[Input]) -> Result<Module, LinkError> {
    let mut binder = Binder::new(inputs, &[])?;
    let mut gathering = Gathering::default();
    for spot in binder.program_symbols() {
        let home = binder.home(spot);
        gathering.targets.insert(spot, Target { home, offset: 0 });
        let entry = match gathering.kept.entry(home) {
            std::collections::btree_map::Entry::Vacant(vacant) => vacant.insert(binder.copy(home)?),
            std::collections::btree_map::Entry::Occupied(occupied) => occupied.into_mut(),
        };
        let heading = binder.heading(spot);
        if entry.definition == Definition::Undefined && heading.linkage != Linkage::Weak {
            entry.linkage = Linkage::Public;
        }
    }
    let (module, _) = gathering.finish(&binder)?;
    verify(&module).map_err(LinkError::Invalid)?;
    Ok(module)
}

/// A program that holds only what the roots reach. Linking it again changes nothing.
pub fn program(inputs: &[Input], libraries: &[Library], roots: &Roots) -> Result<Linked, LinkError> {
    let wanted = |name: &String| SymbolData::new(name, Linkage::Public, Definition::Undefined);
    let wishes = Module { symbols: roots.names.iter().map(wanted).collect(), ..Module::default() };
    let inputs = [&[Input::new("the linker", &wishes)], inputs].concat();
    let mut binder = Binder::new(&inputs, libraries)?;
    let wishes: Vec<_> = binder.program_symbols().into_iter().take(roots.names.len()).collect();
    let reach::Reached { gathering, missing } = loop {
        let mut starts = wishes.clone();
        starts.extend(binder.program_symbols().into_iter().filter(|&spot| {
            let heading = binder.heading(spot);
            roots.all_public && heading.kind != Kind::Undefined && heading.linkage != Linkage::Private
        }));
        match reach::from(&mut binder, &starts) {
            Ok(reached) => break reached,
            // A new member may replace weak definitions that have been followed already, so start again.
            Err(reach::Stop::NeedsMember(member)) => binder.include(member)?,
            Err(reach::Stop::Failed(error)) => return Err(error),
        }
    };
    let is_fatal = |missing: &Missing| roots.undefined == Undefined::Error || missing.wanted_by.is_none();
    let fatal: Vec<Missing> = missing.values().filter(|missing| is_fatal(missing)).cloned().collect();
    if !fatal.is_empty() {
        return Err(LinkError::Undefined(fatal));
    }
    let root_homes: Vec<_> = wishes.iter().map(|spot| gathering.targets[spot].home).collect();
    let (mut module, numbers) = gathering.finish(&binder)?;
    // The members of an archive have been verified only one definition at a time.
    let has_members = libraries.iter().any(|library| matches!(library, Library::Archive([_, ..])));
    (if has_members { verify::across_symbols } else { verify::size })(&module).map_err(LinkError::Invalid)?;
    made::hook_callers(&mut module)?;
    let mut warnings = messages::unsupported_ops(&module);
    made::faulting_bodies(&mut module, missing.keys().map(|home| numbers[home]));
    warnings.extend(missing.into_values().map(Warning::Undefined));
    warnings.extend(adapt::calls(&mut module));
    Ok(Linked { module, roots: root_homes.iter().map(|home| numbers[home]).collect(), warnings })
}
