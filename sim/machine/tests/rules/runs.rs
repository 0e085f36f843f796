//! Starting, stopping and going on.

use millsim_host::{Ending, Host};
use millsim_machine::{Engine, Machine};
use millsim_members::{Member, Operand, Width};

use crate::harness::{self, call, show};
use crate::lockstep::Lockstep;

/// Has calls, a loop, spills, loads and results in flight.
const BUSY: &str = "stackf(32); scratchf(8); con(w, 6); call(@fib, b0) _; spill(b0, 0), inner(loop, b0);
    loop: sub(b0, 1); store([fp], b0); load(w, [fp]); nop; nop; eql(b0, 0); leavetr(b0, done); br(loop, b1);
    done: fill(w, 0), retn(b0);
    --- routine @fib(%n: w) {
        lssu(%n, 2) %small, retntr(%small, %n); sub(%n, 1) %a, call(@fib, %a) %x: w; mul(%x, 1) %copy;
        sub(%n, 2) %b, call(@fib, %b) %y; nop; add(%copy, %y) %sum, retn(%sum);
    }";

#[test]
fn stopping_at_every_instruction_changes_nothing() {
    let member = harness::member("tin");
    let image = harness::image(&member, BUSY);
    let (outcome, counters) = call(&mut Machine::new(&image, &member, Host::default()));
    assert_eq!(show(&outcome), "w(8)");

    let mut machine = Machine::new(&image, &member, Host::default());
    machine.set_max_cycles(0);
    let (mut stepped, mut stops) = (machine.call("main", &[]), 0);
    while stepped == Err(Ending::Limit) {
        machine.set_max_cycles(machine.counters().cycles + 1);
        (stepped, stops) = (machine.resume(), stops + 1);
    }
    assert_eq!((stepped, machine.counters(), stops), (outcome, counters, counters.instructions));
    assert!(show(&machine.resume()).contains("had ended"));
}

#[test]
fn an_endless_loop_stops_at_the_limit() {
    let member = harness::member("tin");
    let image = harness::image(&member, "rd(w, 1), br(entry);");
    let mut machine = Machine::new(&image, &member, Host::default());
    machine.set_max_cycles(1000);
    assert_eq!(machine.call("main", &[]), Err(Ending::Limit));
    assert_eq!((machine.counters().cycles, machine.belt().count()), (1000, 8));
}

#[test]
fn a_fault_leaves_the_machine_usable() {
    // The fault comes in another turf, with frames, a loop and a load open. The store before it lasts.
    let text = "stackf(64), con(w, 7) %x, store([dp], %x), outcall(turf) %turf;
        con(d, @fail) %entry, load(w, [dp], 20), outcall(portal, %turf, %entry) %portal, call(%portal), retn();
        --- routine @fail { stackf(16), inner(loop); loop: trap(); } writable @global { w(0) }
        routine @look { load(w, [dp]) %x, rd(turf) %turf, rd(sp) %sp; nop; retn(%x, %turf, %sp); }";
    let member = harness::member("gold");
    let image = harness::image(&member, text);
    let mut machine = Lockstep::new(&image, &member, &[Engine::Eager]);
    let stack = machine.call("look", &[]).unwrap()[2].clone();
    assert!(matches!(machine.call("main", &[]), Err(Ending::Fault(_))));
    assert_eq!(show(&machine.call("look", &[])), format!("w(7) d(0) {stack}"));
}

#[test]
fn a_call_from_outside_is_checked() {
    let member = harness::member("tin");
    let image = harness::image(&member, "sub(b0, b1), retn(b0);");
    let mut machine = Machine::new(&image, &member, Host::default());
    let word = |bits| Operand::scalar(Width::W, bits);
    assert_eq!(show(&machine.call("main", &[word(5), word(3)])), "w(2)");
    assert!(show(&machine.call("main", &vec![word(0); 9])).contains("9 arguments on a belt of 8"));
    assert!(show(&machine.call("main", &[Operand::scalar(Width::Q, 0)])).contains("which tin lacks"));
    assert!(show(&machine.call("other", &[])).contains("no function `other`"));
}

#[test]
fn a_program_starts_with_its_arguments_and_may_return_its_status() {
    let member = harness::member("tin");
    let image =
        harness::image(&member, "retn(); --- routine @__mill_start(%argc: w) { add(%argc, 3), retn(b0); }");
    assert_eq!(Machine::new(&image, &member, Host::default()).start(), Ending::Exit(3));
}

#[test]
fn a_corrupt_image_ends_in_a_result_or_a_fault() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut faults = 0;
    for name in Member::BUILTIN {
        let member = harness::member(&format!("{name} spiller.stack_mib=1"));
        let whole = harness::image(&member, BUSY);
        for round in 0..1500 {
            let mut image = whole.clone();
            for _ in 0..rng.u8(1..4) {
                image.code[rng.usize(..whole.code.len())] ^= 1 << rng.u8(..8);
            }
            // Only the stepper runs near the limit.
            let (others, limit) =
                if round % 20 == 0 { (&[Engine::Eager][..], 100_000) } else { (&[][..], 10_000) };
            let mut machine = Lockstep::new(&image, &member, others);
            machine.set_max_cycles(limit);
            faults += u32::from(matches!(machine.call("main", &[]), Err(Ending::Fault(_))));
            let counters = machine.counters();
            assert_eq!(counters.cycles, counters.instructions + counters.stalls.total());
        }
    }
    assert!(faults > 1000);
}
