//! How a run ends, and the story that a fault tells.

use std::fmt;
use std::sync::Arc;

use millsim_members::ops::ShapeError;
use millsim_members::program::{Place, Scope};
use millsim_members::{Nar, NarKind, Origin};

use crate::Host;

/// How many of the nearest callers, and of the outermost, a long story keeps.
const NEAR_CALLERS: usize = 12;
const FAR_CALLERS: usize = 4;

/// What went wrong, before an engine has said where. One word, so that results stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause(Box<(String, Option<Nar>)>);

impl Cause {
    /// `what` is in the past tense and reads on into "in `main`", as "executed a trap" does.
    #[cold]
    pub fn new(what: impl Into<String>) -> Self {
        Self(Box::new((what.into(), None)))
    }

    /// A realizing use of a NaR or a None. `action` reads on into "a NaR", as "branched on" does.
    #[cold]
    pub fn nar(action: &str, nar: Nar) -> Self {
        Self(Box::new((action.to_owned(), Some(nar))))
    }
}

impl From<ShapeError> for Cause {
    #[cold]
    fn from(error: ShapeError) -> Self {
        Self::new(format!("mismatched shapes ({error})"))
    }
}

/// Why an engine cannot go on to the next op. [`Host::ending`] adds the story.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Exit(i32),
    Abort,
    Fault(Cause),
    Limit,
    Interrupted,
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Self {
        Self::Fault(cause)
    }
}

impl From<ShapeError> for Stop {
    fn from(error: ShapeError) -> Self {
        Self::Fault(error.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(i32),
    Abort(Box<Fault>),
    Fault(Box<Fault>),
    /// The engine reached its limit of cycles or steps.
    Limit,
    /// [`Options::interrupt`](crate::Options::interrupt) was set. The run cannot be resumed.
    Interrupted,
}

/// A function, and a file and line if they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub function: Arc<str>,
    pub line: Option<(Arc<str>, u32)>,
}

impl Location {
    /// Where an op at `place` in `function` came from, then each call that it was inlined at. Never empty.
    pub fn with_calls(function: &str, scopes: &[Scope], place: Option<Place>) -> impl Iterator<Item = Self> {
        let lines = place.into_iter().flat_map(|place| place.with_calls(scopes));
        let mut known = lines.map(|(scope, line)| Self {
            function: scope.function.clone(),
            line: (line != 0).then(|| (scope.file.clone(), line)),
        });
        let first = known.next().unwrap_or_else(|| Self { function: function.into(), line: None });
        std::iter::once(first).chain(known)
    }
}

/// The op that made a NaR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Maker {
    /// Its name, such as `load`.
    pub op: String,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    /// So many frames in a row that wait at one call.
    Calls(Location, u64),
    /// So many frames that the story leaves out.
    Omitted(u64),
}

/// Prints without `fault: ` in front.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub what: String,
    pub location: Option<Location>,
    /// The interpreter has no cycles.
    pub cycle: Option<u64>,
    /// The kind of the NaR that was realized, if that is what went wrong.
    pub nar: Option<NarKind>,
    pub maker: Option<Maker>,
    /// Nearest first.
    pub callers: Vec<Caller>,
}

impl Host {
    /// `stack` gives the op that stopped, then each call that waits, nearest first.
    pub fn ending(
        &self,
        stop: Stop,
        cycle: Option<u64>,
        stack: impl IntoIterator<Item = Location>,
        maker: impl FnOnce(Origin) -> Option<Maker>,
    ) -> Ending {
        let (ending, Cause(cause)): (fn(_) -> _, _) = match stop {
            Stop::Exit(status) => return Ending::Exit(status),
            Stop::Limit => return Ending::Limit,
            Stop::Interrupted => return Ending::Interrupted,
            Stop::Abort => (Ending::Abort, Cause::new("aborted")),
            Stop::Fault(cause) => (Ending::Fault, cause),
        };
        let (action, nar) = *cause;
        let what = match nar.map(|nar| (nar.kind(), self.bad_addresses.get(&nar.origin()))) {
            None => action,
            Some((NarKind::None, _)) => format!("{action} a None"),
            Some((kind @ NarKind::BadAddress, Some(address))) => {
                format!("{action} a NaR ({kind} {address:#x})")
            }
            Some((kind, _)) => format!("{action} a NaR ({kind})"),
        };
        let mut stack = stack.into_iter();
        let location = stack.next();
        let maker = nar.and_then(|nar| maker(nar.origin()));
        let (nar, callers) = (nar.map(Nar::kind), abridge(stack));
        ending(Box::new(Fault { what, location, cycle, nar, maker, callers }))
    }
}

fn abridge(stack: impl Iterator<Item = Location>) -> Vec<Caller> {
    let mut runs: Vec<(Location, u64)> = Vec::new();
    let mut omitted = 0;
    for location in stack {
        match runs.last_mut() {
            Some((last, times)) if *last == location => *times += 1,
            _ => runs.push((location, 1)),
        }
        if runs.len() > NEAR_CALLERS + FAR_CALLERS {
            omitted += runs.remove(NEAR_CALLERS).1;
        }
    }
    let mut callers: Vec<_> =
        runs.into_iter().map(|(location, times)| Caller::Calls(location, times)).collect();
    if omitted > 0 {
        callers.insert(NEAR_CALLERS, Caller::Omitted(omitted));
    }
    callers
}

/// Writes 1208 as `1,208`.
pub fn with_commas(number: u64) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.function)?;
        match &self.line {
            Some((file, 0)) => write!(f, ", {file}"),
            Some((file, line)) => write!(f, ", {file}:{line}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        if let Some(location) = &self.location {
            write!(f, " in {location}")?;
        }
        if let Some(cycle) = self.cycle {
            write!(f, ", cycle {}", with_commas(cycle))?;
        }
        if let Some(Maker { op, location }) = &self.maker {
            let thing = if self.nar == Some(NarKind::None) { "None" } else { "NaR" };
            // A member with no divide unit makes this NaR with another op.
            let op = if self.nar == Some(NarKind::DivideByZero) { "division" } else { op };
            let article = if op.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
            write!(f, "\n  the {thing} was made by {article} {op} in {location}")?;
        }
        self.callers.iter().try_for_each(|caller| match caller {
            Caller::Calls(location, 1) => write!(f, "\n  called from {location}"),
            Caller::Calls(location, times) => {
                write!(f, "\n  called from {location}, {} times over", with_commas(*times))
            }
            Caller::Omitted(calls) => write!(f, "\n  ... {} more ...", with_commas(*calls)),
        })
    }
}

impl std::error::Error for Fault {}
