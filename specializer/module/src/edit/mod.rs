//! Edits of a module: [`replace`] and [`define`] take definitions from another, and [`clone`] copies a function
//! under another signature.
//!
//! Each makes a new module and verifies it, so a failure changes nothing. A symbol that stays keeps its name, and a
//! new one never takes the name of one that the edit removes: a running machine finds its data by name.
//! `docs/editing.md` gives the rules.

mod agree;
mod body;
mod clone;
mod constant;
mod folded;
mod graft;
mod reach;
mod redirect;
mod relink;
mod statics;
mod windows;

pub use self::clone::{Addition, Cloning, clone, interface_of};
pub use self::constant::Constant;
use self::graft::{Graft, Purpose};
use crate::link::{self, Library, LinkError};
use crate::{Definition, Linkage, Module, Symbol, VerifyError};

#[derive(Clone, Debug, Default)]
pub struct Edited {
    pub module: Module,
    /// The names that have a new definition.
    pub replaced: Vec<String>,
    /// Private symbols that had to give up their name, with the new one.
    pub renamed: Vec<(String, String)>,
    /// Private variables of the module that the new code uses in place of its own.
    pub shared: Vec<String>,
    /// Direct calls that go to a clone now, and those that had to stay with the original.
    pub redirected_calls: usize,
    pub other_calls: usize,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// The callers hold ops of the function's body.
    Folded {
        function: String,
        callers: Vec<String>,
    },
    /// A compiler saw the function together with others. `callers` are those that still name it.
    Assumed {
        function: String,
        callers: Vec<String>,
    },
    /// The function that was taken is private, so its compiler may have fitted it to its callers.
    Fitted {
        function: String,
    },
    /// The new code has a private variable of its own beside the module's of that name.
    Separate {
        variable: String,
    },
    /// The new code uses the module's data, and was compiled for more of it.
    Smaller {
        variable: String,
        size: u32,
        wanted: u32,
    },
    Link(link::Warning),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditError {
    /// `folded_into` hold ops of a function that had the name.
    Unknown {
        name: String,
        is_in_donor: bool,
        folded_into: Vec<String>,
    },
    NotAFunction {
        name: String,
        is_in_donor: bool,
    },
    /// `own` is the module's symbol, and `other` the donor's. `records` are the first two that differ.
    Mismatch {
        own: Symbol,
        other: Symbol,
        records: Option<(String, String)>,
        users: Vec<String>,
    },
    NameTaken(String),
    /// Why a function cannot be cloned like this.
    Refused(String),
    Link(LinkError),
    Invalid(VerifyError),
}

/// Gives `name` the body of the donor's function `donor_name`. `libraries` serve if the module is linked.
pub fn replace(
    module: &Module,
    name: &str,
    donor: &Module,
    donor_name: &str,
    libraries: &[Library],
) -> Result<Edited, EditError> {
    let own = callable(module, name, false)?;
    let other = callable(donor, donor_name, true)?;
    if !reach::is_defined(&donor.symbols[other]) {
        return Err(EditError::Unknown {
            name: donor_name.into(),
            is_in_donor: true,
            folded_into: Vec::new(),
        });
    }
    agree::check(module, own, donor, other)?;
    Graft::new(module, donor, Purpose::Replace).run(&[(other, Some(own))], libraries)
}

/// Takes each definition of the donor that is not private, in place of any of its name, and the donor's hooks. A
/// weak or common one replaces nothing. A signature may change if nothing that stays uses the function.
pub fn define(module: &Module, donor: &Module, libraries: &[Library]) -> Result<Edited, EditError> {
    let by_name = reach::by_name(module);
    let mut roots = Vec::new();
    for (other, entry) in &donor.symbols {
        let own = by_name.get(&*entry.name).copied();
        let is_open = own.is_none_or(|own| !reach::is_defined(&module.symbols[own]));
        let is_taken = entry.linkage == Linkage::Public || (entry.linkage != Linkage::Private && is_open);
        if is_taken && reach::is_defined(entry) {
            roots.push((other, own));
        }
    }
    let replaced: Vec<Symbol> = roots.iter().filter_map(|&(_, own)| own).collect();
    let going = reach::only_for(module, &replaced);
    for (other, own) in roots.iter().filter_map(|&(other, own)| Some((other, own?))) {
        let Err(EditError::Mismatch { records, .. }) = agree::check(module, own, donor, other) else {
            continue;
        };
        let staying =
            reach::users(module, own).filter(|user| !replaced.contains(user) && !going.contains(user));
        let users = reach::names(module, staying);
        if !users.is_empty() {
            return Err(EditError::Mismatch { own, other, records, users });
        }
    }
    Graft::new(module, donor, Purpose::Define).run(&roots, libraries)
}

fn refused<T>(reason: impl ToString) -> Result<T, EditError> {
    Err(EditError::Refused(reason.to_string()))
}

/// The function or the declaration that a name stands for.
fn callable(module: &Module, name: &str, is_in_donor: bool) -> Result<Symbol, EditError> {
    let unknown =
        || EditError::Unknown { name: name.into(), is_in_donor, folded_into: folded::into(module, name) };
    match reach::through_aliases(module, module.find(name).ok_or_else(unknown)?) {
        (symbol, 0) if !matches!(module.symbols[symbol].definition, Definition::Data(_)) => Ok(symbol),
        _ => Err(EditError::NotAFunction { name: name.into(), is_in_donor }),
    }
}
