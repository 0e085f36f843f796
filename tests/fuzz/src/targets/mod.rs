//! One file for each reader.

mod conasm;
mod debugger;
mod decoder;
mod genasm;
mod image;
mod llvm;
mod member;
mod mill;
mod values;

use crate::Target;

pub static TARGETS: [Target; 9] = [
    llvm::TARGET,
    genasm::TARGET,
    conasm::TARGET,
    mill::TARGET,
    decoder::TARGET,
    image::TARGET,
    member::TARGET,
    debugger::TARGET,
    values::TARGET,
];
