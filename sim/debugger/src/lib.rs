//! Internal to millsim: the debugger.
//!
//! A [`Session`] takes commands and says what it did. Under it, `travel` moves a machine to any moment of its run, by
//! snapshots and replay, and `lineage` follows each operand through the last stretch before that moment. This crate
//! must not know load modules or the specializer.

mod arrival;
mod command;
mod expression;
mod format;
mod lineage;
mod lines;
mod listing;
mod moment;
mod moves;
#[cfg(feature = "tui")]
pub mod screen;
mod script;
mod search;
mod session;
mod sites;
mod sources;
mod stops;
mod travel;

pub use command::{COMMANDS, Command, Reply, Wish};
pub use format::Format;
pub use lineage::{FrameLineage, Tag};
pub use moment::Moment;
pub use script::{ScriptError, run_script};
pub use session::{Activation, Session, Subject};
pub use sources::Sources;
pub use travel::{Activity, Beat};

/// Why a command was not carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The user stopped a long move.
    Interrupted,
    /// It says what is wrong, and what to do.
    Refused(String),
}

type Done<T = ()> = Result<T, Trouble>;

fn refuse<T>(reason: impl Into<String>) -> Done<T> {
    Err(Trouble::Refused(reason.into()))
}

/// Refuses a name that is not known, with the one that was most likely meant, or else with the advice.
fn misspelt<'a, T>(
    what: String,
    wrong: &str,
    known: impl IntoIterator<Item = &'a str>,
    advice: &str,
) -> Done<T> {
    match millsim_members::diagnostic::nearest(wrong, known) {
        Some(name) => refuse(format!("{what}; did you mean `{name}`?")),
        None if advice.is_empty() => refuse(what),
        None => refuse(format!("{what}; {advice}")),
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Interrupted => "interrupted",
            Self::Refused(reason) => reason,
        })
    }
}
