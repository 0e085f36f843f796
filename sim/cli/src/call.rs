//! `millsim call`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use millsim::{CallError, Ending, Error, Machine, Returned, Signature, Value};

use crate::arguments::{Calling, MODULE_INPUTS};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::{interrupt, no_effect, print, setup};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Call {
    #[arg(value_name = "INPUT", required = true, help = MODULE_INPUTS)]
    inputs: Vec<PathBuf>,
    /// The function to call
    #[arg(long, value_name = "NAME")]
    function: String,
    /// Its arguments: 12, 1.5, text, '{1, 2}', '[1, 2]', '&[1, 2]' (in and out), 'out[16]', @name, null, '(long)5'
    #[arg(value_name = "VALUE", last = true)]
    values: Vec<String>,
    /// Do not print the cycles
    #[arg(short, long)]
    quiet: bool,
    /// Print the signature, the results, the buffers and the cycles as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    calling: Calling,
}

pub fn call(arguments: &Call, flags: &CcFlags) -> Result<ExitCode, Failure> {
    match call_and_print(arguments, flags) {
        Err(Failure::Library(Error::Call(error))) => match &error {
            CallError::Stopped(ending) => {
                print::remark(&error);
                Ok(ending.status().into())
            }
            CallError::Interrupted => {
                print::after_interrupt(&error);
                Ok(Ending::Interrupted.status().into())
            }
            CallError::Count(_) | CallError::Argument { .. } => Err(Failure::Usage(error.to_string())),
            _ => Err(Error::Call(error).into()),
        },
        other => other.map(|()| ExitCode::SUCCESS),
    }
}

fn call_and_print(arguments: &Call, flags: &CcFlags) -> Result<(), Failure> {
    let Call { inputs, function, calling, .. } = arguments;
    if let Some(value) = inputs[1..].iter().find(|input| is_stray_value(input)) {
        return Err(Failure::Usage(format!(
            "there is no file `{0}`; values go after `--`, as in `--function {function} -- {0}`",
            value.display()
        )));
    }
    let (compiler, specializer, run) = setup::machine("call", &inputs[0], calling, flags)?;
    no_effect::compiler_flags(inputs, &calling.tools, flags);
    let module = compiler.compile_for_call(inputs, function)?;
    let mut machine = Machine::new(&module, &specializer, &run.stop_when(interrupt::flag()))?;
    let signature = machine.signature(function).map_err(Error::Call)?;
    let values = signature.parse_words(&arguments.values).map_err(|error| {
        let is_option = |word: &String| word.starts_with('-') && word.parse::<Value>().is_err();
        let advice = if arguments.values.iter().any(is_option) { "\n  options go before `--`" } else { "" };
        Failure::Usage(format!("{error}{advice}"))
    })?;
    if let Some(note) = signature.note().filter(|_| !arguments.quiet) {
        print::remark(format_args!("note: `{function}` was {note}"));
    }
    interrupt::defer();
    let returned = machine.call(function, &values);
    if machine.take_open_line() {
        print::output("\n")?;
    }
    let returned = returned.map_err(Error::Call)?;
    if arguments.json {
        return print::output(json(&signature, &returned));
    }
    print::output(machine.show(&signature, &returned))?;
    if !arguments.quiet {
        let plural = if returned.cycles == 1 { "" } else { "s" };
        print::remark(format_args!("{} cycle{plural} on {}", returned.cycles, specializer.member().name()));
    }
    Ok(())
}

fn is_stray_value(input: &Path) -> bool {
    !input.exists() && input.to_str().is_some_and(|word| word.parse::<Value>().is_ok())
}

fn json(signature: &Signature, Returned { results, outputs, cycles, .. }: &Returned) -> String {
    let outputs = outputs
        .iter()
        .map(|it| Value::fields([("argument", it.argument.into()), ("value", it.value.clone())]));
    let report = Value::fields([
        ("signature", signature.to_string().into()),
        ("results", results.clone().into()),
        ("outputs", outputs.collect::<Vec<_>>().into()),
        ("cycles", Value::from(*cycles)),
    ]);
    report.to_json() + "\n"
}
