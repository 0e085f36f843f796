//! Encoding, linking and decoding.

use std::collections::HashSet;

use millsim_members::bundle::{Bundle, Placed};
use millsim_members::encoding::{Encoding, link};
use millsim_members::program::Label;
use millsim_members::{Member, Op, Opcode, Width, space};

use crate::random::Maker;

pub fn members(random: u64) -> impl Iterator<Item = Member> {
    Member::BUILTIN.into_iter().filter_map(Member::builtin).chain((0..random).map(Member::random))
}

#[test]
fn decoding_gives_back_what_was_encoded() {
    let mut seen = HashSet::new();
    for (seed, member) in members(150).enumerate() {
        let program = Maker::new(&member, seed as u64).program();
        let image = link(&program, &member).unwrap_or_else(|error| panic!("{}: {error}", member.name));
        let address = |label| match label {
            Label::Code(routine, ebb) => {
                image.routines[routine.as_u32() as usize].ebbs[ebb.as_u32() as usize].address
            }
            Label::Data(datum) => image.data[datum.as_u32() as usize].address,
        };
        let encoding = Encoding::new(&member);
        let mut next = space::CODE;
        for (id, routine) in &program.routines {
            for (ebb_id, ebb) in &routine.ebbs {
                let decoded =
                    encoding.decode_ebb(&image.code, address(Label::Code(id, ebb_id))).unwrap().instructions;
                assert_eq!(decoded.len(), ebb.bundles.len());
                for (decoded, bundle) in decoded.iter().zip(&ebb.bundles) {
                    let ops = bundle.ops().iter().map(|Placed { slot, op, .. }| {
                        seen.insert(op.opcode());
                        let op = match *op {
                            Op::ConAddress { label, offset } => {
                                Op::Con(Width::D, address(label).wrapping_add_signed(offset.into()).into())
                            }
                            _ => op.map(|&position| position, |&label| address(label)),
                        };
                        Placed { slot: *slot, op, note: () }
                    });
                    assert_eq!(decoded.bundle, Bundle::new(ops.collect()), "{}", member.name);
                }
                let last = decoded.last().unwrap();
                assert_eq!(last.exu.start, next, "EBBs leave no gaps");
                next = last.flow.end;
            }
        }
        assert_eq!(next, space::CODE + image.code.len() as u64);
    }
    assert_eq!(seen.len(), Opcode::ALL.len());
}

#[test]
fn any_bytes_at_any_address_decode_or_are_refused() {
    let (mut decoded, mut refused) = (0, 0);
    for (seed, member) in members(20).enumerate() {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let mut code = link(&Maker::new(&member, seed as u64).program(), &member).unwrap().code;
        for _ in 0..code.len() / 40 {
            let at = rng.usize(..code.len());
            code[at] ^= 1 << rng.u8(..8);
        }
        let encoding = Encoding::new(&member);
        for address in (space::CODE - 2..space::CODE + code.len() as u64 + 2).chain([0, u64::MAX]) {
            let Ok(ebb) = encoding.decode_ebb(&code, address) else {
                refused += 1;
                continue;
            };
            decoded += 1;
            for placed in ebb.instructions.iter().flat_map(|instruction| instruction.bundle.ops()) {
                assert_eq!(encoding.check_fields(&placed.op), Ok(()));
                assert!(member.slots_with(placed.op.opcode().row().unit).contains(placed.slot));
            }
        }
        assert!(encoding.decode_ebb(&[0; 4096], space::CODE + 2048).is_err());
    }
    assert!(decoded > 0 && refused > 0);
}
