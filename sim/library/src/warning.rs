//! What compiling has to say besides its result.

use std::fmt;

use crate::Message;

/// Something that a [`Compiler`](crate::Compiler) has to say, and that does not stop it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Warning {
    /// What clang or rustc printed, as it printed it.
    Tool(Message),
    /// Code that will fault if it is reached.
    Link(Message),
    /// A name that was to be [replaceable](crate::Compiler::replaceable), and that no input has as such a function.
    NotReplaceable(String),
    /// conAsm whose first line names one built-in member, and that is assembled for another member.
    OtherMember(Message),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(message) => message.fmt(f),
            Self::Link(message) | Self::OtherMember(message) => write!(f, "warning: {message}"),
            Self::NotReplaceable(name) => {
                write!(
                    f,
                    "warning: `--replaceable {name}` has no effect: no C or genAsm input defines that function"
                )
            }
        }
    }
}
