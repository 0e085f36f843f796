//! A program's data, and how it is laid out in memory.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use crate::Width;
pub use crate::label::DatumId;
use crate::label::Label;
use crate::space::{self, Segment, Turf};

crate::named_enum! {
    /// Where a datum lives.
    pub enum Section {
        /// Read-only, and shared by all turfs.
        Constant = "constant",
        /// Read-only, but points to writable data, so each turf has its own.
        Fixed = "fixed",
        Writable = "writable",
        /// Writable, and after all the rest, so that adding one moves nothing that code reaches through `dp`.
        Appended = "appended",
    }
}

impl Section {
    pub fn is_writable(self) -> bool {
        matches!(self, Self::Writable | Self::Appended)
    }
}

/// Bytes of a datum that hold `target + addend - minus`, cut to `width`. `L` names a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation<L> {
    pub offset: u32,
    pub width: Width,
    pub target: L,
    pub addend: i64,
    pub minus: Option<L>,
}

impl Relocation<Label> {
    pub(crate) fn labels(&self) -> impl Iterator<Item = Label> + use<> {
        [self.target].into_iter().chain(self.minus)
    }

    /// `bytes` start with the datum's.
    pub(crate) fn apply(&self, bytes: &mut [u8], address: impl Fn(Label) -> u64) {
        let Self { offset, width, target, addend, minus } = *self;
        let value = address(target).wrapping_add_signed(addend).wrapping_sub(minus.map_or(0, &address));
        let size = width.bytes() as usize;
        bytes[offset as usize..][..size].copy_from_slice(&u128::from(value).to_le_bytes()[..size]);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datum {
    pub name: String,
    pub section: Section,
    pub size: u32,
    /// A power of two.
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Each lies within `size`.
    pub relocations: Vec<Relocation<Label>>,
}

impl Datum {
    /// Whether an image holds its bytes.
    fn is_stored(&self) -> bool {
        self.section == Section::Constant || !self.bytes.is_empty() || !self.relocations.is_empty()
    }
}

/// What memory holds when a program, or a new turf, starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InitialMemory {
    /// At [`space::CONSTANTS`].
    pub constants: Vec<u8>,
    /// The start of the first turf's data. Zeros follow, up to `data_bytes`.
    pub data: Vec<u8>,
    pub data_bytes: u32,
    /// How much of the start of the data is read-only.
    pub fixed_bytes: u32,
    /// The offsets in `data` of pointers into the data itself, which move with each turf's copy.
    pub own_pointers: Vec<u32>,
}

/// The most that writable data may take, and so any one datum. Offsets from `dp` are signed words.
pub const SECTION_LIMIT: u64 = 1 << 30;

/// The most bytes of constants and initialized data together. Unlike zeros these are in the module, the image and
/// the machine's memory at once, and all of that should fit 2 GB.
pub const STORED_LIMIT: u64 = 256 << 20;
/// Where constants start is aligned to no more.
pub const ALIGNMENT_LIMIT: u32 = space::CONSTANTS as u32;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{name}` does not fit: a program can have 256 MiB of constants and initialized data, and 1 GiB of writable \
     data in all; use malloc for more"
)]
pub struct TooMuchData {
    pub name: String,
}

/// The address of each datum, in the first turf.
pub struct Layout {
    pub addresses: PrimaryMap<DatumId, u64>,
}

impl Layout {
    /// Constants keep their order, so adding one at the end moves nothing. Of the rest, initialized data
    /// comes before zeros, which need no bytes in an image, and small before large, for short offsets.
    pub fn new(data: &PrimaryMap<DatumId, Datum>) -> Result<Self, TooMuchData> {
        Self::around(data, |_| None, [0, 0])
    }

    /// Leaves each datum that has a pin there. The others follow so many bytes of constants, and of other data.
    pub(crate) fn around(
        data: &PrimaryMap<DatumId, Datum>,
        pin: impl Fn(DatumId) -> Option<u64>,
        [mut constants, mut own]: [u64; 2],
    ) -> Result<Self, TooMuchData> {
        let mut order: Vec<(DatumId, &Datum)> = data.iter().filter(|&(id, _)| pin(id).is_none()).collect();
        order.sort_by_key(|(_, datum)| match datum.section {
            Section::Constant | Section::Appended => (datum.section, false, 0),
            _ => (datum.section, !datum.is_stored(), datum.size),
        });
        let mut addresses: PrimaryMap<DatumId, u64> = data.keys().map(|id| pin(id).unwrap_or(0)).collect();
        let mut own_stored = 0;
        for (id, datum) in order {
            let (used, base) = match datum.section {
                Section::Constant => (&mut constants, space::CONSTANTS),
                _ => (&mut own, Turf::FIRST.base(Segment::Data)),
            };
            addresses[id] = (base + *used).next_multiple_of(datum.align.into());
            // An empty object still needs an address of its own.
            *used = addresses[id] - base + u64::from(datum.size.max(1));
            if datum.section != Section::Constant && datum.is_stored() {
                own_stored = own;
            }
            if own > SECTION_LIMIT || constants + own_stored > STORED_LIMIT {
                return Err(TooMuchData { name: datum.name.clone() });
            }
        }
        Ok(Self { addresses })
    }

    /// Fills in the bytes. `address` is asked only about labels in code.
    pub fn memory(&self, data: &PrimaryMap<DatumId, Datum>, address: impl Fn(Label) -> u64) -> InitialMemory {
        let own_base = Turf::FIRST.base(Segment::Data);
        let address = |label| if let Label::Data(id) = label { self.addresses[id] } else { address(label) };
        let is_own = |label| address(label) >= own_base;
        let mut memory = InitialMemory::default();
        for (id, datum) in data {
            let shared = datum.section == Section::Constant;
            let start = (self.addresses[id] - if shared { space::CONSTANTS } else { own_base }) as u32;
            let end = start + datum.size.max(1);
            let bytes = if shared { &mut memory.constants } else { &mut memory.data };
            if datum.is_stored() {
                bytes.resize(bytes.len().max(end as usize), 0);
                bytes[start as usize..][..datum.bytes.len()].copy_from_slice(&datum.bytes);
            }
            for relocation @ &Relocation { offset, width, target, minus, .. } in &datum.relocations {
                relocation.apply(&mut bytes[start as usize..], address);
                if !shared && width >= Width::D && is_own(target) && !minus.is_some_and(is_own) {
                    memory.own_pointers.push(start + offset);
                }
            }
            if !shared {
                memory.data_bytes = memory.data_bytes.max(end);
            }
            if datum.section == Section::Fixed {
                memory.fixed_bytes = memory.fixed_bytes.max(end);
            }
        }
        memory
    }
}
