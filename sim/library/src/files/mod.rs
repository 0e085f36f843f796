//! Reading the user's files, and writing files whole or not at all.

mod read;
mod write;

pub(crate) use self::read::decode;
#[cfg(feature = "internal")]
pub use self::read::read_text_from;
pub use self::read::{read, read_text};
#[cfg(feature = "internal")]
pub use self::write::discard_outputs;
pub use self::write::{OutputFile, write_file};

use std::path::Path;

/// Whether a file's name ends in one of these extensions, in any letter case.
pub fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    path.as_ref().extension().is_some_and(|found| extensions.iter().any(|it| found.eq_ignore_ascii_case(it)))
}
