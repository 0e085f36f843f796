//! Running rustc.

use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use super::paths::not_a_flag;
use super::{Driver, Error, Made, finish};

/// The C library serves what `std` asks of this system, and of no other.
const HOST_HAS_STD: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));

impl Driver {
    pub(super) fn rust_to_ir(&self, path: &Path, source: &[u8]) -> Result<Made<Vec<u8>>, Error> {
        if !HOST_HAS_STD && !String::from_utf8_lossy(source).contains("no_std") {
            let reason =
                "uses `std`, which needs an x86-64 Linux host; elsewhere, write `#![no_std]` programs";
            return Err(Error::Refused { path: path.into(), reason });
        }
        let rustc = env::var_os("RUSTC").filter(|name| !name.is_empty());
        self.run_rustc(rustc.unwrap_or("rustc".into()).into(), path)
    }

    pub(super) fn run_rustc(&self, rustc: PathBuf, path: &Path) -> Result<Made<Vec<u8>>, Error> {
        let scratch = TempDir::with_prefix("millsim-rust-").map_err(Error::Scratch)?;
        let name = crate_name(path);
        let mut command = self.command(&rustc);
        let asked = self.level();
        let level = match &*asked {
            level @ ("0" | "1" | "2" | "s" | "z") => level,
            "g" | "" => "1",
            _ => "3",
        };
        command.args(["--crate-name", &name, "--crate-type", "bin", &format!("-Copt-level={level}")]);
        command.args(["--edition", self.edition.as_deref().unwrap_or("2021")]);
        // Only a build that links folds `std` into the module. Nothing wants the executable, though.
        command.args(["-Clto=fat", "-Cpanic=abort", "-Ccodegen-units=1", "--emit=llvm-ir,link"]);
        command.args(cfg!(unix).then_some("-Clinker=true"));
        command.args(["-Cdebuginfo=line-tables-only", "-Csplit-debuginfo=off"]);
        if self.vector_bytes() == 0 {
            command.args(["-Cno-vectorize-loops", "-Cno-vectorize-slp"]);
        }
        command.args(self.vector_options().iter().map(|option| format!("-Cllvm-args={option}")));
        command.args(self.flags.iter().any(|flag| flag == "-w").then_some("-Awarnings"));
        command.arg("--out-dir").arg(scratch.path()).arg(not_a_flag(path));
        let output = command.output().map_err(|source| Error::NoRustc { rustc, source })?;
        let Made { warnings, .. } = finish("rustc", path, output)?;
        let product = fs::read(scratch.path().join(format!("{name}.ll"))).map_err(Error::Scratch)?;
        Ok(Made { product, warnings })
    }
}

fn crate_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}
