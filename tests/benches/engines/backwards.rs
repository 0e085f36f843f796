//! The debugger, a billion cycles into a Lua run with a large heap.

use std::path::Path;
use std::time::Instant;

use millsim::{Run, internal};
use millsim_debugger::{Session, Sources, Subject};
use millsim_host::{Capture, Options, Streams};
use millsim_members::space::{Segment, Turf};
use millsim_tests::programs::{OrFail, peak_kib};

use crate::simulation;

/// The first argument of a process that is to do this.
pub const FLAG: &str = "--backwards";

const SCRIPT: &str = include_str!("heap.lua");
const CYCLES: u64 = 1_000_000_000;
const MOVES: [(&str, usize); 5] = [
    ("reverse-stepi", 3000),
    ("reverse-phase", 300),
    ("reverse-step", 300),
    ("goto -100000", 30),
    ("reverse-next", 30),
];

pub fn main(module: &Path) {
    let lua = simulation::image(module);
    let (image, member) = internal::image(&lua);
    let streams = Streams::Captured(Capture::with_input(SCRIPT));
    let options = Options { arguments: vec![b"lua".into()], streams, ..Options::default() };
    let sources = Sources::new(|file| std::fs::read(file).ok());
    let mut session =
        Session::new(Subject { image, member, options, engine: Default::default(), sources }).or_fail("Lua");
    let mut time = |line: &str| {
        let start = Instant::now();
        session.execute(line).or_fail(line);
        start.elapsed().as_secs_f64()
    };
    let there = time(&format!("goto {CYCLES}"));
    println!("\nThe debugger, {CYCLES} cycles into Lua\n");
    println!(
        "| Move          | Times | Median ms | Longest ms |\n|---------------|------:|----------:|-----------:|"
    );
    for (line, count) in MOVES {
        let mut seconds: Vec<f64> = (0..count).map(|_| time(line)).collect();
        seconds.sort_by(f64::total_cmp);
        println!(
            "| {line:13} | {count:5} | {:9.1} | {:10.1} |",
            seconds[count / 2] * 1e3,
            seconds[count - 1] * 1e3
        );
    }
    let heap = session.host().segment_end(Turf::FIRST, Segment::Heap) - Turf::FIRST.base(Segment::Heap);
    assert!(heap >= 50 << 20, "the script has filled only {heap} bytes");
    let peak = peak_kib().map_or("?".into(), |kib| (kib >> 10).to_string());
    println!(
        "\nThe heap has {} MiB, and the snapshots {}. The peak is {peak} MiB.",
        heap >> 20,
        session.snapshot_bytes() >> 20
    );
    drop(session);
    let start = Instant::now();
    Run::new("lua").input(SCRIPT).max_cycles(CYCLES).simulate(&lua).or_fail("Lua");
    println!(
        "Getting there took {there:.1} s, {:.2} times as long as a plain run.",
        there / start.elapsed().as_secs_f64()
    );
}
