//! LLVM's text, through the whole importer.

use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "llvm", form: Form::Text, seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    files(&["tests/llvm", "tests/fuzz/seeds/llvm"], "ll")
}

fn check(input: &[u8]) -> Verdict {
    let module = millsim_llvm::import(&String::from_utf8_lossy(input), "fuzz.ll");
    verdict(module.inspect(super::genasm::exercise))
}
