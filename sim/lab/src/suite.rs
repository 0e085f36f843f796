//! Suites: which programs to run, what to give them, and what they must do.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use millsim::internal::has_extension;
use millsim::{Compiler, Example};
use millsim_members::Diagnostic;
use ron::extensions::Extensions;
use serde::{Deserialize, Deserializer, de};

use crate::{Error, read, read_text};

const SHAPE: &str = r#"a suite is RON, such as `(programs: [(sources: ["main.c"])])`"#;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    pub programs: Vec<Benchmark>,
}

/// One program of a suite. `docs/bench.md` explains the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Benchmark {
    name: Option<String>,
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub vector_bytes: Option<u32>,
    pub arguments: Vec<String>,
    pub files: Vec<PathBuf>,
    #[serde(deserialize_with = "content")]
    input: Option<Content>,
    pub status: i32,
    #[serde(deserialize_with = "content")]
    output: Option<Content>,
    /// Where its paths start.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The built-in program that it is.
    #[serde(skip)]
    pub example: Option<Example>,
}

#[derive(Clone, Debug, Deserialize)]
pub enum Content {
    Text(String),
    File(PathBuf),
}

fn content<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Content>, D::Error> {
    let advised = |error| de::Error::custom(format!(r#"{error}; write `Text("...")` or `File("...")`"#));
    Option::deserialize(from).map_err(advised)
}

impl Suite {
    /// The built-in benchmarks. No file hides one of these.
    pub fn builtin() -> Self {
        let suite = Self::parse(include_str!("../suites/builtin.ron"), "builtin.ron");
        let mut suite = suite.expect("the tests read the built-in suite");
        for program in &mut suite.programs {
            program.example = program.named_example();
            program.name_after_source();
        }
        suite
    }

    /// The suite in a `.ron` file; or else a source, a module or a built-in program, alone, with these arguments.
    pub fn find(path: &Path, arguments: &[String]) -> Result<Self, Error> {
        if has_extension(path, &["ron"]) {
            let folder = path.parent().unwrap_or(Path::new(""));
            return Self::parse(&read_text(path)?, &path.to_string_lossy())?.placed(folder);
        }
        let only =
            Benchmark { sources: vec![path.into()], arguments: arguments.into(), ..Benchmark::default() };
        let suite = Self { programs: vec![only] }.placed(Path::new(""))?;
        // A word that names no program is refused now, and not after the others have run.
        if suite.programs[0].has_source(&["c", "i", "rs", "ll", "bc", "gen", "a"]) {
            if suite.programs[0].example.is_none() {
                path.metadata().map_err(|source| Error::Read { path: path.into(), source })?;
            }
        } else {
            Compiler::new().compile(&[path])?;
        }
        Ok(suite)
    }

    fn parse(text: &str, file_name: &str) -> Result<Self, Diagnostic> {
        // A `Text` of several lines has to mean the same, however the file was saved.
        let text = &text.replace("\r\n", "\n");
        let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        let suite: Self = options
            .from_str(text)
            .map_err(|error| explained(&error.code, text).at_ron(file_name, text, &error.span))?;
        let flawed = |flaw: String| Diagnostic::new(format!("{file_name}: {flaw}"));
        for (program, number) in suite.programs.iter().zip(1..) {
            if program.sources.is_empty() {
                return Err(flawed(format!("program {number} has no `sources`")));
            }
            let is_below = |path: &&PathBuf| {
                path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            };
            if let Some(path) = program.files.iter().find(|path| !is_below(path)) {
                return Err(flawed(format!(
                    "`{}` is not a plain path below the suite's folder",
                    path.display()
                ))
                .advice("each of `files` is copied to the same path in the run's own folder"));
            }
        }
        if suite.programs.is_empty() { Err(flawed("the suite has no programs".into())) } else { Ok(suite) }
    }

    fn placed(mut self, folder: &Path) -> Result<Self, Error> {
        for program in &mut self.programs {
            program.folder = folder.into();
            program.name_after_source();
            program.example =
                program.named_example().filter(|example| !folder.join(example.name()).is_file());
            if program.has_source(&["con"]) {
                let refusal =
                    format!("`{}` is conAsm, which `bench` does not take, nor `sweep`", program.name());
                let advice =
                    "it is one member's code and has no lower bound; measure it with `millsim run --stats`";
                return Err(Diagnostic::new(refusal).advice(advice).into());
            }
        }
        Ok(self)
    }
}

fn explained(error: &ron::Error, text: &str) -> Diagnostic {
    match error {
        ron::Error::NoSuchStructField { expected, found, .. } => {
            Diagnostic::new(format!("there is no field `{found}` here"))
                .advice(format!("the fields are {}", expected.join(", ")))
                .suggest(found, expected.iter().copied())
        }
        _ if text.matches('(').count() > text.matches(')').count() => {
            Diagnostic::new(error.to_string()).advice("a `)` is missing, or the file is cut short")
        }
        _ => Diagnostic::new(error.to_string()).advice(SHAPE),
    }
}

impl Benchmark {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Its `argv[0]`. It is the one that `millsim run` gives, so that both count the same cycles.
    pub(crate) fn command(&self) -> &OsStr {
        self.sources[0].file_stem().unwrap_or_default()
    }

    /// Whether one of its sources, or the built-in program's, has one of these extensions.
    pub(crate) fn has_source(&self, extensions: &[&str]) -> bool {
        match self.example {
            Some(example) => has_extension(example.file_name(), extensions),
            None => self.sources.iter().any(|source| has_extension(source, extensions)),
        }
    }

    fn name_after_source(&mut self) {
        self.name = self.name.take().or_else(|| Some(self.command().to_string_lossy().into()));
    }

    fn named_example(&self) -> Option<Example> {
        let [only] = &self.sources[..] else { return None };
        Example::named(only.to_str()?).ok()
    }

    pub fn input(&self) -> Result<Vec<u8>, Error> {
        let usual = || self.example.map(|example| example.input().to_vec()).unwrap_or_default();
        self.input.as_ref().map_or_else(|| Ok(usual()), |input| self.bytes(input))
    }

    /// `None` if any will do.
    pub fn expected_output(&self) -> Result<Option<Vec<u8>>, Error> {
        let usual = self.example.filter(|_| self.arguments.is_empty() && self.input.is_none());
        let given = self.output.as_ref().map(|output| self.bytes(output)).transpose()?;
        Ok(given.or(usual.map(|example| example.expected_output().to_vec())))
    }

    fn bytes(&self, content: &Content) -> Result<Vec<u8>, Error> {
        match content {
            Content::Text(text) => Ok(text.clone().into()),
            Content::File(path) => read(&self.folder.join(path)),
        }
    }
}
