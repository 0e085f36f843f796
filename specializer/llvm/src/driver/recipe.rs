//! How a load module that is checked in gets made, and how to tell that it is out of date.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use millsim_module::{Module, file, link};
use sha2::{Digest, Sha256};

use super::clang::USUAL_CLANG;
use super::headers::HEADERS;
use super::{Driver, Language};

/// Rebuilds every checked-in module.
pub const REBUILD: &str = "cargo run -p millsim-programs --example prebuild";

pub struct Recipe {
    /// The compilers run here, so that the module holds only paths that are relative to it.
    pub root: PathBuf,
    /// Files and folders, relative to `root`. Headers among them are hashed, but not compiled.
    pub sources: Vec<PathBuf>,
    pub flags: &'static [&'static str],
    /// The hash of the sources lies beside it.
    pub module: PathBuf,
}

impl Recipe {
    pub fn name(&self) -> String {
        self.module.file_stem().unwrap_or_default().display().to_string()
    }

    pub fn is_stale(&self) -> io::Result<bool> {
        let recorded = fs::read_to_string(self.module.with_extension("sha256")).unwrap_or_default();
        Ok(recorded.trim() != self.hash()?)
    }

    /// Gives the compilers' warnings.
    pub fn rebuild(&self) -> Result<String, Box<dyn Error>> {
        let clang = env::var_os("MILLSIM_CLANG").unwrap_or_else(|| format!("clang-{USUAL_CLANG}").into());
        let driver = Driver {
            clang: Some(clang.into()),
            flags: self.flags.iter().map(Into::into).collect(),
            directory: Some(self.root.clone()),
            ..Driver::default()
        };
        let (mut modules, mut warnings) = (Vec::new(), String::new());
        for path in self.files()? {
            if let Some(language) = Language::of(&path)? {
                let mut made = driver.compile(&path, language)?;
                if language == Language::Rust {
                    forget_names(&mut made.product);
                }
                warnings += &made.warnings;
                modules.push((path.display().to_string(), made.product));
            }
        }
        let inputs: Vec<_> = modules.iter().map(|(name, module)| link::Input::new(name, module)).collect();
        fs::write(&self.module, file::write(&link::merge(&inputs)?))?;
        fs::write(self.module.with_extension("sha256"), self.hash()? + "\n")?;
        Ok(warnings)
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for source in &self.sources {
            if self.root.join(source).is_file() {
                files.push(source.clone());
                continue;
            }
            for entry in fs::read_dir(self.root.join(source))? {
                files.push(source.join(entry?.file_name()));
            }
        }
        files.retain(|path| ["c", "h", "gen", "rs"].iter().any(|extension| has_extension(path, extension)));
        files.sort();
        Ok(files)
    }

    fn hash(&self) -> io::Result<String> {
        let mut hash = Sha256::new();
        let mut add = |name: &str, text: &str| {
            // A checkout may have either kind of line end.
            hash.update([name, "\0", &text.replace("\r\n", "\n"), "\0"].concat());
        };
        add("flags", &self.flags.join(" "));
        let files = self.files()?;
        for path in &files {
            add(&path.to_string_lossy().replace('\\', "/"), &fs::read_to_string(self.root.join(path))?);
        }
        if files.iter().any(|path| has_extension(path, "c")) {
            HEADERS.iter().for_each(|(name, text)| add(name, text));
        }
        Ok(format!("{:x}", hash.finalize()))
    }
}

/// The names that rustc's inlining leaves on values and blocks are long, and tell a reader nothing.
fn forget_names(module: &mut Module) {
    for function in module.functions_mut() {
        function.values.values_mut().for_each(|value| value.name = None);
        function.blocks.values_mut().for_each(|block| block.name = None);
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
