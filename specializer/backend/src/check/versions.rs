//! Puts memory, `fp` and `outp` in single assignment form, so that "between the same two writes" becomes
//! "at the same version".

use cranelift_entity::SecondaryMap;
use millsim_members::Op;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Terminator, Value};

use super::aliases::Aliases;
use super::facts::Names;
use crate::graph::{Effect, Graph, Inst, InstId};

/// The most writes that a load is followed past, which keeps the time linear.
const REACH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Version {
    /// As the latest arrival at this block found it.
    Entering(Block),
    /// As the latest run of this inst left it.
    After(InstId),
}

impl Default for Version {
    fn default() -> Self {
        Self::Entering(Block::ENTRY)
    }
}

/// The version of one thing at each place in the graph.
pub(super) struct History {
    changes: fn(&Inst) -> bool,
    pub entering: SecondaryMap<Block, Version>,
    pub leaving: SecondaryMap<Block, Version>,
    pub before: SecondaryMap<InstId, Version>,
}

/// Whether a handler can count on finding something as it was at its `Catch`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnUnwind {
    Same,
    Changed,
}

impl History {
    /// Each block starts with a version of its own, and loses it if all other ways in bring the same one.
    fn new(graph: &Graph, cfg: &Cfg, on_unwind: OnUnwind, changes: fn(&Inst) -> bool) -> Self {
        let mut entering = SecondaryMap::new();
        let mut last_change: SecondaryMap<Block, Option<InstId>> = SecondaryMap::new();
        let mut keeps_own: SecondaryMap<Block, bool> = SecondaryMap::new();
        for &block in &cfg.order {
            let body = &graph.blocks[block];
            entering[block] = Version::Entering(block);
            last_change[block] = body.insts.iter().copied().rfind(|&inst| changes(&graph.insts[inst]));
            if let Terminator::Catch { handler, .. } = &body.terminator {
                keeps_own[handler.target] = on_unwind == OnUnwind::Changed;
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order.iter().filter(|&&block| !keeps_own[block]) {
                let own = Version::Entering(block);
                let leaving = |&from: &Block| match last_change[from] {
                    Some(inst) => Version::After(inst),
                    None => resolved(&entering, from),
                };
                let mut brought = cfg.predecessors[block].iter().map(leaving).filter(|&other| other != own);
                let version = match brought.next() {
                    _ if entering[block] != own => resolved(&entering, block),
                    Some(first) if brought.all(|other| other == first) => first,
                    _ => own,
                };
                changed |= std::mem::replace(&mut entering[block], version) != version;
            }
        }
        let mut history =
            Self { changes, entering, leaving: SecondaryMap::new(), before: SecondaryMap::new() };
        for &block in &cfg.order {
            let mut version = history.entering[block];
            for &inst in &graph.blocks[block].insts {
                history.before[inst] = version;
                history.step(&mut version, graph, inst);
            }
            history.leaving[block] = version;
        }
        history
    }

    pub fn step(&self, version: &mut Version, graph: &Graph, inst: InstId) {
        if (self.changes)(&graph.insts[inst]) {
            *version = Version::After(inst);
        }
    }
}

fn resolved(entering: &SecondaryMap<Block, Version>, mut block: Block) -> Version {
    loop {
        match entering[block] {
            Version::Entering(earlier) if earlier != block => block = earlier,
            version => return version,
        }
    }
}

pub(super) struct Versions {
    pub memory: History,
    pub frame: History,
    pub window: History,
    pub aliases: Aliases,
    /// How many writes lead up to the version after each, from the last that a join made.
    depth: SecondaryMap<InstId, u32>,
    /// For a value that a load can bring: the memory that it must retire in, and the load if it is known.
    /// A parameter's is the memory on entering its block, since its argument is checked on the edge.
    wants: SecondaryMap<Value, (Version, Option<InstId>)>,
}

impl Versions {
    pub fn new(graph: &Graph, cfg: &Cfg, names: &Names) -> Self {
        let memory = History::new(graph, cfg, OnUnwind::Changed, |inst| inst.effect == Effect::Writes);
        let frame = History::new(graph, cfg, OnUnwind::Same, |inst| matches!(inst.op, Op::Stackf(_)));
        let window = History::new(graph, cfg, OnUnwind::Changed, |inst| matches!(inst.op, Op::Args(_)));
        let aliases = Aliases::new(graph, cfg, names, &frame, &window);
        let (mut wants, mut depth) = (SecondaryMap::new(), SecondaryMap::new());
        for &block in &cfg.order {
            for &parameter in &graph.blocks[block].parameters {
                wants[parameter] = (memory.entering[block], None);
            }
            for &inst in &graph.blocks[block].insts {
                depth[inst] = match memory.before[inst] {
                    Version::After(write) => depth[write] + 1,
                    Version::Entering(_) => 1,
                };
                for &result in &graph.insts[inst].results {
                    wants[result] = (memory.before[inst], Some(inst));
                }
            }
        }
        Self { memory, frame, window, aliases, depth, wants }
    }

    /// Whether a load for `value` finds the right data when memory is at version `now`. It does if that and
    /// the version it wants both come from one version, by writes that do not disturb it.
    pub fn may_retire(&self, graph: &Graph, value: Value, now: Version) -> bool {
        let (wanted, load) = self.wants[value];
        let Some(load) = load else { return wanted == now };
        let depth = |version| match version {
            Version::After(write) => self.depth[write],
            Version::Entering(_) => 0,
        };
        let (mut deeper, mut other) = (wanted, now);
        for _ in 0..REACH {
            if depth(deeper) < depth(other) {
                std::mem::swap(&mut deeper, &mut other);
            }
            match deeper {
                _ if deeper == other => return true,
                Version::After(write) if !self.aliases.disturbs(graph, load, write, |_| Some(0)) => {
                    deeper = self.memory.before[write];
                }
                _ => break,
            }
        }
        false
    }
}
