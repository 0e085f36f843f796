//! `<mill.h>`, and the C that should become the Mill's own ops without it.

use millsim::{Ending, Member, Module, Specializer};

use crate::{assert_prints, compile, members, run_everywhere};

/// The programs check themselves, and print the line of each check that fails.
fn assert_passes(module: &Module) {
    run_everywhere(module, &[], |engine, outcome| assert_prints(engine, outcome, b""));
}

/// The printed conAsm of one routine.
fn routine(module: &Module, member: &Member, name: &str) -> String {
    // A prologue would repeat part of a loop, and the tests count ops.
    let text = Specializer::new(member.clone()).without("pipeline").unwrap().conasm(module).unwrap();
    let (_, rest) = text.split_once(&format!("routine @{name} {{")).unwrap();
    rest.split_once("\n}").unwrap().0.to_owned()
}

#[test]
fn each_overflow_mode_works_at_each_width() {
    assert_passes(&compile("overflow.c", &[]));
}

#[test]
fn none_and_nar_behave_as_documented_at_each_level() {
    for level in ["-O0", "-O2"] {
        assert_passes(&compile("metadata.c", &[level]));
    }
}

#[test]
fn without_optimization_assigning_a_nar_faults() {
    run_everywhere(&compile("metadata.c", &["-O0", "-DASSIGN"]), &[], |engine, outcome| {
        let Ending::Fault(fault) = &outcome.ending else { panic!("on {engine}: {:?}", outcome.ending) };
        assert!(fault.what().starts_with("stored a NaR (overflow"), "on {engine}: {fault}");
    });
}

#[test]
fn checked_and_wide_adds_use_condition_gangs() {
    let module = compile("gangs.c", &[]);
    assert_passes(&module);
    for member in members() {
        let mut wanted = vec![("checked_add", "add.overflow("), ("checked_sub", "sub.carry(")];
        wanted.push(("add_256", "add.carry("));
        wanted.extend(
            (crate::internal_member(member.name()).widest_operand == 8).then_some(("add_128", "add.carry(")),
        );
        for (name, gang) in wanted {
            let text = routine(&module, &member, name);
            assert!(text.contains(gang), "no `{gang}` on {}: {text}", member.name());
        }
    }
}

#[test]
fn clangs_vectors_are_split_to_the_members_size() {
    let module = compile("vectors.c", &["-msimd128"]);
    assert_passes(&module);
    for member in members() {
        let size = crate::internal_member(member.name()).widest_operand;
        // Each adds two vectors of words: clang's own of 16 bytes, and a `vector_size` type of 64.
        for (name, bytes) in [("add_arrays", 16), ("add_blocks", 64)] {
            let (text, piece) = (routine(&module, &member, name), size.min(bytes));
            let loads = text.matches(&format!("load(w{},", piece / 4)).count() as u32;
            // A scheduler may repeat a loop's body.
            assert!(loads > 0 && loads.is_multiple_of(2 * bytes / piece), "on {}: {text}", member.name());
        }
    }
}
