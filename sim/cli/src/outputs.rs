//! Writing outputs, and keeping them off the files that a slip on the command line would destroy.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::names::{has_extension, is_source, is_standard};
use crate::{interrupt, print};

/// What people write or give to millsim, besides the sources that it compiles.
const OTHER_INPUTS: &[&str] = &["h", "hh", "hpp", "inc", "ron", "mill"];

/// What is to be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Module,
    GenAsm,
    ConAsm,
    /// genAsm or conAsm.
    Dump,
    Preprocessed,
    /// Results, and anything else that is never an input.
    Report,
}

impl Kind {
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Module => &["mill"],
            Self::GenAsm => &["gen"],
            Self::ConAsm => &["con"],
            Self::Dump => &["gen", "con"],
            Self::Preprocessed => &["i"],
            Self::Report => &[],
        }
    }
}

pub fn is_input<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>, output: &Path) -> bool {
    output.is_file() && inputs.into_iter().any(|input| is_same_place(input, output))
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same_place(first: &Path, second: &Path) -> bool {
    let resolved = |path: &Path| {
        let in_its_folder =
            || Some(Path::new(".").join(path).parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_its_folder).unwrap_or_else(|| path.into())
    };
    resolved(first) == resolved(second)
}

/// Refuses two flags that name one output.
pub fn keep_apart(outputs: &[(&str, &Option<PathBuf>)]) -> Result<(), Failure> {
    let given: Vec<_> = outputs.iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?))).collect();
    for (index, (second, path)) in given.iter().enumerate() {
        if let Some((first, _)) = given[..index].iter().find(|(_, other)| is_same_place(other, path)) {
            let path = path.display();
            return Err(Failure::Usage(format!(
                "`{first}` and `{second}` both name `{path}`; give each a file of its own"
            )));
        }
    }
    Ok(())
}

/// Refuses to replace an input, or a file that looks like one. That is what a flag whose file name was
/// forgotten would do.
pub fn protect<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    output: &Path,
    kind: Kind,
) -> Result<(), Failure> {
    let name = output.display();
    if is_input(inputs, output) {
        return Err(Failure::Usage(format!("`{name}` is an input, so it cannot be the output")));
    }
    let is_foreign = |path: &Path| {
        (is_source(path) || has_extension(path, OTHER_INPUTS)) && !has_extension(path, kind.extensions())
    };
    let has_content = output.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    let looks_like_input = || {
        is_foreign(output)
            || output.canonicalize().is_ok_and(|target| is_foreign(&target))
            || kind != Kind::Module && holds_module(output)
    };
    if has_content && looks_like_input() {
        return Err(Failure::Usage(format!(
            "`{name}` looks like an input, so it is not overwritten\n  give the output a name of its own, or remove that file first"
        )));
    }
    if kind == Kind::Module && is_source(output) {
        return Err(Failure::Usage(format!(
            "`{name}` is a source's name, but a load module is written\n  name it `.mill`; `millsim cc -S` writes genAsm"
        )));
    }
    Ok(())
}

/// A module may have any name, as an executable may.
fn holds_module(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).is_ok()
        && millsim::internal::starts_as_module(&start)
}

/// Fails now, and not after a long run, if the file could not be made. Opening a FIFO would disturb its reader.
pub fn try_out(path: &Path) -> Result<(), Failure> {
    if !is_standard(path) && (!path.exists() || path.is_file() || path.is_dir()) {
        millsim::OutputFile::create(path)?;
    }
    Ok(())
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    interrupt::heed();
    if is_standard(path) { print::output(bytes) } else { Ok(millsim::write_file(path, bytes)?) }
}
