//! Tests of what the crate offers to the others.

mod encoding;
mod files;
mod random;
