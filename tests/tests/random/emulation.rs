//! Every computation, at every shape, gives the same when it is emulated: None and NaR included.

use fastrand::Rng;
use millsim_host::Host;
use millsim_interpreter::Interpreter;
use millsim_members::member::Population;
use millsim_members::ops::{Computation, Signature as Rule, Unit};
use millsim_members::{Condition, Lane, Member, Nar, NarKind, Opcode, Operand, Origin, Shape, Width};
use millsim_module::{
    Block, Builder, Definition, Function, Linkage, Module, Operation, Signature, SymbolData, Terminator,
    Type, genasm, verify,
};
use millsim_specializer::emulate::missing_ops;
use millsim_tests::random::{edge_bits, random_bits};

use crate::{builtin, routines};

/// What the scheduler may assume after emulation.
pub fn check_fit(module: &Module, member: &Member) -> Result<(), String> {
    for (_, function) in module.functions() {
        let types = function.values.values().map(|value| value.ty).chain(function.results.iter().copied());
        if let Some(ty) =
            types.into_iter().find(|ty| !ty.fixed().is_some_and(|shape| member.has_shape(shape)))
        {
            return Err(format!("the type {ty} is left"));
        }
        let shape = |value: &_| function.ty(*value).shape(member.widest_operand);
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            let fits = match inst.operation {
                Operation::VectorBytes => false,
                Operation::Con(bits) => {
                    let shape = shape(&inst.results[0]);
                    let number = shape.width().signed(bits);
                    if shape.is_scalar() { i64::try_from(number).is_ok() } else { (-1..=1).contains(&number) }
                }
                Operation::Compute { opcode, condition, ref operands } => {
                    let makes_shape = Computation::from(opcode).row().signature.makes_shape();
                    let computation = Computation {
                        opcode,
                        shape: makes_shape.then(|| shape(&inst.results[0])),
                        condition,
                    };
                    member.runs(&computation, &operands.iter().map(shape).collect::<Vec<_>>())
                }
                _ => true,
            };
            if !fits {
                return Err(format!("{inst:?} is left"));
            }
        }
    }
    Ok(())
}

/// One op, as a function of its operands.
#[derive(Clone)]
struct Case {
    /// A `pick` if there is none.
    computation: Option<Computation>,
    shapes: Vec<Shape>,
    /// Stands for the second operand.
    constant: Option<u128>,
}

impl Case {
    fn module(&self) -> Module {
        let parameters = self.shapes.iter().map(|&shape| shape.into()).collect();
        let mut function = Function::new(&Signature { parameters, results: Vec::new() });
        let mut operands = function.parameters().to_vec();
        let mut code = Builder::new(&mut function, Block::ENTRY);
        if let Some(bits) = self.constant {
            operands[1] = code.con(self.shapes[1], bits);
        }
        let results = match self.computation {
            Some(Computation { opcode, shape, condition }) => {
                code.compute(opcode, condition, &operands, shape.map(Type::from))
            }
            None => {
                let pick = Operation::Pick {
                    selector: operands[0],
                    chosen: operands[1],
                    otherwise: operands.get(2).copied(),
                };
                code.push(pick, &[self.shapes[1].into()])
            }
        };
        code.terminate(Terminator::Retn(results.iter().copied().collect()));
        function.results = function.types(&results);
        let (mut module, definition) = (Module::default(), Definition::Function(Box::new(function)));
        module.symbols.push(SymbolData::new("op", Linkage::Public, definition));
        module
    }

    fn check(&self, member: &Member, rng: &mut Rng) {
        let module = self.module();
        let emulated =
            missing_ops(module.clone(), member, routines()).expect("the runtime has every routine");
        let fail = |problem: String| -> ! {
            panic!("{}\n{}\n{}\n{problem}", member.to_ron(), genasm::print(&emulated), genasm::print(&module))
        };
        verify(&emulated).unwrap_or_else(|error| fail(error.to_string()));
        check_fit(&emulated, member).unwrap_or_else(|problem| fail(problem));
        if emulated == module {
            return;
        }
        let (_, function) = emulated.functions().next().expect("the symbol keeps its number");
        let signature = function.signature();
        let [mut native, mut replaced] = [&module, &emulated].map(|module| {
            Interpreter::new(module, Host::default(), member.widest_operand).expect("the data is small")
        });
        let samples = match (self.shapes.iter().all(|shape| shape.is_scalar()), self.constant) {
            (true, None) => 250,
            (true, Some(_)) => 30,
            (false, _) => 8,
        };
        for _ in 0..samples {
            let operands = self.operands(rng);
            let expected = native.call("op", &operands).expect("a computation never faults");
            let expected = format!("{:?}", Ok::<_, ()>(cut(&expected, &signature.results)));
            let found = format!("{:?}", replaced.call("op", &cut(&operands, &signature.parameters)));
            if found != expected {
                fail(format!("on {operands:?}\n   found {found}\nexpected {expected}"));
            }
        }
    }

    fn operands(&self, rng: &mut Rng) -> Vec<Operand> {
        // One lane in so many is a NaR, or is odd: ops that scan lanes need long runs without either.
        let [nars, odds] =
            [[2, 9, 1000, 1000, 1000], [1, 1, 1, 5, 40]].map(|choices| choices[rng.usize(..5)]);
        let is_vector = self.shapes.iter().any(|shape| !shape.is_scalar());
        let mut previous = self.constant.unwrap_or(0);
        let mut lane = |width: Width| -> Lane {
            if rng.u32(..nars) == 0 {
                return Err(Nar::new(NarKind::ALL[rng.usize(..NarKind::ALL.len())], Origin(0)));
            }
            previous = match rng.u32(..8) {
                // Near another operand, or near a multiple of the constant.
                0 => previous.wrapping_add(rng.u128(..3)).wrapping_sub(1),
                1 => self
                    .constant
                    .unwrap_or(1)
                    .wrapping_mul(random_bits(rng, width))
                    .wrapping_sub(rng.u128(..2)),
                2 | 3 if is_vector => rng.u128(..8) << rng.u32(..4) | rng.u128(..2),
                _ => random_bits(rng, width),
            };
            Ok(if is_vector && rng.u32(..odds) != 0 { previous & !1 } else { previous })
        };
        self.shapes.iter().map(|&shape| Operand::from_lanes(shape, |_| lane(shape.width()))).collect()
    }
}

/// The same lanes in operands of these types, with each `q` as two `d`s where they ask for that.
fn cut(operands: &[Operand], types: &[Type]) -> Vec<Operand> {
    let mut lanes =
        operands.iter().flat_map(|operand| operand.lanes().map(|lane| (operand.shape().width(), lane)));
    let mut upper_half = None;
    let mut next = |wanted: Width| {
        upper_half.take().unwrap_or_else(|| {
            let (width, lane): (Width, Lane) = lanes.next().expect("the parts hold no more than the whole");
            upper_half = (width != wanted).then(|| lane.map(|bits| bits >> 64));
            lane
        })
    };
    types.iter().map(|ty| Operand::from_lanes(ty.shape(Shape::MAX_BYTES), |_| next(ty.width()))).collect()
}

/// The scalars, and the shapes with as many lanes as `shape`.
fn companions(shape: Shape) -> impl Iterator<Item = Shape> {
    Shape::all().filter(move |other| other.is_scalar() || other.lanes() == shape.lanes())
}

/// Every way to use `opcode` with a first operand of this shape.
fn uses(opcode: Opcode, first: Shape) -> Vec<Case> {
    let rule = Computation::from(opcode).row().signature;
    let made: Vec<Option<Shape>> =
        if rule.makes_shape() { Shape::all().map(Some).collect() } else { vec![None] };
    let operands: Vec<Vec<Shape>> = match rule {
        Rule::Inject => companions(first).map(|index| vec![first, index, first.element()]).collect(),
        _ if rule.counts() || rule == Rule::Shuffle => {
            companions(first).map(|count| vec![first, count]).collect()
        }
        _ => vec![vec![first; rule.operands()]],
    };
    let pairs = made.iter().flat_map(|&shape| operands.iter().map(move |shapes| (shape, shapes.clone())));
    let valid = pairs.filter(|(shape, shapes)| {
        Computation { opcode, shape: *shape, condition: None }.result_shapes(shapes).is_ok()
    });
    valid
        .map(|(shape, shapes)| Case {
            computation: Some(Computation { opcode, shape, condition: None }),
            shapes,
            constant: None,
        })
        .collect()
}

fn check_every_op(member: &Member) {
    let mut rng = Rng::with_seed(member.belt.into());
    let computations = Opcode::ALL.iter().filter(|opcode| opcode.row().compute.is_some());
    for (&opcode, first) in computations.flat_map(|opcode| Shape::all().map(move |shape| (opcode, shape))) {
        let plain = uses(opcode, first);
        plain.iter().for_each(|case| case.check(member, &mut rng));
        let Some(last) = plain.last().filter(|case| case.shapes.len() > 1) else { continue };
        // Vectors take conditions and constants lane by lane or part by part, so one of each will do.
        let vary = |rng: &mut Rng| rng.choice(&plain).unwrap_or(last).clone();
        let mut conditions = if opcode.takes_condition() { Condition::ALL.to_vec() } else { Vec::new() };
        rng.shuffle(&mut conditions);
        for &condition in conditions.iter().take(if first.is_scalar() { usize::MAX } else { 1 }) {
            let computation = Some(Computation { opcode, shape: None, condition: Some(condition) });
            Case { computation, ..vary(&mut rng) }.check(member, &mut rng);
        }
        let depends_on_constant = opcode.row().unit == Unit::Divide || first == Width::Q.into();
        let edges = if first.is_scalar() && depends_on_constant { edge_bits(first.width()) } else { vec![1] };
        for edge in edges {
            let bits = [edge, random_bits(&mut rng, first.width()), rng.u128(..8)];
            for bits in bits.into_iter().take(if opcode.row().unit == Unit::Divide {
                2
            } else {
                1 + 2 * usize::from(edge == 1)
            }) {
                Case { constant: Some(bits), ..vary(&mut rng) }.check(member, &mut rng);
            }
        }
    }
    for (data, operands) in Shape::all().flat_map(|data| [(data, 2), (data, 3)]) {
        for selector in companions(data) {
            let shapes = [selector, data, data][..operands].to_vec();
            Case { computation: None, shapes, constant: None }.check(member, &mut rng);
        }
    }
}

fn without_optional_units(mut member: Member) -> Member {
    let exu = &mut member.exu;
    for unit in [&mut exu.count, &mut exu.shuffle, &mut exu.divide, &mut exu.float] {
        *unit = Population::First(0);
    }
    member
}

#[test]
fn every_op_on_tin() {
    check_every_op(&builtin("tin"));
}

#[test]
fn every_op_on_silver() {
    check_every_op(&builtin("silver"));
}

#[test]
fn every_op_with_quads_and_no_optional_unit() {
    check_every_op(&without_optional_units(builtin("gold")));
}

#[test]
fn every_op_with_long_vectors_but_no_quads_and_no_room_for_gangs() {
    let mut member = Member { widest_scalar: 8, ..without_optional_units(builtin("gold")) };
    let last = Population::Listed(vec![member.exu.slots as u8 - 1]);
    (member.exu.divide, member.exu.float, member.exu.shuffle) = (last.clone(), last.clone(), last);
    check_every_op(&member);
}

fn division(opcode: Opcode, width: Width, constant: Option<u128>) -> Module {
    Case { computation: Some(opcode.into()), shapes: vec![width.into(); 2], constant }.module()
}

#[test]
fn division_of_bytes_by_constants_is_exact_for_all_operands() {
    let (tin, no_routines) = (builtin("tin"), Module::default());
    for opcode in [Opcode::Divs, Opcode::Divu, Opcode::Rems, Opcode::Remu] {
        for divisor in 1..=255 {
            let emulated =
                missing_ops(division(opcode, Width::B, Some(divisor)), &tin, &no_routines).unwrap();
            let mut interpreter = Interpreter::new(&emulated, Host::default(), 8).unwrap();
            for dividend in 0..=255 {
                let operands = [dividend, divisor].map(|bits| Operand::scalar(Width::B, bits));
                let (expected, _) =
                    Computation::from(opcode).evaluate(&operands.each_ref(), Origin(0)).unwrap();
                assert_eq!(interpreter.call("op", &operands), Ok(vec![expected]), "{opcode} {operands:?}");
            }
        }
    }
}

#[test]
fn a_missing_routine_is_named() {
    let error = missing_ops(division(Opcode::Rems, Width::H, None), &builtin("tin"), &Module::default());
    assert!(error.unwrap_err().to_string().contains("routine `__mill_rems_w`"));
}

#[test]
fn a_program_keeps_its_own_function_of_a_routines_name() {
    let mut module = division(Opcode::Divu, Width::W, None);
    module.symbols.values_mut().for_each(|symbol| symbol.name = "__mill_divu_w".to_owned());
    let emulated = missing_ops(module.clone(), &builtin("tin"), routines()).unwrap();
    verify(&emulated).unwrap();
    let mut interpreter = Interpreter::new(&emulated, Host::default(), 8).unwrap();
    let [dividend, divisor, quotient] = [91, 7, 13].map(|bits| Operand::scalar(Width::W, bits));
    assert_eq!(interpreter.call("__mill_divu_w", &[dividend, divisor]), Ok(vec![quotient]));
}
