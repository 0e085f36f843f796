//! The instruction decoder. An input's first byte chooses a member, the next two an entry, and the rest is code.

use std::sync::LazyLock;

use millsim_members::encoding::Encoding;
use millsim_members::space;

use super::conasm::{MEMBERS, images};
use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "decoder", form: Form::Binary, seeds, check };

static ENCODINGS: LazyLock<[Encoding; 4]> = LazyLock::new(|| MEMBERS.each_ref().map(Encoding::new));

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (choice, member) in (0..).zip(&*MEMBERS) {
        for image in images(member) {
            for ebb in image.routines.iter().flat_map(|routine| &routine.ebbs) {
                let entry = (ebb.address - space::CODE) as u16;
                seeds.push([&[choice][..], &entry.to_le_bytes(), &image.code].concat());
            }
        }
    }
    seeds
}

fn check(input: &[u8]) -> Verdict {
    let &[choice, low, high, ref code @ ..] = input else { return Verdict::Refused };
    let entry = space::CODE + u64::from(u16::from_le_bytes([low, high]));
    verdict(ENCODINGS[usize::from(choice) % ENCODINGS.len()].decode_ebb(code, entry))
}
