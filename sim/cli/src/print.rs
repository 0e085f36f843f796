//! Printing that survives a closed pipe, and the failures that get printed.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::PathBuf;

pub enum Failure {
    Usage(String),
    Library(millsim::Error),
    Lab(millsim_lab::Error),
    Debugger(String),
    /// So many of a bench's runs failed or got slower.
    Bench {
        bad: usize,
        runs: usize,
    },
    Folder(PathBuf, io::Error),
    /// So many of a sweep's points failed or were not finished.
    Sweep {
        bad: usize,
        points: usize,
    },
    Input(io::Error),
    Output(io::Error),
}

impl From<millsim::Error> for Failure {
    fn from(error: millsim::Error) -> Self {
        Self::Library(error)
    }
}

impl From<millsim_lab::Error> for Failure {
    fn from(error: millsim_lab::Error) -> Self {
        Self::Lab(error)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) | Self::Debugger(message) => message.fmt(f),
            Self::Library(error) => error.fmt(f),
            Self::Lab(error) => error.fmt(f),
            Self::Bench { bad, runs } => write!(f, "{bad} of {runs} runs failed or regressed"),
            Self::Folder(path, error) => write!(f, "cannot make the folder `{}`: {error}", path.display()),
            Self::Sweep { bad, points } => write!(f, "{bad} of {points} points failed or are unfinished"),
            Self::Input(error) => write!(f, "cannot read standard input: {error}"),
            Self::Output(error) => write!(f, "cannot write to standard output: {error}"),
        }
    }
}

/// A line on standard error. If that is closed, there is nobody to tell.
pub fn remark(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no failure.
pub fn output(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Output(error)),
        _ => Ok(()),
    }
}

/// Two columns, the first as wide as its longest entry.
pub fn table(rows: &[(impl AsRef<str>, impl Display)]) -> Result<(), Failure> {
    let width = rows.iter().map(|(name, _)| name.as_ref().len()).max().unwrap_or(0);
    output(rows.iter().map(|(name, text)| format!("{:width$}  {text}\n", name.as_ref())).collect::<String>())
}
