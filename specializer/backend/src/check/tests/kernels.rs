//! Pipelined loops.

use super::Case;

/// Copies from `%0` to `%1` until it has copied a false word. Each load is issued two iterations ahead, and is
/// in flight across the branch. The one count on the belt is that of the iteration after the current one.
const COPY: &str = "block0 %0 %1 %2
     br -> block1 %2
     block1 %3
     %4 = load %0 *%3 ~1
     store %1 *%3 %4 ~2
     %5 = lea %3 @1
     either %4 -> block1 %5 -> block2
     block2
     retn %5
     ---
     ebb0 block0
     0 br 0.0 ebb1
     ebb1 block1 %0 %1 %3
     0 load b0 b2 +3; 1 lea b2
     nop
     0 load b1 b0 +3 ^1; 1 br kernel1 ebb2 b2=%0 b3=%1 b1=%5 b0=%4
     ebb2 kernel1 %0 %1 %5 %4
     0 lea b2 ^1; 1 store b2 b3 b4 @-8
     2 load b1 b0 +3 ^2; 0 br 1.0 ebb2 tr b5=%4 b2=%0 b3=%1 b1=%5 b0=%4
     0 retn block2 b4=%5";

/// Stores each word back in place, and stops after a false one. The load retires an iteration ahead, before
/// the store of the current one.
const IN_PLACE: &str = "block0 %0
     br -> block1 %0
     block1 %1
     %2 = load %1 ~
     store %1 %2 @0 ~
     %3 = lea %1 @8
     either %2 -> block1 %3 -> block2
     block2
     retn %1
     ---
     ebb0 block0
     0 br 0.0 ebb1
     ebb1 block1
     0 load b0 +3
     nop
     0 br kernel1 ebb2 b0=%2 b1=%1
     ebb2 kernel1
     0 load b1 +3 @8 ^1; 1 lea b1
     nop
     nop
     1 store b3 b2; 0 br 1.0 ebb2 tr b2=%2 b0=%2 b1=%3
     0 retn block2 b3=%1";

#[test]
fn a_load_ahead_passes_only_the_stores_that_it_misses() {
    let case = Case::new(IN_PLACE);
    let reason = "its load retired on the wrong side of a write";
    case.allows(&[("@0", "@16")]);
    case.refuses(&[("@0", "@8")], reason);
    case.refuses(&[("@0", "@1")], reason);
    case.refuses(&[("@0 ~", "@0")], reason);
    case.allows(&[("@0 ~", "@8 ~1"), ("load %1 ~", "load %1 ~2")]);
    // It may be issued before the store that it must see.
    let store_first =
        [("@0", "@8"), ("1 store b3 b2; ", ""), ("1 lea b1\n     nop", "1 lea b1\n1 store b2 b1")];
    case.allows(&store_first);
}

#[test]
fn only_a_counter_keeps_its_distance() {
    let case = Case::new(
        "block0 %0
         br -> block1 %0
         block1 %1
         %2 = load %1 ~1
         store %1 %2 @64 ~2
         %3 = add %1 %1
         br -> block1 %3
         ---
         ebb0 block0
         0 br 0.0 ebb1
         ebb1 block1
         0 load b0 +3
         nop
         0 br kernel1 ebb2 b0=%2 b1=%1
         ebb2 kernel1
         0 add b1 b1
         0 load b0 +3 ^1
         nop
         nop
         1 store b3 b2; 0 br 1.0 ebb2 b0=%2 b1=%3",
    );
    case.refuses(&[("~2", "~1")], "wrong side of a write");
    case.refuses(&[("load b0 +3 ^1", "load b2 +3 ^1")], "b2 holds %1, but %3 is wanted");
    case.refuses(&[("+3 ^1", "+3 @8 ^1")], "its offset is 8, but must be 0");
}

#[test]
fn an_offset_makes_up_for_another_iteration_s_count() {
    let case = Case::new(IN_PLACE);
    case.allows(&[("store b3 b2", "store b1 b2 @-8")]);
    case.refuses(&[("store b3 b2", "store b1 b2")], "its offset is 0, but must be -8");
    case.refuses(&[("@8 ^1", "@16 ^1")], "its offset is 16, but must be 8");
    Case::new(COPY).refuses(&[("@-8", "@-1")], "its offset is -1, but must be -8");
}

#[test]
fn an_op_works_for_the_iteration_that_it_claims() {
    let case = Case::new(IN_PLACE);
    case.refuses(&[("@8 ^1", "@8 ^2")], "its offset is 8, but must be 16");
    case.refuses(&[("@8 ^1", "@0")], "b2 holds no known value, but %2 is wanted");
    case.refuses(&[("1 lea b1", "1 lea b1 ^1")], "b1 holds %1, but %3 is wanted");
    case.refuses(&[("store b3 b2", "store b3 b0")], "b0 holds %2 (1 ahead), but %2 is wanted");
    case.refuses(&[("0 br 0.0", "1 lea b0 ^1; 0 br 0.0")], "outside a prologue or a kernel");
}

#[test]
fn stores_and_exits_wait_for_their_iteration() {
    let case = Case::new(IN_PLACE);
    case.refuses(&[("store b3 b2", "store b1 b0 ^1")], "must wait for its iteration");
    case.refuses(&[("tr b2=%2", "tr ^1 b0=%2")], "must wait for its iteration");
    case.refuses(&[("tr b2=%2", "tr b0=%2")], "b0 holds %2 (1 ahead), but %2 is wanted");
    case.refuses(&[("0 br kernel1", "2 store b1 b0; 0 br kernel1")], "it cannot be in a prologue");
}

#[test]
fn the_branch_back_lists_the_next_iteration_s_values() {
    let case = Case::new(IN_PLACE);
    case.refuses(&[("b0=%2 b1=%3", "b2=%2 b1=%3")], "holds no known value, but %2 is wanted");
    case.refuses(&[("b0=%2 b1=%3", "b0=%2 b3=%1")], "b1 holds no known value");
}

#[test]
fn only_the_prologue_and_the_branch_back_enter_a_kernel() {
    let case = Case::new(IN_PLACE);
    case.refuses(&[("0.0 ebb1", "0.0 ebb2")], "it goes to ebb2");
    case.refuses(&[("br 0.0 ebb1", "br kernel1 ebb2")], "it is not in a prologue of block1");
    case.refuses(&[("1.0 ebb2", "1.0 ebb1")], "has no branch back to itself");
}

#[test]
fn the_prologue_leaves_the_flights_that_the_kernel_does() {
    let case = Case::new(COPY);
    case.refuses(&[("+3 ^1", "+4 ^1")], "b5 holds no known value, but %4 is wanted");
    case.refuses(&[("0 load b1 b0 +3 ^1; ", "")], "b5 holds no known value, but %4 is wanted");
    case.refuses(&[("nop", "0 load b1 b0 +7 ^1")], "in flight on only some ways in");
    case.refuses(&[("load b1 b0 +3 ^1", "load b1 b3 +3")], "but %4 is wanted");
}

#[test]
fn a_way_out_of_the_kernel_forgets_later_iterations() {
    let case = Case::new(
        "block0 %0
         br -> block1 %0
         block1 %1
         %2 = add %1 %1
         either %2 -> block2 -> block3
         block2
         br -> block1 %2
         block3
         br -> block1 %0
         ---
         ebb0 block0
         0 br 0.0 ebb1 b0=%0 b0=%0
         ebb1 block1
         0 add b0 b0; 0 br kernel1 ebb2 b0=%2 b2=%0
         ebb2 kernel1
         0 add b0 b0 ^1; 0 br 1.1 ebb3 fl b1=%2; 1 br 2.0 ebb2 b0=%2 b2=%0
         ebb3 block3
         0 br 3.0 ebb1 b2=%0 b2=%0",
    );
    case.allows(&[("b0 b0 ^1", "b0=%2 b0=%2 ^1")]);
    case.refuses(&[("b0 b0 ^1", "b1=%0 b1=%0 ^1")], "it claims to read (%0, %0)");
    case.refuses(&[("ebb3 block3", "ebb3 block3 %2")], "b0 holds no known value");
    case.refuses(&[("3.0 ebb1", "3.0 ebb2")], "it goes to ebb2");
}

/// Each sum is made and spilled an iteration ahead. The spill lands just as the next pass fills from its cell.
const SPILLED_AHEAD: &str = "block0 %0
     br -> block1 %0
     block1 %1
     %2 = add %1 %1
     store %2 %2
     either %2 -> block1 %2 -> block2
     block2
     retn %2
     ---
     ebb0 block0
     1 scratchf 8; 0 br 0.0 ebb1
     ebb1 block1
     0 add b0 b0; 0 spill b0=%2 @0
     nop
     0 br kernel1 ebb2
     ebb2 kernel1
     0 fill %2 @0; 0 add b0 b0 ^1; 0 spill b0=%2 @0 ^1
     0 store b1 b1
     0 br 1.0 ebb2 tr b1=%2
     0 retn block2 b1=%2";

#[test]
fn a_spill_ahead_is_filled_in_its_own_iteration() {
    let case = Case::new(SPILLED_AHEAD);
    let (spill, store) = ("; 0 spill b0=%2 @0 ^1", "0 store b1 b1");
    case.refuses(&[(spill, "; 0 spill b0=%2 @0")], "b0 holds %2 (1 ahead), but %2 is wanted");
    case.refuses(&[(spill, "; 0 spill b1=%2 @0")], "scratchpad offset 0 holds");
    case.refuses(&[(spill, ""), (store, "0 store b1 b1; 0 spill b0=%2 @0 ^1")], "scratchpad offset 0 holds");
}

#[test]
fn a_spill_ahead_replaces_this_iteration_s_value_when_it_lands() {
    let case = Case::new(SPILLED_AHEAD);
    let refilled = |text| [("0 store b1 b1", text), ("tr b1", "tr b0"), ("block2 b1", "block2 b0")];
    case.allows(&refilled("nop\n0 fill %2 @0; 0 store b0 b0"));
    let too_late = refilled("nop\nnop\n0 fill %2 @0; 0 store b0 b0");
    case.refuses(&too_late, "offset 0 holds %2 (1 ahead), but %2 is wanted");
}

/// The loop of [`COPY`] with no prologue. In the first pass `retire` makes up the load, which stops the store
/// and the exit.
const OWN_PROLOGUE: &str = "block0 %0 %1 %2
     br -> block1 %2
     block1 %3
     %4 = load %0 *%3 ~1
     store %1 *%3 %4 ~2
     %5 = lea %3 @1
     either %4 -> block1 %5 -> block2
     block2
     retn %5
     ---
     ebb0 block0
     0 br 0.0 ebb1
     ebb1 kernel1 %0 %1 %3
     0 lea b2 ^1; 1 retire 2; 2 store b3 b4 b0 @-8
     0 load b2 b4 +3 ^1
     0 br 1.1 ebb2 fl b0=%4; 1 br 1.0 ebb1 b2=%0 b3=%1 b1=%5
     ebb2 block2
     0 retn block2 b5=%5";

#[test]
fn a_kernel_does_nothing_before_its_first_iteration() {
    let case = Case::new(OWN_PROLOGUE);
    case.refuses(&[("1 retire 2; ", "")], "before its first iteration, b4 may not hold a d");
    case.refuses(&[("*%3 %4 ~2", "*%3 %0 ~2"), ("b4 b0 @-8", "b4 b2 @-8")], "it may store before");
    case.refuses(&[("either %4", "either %0"), ("fl b0=%4", "fl b2=%0")], "its predicate may not be None");
}

#[test]
fn a_none_must_not_end_the_first_passes() {
    let tested =
        [("0 br 1.1 ebb2 fl b0=%4; 1 br 1.0 ebb1", "0 br 1.0 ebb1 tr b0=%4"), ("     ebb2 block2\n", "")];
    Case::new(OWN_PROLOGUE).refuses(&tested, "it would act before its first iteration");
}

#[test]
fn a_counter_must_not_be_stepped_before_its_first_iteration() {
    Case::new(OWN_PROLOGUE).refuses(&[("lea b2 ^1", "lea b2")], "b2 holds no known value");
}
