//! Slips that would otherwise give a result for something that the user did not ask for.

use crate::{Folder, SEVEN, finish};

#[test]
fn a_wrong_command_suggests_the_right_one() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.fails("rnu hello", 2, "did you mean `millsim run`?");
    folder.fails("seven.gen", 2, "did you mean `millsim run seven.gen`?");
    folder.fails("hello", 2, "did you mean `millsim run hello`?");
}

#[test]
fn an_option_in_another_spelling_is_refused() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.fails("run -march=gold hello", 2, "did you mean `-m gold`?");
    folder.fails("bench seven.gen -mcpu=Tin", 2, "did you mean `-m Tin`?");
    folder.fails("run -member gold hello", 2, "did you mean `--member`?");
    folder.fails("run seven.gen -max-cycles=5", 2, "did you mean `--max-cycles=5`?");
    folder.fails("run --set belt=16,scratchpad=64 hello", 2, "a `--set` of its own");
    // A module is for every member.
    folder.ok("cc -march=gold seven.gen");
}

#[test]
fn an_option_that_goes_to_the_program_gets_a_note() {
    let folder = Folder::with(&[]);
    for (words, meant) in [
        ("--membr gold", "--member"),
        ("you -m gold", "-m gold"),
        ("you --stats=s", "--stats"),
        ("-march=tin", "-m tin"),
    ] {
        folder.fails(&format!("run hello {words}"), 0, &format!("for millsim, write `{meant}`"));
        assert_eq!(folder.millsim(&format!("run -q hello -- {words}")).error, "");
    }
    assert_eq!(folder.millsim("run -q hello you --help --verbose -m 3").error, "");
}

#[test]
fn cycles_may_be_written_as_they_are_printed() {
    let stats = Folder::with(&[]).ok("run --max-cycles 1,000,000 hello --stats -");
    assert!(stats.contains(r#""max_cycles": 1000000"#), "{stats}");
}

#[test]
fn a_module_is_kept_from_a_report_whatever_its_name() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.ok("cc seven.gen -o seven");
    folder.fails("run --profile seven hello", 2, "`seven` looks like an input");
    assert_eq!(folder.millsim("run seven").status, 7);
    folder.ok("cc seven.gen -o seven");
}

#[test]
fn conasm_says_which_member_it_is_for() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.ok("specialize -S -m gold seven.gen -o seven.con");
    assert!(folder.millsim("run seven.con").error.contains("is conAsm for gold, but the member is silver"));
    assert_eq!(folder.millsim("run -q -m gold seven.con").error, "");
    folder.write("seven.conasm", folder.text("seven.con"));
    folder.fails("run seven.conasm", 125, ".con for conAsm");
}

#[test]
fn a_clang_from_the_environment_is_named_as_such() {
    let folder = Folder::with(&[("x.c", "int main(void) {}")]);
    let ran = finish(folder.command("run x.c").env("MILLSIM_CLANG", "./absent"), "");
    assert!(ran.error.contains("`./absent`, which MILLSIM_CLANG names, cannot be run"), "{ran:?}");
}
