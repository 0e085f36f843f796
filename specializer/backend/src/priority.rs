//! Which op the list scheduler tries first. To add a heuristic, implement [`Priority`] and list it in [`ALL`].

/// What a heuristic knows of an op. Times are counts of instructions from the start of the EBB.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// Its place in program order.
    pub position: i32,
    /// The first instruction that its dependences let it issue in.
    pub earliest: i32,
    /// The last in which it holds up no likely exit.
    pub deadline: i32,
    pub latency: i32,
    /// How many ops wait for it.
    pub successors: i32,
}

/// Any order gives right code: dependences, slots and the belt are not the heuristic's concern.
pub trait Priority: Sync + std::fmt::Debug {
    /// What `--scheduler` calls it.
    fn name(&self) -> &'static str;
    /// Among the ops that are ready, the lowest rank goes first, and then program order decides.
    fn rank(&self, op: &Candidate) -> i32;
}

/// The default is the first.
pub const ALL: &[&dyn Priority] = &[&Deadline, &Source, &Fanout];

/// The critical path to the likely exits.
#[derive(Debug)]
pub struct Deadline;

impl Priority for Deadline {
    fn name(&self) -> &'static str {
        "deadline"
    }

    fn rank(&self, op: &Candidate) -> i32 {
        op.deadline
    }
}

/// Program order, which tends to keep few values live.
#[derive(Debug)]
pub struct Source;

impl Priority for Source {
    fn name(&self) -> &'static str {
        "source"
    }

    fn rank(&self, op: &Candidate) -> i32 {
        op.position
    }
}

/// The op that most others wait for.
#[derive(Debug)]
pub struct Fanout;

impl Priority for Fanout {
    fn name(&self) -> &'static str {
        "fanout"
    }

    fn rank(&self, op: &Candidate) -> i32 {
        -op.successors
    }
}
