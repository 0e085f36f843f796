//! Internal to millsim: the specializer and its checker.

pub mod code;
pub mod emulate;
pub mod graph;
