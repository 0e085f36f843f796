//! Differential tests on random modules, and on every op that a member may lack.
//!
//! `MILLSIM_SEED=7` runs one seed; `MILLSIM_SEEDS=5000` or `MILLSIM_SEEDS=5000..9000` runs more of them.

mod emulation;
mod mutants;
mod passes;
mod restyled;
mod specializer;

use std::cell::Cell;

use millsim_interpreter::Interpreter;
use millsim_llvm::runtime::emulation as routines;
use millsim_machine::Engine;
use millsim_members::{Image, Member};
use millsim_module::{Module, genasm};
use millsim_tests::lockstep::Lockstep;
use millsim_tests::programs::long_tests;
use millsim_tests::random::{self, Outcome};

/// Far more steps, or cycles, than any random module takes.
const LIMIT: u64 = 50_000_000;
const LATER_CALLS: usize = 3;

/// How many seeds a costly test takes.
fn seeds(in_long_tests: u64) -> u64 {
    if long_tests() { in_long_tests } else { in_long_tests / 4 }
}

fn builtin(name: &str) -> Member {
    Member::builtin(name).expect("the member is built in")
}

/// Every other seed has a built-in member.
fn member(seed: u64) -> Member {
    match seed % 2 {
        0 => builtin(Member::BUILTIN[(seed / 2) as usize % Member::BUILTIN.len()]),
        _ => Member::random(seed),
    }
}

fn interpret(module: &Module, seed: u64, vector_bytes: u32) -> Outcome {
    random::observe(|host| {
        let mut interpreter = Interpreter::new(module, host, vector_bytes).expect("the data is small");
        interpreter.set_step_limit(LIMIT);
        interpreter.call(random::ENTRY, &random::arguments(seed))
    })
}

/// The outcome of a call on the stepper. Translated code must do the same, then and in later calls, which find
/// more of their edges translated.
fn simulate(image: &Image, member: &Member, seed: u64) -> Outcome {
    let mut machines = Lockstep::new(image, member, &[Engine::Eager]);
    machines.set_max_cycles(LIMIT);
    let arguments = random::arguments(seed);
    let outcome = Outcome::new(machines.call(random::ENTRY, &arguments), &machines.output());
    for _ in 0..LATER_CALLS {
        // Its data is as the last call left it, so any ending will do.
        let _ = machines.call(random::ENTRY, &arguments);
    }
    let (counters, (translated, all)) = (machines.counters(), TRANSLATED.get());
    assert_eq!(counters.cycles, counters.instructions + counters.stalls.total(), "every cycle has one cause");
    TRANSLATED.set((translated + machines.translated(Engine::Eager), all + counters.instructions));
    outcome
}

thread_local! {
    /// Of this test's instructions, those that ran translated, and all of them.
    static TRANSLATED: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

fn assert_translated(percent: u64) {
    let (translated, all) = TRANSLATED.take();
    println!("{translated} of {all} instructions ran translated");
    // The environment may have asked for only a few seeds.
    assert!(!cfg!(feature = "jit") || all < 100_000 || 100 * translated >= percent * all);
}

/// Checks the module and the member of each seed. `check` is given the module's outcome in the interpreter.
fn for_each_module(count: u64, check: impl Fn(u64, &Module, &Member, &Outcome) -> Result<(), String>) {
    let check = |seed| {
        let (module, member) = (random::module(seed), member(seed));
        check(seed, &module, &member, &interpret(&module, seed, member.widest_operand))
    };
    let describe = |seed| {
        let (member, module) = (member(seed).to_ron(), genasm::print(&random::module(seed)));
        format!("{member}\n{module}\n`{}` is called with {:?}", random::ENTRY, random::arguments(seed))
    };
    random::for_each_seed(count, check, describe);
}
