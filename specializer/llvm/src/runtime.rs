//! The C library and the emulation routines, as load modules that are checked in and built into the binary.
//!
//! So a user needs clang only for their own C, and the library's cycles do not move with their clang.
//! [`REBUILD`](crate::driver::REBUILD) makes them again from the sources in `runtime/`.

use std::path::Path;
use std::sync::LazyLock;

use millsim_module::file::source::Source;
use millsim_module::file::{self, File};
use millsim_module::link::{Input, Library};
use millsim_module::{Module, Symbol};

use crate::driver::Recipe;

const TESTED: &str = "the tests read the modules that are built in";

const LIBRARY_FILE: &[u8] = include_bytes!("../runtime/library.mill");
pub const EMULATION_FILE: &[u8] = include_bytes!("../runtime/emulation.mill");

static LIBRARY: LazyLock<File> = LazyLock::new(|| File::open(LIBRARY_FILE).expect(TESTED));

/// The C library, libm, and the routines that the importer calls.
/// Only what a program reaches is ever decoded.
pub fn library() -> Library<'static> {
    Library::Symbols(Input::new("libc", &*LIBRARY))
}

/// The names of the symbols of [`library`].
pub fn library_names() -> impl Iterator<Item = &'static str> {
    (0..LIBRARY.symbol_count() as u32).map(|number| LIBRARY.heading(Symbol::from_u32(number)).name)
}

/// The routines that the specializer calls on a member that lacks an op.
pub fn emulation() -> &'static Module {
    static MODULE: LazyLock<Module> = LazyLock::new(|| file::read(EMULATION_FILE).expect(TESTED));
    &MODULE
}

/// How the two are made, given the path of `runtime/` in a checkout.
pub fn recipes(root: &Path) -> [Recipe; 2] {
    // Without `-fno-builtin`, clang would turn the body of `memcpy` into a call of `memcpy`.
    let recipe = |module: &str, folders: &[&str]| Recipe {
        root: root.into(),
        sources: folders.iter().map(Into::into).collect(),
        // Its hot loops are written for the member's own vectors, and the rest should stay small.
        flags: &["-fno-builtin", "-fno-vectorize", "-fno-slp-vectorize"],
        module: root.join(module),
    };
    [recipe("library.mill", &["libc", "math", "support"]), recipe("emulation.mill", &["emulation"])]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::REBUILD;

    #[test]
    fn the_prebuilt_modules_match_their_sources() {
        for recipe in recipes(&Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime")) {
            assert!(!recipe.is_stale().unwrap(), "{}.mill is out of date; run `{REBUILD}`", recipe.name());
        }
    }

    #[test]
    fn the_prebuilt_modules_are_readable() {
        assert!(file::read(LIBRARY_FILE).unwrap().find("printf").is_some());
        assert!(emulation().find("__mill_divu_w").is_some());
    }
}
