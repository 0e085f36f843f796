//! Slips on a command line that clap would not see, or would take for something else.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::Command;
use millsim::Member;
use millsim::internal::{nearest, nearest_within};

use crate::failure::Failure;
use crate::names::built_in;

/// How compilers for other machines are told which to make code for.
const MACHINE_FLAGS: &[&str] = &["-march=", "-mcpu=", "-mtune="];
/// A shorter name is one letter away from too many others.
const SHORTEST_MISSPELT: usize = 4;

/// For a first word that is no command.
pub fn check_command(grammar: &Command, word: &OsStr) -> Result<(), Failure> {
    let (name, path) = (word.to_string_lossy(), Path::new(word));
    let commands = grammar.get_subcommands().filter(|command| !command.is_hide_set());
    let meant = match nearest(&name, commands.map(Command::get_name)) {
        _ if name.starts_with('-') => return Ok(()),
        _ if path.is_file() || built_in(path).is_some() => format!("run {name}"),
        Some(command) => command.to_owned(),
        None => return Ok(()),
    };
    Err(Failure::Usage(format!("`{name}` is not a command; did you mean `millsim {meant}`?")))
}

/// Refuses a flag that would pass for one of `cc`'s, and is meant as one of the command's own.
pub fn check_flag(command: &Command, word: &str) -> Result<(), Failure> {
    let refusal = |meant| Failure::Usage(format!("`{word}` is not an option; did you mean `{meant}`?"));
    respelt(command, word).map(refusal).map_or(Ok(()), Err)
}

/// A note on the first of the program's arguments that looks like an option of the command.
pub fn among_arguments(command: &Command, arguments: &[OsString]) -> Option<String> {
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    words.iter().enumerate().find_map(|(index, word)| {
        let next_member = words.get(index + 1).filter(|next| word == "-m" && Member::builtin(next).is_ok());
        let meant = (next_member.map(|member| format!("-m {member}")))
            .or_else(|| respelt(command, word))
            .or_else(|| long_option_near(command, word))?;
        Some(format!(
            "`{word}` goes to the program\n  for millsim, write `{meant}` before the program's arguments; \
             a `--` before them drops this note"
        ))
    })
}

/// All but those that most programs have too.
fn long_options(command: &Command) -> impl Iterator<Item = &str> {
    let all = command.get_arguments().filter_map(|argument| argument.get_long());
    all.filter(|name| !["help", "version", "quiet"].contains(name))
}

fn name_of(flag: &str) -> &str {
    flag.split_once('=').map_or(flag, |(name, _)| name)
}

/// The option that is meant by one with a dash too few, or by `-march=gold`.
fn respelt(command: &Command, word: &str) -> Option<String> {
    let has = |name: &str| long_options(command).any(|own| own == name);
    match MACHINE_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
        Some(member) => (has("member") && Member::builtin(member).is_ok()).then(|| format!("-m {member}")),
        None => has(name_of(word.strip_prefix('-')?)).then(|| format!("-{word}")),
    }
}

fn long_option_near(command: &Command, word: &str) -> Option<String> {
    let name = name_of(word.strip_prefix("--")?);
    let slips = usize::from(name.len() >= SHORTEST_MISSPELT);
    nearest_within(slips, name, long_options(command)).map(|own| format!("--{own}"))
}
