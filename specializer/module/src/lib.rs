//! Internal to millsim: the abstract load module.
//!
//! A module is a dataflow graph of Mill ops for an abstract Mill that has every op and shape and an
//! endless belt. This crate holds the graph, genAsm, the `.mill` file, the verifier, the linker and the
//! edits. It must not know any one member, or LLVM.

pub mod builder;
pub mod cfg;
pub mod edit;
pub mod file;
pub mod genasm;
pub mod graph;
pub mod interface;
pub mod limits;
pub mod link;
mod mnemonics;
pub mod placement;
pub mod symbols;
mod tables;
pub mod tidy;
pub mod types;
pub mod verify;

pub use builder::Builder;
pub use graph::{
    Access, Address, Block, BlockData, Callee, Edge, Function, Inst, Local, Operation, Symbol, Terminator,
    Value,
};
pub use symbols::{Data, Definition, Linkage, Module, SymbolData};
pub use types::{Signature, Type};
pub use verify::{VerifyError, verify};
