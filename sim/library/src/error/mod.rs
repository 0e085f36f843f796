//! Why millsim cannot go on.

mod call;
mod edit;

use std::io;
use std::path::PathBuf;

use millsim_llvm::driver;

pub use self::call::{CallError, HostError};
pub use self::edit::{EditError, Mismatch};
use crate::Message;

/// Why millsim cannot go on. A program that faults is no error: see [`Ending`](crate::Ending).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a directory cannot be read.
    #[error("cannot read `{}`: {source}", path.display())]
    #[non_exhaustive]
    Read {
        /// As it was given.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file cannot be written. If it was there, it is as it was.
    #[error("cannot write `{}`: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// As it was given.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The writer that a trace goes to has failed.
    #[error("cannot write the trace: {0}")]
    Trace(#[source] io::Error),
    /// An input is unknown, damaged, or of a kind that cannot be used here.
    #[error("{0}")]
    Input(Message),
    /// A member is unknown or not valid.
    #[error("{0}")]
    Member(Message),
    /// clang or rustc is needed, and cannot be run.
    #[error("{0}")]
    Tool(Message),
    /// A source has errors.
    #[error("{0}")]
    Compile(Message),
    /// The inputs do not make a whole.
    #[error("{0}")]
    Link(Message),
    /// A module cannot be turned into a member's code.
    #[error("{0}")]
    Specialize(Message),
    /// An edit of a module was not made.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// A [`Machine`](crate::Machine) refused a call, or the call did not return.
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Error {
    /// Not a `From`, which would put an internal type in the public interface.
    pub(crate) fn from_driver(error: driver::Error) -> Self {
        use driver::Error::*;
        match error {
            Read { path, source } => Self::Read { path, source },
            Refused { .. } => Self::Input(Message::of(error)),
            Scratch(_) | NoClang { .. } | NoRustc { .. } => Self::Tool(Message::of(error)),
            Failed { .. } | Text(_) | Imported { .. } => Self::Compile(Message::of(error)),
        }
    }
}
