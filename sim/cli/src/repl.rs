//! `millsim repl`: reading entries, and printing the replies.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use clap::Args;
use millsim::{CallError, Error, Reply, internal};
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use crate::arguments::{Calling, MODULE_INPUTS};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::{interrupt, print, setup};

const HISTORY_ENTRIES: usize = 1000;
/// An entry is scanned again after each of its lines, and a file can be loaded instead.
const MOST_ENTRY_BYTES: usize = 256 << 10;

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Repl {
    #[arg(value_name = "INPUT", help = MODULE_INPUTS)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    calling: Calling,
}

pub fn repl(Repl { inputs, calling }: &Repl, flags: &CcFlags) -> Result<ExitCode, Failure> {
    let name = inputs.first().map_or(Path::new("repl"), PathBuf::as_path);
    let (compiler, specializer, run) = setup::machine("repl", name, calling, flags)?;
    let editor = io::stdin().is_terminal().then(editor).transpose()?;
    // After the editor, whose own handler of Ctrl-C would replace this one.
    interrupt::watch();
    let mut repl = millsim::Repl::new(&compiler, &specializer, &run, inputs)?;
    let Some(editor) = editor else { return piped(&mut repl) };
    print::remark(format_args!(
        "millsim {} on {}; `:help` says what to type",
        millsim::VERSION,
        specializer.member().name()
    ));
    interactive(&mut repl, editor).map(|()| ExitCode::SUCCESS)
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
        Err(Error::Call(error @ CallError::Interrupted)) => print::after_interrupt(error),
        Err(error) => print::remark(format_args!("{place}error: {error}")),
    }
    Ok(Answer::Failed)
}

fn piped(repl: &mut millsim::Repl) -> Result<ExitCode, Failure> {
    let (mut status, mut lines) = (ExitCode::SUCCESS, 0);
    loop {
        let (mut entry, place) = (String::new(), format!("line {}: ", lines + 1));
        while read_line(&mut entry, &place)? {
            lines += 1;
            if repl.is_complete(&entry) {
                break;
            }
        }
        match answer(repl, &entry, &place)? {
            Answer::Failed => status = ExitCode::FAILURE,
            Answer::Done if !entry.is_empty() && !print::is_output_closed() => {}
            Answer::Done | Answer::Quit => return Ok(status),
        }
    }
}

/// Adds a line to an entry, and says whether there was one. The input is not kept locked, since a call may read it too.
fn read_line(entry: &mut String, place: &str) -> Result<bool, Failure> {
    let mut line = Vec::new();
    io::stdin()
        .lock()
        .take(MOST_ENTRY_BYTES as u64 + 1)
        .read_until(b'\n', &mut line)
        .map_err(Failure::Input)?;
    if entry.len() + line.len() > MOST_ENTRY_BYTES {
        let limit = MOST_ENTRY_BYTES >> 10;
        return Err(Failure::Input(io::Error::other(format!(
            "{place}the entry has more than {limit} KiB, which is the limit; close its brackets, or `:load` it from a file"
        ))));
    }
    *entry += &internal::read_text_from(Path::new("-"), &line[..])?.replace("\r\n", "\n");
    Ok(!line.is_empty())
}

fn editor() -> Result<DefaultEditor, Failure> {
    // Finding the cursor keeps the prompt from wiping output that ended with no newline.
    let config = Config::builder().check_cursor_position(true).max_history_size(HISTORY_ENTRIES);
    DefaultEditor::with_config(config.map_err(unedited)?.build()).map_err(unedited)
}

fn interactive(repl: &mut millsim::Repl, mut editor: DefaultEditor) -> Result<(), Failure> {
    let mut history = history_file();
    history.iter().for_each(|path| _ = editor.load_history(path));

    interrupt::defer();
    repl.machine().stop_when(interrupt::flag());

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
            interrupt::forget();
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
