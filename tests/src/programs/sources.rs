//! A C program, and the ways to build it.

use std::path::{Path, PathBuf};
use std::process::Command;

use millsim::{Compiler, Module};
use tempfile::TempDir;

use super::{OrFail, USUAL_CLANG, run_tool, stem};

/// They make any host's `char` and floats behave like the Mill's.
pub const HOST_FLAGS: [&str; 3] = ["-w", "-fsigned-char", "-ffp-contract=off"];

#[derive(Clone, Debug)]
pub struct Sources {
    pub name: String,
    pub files: Vec<PathBuf>,
    /// For every compiler. A `-O` among them wins over the default, `-O2`.
    pub flags: Vec<String>,
}

/// An executable for the host, which is deleted with this.
pub struct Native {
    folder: TempDir,
}

impl Sources {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: stem(&path), files: vec![path], flags: Vec::new() }
    }

    #[must_use]
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Built by the host's `cc`.
    pub fn native(&self) -> Native {
        let native = Native { folder: TempDir::new().or_fail(&self.name) };
        let mut cc = Command::new("cc");
        cc.arg("-O2").args(HOST_FLAGS).args(&self.flags).args(&self.files);
        run_tool(cc.args(["-lm", "-o"]).arg(native.path()));
        native
    }

    /// Built by the host's `cc` without optimization, which is much quicker for a program that runs once.
    pub fn reference(&self) -> Native {
        self.clone().flag("-O0").native()
    }

    pub fn module(&self) -> Module {
        self.module_from(USUAL_CLANG)
    }

    pub fn module_from(&self, clang: &str) -> Module {
        let compiler = Compiler::new().clang(clang).flags(&self.flags);
        compiler.link(&self.files).or_fail(format!("{} from {clang}", self.name))
    }

    /// Writes each file's LLVM IR into `folder`, made for the host and with the host's headers.
    pub fn host_ir(&self, folder: &Path) -> Vec<PathBuf> {
        let compile = |file: &PathBuf| {
            let ir = folder.join(stem(file)).with_extension("ll");
            let mut clang = Command::new(USUAL_CLANG);
            clang.args(["-O2", "-S", "-emit-llvm"]).args(HOST_FLAGS).args(&self.flags);
            run_tool(clang.arg(file).arg("-o").arg(&ir));
            ir
        };
        self.files.iter().map(compile).collect()
    }

    pub fn module_from_host_ir(&self) -> Module {
        let folder = TempDir::new().or_fail(&self.name);
        Compiler::new()
            .link(&self.host_ir(folder.path()))
            .or_fail(format!("{} from the host's IR", self.name))
    }
}

impl Native {
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("program")
    }
}
