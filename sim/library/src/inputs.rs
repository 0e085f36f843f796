//! Telling what an input is.

use std::path::{Path, PathBuf};

use millsim_llvm::driver::Language;
use millsim_module::link::archive;
use millsim_programs::Program;

use crate::{Error, Message, examples, files};

/// What `-l` may name and get nothing more, since the C library has it all.
const IN_THE_C_LIBRARY: &[&str] = &["c", "m", "rt", "dl", "pthread", "util", "gcc", "atomic"];

pub(crate) enum Input {
    Source(Language),
    /// The bytes of a `.mill` file, or of something unknown.
    Module(Vec<u8>),
    Archive(Vec<u8>),
    GenAsm(&'static Program),
    ConAsm {
        text: String,
        file_name: String,
    },
}

impl Input {
    /// Sources go by their names, and other files by their content. A file hides a built-in program.
    pub fn find(directory: &Path, given: &Path) -> Result<Self, Error> {
        let path = &directory.join(given);
        if let Some(language) = Language::of(path).map_err(Error::from_driver)? {
            return Ok(Self::Source(language));
        }
        if path.extension().is_some_and(|extension| extension == "con") {
            let file_name = given.to_string_lossy().into_owned();
            return files::read_text(path).map(|text| Self::ConAsm { text, file_name });
        }
        let name = given.to_string_lossy();
        if path.is_file() || name.contains(|letter| letter == '.' || std::path::is_separator(letter)) {
            let bytes = files::read(path)?;
            return Ok(if archive::is_archive(&bytes) { Self::Archive(bytes) } else { Self::Module(bytes) });
        }
        let program = millsim_programs::find(&name)
            .ok_or_else(|| examples::unknown("file or built-in program", &name))?;
        Ok(match program.language {
            millsim_programs::Language::C | millsim_programs::Language::Rust => {
                Self::Module(program.module.into())
            }
            millsim_programs::Language::GenAsm => Self::GenAsm(program),
            millsim_programs::Language::ConAsm => {
                Self::ConAsm { text: program.source.into(), file_name: program.file_name.into() }
            }
        })
    }
}

/// The archive that `-lNAME` stands for, if one is needed.
pub(crate) fn find_library(name: &str, folders: &[PathBuf]) -> Result<Option<PathBuf>, Error> {
    if IN_THE_C_LIBRARY.contains(&name) {
        return Ok(None);
    }
    let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
    let found = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file());
    found.map(Some).ok_or_else(|| {
        Error::Link(Message::of(format!(
            "cannot find `{file}` for `-l{name}`\n  build it with `millsim cc -c` and `ar`, and name its folder with `-L`"
        )))
    })
}
