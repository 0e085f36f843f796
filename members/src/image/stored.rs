//! What an image from a file has to keep before anything may rely on it.

use serde::Deserialize;

use super::{DatumInfo, Heritage, Image, RoutineInfo};
use crate::data::{InitialMemory, SECTION_LIMIT, STORED_LIMIT};
use crate::program::Place;
use crate::space::{self, Segment, Turf};

/// The engines keep several bytes for each byte of code. The largest module makes less than this.
const CODE_LIMIT: usize = 64 << 20;

type Verdict = Result<(), &'static str>;

fn require(holds: bool, flaw: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(flaw) }
}

/// The fields of an [`Image`] that are stored, in its order.
#[derive(Deserialize)]
pub(super) struct Unchecked {
    code: Vec<u8>,
    memory: InitialMemory,
    routines: Vec<RoutineInfo>,
    data: Vec<DatumInfo>,
}

impl TryFrom<Unchecked> for Image {
    type Error = &'static str;

    fn try_from(Unchecked { code, memory, routines, data }: Unchecked) -> Result<Self, Self::Error> {
        let image = Self { code, memory, routines, data, heritage: Heritage::default() };
        image.validate().map(|()| image)
    }
}

impl Image {
    /// Checks every size, address and index. The code is not decoded, so whoever reads it must be ready for any
    /// bytes, and for notes and names that do not match the ops.
    pub fn validate(&self) -> Verdict {
        check_memory(&self.memory)?;
        self.data.iter().try_for_each(|datum| check_datum(datum, &self.memory))?;
        self.routines.iter().try_for_each(check_routine)?;
        require(self.code.len() <= CODE_LIMIT, "it has too much code")?;
        let code_bytes: u64 = self.routines.iter().map(|routine| u64::from(routine.code_bytes)).sum();
        require(code_bytes <= self.code.len() as u64, "its routines are larger than its code")?;
        let entries = || self.routines.iter().flat_map(|routine| &routine.ebbs).map(|ebb| ebb.address);
        let code = space::CODE..space::CODE + self.code.len() as u64;
        require(entries().all(|entry| code.contains(&entry)), "an EBB lies outside the code")?;
        require(entries().is_sorted_by(|a, b| a < b), "its EBBs are out of order")
    }
}

fn check_memory(memory: &InitialMemory) -> Verdict {
    let InitialMemory { constants, data, data_bytes, fixed_bytes, own_pointers } = memory;
    let stored = (constants.len() + data.len()) as u64;
    require(stored <= STORED_LIMIT && u64::from(*data_bytes) <= SECTION_LIMIT, "it has too much data")?;
    require(
        data.len().max(*fixed_bytes as usize) <= *data_bytes as usize,
        "its data is larger than it says",
    )?;
    let is_inside = |&offset: &u32| u64::from(offset) + size_of::<u64>() as u64 <= data.len() as u64;
    require(own_pointers.iter().all(is_inside), "a pointer lies outside the data")
}

fn check_datum(datum: &DatumInfo, memory: &InitialMemory) -> Verdict {
    let lies_in = |base: u64, bytes: u64| {
        datum
            .address
            .checked_sub(base)
            .is_some_and(|start| start < bytes && start + u64::from(datum.size) <= bytes)
    };
    let is_constant = !datum.is_writable && lies_in(space::CONSTANTS, memory.constants.len() as u64);
    let is_own = lies_in(Turf::FIRST.base(Segment::Data), memory.data_bytes.into());
    require(is_constant || is_own, "a datum lies outside its section")
}

fn check_routine(routine: &RoutineInfo) -> Verdict {
    require(!routine.ebbs.is_empty(), "a routine has no EBB")?;
    let is_among =
        |place: Option<Place>, scopes: usize| place.is_none_or(|it| (it.scope.as_u32() as usize) < scopes);
    let mut scopes = routine.scopes.iter().enumerate();
    require(scopes.all(|(index, scope)| is_among(scope.call, index)), "a scope is inlined into a later one")?;
    let mut notes = routine.ebbs.iter().flat_map(|ebb| &ebb.notes);
    require(notes.all(|note| is_among(note.place, routine.scopes.len())), "an op's scope does not exist")
}
