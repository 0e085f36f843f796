//! An image: the bytes that one member runs, and beside them what people need to read them.

mod stored;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::InitialMemory;
use crate::program::{Note, Scope, ValueName};
use crate::space;

/// The function that a run starts in, with `(w argc, d argv, d envp)`.
pub const START: &str = "__mill_start";

/// Deserializing one [validates](Self::validate) it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "stored::Unchecked")]
pub struct Image {
    /// Both streams of every EBB, at [`crate::space::CODE`].
    pub code: Vec<u8>,
    pub memory: InitialMemory,
    /// In the order of their addresses.
    pub routines: Vec<RoutineInfo>,
    pub data: Vec<DatumInfo>,
    /// An image that has any suits one running machine, and is never stored.
    #[serde(skip)]
    pub heritage: Heritage,
}

/// What an image has from those that a machine ran before it. See [`crate::succession`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heritage {
    /// How much of the start of the code was theirs. It holds zeros now.
    pub dead_bytes: usize,
    /// The address that each of their routines first had. It is still what a pointer to a routine of that name
    /// holds, and a transfer to it arrives at the routine's present entry.
    pub first_addresses: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoutineInfo {
    pub name: String,
    pub code_bytes: u32,
    /// In the order of their addresses. A call enters the first.
    pub ebbs: Vec<EbbInfo>,
    /// As in [`crate::program::Routine`].
    pub names: Vec<Box<str>>,
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EbbInfo {
    pub name: String,
    pub address: u64,
    pub entry: Vec<Option<ValueName>>,
    /// One for each op, instruction by instruction, in the order of [`crate::bundle::Bundle::ops`].
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatumInfo {
    pub name: String,
    /// In the first turf.
    pub address: u64,
    pub size: u32,
    pub is_writable: bool,
}

impl RoutineInfo {
    pub fn address(&self) -> Option<u64> {
        self.ebbs.first().map(|ebb| ebb.address)
    }
}

impl Image {
    pub fn routine(&self, name: &str) -> Option<&RoutineInfo> {
        self.routines.iter().find(|routine| routine.name == name)
    }

    /// What a pointer to the routine holds.
    pub fn pointer_to(&self, routine: &RoutineInfo) -> Option<u64> {
        self.heritage.first_addresses.get(&routine.name).copied().or(routine.address())
    }

    /// Each address in dead code that stands for a routine, with that routine's entry.
    pub fn forwarded(&self) -> impl Iterator<Item = (u64, u64)> {
        let first = |routine: &RoutineInfo| self.heritage.first_addresses.get(&routine.name).copied();
        self.routines.iter().filter_map(move |routine| first(routine).zip(routine.address()))
    }

    /// The code below the next entry after `address`. An EBB that is decoded from this cannot take in the ones after
    /// it, so decoding them all takes time in step with the code, whatever its bytes are.
    pub fn code_through(&self, address: u64) -> &[u8] {
        let after = self.routines.partition_point(|routine| routine.address() <= Some(address));
        let near = self.routines[after.saturating_sub(1)..].iter().take(2);
        let mut later =
            near.flat_map(|it| it.ebbs.get(it.ebbs.partition_point(|ebb| ebb.address <= address)));
        let end = later.next().and_then(|ebb| usize::try_from(ebb.address.checked_sub(space::CODE)?).ok());
        end.and_then(|end| self.code.get(..end)).unwrap_or(&self.code)
    }

    /// The EBB whose entry is `address`.
    pub fn ebb_at(&self, address: u64) -> Option<(&RoutineInfo, &EbbInfo)> {
        let after = self.routines.partition_point(|routine| routine.address() <= Some(address));
        let routine = &self.routines[after.checked_sub(1)?];
        let index = routine.ebbs.binary_search_by_key(&address, |ebb| ebb.address).ok()?;
        Some((routine, &routine.ebbs[index]))
    }
}
