//! The state of a host, to go back to. The world outside is no part of it: a [`Tape`](crate::world::Tape) repeats that.

use millsim_members::Origin;
use rustc_hash::FxHashMap;

use crate::Host;
use crate::memory::SavedMemory;
use crate::protection::Protection;
use crate::turfs::Turfs;

pub struct HostSnapshot {
    memory: SavedMemory,
    turfs: Turfs,
    protection: Protection,
    frames_made: u64,
    bad_addresses: FxHashMap<Origin, u64>,
    has_met_closed_pipe: bool,
}

impl HostSnapshot {
    /// What it takes beside the pages that [`Host::snapshot_page_bytes`] counts.
    pub fn own_bytes(&self) -> usize {
        self.memory.table_bytes()
    }
}

impl Host {
    /// It copies only the pages that are dirty, so nobody else may [take](Self::take_dirty_pages) those.
    pub fn snapshot(&mut self) -> HostSnapshot {
        HostSnapshot {
            memory: self.memory.save(),
            turfs: self.turfs.clone(),
            protection: self.protection.clone(),
            frames_made: self.frames_made,
            bad_addresses: self.bad_addresses.clone(),
            has_met_closed_pipe: self.has_met_closed_pipe,
        }
    }

    /// Goes back or forward to a snapshot of this host.
    pub fn restore(&mut self, snapshot: &HostSnapshot) {
        self.memory.restore(&snapshot.memory);
        self.turfs.clone_from(&snapshot.turfs);
        self.protection.clone_from(&snapshot.protection);
        self.frames_made = snapshot.frames_made;
        self.bad_addresses.clone_from(&snapshot.bad_addresses);
        self.has_met_closed_pipe = snapshot.has_met_closed_pipe;
    }

    /// The bytes of memory that all of this host's snapshots hold between them.
    pub fn snapshot_page_bytes(&self) -> usize {
        self.memory.saved_bytes()
    }

    /// How many frames there have been. The next gets a higher serial number than this.
    pub fn frames_made(&self) -> u64 {
        self.frames_made
    }
}
