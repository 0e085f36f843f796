//! The block in which to put what has to run once before a loop.

use millsim_module::cfg::Cfg;
use millsim_module::{Block, Edge, Function, Terminator};

use crate::analysis::loops::Loops;

/// The one block that enters the loop, and does nothing else afterwards. It is made if there is none.
/// Making one for another loop since `cfg` was taken does no harm.
pub fn of(function: &mut Function, cfg: &Cfg, loops: &Loops, header: Block) -> Block {
    let outside: Vec<Block> =
        cfg.predecessors[header].iter().copied().filter(|&from| !loops.contains(header, from)).collect();
    if let [only] = outside[..]
        && matches!(function.blocks[only].terminator, Terminator::Br(_))
    {
        return only;
    }
    let preheader = function.add_block(&function.types(&function.blocks[header].parameters));
    let place = function.blocks[outside[0]].place;
    let data = &mut function.blocks[preheader];
    (data.terminator, data.place) = (Terminator::Br(Edge::new(header, data.parameters.clone())), place);
    for from in outside {
        function.blocks[from].terminator.each_edge_mut(|edge| {
            edge.target = if edge.target == header { preheader } else { edge.target };
        });
    }
    preheader
}

/// Whether an `unwind` can enter the function by a way that its graph does not show.
pub fn catches(function: &Function) -> bool {
    function.blocks.values().any(|block| matches!(block.terminator, Terminator::Catch { .. }))
}
