//! Gives one target to libFuzzer. `run` builds and starts it.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use millsim_fuzz::{Target, mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| Target::named(&variable("MILLSIM_FUZZ_TARGET")));
static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| (TARGET.seeds)());

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; start this with tests/fuzz/run"))
}

fn sow() {
    let corpus = variable("MILLSIM_FUZZ_CORPUS");
    for (number, seed) in SEEDS.iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed)
            .expect("the corpus can be written");
    }
}

fuzz_target!(init: sow(), |input: &[u8]| {
    (TARGET.check)(input);
});

// libFuzzer's own changes know what the code compared with, and ours know tokens and lines.
fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    if rng.u8(..3) == 0 {
        return fuzzer_mutate(buffer, size, most);
    }
    let changed = mutate(&buffer[..size], TARGET.form, &SEEDS, &mut rng);
    let size = changed.len().min(most);
    buffer[..size].copy_from_slice(&changed[..size]);
    size
});
