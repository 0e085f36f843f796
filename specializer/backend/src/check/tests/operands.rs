//! The belt, the phases, slots and the scratchpad.

use millsim_members::bundle::Bundle;
use millsim_members::program::EbbId;
use millsim_members::{Op, Shape};
use millsim_module::Value;

use super::{Case, check, notation};
use crate::graph::InstId;

#[test]
fn latencies_are_exposed_and_the_longest_drops_last() {
    let case = Case::new(
        "block0 %0 %1
         %2 = mul %0 %1
         %3 = add %0 %1
         %4 = sub %2 %3
         retn %4
         ---
         ebb0 block0 %0 %1
         0 mul b0 b1
         nop
         nop
         1 add b0 b1
         0 sub b0 b1; 0 retn block0 b0=%4",
    );
    case.refuses(
        &[("sub b0 b1", "sub b1 b0")],
        "ebb0, instruction 4, `sub` in exu slot 0: b1 holds %3, but %2 is wanted; it is at b0",
    );
    case.refuses(&[("0 mul b0 b1\n         nop", "0 mul b0 b1")], "it is in flight for 1 more op phase(s)");
    case.refuses(&[("ebb0 block0 %0 %1", "ebb0 block0 %1 %0")], "on entry, b0 holds %0, but %1 is wanted");
    case.refuses(&[("b0=%4", "b1=%2")], "it claims to read (%2), but the graph has (%4)");
}

#[test]
fn ops_need_their_units_and_room_for_their_gangs() {
    let case = Case::new(
        "block0 %0
         %1 = fmaf %0 %0 %0
         %2 = add %0 %0
         %3 = load %0
         retn
         ---
         ebb0 block0
         0 fmaf b0 b0 b0; 2 add b0 b0; 1 load b0 +3; 0 retn block0",
    );
    case.refuses(&[("0 fmaf", "2 fmaf"), ("2 add", "0 add")], "that slot has no float unit");
    case.refuses(&[("2 add", "1 add")], "it overlaps another op or its gang");
    case.refuses(&[("2 add", "4 add")], "silver has only 4 such slot(s)");
    case.refuses(&[("1 load", "0 load")], "it overlaps another op or its gang");
    case.refuses(&[("add b0 b0", "add b0 b16")], "the belt ends at b15");
    case.refuses(&[("+3", "+2")], "its delay is 2, but must be from 3 to 20");
    case.refuses(&[("+3", "+21")], "its delay is 21");
    case.refuses(&[("; 0 retn block0", "")], "it does not end in an unpredicated transfer");
}

#[test]
fn an_immediate_is_the_second_operand_and_one_morsel() {
    let case = Case::new(
        "block0 %0 %1
         %2 = inject %0 %1
         retn
         ---
         ebb0 block0
         0 retn block0",
    );
    let with_immediate = |immediate| {
        let text = case.text.replace("0 retn", "0 inject b0 b1; 0 retn");
        let (mut graph, mut code) = notation::parse(&text);
        graph.values[Value::from_u32(0)].shape = Shape::from_name("d2").expect("it is a shape");
        graph.values[Value::from_u32(2)].shape = graph.values[Value::from_u32(0)].shape;
        let bundles = &mut code.ebbs[EbbId::ENTRY].bundles;
        let mut ops = bundles.remove(0).into_ops();
        if let (Op::Compute { immediate: wanted, .. }, Op::Compute { immediate: given, .. }) =
            (&mut graph.insts[InstId::from_u32(0)].op, &mut ops[0].op)
        {
            (*wanted, *given) = (Some(immediate), Some(immediate));
        }
        bundles.push(Bundle::new(ops));
        check(&graph, &code, &case.member).map_err(|error| error.problem)
    };
    assert_eq!(with_immediate(1), Ok(()));
    assert_eq!(with_immediate(16), Err("its immediate is 16, but a morsel holds 0 to 15".into()));
}

#[test]
fn each_phase_sees_the_ones_before_it() {
    let case = Case::new(
        "block0 %0
         %1 = con 7
         %6 = con 7
         %2 = add %0 %1
         %3 %4 = call %2
         %5 = pick %3 %4
         store %0 %5
         retn %5
         ---
         ebb0 block0
         3 con 7 %6; 0 add b1 b0; 0 call b0; 0 pick b0 b1; 1 store b5 b0; 2 retn block0 b0=%5",
    );
    case.refuses(&[("pick b0 b1", "pick b1 b0")], "b1 holds %4, but %3 is wanted");
    case.refuses(&[("con 7 %6", "con 8 %6")], "it does not drop the constant %6");
    case.refuses(&[("%6 = con 7", "%6 = con 8"), ("con 7 %6", "con 8 %6")], "but %1 is wanted");
}

#[test]
fn ops_of_one_phase_do_not_see_each_other() {
    let case = Case::new(
        "block0 %0
         %1 = add %0 %0
         %2 = lea %0
         %3 = sub %1 %2
         retn %3
         ---
         ebb0 block0
         0 lea b0; 1 add b0 b0
         2 sub b1 b0; 0 retn block0 b0=%3",
    );
    case.refuses(&[("\n         2 sub", "; 2 sub"), ("0 retn", "1 retn")], "but %1 is wanted");
    case.refuses(&[("sub b1 b0", "sub b0 b1")], "b0 holds %2, but %1 is wanted");
}

#[test]
fn a_rescue_keeps_order_and_comes_before_the_transfer() {
    let case = Case::new(
        "block0 %0 %1 %2 %3
         retn %1 %3
         ---
         ebb0 block0
         1 rescue b1 b3; 0 retn block0 b0=%1 b1=%3",
    );
    case.refuses(&[("b0=%1 b1=%3", "b1=%1 b3=%3")], "b1 holds %3, but %1 is wanted");
    case.refuses(&[("rescue b1 b3", "rescue b1")], "b1 holds no known value, but %3 is wanted");
}

#[test]
fn operands_fall_off_the_belt() {
    let mut case = Case::new(
        "block0 %0 %1 %2 %3 %4 %5 %6 %7
         %8 = add %0 %0
         retn %7
         ---
         ebb0 block0
         0 add b0 b0; 0 retn block0 b8=%7",
    );
    case.member.belt = 8;
    case.refuses(&[], "the belt ends at b7");
    let error = case.edited(&[("b8=%7", "b7=%7")]).expect_err("%7 has fallen off");
    assert_eq!(error.problem, "b7 holds %6, but %7 is wanted");
}

#[test]
fn a_fill_sees_a_spill_three_instructions_later() {
    let case = Case::new(
        "block0 %0 %1
         br -> block1
         block1
         retn %1
         ---
         ebb0 block0
         0 scratchf 24; 0 spill b1=%1 @8
         0 spill b0=%0 @0; 0 br 0.0 ebb1
         ebb1 block1
         nop
         0 fill %1 @8; 0 retn block1 b0=%1",
    );
    case.refuses(&[("nop", "")], "the fill is 1 instruction(s) early");
    case.refuses(&[("0 fill", "0 fillw")], "the w at scratchpad offset 8 holds no known value");
    case.refuses(&[("scratchf 24", "scratchf 15")], "past the 15 bytes that `scratchf` has given");
    case.refuses(&[("0 scratchf 24; ", ""), ("nop", "0 scratchf 24")], "past the 0 bytes");
    case.refuses(&[("scratchf 24", "scratchf 257")], "it asks for 257 bytes of 256");
    // The second spill has not landed by the fill, unless that is one instruction later.
    case.allows(&[("@0", "@1")]);
    case.refuses(&[("@0", "@1"), ("nop", "nop\nnop")], "holds no known value, but %1 is wanted");
    case.refuses(&[("@0", "@15"), ("nop", "nop\nnop")], "holds no known value, but %1 is wanted");
    case.allows(&[("@0", "@16"), ("nop", "nop\nnop")]);
}

#[test]
fn a_fill_after_a_join_waits_for_the_latest_spill() {
    let case = Case::new(
        "block0 %0 %1 %2
         either %0 -> block1 %1 -> block1 %2
         block1 %3
         retn %3
         ---
         ebb0 block0
         0 scratchf 8; 0 spill b1=%1 @0
         nop
         0 br 0.0 ebb2 tr b0=%0; 1 br 0.1 ebb1
         ebb1 0.1
         0 spill b2=%2 @0
         0 br 0.1 ebb2
         ebb2 block1
         1 rescue
         0 fill %3 @0; 0 retn block1 b0=%3",
    );
    case.refuses(&[("1 rescue", "")], "the fill is 1 instruction(s) early");
    case.refuses(&[("b2=%2", "b1=%1")], "but %3 is wanted");
    case.refuses(
        &[("0 br 0.1 ebb2", "0 br 0.1 ebb1")],
        "it goes to ebb1, but edge1 of block0 leads to block1",
    );
}

#[test]
fn an_exfill_has_a_load_s_timing_and_its_bytes_to_itself() {
    let case = Case::new(
        "block0 %0 %1
         retn %1
         ---
         ebb0 block0
         0 exspill b1=%1 @800
         0 exfill %1 @800
         1 exspill b0=%0 @808
         0 retn block0 b0=%1",
    );
    case.refuses(&[("@808", "@804")], "while an `exfill` of those bytes is in flight");
    case.refuses(&[("\n         0 exfill", "; 1 exfill")], "holds no known value, but %1 is wanted");
    case.refuses(&[("1 exspill b0=%0 @808", "")], "b0 holds %0, but %1 is wanted");
}
