//! Replaces one function of a linked program with one from another module, and runs it before and after.

use millsim::{Compiler, EditError, Error, Machine, Member, Module, Run, Specializer};

const PROGRAM: &str = r#"
    #include <stdio.h>
    struct item { int price, count; };
    static int cost(const struct item *item) { return item->price * item->count; }
    int main(void) { printf("%d\n", cost(&(struct item){25, 12})); }
"#;

/// The struct has other names here, and `unused` stays behind.
const DONOR: &str = r#"
    struct line { int each, quantity; };
    static const int DISCOUNTS[] = {0, 10, 15, 25};
    int cost(const struct line *line) {
        return line->each * line->quantity * (100 - DISCOUNTS[line->quantity / 10 & 3]) / 100;
    }
    void unused(void) {}
    long wrong(int each) { return each; }
"#;

fn output(program: &Module) -> Result<String, Error> {
    let image = Specializer::new(Member::builtin("silver")?).image(program)?;
    Ok(String::from_utf8_lossy(&Run::new("shop").simulate(&image)?.output).into_owned())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("shop.c"), PROGRAM)?;
    std::fs::write(folder.path().join("sale.c"), DONOR)?;
    let compiler = Compiler::new().directory(folder.path());
    let donor = compiler.compile(&["sale.c"])?;

    // Without `replaceable`, clang would work the cost out itself, and leave no function to replace.
    let mut program = compiler.replaceable(["cost"]).link(&["shop.c"])?;
    assert_eq!(output(&program)?, "300\n");

    // A machine takes the same edit between two calls, and keeps its memory.
    let mut machine = Machine::new(&program, &Specializer::new(Member::builtin("tin")?), &Run::new("shop"))?;
    machine.call("main", &[])?;
    machine.replace("cost", &donor)?;
    machine.call("main", &[])?;
    assert_eq!(machine.take_output(), b"300\n270\n");

    let edit = program.replace("cost", &donor)?;
    println!("{edit}");
    assert_eq!(edit.added, ["DISCOUNTS"]);
    assert_eq!(output(&program)?, "270\n");

    // A failed edit changes nothing.
    let Err(Error::Edit(EditError::Mismatch(mismatch))) = program.replace_with("cost", &donor, "wrong")
    else {
        return Err("the signatures should differ".into());
    };
    println!("{mismatch}");
    assert_eq!(output(&program)?, "270\n");
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
