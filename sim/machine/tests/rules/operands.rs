//! Shapes, None and NaR.

use millsim_members::ops::{Computation, ScalarForm, Second};
use millsim_members::{Opcode, Operand, Origin, Width};

use crate::harness::{assert_faults, results};

#[test]
fn an_op_takes_its_width_from_its_operands() {
    // 200 + 200 is 400, which is 144 in a byte.
    let text = "con(b, 200) %b, con(h, 200) %h, add(%b, %b) %x, add(%h, %h) %y, retn(%x, %y);";
    assert_eq!(results("gold", text), "b(144) h(400)");
}

#[test]
fn mismatched_shapes_fault() {
    assert_faults("gold", "con(b, 1), con(h, 1), add(b0, b1), retn();", "mismatched shapes");
    assert_faults("gold", "rd(w, 1), rd(d, 1), pick(b0, b0, b1), retn();", "mismatched shapes");
    assert_faults("gold", "rd(w, 1), load(w, [b0]), retn();", "mismatched shapes");
}

#[test]
fn what_the_member_cannot_do_faults() {
    assert_faults("tin", "rd(d, 1), muluw(b0, b0), retn();", "from d to q");
    assert_faults("gold", "rd(q, 1), divu(b0, b0), retn();", "cannot do");
}

#[test]
fn none_wins_and_otherwise_the_first_nar() {
    let text = "rd(b, -1) %max, rd(b, none) %none, addux(%max, 1) %overflow, nar(%max, 6) %user;
                add(%overflow, %none) %a, add(%overflow, %user) %b, add(%user, %overflow) %c, retn(%a, %b, %c);";
    assert_eq!(results("gold", text), "b(None) b(NaR(overflow)) b(NaR(user))");
}

#[test]
fn a_load_passes_on_the_nar_in_its_address() {
    assert_eq!(results("gold", "rd(d, none), load(w, [b0]); nop; retn(b0);"), "w(None)");
}

#[test]
fn realizing_a_nar_faults() {
    let with_nar = |op| format!("stackf(16), rd(d, 0) %zero, nar(%zero, 6) %nar; {op}, retn();");
    assert_faults("gold", &with_nar("store([fp], %nar)"), "stored a NaR (user)");
    assert_faults("gold", &with_nar("store([%nar], %zero)"), "stored through a NaR");
    assert_faults("gold", &with_nar("storetr(%nar, [fp], %zero)"), "predicated a store on a NaR");
    assert_faults("gold", &with_nar("retnfl(%nar)"), "branched on a NaR");
    assert_faults("gold", &with_nar("call(%nar)"), "called a NaR");
}

#[test]
fn realizing_a_none_does_nothing() {
    // The 7 outlives a None as data, as address, and as a predicate of either sense; neither return is taken.
    let text = "stackf(16), con(d, 7) %seven, rd(d, none) %none, rd(d, 1) %one, store([fp], %seven);
                store([fp], %none), store([%none], %one), storetr(%none, [fp], %one), storefl(%none, [fp], %one);
                load(d, [fp]) %x, retntr(%none, %one), retnfl(%none, %one); nop; retn(%x);";
    assert_eq!(results("gold", text), "d(7)");
}

#[test]
fn a_none_target_faults() {
    assert_faults("gold", "rd(d, none), br(b0);", "branched to a None");
    assert_faults("gold", "rd(d, none), call(b0), retn();", "called a None");
}

#[test]
fn lists_calls_and_spills_carry_nars() {
    let text = "scratchf(8), rd(w, none) %none, rd(w, 0) %zero, nar(%zero, 6) %nar, br(next, %none, %nar);
                next(%none, %nar): call(@swap, %none, %nar) %a %b, spill(%a, 0), spill(%b, 4); nop; nop;
                fill(w, 0) %c, fill(w, 4) %d, retn(%c, %d);
                --- routine @swap { retn(b1, b0); }";
    assert_eq!(results("gold", text), "w(NaR(user)) w(None)");
}

#[test]
fn a_predicate_is_bit_0_of_any_scalar() {
    assert_eq!(
        results("gold", "con(h, 2) %even, con(q, 3) %odd, retntr(%even, %even), retntr(%odd, %odd), retn();"),
        "q(3)"
    );
    assert_faults("gold", "rd(b4, 1), retntr(b0), retn();", "branched on a vector");
}

#[test]
fn a_comparison_has_its_operands_shape() {
    assert_eq!(results("gold", "rd(h, -1) %x, lsss(%x, 0) %s, lssu(%x, 0) %u, retn(%s, %u);"), "h(1) h(0)");
}

#[test]
fn overflow_has_four_modes() {
    // 255 + 2 is 1 modulo 256, 255 saturated, and 257 in two bytes.
    let text = "rd(b, -1) %x, add(%x, 2) %m, addus(%x, 2) %s, addux(%x, 2) %e, adduw(%x, 2) %w;
                retn(%m, %s, %e, %w);";
    assert_eq!(results("gold", text), "b(1) b(255) b(NaR(overflow)) h(257)");
}

#[test]
fn a_fault_says_where_its_nar_was_made() {
    // On Gold the code comes with the first fetch, in 300 cycles. The store runs in the resume cycle, after five
    // instructions and three exits that have no prediction: 300 + 5 + 3 x 5 + 1.
    let text = "call(@append), retn();
                ---
                routine @append { call(@last) %x, stackf(16), store([fp], %x), retn(); }
                routine @last { con(d, 16), load(w, [b0]);
                                nop; retn(b0); }";
    let story = "fault: stored a NaR (bad address 0x10) in `append`, test.con:3, cycle 321\n  \
                 the NaR was made by a load in `last`, test.con:4\n  called from `main`, test.con:1";
    assert_eq!(results("gold", text), story);
}

#[test]
fn the_scalar_form_of_each_op_agrees_with_its_meaning() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut compared = 0;
    for &opcode in Opcode::ALL {
        let Some(row) = opcode.row().compute else { continue };
        for _ in 0..100 {
            let [a, b, made] = [(); 3].map(|()| Width::ALL[rng.usize(..Width::ALL.len())]);
            let [a, b] = [a, b].map(|width| Operand::scalar(width, rng.u128(..) >> rng.u32(..128)));
            let shape = row.signature.makes_shape().then_some(made.into());
            let computation = Computation { opcode, shape, condition: None };
            let operands = &[&a, &b, &b][..row.signature.operands()];
            let second = operands.get(1).map_or(Second::Immediate(0), |b| Second::Operand(b));
            if let Some((width, lane)) =
                ScalarForm::new(&computation, |_, _| true).evaluate(&a, second, Origin(1))
            {
                let expected = Ok((Operand::from_lane(width, lane), None));
                assert_eq!(computation.evaluate(operands, Origin(1)), expected, "{opcode} of {operands:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000);
}
