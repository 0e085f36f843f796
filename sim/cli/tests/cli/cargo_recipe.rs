//! The recipe for a Cargo project, taken from `docs/rust.md` and run as it stands.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::{Folder, finish};

const MANIFEST: &str = r#"
[package]
name = "shout"
edition = "2024"

[dependencies]
loud = { path = "loud" }
"#;

const MAIN: &str = r#"
fn main() {
    let words: Vec<String> = std::env::args().skip(1).map(|word| loud::shout(&word)).collect();
    println!("{words:?}");
}"#;

const DEPENDENCY: &str = r#"
#[inline(never)]
pub fn shout(word: &str) -> String {
    word.to_uppercase() + "!"
}"#;

fn block(language: &str) -> &'static str {
    let (_, rest) = include_str!("../../../../docs/rust.md").split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), ignore = "`std` needs x86-64 Linux")]
fn the_manuals_recipe_runs_a_cargo_project_with_a_dependency() {
    let folder = Folder::with(&[
        ("Cargo.toml", &[MANIFEST, block("toml")].concat()),
        ("src/main.rs", MAIN),
        ("loud/Cargo.toml", "[package]\nname = \"loud\"\nedition = \"2024\"\n"),
        ("loud/src/lib.rs", DEPENDENCY),
    ]);
    let millsim = Path::new(env!("CARGO_BIN_EXE_millsim")).with_file_name("");
    let usual = env::var_os("PATH").unwrap();
    let path = env::join_paths([millsim].into_iter().chain(env::split_paths(&usual))).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", block("sh")]).current_dir(folder.path(".")).env("PATH", path);
    let ran = finish(shell.env("CARGO_TARGET_DIR", folder.path("target")), "");
    assert_eq!((ran.status, ran.output.as_str()), (0, "[\"ONE!\", \"TWO!\"]\n"), "{ran:?}");
    assert!(ran.error.contains("gold: "), "{ran:?}");
}
