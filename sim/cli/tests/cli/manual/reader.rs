//! Someone who types a page's commands in order, in a scratch folder, and compares what they print.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::page::{Line, Page, Shown};
use super::ways::{self, Way};
use super::{is_blessing, is_long, repository, transcript};
use crate::{Folder, Ran, finish};

const STATUS: &str = "echo $?";

/// What is in the folder before the first command.
#[derive(PartialEq)]
pub enum Start {
    Empty,
    Checkout,
}

pub struct Reader<'a> {
    pub page: &'a Page,
    pub folder: Folder,
    pub faults: Vec<String>,
    /// Stands for the reader's home, so that nothing is installed in the real one.
    home: Folder,
    variables: Vec<(&'static str, OsString)>,
}

impl<'a> Reader<'a> {
    pub fn new(page: &'a Page, start: Start) -> Self {
        let (folder, home) = (Folder::with(&[]), Folder::with(&[]));
        let mut reader = Self { page, folder, faults: Vec::new(), home, variables: Vec::new() };
        if start == Start::Checkout {
            let mut copy = Command::new("cp");
            let entries = fs::read_dir(repository()).unwrap().map(|entry| entry.unwrap().path());
            copy.arg("-r").args(entries.filter(|path| !path.ends_with("target") && !path.ends_with(".git")));
            assert!(copy.arg(reader.folder.path("")).status().unwrap().success());
        }
        reader.variables = reader.surroundings();
        reader.set_what_the_page_asks_for();
        reader
    }

    fn surroundings(&self) -> Vec<(&'static str, OsString)> {
        let real_home = |variable, usual| {
            env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(usual), PathBuf::from)
        };
        // Cargo installs into a home of its own, and shares only the real one's settings and downloads.
        let cargo_home = self.home.path(".cargo");
        fs::create_dir(&cargo_home).unwrap();
        let shared = ["config.toml", "registry"].map(|name| real_home("CARGO_HOME", ".cargo").join(name));
        for real in shared.iter().filter(|real| real.exists()) {
            symlink(real, cargo_home.join(real.file_name().unwrap())).unwrap();
        }
        let millsim = Path::new(env!("CARGO_BIN_EXE_millsim")).with_file_name("");
        let usual = env::var_os("PATH").unwrap();
        vec![
            ("PATH", env::join_paths([millsim].into_iter().chain(env::split_paths(&usual))).unwrap()),
            ("HOME", self.home.path("").into()),
            ("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR").into()),
            ("MILLSIM_CLANG", "clang-19".into()),
            ("RUSTUP_HOME", real_home("RUSTUP_HOME", ".rustup").into()),
            ("CARGO_HOME", cargo_home.into()),
            ("CARGO_TARGET_DIR", self.home.path("target").into()),
            // What is tested is the command, and optimizing would take many minutes.
            ("CARGO_PROFILE_DEV_OPT_LEVEL", "0".into()),
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0".into()),
            ("CARGO_PROFILE_RELEASE_LTO", "off".into()),
            ("SHELL", "/bin/bash".into()),
            ("TERM", "xterm".into()),
        ]
    }

    fn set_what_the_page_asks_for(&mut self) {
        let text: String = self.page.blocks.iter().map(|block| block.text()).collect();
        for name in ["URL", "LUA", "ZLIB"].into_iter().filter(|name| text.contains(&format!("${name}"))) {
            let value = match name {
                "URL" => format!("file://{}", repository().display()).into(),
                _ if !is_long() => name.into(),
                "LUA" => crate_folder("lua-src").join("lua-5.4.9").into(),
                _ => crate_folder("libz-sys").join("src/zlib").into(),
            };
            self.variables.push((name, value));
        }
    }

    pub fn follow(&mut self) {
        for block in &self.page.blocks {
            if let Some(name) = &block.file {
                fs::write(self.folder.path(name), block.text()).unwrap();
            }
            let is_rehearsed = block.is_long && !is_long();
            let mut commands = block.commands().into_iter().peekable();
            while let Some(shown) = commands.next() {
                let status = commands.next_if(|next| next.command.text == STATUS);
                let status = status.map_or(0, |echo| echo.output[0].text.parse().unwrap());
                let Some(ran) = self.run(&shown, block.is_long) else { continue };
                let fault = if ran.status != status {
                    format!("ended with status {}, not {status}", ran.status)
                } else if is_rehearsed || self.prints(&shown.output, &ran.output) {
                    continue;
                } else {
                    "printed something else; MILLSIM_BLESS=1 rewrites numbers".into()
                };
                let (place, command) = (self.page.place(&shown.command), &shown.command.text);
                self.faults.push(format!("{place}: `{command}` {fault}\n{}{}", ran.output, ran.error));
            }
        }
    }

    fn prints(&self, shown: &[Line], printed: &str) -> bool {
        match transcript::corrections(shown, printed) {
            None => shown.is_empty(),
            Some(lines) if lines.is_empty() => true,
            Some(lines) => is_blessing().then(|| self.page.rewrite(&lines)).is_some(),
        }
    }

    fn run(&self, shown: &Shown, is_marked_long: bool) -> Option<Ran> {
        let text = &shown.command.text;
        let bash = |command: &mut Command, text: &str| {
            let script = format!("set -o pipefail; exec 2>&1; {text}");
            finish(command.args(["-c", &script]), &transcript::input(&shown.output))
        };
        Some(match ways::choose(text, is_marked_long) {
            Way::Shell(text) => bash(&mut self.command("bash"), &text),
            Way::Slurm => bash(self.command(repository().join("tests/with-slurm")).arg("bash"), text),
            Way::Repository(text) => bash(Command::new("bash").current_dir(repository()), &text),
            Way::Screen => {
                let mut script = self.command("timeout");
                script.args([
                    "120",
                    "script",
                    "-qec",
                    &format!("stty rows 24 cols 80; {text}"),
                    "screen.log",
                ]);
                let ran = finish(&mut script, "q");
                assert!(ran.output.contains("Belt"), "`{text}` drew no screen: {ran:?}");
                ran
            }
            Way::Never(reason) => {
                println!("`{text}` is not run: {reason}");
                return None;
            }
        })
    }

    fn command(&self, program: impl Into<OsString>) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(self.folder.path("")).envs(self.variables.iter().cloned());
        // An outer `make` would add lines to an inner one's output.
        command.env_remove("MAKEFLAGS").env_remove("MAKELEVEL");
        command
    }
}

/// Asking for it also downloads the crate.
fn crate_folder(name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let ran = finish(cargo.args(["metadata", "--format-version=1"]).current_dir(repository()), "");
    let metadata: serde_json::Value = serde_json::from_str(&ran.output).expect(&ran.error);
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name);
    Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("")
}
