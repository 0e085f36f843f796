use millsim_members::{Opcode, Service, Width};
use millsim_module::genasm::{self, print};
use millsim_module::{Block, Definition, Module, Operation, Type};

use crate::{EVERYTHING, assert_has, parse};

fn constants(module: &Module) -> Vec<(Type, u128)> {
    let (_, function) = module.functions().next().unwrap();
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    let constants = insts.filter_map(|inst| match inst.operation {
        Operation::Con(bits) => Some((function.ty(inst.results[0]), bits)),
        _ => None,
    });
    constants.collect()
}

#[test]
fn printing_is_a_fixed_point() {
    let text = print(&parse(EVERYTHING));
    assert_eq!(print(&parse(&text)), text);
    assert_eq!(parse(&print(&parse(&text))), parse(&text));
}

#[test]
fn straight_code_and_data_come_back_exactly() {
    let module = parse(EVERYTHING);
    let again = parse(&print(&module));
    for name in ["greeting", "odd name", "pool", "optional", "tail", "before", "shapes", "memory"] {
        let symbol = module.find(name).unwrap();
        assert_eq!(module.symbols[symbol], again.symbols[symbol]);
    }
    assert_eq!((module.constructors, module.destructors), (again.constructors, again.destructors));
}

#[test]
fn literals_take_their_type_from_where_they_stand() {
    let module = parse(
        "func @f(%x: h, %f: w) -> b {
            %a = sub -1, %x
            %b = shiftl %x, 3
            %c = mulf %f, 2
            %d = mulf %f, 0x2
            call @g(1.0, 5)
            retn 0xff
        }
        declare @g(d, q)",
    );
    let floats = [(Type::W, 0x4000_0000), (Type::W, 2), (Type::D, 0x3ff0 << 48)];
    let expected = [&[(Type::H, 0xffff), (Type::B, 3)], &floats[..], &[(Type::Q, 5), (Type::B, 255)]];
    assert_eq!(constants(&module), expected.concat());
}

#[test]
fn every_kind_of_constant_survives() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let width = Width::ALL[random.usize(..5)];
        let small = random.u128(..) >> random.u32(..128);
        let bits = if random.bool() { small } else { !small } & width.mask();
        let op = if matches!(width, Width::W | Width::D) && random.bool() { "addf" } else { "add" };
        let module = parse(&format!("func @f(%x: {width}) {{\n%y = {op} %x, {bits:#x}\nretn\n}}"));
        assert_eq!(constants(&parse(&print(&module))), [(width.into(), bits)]);
    }
}

#[test]
fn any_bytes_survive_in_data() {
    let mut random = fastrand::Rng::with_seed(2);
    let content = |module: &Module| {
        let Definition::Data(data) = &module.symbols.values().next().unwrap().definition else { panic!() };
        let mut bytes = data.bytes.clone();
        bytes.resize(data.size as usize, 0);
        bytes
    };
    for _ in 0..500 {
        let mut module = parse(&format!("data @d size 200 align {}", 1 << random.u32(..5)));
        let Definition::Data(data) = &mut module.symbols.values_mut().next().unwrap().definition else {
            panic!()
        };
        for _ in 0..random.usize(..4) {
            let (range, length) = ([0..=0, 32..=126, 0..=255][random.usize(..3)].clone(), random.usize(..66));
            data.bytes.extend((0..length).map(|_| random.u8(range.clone())));
        }
        data.size = (data.bytes.len() + random.usize(..3)) as u32;
        let again = parse(&print(&module));
        assert_eq!(content(&again), content(&module));
        assert_eq!(print(&again), print(&module));
    }
}

#[test]
fn names_may_clash_and_be_anything() {
    let names =
        ["x", "x.1", "", "0", "7", "none", "line", "block1", "a b", "\"\\\n", "é", "local", "default", "_"];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..50 {
        let mut module = parse(EVERYTHING);
        for function in module.functions_mut() {
            let mut name = || random.choice(names).filter(|_| random.u8(..4) > 0).map(Box::from);
            function.values.values_mut().for_each(|value| value.name = name());
            function.blocks.values_mut().for_each(|block| block.name = name());
        }
        let text = print(&module);
        assert_eq!(print(&parse(&text)), text);
    }
}

#[test]
fn files_as_editors_save_them() {
    let saved = format!("\u{feff}{}", EVERYTHING.replace("    ", "\t").replace('\n', "\r\n").trim_end());
    assert_eq!(parse(&saved), parse(EVERYTHING));
}

#[test]
fn a_source_file_gives_its_own_lines() {
    let module = genasm::parse_as_source("// one\nfunc @f() {\n\n  trap\n}", "f.gen").unwrap();
    let (_, function) = module.functions().next().unwrap();
    assert_eq!(function.blocks[Block::ENTRY].place.unwrap().line, 4);
    assert_eq!(&*function.scopes[0].file, "f.gen");
}

#[test]
fn mistakes_are_placed_and_explained() {
    for (body, line, explanation) in [
        ("%y = ad %x, 1\nretn", 2, "did you mean `add`?"),
        ("%y = lod w [%p]\nretn", 2, "did you mean `load`?"),
        ("%y = add.cary %x, 1\nretn", 2, "did you mean `carry`?"),
        ("spill %x\nretn", 2, "not an op of the abstract Mill"),
        ("%count = add %x, 1\n%y = not %cuont\nretn", 3, "did you mean `%count`?"),
        ("br lop\nloop:\nretn", 2, "did you mean `loop`?"),
        ("%x = add %x, 1\nretn", 2, "defined twice"),
        ("store [%p], 5\nretn", 2, "`5:w`"),
        ("%y = add %x, 0x100000000\nretn", 2, "does not fit `w`"),
        ("%y = call @g()\nretn", 2, "type of result 1"),
        ("%y = load w [%p + %x*3]\nretn", 2, "a scale is"),
        ("%y = not %x\nnext:\nretn", 3, "nothing falls through"),
        ("retn\nretn", 3, "follows the end of a block"),
        ("retn ; done", 2, "a comment starts with"),
        ("outcall exti(0)\nretn", 2, "did you mean `exit`?"),
        ("\n\n%y = add %x, %p\nretn", 4, "two operands of one shape"),
    ] {
        let error = genasm::parse(&format!("func @f(%x: w, %p: p) {{\n{body}\n}}"), "f.gen").unwrap_err();
        assert_has(&error, explanation);
        assert_eq!(error.line(), Some(line), "{error}");
    }
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    let mut random = fastrand::Rng::with_seed(4);
    let pieces: Vec<&str> = EVERYTHING.split_inclusive([' ', '\n', ',', '(', ')', ':', '[', ']']).collect();
    let mut accepted = 0;
    for _ in 0..2000 {
        let mut damaged = pieces.clone();
        let at = random.usize(..pieces.len());
        match random.u8(..8) {
            0 => damaged.truncate(at),
            1 | 2 => damaged[at] = "",
            _ => damaged[at] = pieces[random.usize(..pieces.len())],
        }
        match genasm::parse(&damaged.concat(), "f.gen") {
            Ok(module) => {
                let text = print(&module);
                assert_eq!(print(&parse(&text)), text);
                accepted += 1;
            }
            Err(error) => assert_has(error, "f.gen:"),
        }
    }
    assert!(accepted > 100);
}

const MANUAL: &str = include_str!("../../../../docs/genasm.md");

/// The blocks that show a grammar are marked `text`.
#[test]
fn every_example_in_the_manual_is_valid() {
    let blocks = MANUAL.split("```").skip(1).step_by(2);
    let examples: Vec<Module> = blocks.filter(|block| !block.starts_with("text")).map(parse).collect();
    assert!(examples.len() >= 3 && examples[0].find("main").is_some());
}

#[test]
fn the_manual_has_every_op() {
    let words: Vec<&str> = MANUAL.split(|c: char| !c.is_ascii_alphabetic()).collect();
    let computations = Opcode::ALL.iter().filter(|opcode| opcode.row().compute.is_some());
    for name in
        computations.map(|opcode| opcode.name()).chain(Service::ALL.iter().map(|service| service.name()))
    {
        let modes = ["", "ss", "us", "sx", "ux", "sw", "uw", "ssv", "usv", "sxv", "uxv", "swv", "uwv"];
        let mut stems = modes.iter().filter_map(|mode| name.strip_suffix(mode));
        assert!(stems.any(|stem| words.contains(&stem)), "docs/genasm.md lacks `{name}`");
    }
}
