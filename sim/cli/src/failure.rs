//! Why a command did not do its job.

use std::fmt::{self, Display};
use std::io;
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
