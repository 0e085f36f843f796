//! The engines agree on compiled C, on odd members, and however often they hand a run to one another.

use millsim::{Compiler, Module};
use millsim_host::Ending;
use millsim_llvm::runtime;
use millsim_machine::Engine;
use millsim_members::{Image, Member, Operand, conasm, encoding};
use millsim_specializer::options::Transformation;
use millsim_specializer::{Options, specialize};
use millsim_tests::lockstep::Lockstep;
use millsim_tests::programs::long_tests;

use crate::{compile, internal_member};

/// Each changes what translated code has to do for a model.
const ODD_MEMBERS: &[&str] = &[
    "silver prediction.history=2 latency.d1=1 d1.line=16",
    "tin memory.valid_bytes=false latency.d1=5 d1.line=128",
    "gold memory.implicit_zero=false latency.d1=2 retire_stations=1",
    "copper spiller.buffer_belts=1 i1.kib=1 d1.kib=1 prediction.exits=16 memory.backless=false",
];

/// The long tests give each of these to each built-in member.
const SETTINGS: &[&str] = &[
    "prediction.history=1",
    "prediction.history=3",
    "memory.valid_bytes=false",
    "memory.implicit_zero=false",
    "latency.d1=1",
    "latency.d1=2",
    "latency.d1=5",
    "d1.line=16",
    "d1.line=128",
    "retire_stations=1",
];

/// A built-in member's name, followed by any `key=value` settings.
fn member(description: &str) -> Member {
    let mut words = description.split_whitespace();
    let base = internal_member(words.next().unwrap());
    let settings: Vec<_> = words.map(|word| word.split_once('=').unwrap()).collect();
    let member = base.with_settings(&settings).unwrap_or_else(|error| panic!("{error}"));
    Member { name: description.to_owned(), ..member }
}

fn image(module: &Module, member: &Member, options: &Options) -> Image {
    let graph = millsim_module::file::read(&module.to_bytes()).unwrap();
    encoding::link(&specialize(&graph, member, runtime::emulation(), options).unwrap(), member).unwrap()
}

/// Inlining would remove `busy`.
fn busy_image(module: &Module, member: &Member) -> Image {
    image(module, member, &Options { off: vec![Transformation::Inline], ..Options::default() })
}

#[test]
fn they_agree_on_odd_members() {
    let mut members: Vec<_> = ODD_MEMBERS.iter().copied().map(member).collect();
    if long_tests() {
        for base in Member::BUILTIN {
            members.extend(SETTINGS.iter().map(|setting| member(&format!("{base} {setting}"))));
        }
        members.extend((0..20).map(Member::random));
    }
    // The default engine steps nearly two million instructions first, which is about all of a short run on a wide member.
    let (rounds, percent) = if long_tests() { (64_000, 20) } else { (32_000, 1) };
    let module = compile("busy.c", &[]);
    let sums = members.iter().map(|member| {
        let image = busy_image(&module, member);
        let mut machines = Lockstep::new(&image, member, &[Engine::Compiled, Engine::Eager]);
        let sums = [(); 2].map(|()| machines.call("busy", &[Operand::pointer(rounds)]).unwrap());
        machines.assert_translated(Engine::Eager, 60);
        machines.assert_translated(Engine::Compiled, percent);
        sums
    });
    let sums: Vec<_> = sums.collect();
    assert!(sums.iter().all(|found| *found == sums[0]), "{sums:?}");
}

#[test]
fn stopping_and_switching_engines_changes_nothing() {
    let module = compile("busy.c", &[]);
    let (members, rounds) =
        if long_tests() { (&Member::BUILTIN[..], 400_000) } else { (&["silver"][..], 80_000) };
    let (arguments, mut rng) = ([Operand::pointer(rounds)], fastrand::Rng::with_seed(1));
    for member in members.iter().copied().map(member) {
        let image = busy_image(&module, &member);
        let mut plain = Lockstep::new(&image, &member, &[]);
        let expected = plain.call("busy", &arguments);

        let mut machines = Lockstep::new(&image, &member, &[Engine::Compiled, Engine::Eager, Engine::Eager]);
        machines.set_max_cycles(0);
        let (mut outcome, mut stops) = (machines.call("busy", &arguments), 0);
        while outcome == Err(Ending::Limit) {
            // Only the stepper runs near the limit, so some runs have to be long.
            let longest = [10, 1000, 60_000, 200_000][rng.usize(..4)];
            machines.set_max_cycles(machines.counters().cycles + rng.u64(1..longest));
            machines.switch_last([Engine::Step, Engine::Eager, Engine::Compiled][rng.usize(..3)]);
            (outcome, stops) = (machines.each(|machine| machine.resume()), stops + 1);
        }
        assert_eq!((outcome, machines.counters()), (expected, plain.counters()));
        assert!(stops > 100, "only {stops} stops");
        machines.assert_translated(Engine::Eager, 25);
    }
}

#[test]
fn a_benchmark_runs_mostly_translated_and_leaves_the_same_memory() {
    let member = member("silver");
    let image = image(&Compiler::new().link(&["queens"]).unwrap(), &member, &Options::default());
    let mut machines = Lockstep::new(&image, &member, &[Engine::Compiled, Engine::Eager]);
    for _ in 0..16 {
        assert_eq!(machines.each(|machine| machine.start()), Ending::Exit(0));
    }
    machines.assert_translated(Engine::Eager, 95);
    machines.assert_translated(Engine::Compiled, 60);
}

#[test]
fn code_that_outgrows_the_catalog_is_translated_afresh() {
    if !long_tests() {
        eprintln!("skipped: `tests/run --long` runs it");
        return;
    }
    // Each load and store leaves a few records, of which the catalog holds 400,000.
    let turn = "load(d, [dp]) %x; nop; nop; add(%x, 1) %y, store([dp], %y);".repeat(20);
    let ebbs = (0..5000).map(|number| format!("e{number}: {turn} call(@nothing); br(e{});", number + 1));
    let text = format!(
        "routine @main {{ br(e0); {} e5000: load(d, [dp]) %x; nop; retn(%x); }}
         routine @nothing {{ retn(); }} writable @count {{ d(0) }}",
        ebbs.collect::<String>()
    );
    let member = member("silver");
    let image = encoding::link(&conasm::assemble(&text, "large.con", &member).unwrap(), &member).unwrap();
    let mut machines = Lockstep::new(&image, &member, &[Engine::Eager]);
    for calls in 1..=2 {
        assert_eq!(machines.call("main", &[]), Ok(vec![Operand::pointer(calls * 20 * 5000)]));
    }
    machines.assert_translated(Engine::Eager, 90);
}
