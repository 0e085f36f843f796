//! The encodings that are generated from a member, and from nothing else. `docs/encoding.md` has the format.

mod bits;
mod decode;
mod draft;
mod encode;
mod error;
mod formats;
mod forms;
mod gang;
mod link;
mod payload;

pub use decode::{DecodeError, Decoded, DecodedEbb};
pub use draft::Draft;
pub use error::{EncodeError, Site};
pub use formats::Stream;
use formats::{HeaderFormat, SIZE_FIELD_BITS, SlotFormat};
use forms::Ranges;
pub use gang::slots_needed;
pub use link::{link, link_drafts};

use crate::Member;
use crate::ops::SlotKind;

/// The most instructions in an EBB. With lag a few bytes stand for hundreds of them, so the size of the code is no
/// bound on the memory that decoding takes.
pub const EBB_LIMIT: usize = 1 << 21;

/// One member's instruction formats.
#[derive(Clone, Debug)]
pub struct Encoding {
    ranges: Ranges,
    /// By kind, then by slot.
    slots: Vec<Vec<SlotFormat>>,
    /// By stream.
    headers: [HeaderFormat; 2],
}

impl Encoding {
    /// The member must be valid.
    pub fn new(member: &Member) -> Self {
        let ranges = Ranges::new(member);
        let slots = formats::slot_formats(&ranges);
        let headers = [Stream::Exu, Stream::Flow].map(|stream| HeaderFormat::new(stream, member, &slots));
        Self { ranges, slots, headers }
    }

    /// The size of each slot of a kind, without a flow slot's constant and morsels.
    pub fn slot_bits(&self, kind: SlotKind) -> Vec<u32> {
        let sizes = if kind == SlotKind::Flow { 2 * SIZE_FIELD_BITS } else { 0 };
        self.slots[kind as usize].iter().map(|format| format.code_bits + sizes).collect()
    }

    pub fn header_bits(&self, stream: Stream) -> u32 {
        self.headers[stream as usize].bits()
    }
}
