//! The programs that are built in.

use millsim_members::Diagnostic;
use millsim_programs::{PROGRAMS, Program};

use crate::{Error, Message};

/// A built-in program. A [`Compiler`](crate::Compiler) takes its name as an input, and needs no clang for it.
#[derive(Clone, Copy, Debug)]
pub struct Example(&'static Program);

impl Example {
    /// All of them, language by language.
    pub fn all() -> impl Iterator<Item = Self> {
        PROGRAMS.iter().map(Self)
    }

    /// The one of this name.
    pub fn named(name: &str) -> Result<Self, Error> {
        millsim_programs::find(name).map(Self).ok_or_else(|| unknown("built-in program", name))
    }

    /// Such as `sort`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Such as `sort.c`.
    pub fn file_name(self) -> &'static str {
        self.0.file_name
    }

    /// What it does, in a sentence.
    pub fn summary(self) -> &'static str {
        self.0.summary()
    }

    /// The text of its one file.
    pub fn source(self) -> &'static str {
        self.0.source
    }

    /// The standard input for which it prints [`Self::expected_output`].
    pub fn input(self) -> &'static [u8] {
        self.0.input
    }

    /// What it prints when it has no arguments.
    pub fn expected_output(self) -> &'static [u8] {
        self.0.output
    }
}

pub(crate) fn unknown(what: &str, name: &str) -> Error {
    let unknown = Diagnostic::new(format!("there is no {what} `{name}`"))
        .advice("`millsim examples` lists the built-in programs");
    Error::Input(Message::of(unknown.suggest(name, Example::all().map(Example::name))))
}
