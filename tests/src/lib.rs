//! End-to-end and differential tests of millsim.

pub mod programs;
pub mod random;
