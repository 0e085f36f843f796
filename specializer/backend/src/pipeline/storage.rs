//! Decides which of a loop's values leave the belt.
//!
//! The belt has few positions and the scratchpad few reader slots. So when the belt overflows, one more value
//! goes to the scratchpad, and when the reader slots do, one comes back. No value moves twice.

use millsim_module::Value;

use super::body::Body;
use super::instances::Instances;
use super::lifetimes::Reads;
use super::row::{Closing, Snag};
use super::timetable::{Instance, Schedule};
use super::{Limit, Pipeline, unroll};
use crate::analysis::Facts;

/// What a loop would rather read from the scratchpad, which costs reader slots, than keep on the belt, which
/// costs positions and flow slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fills {
    Nothing,
    Invariants,
    /// The parameters that are not counters, too.
    Parameters,
}

impl Fills {
    pub fn worth_trying(facts: &Facts, body: &Body) -> Vec<Self> {
        let invariants = body.invariants(facts);
        let all_fit = invariants + body.passed.len() <= facts.member.list_limit();
        let ways = [
            (Self::Nothing, all_fit),
            (Self::Invariants, invariants > 0 || !all_fit),
            (Self::Parameters, body.passed.len() > body.strides.len() && body.upkeep(facts) > 0.0),
        ];
        ways.into_iter().filter_map(|(way, is_worth)| is_worth.then_some(way)).collect()
    }

    pub fn fetches(self, facts: &Facts, body: &Body, value: Value) -> bool {
        match self {
            Self::Nothing => facts.graph.is_constant(value),
            Self::Invariants => body.is_invariant(value),
            Self::Parameters => !body.makers.contains_key(&value) && !body.strides.contains_key(&value),
        }
    }
}

/// How often one value may fall off the belt before the schedule is given up.
const MOST_LOSSES: usize = 3;

pub struct Failure {
    pub limit: Limit,
    /// The length of list that the branch back lacked room for.
    pub list: Option<usize>,
}

/// `room` is the longest list that the branch back has slots for. Each run of the belt takes from `effort`.
pub fn choose(
    schedule: Schedule,
    fills: Fills,
    room: usize,
    effort: &mut usize,
) -> Result<Pipeline, Failure> {
    let Schedule { facts, body, .. } = schedule;
    let (reads, limit) = (Reads::new(&schedule), facts.member.list_limit());
    let mut stored: Vec<Value> = reads.names().filter(|&name| fills.fetches(facts, body, name)).collect();
    let (mut moved, mut losses, mut list) = (Vec::new(), Vec::new(), None);
    loop {
        let instances = Instances::new(schedule, reads.lifetimes(&schedule, &stored));
        let (entering, carried) = (&instances.entering, &instances.carried);
        let snag = if entering.len() > limit || carried.len() > limit {
            Snag::FellOff(None)
        } else {
            let closing = if carried.len() <= room { Closing::List } else { Closing::Drift };
            list = list.or((closing == Closing::Drift).then_some(carried.len()));
            *effort = effort.saturating_sub(body.steps.len());
            match unroll::unroll(&instances, closing) {
                Ok(pipeline) => return Ok(pipeline),
                Err(snag) => snag,
            }
        };
        let stands_for = |name: Value, instance: Instance| {
            name == instance.value || body.passed.get(&name) == Some(&instance.value)
        };
        let (name, limit) = match snag {
            Snag::FellOff(lost) => {
                losses.extend(lost);
                if losses.iter().filter(|&&earlier| Some(earlier) == lost).count() == MOST_LOSSES {
                    return Err(Failure { limit: Limit::Belt, list });
                }
                let savings = instances.lifetimes.savings.iter().filter(|(name, _)| !moved.contains(name));
                let is_lost = |name| lost.is_some_and(|lost| stands_for(name, lost));
                let best = savings.max_by_key(|&&(name, saving)| (is_lost(name), saving, name));
                stored.extend(best.map(|&(name, _)| name));
                (best.map(|&(name, _)| name), Limit::Belt)
            }
            Snag::Crowded(fetches) => {
                let names =
                    fetches.iter().flat_map(|&it| stored.iter().filter(move |&&name| stands_for(name, it)));
                let name = names.copied().find(|name| !moved.contains(name));
                stored.retain(|&other| Some(other) != name);
                (name, Limit::Packing)
            }
        };
        moved.push(name.filter(|_| *effort > 0).ok_or(Failure { limit, list })?);
    }
}
