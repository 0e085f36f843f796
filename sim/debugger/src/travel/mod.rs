//! Moves a machine to any moment of its run.
//!
//! A run is deterministic once its outcalls are on a tape, so the way to an earlier moment is to restore a snapshot
//! and run on. Most of that way is *hurried*, on the compiled engine. The last [`WINDOW`] instructions are *watched*:
//! run a step at a time, to learn the lineage of what is on the belt, and the timeline.

mod history;
mod origins;
mod record;
mod timeline;

use std::ops::ControlFlow;
use std::rc::Rc;

use millsim_host::{Ending, with_commas};
use millsim_machine::Machine;
use millsim_machine::view::{Alarms, Cursor, Halt, OVERRUN, Step};
use millsim_members::ops::Phase;

use self::history::History;
pub use self::origins::Origin;
pub use self::record::Record;
use self::timeline::Timeline;
pub use self::timeline::{Activity, Beat};
use crate::lineage::{Before, Lineage};
use crate::listing::Listing;
use crate::{Done, Moment, Trouble, refuse};

pub const WINDOW: u64 = 1024;
/// A hurried run takes a snapshot, and reports its progress, about every so many instructions. They take some 20 ms,
/// which bounds the replay for a step backwards.
pub const STRIDE: u64 = if cfg!(feature = "jit") { 2_000_000 } else { 200_000 };
/// The same for a run that is watched.
const WATCHED_STRIDE: u64 = 1 << 15;
/// On the way to a moment, snapshots are left ever closer to it, down to this distance.
const NEAR: u64 = 4096;

/// Is told the cycle that a long move has reached, and may stop it.
pub type Progress = Box<dyn FnMut(u64) -> ControlFlow<()>>;

/// The step that led to the present.
pub struct LastStep {
    pub began: Moment,
    pub cursor: Cursor,
    pub step: Step,
    pub was_mispredicted: bool,
}

pub struct Traveller<'a> {
    pub machine: Machine<'a>,
    pub listing: Rc<Listing<'a>>,
    pub record: Record,
    pub now: Moment,
    /// How the program ended, if the present is its end.
    pub ending: Option<Ending>,
    /// These three are up to date only when the last stretch was watched.
    pub lineage: Lineage,
    pub timeline: Timeline,
    pub last: Option<LastStep>,
    pub progress: Option<Progress>,
    /// From this many instructions on, every step up to the present was watched.
    watched_from: Option<u64>,
    history: History,
}

impl<'a> Traveller<'a> {
    /// The machine has begun its program, and has run nothing.
    pub fn new(mut machine: Machine<'a>, listing: Rc<Listing<'a>>, record: Record) -> Self {
        let (lineage, mut history) = (Lineage::new(&machine, &listing, 0), History::default());
        history.add(&mut machine, 0);
        let (now, timeline) = Default::default();
        Self {
            machine,
            listing,
            record,
            now,
            ending: None,
            lineage,
            timeline,
            last: None,
            progress: None,
            watched_from: Some(0),
            history,
        }
    }

    pub fn snapshot_bytes(&self) -> usize {
        self.history.bytes(&self.machine)
    }

    /// One watched step. The program has not ended.
    fn step(&mut self) {
        if self.watched_from.is_none() {
            self.begin_watching();
        }
        let machine = &mut self.machine;
        let cursor = machine.cursor(0);
        let caller = (cursor.phase == Phase::Transfer && machine.depth() > 1).then(|| machine.cursor(1));
        let before = Before { moment: self.now, cursor, serial: machine.serial(0), caller };
        let (cycle, stalls, mispredicts) = (machine.cycle(), machine.stall_clock(), machine.mispredicts());
        let step;
        (step, self.ending) = machine.step();
        self.timeline.add(cycle, (!cursor.has_begun).then_some(cursor.at), stalls, machine.stall_clock());
        if self.ending.is_none() {
            self.lineage.follow(machine, &self.listing, &before, &step);
        }
        self.now = match machine.cursor(0).has_begun {
            true => Moment { step: self.now.step + 1, ..self.now },
            false => Moment::after(self.now.instruction + 1),
        };
        let was_mispredicted = machine.mispredicts() != mispredicts;
        self.last = Some(LastStep { began: before.moment, cursor, step, was_mispredicted });
    }

    /// A step of what may be many.
    pub fn walk(&mut self) -> Done {
        self.step();
        self.check_record()?;
        if self.now.step == 0 && self.now.instruction.is_multiple_of(WATCHED_STRIDE) {
            self.leave_snapshot(WATCHED_STRIDE);
            self.report()?;
        }
        Ok(())
    }

    pub fn begin_watching(&mut self) {
        self.lineage.jump(&self.machine, &self.listing, self.now.instruction);
        (self.timeline, self.last) = Default::default();
        self.watched_from = Some(self.now.instruction);
    }

    /// Whether a whole window before the present was watched.
    pub fn is_settled(&self) -> bool {
        self.watched_from.is_some_and(|first| first <= self.now.instruction.saturating_sub(WINDOW))
    }

    /// Keeps the way back to the present short, wherever the machine goes next.
    pub fn set_home(&mut self) {
        self.history.home = self.now.instruction.saturating_sub(WINDOW);
    }

    /// Goes to a moment that is near home or near the present, and cannot be interrupted.
    pub fn hop(&mut self, moment: Moment) {
        let progress = self.progress.take();
        self.seek(moment).expect("nothing interrupts, and the record reaches that far");
        self.progress = progress;
    }

    /// Goes to a moment, or to the end if that comes first.
    pub fn seek(&mut self, moment: Moment) -> Done {
        self.seek_watching(moment, WINDOW)
    }

    fn seek_watching(&mut self, moment: Moment, window: u64) -> Done {
        let first = moment.instruction.saturating_sub(window);
        let is_on_the_way = self.watched_from.is_some_and(|from| from <= first)
            && (first.saturating_sub(WINDOW)..=moment.instruction).contains(&self.now.instruction)
            && self.now <= moment;
        if !is_on_the_way {
            if let Some(last) = self.reach(first)? {
                return self.seek_watching(Moment { instruction: last, step: u32::MAX }, window);
            }
            self.begin_watching();
        }
        while self.now < moment && self.ending.is_none() {
            self.walk()?;
        }
        Ok(())
    }

    /// Goes to where a run with this limit of cycles stops.
    pub fn seek_cycle(&mut self, cycle: u64) -> Done {
        let start = self.history.last_where(|entry| entry.cycle < cycle);
        if self.machine.cycle() >= cycle || self.now.instruction < start {
            self.restore(start);
        }
        self.finish_instruction();
        while self.machine.cycle() < cycle && self.ending.is_none() {
            self.hurry(STRIDE, cycle, None)?;
        }
        self.settle()
    }

    /// Watches the way to the present, if that was not done.
    pub fn settle(&mut self) -> Done {
        if self.is_settled() { Ok(()) } else { self.seek(self.now) }
    }

    fn finish_instruction(&mut self) {
        while self.now.step > 0 && self.ending.is_none() {
            self.step();
        }
    }

    fn restore(&mut self, instructions: u64) {
        let (at, entry) = self.history.before(instructions);
        self.machine.restore(&entry.snapshot);
        self.record.seek(entry.tape_position);
        (self.now, self.ending, self.watched_from) = (Moment::after(at), None, None);
    }

    /// Hurries to the boundary after so many instructions. If the program ends first, gives the last boundary.
    fn reach(&mut self, target: u64) -> Done<Option<u64>> {
        if self.now > Moment::after(target) || self.now.instruction < self.history.before(target).0 {
            self.restore(target);
        }
        self.finish_instruction();
        while self.now.instruction < target && self.ending.is_none() {
            let left = target - self.now.instruction;
            self.leave_snapshot(left.clamp(NEAR, STRIDE));
            // An instruction takes at least a cycle, so a limit of as many cycles is never too late.
            match left {
                NEAR.. => self.hurry(STRIDE.min(left - left / 4), u64::MAX, None)?,
                OVERRUN.. => self.hurry(left - OVERRUN + 1, u64::MAX, None)?,
                _ => self.hurry(left, self.machine.cycle() + left, None)?,
            };
        }
        Ok(self.ending.is_some().then_some(self.now.instruction))
    }

    /// Runs for about so many cycles, and begins no instruction from `exactly` on. Marks count only with alarms.
    pub fn hurry(&mut self, cycles: u64, exactly: u64, alarms: Option<&Alarms>) -> Done<Halt> {
        self.leave_snapshot(STRIDE / 2);
        self.report()?;
        self.machine.heed_marks(alarms.is_some());
        let roughly = self.machine.cycle().saturating_add(cycles);
        let halt = self.machine.advance(roughly, exactly, alarms.unwrap_or(&Alarms::default()));
        let instruction = self.machine.instructions();
        if instruction != self.now.instruction {
            (self.now, self.watched_from) = (Moment::after(instruction), None);
        }
        if let Halt::Ended(ending) = &halt {
            (self.now, self.ending) =
                (Moment { instruction: instruction - 1, step: u32::MAX }, Some(ending.clone()));
        }
        self.check_record().map(|()| halt)
    }

    /// Fails once the run has gone beyond what can be recorded. The present is then no moment of the real run.
    pub fn check_record(&self) -> Done {
        if !self.record.is_overrun() {
            return Ok(());
        }
        let cycle = with_commas(self.history.before(self.now.instruction).1.cycle);
        refuse(format!(
            "the program's input and output fill the debugger's record of {} MiB some time after cycle {cycle}; \
             stop before that, as with `goto {cycle}`",
            record::MOST_BYTES >> 20
        ))
    }

    /// Takes a snapshot, unless there is one within so many instructions before the present.
    fn leave_snapshot(&mut self, spacing: u64) {
        let is_due = self.now.instruction - self.history.before(self.now.instruction).0 >= spacing;
        if is_due && !self.record.is_overrun() {
            self.history.add(&mut self.machine, self.record.tape.position());
        }
    }

    pub fn report(&mut self) -> Done {
        match self.progress.as_mut().map(|progress| progress(self.machine.cycle())) {
            Some(ControlFlow::Break(())) => Err(Trouble::Interrupted),
            _ => Ok(()),
        }
    }
}
