//! Small loops run at the interval that their slots and recurrences allow.

use millsim_tests::programs::{Job, Sources, checked_image, in_repository};

const SHORT: u64 = 1000;
const LONG: u64 = 2000;
/// Reading N and leaving the loop cost a few instructions more in one run than in the other.
const SLACK: u64 = 20;

/// Each loop, and its instructions an iteration on Gold and on Silver.
const BOUNDS: [(&str, [u64; 2]); 8] = [
    // One load and the branch.
    ("parity", [1, 1]),
    // Two loads, a store and the branch all need Silver's three control and load/store slots.
    ("blend", [1, 2]),
    // The loads run ahead of the exit test.
    ("seek", [1, 1]),
    ("least", [1, 1]),
    // A shift makes the predicate, and picks choose the count and the store's base.
    ("odd_ones", [1, 1]),
    // The count retires after the last store; then the add and the store share an instruction.
    ("tally", [2, 2]),
    // The load's latency.
    ("walk", [3, 3]),
    // A multiply of width d, then an add.
    ("horner", [5, 5]),
];

/// Asserts that each loop takes at most so many instructions for each unit of N.
fn hold_to(member: &str, bounds: impl IntoIterator<Item = (&'static str, u64)>) {
    let sources = Sources::file(in_repository("tests/c/loops/kernels.c"));
    let (image, native) = (checked_image("kernels", &sources.module(), member), sources.reference());
    for (name, bound) in bounds {
        let [short, long] = [SHORT, LONG].map(|n| {
            let job = Job::new("kernels").argument(name).argument(n);
            let run = job.simulate(&image);
            run.assert_prints(&job.natively(&native));
            run.statistics.instructions().expect("a member counts instructions")
        });
        let cost = long - short;
        assert!(cost <= bound * (LONG - SHORT) + SLACK, "{name} on {member}: {cost} for {}", LONG - SHORT);
    }
}

#[test]
fn loops_reach_their_bounds_on_gold() {
    hold_to("gold", BOUNDS.map(|(name, [gold, _])| (name, gold)));
}

#[test]
fn loops_reach_their_bounds_on_silver() {
    hold_to("silver", BOUNDS.map(|(name, [_, silver])| (name, silver)));
}

#[test]
fn strlen_and_strcpy_take_two_instructions_for_32_bytes_on_gold() {
    hold_to("gold", [("strlen", 2), ("strcpy", 2)]);
}
