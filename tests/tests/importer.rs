//! The importer's file tests. Each `llvm/*.ll` has lines of these kinds:
//!
//! - `; run: FUNCTION ARGUMENT... = RESULT` calls a function in the interpreter;
//! - `; has: FUNCTION TEXT` and `; lacks: FUNCTION TEXT` look in the body of its genAsm.
//!
//! `MILLSIM_BLESS=1` rewrites the results.

use std::path::Path;
use std::{env, fs};

use millsim_host::Host;
use millsim_interpreter::Interpreter;
use millsim_members::Operand;
use millsim_module::{Module, genasm, verify};

fn run(module: &Module, call: &str) -> i128 {
    let mut words = call.split(' ');
    let name = words.next().unwrap();
    let signature = module.function(module.find(name).unwrap()).unwrap().signature();
    let arguments: Vec<Operand> = (signature.parameters.iter().zip(words))
        .map(|(ty, word)| {
            Operand::scalar(ty.width(), word.parse::<i128>().unwrap() as u128 & ty.width().mask())
        })
        .collect();
    let mut interpreter = Interpreter::new(module, Host::default(), 16).unwrap();
    interpreter.set_step_limit(1_000_000);
    let results = interpreter.call(name, &arguments).unwrap_or_else(|ending| panic!("{call}: {ending:?}"));
    signature.results[0].width().signed(results[0].lane(0).expect("the result is not a NaR"))
}

fn body<'a>(genasm: &'a str, name: &str) -> &'a str {
    let (_, rest) = genasm.split_once(&format!("func @{name}(")).expect("the function is defined");
    &rest[rest.find('\n').unwrap()..rest.find("\n}").unwrap()]
}

fn check(path: &Path) {
    let (file, text) = (path.display().to_string(), fs::read_to_string(path).unwrap());
    let module = millsim_llvm::import(&text, &file).unwrap_or_else(|error| panic!("{error}"));
    verify(&module).unwrap_or_else(|error| panic!("{file}: {error}"));
    let printed = genasm::print(&module);
    let bless = env::var_os("MILLSIM_BLESS").is_some();
    let (mut rewritten, mut checks) = (String::new(), 0);
    for line in text.lines() {
        let mut now = line.to_owned();
        match line.split_once(": ") {
            Some(("; run", rest)) => {
                let call = rest.split(" =").next().unwrap();
                now = format!("; run: {call} = {}", run(&module, call));
                assert!(bless || now == line, "{file}: expected `{line}`, but got `{now}`");
                checks += 1;
            }
            Some((kind @ ("; has" | "; lacks"), rest)) => {
                let (name, wanted) = rest.split_once(' ').unwrap();
                let body = body(&printed, name);
                assert_eq!(body.contains(wanted), kind == "; has", "{file}: `{line}` is false of{body}");
                checks += 1;
            }
            _ => {}
        }
        rewritten.extend([&now, "\n"]);
    }
    assert!(checks > 0, "{file} checks nothing");
    if rewritten != text && bless {
        fs::write(path, rewritten).unwrap();
    }
}

#[test]
fn files() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("llvm")).unwrap() {
        check(&entry.unwrap().path());
    }
}
