//! `millsim debug`.

use std::io;
use std::path::{Path, PathBuf};
use std::{fs, slice};

use clap::Args;
use millsim::{Example, internal};
use millsim_debugger::{ScriptError, Session, Sources, Subject, Trouble, run_script};

use crate::arguments::{DEFAULT_ENGINE, Engine, INPUTS, Program};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::{names, no_effect, print, setup};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Debug {
    #[arg(value_name = "INPUT", help = INPUTS)]
    inputs: Vec<PathBuf>,
    /// Run the commands in FILE, with no screen; `-` is standard input
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Look for source files in DIR too
    #[arg(long = "source-dir", value_name = "DIR")]
    source_folders: Vec<PathBuf>,
    #[arg(
        long,
        default_value = DEFAULT_ENGINE,
        help = "What runs the long moves: compiled or step",
        hide_possible_values = true
    )]
    engine: Engine,
    #[command(flatten)]
    program: Program,
}

/// Larger files are not shown as source.
const LARGEST_SOURCE: u64 = 256 << 20;

pub fn debug(arguments: &Debug, flags: &CcFlags) -> Result<(), Failure> {
    let Debug { inputs, script, program: Program { target, tools, world, arguments: words }, .. } = arguments;
    let script = script.as_deref().map(|path| Ok::<_, Failure>((path, read_script(path)?))).transpose()?;
    let Some(engine) = setup::engine(arguments.engine)? else {
        return Err(Failure::Usage("the abstract engine has no belt and no cycles to debug".into()));
    };
    if script.is_none() {
        require_screen()?;
    }
    if inputs.is_empty() {
        return match script {
            None => tour(),
            Some(_) => Err(Failure::Usage("`--script` needs a program to debug".into())),
        };
    }
    no_effect::compiler_flags(inputs, tools, flags);
    if flags.has(&["-O0"]) {
        print::remark(
            "warning: at -O0 variables live in the data frame, where `print` cannot find them by name; try -Og",
        );
    }
    let image = setup::compiler(tools, flags)?.image(inputs, &setup::only_specializer(target, flags)?)?;
    let (image, member) = internal::image(&image);
    let options = internal::options(&setup::conditions(&inputs[0], words, world));
    let subject =
        Subject { image, member, options, engine: internal::engine(engine), sources: sources(arguments) };
    let Some((path, script)) = script else { return screen(subject) };
    let mut session = Session::new(subject).map_err(refused)?;
    match run_script(&mut session, &script, io::stdout()) {
        Ok(()) => Ok(()),
        Err(ScriptError::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(ScriptError::Output(error)) => Err(Failure::Output(error)),
        Err(ScriptError::Command(line, trouble)) => {
            Err(Failure::Debugger(format!("{}:{line}: {trouble}", path.display())))
        }
    }
}

fn refused(trouble: Trouble) -> Failure {
    Failure::Debugger(trouble.to_string())
}

fn read_script(path: &Path) -> Result<String, Failure> {
    Ok(if names::is_standard(path) {
        internal::read_text_from(path, io::stdin())?
    } else {
        millsim::read_text(path)?
    })
}

/// Looks for a file by its path as it was compiled, then in each `--source-dir` and beside each input, by that path and
/// by its name alone. A built-in program has its source with it.
fn sources(Debug { inputs, source_folders, .. }: &Debug) -> Sources {
    let built_in: Vec<Example> = inputs.iter().filter_map(|input| names::built_in(input)).collect();
    let beside = inputs.iter().filter_map(|input| Some(input.parent()?.to_owned()));
    let folders: Vec<PathBuf> = source_folders.iter().cloned().chain(beside).collect();
    Sources::new(move |file| {
        let (path, name) = (Path::new(file), Path::new(Path::new(file).file_name()?));
        if let Some(example) =
            built_in.iter().find(|example| name == example.file_name() || name == example.name())
        {
            return Some(example.source().into());
        }
        // The C library's `libc/string.c` is not the user's `string.c`.
        let names = if path.starts_with("libc") { slice::from_ref(&path) } else { &[path, name] };
        let elsewhere = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let is_source = |path: &PathBuf| {
            path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SOURCE)
        };
        fs::read([path.to_owned()].into_iter().chain(elsewhere).find(is_source)?).ok()
    })
}

#[cfg(feature = "tui")]
fn require_screen() -> Result<(), Failure> {
    millsim_debugger::screen::require_terminal().map_err(refused)
}

#[cfg(feature = "tui")]
fn screen(subject: Subject) -> Result<(), Failure> {
    millsim_debugger::screen::debug(subject).map_err(refused)
}

#[cfg(feature = "tui")]
fn tour() -> Result<(), Failure> {
    millsim_debugger::screen::tour().map_err(refused)
}

#[cfg(not(feature = "tui"))]
fn require_screen() -> Result<(), Failure> {
    Err(Failure::Debugger(
        "this millsim was built without the `tui` feature, so `debug` needs `--script FILE`\n  \
         for the screen, build it again with that feature"
            .into(),
    ))
}

#[cfg(not(feature = "tui"))]
fn screen(_: Subject) -> Result<(), Failure> {
    require_screen()
}

#[cfg(not(feature = "tui"))]
fn tour() -> Result<(), Failure> {
    require_screen()
}
