//! Changing the program of a host, and keeping its memory.

use std::ops::Range;

use millsim_members::data::InitialMemory;
use millsim_members::space::{Segment, Turf};

use crate::Host;
use crate::memory::Refused;

impl Host {
    /// The size of the largest data segment, with whatever follows the program's own data.
    pub fn data_bytes(&self) -> u32 {
        let size = |turf: Turf| self.memory.end(turf, Segment::Data) - turf.base(Segment::Data);
        self.turfs.all().map(size).max().unwrap_or(0) as u32
    }

    /// What every turf's data and heap take.
    pub fn lasting_memory(&self) -> Vec<Range<u64>> {
        let range = |turf: Turf, segment| turf.base(segment)..self.memory.end(turf, segment);
        self.turfs.all().flat_map(|turf| [range(turf, Segment::Data), range(turf, Segment::Heap)]).collect()
    }

    /// Goes on to a program whose constants start with the present ones, and whose data is at least as large as
    /// [`Self::data_bytes`]. Each turf takes the bytes at the offsets `fresh` from it, and keeps all others. Gives the
    /// addresses that were written, other than with zeros that the program does not hold.
    ///
    /// If the host refuses the memory, nothing can run any more, and [`Self::check_loaded`] says why.
    pub fn extend_program(&mut self, initial: &InitialMemory, fresh: &[Range<u32>]) -> Vec<Range<u64>> {
        self.turfs.start_from(initial);
        // They go by the numbers of the old code's ops.
        self.bad_addresses.clear();
        let written = self.extend_memory(initial, fresh);
        self.show_well_known();
        written.map_err(|refused| self.fail_to_load(refused.into())).unwrap_or_default()
    }

    fn extend_memory(
        &mut self,
        initial: &InitialMemory,
        fresh: &[Range<u32>],
    ) -> Result<Vec<Range<u64>>, Refused> {
        self.memory.extend_constants(&initial.constants)?;
        let mut written = Vec::new();
        for turf in self.turfs.all() {
            let base = turf.base(Segment::Data);
            self.memory.set_data_end(turf, base + u64::from(initial.data_bytes))?;
            for &Range { start, end } in fresh {
                self.memory.zero(base + u64::from(start)..base + u64::from(end));
                written.push(self.turfs.write_data(turf, start as usize..end as usize, &mut self.memory));
            }
        }
        Ok(written)
    }
}
