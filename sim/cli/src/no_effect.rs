//! Warnings about options that do nothing for the inputs at hand.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use millsim_lab::Benchmark;

use crate::arguments::{Engine, Tools, Tuning};
use crate::cc_flags::CcFlags;
use crate::names::{built_in, has_extension};
use crate::print;

fn is_compiled_from(file: &Path) -> bool {
    has_extension(file, &["c", "i", "rs"])
}

/// Those of the flags that only a compiler heeds. The specializer heeds `-Os` and `-Oz`.
fn for_a_compiler(flags: &[impl AsRef<OsStr>], vector_bytes: Option<u32>) -> Vec<String> {
    let flags = flags.iter().map(|flag| flag.as_ref().to_string_lossy().into_owned());
    let vectors = vector_bytes.map(|bytes| format!("--vector-bytes={bytes}"));
    flags.filter(|flag| flag != "-Os" && flag != "-Oz").chain(vectors).collect()
}

/// For a program of a bench that is not compiled.
pub fn bench_flags(program: &Benchmark, tools: &Tools, flags: &CcFlags) {
    let mut idle = for_a_compiler(&flags.for_clang, tools.vector_bytes);
    idle.extend(for_a_compiler(&program.flags, program.vector_bytes));
    if !idle.is_empty() {
        let (idle, name) = (idle.join(" "), program.name());
        print::remark(format_args!(
            "warning: `{idle}` has no effect on `{name}`, which has no C or Rust source"
        ));
    }
}

pub fn compiler_flags(inputs: &[PathBuf], tools: &Tools, flags: &CcFlags) {
    let idle = for_a_compiler(&flags.for_clang, tools.vector_bytes);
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

pub fn checker(inputs: &[PathBuf], tuning: &Tuning, engine: Engine) {
    let is_conasm = |input: &PathBuf| {
        let file = built_in(input).map_or(input.as_os_str(), |example| example.file_name().as_ref());
        has_extension(file, &["con"])
    };
    let reason = match engine {
        _ if !tuning.check => return,
        Engine::Abstract => "the abstract engine does not use the specializer",
        _ if inputs.iter().any(is_conasm) => "conAsm does not go through the specializer",
        _ => return,
    };
    print::remark(format_args!("warning: `--check` proves nothing about this program: {reason}"));
}
