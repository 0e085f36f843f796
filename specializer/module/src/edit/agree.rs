//! Whether a symbol of one module can stand for one of another.

use std::collections::{BTreeSet, VecDeque};

use super::{EditError, reach};
use crate::interface::{Interface, Record, Records, SourceType};
use crate::{Definition, Module, Signature, Symbol, SymbolData};

/// Two functions must have the same shapes and, if both have a signature, the same structure. A declaration
/// promises only shapes, since C lets its pointers differ from the definition's at no cost.
pub(super) fn check(module: &Module, own: Symbol, donor: &Module, other: Symbol) -> Result<(), EditError> {
    let ((own, _), (other, _)) = (reach::through_aliases(module, own), reach::through_aliases(donor, other));
    let (own_entry, other_entry) = (&module.symbols[own], &donor.symbols[other]);
    let is_data = |entry: &SymbolData| matches!(entry.definition, Definition::Data(_));
    let both_defined = reach::is_defined(own_entry) && reach::is_defined(other_entry);
    let interfaces = own_entry.interface.as_ref().zip(other_entry.interface.as_ref());
    let same_shapes =
        shapes(module, own).zip(shapes(donor, other)).is_none_or(|(own, other)| own.matches(&other));
    let same_types = interfaces.is_none_or(|(own, other)| {
        let is_packed_alike = own.packed_for == other.packed_for || !(is_packed(own) || is_packed(other));
        is_packed_alike && module.records.same_structure(own, &donor.records, other)
    });
    if same_shapes && (!both_defined || (same_types && is_data(own_entry) == is_data(other_entry))) {
        return Ok(());
    }
    let records = interfaces.and_then(|(own, other)| differing(&module.records, own, &donor.records, other));
    Err(EditError::Mismatch { own, other, records, users: Vec::new() })
}

/// Whether a host's ABI has had any say in how it is called.
pub(super) fn is_packed(interface: &Interface) -> bool {
    interface.packed_for.is_some()
        && (interface.is_variadic || interface.types().any(|ty| matches!(ty, SourceType::Record(_))))
}

fn shapes(module: &Module, symbol: Symbol) -> Option<Signature> {
    let entry = &module.symbols[symbol];
    match module.function(symbol).filter(|_| reach::is_defined(entry)) {
        Some(function) => Some(function.signature()),
        None => Some(
            entry.interface.as_ref().filter(|it| !is_packed(it))?.plan(&module.records).ok()?.signature(),
        ),
    }
}

/// The outermost two records that stand in the same place and differ in their own fields.
fn differing(
    records: &Records,
    own: &Interface,
    others: &Records,
    other: &Interface,
) -> Option<(String, String)> {
    let mut pairs: VecDeque<(&SourceType, &SourceType)> = own.types().zip(other.types()).collect();
    let mut seen = BTreeSet::new();
    while let Some((own, other)) = pairs.pop_front() {
        let Some(names) = own.record_name().zip(other.record_name()).filter(|&names| seen.insert(names))
        else {
            continue;
        };
        let Some((own, other)) = records.get(names.0).zip(others.get(names.1)) else { continue };
        if !look_alike(own, other) {
            return Some((names.0.to_owned(), names.1.to_owned()));
        }
        pairs.extend(own.fields.iter().zip(&other.fields).map(|(own, other)| (&own.ty, &other.ty)));
    }
    None
}

/// Leaves aside what is inside the records that the two name.
fn look_alike(own: &Record, other: &Record) -> bool {
    let places = |record: &Record| record.fields.iter().map(|it| (it.offset, it.bits)).collect::<Vec<_>>();
    let types = |record: &Record| Interface {
        results: record.fields.iter().map(|field| field.ty.clone()).collect(),
        ..Interface::default()
    };
    let none = Records::default();
    (own.size, places(own)) == (other.size, places(other))
        && none.same_structure(&types(own), &none, &types(other))
}
