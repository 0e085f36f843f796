//! The program's standard input.
//!
//! A move cannot be interrupted inside an outcall, so the program must never wait for a pipe. All of its input is read
//! before the screen opens, while Ctrl-C and the pipe's writer still have the terminal.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::{Done, refuse};

const MOST_MEBIBYTES: u64 = 256;
/// A longer wait is explained.
const LONG_WAIT: Duration = Duration::from_millis(200);
const WAITING: &str = "waiting for the end of the standard input, which the debugger reads before it opens; Ctrl-C \
                       quits, and `< /dev/null` gives the program none";

/// Gives `None` if the standard input is the terminal.
pub fn read_all() -> Done<Option<Vec<u8>>> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let (reading, has_finished) = mpsc::channel::<()>();
    let herald = thread::Builder::new().spawn(move || {
        if has_finished.recv_timeout(LONG_WAIT) == Err(RecvTimeoutError::Timeout) {
            _ = writeln!(io::stderr(), "{WAITING}");
        }
    });
    let (mut input, most) = (Vec::new(), MOST_MEBIBYTES << 20);
    let outcome = io::stdin().take(most + 1).read_to_end(&mut input);
    drop(reading);
    _ = herald.map(thread::JoinHandle::join);
    match outcome {
        Err(error) => refuse(format!("cannot read the standard input: {error}")),
        Ok(length) if length as u64 > most => refuse(format!(
            "the standard input is longer than {MOST_MEBIBYTES} MiB, and the debugger's screen keeps all of it; cut it \
             short with `head`, or use `--script`"
        )),
        Ok(_) => Ok(Some(input)),
    }
}
