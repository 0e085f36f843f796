//! Files in the formats of the first release. They are never made again: every later release has to read them.

use std::collections::HashSet;

use millsim_members::data::Section;
use millsim_members::encoding::link;
use millsim_members::member::Population;
use millsim_members::{Image, Member, Opcode, conasm};

use crate::conasm::assembled;

pub const WHOLE: &str = include_str!("../fixtures/whole.ron");
pub const BASED: &str = include_str!("../fixtures/based.ron");
pub const EVERYTHING: &str = include_str!("../fixtures/everything.con");

pub fn whole() -> Member {
    Member::from_ron(WHOLE, "x.ron").unwrap_or_else(|error| panic!("{error}"))
}

pub fn image() -> Image {
    link(&assembled(EVERYTHING, &whole()), &whole()).unwrap()
}

#[test]
fn a_whole_member_still_opens() {
    let member = whole();
    assert_eq!((&*member.name, member.belt, member.latency.dram), ("whole", 32, 250));
    assert_eq!((&member.exu.divide, member.memory.backless), (&Population::Listed(vec![1, 3]), false));
    // Each field comes back in its place, whatever has been added between them.
    let printed = member.to_ron();
    let fields = |text: &str| -> Vec<String> {
        text.lines().filter_map(|line| Some(line.split("//").next()?.trim().to_owned())).collect()
    };
    let mut now = fields(&printed).into_iter();
    for field in fields(WHOLE) {
        assert!(now.any(|line| line == field), "`{field}` is lost");
    }
}

#[test]
fn a_member_with_a_base_still_opens() {
    let mut expected = Member { name: "based".into(), belt: 32, ..Member::builtin("copper").unwrap() };
    (expected.exu.slots, expected.exu.float) = (4, Population::First(1));
    expected.exu.multiply = Population::Listed(vec![0, 2]);
    (expected.latency.dram, expected.memory.valid_bytes) = (1000, false);
    assert_eq!(Member::from_ron(BASED, "based.ron"), Ok(expected));
}

#[test]
fn conasm_code_still_assembles() {
    let program = assembled(EVERYTHING, &whole());
    let outline: Vec<_> = program.routines.values().map(|it| (&*it.name, it.ebbs.len())).collect();
    assert_eq!(outline, [("compute", 1), ("memory", 1), ("control", 7)]);
    let ebbs = program.routines.values().flat_map(|routine| routine.ebbs.values());
    let ops = ebbs.flat_map(|ebb| &ebb.bundles).flat_map(|bundle| bundle.ops());
    let opcodes: HashSet<Opcode> = ops.map(|placed| placed.op.opcode()).collect();
    assert_eq!(opcodes.iter().filter(|opcode| opcode.row().compute.is_none()).count(), 30);
    let text = conasm::print(&program, &whole());
    for part in [
        "sub.carry(b4 %x, b3 %zero) %difference %borrow",
        "widens(d, b4 %x) slot 5",
        "con(d, 0x4004000000000000)",
        "con(d, @table + 8)",
        r#"source l.h "last" "l.h" [m.c:9];"#,
        "%i * 4 - 8], 3)",
        "load(b16, [inp], tag 1)",
        "%maybe: w",
        r#""the end", [])"#,
        r#"trap("no way")"#,
    ] {
        assert!(text.contains(part), "`{part}` is not in {text}");
    }
}

#[test]
fn conasm_data_still_assembles() {
    use Section::*;
    let (program, image) = (assembled(EVERYTHING, &whole()), image());
    let outline: Vec<_> =
        program.data.values().map(|it| (&*it.name, it.section, it.size, it.align)).collect();
    let expected = [
        ("greeting", Constant, 17, 1),
        ("table", Writable, 60, 16),
        ("odd name", Fixed, 8, 8),
        ("pool", Appended, 4096, 1),
        ("empty", Constant, 0, 1),
    ];
    assert_eq!(outline, expected);
    assert_eq!(&image.memory.constants[..17], "héllo\t\"you\"\r\n\\\x7f\0".as_bytes());
    let (greeting, table) = (image.data[0].address, image.data[1].address);
    let bytes: [&[u8]; _] = [
        &[1, 255, 5, 0xef, 0xbe, 0, 0, 0],
        &1000u32.to_le_bytes(),
        &1.5f32.to_le_bytes(),
        &(-2.5e-3f64).to_le_bytes(),
        &0x0123456789abcdef0123456789abcdef_u128.to_le_bytes(),
        &(greeting + 1).to_le_bytes(),
        &image.routines[2].ebbs[2].address.to_le_bytes(),
        &((table + 8 - greeting) as u32).to_le_bytes(),
    ];
    assert_eq!(image.memory.data[..8], (table - 4).to_le_bytes());
    assert_eq!(image.memory.data[16..], bytes.concat());
}
