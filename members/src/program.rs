//! One member's code and data before they have addresses: what the specializer and the assembler make,
//! what conAsm shows, and what is encoded into an image.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::bundle::Bundle;
use crate::data::{Datum, DatumId};
pub use crate::label::{EbbId, Label, RoutineId};

/// A value of one routine, for people to read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ValueName(u32);
entity_impl!(ValueName, "%");

/// An entry in one function's table of [`Scope`]s.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

/// A source function and its file. A function has several when others were inlined into it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope {
    pub function: Arc<str>,
    pub file: Arc<str>,
    /// The call that this code was inlined at. Its scope comes earlier in the table.
    pub call: Option<Place>,
}

/// A source line. Line 0 says that only the function is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub scope: ScopeId,
    pub line: u32,
}

impl Place {
    /// This line, then each call that it was inlined at, innermost first.
    pub fn with_calls(self, scopes: &[Scope]) -> impl Iterator<Item = (&Scope, u32)> {
        let scope = |place: Self| scopes.get(place.scope.as_u32() as usize);
        // Only going outward makes it end on a table that has not been verified.
        let outer = move |&place: &Self| scope(place)?.call.filter(|call| call.scope < place.scope);
        std::iter::successors(Some(self), outer).filter_map(move |place| Some((scope(place)?, place.line)))
    }
}

/// What is known about an op besides its bits. Nothing here changes what it does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub place: Option<Place>,
    /// The values that it reads, in the order of [`crate::Op::operands`]; empty if they have no names.
    pub reads: SmallVec<[ValueName; 4]>,
    /// The values that it drops, first result first; empty if they have no names.
    pub drops: SmallVec<[ValueName; 2]>,
    /// For a `trap`, why the program cannot go on.
    pub reason: Option<Arc<str>>,
}

/// An extended basic block. Its last instruction, and no other, has an unpredicated transfer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ebb {
    /// Unique within the routine.
    pub name: String,
    /// The values at the front of the belt on entry, `b0` first, with `None` for one of no interest.
    pub entry: Vec<Option<ValueName>>,
    pub bundles: Vec<Bundle<Label, Note>>,
}

/// The code of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Routine {
    pub name: String,
    pub ebbs: PrimaryMap<EbbId, Ebb>,
    /// Indexed by [`ValueName`]. A value whose entry is empty or missing goes by its number.
    pub names: Vec<Box<str>>,
    /// Indexed by [`ScopeId`].
    pub scopes: Vec<Scope>,
}

/// Routines and data share one space of names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    pub routines: PrimaryMap<RoutineId, Routine>,
    pub data: PrimaryMap<DatumId, Datum>,
}
