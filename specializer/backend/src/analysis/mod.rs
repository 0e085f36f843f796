//! Facts about a function that several passes want.

pub mod frequency;
pub mod liveness;
pub mod loops;
