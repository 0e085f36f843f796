//! Benches, their results and the lower bound. Nothing here needs clang.

mod baseline;
mod bound;
#[cfg(unix)]
mod browser;
mod report;
mod results;
mod suites;

use std::path::{Path, PathBuf};

use millsim::{Compiler, Member, Specializer};
use millsim_lab::Bench;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn bench_on(members: &[&str]) -> Bench {
    let specializers = members.iter().map(|name| Specializer::new(Member::builtin(name).unwrap())).collect();
    Bench {
        compiler: Compiler::new(),
        specializers,
        recompile: false,
        max_cycles: Some(100_000_000),
        region: None,
    }
}
