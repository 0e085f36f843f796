//! The frames of translated code: a header and slots, all of one size, one after another.
//!
//! A slot is a tag, a mask of lanes and the bits. A tag is 0 or a NaR's word, and the mask says which lanes of
//! a vector are that NaR. A vector with two different NaRs has no place here, and stays with the stepper.

use millsim_host::Host;
use millsim_members::{Member, Nar, NarKind, Operand, Origin, Shape};

use super::context::{Held, Load, Place, Slot, SlotSet, Trust};
use crate::state::{Station, all_lanes};
use crate::stepper::runs;

const WORD: usize = size_of::<u64>();
/// Calls that go deeper than this has room for hand the frames to the stepper, and start again at the bottom. The
/// host backs only what is used.
const BYTES: usize = 48 << 20;

/// Offsets in a frame's header.
pub mod header {
    /// The address of the [`super::super::catalog::Link`] of the call that the frame waits in.
    pub const SITE: usize = 0;
    pub const SERIAL: usize = 8;
    /// These three are 0 in every frame that is not in use, so a call need not write them.
    pub const FP: usize = 16;
    pub const OUTP: usize = 24;
    /// Whether the host or the extended scratchpad knows of the frame.
    pub const IS_KNOWN: usize = 32;
    /// The host's addresses of the scratchpad's marks and bytes.
    pub const MARKS: usize = 40;
    pub const BYTES: usize = 48;
    pub const SIZE: usize = 64;
}

/// Offsets in a slot.
pub mod slot {
    /// Four bytes.
    pub const TAG: usize = 0;
    pub const LANES: usize = 8;
    pub const BITS: usize = 16;

    /// A load keeps these, beside the tag of its address. Only a wary one that was not found keeps its tag and
    /// `ASKED`.
    pub const ORIGIN: usize = 4;
    pub const ASKED: usize = LANES;
    pub const ADDRESS: usize = BITS;
    /// The host's address of its bytes, if they are open and will be there by its retire. Otherwise the complement
    /// of the cycle in which they will be, which is negative.
    pub const FOUND: usize = 24;
}

/// The sizes of a member's frames.
#[derive(Clone, Copy)]
pub struct Layout {
    pub slots: usize,
    pub slot_bytes: usize,
    pub frame_bytes: usize,
}

impl Layout {
    pub fn new(member: &Member) -> Self {
        let slots = (2 * member.belt as usize + 48).min(SlotSet::BITS as usize);
        let slot_bytes = slot::BITS + (member.widest_operand as usize).max(16);
        // An odd number of the host's cache lines spreads the frames over its sets.
        let lines = (header::SIZE + slots * slot_bytes).div_ceil(64) | 1;
        Self { slots, slot_bytes, frame_bytes: lines * 64 }
    }

    pub fn offset(&self, slot: Slot) -> usize {
        header::SIZE + usize::from(slot.0) * self.slot_bytes
    }
}

/// A frame, by the offset of its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameAt(usize);

pub struct Frames {
    pub layout: Layout,
    words: Vec<u64>,
}

impl Frames {
    pub fn new(member: &Member) -> Self {
        let layout = Layout::new(member);
        Self { layout, words: vec![0; 2 * layout.frame_bytes / WORD] }
    }

    /// Makes room for more than the base frame. A run that translates nothing is spared that.
    pub fn enlarge(&mut self) {
        let mut words = vec![0; BYTES / WORD];
        words[..self.words.len()].copy_from_slice(&self.words);
        self.words = words;
    }

    /// The frame that the stepper hands over. The one below it stands for its caller.
    pub fn base(&self) -> FrameAt {
        FrameAt(self.layout.frame_bytes)
    }

    /// The last frame that may be used if there is room for `count`.
    pub fn last(&self, count: u64) -> FrameAt {
        let most = self.words.len() * WORD / self.layout.frame_bytes - 1;
        FrameAt(count.min(most as u64) as usize * self.layout.frame_bytes)
    }

    /// How many frames lie below it, down to the base.
    pub fn depth(&self, frame: FrameAt) -> usize {
        frame.0 / self.layout.frame_bytes - 1
    }

    pub fn above(&self, frame: FrameAt) -> FrameAt {
        FrameAt(frame.0 + self.layout.frame_bytes)
    }

    pub fn below(&self, frame: FrameAt) -> FrameAt {
        FrameAt(frame.0 - self.layout.frame_bytes)
    }

    pub fn address(&mut self, frame: FrameAt) -> usize {
        self.words.as_mut_ptr().expose_provenance() + frame.0
    }

    #[inline]
    pub fn at(&self, address: usize) -> FrameAt {
        FrameAt(address - self.words.as_ptr().addr())
    }

    #[inline]
    pub fn get(&self, frame: FrameAt, offset: usize) -> u64 {
        self.words[(frame.0 + offset) / WORD]
    }

    #[inline]
    pub fn set(&mut self, frame: FrameAt, offset: usize, word: u64) {
        self.words[(frame.0 + offset) / WORD] = word;
    }

    #[inline]
    pub fn field(&self, frame: FrameAt, slot: Slot, field: usize) -> u64 {
        self.get(frame, self.layout.offset(slot) + field)
    }

    #[inline]
    pub fn set_field(&mut self, frame: FrameAt, slot: Slot, field: usize, word: u64) {
        self.set(frame, self.layout.offset(slot) + field, word);
    }

    pub fn bytes(&self, frame: FrameAt, slot: Slot, shape: Shape) -> [u8; Shape::MAX_BYTES as usize] {
        let mut bytes = [0; _];
        for (index, word) in
            bytes[..(shape.bytes() as usize).max(WORD)].as_chunks_mut().0.iter_mut().enumerate()
        {
            *word = self.field(frame, slot, slot::BITS + index * WORD).to_le_bytes();
        }
        bytes
    }

    pub fn read(&self, frame: FrameAt, held: Held) -> Operand {
        let (slot, tag) = match held.place {
            Place::Nar(nar) => return Operand::splat(held.shape, Err(nar)),
            Place::Constant(bits) => return Operand::splat(held.shape, Ok(bits.into())),
            Place::Plain(slot) if held.shape.is_scalar() && held.shape.bytes() as usize <= WORD => {
                return Operand::scalar(held.shape.width(), self.field(frame, slot, slot::BITS).into());
            }
            Place::Plain(slot) => (slot, None),
            Place::Tagged(slot) => (slot, Nar::from_word(self.field(frame, slot, slot::TAG) as u32)),
        };
        let lanes = || if held.shape.is_scalar() { 1 } else { self.field(frame, slot, slot::LANES) };
        let nar = tag.map(|nar| (nar, lanes()));
        let bits = Operand::from_bytes(held.shape, &self.bytes(frame, slot, held.shape));
        match nar {
            Some((nar, lanes)) => Operand::from_lanes(held.shape, |lane| {
                if lanes >> lane & 1 == 1 { Err(nar) } else { bits.lane(lane) }
            }),
            None => bits,
        }
    }

    /// Writes bits and tag. `None` if no slot can hold the operand, or it has no shape of its own.
    pub fn write(&mut self, frame: FrameAt, slot: Slot, operand: &Operand) -> Option<Held> {
        let (shape, nar) = (operand.shape(), operand.nar());
        let mut lanes = 0;
        if let Some(nar) = nar {
            (nar.kind() != NarKind::InvalidBelt).then_some(())?;
            for (index, lane) in operand.lanes().enumerate().filter(|(_, lane)| lane.is_err()) {
                (lane == Err(nar)).then_some(())?;
                lanes |= 1 << index;
            }
        }
        self.set_field(frame, slot, slot::TAG, nar.map_or(0, Nar::word).into());
        self.set_field(frame, slot, slot::LANES, lanes);
        let mut bytes = [0; Shape::MAX_BYTES as usize];
        operand.write_bytes(&mut bytes);
        self.write_bits(frame, slot, shape, &bytes);
        Some(Held { shape, place: if nar.is_some() { Place::Tagged(slot) } else { Place::Plain(slot) } })
    }

    fn write_bits(
        &mut self,
        frame: FrameAt,
        slot: Slot,
        shape: Shape,
        bytes: &[u8; Shape::MAX_BYTES as usize],
    ) {
        for (index, word) in bytes[..(shape.bytes() as usize).max(16)].as_chunks().0.iter().enumerate() {
            self.set_field(frame, slot, slot::BITS + index * WORD, u64::from_le_bytes(*word));
        }
    }

    /// Writes a load's result: the lanes that it may read, and `nar` in the others.
    pub fn write_lanes(
        &mut self,
        frame: FrameAt,
        slot: Slot,
        load: &Station,
        lanes: u64,
        nar: Nar,
        host: &Host,
    ) {
        let (denied, mut bytes) = (all_lanes(load.shape) & !lanes, [0; Shape::MAX_BYTES as usize]);
        for run in runs(load.address, load.shape, lanes) {
            let read = host.peek(run.start, run.end - run.start).unwrap_or_default();
            bytes[run.start.wrapping_sub(load.address) as usize..][..read.len()].copy_from_slice(read);
        }
        self.set_field(frame, slot, slot::TAG, if denied == 0 { 0 } else { nar.word().into() });
        self.set_field(frame, slot, slot::LANES, denied);
        self.write_bits(frame, slot, load.shape, &bytes);
    }

    pub fn read_station(&self, frame: FrameAt, load: Load) -> Station {
        let field = |field| self.field(frame, load.slot, field);
        let is_late = field(slot::FOUND).cast_signed() < 0;
        let (nar, asked) = match load.trust {
            Trust::Void(nar) => (Some(nar), 0),
            Trust::Wary if is_late => (Nar::from_word(field(slot::TAG) as u32), field(slot::ASKED)),
            Trust::Wary | Trust::Sure => (None, all_lanes(load.shape)),
        };
        let origin = load.origin.unwrap_or(Origin((field(slot::TAG) >> (8 * slot::ORIGIN)) as u32));
        Station {
            address: field(slot::ADDRESS),
            nar,
            shape: load.shape,
            origin,
            asked,
            ready: if is_late { !field(slot::FOUND) } else { 0 },
        }
    }

    pub fn write_station(&mut self, frame: FrameAt, slot: Slot, station: &Station) {
        let tag =
            u64::from(station.origin.0) << (8 * slot::ORIGIN) | u64::from(station.nar.map_or(0, Nar::word));
        let fields = [
            (slot::TAG, tag),
            (slot::ASKED, station.asked),
            (slot::ADDRESS, station.address),
            (slot::FOUND, !station.ready),
        ];
        fields.into_iter().for_each(|(field, word)| self.set_field(frame, slot, field, word));
    }
}
