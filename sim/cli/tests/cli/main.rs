//! The `millsim` binary, run as a user runs it. All but the tests of built-in programs need clang.

mod bench;
mod call;
mod cargo_recipe;
mod cc;
mod debug;
mod files;
mod formats;
mod help;
#[cfg(unix)]
mod interrupt;
mod listing;
#[cfg(all(target_os = "linux", feature = "tui"))]
mod manual;
mod module;
#[cfg(unix)]
mod outputs;
mod profile;
mod repl;
mod run;
#[cfg(all(unix, feature = "tui"))]
mod screen;
mod slips;
mod specialize;
mod sweep;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const ENGINES: &[&str] =
    if cfg!(feature = "jit") { &["compiled", "step", "abstract"] } else { &["step", "abstract"] };

const GREETER: &str = r#"#include <stdio.h>
int main(int argc, char **argv) {
    for (int i = 0; i < argc; i++)
        printf("[%s]", argv[i]);
    return argc - 1;
}"#;

/// Needs neither clang nor much of the C library, so it runs quickly.
const SEVEN: &str = "func @seven() -> w {\n    retn 7\n}\nfunc @main() -> w {\n    retn 7\n}\n";

/// A scratch folder to run commands in.
struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    output: String,
    error: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// What a folder within it holds, hidden files included.
    fn names(&self, folder: &str) -> Vec<String> {
        let name =
            |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().to_string_lossy().into_owned();
        let mut names: Vec<_> = fs::read_dir(self.path(folder)).unwrap().map(name).collect();
        names.sort();
        names
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_millsim"));
        command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    fn millsim(&self, line: &str) -> Ran {
        finish(&mut self.command(line), "")
    }

    /// Runs a line of shell, in which `$MILLSIM` is the command.
    #[cfg(unix)]
    fn shell(&self, line: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(self.0.path()).env("MILLSIM", env!("CARGO_BIN_EXE_millsim"));
        finish(&mut shell, "")
    }

    /// Gives the standard output of a command that has to succeed.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let ran = self.millsim(line);
        assert_eq!(ran.status, 0, "{line}: {ran:?}");
        ran.output
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, message: &str) {
        let ran = self.millsim(line);
        assert!(ran.status == status && ran.error.contains(message), "{line}: {ran:?}");
    }

    /// Runs another tool, such as `ar`.
    #[track_caller]
    fn tool(&self, program: impl AsRef<std::ffi::OsStr>, line: &str) {
        let ran = finish(Command::new(program).args(line.split(' ')).current_dir(self.0.path()), "");
        assert_eq!(ran.status, 0, "{line}: {ran:?}");
    }
}

fn finish(command: &mut Command, input: &str) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: done.status.code().unwrap(), output: text(&done.stdout), error: text(&done.stderr) }
}
