//! `millsim specialize`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;
use millsim::{Module, Specializer, internal};

use crate::arguments::{MODULE_INPUTS, Target, Tools};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::names::{STANDARD_STREAM, is_module_file};
use crate::outputs::{Kind, is_input, protect, write};
use crate::{no_effect, print, setup};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Specialize {
    #[arg(value_name = "INPUT", required = true, help = MODULE_INPUTS)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Print conAsm, and store nothing
    #[arg(short = 'S', group = "text")]
    conasm: bool,
    /// Print how each of the program's own loops was scheduled and what limits it, and store nothing
    #[arg(long, group = "text")]
    explain: bool,
    /// Like --explain, with the loops of the C library and the emulation routines too
    #[arg(long, group = "text")]
    explain_all: bool,
    /// Print the code as a pass leaves it, and store nothing; after `pipeline`, only functions with a pipelined loop
    #[arg(long, group = "text", value_name = "PASS")]
    #[arg(value_parser = PossibleValuesParser::new(Specializer::passes()))]
    dump_after: Option<String>,
    /// Where to write [default: the module itself, or standard output for text]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    tools: Tools,
}

pub fn specialize(arguments: &Specialize, flags: &CcFlags) -> Result<(), Failure> {
    let Specialize { inputs, target, output, tools, dump_after, .. } = arguments;
    let specializer = setup::only_specializer(target, flags)?;
    let compiler = setup::compiler(tools, flags)?;
    no_effect::compiler_flags(inputs, tools, flags);
    let linked = || internal::link_program_or_library(&compiler, inputs);
    match (output, &inputs[..]) {
        _ if arguments.conasm || arguments.explain || arguments.explain_all || dump_after.is_some() => {
            let output = output.as_deref().unwrap_or(Path::new(STANDARD_STREAM));
            let kind = match dump_after {
                Some(_) => Kind::Dump,
                None if arguments.conasm => Kind::ConAsm,
                None => Kind::Report,
            };
            protect(inputs.iter().chain(&target.members), output, kind)?;
            write(output, describe(arguments, &specializer, &linked()?)?)
        }
        (Some(output), _) if !is_input(inputs, output) => {
            protect(&target.members, output, Kind::Module)?;
            write(output, specializer.store(&linked()?)?.to_bytes())
        }
        (_, [module]) if is_module_file(module) => {
            Ok(specializer.store(&Module::open(module)?)?.save(module)?)
        }
        _ => {
            linked()?;
            let advice =
                "an image is stored in a load module: name a new one with `-o`, or print conAsm with `-S`";
            Err(Failure::Usage(advice.into()))
        }
    }
}

/// The text that `specialize` is asked for. If there is none, a note says why.
fn describe(arguments: &Specialize, specializer: &Specializer, module: &Module) -> Result<String, Failure> {
    if arguments.conasm {
        return Ok(specializer.conasm(module)?);
    }
    if let Some(pass) = &arguments.dump_after {
        let dump = specializer.dump_after(module, pass)?;
        if dump.is_empty() && pass == "pipeline" {
            print::remark("note: no function has a pipelined loop; `--explain` says why");
        }
        return Ok(dump);
    }
    let reports = specializer.explain(module)?;
    let listed = reports.iter().filter(|report| arguments.explain_all || !report.is_in_library());
    let text: String = listed.map(|report| format!("{report}\n")).collect();
    if reports.is_empty() {
        print::remark("note: there are no loops");
    } else if text.is_empty() {
        print::remark("note: the program's own functions have no loops; `--explain-all` lists the library's");
    }
    Ok(text)
}
