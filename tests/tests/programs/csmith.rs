//! Csmith's random C programs print their native checksum.

use std::process::Command;

use millsim::Member;
use millsim_tests::programs::{Job, OrFail, Sources, long_tests, run_tool};
use tempfile::TempDir;

/// Seeds whose programs end at once. Some of Csmith's never end.
const SEEDS: &[u32] = &[1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12, 15, 16, 18, 19, 21];

#[test]
fn csmith_programs_print_the_native_checksum() {
    // Csmith leaves a file in its current directory.
    let folder = TempDir::new().or_fail("csmith");
    let seeds = if long_tests() { SEEDS } else { &SEEDS[..8] };
    for (turn, seed) in seeds.iter().enumerate() {
        // Any sixteen turns in a row meet each pair of a member and a level.
        let (member, level) = (Member::BUILTIN[turn % 4], (turn + turn / 4) % 4);
        let file = folder.path().join(format!("csmith-{seed}-O{level}.c"));
        let mut csmith = Command::new("csmith");
        run_tool(csmith.current_dir(&folder).args(["--seed", &seed.to_string(), "--output"]).arg(&file));
        let sources = Sources::file(file).flag("-I/usr/include/csmith").flag("-w").flag(format!("-O{level}"));
        let job = Job::new(&sources.name).eager_if(true);
        job.on_member(&sources.module(), member).assert_prints(&job.natively(&sources.reference()));
    }
}
