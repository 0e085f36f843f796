//! `cc`'s flags, whose spelling (`-DX`, `-std=c99`, `-isystem DIR`) is older than any argument parser.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use crate::failure::Failure;

/// These take a value, either joined to them or as the next word.
const WITH_A_VALUE: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-Xclang",
    "-Xpreprocessor",
    "-Xlinker",
    "-mllvm",
    "--param",
];

/// Flags that ask for what a Mill program has anyway, or that are about another machine or its linker.
/// A `*` stands for anything.
const TOLERATED: &[&str] = &[
    "-Wl,*",
    "-Wa,*",
    "-Xlinker",
    "--param*",
    "-x*",
    "-static*",
    "-pthread",
    "-pipe",
    "-s",
    "-rdynamic",
    "-pie",
    "-no-pie",
    "-g",
    "-g1",
    "-g2",
    "-g3",
    "-ggdb*",
    "-gdwarf*",
    "-fPIC",
    "-fpic",
    "-fPIE",
    "-fpie",
    "-flto*",
    "-fuse-ld=*",
    "-fstack-protector*",
    "-fstack-clash-protection",
    "-fcf-protection*",
    "-m64",
    "-march=*",
    "-mtune=*",
    "-mcpu=*",
];

const FOR_CLANG: &[&str] = &[
    "-O*",
    "-W*",
    "-w",
    "-f*",
    "-g*",
    "-m*",
    "-M*",
    "-std=*",
    "--std=*",
    "-ansi",
    "-pedantic*",
    "-trigraphs",
    "-nostdinc",
    "-undef",
    "-P",
    "-C",
    "-dM",
    "-dD",
    "-dumpversion",
    "-H",
    "-v",
    "-Qunused-arguments",
    "-R*",
];

#[derive(Default)]
pub struct CcFlags {
    pub for_clang: Vec<OsString>,
    pub library_folders: Vec<PathBuf>,
    pub libraries: Vec<String>,
    /// What `-MF` tells clang to write.
    pub dependency_file: Option<PathBuf>,
}

fn is_among(word: &str, patterns: &[&str]) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(word == *pattern, |start| word.starts_with(start)))
}

impl CcFlags {
    /// Takes `word`, with its value from `rest`, if it is one of `cc`'s flags.
    pub fn take(&mut self, word: &OsStr, rest: &mut impl Iterator<Item = OsString>) -> Result<bool, Failure> {
        let text = word.to_string_lossy();
        let flag = WITH_A_VALUE.iter().copied().find(|flag| text.starts_with(flag));
        let missing = || Failure::Usage(format!("`{text}` needs a value"));
        let separate = (flag == Some(&*text)).then(|| rest.next().ok_or_else(missing)).transpose()?;
        let value =
            |flag: &str| separate.clone().unwrap_or_else(|| word.strip_prefix(flag).unwrap_or(word).into());
        if flag == Some("-MF") {
            self.dependency_file = Some(value("-MF").into());
        }
        match flag {
            Some("-L") => self.library_folders.push(value("-L").into()),
            Some("-l") => self.libraries.push(value("-l").to_string_lossy().into_owned()),
            Some("-x") if value("-x") != "c" && value("-x") != "none" => {
                return Err(Failure::Usage(
                    "`-x` takes only `c`: C++ is not supported, and other languages go by their file names"
                        .into(),
                ));
            }
            _ if is_among(&text, TOLERATED) => {}
            _ if flag.is_some() || is_among(&text, FOR_CLANG) => {
                self.for_clang.extend([word.to_owned()].into_iter().chain(separate));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn has(&self, patterns: &[&str]) -> bool {
        self.for_clang.iter().any(|flag| is_among(&flag.to_string_lossy(), patterns))
    }

    /// Whether the last `-O` asks for small code.
    pub fn is_for_size(&self) -> bool {
        self.level().is_some_and(|level| level == "-Os" || level == "-Oz")
    }

    pub fn is_for_stepping(&self) -> bool {
        self.level().is_some_and(|level| level == "-Og")
    }

    fn level(&self) -> Option<&OsString> {
        self.for_clang.iter().rfind(|flag| flag.as_encoded_bytes().starts_with(b"-O"))
    }

    /// `-M` and `-MM` print a rule for make, in place of compiling.
    pub fn lists_dependencies(&self) -> bool {
        self.has(&["-M", "-MM"])
    }

    /// clang writes to a pipe, so it cannot work out the names that `-MD` and `-MMD` default to.
    pub fn dependency_defaults(&self, target: &Path) -> Vec<OsString> {
        let mut flags = Vec::new();
        if self.has(&["-MD", "-MMD"]) && !self.has(&["-MF*"]) {
            flags.extend(["-MF".into(), target.with_extension("d").into()]);
        }
        if self.has(&["-MD", "-MMD", "-Wp,-MD,*", "-Wp,-MMD,*"]) && !self.has(&["-MT*", "-MQ*"]) {
            flags.extend(["-MQ".into(), target.into()]);
        }
        flags
    }
}
