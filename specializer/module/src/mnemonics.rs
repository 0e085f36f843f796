//! What genAsm, and messages about a module, call each op.

use millsim_members::Opcode;
use millsim_members::bundle::Sense;

use crate::graph::Test;
use crate::{Operation, Terminator};

impl Operation {
    pub fn mnemonic(&self) -> &'static str {
        let opcode = match self {
            Self::VectorBytes => return "vectorbytes",
            Self::Symbol { .. } | Self::Local(_) => return "addr",
            Self::Label(_) => return "label",
            Self::Window => return "window",
            Self::Unsupported(_) => return "unsupported",
            Self::Con(_) | Self::None => Opcode::Con,
            Self::Read(_) => Opcode::Rd,
            Self::Compute { opcode, .. } => *opcode,
            Self::Pick { .. } => Opcode::Pick,
            Self::Lea(_) => Opcode::Lea,
            Self::Load { .. } => Opcode::Load,
            Self::Store { .. } => Opcode::Store,
            Self::Alloca(_) => Opcode::Alloca,
            Self::Dealloca(_) => Opcode::Dealloca,
            Self::Args(_) => Opcode::Args,
            Self::Call { .. } => Opcode::Call,
            Self::Outcall { .. } => Opcode::Outcall,
            Self::Pass { .. } => Opcode::Pass,
            Self::Grant { .. } => Opcode::Grant,
            Self::Revoke { .. } => Opcode::Revoke,
        };
        opcode.name()
    }
}

impl Terminator {
    pub fn mnemonic(&self) -> &'static str {
        match self {
            Self::Br(_) | Self::Branch { test: Test::Either, .. } => "br",
            Self::Branch { test: Test::Exactly(Sense::True), .. } => "brtr",
            Self::Branch { test: Test::Exactly(Sense::False), .. } => "brfl",
            Self::Switch { .. } => "switch",
            Self::Jump { .. } => "jump",
            Self::Catch { .. } => "catch",
            Self::Retn(_) => "retn",
            Self::Unwind { .. } => "unwind",
            Self::Trap => "trap",
        }
    }
}
