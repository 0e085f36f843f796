//! `millsim repl`: reading entries, and printing the replies.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use clap::Args;
use millsim::{CallError, Error, Reply};
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};
use signal_hook::consts::SIGINT;

use crate::arguments::{Engine, Target, Tools, World};
use crate::cc_flags::CcFlags;
use crate::commands;
use crate::print::{self, Failure};

const HISTORY_ENTRIES: usize = 1000;

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Repl {
    /// A .c, .rs, .ll, .bc or .gen file, a load module, an archive, or a built-in program
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// What runs the calls: compiled or step
    #[arg(long, default_value = "compiled", hide_possible_values = true)]
    engine: Engine,
    /// Stop each call after so many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    #[command(flatten)]
    world: World,
    #[command(flatten)]
    tools: Tools,
}

pub fn repl(arguments: &Repl, flags: &CcFlags) -> Result<ExitCode, Failure> {
    let Repl { inputs, target, tools, .. } = arguments;
    let name = inputs.first().map_or(Path::new("repl"), PathBuf::as_path);
    let run =
        commands::call_conditions("repl", name, &arguments.world, &arguments.engine, arguments.max_cycles)?;
    let specializer = commands::specializer(commands::only_member(target)?, &target.tuning, flags)?;
    let mut repl = millsim::Repl::new(&commands::compiler(tools, flags)?, &specializer, &run, inputs)?;
    if !io::stdin().is_terminal() {
        return piped(&mut repl);
    }
    print::remark(format_args!(
        "millsim {} on {}; `:help` says what to type",
        millsim::VERSION,
        specializer.member().name()
    ));
    interactive(&mut repl).map(|()| ExitCode::SUCCESS)
}

#[derive(PartialEq)]
enum Answer {
    Done,
    Failed,
    Quit,
}

/// `place` goes before an error.
fn answer(repl: &mut millsim::Repl, entry: &str, place: &str) -> Result<Answer, Failure> {
    match repl.enter(entry) {
        Ok(Reply::Text(text)) => return print::output(text).map(|()| Answer::Done),
        Ok(_) => return Ok(Answer::Quit),
        Err(Error::Call(error @ CallError::Stopped(_))) => print::remark(format_args!("{place}{error}")),
        // The terminal has echoed `^C`.
        Err(Error::Call(error @ CallError::Interrupted)) => print::remark(format_args!("\n{error}")),
        Err(error) => print::remark(format_args!("{place}error: {error}")),
    }
    Ok(Answer::Failed)
}

fn piped(repl: &mut millsim::Repl) -> Result<ExitCode, Failure> {
    let (mut status, mut lines) = (ExitCode::SUCCESS, 0);
    loop {
        let (mut entry, place) = (String::new(), format!("line {}: ", lines + 1));
        // The input is not kept locked, since a call may read it too.
        while io::stdin().read_line(&mut entry).map_err(Failure::Input)? > 0 {
            lines += 1;
            if repl.is_complete(&entry) {
                break;
            }
        }
        match answer(repl, &entry, &place)? {
            Answer::Failed => status = ExitCode::FAILURE,
            Answer::Done if !entry.is_empty() => {}
            Answer::Done | Answer::Quit => return Ok(status),
        }
    }
}

fn interactive(repl: &mut millsim::Repl) -> Result<(), Failure> {
    // Finding the cursor keeps the prompt from wiping output that ended with no newline.
    let config = Config::builder().check_cursor_position(true).max_history_size(HISTORY_ENTRIES);
    let mut editor = DefaultEditor::with_config(config.map_err(unedited)?.build()).map_err(unedited)?;
    let mut history = history_file();
    history.iter().for_each(|path| _ = editor.load_history(path));

    // After the editor, whose own handler would replace these. A second Ctrl-C ends a call that waits for input,
    // and the process with it.
    let interrupt = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, interrupt.clone()).map_err(Failure::Input)?;
    signal_hook::flag::register(SIGINT, interrupt.clone()).map_err(Failure::Input)?;
    repl.machine().stop_when(interrupt.clone());

    let mut entry = String::new();
    loop {
        let text = match editor.readline(if entry.is_empty() { "> " } else { ". " }) {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(unedited(error)),
        };
        // What is pasted comes all at once, and may be several entries.
        for line in text.split('\n') {
            entry.extend([line, "\n"]);
            if !repl.is_complete(&entry) {
                continue;
            }
            _ = editor.add_history_entry(entry.trim_end());
            if let Some(Err(error)) = history.as_ref().map(|path| editor.append_history(path)) {
                print::remark(format_args!("warning: the history will not be kept: {error}"));
                history = None;
            }
            interrupt.store(false, Ordering::Relaxed);
            if answer(repl, &std::mem::take(&mut entry), "")? == Answer::Quit {
                return Ok(());
            }
        }
    }
}

/// With its folder made.
fn history_file() -> Option<PathBuf> {
    if let Some(path) = env::var_os("MILLSIM_HISTORY") {
        return (!path.is_empty()).then(|| path.into());
    }
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("millsim");
    _ = fs::create_dir_all(&folder);
    Some(folder.join("history"))
}

fn unedited(error: ReadlineError) -> Failure {
    Failure::Input(io::Error::other(error))
}
