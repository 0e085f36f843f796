//! Internal to millsim: the specializer and its checker.
//!
//! It turns a linked load module into one member's code. It must not know LLVM or the simulator.

mod analysis;
mod arrange;
pub mod check;
pub mod code;
mod emit;
pub mod emulate;
pub mod graph;
mod joins;
mod prepare;
mod schedule;
mod scratch;
mod select;

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_members::data::{Layout, TooMuchData};
use millsim_members::program::{Label, Routine, RoutineId};
use millsim_members::{Member, Program};
use millsim_module::placement::Placement;
use millsim_module::{Block, Module};
use rayon::prelude::*;

use crate::code::Code;
use crate::emit::BlockAddresses;
use crate::graph::Graph;
use crate::select::Surroundings;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether the checker proves each function's code.
    pub check: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    MissingRoutine(#[from] emulate::MissingRoutine),
    #[error(transparent)]
    TooMuchData(#[from] TooMuchData),
    #[error("the checker refuses the code for `{function}`, which is a bug in the specializer: {reason}")]
    Check { function: String, reason: String },
}

/// `module` is linked and verified, and `member` is valid. `routines` has the emulation routines.
pub fn specialize(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<Program, Error> {
    let prepared = Prepared::new(module, member, routines)?;
    let ids: Vec<RoutineId> = prepared.placement.routines.keys().collect();
    let routines: Result<Vec<_>, Error> =
        ids.into_par_iter().map(|id| prepared.routine(id, options)).collect();
    let (routines, addresses): (Vec<Routine>, Vec<BlockAddresses>) = routines?.into_iter().unzip();

    let mut data = prepared.placement.data;
    for relocation in data.values_mut().flat_map(|datum| &mut datum.relocations) {
        for label in std::iter::once(&mut relocation.target).chain(&mut relocation.minus) {
            if let Label::Code(routine, ebb) = label {
                *ebb = addresses[routine.index()][Block::new(ebb.index())];
            }
        }
    }
    Ok(Program { routines: PrimaryMap::from(routines), data })
}

/// A module that is ready for its functions to be scheduled, each apart from the others.
pub struct Prepared<'a> {
    pub module: Module,
    pub placement: Placement,
    layout: Layout,
    member: &'a Member,
}

impl<'a> Prepared<'a> {
    pub fn new(module: &Module, member: &'a Member, routines: &Module) -> Result<Self, Error> {
        let mut module = emulate::missing_ops(module, member, routines)?;
        for function in module.functions_mut() {
            prepare::guards::expand(function, member);
            prepare::weights::guess(function);
        }
        prepare::switches::expand(&mut module);
        let placement = Placement::new(&module);
        let layout = Layout::new(&placement.data)?;
        Ok(Self { module, placement, layout, member })
    }

    fn function(&self, id: RoutineId) -> (&str, &millsim_module::Function) {
        let symbol = self.placement.routines[id];
        (&self.module.symbols[symbol].name, self.module.function(symbol).expect("a routine is a function"))
    }

    /// The graph that the scheduler is given, and what it makes of it.
    pub fn schedule(&self, id: RoutineId) -> (Graph, Code) {
        let Self { member, placement, layout, .. } = self;
        let graph = select::select(self.function(id).1, Surroundings { member, placement, layout });
        let (joins, scratch) = joins::plan(&graph, member);
        let mut code = schedule::schedule(&graph, &joins, scratch, member);
        arrange::slots(&mut code, member);
        (graph, code)
    }

    /// The routine for code that need not be the scheduler's.
    pub fn emit(&self, id: RoutineId, graph: &Graph, code: Code) -> Routine {
        let (name, function) = self.function(id);
        emit::routine(id, name, function, graph, code).0
    }

    fn routine(&self, id: RoutineId, options: &Options) -> Result<(Routine, BlockAddresses), Error> {
        let (name, function) = self.function(id);
        let (graph, code) = self.schedule(id);
        if options.check {
            check::check(&graph, &code, self.member)
                .map_err(|error| Error::Check { function: name.into(), reason: error.to_string() })?;
        }
        Ok(emit::routine(id, name, function, &graph, code))
    }
}
