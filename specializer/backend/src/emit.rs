//! Turns scheduled functions into the routines of a program.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::bundle::{Bundle, Placed};
use millsim_members::program::{Ebb, EbbId, Label, Note, Routine, RoutineId, ValueName};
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
    let mut addresses = SecondaryMap::with_default(EbbId::ENTRY);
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
    let placed = |Placed { slot, op, note }: Placed<Name, Claim>| Placed {
        slot,
        op: op.map(|&position| position, label),
        note: note_for(note, graph),
    };
    let ebbs = code.ebbs.into_iter().map(|(number, ebb)| Ebb {
        name: ebb_name(function, number, ebb.start),
        entry: ebb.entry.into_iter().map(|value| value.map(value_name)).collect(),
        bundles: (ebb.bundles.into_iter())
            .map(|bundle| Bundle::new(bundle.into_ops().into_iter().map(placed).collect()))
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
    Note {
        place: claim.place,
        reads: claim.reads.into_iter().map(value_name).collect(),
        drops: claim.drops.into_iter().map(value_name).collect(),
        reason: if let Role::End(block) = claim.role { graph.blocks[block].reason.clone() } else { None },
    }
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
