//! Puts memory, `fp` and `outp` in single assignment form, so that "between the same two writes" becomes
//! "at the same version".

use cranelift_entity::SecondaryMap;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Terminator};

use crate::graph::{Graph, Inst, InstId};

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
pub(super) enum OnUnwind {
    Same,
    Changed,
}

impl History {
    /// Each block starts with a version of its own, and loses it if all other ways in bring the same one.
    pub fn new(graph: &Graph, cfg: &Cfg, on_unwind: OnUnwind, changes: fn(&Inst) -> bool) -> Self {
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
