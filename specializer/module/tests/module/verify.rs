use cranelift_entity::EntityRef;
use millsim_module::{
    Block, Definition, Edge, Function, Operation, Symbol, Terminator, Value, genasm, verify,
};

use crate::{assert_has, parse};

#[test]
fn each_rule_of_a_function() {
    for (body, problem) in [
        ("%a = not %b\n%b = not %x\nretn", "`%b` is used before it is defined"),
        ("br %x, a, b\na:\n%y = not %x\nbr b\nb:\n%z = not %y\nretn", "not defined on every path"),
        ("%z = not %y\nretn\nnever:\n%y = not %x\nretn", "in any block that can be reached"),
        ("top:\nbr top", "no edge may lead to the first block"),
        ("br a(%x)\na(%y: d):\nretn", "takes (d), but is given (w)"),
        ("br a(1, 2)\na(%y: d):\nretn", "takes (d), but is given (d, d)"),
        ("retn %x", "returns (), but this gives (w)"),
        ("%a = add.carry %x, %x\nretn", "gives (w, w), but its results are (w)"),
        ("%a: d = not %x\nretn", "gives (w), but its results are (d)"),
        ("%a, %b = not.carry %x\nretn", "no ganged condition"),
        ("%a = add %v, 0:b64\nretn", "whose operands have 32 bytes"),
        ("%a, %b = widenuv 0:dv\nretn", "whose operands have 8 bytes"),
        ("%a = pick %v, 0:wv\nretn", "a selector that is a scalar"),
        ("br %v, a, a\na:\nretn", "a predicate must be a scalar"),
        ("store [%p], %x if %v\nretn", "a predicate must be a scalar"),
        ("%a = load w [%x]\nretn", "a base must be a `p`"),
        ("%a = lea [%p + %v]\nretn", "an index must be a scalar"),
        ("switch %x, -1: a, 0xffffffff: a, default: a\na:\nretn", "appears twice"),
        ("switch %x, 0x100000000: a, default: a\na:\nretn", "does not fit `w`"),
        ("jump %p, a, b\na:\nbr b\nb:\nretn", "no other edge may"),
        ("jump %p, a(%x)\na(%y: w):\nretn", "no parameters"),
        ("catch a, b\na:\nretn\nb:\nretn", "one `w` parameter"),
        ("unwind %p, %p, %p", "the value must be a `w`"),
        ("outcall exit()\nretn", "takes 1 argument(s), but has 0"),
        ("outcall exit(%x)\nretn", "must be a `d`"),
        ("call %x()\nretn", "the callee must be a `p`"),
        ("%w = args 8\nretn", "no later call"),
        ("%w = args 8\nbr a\na:\ncall @g() window %w\nretn", "no later call"),
        ("%w = args 8\n%u = args 8\ncall @g() window %u\nretn", "ends the window"),
        ("%w = args 8\ncall %p()\ncall @g() window %w\nretn", "ends the window"),
        ("%w = args 8\ncall @g(0:b64)\ncall @g() window %w\nretn", "ends the window"),
        ("%w = args 8\ncall @g() window %w\ncall @g() window %w\nretn", "serve no other call"),
        ("call @g() window %p\nretn", "must come from the latest `args`"),
        ("local $a size 4 align 32\nretn", "aligned to 32"),
        ("local $a size 0x40000000\nlocal $b size 1\nretn", "more than 1 GiB"),
    ] {
        let text = format!("func @f(%x: w, %p: p, %v: bv) {{\n{body}\n}}");
        assert_has(genasm::parse(&text, "f.gen").expect_err(body), problem);
    }
}

#[test]
fn each_rule_of_a_symbol() {
    for (text, problem) in [
        ("private declare @f", "needs a definition"),
        ("common data @d { w 1 }", "only zeroed, writable data"),
        ("data @d size 4 align 3", "not a power of two"),
        ("data @d size 0x40000001", "at most 1 GiB"),
        ("alias @a = @b\nalias @b = @c\nalias @c = @b", "in a circle"),
        ("data @d size 4\nconstructor @d", "data cannot be a constructor"),
        ("func @f(%x: w restrict) {\nretn\n}", "only a pointer can be"),
    ] {
        assert_has(genasm::parse(text, "f.gen").expect_err(text), problem);
    }
}

#[test]
fn what_no_text_can_say() {
    let damaged = |damage: fn(&mut Function)| {
        let mut module = parse("func @f(%x: w) {\n%y = con w 1\nretn\n}");
        module.functions_mut().for_each(damage);
        verify(&module).unwrap_err().to_string()
    };
    fn replace(function: &mut Function, operation: Operation) {
        function.blocks[Block::ENTRY].insts[0].operation = operation;
    }
    assert_eq!(
        damaged(|function| replace(function, Operation::Alloca(Value::new(9)))),
        "in `f`, `block0`, op 1 (`alloca`): `%9` does not exist"
    );
    assert_has(damaged(|function| replace(function, Operation::Con(1 << 32))), "does not fit `w`");
    let symbol =
        |function: &mut Function| replace(function, Operation::Symbol { symbol: Symbol::new(1), offset: 0 });
    assert_has(damaged(symbol), "`symbol1` does not exist");
    assert_has(damaged(|function| function.blocks.clear()), "`block0` does not exist");
    let stray = |function: &mut Function| {
        let block = function.add_block(&[]);
        function.blocks[block].terminator = Terminator::Br(Edge::new(Block::new(5), []));
    };
    assert_has(damaged(stray), "`block5` does not exist");
    let twice = |function: &mut Function| function.blocks[Block::ENTRY].insts[0].results[0] = Value::new(0);
    assert_has(damaged(twice), "`%x` is defined twice");
}

#[test]
fn addresses_in_data_stay_inside_and_apart() {
    for (offset, problem) in [(9, "does not lie within"), (4, "overlap")] {
        let mut module = parse("data @d { p @d, @d }");
        let Definition::Data(data) = &mut module.symbols[Symbol::new(0)].definition else { panic!() };
        data.relocations[1].offset = offset;
        assert_has(verify(&module).unwrap_err(), problem);
    }
}

#[test]
fn a_linked_module_has_no_loose_ends() {
    for (text, problem) in [
        ("declare @f", "not defined"),
        ("data @d size 1\nalias @a = @d", "an alias"),
        ("func @f() {\ncall @f(1:w)\nretn\n}", "the call is (w) -> (), but `f` is () -> ()"),
        ("data @d size 1\nfunc @f() {\ncall @d()\nretn\n}", "is data"),
    ] {
        assert_has(verify::linked(&parse(text)).unwrap_err(), problem);
    }
}
