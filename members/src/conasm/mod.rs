//! conAsm, the text form of one member's code. `docs/conasm.md` specifies it.
//!
//! Both directions go through a listing, and both run the same slot chooser and belt tracker on it. The
//! printer writes a slot wherever the chooser would take another, and marks a name with `~` wherever the
//! tracker cannot confirm it. So the assembler accepts whatever is printed, and makes the same bytes.

mod assemble;
mod belt;
mod listing;
mod parse;
mod part;
mod print;
mod slots;
mod track;

pub use part::Part;
pub use print::{
    Disassembler, ListedEbb, ListedInstruction, ListedOp, Name, print, print_routine, printed_for,
};

use crate::text::Source;
use crate::{Diagnostic, Member, Program};

/// Assembles a program that defines every name that it uses.
pub fn assemble(text: &str, file_name: &str, member: &Member) -> Result<Program, Diagnostic> {
    assemble_part(text, file_name, member)?.into_program()
}

/// Assembles code that may use names that it does not define.
pub fn assemble_part(text: &str, file_name: &str, member: &Member) -> Result<Part, Diagnostic> {
    let source = Source::new(file_name, text)?;
    assemble::part(parse::file(source, member)?, source, member)
}

/// The number in a word such as `b3`. Such a word is never a label.
fn position_named(word: &str) -> Option<u32> {
    word.strip_prefix('b')?.parse().ok()
}
