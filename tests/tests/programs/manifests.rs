//! What the crates' manifests claim.

use std::fs;
use std::path::{Path, PathBuf};

use millsim_tests::programs::in_repository;

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn a_crate_that_builds_no_unit_tests_has_none() {
    let files =
        ["members", "sim", "specializer", "tests"].map(|top| files_below(&in_repository(top))).concat();
    let has = |file: &Path, text| fs::read_to_string(file).is_ok_and(|found| found.contains(text));
    let manifests: Vec<_> =
        files.iter().filter(|file| file.ends_with("Cargo.toml") && has(file, "\ntest = false")).collect();
    assert!(!manifests.is_empty());
    for manifest in manifests {
        let tested =
            files_below(&manifest.with_file_name("src")).into_iter().find(|file| has(file, "#[test]"));
        assert_eq!(tested, None, "remove `test = false` from {}", manifest.display());
    }
}
