use millsim_module::interface::{Interface, Route};
use millsim_module::link::{self, Input};
use millsim_module::{Module, file, genasm};

use crate::{assert_has, parse};

const SIGNATURES: &str = include_str!("../fixtures/signatures.gen");
/// Written by the first release, and never made again.
const STORED: &[u8] = include_bytes!("../fixtures/signatures.mill");

fn interface<'a>(module: &'a Module, name: &str) -> &'a Interface {
    module.symbols[module.find(name).unwrap()].interface.as_ref().unwrap()
}

#[test]
fn signatures_come_back_from_text_and_from_a_file() {
    let module = parse(SIGNATURES);
    assert_eq!(genasm::print(&module), SIGNATURES);
    assert_eq!(file::read(&file::write(&module)).unwrap(), module);
    let stored = file::read(STORED).unwrap();
    assert_eq!(
        (&stored.records, interface(&stored, "first")),
        (&module.records, interface(&module, "first"))
    );
}

#[test]
fn a_large_result_comes_first_in_the_window() {
    let module = parse(SIGNATURES);
    let plan = interface(&module, "first").plan(&module.records).unwrap();
    assert_eq!((&plan.results[0], &plan.parameters[1]), (&Route::Window(0), &Route::Window(160)));
    assert_eq!(plan.window_bytes, 320);
}

#[test]
fn a_signature_gives_the_types_of_a_call() {
    let module = parse("signature @g(u8, f64) -> i16\nfunc @f() -> h {\n%r = call @g(1, 2.0)\nretn %r\n}");
    assert_has(genasm::print(&module), "%r: h = call @g(1:b, 0x4000000000000000:d)");
}

#[test]
fn what_cannot_be_true_is_refused() {
    let deep = format!("signature @f({}i8)", "*".repeat(100));
    for (text, problem) in [
        ("signature @f(i64)\nfunc @f(%x: w) { retn }", "its signature means (d) -> (), but it is (w) -> ()"),
        ("signature @f(struct s)", "does not say how `struct s` is passed"),
        ("signature @f(void)", "a `void` cannot be passed by value"),
        ("signature @f(int)", "expected a source type"),
        ("signature @f(..., i32)", "expected `)` after `...`"),
        ("signature @f()\nsignature @f()", "has a signature already"),
        ("signature @f()\ndata @f size 1", "data cannot have a signature"),
        ("struct s size 4 align 4 { x: i64 at 0 }", "`x` lies past its size"),
        ("struct s size 4 align 4 { x: struct s at 0 }", "holds itself"),
        ("struct s size 4 align 4 { x: struct t at 0 }", "has no size"),
        ("struct s size 4 align 4 { x: u8 at 0 bit 0 width 9 }", "does not fit a `u8`"),
        ("struct s size 4 align 4 passed (w at 4) {}", "must rise, within its size"),
        (&deep, "at most 64 deep"),
    ] {
        let error = genasm::parse(text, "test.gen").unwrap_err();
        assert_has(&error, problem);
        assert_has(&error, "test.gen:");
    }
}

fn list(function: &str, item: &str) -> Module {
    parse(&format!(
        "struct item size 8 align 8 {{ value: {item} at 0 }}
         struct list size 16 align 8 {{ next: *struct list at 0
             item: *struct item at 8 }}
         signature @{function}(*struct list)
         func @{function}(%list: p) {{ retn }}"
    ))
}

#[test]
fn linking_keeps_apart_structs_that_share_only_a_name() {
    let modules = [list("a", "i64"), list("b", "f64"), list("c", "i64")];
    let merged = link::merge(&modules.each_ref().map(|module| Input::new("part", module))).unwrap();
    assert_eq!(merged.records.0.keys().collect::<Vec<_>>(), ["item", "item.1", "list", "list.1"]);
    for (part, name) in modules.iter().zip(["a", "b", "c"]) {
        let like = |other| {
            merged.records.same_structure(interface(&merged, other), &part.records, interface(part, name))
        };
        assert_eq!(["a", "b", "c"].map(like), [name != "b", name == "b", name != "b"]);
    }
}
