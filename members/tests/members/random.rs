//! Random programs that a member can encode. They make no sense.

use fastrand::Rng;
use millsim_members::bundle::{
    Address, Base, BaseRegister, Bundle, Deferral, Guard, List, Placed, Popular, Register, Returns, Rights,
    Sense, Tag, Target,
};
use millsim_members::data::{Datum, DatumId, Relocation, Section};
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::ops::{Computation, Signature, SlotKind};
use millsim_members::program::{
    Ebb, EbbId, Label, Note, Place, Routine, RoutineId, Scope, ScopeId, ValueName,
};
use millsim_members::{BeltPosition, Condition, Member, Op, Opcode, Program, Service, Shape, Width};

const ROUTINES: u32 = 3;
const EBBS: u32 = 4;
const DATA: u32 = 4;
/// Some are awkward, and some come twice.
const VALUE_NAMES: [&str; 8] = ["i", "", "sum", "i", "a b", "3", "x.y", "\"\u{e9}\n"];

pub type LabelledOp = Op<BeltPosition, Label>;

pub struct Maker<'a> {
    member: &'a Member,
    rng: Rng,
}

impl<'a> Maker<'a> {
    pub fn new(member: &'a Member, seed: u64) -> Self {
        Self { member, rng: Rng::with_seed(seed) }
    }

    fn one_of<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rng.bool().then(|| make(self))
    }

    /// Of any length, and as often negative as not.
    fn bits(&mut self) -> u128 {
        let most = self.one_of(&[0, 8, 16, 33, 64, 128]);
        let bits = self.rng.u128(..).unbounded_shr(128 - self.rng.u32(..=most));
        if self.rng.bool() { bits } else { !bits }
    }

    fn morsel(&mut self) -> u8 {
        self.rng.u32(..self.member.belt) as u8
    }

    fn position(&mut self) -> BeltPosition {
        BeltPosition(self.morsel())
    }

    fn length(&mut self) -> u32 {
        let most = self.one_of(&[3, self.member.belt]);
        self.rng.u32(..=most)
    }

    fn list(&mut self) -> List<BeltPosition> {
        (0..self.length()).map(|_| self.position()).collect()
    }

    fn shape_where(&mut self, wanted: impl Fn(&Shape) -> bool) -> Shape {
        let shapes: Vec<Shape> = self.member.shapes().filter(wanted).collect();
        self.one_of(&shapes)
    }

    fn shape(&mut self) -> Shape {
        self.shape_where(|_| true)
    }

    fn shapes(&mut self) -> List<Shape> {
        (0..self.length()).map(|_| self.shape()).collect()
    }

    fn label(&mut self) -> Label {
        match self.rng.u8(..5) {
            0 => Label::Data(DatumId::from_u32(self.rng.u32(..DATA))),
            _ => Label::Code(
                RoutineId::from_u32(self.rng.u32(..ROUTINES)),
                EbbId::from_u32(self.rng.u32(..EBBS)),
            ),
        }
    }

    fn target(&mut self) -> Target<BeltPosition, Label> {
        if self.rng.u8(..4) == 0 { Target::Belt(self.position()) } else { Target::Direct(self.label()) }
    }

    fn guard(&mut self) -> Option<Guard<BeltPosition>> {
        self.maybe(|this| Guard { sense: this.one_of(Sense::ALL), predicate: this.position() })
    }

    fn address(&mut self) -> Address<BeltPosition> {
        let register = self.maybe(|this| Base::Register(this.one_of(BaseRegister::ALL)));
        Address {
            base: register.unwrap_or(Base::Belt(self.position())),
            index: self.maybe(|this| (this.position(), this.one_of(Width::ALL))),
            offset: self.bits() as i32,
        }
    }

    fn compute(&mut self, opcode: Opcode) -> LabelledOp {
        let signature = Computation::from(opcode).row().signature;
        let shape = self.shape_where(|shape| match signature {
            Signature::Widen | Signature::Narrow => shape.is_scalar(),
            Signature::Convert => matches!(shape.width(), Width::W | Width::D),
            _ => true,
        });
        let condition = self.maybe(|this| this.one_of(Condition::ALL)).filter(|_| opcode.takes_condition());
        let immediate = self.maybe(Self::morsel).filter(|_| opcode.takes_immediate());
        Op::Compute {
            computation: Computation { opcode, shape: signature.makes_shape().then_some(shape), condition },
            operands: (usize::from(immediate.is_some())..signature.operands())
                .map(|_| self.position())
                .collect(),
            immediate,
        }
    }

    /// `None` if the member has no scratchpad for it.
    fn op(&mut self, opcode: Opcode) -> Option<LabelledOp> {
        let [a, b, c] = [(); 3].map(|()| self.position());
        let (shape, word, tag) = (self.shape(), self.bits() as u32, Tag(self.morsel()));
        let (guard, target, address) = (self.guard(), self.target(), self.address());
        let member = self.member;
        Some(match opcode {
            Opcode::Rd if self.rng.bool() => Op::Read(self.one_of(Register::ALL)),
            Opcode::Rd => Op::Popular(self.one_of(Popular::ALL), shape),
            Opcode::Fill => Op::Fill { offset: word.checked_rem(member.scratchpad)?, shape },
            Opcode::Con if self.rng.u8(..3) == 0 => {
                Op::ConAddress { label: self.label(), offset: word as i32 }
            }
            Opcode::Con => Op::Con(shape.width(), self.bits() & shape.width().mask()),
            Opcode::Load if self.rng.u8(..4) == 0 => {
                Op::Load { shape, address, deferral: Deferral::Tagged(tag) }
            }
            Opcode::Load => {
                let delay = self.rng.u32(member.latency.d1..=member.longest_deferral) as u8;
                Op::Load { shape, address, deferral: Deferral::Delay(delay) }
            }
            Opcode::Pickup => Op::Pickup(tag),
            Opcode::Lea => Op::Lea(address),
            Opcode::Exfill => Op::Exfill { offset: word, shape },
            Opcode::Stackf => Op::Stackf(word),
            Opcode::Alloca => Op::Alloca(a),
            Opcode::Dealloca => Op::Dealloca(a),
            Opcode::Args => Op::Args(word),
            Opcode::Scratchf => Op::Scratchf(word),
            Opcode::Retire => Op::Retire(self.shapes()),
            Opcode::Pass => Op::Pass { rights: self.one_of(Rights::ALL), start: a, bytes: b },
            Opcode::Grant => Op::Grant { rights: self.one_of(Rights::ALL), turf: a, start: b, bytes: c },
            Opcode::Revoke => Op::Revoke { turf: a, start: b, bytes: c },
            Opcode::Call => {
                let returns = match guard {
                    Some(guard) => Returns::Guarded(guard, self.shapes()),
                    None => Returns::Count(self.length() as u8),
                };
                Op::Call { target, arguments: self.list(), returns }
            }
            Opcode::Outcall => {
                let service = self.one_of(Service::ALL);
                Op::Outcall { service, arguments: [a, b, c][..service.arguments()].into() }
            }
            Opcode::Pick => Op::Pick { selector: a, chosen: b, otherwise: self.maybe(|_| c) },
            Opcode::Spill => Op::Spill { value: a, offset: word.checked_rem(member.scratchpad)? },
            Opcode::Store => Op::Store { guard, address, value: a },
            Opcode::Exspill => Op::Exspill { value: a, offset: word },
            Opcode::Refuse => Op::Refuse(tag),
            Opcode::Rescue => Op::Rescue(self.bits() as u64 & u64::MAX >> (64 - member.belt)),
            Opcode::Br => Op::Br { guard, target, list: self.maybe(Self::list) },
            Opcode::Retn => Op::Retn { guard, list: self.list() },
            Opcode::Inner => Op::Inner { target, list: self.list() },
            Opcode::Leave => Op::Leave { guard, target, list: self.list() },
            Opcode::Unwind => Op::Unwind { frame: a, target: b, value: c },
            Opcode::Trap => Op::Trap,
            _ => self.compute(opcode),
        })
    }

    fn value_name(&mut self) -> ValueName {
        ValueName::from_u32(self.rng.u32(..VALUE_NAMES.len() as u32 + 3))
    }

    fn note(&mut self, op: &LabelledOp) -> Note {
        let mut note = Note {
            place: self
                .maybe(|this| Place { scope: ScopeId::from_u32(this.rng.u32(..2)), line: this.rng.u32(..3) }),
            reason: self.maybe(|_| "inline \"asm\"".into()).filter(|_| *op == Op::Trap),
            ..Note::default()
        };
        if self.rng.bool() {
            note.reads = op.operands().iter().map(|_| self.value_name()).collect();
            note.drops = (0..op.result_count()).map(|_| self.value_name()).collect();
        }
        note
    }

    fn bundle(&mut self, is_last: bool) -> Bundle<Label, Note> {
        let machine_ops = &Opcode::ALL[Opcode::Rd as usize..];
        let mut taken = [SlotSet::default(); SlotKind::ALL.len()];
        let mut ops = Vec::new();
        let mut tries = self.one_of(&[0, 0, 1, 2, 30]);
        while tries > 0 || (is_last && ops.is_empty()) {
            let must_end = is_last && ops.is_empty();
            tries -= u32::from(!must_end);
            let opcodes = self.one_of(&[Opcode::ALL, machine_ops]);
            let opcode = self.one_of(opcodes);
            let Some(op) = self.op(opcode).filter(|op| op.ends_ebb() == must_end) else { continue };
            let (length, taken) = (slots_needed(&op, self.member), &mut taken[op.slot_kind() as usize]);
            let starts = self.member.gang_starts(opcode.row().unit, length).iter();
            let free: Vec<_> =
                starts.filter(|&slot| SlotSet::gang(slot, length).intersection(*taken).is_empty()).collect();
            if !free.is_empty() {
                let slot = if self.rng.bool() { free[0] } else { self.one_of(&free) };
                *taken = taken.union(SlotSet::gang(slot, length));
                ops.push(Placed { slot, note: self.note(&op), op });
            }
        }
        Bundle::new(ops)
    }

    fn ebb(&mut self, name: &str) -> Ebb {
        let length = self.one_of(&[1, 2, 5, 40]);
        Ebb {
            name: name.to_owned(),
            entry: (0..self.rng.u32(..4)).map(|_| self.maybe(Self::value_name)).collect(),
            bundles: (1..=length).map(|number| self.bundle(number == length)).collect(),
        }
    }

    fn datum(&mut self, name: &str) -> Datum {
        let size = self.rng.u32(..200);
        let most = self.one_of(&[0, 1, 127, 255]);
        let mut relocations = Vec::new();
        for offset in (0..size.saturating_sub(15)).step_by(40) {
            relocations.extend(self.maybe(|this| Relocation {
                offset,
                width: this.one_of(Width::ALL),
                target: this.label(),
                addend: this.bits() as i64,
                minus: this.maybe(Self::label),
            }));
        }
        Datum {
            name: name.to_owned(),
            section: self.one_of(Section::ALL),
            size,
            align: 1 << self.rng.u32(..6),
            bytes: (0..self.rng.u32(..=size)).map(|_| self.rng.u8(..=most)).collect(),
            relocations,
        }
    }

    pub fn program(&mut self) -> Program {
        let mut routine = |name: &str| Routine {
            name: name.to_owned(),
            ebbs: ["entry", "b1", "for.body", "two words"].iter().map(|name| self.ebb(name)).collect(),
            names: VALUE_NAMES.iter().map(|&name| name.into()).collect(),
            scopes: vec![
                Scope { function: name.into(), file: "a.c".into(), call: None },
                Scope {
                    function: "inlined<T>".into(),
                    file: "my dir/b.h".into(),
                    call: Some(Place { scope: ScopeId::from_u32(0), line: 7 }),
                },
            ],
        };
        let routines = ["main", "core::fmt", "entry"].map(&mut routine).into_iter().collect();
        let data = [".str.1", "table", "0", "table"].iter().map(|name| self.datum(name)).collect();
        Program { routines, data }
    }
}
