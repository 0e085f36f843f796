//! Whatever turns a module into a module keeps its meaning.

use millsim_members::Member;
use millsim_module::{Module, file, genasm, tidy, verify};
use millsim_specializer::{Options, emulate, rewrite};
use millsim_tests::random::Outcome;

use crate::emulation::check_fit;
use crate::{for_each_module, interpret, routines, seeds};

fn keeps_meaning(count: u64, what: &str, pass: impl Fn(&Module, &Member) -> Result<Module, String>) {
    for_each_module(count, |seed, module, member, expected| {
        let changed = pass(module, member)?;
        verify(&changed).map_err(|error| format!("{what} broke the module: {error}"))?;
        interpret(&changed, seed, member.widest_operand).expect(expected, what)
    });
}

#[test]
fn random_modules_are_valid_and_end_as_they_were_meant_to() {
    let planned = ["returned", "exited", "aborted", "fault: reached a trap", "fault: stored a NaR (user)"];
    for_each_module(200, |_, module, _, Outcome { ending, .. }| {
        verify(module).map_err(|error| error.to_string())?;
        if planned.iter().any(|start| ending.starts_with(start)) { Ok(()) } else { Err(ending.clone()) }
    });
}

#[test]
fn genasm_keeps_the_meaning() {
    keeps_meaning(60, "genAsm", |module, _| {
        let text = genasm::print(module);
        let parsed = genasm::parse(&text, "random.gen").map_err(|error| error.to_string())?;
        if genasm::print(&parsed) == text { Ok(parsed) } else { Err("it prints differently".to_owned()) }
    });
}

#[test]
fn a_mill_file_keeps_the_meaning() {
    keeps_meaning(60, "the file", |module, _| {
        file::read(&file::write(module)).map_err(|error| error.to_string())
    });
}

#[test]
fn tidying_keeps_the_meaning() {
    keeps_meaning(200, "tidying", |module, _| {
        let mut tidied = module.clone();
        tidy::module(&mut tidied);
        Ok(tidied)
    });
}

#[test]
fn emulation_keeps_the_meaning() {
    keeps_meaning(200, "emulation", |module, member| {
        let emulated =
            emulate::missing_ops(module.clone(), member, routines()).map_err(|error| error.to_string())?;
        check_fit(&emulated, member)?;
        Ok(emulated)
    });
}

#[test]
fn the_rewrites_keep_the_meaning() {
    keeps_meaning(seeds(800), "rewriting", |module, member| {
        let (rewritten, _) =
            rewrite(module, member, routines(), &Options::default()).map_err(|error| error.to_string())?;
        check_fit(&rewritten, member)?;
        Ok(rewritten)
    });
}
