//! The fields of each op, declared once.
//!
//! [`Form::walk`] hands every field of an op to a [`Coder`] and puts back what the coder answers. One coder
//! writes the fields down, another answers with what it reads, and a third counts the codes that the op
//! needs. For that count, an opcode must always ask for the same digits with the same radices, whatever
//! their values; morsels and constants may come and go.

use std::fmt::Display;

use smallvec::{SmallVec, smallvec};

use super::gang::{complemented, shape_morsels};
use crate::bundle::{
    Address, Base, BaseRegister, Deferral, Guard, List, Popular, Register, Returns, Rights, Sense, Tag,
    Target,
};
use crate::ops::{Computation, Signature, SlotKind};
use crate::{BeltPosition, Member, Op, Opcode, Service, Shape, Width};

/// An op whose direct target is an offset from the entry of its EBB.
pub(super) type RelativeOp = Op<BeltPosition, i64>;

pub(super) trait Coder {
    /// One digit of the op's code.
    fn digit(&mut self, value: u32, radix: u32) -> u32;
    /// The constant of a flow op's first slot. It is asked for before any morsel.
    fn offset(&mut self, value: u32) -> u32;
    fn morsel(&mut self, value: u32) -> u32;
    /// Bits that have all the constants and morsels of a gang to themselves.
    fn number(&mut self, value: u128) -> u128;
}

/// What the forms of one member have in common.
#[derive(Clone, Debug)]
pub(super) struct Ranges {
    pub member: Member,
    /// Scalars first.
    shapes: Vec<Shape>,
    scalars: usize,
    float_shapes: Vec<Shape>,
    shape_morsels: u32,
}

impl Ranges {
    pub fn new(member: &Member) -> Self {
        let shapes: Vec<Shape> = member.shapes().collect();
        let is_float = |shape: &Shape| matches!(shape.width(), Width::W | Width::D);
        Self {
            member: member.clone(),
            scalars: shapes.partition_point(|shape| shape.is_scalar()),
            float_shapes: shapes.iter().copied().filter(is_float).collect(),
            shape_morsels: shape_morsels(member),
            shapes,
        }
    }
}

const B0: BeltPosition = BeltPosition(0);
const BYTE: Shape = Shape::scalar(Width::B);

/// An op for a reading coder to fill in. An exu op's third operand and condition are left to its gang.
pub(super) fn blank(opcode: Opcode) -> RelativeOp {
    let address = Address { base: Base::Belt(B0), index: None, offset: 0 };
    let (target, list, guard) = (Target::Belt(B0), List::new(), None);
    match opcode {
        Opcode::Rd => Op::Read(Register::Sp),
        Opcode::Fill => Op::Fill { offset: 0, shape: BYTE },
        Opcode::Con => Op::Con(Width::B, 0),
        Opcode::Load => Op::Load { shape: BYTE, address, deferral: Deferral::Tagged(Tag(0)) },
        Opcode::Pickup => Op::Pickup(Tag(0)),
        Opcode::Lea => Op::Lea(address),
        Opcode::Exfill => Op::Exfill { offset: 0, shape: BYTE },
        Opcode::Stackf => Op::Stackf(0),
        Opcode::Alloca => Op::Alloca(B0),
        Opcode::Dealloca => Op::Dealloca(B0),
        Opcode::Args => Op::Args(0),
        Opcode::Scratchf => Op::Scratchf(0),
        Opcode::Retire => Op::Retire(SmallVec::new()),
        Opcode::Pass => Op::Pass { rights: Rights::Read, start: B0, bytes: B0 },
        Opcode::Grant => Op::Grant { rights: Rights::Read, turf: B0, start: B0, bytes: B0 },
        Opcode::Revoke => Op::Revoke { turf: B0, start: B0, bytes: B0 },
        Opcode::Call => Op::Call { target, arguments: list, returns: Returns::Count(0) },
        Opcode::Outcall => Op::Outcall { service: Service::Abort, arguments: list },
        Opcode::Pick => Op::Pick { selector: B0, chosen: B0, otherwise: None },
        Opcode::Spill => Op::Spill { value: B0, offset: 0 },
        Opcode::Store => Op::Store { guard, address, value: B0 },
        Opcode::Exspill => Op::Exspill { value: B0, offset: 0 },
        Opcode::Refuse => Op::Refuse(Tag(0)),
        Opcode::Rescue => Op::Rescue(0),
        Opcode::Br => Op::Br { guard, target, list: None },
        Opcode::Retn => Op::Retn { guard, list },
        Opcode::Inner => Op::Inner { target, list },
        Opcode::Leave => Op::Leave { guard, target, list },
        Opcode::Unwind => Op::Unwind { frame: B0, target: B0, value: B0 },
        Opcode::Trap => Op::Trap,
        _ => {
            let computation = Computation::from(opcode);
            let signature = computation.row().signature;
            let shape = signature.makes_shape().then_some(Shape::POINTER);
            let operands = smallvec![B0; signature.operands()];
            Op::Compute { computation: Computation { shape, ..computation }, operands, immediate: None }
        }
    }
}

pub(super) struct Form<'a, C> {
    ranges: &'a Ranges,
    coder: &'a mut C,
    /// Flow ops name their operands in morsels, and the others in digits.
    in_flow: bool,
    /// The first field that was out of range. The walk goes on with zero in its place.
    problem: Option<String>,
}

impl<'a, C: Coder> Form<'a, C> {
    pub fn walk(op: &mut RelativeOp, ranges: &'a Ranges, coder: &'a mut C) -> Result<(), String> {
        let mut form = Self { ranges, coder, in_flow: op.slot_kind() == SlotKind::Flow, problem: None };
        form.op(op);
        form.problem.map_or(Ok(()), Err)
    }

    fn op(&mut self, op: &mut RelativeOp) {
        match op {
            Op::Popular(..) | Op::Read(_) => self.read(op),
            Op::Fill { offset, shape } => {
                self.scratch_offset(offset);
                self.shape(shape);
            }
            Op::Con(width, bits) => self.constant(width, bits),
            Op::ConAddress { .. } => unreachable!("the linker turns an address into a number"),
            Op::Compute { computation, operands, immediate } => {
                self.compute(computation, operands, immediate)
            }
            Op::Load { shape, address, deferral } => {
                self.address(address);
                self.shape(shape);
                self.deferral(deferral);
            }
            Op::Pickup(tag) | Op::Refuse(tag) => self.tag(tag),
            Op::Lea(address) => self.address(address),
            Op::Exfill { offset, shape } => {
                *offset = self.coder.offset(*offset);
                self.shape(shape);
            }
            Op::Stackf(bytes) | Op::Args(bytes) | Op::Scratchf(bytes) => *bytes = self.coder.offset(*bytes),
            Op::Alloca(operand) | Op::Dealloca(operand) => self.position(operand),
            Op::Retire(shapes) => {
                let count = self.length(shapes.len());
                self.listed_shapes(shapes, count);
            }
            Op::Pass { rights, start, bytes } => {
                self.named(rights, Rights::ALL);
                self.positions([start, bytes]);
            }
            Op::Grant { rights, turf, start, bytes } => {
                self.named(rights, Rights::ALL);
                self.positions([turf, start, bytes]);
            }
            Op::Revoke { turf, start, bytes } => self.positions([turf, start, bytes]),
            Op::Call { target, arguments, returns } => {
                self.target(target);
                self.list(arguments);
                self.returns(returns);
            }
            Op::Outcall { service, arguments } => {
                let wanted = service.arguments();
                self.require(arguments.len() == wanted, || format!("`{service}` takes {wanted} argument(s)"));
                self.named(service, Service::ALL);
                arguments.resize(service.arguments(), B0);
                self.positions(arguments);
            }
            Op::Pick { selector, chosen, otherwise } => {
                self.positions([selector, chosen]);
                let belt = self.ranges.member.belt;
                let third = otherwise.map_or(belt, |position| self.on_belt(position));
                let third = self.coder.digit(third, belt + 1);
                *otherwise = (third < belt).then_some(BeltPosition(third as u8));
            }
            Op::Spill { value, offset } => {
                self.position(value);
                self.scratch_offset(offset);
            }
            Op::Store { guard, address, value } => {
                self.address(address);
                self.guard(guard);
                self.position(value);
            }
            Op::Exspill { value, offset } => {
                *offset = self.coder.offset(*offset);
                self.position(value);
            }
            Op::Rescue(mask) => {
                let (belt, bits) = (self.ranges.member.belt, self.coder.number((*mask).into()));
                self.require(bits >> belt == 0, || format!("it keeps a position past b{}", belt - 1));
                *mask = bits as u64;
            }
            Op::Br { guard, target, list } => {
                self.target(target);
                self.guard(guard);
                let length = list.as_ref().map_or(0, |list| 1 + self.within_belt(list.len()));
                match self.coder.digit(length, self.ranges.member.belt + 2) {
                    0 => *list = None,
                    length => self.items(list.get_or_insert_default(), length - 1),
                }
            }
            Op::Retn { guard, list } => {
                self.guard(guard);
                self.list(list);
            }
            Op::Inner { target, list } => {
                self.target(target);
                self.list(list);
            }
            Op::Leave { guard, target, list } => {
                self.target(target);
                self.guard(guard);
                self.list(list);
            }
            Op::Unwind { frame, target, value } => self.positions([frame, target, value]),
            Op::Trap => {}
        }
    }

    fn require(&mut self, holds: bool, problem: impl FnOnce() -> String) -> bool {
        if !holds && self.problem.is_none() {
            self.problem = Some(problem());
        }
        holds
    }

    fn below(&mut self, value: u32, limit: u32, problem: impl FnOnce() -> String) -> u32 {
        if self.require(value < limit, problem) { value } else { 0 }
    }

    fn flag(&mut self, value: bool) -> bool {
        self.coder.digit(value.into(), 2) == 1
    }

    fn named<T: Copy + PartialEq>(&mut self, value: &mut T, all: &[T]) {
        let index = all.iter().position(|known| known == value).unwrap_or(0);
        *value = all[self.coder.digit(index as u32, all.len() as u32) as usize];
    }

    /// One of `all`, or nothing.
    fn optional<T: Copy + PartialEq>(&mut self, value: Option<T>, all: &[T]) -> Option<T> {
        let index = all.iter().position(|&known| Some(known) == value).unwrap_or(all.len());
        all.get(self.coder.digit(index as u32, all.len() as u32 + 1) as usize).copied()
    }

    fn in_morsel(&mut self, value: u8, what: impl Display) -> u32 {
        let belt = self.ranges.member.belt;
        self.below(value.into(), belt, || format!("{what} is {value}, but a morsel holds 0 to {}", belt - 1))
    }

    fn on_belt(&mut self, position: BeltPosition) -> u32 {
        let belt = self.ranges.member.belt;
        self.below(position.0.into(), belt, || {
            format!("it reads {position}, but the belt ends at b{}", belt - 1)
        })
    }

    fn position(&mut self, position: &mut BeltPosition) {
        let number = self.on_belt(*position);
        let belt = self.ranges.member.belt;
        position.0 =
            if self.in_flow { self.coder.morsel(number) } else { self.coder.digit(number, belt) } as u8;
    }

    fn positions<'b>(&mut self, positions: impl IntoIterator<Item = &'b mut BeltPosition>) {
        positions.into_iter().for_each(|position| self.position(position));
    }

    fn tag(&mut self, tag: &mut Tag) {
        let number = self.in_morsel(tag.0, "its tag");
        tag.0 = self.coder.morsel(number) as u8;
    }

    fn within_belt(&mut self, length: usize) -> u32 {
        let belt = self.ranges.member.belt;
        let problem = || format!("it lists {length} operands, but the belt holds {belt}");
        self.below(u32::try_from(length).unwrap_or(u32::MAX), belt + 1, problem)
    }

    fn length(&mut self, length: usize) -> u32 {
        let length = self.within_belt(length);
        self.coder.digit(length, self.ranges.member.belt + 1)
    }

    fn items(&mut self, list: &mut List<BeltPosition>, length: u32) {
        list.resize(length as usize, B0);
        self.positions(list);
    }

    fn list(&mut self, list: &mut List<BeltPosition>) {
        let length = self.length(list.len());
        self.items(list, length);
    }

    fn shape_number(&mut self, shape: Shape, among: &[Shape]) -> u32 {
        let (member, number) = (&self.ranges.member, among.iter().position(|&known| known == shape));
        self.require(number.is_some(), || match member.has_shape(shape) {
            true => format!("it cannot make the shape {shape}"),
            false => format!("{} has no shape {shape}", member.name),
        });
        number.unwrap_or(0) as u32
    }

    fn shape_among(&mut self, shape: &mut Shape, among: &[Shape]) {
        let number = self.shape_number(*shape, among);
        *shape = among[self.coder.digit(number, among.len() as u32) as usize];
    }

    fn shape(&mut self, shape: &mut Shape) {
        self.shape_among(shape, &self.ranges.shapes);
    }

    fn listed_shapes(&mut self, shapes: &mut SmallVec<[Shape; 4]>, count: u32) {
        let Ranges { member, shapes: known, shape_morsels, .. } = self.ranges;
        shapes.resize(count as usize, BYTE);
        for shape in shapes {
            let given = self.shape_number(*shape, known);
            let shifts = (0..*shape_morsels).map(|index| index * member.morsel_bits());
            let number: u32 = shifts.map(|at| self.coder.morsel((given >> at) % member.belt) << at).sum();
            *shape = known[self.below(number, known.len() as u32, || "it lists no shape".into()) as usize];
        }
    }

    fn scratch_offset(&mut self, offset: &mut u32) {
        let size = self.ranges.member.scratchpad;
        let given =
            self.below(*offset, size, || format!("offset {offset} is past a scratchpad of {size} bytes"));
        *offset = self.coder.digit(given, size);
    }

    /// Registers, then each shape's popular constants, as one digit.
    fn read(&mut self, op: &mut RelativeOp) {
        let (registers, populars) = (Register::ALL.len() as u32, Popular::ALL.len() as u32);
        let shapes = &self.ranges.shapes;
        let number = match *op {
            Op::Popular(popular, shape) => {
                registers + self.shape_number(shape, shapes) * populars + popular as u32
            }
            Op::Read(register) => register as u32,
            _ => 0,
        };
        let number = self.coder.digit(number, registers + shapes.len() as u32 * populars);
        *op = match number.checked_sub(registers) {
            Some(rest) => {
                Op::Popular(Popular::ALL[(rest % populars) as usize], shapes[(rest / populars) as usize])
            }
            None => Op::Read(Register::ALL[number as usize]),
        };
    }

    fn constant(&mut self, width: &mut Width, bits: &mut u128) {
        let (complement, stored) = complemented(*width, *bits);
        let mut shape = Shape::scalar(*width);
        self.shape_among(&mut shape, &self.ranges.shapes[..self.ranges.scalars]);
        *width = shape.width();
        let (complement, stored) = (self.flag(complement), self.coder.number(stored));
        self.require(stored <= width.mask(), || format!("its bits do not fit the width {width}"));
        *bits = if complement { stored ^ width.mask() } else { stored };
    }

    fn compute(
        &mut self,
        computation: &mut Computation,
        operands: &mut List<BeltPosition>,
        immediate: &mut Option<u8>,
    ) {
        let (opcode, signature) = (computation.opcode, computation.row().signature);
        let (wanted, given) = (signature.operands(), operands.len() + usize::from(immediate.is_some()));
        self.require(given == wanted, || format!("it takes {wanted} operand(s), not {given}"));
        self.require(immediate.is_none() || opcode.takes_immediate(), || "it takes no immediate".into());
        self.require(computation.condition.is_none() || opcode.takes_condition(), || {
            "it takes no condition".into()
        });
        self.require(computation.shape.is_some() == signature.makes_shape(), || {
            if signature.makes_shape() { "it needs its result's shape" } else { "it takes no shape" }.into()
        });
        if let Some(shape) = &mut computation.shape {
            let among = match signature {
                Signature::Widen | Signature::Narrow => &self.ranges.shapes[..self.ranges.scalars],
                Signature::Convert => &self.ranges.float_shapes,
                _ => &self.ranges.shapes,
            };
            self.shape_among(shape, among);
        }
        let has_immediate = opcode.takes_immediate() && self.flag(immediate.is_some());
        operands.resize(wanted - usize::from(has_immediate), B0);
        self.positions(operands.iter_mut().take(wanted.min(2) - usize::from(has_immediate)));
        if has_immediate {
            let given = self.in_morsel(immediate.unwrap_or(0), "its immediate");
            *immediate = Some(self.coder.digit(given, self.ranges.member.belt) as u8);
        }
        if wanted > 2 {
            self.on_belt(operands[operands.len() - 1]);
        }
    }

    /// The constant of a signed offset, which is stored complemented if it is negative.
    fn magnitude(&mut self, offset: i64, complement: bool) -> i64 {
        let stored = u32::try_from(if offset < 0 { !offset } else { offset });
        self.require(stored.is_ok(), || "its target is too far away".into());
        let stored = i64::from(self.coder.offset(stored.unwrap_or(0)));
        if complement { !stored } else { stored }
    }

    fn address(&mut self, Address { base, index, offset }: &mut Address<BeltPosition>) {
        let complement = self.flag(*offset < 0);
        let found = i32::try_from(self.magnitude((*offset).into(), complement));
        self.require(found.is_ok(), || "its offset is not a signed word".into());
        *offset = found.unwrap_or(0);

        let register = if let Base::Register(register) = *base { Some(register) } else { None };
        match (self.optional(register, BaseRegister::ALL), base) {
            (Some(register), base) => *base = Base::Register(register),
            (None, Base::Belt(position)) => self.position(position),
            (None, Base::Register(_)) => unreachable!("a blank address has its base on the belt"),
        }
        let scale = self.optional(index.map(|(_, scale)| scale), Width::ALL);
        *index = scale.map(|scale| (index.map_or(B0, |(position, _)| position), scale));
        self.positions(index.iter_mut().map(|(position, _)| position));
    }

    fn deferral(&mut self, deferral: &mut Deferral) {
        let (least, most) = (self.ranges.member.latency.d1, self.ranges.member.longest_deferral);
        let tagged = (most + 1).saturating_sub(least);
        let given = match *deferral {
            Deferral::Tagged(_) => tagged,
            Deferral::Delay(delay) => self.below(u32::from(delay).wrapping_sub(least), tagged, || {
                format!("its delay is {delay}, but must be from {least} to {most}")
            }),
        };
        match (self.coder.digit(given, tagged + 1), deferral) {
            (digit, Deferral::Tagged(tag)) if digit == tagged => self.tag(tag),
            (digit, deferral) => *deferral = Deferral::Delay((least + digit) as u8),
        }
    }

    /// One digit tells a target on the belt from an offset forward and an offset backward.
    fn target(&mut self, target: &mut Target<BeltPosition, i64>) {
        let offset = if let Target::Direct(offset) = *target { Some(offset) } else { None };
        match (self.optional(offset.map(|offset| offset < 0), &[false, true]), target) {
            (Some(backward), target) => {
                *target = Target::Direct(self.magnitude(offset.unwrap_or(0), backward))
            }
            (None, Target::Belt(position)) => self.position(position),
            (None, Target::Direct(_)) => unreachable!("a blank target is on the belt"),
        }
    }

    fn guard(&mut self, guard: &mut Option<Guard<BeltPosition>>) {
        let sense = self.optional(guard.map(|guard| guard.sense), Sense::ALL);
        *guard = sense.map(|sense| Guard { sense, predicate: guard.map_or(B0, |guard| guard.predicate) });
        self.positions(guard.iter_mut().map(|guard| &mut guard.predicate));
    }

    fn returns(&mut self, returns: &mut Returns<BeltPosition>) {
        let count = self.length(returns.count());
        let (mut guard, mut shapes) = match returns {
            Returns::Count(_) => (None, SmallVec::new()),
            Returns::Guarded(guard, shapes) => (Some(*guard), std::mem::take(shapes)),
        };
        self.guard(&mut guard);
        *returns = guard.map_or(Returns::Count(count as u8), |guard| {
            self.listed_shapes(&mut shapes, count);
            Returns::Guarded(guard, shapes)
        });
    }
}
