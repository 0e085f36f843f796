//! Running a machine for a debugger or a trace: by steps, up to alarms, and from snapshots.

use millsim_host::{Ending, HostSnapshot, Stop};
use millsim_members::Origin;
use millsim_members::ops::Phase;

use crate::code::Instruction;
use crate::stepper::{Part, Position, Stepper, Watch, contents};
use crate::view::{Alarms, Cursor, FrameState, Halt, OpIndex, Point, Step};
use crate::{Limits, Machine, Stalls, exit};

/// All of a machine between two instructions. Snapshots share the pages of memory in which they are alike.
pub struct Snapshot {
    stepper: Stepper<HostSnapshot>,
    counts: crate::TranslatedCounts,
}

impl Snapshot {
    /// Roughly, and without the pages that [`millsim_host::Host::snapshot_page_bytes`] counts.
    pub fn bytes(&self) -> usize {
        self.stepper.bytes()
    }
}

impl Machine<'_> {
    /// Runs one step of a run that has [begun](Self::begin) and not ended, and gives its ending if this is it.
    pub fn step(&mut self) -> (Step, Option<Ending>) {
        let mut step = Step::default();
        let ending = match self.core.stepper.step(&self.code, &mut step) {
            Ok(results) => results.map(|results| exit(&results)),
            Err(stop) => Some(self.ending(stop)),
        };
        (step, ending)
    }

    /// Runs on from between two instructions. No instruction begins from the cycle `exactly` on. The run also stops
    /// at `roughly` or a little later, which is quicker.
    pub fn advance(&mut self, roughly: u64, exactly: u64, alarms: &Alarms) -> Halt {
        let stepper = &mut self.core.stepper;
        assert!(stepper.midway.is_none(), "steps have to finish an instruction before the run goes on");
        let bytes =
            alarms.bytes.iter().map(|bytes| (bytes.clone(), contents(&stepper.host, bytes).map(Vec::from)));
        stepper.watch = Watch {
            is_set: true,
            is_raised: false,
            bytes: bytes.collect(),
            mispredicts: alarms.mispredicts.then(|| stepper.timing.mispredicts()),
            wants_nars: alarms.nars,
            depth: alarms.depth,
            stops_midway: false,
        };
        self.core.watch_bytes(&alarms.bytes);
        let outcome = self.run_to(Limits { roughly, exactly });
        let is_raised = self.core.stepper.check_watch();
        self.core.stepper.watch = Watch::default();
        self.core.gather_counts();
        match outcome {
            Ok(results) => Halt::Ended(exit(&results)),
            Err(Stop::Limit) if is_raised => Halt::Alarm,
            Err(Stop::Limit) if self.cycle() < roughly.min(exactly) => Halt::Mark,
            Err(Stop::Limit) => Halt::Limit,
            Err(stop) => Halt::Ended(self.ending(stop)),
        }
    }

    /// Makes [`Self::advance`] stop before these instructions, and no others. Their EBBs are not translated.
    pub fn set_marks(&mut self, points: impl IntoIterator<Item = Point>) {
        if self.code.set_marks(points) {
            self.core.forget_translations(&self.code);
        }
    }

    /// Whether [`Self::advance`] heeds marks.
    pub fn heed_marks(&mut self, heeds: bool) {
        self.code.heeds_marks = heeds;
    }

    /// Only between two instructions of a run that has not ended.
    pub fn snapshot(&mut self) -> Snapshot {
        if self.core.stepper.timing.allow_rewinding() {
            self.core.forget_translations(&self.code);
        }
        Snapshot { stepper: self.core.stepper.snapshot(), counts: self.core.gather_counts() }
    }

    /// Goes back or forward to a snapshot of this machine.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.core.stepper.go_to(&snapshot.stepper);
        self.core.set_counts(snapshot.counts);
    }

    /// The cycles so far.
    pub fn cycle(&self) -> u64 {
        self.core.stepper.timing.clock.now()
    }

    /// The instructions that have issued, after a step or an advance.
    pub fn instructions(&self) -> u64 {
        self.core.gathered_instructions()
    }

    /// These differ from step to step as the counters' stalls do, and are quicker to get.
    pub fn stall_clock(&self) -> Stalls {
        self.core.stepper.timing.clock.stalls()
    }

    /// The exits so far that the exit table did not foresee.
    pub fn mispredicts(&self) -> u64 {
        self.core.stepper.timing.mispredicts()
    }

    /// How many frames are live. A *level* counts them from the newest, which is 0.
    pub fn depth(&self) -> usize {
        self.core.stepper.depth()
    }

    /// The number that no other frame of the run has. It rises from caller to callee.
    pub fn serial(&self, level: usize) -> u64 {
        self.core.stepper.frame_at(level).serial()
    }

    pub fn cursor(&self, level: usize) -> Cursor {
        let stepper = &self.core.stepper;
        let waiting = stepper.waits_at(level);
        let (at, instruction) = self.instruction(waiting.map_or(stepper.stopped_at, |(site, _)| site));
        let Part { phase, call } = waiting
            .map_or_else(|| stepper.next_part(instruction), |(_, call)| Part { phase: Phase::Call, call });
        let call = (phase == Phase::Call).then(|| instruction.index_of(instruction.calls[call as usize].0));
        Cursor { at, phase, call, has_begun: level > 0 || stepper.midway.is_some() }
    }

    pub fn frame(&self, level: usize) -> FrameState {
        self.core.stepper.frame_state(level)
    }

    /// The op that has ended the run, if it ended in a fault or an outcall.
    pub fn last_op(&self) -> Option<(Point, OpIndex)> {
        self.locate(self.core.stepper.op)
    }

    /// The op that a NaR names.
    pub fn locate(&self, op: Origin) -> Option<(Point, OpIndex)> {
        let (ebb, _) = self.code.find_op(op)?;
        let number = ebb.instructions.partition_point(|instruction| instruction.first_op.0 <= op.0) - 1;
        Some((Point { ebb: ebb.address, instruction: number as u32 }, ebb.instructions[number].index_of(op)))
    }

    fn instruction(&self, Position { ebb, instruction }: Position) -> (Point, &Instruction) {
        let ebb = self.code.ebb(ebb).expect("control has been there");
        (Point { ebb: ebb.address, instruction }, &ebb.instructions[instruction as usize])
    }
}
