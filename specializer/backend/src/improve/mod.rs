//! Rewrites of the load module that give the scheduler more to work with. Each keeps a function's meaning,
//! so the interpreter judges them.

pub mod anticipate;
pub mod bits;
pub mod common;
pub mod convert;
pub mod cost;
pub mod counters;
pub mod duplicate;
pub mod hoist;
pub mod inline;
mod preheader;
mod repair;
pub mod rise;
pub mod sink;
