//! Printing that survives a closed pipe.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::failure::Failure;
use crate::interrupt;

static IS_OUTPUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// A line on standard error. If that is closed, there is nobody to tell.
pub fn remark(line: impl Display) {
    interrupt::heed();
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A remark that starts a new line on a terminal, which has just echoed `^C`.
pub fn after_interrupt(line: impl Display) {
    remark(format_args!("{}{line}", if io::stderr().is_terminal() { "\n" } else { "" }));
}

/// Whether [`output`] has found that nobody reads it.
pub fn is_output_closed() -> bool {
    IS_OUTPUT_CLOSED.load(Ordering::Relaxed)
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no failure.
pub fn output(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    interrupt::heed();
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            IS_OUTPUT_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        written => written.map_err(Failure::Output),
    }
}

/// Two columns, the first as wide as its longest entry.
pub fn table(rows: &[(impl AsRef<str>, impl Display)]) -> Result<(), Failure> {
    let width = rows.iter().map(|(name, _)| name.as_ref().len()).max().unwrap_or(0);
    output(rows.iter().map(|(name, text)| format!("{:width$}  {text}\n", name.as_ref())).collect::<String>())
}
