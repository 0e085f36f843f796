//! Runs commands with no screen.

use std::io::{self, Write};

use crate::{Session, Trouble, Wish};

#[derive(Debug)]
pub enum ScriptError {
    /// The command on this line, counted from 1, was not carried out.
    Command(usize, Trouble),
    Output(io::Error),
}

/// A `#` starts a comment, unless it is inside a word.
fn without_comment(line: &str) -> &str {
    let starts_word =
        |&(at, _): &(usize, &str)| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    line[..line.match_indices('#').find(starts_word).map_or(line.len(), |(at, _)| at)].trim()
}

/// Goes to `main`, and then writes each command and its reply.
pub fn run_script(session: &mut Session, script: &str, mut output: impl Write) -> Result<(), ScriptError> {
    let lines = script.trim_start_matches('\u{feff}').lines().zip(1..);
    // A lone carriage return ends a line too, or a comment would swallow the commands after it.
    let lines =
        lines.flat_map(|(line, number)| line.split('\r').map(move |line| (without_comment(line), number)));
    let commands = lines.filter(|(line, _)| !line.is_empty());
    for (line, number) in [("start", 0)].into_iter().chain(commands) {
        // The program may write to the same stream.
        let mut say = |line: &str| {
            writeln!(output, "{line}").and_then(|()| output.flush()).map_err(ScriptError::Output)
        };
        if number > 0 {
            say(&format!("(millsim) {}", crate::format::printable(line.as_bytes())))?;
        }
        let reply = session.execute(line).map_err(|trouble| ScriptError::Command(number, trouble))?;
        let place = reply.has_moved.then(|| session.whereabouts());
        reply.lines.iter().chain(place.iter().flatten()).try_for_each(|line| say(line))?;
        if reply.wish == Some(Wish::Quit) {
            break;
        }
    }
    Ok(())
}
