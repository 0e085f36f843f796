//! Internal to millsim: the specializer and its checker.

pub mod emulate;
