//! Lua 5.4 runs the scripts of `tests/lua`.

use std::fs;
use std::sync::LazyLock;

use millsim::{Member, Module};
use millsim_tests::programs::{Job, OrFail, Printed, checked_image, files_in, in_repository, lua, stem};

use crate::members_in_turn;

/// Each script, with what the host's build of Lua prints for it.
static SCRIPTS: LazyLock<Vec<(Job, Printed)>> = LazyLock::new(|| {
    let executable = lua().reference();
    let files = files_in(&in_repository("tests/lua"), "lua");
    let jobs = files.iter().map(|file| Job::new(stem(file)).input(fs::read(file).or_fail(file.display())));
    jobs.map(|job| (job.clone(), job.natively(&executable))).collect()
});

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
    let module = lua().module_from("clang-19");
    for (job, native) in &*SCRIPTS {
        job.interpret(&module).assert_is(&native.output);
    }
    runs_the_scripts(&module, Member::BUILTIN, Some("silver"));
}

#[test]
fn lua_works_from_clang_14() {
    runs_the_scripts(&lua().module_from("clang-14"), members_in_turn(2), None);
}

#[test]
fn lua_works_from_clang_22() {
    runs_the_scripts(&lua().module_from("clang-22"), members_in_turn(3), None);
}
