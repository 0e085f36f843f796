//! The scratchpad and the extended scratchpad.

use crate::harness::{assert_faults, results, warm};

const UNDEFINED: &str = "NaR(undefined)";

#[test]
fn a_fill_sees_a_spill_from_three_instructions_on() {
    // The 2 is spilled in instruction 3, so the fills of 4 and 5 still see the 1.
    let text = "scratchf(4), con(w, 1), spill(b0, 0); nop; nop; con(w, 2), spill(b0, 0);
                fill(w, 0); fill(w, 0); fill(w, 0), retn(b2, b1, b0);";
    assert_eq!(results("gold", text), "w(1) w(1) w(2)");
}

#[test]
fn a_loops_instructions_count_for_a_spill_and_a_callees_do_not() {
    let text = "scratchf(4), con(w, 1), spill(b0, 0), inner(loop); loop: nop; leave(after); after: fill(w, 0), retn(b0);";
    assert_eq!(results("gold", text), "w(1)");
    let text = "scratchf(4), con(w, 1), spill(b0, 0); call(@slow); fill(w, 0); fill(w, 0), retn(b1, b0);
                --- routine @slow { scratchf(4), con(w, 9), spill(b0, 0); nop; nop; nop; retn(); }";
    assert_eq!(results("gold", text), format!("w({UNDEFINED}) w(1)"));
}

#[test]
fn a_fill_needs_the_shape_that_was_last_spilled() {
    let filling = |second, fill| {
        let text =
            format!("scratchf(16), con(d, 5), spill(b0, 0); rd(w, 1), {second}; nop; nop; {fill}, retn(b0);");
        results("gold", &text)
    };
    assert_eq!(filling("spill(b0, 8)", "fill(d, 0)"), "d(5)");
    assert_eq!(filling("spill(b0, 8)", "fill(w, 0)"), format!("w({UNDEFINED})"));
    assert_eq!(filling("spill(b0, 8)", "fill(w2, 0)"), format!("w2({UNDEFINED}, {UNDEFINED})"));
    assert_eq!(filling("spill(b0, 4)", "fill(d, 0)"), format!("d({UNDEFINED})"));
    assert_eq!(filling("spill(b0, 4)", "fill(w, 4)"), "w(1)");
}

#[test]
fn a_new_frame_does_not_see_an_old_ones_scratchpad() {
    let text = "call(@write), call(@read) _, retn(b0);
                --- routine @write { scratchf(4), rd(w, 1), spill(b0, 0); nop; nop; fill(w, 0), retn(); }
                routine @read { scratchf(4); fill(w, 0), retn(b0); }";
    assert_eq!(results("gold", text), format!("w({UNDEFINED})"));
}

#[test]
fn the_scratchpad_has_bounds() {
    assert_faults("tin", "scratchf(4); rd(d, 0), spill(b0, 0); retn();", "past the 4 bytes");
    assert_faults("tin", "scratchf(4); fill(w, 4); retn();", "past the 4 bytes");
    assert_faults("tin", "scratchf(129); retn();", "a scratchpad of 128");
}

#[test]
fn the_extended_scratchpad_keeps_metadata_and_always_hits() {
    let text = "rd(w2, 1) %v, rd(w, none) %none, inject(%v, 1, %none) %mixed, exspill(%mixed, 5000);
                exfill(w2, 5000), exfill(w, 0); nop; retn(b1, b0);";
    assert_eq!(results("gold", text), format!("w2(1, None) w({UNDEFINED})"));
    assert_eq!(warm("gold", text).cycles, 4);
}

#[test]
fn each_frame_has_its_own_extended_scratchpad() {
    let text = "con(w, 1), exspill(b0, 0); call(@f); exfill(w, 0); nop; retn(b0);
                --- routine @f { con(w, 2), exspill(b0, 0), retn(); }";
    assert_eq!(results("gold", text), "w(1)");
}

#[test]
fn an_exfill_holds_a_station() {
    assert_faults("gold retire_stations=1", "exfill(w, 0); exfill(w, 0); retn();", "retire stations");
}

#[test]
fn ops_that_keep_values_alive_are_counted() {
    let text = "scratchf(8), rd(w, 1), spill(b0, 0), spill(b0, 4), exspill(b0, 0);
                fill(w, 0), exfill(w, 0), rescue(b0), retn();";
    let kept = warm("gold", text).keep_alive;
    assert_eq!([kept.spill, kept.fill, kept.exspill, kept.exfill, kept.rescue], [2, 1, 1, 1, 1]);
}
