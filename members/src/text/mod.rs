//! What the two assembly languages have in common: tokens, strings and numbers.

pub mod lex;
pub mod number;
