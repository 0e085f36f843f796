//! Internal to millsim: the specializer and its checker.
//!
//! It turns a linked load module into one member's code. It must not know LLVM or the simulator.

mod analysis;
mod arrange;
pub mod bound;
pub mod check;
pub mod code;
mod emit;
pub mod emulate;
mod error;
mod explain;
pub mod footprint;
pub mod graph;
mod improve;
mod joins;
pub mod limits;
pub mod options;
mod pipeline;
mod prepare;
pub mod priority;
mod schedule;
mod scratch;
mod seats;
mod select;
mod timing;

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_members::data::{Datum, DatumId, Layout};
use millsim_members::encoding::{self, Draft, Encoding};
use millsim_members::image::Heritage;
use millsim_members::program::{Label, Routine, RoutineId};
use millsim_members::succession::{Predecessor, Successor};
use millsim_members::{Image, Member, Program, conasm};
use millsim_module::placement::Placement;
use millsim_module::{Block, Definition, Function, Module};
use rayon::prelude::*;

use crate::analysis::Facts;
use crate::code::Code;
use crate::emit::BlockAddresses;
pub use crate::error::Error;
pub use crate::explain::LoopReport;
use crate::graph::Graph;
use crate::limits::Excess;
pub use crate::options::Options;
use crate::options::Pass;
pub use crate::prepare::rewrite;
use crate::select::Surroundings;
pub use crate::select::{Carrier, Carriers};

/// A member's code, and what the specializer has to say about it.
pub struct Specialized {
    pub program: Program,
    pub loops: Vec<LoopReport>,
    /// The work of [`Options::dump_after`], as genAsm or conAsm.
    pub dump: Option<String>,
}

/// `module` is linked and verified, and `member` is valid. `routines` has the emulation routines.
pub fn specialize(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<Program, Error> {
    Ok(Prepared::new(module, member, routines, options)?.finish()?.program)
}

/// A module that is ready for its functions to be scheduled, each apart from the others.
pub struct Prepared<'a> {
    pub module: Module,
    pub placement: Placement,
    layout: Layout,
    member: &'a Member,
    options: &'a Options,
    dump: Option<String>,
}

impl<'a> Prepared<'a> {
    pub fn new(
        module: &Module,
        member: &'a Member,
        routines: &Module,
        options: &'a Options,
    ) -> Result<Self, Error> {
        let (module, dump) = prepare::for_selection(module, member, routines, options)?;
        let placement = Placement::new(&module);
        let layout = Layout::new(&placement.data)?;
        Ok(Self { module, placement, layout, member, options, dump })
    }

    fn function(&self, id: RoutineId) -> (&str, &Function) {
        let symbol = self.placement.routines[id];
        (&self.module.symbols[symbol].name, self.module.function(symbol).expect("a routine is a function"))
    }

    /// The graph that the scheduler is given, and what it makes of it.
    pub fn schedule(&self, id: RoutineId) -> Result<(Graph, Code), Error> {
        let (name, function) = self.function(id);
        let (graph, code, _) = self.schedule_and_explain(name, function)?;
        Ok((graph, code))
    }

    fn schedule_and_explain(
        &self,
        name: &str,
        function: &Function,
    ) -> Result<(Graph, Code, Vec<LoopReport>), Error> {
        let Self { member, placement, layout, options, .. } = self;
        let mut graph = select::select(function, Surroundings { member, placement, layout, options });
        limits::check_graph(&graph).map_err(Error::too_large(name))?;
        pipeline::provide_nones(&mut graph);
        let facts = Facts::new(&graph, member, options, options.goal_for(function));
        let mut attempts = pipeline::plan(&facts);
        let (joins, mut scratch) = joins::plan(&facts, &attempts);
        pipeline::keep_if(&mut attempts, |header, pipeline| {
            schedule::kernel_cells(&facts, &joins, &mut scratch, header, pipeline).is_some()
        });
        let mut code =
            schedule::schedule(&facts, &joins, &attempts, scratch).map_err(Error::too_large(name))?;
        arrange::slots(&mut code, member);
        let loops = explain::loops((&self.module, placement), name, function, &facts, &attempts, &code);
        Ok((graph, code, loops))
    }

    /// The routine for code that need not be the scheduler's.
    pub fn emit(&self, id: RoutineId, graph: &Graph, code: Code) -> Routine {
        let (name, function) = self.function(id);
        emit::routine(id, name, function, graph, code).0
    }

    fn routine(
        &self,
        id: RoutineId,
        function: &Function,
    ) -> Result<(Routine, BlockAddresses, Vec<LoopReport>), Error> {
        let name = &*self.module.symbols[self.placement.routines[id]].name;
        let (graph, code, loops) = self.schedule_and_explain(name, function)?;
        if self.options.check {
            check::check(&graph, &code, self.member).map_err(|error| match error.is_past_limit {
                true => Error::too_large(name)(Excess::Facts),
                false => Error::Check { function: name.into(), reason: error.to_string() },
            })?;
        }
        let (routine, addresses) = emit::routine(id, name, function, &graph, code);
        Ok((routine, addresses, loops))
    }

    /// Schedules every function, in parallel, and hands each one's code to `keep` while it is still in the cache.
    /// The module is used up, and the data comes to name EBBs in place of blocks.
    fn schedule_all<T: Send>(
        &mut self,
        keep: impl Fn(&Self, Routine, Vec<LoopReport>) -> Result<T, Error> + Sync,
    ) -> Result<(Vec<T>, PrimaryMap<DatumId, Datum>), Error> {
        let take = |(id, &symbol)| match std::mem::replace(
            &mut self.module.symbols[symbol].definition,
            Definition::Undefined,
        ) {
            Definition::Function(function) => (id, function),
            _ => unreachable!("a routine is a function"),
        };
        let functions: Vec<(RoutineId, Box<Function>)> = self.placement.routines.iter().map(take).collect();
        // The placement has its own copy of the data, which may be large.
        self.module.symbols.values_mut().for_each(|symbol| symbol.definition = Definition::Undefined);
        let done = functions.into_par_iter().map(|(id, function)| {
            let (routine, addresses, loops) = self.routine(id, &function)?;
            Ok((keep(self, routine, loops)?, addresses))
        });
        // Collected in full first, so that the error does not depend on the threads.
        let done: Vec<Result<_, Error>> = done.collect();
        let (kept, addresses): (Vec<T>, Vec<BlockAddresses>) = done.into_iter().collect::<Result<_, _>>()?;

        let mut data = std::mem::take(&mut self.placement.data);
        for relocation in data.values_mut().flat_map(|datum| &mut datum.relocations) {
            for label in std::iter::once(&mut relocation.target).chain(&mut relocation.minus) {
                if let Label::Code(routine, ebb) = label {
                    *ebb = addresses[routine.index()][Block::new(ebb.index())];
                }
            }
        }
        Ok((kept, data))
    }

    /// What linking the program of [`Self::finish`] would give, in less time and memory.
    pub fn image(self) -> Result<Image, Error> {
        Ok(self.link(Heritage::default())?.0)
    }

    /// An image to take the place of another, in a machine that keeps its memory.
    pub fn successor(mut self, predecessor: Predecessor) -> Result<Successor, Error> {
        self.layout = predecessor.layout(&self.placement.data, |routine| self.function(routine).0)?;
        let (image, data) = self.link(predecessor.heritage())?;
        Ok(predecessor.followed_by(image, &data))
    }

    fn link(mut self, heritage: Heritage) -> Result<(Image, PrimaryMap<DatumId, Datum>), Error> {
        let encoding = Encoding::new(self.member);
        let (drafts, data) =
            self.schedule_all(|this, routine, _| Ok(Draft::new(routine, &encoding, &this.layout)?))?;
        Ok((encoding::link_drafts(drafts, &data, &encoding, &self.layout, heritage)?, data))
    }

    pub fn finish(mut self) -> Result<Specialized, Error> {
        let ids: Vec<RoutineId> = self.placement.routines.keys().collect();
        let (done, data) = self.schedule_all(|_, routine, loops| Ok((routine, loops)))?;
        let (routines, loops): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        let program = Program { routines: PrimaryMap::from(routines), data };
        let pipelined = ids.iter().filter(|id| loops[id.index()].iter().any(LoopReport::is_pipelined));
        let dump = match self.options.dump_after {
            Some(Pass::Pipeline) => {
                Some(pipelined.map(|&id| conasm::print_routine(&program, id, self.member)).collect())
            }
            Some(Pass::Schedule) => Some(conasm::print(&program, self.member)),
            _ => self.dump,
        };
        Ok(Specialized { program, loops: loops.into_iter().flatten().collect(), dump })
    }
}
