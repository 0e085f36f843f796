//! Telling the C library's names from the program's own.

use std::collections::HashSet;
use std::sync::LazyLock;

use millsim_llvm::runtime;
use millsim_module::file::source::Kind;
use millsim_module::link::{self, Input, Library};
use millsim_module::{Linkage, Symbol};

use crate::Module;

/// Whether the C library defines a name for others to use.
pub(crate) fn is_in_library(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let Library::Symbols(Input { module, .. }) = runtime::library() else { return HashSet::new() };
        let headings =
            (0..module.symbol_count() as u32).map(|number| module.heading(Symbol::from_u32(number)));
        let offered = headings.filter(|it| it.linkage != Linkage::Private && it.kind != Kind::Undefined);
        offered.map(|heading| heading.name).collect()
    });
    NAMES.contains(name)
}

/// Tells by its name whether a routine that was made from `module` is the C library's or an emulation routine.
/// If there is no routine for `main`, it was inlined into the start-up routine, which is then the program's.
pub(crate) fn library_test(module: Option<&Module>, has_main: bool) -> impl Fn(&str) -> bool {
    let provided: HashSet<&str> = runtime::library_names().collect();
    // The linker makes the library's symbols weak, so one that is not is the program's own.
    let symbols = module.into_iter().flat_map(|module| module.graph.symbols.values());
    let own: HashSet<&str> =
        symbols.filter(|symbol| symbol.linkage != Linkage::Weak).map(|symbol| &*symbol.name).collect();
    move |name| {
        if name == link::START && !has_main {
            return false;
        }
        let is_known = || module.is_none_or(|module| module.graph.find(name).is_some());
        let is_provided = || provided.contains(name) || name.starts_with("libc.") || !is_known();
        name.starts_with("__mill_") || (!own.contains(name) && is_provided())
    }
}
