//! Joins a pipelined loop to the rest of its function.

use millsim_members::Op;
use millsim_members::bundle::{Bundle, Target};
use millsim_module::{Block, Value};

use super::ledger::{Arrival, Held};
use super::{Problem, Shared, Time};
use crate::code::{Claim, Ebb, Start};
use crate::graph::Name;
use crate::pipeline::{Departure, Link, Pipeline, Planned};

impl Shared {
    /// The prologue's timing is fixed already, so every branch to it has to let its spills land in time.
    pub fn expect_pipeline(&mut self, problem: Problem, header: Block, pipeline: &Pipeline) {
        for &(cell, value) in problem.joins.joins[header].iter().flat_map(|join| &join.cells) {
            let first_fill = pipeline
                .filled
                .iter()
                .find(|&&(filled, _)| filled == value)
                .map_or(Time::MAX, |&(_, time)| time);
            self.expect_late(header, cell, first_fill.min(problem.member.latency.spill as Time - 1));
        }
        self.scheduled[header] = true;
    }

    pub fn add_pipeline(&mut self, problem: Problem, header: Block, pipeline: &Pipeline, arrival: &Arrival) {
        let parts = [
            (Start::Block(header), &pipeline.entry, &pipeline.prologue, None),
            (Start::Kernel(header), &pipeline.kernel_entry, &pipeline.kernel, pipeline.onward.as_ref()),
        ];
        for (start, entry, instructions, onward) in parts {
            let number = self.ebb(start);
            let mut bundles: Vec<_> =
                instructions.iter().map(|ops| self.link(problem, header, ops, arrival)).collect();
            if let Some(departure) = onward {
                bundles.extend(self.pack(problem, departure.start, departed(departure, arrival)));
            }
            self.ebbs[number] =
                Some(Ebb { start, entry: entry.iter().copied().map(Some).collect(), bundles });
        }
    }

    fn link(
        &mut self,
        problem: Problem,
        header: Block,
        ops: &[Planned],
        arrival: &Arrival,
    ) -> Bundle<Name, Claim> {
        let home =
            |value: Value| problem.joins.homes[value].expect("what a pipeline does not carry has a home");
        let ops = ops.iter().map(|Planned { placed, link }| {
            let mut placed = placed.clone();
            match (&mut placed.op, link) {
                (Op::Fill { offset, .. }, &Link::Home(value)) => {
                    *offset = self.scratch.cells[home(value)].offset
                }
                (Op::Br { target, .. }, Link::Kernel) => {
                    *target = Target::Direct(Name::Ebb(self.ebb(Start::Kernel(header))))
                }
                (Op::Br { target, .. }, Link::Exit(departure)) => {
                    *target = Target::Direct(Name::Ebb(self.ebb(departure.start)));
                    self.pending.push((departure.start, departed(departure, arrival)));
                }
                _ => {}
            }
            placed
        });
        Bundle::new(ops.collect())
    }
}

fn departed(departure: &Departure, at_header: &Arrival) -> Arrival {
    let held = at_header.held.iter().map(|&held| Held { ready: held.ready - departure.elapsed, ..held });
    Arrival { belt: departure.belt.clone(), flights: departure.flights.clone(), held: held.collect() }
}
