//! Why a program cannot be encoded, and where.

use std::fmt;

/// A program that the member cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct EncodeError {
    pub site: Option<Site>,
    pub reason: String,
}

/// An instruction, counted from 0 in its EBB.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub routine: String,
    pub ebb: String,
    pub instruction: usize,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Site { routine, ebb, instruction }) = &self.site {
            write!(f, "in `{routine}`, EBB `{ebb}`, instruction {instruction}: ")?;
        }
        f.write_str(&self.reason)
    }
}

impl EncodeError {
    pub(super) fn new(reason: String) -> Self {
        Self { site: None, reason }
    }
}

pub(super) fn located(routine: &str, ebb: &str, (instruction, reason): (usize, String)) -> EncodeError {
    EncodeError { site: Some(Site { routine: routine.into(), ebb: ebb.into(), instruction }), reason }
}
