//! Turns a linked module's symbols into the routines and data of a program, for whatever runs it.

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_members::data::{Datum, DatumId, Relocation, Section};
use millsim_members::program::{EbbId, Label, RoutineId};

use crate::symbols::{Mutability, Reference};
use crate::{Data, Definition, Module, Symbol};

/// What each symbol of a module stands for.
pub struct Placement {
    /// `None` for a symbol with no definition, whose address is 0.
    pub labels: PrimaryMap<Symbol, Option<Label>>,
    pub routines: PrimaryMap<RoutineId, Symbol>,
    /// In their relocations, an EBB has the number of the block that it is to start with.
    pub data: PrimaryMap<DatumId, Datum>,
}

impl Placement {
    /// `module` has no aliases left.
    pub fn new(module: &Module) -> Self {
        let mut routines = PrimaryMap::new();
        let mut sources: PrimaryMap<DatumId, (&str, &Data)> = PrimaryMap::new();
        let labels: PrimaryMap<Symbol, Option<Label>> = (module.symbols.iter())
            .map(|(symbol, entry)| match &entry.definition {
                Definition::Function(_) => Some(Label::Code(routines.push(symbol), EbbId::ENTRY)),
                Definition::Data(data) => Some(Label::Data(sources.push((&entry.name, data)))),
                Definition::Undefined | Definition::Alias { .. } => None,
            })
            .collect();
        let label = |reference: Reference| match (labels[reference.symbol]?, reference.block) {
            (Label::Code(routine, _), Some(block)) => Some(Label::Code(routine, EbbId::new(block.index()))),
            (label, _) => Some(label),
        };
        let mut data = sources.values().map(|&(name, data)| datum(name, data, label)).collect();
        keep_pointers_with_their_turf(&mut data);
        Self { labels, routines, data }
    }
}

fn datum(name: &str, data: &Data, label: impl Fn(Reference) -> Option<Label>) -> Datum {
    let mut bytes = data.bytes.clone();
    let mut relocations = Vec::new();
    for &Relocation { offset, width, target, addend, minus } in &data.relocations {
        if let Some(target) = label(target) {
            relocations.push(Relocation { offset, width, target, addend, minus: minus.and_then(&label) });
        } else {
            let (start, size) = (offset as usize, width.bytes() as usize);
            bytes.resize(bytes.len().max(start + size), 0);
            bytes[start..][..size].copy_from_slice(&i128::from(addend).to_le_bytes()[..size]);
        }
    }
    let section = match data.mutability {
        Mutability::Constant => Section::Constant,
        Mutability::Writable => Section::Writable,
    };
    Datum { name: name.to_owned(), section, size: data.size, align: data.align, bytes, relocations }
}

/// A constant that leads to writable data differs from turf to turf, so it cannot be shared.
fn keep_pointers_with_their_turf(data: &mut PrimaryMap<DatumId, Datum>) {
    let mut holders: PrimaryMap<DatumId, Vec<DatumId>> = data.keys().map(|_| Vec::new()).collect();
    for (holder, datum) in data.iter() {
        for relocation in &datum.relocations {
            if let Label::Data(target) = relocation.target {
                holders[target].push(holder);
            }
        }
    }
    let mut pending: Vec<DatumId> = data.keys().filter(|&id| data[id].section == Section::Writable).collect();
    while let Some(target) = pending.pop() {
        for &holder in &holders[target] {
            if data[holder].section == Section::Constant {
                data[holder].section = Section::Fixed;
                pending.push(holder);
            }
        }
    }
}
