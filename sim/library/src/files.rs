//! Reading files, and writing them whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|source| Error::Read { path: path.into(), source })
}

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// Writes an [`OutputFile`] at once.
pub fn write_file(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut file = OutputFile::create(path)?;
    file.write_all(bytes.as_ref()).map_err(|source| file.failure(source))?;
    file.finish()
}

/// A temporary file that takes its real name when it is finished, so that a failure leaves no half of a file.
///
/// A symbolic link is followed, and a device or a pipe is written to as it is.
#[derive(Debug)]
pub struct OutputFile {
    name: PathBuf,
    file: io::BufWriter<fs::File>,
    /// With the file that it is to replace.
    temporary: Option<(tempfile::TempPath, PathBuf)>,
}

impl OutputFile {
    /// Leaves any file of that name as it is, until [`Self::finish`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref();
        Self::open(name).map_err(|source| Error::Write { path: name.into(), source })
    }

    fn open(name: &Path) -> io::Result<Self> {
        let old = fs::metadata(name).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self {
                name: name.into(),
                file: io::BufWriter::new(fs::File::create(name)?),
                temporary: None,
            });
        }
        let path = name.canonicalize().unwrap_or_else(|_| name.into());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // tempfile's own files are private to their owner, and an output should get the usual permissions.
        let made =
            tempfile::Builder::new().prefix(".millsim-").make_in(folder, |path| fs::File::create_new(path));
        let (file, temporary) = made.map(NamedTempFile::into_parts)?;
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { name: name.into(), file: io::BufWriter::new(file), temporary: Some((temporary, path)) })
    }

    /// Gives the file its name.
    pub fn finish(mut self) -> Result<(), Error> {
        self.file.flush().map_err(|source| self.failure(source))?;
        let renamed = self.temporary.take().map_or(Ok(()), |(temporary, path)| temporary.persist(path));
        renamed.map_err(|error| self.failure(error.error))
    }

    fn failure(&self, source: io::Error) -> Error {
        Error::Write { path: self.name.clone(), source }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
