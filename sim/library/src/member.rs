//! Members of the family.

use std::path::Path;

use millsim_members::Diagnostic;

use crate::{Error, Message, files};

/// One valid member of the Mill family: its belt, slots, latencies, caches and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member(pub(crate) millsim_members::Member);

/// A field of a member, as [`Member::with_settings`] names it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemberKey {
    /// Such as `belt` or `latency.dram`.
    pub name: &'static str,
    /// What it means.
    pub summary: &'static str,
    /// The values that it can have, in words.
    pub values: String,
}

fn refused(diagnostic: Diagnostic) -> Error {
    Error::Member(Message::of(diagnostic))
}

impl Member {
    /// The names of the built-in members, smallest first.
    pub const BUILTIN: &'static [&'static str] = &millsim_members::Member::BUILTIN;

    /// A built-in member, whose name may be in any letter case.
    pub fn builtin(name: &str) -> Result<Self, Error> {
        millsim_members::Member::builtin(name).map(Self).ok_or_else(|| {
            let advice = format!("the members are {}; or give a .ron file", Self::BUILTIN.join(", "));
            let unknown = Diagnostic::new(format!("there is no member `{name}`")).advice(advice);
            refused(unknown.suggest(name, Self::BUILTIN.iter().copied()))
        })
    }

    /// A built-in member by its name, or else the member in a file.
    pub fn find(name_or_path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = name_or_path.as_ref();
        let name = path.to_string_lossy();
        match Self::builtin(&name) {
            Err(_) if path.exists() || path.extension().is_some() => {
                Self::from_ron(&files::read_text(path)?, &name)
            }
            result => result,
        }
    }

    /// Reads a member file: every field, or a `base` and changes to it. `file_name` is for messages.
    pub fn from_ron(text: &str, file_name: &str) -> Result<Self, Error> {
        millsim_members::Member::from_ron(text, file_name).map(Self).map_err(refused)
    }

    /// This member with some fields changed, each to a value written as in a member file.
    pub fn with_settings(&self, settings: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self, Error> {
        self.0.with_settings(settings).map(Self).map_err(refused)
    }

    /// Every field, in the order of a member file.
    pub fn keys() -> impl Iterator<Item = MemberKey> {
        let keys = millsim_members::Member::keys().iter();
        keys.map(|key| MemberKey { name: key.name, summary: key.summary, values: key.limit.to_string() })
    }

    /// Such as `gold`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The main sizes, in one line.
    pub fn summary(&self) -> String {
        let millsim_members::Member { belt, widest_operand, scratchpad, exu, flow, .. } = &self.0;
        format!(
            "belt {belt:2}, {} exu and {} flow slots, operands of {widest_operand:2} bytes, scratchpad of {scratchpad}",
            exu.slots, flow.slots
        )
    }

    /// A whole member file. An unchanged built-in member's says which figures are published.
    pub fn to_ron(&self) -> String {
        let unchanged = Self::builtin(self.name()).is_ok_and(|builtin| builtin == *self);
        let text = millsim_members::Member::builtin_text(self.name()).filter(|_| unchanged);
        text.map_or_else(|| self.0.to_ron(), str::to_owned)
    }
}
