//! The passes that reduce LLVM IR to what has a Mill op. `lib.rs` has their order.

pub mod aggregates;
pub mod assembly;
pub mod atomics;
pub mod coerced;
pub mod compound;
pub mod convention;
mod editor;
pub mod expressions;
pub mod floats;
pub mod formats;
pub mod intrinsics;
pub mod memory;
pub mod odd;
pub mod promote;
pub mod prune;
pub mod scatter;
mod split;
pub mod varargs;
pub mod vectors;
pub mod wide;
pub mod wide_routines;
