//! genAsm, and what is done with any module.

use millsim_members::data::Layout;
use millsim_module::link::{self, Input, Library, Roots, Undefined};
use millsim_module::placement::Placement;
use millsim_module::{Definition, Module, file, genasm, tidy, verify};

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
    let parse = if input.len().is_multiple_of(2) { genasm::parse } else { genasm::parse_as_source };
    verdict(parse(&String::from_utf8_lossy(input), "fuzz.gen").inspect(exercise))
}

/// What a reader accepts is valid, can be read back from both its forms, and stays valid when it is tidied and linked.
pub fn exercise(module: &Module) {
    verify(module).unwrap_or_else(|error| panic!("accepted, but not valid: {error}"));
    if has_large_data(module) {
        return;
    }
    let parse =
        |text: &str| genasm::parse(text, "printed.gen").unwrap_or_else(|error| panic!("printed: {error}"));
    let text = genasm::print(module);
    assert!(genasm::print(&parse(&text)) == text, "printed differently the second time:\n{text}");
    let mut copy = file::read(&file::write(module)).unwrap_or_else(|error| panic!("written: {error}"));
    assert!(copy == *module, "read back differently");
    tidy::module(&mut copy);
    verify(&copy).unwrap_or_else(|error| panic!("tidied: {error}"));
    verdict(link::merge(&[Input::new("first", module), Input::new("second", &copy)]));
    link_and_place(&[Input::new("only", &copy)], &[], Vec::new());
}

pub fn link_and_place(inputs: &[Input], libraries: &[Library], names: Vec<String>) {
    let roots = Roots { names, all_public: true, undefined: Undefined::Fault };
    verdict(link::program(inputs, libraries, &roots).inspect(|linked| {
        verify::linked(&linked.module).unwrap_or_else(|error| panic!("linked: {error}"));
        if !has_large_data(&linked.module) {
            let data = Placement::new(&linked.module).data;
            verdict(Layout::new(&data).map(|layout| layout.memory(&data, |_| 0)));
        }
    }));
}

/// A few bytes of input can stand for many megabytes, within the limits. Copying those would only slow the search.
fn has_large_data(module: &Module) -> bool {
    let is_large = |size: u32| size > 1 << 16;
    let mut definitions = module.symbols.values().map(|entry| &entry.definition);
    definitions.any(|it| matches!(it, Definition::Data(data) if is_large(data.size.max(data.align))))
}
