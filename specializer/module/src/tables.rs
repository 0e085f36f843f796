//! Side tables that are made at their full size.

use cranelift_entity::{EntityRef, SecondaryMap};

/// A side table that has its first `length` entries already. Growing one entry by entry costs more than most
/// passes do.
pub fn table<K: EntityRef, V: Clone + Default>(length: usize) -> SecondaryMap<K, V> {
    table_of(V::default(), length)
}

/// The same with a default of its own.
pub fn table_of<K: EntityRef, V: Clone>(default: V, length: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::with_default(default);
    table.resize(length);
    table
}
