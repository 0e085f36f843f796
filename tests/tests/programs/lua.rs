//! Lua 5.4 runs the scripts of `tests/lua`.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use millsim::{Ending, Member, Module, Run, Specializer};
use millsim_tests::programs::{Job, OrFail, Printed, checked_image, files_in, in_repository, lua, stem};

use crate::members_in_turn;

/// Each script, with what the host's build of Lua prints for it.
static SCRIPTS: LazyLock<Vec<(Job, Printed)>> = LazyLock::new(|| {
    let executable = lua().reference();
    let files = files_in(&in_repository("tests/lua"), "lua");
    let jobs = files.iter().map(|file| Job::new(stem(file)).input(fs::read(file).or_fail(file.display())));
    jobs.map(|job| (job.clone(), job.natively(&executable))).collect()
});

static USUAL_LUA: LazyLock<Module> = LazyLock::new(|| lua().module_from("clang-19"));

/// Only the first script is run eagerly, since Lua takes seconds to translate.
fn runs_the_scripts(module: &Module, members: &[&str], eager_on: Option<&str>) {
    for member in members {
        let image = checked_image("lua", module, member);
        for (turn, (job, native)) in SCRIPTS.iter().enumerate() {
            job.clone()
                .eager_if(turn == 0 && eager_on == Some(member))
                .simulate(&image)
                .assert_prints(native);
        }
    }
}

#[test]
fn lua_prints_the_native_output_on_every_member() {
    for (job, native) in &*SCRIPTS {
        job.interpret(&USUAL_LUA).assert_is(&native.output);
    }
    runs_the_scripts(&USUAL_LUA, Member::BUILTIN, Some("silver"));
}

/// Lua's errors are `longjmp`s, and its interpreter is recursive.
#[test]
fn callgrind_annotate_finds_every_cycle_in_a_profile_of_lua() {
    let image = Specializer::new(Member::builtin("silver").unwrap()).image(&USUAL_LUA).unwrap();
    let run = Run::new("lua").input(fs::read(in_repository("tests/lua/errors.lua")).unwrap());
    let (plain, (_, profile)) = (run.simulate(&image).unwrap(), run.profile(&image).unwrap());
    assert_eq!(plain.ending, Ending::Exit(0));
    let (cycles, file) = (plain.statistics.cycles().unwrap(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, profile.to_callgrind()).unwrap();

    // Each row's cycles, with what they are of. The first row is the total.
    let annotate = |inclusive: &str| -> Vec<(u64, String)> {
        let mut command = Command::new("callgrind_annotate");
        command.args(["--auto=no", "--threshold=100", "--show=Cycles", inclusive]).arg(file.path());
        let ran = command.output().or_fail("callgrind_annotate, of valgrind");
        assert!(ran.status.success() && ran.stderr.is_empty(), "{}", String::from_utf8_lossy(&ran.stderr));
        let row = |line: &str| {
            let (figure, name) = line.trim().split_once(' ')?;
            Some((figure.replace(',', "").parse().ok()?, name.to_owned()))
        };
        String::from_utf8_lossy(&ran.stdout).lines().filter_map(row).collect()
    };
    let own = annotate("--inclusive=no");
    assert!(own[0].0 == cycles && own[0].1.ends_with("PROGRAM TOTALS"), "{:?}", own[0]);
    assert_eq!(own[1..].iter().map(|(cycles, _)| cycles).sum::<u64>(), cycles);
    let inclusive = annotate("--inclusive=yes");
    let of = |name: &str| inclusive.iter().find(|row| row.1.ends_with(name)).expect(name).0;
    assert_eq!(of(":__mill_start"), cycles);
    assert!((cycles / 10..cycles).contains(&of("lvm.c:luaV_execute")));
}

#[test]
fn lua_works_from_clang_14() {
    runs_the_scripts(&lua().module_from("clang-14"), members_in_turn(2), None);
}

#[test]
fn lua_works_from_clang_22() {
    runs_the_scripts(&lua().module_from("clang-22"), members_in_turn(3), None);
}
