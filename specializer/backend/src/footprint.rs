//! What the module promises about the memory that a load, a store or a call can touch.

use millsim_module::graph::AliasClass;
use millsim_module::{Local, Symbol, Value};

/// What an address was derived from, by nothing but offsets and choices among addresses in one object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Object {
    #[default]
    Unknown,
    /// One of the function's parameters that is not restricted.
    Argument,
    /// Data that no store can change.
    Constant,
    Global(Symbol),
    Local(Local),
    /// A restricted parameter, or the new objects that one call gives.
    Restricted(Value),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exposure {
    #[default]
    Escapes,
    /// The function never lets the object's address out, so no other pointer and no callee reaches it.
    Private,
}

/// The default is a call's: anything that is not private.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub object: Object,
    pub exposure: Exposure,
    pub class: Option<AliasClass>,
}

impl Footprint {
    /// Whether the two never touch the same byte, in any iterations of any loop.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        use Object::*;
        let apart_by_class = self.class.zip(other.class).is_some_and(|(a, b)| a != b);
        let apart_by_object = match (self.object, other.object) {
            (Constant, _) | (_, Constant) => true,
            (a, b) if a == b => false,
            (Unknown, _) | (_, Unknown) => [self, other].iter().any(|one| one.exposure == Exposure::Private),
            (Argument, Global(_)) | (Global(_), Argument) => false,
            _ => true,
        };
        apart_by_class || apart_by_object
    }
}
