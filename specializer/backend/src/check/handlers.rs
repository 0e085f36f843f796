//! What a handler can still count on in the scratchpad.
//!
//! An unwind can come at any time after its `Catch`. So a cell keeps a value for the handler only if every
//! spill to its bytes that can follow the `Catch` puts that same value there. If the value has been
//! computed again, the graph leaves it unspecified in the handler, and either instance will do. This uses the
//! spills' claims, which are proved like all others.

use cranelift_entity::SecondaryMap;
use millsim_members::Op;
use millsim_members::program::EbbId;
use millsim_module::Value;
use rustc_hash::FxHashSet;

use super::Subject;
use super::facts::Binding;
use super::scratch::{Extent, Space};
use super::walk::{Exit, Point, Routes, Way};

/// A spill that can follow a `Catch`.
#[derive(Clone)]
struct Overwrite {
    extent: Extent,
    /// What it spills, and the parameters that take it before anything can unwind.
    values: Vec<Value>,
}

/// For each handler, sorted by extent.
pub(super) struct Handlers(SecondaryMap<EbbId, Vec<Overwrite>>);

impl Handlers {
    pub fn new(subject: &Subject, routes: &Routes) -> Self {
        let mut handlers = SecondaryMap::new();
        for (ebb, route) in routes.iter() {
            for exit in route.exits.iter().filter(|exit| matches!(exit.way, Way::Unwind(_))) {
                handlers[exit.target] = overwrites_from(subject, routes, ebb, exit.at);
            }
        }
        Self(handlers)
    }

    /// Whether a cell that holds `value` at the `Catch` holds it whenever `handler` starts.
    pub fn survives(&self, handler: EbbId, cell: Extent, value: Value) -> bool {
        let overwrites = &self.0[handler];
        let near = &overwrites[cell.neighbours(overwrites, |overwrite| overwrite.extent)];
        let mut overlapping = near.iter().filter(|overwrite| overwrite.extent.overlaps(cell));
        overlapping.all(|overwrite| overwrite.extent == cell && overwrite.values.contains(&value))
    }
}

fn overwrites_from(subject: &Subject, routes: &Routes, ebb: EbbId, catch: Point) -> Vec<Overwrite> {
    let mut overwrites = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![(ebb, catch)];
    while let Some((ebb, from)) = pending.pop() {
        let exits = &routes[ebb].exits;
        collect(subject, ebb, from, exits, &mut overwrites);
        let targets = exits.iter().filter(|exit| exit.at >= from).map(|exit| exit.target);
        pending.extend(targets.filter(|&target| seen.insert(target)).map(|target| (target, (0, 0))));
    }
    overwrites.sort_by_key(|overwrite| overwrite.extent);
    overwrites
}

/// Goes backward, so as to know the binding that is sure to come before any call.
fn collect(subject: &Subject, ebb: EbbId, from: Point, exits: &[Exit], overwrites: &mut Vec<Overwrite>) {
    let mut binding: Option<&Binding> = None;
    for (instruction, bundle) in subject.code.ebbs[ebb].bundles.iter().enumerate().rev() {
        for (index, placed) in bundle.ops().iter().enumerate().rev() {
            let (space, offset) = match placed.op {
                _ if (instruction, index) < from => return,
                Op::Spill { offset, .. } => (Space::Scratchpad, offset),
                Op::Exspill { offset, .. } => (Space::Extended, offset),
                Op::Br { guard: None, .. } | Op::Inner { .. } | Op::Leave { guard: None, .. } => {
                    if let Some(Exit { way: Way::Transfer(last), .. }) = exits.last() {
                        binding = Some(last);
                    }
                    continue;
                }
                Op::Call { .. } | Op::Br { .. } | Op::Leave { .. } => {
                    binding = None;
                    continue;
                }
                _ => continue,
            };
            let value = subject.names.of(placed.note.reads[0]);
            let parameters = binding.into_iter().flat_map(|binding| binding.taking(value));
            let extent = Extent { space, offset, shape: subject.graph.values[value].shape };
            // A later iteration's value may never be computed.
            let values = parameters.chain([value]).filter(|_| placed.note.ahead == 0).collect();
            overwrites.push(Overwrite { extent, values });
        }
    }
}
