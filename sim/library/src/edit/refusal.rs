//! Puts the reason that an edit was not made into a user's terms.

use millsim_members::diagnostic::nearest;
use millsim_module::link::LinkError;
use millsim_module::{Symbol, edit};

use crate::message::listed;
use crate::{EditError, Error, Message, Module, Signature};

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
                Self::Mismatch(Box::new(crate::Mismatch {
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
