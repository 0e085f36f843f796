//! Translates one version, instruction by instruction and stage by stage.

mod compute;
mod control;
mod memory;
mod phases;
mod scratchpad;
mod timing;
mod values;

use std::mem::offset_of;
use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Function, InstBuilder, SigRef, Value};
use cranelift_entity::EntityRef;
use millsim_members::{Member, Origin};

use self::scratchpad::Cell;
use self::timing::Stores;
use self::values::Cached;
use super::Core;
use super::budget::Budget;
use super::catalog::{Arrived, CallAt, Catalog, Checkpoint, Exit, Start, VersionId};
use super::context::{Context, Round, Slot, SlotSet};
use super::emitter::{Detour, Emitter, Odds};
use super::frames::Layout;
use super::native::{Services, service_signature, translation_signature};
use super::request::{Request, Service};
use super::tally::{Count, Tally};
use crate::code::{Code, Ebb, EbbIndex, Instruction};
use crate::stepper::{Position, Stage, Stepper};
use crate::timing::{Cycle, size};

/// The limit of cycles is checked at the start of a translation, and after so many instructions.
const UNCHECKED: u32 = 32;
/// A translation ends when it has so many of Cranelift's instructions, whose time grows faster than their number.
const LARGEST: usize = 60_000;

/// A translation runs on into no further EBB once it has so many.
const LONGEST_CHAIN: usize = 2_000;

/// The stepper has to go on from the last checkpoint, whatever the operands. Nothing has been done since.
struct Unsupported;

type Translated<T = ()> = Result<T, Unsupported>;

/// Whether control can reach the next thing in the EBB.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Onward {
    Yes,
    No,
}

/// All that is known at one point of the code. A side that leaves works on a copy.
#[derive(Clone)]
struct Path<'a> {
    /// The EBB, the instruction's number in it, and the EBBs that the path has come through.
    ebb: &'a Ebb,
    number: u32,
    behind: Vec<EbbIndex>,
    arrived: Arrived,
    /// What the last pass has shown, if this is a loop's next.
    round: Option<Round>,
    /// The count of instructions at which the limit is to be checked again.
    next_check: u32,
    context: Context,
    tally: Tally,
    /// The most stations in use so far.
    stations: u32,
    /// The slots that the last checkpoint names, and those that have been given out since.
    taken: SlotSet,
    /// Slots whose contents are in Cranelift's values too.
    cached: Vec<(Slot, Cached)>,
    stores: Stores,
    /// What is known to be in the scratchpad.
    cells: Vec<Cell>,
}

struct Translator<'a> {
    out: Emitter<'a>,
    code: &'a Code<'a>,
    member: &'a Member,
    stepper: &'a Stepper,
    catalog: &'a mut Catalog,
    layout: Layout,
    version: VersionId,
    budget: &'a Budget,
    path: Path<'a>,
    checkpoint: Rc<Checkpoint>,
    /// The ways out at this checkpoint, by the op that they blame.
    ways_out: Vec<(Option<Origin>, Block)>,
    /// Blocks that are still to be written, each of which stops with an exit and the newest frame.
    stops: Vec<(Block, Exit, Value)>,
    frame: Value,
    /// Where the translation starts, for a loop that comes back to it.
    head: Block,
    service: (SigRef, Services),
    /// Whether any of Cranelift's values may be a vector.
    has_vectors: bool,
    next: SigRef,
}

/// More cycles than can pass between two checks of the limit.
pub fn most_cycles_unchecked(member: &Member) -> Cycle {
    let latency = &member.latency;
    let miss = u64::from(latency.dram.max(latency.l2) + latency.d1);
    let protection = u64::from(member.plb.miss) * u64::from(member.retire_stations);
    // A fetch and a load may each miss, and a load's stall may be followed by one for a store.
    let instruction = 2 + 3 * miss + protection + u64::from(latency.mispredict);
    let operand = size::STATION.max(member.widest_operand.into());
    let saved = size::LINK + Layout::new(member).slots as u64 * operand + u64::from(member.scratchpad);
    u64::from(UNCHECKED + 2) * instruction + saved
}

/// `None` if there is nothing that translated code could do.
pub fn version(id: VersionId, code: &Code, core: &mut Core) -> Option<Function> {
    let Core { stepper, catalog, budget, frames, native: Some(native), .. } = core else { return None };
    let (start, mut context) =
        (catalog.versions[id].start, Context::clone(&catalog.contexts[catalog.versions[id].context]));
    let (Start::Entry(index) | Start::Return(CallAt { at: Position { ebb: index, .. }, .. }, _)) = start;
    let (ebb, stubs, mut function) =
        (code.visited(index).filter(|ebb| !ebb.is_marked.get())?, native.services(), Function::new());
    let (mut out, parameters) =
        Emitter::new(&mut function, translation_signature(), native.compiler.features());
    let head = out.block(Odds::Fair);
    out.rejoin(head);
    let arrived = Arrived::at(ebb);
    let checkpoint = Checkpoint {
        at: Position::default(),
        stage: Stage::Issue,
        context: Context::default(),
        arrived: arrived.clone(),
        tally: Tally::default(),
        stations: 0,
    };
    let (taken, round) = (context.slots(), context.round.take());
    let cells = round
        .iter()
        .flat_map(|round| &round.cells)
        .map(|&(offset, shape)| Cell { offset, shape, value: None })
        .collect();
    let stores = match start {
        Start::Entry(_) if !context.follows_stores => Stores::Known(Vec::new()),
        _ => Stores::Unknown,
    };
    let mut translator = Translator {
        service: (out.import(service_signature()), stubs),
        has_vectors: false,
        next: out.import(translation_signature()),
        out,
        code,
        member: code.member(),
        stepper,
        catalog,
        layout: frames.layout,
        version: id,
        budget,
        path: Path {
            ebb,
            number: 0,
            behind: Vec::new(),
            arrived,
            round,
            next_check: 0,
            context,
            tally: Tally::default(),
            stations: 0,
            taken,
            cached: Vec::new(),
            stores,
            cells,
        },
        checkpoint: Rc::new(checkpoint),
        ways_out: Vec::new(),
        stops: Vec::new(),
        frame: parameters[1],
        head,
    };
    translator.run(start).ok().map(|()| function)
}

impl<'a> Translator<'a> {
    /// It fails only if there is no first checkpoint to stop at.
    fn run(&mut self, start: Start) -> Translated {
        let first = match start {
            Start::Entry(_) => None,
            Start::Return(call, results) => Some(self.come_back(call, results)?),
        };
        if self.instructions(first).is_err() {
            self.stop(None);
        }
        self.write_stops();
        Ok(())
    }

    /// `calls_done` is for a start in the middle of an instruction.
    fn instructions(&mut self, mut calls_done: Option<u32>) -> Translated {
        loop {
            let stage = calls_done.map_or(Stage::Issue, Stage::Calls);
            if stage == Stage::Issue {
                self.land_spills();
            }
            self.mark(stage);
            if self.path.tally[Count::Instructions] >= self.path.next_check {
                self.path.next_check = self.path.tally[Count::Instructions] + UNCHECKED;
                self.check_limit();
            }
            if self.out.size() > LARGEST {
                return Err(Unsupported);
            }
            if stage == Stage::Issue {
                self.early_phases()?;
            }
            if self.instruction().has_later_phases
                && self.later_phases(calls_done.take().unwrap_or(0))? == Onward::No
            {
                return Ok(());
            }
            self.path.number += 1;
        }
    }

    fn later_phases(&mut self, calls_done: u32) -> Translated<Onward> {
        let instruction = self.instruction();
        for (number, call) in (0..).zip(&instruction.calls).skip(calls_done as usize) {
            self.mark(Stage::Calls(number));
            if self.call(number, call)? == Onward::No {
                return Ok(Onward::No);
            }
        }
        if !(instruction.picks.is_empty() && instruction.writers.is_empty()) {
            self.mark(Stage::Calls(instruction.calls.len() as u32));
            self.pick_and_writer_phases()?;
        }
        if !instruction.transfers.is_empty() {
            self.mark(Stage::Transfers);
        }
        for transfer in &instruction.transfers {
            if self.transfer(transfer)? == Onward::No {
                return Ok(Onward::No);
            }
        }
        Ok(Onward::Yes)
    }

    fn instruction(&self) -> &'a Instruction {
        &self.path.ebb.instructions[self.path.number as usize]
    }

    fn position(&self) -> Position {
        Position { ebb: self.path.ebb.index, instruction: self.path.number }
    }

    /// Makes this point a checkpoint.
    fn mark(&mut self, stage: Stage) {
        let Path { context, tally, stations, .. } = &self.path;
        let (at, arrived) = (self.position(), self.path.arrived.clone());
        self.checkpoint = Rc::new(Checkpoint {
            at,
            stage,
            context: context.clone(),
            arrived,
            tally: *tally,
            stations: *stations,
        });
        self.path.taken = context.slots();
        self.ways_out.clear();
    }

    fn check_limit(&mut self) {
        let (now, way_out) = (self.now(0), self.way_out(None));
        let limit = offset_of!(Core, port.limit);
        self.out.leave_if_word(self.out.core(), limit, IntCC::UnsignedLessThanOrEqual, now, way_out);
    }

    /// The block that hands the run to the stepper at the last checkpoint.
    fn way_out(&mut self, blame: Option<Origin>) -> Block {
        if let Some(&(_, block)) = self.ways_out.iter().find(|&&(blamed, _)| blamed == blame) {
            return block;
        }
        let block = self.stop_block(
            Exit::Checkpoint { checkpoint: self.checkpoint.clone(), version: self.version, blame },
            self.frame,
        );
        self.ways_out.push((blame, block));
        block
    }

    fn stop_block(&mut self, exit: Exit, frame: Value) -> Block {
        let block = self.out.block(Odds::Rare);
        self.stops.push((block, exit, frame));
        block
    }

    fn stop_if(&mut self, condition: Value, blame: Option<Origin>) {
        let block = self.way_out(blame);
        self.out.leave_if(condition, block);
    }

    fn stop(&mut self, blame: Option<Origin>) {
        let block = self.way_out(blame);
        self.out.jump(block);
    }

    /// They share one return, whose epilogue is longer than any of them.
    fn write_stops(&mut self) {
        let end = self.out.block(Odds::Rare);
        let [number, frame] = [(); 2].map(|()| self.out.parameter(end));
        for (block, exit, newest) in std::mem::take(&mut self.stops) {
            self.out.open(block);
            let number = self.out.int(self.catalog.exits.push(exit).index() as u64);
            self.out.ins().jump(end, &[number.into(), newest.into()]);
        }
        self.out.open(end);
        self.out.ins().return_(&[number, frame]);
    }

    /// Calls a service. It changes no register.
    fn ask(&mut self, service: Service) {
        let (signature, stubs) = self.service;
        let stub = if self.has_vectors { stubs.saving_all } else { stubs.saving_words[service.entry()] };
        let (cycles, uses) = (self.path.tally.cycles(), self.path.tally[Count::Uses].into());
        let request =
            self.catalog.requests.push(Request { service, cycles, uses, arrival: self.path.arrived.arrival });
        let [stub, request] = [stub, request.index()].map(|word| self.out.int(word as u64));
        let core = self.out.core();
        self.out.ins().call_indirect(signature, stub, &[core, request, self.frame]);
    }

    /// Calls a service if any of the conditions holds, which is rare.
    fn ask_if(&mut self, conditions: &[Value], service: Service) {
        let next = self.out.side(conditions, Odds::Rare);
        self.ask(service);
        self.out.rejoin(next);
    }

    /// Ends a detour, whose rare way is a service.
    fn ask_on(&mut self, detour: Detour, service: Service) {
        let done = self.out.take(detour);
        self.ask(service);
        self.out.rejoin(done);
    }

    /// Calls a service that writes results to slots, and stops if it could not. Nothing else may have been done.
    fn ask_for_results(&mut self, service: Service) {
        self.ask(service);
        let refused = self.out.field(offset_of!(Core, port.refused));
        self.stop_if(refused, None);
    }

    fn is_wary(&self, op: Origin) -> bool {
        self.catalog.wary.contains(&op)
    }
}
