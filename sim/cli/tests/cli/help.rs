//! What a new user meets first. That each example of `--help` parses is tested beside the examples.

use crate::Folder;

#[test]
fn help_shows_examples() {
    let folder = Folder::with(&[]);
    for line in ["--help", "run -h", "help module", "module info --help"] {
        assert!(folder.ok(line).contains("Examples:\n  millsim "), "{line}");
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let folder = Folder::with(&[]);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = folder.ok(&format!("completions {shell}"));
        assert!(script.contains("specialize") && script.contains("max-cycles"), "{shell}");
        assert!(!script.contains("sweep-task"), "{shell}");
    }
    let script = folder.ok("completions bash");
    assert!(["tin copper silver gold", " queens ", " exu.slots "].iter().all(|names| script.contains(names)));
    folder.fails("completions csh", 2, "possible values: bash");
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_fit_in_two_gigabytes_of_address_space() {
    let ran = Folder::with(&[]).shell("ulimit -v 2000000; RAYON_NUM_THREADS=96 $MILLSIM run -q hello");
    assert_eq!((ran.status, &*ran.output), (0, "Hello, Mill!\n"), "{ran:?}");
}

#[cfg(not(feature = "jit"))]
#[test]
fn a_missing_engine_is_named() {
    let folder = Folder::with(&[]);
    folder.fails("run --engine compiled hello", 2, "without the `jit` feature");
    assert!(folder.ok("run hello --stats -").contains(r#""engine": "step""#));
}

#[cfg(not(feature = "tui"))]
#[test]
fn a_missing_screen_is_named() {
    Folder::with(&[]).fails("debug hello", 1, "without the `tui` feature");
}
