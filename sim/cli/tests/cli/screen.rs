//! `millsim debug` and `millsim repl` on a real terminal, which tmux provides.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::Folder;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

const COUNTER: &str = "routine @main {
    con(w, 41) %first;
    add(%first, 1) %second;
    add(%second, 1) %third;
    br(forever);
forever:
    br(forever);
}";

/// Runs the debugger, and then says how it ended and whether the terminal's modes are as they were.
const WRAPPER: &str = r#"echo "what was there before"
trap : INT
modes=$(stty -g)
sh -c 'echo $$ > pid; exec "$MILLSIM" debug "$@" < ${INPUT-counter.con}' sh "$@"
status=$?
[ "$modes" = "$(stty -g)" ] && echo "status $status, same modes"
read -r line
"#;

/// A tmux server of the test's own.
struct Tmux(Folder);

impl Tmux {
    fn debug(arguments: &str) -> Self {
        Self::shell(&format!("sh wrapper {arguments}"))
    }

    fn shell(command: &str) -> Self {
        let tmux = Self(Folder::with(&[("counter.con", COUNTER), ("wrapper", WRAPPER)]));
        tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", command]);
        tmux
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.path("socket")).current_dir(self.0.path(""));
        command
            .env("MILLSIM", env!("CARGO_BIN_EXE_millsim"))
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command.env("SHELL", "/bin/sh").env_remove("TMUX");
        command
    }

    fn run(&self, arguments: &[&str]) -> String {
        let done = self.command().args(arguments).output().expect("tmux is installed; tests/run installs it");
        assert!(done.status.success(), "tmux {arguments:?}: {done:?}");
        String::from_utf8_lossy(&done.stdout).into_owned()
    }

    fn press(&self, keys: &[&str]) -> &Self {
        self.run(&[&["send-keys"], keys].concat());
        self
    }

    #[track_caller]
    fn shows(&self, wanted: &str) -> &Self {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = self.run(&["capture-pane", "-p"]);
            if screen.contains(wanted) {
                return self;
            }
            assert!(Instant::now() < deadline, "`{wanted}` did not appear:\n{screen}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn is_restored_after(&self, status: i32) {
        self.shows(&format!("status {status}, same modes")).shows("what was there before");
        assert_eq!(self.run(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]), "0 1\n");
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        _ = self.command().arg("kill-server").output();
    }
}

#[test]
fn a_user_breaks_steps_reverses_interrupts_and_quits() {
    let tmux = Tmux::debug("counter.con");
    tmux.shows("main, counter.con:");
    tmux.press(&[":break 3", "Enter"]).shows("breakpoint 1, counter.con:3");
    tmux.press(&["c"]).shows("main, counter.con:3").shows("●3▶");
    tmux.press(&["s"]).shows("main, counter.con:4").shows("b0  w 42");
    tmux.press(&["S"]).shows("main, counter.con:3").shows("b0  w 41");
    tmux.press(&["c"]).shows("running: cycle").press(&["C-c"]).shows("interrupted");
    tmux.run(&["resize-window", "-x", "160", "-y", "50"]);
    tmux.shows("─ Streams ").press(&["q"]).is_restored_after(0);
}

#[test]
fn with_no_input_the_tour_opens_and_a_signal_restores_the_terminal() {
    for (signal, number) in [("HUP", 1), ("TERM", 15)] {
        let tmux = Tmux::debug("");
        tmux.shows("Tour 1 of").press(&["i"]).shows("Tour 2 of");
        let kill = format!("kill -{signal} {}", tmux.0.text("pid"));
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        tmux.is_restored_after(128 + number);
    }
}

#[test]
fn an_open_pipe_is_waited_for_in_plain_sight() {
    // Opened for reading and writing, the pipe never ends.
    let tmux = Tmux::shell("mkfifo pipe; exec 3<> pipe; INPUT=pipe exec sh wrapper counter.con");
    tmux.shows("waiting for the end of the standard input").press(&["C-c"]).is_restored_after(130);
    let tmux = Tmux::shell(r#"cat | "$MILLSIM" debug counter.con"#);
    tmux.shows("waiting for the end").press(&["typed", "Enter", "C-d"]).shows("main, counter.con:2");
}

#[test]
fn with_no_terminal_it_points_to_scripts() {
    let ran = Folder::with(&[]).millsim("debug");
    assert!(
        ran.status != 0 && ran.error.contains("needs a terminal") && ran.error.contains("--script"),
        "{ran:?}"
    );
}

#[test]
fn the_repl_is_interrupted_and_has_its_history_in_the_next_run() {
    let twice =
        r#"trap : INT; export MILLSIM_HISTORY=history; "$MILLSIM" repl; clear; echo again; "$MILLSIM" repl"#;
    let tmux = Tmux::shell(twice);
    tmux.shows("what to type\n>").press(&["#include <stdio.h>", "Enter"]).shows("<stdio.h>\n>");
    tmux.press(&["void spin(void) {", "Enter"]).shows("{\n.");
    tmux.press(&[r#"puts("spinning"); fflush(0); for (;;); }"#, "Enter"]).shows("defined spin\n>");
    tmux.press(&["spin()", "Enter"]).shows("\nspinning\n").press(&["C-c"]).shows("interrupted\n>");
    tmux.press(&["abs(-41)", "Enter"])
        .shows("cycles\n>")
        .press(&["C-d"])
        .shows("again\n")
        .shows("what to type\n>");
    tmux.press(&["Up"]).shows("> abs(-41)").press(&["Enter"]).shows("$1 = 41");
}
