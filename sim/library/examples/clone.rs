//! Clones a function twice: with a parameter bound to a constant, and with a global turned into a parameter.

use millsim::{Cloning, Compiler, Machine, Member, Run, Specializer, Type, Value};

const SOURCE: &str = r#"
    unsigned seed = 1;

    unsigned roll(unsigned sides) {
        seed = seed * 1103515245 + 12345;
        return (seed >> 16) % sides;
    }

    unsigned game(void) { return roll(8) + roll(8) + roll(20); }
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("dice.c");
    std::fs::write(&path, SOURCE)?;
    let mut module = Compiler::new().replaceable(["roll"]).compile(&[path])?;

    let edit = module.clone_function(&Cloning::new("roll", "roll8").bind("sides", 8).redirect_callers())?;
    println!("{edit}");
    assert_eq!((edit.redirected_calls, edit.other_calls), (2, 1));

    let seed = Some(Value::Symbol("seed".into()));
    module.clone_function(&Cloning::new("roll", "roll_r").parameter(
        Some(0),
        "state",
        Type::U32.pointer(),
        seed,
    ))?;

    let mut machine = Machine::new(&module, &Specializer::new(Member::builtin("tin")?), &Run::new("dice"))?;
    let general = machine.call("roll_r", &[Value::in_out(1), 8.into()])?;
    let bound = machine.call("roll8", &[])?;
    println!("{}: {} cycles", machine.signature("roll_r")?, general.cycles);
    println!("{}: {} cycles", machine.signature("roll8")?, bound.cycles);
    // `roll_r` has left `seed` alone, and `roll8` masks where it divided.
    assert_eq!(general.results, bound.results);
    assert!(bound.cycles < general.cycles);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
