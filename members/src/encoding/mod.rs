//! The encodings that are generated from a member.

mod gang;

use std::ops::Range;

pub use gang::slots_needed;

use crate::bundle::Bundle;
use crate::{Image, Member, Program};

/// One member's instruction formats.
#[derive(Clone, Debug)]
pub struct Encoding {}

/// An EBB's instructions, up to the first that has an unpredicated transfer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodedEbb {
    pub instructions: Vec<Decoded>,
}

/// An instruction, and the addresses of its halves. A half that lag stands for has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub bundle: Bundle<u64, ()>,
    pub flow: Range<u64>,
    pub exu: Range<u64>,
}

/// Bytes that are not an EBB.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no EBB starts at {address:#x}: {reason}")]
pub struct DecodeError {
    pub address: u64,
    pub reason: &'static str,
}

/// A program that the member cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct EncodeError {
    pub reason: String,
}

impl Encoding {
    pub fn new(_member: &Member) -> Self {
        Self {}
    }

    /// Decodes the EBB whose entry is `address`. `code` lies at [`crate::space::CODE`].
    pub fn decode_ebb(&self, _code: &[u8], address: u64) -> Result<DecodedEbb, DecodeError> {
        Err(DecodeError { address, reason: "there is no decoder yet" })
    }
}

/// Gives a program's code and data their addresses, and encodes them.
pub fn link(_program: &Program, _member: &Member) -> Result<Image, EncodeError> {
    Err(EncodeError { reason: "there is no encoder yet".into() })
}
