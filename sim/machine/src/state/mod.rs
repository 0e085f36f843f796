//! What frames hold out of a program's reach: belts, results in flight and scratchpads.
//!
//! Each is one stack for all frames, of which only the top is visible. A call or an `inner` opens a new top
//! and keeps a small mark, so it copies nothing.

mod belt;
mod flight;
mod pad;
mod scratchpad;

pub use belt::{Belt, BeltMark, is_shapeless};
pub use flight::{Flight, FlightMark, Kind, Station, all_lanes};
use millsim_host::Cause;
pub use pad::{Pad, PadMark};
pub use scratchpad::{Scratchpad, ScratchpadMark};

/// Is shown each vector that grows with the depth of calls.
pub trait Stacks {
    fn visit<T>(&mut self, stack: &mut Vec<T>) -> Result<(), Cause>;
}
