//! Translated code computes what the stepper does: every exu op and `pick`, on every shape.
//!
//! Each routine applies a few ops to its three arguments, and is called with many values on both engines.
//! `MILLSIM_SEEDS=N` makes N rounds, each with other values and another sample of the ops' variants.

use fastrand::Rng;
use millsim_host::Host;
use millsim_machine::{Engine, Machine};
use millsim_members::ops::{Computation, Condition, Signature, Unit};
use millsim_members::{Member, Nar, NarKind, Opcode, Operand, Origin, Shape, Width};

use crate::harness::{image, member, show};

const OPS_PER_ROUTINE: usize = 4;
const CALLS_WITH_VALUES: usize = 24;
const CALLS_WITH_NARS: usize = 4;
const NAMES: [&str; 3] = ["%a", "%b", "%c"];

/// An op's text, the shapes that it drops, and more instructions than it takes.
struct Op {
    text: String,
    results: Vec<Shape>,
    wait: usize,
}

struct Trial {
    member: Member,
    rng: Rng,
}

fn trials() -> impl Iterator<Item = Trial> {
    let rounds = std::env::var("MILLSIM_SEEDS").map_or(1, |rounds| rounds.parse().unwrap());
    (0..rounds).map(|seed| Trial { member: member("gold widest_operand=64"), rng: Rng::with_seed(seed) })
}

fn computations() -> impl Iterator<Item = Computation> {
    Opcode::ALL.iter().filter(|opcode| opcode.row().compute.is_some()).map(|&opcode| opcode.into())
}

/// The computation on the operands, if it takes them.
fn op(computation: Computation, shapes: &[Shape], operands: &[&str]) -> Option<Op> {
    let (count, unit) = (computation.row().signature.operands(), computation.opcode.row().unit);
    let results = computation.result_shapes(&shapes[..count]).ok()?.to_vec();
    (unit != Unit::Divide || shapes[0].width() < Width::Q).then_some(())?;
    let condition = computation.condition.map(|condition| format!(".{condition}")).unwrap_or_default();
    let made = computation.shape.map(|shape| format!("{shape}, ")).unwrap_or_default();
    let text = format!("{}{condition}({made}{})", computation.opcode, operands[..count].join(", "));
    Some(Op { text, results, wait: if matches!(unit, Unit::Divide | Unit::Float) { 20 } else { 6 } })
}

impl Trial {
    fn choose<T>(&mut self, items: impl IntoIterator<Item = T>) -> T {
        let mut items: Vec<T> = items.into_iter().collect();
        items.swap_remove(self.rng.usize(..items.len()))
    }

    fn scalar_shape(&mut self) -> Shape {
        self.choose(Width::ALL.iter().copied()).into()
    }

    fn as_many_lanes(&mut self, shape: Shape) -> Shape {
        self.choose(Shape::all().filter(|other| other.lanes() == shape.lanes()))
    }

    fn float(&mut self, width: Width) -> u128 {
        let edges = [0.0, 0.5, 1.0, 1.5, 2.5, f64::INFINITY, f64::NAN, 1e-40, 1e-310, 3e38, 1e308];
        let magnitude = match self.rng.u8(..3) {
            0 => self.choose(edges),
            1 => {
                2f64.powi(self.choose([23, 24, 31, 32, 52, 53, 63, 64]))
                    - self.choose([0.0, 0.5, 1.0, 1024.0])
            }
            _ => self.rng.f64() * 1000.0,
        };
        let value = if self.rng.bool() { magnitude } else { -magnitude };
        if width == Width::W { (value as f32).to_bits().into() } else { value.to_bits().into() }
    }

    fn lane(&mut self, width: Width) -> u128 {
        let bits = match self.rng.u8(..8) {
            0 => self.choose([0, 1, u128::MAX, width.sign_bit(), width.sign_bit() - 1]),
            1 => self.rng.u32(..=width.bits()).into(),
            2 => (1u128 << self.rng.u32(..width.bits())).wrapping_add_signed(self.rng.i128(-1..=1)),
            3 => (self.rng.u128(..) >> self.rng.u32(128 - width.bits()..128)).wrapping_neg(),
            4 => self.rng.u128(..) >> self.rng.u32(128 - width.bits()..128),
            5 | 6 if matches!(width, Width::W | Width::D) => self.float(width),
            _ => self.rng.u128(..),
        };
        bits & width.mask()
    }

    /// Some have only lanes that are valid indices, or that seldom overflow, or that are mostly false or true.
    fn value(&mut self, shape: Shape, indexed: Shape) -> Operand {
        let (kind, rare) = (self.rng.u8(..10), self.rng.u32(..=shape.lanes()));
        Operand::from_lanes(shape, |index| {
            Ok(match kind {
                0 | 1 => self.rng.u32(..indexed.lanes()).into(),
                2 => self.rng.u128(1..8),
                3 => self.lane(shape.width()) & !1 | u128::from(index == rare),
                4 => self.lane(shape.width()) & !1 | u128::from(index != rare),
                _ => self.lane(shape.width()),
            })
        })
    }

    fn with_nars(&mut self, value: &Operand) -> Operand {
        let nar = Nar::new(self.choose([NarKind::None, NarKind::Overflow]), Origin(0));
        let sure = self.rng.u32(..value.shape().lanes());
        let lane = |index| if index == sure || self.rng.u8(..4) == 0 { Err(nar) } else { value.lane(index) };
        Operand::from_lanes(value.shape(), lane)
    }

    /// An instruction that drops a constant in place of an argument.
    fn constant(&mut self, shape: Shape, name: &str) -> String {
        let lane = self.value(shape.element(), Shape::new(Width::B, 4).unwrap()).bits() as u32;
        match self.rng.u8(..8) {
            0 => format!("rd({shape}, none) {name};"),
            1..=3 => format!("rd({shape}, {}) {name};", self.choose([0, 1, -1])),
            _ if shape.is_scalar() => format!("con({shape}, {lane}) {name};"),
            _ => format!("con({}, {lane}) %lane; splat({shape}, %lane) {name};", shape.element()),
        }
    }

    /// The computations that take operands of these shapes. One that makes a shape is given each that it can.
    fn ops(&self, shapes: [Shape; 3], wanted: impl Fn(Signature) -> bool) -> Vec<Op> {
        let mut ops = Vec::new();
        for computation in computations().filter(|computation| wanted(computation.row().signature)) {
            let made = Shape::all().map(Some).chain([None]);
            ops.extend(made.filter_map(|shape| op(Computation { shape, ..computation }, &shapes, &NAMES)));
        }
        ops
    }

    fn sample(&mut self, mut ops: Vec<Op>, count: usize) -> Vec<Op> {
        self.rng.shuffle(&mut ops);
        ops.truncate(count);
        ops
    }

    fn check(&mut self, shapes: [Shape; 3], prologue: &str, ops: &[Op]) {
        let routines: Vec<String> =
            ops.chunks(OPS_PER_ROUTINE).map(|ops| routine(shapes, prologue, ops)).collect();
        let named = routines.iter().enumerate().map(|(number, text)| format!("routine @r{number}{text}\n"));
        let named: String = named.collect();
        let image =
            image(&self.member, &format!("retn(); --- routine @grow {{ stackf(64); retn(); }} {named}"));
        let mut machines = [Engine::Step, Engine::Eager].map(|engine| {
            let mut machine = Machine::new(&image, &self.member, Host::default());
            machine.set_engine(engine);
            // Only the stepper makes a stack grow past what it has held before.
            machine.call("grow", &[]).unwrap();
            machine
        });
        for (number, text) in routines.iter().enumerate() {
            // Each choice of arguments with NaRs takes a translation, so a routine gets only one, or none.
            let spoiled = self.rng.u8(1..8);
            let calls = CALLS_WITH_VALUES + if self.rng.u8(..3) == 0 { CALLS_WITH_NARS } else { 0 };
            for call in 0..calls {
                let mut arguments = shapes.map(|shape| self.value(shape, shapes[0]));
                if shapes[0] == shapes[1] && self.rng.u8(..6) == 0 {
                    arguments[1] = arguments[0].clone();
                }
                for index in (0..3).filter(|index| call >= CALLS_WITH_VALUES && spoiled >> index & 1 == 1) {
                    arguments[index] = self.with_nars(&arguments[index]);
                }
                compare(&mut machines, &format!("r{number}"), text, &arguments);
            }
        }
    }
}

fn routine(shapes: [Shape; 3], prologue: &str, ops: &[Op]) -> String {
    let (mut body, mut afterwards, mut names) = (String::new(), String::new(), Vec::new());
    for op in ops {
        let first = names.len();
        names.extend((first..first + op.results.len()).map(|number| format!("%r{number}")));
        body += &format!("{} {};\n", op.text, names[first..].join(" "));
        // Bits past the end of a short vector would not show in the vector itself.
        if !op.results[0].is_scalar() && op.results[0].bytes() < 16 {
            afterwards += &format!("any(%r{first}) %any{first};");
            names.push(format!("%any{first}"));
        }
    }
    let ([a, b, c], wait) = (shapes, "nop;".repeat(ops.iter().map(|op| op.wait).max().unwrap()));
    let names = names.join(", ");
    format!("(%a: {a}, %b: {b}, %c: {c}) {{ {prologue}\n{body}{wait}{afterwards} nop; retn({names}); }}")
}

fn compare([stepper, eager]: &mut [Machine; 2], name: &str, text: &str, arguments: &[Operand]) {
    let stepped = |machine: &Machine| machine.counters().instructions - machine.translated_instructions();
    let stepped_before = stepped(eager);
    let (expected, found) = (stepper.call(name, arguments), eager.call(name, arguments));
    let story = || {
        let arguments = show(&Ok(arguments.to_vec()));
        format!("{text}\narguments  {arguments}\nstepped    {}\ntranslated {}", show(&expected), show(&found))
    };
    match (&expected, &found) {
        (Ok(expected), Ok(found)) => assert!(expected == found, "the results differ: {}", story()),
        _ => assert!(show(&expected) == show(&found), "the endings differ: {}", story()),
    }
    assert_eq!(stepper.counters(), eager.counters(), "{}", story());
    let has_nar = |operands: &[Operand]| operands.iter().any(|operand| operand.nar().is_some());
    if !has_nar(arguments) && !has_nar(expected.as_ref().unwrap_or_else(|_| panic!("{}", story()))) {
        assert_eq!(stepped(eager), stepped_before, "an instruction was not translated: {}", story());
    }
}

#[test]
fn ops_on_operands_of_one_shape() {
    for mut trial in trials() {
        for shape in Shape::all() {
            let ops = trial.ops([shape; 3], |signature| signature != Signature::Remaining);
            trial.check([shape; 3], "", &ops);
        }
    }
}

#[test]
fn counts_and_indices_of_any_width() {
    for mut trial in trials() {
        for shape in Shape::all() {
            let shapes = [shape, trial.scalar_shape(), shape.element()];
            let ops = trial.ops(shapes, Signature::counts);
            trial.check(shapes, "", &ops);
            let shapes = [shape, trial.as_many_lanes(shape), shape];
            let ops = trial.ops(shapes, Signature::counts);
            let ops = trial.sample(ops, OPS_PER_ROUTINE);
            trial.check(shapes, "", &ops);
        }
        for &width in Width::ALL {
            let ops = trial.ops([width.into(); 3], |signature| signature == Signature::Remaining);
            trial.check([width.into(); 3], "", &ops);
        }
    }
}

#[test]
fn ganged_conditions() {
    for mut trial in trials() {
        let shapes: Vec<Shape> = Shape::all().collect();
        let mut ops: Vec<Vec<Op>> = shapes.iter().map(|_| Vec::new()).collect();
        for computation in computations().filter(|computation| computation.opcode.takes_condition()) {
            for &condition in Condition::ALL {
                let ganged = Computation { condition: Some(condition), ..computation };
                let is_exact = matches!(condition, Condition::Carry | Condition::Overflow);
                let is_common =
                    matches!(computation.opcode, Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shiftl);
                let sample =
                    [trial.rng.usize(..Width::ALL.len()), trial.rng.usize(Width::ALL.len()..shapes.len())];
                for index in (0..shapes.len()).filter(|index| is_exact && is_common || sample.contains(index))
                {
                    ops[index].extend(op(ganged, &[shapes[index]; 2], &NAMES));
                }
            }
        }
        shapes.iter().zip(ops).for_each(|(&shape, ops)| trial.check([shape; 3], "", &ops));
    }
}

#[test]
fn immediates() {
    for mut trial in trials() {
        for shape in Shape::all() {
            let mut ops = Vec::new();
            for computation in computations().filter(|computation| computation.opcode.takes_immediate()) {
                let shapes = [shape, computation.immediate_shape(shape), shape.element()];
                let any = trial.rng.u32(..trial.member.belt);
                let immediate = trial.choose([0, 1, any % shape.lanes(), any, any]).to_string();
                if computation.row().signature.counts() || shape.is_scalar() || trial.rng.u8(..4) == 0 {
                    ops.extend(op(computation, &shapes, &["%a", &immediate, "%c"]));
                }
            }
            trial.check([shape, shape, shape.element()], "", &ops);
        }
    }
}

#[test]
fn constants_and_loaded_operands() {
    for mut trial in trials() {
        for shape in Shape::all() {
            let loaded = format!("stackf(64); store([fp], %a); load({shape}, [fp]) %a; nop; nop; nop;");
            let constants = ["%a", "%b", "%b", "%b"].map(|name| trial.constant(shape, name));
            for prologue in constants.iter().chain([&loaded]) {
                let ops = trial.ops([shape; 3], |signature| signature != Signature::Remaining);
                let ops = trial.sample(ops, OPS_PER_ROUTINE * if shape.is_scalar() { 4 } else { 1 });
                trial.check([shape; 3], prologue, &ops);
            }
        }
    }
}

#[test]
fn picks_and_shuffles_with_any_selector() {
    for mut trial in trials() {
        for shape in Shape::all() {
            let fitting = Shape::all().filter(|selector| selector.lanes() == shape.lanes());
            for selector in fitting.chain([trial.scalar_shape()]) {
                let picks = ["pick(%b, %a, %c)", "pick(%b, %a)", "pick(%b, %none, %a)", "pick(%b, %none)"];
                let mut ops =
                    Vec::from(picks.map(|text| Op { text: text.into(), results: vec![shape], wait: 1 }));
                ops.extend(op(Opcode::Shuffle.into(), &[shape, selector], &NAMES));
                trial.check([shape, selector, shape], &format!("rd({shape}, none) %none;"), &ops);
            }
        }
    }
}
