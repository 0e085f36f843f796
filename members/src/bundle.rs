//! Ops with their operands, and the instructions (bundles) that hold them.

use std::fmt;

use smallvec::SmallVec;

use crate::ops::{Computation, Phase, SlotKind};
use crate::{Opcode, Service, Shape, Width};

/// A place on the belt; `b0` is the newest operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BeltPosition(pub u8);

impl fmt::Display for BeltPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

/// A slot's number among the slots of its kind. A gang is named by its first slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u8);

/// Results that are due together drop in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DropOrder {
    pub latency: u32,
    pub kind: SlotKind,
    pub slot: Slot,
    /// Which of its op's results it is.
    pub result: usize,
}

/// Names a load that waits for a `pickup`. One morsel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(pub u8);

crate::named_enum! {
    /// A register that can be the base of an address.
    pub enum BaseRegister {
        /// The data frame.
        Fp = "fp",
        /// The turf's data.
        Dp = "dp",
        /// The caller's argument window.
        Inp = "inp",
        /// This frame's argument window.
        Outp = "outp",
    }
}

crate::named_enum! {
    /// A register that `rd` drops, in the shape `d`.
    pub enum Register {
        /// The end of the data frame.
        Sp = "sp",
        /// The frame's serial number, for `unwind`.
        Frame = "frame",
        Cycle = "cycle",
        Turf = "turf",
    }
}

crate::named_enum! {
    /// A constant that `rd` drops, the same in every lane.
    pub enum Popular {
        Zero = "0",
        One = "1",
        MinusOne = "-1",
        None = "none",
    }
}

crate::named_enum! {
    /// Which value of a predicate lets an op act. A None predicate is neither.
    pub enum Sense {
        True = "tr",
        False = "fl",
    }
}

crate::named_enum! {
    /// What `pass` and `grant` give.
    pub enum Rights {
        Read = "r",
        Write = "w",
        ReadWrite = "rw",
    }
}

impl Sense {
    pub const fn opposite(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::False => Self::True,
        }
    }

    /// Whether a predicate with these bits has this sense.
    #[inline]
    pub const fn holds(self, bits: u128) -> bool {
        (bits & 1 == 1) == matches!(self, Self::True)
    }
}

/// The predicate of a predicated op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard<V> {
    pub sense: Sense,
    pub predicate: V,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base<V> {
    Register(BaseRegister),
    Belt(V),
}

/// base + index x scale + offset. The scale is the size of the width beside the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address<V> {
    pub base: Base<V>,
    pub index: Option<(V, Width)>,
    pub offset: i32,
}

/// Where a call or a transfer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target<V, L> {
    /// Encoded as an offset from the entry of the EBB that holds the op.
    Direct(L),
    Belt(V),
}

/// When a load retires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Deferral {
    /// The load's latency, from the D$1 latency to the member's longest deferral.
    Delay(u8),
    Tagged(Tag),
}

/// What a call expects back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Returns<V> {
    Count(u8),
    /// A predicated call lists its results' shapes, and drops Nones of them when it is not taken.
    Guarded(Guard<V>, SmallVec<[Shape; 4]>),
}

impl<V> Returns<V> {
    pub fn count(&self) -> usize {
        match self {
            Self::Count(count) => (*count).into(),
            Self::Guarded(_, shapes) => shapes.len(),
        }
    }
}

/// Operands in order. Where a list makes or joins a belt, its first item is `b0`.
pub type List<V> = SmallVec<[V; 4]>;

/// Quicker than `collect`, whose setting up costs more than a short list does.
#[inline]
fn map_list<V, W>(list: &[V], mut item: impl FnMut(&V) -> W) -> List<W> {
    let mut mapped = List::new();
    list.iter().for_each(|old| mapped.push(item(old)));
    mapped
}

/// An op with its operands. `V` names an operand and `L` a place in code or constants: on a machine they
/// are a [`BeltPosition`] and an address, and tools use their own names until they know those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op<V, L> {
    Popular(Popular, Shape),
    Read(Register),
    Fill {
        offset: u32,
        shape: Shape,
    },
    /// The bits have nothing above the width.
    Con(Width, u128),
    /// A `con` of shape `d`. It is encoded as the plain number, and decodes as [`Op::Con`].
    ConAddress {
        label: L,
        offset: i32,
    },
    /// An `immediate`, one unsigned morsel, stands for the second operand, which `operands` then lacks.
    Compute {
        computation: Computation,
        operands: List<V>,
        immediate: Option<u8>,
    },
    Load {
        shape: Shape,
        address: Address<V>,
        deferral: Deferral,
    },
    Pickup(Tag),
    Lea(Address<V>),
    Exfill {
        offset: u32,
        shape: Shape,
    },
    Stackf(u32),
    Alloca(V),
    Dealloca(V),
    Args(u32),
    Scratchf(u32),
    /// The shapes in the order in which they drop.
    Retire(SmallVec<[Shape; 4]>),
    Pass {
        rights: Rights,
        start: V,
        bytes: V,
    },
    Grant {
        rights: Rights,
        turf: V,
        start: V,
        bytes: V,
    },
    Revoke {
        turf: V,
        start: V,
        bytes: V,
    },
    Call {
        target: Target<V, L>,
        arguments: List<V>,
        returns: Returns<V>,
    },
    Outcall {
        service: Service,
        arguments: List<V>,
    },
    Pick {
        selector: V,
        chosen: V,
        otherwise: Option<V>,
    },
    Spill {
        value: V,
        offset: u32,
    },
    Store {
        guard: Option<Guard<V>>,
        address: Address<V>,
        value: V,
    },
    Exspill {
        value: V,
        offset: u32,
    },
    Refuse(Tag),
    /// Bit i of the mask keeps position i.
    Rescue(u64),
    Br {
        guard: Option<Guard<V>>,
        target: Target<V, L>,
        list: Option<List<V>>,
    },
    Retn {
        guard: Option<Guard<V>>,
        list: List<V>,
    },
    Inner {
        target: Target<V, L>,
        list: List<V>,
    },
    Leave {
        guard: Option<Guard<V>>,
        target: Target<V, L>,
        list: List<V>,
    },
    Unwind {
        frame: V,
        target: V,
        value: V,
    },
    Trap,
}

/// An op as the decoder gives it: operands are belt positions, and direct targets are addresses.
pub type MachineOp = Op<BeltPosition, u64>;

impl<V> Guard<V> {
    pub fn map<W>(&self, operand: &mut impl FnMut(&V) -> W) -> Guard<W> {
        Guard { sense: self.sense, predicate: operand(&self.predicate) }
    }
}

impl<V> Address<V> {
    pub fn map<W>(&self, operand: &mut impl FnMut(&V) -> W) -> Address<W> {
        let base = match &self.base {
            Base::Register(register) => Base::Register(*register),
            Base::Belt(base) => Base::Belt(operand(base)),
        };
        let index = self.index.as_ref().map(|(index, scale)| (operand(index), *scale));
        Address { base, index, offset: self.offset }
    }
}

impl<V, L> Target<V, L> {
    fn map<W, M>(&self, operand: &mut impl FnMut(&V) -> W, label: &mut impl FnMut(&L) -> M) -> Target<W, M> {
        match self {
            Self::Direct(target) => Target::Direct(label(target)),
            Self::Belt(target) => Target::Belt(operand(target)),
        }
    }
}

impl<V, L> Op<V, L> {
    #[inline]
    pub fn opcode(&self) -> Opcode {
        match self {
            Self::Popular(..) | Self::Read(_) => Opcode::Rd,
            Self::Fill { .. } => Opcode::Fill,
            Self::Con(..) | Self::ConAddress { .. } => Opcode::Con,
            Self::Compute { computation, .. } => computation.opcode,
            Self::Load { .. } => Opcode::Load,
            Self::Pickup(_) => Opcode::Pickup,
            Self::Lea(_) => Opcode::Lea,
            Self::Exfill { .. } => Opcode::Exfill,
            Self::Stackf(_) => Opcode::Stackf,
            Self::Alloca(_) => Opcode::Alloca,
            Self::Dealloca(_) => Opcode::Dealloca,
            Self::Args(_) => Opcode::Args,
            Self::Scratchf(_) => Opcode::Scratchf,
            Self::Retire(_) => Opcode::Retire,
            Self::Pass { .. } => Opcode::Pass,
            Self::Grant { .. } => Opcode::Grant,
            Self::Revoke { .. } => Opcode::Revoke,
            Self::Call { .. } => Opcode::Call,
            Self::Outcall { .. } => Opcode::Outcall,
            Self::Pick { .. } => Opcode::Pick,
            Self::Spill { .. } => Opcode::Spill,
            Self::Store { .. } => Opcode::Store,
            Self::Exspill { .. } => Opcode::Exspill,
            Self::Refuse(_) => Opcode::Refuse,
            Self::Rescue(_) => Opcode::Rescue,
            Self::Br { .. } => Opcode::Br,
            Self::Retn { .. } => Opcode::Retn,
            Self::Inner { .. } => Opcode::Inner,
            Self::Leave { .. } => Opcode::Leave,
            Self::Unwind { .. } => Opcode::Unwind,
            Self::Trap => Opcode::Trap,
        }
    }

    #[inline]
    pub fn phase(&self) -> Phase {
        self.opcode().row().phase
    }

    #[inline]
    pub fn slot_kind(&self) -> SlotKind {
        self.opcode().row().unit.slot_kind()
    }

    /// Sorts the ops of an instruction as [`Bundle::new`] says.
    pub(crate) fn turn(&self, slot: Slot) -> (Phase, bool, SlotKind, Slot) {
        (self.phase(), matches!(self, Self::Rescue(_)), self.slot_kind(), slot)
    }

    pub fn guard(&self) -> Option<&Guard<V>> {
        match self {
            Self::Store { guard, .. } | Self::Br { guard, .. } => guard.as_ref(),
            Self::Retn { guard, .. } | Self::Leave { guard, .. } => guard.as_ref(),
            Self::Call { returns: Returns::Guarded(guard, _), .. } => Some(guard),
            _ => None,
        }
    }

    /// How many operands drop for this op. A tagged load's drops for its `pickup`.
    pub fn result_count(&self) -> usize {
        match self {
            Self::Compute { computation, .. } => computation.results(),
            Self::Call { returns, .. } => returns.count(),
            Self::Load { deferral: Deferral::Tagged(_), .. } => 0,
            Self::Pickup(_) | Self::Alloca(_) | Self::Outcall { .. } => 1,
            _ => usize::from(self.opcode().row().speculable),
        }
    }

    /// Whether control never goes on to the next instruction. An instruction with such an op ends its EBB.
    pub fn ends_ebb(&self) -> bool {
        self.phase() == Phase::Transfer && self.guard().is_none()
    }

    /// Renames operands and labels. Operands are visited in one fixed order: the predicate, the target or
    /// the address, then the rest as written.
    pub fn map<W, M>(&self, mut operand: impl FnMut(&V) -> W, mut label: impl FnMut(&L) -> M) -> Op<W, M> {
        let (v, l) = (&mut operand, &mut label);
        let guard = self.guard().map(|guard| guard.map(v));
        match self {
            &Self::Popular(popular, shape) => Op::Popular(popular, shape),
            &Self::Read(register) => Op::Read(register),
            &Self::Fill { offset, shape } => Op::Fill { offset, shape },
            &Self::Con(width, bits) => Op::Con(width, bits),
            Self::ConAddress { label, offset } => Op::ConAddress { label: l(label), offset: *offset },
            &Self::Compute { computation, ref operands, immediate } => {
                Op::Compute { computation, operands: map_list(operands, v), immediate }
            }
            &Self::Load { shape, ref address, deferral } => {
                Op::Load { shape, address: address.map(v), deferral }
            }
            &Self::Pickup(tag) => Op::Pickup(tag),
            Self::Lea(address) => Op::Lea(address.map(v)),
            &Self::Exfill { offset, shape } => Op::Exfill { offset, shape },
            &Self::Stackf(bytes) => Op::Stackf(bytes),
            Self::Alloca(bytes) => Op::Alloca(v(bytes)),
            Self::Dealloca(top) => Op::Dealloca(v(top)),
            &Self::Args(bytes) => Op::Args(bytes),
            &Self::Scratchf(bytes) => Op::Scratchf(bytes),
            Self::Retire(shapes) => Op::Retire(shapes.clone()),
            Self::Pass { rights, start, bytes } => {
                Op::Pass { rights: *rights, start: v(start), bytes: v(bytes) }
            }
            Self::Grant { rights, turf, start, bytes } => {
                Op::Grant { rights: *rights, turf: v(turf), start: v(start), bytes: v(bytes) }
            }
            Self::Revoke { turf, start, bytes } => {
                Op::Revoke { turf: v(turf), start: v(start), bytes: v(bytes) }
            }
            Self::Call { target, arguments, returns } => Op::Call {
                target: target.map(v, l),
                arguments: map_list(arguments, v),
                returns: match (returns, guard) {
                    (Returns::Guarded(_, shapes), Some(guard)) => Returns::Guarded(guard, shapes.clone()),
                    _ => Returns::Count(returns.count() as u8),
                },
            },
            Self::Outcall { service, arguments } => {
                Op::Outcall { service: *service, arguments: map_list(arguments, v) }
            }
            Self::Pick { selector, chosen, otherwise } => {
                Op::Pick { selector: v(selector), chosen: v(chosen), otherwise: otherwise.as_ref().map(v) }
            }
            Self::Spill { value, offset } => Op::Spill { value: v(value), offset: *offset },
            Self::Store { address, value, .. } => {
                Op::Store { guard, address: address.map(v), value: v(value) }
            }
            Self::Exspill { value, offset } => Op::Exspill { value: v(value), offset: *offset },
            &Self::Refuse(tag) => Op::Refuse(tag),
            &Self::Rescue(mask) => Op::Rescue(mask),
            Self::Br { target, list, .. } => {
                Op::Br { guard, target: target.map(v, l), list: list.as_ref().map(|list| map_list(list, v)) }
            }
            Self::Retn { list, .. } => Op::Retn { guard, list: map_list(list, v) },
            Self::Inner { target, list } => Op::Inner { target: target.map(v, l), list: map_list(list, v) },
            Self::Leave { target, list, .. } => {
                Op::Leave { guard, target: target.map(v, l), list: map_list(list, v) }
            }
            Self::Unwind { frame, target, value } => {
                Op::Unwind { frame: v(frame), target: v(target), value: v(value) }
            }
            Self::Trap => Op::Trap,
        }
    }

    /// Visits the operands in the order of [`Op::map`].
    #[inline]
    pub fn each_operand(&self, mut visit: impl FnMut(&V)) {
        // The commonest ops are spared the making of a new one.
        match self {
            Self::Popular(..) | Self::Fill { .. } | Self::Con(..) => {}
            Self::Compute { operands, .. } => operands.iter().for_each(visit),
            Self::Load { address, .. } | Self::Lea(address) => _ = address.map(&mut visit),
            _ => _ = self.map(&mut visit, |_| ()),
        }
    }

    /// The operands, in the order of [`Op::map`].
    #[inline]
    pub fn operands(&self) -> List<V>
    where
        V: Copy,
    {
        let mut operands = List::new();
        self.each_operand(|&operand| operands.push(operand));
        operands
    }
}

/// An op in its slot, with whatever `N` a tool has to say about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placed<L, N> {
    pub slot: Slot,
    pub op: Op<BeltPosition, L>,
    pub note: N,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle<L, N> {
    ops: Vec<Placed<L, N>>,
}

impl<L, N> Bundle<L, N> {
    /// Puts the ops in the order in which they act: by phase, exu stream before flow stream, then by slot,
    /// except that `rescue` follows the rest of the writer phase.
    pub fn new(mut ops: Vec<Placed<L, N>>) -> Self {
        // An op is large, so its key is worked out once and it is moved only to where it belongs.
        let mut turns: SmallVec<[_; 16]> = SmallVec::new();
        ops.iter().zip(0u32..).for_each(|(placed, index)| turns.push((placed.op.turn(placed.slot), index)));
        turns.sort_unstable();
        for index in 0..ops.len() {
            let mut from = turns[index].1 as usize;
            while from < index {
                from = turns[from].1 as usize;
            }
            turns[index].1 = from as u32;
            if from != index {
                ops.swap(index, from);
            }
        }
        Self { ops }
    }

    /// Renames labels and replaces notes, which changes no op's turn.
    pub fn map<M, O>(self, mut label: impl FnMut(&L) -> M, mut note: impl FnMut(N) -> O) -> Bundle<M, O> {
        let renamed = |placed: Placed<L, N>| Placed {
            slot: placed.slot,
            op: placed.op.map(|&position| position, &mut label),
            note: note(placed.note),
        };
        Bundle { ops: self.ops.into_iter().map(renamed).collect() }
    }

    pub fn ops(&self) -> &[Placed<L, N>] {
        &self.ops
    }

    pub fn into_ops(self) -> Vec<Placed<L, N>> {
        self.ops
    }
}
