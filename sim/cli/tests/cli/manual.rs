//! The README and the manual, followed as a reader follows them. `docs/testing.md` has the rules for a page.

mod figures;
mod page;
mod prose;
mod reader;
mod transcript;
mod ways;

use std::env;
use std::path::{Path, PathBuf};

use self::page::Page;
use self::reader::{Reader, Start};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().into()
}

fn is_long() -> bool {
    env::var_os("MILLSIM_LONG_TESTS").is_some()
}

fn is_blessing() -> bool {
    env::var_os("MILLSIM_BLESS").is_some()
}

/// All are reported at once, since a long page takes minutes to reach its last.
#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n\n"));
}

macro_rules! pages {
    ($($test:ident $name:literal $start:ident $(, $figures:path)?;)+) => {
        const FOLLOWED: &[&str] = &[$($name),+];

        $(#[test]
        fn $test() {
            let page = Page::read($name);
            let mut reader = Reader::new(&page, Start::$start);
            reader.follow();
            $($figures(&mut reader);)?
            assert_none(&reader.faults);
        })+
    };
}

pages! {
    readme "README.md" Checkout;
    bench "docs/bench.md" Empty;
    calling "docs/calling.md" Empty;
    command_line "docs/command-line.md" Empty;
    conasm "docs/conasm.md" Empty;
    debugger "docs/debugger.md" Empty;
    debugger_tutorial "docs/debugger-tutorial.md" Empty;
    editing "docs/editing.md" Empty;
    findings "docs/findings.md" Checkout, figures::findings;
    limits "docs/limits.md" Empty;
    members "docs/members.md" Empty;
    profiling "docs/profiling.md" Empty;
    protection "docs/protection.md" Empty;
    repl "docs/repl.md" Empty;
    results "docs/results.md" Checkout, figures::results;
    rust "docs/rust.md" Empty;
    specializer "docs/specializer.md" Empty;
    sweeps "docs/sweeps.md" Empty;
    testing "docs/testing.md" Checkout;
}

#[test]
fn every_page_with_a_command_is_followed() {
    for page in Page::all() {
        let has_commands = page.blocks.iter().any(|block| !block.commands().is_empty());
        assert_eq!(FOLLOWED.contains(&&*page.name), has_commands, "{}: see `pages!`", page.name);
    }
}
