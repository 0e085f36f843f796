//! Random modules run on the machine as they do in the interpreter.

use std::cell::Cell;

use millsim_members::{Image, Member, Program, conasm, encoding};
use millsim_module::{Module, genasm};
use millsim_specializer::options::{Goal, Transformation};
use millsim_specializer::{Options, Prepared, priority, specialize};
use millsim_tests::random::{self, Outcome};

use crate::{assert_translated, for_each_module, interpret, member, routines, seeds, simulate};

fn checked_program(module: &Module, member: &Member) -> Result<Program, String> {
    specialize(module, member, routines(), &Options { check: true, ..Options::default() })
        .map_err(|error| error.to_string())
}

fn link(program: &Program, member: &Member) -> Result<Image, String> {
    encoding::link(program, member).map_err(|error| error.to_string())
}

/// Most seeds have the defaults. The rest turn transformations off at random, and vary the other options.
fn options(seed: u64) -> Options {
    let mut rng = fastrand::Rng::with_seed(seed);
    let defaults = Options { check: true, ..Options::default() };
    if rng.u32(..4) > 0 {
        return defaults;
    }
    Options {
        off: Transformation::ALL.iter().copied().filter(|_| rng.bool()).collect(),
        goal: if rng.u32(..4) == 0 { Goal::Size } else { Goal::Speed },
        priority: priority::ALL[rng.usize(..priority::ALL.len())],
        ..defaults
    }
}

/// Runs a module on the machine, and compares it with the interpreter's outcome.
fn agrees(seed: u64, module: &Module, member: &Member, expected: &Outcome) -> Result<(), String> {
    let program =
        specialize(module, member, routines(), &options(seed)).map_err(|error| error.to_string())?;
    let image = link(&program, member)?;
    simulate(&image, member, seed).expect(expected, "specializing")
}

#[test]
fn the_machine_agrees_with_the_interpreter() {
    for_each_module(seeds(800), agrees);
    assert_translated(50);
}

#[test]
fn pipelined_loops_agree_with_the_interpreter() {
    let (tried, pipelined, own_prologues) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let check = |seed| {
        let (module, member, options) = (random::loop_module(seed), member(seed), options(seed));
        let specialized = Prepared::new(&module, &member, routines(), &options).and_then(Prepared::finish);
        let loops = specialized.map_err(|error| error.to_string())?.loops;
        tried.set(tried.get() + 1);
        let is_own = loops.iter().any(|report| report.function == "work" && report.is_its_own_prologue());
        own_prologues.set(own_prologues.get() + u32::from(is_own));
        pipelined.set(
            pipelined.get()
                + u32::from(loops.iter().any(|report| report.function == "work" && report.is_pipelined())),
        );
        agrees(seed, &module, &member, &interpret(&module, seed, member.widest_operand))
    };
    let describe = |seed| format!("{}\n{}", member(seed).to_ron(), genasm::print(&random::loop_module(seed)));
    random::for_each_seed(seeds(600), check, describe);
    assert_translated(50);
    assert!(pipelined.get() >= tried.get() / 5, "only {pipelined:?} of {tried:?} were pipelined");
    assert!(own_prologues.get() >= tried.get() / 200, "only {own_prologues:?} of {tried:?} had no prologue");
}

/// Keys of width q that no one `con` holds.
const WIDE_SWITCH: &str = "
func @run(%a: d, %b: w, %c: b) -> d {
    %wide = widenu q %a
    %key = shiftl %wide, 64
    switch %key, 0x10000000000000000: one, 0x7fffffffffffffff0000000000000000: two, default: other
one:
    retn 1
two:
    retn 2
other:
    retn %a
}";

/// The handler reads the count as it was when `catch` ran, though the next one is ready before the call.
const CAUGHT_COUNT: &str = "
func @throw(%frame: d, %target: p, %count: d) noinline {
    %is_last = eql %count, 3
    br %is_last, away, back
away:
    unwind %frame, %target, 1
back:
    retn
}

func @run(%a: d, %b: w, %c: b) -> d {
    br again(0)
again(%count: d):
    %frame = rd frame
    %target = label caught
    catch tried, caught
tried:
    %next = add %count, 1
    call @throw(%frame, %target, %count)
    br again(%next)
caught(%value: w):
    retn %count
}";

#[test]
fn cases_that_random_modules_seldom_reach() {
    for text in [WIDE_SWITCH, CAUGHT_COUNT] {
        let module = genasm::parse(text, "case.gen").unwrap_or_else(|error| panic!("{error}"));
        for seed in 0..24 {
            let member = member(seed);
            let expected = interpret(&module, seed, member.widest_operand);
            assert!(expected.ending.starts_with("returned"), "{}", expected.ending);
            assert_eq!(agrees(seed, &module, &member, &expected), Ok(()), "seed {seed}: {text}");
        }
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for_each_module(6, |_, module, member, _| {
        let [alone, together] =
            pools.each_ref().map(|pool| pool.install(|| link(&checked_program(module, member)?, member)));
        if alone? == together? { Ok(()) } else { Err("the images differ".to_owned()) }
    });
}

#[test]
fn printed_conasm_assembles_to_the_same_bytes() {
    for_each_module(30, |_, module, member, _| {
        let program = checked_program(module, member)?;
        let text = conasm::print(&program, member);
        let assembled = conasm::assemble(&text, "random.con", member).map_err(|error| error.to_string())?;
        let (found, expected) = (link(&assembled, member)?, link(&program, member)?);
        if found.code == expected.code && found.memory == expected.memory {
            Ok(())
        } else {
            Err("assembling changed the bytes".to_owned())
        }
    });
}
