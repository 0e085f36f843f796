//! Internal to millsim: built-in example and benchmark programs.
//!
//! A program is a source file in one of this crate's folders, whose first comment says what it does. Beside
//! it lie `NAME.out`, what it prints with no arguments, and `NAME.in` if it reads. This crate is only data,
//! and must not know how a program is compiled or run.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Rust,
    GenAsm,
    ConAsm,
}

#[derive(Debug)]
pub struct Program {
    pub name: &'static str,
    pub file_name: &'static str,
    pub language: Language,
    pub source: &'static str,
    /// The standard input that gives `output`.
    pub input: &'static [u8],
    pub output: &'static [u8],
    /// For C and Rust, the `.mill` file of the source alone, not linked. Assembly needs none.
    pub module: &'static [u8],
}

pub static PROGRAMS: &[Program] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

pub fn find(name: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| program.name == name)
}

impl Program {
    /// The first sentence of the source's first line.
    pub fn summary(&self) -> &'static str {
        let line =
            self.source.lines().next().unwrap_or_default().trim_start_matches(['/', '*', '!', ';', '#', ' ']);
        line.find(". ").map_or(line, |stop| &line[..=stop])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_has_its_own_name_and_a_summary() {
        assert_eq!(find("hello").unwrap().summary(), "Prints a greeting.");
        for program in PROGRAMS {
            assert_eq!(find(program.name).unwrap().file_name, program.file_name);
            assert!(
                program.summary().ends_with('.'),
                "{} must open with a one-line sentence",
                program.file_name
            );
        }
    }
}
