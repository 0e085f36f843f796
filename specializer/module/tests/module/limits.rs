//! What is too large is refused, and what is only large is no burden.

use millsim_members::program::{Place, Scope, ScopeId};
use millsim_module::file::{self, FileError};
use millsim_module::limits::{Part, TooLarge};
use millsim_module::link::{self, Input, Roots};
use millsim_module::{Block, Module, Type, genasm, tidy, verify};

use crate::{assert_has, parse};

fn refusal(text: &str) -> String {
    genasm::parse(text, "t.gen").map(drop).unwrap_err().to_string()
}

fn repeated(count: u64, line: impl Fn(u64) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_short_text_cannot_ask_for_much_memory() {
    for item in ["b 1", "p @a"] {
        assert_has(refusal(&format!("data @a {{\nzero 1000000000\n{item}\n}}")), "at most 256 MiB");
    }
    let pieces = repeated(100, |offset| format!("b at {offset}, "));
    let text = format!(
        "struct s size 100 align 1 passed ({pieces}) {{}}\nsignature @f({})",
        "struct s, ".repeat(100)
    );
    assert_has(refusal(&text), "at most 4096 parameters");
}

#[test]
fn the_verifier_and_the_file_reader_agree_on_a_limit() {
    let mut module = parse("func @f() { retn }");
    let grow = |module: &mut Module, count| {
        module.functions_mut().for_each(|function| (0..count).for_each(|_| _ = function.add_value(Type::B)));
    };
    grow(&mut module, Part::Value.limit());
    assert_eq!(verify(&module), Ok(()));
    grow(&mut module, 1);
    assert_has(verify(&module).unwrap_err(), "at most 6000000 values");
    assert_eq!(file::read(&file::write(&module)).map(drop), Err(FileError::TooLarge(TooLarge(Part::Value))));
}

#[test]
fn the_parser_stops_at_each_limit() {
    if std::env::var_os("MILLSIM_LONG_TESTS").is_none() {
        return;
    }
    let past = |part: Part, before: &str, item: &dyn Fn(u64) -> String| {
        let text = format!("{before}{}", repeated(part.limit() + 1, item));
        assert_has(refusal(&text), &TooLarge(part).to_string());
    };
    past(Part::Symbol, "", &|number| format!("declare @s{number}\n"));
    past(Part::Block, "func @f() {\n", &|number| format!("b{number}:\ntrap\n"));
    past(Part::Op, "func @f(%a: w) {\n", &|_| "store [@f], %a\n".into());
    past(Part::Value, "func @f(", &|_| "_: w, ".into());
    past(Part::Edge, "func @f(%a: w) {\nend:\nswitch %a,\n", &|number| format!("{number}: end,\n"));
    past(Part::Address, "data @a {\n", &|_| "p @a\n".into());
}

/// Each of these once took the square of its size, at some stage.
#[test]
fn long_chains_and_lists_are_no_burden() {
    const COUNT: u64 = 20_000;
    let aliases = repeated(COUNT, |number| format!("alias @a{number} = @a{} + 1\n", number + 1));
    let calls = repeated(COUNT, |number| format!("%p{number}: p restrict = call @new(@a{number})\n"));
    let records = |size: u32| {
        let users = repeated(COUNT / 4, |number| {
            format!("struct r{number} size 8 align 8 {{ next: *struct r{} at 0 }}\n", number + 1)
        });
        format!("{users}struct r{} size {size} align 1 {{}}\n", COUNT / 4)
    };
    let text =
        format!("{aliases}data @a{COUNT} size 1\nweak declare @new\nfunc @main() {{\n{calls}retn\n}}\n");
    let modules = [parse(&(text + &records(1))), parse(&records(2))];
    let roots = Roots { names: vec!["main".into()], ..Roots::default() };
    let inputs = modules.each_ref().map(|module| Input::new("t.gen", module));
    let mut module = link::program(&inputs, &[], &roots).unwrap().module;
    tidy::module(&mut module);
    assert_eq!(module.records.0.len() as u64, 2 * (COUNT / 4 + 1));
    assert_has(genasm::print(&module), &format!("addr @a{COUNT} + {COUNT}\n"));
    assert_has(
        refusal(&format!("func @f() {{\n%x = add {}1\nretn\n}}", "1, ".repeat(100_000))),
        "nothing tells",
    );
}

#[test]
fn only_so_many_inlined_calls_are_printed() {
    let mut module = parse("func @f() { retn }");
    for function in module.functions_mut() {
        let place = |index| Place { scope: ScopeId::from_u32(index), line: 1 };
        let scope = |index: u32| Scope {
            function: "g".into(),
            file: "g.c".into(),
            call: index.checked_sub(1).map(place),
        };
        function.scopes = (0..1000).map(scope).collect();
        function.blocks[Block::ENTRY].place = Some(place(999));
    }
    let text = genasm::print(&module);
    assert_eq!(text.matches(" from ").count(), 256);
    assert_eq!(genasm::print(&parse(&text)), text);
}
