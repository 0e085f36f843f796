//! What makes the Mill different, end to end: vector string routines, `<mill.h>`, portals and conAsm.

mod conasm;
mod debugger;
mod engines;
mod header;
mod hostile;
mod protection;
mod regions;
mod stored;
mod strings;

use std::path::Path;

use millsim::{Compiler, Ending, Engine, Image, Member, Module, Outcome, Run, Specializer};
use millsim_tests::programs::long_tests;

/// Far more cycles than any of these tests takes.
const LIMIT: u64 = 20_000_000;

fn members() -> impl Iterator<Item = Member> {
    Member::BUILTIN.iter().map(|name| Member::builtin(name).unwrap())
}

/// The same members, as the crates behind the library know them.
fn internal_member(name: &str) -> millsim_members::Member {
    millsim_members::Member::builtin(name).unwrap()
}

/// Links a program of the folder `c`, which must compile without a warning.
fn compile(file: &str, flags: &[&str]) -> Module {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine/c").join(file);
    let compiler = Compiler::new().flags(flags).on_warning(|warning| panic!("{warning}"));
    compiler.link(&[path]).unwrap_or_else(|error| panic!("{error}"))
}

/// Asserts that the engines tell the same story, and count the same.
fn simulate(run: &Run, image: &Image, is_eager: bool) -> Outcome {
    let with = |engine| run.clone().engine(engine).simulate(image).unwrap();
    let shown = |it: &Outcome| {
        (
            it.ending.clone(),
            it.output.clone(),
            it.error.clone(),
            millsim_tests::programs::without_engine(&it.statistics),
        )
    };
    let stepped = with(Engine::Step);
    for engine in [Engine::Compiled].into_iter().chain(is_eager.then_some(Engine::Eager)) {
        assert_eq!(shown(&with(engine)), shown(&stepped), "{engine:?} on {}", image.member().name());
    }
    stepped
}

/// Runs a program on each member, and in the interpreter at each member's vector size.
fn run_everywhere(module: &Module, arguments: &[&str], check: impl Fn(&str, &Outcome)) {
    let run = Run::new("test").arguments(arguments).max_cycles(LIMIT);
    for member in members() {
        check(&format!("the interpreter as {}", member.name()), &run.interpret(module, &member).unwrap());
        let image = Specializer::new(member.clone()).check(true).image(module).unwrap();
        check(member.name(), &simulate(&run, &image, long_tests() || member.name() == "silver"));
    }
}

fn assert_prints(engine: &str, outcome: &Outcome, expected: &[u8]) {
    if let Ending::Fault(fault) | Ending::Abort(fault) = &outcome.ending {
        panic!("on {engine}: {}{fault}", String::from_utf8_lossy(&outcome.error));
    }
    assert_eq!(String::from_utf8_lossy(&outcome.output), String::from_utf8_lossy(expected), "on {engine}");
    assert_eq!(outcome.ending, Ending::Exit(0), "on {engine}");
}
