//! Zeroed bytes from the host, which may refuse them.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

/// Up to this size a block is not worth a call of the operating system.
const SMALL: usize = 256 << 10;
/// A block leaves the process this much address space, so that millsim can still say how the run ended.
const SPARE: usize = 32 << 20;

pub(super) enum Block {
    Allocated(Vec<u8>),
    /// The host backs only the pages that are touched, and the allocator keeps its own room for millsim.
    Mapped(MmapMut),
}

impl Block {
    pub const EMPTY: Self = Self::Allocated(Vec::new());

    /// A block of `wanted` bytes; or, if the host refuses that, of fewer, down to `needed`.
    pub fn new(needed: usize, wanted: usize) -> Option<Self> {
        let extras = std::iter::successors(Some(wanted - needed), |&extra| (extra > 0).then_some(extra / 2));
        extras.map(|extra| needed + extra).find_map(Self::exactly)
    }

    fn exactly(size: usize) -> Option<Self> {
        if size <= SMALL {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size).ok()?;
            bytes.resize(size, 0);
            return Some(Self::Allocated(bytes));
        }
        let map = MmapMut::map_anon(size).ok()?;
        MmapMut::map_anon(SPARE).ok()?;
        // Pages of 2 MiB only save time, so a host may lack them. A small block would waste most of one.
        #[cfg(target_os = "linux")]
        if size >= 4 << 20 {
            _ = map.advise(memmap2::Advice::HugePage);
        }
        Some(Self::Mapped(map))
    }
}

impl Deref for Block {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Allocated(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl DerefMut for Block {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Allocated(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}
