//! How a run ended.

use std::fmt;

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The program exited with this status.
    Exit(i32),
    /// It called `abort`.
    Abort(Fault),
    /// It did something that the machine refuses.
    Fault(Fault),
    /// It reached [`Run::max_cycles`](crate::Run::max_cycles).
    Limit,
    /// The flag of [`Run::stop_when`](crate::Run::stop_when) was set.
    Interrupted,
}

/// What stopped a program. It prints as a story: what, where, where a NaR was made, and the callers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<millsim_host::Fault>);

impl Ending {
    pub(crate) fn of(ending: millsim_host::Ending) -> Self {
        match ending {
            millsim_host::Ending::Exit(status) => Self::Exit(status),
            millsim_host::Ending::Abort(fault) => Self::Abort(Fault(fault)),
            millsim_host::Ending::Fault(fault) => Self::Fault(Fault(fault)),
            millsim_host::Ending::Limit => Self::Limit,
            millsim_host::Ending::Interrupted => Self::Interrupted,
        }
    }

    /// The status that a shell would see: the low byte of the program's own, 134 for a fault or an abort,
    /// 124 at the limit, and 130 if it was interrupted.
    pub fn status(&self) -> u8 {
        match self {
            Self::Exit(status) => *status as u8,
            Self::Abort(_) | Self::Fault(_) => 134,
            Self::Limit => 124,
            Self::Interrupted => 130,
        }
    }
}

impl Fault {
    /// What happened, such as `stored a NaR (overflow)`.
    pub fn what(&self) -> &str {
        &self.0.what
    }

    /// The source function that it happened in.
    pub fn function(&self) -> Option<&str> {
        Some(&self.0.location.as_ref()?.function)
    }

    /// The source file and line.
    pub fn line(&self) -> Option<(&str, u32)> {
        self.0.location.as_ref()?.line.as_ref().map(|(file, line)| (&**file, *line))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Fault {}
