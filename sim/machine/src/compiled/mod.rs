//! The compiled engine: it translates hot code with Cranelift, and leaves the rest to the stepper.
//!
//! # What is translated
//!
//! A translation starts at an EBB's entry or after a call, and runs to the first call or transfer that is taken.
//! It is made for one [`Context`](context::Context): the shapes on the belt, what is in flight, and where in the
//! frame each operand lies. So every belt position, drop and latency is settled when it is translated. Translations
//! go straight on to one another, through links that are filled in as their targets become hot.
//!
//! Each result is written to a slot of the frame once, when it is made, and nothing moves as the belt does. A
//! call therefore saves nothing, and a way out to the stepper is only a number: a record says where everything is.
//!
//! # Why the engines agree
//!
//! There is one set of timing models. Translated code tests whether a model has anything to decide, and asks the
//! model if so ([`services`]). The cycles and counts of the common case are constants of each path ([`tally`]).
//!
//! Translated code never faults, and does no op that is rare. An instruction has a few *checkpoints*. After each, the
//! code first computes and tests, which changes nothing that the checkpoint describes, and only then acts. If a
//! test fails, the stepper goes on from the checkpoint, and does whatever it is that the machine does there.
//!
//! NaRs are taken to be rare, op by op. An op that keeps meeting one is translated again, *warily*, with a tag.

mod budget;
mod catalog;
mod compiler;
mod context;
mod emitter;
mod frames;
mod handover;
mod lower;
mod native;
mod port;
mod request;
mod services;
mod tally;
mod translate;

use std::ops::Range;

use cranelift_entity::EntityRef;
use millsim_host::Stop;
use millsim_members::space::CODE;
use millsim_members::{Member, Operand, Origin};

use self::budget::{Budget, Pace};
use self::catalog::{Catalog, Exit, Link, LinkId, Start, VersionId};
use self::compiler::MachineCode;
use self::frames::{FrameAt, Frames, header};
use self::native::Native;
use self::port::Port;
use self::services::Known;
use self::tally::{Count, Tally};
use crate::code::{Code, Ebb, EbbIndex};
use crate::state::Belt;
use crate::stepper::{Pause, Stage, Stepper};
use crate::timing::Cycle;
use crate::{Counters, Engine, Limits};

/// What translated code has counted.
pub type TranslatedCounts = Tally<i64>;

/// Past this many translations of one EBB's entry, the stepper runs it in any other context.
const MOST_VERSIONS: u32 = 32;

/// Both engines, and all that they share. Translated code finds its fields at fixed offsets.
pub struct Core {
    pub stepper: Stepper,
    port: Port,
    frames: Frames,
    catalog: Catalog,
    /// The frames that the host knows of, oldest first. The base frame is always among them.
    known: Vec<Known>,
    /// Where the base frame's scratchpad starts.
    base_pad: usize,
    /// What translated code has counted, but for what is still in the links.
    totals: Tally<i64>,
    budget: Budget,
    /// It is set up when something first becomes hot.
    native: Option<Native>,
    /// Whether the host has no back end, or has refused to make code executable. That may have undone it for earlier code.
    has_fallen_back: bool,
    member: Member,
}

impl Core {
    pub fn new(stepper: Stepper, code: &Code) -> Self {
        let member = code.member().clone();
        Self {
            stepper,
            port: Port::default(),
            frames: Frames::new(&member),
            catalog: Catalog::new(code.image()),
            known: Vec::new(),
            base_pad: 0,
            totals: Tally::default(),
            budget: Budget::new(Engine::Compiled, code),
            native: None,
            has_fallen_back: false,
            member,
        }
    }

    pub fn set_engine(&mut self, engine: Engine, code: &Code) {
        self.budget = Budget::new(if self.has_fallen_back { Engine::Step } else { engine }, code);
    }

    /// Goes on to other code, whose EBBs and ops have other numbers.
    pub fn change_code(&mut self, code: &Code) {
        self.catalog.wary.clear();
        self.forget_translations(code);
        self.set_engine(self.budget.engine(), code);
    }

    /// Someone may take the host's dirty pages, or replace its memory.
    pub fn expect_changes_to_host(&mut self) {
        self.stepper.timing.clear_shortcuts();
    }

    pub fn counters(&self) -> Counters {
        let (mut counters, mut totals) = (self.stepper.counters(), self.totals);
        self.catalog.add_counts(&mut totals);
        totals.add_to(&mut counters);
        counters
    }

    /// How many instructions have run in translated code.
    pub fn translated_instructions(&self) -> u64 {
        self.counters().instructions - self.stepper.instructions
    }

    /// Takes the links' counts into the totals, and gives those.
    pub fn gather_counts(&mut self) -> TranslatedCounts {
        self.catalog.take_counts(&mut self.totals);
        self.totals
    }

    pub fn set_counts(&mut self, counts: TranslatedCounts) {
        self.gather_counts();
        self.totals = counts;
    }

    /// The counters, if no translated code has run since the counts were gathered.
    pub fn gathered_counters(&self) -> Counters {
        let mut counters = self.stepper.counters();
        self.totals.add_to(&mut counters);
        counters
    }

    /// All instructions so far, if no translated code has run since the counts were gathered.
    pub fn gathered_instructions(&self) -> u64 {
        self.stepper.instructions.strict_add_signed(self.totals[Count::Instructions])
    }

    /// Makes translated code ask a service for every store near these bytes.
    pub fn watch_bytes(&mut self, bytes: &[Range<u64>]) {
        if self.port.watched != bytes {
            self.port.watched = bytes.into();
            self.stepper.timing.clear_shortcuts();
        }
    }

    /// Runs until the call from outside returns, and gives its results.
    pub fn run(&mut self, code: &Code, Limits { roughly, exactly }: Limits) -> Result<Vec<Operand>, Stop> {
        let max_cycles = roughly.min(exactly);
        let limit = roughly.min(exactly.saturating_sub(translate::most_cycles_unchecked(&self.member)));
        if self.budget.is_eager()
            && self.stepper.stage == Stage::Issue
            && self.stepper.stopped_at.instruction == 0
        {
            self.enter(code, limit);
        }
        loop {
            let (budget, stepper) = (&mut self.budget, &mut self.stepper);
            let steps_all = budget.is_off() || stepper.watch.wants_nars;
            let mut offers = |ebb: &Ebb, belt: &Belt| budget.warm(ebb.index, belt.is_short());
            let pause = if stepper.watch.is_set {
                stepper.run_watched(code, max_cycles, &mut |ebb, belt| !steps_all && offers(ebb, belt))?
            } else if steps_all {
                stepper.run_on(code, max_cycles)?
            } else {
                stepper.run::<false, _>(code, max_cycles, &mut (), offers)?
            };
            match pause {
                Pause::Returned(results) => return Ok(results),
                Pause::Entry => self.enter(code, limit),
            }
        }
    }

    /// Runs translated code from the EBB's entry at which the stepper has stopped, if that is worth it.
    fn enter(&mut self, code: &Code, limit: Cycle) {
        if self.stepper.watch.is_set && !self.stepper.may_hand_over() {
            return;
        }
        let (ebb, timing) = (self.stepper.stopped_at.ebb, &self.stepper.timing);
        if timing.clock.now().max(timing.stores_settled()) >= limit {
            return self.budget.rest(ebb);
        }
        if self.catalog.is_full() || self.native.as_ref().is_some_and(Native::is_full) {
            self.forget_translations(code);
        }
        self.open_to_indirect_transfers(code, ebb);
        if !self.budget.is_worth_a_look(ebb, self.stepper.instructions) {
            return self.budget.rest(ebb);
        }
        let Some(context) = self.describe() else { return self.budget.looked_in_vain(ebb) };
        let context = self.catalog.context(&context);
        let version = self.catalog.version(Start::Entry(ebb), context);
        let Some(translation) = self.code_for(code, version, budget::FROM_STEPPER) else {
            return self.budget.looked_in_vain(ebb);
        };
        if let Some(frame) = self.take_over(limit) {
            let before = self.stepper.timing.clock.unstalled();
            self.follow(code, translation, frame);
            self.budget.ran(ebb, self.stepper.timing.clock.unstalled() - before);
        }
    }

    /// Runs one translation after another, and in the end hands the run back.
    fn follow(&mut self, code: &Code, mut translation: usize, mut frame: FrameAt) {
        loop {
            let address = self.frames.address(frame);
            let exit = self.run_translation(translation, address);
            frame = self.frames.at(self.port.frame);
            let weight = budget::of_handing_back(self.frames.depth(frame));
            let (link, key, version) = match self.catalog.exits[exit].clone() {
                Exit::Checkpoint { checkpoint, version, blame } => {
                    self.give_back_at(frame, &checkpoint);
                    return blame.into_iter().for_each(|op| self.surprise(code, version, op, weight));
                }
                Exit::Direct(link, version) => (link, None, version),
                Exit::Indirect(context) => {
                    let ebb =
                        code.ebb_at(self.port.address, "").expect("translated code has found its entry");
                    let link = LinkId::new(self.catalog.entries[(ebb.address - CODE) as usize] as usize);
                    (link, Some(context), self.catalog.version(Start::Entry(ebb.index), context))
                }
                Exit::Return(results) => {
                    let address = self.frames.get(frame, header::SITE);
                    let site = self.catalog.site(address);
                    let version = self.catalog.version(Start::Return(site.call, results), site.context);
                    (self.catalog.link_at(address), Some(results), version)
                }
            };
            let Some(next) = self.code_for(code, version, weight) else {
                let version = &self.catalog.versions[version];
                return self.give_back_before(code, frame, version.start, version.context);
            };
            self.catalog.connect(link, key, version, next);
            translation = next;
        }
    }

    /// A version's code. If it has none and has become hot, that is begun now.
    fn code_for(&mut self, code: &Code, id: VersionId, heat: u32) -> Option<usize> {
        while let Some((id, compiled)) =
            self.native.as_mut().and_then(|native| native.compiler.take_finished())
        {
            self.install(code, id, compiled);
        }
        let version = &mut self.catalog.versions[id];
        if version.code.is_none() {
            version.heat = version.heat.saturating_add(heat);
            if self.budget.is_hot(version.heat) {
                self.translate(code, id);
            }
        }
        self.catalog.versions[id].code.filter(|_| !self.budget.is_off())
    }

    /// Translates a version, if the run can afford that now.
    fn translate(&mut self, code: &Code, id: VersionId) {
        let is_busy = self.native.as_ref().is_some_and(|native| native.compiler.is_busy());
        let version = &mut self.catalog.versions[id];
        if is_busy || version.is_queued || !self.budget.can_afford(self.stepper.instructions) {
            return;
        }
        (version.heat, version.surprises) = (0, 0);
        if let Start::Entry(ebb) = version.start {
            let count = self.catalog.translated.entry(ebb).or_default();
            *count = count.saturating_add(1);
            if *count > MOST_VERSIONS {
                return;
            }
        }
        if self.native.is_none() {
            self.set_up(code);
        }
        self.catalog.pin_links();
        let (Some(function), Some(Native { compiler, .. })) =
            (translate::version(id, code, self), &mut self.native)
        else {
            return;
        };
        let pace = if compiler.has_worker() && !self.budget.is_eager() { Pace::Beside } else { Pace::AtOnce };
        self.budget.spend(function.dfg.num_insts(), pace);
        if pace == Pace::Beside {
            self.catalog.versions[id].is_queued = true;
            compiler.submit(id, function);
        } else {
            let compiled = compiler.compile(function);
            self.install(code, id, compiled);
        }
    }

    fn set_up(&mut self, code: &Code) {
        self.native = Native::new();
        let Some(native) = &mut self.native else { return self.fall_back(code) };
        self.frames.enlarge();
        if !self.budget.is_eager() {
            native.compiler.start_worker();
        }
    }

    fn install(&mut self, code: &Code, id: VersionId, compiled: MachineCode) {
        let address = compiled.zip(self.native.as_mut()).map(|(bytes, native)| native.install(&bytes));
        self.catalog.set_code(id, address.flatten());
        if address == Some(None) {
            self.fall_back(code);
        }
    }

    fn fall_back(&mut self, code: &Code) {
        self.stepper
            .host
            .note("this host cannot run translated code, so the program is stepped; its cycles are the same");
        self.has_fallen_back = true;
        self.set_engine(Engine::Step, code);
    }

    /// Lets indirect transfers in translated code go to the EBB, now that control has been there.
    fn open_to_indirect_transfers(&mut self, code: &Code, ebb: EbbIndex) {
        let Some(offset) = code.visited(ebb).map(|ebb| (ebb.address - CODE) as usize) else { return };
        if self.catalog.entries.get(offset) == Some(&0) {
            self.catalog.entries[offset] = self.catalog.add_link(Link::default()).map_or(0, LinkId::as_u32);
        }
    }

    fn surprise(&mut self, code: &Code, id: VersionId, op: Origin, weight: u32) {
        self.catalog.wary.insert(op);
        let version = &mut self.catalog.versions[id];
        version.surprises = version.surprises.saturating_add(weight);
        if self.budget.is_worth_redoing(version.surprises) {
            self.translate(code, id);
        }
    }

    /// Throws every translation away: so that memory does not grow with the length of a run, or because something
    /// that they took for granted has changed.
    pub fn forget_translations(&mut self, code: &Code) {
        self.gather_counts();
        let wary = std::mem::take(&mut self.catalog.wary);
        self.catalog = Catalog::new(code.image());
        self.catalog.wary = wary;
        self.native.iter_mut().for_each(Native::forget_translations);
    }
}
