use millsim_module::file::{self, File, FileError, ImageKey, Section, StoredImage};
use millsim_module::link::{self, Input, Library, Roots, Undefined};
use millsim_module::{genasm, tidy, verify};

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
fn whatever_is_accepted_can_be_used() {
    let mut random = fastrand::Rng::with_seed(5);
    let names = ["shapes", "memory", "control", "table", "before"].map(String::from).into();
    let roots = Roots { names, all_public: true, undefined: Undefined::Fault };
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut bytes = VERSION_1.to_vec();
        for _ in 0..random.usize(1..3) {
            let index = random.usize(24..bytes.len());
            bytes[index] = [random.u8(..), random.u8(..8), bytes[index] ^ 2][random.usize(..3)];
        }
        seal(&mut bytes);
        let Ok(file) = File::open(&bytes) else { continue };
        let lazily = link::program(&[], &[Library::Symbols(Input::new("library", &file))], &roots);
        let Ok(mut module) = file.module() else { continue };
        if let Ok(linked) = lazily {
            verify::linked(&linked.module).unwrap();
        }
        let text = genasm::print(&module);
        assert_eq!(genasm::print(&parse(&text)), text);
        tidy::module(&mut module);
        verify(&module).unwrap();
        accepted += 1;
    }
    assert!(accepted > 100);
}
