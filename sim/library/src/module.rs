//! Load modules, and their files.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use millsim_members::image::START;
use millsim_module::file::{self, File};
use millsim_module::{genasm, verify};
use sha2::{Digest, Sha256};

use crate::{Error, Message, files};

/// A verified load module: code and data for every member at once. Clones are cheap.
#[derive(Clone)]
pub struct Module {
    pub(crate) graph: Arc<millsim_module::Module>,
    /// The file that it was read from, or has become since, with the images that are stored in it.
    pub(crate) file: Option<Arc<Vec<u8>>>,
    /// What its sources were compiled with, if that happened in this process.
    pub(crate) flags: Arc<[String]>,
}

impl Module {
    pub(crate) fn new(graph: millsim_module::Module) -> Self {
        Self { graph: Arc::new(graph), file: None, flags: Arc::default() }
    }

    /// Reads a `.mill` file, under any name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_file(files::read(path.as_ref())?, &path.as_ref().to_string_lossy())
    }

    /// Reads the bytes of a `.mill` file. `file_name` is for messages.
    pub fn from_bytes(bytes: &[u8], file_name: &str) -> Result<Self, Error> {
        Self::from_file(bytes.to_vec(), file_name)
    }

    pub(crate) fn from_file(bytes: Vec<u8>, file_name: &str) -> Result<Self, Error> {
        let graph = file::read(&bytes).map_err(|error| unreadable(file_name, error))?;
        Ok(Self { file: Some(bytes.into()), ..Self::new(graph) })
    }

    /// Reads genAsm. `file_name` is for messages, and for the source lines of ops that name none.
    pub fn from_genasm(text: &str, file_name: &str) -> Result<Self, Error> {
        genasm::parse_as_source(text, file_name)
            .map(Self::new)
            .map_err(|error| Error::Compile(Message::of(error)))
    }

    /// Writes a `.mill` file, as [`write_file`](crate::write_file) does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        match &self.file {
            Some(bytes) => files::write_file(path, &**bytes),
            None => files::write_file(path, self.to_bytes()),
        }
    }

    /// The bytes of a `.mill` file, with the stored images.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.file.as_deref().map_or_else(|| file::write(&self.graph), Vec::clone)
    }

    /// The module as text.
    pub fn to_genasm(&self) -> String {
        genasm::print(&self.graph)
    }

    /// The SHA-256, in hexadecimal, of its `.mill` file without stored images.
    pub fn hash(&self) -> String {
        format!("{:x}", Sha256::digest(file::write(&self.graph)))
    }

    pub(crate) fn opened(&self) -> Option<File<'_>> {
        File::open(self.file.as_ref()?).ok()
    }

    /// Whether it can run as it is.
    pub(crate) fn is_program(&self) -> bool {
        self.graph.find(START).and_then(|start| self.graph.function(start)).is_some()
            && self.check_linked().is_ok()
    }

    pub(crate) fn check_linked(&self) -> Result<(), Error> {
        // What came from a file was verified as it was read.
        let check = if self.file.is_some() { verify::links } else { verify::linked };
        check(&self.graph).map_err(|error| {
            Error::Link(Message::of(format!("the module is not linked ({error}); link it with `millsim cc`")))
        })
    }
}

pub(crate) fn unreadable(name: &str, error: impl fmt::Display) -> Error {
    Error::Input(Message::of(format!("{name}: {error}")))
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("symbols", &self.graph.symbols.len()).finish_non_exhaustive()
    }
}
