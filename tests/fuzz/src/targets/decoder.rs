//! The instruction decoder. An input's first byte chooses a member, the next two an entry, and the rest is code.

use std::sync::LazyLock;

use millsim_members::encoding::Encoding;
use millsim_members::{Member, space};

use super::conasm::{MEMBERS, images};
use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "decoder", form: Form::Binary, seeds, check };

/// The built-in members, then random ones, which have the corners that those lack.
static ENCODINGS: LazyLock<Vec<Encoding>> = LazyLock::new(|| {
    MEMBERS.iter().cloned().chain((0..28).map(Member::random)).map(|member| Encoding::new(&member)).collect()
});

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
    let encoding = &ENCODINGS[usize::from(choice) % ENCODINGS.len()];
    verdict(encoding.decode_ebb(code, entry).inspect(|ebb| {
        for placed in ebb.instructions.iter().flat_map(|instruction| instruction.bundle.ops()) {
            assert_eq!(encoding.check_fields(&placed.op), Ok(()), "it decodes to {:?}", placed.op);
        }
    }))
}
