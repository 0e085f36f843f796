//! Tests of what the crate offers to the others.

mod conasm;
mod docs;
mod encoding;
mod files;
mod fixtures;
mod images;
mod meanings;
mod random;
mod sizes;
mod texts;
