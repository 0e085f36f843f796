//! Why a machine did not do what it was asked.

use crate::{Ending, Message};

/// What a [`HostFunction`](crate::HostFunction) fails with.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// Why a [`Machine`](crate::Machine) did not do what it was asked. It can still be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// Nothing has the name.
    #[error("{0}")]
    Unknown(Message),
    /// The name is that of data, or of a function that is private or was compiled for a host's ABI; or the
    /// signature cannot be used.
    #[error("{0}")]
    Uncallable(Message),
    /// There are too few arguments, or too many.
    #[error("{0}")]
    Count(Message),
    /// An argument does not suit its parameter.
    #[error("{message}")]
    #[non_exhaustive]
    Argument {
        /// Which one, from 0.
        index: usize,
        /// It names the parameter and shows the signature.
        message: Message,
    },
    /// Some other value does not suit its type.
    #[error("{0}")]
    Value(Message),
    /// The machine has no such memory, or the program may not write it.
    #[error("the machine has no {}memory for {bytes} bytes at {address:#x}", if *is_write { "writable " } else { "" })]
    #[non_exhaustive]
    Memory {
        /// The first byte.
        address: u64,
        /// How many were asked for.
        bytes: usize,
        /// Whether they were to be written.
        is_write: bool,
    },
    /// The program's `malloc` has refused so many bytes.
    #[error("the program's `malloc` has no room for {0} bytes")]
    NoRoom(usize),
    /// The function faulted, aborted, exited, or reached the limit of cycles. What it has written stays written.
    #[error("{}", stopped(.0))]
    Stopped(Ending),
    /// The flag of [`Machine::stop_when`](crate::Machine::stop_when) or [`Run::stop_when`](crate::Run::stop_when) was
    /// set. What the function has written stays written.
    #[error("the call was interrupted")]
    Interrupted,
    /// A host function failed, or gave results that do not suit its signature.
    #[error("the host function `{function}` failed: {source}")]
    #[non_exhaustive]
    Host {
        /// Its name.
        function: String,
        /// What went wrong.
        source: HostError,
    },
}

fn stopped(ending: &Ending) -> String {
    match ending {
        Ending::Exit(status) => format!("the program exited with status {status}"),
        Ending::Abort(story) | Ending::Fault(story) => format!("fault: {story}"),
        Ending::Limit => "the call reached the limit of cycles".to_owned(),
        Ending::Interrupted => CallError::Interrupted.to_string(),
    }
}

impl CallError {
    /// Not a `From`, which would put an internal type in the public interface.
    pub(crate) fn stopped(ending: millsim_host::Ending) -> Self {
        match Ending::of(ending) {
            Ending::Interrupted => Self::Interrupted,
            other => Self::Stopped(other),
        }
    }

    pub(crate) fn value(text: String) -> Self {
        Self::Value(Message::of(text))
    }
}
