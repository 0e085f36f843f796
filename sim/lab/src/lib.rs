//! Internal to millsim: suites of benchmarks, and their results.
//!
//! A [`Bench`] runs a [`Suite`] on some members and gives [`Results`], which can be saved, tabulated, compared
//! with earlier ones, and drawn as a [`Report`]. A [`sweep`] does the same for many variants of those members.
//! Both work through the public library, and must not know terminals.

mod baseline;
mod bench;
mod columns;
mod report;
mod results;
mod suite;
pub mod sweep;
mod table;

use std::io;
use std::path::{Path, PathBuf};

pub use baseline::{Change, Comparison};
pub use bench::Bench;
use millsim_members::Diagnostic;
pub use report::{Chart, Entry, Plotting, Report, Scale};
pub use results::{FORMAT, Figures, Means, MemberRecord, Results, Row, Verdict};
pub use suite::{Benchmark, Content, Suite};
pub use table::Table;

/// Why a bench cannot go on. A program that fails is no error, but a row of the results.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read `{}`: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write `{}`: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot use a temporary folder: {0}")]
    Scratch(io::Error),
    #[error(transparent)]
    Input(#[from] Diagnostic),
    #[error(transparent)]
    Library(#[from] millsim::Error),
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    Ok(millsim::internal::read(path)?)
}

fn read_text(path: &Path) -> Result<String, Error> {
    Ok(millsim::read_text(path)?)
}

/// A name that comes twice.
fn repeated<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.into_iter().find(|name| !seen.insert(*name))
}
