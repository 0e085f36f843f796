//! Branches, calls, windows, loops and unwinding.

use crate::harness::{assert_faults, cold, results, warm};

const INVALID: &str = "d(NaR(invalid belt position))";

#[test]
fn the_lowest_taken_slot_wins_and_later_ones_cannot_fault() {
    let text =
        "rd(w, 0) %no, rd(w, 1) %yes, nar(%no, 6) %nar, brtr(%no, a), brfl(%no, b), brtr(%nar, a), br(a);
                a: con(b, 1), retn(b0);
                b: con(b, 2), retn(b0);";
    assert_eq!(results("gold", text), "b(2)");
}

#[test]
fn a_list_becomes_the_whole_belt() {
    let with = |branch| format!("con(b, 1), con(b, 2), con(b, 3), {branch}; next: retn(b0, b1, b2);");
    assert_eq!(results("gold", &with("br(next)")), "b(3) b(2) b(1)");
    assert_eq!(results("gold", &with("br(next, b2, b0)")), format!("b(1) b(3) {INVALID}"));
}

#[test]
fn rescue_keeps_the_order_and_follows_the_stores() {
    let text = "stackf(16), con(b, 1), con(b, 2), con(b, 3), rescue(b2, b0), store([fp], b1);
                load(b, [fp]); nop; retn(b0, b1, b2, b3);";
    assert_eq!(results("gold", text), format!("b(2) b(3) b(1) {INVALID}"));
}

#[test]
fn a_callee_sees_only_its_arguments() {
    // The first argument is b0, and so is the first result. The caller's belt is whole behind the results.
    let text = "con(b, 1), con(b, 2), con(b, 3), call(@f, b2, b0) _ _ _, retn(b0, b1, b2, b3, b5);
                --- routine @f { retn(b0, b1, b2); }";
    assert_eq!(results("gold", text), format!("b(1) b(3) {INVALID} b(3) b(1)"));
}

#[test]
fn a_callee_has_no_data_frame_and_no_scratchpad() {
    let calling =
        |body| format!("stackf(16), scratchf(8), call(@f), retn(); --- routine @f {{ {body}, retn(); }}");
    assert_faults("gold", &calling("rd(w, 0), store([fp], b0)"), "bad address");
    assert_faults("gold", &calling("fill(w, 0)"), "past the 0 bytes");
}

#[test]
fn another_count_of_results_faults() {
    let text = "call(@f) _ _, retn(); --- routine @f { rd(w, 0), retn(b0); }";
    assert_faults("gold", text, "returned 1 result to a call that expects 2");
}

#[test]
fn a_call_that_is_not_taken_drops_nones() {
    let text = "rd(w, 0), calltr(b0, @f) _: h _: d, retn(b0, b1, b2); --- routine @f { trap(); }";
    assert_eq!(results("gold", text), "h(None) d(None) w(0)");
    assert_eq!(cold("gold", text).stalls.mispredict, 0);
}

#[test]
fn a_window_carries_arguments_and_results_and_opens_zeroed() {
    // The callee adds the two words and leaves the sum in the first. The second `args` clears it again.
    let text = "args(16), con(d, 4) %four, store([outp + 8], %four), store([outp], %four);
                call(@sum); load(d, [outp]) %sum; nop; nop; args(16); load(d, [outp]) %fresh; nop; retn(%sum, %fresh);
                --- routine @sum { load(d, [inp]), load(d, [inp + 8]); nop; nop; add(b0, b1), store([inp], b0), retn(); }";
    assert_eq!(results("gold", text), "d(8) d(0)");
}

#[test]
fn alloca_grows_the_frame_in_sixteens() {
    // 17 bytes round up to 32. After the `dealloca`, `sp` is where the `alloca` began.
    let text = "stackf(16), con(d, 17) %n, alloca(%n) %start; rd(sp) %top, dealloca(%start);
                rd(sp) %back, sub(%top, %start) %grown, sub(%back, %start) %left, retn(%grown, %left);";
    assert_eq!(results("gold", text), "d(32) d(0)");
}

#[test]
fn a_loop_has_a_belt_of_its_own() {
    // The outer multiply has run for one instruction of its three at the `inner`, and drops in the second
    // after the `leave`, however long the loop was. The loop's own multiply is discarded.
    let text = "con(w, 5), mul(b0, b0), con(w, 3), inner(loop, b1);
                loop: nop; nop; nop; add(b0, 1), mul(b0, b0), leave(after, b0, b2);
                after: nop; nop; retn(b0, b1, b2, b3, b4);";
    assert_eq!(results("gold", text), format!("w(9) w(6) {INVALID} w(3) w(5)"));
}

#[test]
fn a_loop_shares_the_scratchpad_and_the_data_frame() {
    let text = "stackf(16), scratchf(4), con(w, 7), spill(b0, 0), store([fp], b0), inner(loop);
                loop: load(w, [fp]); nop; fill(w, 0), retn(b0, b1);";
    assert_eq!(results("gold", text), "w(7) w(7)");
}

#[test]
fn a_return_ends_open_loops() {
    let text = "con(w, 1), call(@f) _; nop; nop; retn(b0, b1, b2);
                --- routine @f { con(w, 5), mul(b0, b0), inner(one); one: inner(two); two: con(w, 2), retn(b0); }";
    assert_eq!(results("gold", text), format!("w(2) w(1) {INVALID}"));
}

#[test]
fn leave_outside_a_loop_faults() {
    assert_faults("gold", "leave(out); out: retn();", "outside any `inner`");
    let text = "inner(loop); loop: call(@f), retn(); --- routine @f { leave(out); out: retn(); }";
    assert_faults("gold", text, "outside any `inner`");
}

#[test]
fn retire_makes_a_loop_its_own_prologue() {
    // Each turn drops the next count, a flag, and the square of the count of two turns before. The first two
    // squares are Nones, which the store skips. The fourth turn has the count 4 and stores 2 x 2.
    let text = "stackf(16), con(w, 1), rd(w, 0), rd(w, 0), br(loop, b1, b2, b0);
                loop: add(b2, 1), eql(b2, 4), mul(b2, b2), retire(w, w, w), store([fp], b0), brtr(b1, done), br(loop);
                done: load(w, [fp]), br(end, []);
                end: nop; nop; retn(b1);";
    // At the end the squares of 3 and 4 are still in flight, and drop before the load.
    assert_eq!(results("gold", text), "w(16)");
    assert_eq!(results("gold", &text.replace("retn(b1)", "retn(b0)")), "w(4)");
    assert_eq!(
        results("gold", "rd(w, 1), add(b0, b0), retire(w, h, d), retn(b0, b1, b2);"),
        "d(None) h(None) w(2)"
    );
}

#[test]
fn retire_faults_on_what_it_does_not_state() {
    assert_faults("gold", "rd(w, 1), add(b0, b0), add(b0, b0), retire(w), retn();", "where `retire` states");
    assert_faults("gold", "rd(w, 1), add(b0, b0), retire(d, w), retn();", "where `retire` states");
}

#[test]
fn unwind_keeps_the_scratchpad_and_nothing_else() {
    // The multiply and the open loops are gone, so b1 stays empty until the fill pushes the 9 there.
    let text = "scratchf(4), con(w, 5), spill(b0, 0), inner(loop, b0);
                loop: mul(b0, b0), rd(frame), con(d, caught), call(@middle, b1, b0), trap();
                caught: nop; nop; fill(w, 0), retn(b0, b1, b2);
                --- routine @middle { scratchf(8), spill(b0, 0), inner(loop, b0, b1); loop: call(@throw, b0, b1), trap(); }
                routine @throw { con(w, 9), unwind(b1, b2, b0); }";
    assert_eq!(results("gold", text), format!("w(5) w(9) {INVALID}"));
}

#[test]
fn a_frame_number_is_never_used_again() {
    let text = "call(@number) _, call(@throw, b0), retn();
                --- routine @number { rd(frame), retn(b0); }
                routine @throw { con(d, here), unwind(b1, b0, b0); here: retn(); }";
    assert_faults("gold", text, "which is not live");
}

#[test]
fn an_outcall_takes_no_cycles() {
    assert_eq!(warm("gold", "con(d, 64), outcall(grow, b0), retn();").cycles, 1);
    assert_eq!(results("gold", "con(d, 3), outcall(exit, b0), trap();"), "Exit(3)");
}

#[test]
fn only_an_entry_can_be_a_target() {
    assert_faults("gold", "con(d, next + 1), br(b0); next: nop; retn();", "not the entry of an EBB");
    assert_faults("gold", "rd(d, 0), call(b0), retn();", "called 0x0");
    assert_faults("gold", "rd(w, 0), br(b0);", "shape w");
}

#[test]
fn a_trap_gives_its_reason() {
    assert_faults("tin", "trap();", "reached a trap in `main`");
    assert_faults("tin", r#"trap("inline assembly");"#, "(inline assembly)");
}
