//! What the name of a file says about it.

use std::path::Path;

use millsim::Example;
pub use millsim::internal::has_extension;

/// The name for standard output, or for standard input.
pub const STANDARD_STREAM: &str = "-";

const SOURCES: &[&str] = &["c", "i", "rs", "ll", "bc", "gen", "con", "cc", "cpp", "cxx"];

pub fn is_standard(path: &Path) -> bool {
    path == Path::new(STANDARD_STREAM)
}

pub fn is_source(path: impl AsRef<Path>) -> bool {
    has_extension(path, SOURCES)
}

/// Whether it is a file that can be edited in place.
pub fn is_module_file(path: &Path) -> bool {
    path.is_file() && !is_source(path) && !has_extension(path, &["a"])
}

pub fn built_in(input: &Path) -> Option<Example> {
    Example::named(input.to_str()?).ok().filter(|_| !input.is_file())
}
