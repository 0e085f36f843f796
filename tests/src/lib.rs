//! End-to-end and differential tests of millsim.

#[path = "../../sim/machine/tests/rules/lockstep.rs"]
pub mod lockstep;
pub mod programs;
pub mod random;
