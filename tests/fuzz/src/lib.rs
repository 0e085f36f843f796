//! Fuzzers of everything that millsim reads.
//!
//! A [`Target`] gives any bytes to one reader, and takes what it accepts through the stages that follow. A panic, a
//! hang or a huge allocation is a finding. The tests give each target seeded [`mutate`]d inputs; `run` does the same
//! under libFuzzer, which keeps the inputs that reach new code.

mod mutation;
mod targets;

use std::fs;
use std::path::Path;

pub use mutation::mutate;
pub use targets::TARGETS;

pub struct Target {
    pub name: &'static str,
    pub form: Form,
    /// Valid inputs that between them use all that the reader knows.
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub check: fn(&[u8]) -> Verdict,
}

/// Which changes to an input are worth trying.
#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    Refused,
}

impl Target {
    pub fn named(name: &str) -> &'static Self {
        let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
        let found = TARGETS.iter().find(|target| target.name == name);
        found.unwrap_or_else(|| panic!("there is no target `{name}`; choose from {}", names.join(", ")))
    }
}

/// Printing an error can go wrong too, so it is printed.
fn verdict<T>(result: Result<T, impl ToString>) -> Verdict {
    let Err(error) = result else { return Verdict::Accepted };
    assert!(!error.to_string().is_empty(), "a refusal says nothing");
    Verdict::Refused
}

/// The files with this extension in these folders of the repository, in the order of their names.
fn files(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).expect(folder));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a listed file").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("a listed file")).collect()
}
