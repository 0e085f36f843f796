//! The belt.

use crate::harness::{assert_faults, results};

#[test]
fn a_drop_pushes_the_rest_back_and_the_oldest_falls_off() {
    // Nine drops on a belt of eight: 9 is b0, and 2 is b7.
    let drops: String = (1..=9).map(|number| format!("con(b, {number});")).collect();
    assert_eq!(results("tin", &format!("{drops} retn(b0, b1, b7);")), "b(9) b(8) b(2)");
}

#[test]
fn reading_consumes_nothing() {
    assert_eq!(results("tin", "con(b, 5); add(b0, b0); add(b1, b0); retn(b0, b1, b2);"), "b(15) b(10) b(5)");
}

#[test]
fn a_long_loop_keeps_the_whole_belt() {
    // Each turn drops a count, a flag and a copy of the count, so at the end b1, b4 and b7 are 0, 1 and 2.
    let text = "con(w, 1000), br(loop);
                loop: sub(b0, 1); eql(b0, 0), retntr(b0, b1, b7); add(b1, 0), br(loop);";
    assert_eq!(results("tin", text), "w(0) w(2)");
}

#[test]
fn an_empty_position_is_a_nar() {
    assert_eq!(results("tin", "rd(b, 1), retn(b1);"), "d(NaR(invalid belt position))");
    assert_faults("tin", "stackf(16); store([fp], b3); retn();", "stored a NaR (invalid belt position)");
}

#[test]
fn an_empty_position_takes_the_shape_that_the_op_needs() {
    let nar = "NaR(invalid belt position)";
    assert_eq!(results("tin", "rd(h, 1), add(b5, b0), retn(b0);"), format!("h({nar})"));
    assert_eq!(results("tin", "rd(w2, 1), add(b0, b5), retn(b0);"), format!("w2({nar}, {nar})"));
    assert_eq!(results("tin", "rd(w, 1), pick(b0, b0, b5), retn(b0);"), "w(1)");
    assert_eq!(results("tin", "splat(w2, b5), retn(b0);"), format!("w2({nar}, {nar})"));
    assert_eq!(results("tin", "rd(w2, 1), inject(b0, 0, b5), retn(b0);"), format!("w2({nar}, 1)"));
    // As a `w`, the multiply takes 3 cycles, not the 4 of a `d`.
    assert_eq!(results("tin", "rd(w, 1), mul(b5, b0); nop; retn(b0);"), format!("w({nar})"));
}

#[test]
fn an_empty_position_comes_back_from_a_fill_of_any_shape() {
    let nar = "NaR(invalid belt position)";
    let spilled = "scratchf(16); spill(b5, 0); nop; nop; nop; nop;";
    assert_eq!(results("tin", &format!("{spilled} fill(w, 0), retn(b0);")), format!("w({nar})"));
    assert_eq!(results("tin", &format!("{spilled} fill(w2, 0), retn(b0);")), format!("w2({nar}, {nar})"));
    assert_eq!(results("tin", "exspill(b5, 0); exfill(d, 0); nop; nop; nop; retn(b0);"), format!("d({nar})"));
}
