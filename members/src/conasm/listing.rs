//! A routine as its text has it: operands may lack positions, and ops may lack slots.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::bundle::List;
use crate::program::{EbbId, Label, Place, RoutineId, ValueName};
use crate::text::lex::Span;
use crate::{BeltPosition, Op, Shape, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ReadId(u32);
entity_impl!(ReadId);

/// One operand of one op. It has a position, a name or both.
pub(super) struct Read {
    pub position: Option<BeltPosition>,
    pub name: Option<ValueName>,
    /// A name after `~` is not compared with what the position holds.
    pub is_checked: bool,
    pub span: Span,
}

/// A result, or an operand that an EBB finds on the belt, with what the text says of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Declared {
    pub name: Option<ValueName>,
    pub shape: Option<Shape>,
}

pub(super) struct Statement {
    /// While a `rescue` has operands with no position, its mask is the longest possible.
    pub op: Op<ReadId, Label>,
    /// The operands of a `rescue`.
    pub kept: List<ReadId>,
    /// One for each operand that the op drops.
    pub results: SmallVec<[Declared; 2]>,
    pub slot: Slot,
    /// Whether the text gives the slot.
    pub is_pinned: bool,
    pub place: Option<Place>,
    pub reason: Option<Arc<str>>,
    pub span: Span,
}

/// The tracker wants an instruction's statements in the order in which they act.
pub(super) type Instruction = Vec<Statement>;

#[derive(Default)]
pub(super) struct Block {
    pub name: String,
    pub entry: Vec<Declared>,
    pub instructions: Vec<Instruction>,
    /// Of its last token.
    pub end: Span,
}

pub(super) struct Listing {
    pub routine: RoutineId,
    pub blocks: PrimaryMap<EbbId, Block>,
    pub reads: PrimaryMap<ReadId, Read>,
}

impl Listing {
    pub fn new(routine: RoutineId) -> Self {
        Self { routine, blocks: PrimaryMap::new(), reads: PrimaryMap::new() }
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.blocks.values().flat_map(|block| block.instructions.iter().flatten())
    }
}
