//! The spiller.

use crate::harness::{assert_faults, cold, results, warm};

/// A buffer of 1 x 8 x 8 = 64 bytes, which moves 8 bytes a cycle, drains to 48 and refills to 16.
const SMALL: &str = "copper spiller.buffer_belts=1";

#[test]
fn a_call_saves_its_link_belt_scratchpad_and_what_is_in_flight() {
    // 32 for the link; 8, 8 and 32 on the belt; 8 for the product; 16 for the load; 20 of scratchpad.
    let text =
        "scratchf(20), rd(b, 1) %b, rd(d, 1) %d, rd(w8, 1), mul(%b, %b), load(w, [%d]), call(@f), retn();
                --- routine @f { retn(); }";
    assert_eq!(cold("gold", text).spiller.saved_bytes, 32 + 48 + 8 + 16 + 20);
    // A loop leaves the scratchpad where it is.
    assert_eq!(
        cold("gold", "scratchf(20), rd(b, 1), inner(loop); loop: retn();").spiller.saved_bytes,
        32 + 8
    );
}

#[test]
fn calls_that_fit_the_buffer_are_free() {
    // 64 bytes are under three quarters of 128, so nothing moves.
    let text = "call(@f); retn(); --- routine @f { call(@g); retn(); } routine @g { retn(); }";
    assert_eq!(warm("copper spiller.buffer_belts=2", text).cycles, 5);
}

#[test]
fn a_burst_of_calls_or_of_returns_stalls() {
    // Calls, of 32 bytes each and a cycle apart: 32, 64; a cycle drains it to 56, so the third makes 88 and
    // waits (88 - 64) / 8 = 3 cycles. A cycle drains it to 56 again. Returns: 24 are left after the first,
    // and that is not below 16, so the second lacks 8 and waits 1. A cycle refills 8, so the third lacks 24
    // and waits 3.
    let text = "call(@f); retn();
                --- routine @f { call(@g); retn(); } routine @g { call(@h); retn(); } routine @h { retn(); }";
    let counters = warm(SMALL, text);
    assert_eq!(counters.stalls.spiller, 3 + 1 + 3);
    // 8 + 24 + 8 bytes went out, and all came back.
    assert_eq!((counters.spiller.memory.written_bytes, counters.spiller.memory.read_bytes), (40, 40));
    // At 32 bytes a cycle: the drain reaches 48, so the third call waits 1 and leaves 48; the first return
    // leaves 16, the second waits 1 and leaves 16, and the third waits 1.
    assert_eq!(warm(&format!("{SMALL} spiller.operands_per_cycle=4"), text).stalls.spiller, 3);
}

#[test]
fn the_stack_has_a_limit() {
    // 1 MiB holds 32,768 links of 32 bytes.
    let story = results("tin spiller.stack_mib=1", "call(@main); retn();");
    assert!(story.contains("overflowed the spiller's stack") && story.contains("32,768 times"), "{story}");
    assert_faults("tin spiller.stack_mib=1", "inner(entry);", "overflowed the spiller's stack");
    assert_faults("gold", "rd(w, 0), exspill(b0, 2000000000), retn();", "overflowed the spiller's stack");
}

#[test]
fn deep_recursion_gets_its_belts_back() {
    // The sum of 1 to 5,000, with each frame's own number read after its call.
    let text = "con(w, 5000); call(@sum, b0) _; retn(b0);
                --- routine @sum(%n: w) { eql(%n, 0) %end, retntr(%end, %n); sub(%n, 1) %m, call(@sum, %m) %s;
                                          add(%s, %n) %r, retn(%r); }";
    assert_eq!(results("tin", text), format!("w({})", 5000 * 5001 / 2));
}
