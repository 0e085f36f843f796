//! Making turfs and portals.

use std::ops::Range;
use std::sync::Arc;

use millsim_members::data::InitialMemory;
use millsim_members::space::{CODE, PORTALS, SEGMENT_BITS, Segment, Turf};

use crate::Host;
use crate::limits::Shortage;
use crate::memory::Memory;
use crate::world::Errno;

/// Far more than a program has services, and few enough to search one by one.
const MOST_TURFS: usize = 1024;
const MOST_PORTALS: usize = 1 << 16;
const PORTAL_BYTES: u64 = 16;

/// A way into a turf. Any turf may call it, but only that turf or its maker can have made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Portal {
    pub turf: Turf,
    /// In the code segment, but it is for the engine to say whether a function starts there.
    pub entry: u64,
}

#[derive(Clone)]
pub(crate) struct Turfs {
    pub current: Turf,
    /// Who made each turf. The first is its own maker.
    makers: Vec<Turf>,
    portals: Vec<Portal>,
    /// Without the constants.
    initial: Arc<InitialMemory>,
}

impl Default for Turfs {
    fn default() -> Self {
        Self::new(&InitialMemory::default())
    }
}

impl Turfs {
    pub fn new(initial: &InitialMemory) -> Self {
        let mut turfs =
            Self { current: Turf::FIRST, makers: Vec::new(), portals: Vec::new(), initial: Arc::default() };
        turfs.start_from(initial);
        turfs
    }

    /// Says what a new turf's data holds.
    pub fn start_from(&mut self, initial: &InitialMemory) {
        let (data, own_pointers) = (initial.data.clone(), initial.own_pointers.clone());
        self.initial = Arc::new(InitialMemory { constants: Vec::new(), data, own_pointers, ..*initial });
    }

    /// Writes what a turf's data starts with at some offsets, with its pointers into itself. Gives the addresses that
    /// were written: zeros that the program does not hold are left out.
    pub fn write_data(&self, turf: Turf, offsets: Range<usize>, memory: &mut Memory) -> Range<u64> {
        let (InitialMemory { data, own_pointers, .. }, base) = (&*self.initial, turf.base(Segment::Data));
        let held = data.get(offsets.start..offsets.end.min(data.len())).unwrap_or_default();
        let start = base + offsets.start as u64;
        memory.write(start, held);
        let distance = base - Turf::FIRST.base(Segment::Data);
        for &offset in own_pointers {
            let rest = (offset as usize).checked_sub(offsets.start).and_then(|within| held.get(within..));
            if let Some(&word) = rest.and_then(<[u8]>::first_chunk) {
                let moved = u64::from_le_bytes(word).wrapping_add(distance);
                memory.write(base + u64::from(offset), &moved.to_le_bytes());
            }
        }
        start..start + held.len() as u64
    }

    pub fn fixed_bytes(&self) -> u64 {
        self.initial.fixed_bytes.into()
    }

    pub fn numbered(&self, number: u64) -> Option<Turf> {
        (number < self.makers.len() as u64).then_some(Turf(number as u32))
    }

    pub fn all(&self) -> impl Iterator<Item = Turf> {
        (0..self.makers.len() as u32).map(Turf)
    }
}

impl Host {
    /// The turf that the thread is in.
    #[inline]
    pub fn turf(&self) -> Turf {
        self.turfs.current
    }

    /// The portal at `address`, if there is one.
    #[inline]
    pub fn portal(&self, address: u64) -> Option<Portal> {
        let offset = address.checked_sub(PORTALS).filter(|offset| offset.is_multiple_of(PORTAL_BYTES))?;
        self.turfs.portals.get(usize::try_from(offset / PORTAL_BYTES).ok()?).copied()
    }

    pub(crate) fn switch_to(&mut self, turf: Turf) {
        self.memory.close(self.turf());
        self.turfs.current = turf;
        self.show_well_known();
    }

    pub(crate) fn add_turf(&mut self) -> Result<Turf, Shortage> {
        let turf = Turf(self.turfs.makers.len() as u32);
        let (base, data) = (turf.base(Segment::Data), self.turfs.initial.data.len());
        let size = u64::from(self.turfs.initial.data_bytes).max(data as u64);
        self.room_after(size)?;
        self.memory.add_turf(turf);
        self.memory.set_data_end(turf, base + size).inspect_err(|_| self.memory.remove_last_turf())?;
        self.turfs.makers.push(self.turfs.current);
        self.turfs.write_data(turf, 0..data, &mut self.memory);
        Ok(turf)
    }

    pub(crate) fn make_turf(&mut self) -> Result<u64, Errno> {
        if self.turfs.makers.len() >= MOST_TURFS {
            return Err(Errno::ENOMEM);
        }
        self.add_turf().map(|turf| turf.0.into()).map_err(|shortage| self.deny_memory(shortage))
    }

    pub(crate) fn make_portal(&mut self, turf: u64, entry: u64) -> Result<u64, Errno> {
        let turf = self.turfs.numbered(turf).ok_or(Errno::EINVAL)?;
        if !(CODE..1 << SEGMENT_BITS).contains(&entry) {
            return Err(Errno::EINVAL);
        }
        // A portal to any function is the run of the turf, so a service must not make one into its client.
        if turf != self.turf() && self.turfs.makers[turf.0 as usize] != self.turf() {
            return Err(Errno::EPERM);
        }
        let (portal, portals) = (Portal { turf, entry }, &mut self.turfs.portals);
        let index = portals.iter().position(|&old| old == portal).unwrap_or(portals.len());
        if index == MOST_PORTALS {
            return Err(Errno::ENOMEM);
        }
        if index == portals.len() {
            portals.push(portal);
        }
        Ok(PORTALS + index as u64 * PORTAL_BYTES)
    }
}
