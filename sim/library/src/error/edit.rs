//! Why an edit was not made.

use std::fmt;

use crate::message::listed;
use crate::{Layout, Message, Signature};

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
    pub(crate) is_fitted: bool,
    pub(crate) shapes: [String; 2],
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
