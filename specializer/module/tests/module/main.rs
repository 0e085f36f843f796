//! Tests of the module crate, through its public interface.

mod dominators;
mod file;
mod genasm;
mod interfaces;
mod limits;
mod link;
mod texts;
mod tidy;
mod verify;

use millsim_module::Module;

const EVERYTHING: &str = include_str!("../fixtures/everything.gen");

fn parse(text: &str) -> Module {
    millsim_module::genasm::parse(text, "test.gen").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
