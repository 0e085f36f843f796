//! A lower bound on the instructions that a run issues. `docs/bench.md` has the definition.
//!
//! It is taken from a module that no option changes and no scheduler has seen, so nothing that a scheduler
//! does can move it. Someone else runs that module, and tells a [`Meter`] where control goes. The meter cuts
//! each frame's trail into paths (`regions`), works out once what each path has to do (`walk`, `path`,
//! `slots`), and gives every op the earliest time that the machine allows (`timeline`).

mod path;
mod regions;
mod slots;
mod timeline;
mod walk;

use cranelift_entity::PrimaryMap;
use millsim_members::Member;
use millsim_members::data::Layout;
use millsim_members::program::RoutineId;
use millsim_module::placement::Placement;
use millsim_module::{Block, Module};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::path::Path;
use self::regions::Regions;
use self::timeline::{Tick, Timeline};
use crate::analysis::Facts;
use crate::error::Error;
use crate::graph::Graph;
use crate::options::Options;
use crate::select::{self, Surroundings};
use crate::{limits, prepare};

/// The paths that are remembered are forgotten once they hold so many steps.
const MOST_STEPS: usize = 1 << 20;

/// Which of a terminator's edges was taken.
type Turn = u32;

/// A program in one member's ops, before any choice about its control flow.
pub struct Canonical<'a> {
    pub module: Module,
    graphs: PrimaryMap<RoutineId, Graph>,
    member: &'a Member,
    options: Options,
}

impl<'a> Canonical<'a> {
    /// Takes what [`crate::specialize`] takes, but for the options.
    pub fn new(module: &Module, member: &'a Member, routines: &Module) -> Result<Self, Error> {
        let options = Options::default();
        let module = prepare::canonical(module, member, routines, &options)?;
        let placement = Placement::new(&module);
        let layout = Layout::new(&placement.data)?;
        let surroundings = Surroundings { member, placement: &placement, layout: &layout, options: &options };
        let functions: Vec<_> =
            placement.routines.values().filter_map(|&name| module.function(name)).collect();
        let graphs: Vec<Graph> =
            functions.par_iter().map(|body| select::select(body, surroundings)).collect();
        for (graph, &symbol) in graphs.iter().zip(placement.routines.values()) {
            limits::check_graph(graph).map_err(Error::too_large(&module.symbols[symbol].name))?;
        }
        Ok(Self { graphs: graphs.into(), module, member, options })
    }
}

/// Follows one run of a [`Canonical`] module. Routines are numbered as its [`Placement`] numbers them.
pub struct Meter<'a> {
    routines: PrimaryMap<RoutineId, Routine<'a>>,
    frames: Vec<Frame>,
    /// Every frame's turns, end to end: those of its last iteration, if any, and those since.
    trail: Vec<Turn>,
    /// When each value of each frame can be read, end to end.
    ready: Vec<Tick>,
    /// By the first block, how many of the turns are the last iteration's, and the turns.
    key: Vec<u32>,
    remembered_steps: usize,
    /// The instructions of the frames that have ended.
    total: u64,
}

struct Routine<'a> {
    facts: Facts<'a>,
    regions: Regions,
    paths: FxHashMap<Box<[u32]>, Path>,
}

struct Frame {
    routine: RoutineId,
    /// Where the present path began, and where it has got to.
    first: Block,
    block: Block,
    /// Its places in [`Meter::trail`] and [`Meter::ready`].
    trail: usize,
    ready: usize,
    /// How many of its turns are the last iteration's.
    earlier_turns: usize,
    timeline: Timeline,
}

impl<'a> Meter<'a> {
    pub fn new(canonical: &'a Canonical) -> Self {
        let Canonical { graphs, member, options, .. } = canonical;
        let routine = |graph| {
            let facts = Facts::new(graph, member, options, options.goal);
            Routine { regions: Regions::new(&facts), facts, paths: FxHashMap::default() }
        };
        let (frames, trail, ready, key) = Default::default();
        let routines = graphs.values().map(routine).collect();
        Self { routines, frames, trail, ready, key, remembered_steps: 0, total: 0 }
    }

    pub fn call(&mut self, routine: RoutineId) {
        let (trail, ready) = (self.trail.len(), self.ready.len());
        self.ready.resize(ready + walk::value_count(self.routines[routine].facts.graph), 0);
        let (block, timeline) = (Block::ENTRY, Timeline::default());
        self.frames.push(Frame { routine, first: block, block, trail, ready, earlier_turns: 0, timeline });
    }

    /// The newest frame takes an edge, numbered in the order of [`millsim_module::Terminator::each_edge`].
    pub fn follow(&mut self, edge: usize) {
        let frame = self.frames.last_mut().expect("a call comes first");
        let (target, boundary) = self.routines[frame.routine].regions.edge(frame.block, edge as Turn);
        frame.block = target;
        self.trail.push(edge as Turn);
        if boundary.is_some() {
            self.close_path();
        }
    }

    /// The newest frame returns.
    pub fn leave(&mut self) {
        self.close_path();
        self.drop_frame();
    }

    /// So many frames end, and the next goes on at `handler`. The paths that this cuts short count as nothing.
    pub fn unwind(&mut self, frames: usize, handler: Block) {
        (0..frames).for_each(|_| self.drop_frame());
        let frame = self.frames.last_mut().expect("a handler has a frame");
        self.total += std::mem::take(&mut frame.timeline).instructions();
        (frame.first, frame.block, frame.earlier_turns) = (handler, handler, 0);
        self.trail.truncate(frame.trail);
        self.ready[frame.ready..].fill(0);
    }

    /// The bound for the paths that are complete.
    pub fn instructions(&self) -> u64 {
        self.total + self.frames.iter().map(|frame| frame.timeline.instructions()).sum::<u64>()
    }

    fn drop_frame(&mut self) {
        let frame = self.frames.pop().expect("a call comes first");
        self.total += frame.timeline.instructions();
        self.trail.truncate(frame.trail);
        self.ready.truncate(frame.ready);
    }

    fn close_path(&mut self) {
        if self.remembered_steps > MOST_STEPS {
            self.routines.values_mut().for_each(|routine| routine.paths.clear());
            self.remembered_steps = 0;
        }
        let frame = self.frames.last_mut().expect("a call comes first");
        let Routine { facts, regions, paths } = &mut self.routines[frame.routine];
        self.key.clear();
        self.key.extend([frame.first.as_u32(), frame.earlier_turns as u32]);
        self.key.extend(&self.trail[frame.trail..]);
        let (earlier, turns) = self.trail[frame.trail..].split_at(frame.earlier_turns);
        let path = match paths.get(&self.key[..]) {
            Some(path) => path,
            None => {
                let path = Path::new(facts, regions, frame.first, earlier, turns);
                self.remembered_steps += path.steps.len() + self.key.len();
                paths.entry(self.key[..].into()).or_insert(path)
            }
        };
        frame.timeline.run(path, &mut self.ready[frame.ready..]);
        let kept = if path.end == regions::Boundary::Iterate { turns.len() } else { 0 };
        self.trail.drain(frame.trail..self.trail.len() - kept);
        (frame.first, frame.earlier_turns) = (frame.block, kept);
    }
}
