//! A module and its symbols.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use millsim_members::data::Relocation;
use millsim_members::text::Names;

use crate::interface::{Interface, Records};
use crate::{Block, Function, Symbol};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// Names are unique.
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    /// Called before `main`, lowest priority first, with as many of `main`'s arguments as they take.
    pub constructors: Vec<Hook>,
    /// Called at exit, in the opposite order.
    pub destructors: Vec<Hook>,
    /// The structs and unions that interfaces name.
    pub records: Records,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook {
    pub priority: u32,
    pub function: Symbol,
}

impl Hook {
    /// That of one that states none, as in C.
    pub(crate) const USUAL_PRIORITY: u32 = 65535;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolData {
    pub name: String,
    pub linkage: Linkage,
    pub definition: Definition,
    /// Of a function, or of a declaration of one, if its source said.
    pub interface: Option<Interface>,
}

impl SymbolData {
    pub fn new(name: impl Into<String>, linkage: Linkage, definition: Definition) -> Self {
        Self { name: name.into(), linkage, definition, interface: None }
    }
}

millsim_members::named_enum! {
    /// How the linker treats a name.
    pub enum Linkage {
        Private = "private",
        Public = "public",
        /// A public definition elsewhere wins. If it is undefined and stays so, its address is 0.
        Weak = "weak",
        /// Zeroed data that merges with others of its name; the largest wins.
        Common = "common",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    Function(Box<Function>),
    Data(Data),
    /// Another name for a place in `target`. Linking a program leaves none.
    Alias {
        target: Symbol,
        offset: i64,
    },
}

millsim_members::named_enum! {
    pub enum Mutability {
        Constant = "constant",
        Writable = "data",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub mutability: Mutability,
    pub size: u32,
    /// A power of two.
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation<Reference>>,
}

/// What data can point to: a symbol, or a block of a function, as [`crate::Operation::Label`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub symbol: Symbol,
    pub block: Option<Block>,
}

impl From<Symbol> for Reference {
    fn from(symbol: Symbol) -> Self {
        Self { symbol, block: None }
    }
}

impl Definition {
    /// Visits each symbol that it names.
    pub fn each_symbol(&self, mut visit: impl FnMut(Symbol)) {
        match self {
            Self::Undefined => {}
            Self::Function(function) => {
                let insts = function.blocks.values().flat_map(|block| &block.insts);
                insts.filter_map(|inst| inst.operation.symbol()).for_each(visit);
            }
            Self::Data(data) => data.references().map(|reference| reference.symbol).for_each(visit),
            Self::Alias { target, .. } => visit(*target),
        }
    }

    pub fn each_symbol_mut(&mut self, mut visit: impl FnMut(&mut Symbol)) {
        match self {
            Self::Undefined => {}
            Self::Function(function) => {
                let insts = function.blocks.values_mut().flat_map(|block| &mut block.insts);
                insts.filter_map(|inst| inst.operation.symbol_mut()).for_each(visit);
            }
            Self::Data(data) => data.references_mut().for_each(|reference| visit(&mut reference.symbol)),
            Self::Alias { target, .. } => visit(target),
        }
    }
}

impl Data {
    pub fn references_mut(&mut self) -> impl Iterator<Item = &mut Reference> {
        self.relocations.iter_mut().flat_map(|it| [&mut it.target].into_iter().chain(&mut it.minus))
    }

    pub fn references(&self) -> impl Iterator<Item = Reference> {
        self.relocations.iter().flat_map(|relocation| [relocation.target].into_iter().chain(relocation.minus))
    }
}

impl Module {
    /// A linear search: keep a map to look up many names.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.symbols.iter().find(|(_, data)| data.name == name).map(|(symbol, _)| symbol)
    }

    /// Removes the other symbols, which nothing that stays may name. Those that stay get new numbers.
    pub fn retain(&mut self, stays: impl Fn(Symbol) -> bool) {
        let mut numbers = SecondaryMap::with_default(Symbol::from_u32(0));
        for (symbol, entry) in std::mem::take(&mut self.symbols) {
            if stays(symbol) {
                numbers[symbol] = self.symbols.push(entry);
            }
        }
        for entry in self.symbols.values_mut() {
            entry.definition.each_symbol_mut(|symbol| *symbol = numbers[*symbol]);
        }
        for hook in self.constructors.iter_mut().chain(&mut self.destructors) {
            hook.function = numbers[hook.function];
        }
    }

    /// With those of its symbols taken.
    pub(crate) fn names(&self) -> Names {
        self.symbols.values().map(|entry| entry.name.clone()).collect()
    }

    pub fn function(&self, symbol: Symbol) -> Option<&Function> {
        match &self.symbols[symbol].definition {
            Definition::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = (Symbol, &Function)> {
        self.symbols.keys().filter_map(|symbol| Some((symbol, self.function(symbol)?)))
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.symbols.values_mut().filter_map(|data| match &mut data.definition {
            Definition::Function(function) => Some(&mut **function),
            _ => None,
        })
    }
}
