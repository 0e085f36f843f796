//! Sizes, gangs and lag, worked out by hand, and what the linker refuses.

use millsim_members::bundle::{Address, Base, Bundle, Deferral, Guard, Placed, Sense, Target};
use millsim_members::encoding::{Encoding, Stream, link, slots_needed};
use millsim_members::ops::{SlotKind, Unit};
use millsim_members::program::{Ebb, Note, Routine};
use millsim_members::{BeltPosition, Member, Op, Opcode, Program, Slot, Width};

use crate::conasm::assembled;
use crate::encoding::members;
use crate::random::LabelledOp;

fn tin() -> Member {
    Member::builtin("tin").unwrap()
}

/// The bytes of each instruction's exu and flow half, in the first EBB of a routine for Tin.
fn halves(body: &str) -> Vec<(u64, u64)> {
    let image = link(&assembled(&format!("routine @f {{ {body} }}"), &tin()), &tin()).unwrap();
    let ebb = Encoding::new(&tin()).decode_ebb(&image.code, image.routines[0].ebbs[0].address).unwrap();
    ebb.instructions
        .iter()
        .map(|half| (half.exu.end - half.exu.start, half.flow.end - half.flow.start))
        .collect()
}

#[test]
fn tins_slots_have_the_fewest_bits() {
    let encoding = Encoding::new(&tin());
    // 4 registers + 4 constants x 10 shapes + 128 offsets x 10 shapes = 1,324 codes.
    assert_eq!(encoding.slot_bits(SlotKind::Reader), [11, 11]);
    // 8 x 8 x 9 picks.
    assert_eq!(encoding.slot_bits(SlotKind::Pick), [10]);
    // 8 x 128 spills, and in the first slot a no-op.
    assert_eq!(encoding.slot_bits(SlotKind::Writer), [11, 10]);
    // The second slot only continues gangs, with 8 positions or 8 conditions.
    assert_eq!(encoding.slot_bits(SlotKind::Exu), [14, 4]);
    // Up to 11 bytes, and 3 x 3 x 2 x 3 counts; up to 16 bytes, and 3 x 9 x 7 counts.
    assert_eq!([Stream::Exu, Stream::Flow].map(|stream| encoding.header_bits(stream)), [4 + 6, 5 + 8]);
}

#[test]
fn lag_stands_for_empty_halves_as_far_as_the_hole_can_count() {
    // A bare `retn` is 13 + 17 bits. Nothing comes before the first half that could carry lag.
    assert_eq!(halves("retn();"), [(1, 4)]);
    // `rd` is 10 + 11 bits, which leaves a hole of 3, and so does a flow no-op: both can lag for 7.
    assert_eq!(
        halves(&format!("rd(w, 0); {} retn();", "nop;".repeat(7))),
        [&[(3, 1)][..], &[(0, 0); 7], &[(1, 4)]].concat()
    );
    // `add` is 10 + 14 bits and leaves no hole, so an explicit no-op follows.
    assert_eq!(halves("add(b0, b1); nop; retn();"), [(3, 1), (1, 0), (0, 4)]);
}

#[test]
fn an_offset_takes_only_the_bytes_that_it_needs() {
    let jump = |padding| {
        halves(&format!("br(far); near: {} trap(); far: trap();", "add(b0, b1);".repeat(padding)))[0].1
    };
    assert_eq!(halves("self: br(self);")[0].1, 4);
    assert_eq!([jump(0), jump(100), jump(25_000)], [4 + 1, 4 + 2, 4 + 4]);
    // 13 + 17 bits, a morsel, and one byte for an offset of -256, which is stored as 255.
    let load = |offset| halves(&format!("load(w, [b0 {offset}]); trap();"))[0].1;
    assert_eq!(["", "- 1", "- 256", "+ 256"].map(load), [5, 5, 6, 7]);
}

#[test]
fn gangs_are_as_long_as_their_payload() {
    let silver = Member::builtin("silver").unwrap();
    let slots = |op: Op<(), ()>| slots_needed(&op, &silver);
    // A slot has 32 + 3 x 4 bits for a constant.
    assert_eq!([1 << 43, 1 << 44, u64::MAX.into()].map(|bits| slots(Op::Con(Width::D, bits))), [1, 2, 1]);
    assert_eq!(slots(Op::Con(Width::Q, u128::MAX >> 1)), 3);
    // Beside an offset there are 3 morsels, and without one 3 + 8.
    let branch = |target, items| slots(Op::Br { guard: None, target, list: Some(vec![(); items].into()) });
    assert_eq!([3, 4, 14, 15].map(|items| branch(Target::Direct(()), items)), [1, 2, 2, 3]);
    assert_eq!([10, 11].map(|items| branch(Target::Belt(()), items)), [1, 2]);
}

#[test]
fn the_list_limit_always_fits() {
    for member in members(300) {
        for target in [Target::Direct(()), Target::Belt(())] {
            let guard = Some(Guard { sense: Sense::True, predicate: () });
            let op = Op::Br { guard, target, list: Some(vec![(); member.list_limit()].into()) };
            assert!(
                !member.gang_starts(Unit::Control, slots_needed(&op, &member)).is_empty(),
                "{}",
                member.name
            );
        }
        assert_eq!(slots_needed(&Op::<(), ()>::Rescue(u32::MAX.into()), &member), 1);
    }
}

fn refusal(instructions: Vec<Vec<(u8, LabelledOp)>>) -> String {
    let placed = |(slot, op)| Placed { slot: Slot(slot), op, note: Note::default() };
    let bundles =
        instructions.into_iter().map(|ops| Bundle::new(ops.into_iter().map(placed).collect())).collect();
    let ebbs = [Ebb { name: "top".into(), entry: Vec::new(), bundles }].into_iter().collect();
    let routines = [Routine { name: "f".into(), ebbs, ..Routine::default() }].into_iter().collect();
    link(&Program { routines, ..Program::default() }, &tin()).unwrap_err().to_string()
}

#[test]
fn the_linker_says_where_and_why_it_refuses() {
    let (b0, shape) = (BeltPosition(0), Width::W.into());
    let add =
        |immediate| Op::Compute { computation: Opcode::Add.into(), operands: [b0][..].into(), immediate };
    let load = |delay| Op::Load {
        shape,
        address: Address { base: Base::Belt(b0), index: None, offset: 0 },
        deferral: Deferral::Delay(delay),
    };
    let wide = Op::Con(Width::D, 1 << 60);
    for (ops, reason) in [
        (vec![(1, add(Some(1)))], "`add` is in exu slot 1, but that slot has no ALU unit"),
        (vec![(2, Op::Stackf(0))], "tin has only 2"),
        (vec![(0, wide.clone()), (1, Op::Stackf(0))], "overlaps"),
        (vec![(1, wide)], "its gang of 2 slots runs past the last one"),
        (vec![(0, add(Some(8)))], "its immediate is 8, but a morsel holds 0 to 7"),
        (vec![(0, add(None))], "it takes 2 operand(s), not 1"),
        (vec![(0, load(12))], "its delay is 12, but must be from 3 to 11"),
        (vec![(0, Op::Alloca(BeltPosition(8)))], "it reads b8, but the belt ends at b7"),
        (vec![(0, Op::Rescue(1 << 8))], "past b7"),
        (vec![(0, Op::Fill { offset: 128, shape })], "offset 128 is past a scratchpad of 128 bytes"),
        (vec![(0, Op::Con(Width::Q, 0))], "tin has no shape q"),
        (vec![(0, Op::Con(Width::B, 256))], "do not fit the width b"),
        (vec![(0, Op::Trap)], "instructions follow it"),
    ] {
        let message = refusal(vec![vec![], ops, vec![(0, Op::Trap)]]);
        assert!(
            message.starts_with("in `f`, EBB `top`, instruction 1: ") && message.contains(reason),
            "{message}"
        );
    }
    assert!(refusal(vec![vec![]]).contains("does not end in an unpredicated transfer"));
    assert!(refusal(vec![]).contains("does not end in an unpredicated transfer"));
}
