//! Rewrites of the load module that give the scheduler more to work with. Each keeps a function's meaning,
//! so the interpreter judges them.

pub mod anticipate;
pub mod bits;
pub mod convert;
pub mod duplicate;
mod repair;
