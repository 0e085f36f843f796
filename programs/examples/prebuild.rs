//! Rebuilds the load modules that are checked in: the C library, the emulation routines and the programs.
//!
//! `cargo run -p millsim-programs --example prebuild [-- NAME...]` needs clang 19, and for the Rust programs
//! an x86-64 Linux host. With no name it rebuilds what is out of date; `all` is for a change to the importer.

use std::path::Path;
use std::process::ExitCode;

use millsim_llvm::driver::Recipe;
use millsim_llvm::runtime;
use millsim_programs::{Language, PROGRAMS};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn programs() -> impl Iterator<Item = Recipe> {
    PROGRAMS.iter().filter_map(|program| {
        let folder = match program.language {
            Language::C => "c",
            Language::Rust => "rust",
            Language::GenAsm | Language::ConAsm => return None,
        };
        Some(Recipe {
            root: Path::new(ROOT).join(folder),
            sources: vec![program.file_name.into()],
            flags: &[],
            module: Path::new(ROOT).join(format!("prebuilt/{}.mill", program.name)),
        })
    })
}

fn main() -> ExitCode {
    let names: Vec<String> = std::env::args().skip(1).collect();
    let runtime = runtime::recipes(&Path::new(ROOT).join("../specializer/llvm/runtime"));
    let recipes: Vec<Recipe> = runtime.into_iter().chain(programs()).collect();
    if let Some(name) =
        names.iter().find(|&name| name != "all" && recipes.iter().all(|recipe| recipe.name() != *name))
    {
        eprintln!("error: `{name}` is not `all`, `library`, `emulation`, or a C or Rust program");
        return ExitCode::FAILURE;
    }
    let wanted = |recipe: &&Recipe| match names.is_empty() {
        true => recipe.is_stale().unwrap_or(true),
        false => names.iter().any(|name| name == "all" || *name == recipe.name()),
    };
    let mut status = ExitCode::SUCCESS;
    for recipe in recipes.iter().filter(wanted) {
        match recipe.rebuild() {
            Ok(warnings) => println!("{}", format!("rebuilt {}\n{warnings}", recipe.name()).trim_end()),
            Err(error) => {
                eprintln!("error: {}: {error}", recipe.name());
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

#[test]
fn the_prebuilt_programs_match_their_sources() {
    use millsim_llvm::driver::REBUILD;
    for recipe in programs() {
        assert!(!recipe.is_stale().unwrap(), "{}.mill is out of date; run `{REBUILD}`", recipe.name());
    }
}
