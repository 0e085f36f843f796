//! Each file in `tests/tidy` holds a module, a dividing line, and the module after tidying.
//! `MILLSIM_BLESS=1` rewrites what follows the line.

use std::fs;

use millsim_module::{genasm, tidy, verify};

use crate::parse;

const DIVIDER: &str = "// ---- after tidying ----\n";

#[test]
fn files() {
    let mut count = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tidy")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let (before, expected) = text.split_once(DIVIDER).unwrap_or((&text, ""));
        let mut module = parse(before);
        tidy::module(&mut module);
        verify(&module).unwrap();
        let found = genasm::print(&module);
        if std::env::var_os("MILLSIM_BLESS").is_some() {
            fs::write(&path, [before, DIVIDER, &found].concat()).unwrap();
        } else {
            assert!(found == expected, "{} gives this; MILLSIM_BLESS=1 accepts it:\n{found}", path.display());
        }
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn a_long_chain_of_constant_branches_goes_in_one_call() {
    let link = |n: usize| {
        format!("b{n}(%x{n}: w):\n%y{n} = add %x{n}, 2\nbr %y{n}, b{}(%y{n}), out(%y{n})\n", n + 1)
    };
    let chain: String = (0..20_000).map(link).collect();
    let mut module = parse(&format!(
        "func @f() -> w {{\nbr b0(1)\n{chain}b20000(%z: w):\nbr out(%z)\nout(%r: w):\nretn %r\n}}"
    ));
    tidy::module(&mut module);
    assert_eq!(genasm::print(&module), "func @f() -> w {\n    %y19999 = con w 40001\n    retn %y19999\n}\n");
}
