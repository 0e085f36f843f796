//! Finds the next or the previous moment at which something holds.
//!
//! What is looked for is a test of one moment, so one forward scan serves both directions: a search backwards scans
//! ever longer stretches before the present, and then halves the one that has a find. A scan hurries wherever the
//! machine's alarms can tell that nothing is missed, and goes back to watch what set one off.

use millsim_machine::view::{Halt, OVERRUN};

use crate::stops::{Hit, Lookout, Stops};
use crate::travel::{STRIDE, Traveller};
use crate::{Done, Moment};

/// A scan watches so many instructions before it hurries. The second is for when an alarm is likely to go off soon,
/// and takes about as long as going back for one does.
const GLANCE: u64 = 16;
const PATIENCE: u64 = 4096;
/// A search backwards begins with a stretch of this length, and watches all of any that is no longer.
const SHORT_STRETCH: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// What a move makes of a moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Here,
    NotHere,
    /// Nor anywhere until at most so many frames are live.
    NotDeeperThan(usize),
}

pub struct Quest<'q> {
    pub goal: &'q dyn Fn(&Traveller) -> Verdict,
    pub stops: &'q Stops,
}

pub enum Find {
    Goal,
    Hit(Hit),
}

/// How a search ended.
pub enum Arrival {
    Goal,
    Hit(Hit),
    /// At the program's start or its end.
    Edge,
}

/// Goes to the next or the last moment at which the goal holds, or a stop that is not to be ignored.
pub fn search(
    traveller: &mut Traveller,
    stops: &mut Stops,
    direction: Direction,
    goal: &dyn Fn(&Traveller) -> Verdict,
) -> Done<Arrival> {
    loop {
        let quest = Quest { goal, stops };
        let found = if direction == Direction::Forward {
            traveller.find_next(&quest)
        } else {
            traveller.find_previous(&quest)
        };
        let hit = match found? {
            None => return Ok(Arrival::Edge),
            Some(Find::Goal) => return Ok(Arrival::Goal),
            Some(Find::Hit(hit)) => hit,
        };
        if direction == Direction::Backward
            && let Some(last) = traveller.last.as_ref().filter(|_| hit.change.is_some())
        {
            traveller.seek(last.began)?;
        }
        if stops.count(&hit) {
            return Ok(Arrival::Hit(hit));
        } else if goal(traveller) == Verdict::Here {
            return Ok(Arrival::Goal);
        }
    }
}

impl Traveller<'_> {
    /// Goes to the next find, or to the end of the program.
    pub fn find_next(&mut self, quest: &Quest) -> Done<Option<Find>> {
        self.scan(quest, Moment::NEVER)
    }

    /// Goes to the last find before the present, or to the start of the program.
    fn find_previous(&mut self, quest: &Quest) -> Done<Option<Find>> {
        let (start, mut length) = (self.now, SHORT_STRETCH);
        let (mut end, mut best): (_, Option<(Moment, Find)>) = (start, None);
        // A change of memory is found after it has happened, and going backwards undoes it first.
        let counts =
            |at: Moment, find: &Find| at < start || matches!(find, Find::Hit(hit) if hit.change.is_some());
        loop {
            let floor = best.as_ref().map_or(Moment::default(), |(at, _)| *at);
            if floor >= end {
                self.seek(floor)?;
                return Ok(best.map(|(_, find)| find));
            }
            let first = floor.max(Moment::after(end.instruction.saturating_sub(length)));
            self.seek(first)?;
            let is_short = end.instruction - first.instruction <= SHORT_STRETCH;
            while let Some(find) = self.scan(quest, end)?.filter(|find| counts(self.now, find)) {
                best = Some((self.now, find));
                if !is_short {
                    break;
                }
            }
            let found = best.as_ref().map(|(at, _)| *at);
            if is_short || found.is_none_or(|at| at <= first) {
                end = first;
            }
            length = match found {
                Some(at) => SHORT_STRETCH.max(end.instruction.saturating_sub(at.instruction) / 2),
                None => length.saturating_mul(4),
            };
        }
    }

    /// Goes to the first find after the present, up to `end` and including it.
    fn scan(&mut self, quest: &Quest, end: Moment) -> Done<Option<Find>> {
        let mut lookout = Lookout::new(quest.stops, self);
        let (mut watch_until, mut last_depth) = (self.now.instruction + GLANCE, 0);
        while self.now < end && self.ending.is_none() {
            self.walk()?;
            loop {
                if self.ending.is_some() {
                    return Ok(None);
                }
                if let Some(hit) = lookout.check(self)? {
                    return Ok(Some(Find::Hit(hit)));
                }
                let depth = match (quest.goal)(self) {
                    Verdict::Here => return Ok(Some(Find::Goal)),
                    Verdict::NotHere => 0,
                    Verdict::NotDeeperThan(depth) => depth + 1,
                };
                if std::mem::replace(&mut last_depth, depth) != depth && depth > 1 {
                    watch_until = watch_until.max(self.now.instruction + PATIENCE);
                }
                let (start, left) = (self.now.instruction, end.instruction - self.now.instruction);
                let is_in_a_hurry =
                    depth > 0 && self.now.step == 0 && start >= watch_until && left > 2 * OVERRUN;
                if !is_in_a_hurry || quest.stops.has_mark_in(self.machine.cursor(0).at) {
                    break;
                }
                let halt =
                    self.hurry(STRIDE.min(left - OVERRUN), u64::MAX, Some(&quest.stops.alarms(depth)))?;
                if let Halt::Alarm | Halt::Ended(_) = halt {
                    watch_until = self.now.instruction + PATIENCE;
                    self.seek(Moment::after(start.max(self.now.instruction.saturating_sub(OVERRUN))))?;
                    break;
                }
                self.begin_watching();
            }
        }
        Ok(None)
    }
}
