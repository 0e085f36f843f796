//! Choosing how the specializer works, and asking what it did.
//!
//! Transformations, schedulers and passes go by name, because each version of millsim has its own set.

use std::fmt;

use millsim_members::Diagnostic;
use millsim_specializer::options::{Goal, Pass, Transformation};
use millsim_specializer::{Options, Specialized, priority};

use crate::provided::library_test;
use crate::{Error, Message, Module, Specializer};

/// The transformations that move an op far from its line, or out of its function.
const REORDERING: &[&str] = &[
    "inline",
    "hoist",
    "counters",
    "if-convert",
    "duplicate",
    "anticipate",
    "sink",
    "speculate",
    "pipeline",
];

/// How one loop was scheduled. It prints as a line that says what keeps the loop from going faster.
#[derive(Clone, Debug)]
pub struct LoopReport {
    report: millsim_specializer::LoopReport,
    is_in_library: bool,
}

impl Specializer {
    /// The names that [`Self::without`] takes.
    pub fn transformations() -> impl Iterator<Item = &'static str> {
        Transformation::ALL.iter().map(|transformation| transformation.name())
    }

    /// The names that [`Self::scheduler`] takes. The first is the default.
    pub fn schedulers() -> impl Iterator<Item = &'static str> {
        priority::ALL.iter().map(|priority| priority.name())
    }

    /// The names that [`Self::dump_after`] takes, in the order that the passes run.
    pub fn passes() -> impl Iterator<Item = &'static str> {
        Pass::ALL.iter().map(|pass| pass.name())
    }

    /// Turns a transformation off, such as `pipeline`.
    pub fn without(mut self, transformation: &str) -> Result<Self, Error> {
        let found = Transformation::from_name(transformation)
            .ok_or_else(|| unknown("transformation", transformation, Self::transformations()))?;
        if let Err(place) = self.options.off.binary_search(&found) {
            self.options.off.insert(place, found);
        }
        Ok(self)
    }

    /// Turns off the transformations that move ops far from their source lines, as `-Og` does.
    #[must_use]
    pub fn for_stepping(self) -> Self {
        REORDERING
            .iter()
            .try_fold(self, |specializer, name| specializer.without(name))
            .expect("each is a transformation")
    }

    /// Chooses the heuristic that orders the ops that are ready to issue.
    pub fn scheduler(mut self, name: &str) -> Result<Self, Error> {
        let found = priority::ALL.iter().find(|priority| priority.name() == name);
        self.options.priority = *found.ok_or_else(|| unknown("scheduler", name, Self::schedulers()))?;
        Ok(self)
    }

    /// Whether to leave out what would make the code larger, as `-Os` does.
    #[must_use]
    pub fn for_size(mut self, small: bool) -> Self {
        self.options.goal = if small { Goal::Size } else { Goal::Speed };
        self
    }

    /// The choices that change the code and are not the defaults, as the command line spells them.
    pub fn flags(&self) -> Vec<String> {
        let Options { off, goal, priority, check: _, dump_after: _ } = &self.options;
        let size = (*goal == Goal::Size).then(|| "-Os".to_owned());
        let scheduler = (priority.name() != Options::default().priority.name())
            .then(|| format!("--scheduler={}", priority.name()));
        size.into_iter().chain(scheduler).chain(off.iter().map(|name| format!("--no={name}"))).collect()
    }

    /// A report on each loop of a linked module, function by function.
    pub fn explain(&self, module: &Module) -> Result<Vec<LoopReport>, Error> {
        let Specialized { program, loops, .. } = self.specialize(module, &self.options)?;
        let has_main = program.routines.values().any(|routine| &*routine.name == "main");
        let is_library = library_test(Some(module), has_main);
        Ok(loops
            .into_iter()
            .map(|report| LoopReport { is_in_library: is_library(&report.function), report })
            .collect())
    }

    /// A linked module as a pass leaves it: genAsm, or conAsm once it is scheduled. After `pipeline` it
    /// has only the functions with a pipelined loop, and so may be empty.
    pub fn dump_after(&self, module: &Module, pass: &str) -> Result<String, Error> {
        let found = Pass::from_name(pass).ok_or_else(|| unknown("pass", pass, Self::passes()))?;
        let options = Options { dump_after: Some(found), ..self.options.clone() };
        let silent = || Error::Specialize(Message::of(format!("the pass `{pass}` did not run")));
        self.specialize(module, &options)?.dump.ok_or_else(silent)
    }
}

fn unknown(what: &str, name: &str, names: impl Iterator<Item = &'static str>) -> Error {
    let names: Vec<&str> = names.collect();
    let unknown = Diagnostic::new(format!("there is no {what} `{name}`"))
        .advice(format!("the names are {}", names.join(", ")));
    Error::Input(Message::of(unknown.suggest(name, names)))
}

impl LoopReport {
    /// The function whose code has the loop.
    pub fn function(&self) -> &str {
        &self.report.function
    }

    /// Whether that function is the C library's or an emulation routine.
    pub fn is_in_library(&self) -> bool {
        self.is_in_library
    }

    /// The source file and line.
    pub fn line(&self) -> Option<(&str, u32)> {
        self.report.place.as_ref().map(|(file, line)| (file.as_str(), *line))
    }

    /// The instructions from one iteration to the next on the likeliest path, if that path is one EBB.
    pub fn interval(&self) -> Option<u32> {
        self.report.interval
    }

    /// The least interval that the slots and recurrences allow, if it was worked out.
    pub fn bound(&self) -> Option<u32> {
        self.report.bound()
    }

    /// Whether its iterations overlap.
    pub fn is_pipelined(&self) -> bool {
        self.report.is_pipelined()
    }
}

impl fmt::Display for LoopReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
