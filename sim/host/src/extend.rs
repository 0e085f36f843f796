//! Changing the program of a host, and keeping its memory.

use std::ops::Range;

use millsim_members::data::InitialMemory;
use millsim_members::space::{Segment, Turf};

use crate::Host;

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
    pub fn extend_program(&mut self, initial: &InitialMemory, fresh: &[Range<u32>]) -> Vec<Range<u64>> {
        self.memory.extend_constants(&initial.constants);
        self.turfs.start_from(initial);
        // They go by the numbers of the old code's ops.
        self.bad_addresses.clear();
        let mut written = Vec::new();
        for turf in self.turfs.all().collect::<Vec<_>>() {
            let (base, data) = (turf.base(Segment::Data), self.turfs.initial_data(turf));
            self.memory.set_end(turf, Segment::Data, base + u64::from(initial.data_bytes));
            for range in fresh {
                let (start, end) = (base + u64::from(range.start), base + u64::from(range.end));
                let held = data.get(range.start as usize..data.len().min(range.end as usize));
                let held = held.unwrap_or_default();
                self.memory.zero(start..end);
                self.memory.write(start, held);
                written.push(start..start + held.len() as u64);
            }
        }
        self.show_well_known();
        written
    }
}
