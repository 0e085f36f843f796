//! Runs a program, and counts or profiles only while control is in a region of it.
//!
//! The entries that bound the region are marked, so the stepper runs their EBBs and translated code all else.
//! Translated code never returns from the frame that it was entered in, so the stepper also sees a visit return.

use millsim_host::{Ending, Stop};

use crate::counters::Counts;
use crate::profile::{Charge, Recorder};
use crate::stepper::{Stage, Watch};
use crate::view::Point;
use crate::{Counters, Limits, Machine, exit};

/// A marked entry keeps recursion on the stepper. Once a visit has stepped this many instructions, it is worth
/// translating everything again without the marks.
const LONG_VISIT: u64 = 1_000_000;

/// Where a region begins and ends. Each list has the entries of routines, and no entry is in both.
#[derive(Clone, Debug)]
pub enum Bounds {
    WholeRun,
    /// Until the frame that was entered ends.
    Calls(Vec<u64>),
    Between {
        starts: Vec<u64>,
        stops: Vec<u64>,
    },
}

/// What happened in a region, over all visits.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub counters: Counters,
    pub visits: u64,
    /// Whether the run ended during a visit.
    pub ended_inside: bool,
    /// Empty unless a profile was asked for.
    pub charges: Vec<Charge>,
}

impl Machine<'_> {
    /// Like [`Self::start`]. The stepper runs what is to be profiled.
    pub fn measure(&mut self, bounds: &Bounds, profiles: bool) -> (Ending, Measured) {
        let (mut measured, mut recorder) = (Measured::default(), profiles.then(|| Recorder::new(&self.code)));
        let mut outcome = self.begin();
        let ending = loop {
            match outcome {
                Ok(()) => outcome = self.next_visit(bounds, &mut measured, recorder.as_mut()),
                Err(ending) => break ending,
            }
        };
        self.core.stepper.watch = Watch::default();
        measured.charges = recorder.map_or_else(Vec::new, |recorder| recorder.finish(&self.code));
        (ending, measured)
    }

    fn next_visit(
        &mut self,
        bounds: &Bounds,
        measured: &mut Measured,
        mut recorder: Option<&mut Recorder>,
    ) -> Result<(), Ending> {
        let (starts, stops): (&[u64], &[u64]) = match bounds {
            Bounds::WholeRun => (&[], &[]),
            Bounds::Calls(entries) => (entries, &[]),
            Bounds::Between { starts, stops } => (starts, stops),
        };
        self.set_marks(starts.iter().chain(stops).map(|&ebb| Point { ebb, instruction: 0 }));
        self.code.heed_entries(stops, false);
        while !(starts.is_empty() || self.is_at_mark()) {
            self.go_on(0, u64::MAX, None)?;
        }
        self.code.heed_entries(starts, false);
        self.code.heed_entries(stops, true);

        let is_call = matches!(bounds, Bounds::Calls(_));
        let depth = if is_call { self.depth() } else { 0 };
        let (before, stepped) = (self.gathered_counters(), self.core.stepper.instructions);
        let mut may_unmark = is_call && recorder.is_none();
        let mut outcome = Ok(());
        while outcome.is_ok() && self.depth() >= depth && !self.is_at_mark() {
            if may_unmark && self.core.stepper.instructions - stepped >= LONG_VISIT {
                self.set_marks([]);
                may_unmark = false;
            }
            let pause = if may_unmark { self.cycle().saturating_add(LONG_VISIT) } else { u64::MAX };
            outcome = self.go_on(depth, pause, recorder.as_deref_mut());
        }
        measured.counters = measured.counters.plus(self.gathered_counters().since(before));
        measured.visits += 1;
        measured.ended_inside = outcome.is_err();
        outcome
    }

    /// Gathering leaves most links with no count, which makes the next sum quick.
    fn gathered_counters(&mut self) -> Counters {
        self.core.gather_counts();
        self.core.gathered_counters()
    }

    /// Whether the next thing to happen is the issue of an instruction that is marked.
    fn is_at_mark(&self) -> bool {
        let stepper = &self.core.stepper;
        let (at, may_issue) = (stepper.stopped_at, self.cycle() < self.max_cycles);
        let ebb = self.code.ebb(at.ebb).expect("control has been there");
        may_issue
            && stepper.stage == Stage::Issue
            && ebb.instructions[at.instruction as usize].is_marked.get()
    }

    /// Runs to a mark, until fewer frames than `depth` are live, or to about the cycle `roughly`. It may stop sooner.
    fn go_on(&mut self, depth: usize, roughly: u64, recorder: Option<&mut Recorder>) -> Result<(), Ending> {
        if self.cycle() >= self.max_cycles && self.core.stepper.stage == Stage::Issue {
            return Err(self.ending(Stop::Limit));
        }
        self.core.stepper.watch = Watch { is_set: true, depth, stops_midway: true, ..Watch::default() };
        let limits = Limits { roughly, exactly: self.max_cycles };
        let outcome = match recorder {
            Some(recorder) => self.in_slices(limits, |core, code, limits| {
                recorder.run(&mut core.stepper, code, limits.earliest())
            }),
            None => self.run_to(limits),
        };
        match outcome {
            Ok(results) => Err(exit(&results)),
            Err(Stop::Limit) => Ok(()),
            Err(stop) => Err(self.ending(stop)),
        }
    }
}
