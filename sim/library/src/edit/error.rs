//! Why an edit was not made.

use std::fmt;

use millsim_members::diagnostic::nearest;
use millsim_module::link::LinkError;
use millsim_module::{Symbol, edit};

use super::report::listed;
use crate::{Error, Layout, Message, Module, Signature};

/// Why an edit was not made. The module is as it was.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The module, or the donor, has no function of this name.
    #[error("{message}")]
    #[non_exhaustive]
    NoFunction {
        /// The name that was asked for.
        name: String,
        /// Whether it was the donor that lacked it.
        is_in_donor: bool,
        /// The same for people, with where clang has put the function's body if that is known.
        message: Message,
    },
    /// The module and the donor do not agree on a function's type.
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    /// The module has a symbol with the name that a clone was to get.
    #[error("the module has a `{0}` already; give the clone another name")]
    NameTaken(String),
    /// A parameter of a [`Cloning`](crate::Cloning) is unknown, or its value does not suit its type.
    #[error("{0}")]
    Parameter(Message),
    /// The function cannot be cloned in this way, or the result does not verify.
    #[error("{0}")]
    Refused(Message),
}

/// Two types for one function. It prints both, and a struct that they differ in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The module's name for it.
    pub name: String,
    /// Its signature in the module. `None` for data, and where [`Module::signature`] has none.
    pub own: Option<Signature>,
    /// Its signature in the donor.
    pub donor: Option<Signature>,
    /// The first struct or union that differs, in the module and in the donor.
    pub layouts: Option<(Layout, Layout)>,
    /// For [`Module::define`], the symbols that stay and that use the function as it is.
    pub users: Vec<String>,
    /// Whether one of the two is private and has no signature, so that a compiler may have changed it.
    is_fitted: bool,
    shapes: [String; 2],
}

impl EditError {
    pub(super) fn of(error: edit::EditError, module: &Module, donor: &Module) -> Error {
        use edit::EditError::*;
        let place = |is_in_donor| if is_in_donor { "the donor" } else { "the module" };
        Error::Edit(match error {
            Unknown { name, is_in_donor, folded_into } => {
                let graph = if is_in_donor { &donor.graph } else { &module.graph };
                let functions = graph.functions().map(|(symbol, _)| &*graph.symbols[symbol].name);
                let keep = format!("compile with `--replaceable {name}` to keep calls of it");
                let advice = match (&folded_into[..], nearest(&name, functions)) {
                    ([], near) => {
                        let rename = match (near, is_in_donor) {
                            (Some(near), false) => format!("did you mean `{near}`?\n  "),
                            (None, false) => String::new(),
                            (near, true) => {
                                format!("`--from {}` takes one of another name\n  ", near.unwrap_or("NAME"))
                            }
                        };
                        format!(
                            "{rename}if its source has one, it was inlined everywhere or left out as unused; {keep}"
                        )
                    }
                    (callers, _) => format!("clang has folded it into {}; {keep}", listed(callers)),
                };
                let message =
                    Message::of(format!("{} has no function `{name}`\n  {advice}", place(is_in_donor)));
                Self::NoFunction { name, is_in_donor, message }
            }
            NotAFunction { name, is_in_donor } => {
                let message = Message::of(format!("`{name}` in {} is not a function", place(is_in_donor)));
                Self::NoFunction { name, is_in_donor, message }
            }
            Mismatch { own, other, records, users } => {
                let layouts = records.and_then(|(own, other)| module.layout(&own).zip(donor.layout(&other)));
                let sides = [(module, own), (donor, other)];
                let is_fitted = sides.iter().any(|&(module, symbol)| {
                    let entry = &module.graph.symbols[symbol];
                    entry.linkage == millsim_module::Linkage::Private && entry.interface.is_none()
                });
                Self::Mismatch(Box::new(self::Mismatch {
                    name: module.graph.symbols[own].name.clone(),
                    own: Signature::of_symbol(&module.graph, own),
                    donor: Signature::of_symbol(&donor.graph, other),
                    layouts,
                    users,
                    is_fitted,
                    shapes: sides.map(|(module, symbol)| shapes(module, symbol)),
                }))
            }
            NameTaken(name) => Self::NameTaken(name),
            Refused(reason) => Self::Refused(Message::of(reason)),
            Invalid(error) => {
                Self::Refused(Message::of(format!("the edited module would not be valid: {error}")))
            }
            Link(error @ LinkError::Undefined(_)) => {
                let advice = "a program has only what `main` reaches; `millsim module link` keeps every public function";
                return Error::Link(Message::of(format!("{error}\n  {advice}")));
            }
            Link(error) => return Error::Link(Message::of(error)),
        })
    }

    pub(super) fn of_cloning(error: edit::EditError, module: &Module, function: &str) -> Error {
        match error {
            edit::EditError::Refused(reason) => {
                Self::Refused(Message::of(format!("cannot clone `{function}`: {reason}"))).into()
            }
            other => Self::of(other, module, module),
        }
    }
}

/// As in genAsm.
fn shapes(module: &Module, symbol: Symbol) -> String {
    let list =
        |types: &[millsim_module::Type]| types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match (
        module.graph.function(symbol).map(|function| function.signature()),
        &module.graph.symbols[symbol].interface,
    ) {
        (Some(shapes), _) => format!("({}) -> ({})", list(&shapes.parameters), list(&shapes.results)),
        (None, Some(_)) => "a declaration".to_owned(),
        (None, None) => "data".to_owned(),
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the signatures of `{}` differ", self.name)?;
        let sides = [("module", &self.own), ("donor", &self.donor)];
        for ((place, signature), shapes) in sides.into_iter().zip(&self.shapes) {
            write!(f, "\n  {:14} ", format!("in the {place}:"))?;
            match signature {
                Some(signature) if !signature.is_guessed => write!(f, "{signature}")?,
                _ => f.write_str(shapes)?,
            }
            if let Some(note) = signature.as_ref().and_then(Signature::note) {
                write!(f, "\n    {note}")?;
            }
        }
        if self.layouts.is_none() && self.shapes[0] != self.shapes[1] && self.own == self.donor {
            write!(f, "\n  they are passed differently: {} and {}", self.shapes[0], self.shapes[1])?;
        }
        for (place, layout) in
            self.layouts.iter().flat_map(|(own, donor)| [("module", own), ("donor", donor)])
        {
            write!(f, "\n  the {place} has {}", layout.to_string().replace('\n', "\n  "))?;
        }
        if !self.users.is_empty() {
            write!(f, "\n  it is used by {}; define those anew together with it", listed(&self.users))?;
        }
        if self.is_fitted {
            write!(
                f,
                "\n  clang changes the parameters of a `static` function; `--replaceable {}` prevents that",
                self.name
            )?;
        }
        Ok(())
    }
}
