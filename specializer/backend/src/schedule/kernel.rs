//! Joins a pipelined loop to the rest of its function.

use millsim_members::Op;
use millsim_members::bundle::{Bundle, Target};
use millsim_module::{Block, Value};

use super::ledger::{Arrival, Held};
use super::{Problem, Shared};
use crate::analysis::Facts;
use crate::code::{Claim, Ebb, Start};
use crate::graph::Name;
use crate::joins::Joins;
use crate::limits::Excess;
use crate::pipeline::{Departure, Form, Link, Pipeline, Planned};
use crate::scratch::{Cell, Scratch, Sharing, Space};
use crate::timing::Time;

/// The cell of each name that a pipeline fills or spills, if the scratchpad has them all. Once it has, a second
/// call adds no more.
pub fn kernel_cells(
    facts: &Facts,
    joins: &Joins,
    scratch: &mut Scratch,
    header: Block,
    pipeline: &Pipeline,
) -> Option<Vec<(Cell, Value)>> {
    let is_near = |scratch: &Scratch, cell: Cell| scratch[cell].space == Space::Scratchpad;
    let mut cells = Vec::new();
    for &(value, _) in &pipeline.filled {
        cells.push((joins.homes[value].filter(|&home| is_near(scratch, home))?, value));
    }
    let mut homes = joins.joins[header].as_ref()?.cells.clone();
    homes.retain(|&(cell, _)| is_near(scratch, cell));
    for &value in &pipeline.temporaries {
        let bytes = facts.graph.values[value].shape.bytes();
        let is_free = |&cell: &Cell| {
            let is_taken = homes.iter().chain(&cells).any(|&(taken, _)| taken == cell);
            scratch[cell].bytes == bytes && !is_taken
        };
        let cell = match scratch.cells_in(Space::Scratchpad).iter().copied().find(is_free) {
            Some(cell) => cell,
            None if scratch.used() + bytes > facts.member.scratchpad => return None,
            None => scratch.add(bytes, facts.member.scratchpad, Sharing::Shared),
        };
        cells.push((cell, value));
    }
    Some(cells)
}

/// What a pipeline finds in the scratchpad, and where it keeps its own values.
struct Surroundings {
    /// What the kernel's EBB is numbered by.
    kernel: Start,
    invariants: Vec<Held>,
    cells: Vec<(Cell, Value)>,
}

impl Surroundings {
    fn cell(&self, name: Value) -> Cell {
        self.cells.iter().find(|&&(_, value)| value == name).expect("the pipeline listed the name").0
    }

    fn departed(&self, departure: &Departure) -> Arrival {
        let kept = self.invariants.iter().map(|&held| Held { ready: held.ready - departure.elapsed, ..held });
        let spilled = departure.spilled.iter();
        let spilled = spilled.map(|it| Held { cell: self.cell(it.name), value: it.value, ready: it.ready });
        let (belt, flights) = (departure.belt.clone(), departure.flights.clone());
        Arrival { belt, flights, held: kept.chain(spilled).collect() }
    }
}

impl Shared {
    /// The prologue's timing is fixed already, so every branch to it has to let its spills land in time.
    pub fn expect_pipeline(&mut self, problem: Problem, header: Block, pipeline: &Pipeline) {
        self.late[header].clear();
        for &(cell, value) in problem.joins.joins[header].iter().flat_map(|join| &join.cells) {
            let first_fill = pipeline
                .filled
                .iter()
                .find(|&&(filled, _)| filled == value)
                .map_or(Time::MAX, |&(_, time)| time);
            // An exit from the kernel's first instruction takes a parameter to be in its home.
            let is_parameter = problem.facts.is_parameter(header, value);
            let first_fill =
                first_fill.min(if is_parameter { pipeline.prologue.len() as Time + 1 } else { Time::MAX });
            self.expect_late(header, cell, first_fill.min(problem.member.latency.spill as Time - 1));
        }
        self.scheduled[header] = true;
    }

    pub fn add_pipeline(
        &mut self,
        problem: Problem,
        header: Block,
        pipeline: &Pipeline,
        arrival: &Arrival,
    ) -> Result<(), Excess> {
        let Problem { facts, joins, .. } = problem;
        // The arrival has allowed the parameters more time, as for any other loop.
        self.expect_pipeline(problem, header, pipeline);
        let cells = kernel_cells(facts, joins, &mut self.scratch, header, pipeline);
        let mut invariants = arrival.held.clone();
        invariants.retain(|held| !facts.is_parameter(header, held.value));
        let has_prologue = pipeline.form == Form::CopiedPrologue;
        let kernel = if has_prologue { Start::Kernel(header) } else { Start::Block(header) };
        let around = Surroundings { kernel, invariants, cells: cells.expect("the cells were found before") };
        if has_prologue {
            let (start, entry) = (Start::Block(header), pipeline.entry.iter().copied().map(Some).collect());
            let number = self.ebb(start);
            let bundles = pipeline.prologue.iter().map(|ops| self.link(ops, &around)).collect();
            self.ebbs[number] = Some(Ebb { start, entry, bundles });
        }
        let number = self.ebb(kernel);
        let mut bundles: Vec<_> = pipeline.kernel.iter().map(|ops| self.link(ops, &around)).collect();
        if let Some(departure) = &pipeline.onward {
            bundles.extend(self.pack(problem, departure.start, around.departed(departure))?);
        }
        let (start, entry) = (Start::Kernel(header), pipeline.kernel_entry.clone());
        self.ebbs[number] = Some(Ebb { start, entry, bundles });
        Ok(())
    }

    fn link(&mut self, ops: &[Planned], around: &Surroundings) -> Bundle<Name, Claim> {
        let ops = ops.iter().map(|Planned { placed, link }| {
            let mut placed = placed.clone();
            match (&mut placed.op, link) {
                (Op::Fill { offset, .. }, &Link::Fill(name))
                | (Op::Spill { offset, .. }, &Link::Spill(name)) => {
                    *offset = self.scratch[around.cell(name)].offset;
                }
                (Op::Br { target, .. }, Link::Kernel) => {
                    *target = Target::Direct(Name::Ebb(self.ebb(around.kernel)));
                }
                (Op::Br { target, .. }, Link::Exit(departure)) => {
                    *target = Target::Direct(Name::Ebb(self.ebb(departure.start)));
                    self.pending.push((departure.start, around.departed(departure)));
                }
                _ => {}
            }
            placed
        });
        Bundle::new(ops.collect())
    }
}
