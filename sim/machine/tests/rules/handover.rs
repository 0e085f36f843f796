//! Hot loops in which something rare happens at last. The engines must agree on it, to the cycle.

use std::collections::BTreeSet;

use millsim_host::Ending;
use millsim_machine::Engine;
use millsim_members::Operand;
use millsim_members::space::{CODE, CONSTANTS, PORTALS, SEGMENT_BITS, Segment, Turf};

use crate::harness::{self, show};
use crate::lockstep::Lockstep;

/// Enough turns of a short loop for the compiled engine to find it worth translating.
const HOT: u64 = 400_000;
/// Enough instructions for the compiled engine to afford its first translations.
const WARM: u64 = 2_500_000;

fn pointers(words: &[u64]) -> Vec<Operand> {
    words.iter().copied().map(Operand::pointer).collect()
}

/// Calls `@main` on every engine until they are warm, and shows how one more call ended.
#[track_caller]
fn hot(member: &str, text: &str, arguments: &[u64]) -> String {
    let member = harness::member(member);
    let image = harness::image(&member, text);
    let mut machines = Lockstep::new(&image, &member, &[Engine::Compiled, Engine::Eager]);
    machines.set_max_cycles(200_000_000);
    while machines.counters().instructions < WARM {
        assert_ne!(machines.call("main", &pointers(arguments)), Err(Ending::Limit));
    }
    let last = show(&machines.call("main", &pointers(arguments)));
    println!("{last}");
    machines.assert_translated(Engine::Eager, 50);
    machines.assert_translated(Engine::Compiled, 25);
    last
}

#[track_caller]
fn assert_has(story: &str, words: &str) {
    assert!(story.contains(words), "expected `{words}`, but got {story}");
}

#[test]
fn a_store_runs_off_the_heap() {
    let text = "outcall(grow, b0) %heap, br(loop, [%heap]);
                loop(%p): add(%p, 3) %next, store([%p], %p), br(loop, [%next]);";
    assert_has(&hot("gold", text, &[3 * HOT]), "bad address");
}

#[test]
fn a_load_runs_off_the_heap_and_its_nar_is_stored() {
    let text = "stackf(16), outcall(grow, b0) %heap, br(loop, [%heap]);
                loop(%p): load(d, [%p]) %x, add(%p, 3) %next; nop; nop;
                add(%x, 1) %y, store([fp], %y), br(loop, [%next]);";
    let story = hot("gold", text, &[3 * HOT]);
    assert_has(&story, "stored a NaR (bad address");
    assert_has(&story, "made by a load");
}

#[test]
fn a_divisor_counts_down_to_zero() {
    let text = format!(
        "stackf(16), br(loop, [b0]);
         loop(%n: d): rd(d, -1) %all, divu(%all, %n) %q, sub(%n, 1) %next; {} store([fp], %q), br(loop, [%next]);",
        "nop;".repeat(20)
    );
    assert_has(&hot("silver", &text, &[HOT / 4]), "stored a NaR (divi");
}

#[test]
fn data_frames_overflow_the_stack() {
    assert_has(
        &hot("gold", "stackf(256), rd(w, 1); store([fp + 100], b0); call(@main); retn();", &[]),
        "overflow",
    );
}

/// Each frame reads its own number from the belt, the scratchpad and a product that was in flight.
const SUM: &str = "call(@sum, b0) _; retn(b0);
    --- routine @sum(%n: d) {
        scratchf(8), eql(%n, 0) %end, retntr(%end, %n);
        spill(%n, 0); sub(%n, 1) %m, mul(%n, 1) %product, call(@sum, %m) %s: d; nop; nop; nop;
        fill(d, 0) %kept, add(%s, %kept) %t; add(%t, %product) %u; sub(%u, %n) %r, retn(%r); }";

/// Whether the spiller has room to sum up to `depth`.
fn sums(machines: &mut Lockstep, depth: u64) -> bool {
    let story = show(&machines.call("main", &pointers(&[depth])));
    let overflows = story.contains("overflowed the spiller's stack");
    assert!(overflows || story == format!("d({})", depth * (depth + 1) / 2), "{depth} deep: {story}");
    !overflows
}

#[test]
fn recursion_goes_deeper_than_translated_code_has_frames() {
    let member = harness::member("silver");
    let image = harness::image(&member, SUM);
    let mut machines = Lockstep::new(&image, &member, &[Engine::Compiled, Engine::Eager]);
    while machines.counters().instructions < 2 * WARM {
        assert!(sums(&mut machines, 1000));
    }
    assert!((2040..2056).chain(4090..4100).chain([20_000]).all(|depth| sums(&mut machines, depth)));
    machines.assert_translated(Engine::Eager, 40);
    machines.assert_translated(Engine::Compiled, 20);
}

#[test]
fn recursion_goes_as_deep_as_the_spiller_allows() {
    let member = harness::member("silver spiller.stack_mib=1");
    let image = harness::image(&member, SUM);
    let mut machines = Lockstep::new(&image, &member, &[Engine::Compiled, Engine::Eager]);
    let mut deepest = 0;
    for bit in (0..16).rev() {
        deepest |= u64::from(sums(&mut machines, deepest | 1 << bit)) << bit;
    }
    assert!((8000..32_768).contains(&deepest), "{deepest}");
    assert!(sums(&mut machines, deepest) && !sums(&mut machines, deepest + 1));
    machines.assert_translated(Engine::Eager, 25);
}

#[test]
fn unwind_leaves_thousands_of_frames() {
    // Each turn goes 15 calls less deep than the last.
    let text = "scratchf(8), br(loop, [b0]);
                loop(%n): eql(%n, 0) %end, spill(%n, 0), retntr(%end, %n); nop; nop; nop;
                rd(frame) %frame, con(d, caught) %target, call(@dive, %n, %frame, %target), trap();
                caught: fill(d, 0) %n, sub(%n, 15) %next, br(loop, [%next]);
                --- routine @dive(%n, %frame, %target) {
                    stackf(16), eql(%n, 0) %end, brtr(%end, throw, [%frame, %target]);
                    sub(%n, 1) %m, store([fp], %m); call(@dive, %m, %frame, %target), trap();
                    throw(%frame, %target): rd(w, 1) %one, unwind(%frame, %target, %one); }";
    assert_eq!(hot("gold", text, &[15 * 200]), "d(0)");
}

#[test]
fn a_service_loses_its_grant() {
    // The service reads the client's word eight times for each call. The last call comes after the revocation.
    let text = "br(start, [b0]);
                start(%n): stackf(16), con(w, 7) %seven, store([fp], %seven), outcall(turf) %turf;
                con(d, @service) %entry, con(d, 4) %four, lea([fp]) %p, outcall(portal, %turf, %entry) %portal;
                grant(r, %turf, %p, %four); br(loop, [%n, %portal, %p, %turf]);
                loop(%n, %portal, %p, %turf): sub.eqlz(%n, 1) %rest %done, call(%portal, %p) %x;
                store([fp], %x), brfl(%done, loop, [%rest, %portal, %p, %turf]);
                con(d, 4) %four, revoke(%turf, %p, %four); call(%portal, %p) %denied; retn(%x, %denied);
                --- routine @service(%p) {
                    con(w, 8) %n, br(loop, [%n, %p]);
                    loop(%n, %p): load(w, [%p]) %x, sub.eqlz(%n, 1) %rest %done; store([dp], %n); nop;
                    retntr(%done, %x), br(loop, [%rest, %p]); }
                writable @global { w(5) }";
    assert_eq!(hot("gold", text, &[HOT / 20]), "w(7) w(NaR(bad address))");
}

#[test]
fn a_load_in_flight_loses_its_bytes() {
    // The last turn gives the bytes up before its load retires.
    for (take, give_up) in
        [("con(d, 32), alloca(b0) %p;", "dealloca(%p)"), ("args(32); lea([outp + 16]) %p;", "args(16)")]
    {
        let text = format!(
            "stackf(16), br(start, [b0]); start(%n): {take} br(loop, [%n, %p]);
             loop(%n, %p): load(d, [%p], 5), sub.eqlz(%n, 1) %rest %done, brtr(%done, last, [%p]);
             nop; nop; nop; br(loop, [%rest, %p]);
             last(%p): {give_up}; nop; nop; retn(b0);"
        );
        assert_eq!(hot("gold", &text, &[HOT / 4]), "d(NaR(bad address))");
    }
}

/// `@probe` has every segment in use. It reaches for its frame, and in the last turn for its argument.
/// `@main` calls it through its own argument, which `@here` or `@elsewhere` gives.
fn probe(shape: &str, stores: bool) -> String {
    let access = match stores {
        true => format!("rd({shape}, -1) %x, store([%p], %x);"),
        false => format!("load({shape}, [%p]) %x; nop; nop;"),
    };
    format!(
        "args(32), call(b0, b1) _; retn(b0);
         --- routine @probe(%wild) {{
             stackf(64), args(32), con(w, 20) %n; lea([fp]) %good; br(loop, [%n, %good, %wild]);
             loop(%n, %good, %wild): sub.eqlz(%n, 1) %rest %done, pick(%done, %wild, %good) %p;
             {access} retntr(%done, %x), br(loop, [%rest, %good, %wild]); }}
         routine @here {{ con(d, 4096), outcall(grow, b0) _; con(d, @probe), retn(b0); }}
         routine @elsewhere {{
             outcall(turf) _; outcall(turf) _; outcall(turf) %third;
             con(d, @probe) %entry, outcall(portal, %third, %entry) %portal, retn(%portal); }}
         constant @table {{ zero(64) }} fixed @pointer {{ d(@global) zero(24) }} writable @global {{ zero(64) }}"
    )
}

/// Where rights change for `@probe`.
fn edges(turf: Turf) -> Vec<u64> {
    let mut edges = vec![0, 64, CONSTANTS, CONSTANTS + 64, PORTALS, CODE];
    for turf in BTreeSet::from([Turf::FIRST, turf]) {
        for &segment in Segment::ALL {
            let sizes: &[u64] = if segment == Segment::Heap { &[0, 4096] } else { &[0, 32, 64, 96] };
            edges.extend(sizes.iter().map(|size| turf.base(segment) + size));
        }
    }
    // With fewer of their bits, these would be in the stack.
    edges.extend([2, 4, 5, 31].map(|bit| turf.base(Segment::Stack) + (1 << (SEGMENT_BITS + bit))));
    edges
}

#[test]
fn addresses_around_each_segment_are_checked() {
    let member = harness::member("gold");
    // Translated code finds a segment by the low bits of its number, which turf 3's windows share with the constants.
    for (setup, turf) in [("here", Turf::FIRST), ("elsewhere", Turf(3))] {
        for (shape, bytes, stores) in [("b", 1), ("d", 8), ("w8", 32)]
            .into_iter()
            .flat_map(|(shape, bytes)| [false, true].map(|stores| (shape, bytes, stores)))
        {
            let image = harness::image(&member, &probe(shape, stores));
            let fresh = || {
                let mut machines = Lockstep::new(&image, &member, &[Engine::Eager]);
                let target = machines.call(setup, &[]).unwrap().remove(0);
                (machines, target)
            };
            let ((mut used, target), mut refused, mut allowed) = (fresh(), 0, 0);
            let around =
                |edge: u64| BTreeSet::from([bytes, bytes - 1, 1, 0].map(|back| edge.wrapping_sub(back)));
            for address in edges(turf).into_iter().flat_map(around) {
                let arguments = [target.clone(), Operand::pointer(address)];
                let story = show(&used.call("main", &arguments));
                // A load that has once been denied is translated in another way.
                if !stores {
                    assert_eq!(show(&fresh().0.call("main", &arguments)), story, "at {address:#x}");
                }
                let is_refused = story.contains("NaR") || story.starts_with("fault");
                (refused, allowed) = (refused + u32::from(is_refused), allowed + u32::from(!is_refused));
            }
            assert!(allowed >= 8 && refused >= 20, "{shape}: {allowed} allowed, {refused} refused");
            used.assert_translated(Engine::Eager, 50);
        }
    }
}

/// Every load misses and is stored over, and every call clears a large frame, so that few instructions take long.
const SLOW: &str = "con(d, 4194304), outcall(grow, b0) %heap, rd(d, 0) %at, br(loop, [%at, %heap]);
    loop(%at, %heap): con(d, 4160) %step, con(d, 2097151) %mask, add(%at, %step) %far, load(d, [%heap + %at * 1]) %x;
    store([%heap + %at * 1 + 4], %far); and(%far, %mask) %next; call(@clear, %x); br(loop, [%next, %heap]);
    --- routine @clear { stackf(8192), scratchf(200), rd(d, -1), load(d, [b0]); nop; nop; retn(); }";

#[test]
fn slow_instructions_do_not_run_past_the_limit() {
    let mut rng = fastrand::Rng::with_seed(1);
    for settings in ["", "memory.implicit_zero=false memory.backless=false memory.valid_bytes=false"] {
        let member = harness::member(&format!("gold l2.kib=64 {settings}"));
        let image = harness::image(&member, SLOW);
        let mut machines = Lockstep::new(&image, &member, &[Engine::Eager, Engine::Compiled]);
        machines.set_max_cycles(0);
        assert_eq!(machines.call("main", &[]), Err(Ending::Limit));
        for _ in 0..40 {
            machines.set_max_cycles(machines.counters().cycles + rng.u64(1..400_000));
            machines.switch_last([Engine::Step, Engine::Eager, Engine::Compiled][rng.usize(..3)]);
            assert_eq!(machines.each(|machine| machine.resume()), Err(Ending::Limit));
        }
        machines.assert_translated(Engine::Eager, 20);
    }
}

#[test]
fn output_comes_in_order() {
    let text = "stackf(16), br(loop, [b0]);
                loop(%n): sub.eqlz(%n, 1) %rest %done, store([fp], %n), lea([fp]) %p;
                rd(d, 1) %one, outcall(write, %one, %p, %one) _; retntr(%done), br(loop, [%rest]);";
    let member = harness::member("gold");
    let image = harness::image(&member, text);
    let mut machines = Lockstep::new(&image, &member, &[Engine::Eager]);
    assert_eq!(show(&machines.call("main", &pointers(&[100]))), "");
    assert_eq!(machines.output(), (1..=100).rev().collect::<Vec<u8>>());
}
