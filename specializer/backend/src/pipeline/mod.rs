//! Modulo scheduling: starts a loop's next iteration before the last has ended.
//!
//! # What is pipelined
//!
//! The likeliest path from a loop's header back to it, if that passes no join. Branches off the path are
//! exits. One that stays in the loop comes back to the header, and fills the pipeline again.
//!
//! # Why there is no epilogue
//!
//! An iteration's stores and exits all lie in its last *interval*, which ends with its branch back. Whatever
//! overlaps an earlier iteration is computation or a load, and on a Mill those cannot fault. So when an exit
//! is taken, later iterations have done nothing that must be finished or undone, and their results just fall
//! off the belt. Counted loops and `while` loops are the same case.
//!
//! The header's EBB is the *prologue*: the ops that come before the first iteration's last interval. It takes
//! no longer than that iteration would have alone. It branches to the *kernel*, which is one interval long.
//! Where it takes no longer, [`ramp`] lets the kernel be its own prologue instead.
//!
//! # The belt
//!
//! A value is named with how many iterations it is ahead. The kernel's branch lists every value that the belt
//! carries, one iteration further on, so the belt looks the same on each entry. If the list has no slots, the
//! kernel may still come round to the same positions by itself. Results in flight cross the branch, and the
//! prologue leaves the same ones. An address that steps with a counter takes whichever count is at hand and
//! makes up the difference in its offset, so that one count serves all iterations in flight.
//!
//! [`body`] finds the path, [`constraints`] its dependences and bounds, [`modulo`] a time and a slot for
//! each op, [`storage`] what waits in the scratchpad, and [`unroll`] the belt numbers. If the last three fail,
//! the next longer interval is tried, until the list scheduler would do as well.

mod body;
mod constraints;
mod instances;
mod lifetimes;
mod modulo;
mod nones;
mod ramp;
mod row;
mod storage;
mod timetable;
mod unroll;

use cranelift_entity::SecondaryMap;
use millsim_members::bundle::Placed;
use millsim_members::ops::Unit;
use millsim_module::{Block, Value};

use self::body::Body;
use self::constraints::Constraints;
use self::modulo::Trial;
pub use self::nones::provide_nones;
use self::storage::Fills;
use crate::analysis::Facts;
use crate::analysis::frequency::TRIPS;
use crate::code::{Claim, Start};
use crate::graph::{InstId, Name};
use crate::options::{Goal, Transformation};
use crate::timing::{Flight, Time};

/// How many intervals above the bound are tried.
const ATTEMPTS: Time = 8;
/// How many ops may be placed or given belt numbers, again and again, for one interval.
const EFFORT: usize = 2000;
/// How many other orders are tried for an interval: on a belt that the loop crowds, and on one that it does not.
const VARIATIONS: [u32; 2] = [7, 1];

/// A loop's prologue and kernel, complete but for EBB numbers and scratchpad offsets.
pub struct Pipeline {
    pub form: Form,
    /// The belt that the prologue expects, `b0` first. What else is live must have a home.
    pub entry: Vec<Value>,
    /// The values that are filled from their homes, and the first instruction that does so.
    pub filled: Vec<(Value, Time)>,
    /// The results of the loop that wait in cells, which no join provides.
    pub temporaries: Vec<Value>,
    pub prologue: Vec<Vec<Planned>>,
    pub kernel_entry: Vec<Option<Value>>,
    pub kernel: Vec<Vec<Planned>>,
    /// Where the kernel goes on to when its branch back is not taken.
    pub onward: Option<Departure>,
}

/// How a kernel's first iterations get under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    CopiedPrologue,
    /// Control enters the kernel early, with Nones.
    OwnPrologue,
    /// No op runs ahead.
    NoOverlap,
}

impl Pipeline {
    /// The instructions before the kernel: the prologue's or the first passes', and about one if constants have
    /// to be given homes.
    fn lead(&self, facts: &Facts) -> Time {
        let constants = self.filled.iter().any(|&(value, _)| facts.graph.is_constant(value));
        let ahead = self.kernel.iter().flatten().map(|planned| planned.placed.note.ahead).max().unwrap_or(0);
        let passes = if self.form == Form::OwnPrologue { ahead.into() } else { 0 };
        (self.prologue.len() + passes * self.kernel.len()) as Time + Time::from(constants)
    }
}

pub struct Planned {
    pub placed: Placed<Name, Claim>,
    pub link: Link,
}

/// What an op still needs filled in.
pub enum Link {
    Nothing,
    /// The offset of this name's home or cell.
    Fill(Value),
    Spill(Value),
    Kernel,
    Exit(Departure),
}

/// A value in the cell of `name`, and how long after an exit it can be filled.
pub struct Spilled {
    pub name: Value,
    pub value: Value,
    pub ready: Time,
}

/// The machine as the kernel leaves it, but for the homes of the invariants.
pub struct Departure {
    pub start: Start,
    /// Oldest first.
    pub belt: Vec<Option<Value>>,
    pub flights: Vec<Flight>,
    pub spilled: Vec<Spilled>,
    /// The fewest instructions since the header.
    pub elapsed: Time,
}

/// What keeps a loop from going faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// So many ops need this unit.
    Slots(Unit, u32),
    /// A chain of dependences that leads from each iteration to a later one.
    Recurrence,
    /// The ops do not pack into the slots any tighter, with their constants and the branch's list.
    Packing,
    Stations,
    /// An iteration's stores and exits do not fit in one interval, and there is no epilogue to finish them.
    Effects,
    Belt,
}

/// Why a loop was left to the list scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    TurnedOff,
    ForSize,
    HasInnerLoop,
    PassesJoin,
    HasIndirectBranch,
    /// The last inst of the path that cannot run ahead and is not a store.
    HasEffect(InstId),
    NoLikelyPath,
    TooLong,
    NothingToGain,
    Limited(Limit),
    NoScratchpad,
}

/// What was tried for one loop.
pub struct Attempt {
    /// The least interval, and what sets it.
    pub bound: Option<(Time, Limit)>,
    /// What the interval just below the one reached failed on.
    pub limit: Option<Limit>,
    pub outcome: Result<Pipeline, Refusal>,
}

pub type Attempts = SecondaryMap<Block, Option<std::rc::Rc<Attempt>>>;

pub fn of(attempts: &Attempts, header: Block) -> Option<&Pipeline> {
    attempts[header].as_ref()?.outcome.as_ref().ok()
}

/// Gives up the pipelines that would have to use the extended scratchpad.
pub fn keep_if(attempts: &mut Attempts, mut has_cells: impl FnMut(Block, &Pipeline) -> bool) {
    for (header, attempt) in attempts.iter_mut() {
        if let Some(attempt) = attempt
            && attempt.outcome.as_ref().is_ok_and(|pipeline| !has_cells(header, pipeline))
        {
            *attempt = Attempt { outcome: Err(Refusal::NoScratchpad), ..**attempt }.into();
        }
    }
}

pub fn plan(facts: &Facts) -> Attempts {
    let mut attempts = Attempts::new();
    for &header in facts.cfg.order.iter().filter(|&&block| facts.loops.is_header(block)) {
        let attempt = match Body::find(facts, header) {
            Ok(body) => attempt(facts, &body),
            Err(refusal) => Attempt { bound: None, limit: None, outcome: Err(refusal) },
        };
        attempts[header] = Some(attempt.into());
    }
    attempts
}

fn attempt(facts: &Facts, body: &Body) -> Attempt {
    let constraints = Constraints::new(facts, body);
    let bound = constraints.bound(facts, body);
    let mut limit = None;
    let outcome = match (body.obstacle, facts.options.allows(Transformation::Pipeline), facts.goal) {
        (Some(obstacle), ..) => Err(obstacle),
        (_, false, _) => Err(Refusal::TurnedOff),
        (_, _, Goal::Size) => Err(Refusal::ForSize),
        _ => search(facts, body, &constraints, bound.0, &mut limit),
    };
    Attempt { bound: Some(bound), limit, outcome }
}

fn search(
    facts: &Facts,
    body: &Body,
    constraints: &Constraints,
    bound: Time,
    limit: &mut Option<Limit>,
) -> Result<Pipeline, Refusal> {
    let (shortest, upkeep) = (constraints.length_alone(facts, body), body.upkeep(facts));
    let alone = shortest as f32 + upkeep;
    let trips = TRIPS.min(1.0 / (1.0 - body.chance));
    // Each visit pays for a whole iteration, and for what is in flight at the exit to land.
    let pays = |length: Time, interval: Time| {
        length as f32 + 1.0 + (trips - 1.0) * (interval as f32) < trips * alone
    };
    let first = constraints.first_to_try(bound);
    *limit = (first > bound).then_some(Limit::Effects);
    let ways = Fills::worth_trying(facts, body);
    for interval in (first..first + ATTEMPTS).take_while(|&interval| pays(shortest.max(interval), interval)) {
        let Some(distances) = constraints.distances(interval) else { continue };
        let plain = ways.iter().map(|&fills| (0, fills));
        let varied = (1..=VARIATIONS[usize::from(upkeep == 0.0)]).zip(ways.iter().copied().cycle().skip(1));
        let (mut effort, mut is_limited) = (EFFORT, false);
        for (variation, fills) in plain.chain(varied) {
            if variation > 0 && (effort == 0 || !is_limited) {
                break;
            }
            match modulo::schedule(facts, body, &distances, Trial { interval, fills, variation }, &mut effort)
            {
                // With so little overlap, all that can be gained is upkeep, and that is only a guess.
                Ok(pipeline) if pipeline.lead(facts) <= 1 && interval > shortest => {}
                Ok(pipeline) if pays(pipeline.lead(facts) + interval, interval) => return Ok(pipeline),
                Ok(_) | Err(None) => {}
                Err(found) => (*limit, is_limited) = (found, true),
            }
        }
    }
    Err(limit.map_or(Refusal::NothingToGain, Refusal::Limited))
}
