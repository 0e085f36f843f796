//! Calls C functions whose types are known only at run time, and supplies one that they import.

use millsim::{Compiler, HostFunction, Machine, Member, Run, Specializer, Value};

const SOURCE: &str = r#"
    struct range { double least, most; };

    double weight(const char *unit);

    static int calls;

    struct range scale(double *samples, int count, const char *unit) {
        struct range range = {1e300, -1e300};
        for (int i = 0; i < count; i++) {
            samples[i] *= weight(unit);
            if (samples[i] < range.least) range.least = samples[i];
            if (samples[i] > range.most) range.most = samples[i];
        }
        calls++;
        return range;
    }

    int calls_so_far(void) { return calls; }
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("scale.c");
    std::fs::write(&path, SOURCE)?;
    let module = Compiler::new().compile(&[path])?;

    let weight = HostFunction::new("weight", |memory, arguments| {
        let unit = memory.read_string(arguments[0].as_pointer().ok_or("no string")?)?;
        Ok(vec![if unit == b"km" { 1000.0 } else { 1.0 }.into()])
    });
    let specializer = Specializer::new(Member::builtin("gold")?);
    let mut machine = Machine::with_host_functions(&module, &specializer, &Run::new("scale"), [weight])?;
    println!("{}", machine.signature("scale")?);

    // The values could as well come from a user: Value::parse_list(r#"&[1.5, -2, 0.25], 3, "km""#).
    let returned = machine.call("scale", &[Value::in_out([1.5, -2.0, 0.25]), 3.into(), "km".into()])?;
    println!("{} in {} cycles", returned.results[0], returned.cycles);
    assert_eq!(returned.results, [Value::fields([("least", -2000.0), ("most", 1500.0)])]);
    assert_eq!(returned.outputs[0].value, [1500.0, -2000.0, 250.0].into());

    // Neither a wrong argument nor a fault spoils the machine.
    for arguments in [r#"[1], 1e9, "m""#, r#"null, 1, "m""#] {
        let error = machine.call("scale", &Value::parse_list(arguments)?).err().ok_or("it returned")?;
        println!("{error}");
    }
    assert_eq!(machine.call("calls_so_far", &[])?.results, [1.into()]);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
