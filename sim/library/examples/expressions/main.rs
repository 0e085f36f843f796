//! A small language with a front end of its own, which emits genAsm as `docs/genasm.md` specifies it.
//!
//! `demo.expr` shows the language. Tuples are flat, `extern` names a function of the C library, and a function
//! can call itself and those above it. With `--genasm` this prints what it emits, and runs nothing.

mod compiler;
mod tokens;

use std::error::Error;

use millsim::{Machine, Member, Module, Run, Specializer, Value};

const DEMO: &str = include_str!("demo.expr");

fn load(source: &str, member: &str) -> Result<Machine, Box<dyn Error>> {
    let module = Module::from_genasm(&compiler::compile(source, "demo.expr")?, "demo.gen")?;
    Ok(Machine::new(&module, &Specializer::new(Member::builtin(member)?), &Run::new("demo"))?)
}

fn calls() -> [(&'static str, Vec<Value>); 6] {
    [
        ("divmod", vec![(-47).into(), 5.into()]),
        ("fibonacci", vec![15.into()]),
        ("gcd", vec![1071.into(), 462.into()]),
        ("roots", vec![2.0.into(), (-2.0).into(), (-1.5).into()]),
        ("digits", vec![Value::Integer(9_876_543_210)]),
        ("mean_digit", vec![Value::Integer(9_876_543_210)]),
    ]
}

fn show(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().any(|argument| argument == "--genasm") {
        print!("{}", compiler::compile(DEMO, "demo.expr")?);
        return Ok(());
    }
    // Each is a first call, so its cycles include fetching its code from DRAM.
    for member in ["tin", "gold"] {
        let mut machine = load(DEMO, member)?;
        for (name, arguments) in calls() {
            let returned = machine.call(name, &arguments)?;
            let (arguments, results) = (show(&arguments), show(&returned.results));
            println!("{member:4} {:6} cycles  {name}({arguments}) = {results}", returned.cycles);
        }
    }
    Ok(())
}

#[test]
fn every_member_gets_the_same_results() {
    let expected = ["-9, -2", "610", "21", "true, -0.5, 1.5", "9, 8, 7, 6, 5, 4, 3, 2, 1, 0", "4.5"];
    for member in ["tin", "copper", "silver", "gold"] {
        let mut machine = load(DEMO, member).unwrap();
        let results = calls().map(|(name, arguments)| show(&machine.call(name, &arguments).unwrap().results));
        assert_eq!(results, expected, "{member}");
        let complex = machine.call("roots", &[1.0.into(), 0.0.into(), 1.0.into()]).unwrap();
        assert_eq!(complex.results[0], Value::Bool(false), "{member}");
        let fault = machine.call("divmod", &[1.into(), 0.into()]).unwrap_err().to_string();
        assert!(fault.contains("demo.expr:3"), "{member}: {fault}");
    }
}

#[test]
fn a_bad_program_is_told_where() {
    let deep = format!("fn f() -> int = {}", "(".repeat(1000));
    for (source, expected) in [
        ("fn f(a: int) -> int =\n  a + 1.5;", "2:5: `+` cannot take (int) and (float)"),
        ("fn f() -> int = (let a = 1 in a) + a;", "1:36: no variable `a` is defined before this"),
        ("fn f() -> int = let a, b = 1 in a;", "1:28: (int) cannot be bound to (a, b)"),
        ("fn f() -> int = if 1 then 2 else 3;", "1:20: expected (bool), found (int)"),
        ("fn f() -> int = f(1);", "1:18: expected (), found (int)"),
        ("fn f() -> int = 1", "1:18: expected `;`"),
        (&deep, "1:217: this is nested too deeply; move part of it to a function"),
    ] {
        assert_eq!(compiler::compile(source, "bad.expr").unwrap_err().to_string(), expected);
    }
}
