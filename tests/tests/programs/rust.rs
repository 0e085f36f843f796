//! The Rust programs of `programs/`.

use millsim::{Compiler, Example, Member};
use millsim_tests::programs::{Job, OrFail, in_repository};

use crate::members_in_turn;

fn rust_programs(without_std: bool) -> Vec<Example> {
    let wanted = |example: &Example| {
        example.file_name().ends_with(".rs") && example.source().contains("#![no_std]") == without_std
    };
    Example::all().filter(wanted).collect()
}

fn prints_its_expected_output(example: Example, members: &[&str]) {
    let source = in_repository("programs/rust").join(example.file_name());
    let module = Compiler::new().link(&[source]).or_fail(example.name());
    let job = Job::new(example.name()).input(example.input());
    job.interpret(&module).assert_is(example.expected_output());
    for member in members {
        job.on_member(&module, member).printed.assert_is(example.expected_output());
    }
}

#[test]
fn programs_without_std_print_their_expected_output() {
    let programs = rust_programs(true);
    assert!(!programs.is_empty());
    for example in programs {
        prints_its_expected_output(example, Member::BUILTIN);
    }
}

#[test]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), ignore = "`std` needs x86-64 Linux")]
fn programs_with_std_print_their_expected_output() {
    let programs = rust_programs(false);
    assert!(programs.len() >= 3);
    for (turn, example) in programs.into_iter().enumerate() {
        prints_its_expected_output(example, members_in_turn(turn));
    }
}
