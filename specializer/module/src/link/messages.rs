//! What the linker has to say.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::EntityRef;

use crate::file::FileError;
use crate::{Function, Inst, Module, Operation, VerifyError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("`{name}` is defined twice, in {first} and in {second}; remove one, or make it `static`")]
    Duplicate { name: String, first: String, second: String },
    #[error("{}", list(.0))]
    Undefined(Vec<Missing>),
    #[error("the alias `{0}` leads in a circle")]
    AliasCycle(String),
    #[error("`{0}` has to be called, but it is not the start of a function")]
    NotAFunction(String),
    #[error("{input}: {error}")]
    Unreadable { input: String, error: FileError },
    #[error("the inputs do not fit together: {0}")]
    Invalid(VerifyError),
}

/// A name that is wanted and has no definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    pub name: String,
    /// The first symbol found to want it, and that symbol's input; `None` for a root.
    pub wanted_by: Option<(String, String)>,
    /// An input that has a private symbol of this name.
    pub private_in: Option<String>,
    /// A defined name that it may be a misspelling of.
    pub similar: Option<String>,
}

/// How many undefined names an error lists.
pub(super) const SHOWN: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// An op that faults if it runs. `source` is a file and a line.
    Unsupported { function: String, source: Option<(Arc<str>, u32)>, what: Arc<str> },
    /// Only under [`super::Undefined::Fault`].
    Undefined(Missing),
}

impl Warning {
    pub(super) fn at(name: &str, function: &Function, inst: &Inst, what: Arc<str>) -> Self {
        let scope = inst.place.map(|place| (&function.scopes[place.scope.index()], place.line));
        Self::Unsupported {
            function: scope.map_or(name, |(scope, _)| &scope.function).to_owned(),
            source: scope.map(|(scope, line)| (scope.file.clone(), line)),
            what,
        }
    }
}

pub(crate) fn unsupported_ops(module: &Module) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (symbol, function) in module.functions() {
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            if let Operation::Unsupported(what) = &inst.operation {
                warnings.push(Warning::at(&module.symbols[symbol].name, function, inst, what.clone()));
            }
        }
    }
    warnings.dedup();
    warnings
}

fn list(missing: &[Missing]) -> String {
    let mut lines: Vec<String> = missing.iter().take(SHOWN).map(Missing::to_string).collect();
    if missing.len() > SHOWN {
        lines.push(format!("and {} more", missing.len() - SHOWN));
    }
    if missing.iter().any(|missing| missing.private_in.is_none()) {
        lines.push("add the source file, module or archive that has the definition".into());
    }
    lines.join("\n  ")
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is not defined", self.name)?;
        if let Some((symbol, input)) = &self.wanted_by {
            write!(f, ", but `{symbol}` in {input} uses it")?;
        }
        match (&self.private_in, &self.similar) {
            (Some(input), _) => write!(f, "; the one in {input} is private (`static`)"),
            (None, Some(similar)) => write!(f, " (did you mean `{similar}`?)"),
            (None, None) => Ok(()),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported { function, source, what } => {
                write!(f, "`{function}`")?;
                if let Some((file, line)) = source {
                    write!(f, ", {file}:{line},")?;
                }
                write!(f, " has {what}; the program will fault if it gets there")
            }
            Self::Undefined(missing) => write!(f, "{missing}; the program will fault if it calls it"),
        }
    }
}
