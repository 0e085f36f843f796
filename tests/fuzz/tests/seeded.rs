//! Each fuzzer, on the same inputs every time. `MILLSIM_FUZZ_ROUNDS` asks for more of them.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::panic::catch_unwind;
use std::{env, fs};

use fastrand::Rng;
use millsim_fuzz::{TARGETS, Target, Verdict, mutate};

fn fuzz(name: &str, rounds: u64) {
    let target = Target::named(name);
    let seeds = (target.seeds)();
    for (number, seed) in seeds.iter().enumerate() {
        assert_eq!((target.check)(seed), Verdict::Accepted, "seed {number}");
    }
    // A stack overflow or a hang cannot be caught, so the input is on disk beforehand.
    let last = format!("{}/fuzz-{name}", env!("CARGO_TARGET_TMPDIR"));
    let mut file = fs::File::create(&last).unwrap();
    let mut findings = BTreeMap::new();
    let mut verdicts = Vec::new();
    for round in 0..env::var("MILLSIM_FUZZ_ROUNDS").map_or(rounds, |text| text.parse().unwrap()) {
        let mut rng = Rng::with_seed(round);
        let input = mutate(&seeds[rng.usize(..seeds.len())], target.form, &seeds, &mut rng);
        file.rewind().and_then(|()| file.write_all(&input)).unwrap();
        file.set_len(input.len() as u64).unwrap();
        match catch_unwind(|| (target.check)(&input)) {
            Ok(verdict) => verdicts.push(verdict),
            Err(panic) => {
                let text = panic.downcast_ref::<&str>().copied();
                let text = text.or(panic.downcast_ref::<String>().map(String::as_str)).unwrap_or_default();
                let kind: String = text.chars().filter(|it| !it.is_numeric()).take(60).collect();
                findings.entry(kind).or_insert_with(|| {
                    fs::write(format!("{last}-{round}"), &input).unwrap();
                    format!("{last}-{round}")
                });
            }
        }
    }
    assert!(findings.is_empty(), "an input for each kind of panic: {findings:#?}");
    assert!(verdicts.contains(&Verdict::Accepted) && verdicts.contains(&Verdict::Refused));
}

macro_rules! fuzzers {
    ($($name:ident: $rounds:literal,)+) => {
        $(#[test]
        fn $name() {
            fuzz(stringify!($name), $rounds);
        })+

        #[test]
        fn every_target_is_tested() {
            assert_eq!(TARGETS.iter().map(|target| target.name).collect::<Vec<_>>(), [$(stringify!($name)),+]);
        }
    };
}

fuzzers! {
    llvm: 2000,
    genasm: 2000,
    conasm: 1200,
    mill: 2000,
    decoder: 2000,
    image: 500,
    member: 1000,
    debugger: 200,
    values: 2000,
}
