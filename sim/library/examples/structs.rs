//! genAsm calls a C function that returns a struct, and gets the fields as three results.

use millsim::{Compiler, Machine, Member, Module, Passing, Run, Specializer, Value};

const C: &str = r#"
    #include <stdint.h>

    struct sum { uint32_t value, carry, overflow; };

    struct sum add(uint32_t a, uint32_t b) {
        uint32_t value = a + b;
        return (struct sum){value, value < a, ((value ^ a) & (value ^ b)) >> 31};
    }
"#;

const GENASM: &str = "
    signature @add_with_flags(a: u32, b: u32) -> (u32, u32)

    func @add_with_flags(%a: w, %b: w) -> (w, w) {
        %value: w, %carry: w, %overflow: w = call @add(%a, %b)
        %high = shiftl %overflow, 1
        %flags = or %high, %carry
        retn %value, %flags
    }
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let paths = ["add.c", "flags.gen"].map(|name| folder.path().join(name));
    std::fs::write(&paths[0], C)?;
    std::fs::write(&paths[1], GENASM)?;
    let module: Module = Compiler::new().compile(&paths)?;

    let layout = module.layout("sum").ok_or("no layout")?;
    println!("{layout}");
    assert!(matches!(&layout.passing, Passing::Operands(pieces) if pieces.len() == 3));

    for name in Member::BUILTIN {
        let mut machine = Machine::new(&module, &Specializer::new(Member::builtin(name)?), &Run::new("add"))?;
        let arguments = [0x8000_0005_u32.into(), 0x8000_0002_u32.into()];
        let returned = machine.call("add_with_flags", &arguments)?;
        println!("{name}: {}, flags {}", returned.results[0], returned.results[1]);
        assert_eq!(returned.results, [7.into(), 0b11.into()]);

        // The host sees the same three results as one struct.
        let sum = Value::fields([("value", 7), ("carry", 1), ("overflow", 1)]);
        assert_eq!(machine.call("add", &arguments)?.results, [sum]);
    }
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
