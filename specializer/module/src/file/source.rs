//! A module that can be read one definition at a time, so that the linker pays only for what it reaches.

use super::FileError;
use crate::interface::{Interface, Records};
use crate::symbols::Hook;
use crate::{Definition, Linkage, Module, Symbol};

/// What can be told of a symbol without reading its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub kind: Kind,
}

millsim_members::named_enum! {
    /// Which [`Definition`] a symbol has.
    pub enum Kind {
        Undefined = "declare",
        Function = "func",
        Data = "data",
        Alias = "alias",
    }
}

pub trait Source {
    fn symbol_count(&self) -> usize;
    fn heading(&self, symbol: Symbol) -> Heading<'_>;
    /// A copy, which is valid as far as can be told without the other definitions.
    fn definition(&self, symbol: Symbol) -> Result<Definition, FileError>;
    fn interface(&self, symbol: Symbol) -> Result<Option<Interface>, FileError>;
    fn records(&self) -> Result<&Records, FileError>;
    fn constructors(&self) -> &[Hook];
    fn destructors(&self) -> &[Hook];
}

/// The module must be one that verifies.
impl Source for Module {
    fn symbol_count(&self) -> usize {
        self.symbols.len()
    }

    fn heading(&self, symbol: Symbol) -> Heading<'_> {
        let entry = &self.symbols[symbol];
        let kind = match entry.definition {
            Definition::Undefined => Kind::Undefined,
            Definition::Function(_) => Kind::Function,
            Definition::Data(_) => Kind::Data,
            Definition::Alias { .. } => Kind::Alias,
        };
        Heading { name: &entry.name, linkage: entry.linkage, kind }
    }

    fn definition(&self, symbol: Symbol) -> Result<Definition, FileError> {
        Ok(self.symbols[symbol].definition.clone())
    }

    fn interface(&self, symbol: Symbol) -> Result<Option<Interface>, FileError> {
        Ok(self.symbols[symbol].interface.clone())
    }

    fn records(&self) -> Result<&Records, FileError> {
        Ok(&self.records)
    }

    fn constructors(&self) -> &[Hook] {
        &self.constructors
    }

    fn destructors(&self) -> &[Hook] {
        &self.destructors
    }
}
