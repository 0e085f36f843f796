//! `.mill` files.

use millsim_module::{file, genasm};

use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "mill", form: Form::Binary, seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    let modules = super::genasm::seeds().into_iter().map(|text| {
        file::write(&genasm::parse(&String::from_utf8_lossy(&text), "seed.gen").expect("a seed is valid"))
    });
    modules.chain(files(&["specializer/module/tests/fixtures"], "mill")).collect()
}

fn check(input: &[u8]) -> Verdict {
    verdict(file::read(input));
    verdict(file::read(&sealed(input)).inspect(super::genasm::exercise))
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
