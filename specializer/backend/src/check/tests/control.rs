//! Branches, joins, loops and handlers.

use super::Case;

#[test]
fn a_branch_has_its_edge_s_predicate_sense_and_target() {
    let case = Case::new(
        "block0 %0 %1
         either %0 -> block1 -> block2
         block1
         retn %0
         block2
         retn %1
         ---
         ebb0 block0
         0 br 0.1 ebb1 fl b0=%0; 1 retn block1 b0=%0
         ebb1 block2
         0 retn block2 b1=%1",
    );
    case.refuses(&[("fl", "tr")], "its sense is `tr`, but edge1 of block0 needs `fl`");
    case.refuses(&[("fl b0=%0", "fl b1=%1")], "it claims to read (%1), but the graph has (%0)");
    case.refuses(&[("0.1 ebb1 fl", "0.0 ebb1 tr")], "it goes to ebb1, but edge0 of block0 leads to block1");
    case.refuses(&[("either", "exactly")], "is for None too");
    case.refuses(&[("0 br", "2 br")], "the branch of block0 has not been tested");
    case.refuses(&[("ebb1 block2", "ebb1 block0")], "it starts at the same place as ebb0");
}

#[test]
fn an_ebb_does_not_run_on_into_a_join() {
    let case = Case::new(
        "block0 %0
         either %0 -> block1 -> block1
         block1
         retn
         ---
         ebb0 block0
         0 br 0.0 ebb1 tr b0=%0; 1 br 0.1 ebb1
         ebb1 block1
         0 retn block1",
    );
    case.refuses(
        &[("1 br 0.1 ebb1", "1 retn block1")],
        "block0 leads to block1, which only a branch can enter",
    );
    case.refuses(&[("br 0.1", "br 0.0")], "it claims edge0 of block0, but control is on edge1");
}

#[test]
fn a_loop_s_list_binds_its_parameters_at_once() {
    let case = Case::new(
        "block0 %0 %1
         br -> block1 %0 %1
         block1 %2 %3
         either %2 -> block1 %3 %2 -> block2
         block2
         retn %3
         ---
         ebb0 block0
         0 br 0.0 ebb1
         ebb1 block1
         0 br 1.0 ebb1 tr b0=%2 b1=%3 b0=%2; 2 retn block2 b1=%3",
    );
    case.refuses(&[("b1=%3 b0=%2;", "b0=%2 b1=%3;")], "b0 holds no known value, but %2 is wanted");
    case.refuses(&[(" b1=%3 b0=%2;", ";")], "but %2 is wanted");
}

#[test]
fn a_value_of_the_last_iteration_is_not_this_one_s() {
    let case = Case::new(
        "block0 %0
         br -> block1 %0
         block1 %1
         %2 = add %1 %1
         store %2 %2
         br -> block1 %2
         ---
         ebb0 block0
         0 scratchf 8; 0 spill b0=%0 @0; 1 br 0.0 ebb1
         ebb1 block1
         0 add b0 b0; 0 spill b0=%2 @0; 0 store b0 b0
         nop
         nop
         0 fill %2 @0; 1 br 1.0 ebb1 b0=%2",
    );
    case.refuses(&[("nop\n         nop", "nop")], "holds %1, but %2 is wanted");
    case.refuses(&[("0 spill b0=%2 @0; ", "")], "holds %1, but %2 is wanted");
}

#[test]
fn retire_makes_up_what_the_first_iteration_lacks() {
    let case = Case::new(
        "block0 %0
         br -> block1
         block1
         %1 = mul %0 %0
         store %0 %0
         br -> block1
         ---
         ebb0 block0
         0 br 0.0 ebb1
         ebb1 block1
         0 mul b0 b0; 0 store b0 b0
         1 retire 1; 0 br 1.0 ebb1 b1=%0",
    );
    case.refuses(&[("1 retire 1; ", ""), ("b1=%0", "b0=%0")], "in flight on only some ways in");
    case.refuses(&[("retire 1", "retire 0"), ("b1=%0", "b0=%0")], "(d) drop, but `retire` states ()");
    case.refuses(&[("b1=%0", "b0=%1")], "b0 holds no known value, but %1 is wanted");
}

#[test]
fn the_outer_belt_and_its_results_wait_for_leave() {
    let case = Case::new(
        "block0 %0 %1
         %2 = mul %0 %0
         br -> block1 %1
         block1 %3
         %4 = add %3 %3
         either %4 -> block2 -> block1 %4
         block2
         retn %0 %2 %4
         ---
         ebb0 block0
         0 mul b0 b0
         nop
         0 inner 0.0 ebb1 b1=%1
         ebb1 block1
         0 add b0 b0; 0 leave 1.0 ebb2 tr b0=%4 b0=%4; 1 br 1.1 ebb1
         ebb2 block2
         0 retn block2 b2=%0 b0=%2 b1=%4",
    );
    case.refuses(&[("0 inner", "0 leave")], "no loop is open");
    case.refuses(&[("0 inner", "0 br")], "b0 holds %2, but %4 is wanted");
    case.refuses(&[("1 br 1.1 ebb1", "1 inner 1.1 ebb1 b0=%4")], "2 loop(s) are open here, and 1 there");
    case.refuses(&[("0 leave", "0 br")], "but %0 is wanted");
}

#[test]
fn each_target_of_a_jump_inherits_the_state() {
    let case = Case::new(
        "block0 %0 %1
         jump %0 -> block1 -> block2
         block1
         retn %0
         block2
         retn %1
         ---
         ebb0 block0
         0 jump block0 b0=%0
         ebb1 block1
         0 retn block1 b0=%0
         ebb2 block2
         0 retn block2 b1=%1",
    );
    case.refuses(&[("b1=%1", "b0=%1")], "ebb2, instruction 0, `retn` in flow slot 0: b0 holds");
    case.refuses(&[("ebb2 block2", "ebb2 0.1")], "no EBB starts at block2");
}

#[test]
fn a_handler_has_only_cells_that_nothing_overwrites() {
    let case = Case::new(
        "block0 %0 %1
         catch -> block1 -> block2
         block1
         call
         retn
         block2 %2
         retn %1 %2
         ---
         ebb0 block0
         1 scratchf 16; 0 spill b1=%1 @0; 0 br 0.0 ebb1
         ebb1 block1
         0 spill b0=%0 @8
         0 call; 1 retn block1
         ebb2 block2 %2
         nop
         nop
         0 fill %1 @0; 0 retn block2 b0=%1 b1=%2",
    );
    case.refuses(&[("@8", "@0")], "holds no known value, but %1 is wanted");
    case.refuses(&[("b0=%0 @8", "b1=%1 @4")], "holds no known value, but %1 is wanted");
    case.allows(&[("b0=%0 @8", "b1=%1 @0")]);
    case.refuses(&[("nop\n         nop", "nop")], "the fill is 1 instruction(s) early");
    case.refuses(&[("0 fill %1 @0; ", ""), ("b0=%1 b1=%2", "b2=%1 b0=%2")], "b2 holds no known value");
}

#[test]
fn a_parameter_s_cell_may_be_respilled_only_on_its_edge() {
    let case = Case::new(
        "block0 %0
         br -> block1 %0
         block1 %1
         catch -> block2 -> block3
         block2
         %2 = add %1 %1
         call
         br -> block1 %2
         block3 %3
         retn %1
         ---
         ebb0 block0
         1 scratchf 8; 0 spill b0=%0 @0; 0 br 0.0 ebb1
         ebb1 block1
         0 br 1.0 ebb2
         ebb2 block2
         0 add b0 b0
         0 call; 1 spill b0=%2 @0; 1 br 2.0 ebb1
         ebb3 block3
         nop
         0 fill %1 @0; 0 retn block3 b0=%1",
    );
    let before_the_call = [("1 spill b0=%2 @0; ", ""), ("0 add b0 b0", "0 add b0 b0; 1 spill b0=%2 @0\nnop")];
    case.refuses(&before_the_call, "ebb3, instruction 1, `fill` in reader slot 0");
}
