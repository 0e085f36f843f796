//! An image: the bytes that one member runs, and beside them what people need to read them.

use serde::{Deserialize, Serialize};

use crate::data::InitialMemory;
use crate::program::{Note, Scope, ValueName};

/// The function that a run starts in, with `(w argc, d argv, d envp)`.
pub const START: &str = "__mill_start";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Both streams of every EBB, at [`crate::space::CODE`].
    pub code: Vec<u8>,
    pub memory: InitialMemory,
    /// In the order of their addresses.
    pub routines: Vec<RoutineInfo>,
    pub data: Vec<DatumInfo>,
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

    /// The EBB whose entry is `address`.
    pub fn ebb_at(&self, address: u64) -> Option<(&RoutineInfo, &EbbInfo)> {
        let after = self.routines.partition_point(|routine| routine.address() <= Some(address));
        let routine = &self.routines[after.checked_sub(1)?];
        let index = routine.ebbs.binary_search_by_key(&address, |ebb| ebb.address).ok()?;
        Some((routine, &routine.ebbs[index]))
    }
}
