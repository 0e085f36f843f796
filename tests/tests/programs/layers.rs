//! No crate depends, even through another, on one that `docs/architecture.md` says it must not know.

use std::collections::BTreeSet;

use millsim_tests::programs::package;

/// Every crate that is reached through millsim's own, without the prefix of those.
fn known_to(name: &str) -> BTreeSet<String> {
    let mut known = BTreeSet::new();
    for dependency in
        package(name)["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"].is_null())
    {
        let name = dependency["name"].as_str().unwrap();
        known.insert(name.trim_start_matches("millsim-").to_owned());
        if dependency["path"].is_string() {
            known.extend(known_to(name));
        }
    }
    known
}

#[test]
fn crates_know_only_what_they_may() {
    let terminals = "clap crossterm indicatif ratatui rustyline";
    for (name, forbidden) in [
        ("millsim-members", "module llvm specializer host machine"),
        ("millsim-module", "llvm specializer host machine"),
        ("millsim-llvm", "specializer host machine"),
        ("millsim-specializer", "llvm host machine"),
        ("millsim-host", "module machine"),
        ("millsim-interpreter", "specializer machine"),
        ("millsim-machine", &format!("module specializer {terminals}")),
        ("millsim-debugger", "module specializer"),
        ("millsim", terminals),
    ] {
        let known = known_to(name);
        assert!(name == "millsim-members" || known.contains("members"), "{name} knows only {known:?}");
        for other in forbidden.split(' ') {
            assert!(!known.contains(other), "{name} must not know {other}");
        }
    }
}
