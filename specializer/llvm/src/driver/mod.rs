//! From a source file to a load module: runs clang or rustc, and imports what they make.

mod backtraces;
mod bitcode;
mod clang;
mod headers;
mod paths;
mod recipe;
mod replaceable;
mod rustc;
#[cfg(all(test, unix))]
mod tests;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

use millsim_members::Diagnostic;
use millsim_module::{Module, genasm, limits, tidy, verify};
pub use recipe::{REBUILD, Recipe};

/// What the cost models of wasm64 and of plain x86-64 assume.
const BORROWED_VECTOR_BYTES: u32 = 16;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read `{}`: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot use a temporary folder: {0}")]
    Scratch(io::Error),
    #[error("`{}` {reason}", path.display())]
    Refused { path: PathBuf, reason: &'static str },
    #[error(
        "found no clang that can target wasm64{}\n  install clang 14 or later (`apt install clang`, `brew install \
         llvm`), or name one with `--clang` or MILLSIM_CLANG",
        unfit.iter().map(|reason| format!("\n  {reason}")).collect::<String>()
    )]
    NoClang { unfit: Vec<String> },
    #[error("cannot run `{}`: {source}\n  install Rust, or name its compiler with RUSTC", rustc.display())]
    NoRustc { rustc: PathBuf, source: io::Error },
    #[error("{tool} could not compile `{}`\n{messages}", path.display())]
    Failed { tool: &'static str, path: PathBuf, messages: String },
    #[error(transparent)]
    Text(#[from] Diagnostic),
    #[error("`{}` was imported wrongly, which is a bug in millsim: {problem}", path.display())]
    Imported { path: PathBuf, problem: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Rust,
    LlvmText,
    LlvmBitcode,
    GenAsm,
}

impl Language {
    /// Goes by the file's extension, in either case. `None` if that is no source language's.
    pub fn of(path: &Path) -> Result<Option<Self>, Error> {
        let extension = path.extension().map(OsStr::to_ascii_lowercase);
        let reason = match extension.as_deref().and_then(OsStr::to_str) {
            Some("c" | "i") => return Ok(Some(Self::C)),
            Some("rs") => return Ok(Some(Self::Rust)),
            Some("ll") => return Ok(Some(Self::LlvmText)),
            Some("bc") => return Ok(Some(Self::LlvmBitcode)),
            Some("gen") => return Ok(Some(Self::GenAsm)),
            Some("cc" | "cp" | "cpp" | "cxx" | "c++" | "ii" | "hpp" | "mm") => {
                "is C++, which is not supported: millsim has no C++ library and no exceptions"
            }
            Some("s" | "asm") => {
                "is another machine's assembly; the Mill's are genAsm (.gen) and conAsm (.con)"
            }
            _ => return Ok(None),
        };
        Err(Error::Refused { path: path.into(), reason })
    }
}

/// What a tool made, and what it printed on the way.
pub struct Made<T> {
    pub product: T,
    pub warnings: String,
}

#[derive(Clone, Debug, Default)]
pub struct Driver {
    /// In place of the search for one.
    pub clang: Option<PathBuf>,
    /// As `cc` takes them. rustc heeds `-O`, `-w` and `-msimd128`.
    pub flags: Vec<OsString>,
    /// The width that the vectorizers aim at; 0 turns them off. If it is not given, `-msimd128` decides.
    pub vector_bytes: Option<u32>,
    /// Rust's edition; 2021 if there is none.
    pub edition: Option<String>,
    /// Where relative paths start, if not in the current directory.
    pub directory: Option<PathBuf>,
    /// Functions of C or genAsm that are to stay whole and public, and whose bodies no caller may use.
    pub replaceable: Vec<String>,
    /// Functions of C sources whose calls are all to stay calls.
    pub out_of_line: Vec<String>,
}

impl Driver {
    /// Gives a verified module that is not yet linked.
    pub fn compile(&self, path: &Path, language: Language) -> Result<Made<Module>, Error> {
        let whole = self.directory.as_deref().unwrap_or(Path::new("")).join(path);
        let source = fs::read(whole).map_err(|source| Error::Read { path: path.into(), source })?;
        self.compile_source(path, language, source)
    }

    /// Like [`Self::compile`], for a file that has been read. clang and rustc read it again.
    pub fn compile_source(
        &self,
        path: &Path,
        language: Language,
        source: Vec<u8>,
    ) -> Result<Made<Module>, Error> {
        let mut disguises = None;
        let Made { product, warnings } = match language {
            Language::C => match self.c_to_replaceable_ir(path)? {
                Some((made, used)) => {
                    disguises = Some(used);
                    made
                }
                None => self.c_to_ir(path)?,
            },
            Language::Rust => self.rust_to_ir(path, &source)?,
            Language::LlvmBitcode => self.bitcode_to_ir(path, &source)?,
            Language::LlvmText | Language::GenAsm => Made { product: source, warnings: String::new() },
        };
        let text = String::from_utf8_lossy(&product);
        let name = path.display();
        let mut product = match language {
            Language::GenAsm => genasm::parse_as_source(&text, &name.to_string())?,
            Language::LlvmText => import(&text, &name.to_string(), path)?,
            _ => import(&text, &format!("{name} (as LLVM IR)"), path)?,
        };
        disguises.iter().for_each(|disguises| disguises.undo(&mut product));
        if disguises.is_some() || language == Language::GenAsm {
            self.mark_replaceable(&mut product);
        }
        Ok(Made { product, warnings })
    }

    /// What follows the last `-O`.
    fn level(&self) -> String {
        let flags = paths::protect_in_flags(&self.flags);
        flags.iter().rev().find_map(|flag| flag.to_str()?.strip_prefix("-O")).unwrap_or("2").to_owned()
    }

    fn vector_bytes(&self) -> u32 {
        self.vector_bytes.unwrap_or(BORROWED_VECTOR_BYTES)
    }

    /// LLVM's options for a width that the borrowed targets lack. Its loop vectorizer can be told only a
    /// number of lanes, so the width is exact for 4-byte elements.
    fn vector_options(&self) -> Vec<String> {
        match self.vector_bytes() {
            0 | BORROWED_VECTOR_BYTES => Vec::new(),
            bytes => vec![
                format!("-force-vector-width={}", bytes / 4),
                format!("-slp-max-reg-size={}", bytes * 8),
                format!("-slp-min-reg-size={}", bytes.min(BORROWED_VECTOR_BYTES) * 8),
            ],
        }
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }
}

fn import(text: &str, name: &str, path: &Path) -> Result<Module, Error> {
    let mut module = crate::import(text, name)?;
    // For wasm64, clang renames a `main` that has parameters.
    if let (Some(renamed), None) = (module.find("__main_argc_argv"), module.find("main")) {
        module.symbols[renamed].name = "main".to_owned();
    }
    limits::check(&module).map_err(|error| Diagnostic::new(format!("{}: {error}", path.display())))?;
    verify(&module).map_err(|error| Error::Imported { path: path.into(), problem: error.to_string() })?;
    backtraces::remove(&mut module);
    tidy::module(&mut module);
    Ok(module)
}

fn finish(tool: &'static str, path: &Path, output: Output) -> Result<Made<Vec<u8>>, Error> {
    let messages = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    if output.status.success() {
        return Ok(Made { product: output.stdout, warnings: messages });
    }
    let ending = match output.status.code() {
        Some(_) if !messages.is_empty() => String::new(),
        Some(_) => format!("  it ended with {}", output.status),
        None => format!("  it crashed, was killed or ran out of memory ({})", output.status),
    };
    let messages = format!("{messages}\n{ending}").trim_matches('\n').to_owned();
    Err(Error::Failed { tool, path: path.into(), messages })
}
