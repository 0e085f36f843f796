//! The rules of `docs/machine.md`. Each expectation is worked out from its rule, as the comments show.

mod belt;
mod caches;
mod control;
mod fields;
mod handover;
mod harness;
mod loads;
mod lockstep;
#[cfg(feature = "jit")]
mod lowering;
mod operands;
mod phases;
mod prediction;
mod protection;
mod runs;
mod scratchpad;
mod spiller;
mod streams;
mod vectors;
