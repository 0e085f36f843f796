//! Writing files whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::Error;

/// The temporary files of this process, for it to remove if it is interrupted. `None` once it has done so.
static UNFINISHED: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(Some(BTreeSet::new()));

fn unfinished() -> MutexGuard<'static, Option<BTreeSet<PathBuf>>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit: removes every unfinished [`OutputFile`], and lets no other be made.
#[cfg(feature = "internal")]
pub fn discard_outputs() {
    let mut unfinished = unfinished();
    unfinished.take().into_iter().flatten().for_each(|path| _ = fs::remove_file(path));
}

/// Writes an [`OutputFile`] at once.
pub fn write_file(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut file = OutputFile::create(path)?;
    file.write_all(bytes.as_ref()).map_err(|source| Error::Write { path: file.name.clone(), source })?;
    file.finish()
}

/// A temporary file that takes its real name when it is finished, so that a failure leaves no half of a file.
///
/// A file that it replaces keeps its permissions. A symbolic link is followed, and a device or a pipe is written to
/// as it is.
#[derive(Debug)]
pub struct OutputFile {
    name: PathBuf,
    file: BufWriter<File>,
    replacement: Option<Replacement>,
}

#[derive(Debug)]
struct Replacement {
    temporary: TempPath,
    target: PathBuf,
    /// After the file, so that it is dropped when that has gone.
    _listing: Listing,
}

/// An entry of [`UNFINISHED`].
#[derive(Debug)]
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        unfinished().iter_mut().for_each(|paths| _ = paths.remove(&self.0));
    }
}

impl OutputFile {
    /// Leaves any file of that name as it is, until [`Self::finish`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().to_owned();
        match open(&name) {
            Ok((file, replacement)) => Ok(Self { name, file: BufWriter::new(file), replacement }),
            Err(source) => Err(Error::Write { path: name, source }),
        }
    }

    /// Gives the file its name.
    pub fn finish(mut self) -> Result<(), Error> {
        self.settle().map_err(|source| Error::Write { path: self.name, source })
    }

    fn settle(&mut self) -> io::Result<()> {
        self.file.flush()?;
        let Some(Replacement { temporary, target, _listing }) = self.replacement.take() else {
            return Ok(());
        };
        // A network's file system may say only now that it is full. Others have no such call.
        match self.file.get_ref().sync_data() {
            Err(error) if !matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => {
                Err(error)
            }
            _ => Ok(temporary.persist(target)?),
        }
    }
}

fn open(name: &Path) -> io::Result<(File, Option<Replacement>)> {
    let old = match fs::metadata(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let target = link_target(name).filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file));
    let Some(target) = target else { return Ok((File::options().append(true).open(name)?, None)) };
    let (file, temporary, listing) = temporary_beside(&target)?;
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    Ok((file, Some(Replacement { temporary, target, _listing: listing })))
}

/// Where a chain of symbolic links ends, whether a file is there or not. `None` for a name such as `/dev/stdout`:
/// it stands for an open file, which must not be swapped under those who write to it.
fn link_target(name: &Path) -> Option<PathBuf> {
    /// More than any system follows.
    const MOST_LINKS: usize = 64;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain: Vec<PathBuf> = std::iter::successors(Some(name.to_owned()), follow).take(MOST_LINKS).collect();
    let is_open_file = |path: &PathBuf| path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    if chain.iter().any(is_open_file) { None } else { chain.into_iter().next_back() }
}

fn temporary_beside(target: &Path) -> io::Result<(File, TempPath, Listing)> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut unfinished = unfinished();
    let paths = unfinished.as_mut().ok_or_else(|| io::Error::other("millsim was interrupted"))?;
    // tempfile's own files are private to their owner, and an output should get the usual permissions.
    let made = tempfile::Builder::new().prefix(".millsim-").make_in(folder, |path| File::create_new(path));
    let (file, temporary) = made?.into_parts();
    paths.insert(temporary.to_path_buf());
    let listing = Listing(temporary.to_path_buf());
    Ok((file, temporary, listing))
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
