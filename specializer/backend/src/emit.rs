//! Turns scheduled functions into the routines of a program.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::program::{Ebb, EbbId, Label, Note, Routine, RoutineId, ValueName};
use millsim_module::cfg::table_of;
use millsim_module::{Block, Function, Value};

use crate::code::{Claim, Code, Role, Start};
use crate::graph::{Graph, Name};

/// The EBB that each block starts. A block that starts none cannot be jumped to, and gets the entry.
pub type BlockAddresses = SecondaryMap<Block, EbbId>;

pub fn routine(
    id: RoutineId,
    name: &str,
    function: &Function,
    graph: &Graph,
    code: Code,
) -> (Routine, BlockAddresses) {
    let mut addresses = table_of(EbbId::ENTRY, graph.blocks.len());
    for (ebb, data) in &code.ebbs {
        if let Start::Block(block) = data.start {
            addresses[block] = ebb;
        }
    }
    let label = |name: &Name| match *name {
        Name::Global(label) => label,
        Name::Block(block) => Label::Code(id, addresses[block]),
        Name::Ebb(ebb) => Label::Code(id, ebb),
    };
    let ebbs = code.ebbs.into_iter().map(|(number, ebb)| Ebb {
        name: ebb_name(function, number, ebb.start),
        entry: ebb.entry.into_iter().map(|value| value.map(value_name)).collect(),
        bundles: ebb
            .bundles
            .into_iter()
            .map(|bundle| bundle.map(label, |claim| note_for(claim, graph)))
            .collect(),
    });
    let routine = Routine {
        name: name.to_owned(),
        ebbs: ebbs.collect(),
        names: function.values.values().map(|value| value.name.clone().unwrap_or_default()).collect(),
        scopes: function.scopes.clone(),
    };
    (routine, addresses)
}

fn value_name(value: Value) -> ValueName {
    ValueName::new(value.index())
}

fn note_for(claim: Claim, graph: &Graph) -> Note {
    let mut note = Note { place: claim.place, ..Note::default() };
    claim.reads.iter().for_each(|&value| note.reads.push(value_name(value)));
    claim.drops.iter().for_each(|&value| note.drops.push(value_name(value)));
    if let Role::End(block) = claim.role {
        note.reason.clone_from(&graph.blocks[block].reason);
    }
    note
}

/// The number keeps names apart, since blocks may share one.
fn ebb_name(function: &Function, number: EbbId, start: Start) -> String {
    let stem = match start {
        Start::Block(block) => {
            function.blocks.get(block).and_then(|data| data.name.as_deref()).unwrap_or("ebb")
        }
        Start::Edge(..) => "edge",
        Start::Kernel(_) => "kernel",
    };
    format!("{stem}.{}", number.index())
}
