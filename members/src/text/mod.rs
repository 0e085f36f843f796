//! What the two assembly languages have in common: tokens, strings, numbers and names.

mod cursor;
pub mod lex;
mod names;
pub mod number;
mod rows;
mod source;

pub use cursor::{Cursor, Parsed};
pub use names::Names;
pub use rows::Rows;
pub use source::Source;
