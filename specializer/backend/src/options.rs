//! What a user can choose about specializing.

use millsim_module::Function;
pub use millsim_module::graph::Goal;

use crate::priority::{Deadline, Priority};

millsim_members::named_enum! {
    /// Something that makes code faster, and that can be turned off.
    pub enum Transformation {
        /// Copies small functions into their callers.
        Inline = "inline",
        /// Moves what does not change out of loops.
        Hoist = "hoist",
        /// Steps a product of a loop's counter by adding.
        Counters = "counters",
        /// Turns short branches into picks and predicated stores.
        Convert = "if-convert",
        /// Copies short tails of code, so that an EBB need not end at a join.
        Duplicate = "duplicate",
        /// Issues the first loads of an iteration in the one before, in a loop that cannot be pipelined.
        Anticipate = "anticipate",
        /// Moves computation into the side of a branch that alone wants it.
        Sink = "sink",
        /// Makes a dense switch jump through a table.
        Tables = "tables",
        /// Lets a load pass the stores that it cannot overlap.
        Alias = "alias",
        /// Issues ops above the branches that guard them.
        Speculate = "speculate",
        /// Issues a load early, and lets it wait.
        Defer = "defer",
        /// Packs a trace that crowds the belt in several ways, and keeps the best.
        Search = "search",
        /// Overlaps the iterations of a loop.
        Pipeline = "pipeline",
    }
}

millsim_members::named_enum! {
    /// The steps of the specializer, in order.
    pub enum Pass {
        Inline = "inline",
        Emulate = "emulate",
        Hoist = "hoist",
        Counters = "counters",
        Switches = "switches",
        Convert = "if-convert",
        Duplicate = "duplicate",
        Anticipate = "anticipate",
        Sink = "sink",
        Rise = "speculate",
        Pipeline = "pipeline",
        Schedule = "schedule",
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Whether the checker proves each function's code.
    pub check: bool,
    pub off: Vec<Transformation>,
    /// `Size` overrules what the module says of each function.
    pub goal: Goal,
    pub priority: &'static dyn Priority,
    pub dump_after: Option<Pass>,
}

impl Default for Options {
    fn default() -> Self {
        Self { check: false, off: Vec::new(), goal: Goal::Speed, priority: &Deadline, dump_after: None }
    }
}

impl Options {
    pub fn goal_for(&self, function: &Function) -> Goal {
        if self.goal == Goal::Size { Goal::Size } else { function.goal }
    }

    pub fn allows(&self, transformation: Transformation) -> bool {
        !self.off.contains(&transformation)
    }
}
