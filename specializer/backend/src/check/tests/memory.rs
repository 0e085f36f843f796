//! Writes, loads, stations and base registers.

use super::Case;

#[test]
fn writes_happen_once_and_in_order() {
    let case = Case::new(
        "block0 %0 %1
         store %0 %1
         store %1 %0
         call
         retn
         ---
         ebb0 block0
         0 store b0 b1; 1 store' b1 b0
         0 call; 1 retn block0",
    );
    let swapped = ("0 store b0 b1; 1 store'", "1 store b0 b1; 0 store'");
    case.refuses(&[swapped], "it performs inst1, but the next write is inst0, a `store`");
    case.refuses(&[("\n         0 call; 1 retn", "; 2 call\n1 retn")], "it performs inst2");
    case.refuses(&[("0 call; ", "")], "it comes before inst2, a `call`, which has not been performed");
    case.refuses(&[("0 call; ", "0 call; 2 store b0 b1; ")], "where no write is due");
}

#[test]
fn a_store_stays_below_its_branch() {
    let case = Case::new(
        "block0 %0 %1
         either %0 -> block1 -> block2
         block1
         retn
         block2
         store %0 %1
         retn
         ---
         ebb0 block0
         0 retn 0.0 tr b0=%0
         1 store b0 b1; 2 retn block2",
    );
    case.refuses(&[("\n         1 store", "; 1 store")], "the branch of block0 has not been tested");
    case.refuses(&[("0.0 tr", "0.1 fl")], "leads to block2, which does more than return");
}

#[test]
fn a_load_issues_anywhere_and_retires_between_its_writes() {
    let case = Case::new(
        "block0 %0 %1
         store %0 %1
         %2 = load %1
         store %1 %1
         retn %2
         ---
         ebb0 block0
         0 load b1 +4
         nop
         1 store b0 b1
         1 store' b2 b2
         0 retn block0 b0=%2",
    );
    let reason = "its load retired on the wrong side of a write";
    case.refuses(&[("+4", "+3"), ("store b0 b1", "store b1 b2")], reason);
    case.refuses(&[("+4", "+5"), ("store' b2 b2", "store' b1 b1")], reason);
    // A load whose value is not used may retire anywhere.
    case.allows(&[("+4", "+5"), ("store' b2 b2", "store' b1 b1"), ("retn %2", "retn"), (" b0=%2", "")]);
}

#[test]
fn a_load_in_flight_is_judged_on_the_path_taken() {
    let case = Case::new(
        "block0 %0
         %1 = load %0
         either %0 -> block1 -> block2
         block1
         retn %1
         block2
         store %0 %0
         retn
         ---
         ebb0 block0
         0 load b0 +3; 1 br 0.1 ebb1 fl b0=%0
         nop
         0 retn block1 b0=%1
         ebb1 block2
         0 store b0 b0
         0 retn block2",
    );
    case.refuses(&[("retn\n", "retn %1\n"), ("retn block2", "retn block2 b0=%1")], "wrong side of a write");
}

#[test]
fn a_load_may_retire_above_a_loop_that_writes_nothing() {
    let case = Case::new(
        "block0 %0
         br -> block1
         block1
         %1 = load %0
         either %1 -> block1 -> block2
         block2
         retn
         ---
         ebb0 block0
         0 load b0 +3
         nop
         0 br 0.0 ebb1
         ebb1 block1
         0 br 1.0 ebb1 tr b0=%1; 1 retn block2",
    );
    let store = [("either", "store %0 %0\neither"), ("0 br 1.0", "2 store b1 b1; 0 br 1.0")];
    case.refuses(&store, "b0 holds no known value, but %1 is wanted");
}

#[test]
fn loads_in_flight_can_become_a_parameter() {
    let case = Case::new(
        "block0 %0
         %1 = load %0
         br -> block1 %1
         block1 %2
         store %2 %2
         %3 = load %2
         br -> block1 %3
         ---
         ebb0 block0
         0 load b0 +3
         0 br 0.0 ebb1
         ebb1 block1
         1 store b0 b0
         0 load' b0 +3
         0 br 1.0 ebb1",
    );
    case.refuses(&[("store %2 %2\n         %3 = load %2", "%3 = load %2\nstore %2 %2")], "but %2 is wanted");
    case.refuses(&[("load' b0 +3", "load' b0 +4")], "in flight on only some ways in");
}

#[test]
fn a_load_holds_its_station_through_its_retire() {
    let mut case = Case::new(
        "block0 %0
         %1 = load %0
         retn
         ---
         ebb0 block0
         0 load b0 +3
         nop
         1 load b0 +3
         0 retn block0",
    );
    case.member.retire_stations = 1;
    case.refuses(&[], "instruction 2: 2 loads are in flight, but there are 1 stations");
    case.allows(&[("1 load b0", "nop\n1 load b1")]);
}

#[test]
fn a_volatile_load_counts_from_its_issue_to_its_retire() {
    let case = Case::new(
        "block0 %0
         store %0 %0
         %1 = volatile %0
         call
         retn
         ---
         ebb0 block0
         0 store b0 b0
         1 volatile b0 +3
         nop
         0 call; 1 retn block0",
    );
    case.refuses(&[("\n         1 volatile", "; 1 volatile")], "the next write is inst0");
    case.refuses(&[("nop", "")], "a volatile load has not retired");
    case.refuses(&[("nop", ""), ("0 call; ", ""), ("call\n", "")], "a volatile load has not retired");
}

#[test]
fn a_tagged_load_retires_at_its_pickup() {
    let case = Case::new(
        "block0 %0
         call
         %1 = load %0
         either %0 -> block1 -> block2
         block1
         retn %1
         block2
         br -> block2
         ---
         ebb0 block0
         0 load b0 #1
         0 call; 1 br 0.1 ebb1 fl b0=%0
         0 pickup #1 %1; 1 retn block1 b0=%1
         ebb1 0.1
         0 refuse #1; 1 br 0.1 ebb2
         ebb2 block2
         0 br 2.0 ebb2",
    );
    case.refuses(&[("pickup #1", "pickup #2")], "no earlier load waits with tag 2");
    case.refuses(&[("0 call; ", "2 load b0 #1; 0 call; ")], "another load waits with tag 1");
    case.refuses(&[("0 br 2.0", "1 load b0 #1; 0 br 2.0")], "different tagged loads wait");
    let early = [("0 pickup #1 %1; ", ""), ("0 call; ", "2 pickup #1 %1; 0 call; "), ("fl b0", "fl b1")];
    case.refuses(&early, "wrong side of a write");
}

#[test]
fn addresses_wait_for_their_stackf_and_args() {
    let case = Case::new(
        "block0
         stackf
         %0 = lea fp
         args
         %1 = lea outp
         args
         retn %0 %1
         ---
         ebb0 block0
         0 stackf; 1 args
         0 args'; 1 lea; 2 lea'
         0 retn block0 b1=%0 b0=%1",
    );
    case.refuses(&[("; 1 lea;", ";"), ("1 args", "1 args; 2 lea")], "before the `stackf`");
    case.refuses(&[("; 2 lea'", ""), ("1 args", "1 args; 2 lea'")], "not the window that inst3 means");
    case.refuses(&[("; 2 lea'", "\n2 lea'")], "not the window that inst3 means");
}

#[test]
fn a_load_passes_the_writes_that_it_is_apart_from() {
    let case = Case::new(
        "block0 %0 %1
         store %0 %1 ~1
         %2 = load %1 ~2
         store %1 %0 ~3
         retn %2
         ---
         ebb0 block0
         0 load b1 +3
         nop
         1 store b1 b2
         1 store' b2 b1
         0 retn block0 b0=%2",
    );
    let reason = "wrong side of a write";
    case.refuses(&[("~1", "~2")], reason);
    case.refuses(&[("~1", "~")], reason);
    case.refuses(&[(" ~1", "")], reason);
    let late = [("+3", "+5"), ("store b1 b2", "store b0 b1"), ("store' b2 b1", "store' b1 b0")];
    case.allows(&late);
    case.refuses(&[&late[..], &[("~3", "~2")]].concat(), reason);
}

#[test]
fn a_load_passes_a_store_at_a_constant_distance() {
    let case = Case::new(
        "block0 %0 %1
         %2 = lea %1 @2
         store %0 *%2 %1 ~
         %3 = load %0 *%1 @8 ~
         retn %3
         ---
         ebb0 block0
         0 load b0 b1 +3; 1 lea b1
         nop
         nop
         1 store b2 b1 b3; 0 retn block0 b0=%3",
    );
    case.allows(&[("@8", "@24")]);
    for edit in [("@8", "@9"), ("@8", "@23"), ("@2", "@1"), ("@8 ~", "@8")] {
        case.refuses(&[edit], "wrong side of a write");
    }
    case.refuses(&[("load %0 *%1", "load %1 *%1"), ("load b0", "load b1")], "wrong side of a write");
}
