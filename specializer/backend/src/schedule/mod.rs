//! Scheduling: from the graph to bundles.
//!
//! # EBBs
//!
//! An EBB starts at a join and follows the likeliest edges through blocks that have one way in. That path
//! is a *trace*. A branch off it to such a block carries no list and waits for nothing: its target starts
//! another trace from the machine exactly as the branch left it, results in flight included. A branch to a
//! join has to leave nothing in flight and put each value where [`crate::joins`] says. A likely one waits
//! until that is so. An unlikely one goes straight there if it happens to be so, and otherwise to a short
//! EBB on the edge that does the waiting.
//!
//! # Belt numbers
//!
//! Instructions are filled one at a time, in order, against an exact model of the belt. So an operand's
//! position is known when its op is placed, and nothing is scheduled twice. Constants and spilled values
//! drop in the reader phase of the instruction that wants them.
//!
//! # Why it cannot fail
//!
//! Call a value *fragile* if it is live and the belt has its only copy. An op is accepted into an
//! instruction only if, at the end of it and after a `rescue` if there is a slot for one,
//!
//! 1. the fragile values and the results in flight together fit the belt, and
//! 2. the results due in the next instruction push no fragile value off.
//!
//! An instruction with nothing but a `rescue` keeps both true, so the scheduler can always wait until
//! nothing is in flight. From there it can spill every fragile value, one an instruction, to an extended
//! scratchpad that has no end. It can then gather the operands of the first op in program order, which
//! the list limit lets fit the belt, and issue that op alone. [`stuck`] does just this whenever the list
//! scheduler gets nowhere, and every valid member has the slots for each step.

mod close;
mod deadlines;
mod draft;
mod follow;
mod issue;
mod kernel;
mod ledger;
mod loads;
mod order;
mod packer;
mod search;
mod stuck;
mod survey;
mod tactics;
mod trace;
mod upkeep;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use millsim_members::bundle::{Bundle, Placed};
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::{Phase, SlotKind, Unit};
use millsim_members::program::EbbId;
use millsim_members::{Member, Op, Slot};
use millsim_module::{Block, Value};
use rustc_hash::FxHashMap;

pub use self::kernel::kernel_cells;
use self::ledger::{Arrival, Held, Ledger};
use crate::analysis::Facts;
use crate::code::{Claim, Code, Ebb, Role, Start};
use crate::graph::Graph;
use crate::joins::Joins;
use crate::limits::Excess;
use crate::pipeline::{self, Attempts};
use crate::scratch::{Cell, Scratch};
use crate::timing::Time;

/// What does not change while a function is scheduled.
#[derive(Clone, Copy)]
struct Problem<'a> {
    graph: &'a Graph,
    facts: &'a Facts<'a>,
    joins: &'a Joins<'a>,
    member: &'a Member,
}

/// What the EBBs of a function share as they are scheduled.
struct Shared {
    scratch: Scratch,
    ledger: Ledger,
    ebbs: PrimaryMap<EbbId, Option<Ebb>>,
    numbers: FxHashMap<Start, EbbId>,
    /// For each join, the cells that a spill may still be on its way to, and when they can be filled.
    /// Branches add to this until the join is scheduled. Later ones have to keep within it.
    late: SecondaryMap<Block, FxHashMap<Cell, Time>>,
    scheduled: SecondaryMap<Block, bool>,
    /// How many instructions the traces so far have, and how many [`search`] has packed besides.
    instructions: usize,
    repacked: usize,
    /// Traces that branches have left a machine for.
    pending: Vec<(Start, Arrival)>,
}

pub fn schedule(facts: &Facts, joins: &Joins, attempts: &Attempts, scratch: Scratch) -> Result<Code, Excess> {
    let Facts { graph, member, .. } = *facts;
    let problem = Problem { graph, facts, joins, member };
    let mut shared = Shared {
        scratch,
        ledger: Ledger::new(graph),
        ebbs: PrimaryMap::new(),
        numbers: FxHashMap::default(),
        late: SecondaryMap::new(),
        scheduled: SecondaryMap::new(),
        instructions: 0,
        repacked: 0,
        pending: Vec::new(),
    };
    shared.ebb(Start::Block(Block::ENTRY));
    let pipelines =
        || facts.cfg.order.iter().filter_map(|&block| Some((block, pipeline::of(attempts, block)?)));
    pipelines().for_each(|(header, pipeline)| shared.expect_pipeline(problem, header, pipeline));
    for &block in facts.cfg.order.iter().filter(|&&block| facts.is_join(block)) {
        let arrival = shared.arrive_at_join(problem, block);
        match pipeline::of(attempts, block) {
            Some(pipeline) => shared.add_pipeline(problem, block, pipeline, &arrival)?,
            None => shared.pending.push((Start::Block(block), arrival)),
        }
        while let Some((start, arrival)) = shared.pending.pop() {
            let number = shared.ebb(start);
            let entry = entry_names(facts, start, &arrival);
            shared.ebbs[number] = Some(Ebb { start, entry, bundles: shared.pack(problem, start, arrival)? });
        }
    }
    let ebbs = shared.ebbs.into_iter().map(|(_, ebb)| ebb.expect("every branch target was scheduled"));
    let mut code = Code { ebbs: ebbs.collect() };
    if shared.scratch.used() > 0 {
        allocate_scratchpad(&mut code.ebbs[EbbId::new(0)], shared.scratch.used(), member);
    }
    Ok(code)
}

/// The values that an EBB may read from the belt that it finds. The rest, such as what was computed for
/// another path, are of no interest.
fn entry_names(facts: &Facts, start: Start, arrival: &Arrival) -> Vec<Option<Value>> {
    let is_join = matches!(start, Start::Block(block) if facts.is_join(block));
    let live = if is_join { Vec::new() } else { facts.live_at(&[start]) };
    let is_constant = |value: Value| facts.graph.values.is_valid(value) && facts.graph.is_constant(value);
    let is_wanted = |value: &Value| is_join || is_constant(*value) || live.binary_search(value).is_ok();
    let oldest_first = arrival.belt.iter().map(|value| value.filter(is_wanted));
    let mut entry: Vec<_> = oldest_first.skip_while(Option::is_none).collect();
    entry.reverse();
    entry
}

impl Shared {
    fn ebb(&mut self, start: Start) -> EbbId {
        *self.numbers.entry(start).or_insert_with(|| self.ebbs.push(None))
    }

    fn expect_late(&mut self, join: Block, cell: Cell, ready: Time) {
        if ready > self.ready_at(join, cell) {
            self.late[join].insert(cell, ready);
        }
    }

    fn ready_at(&self, join: Block, cell: Cell) -> Time {
        self.late[join].get(&cell).copied().unwrap_or(0)
    }

    fn arrive_at_join(&mut self, problem: Problem, block: Block) -> Arrival {
        let Problem { facts, joins, member, .. } = problem;
        let join = joins.joins[block].as_ref().expect("the caller found a join");
        let closes_loop = facts.cfg.heads_loop(block);
        let is_handler = facts.handlers.contains(&block);
        for &(cell, value) in &join.cells {
            // A loop should not have to wait for its spills to land before it goes round.
            if is_handler || (closes_loop && facts.is_parameter(block, value)) {
                self.expect_late(block, cell, member.latency.spill as Time - 1);
            }
        }
        self.scheduled[block] = true;
        let held =
            join.cells.iter().map(|&(cell, value)| Held { cell, value, ready: self.ready_at(block, cell) });
        Arrival {
            belt: join.belt.iter().rev().copied().map(Some).collect(),
            flights: Vec::new(),
            held: held.collect(),
        }
    }
}

/// Adds the `scratchf`. It drops nothing, so any free flow slot will do that comes before the scratchpad is
/// used and before a branch can get round it.
fn allocate_scratchpad(entry: &mut Ebb, bytes: u32, member: &Member) {
    let mut free_slot: Option<(usize, Slot)> = None;
    for (index, bundle) in entry.bundles.iter().enumerate() {
        let flow_ops = bundle.ops().iter().filter(|placed| placed.op.slot_kind() == SlotKind::Flow);
        let taken = flow_ops.map(|placed| SlotSet::gang(placed.slot, slots_needed(&placed.op, member)));
        let free = taken.fold(member.slots_with(Unit::Flow), SlotSet::without);
        free_slot = free.iter().next().map(|slot| (index, slot)).or(free_slot);
        let needs_it = |op: &Op<_, _>| match op {
            Op::Retn { .. } | Op::Trap => false,
            _ => matches!(op, Op::Spill { .. }) || op.phase() == Phase::Transfer,
        };
        if bundle.ops().iter().any(|placed| needs_it(&placed.op)) {
            break;
        }
    }
    let (index, slot) = free_slot.unwrap_or_else(|| {
        entry.bundles.insert(0, Bundle::new(Vec::new()));
        (0, Slot(0))
    });
    let mut ops = entry.bundles[index].ops().to_vec();
    let note = Claim::new(Role::Upkeep);
    ops.push(Placed { slot, op: Op::Scratchf(bytes), note });
    entry.bundles[index] = Bundle::new(ops);
}
