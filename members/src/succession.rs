//! Lays a program out to take the place of an image that a machine has been running, and whose memory stays.
//!
//! Memory may hold the address of any datum or routine, so none of those addresses is ever given to anything else.
//! A datum is known by its name. If it is writable and has its old size, it stays where it is. If it is read-only it
//! stays only with the same bytes; otherwise the old bytes remain for whatever points to them. All other data, and all
//! code, go after the old. A routine goes on being known by the address that it first had: see [`Heritage`].

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::Image;
use crate::data::{Datum, DatumId, Layout, Section, TooMuchData};
use crate::image::{DatumInfo, Heritage};
use crate::program::{EbbId, Label, RoutineId};
use crate::space::{self, Segment, Turf};

/// New code starts on a line of its own in any cache.
const CODE_ALIGNMENT: usize = 4096;
const OWN_BASE: u64 = Turf::FIRST.base(Segment::Data);

/// What a machine has in memory.
#[derive(Clone, Copy)]
pub struct Predecessor<'a> {
    pub image: &'a Image,
    /// The size of the largest data segment. It may be more than the image's, by a program's arguments.
    pub data_bytes: u32,
}

/// An image, and how to get from its predecessor's memory to its own.
pub struct Successor {
    pub image: Image,
    /// The parts of each turf's data, as offsets, that are to be as in the image. The rest stays as it is.
    pub fresh: Vec<Range<u32>>,
}

impl Predecessor<'_> {
    pub fn heritage(self) -> Heritage {
        let mut first_addresses = self.image.heritage.first_addresses.clone();
        for routine in &self.image.routines {
            if let Some(address) = routine.address() {
                first_addresses.entry(routine.name.clone()).or_insert(address);
            }
        }
        Heritage { dead_bytes: self.image.code.len().next_multiple_of(CODE_ALIGNMENT), first_addresses }
    }

    /// `routine` gives each routine's name.
    pub fn layout<'n>(
        self,
        data: &PrimaryMap<DatumId, Datum>,
        routine: impl Fn(RoutineId) -> &'n str,
    ) -> Result<Layout, TooMuchData> {
        let old: FxHashMap<&str, &DatumInfo> = self.image.data.iter().map(|it| (&*it.name, it)).collect();
        let place = |datum: &Datum| old.get(&*datum.name).filter(|old| fits(datum, old)).map(|it| it.address);
        let mut pins: PrimaryMap<DatumId, Option<u64>> = data.values().map(place).collect();

        let heritage = self.heritage();
        let address = |label| match label {
            Label::Data(datum) => pins[datum],
            Label::Code(id, EbbId::ENTRY) => heritage.first_addresses.get(routine(id)).copied(),
            Label::Code(..) => None,
        };
        let mut holders: SecondaryMap<DatumId, Vec<DatumId>> = SecondaryMap::new();
        let mut changed = Vec::new();
        for (id, datum) in data.iter().filter(|(_, datum)| !datum.section.is_writable()) {
            for label in datum.relocations.iter().flat_map(|it| it.labels()) {
                if let Label::Data(target) = label {
                    holders[target].push(id);
                }
            }
            if pins[id].is_some_and(|pin| !self.has_bytes_of(datum, pin, address)) {
                changed.push(id);
            }
        }
        while let Some(id) = changed.pop() {
            if pins[id].take().is_some() {
                changed.extend(&holders[id]);
            }
        }
        let used = [self.image.memory.constants.len() as u64, self.data_bytes.into()];
        Layout::around(data, |id| pins[id], used)
    }

    /// Whether the read-only datum is at `pin` already. `address` gives `None` for a label that moves.
    fn has_bytes_of(self, datum: &Datum, pin: u64, address: impl Fn(Label) -> Option<u64>) -> bool {
        let mut bytes = datum.bytes.clone();
        bytes.resize(datum.size as usize, 0);
        for relocation in &datum.relocations {
            if relocation.labels().any(|label| address(label).is_none()) {
                return false;
            }
            relocation.apply(&mut bytes, |label| address(label).unwrap_or_default());
        }
        let memory = &self.image.memory;
        let old = match pin.checked_sub(OWN_BASE) {
            Some(offset) => memory.data.get(offset as usize..),
            None => memory.constants.get((pin - space::CONSTANTS) as usize..),
        };
        old.unwrap_or_default().iter().chain(std::iter::repeat(&0)).zip(&bytes).all(|(old, new)| old == new)
    }

    /// Completes an image that was linked with [`Self::layout`] and [`Self::heritage`].
    pub fn followed_by(self, mut image: Image, data: &PrimaryMap<DatumId, Datum>) -> Successor {
        let (old, new) = (&self.image.memory, &mut image.memory);
        new.constants.resize(new.constants.len().max(old.constants.len()), 0);
        new.constants[..old.constants.len()].copy_from_slice(&old.constants);
        // Only the start of a segment can be read-only.
        new.fixed_bytes = old.fixed_bytes;
        new.data_bytes = new.data_bytes.max(self.data_bytes);

        let mut fresh = vec![self.data_bytes..new.data_bytes; 1];
        // Only a routine's entry outlasts its code, so a table of other EBBs has to be filled in again.
        let is_inside = |label| matches!(label, Label::Code(_, ebb) if ebb != EbbId::ENTRY);
        for (datum, info) in data.values().zip(&image.data).filter(|(_, info)| info.is_writable) {
            for relocation in datum.relocations.iter().filter(|it| it.labels().any(is_inside)) {
                let start = (info.address - OWN_BASE) as u32 + relocation.offset;
                fresh.push(start..start + relocation.width.bytes());
            }
        }
        Successor { image, fresh }
    }
}

impl Successor {
    /// Has a writable datum start again from its initial bytes, at the address that it has.
    pub fn reset(&mut self, name: &str) {
        if let Some(info) = self.image.data.iter().find(|info| info.name == name && info.is_writable) {
            let start = (info.address - OWN_BASE) as u32;
            self.fresh.push(start..start + info.size);
        }
    }
}

fn fits(datum: &Datum, old: &DatumInfo) -> bool {
    datum.size == old.size
        && old.address.is_multiple_of(datum.align.into())
        && datum.section.is_writable() == old.is_writable
        && (datum.section == Section::Constant) == (old.address < OWN_BASE)
}
