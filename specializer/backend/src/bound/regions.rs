//! Where the maximal acyclic regions of a function end, and where the sides of each branch meet again.

use cranelift_entity::SecondaryMap;
use millsim_module::{Block, Terminator};
use smallvec::SmallVec;

use super::Turn;
use crate::analysis::Facts;

/// How a path ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// It goes round an innermost loop, whose next iteration may overlap it.
    Iterate,
    /// It goes round any other cycle.
    Repeat,
    Enter,
    /// It leaves a loop. What follows may start in the instruction that decides so.
    Exit,
    Return,
}

/// The first place that every way on from a block comes to, within its region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meeting {
    At(Block),
    /// The edges that leave the region for this block.
    Beyond(Block),
    Return,
    /// No conversion can remove the block's branch.
    #[default]
    Never,
}

/// An edge's target, and the boundary that it crosses.
type Way = (Block, Option<Boundary>);

pub struct Regions {
    edges: SecondaryMap<Block, SmallVec<[Way; 2]>>,
    pub meetings: SecondaryMap<Block, Meeting>,
}

impl Regions {
    pub fn new(facts: &Facts) -> Self {
        let mut regions = Self { edges: SecondaryMap::new(), meetings: SecondaryMap::new() };
        for &block in facts.cfg.order.iter().rev() {
            let terminator = &facts.graph.blocks[block].terminator;
            let targets = terminator.successors().into_iter();
            regions.edges[block] = targets.map(|to| (to, boundary(facts, block, to))).collect();
            let ways = regions.edges[block].iter().map(|&(to, boundary)| match boundary {
                Some(_) => Meeting::Beyond(to),
                None => Meeting::At(to),
            });
            regions.meetings[block] = match terminator {
                Terminator::Retn(_) => Meeting::Return,
                _ => ways.reduce(|a, b| regions.meet(facts, a, b)).unwrap_or(Meeting::Never),
            };
        }
        regions
    }

    pub fn edge(&self, from: Block, turn: Turn) -> Way {
        self.edges[from][turn as usize]
    }

    fn meet(&self, facts: &Facts, mut a: Meeting, mut b: Meeting) -> Meeting {
        let rank = |meeting| if let Meeting::At(block) = meeting { facts.cfg.rank(block) } else { u32::MAX };
        while a != b {
            let earlier = if rank(a) < rank(b) { &mut a } else { &mut b };
            let Meeting::At(block) = *earlier else { return Meeting::Never };
            *earlier = self.meetings[block];
        }
        a
    }
}

fn boundary(facts: &Facts, from: Block, to: Block) -> Option<Boundary> {
    let Facts { loops, cfg, .. } = facts;
    let goes_back = cfg.rank(to) <= cfg.rank(from);
    match loops.is_header(to) {
        true if goes_back && !loops.has_inner(to) => Some(Boundary::Iterate),
        _ if goes_back => Some(Boundary::Repeat),
        true => Some(Boundary::Enter),
        false => loops.leaves(from, to).then_some(Boundary::Exit),
    }
}
