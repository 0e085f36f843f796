//! Keeps a program's paths inside the directories that it was given.
//!
//! A path is resolved here only to choose a directory. The operation itself goes through that directory's
//! cap-std handle, which is what stops `..` and symbolic links from leaving it.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use super::Errno;
use crate::{NoteSink, Options};

/// A program that tries path after path must not bury its own output in notes.
const MOST_NOTES: usize = 10;

#[derive(Debug, thiserror::Error)]
#[error("cannot open the directory `{}` for the program: {source}", path.display())]
pub struct DirectoryError {
    pub path: PathBuf,
    pub source: io::Error,
}

/// Whether an operation is on a symbolic link at the end of a path, or on what the link leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastLink {
    Follow,
    Keep,
}

pub(super) struct Confinement {
    current: Option<PathBuf>,
    /// With their canonical paths, outermost first.
    roots: Vec<(PathBuf, Dir)>,
    notes: Option<NoteSink>,
    /// The refused paths that have had a note.
    noted: RefCell<Vec<Vec<u8>>>,
}

impl Confinement {
    pub fn new(options: &Options) -> Result<Self, DirectoryError> {
        let open = |path: &PathBuf| {
            let opened = || Ok((path.canonicalize()?, Dir::open_ambient_dir(path, ambient_authority())?));
            opened().map_err(|source| DirectoryError { path: path.clone(), source })
        };
        let paths = options.current_directory.iter().chain(&options.directories);
        let mut roots = paths.map(open).collect::<Result<Vec<_>, _>>()?;
        let current = options.current_directory.as_ref().map(|_| roots[0].0.clone());
        roots.sort_by_key(|(path, _)| path.components().count());
        Ok(Self { current, roots, notes: options.notes.clone(), noted: RefCell::default() })
    }

    /// Runs `operation` on the directory that holds `path`, and the rest of the path from there.
    pub fn within<T>(
        &self,
        path: &[u8],
        last: LastLink,
        operation: impl FnOnce(&Dir, &Path) -> io::Result<T>,
    ) -> Result<T, Errno> {
        let (root, rest) = self.locate(path, last)?;
        operation(root, &rest).map_err(|error| {
            // cap-std makes this error up for an escape. The system's own refusals have a number.
            let escaped = error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none();
            if escaped { self.refuse(path) } else { error.into() }
        })
    }

    pub fn locate(&self, path: &[u8], last: LastLink) -> Result<(&Dir, PathBuf), Errno> {
        if path.is_empty() {
            return Err(Errno::ENOENT);
        }
        // `Path` overlooks a last `.`, and would take the name before it for the last.
        let ends_in_dot = path.rsplit(|&byte| byte == b'/').find(|name| !name.is_empty()) == Some(b".");
        let last = if ends_in_dot { LastLink::Follow } else { last };
        let whole = self.current.clone().unwrap_or_default().join(host_path(path));
        let resolved = whole.is_absolute().then(|| resolve(&whole, last)).flatten();
        let found = resolved.as_ref().and_then(|resolved| {
            self.roots.iter().find_map(|(start, root)| Some((root, resolved.strip_prefix(start).ok()?)))
        });
        let (root, rest) = found.ok_or_else(|| self.refuse(path))?;
        let mut rest = Path::new(".").join(rest);
        if ends_in_dot {
            rest.push(".");
        } else if path.ends_with(b"/") {
            rest.push("");
        }
        Ok((root, rest))
    }

    fn refuse(&self, path: &[u8]) -> Errno {
        let mut noted = self.noted.borrow_mut();
        let is_news = noted.len() < MOST_NOTES && !noted.iter().any(|earlier| earlier == path);
        if let Some(note) = self.notes.as_ref().filter(|_| is_news) {
            noted.push(path.to_vec());
            let path = String::from_utf8_lossy(path);
            note(&format!(
                "the program was refused `{}`, which is outside its directories; `--dir DIR` adds one",
                path.escape_debug()
            ));
        }
        Errno::EACCES
    }
}

/// Makes canonical as much of the start of `path` as exists.
fn resolve(path: &Path, last: LastLink) -> Option<PathBuf> {
    let kept = usize::from(last == LastLink::Keep && path.file_name().is_some());
    path.ancestors()
        .skip(kept)
        .find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)))
}

#[cfg(unix)]
fn host_path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn host_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
