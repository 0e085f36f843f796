//! genAsm, the text form of a module. `docs/genasm.md` specifies it.
//!
//! Printing gives a module that means the same, not the same tables: values and blocks are renamed where
//! their names clash, nameless constants become literals, and what cannot be reached is left out.

mod implied;
mod parse;
mod print;

use millsim_members::Diagnostic;

pub(crate) use parse::signature as parse_signature;
pub(crate) use print::print_interfaces;
pub use print::{print, print_function};

use crate::Module;

/// Reads and verifies a module.
pub fn parse(text: &str, file_name: &str) -> Result<Module, Diagnostic> {
    parse::module(text, file_name, parse::Lines::AsWritten)
}

/// Like [`parse`], but an op with no `line` gets its line in this file, so that faults point here.
pub fn parse_as_source(text: &str, file_name: &str) -> Result<Module, Diagnostic> {
    parse::module(text, file_name, parse::Lines::OfThisFile)
}
