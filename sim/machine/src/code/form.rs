//! The prepared form of an EBB: its ops sorted into phases, with all that does not change from one
//! execution to the next worked out.

use std::cell::Cell;

use millsim_members::bundle::{Address, Deferral, Guard, List, Register, Rights, Tag};
use millsim_members::ops::{Computation, ScalarForm, SlotKind};
use millsim_members::{BeltPosition, Opcode, Operand, Origin, Service, Shape, Width};
use smallvec::SmallVec;

use super::EbbIndex;
use crate::timing::{Arrival, Lines};
use crate::view::OpIndex;

pub struct Ebb {
    pub index: EbbIndex,
    pub address: u64,
    /// The last has an unpredicated transfer.
    pub instructions: Box<[Instruction]>,
    /// Of every op, in the order of their numbers.
    pub opcodes: Box<[Opcode]>,
    /// Whether any of its instructions is marked.
    pub is_marked: Cell<bool>,
}

/// An op with its number, which a NaR that it makes remembers.
pub type Numbered<T> = (Origin, T);

#[derive(Default)]
pub struct Instruction {
    /// The I$1 lines that the instructions before this one in its EBB did not reach.
    pub lines: Lines,
    /// Whether there are any such lines.
    pub fetches: bool,
    /// Whether there are ops after the op phase.
    pub has_later_phases: bool,
    /// Whether a debugger wants to stop here.
    pub is_marked: Cell<bool>,
    pub ops: u32,
    /// By [`SlotKind`].
    pub filled_slots: [u8; SlotKind::ALL.len()],
    pub first_op: Origin,
    pub readers: Box<[Numbered<Reader>]>,
    pub computes: Box<[Compute]>,
    pub flow: Box<[Numbered<Flow>]>,
    /// The shapes that a `retire` states.
    pub steady: Box<[Numbered<SmallVec<[Shape; 4]>>]>,
    pub calls: Box<[Numbered<Call>]>,
    pub picks: Box<[Numbered<Pick>]>,
    pub writers: Box<[Numbered<Writer>]>,
    pub transfers: Box<[Numbered<Transfer>]>,
}

impl Instruction {
    pub fn index_of(&self, op: Origin) -> OpIndex {
        OpIndex((op.0 - self.first_op.0) as u16)
    }

    #[inline]
    pub fn goes_on_after_calls(&self) -> bool {
        !(self.picks.is_empty() && self.writers.is_empty() && self.transfers.is_empty())
    }
}

pub enum Reader {
    Constant(Operand),
    Register(Register),
    Fill { offset: u32, shape: Shape },
}

/// How the member runs one computation.
#[derive(Clone, Copy)]
pub struct Unit {
    pub scalar: ScalarForm,
    /// By the first operand's width; 0 where the member cannot do it.
    pub latencies: [u32; Width::ALL.len()],
}

pub struct Compute {
    pub origin: Origin,
    pub unit: Unit,
    pub computation: Computation,
    /// The first `count` are used.
    pub operands: [BeltPosition; 3],
    pub count: u8,
    pub immediate: Option<u8>,
}

/// A flow op of the op phase.
pub enum Flow {
    Load { shape: Shape, address: Address<BeltPosition>, deferral: Deferral },
    Pickup(Tag),
    Lea(Address<BeltPosition>),
    Exfill { offset: u32, shape: Shape },
    Stackf(u32),
    Alloca(BeltPosition),
    Dealloca(BeltPosition),
    Args(u32),
    Scratchf(u32),
    Pass { rights: Rights, start: BeltPosition, bytes: BeltPosition },
    Grant { rights: Rights, turf: BeltPosition, start: BeltPosition, bytes: BeltPosition },
    Revoke { turf: BeltPosition, start: BeltPosition, bytes: BeltPosition },
}

#[derive(Clone, Copy)]
pub enum Target {
    Ebb(EbbIndex),
    /// A direct target that is no EBB's entry.
    Address(u64),
    Belt(BeltPosition),
}

pub struct Call {
    pub callee: Callee,
    pub arguments: List<BeltPosition>,
    pub results: usize,
    /// With the shapes of the Nones that drop when the call is not taken.
    pub guard: Option<(Guard<BeltPosition>, SmallVec<[Shape; 4]>)>,
    pub return_point: Arrival,
    /// The lines in which the streams stop, which a return needs again.
    pub lines: Lines,
}

pub enum Callee {
    Code(Target),
    Host(Service),
}

pub struct Pick {
    pub selector: BeltPosition,
    pub chosen: BeltPosition,
    pub otherwise: Option<BeltPosition>,
}

pub enum Writer {
    Spill {
        value: BeltPosition,
        offset: u32,
    },
    Store {
        guard: Option<Guard<BeltPosition>>,
        address: Address<BeltPosition>,
        value: BeltPosition,
    },
    Exspill {
        value: BeltPosition,
        offset: u32,
    },
    Refuse(Tag),
    /// The positions that it keeps, newest first.
    Rescue(List<BeltPosition>),
}

pub struct Transfer {
    pub guard: Option<Guard<BeltPosition>>,
    pub action: Action,
}

pub enum Action {
    Branch(Target, Option<List<BeltPosition>>),
    Return(List<BeltPosition>),
    Inner(Target, List<BeltPosition>),
    Leave(Target, List<BeltPosition>),
    Unwind { frame: BeltPosition, target: BeltPosition, value: BeltPosition },
    Trap,
}
