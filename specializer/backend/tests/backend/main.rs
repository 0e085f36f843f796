//! Tests of the specializer that need no simulator.

mod improve;
mod large;
