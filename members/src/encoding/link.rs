//! Gives code and data their addresses, and makes the image.
//!
//! An offset's size changes a half-instruction by whole bytes, so it changes no hole and no lag. Each EBB is
//! therefore encoded once with every offset at its longest, to learn its size. Then offsets shrink to what
//! they need. Shrinking only brings EBBs closer, so the layout is valid after every round, and a fixed number
//! of rounds keeps the time linear. Last, the flow streams that hold addresses are encoded again.

use std::fmt;
use std::ops::Range;

use cranelift_entity::PrimaryMap;

use super::encode::Resolved;
use super::formats::CONSTANT_SIZES;
use super::gang::significant_bits;
use super::payload::constant_size;
use super::{Encoding, Stream};
use crate::data::{Datum, Layout};
use crate::image::{DatumInfo, EbbInfo, RoutineInfo};
use crate::program::{Ebb, Label, Routine, RoutineId};
use crate::{BeltPosition, Image, Member, Op, Program, Width, space};

const SHRINKING_ROUNDS: usize = 6;
const LONGEST_OFFSET: u32 = Member::SLOT_CONSTANT_BITS;
/// Code ends where the first segment does.
const CODE_LIMIT: u64 = (1 << space::SEGMENT_BITS) - space::CODE;

/// A program that the member cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct EncodeError {
    pub site: Option<Site>,
    pub reason: String,
}

/// An instruction, counted from 0 in its EBB.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub routine: String,
    pub ebb: String,
    pub instruction: usize,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Site { routine, ebb, instruction }) = &self.site {
            write!(f, "in `{routine}`, EBB `{ebb}`, instruction {instruction}: ")?;
        }
        f.write_str(&self.reason)
    }
}

impl EncodeError {
    fn new(reason: String) -> Self {
        Self { site: None, reason }
    }
}

/// A direct target, and the room that its offset has.
struct Reference {
    target: Label,
    bits: u32,
}

/// One EBB's place in the code.
struct Piece<'a> {
    routine: &'a Routine,
    ebb: &'a Ebb,
    entry: u64,
    flow_bytes: u64,
    /// In the draft, in the order in which they are read.
    exu: Range<usize>,
    flow: Range<usize>,
    references: Range<usize>,
    has_labels: bool,
}

struct Linker<'a> {
    program: &'a Program,
    encoding: Encoding,
    layout: Layout,
    /// The index in `pieces` of each routine's entry.
    first_pieces: PrimaryMap<RoutineId, usize>,
    pieces: Vec<Piece<'a>>,
    references: Vec<Reference>,
    draft: Vec<u8>,
}

/// Gives a program's code and data their addresses, and encodes them.
pub fn link(program: &Program, member: &Member) -> Result<Image, EncodeError> {
    program.data.values().try_for_each(|datum| check_datum(datum, program)).map_err(EncodeError::new)?;
    let mut linker = Linker {
        program,
        encoding: Encoding::new(member),
        layout: Layout::new(&program.data).map_err(|error| EncodeError::new(error.to_string()))?,
        first_pieces: PrimaryMap::new(),
        pieces: Vec::new(),
        references: Vec::new(),
        draft: Vec::new(),
    };
    for routine in program.routines.values() {
        if routine.ebbs.is_empty() {
            return Err(EncodeError::new(format!("`{}` is used, but not defined", routine.name)));
        }
        linker.first_pieces.push(linker.pieces.len());
        for ebb in routine.ebbs.values() {
            linker.draft(routine, ebb).map_err(|problem| located(routine, ebb, problem))?;
        }
    }
    if linker.draft.len() as u64 > CODE_LIMIT {
        return Err(EncodeError::new("the program has over 2 GiB of code".into()));
    }
    linker.shrink_offsets();
    linker.image()
}

fn located(routine: &Routine, ebb: &Ebb, (instruction, reason): (usize, String)) -> EncodeError {
    EncodeError {
        site: Some(Site { routine: routine.name.clone(), ebb: ebb.name.clone(), instruction }),
        reason,
    }
}

fn exists(label: Label, program: &Program) -> bool {
    match label {
        Label::Code(routine, ebb) => program
            .routines
            .get(routine)
            .is_some_and(|found| found.ebbs.is_valid(ebb) || found.ebbs.is_empty()),
        Label::Data(datum) => program.data.is_valid(datum),
    }
}

fn check_datum(datum: &Datum, program: &Program) -> Result<(), String> {
    let is_sound = datum.align.is_power_of_two()
        && datum.bytes.len() <= datum.size as usize
        && datum.relocations.iter().all(|relocation| {
            u64::from(relocation.offset) + u64::from(relocation.width.bytes()) <= datum.size.into()
                && exists(relocation.target, program)
                && relocation.minus.is_none_or(|label| exists(label, program))
        });
    if is_sound { Ok(()) } else { Err(format!("`{}` has a bad alignment, size or relocation", datum.name)) }
}

fn check_ending(ebb: &Ebb) -> Result<(), (usize, String)> {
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
fn address_constant(label: Label, address: u64, offset: i32) -> Resolved {
    let least_bits =
        if matches!(label, Label::Code(..)) { space::SEGMENT_BITS + u32::from(offset > 0) } else { 0 };
    Resolved { op: Op::Con(Width::D, address.wrapping_add_signed(offset.into()).into()), least_bits }
}

impl<'a> Linker<'a> {
    /// Encodes an EBB with made-up addresses.
    fn draft(&mut self, routine: &'a Routine, ebb: &'a Ebb) -> Result<(), (usize, String)> {
        check_ending(ebb)?;
        let (start, first_reference) = (self.draft.len(), self.references.len());
        let mut has_labels = false;
        let mut resolve = |op: &Op<BeltPosition, Label>| {
            let mut found = None;
            let relative = op.map(
                |&position| position,
                |&label| {
                    found = Some(label);
                    0
                },
            );
            let Some(label) = found else { return Ok(Resolved { op: relative, least_bits: 0 }) };
            if !exists(label, self.program) {
                return Err(format!("`{}` names something that the program lacks", op.opcode()));
            }
            has_labels = true;
            if let Op::ConAddress { offset, .. } = *op {
                let address =
                    if let Label::Data(datum) = label { self.layout.addresses[datum] } else { space::CODE };
                return Ok(address_constant(label, address, offset));
            }
            self.references.push(Reference { target: label, bits: LONGEST_OFFSET });
            Ok(Resolved { op: relative, least_bits: LONGEST_OFFSET })
        };
        self.encoding.encode_stream(Stream::Exu, &ebb.bundles, &mut self.draft, &mut resolve)?;
        let middle = self.draft.len();
        self.encoding.encode_stream(Stream::Flow, &ebb.bundles, &mut self.draft, &mut resolve)?;
        let (exu, flow) = (start..middle, middle..self.draft.len());
        let (flow_bytes, references) = (flow.len() as u64, first_reference..self.references.len());
        self.pieces.push(Piece { routine, ebb, entry: 0, flow_bytes, exu, flow, references, has_labels });
        Ok(())
    }

    fn address(&self, label: Label) -> u64 {
        match label {
            Label::Code(routine, ebb) => {
                self.pieces[self.first_pieces[routine] + ebb.as_u32() as usize].entry
            }
            Label::Data(datum) => self.layout.addresses[datum],
        }
    }

    fn place_pieces(&mut self) {
        let mut next = space::CODE;
        for piece in &mut self.pieces {
            piece.entry = next + piece.exu.len() as u64;
            next = piece.entry + piece.flow_bytes;
        }
    }

    fn shrink_offsets(&mut self) {
        self.place_pieces();
        for _ in 0..SHRINKING_ROUNDS {
            let mut shrank = false;
            for piece in 0..self.pieces.len() {
                for reference in self.pieces[piece].references.clone() {
                    let Reference { target: target @ Label::Code(..), bits } = self.references[reference]
                    else {
                        continue;
                    };
                    let offset = self.address(target).wrapping_sub(self.pieces[piece].entry) as i64;
                    let size = constant_size(significant_bits(offset.max(!offset) as u128));
                    let saved = bits / 8 - CONSTANT_SIZES[size as usize];
                    self.references[reference].bits -= 8 * saved;
                    self.pieces[piece].flow_bytes -= u64::from(saved);
                    shrank |= saved > 0;
                }
            }
            if !shrank {
                break;
            }
            self.place_pieces();
        }
    }

    fn emit(&self, piece: &Piece, code: &mut Vec<u8>) -> Result<(), (usize, String)> {
        code.extend(self.draft[piece.exu.clone()].iter().rev());
        if !piece.has_labels {
            code.extend(&self.draft[piece.flow.clone()]);
            return Ok(());
        }
        let mut references = self.references[piece.references.clone()].iter();
        self.encoding.encode_stream(Stream::Flow, &piece.ebb.bundles, code, |op| {
            if let Op::ConAddress { label, offset } = *op {
                return Ok(address_constant(label, self.address(label), offset));
            }
            let mut least_bits = 0;
            let op = op.map(
                |&position| position,
                |&label| {
                    least_bits = references.next().expect("the draft noted every direct target").bits;
                    self.address(label).wrapping_sub(piece.entry) as i64
                },
            );
            Ok(Resolved { op, least_bits })
        })
    }

    fn image(&self) -> Result<Image, EncodeError> {
        let mut image = Image::default();
        for (id, routine) in &self.program.routines {
            let start = image.code.len();
            let mut ebbs = Vec::with_capacity(routine.ebbs.len());
            for piece @ Piece { ebb, .. } in &self.pieces[self.first_pieces[id]..][..routine.ebbs.len()] {
                self.emit(piece, &mut image.code).map_err(|problem| located(piece.routine, ebb, problem))?;
                assert_eq!(space::CODE + image.code.len() as u64, piece.entry + piece.flow_bytes);
                let ops = ebb.bundles.iter().flat_map(|bundle| bundle.ops());
                let notes = ops.map(|placed| placed.note.clone()).collect();
                ebbs.push(EbbInfo {
                    name: ebb.name.clone(),
                    address: piece.entry,
                    entry: ebb.entry.clone(),
                    notes,
                });
            }
            image.routines.push(RoutineInfo {
                name: routine.name.clone(),
                code_bytes: (image.code.len() - start) as u32,
                ebbs,
                names: routine.names.clone(),
                scopes: routine.scopes.clone(),
            });
        }
        image.memory = self.layout.memory(&self.program.data, |label| self.address(label));
        image.data = (self.program.data.iter())
            .map(|(id, datum)| DatumInfo {
                name: datum.name.clone(),
                address: self.layout.addresses[id],
                size: datum.size,
            })
            .collect();
        Ok(image)
    }
}
