//! Edits of modules through the public library, with the results run on members and on the interpreter.

mod clone;
mod replace;

use millsim::{Compiler, Edit, Ending, Member, Module, Run, Specializer};
use millsim_tests::programs::OrFail;

/// Compiles one source, whose name says its language.
fn compile_with(compiler: Compiler, file: &str, source: &str) -> Module {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), source).unwrap();
    compiler.directory(folder.path()).compile(&[file]).or_fail(file)
}

fn compile(file: &str, source: &str, replaceable: &[&str]) -> Module {
    compile_with(Compiler::new().replaceable(replaceable.iter().copied()), file, source)
}

fn link(modules: &[&Module]) -> Module {
    let named: Vec<_> = modules.iter().map(|&module| ("a module", module)).collect();
    Compiler::new().link_modules(&named).or_fail("the link")
}

/// `main.c`, linked.
fn program(source: &str, replaceable: &[&str]) -> Module {
    link(&[&compile("main.c", &format!("#include <stdio.h>\n#include <stdlib.h>\n{source}"), replaceable)])
}

fn specializer(member: &str) -> Specializer {
    Specializer::new(Member::builtin(member).unwrap())
}

/// What a program prints after a trip through its file, which is the same everywhere.
#[track_caller]
fn output(program: &Module) -> String {
    let program = Module::from_bytes(&program.to_bytes(), "edited.mill").or_fail("reading");
    let run = Run::new("test").max_cycles(10_000_000);
    let expected = run.interpret(&program, specializer("tin").member()).or_fail("interpreting");
    assert_eq!(expected.ending, Ending::Exit(0));
    for member in ["tin", "gold"] {
        let image = specializer(member).check(true).image(&program).or_fail(member);
        let outcome = run.simulate(&image).or_fail(member);
        assert_eq!((&outcome.ending, &outcome.output), (&expected.ending, &expected.output), "on {member}");
    }
    String::from_utf8(expected.output).unwrap()
}

/// The error of an edit that has to fail, and to leave the module as it was.
#[track_caller]
fn refusal(module: &Module, edit: impl FnOnce(&mut Module) -> Result<Edit, millsim::Error>) -> String {
    let mut edited = module.clone();
    let error = edit(&mut edited).unwrap_err().to_string();
    assert_eq!(edited.to_bytes(), module.to_bytes());
    error
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}\nlacks one of {parts:?}");
}

fn warnings(edit: &Edit) -> String {
    edit.warnings.iter().map(|warning| format!("{warning}\n")).collect()
}
