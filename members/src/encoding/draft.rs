//! Encodes one routine apart from all others, with made-up addresses for code.
//!
//! A draft keeps only what linking needs to put those addresses right, so the ops of a whole program never
//! have to be in memory at once.

use std::ops::Range;

use super::encode::{Filling, Half, Labels, Resolved, Written};
use super::error::{EncodeError, located};
use super::{EBB_LIMIT, Encoding, Stream};
use crate::data::Layout;
use crate::image::{EbbInfo, RoutineInfo};
use crate::program::{Ebb, Label, Routine};
use crate::{BeltPosition, Member, Op, Slot, Width, space};

const LONGEST_OFFSET: u32 = Member::SLOT_CONSTANT_BITS;

/// An encoded routine that is still to be linked.
#[derive(Default)]
pub struct Draft {
    /// Complete but for addresses and its size.
    pub(super) info: RoutineInfo,
    pub(super) bytes: Vec<u8>,
    /// One for each EBB.
    pub(super) pieces: Vec<Piece>,
    pub(super) patches: Vec<Patch>,
    pub(super) fillings: Vec<Filling>,
    pub(super) references: Vec<Reference>,
}

/// An EBB's streams among the bytes, each in the order in which it is read.
pub(super) struct Piece {
    pub exu: Range<usize>,
    pub flow: Range<usize>,
    pub patches: Range<usize>,
    pub references: Range<usize>,
}

/// A flow half-instruction that has to be encoded again.
pub(super) struct Patch {
    pub instruction: usize,
    pub bytes: Range<usize>,
    pub lag: u32,
    pub fillings: Range<usize>,
    pub references: Range<usize>,
}

/// An op whose label has no number yet.
pub(super) struct Reference {
    pub slot: Slot,
    pub op: Op<BeltPosition, Label>,
    pub target: Label,
    /// The room that a direct target's offset has. A `con` of an address has none.
    pub bits: u32,
}

impl Draft {
    /// `layout` is that of the data which the routine is to be linked with.
    pub fn new(routine: Routine, encoding: &Encoding, layout: &Layout) -> Result<Self, EncodeError> {
        let Routine { name, ebbs, names, scopes } = routine;
        let info = RoutineInfo { name, code_bytes: 0, ebbs: Vec::with_capacity(ebbs.len()), names, scopes };
        let draft = Self { info, pieces: Vec::with_capacity(ebbs.len()), ..Self::default() };
        let mut drafter = Drafter { draft, layout };
        let (mut half, mut bytes) = (Half::default(), Vec::new());
        for (_, ebb) in ebbs {
            drafter
                .add(&ebb, encoding, &mut half, &mut bytes)
                .map_err(|problem| located(&drafter.draft.info.name, &ebb.name, problem))?;
            let mut notes = Vec::with_capacity(ebb.bundles.iter().map(|bundle| bundle.ops().len()).sum());
            for bundle in ebb.bundles {
                notes.extend(bundle.into_ops().into_iter().map(|placed| placed.note));
            }
            drafter.draft.info.ebbs.push(EbbInfo { name: ebb.name, address: 0, entry: ebb.entry, notes });
        }
        Ok(Self { bytes, ..drafter.draft })
    }
}

struct Drafter<'a> {
    draft: Draft,
    layout: &'a Layout,
}

impl Drafter<'_> {
    fn add(
        &mut self,
        ebb: &Ebb,
        encoding: &Encoding,
        half: &mut Half,
        bytes: &mut Vec<u8>,
    ) -> Result<(), (usize, String)> {
        check_ending(ebb)?;
        let (start, patches, references) =
            (bytes.len(), self.draft.patches.len(), self.draft.references.len());
        encoding.encode_stream(Stream::Exu, &ebb.bundles, half, bytes, self)?;
        let middle = bytes.len();
        encoding.encode_stream(Stream::Flow, &ebb.bundles, half, bytes, self)?;
        self.draft.pieces.push(Piece {
            exu: start..middle,
            flow: middle..bytes.len(),
            patches: patches..self.draft.patches.len(),
            references: references..self.draft.references.len(),
        });
        Ok(())
    }
}

impl Labels<Label> for Drafter<'_> {
    fn resolve(&mut self, slot: Slot, op: &Op<BeltPosition, Label>) -> Result<Resolved, String> {
        let mut found = None;
        let relative = op.map(
            |&position| position,
            |&label| {
                found = Some(label);
                0
            },
        );
        let Some(target) = found else { return Ok(Resolved { op: relative, least_bits: 0 }) };
        let (resolved, bits) = match (op, target) {
            (&Op::ConAddress { offset, .. }, Label::Data(datum)) => {
                let address = self.layout.addresses.get(datum).ok_or_else(|| lacking(op))?;
                return Ok(address_constant(target, *address, offset));
            }
            (&Op::ConAddress { offset, .. }, _) => (address_constant(target, space::CODE, offset), 0),
            _ => (Resolved { op: relative, least_bits: LONGEST_OFFSET }, LONGEST_OFFSET),
        };
        self.draft.references.push(Reference { slot, op: op.clone(), target, bits });
        Ok(resolved)
    }

    fn note(&mut self, Written { instruction, bytes, lag, flow }: Written) {
        let Draft { patches, fillings, references, .. } = &mut self.draft;
        let references = patches.last().map_or(0, |last| last.references.end)..references.len();
        if !references.is_empty() {
            let start = fillings.len();
            fillings.extend_from_slice(flow);
            patches.push(Patch { instruction, bytes, lag, fillings: start..fillings.len(), references });
        }
    }
}

pub(super) fn lacking(op: &Op<BeltPosition, Label>) -> String {
    format!("`{}` names something that the program lacks", op.opcode())
}

fn check_ending(ebb: &Ebb) -> Result<(), (usize, String)> {
    if ebb.bundles.len() > EBB_LIMIT {
        return Err((EBB_LIMIT, format!("an EBB can have at most {EBB_LIMIT} instructions")));
    }
    match ebb.bundles.iter().position(|bundle| bundle.ops().iter().any(|placed| placed.op.ends_ebb())) {
        Some(index) if index + 1 == ebb.bundles.len() => Ok(()),
        Some(index) => {
            Err((index, "an unpredicated transfer ends the EBB, but instructions follow it".into()))
        }
        None => Err((
            ebb.bundles.len().saturating_sub(1),
            "the EBB does not end in an unpredicated transfer".into(),
        )),
    }
}

/// A `con` of an address. An address in code has the same size wherever its EBB comes to lie.
pub(super) fn address_constant(label: Label, address: u64, offset: i32) -> Resolved {
    let least_bits =
        if matches!(label, Label::Code(..)) { space::SEGMENT_BITS + u32::from(offset > 0) } else { 0 };
    Resolved { op: Op::Con(Width::D, address.wrapping_add_signed(offset.into()).into()), least_bits }
}
