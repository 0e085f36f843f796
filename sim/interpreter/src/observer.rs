//! Watching where control goes.

use millsim_members::program::RoutineId;
use millsim_module::Block;

/// Routines are numbered as the module's `Placement` numbers them. The interpreter is compiled anew for each
/// observer, so `()`, which watches nothing, costs nothing.
pub trait Observer {
    /// A new frame starts, at its entry block.
    fn call(&mut self, _routine: RoutineId) {}
    /// The newest frame takes an edge, numbered in the order of `Terminator::each_edge`.
    fn follow(&mut self, _edge: usize) {}
    /// The newest frame returns.
    fn leave(&mut self) {}
    /// So many frames are discarded, and the next goes on at `handler`.
    fn unwind(&mut self, _frames: usize, _handler: Block) {}
}

impl Observer for () {}
