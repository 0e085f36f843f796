//! `.mill` files, and archives of them.

use millsim_module::file::source::Source;
use millsim_module::file::{self, File};
use millsim_module::link::{Input, Library, archive};
use millsim_module::{Symbol, genasm};

use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "mill", form: Form::Binary, seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    let modules = super::genasm::seeds().into_iter().map(|text| {
        file::write(&genasm::parse(&String::from_utf8_lossy(&text), "seed.gen").expect("a seed is valid"))
    });
    let fixtures = ["mill", "a"].map(|extension| files(&["specializer/module/tests/fixtures"], extension));
    modules.chain(fixtures.concat()).collect()
}

fn check(input: &[u8]) -> Verdict {
    if archive::is_archive(input) {
        let link = |entries: &Vec<archive::Entry>| {
            link_members(&entries.iter().map(|entry| sealed(entry.bytes)).collect::<Vec<_>>());
        };
        return verdict(archive::entries(input).inspect(link));
    }
    verdict(file::read(input));
    let bytes = [sealed(input)];
    link_members(&bytes);
    verdict(file::read(&bytes[0]).inspect(super::genasm::exercise))
}

/// The members of an archive are read one definition at a time, and so with fewer checks before the linker.
fn link_members(members: &[Vec<u8>]) {
    let files: Vec<File> = members.iter().filter_map(|bytes| File::open(bytes).ok()).collect();
    let inputs: Vec<Input> = files.iter().map(|file| Input::new("member", file)).collect();
    let last_name = |file: &File| {
        (file.symbol_count() > 0)
            .then(|| file.heading(Symbol::from_u32(file.symbol_count() as u32 - 1)).name.to_owned())
    };
    super::genasm::link_and_place(
        &[],
        &[Library::Archive(&inputs)],
        files.iter().filter_map(last_name).collect(),
    );
}

/// With the length and the checksum made right, so that the damage reaches the decoder.
fn sealed(input: &[u8]) -> Vec<u8> {
    let mut bytes = input.to_vec();
    if let Some(covered) = input.get(20..) {
        bytes[8..16].copy_from_slice(&(input.len() as u64).to_le_bytes());
        bytes[16..20].copy_from_slice(&crc32fast::hash(covered).to_le_bytes());
    }
    bytes
}
