//! The C library's headers, which are built into the binary and unpacked for clang to read.

use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxHasher;
use tempfile::{NamedTempFile, TempDir};

/// Each header's name and text, in the order of the names.
pub(super) const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

pub(super) enum Unpacked {
    /// Preferred, because a dependency file names headers that have to be there when `make` next runs.
    Cached(PathBuf),
    Temporary(TempDir),
}

impl Unpacked {
    pub fn new() -> io::Result<Self> {
        if let Some(folder) = cache_folder().filter(|folder| unpack(folder).is_ok()) {
            return Ok(Self::Cached(folder));
        }
        let folder = TempDir::with_prefix("millsim-include-")?;
        unpack(folder.path())?;
        Ok(Self::Temporary(folder))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Cached(folder) => folder,
            Self::Temporary(folder) => folder.path(),
        }
    }
}

/// The user's own, never a shared one where another user could put a header first.
fn cache_folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    let mut hasher = FxHasher::default();
    HEADERS.hash(&mut hasher);
    Some(cache.join("millsim").join(format!("include-{:016x}", hasher.finish())))
}

/// Mends whatever is missing or damaged. Each file arrives by a rename, so parallel compiles are safe.
fn unpack(folder: &Path) -> io::Result<()> {
    for (name, text) in HEADERS {
        let path = folder.join(name);
        if fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            continue;
        }
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent)?;
        let mut file = NamedTempFile::new_in(parent)?;
        file.write_all(text.as_bytes())?;
        file.persist(&path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_header_is_unpacked_again() {
        let folder = TempDir::new().unwrap();
        unpack(folder.path()).unwrap();
        let header = folder.path().join("sys/time.h");
        let text = fs::read(&header).unwrap();
        fs::write(&header, "cut sho").unwrap();
        unpack(folder.path()).unwrap();
        assert_eq!(fs::read(&header).unwrap(), text);
    }
}
