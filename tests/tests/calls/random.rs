//! Random signatures give the host's own results: called from C, called by the library, and supplied by it.

use std::fs;
use std::path::Path;
use std::process::Command;

use millsim::{Compiler, HostFunction, Machine, Member, Module, Run, Specializer, Type, Value};
use millsim_tests::programs::run_tool;
use millsim_tests::random::for_each_seed;

use crate::program::{Argument, Function, Program, Way, hash};

const FUNCTIONS: usize = 6;
const LINES_OF_EACH: usize = 3;
const CLANGS: [&str; 3] = ["clang-19", "clang-14", "clang-22"];

type Checked = Result<(), Box<dyn std::error::Error>>;

fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("{what}: found {found:x?}, expected {expected:x?}")) }
}

/// It checks its fixed arguments, and returns what its twin in C does.
fn host_function(function: &Function, module: &Module) -> Result<HostFunction, String> {
    let (number, function) = (function.number, function.clone());
    let signature = module.signature(&format!("f{number}")).filter(|signature| !signature.is_guessed);
    let host = HostFunction::new(format!("host{number}"), move |memory, given| {
        for (Argument { ty, value, way }, given) in function.arguments.iter().zip(given) {
            let given = match way {
                Way::Fixed => given.clone(),
                Way::ByPointer => memory.load(given.as_pointer().ok_or("no pointer")?, &ty.in_library())?,
                Way::InTail => break,
            };
            same(&ty.name(), ty.numbers(&given), ty.numbers(value))?;
        }
        Ok(function.result.iter().map(|(_, value)| value.clone()).collect())
    });
    Ok(host.signature(signature.ok_or(format!("`f{number}` has no signature"))?))
}

/// Calls a function as `check` does in C: by name, then through its address with what that left.
fn call_twice(machine: &mut Machine, function: &Function, expected: &[&str]) -> Checked {
    let name = format!("f{}", function.number);
    let (signature, address) = (machine.signature(&name)?, machine.address(&name)?);
    let mut arguments: Vec<Value> = (function.arguments.iter())
        .map(|Argument { ty, value, way }| match way {
            Way::Fixed => value.clone(),
            Way::ByPointer => Value::in_out(vec![value.clone()]),
            Way::InTail => Value::cast(ty.in_library(), value.clone()),
        })
        .collect();
    let first = machine.call(&name, &arguments);
    let mut returned = first.map_err(|error| format!("{name}: {error}"))?;
    for (turn, expected) in expected.iter().enumerate() {
        if turn > 0 {
            returned = machine.call_at(address, &signature, &arguments)?;
        }
        let results = function.result.iter().zip(&returned.results);
        let mut numbers: Vec<u128> = results.flat_map(|((ty, _), value)| ty.numbers(value)).collect();
        for output in &returned.outputs {
            let (ty, left) =
                (&function.arguments[output.argument].ty, output.value.as_array().ok_or("no array")?);
            numbers.extend(ty.numbers(&left[0]));
            arguments[output.argument] = Value::in_out(vec![ty.in_use(&left[0])]);
        }
        let global = machine.address("hash")?;
        let left = machine.memory().load(global, &Type::U64)?.as_integer().ok_or("no integer")?;
        same(&signature.to_string(), &*format!("{left:x} {:x}", hash(numbers)), expected)?;
    }
    Ok(())
}

fn check(seed: u64, folder: &Path) -> Checked {
    let program = Program::new(seed, FUNCTIONS);
    let (files, native) = (["callees.c", "callers.c"].map(|name| folder.join(name)), folder.join("native"));
    fs::write(&files[0], &program.callees)?;
    fs::write(&files[1], &program.callers)?;
    run_tool(Command::new("cc").args(["-w", "-DNATIVE", "-o"]).arg(&native).args(&files));
    let expected = String::from_utf8(run_tool(&mut Command::new(native)))?;
    let expected: Vec<&str> = expected.lines().collect();
    same("lines", expected.len(), FUNCTIONS * LINES_OF_EACH)?;

    let (clang, level) =
        (CLANGS[seed as usize % CLANGS.len()], if seed.is_multiple_of(2) { "-O2" } else { "-O0" });
    let module = Compiler::new().clang(clang).flags([level, "-w"]).compile(&files)?;
    for member in ["tin", "gold"] {
        let on_member = || -> Checked {
            let hosts = program.functions.iter().map(|function| host_function(function, &module));
            let hosts = hosts.collect::<Result<Vec<_>, _>>()?;
            let specializer = Specializer::new(Member::builtin(member)?);
            let run = Run::new("calls").max_cycles(10_000_000);
            let mut machine = Machine::with_host_functions(&module, &specializer, &run, hosts)?;
            machine.call("main", &[])?;
            let printed = String::from_utf8(machine.take_output())?;
            for (function, line) in (0..).map(|index| index / LINES_OF_EACH).zip(0..expected.len()) {
                same(&format!("f{function} from C"), printed.lines().nth(line), Some(expected[line]))?;
            }
            (program.functions.iter().zip(expected.chunks(LINES_OF_EACH)))
                .try_for_each(|(function, lines)| call_twice(&mut machine, function, &lines[..2]))
        };
        on_member().map_err(|error| format!("{clang} {level} on {member}: {error}"))?;
    }
    Ok(())
}

#[test]
fn random_signatures_give_the_native_results() {
    let in_folder = |seed| check(seed, tempfile::tempdir()?.path());
    let describe = |seed| {
        let Program { callees, callers, .. } = Program::new(seed, FUNCTIONS);
        format!("// callees.c\n{callees}// callers.c\n{callers}")
    };
    for_each_seed(10, |seed| in_folder(seed).map_err(|error| error.to_string()), describe);
}
