//! Profiles, and figures that are restricted to a region.

use std::path::Path;

use millsim::{Compiler, Ending, FunctionProfile, Image, Member, Module, Profile, Region, Run, Specializer};
use millsim_tests::programs::without_engine;

use crate::{LIMIT, simulate};

const SOURCE: &str = include_str!("c/regions.c");

fn image(member: &str, out_of_line: &[&str]) -> Image {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine/c/regions.c");
    let module = Compiler::new().out_of_line(out_of_line.iter().copied()).link(&[path]).unwrap();
    Specializer::new(Member::builtin(member).unwrap()).image(&module).unwrap()
}

fn calls_of(name: &str) -> Region {
    Region::Function(name.into())
}

fn function<'a>(profile: &'a Profile, name: &str) -> &'a FunctionProfile {
    profile.functions().iter().find(|function| function.name() == name).expect(name)
}

fn line_of(text: &str) -> u32 {
    SOURCE.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

/// Asserts that the profile changes no figure, on any engine, and accounts for each cycle under its cause.
fn profile(run: &Run, image: &Image, is_eager: bool) -> (millsim::Outcome, Profile) {
    let (plain, (outcome, profile)) = (simulate(run, image, is_eager), run.profile(image).unwrap());
    assert_eq!(without_engine(&outcome.statistics), without_engine(&plain.statistics));
    assert_eq!(outcome.ending, plain.ending);
    assert_eq!(outcome.statistics.cycles(), Some(profile.cycles()));
    for (index, (cause, cycles)) in outcome.statistics.stalls().enumerate() {
        let charged = profile.functions().iter().map(|function| function.stalls().nth(index).unwrap().1);
        assert_eq!(charged.sum::<u64>(), cycles, "{cause}");
    }
    (outcome, profile)
}

#[test]
fn a_profile_has_every_cycle_however_the_run_ends() {
    let image = image("silver", &[]);
    for (how, status) in [("return", 0), ("exit", 3), ("fault", 134)] {
        let (outcome, profile) = profile(&Run::new("test").arguments([how]).max_cycles(LIMIT), &image, false);
        assert_eq!(outcome.ending.status(), status);
        assert_eq!(function(&profile, "__mill_start").inclusive_cycles(), profile.cycles());
    }
    for limit in [0, 1, 700, 5_003] {
        assert_eq!(profile(&Run::new("test").max_cycles(limit), &image, false).0.ending, Ending::Limit);
    }
}

#[test]
fn inlined_code_and_late_loads_are_charged_to_their_own_lines() {
    let image = image("gold", &[]);
    let (_, profile) = Run::new("test").profile(&image).unwrap();
    let refusal = Run::new("test").measure(calls_of("mix")).simulate(&image).unwrap_err().to_string();
    assert!(refusal.contains("it was inlined into"), "{refusal}");
    let mix = function(&profile, "mix");
    assert!(mix.cycles() > 1200 && mix.file().unwrap().ends_with("regions.c"), "{mix:?}");
    assert!(mix.lines().all(|(line, _)| [0, line_of("int mix")].contains(&line)), "{mix:?}");

    let walk = function(&profile, "walk");
    let waited = walk.stalls().find(|&(cause, _)| cause == "load").unwrap().1;
    let load = walk.lines().find(|&(line, _)| line == line_of("int step")).unwrap().1;
    assert!(waited > 200 && load >= waited, "{walk:?}");
}

#[test]
fn a_measured_function_costs_what_the_whole_profile_says() {
    let image = image("copper", &["fib", "mix"]);
    let run = Run::new("test").arguments(["exit"]).max_cycles(LIMIT);
    let (_, whole) = run.profile(&image).unwrap();
    for (name, visits) in [("fib", 3), ("mix", 2400), ("dive", 3), ("finish", 1)] {
        let (outcome, part) = profile(&run.clone().measure(calls_of(name)), &image, name != "finish");
        assert_eq!(outcome.statistics.visits(), Some(visits), "{name}");
        assert_eq!(part.cycles(), function(&whole, name).inclusive_cycles(), "{name}");
        assert_eq!(function(&part, name).inclusive_cycles(), part.cycles(), "{name}");
        assert_eq!(function(&part, "main").cycles(), 0, "{name}");
    }
}

#[test]
fn a_region_runs_from_a_start_to_the_next_stop() {
    let image = image("silver", &["begin", "end", "fib"]);
    let between =
        |start: &str, stop: &str| Run::new("test").measure(Region::Between(start.into(), stop.into()));
    let (whole, all) = Run::new("test").profile(&image).unwrap();
    let (inside, part) = profile(&between("begin", "end"), &image, true);
    assert_eq!(inside.statistics.visits(), Some(3));
    assert_eq!(function(&part, "fib").cycles(), function(&all, "fib").cycles());
    assert_eq!(function(&part, "end").cycles(), 0);
    assert!(part.functions().iter().all(|function| function.name() != "dive"));

    // With what comes before the first start, the two regions make up the run.
    let parts = [between("begin", "end"), between("end", "begin")];
    let parts = parts.map(|run| run.simulate(&image).unwrap().statistics.cycles().unwrap());
    let (first, _) = profile(&between("__mill_start", "begin"), &image, false);
    assert_eq!(Some(parts[0] + parts[1] + first.statistics.cycles().unwrap()), whole.statistics.cycles());

    let (cut, _) = profile(&between("begin", "end").max_cycles(6_000), &image, false);
    assert!(cut.statistics.to_string().ends_with("the run ended there"), "{}", cut.statistics);
}

/// Such visits are long enough for the marks to be taken away, and each has to put them back.
#[test]
fn long_recursive_visits_are_each_counted() {
    let text = "func @fib(%n: w) -> w noinline {
            %small = lsss %n, 2
            br %small, leaf, more
        leaf:
            retn %n
        more:
            %a = sub %n, 1
            %b = sub %n, 2
            %x = call @fib(%a)
            %y = call @fib(%b)
            %sum = add %x, %y
            retn %sum
        }
        func @main(%argc: w, %argv: p, %envp: p) -> w {
            %n = add %argc, 27
            %a = call @fib(%n)
            %b = call @fib(%n)
            %same = sub %a, %b
            retn %same
        }";
    let module = Module::from_genasm(text, "fib.gen").unwrap();
    let module = Compiler::new().link_modules(&[("fib.gen", &module)]).unwrap();
    let image = Specializer::new(Member::builtin("silver").unwrap()).image(&module).unwrap();
    let outcome = simulate(&Run::new("test").measure(calls_of("fib")), &image, false);
    assert_eq!((outcome.ending, outcome.statistics.visits()), (Ending::Exit(0), Some(2)));
    assert!(outcome.statistics.instructions() > Some(4_000_000), "{}", outcome.statistics);
}
