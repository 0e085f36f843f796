//! What the user is told of a panic.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::panic::{self, Location};

/// Has every panic, on any thread, say that the fault is millsim's and not the simulated program's.
pub fn explain_panics() {
    panic::set_hook(Box::new(|panic| {
        let mut text = report(panic.payload_as_str().unwrap_or("no message"), panic.location());
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            text += &backtrace.to_string();
        }
        _ = io::stderr().write_all(text.as_bytes());
    }));
}

fn report(message: &str, place: Option<&Location>) -> String {
    let place = place.map(|place| format!(", at {place}")).unwrap_or_default();
    format!(
        "error: millsim has crashed, which is a bug in millsim\n  {message}{place}\n  \
         please report it with the command, its inputs and the version, {}; RUST_BACKTRACE=1 shows more\n",
        millsim::VERSION
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_called_a_bug_in_millsim() {
        let text = super::report("index out of bounds", Some(std::panic::Location::caller()));
        assert!(text.contains("a bug in millsim\n  index out of bounds, at ") && text.contains("crash.rs:"));
    }
}
