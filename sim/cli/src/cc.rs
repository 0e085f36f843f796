//! `millsim cc`.

use std::path::{Path, PathBuf};
use std::slice;

use clap::Args;

use crate::arguments::{MODULE_INPUTS, Tools};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::names::{self, STANDARD_STREAM};
use crate::outputs::{Kind, protect, write};
use crate::{no_effect, setup};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Cc {
    #[arg(value_name = "INPUT", required = true, help = MODULE_INPUTS)]
    inputs: Vec<PathBuf>,
    /// Where to write; `-` is standard output [default: a.out, NAME.o with -c, NAME.gen with -S]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Do not link
    #[arg(short = 'c')]
    compile_only: bool,
    /// Do not link, and write genAsm
    #[arg(short = 'S')]
    genasm: bool,
    /// Only preprocess
    #[arg(short = 'E')]
    preprocess: bool,
    #[command(flatten)]
    tools: Tools,
}

pub fn cc(arguments: &Cc, flags: &CcFlags) -> Result<(), Failure> {
    let Cc { inputs, output, tools, .. } = arguments;
    let compiler = setup::compiler(tools, flags)?;
    if arguments.preprocess || flags.lists_dependencies() {
        let output = output.as_deref().unwrap_or(Path::new(STANDARD_STREAM));
        protect(inputs, output, Kind::Preprocessed)?;
        let preprocess = |input: &PathBuf| {
            compiler.clone().flags(flags.dependency_defaults(&renamed(input, "o"))).preprocess(input)
        };
        return write(output, inputs.iter().map(preprocess).collect::<Result<Vec<_>, _>>()?.concat());
    }
    if flags.has(&["-fsyntax-only"]) {
        return Ok(inputs.iter().try_for_each(|input| compiler.compile(slice::from_ref(input)).map(drop))?);
    }
    // Makefiles give their compiler flags when they link objects too, so that is worth no warning.
    if inputs.iter().any(|input| names::built_in(input).is_some()) {
        no_effect::compiler_flags(inputs, tools, flags);
    }
    let build = |inputs: &[PathBuf], output: &Path| {
        protect(inputs, output, if arguments.genasm { Kind::GenAsm } else { Kind::Module })?;
        let compiler = compiler.clone().flags(flags.dependency_defaults(output));
        match (arguments.genasm, arguments.compile_only) {
            (true, _) => write(output, compiler.compile(inputs)?.to_genasm()),
            (false, true) => write(output, compiler.compile(inputs)?.to_bytes()),
            (false, false) => write(output, compiler.link(inputs)?.to_bytes()),
        }
    };
    match output {
        Some(output) => build(inputs, output),
        None if arguments.genasm || arguments.compile_only => {
            let extension = if arguments.genasm { "gen" } else { "o" };
            inputs.iter().try_for_each(|input| build(slice::from_ref(input), &renamed(input, extension)))
        }
        None => build(inputs, Path::new("a.out")),
    }
}

/// What `cc` calls the output for `input`: it lies in the current directory.
fn renamed(input: &Path, extension: &str) -> PathBuf {
    Path::new(input.file_name().unwrap_or_default()).with_extension(extension)
}
