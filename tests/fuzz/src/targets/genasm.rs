//! genAsm, and what is done with any module.

use millsim_module::{Module, file, genasm, tidy, verify};

use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "genasm", form: Form::Text, seeds, check };

pub fn seeds() -> Vec<Vec<u8>> {
    let folders = ["programs/genasm", "specializer/module/tests/fixtures", "specializer/module/tests/tidy"];
    // A file test ends in what a pass makes of it.
    let first_part =
        |file: Vec<u8>| String::from_utf8_lossy(&file).split("// ---- after").next().map(Vec::from);
    files(&folders, "gen").into_iter().filter_map(first_part).collect()
}

fn check(input: &[u8]) -> Verdict {
    verdict(genasm::parse(&String::from_utf8_lossy(input), "fuzz.gen").inspect(exercise))
}

/// What a reader accepts is valid, can be read back from both its forms, and stays valid when it is tidied.
pub fn exercise(module: &Module) {
    verify(module).unwrap_or_else(|error| panic!("accepted, but not valid: {error}"));
    genasm::parse(&genasm::print(module), "printed.gen").unwrap_or_else(|error| panic!("printed: {error}"));
    let mut module = file::read(&file::write(module)).unwrap_or_else(|error| panic!("written: {error}"));
    tidy::module(&mut module);
    verify(&module).unwrap_or_else(|error| panic!("tidied: {error}"));
}
