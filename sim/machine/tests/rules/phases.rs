//! Phases, latencies, drop order and gangs.

use millsim_machine::Slots;

use crate::harness::{results, warm};

#[test]
fn six_dependent_ops_fit_one_instruction() {
    // 4 + 1 is 5, the callee doubles it, the pick takes the double as 5 is odd, and the store and branch use that.
    let text = "stackf(16), con(w, 4), add(b0, 1), call(@twice, b0) _, pick(b1, b0, b2), store([fp], b0), br(next, b0);
                next: load(w, [fp]); nop; retn(b0, b1);
                --- routine @twice { add(b0, b0), retn(b0); }";
    assert_eq!(results("gold", text), "w(10) w(10)");
    assert_eq!(warm("gold", text).instructions, 1 + 1 + 3);
}

#[test]
fn readers_drop_before_constants_each_in_slot_order() {
    let text = "con(b, 3), con(b, 4), rd(b, 0), rd(b, 1), retn(b0, b1, b2, b3);";
    assert_eq!(results("gold", text), "b(4) b(3) b(1) b(0)");
}

#[test]
fn ops_of_one_phase_do_not_see_each_other() {
    assert_eq!(results("gold", "con(w, 10), add(b0, 1), add(b0, 2), retn(b0, b1);"), "w(12) w(11)");
    // Both picks choose between b0 and b1 as the reader phase left them.
    assert_eq!(
        results("gold", "rd(w, 0), rd(w, 1), pick(b1, b0, b1), pick(b0, b0, b1), retn(b0, b1);"),
        "w(1) w(0)"
    );
}

#[test]
fn a_later_call_sees_an_earlier_one() {
    let text = "con(w, 3), call(@twice, b0) _, call(@twice, b0) _, retn(b0, b1);
                --- routine @twice { add(b0, b0), retn(b0); }";
    assert_eq!(results("gold", text), "w(12) w(6)");
}

#[test]
fn latency_is_exposed() {
    // A `w` multiply in instruction 0 drops in instruction 0 + 3 - 1. A `d` takes one more.
    assert_eq!(results("tin", "con(w, 5), mul(b0, b0); retn(b0);"), "w(5)");
    assert_eq!(results("tin", "con(w, 5), mul(b0, b0); nop; retn(b0);"), "w(25)");
    assert_eq!(results("tin", "con(d, 5), mul(b0, b0); nop; retn(b0);"), "d(5)");
    assert_eq!(results("tin", "con(d, 5), mul(b0, b0); nop; nop; retn(b0);"), "d(25)");
    // It drops at the end of the op phase, so an op of that phase still reads the 5.
    assert_eq!(results("tin", "con(w, 5), mul(b0, b0); nop; add(b0, 1), retn(b0, b1);"), "w(25) w(6)");
}

#[test]
fn a_unit_takes_a_new_op_each_cycle() {
    let text = "con(w, 5), mul(b0, 2); mul(b0, 3); mul(b0, 4); nop; retn(b0, b1, b2);";
    assert_eq!(results("tin", text), "w(20) w(15) w(10)");
    assert_eq!(warm("tin", text).cycles, 5);
}

#[test]
fn the_longest_latency_lands_at_b0() {
    // All are due in instruction 3: a load of delay 4, a multiply (3), a saturating add (2) and an add (1).
    let text = "con(d, @nine), con(w, 5), load(w, [b1], 4); mul(b0, 2); addus(b0, 2); add(b0, 1), retn(b0, b1, b2, b3);
                --- constant @nine { w(9) }";
    assert_eq!(results("gold", text), "w(9) w(10) w(7) w(6)");
}

#[test]
fn ties_drop_exu_before_flow_and_by_slot() {
    let text = "con(d, @nine), con(w, 5), load(w, [b1], 3), mul(b0, 3) slot 1, mul(b0, 2) slot 0; nop; retn(b0, b1, b2);
                --- constant @nine { w(9) }";
    assert_eq!(results("gold", text), "w(9) w(15) w(10)");
    // A `pickup` ties with a `lea` and an add, between them if its slot is lower than the `lea`'s.
    let text = "con(d, @nine), con(d, 100), load(w, [b1], tag 0);
                lea([b0 + 2]) slot 3, pickup(tag 0) slot 2, add(b0, 1); retn(b0, b1, b2);
                --- constant @nine { w(9) }";
    assert_eq!(results("gold", text), "d(102) w(9) d(101)");
}

#[test]
fn a_callee_takes_no_time_in_its_callers_latencies() {
    let callee = "--- routine @slow { nop; nop; nop; nop; retn(); }";
    assert_eq!(results("tin", &format!("con(w, 5), mul(b0, b0); call(@slow); retn(b0); {callee}")), "w(25)");
    assert_eq!(results("gold", &format!("con(w, 5), mul(b0, b0); call(@slow), retn(b0); {callee}")), "w(5)");
}

#[test]
fn results_in_flight_survive_a_branch_but_not_a_return() {
    // The list makes the belt (7), and the product drops on that.
    let text = "con(w, 7), con(w, 5), mul(b0, b0), br(next, b1); next: nop; retn(b0, b1);";
    assert_eq!(results("gold", text), "w(25) w(7)");
    let text = "call(@f) _; nop; nop; retn(b0); --- routine @f { con(w, 5), mul(b0, b0), retn(b0); }";
    assert_eq!(results("gold", text), "w(5)");
}

#[test]
fn pick_ignores_what_it_does_not_choose() {
    let text = "rd(w, 1) %yes, rd(w, 0) %no, nar(%no, 6) %nar,
                pick(%yes, %yes, %nar) %a, pick(%no, %yes) %b, pick(%nar, %yes, %no) %c, retn(%a, %b, %c);";
    assert_eq!(results("gold", text), "w(1) w(None) w(NaR(user))");
}

#[test]
fn a_condition_drops_after_its_neighbour_with_the_same_latency() {
    assert_eq!(results("tin", "rd(b, -1), add.carry(b0, 3), retn(b0, b1);"), "b(1) b(2)");
    // 100 x 2 does not fit a signed byte.
    assert_eq!(results("tin", "con(b, 100), mul.overflow(b0, 2); nop; retn(b0, b1);"), "b(1) b(200)");
}

#[test]
fn a_gang_is_one_op_and_a_no_op_is_none() {
    // The `con` takes two slots, and so does the add with its condition.
    let counters = warm("tin", "con(d, 0x123456789abcdef), add.carry(b0, b0); nop; retn();");
    assert_eq!((counters.instructions, counters.ops), (3, 3));
    assert_eq!(counters.filled_slots, Slots { exu: 2, flow: 3, ..Slots::default() });
}

#[test]
fn each_op_fills_a_slot_of_its_own_kind() {
    let text =
        "scratchf(16); rd(b, 1) %a, rd(b, 0) %b, add(%a, %b) %c, pick(%a, %b, %c) %d, spill(%d, 0); retn();";
    assert_eq!(warm("gold", text).filled_slots, Slots { reader: 2, exu: 1, pick: 1, writer: 1, flow: 2 });
}

#[test]
fn the_cycle_register_counts_stalls() {
    // The first instruction issues after a fetch from DRAM of 300 cycles.
    assert_eq!(results("gold", "rd(cycle); rd(cycle), retn(b1, b0);"), "d(301) d(302)");
}

#[test]
fn a_new_frame_register_shows_from_the_writer_phase() {
    // The `lea` sees no data frame yet, but the store does.
    let text =
        "stackf(16), lea([fp]) %old, con(w, 7) %x, store([fp], %x); load(w, [fp]) %y; nop; retn(%old, %y);";
    assert_eq!(results("gold", text), "d(0) w(7)");
}
