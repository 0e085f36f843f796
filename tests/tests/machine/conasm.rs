//! The built-in assembly programs, and the round trip through printed conAsm.

use millsim::{Compiler, Example, Run, Specializer};
use millsim_llvm::runtime;
use millsim_machine::Engine;
use millsim_members::{Operand, Service, Width, conasm, encoding};
use millsim_specializer::specialize;
use millsim_tests::lockstep::Lockstep;

use crate::{LIMIT, assert_prints, internal_member, members, run_everywhere, simulate};

fn examples(extension: &str) -> impl Iterator<Item = Example> {
    Example::all().filter(move |example| example.file_name().ends_with(extension))
}

/// The members that a program's second line names.
fn fits(example: Example) -> Vec<&'static str> {
    let line = example.source().lines().nth(1).unwrap();
    line.strip_prefix("// Fits: ").unwrap().trim_end_matches('.').split(", ").collect()
}

fn word(bits: u32) -> Operand {
    Operand::scalar(Width::W, bits.into())
}

/// Calls one routine of a program on each member that it fits, with `memory` as the whole heap.
/// All of them must agree.
fn call(program: &str, routine: &str, memory: &[u8], arguments: impl Fn(u64) -> Vec<Operand>) -> Call {
    let example = Example::named(program).unwrap();
    // Only `main` calls these.
    let text = format!("{}routine @printf {{ trap(); }} routine @puts {{ trap(); }}", example.source());
    let calls = fits(example).into_iter().map(internal_member).map(|member| {
        let program = conasm::assemble(&text, example.file_name(), &member).unwrap();
        let image = encoding::link(&program, &member).unwrap();
        let mut machines = Lockstep::new(&image, &member, &[Engine::Eager]);
        machines.set_max_cycles(LIMIT);
        let size = memory.len() as u64;
        let heap = machines.each(|machine| {
            let host = machine.host_mut();
            let heap =
                host.outcall(Service::Grow, &[Operand::pointer(size)], 0).unwrap().result.bits() as u64;
            for (address, &byte) in (heap..).zip(memory) {
                host.store(address, &Operand::scalar(Width::B, byte.into())).unwrap();
            }
            heap
        });
        let results = machines.call(routine, &arguments(heap)).unwrap();
        let memory = machines.each(|machine| machine.host().peek(heap, size).unwrap_or_default().to_vec());
        Call { results, instructions: machines.counters().instructions, memory }
    });
    calls.reduce(|first, next| (first == next).then_some(first).expect("the members agree")).unwrap()
}

#[derive(Debug, PartialEq)]
struct Call {
    results: Vec<Operand>,
    instructions: u64,
    memory: Vec<u8>,
}

#[test]
fn each_program_runs_on_just_the_members_that_it_names() {
    assert!(examples(".con").count() >= 5);
    for example in examples(".con") {
        for member in members() {
            let what = format!("{} with {}", member.name(), example.name());
            let fits = fits(example).contains(&member.name());
            match Compiler::new().image(&[example.name()], &Specializer::new(member)) {
                Ok(image) => {
                    assert!(fits, "{what} assembles");
                    let outcome = simulate(&Run::new(example.name()).max_cycles(LIMIT), &image, true);
                    assert_prints(&what, &outcome, example.expected_output());
                }
                Err(error) => assert!(!fits, "{what}: {error}"),
            }
        }
    }
}

#[test]
fn the_genasm_programs_run_everywhere() {
    assert!(examples(".gen").count() >= 1);
    for example in examples(".gen") {
        let module = Compiler::new().link(&[example.name()]).unwrap();
        run_everywhere(&module, &[], |engine, outcome| {
            assert_prints(engine, outcome, example.expected_output())
        });
    }
}

#[test]
fn six_dependent_ops_take_one_instruction() {
    let found = call("phases", "chain", &[0; 4], |cell| vec![word(7), Operand::pointer(cell)]);
    // The chain, the callee and the return take one each.
    assert_eq!(found, Call { results: vec![word(107)], instructions: 3, memory: vec![107, 0, 0, 0] });
}

#[test]
fn the_pipelined_loop_takes_one_instruction_an_element() {
    for count in [0, 1, 2, 7, 40] {
        let words = |factor: u32| (1..=count).flat_map(|n| (n * factor).to_le_bytes()).collect::<Vec<_>>();
        let arguments = |at| vec![Operand::pointer(at), Operand::pointer(count.into())];
        // One to enter, five turns to drain, and the return. The array is all of the readable heap.
        let expected = Call { results: vec![], instructions: 1 + u64::from(count) + 5 + 1, memory: words(3) };
        assert_eq!(call("pipeline", "triple", &words(1), arguments), expected);
    }
}

#[test]
fn strcpy_takes_three_instructions_a_vector() {
    for length in [0, 1, 7, 8, 30] {
        let string = [vec![b'm'; length], vec![0]].concat();
        let before = [&[b'-'; 40][..], &string].concat();
        let memory = [&string, &before[string.len()..]].concat();
        // Three for the first load, and the return.
        let instructions = 3 + 3 * string.len().div_ceil(8) as u64 + 1;
        let found =
            call("strcpy", "copy", &before, |at| vec![Operand::pointer(at), Operand::pointer(at + 40)]);
        assert_eq!(found, Call { results: vec![], instructions, memory });
    }
}

#[test]
fn the_first_taken_branch_wins() {
    for (n, digits) in [(0, 1), (9, 1), (10, 2), (99, 2), (100, 3), (999, 3), (1000, 4)] {
        // The switch, and the return of the case.
        let expected = Call { results: vec![word(digits)], instructions: 2, memory: vec![] };
        assert_eq!(call("switch", "digits", &[], |_| vec![word(n)]), expected);
    }
}

#[test]
fn gcd_takes_a_divisions_latency_for_each_level() {
    for (a, b, divisor, divisions) in [(5, 0, 5, 0), (12, 4, 4, 1), (1071, 462, 21, 3)] {
        // The deepest frame returns from its first instruction.
        let expected =
            Call { results: vec![word(divisor)], instructions: 12 * divisions + 1, memory: vec![] };
        assert_eq!(call("gcd", "gcd", &[], |_| vec![word(a), word(b)]), expected);
    }
}

#[test]
fn printed_programs_assemble_to_the_same_bytes() {
    for name in ["portal", "capitals", "nbody", "vm", "bare"] {
        let module = Compiler::new().link(&[name]).unwrap();
        let graph = millsim_module::file::read(&module.to_bytes()).unwrap();
        for member in members() {
            let internal = internal_member(member.name());
            let text = Specializer::new(member).conasm(&module).unwrap();
            let assembled =
                conasm::assemble(&text, name, &internal).unwrap_or_else(|error| panic!("{error}"));
            let compiled = specialize(&graph, &internal, runtime::emulation(), &Default::default()).unwrap();
            let [found, expected] =
                [assembled, compiled].map(|code| encoding::link(&code, &internal).unwrap());
            assert!(
                found.code == expected.code && found.memory == expected.memory,
                "{name} on {}",
                internal.name
            );
        }
    }
}
