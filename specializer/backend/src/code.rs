//! One function's scheduled code, with the scheduler's account of what each op is for.

use cranelift_entity::{PrimaryMap, entity_impl};
use millsim_members::bundle::{Bundle, List};
use millsim_members::program::{EbbId, Place};
use millsim_module::{Block, Value};
use smallvec::SmallVec;

use crate::graph::{InstId, Name};

/// An edge of one terminator, in the order written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EdgeId(u32);
entity_impl!(EdgeId, "edge");

/// The first EBB starts at the entry block.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub ebbs: PrimaryMap<EbbId, Ebb>,
}

/// An EBB runs through the graph from its start, along the edges that it has no branch for. Those lead
/// only to blocks with one predecessor and no parameters.
#[derive(Clone, Debug)]
pub struct Ebb {
    pub start: Start,
    /// The belt on entry, `b0` first.
    pub entry: Vec<Option<Value>>,
    pub bundles: Vec<Bundle<Name, Claim>>,
}

/// Where in the graph an EBB starts. No two start at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// At the top of a block, whose parameters have their values.
    Block(Block),
    /// On an edge of this block, not yet at its target. The EBB puts the target's operands in place.
    Edge(Block, EdgeId),
    /// At the top of a loop's header too, but with later iterations under way. Only the header's own EBB, which
    /// is then a prologue, and the kernel itself lead here.
    Kernel(Block),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub role: Role,
    /// The values that the op reads, in the order of `Op::operands`.
    pub reads: List<Value>,
    pub drops: SmallVec<[Value; 2]>,
    pub place: Option<Place>,
    /// In a prologue or a kernel, how many iterations after the current one the op works for.
    pub ahead: u8,
}

impl Claim {
    pub fn new(role: Role) -> Self {
        Self { role, reads: List::new(), drops: SmallVec::new(), place: None, ahead: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Inst(InstId),
    Constant(Value),
    /// `spill`, `fill`, `exspill`, `exfill`, `rescue` or `scratchf`.
    Upkeep,
    /// A branch along one edge of this block. For a `Catch` it is `next`.
    Edge(Block, EdgeId),
    /// The `Jump`, `Retn`, `Unwind` or `Trap` of this block.
    End(Block),
    /// A `retn` along an edge of this block, whose target does nothing but return.
    Return(Block, EdgeId),
    /// The branch from the prologue of this header to its kernel. It takes no edge of the graph.
    Prime(Block),
}
