//! Telling what an input is.

use std::path::{Path, PathBuf};

use millsim_llvm::driver::Language;
use millsim_module::link::archive;
use millsim_programs::Program;

use crate::{Error, Message, examples, files};

/// What `-l` may name and get nothing more, since the C library has it all.
const IN_THE_C_LIBRARY: &[&str] = &["c", "m", "rt", "dl", "pthread", "util", "gcc", "atomic"];

pub(crate) enum Input {
    /// With the file's content, which is UTF-8 if millsim itself is to parse it.
    Source(Language, Vec<u8>),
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
    /// Sources go by their names, and modules and archives by their content. A file hides a built-in program, and a
    /// folder does not.
    pub fn find(directory: &Path, given: &Path) -> Result<Self, Error> {
        let (path, name) = (&directory.join(given), given.to_string_lossy());
        let is_bare = !name.contains(|letter| letter == '.' || std::path::is_separator(letter));
        if is_bare && (!path.exists() || (path.is_dir() && millsim_programs::find(&name).is_some())) {
            return Self::built_in(&name);
        }
        let bytes = files::read(path)?;
        if starts_as_module(&bytes) {
            return Ok(Self::Module(bytes));
        }
        Ok(match Language::of(path).map_err(Error::from_driver)? {
            Some(language @ (Language::LlvmText | Language::GenAsm)) => {
                Self::Source(language, files::decode(path, bytes)?.into_bytes())
            }
            Some(language) => Self::Source(language, bytes),
            None if files::has_extension(path, &["con"]) => {
                Self::ConAsm { text: files::decode(path, bytes)?, file_name: name.into_owned() }
            }
            None if archive::is_archive(&bytes) => Self::Archive(bytes),
            None => Self::Module(bytes),
        })
    }

    fn built_in(name: &str) -> Result<Self, Error> {
        let program = millsim_programs::find(name)
            .ok_or_else(|| examples::unknown("file or built-in program", name))?;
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

/// Whether a file is a load module, or is what remains of one that was cut short or copied as text.
pub fn starts_as_module(bytes: &[u8]) -> bool {
    const START: &[u8] = b"\x89MILL";
    bytes.starts_with(START) || (!bytes.is_empty() && START.starts_with(bytes))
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
