//! What an edit did, and what it could not do.

use std::collections::HashSet;
use std::fmt;

use millsim_module::edit::{Edited, Warning};

use crate::message::listed;
use crate::{Message, Module};

/// What an edit did. It prints as a line for each kind of change, without the warnings.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// The symbols that have a new definition.
    pub replaced: Vec<String>,
    /// The symbols that are new, the C library's included.
    pub added: Vec<String>,
    /// The private symbols that nothing needs any more.
    pub removed: Vec<String>,
    /// Each private symbol whose name was taken, with the name that it has now.
    pub renamed: Vec<(String, String)>,
    /// The module's `static` variables that the new code uses in place of the donor's.
    pub shared: Vec<String>,
    /// How many direct calls go to a clone now.
    pub redirected_calls: usize,
    /// How many were to be redirected, and still go to the original.
    pub other_calls: usize,
    /// The members whose stored images were dropped.
    pub dropped_images: Vec<String>,
    /// Reasons why the module may not do what was meant.
    pub warnings: Vec<EditWarning>,
}

/// A reason why an edited module may not do what was meant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditWarning {
    /// clang has inlined the function, and those copies stay as they were.
    #[non_exhaustive]
    Folded {
        /// The function that was edited.
        function: String,
        /// The functions that hold a copy.
        callers: Vec<String>,
    },
    /// clang compiled the function together with others, which may rely on its old body in ways that leave no trace.
    #[non_exhaustive]
    Assumed {
        /// The function that was replaced.
        function: String,
        /// Those of the others that still use it.
        callers: Vec<String>,
    },
    /// The body that was taken is that of a private function, which clang may have fitted to its callers.
    Fitted(String),
    /// The new code has its own `static` variable beside this one, since their sizes or first values differ.
    Separate(String),
    /// The new code may fault: it uses an undefined name, an unsupported op, or data that is too small for it.
    Link(Message),
}

impl Edit {
    pub(super) fn of(old: &Module, edited: &Edited) -> Self {
        let only_in = |module: &millsim_module::Module, other: &millsim_module::Module| {
            let others: HashSet<&String> = other.symbols.values().map(|entry| &entry.name).collect();
            module
                .symbols
                .values()
                .map(|entry| &entry.name)
                .filter(|name| !others.contains(name))
                .cloned()
                .collect()
        };
        Self {
            replaced: edited.replaced.clone(),
            added: only_in(&edited.module, &old.graph),
            removed: only_in(&old.graph, &edited.module),
            renamed: edited.renamed.clone(),
            shared: edited.shared.clone(),
            redirected_calls: edited.redirected_calls,
            other_calls: edited.other_calls,
            dropped_images: old.stored_images().into_iter().map(|image| image.member).collect(),
            warnings: edited.warnings.iter().cloned().map(EditWarning::of).collect(),
        }
    }
}

impl EditWarning {
    fn of(warning: Warning) -> Self {
        match warning {
            Warning::Folded { function, callers } => Self::Folded { function, callers },
            Warning::Assumed { function, callers } => Self::Assumed { function, callers },
            Warning::Fitted { function } => Self::Fitted(function),
            Warning::Separate { variable } => Self::Separate(variable),
            Warning::Smaller { variable, size, wanted } => Self::Link(Message::of(format!(
                "`{variable}` has {size} bytes in the module, and the new code was compiled for {wanted}"
            ))),
            Warning::Link(warning) => Self::Link(Message::of(warning)),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let renamed: Vec<String> =
            self.renamed.iter().map(|(old, new)| format!("{old}` to `{new}")).collect();
        let lists = [
            ("replaced", &self.replaced),
            ("added", &self.added),
            ("renamed", &renamed),
            ("shared the static", &self.shared),
            ("removed", &self.removed),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let mut lines: Vec<String> = lists.map(|(verb, names)| format!("{verb} {}", listed(names))).collect();
        if let calls @ 1.. = self.redirected_calls + self.other_calls {
            lines.push(format!("redirected {} of {calls} direct calls", self.redirected_calls));
        }
        if !self.dropped_images.is_empty() {
            lines.push(format!("dropped the stored images of {}", self.dropped_images.join(", ")));
        }
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for EditWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = match self {
            Self::Folded { function, callers } => {
                write!(
                    f,
                    "clang has folded `{function}` into {}, where the old body stays",
                    listed(callers)
                )?;
                function
            }
            Self::Assumed { function, callers } => {
                let such_as = if callers.is_empty() {
                    String::new()
                } else {
                    format!(", such as {},", listed(callers))
                };
                write!(
                    f,
                    "functions that were compiled with `{function}`{such_as} may rely on its old body: clang may \
                     have folded it into them, or used what it returns or leaves untouched"
                )?;
                function
            }
            Self::Fitted(function) => {
                write!(f, "`{function}` is `static`, so clang may have fitted it to its callers' arguments")?;
                function
            }
            Self::Separate(variable) => {
                return write!(
                    f,
                    "the new code has its own `{variable}`, as the module's has another size or first value"
                );
            }
            Self::Link(message) => return message.fmt(f),
        };
        write!(f, "\n  compile its source with `--replaceable {function}` to prevent that")
    }
}
