//! An image in a module is a cache: one that does not serve is made again.

use millsim::{Member, Module, Run, Specializer};
use millsim_module::file::{File, StoredImage};

/// It exits with 42. Its image, which is for Silver and from another version of millsim, exits with 7.
const STALE: &[u8] = include_bytes!("../../../specializer/module/tests/fixtures/stale_image.mill");

fn silver() -> Specializer {
    Specializer::new(Member::builtin("silver").unwrap())
}

fn status(bytes: &[u8]) -> i64 {
    let image = silver().image(&Module::from_bytes(bytes, "stale.mill").unwrap()).unwrap();
    Run::new("test").simulate(&image).unwrap().ending.status().into()
}

#[test]
fn an_image_from_another_version_is_ignored() {
    assert_eq!(status(STALE), 42);
}

#[test]
fn a_malformed_image_is_ignored() {
    let stored = silver().store(&Module::from_bytes(STALE, "stale.mill").unwrap()).unwrap().to_bytes();
    let file = File::open(&stored).unwrap();
    let StoredImage { key, bytes } = file.images()[0];
    // An image starts with its code, after the length of that. Without it, the EBBs lie nowhere.
    let without_code = [&[0], &bytes[1 + usize::from(bytes[0])..]].concat();
    for bytes in [&without_code[..], &bytes[..bytes.len() / 2]] {
        assert_eq!(status(&file.with_image(StoredImage { key, bytes })), 42);
    }
}
