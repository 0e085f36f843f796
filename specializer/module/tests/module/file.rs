use millsim_module::file::source::Source;
use millsim_module::file::{self, File, FileError, ImageKey, Section, StoredImage};
use millsim_module::genasm;
use millsim_module::link::archive;

use crate::{EVERYTHING, assert_has, parse};

/// Written by the first release. It is never made again: every later release has to read it.
const VERSION_1: &[u8] = include_bytes!("../fixtures/version1.mill");

fn image<'a>(member: &'a str, bytes: &'a [u8]) -> StoredImage<'a> {
    StoredImage { key: ImageKey { member, hash: "0123abcd", tool_version: "0.1.0" }, bytes }
}

/// Makes the checksum right again, as a faulty writer would have it.
fn seal(bytes: &mut [u8]) {
    let checksum = crc32fast::hash(&bytes[20..]);
    bytes[16..20].copy_from_slice(&checksum.to_le_bytes());
}

#[test]
fn a_module_comes_back_exactly() {
    let module = parse(EVERYTHING);
    assert_eq!(file::read(&file::write(&module)).unwrap(), module);
}

#[test]
fn version_1_still_opens() {
    let file = File::open(VERSION_1).unwrap();
    assert_eq!(genasm::print(&file.module().unwrap()), genasm::print(&parse(EVERYTHING)));
    assert_eq!(file.images(), [image("tin", b"opaque")]);
    assert!(file.sections().contains(&Section { name: "unknown", bytes: b"skipped" }));
}

#[test]
fn an_image_replaces_that_of_its_member() {
    let with_gold = File::open(VERSION_1).unwrap().with_image(image("gold", b"wide"));
    let bytes = File::open(&with_gold).unwrap().with_image(image("tin", b"new"));
    let file = File::open(&bytes).unwrap();
    assert_eq!(file.images(), [image("gold", b"wide"), image("tin", b"new")]);
    assert_eq!(file.image(image("tin", b"").key), Some(&b"new"[..]));
    assert_eq!(file.image(ImageKey { tool_version: "0.2.0", ..image("tin", b"").key }), None);
    assert!(file.sections().iter().any(|section| section.name == "unknown"));
}

#[test]
fn damage_is_named() {
    for length in 1..VERSION_1.len() {
        assert_eq!(file::read(&VERSION_1[..length]), Err(FileError::Truncated { found: length }));
    }
    for index in 5..VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[index] ^= 1 << (index % 8);
        assert_has(file::read(&bytes).unwrap_err(), "corrupted");
    }
    assert_has(file::read(&[VERSION_1, b"\n"].concat()).unwrap_err(), "corrupted");
}

#[test]
fn newer_and_foreign_files_are_named() {
    let mut newer = VERSION_1.to_vec();
    newer[20] = 2;
    seal(&mut newer);
    assert_eq!(file::read(&newer), Err(FileError::Newer(2)));
    let mut newer = VERSION_1.to_vec();
    let at = newer.windows(4).position(|word| word == b"fmaf").unwrap();
    newer[at + 3] = b'z';
    seal(&mut newer);
    assert_has(file::read(&newer).unwrap_err(), "does not know `fmaz`");
    for (bytes, kind) in
        [(&b""[..], "empty"), (b"\x7fELF\x02", "native code"), (b"int main() {}", "a text file")]
    {
        assert_has(file::read(bytes).unwrap_err(), kind);
    }
}

#[test]
fn an_archive_still_opens() {
    let entries = archive::entries(include_bytes!("../fixtures/library.a")).unwrap();
    let names: Vec<&str> = entries.iter().map(|entry| &*entry.name).collect();
    assert_eq!((names, entries[0].bytes), (vec!["version1.o", "a_rather_long_name.o"], VERSION_1));
    assert!(file::read(entries[1].bytes).unwrap().find("first").is_some());
}

#[test]
fn an_image_from_another_version_is_kept_but_not_found() {
    let file = File::open(include_bytes!("../fixtures/stale_image.mill")).unwrap();
    let &[StoredImage { key, .. }] = file.images() else { panic!("it has one image") };
    assert_eq!((key.member, key.tool_version), ("silver", "0.0.9"));
    assert_eq!(file.image(ImageKey { tool_version: env!("CARGO_PKG_VERSION"), ..key }), None);
    assert_has(genasm::print(&file.module().unwrap()), "outcall exit(42)");
}

#[test]
fn an_image_section_that_cannot_be_read_is_ignored() {
    let module = parse(EVERYTHING);
    let bytes = file::write_with(&module, &[Section { name: "image", bytes: b"\xff" }]);
    assert_eq!(File::open(&bytes).unwrap().images(), []);
    assert_eq!(file::read(&bytes), Ok(module));
}

#[test]
fn a_signature_is_read_only_when_it_is_wanted() {
    let module = parse("signature @a(i32)\nsignature @\"b(\"(\"...\": u16, ...)");
    let mut bytes = file::write(&module);
    assert_eq!(file::read(&bytes).as_ref(), Ok(&module));
    let at = bytes.windows(3).position(|word| word == b"i32").unwrap();
    bytes[at] = b'?';
    seal(&mut bytes);
    let (file, [a, b]) = (File::open(&bytes).unwrap(), ["a", "b("].map(|name| module.find(name).unwrap()));
    assert_eq!(file.interface(b), Ok(module.symbols[b].interface.clone()));
    assert_has(file.interface(a).unwrap_err(), "corrupted");
}
