//! What the last cycles were spent on.

use std::collections::VecDeque;

use millsim_machine::Stalls;
use millsim_machine::view::Point;

const MOST_BEATS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Issue(Point),
    /// By the name of its cause.
    Stall(&'static str),
}

/// Some cycles in a row that went on one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beat {
    pub first_cycle: u64,
    pub cycles: u64,
    pub activity: Activity,
}

#[derive(Clone, Default)]
pub struct Timeline {
    /// Oldest first.
    pub beats: VecDeque<Beat>,
}

impl Timeline {
    /// Adds a step that began after `cycle`, and may have issued an instruction.
    pub fn add(&mut self, mut cycle: u64, issued: Option<Point>, before: Stalls, after: Stalls) {
        let stalls = after.by_cause().into_iter().zip(before.by_cause());
        let stalls = stalls.map(|((cause, after), (_, before))| (Activity::Stall(cause), after - before));
        // An instruction waits for its bytes before it issues, and for all else after.
        let is_first =
            |(activity, _): &(Activity, u64)| issued.is_some() && *activity == Activity::Stall("fetch");
        let issue = issued.map(|at| (Activity::Issue(at), 1));
        let all = stalls.clone().filter(is_first).chain(issue).chain(stalls.filter(|stall| !is_first(stall)));
        for (activity, cycles) in all.filter(|&(_, cycles)| cycles > 0) {
            self.beats.push_back(Beat { first_cycle: cycle + 1, cycles, activity });
            cycle += cycles;
        }
        self.beats.drain(..self.beats.len().saturating_sub(MOST_BEATS));
    }
}
