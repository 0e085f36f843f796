//! Sorts the words of a command line into millsim's own, `cc`'s flags, and the program's arguments.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::{Arg, Command, value_parser};
use millsim::Member;

use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::names::{has_extension, is_source};
use crate::slips;

const PARTS: &[&str] = &["o", "a"];

pub struct Words {
    /// For clap, with a `--` before the program's arguments.
    pub own: Vec<OsString>,
    pub cc: CcFlags,
    /// About a word that goes to the program, and seems to be meant for millsim.
    pub doubt: Option<String>,
}

impl Words {
    /// What `cc -dumpversion`, or `cc -v` with no input, prints. Build scripts ask these.
    pub fn version_answer(&self) -> Option<String> {
        let version = env!("CARGO_PKG_VERSION");
        match &self.own[..] {
            [_, command, ..] if command == "cc" && self.cc.has(&["-dumpversion"]) => {
                Some(format!("{version}\n"))
            }
            [_, command] if command == "cc" && self.cc.has(&["-v"]) => {
                Some(format!("millsim version {version}\n"))
            }
            _ => None,
        }
    }
}

/// How far `run` has got, on a command line that has no `--`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// There is no input yet, or the line has a `--`, so no word is the program's.
    Open,
    /// A word that is neither a flag nor named like an input is the program's first.
    AfterSource,
    /// So are `cc`'s flags and sources, which a whole program has no use for.
    AfterProgram,
}

pub fn sort(grammar: &Command, words: Vec<OsString>) -> Result<Words, Failure> {
    let nested = words.iter().skip(1).scan(grammar, |outer, name| {
        *outer = outer.find_subcommand(name)?;
        Some(*outer)
    });
    let path: Vec<&Command> = nested.collect();
    let Some(&command) = path.last() else {
        words.get(1).map_or(Ok(()), |word| slips::check_command(grammar, word))?;
        return Ok(Words { own: words, cc: CcFlags::default(), doubt: None });
    };
    let compiles = command.get_arguments().any(|arg| arg.get_id() == "clang");
    let guessing = ["run", "debug"].contains(&command.get_name()) && !words.iter().any(|word| word == "--");
    let mut rest = words.into_iter();
    let mut own: Vec<OsString> = rest.by_ref().take(1 + path.len()).collect();
    let mut cc = CcFlags::default();
    let (mut stage, mut doubt) = (Stage::Open, None);
    while let Some(word) = rest.next() {
        let word =
            if stage != Stage::AfterProgram && is_input_file(&word) { without_dash(word) } else { word };
        let text = word.to_string_lossy();
        if text == "--" {
            own.push(word);
            break;
        }
        if stage != Stage::AfterProgram {
            slips::check_flag(command, &text)?;
        }
        if let Some((option, value_follows)) = own_option(command, &text) {
            own.push(word);
            own.extend(value_follows.then(|| rest.next()).flatten().map(|value| value_of(option, value)));
            continue;
        }
        if compiles && stage != Stage::AfterProgram && cc.take(&word, &mut rest)? {
            continue;
        }
        let part = has_extension(&word, PARTS);
        let (module, source) = (part || has_extension(&word, &["mill"]), is_source(&word));
        let flag = text.starts_with('-');
        match stage {
            Stage::Open if guessing && !flag => {
                stage = if source || part { Stage::AfterSource } else { Stage::AfterProgram };
            }
            Stage::Open => {}
            Stage::AfterSource if module || source || flag => {}
            Stage::AfterProgram if module && !flag => {}
            Stage::AfterSource | Stage::AfterProgram => {
                let arguments: Vec<_> = [word].into_iter().chain(rest.by_ref()).collect();
                doubt = slips::among_arguments(command, &arguments);
                own.extend(["--".into()].into_iter().chain(arguments));
                break;
            }
        }
        if compiles && is_foreign_flag(command, &text) {
            let name = path.iter().map(|command| command.get_name()).collect::<Vec<_>>().join(" ");
            return Err(Failure::Usage(format!(
                "`{text}` is not supported; `millsim {name} --help` lists the flags"
            )));
        }
        own.push(word);
    }
    own.extend(rest);
    Ok(Words { own, cc, doubt })
}

/// The same file by a name that nothing takes for a flag.
fn without_dash(name: OsString) -> OsString {
    if name.as_encoded_bytes().starts_with(b"-") { Path::new(".").join(name).into() } else { name }
}

/// Whether a word that may look like a flag is the name of an input.
fn is_input_file(word: &OsStr) -> bool {
    (is_source(word) || has_extension(word, PARTS) || has_extension(word, &["mill", "ron"]))
        && Path::new(word).is_file()
}

/// The word after an option. If that takes a path, `-x.json` is one, while `-q` shows that the path was forgotten.
fn value_of(option: &Arg, word: OsString) -> OsString {
    let takes_path = option.get_value_parser().type_id() == value_parser!(PathBuf).type_id();
    let is_path =
        takes_path && Path::new(&word).extension().is_some() && !word.as_encoded_bytes().starts_with(b"--");
    if is_path { without_dash(word) } else { word }
}

/// Whether `word` is like `-shared`, which clap would read as a row of letters and report as `-s`.
fn is_foreign_flag(command: &Command, word: &str) -> bool {
    let is_own = |letter| command.get_arguments().any(|arg| arg.get_short() == Some(letter));
    let Some(name) = word.strip_prefix('-') else { return false };
    name.len() > 1 && name.starts_with(char::is_alphabetic) && !name.chars().take(2).all(is_own)
}

/// If `word` is one of the command's options, that option, and whether the next word is its value.
fn own_option<'a>(command: &'a Command, word: &str) -> Option<(&'a Arg, bool)> {
    let takes_value = |arg: &Arg| arg.get_action().takes_values();
    if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next();
        let arg = command.get_arguments().find(|arg| arg.get_long() == name)?;
        return Some((arg, takes_value(arg) && name == Some(long)));
    }
    let mut letters = word.strip_prefix('-')?.chars();
    let short = letters.next()?;
    let arg = command.get_arguments().find(|arg| arg.get_short() == Some(short))?;
    let is_member = |name: &str| Member::builtin(name).is_ok() || has_extension(name, &["ron"]);
    match letters.as_str() {
        "" => Some((arg, takes_value(arg))),
        // `-mgold` is ours, and `-msimd128` is clang's.
        joined if short == 'm' => is_member(joined.trim_start_matches('=')).then_some((arg, false)),
        _ => takes_value(arg).then_some((arg, false)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Our words, then clang's.
    fn sorted(line: &str) -> String {
        let grammar = crate::grammar::grammar();
        let words = ["millsim"].into_iter().chain(line.split(' ')).map(OsString::from).collect();
        let Ok(Words { own, cc, .. }) = sort(&grammar, words) else { return "refused".into() };
        let join = |words: &[OsString]| words.join(OsStr::new(" ")).into_string().unwrap();
        format!("{} | {}", join(&own[1..]), join(&cc.for_clang))
    }

    #[test]
    fn the_arguments_of_a_module_need_no_separator() {
        assert_eq!(sorted("run ./coremark.exe 0x0 -q"), "run ./coremark.exe -- 0x0 -q | ");
        assert_eq!(sorted("run lua.mill -m gold -l x.c"), "run lua.mill -m gold -- -l x.c | ");
        assert_eq!(sorted("run lexer input.c"), "run lexer -- input.c | ");
        assert_eq!(sorted("run a.c -O1 b.o 10 c.c"), "run a.c b.o -- 10 c.c | -O1");
    }

    #[test]
    fn a_separator_leaves_nothing_to_guess() {
        assert_eq!(sorted("run part main.c -DX -- -DY"), "run part main.c -- -DY | -DX");
    }

    #[test]
    fn flags_are_joined_or_separate() {
        assert_eq!(sorted("cc -I a -Ib -D X=1 -o -x a.c -oy"), "cc -o -x a.c -oy | -I a -Ib -D X=1");
        assert_eq!(sorted("cc -lm -L x -static -Wl,-z -Wall -g -std=c99 a.c"), "cc a.c | -Wall -std=c99");
        assert_eq!(sorted("run -mgold -msimd128 -march=native a.c"), "run -mgold a.c | -msimd128");
        assert_eq!(sorted("cc a.c -I"), "refused");
    }
}
