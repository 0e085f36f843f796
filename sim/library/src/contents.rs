//! What a module holds: its symbols, and the images that are stored in it.

use std::fmt;

use millsim_module::file::{self, File};
use millsim_module::symbols::Mutability;
use millsim_module::{Definition, SymbolData, link};

use crate::provided::library_test;
use crate::{Module, Signature, VERSION};

/// A named part of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// No other symbol of the module has it.
    pub name: String,
    /// What it is.
    pub kind: SymbolKind,
    /// How the linker treats its name.
    pub linkage: Linkage,
    /// As [`Module::signature`] gives it.
    pub signature: Option<Signature>,
    /// The bytes of a variable or a constant.
    pub size: Option<u32>,
    /// Whether it is a function that was compiled as [replaceable](crate::Compiler::replaceable).
    pub is_replaceable: bool,
    /// Whether the linker put it there, from the C library.
    pub is_in_library: bool,
}

/// What a [`Symbol`] is. It prints as a word in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// Code.
    Function,
    /// Data that can be written.
    Variable,
    /// Data that cannot.
    Constant,
    /// Another name for a place in some other symbol.
    Alias,
    /// A name that is used and has no definition.
    Undefined,
}

/// How the linker treats a [`Symbol`]'s name. It prints as genAsm's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Only its own module sees it, as with C's `static`.
    Private,
    /// Every module sees it.
    Public,
    /// A public definition elsewhere wins.
    Weak,
    /// Zeroed data that merges with others of its name.
    Common,
}

/// A member's code that [`Specializer::store`](crate::Specializer::store) has put in a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredImage {
    /// The member's name.
    pub member: String,
    /// The version of millsim that made it.
    pub tool_version: String,
    /// What it takes of the file, in bytes.
    pub size: usize,
    /// Whether that version is this one. If so, it serves the member and the options that it was made for: see
    /// [`Specializer::is_stored`](crate::Specializer::is_stored).
    pub is_current: bool,
}

impl Module {
    /// Its symbols, in the order of the file.
    pub fn symbols(&self) -> Vec<Symbol> {
        let is_provided = library_test(Some(self), true);
        let describe = |(symbol, entry): (_, &SymbolData)| {
            let (kind, size) = match &entry.definition {
                _ if link::is_stand_in(entry) => (SymbolKind::Undefined, None),
                Definition::Undefined => (SymbolKind::Undefined, None),
                Definition::Function(_) => (SymbolKind::Function, None),
                Definition::Alias { .. } => (SymbolKind::Alias, None),
                Definition::Data(data) if data.mutability == Mutability::Constant => {
                    (SymbolKind::Constant, Some(data.size))
                }
                Definition::Data(data) => (SymbolKind::Variable, Some(data.size)),
            };
            let linkage = match entry.linkage {
                millsim_module::Linkage::Private => Linkage::Private,
                millsim_module::Linkage::Public => Linkage::Public,
                millsim_module::Linkage::Weak => Linkage::Weak,
                millsim_module::Linkage::Common => Linkage::Common,
            };
            Symbol {
                name: entry.name.clone(),
                kind,
                linkage,
                signature: Signature::of_symbol(&self.graph, symbol),
                size,
                is_replaceable: self.graph.function(symbol).is_some_and(|function| function.is_replaceable),
                is_in_library: linkage == Linkage::Weak && is_provided(&entry.name),
            }
        };
        self.graph.symbols.iter().map(describe).collect()
    }

    /// The images that are stored in it.
    pub fn stored_images(&self) -> Vec<StoredImage> {
        let describe = |file::StoredImage { key, bytes }: &file::StoredImage| StoredImage {
            member: key.member.to_owned(),
            tool_version: key.tool_version.to_owned(),
            size: bytes.len(),
            is_current: key.tool_version == VERSION,
        };
        self.opened().map(|file: File| file.images().iter().map(describe).collect()).unwrap_or_default()
    }
}

impl fmt::Display for SymbolKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Function => "function",
            Self::Variable => "variable",
            Self::Constant => "constant",
            Self::Alias => "alias",
            Self::Undefined => "undefined",
        })
    }
}

impl fmt::Display for Linkage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Private => "private",
            Self::Public => "public",
            Self::Weak => "weak",
            Self::Common => "common",
        })
    }
}
