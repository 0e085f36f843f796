//! A cycle-accurate simulator and specializer for the Mill CPU family.
//!
//! A [`Compiler`] turns sources into a [`Module`], which suits every member of the family. Specializing it
//! for one [`Member`] gives an [`Image`], and a [`Run`] simulates that.
//!
//! ```
//! use millsim::{Compiler, Ending, Member, Run, Specializer};
//!
//! let module = Compiler::new().link(&["hello"])?;
//! let image = Specializer::new(Member::builtin("gold")?).image(&module)?;
//! let outcome = Run::new("hello").arguments(["world"]).simulate(&image)?;
//! assert_eq!(outcome.ending, Ending::Exit(0));
//! assert_eq!(outcome.output, b"Hello, world!\n");
//! println!("{}", outcome.statistics);
//! # Ok::<(), millsim::Error>(())
//! ```
//!
//! This crate prints nothing of its own, and must not know terminals.

#![warn(missing_docs)]

mod bound;
mod compiler;
mod contents;
mod edit;
mod ending;
mod engine;
mod error;
mod examples;
mod files;
mod inputs;
#[cfg(feature = "internal")]
#[doc(hidden)]
pub mod internal;
mod layout;
mod machine;
mod member;
mod message;
mod module;
mod profile;
mod provided;
mod region;
mod repl;
mod run;
mod signature;
mod specializer;
mod statistics;
mod trace;
mod tuning;
mod value;
mod warning;

pub use compiler::Compiler;
pub use contents::{Linkage, StoredImage, Symbol, SymbolKind};
pub use edit::{Cloning, Edit, EditWarning, Which};
pub use ending::{Ending, Fault};
pub use engine::Engine;
pub use error::{CallError, EditError, Error, HostError, Mismatch};
pub use examples::Example;
pub use files::{OutputFile, read_text, write_file};
pub use layout::{Field, Layout, Passing, Piece};
pub use machine::{HostFunction, Machine, Memory, Output, Returned};
pub use member::{Member, MemberKey};
pub use message::Message;
pub use module::Module;
pub use profile::{FunctionProfile, Profile};
pub use region::Region;
pub use repl::{Repl, Reply};
pub use run::{Outcome, Run};
pub use signature::{Parameter, Signature, Type};
pub use specializer::{Image, Specializer};
pub use statistics::Statistics;
pub use tuning::LoopReport;
pub use value::Value;
pub use warning::Warning;

/// The version of millsim.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
