//! Builds whole programs for the host and for the Mill, and runs them alike. It uses only the public library.

mod crates;
mod job;
mod sources;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub use crates::{lua, lua_folder, package, sqlite, sqlite_ir, zlib};
pub use job::{Job, Printed, Simulated, checked_image, without_engine};
pub use sources::{HOST_FLAGS, Native, Sources};

/// The clang that the C library is built with.
pub const USUAL_CLANG: &str = "clang-19";

/// Whether to run the tests that take minutes too.
pub fn long_tests() -> bool {
    env::var_os("MILLSIM_LONG_TESTS").is_some()
}

/// A path from the top of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The files of a folder that have this extension, in order. There must be some.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).or_fail(folder.display());
    let mut files: Vec<_> = entries.map(|entry| entry.or_fail(folder.display()).path()).collect();
    files.retain(|path| path.extension().is_some_and(|found| found == extension));
    files.sort();
    assert!(!files.is_empty(), "{} has no .{extension} file", folder.display());
    files
}

/// A file's name without its extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Runs a tool that has to succeed, and gives its standard output.
pub fn run_tool(command: &mut Command) -> Vec<u8> {
    let tool = command.get_program().display().to_string();
    let output = command.output().or_fail(format!("cannot run `{tool}`, which tests/run installs"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The most memory that this process has had. Only Linux tells.
pub fn peak_kib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok())
}

/// Like `expect`, but prints the error as a user would see it.
pub trait OrFail<T> {
    fn or_fail(self, subject: impl Display) -> T;
}

impl<T, E: Display> OrFail<T> for Result<T, E> {
    #[track_caller]
    fn or_fail(self, subject: impl Display) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{subject}: {error}"),
        }
    }
}
