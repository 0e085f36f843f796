//! How each kind of command is run, and which cannot be.

use super::{is_long, repository};

pub enum Way {
    /// In the page's folder. The text is the command, or what stands in for it.
    Shell(String),
    /// On a terminal, where the debugger must draw its screen and then quit.
    Screen,
    /// Beside a Slurm of the test's own, so that it never reaches a real cluster.
    Slurm,
    /// In the repository itself, to use what Cargo has built there.
    Repository(String),
    /// Not at all, for this reason.
    Never(&'static str),
}

/// These are not run here. Each is matched by its beginning.
const NOT_RUN: [(&str, &str); 7] = [
    ("tests/run", "it runs this test"),
    (".ci/run", "it runs this test"),
    ("sudo apt-get install", "it changes the system"),
    ("cargo run -p millsim --example", "each example is a test of the library, which calls its `main`"),
    ("cargo rustc --profile mill", RECIPE),
    ("millsim cc target/program.ll", RECIPE),
    ("millsim run -m gold program.mill one two", RECIPE),
];
const RECIPE: &str = "cargo_recipe.rs runs its block, in a project with a dependency";

pub fn choose(command: &str, is_marked_long: bool) -> Way {
    let has = |wanted| command.split(' ').any(|word| word == wanted);
    if let Some((_, reason)) = NOT_RUN.iter().find(|(start, _)| command.starts_with(start)) {
        Way::Never(reason)
    } else if (is_marked_long || has("--slurm") || has("cargo")) && !is_long() {
        Way::Shell(rehearsal(command))
    } else if has("--slurm") {
        Way::Slurm
    } else if command.contains("cargo bench") || has("tests/fuzz/run") {
        Way::Repository(command.replace("-p millsim-tests", "--workspace --profile dev"))
    } else if has("tests/install") {
        // It clones the repository, and a copy of the checkout is none.
        Way::Shell(format!("'{}'/{command}", repository().display()))
    } else if command.contains("millsim debug") && !has("--script") {
        Way::Screen
    } else {
        Way::Shell(command.into())
    }
}

/// What stands in for a long command: the repository's files that it names must exist, and its options parse.
fn rehearsal(command: &str) -> String {
    if let Some(arguments) = command.strip_prefix("cargo run --release -- ") {
        return format!("millsim {arguments}");
    }
    let own = command.split(" -- ").next().unwrap().split(" > ").next().unwrap();
    let is_ours =
        |word: &&str| ["docs/", "programs/", "sim/", "tests/"].iter().any(|top| word.starts_with(top));
    let files = format!("ls -d . {}", own.split(' ').filter(is_ours).collect::<Vec<_>>().join(" "));
    match own.split(' ').any(|word| word == "millsim" || word == "cargo") {
        true => format!("{files} && {own} --help"),
        false => files,
    }
}
