//! Fetching the two streams.

use millsim_host::Host;
use millsim_machine::Machine;
use millsim_members::Member;
use millsim_members::encoding::Encoding;

use crate::harness::{self, call, cold, show, warm};

/// How many lines of `line` bytes the flow stream and the exu stream of `@main`'s first EBB reach into.
fn lines(member: &Member, text: &str, line: u64) -> (u64, u64) {
    let image = harness::image(member, text);
    let entry = image.routine("main").unwrap().address().unwrap();
    let instructions = Encoding::new(member).decode_ebb(&image.code, entry).unwrap().instructions;
    let top = instructions.iter().filter(|one| !one.flow.is_empty()).map(|one| one.flow.end).max().unwrap();
    let bottom =
        instructions.iter().filter(|one| !one.exu.is_empty()).map(|one| one.exu.start).min().unwrap();
    (top.div_ceil(line) - entry / line, entry.div_ceil(line) - bottom / line)
}

#[test]
fn both_streams_miss_together() {
    let text = "rd(w, 1), retn();";
    let counters = cold("gold", text);
    assert_eq!((counters.caches.i1_flow.misses, counters.caches.i1_exu.misses), (1, 1));
    assert_eq!(counters.cycles, 300 + 1);
    assert_eq!(warm("gold", text).cycles, 1);
}

#[test]
fn each_line_of_a_stream_is_fetched_once() {
    let text = format!("{} retn();", "con(w, 0x12345678), add(b0, b0);".repeat(40));
    let caches = cold("tin", &text).caches;
    assert_eq!((caches.i1_flow.misses, caches.i1_exu.misses), lines(&harness::member("tin"), &text, 16));
}

#[test]
fn a_miss_costs_the_latency_of_the_level_that_has_the_line() {
    // A flow stream twice as long as I$1 has evicted each line before it is needed again, and L2 has them all.
    // The exu stream has only no-ops, which fit.
    let member = "tin i1.kib=1";
    let text = format!("rd(w, 1); {} retn();", "con(w, 0x12345678);".repeat(400));
    let (flow, exu) = lines(&harness::member(member), &text, 16);
    assert!(flow > 128 && exu <= 64);
    let counters = warm(&format!("{member} prediction.run_ahead=0"), &text);
    assert_eq!((counters.caches.i1_flow.misses, counters.stalls.fetch), (flow, 10 * flow));
}

#[test]
fn the_bytes_are_what_runs() {
    let member = harness::member("tin");
    let mut image = harness::image(&member, "con(b, 1); retn(b0);");
    image.code = harness::image(&member, "con(b, 2); retn(b0);").code;
    assert_eq!(show(&call(&mut Machine::new(&image, &member, Host::default())).0), "b(2)");
    image.code.clear();
    assert!(show(&call(&mut Machine::new(&image, &member, Host::default())).0).contains("does not decode"));
}
