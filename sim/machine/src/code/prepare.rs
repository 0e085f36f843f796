//! Turns a decoded EBB into its prepared form.

use millsim_host::Cause;
use millsim_members::bundle::{self, Deferral, MachineOp, Placed, Popular, Returns};
use millsim_members::encoding::{Decoded, DecodedEbb, slots_needed};
use millsim_members::ops::{Computation, Phase, ScalarForm};
use millsim_members::{BeltPosition, Member, Op, Operand, Origin, Shape, Slot, Width};

use super::form::*;
use super::{Code, EbbIndex};
use crate::timing::{Arrival, Lines};

/// `first` is the number of the EBB's first op.
pub fn ebb(
    code: &Code,
    index: EbbIndex,
    address: u64,
    decoded: &DecodedEbb,
    first: Origin,
) -> Result<Ebb, Cause> {
    let line = u64::from(code.member.i1.line);
    let (below, above) =
        (|address: u64| (address / line) as u32, |address: u64| address.div_ceil(line) as u32);
    // Each stream's lines so far.
    let mut reached = Lines { flow: below(address)..below(address), exu: above(address)..above(address) };
    let mut opcodes = Vec::new();
    let mut instructions = Vec::with_capacity(decoded.instructions.len());
    for Decoded { bundle, flow, exu } in &decoded.instructions {
        let before = reached.clone();
        if !flow.is_empty() {
            reached.flow.end = above(flow.end);
        }
        if !exu.is_empty() {
            reached.exu.start = below(exu.start);
        }
        let mut builder =
            Builder { code, flow_address: flow.start, reached: &reached, built: Instruction::default() };
        for Placed { slot, op, .. } in bundle.ops() {
            check(&code.member, op)?;
            builder.add(Origin(first.0 + opcodes.len() as u32), *slot, op);
            builder.built.filled_slots[op.slot_kind() as usize] += slots_needed(op, &code.member) as u8;
            opcodes.push(op.opcode());
        }
        let mut built = builder.built;
        // A tagged load drops nothing, so it can wait for a `pickup` of its own instruction to free its tag.
        built.flow.sort_by_key(|(_, op)| matches!(op, Flow::Load { deferral: Deferral::Tagged(_), .. }));
        built.lines =
            Lines { flow: before.flow.end..reached.flow.end, exu: reached.exu.start..before.exu.start };
        built.fetches = !built.lines.is_empty();
        built.has_later_phases = bundle.ops().iter().any(|placed| placed.op.phase() > Phase::Op);
        built.ops = bundle.ops().len() as u32;
        built.first_op = Origin(first.0 + opcodes.len() as u32 - built.ops);
        instructions.push(built);
    }
    if !decoded
        .instructions
        .last()
        .is_some_and(|last| last.bundle.ops().iter().any(|placed| placed.op.ends_ebb()))
    {
        return Err(Cause::new(format!("went to an EBB that has no end, at {address:#x}")));
    }
    Ok(Ebb {
        index,
        address,
        instructions: instructions.into(),
        opcodes: opcodes.into(),
        is_marked: false.into(),
    })
}

/// Keeps shapes that the member lacks off the belt. A computation's results are checked when it runs.
fn check(member: &Member, op: &MachineOp) -> Result<(), Cause> {
    let shapes: &[Shape] = match op {
        Op::Popular(_, shape) | Op::Fill { shape, .. } => &[*shape],
        Op::Load { shape, .. } | Op::Exfill { shape, .. } => &[*shape],
        Op::Con(width, _) => &[(*width).into()],
        Op::Retire(shapes) | Op::Call { returns: Returns::Guarded(_, shapes), .. } => shapes,
        _ => &[],
    };
    match shapes.iter().find(|&&shape| !member.has_shape(shape)) {
        Some(shape) => Err(Cause::new(format!(
            "went to a `{}` of the shape {shape} (which {} lacks)",
            op.opcode(),
            member.name
        ))),
        None => Ok(()),
    }
}

struct Builder<'a> {
    code: &'a Code<'a>,
    flow_address: u64,
    reached: &'a Lines,
    built: Instruction,
}

/// Most phases hold no op or one, so growing each to its exact size is cheap.
fn append<T>(phase: &mut Box<[T]>, op: T) {
    let mut ops = std::mem::take(phase).into_vec();
    ops.reserve_exact(1);
    ops.push(op);
    *phase = ops.into();
}

impl Builder<'_> {
    fn add(&mut self, origin: Origin, slot: Slot, op: &MachineOp) {
        match *op {
            Op::Popular(popular, shape) => {
                self.reader(origin, Reader::Constant(constant(popular, shape, origin)))
            }
            Op::Read(register) => self.reader(origin, Reader::Register(register)),
            Op::Fill { offset, shape } => self.reader(origin, Reader::Fill { offset, shape }),
            Op::Con(width, bits) => self.reader(origin, Reader::Constant(Operand::scalar(width, bits))),
            Op::ConAddress { label, offset } => {
                self.reader(
                    origin,
                    Reader::Constant(Operand::pointer(label.wrapping_add_signed(offset.into()))),
                );
            }
            Op::Compute { computation, operands: ref listed, immediate } => {
                let operands =
                    std::array::from_fn(|index| listed.get(index).copied().unwrap_or(BeltPosition(0)));
                let mut units = self.code.units.borrow_mut();
                let unit = *units.entry(computation).or_insert_with(|| unit(&self.code.member, &computation));
                let count = listed.len().min(operands.len()) as u8;
                append(
                    &mut self.built.computes,
                    Compute { origin, unit, computation, operands, count, immediate },
                );
            }
            Op::Load { shape, address, deferral } => {
                self.flow(origin, Flow::Load { shape, address, deferral })
            }
            Op::Pickup(tag) => self.flow(origin, Flow::Pickup(tag)),
            Op::Lea(address) => self.flow(origin, Flow::Lea(address)),
            Op::Exfill { offset, shape } => self.flow(origin, Flow::Exfill { offset, shape }),
            Op::Stackf(bytes) => self.flow(origin, Flow::Stackf(bytes)),
            Op::Alloca(bytes) => self.flow(origin, Flow::Alloca(bytes)),
            Op::Dealloca(top) => self.flow(origin, Flow::Dealloca(top)),
            Op::Args(bytes) => self.flow(origin, Flow::Args(bytes)),
            Op::Scratchf(bytes) => self.flow(origin, Flow::Scratchf(bytes)),
            Op::Retire(ref shapes) => append(&mut self.built.steady, (origin, shapes.clone())),
            Op::Pass { rights, start, bytes } => self.flow(origin, Flow::Pass { rights, start, bytes }),
            Op::Grant { rights, turf, start, bytes } => {
                self.flow(origin, Flow::Grant { rights, turf, start, bytes })
            }
            Op::Revoke { turf, start, bytes } => self.flow(origin, Flow::Revoke { turf, start, bytes }),
            Op::Call { target, ref arguments, ref returns } => {
                self.call(origin, slot, Callee::Code(self.target(target)), arguments, returns);
            }
            Op::Outcall { service, ref arguments } => {
                self.call(origin, slot, Callee::Host(service), arguments, &Returns::Count(1));
            }
            Op::Pick { selector, chosen, otherwise } => {
                append(&mut self.built.picks, (origin, Pick { selector, chosen, otherwise }));
            }
            Op::Spill { value, offset } => self.writer(origin, Writer::Spill { value, offset }),
            Op::Store { guard, address, value } => {
                self.writer(origin, Writer::Store { guard, address, value })
            }
            Op::Exspill { value, offset } => self.writer(origin, Writer::Exspill { value, offset }),
            Op::Refuse(tag) => self.writer(origin, Writer::Refuse(tag)),
            Op::Rescue(mask) => {
                let kept = (0..self.code.member.belt as u8).filter(|position| mask >> position & 1 == 1);
                self.writer(origin, Writer::Rescue(kept.map(BeltPosition).collect()));
            }
            Op::Br { target, ref list, .. } => {
                self.transfer(origin, op, Action::Branch(self.target(target), list.clone()));
            }
            Op::Retn { ref list, .. } => self.transfer(origin, op, Action::Return(list.clone())),
            Op::Inner { target, ref list } => {
                self.transfer(origin, op, Action::Inner(self.target(target), list.clone()))
            }
            Op::Leave { target, ref list, .. } => {
                self.transfer(origin, op, Action::Leave(self.target(target), list.clone()));
            }
            Op::Unwind { frame, target, value } => {
                self.transfer(origin, op, Action::Unwind { frame, target, value })
            }
            Op::Trap => self.transfer(origin, op, Action::Trap),
        }
    }

    fn reader(&mut self, origin: Origin, op: Reader) {
        append(&mut self.built.readers, (origin, op));
    }

    fn flow(&mut self, origin: Origin, op: Flow) {
        append(&mut self.built.flow, (origin, op));
    }

    fn writer(&mut self, origin: Origin, op: Writer) {
        append(&mut self.built.writers, (origin, op));
    }

    fn transfer(&mut self, origin: Origin, op: &MachineOp, action: Action) {
        append(&mut self.built.transfers, (origin, Transfer { guard: op.guard().copied(), action }));
    }

    fn call(
        &mut self,
        origin: Origin,
        slot: Slot,
        callee: Callee,
        arguments: &[BeltPosition],
        returns: &Returns<BeltPosition>,
    ) {
        let guard = match returns {
            Returns::Count(_) => None,
            Returns::Guarded(guard, shapes) => Some((*guard, shapes.clone())),
        };
        let Lines { flow, exu } = self.reached;
        let lines = Lines {
            flow: flow.start.max(flow.end - 1)..flow.end,
            exu: exu.start..exu.end.min(exu.start + 1),
        };
        let return_point = Arrival::return_point(self.flow_address, slot);
        let call = Call {
            callee,
            arguments: arguments.into(),
            results: returns.count(),
            guard,
            return_point,
            lines,
        };
        append(&mut self.built.calls, (origin, call));
    }

    fn target(&self, target: bundle::Target<BeltPosition, u64>) -> Target {
        match target {
            bundle::Target::Belt(position) => Target::Belt(position),
            bundle::Target::Direct(address) => {
                self.code.entries.get(&address).map_or(Target::Address(address), |&index| Target::Ebb(index))
            }
        }
    }
}

fn constant(popular: Popular, shape: Shape, origin: Origin) -> Operand {
    match popular {
        Popular::Zero => Operand::splat(shape, Ok(0)),
        Popular::One => Operand::splat(shape, Ok(1)),
        Popular::MinusOne => Operand::splat(shape, Ok(shape.width().mask())),
        Popular::None => Operand::none(shape, origin),
    }
}

fn unit(member: &Member, computation: &Computation) -> Unit {
    let latency = |width| member.latency_of(computation.row().timing, width);
    Unit {
        scalar: ScalarForm::new(computation, |from, to| {
            latency(from).is_some() && member.has_shape(to.into())
        }),
        latencies: std::array::from_fn(|index| latency(Width::ALL[index]).unwrap_or(0)),
    }
}
