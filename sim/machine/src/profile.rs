//! Which op each cycle of a run is charged to, and what each call costs. `docs/profiling.md` has the rules.

use std::ops::AddAssign;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use millsim_host::Stop;
use millsim_members::program::{Place, RoutineId};
use millsim_members::{Operand, Origin};
use rustc_hash::FxHashMap;

use crate::code::{Code, EbbIndex, Instruction};
use crate::counters::{Counts, Stalls, counts};
use crate::stepper::{Listener, Pause, Stepper};
use crate::story;
use crate::timing::{Clock, Cycle};

/// What some part of a program has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub instructions: u64,
    pub ops: u64,
    pub stalls: Stalls,
}

counts!(Cost { instructions, ops, stalls });

impl Cost {
    pub fn cycles(&self) -> u64 {
        self.instructions + self.stalls.total()
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = self.plus(other);
    }
}

/// What one op was charged; or, for a call, what one of its callees took.
#[derive(Clone, Copy, Debug)]
pub struct Charge {
    pub routine: RoutineId,
    pub place: Option<Place>,
    /// With the number of calls. One that is made while the callee is already live costs nothing here, because
    /// the outer call has its cost.
    pub callee: Option<(RoutineId, u64)>,
    pub cost: Cost,
}

/// Of an instruction with ops, and the empty ones before it. They all have the same first op.
#[derive(Clone, Copy, Default)]
struct Issues {
    own: u64,
    empty: u64,
    fetch_stalls: u64,
}

/// A call that has not returned.
struct OpenCall {
    /// Of the callee's frame.
    serial: u64,
    op: Origin,
    callee: RoutineId,
}

pub struct Recorder {
    routines: PrimaryMap<EbbIndex, RoutineId>,
    /// By the number of the first op.
    issues: Vec<Issues>,
    /// By the op's number.
    stalls: Vec<Stalls>,
    calls: FxHashMap<(u32, RoutineId), (u64, Cost)>,
    /// One for each frame but the first, oldest first.
    open: Vec<OpenCall>,
    /// How many of those each routine has, and the total before the oldest of them.
    live: SecondaryMap<RoutineId, (u32, Cost)>,
    /// It stands still outside a region, so a call may stay open from one visit to the next.
    total: Cost,
    /// The clock, as far as it has been charged.
    seen: (Cycle, Stalls),
}

#[inline]
fn entry<T: Clone + Default>(table: &mut Vec<T>, op: Origin) -> &mut T {
    let index = op.0 as usize;
    if table.len() <= index {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

impl Recorder {
    pub fn new(code: &Code) -> Self {
        let routines = code.image().routines.iter().enumerate();
        let routines =
            routines.flat_map(|(index, info)| info.ebbs.iter().map(move |_| RoutineId::new(index)));
        Self {
            routines: routines.collect(),
            issues: Vec::new(),
            stalls: Vec::new(),
            calls: FxHashMap::default(),
            open: Vec::new(),
            live: SecondaryMap::new(),
            total: Cost::default(),
            seen: Default::default(),
        }
    }

    /// Steps until the call from outside returns, or the watch stops the run.
    pub fn run(&mut self, stepper: &mut Stepper, code: &Code, max_cycles: u64) -> Result<Vec<Operand>, Stop> {
        self.resume(&stepper.timing.clock);
        self.changed_frames(stepper, code, stepper.stopped_at.ebb);
        let outcome = stepper.run::<true, _>(code, max_cycles, self, |_, _| false);
        // An op may stall and then fault.
        self.acted(&stepper.timing.clock, stepper.op);
        match outcome? {
            Pause::Returned(results) => Ok(results),
            Pause::Entry => unreachable!("no entry is wanted"),
        }
    }

    /// Passes over what has happened since the recorder was last told anything.
    fn resume(&mut self, clock: &Clock) {
        self.seen = (clock.now(), clock.stalls());
    }

    #[inline(never)]
    fn take_stalls(&mut self, clock: &Clock) -> Stalls {
        let stalls = clock.stalls().since(self.seen.1);
        self.total.stalls = self.total.stalls.plus(stalls);
        self.resume(clock);
        stalls
    }

    fn close_call(&mut self) {
        let Some(OpenCall { op, callee, .. }) = self.open.pop() else { return };
        let (count, cost) = self.calls.entry((op.0, callee)).or_default();
        *count += 1;
        let (live, total_before) = &mut self.live[callee];
        *live -= 1;
        if *live == 0 {
            *cost += self.total.since(*total_before);
        }
    }

    pub fn finish(mut self, code: &Code) -> Vec<Charge> {
        while !self.open.is_empty() {
            self.close_call();
        }
        let charge = |op: u32, callee, cost| {
            let (ebb, _) = code.find_op(Origin(op)).expect("only ops that ran are charged");
            Charge { routine: self.routines[ebb.index], place: story::place(code, Origin(op)), callee, cost }
        };
        let mut charges = Vec::new();
        for (issues, first) in self.issues.iter().zip(0..).filter(|(issues, _)| issues.own + issues.empty > 0)
        {
            charges.extend(shares(code, Origin(first), issues).map(|(op, cost)| charge(op, None, cost)));
        }
        for (&stalls, op) in self.stalls.iter().zip(0..).filter(|(stalls, _)| stalls.total() > 0) {
            charges.push(charge(op, None, Cost { stalls, ..Cost::default() }));
        }
        let calls = self.calls.iter();
        charges.extend(calls.map(|(&(op, callee), &(count, cost))| charge(op, Some((callee, count)), cost)));
        charges
    }
}

impl Listener for Recorder {
    const HEEDS_ALARMS: bool = false;

    #[inline(always)]
    fn issued(&mut self, clock: &Clock, instruction: &Instruction) {
        self.total.instructions += 1;
        self.total.ops += u64::from(instruction.ops);
        self.seen.0 += 1;
        let waited = if clock.now() == self.seen.0 { 0 } else { self.take_stalls(clock).fetch };
        let issues = entry(&mut self.issues, instruction.first_op);
        *(if instruction.ops == 0 { &mut issues.empty } else { &mut issues.own }) += 1;
        issues.fetch_stalls += waited;
    }

    /// Charges an op with the stalls that nothing has been charged with yet.
    #[inline(always)]
    fn acted(&mut self, clock: &Clock, op: Origin) {
        if clock.now() != self.seen.0 {
            let stalls = self.take_stalls(clock);
            let own = entry(&mut self.stalls, op);
            *own = own.plus(stalls);
        }
    }

    /// Closes the calls whose frames have ended, and opens those whose frames are new.
    fn changed_frames(&mut self, stepper: &Stepper, code: &Code, ebb: EbbIndex) {
        let newest = stepper.depth() - 1;
        while let Some(call) = self.open.last()
            && newest
                .checked_sub(self.open.len())
                .is_none_or(|it| stepper.frame_at(it).serial() != call.serial)
        {
            self.close_call();
        }
        for level in (0..newest - self.open.len()).rev() {
            let (site, call) = stepper.waits_at(level + 1).expect("a frame that has a callee waits");
            let caller = code.ebb(site.ebb).expect("control has been there");
            let callee = self.routines[stepper.waits_at(level).map_or(ebb, |(site, _)| site.ebb)];
            let (live, total_before) = &mut self.live[callee];
            if *live == 0 {
                *total_before = self.total;
            }
            *live += 1;
            self.open.push(OpenCall {
                serial: stepper.frame_at(level).serial(),
                op: caller.instructions[site.instruction as usize].calls[call as usize].0,
                callee,
            });
        }
    }
}

/// Divides an instruction's cycles evenly among its ops that have a source line, or among all if none has.
fn shares(code: &Code, first: Origin, issues: &Issues) -> impl Iterator<Item = (u32, Cost)> {
    let (ebb, place) = code.find_op(first).expect("an EBB ends in an op");
    let last = ebb.instructions.partition_point(|instruction| instruction.first_op.0 <= first.0) - 1;
    let ops = first.0..first.0 + ebb.instructions[last].ops;
    let has_line = |&op: &u32| story::place(code, Origin(op)).is_some_and(|place| place.line != 0);
    let mut payers: Vec<u32> = ops.clone().filter(has_line).collect();
    if payers.is_empty() {
        payers.extend(ops.clone());
    }
    // What does not divide must not always go to the earliest phase, or code that runs once would be skewed.
    let count = payers.len() as u64;
    payers.rotate_left(((ebb.address + place as u64) % count) as usize);
    ops.map(move |op| {
        let rank = payers.iter().position(|&payer| payer == op);
        let share = |all: u64| rank.map_or(0, |rank| all / count + u64::from((rank as u64) < all % count));
        let stalls = Stalls { fetch: share(issues.fetch_stalls), ..Stalls::default() };
        (op, Cost { instructions: share(issues.own + issues.empty), ops: issues.own, stalls })
    })
}
