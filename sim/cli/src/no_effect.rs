//! Warnings about options that do nothing for the inputs at hand.

use std::path::{Path, PathBuf};

use millsim::Example;

use crate::arguments::{Engine, Run, Tools};
use crate::cc_flags::CcFlags;
use crate::print;
use crate::sorting::has_extension;

pub fn built_in(input: &Path) -> Option<Example> {
    Example::named(input.to_str()?).ok().filter(|_| !input.is_file())
}

fn is_compiled_from(file: &Path) -> bool {
    has_extension(file.as_os_str(), &["c", "i", "rs"])
}

pub fn compiler_flags(inputs: &[PathBuf], tools: &Tools, flags: &CcFlags) {
    // The specializer heeds these two.
    let idle = flags.for_clang.iter().filter(|flag| *flag != "-Os" && *flag != "-Oz");
    let vectors = tools.vector_bytes.map(|bytes| format!("--vector-bytes={bytes}"));
    let idle: Vec<_> = idle.map(|flag| flag.to_string_lossy().into_owned()).chain(vectors).collect();
    if idle.is_empty() || inputs.iter().any(|input| is_compiled_from(input)) {
        return;
    }
    let example = inputs.iter().find_map(|input| built_in(input));
    let advice = match example.filter(|example| is_compiled_from(Path::new(example.file_name()))) {
        Some(example) => {
            let (name, file) = (example.name(), example.file_name());
            format!("`{name}` is compiled already; get its source with `millsim examples {name} -o {file}`")
        }
        None => "give compiler flags together with the C or Rust source".to_owned(),
    };
    print::remark(format_args!(
        "warning: `{}` has no effect: no input is C or Rust source\n  {advice}",
        idle.join(" ")
    ));
}

pub fn check(arguments: &Run) {
    let is_conasm = |input: &PathBuf| {
        let file = built_in(input).map_or(input.as_os_str(), |example| example.file_name().as_ref());
        has_extension(file, &["con"])
    };
    let reason = match arguments.engine {
        _ if !arguments.target.tuning.check => return,
        Engine::Abstract => "the abstract engine does not use the specializer",
        _ if arguments.inputs.iter().any(is_conasm) => "conAsm does not go through the specializer",
        _ => return,
    };
    print::remark(format_args!("warning: `--check` proves nothing about this program: {reason}"));
}
