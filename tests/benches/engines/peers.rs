//! The same C, built for the host and for qemu.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

use millsim_tests::programs::{HOST_FLAGS, OrFail, Sources, USUAL_CLANG, run_tool};

pub const QEMU: &str = "qemu-riscv64";

#[derive(Clone, Copy)]
pub enum Peer {
    Native,
    Riscv,
}

/// Ends the process with advice if a tool is missing.
pub fn require_tools() {
    let needs = [
        (USUAL_CLANG, USUAL_CLANG),
        (QEMU, "qemu-user"),
        ("riscv64-linux-gnu-gcc", "gcc-riscv64-linux-gnu libc6-dev-riscv64-cross"),
    ];
    let is_missing = |tool| Command::new(tool).arg("--version").output().is_err();
    let missing: Vec<_> = needs.iter().filter(|(tool, _)| is_missing(tool)).map(|need| need.1).collect();
    if !missing.is_empty() {
        eprintln!("error: this benchmark needs more tools. On Debian: apt-get install {}", missing.join(" "));
        exit(1);
    }
}

impl Peer {
    /// A static executable in `folder`. SQLite takes minutes, so one that is up to date is kept.
    pub fn build(self, sources: &Sources, folder: &Path) -> PathBuf {
        let clang = || {
            let mut clang = Command::new(USUAL_CLANG);
            clang.args(matches!(self, Self::Riscv).then_some("--target=riscv64-linux-gnu"));
            clang.args(["-O2", "-static"]).args(HOST_FLAGS).args(&sources.flags).args(&sources.files);
            clang
        };
        let mut hasher = DefaultHasher::new();
        clang().get_args().for_each(|argument| argument.hash(&mut hasher));
        (run_tool(clang().arg("--version")), run_tool(clang().arg("-E"))).hash(&mut hasher);
        let executable = folder.join(format!("{}-{:016x}", sources.name, hasher.finish()));
        if !executable.exists() {
            let unfinished = executable.with_extension("part");
            run_tool(clang().args(["-lm", "-o"]).arg(&unfinished));
            fs::rename(unfinished, &executable).or_fail(executable.display());
        }
        executable
    }
}
