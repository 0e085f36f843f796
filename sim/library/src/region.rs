//! The part of a run that is to be measured.

use std::collections::BTreeSet;
use std::fmt;

use millsim_machine::Bounds;
use millsim_members::Diagnostic;
use millsim_members::image::RoutineInfo;
use millsim_members::program::Scope;
use serde::{Deserialize, Serialize};

use crate::{Error, Image, Message};

/// The part of a run that [`Run::measure`](crate::Run::measure) restricts its figures to. All visits are summed.
///
/// Only a real call enters a function, so give [`Self::functions`] to
/// [`Compiler::out_of_line`](crate::Compiler::out_of_line).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Region {
    /// From a function's entry until that call ends, with all that it calls. A recursive call is no new visit.
    Function(String),
    /// From the first function's entry to the next entry of the second.
    Between(String, String),
}

/// The scope of a routine's own lines.
pub(crate) fn own_scope<'a>(name: &str, scopes: &'a [Scope]) -> Option<&'a Scope> {
    let outermost = || scopes.iter().filter(|scope| scope.call.is_none());
    outermost().find(|scope| &*scope.function == name).or_else(|| outermost().next())
}

/// The linker renames `static` functions that clash, and rustc mangles names, so the source's name counts too.
pub(crate) fn is_called(name: &str, symbol: &str, scopes: &[Scope]) -> bool {
    symbol == name || own_scope(symbol, scopes).is_some_and(|scope| &*scope.function == name)
}

fn refuse(problem: String, advice: impl Into<String>) -> Error {
    Error::Input(Message::of(Diagnostic::new(problem).advice(advice.into())))
}

impl Region {
    /// The functions that it names.
    pub fn functions(&self) -> Vec<&str> {
        match self {
            Self::Function(name) => vec![name],
            Self::Between(start, stop) => vec![start, stop],
        }
    }

    /// Whether the image has its functions, and no inlined copies of them. A run only [notes](crate::Run::on_note) such copies.
    pub fn check(&self, image: &Image) -> Result<(), Error> {
        let mut missed = None;
        self.bounds(&image.content.routines, &mut |note| missed = Some(Message::of(note)))?;
        missed.map_or(Ok(()), |note| Err(Error::Input(note)))
    }

    pub(crate) fn bounds(
        &self,
        routines: &[RoutineInfo],
        note: &mut dyn FnMut(&str),
    ) -> Result<Bounds, Error> {
        match self {
            Self::Function(name) => entries(name, routines, note).map(Bounds::Calls),
            Self::Between(start, stop) => {
                let (starts, stops) = (entries(start, routines, note)?, entries(stop, routines, note)?);
                if starts.iter().any(|entry| stops.contains(entry)) {
                    let problem = format!("the region starts and stops at the same function, `{start}`");
                    return Err(refuse(problem, "name two functions, or measure the calls of this one"));
                }
                Ok(Bounds::Between { starts, stops })
            }
        }
    }
}

fn entries(name: &str, routines: &[RoutineInfo], note: &mut dyn FnMut(&str)) -> Result<Vec<u64>, Error> {
    const KEEP: &str = "give its C source as an input (`millsim examples` has the built-in programs'), \
                        or mark it `noinline` or `#[inline(never)]`";
    let (own, others): (Vec<_>, Vec<_>) =
        routines.iter().partition(|routine| is_called(name, &routine.name, &routine.scopes));
    let has_copy = |routine: &&RoutineInfo| routine.scopes.iter().any(|scope| &*scope.function == name);
    let hosts: Vec<_> = others.into_iter().filter(has_copy).collect();
    let hosts = hosts.split_first().map(|(first, rest)| match rest.len() {
        0 => format!("`{}`", first.name),
        more => format!("`{}` and {more} more", first.name),
    });
    match (own.is_empty(), hosts) {
        (false, None) => {}
        (false, Some(hosts)) => {
            note(&format!("`{name}` was also inlined into {hosts}, where it is not seen\n  {KEEP}"))
        }
        (true, Some(hosts)) => {
            return Err(refuse(format!("`{name}` is never called: it was inlined into {hosts}"), KEEP));
        }
        (true, None) => {
            let sources = routines.iter().flat_map(|routine| &routine.scopes).map(|scope| &*scope.function);
            let known: BTreeSet<&str> =
                routines.iter().map(|routine| &*routine.name).chain(sources).collect();
            let unknown = Diagnostic::new(format!("the program has no function `{name}` to measure")).advice(
                "a region is given by functions' names, and a function that nothing calls is left out",
            );
            return Err(Error::Input(Message::of(unknown.suggest(name, known))));
        }
    }
    Ok(own.into_iter().filter_map(RoutineInfo::address).collect())
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(name) => write!(f, "in `{name}`"),
            Self::Between(start, stop) => write!(f, "from `{start}` to `{stop}`"),
        }
    }
}
