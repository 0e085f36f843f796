//! Rewrites of the load module that come between emulation and selection.

pub mod guards;
pub mod switches;
pub mod weights;
