//! The order in which EBBs are run, and how far along it each value is still asked for.
//!
//! Lifetimes come from the code, not the graph, since an inst that runs late keeps its operands alive.
//! They only keep states small: a mistake here loses a proof and cannot give a wrong one.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::program::EbbId;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Value};

use super::Subject;
use super::walk::{Routes, Way};
use crate::code::Start;

pub(super) struct Lifetimes {
    /// Reverse postorder. An EBB's rank is its index here.
    pub order: Vec<EbbId>,
    rank: SecondaryMap<EbbId, usize>,
    /// The highest rank at which a fact about the value can still be of use.
    last: SecondaryMap<Value, usize>,
}

impl Lifetimes {
    pub fn new(subject: &Subject, routes: &Routes) -> Self {
        // `Cfg` orders anything that is numbered from an entry at 0, so EBBs pose as blocks.
        let exits = |ebb: Block| routes[EbbId::new(ebb.index())].exits.iter();
        let cfg = Cfg::new(|ebb| exits(ebb).map(|exit| Block::new(exit.target.index())).collect());
        let order: Vec<EbbId> = cfg.order.iter().map(|ebb| EbbId::new(ebb.index())).collect();
        let mut rank = SecondaryMap::new();
        order.iter().enumerate().for_each(|(index, &ebb)| rank[ebb] = index);

        let mut spans: SecondaryMap<Value, Option<(usize, usize)>> = SecondaryMap::new();
        let mut last_way_in = vec![0; order.len()];
        for (here, &id) in order.iter().enumerate() {
            let mut mention =
                |&value: &Value| spans[subject.names.of(value)].get_or_insert((here, here)).1 = here;
            let ebb = &subject.code.ebbs[id];
            if let Start::Block(block) | Start::Kernel(block) = ebb.start {
                subject.graph.blocks[block].parameters.iter().for_each(&mut mention);
            }
            ebb.entry.iter().flatten().for_each(&mut mention);
            for placed in ebb.bundles.iter().flat_map(|bundle| bundle.ops()) {
                placed.note.reads.iter().chain(&placed.note.drops).for_each(&mut mention);
            }
            for exit in &routes[id].exits {
                last_way_in[rank[exit.target]] = here;
                if let Way::Transfer(binding) | Way::Enter(binding) | Way::Again(binding) = &exit.way {
                    binding.pairs().iter().for_each(|(argument, _)| mention(argument));
                }
            }
        }

        // A value lasts to the end of each loop that it enters.
        let mut last = SecondaryMap::new();
        for (value, span) in spans.iter() {
            let Some((mut entered, mut end)) = *span else { continue };
            while entered < end {
                entered += 1;
                end = end.max(last_way_in[entered]);
            }
            last[value] = end;
        }
        Self { order, rank, last }
    }

    pub fn reaches(&self, value: Value, ebb: EbbId) -> bool {
        self.rank[ebb] <= self.last[value]
    }
}
