//! What translated code can ask for, when a case is not the common one.

use millsim_members::ops::Computation;
use millsim_members::{Origin, Shape};
use smallvec::SmallVec;

use super::context::{Held, Load, Slot};
use crate::timing::{Arrival, ExitKind, Lines};

/// A service, and what translated code knows but has not written back when it asks.
pub struct Request {
    pub service: Service,
    pub cycles: i64,
    pub uses: i64,
    pub arrival: Arrival,
}

pub enum Service {
    Fetch(Lines),
    /// A target of `None` is the port's address, or for a return nothing.
    Predict {
        kind: ExitKind,
        instruction: u32,
        target: Option<u64>,
        lines: Lines,
    },
    /// The loads that an instruction issues, each with its delay. A wary one has its address's tag in its slot.
    Request(SmallVec<[(Load, u8); 4]>),
    /// The wait of a load, whose bytes are open and there, for a store.
    Retire(Load),
    /// All of any load's retire.
    RetireLanes(Load, Slot),
    /// The caches' part of a store to the port's address, whose bytes are written.
    StoreInCache(u32),
    /// Its timing, all of it.
    TimeStore(u32),
    /// All of a store to the port's address, which is open, of a vector that has None in some lanes.
    StoreLanes(Shape, Slot),
    Evaluate {
        computation: Computation,
        origin: Origin,
        operands: SmallVec<[Held; 3]>,
        results: SmallVec<[Slot; 2]>,
    },
    Pick {
        origin: Origin,
        operands: SmallVec<[Held; 3]>,
        result: Slot,
    },
    Spill {
        pad: u32,
        offset: u32,
        value: Held,
    },
    Fill {
        pad: u32,
        offset: u32,
        shape: Shape,
        origin: Origin,
        result: Slot,
    },
    Exspill {
        offset: u32,
        value: Held,
    },
    Exfill {
        offset: u32,
        shape: Shape,
        origin: Origin,
        result: Slot,
    },
    Stackf(u32),
    Args(u32),
    /// Ends what the host and the extended scratchpad know of a frame.
    Leave,
    Save(u64),
    /// These two are for the caller of the frame that asks.
    Restore,
    Reissue,
}

/// The services that are asked for most have entries of their own, where there is nothing to choose.
pub mod entry {
    pub const ANY: usize = 0;
    pub const FETCH: usize = 1;
    pub const PREDICT: usize = 2;
    pub const REQUEST: usize = 3;
    pub const STORE: usize = 4;
    pub const SPILLER: usize = 5;
    pub const COUNT: usize = 6;
}

impl Service {
    #[inline(always)]
    pub fn entry(&self) -> usize {
        match self {
            Self::Fetch(_) => entry::FETCH,
            Self::Predict { .. } => entry::PREDICT,
            Self::Request(..) => entry::REQUEST,
            Self::StoreInCache(_) => entry::STORE,
            Self::Save(_) | Self::Restore => entry::SPILLER,
            _ => entry::ANY,
        }
    }
}
