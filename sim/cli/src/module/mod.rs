//! `millsim module`: arguments and printing.

mod info;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use millsim::{Cloning, Compiler, Edit, EditError, Error, Module, Type, Value, Warning, Which};

use crate::arguments::{MODULE_INPUTS, Tools};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::names::{is_module_file, is_source};
use crate::outputs::{self, Kind};
use crate::{print, setup};

#[derive(Subcommand)]
pub enum Command {
    /// List a module's symbols, signatures, structs and stored images
    #[command(after_help = "Examples:
  millsim module info program.mill
  millsim module info --all --json hello")]
    Info(info::Info),
    /// Link inputs into one module, keeping every public function
    #[command(after_help = "Examples:
  millsim module link program.mill extra.gen
  millsim module link a.c b.o -o both.mill")]
    Link(Link),
    /// Give a function the body of one from another module or source
    #[command(after_help = "Examples:
  millsim cc main.c --replaceable score -o game.mill
  millsim module replace game.mill score better.c
  millsim module replace game.mill score others.mill --from fast_score -o fast.mill")]
    Replace(Replace),
    /// Copy a function, with parameters added or bound to constants
    #[command(after_help = "Examples:
  millsim module clone program.mill power cube --bind exponent=3 --redirect
  millsim module clone program.mill next next_in --add '0:state:long *=@seed'")]
    Clone(CloneFunction),
}

/// What every edit takes.
#[derive(Args)]
pub struct Subject {
    /// The load module to edit; with -o, a source or a built-in program too
    #[arg(value_name = "MODULE")]
    module: PathBuf,
    /// Where to write; `-` is standard output [default: the module itself]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print only warnings
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    tools: Tools,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Link {
    #[arg(value_name = "INPUT", required = true, help = MODULE_INPUTS)]
    inputs: Vec<PathBuf>,
    /// Where to write; `-` is standard output [default: the first input, if it is a load module]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only join the inputs: take nothing from libraries, and leave undefined names for a later link
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    tools: Tools,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Replace {
    #[command(flatten)]
    subject: Subject,
    /// The function to replace
    function: String,
    /// The load module or the source that has the new body
    #[arg(value_name = "DONOR", required = true)]
    donors: Vec<PathBuf>,
    /// What the donor calls the function [default: the same]
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct CloneFunction {
    #[command(flatten)]
    subject: Subject,
    /// The function to copy
    function: String,
    /// The name of the copy
    name: String,
    /// Remove a parameter, by name or by position from 0, for a value as `call` takes them; may be repeated
    #[arg(long, value_name = "PARAMETER=VALUE", value_parser = binding)]
    bind: Vec<(Which, Value)>,
    /// Add a parameter, for which redirected callers pass VALUE or zero. With @symbol, it takes that symbol's
    /// place in the body; may be repeated
    #[arg(long, value_name = "[POSITION:]NAME:TYPE[=VALUE]", value_parser = addition)]
    add: Vec<Addition>,
    /// Send the direct calls that pass the bound values to the copy
    #[arg(long)]
    redirect: bool,
}

type Addition = (Option<usize>, String, Type, Option<Value>);

fn binding(text: &str) -> Result<(Which, Value), String> {
    let (parameter, value) = text.split_once('=').ok_or("it is PARAMETER=VALUE, such as count=8")?;
    let which = parameter.parse().map_or_else(|_| Which::from(parameter), Which::Position);
    Ok((which, value.parse().map_err(|error: Error| error.to_string())?))
}

fn addition(text: &str) -> Result<Addition, String> {
    let (declaration, value) = text.split_once('=').map_or((text, None), |(left, value)| (left, Some(value)));
    let (position, name, ty) = match declaration.split(':').collect::<Vec<_>>()[..] {
        [name, ty] if name.parse::<usize>().is_err() => (None, name, ty),
        [position, name, ty] => {
            (Some(position.parse().map_err(|_| "a position is a number from 0")?), name, ty)
        }
        _ => return Err("it is [POSITION:]NAME:TYPE[=VALUE], such as depth:int=0".into()),
    };
    let parsed = || Ok((position, name.to_owned(), ty.parse()?, value.map(str::parse).transpose()?));
    parsed().map_err(|error: Error| error.to_string())
}

pub fn module(command: &Command, flags: &CcFlags) -> Result<(), Failure> {
    match command {
        Command::Info(arguments) => info::info(arguments, flags),
        Command::Link(arguments) => link(arguments, flags),
        Command::Replace(arguments) => replace(arguments, flags),
        Command::Clone(arguments) => clone(arguments, flags),
    }
}

fn link(Link { inputs, output, merge, tools }: &Link, flags: &CcFlags) -> Result<(), Failure> {
    let output = destination(&inputs[0], &inputs[1..], output.as_deref())?;
    let compiler = setup::compiler(tools, flags)?;
    let linked = if *merge { compiler.compile(inputs)? } else { compiler.link_public(inputs)? };
    let before = if is_module_file(&inputs[0]) { Module::open(&inputs[0]).ok() } else { None };
    let images = before.filter(|_| linked.stored_images().is_empty()).map(|module| module.stored_images());
    outputs::write(output, linked.to_bytes())?;
    let members: Vec<String> = images.into_iter().flatten().map(|image| image.member).collect();
    if !members.is_empty() {
        print::remark(format_args!("dropped the stored images of {}", members.join(", ")));
    }
    Ok(())
}

fn replace(Replace { subject, function, donors, from }: &Replace, flags: &CcFlags) -> Result<(), Failure> {
    if is_source(function) && Path::new(function).is_file() {
        return Err(Failure::Usage(format!("`{function}` is a file; the order is MODULE FUNCTION DONOR")));
    }
    let name = from.as_ref().unwrap_or(function);
    edit(subject, donors, flags, |module, compiler| {
        // A donor that is compiled here must not fit the function to its own callers. One that is compiled
        // already, or that lacks the function, is for the edit to judge.
        let implied = name.clone();
        let compiler = compiler.replaceable([name]).on_warning(move |warning| match warning {
            Warning::NotReplaceable(name) if name == implied => {}
            other => print::remark(other),
        });
        module.replace_with(function, &compiler.compile(donors)?, name)
    })?;
    Ok(())
}

fn clone(arguments: &CloneFunction, flags: &CcFlags) -> Result<(), Failure> {
    let mut cloning = Cloning::new(&arguments.function, &arguments.name);
    for (parameter, value) in arguments.bind.iter().cloned() {
        cloning = cloning.bind(parameter, value);
    }
    for (position, name, ty, value) in arguments.add.iter().cloned() {
        cloning = cloning.parameter(position, name, ty, value);
    }
    if arguments.redirect {
        cloning = cloning.redirect_callers();
    }
    let report = edit(&arguments.subject, &[], flags, |module, _| module.clone_function(&cloning))?;
    if arguments.redirect && report.redirected_calls + report.other_calls == 0 {
        print::remark(format_args!("warning: `{}` has no direct calls to redirect", arguments.function));
    }
    Ok(())
}

fn edit(
    subject: &Subject,
    other_inputs: &[PathBuf],
    flags: &CcFlags,
    change: impl FnOnce(&mut Module, Compiler) -> Result<Edit, Error>,
) -> Result<Edit, Failure> {
    let output = destination(&subject.module, other_inputs, subject.output.as_deref())?;
    let compiler = setup::compiler(&subject.tools, flags)?;
    let mut module = match is_module_file(&subject.module) {
        true => Module::open(&subject.module)?,
        false => compiler.compile(&[&subject.module])?,
    };
    let report = change(&mut module, compiler).map_err(|error| match error {
        Error::Edit(EditError::Parameter(message)) => Failure::Usage(message.to_string()),
        other => other.into(),
    })?;
    outputs::write(output, module.to_bytes())?;
    report.warnings.iter().for_each(|warning| print::remark(format_args!("warning: {warning}")));
    if !subject.quiet {
        print::remark(&report);
    }
    Ok(report)
}

/// Of all inputs, only a module that is being edited may be overwritten.
fn destination<'a>(
    module: &'a Path,
    others: &[PathBuf],
    output: Option<&'a Path>,
) -> Result<&'a Path, Failure> {
    match output {
        Some(output) if !(is_module_file(module) && outputs::is_same_place(module, output)) => {
            outputs::protect(others.iter().chain([&module.to_owned()]), output, Kind::Module)?;
            Ok(output)
        }
        _ if is_module_file(module) => Ok(module),
        // Reading it gives the better error.
        _ if !module.exists() && module.extension().is_some() => Ok(Module::open(module).map(|_| module)?),
        _ => Err(Failure::Usage(format!(
            "`{}` is not a load module's file, so name one to write with `-o`",
            module.display()
        ))),
    }
}
