//! The versions of memory, `fp` and `outp` in a graph, and those at which each load may retire.

use cranelift_entity::SecondaryMap;
use millsim_members::Op;
use millsim_module::Value;
use millsim_module::cfg::Cfg;

use super::aliases::Aliases;
use super::facts::Names;
use super::history::{History, OnUnwind, Version};
use crate::graph::{Effect, Graph, InstId};

/// The most writes that a load is followed past, which keeps the time linear.
const REACH: usize = 256;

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
