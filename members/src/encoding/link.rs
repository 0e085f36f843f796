//! Gives code and data their addresses, and makes the image.
//!
//! An offset's size changes a half-instruction by whole bytes, so it changes no hole and no lag. Each EBB is
//! therefore encoded once with every offset at its longest, to learn its size. Then offsets shrink to what
//! they need. Shrinking only brings EBBs closer, so the layout is valid after every round, and a fixed number
//! of rounds keeps the time linear. Last, the half-instructions that hold addresses are encoded again.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::Encoding;
use super::draft::{Draft, Patch, Reference, address_constant, lacking};
use super::encode::{Half, Resolved};
use super::error::{EncodeError, located};
use super::formats::CONSTANT_SIZES;
use super::gang::significant_bits;
use super::payload::constant_size;
use crate::data::{Datum, DatumId, Layout};
use crate::image::{DatumInfo, Heritage};
use crate::program::{EbbId, Label, RoutineId};
use crate::{Image, Member, Op, Program, space};

const SHRINKING_ROUNDS: usize = 6;
/// Code ends where the first segment does.
const CODE_LIMIT: u64 = (1 << space::SEGMENT_BITS) - space::CODE;

/// One EBB's place in the code.
#[derive(Clone, Copy)]
struct Extent {
    entry: u64,
    exu_bytes: u64,
    flow_bytes: u64,
}

struct Linker<'a> {
    encoding: &'a Encoding,
    layout: &'a Layout,
    /// For each routine, those of its EBBs.
    extents: PrimaryMap<RoutineId, Vec<Extent>>,
    /// The address of the first byte of code.
    start: u64,
    /// For each routine, its address in the first image that had it, if that is not this one.
    first_addresses: PrimaryMap<RoutineId, Option<u64>>,
}

/// Gives a program's code and data their addresses, and encodes them.
pub fn link(program: &Program, member: &Member) -> Result<Image, EncodeError> {
    let has_code = |routine, ebb| {
        program.routines.get(routine).is_some_and(|found| found.ebbs.is_valid(ebb) || found.ebbs.is_empty())
    };
    let exists = |label| match label {
        Label::Code(routine, ebb) => has_code(routine, ebb),
        Label::Data(datum) => program.data.is_valid(datum),
    };
    program.data.values().try_for_each(|datum| check_datum(datum, exists)).map_err(EncodeError::new)?;
    let encoding = Encoding::new(member);
    let layout = Layout::new(&program.data).map_err(|error| EncodeError::new(error.to_string()))?;
    let drafts = program.routines.values().map(|routine| Draft::new(routine.clone(), &encoding, &layout));
    link_drafts(drafts.collect::<Result<_, _>>()?, &program.data, &encoding, &layout, Heritage::default())
}

/// Links routines that were drafted with this encoding, and with the layout of this data, which is sound.
pub fn link_drafts(
    mut drafts: Vec<Draft>,
    data: &PrimaryMap<DatumId, Datum>,
    encoding: &Encoding,
    layout: &Layout,
    heritage: Heritage,
) -> Result<Image, EncodeError> {
    if let Some(draft) = drafts.iter().find(|draft| draft.pieces.is_empty()) {
        return Err(EncodeError::new(format!("`{}` is used, but not defined", draft.info.name)));
    }
    let most_bytes = heritage.dead_bytes + drafts.iter().map(|draft| draft.bytes.len()).sum::<usize>();
    if most_bytes as u64 > CODE_LIMIT {
        return Err(EncodeError::new("the program has over 2 GiB of code".into()));
    }
    let extents = |draft: &Draft| {
        let sizes = draft.pieces.iter().map(|piece| (piece.exu.len() as u64, piece.flow.len() as u64));
        sizes.map(|(exu_bytes, flow_bytes)| Extent { entry: 0, exu_bytes, flow_bytes }).collect()
    };
    let first_address = |draft: &Draft| heritage.first_addresses.get(&draft.info.name).copied();
    let mut linker = Linker {
        encoding,
        layout,
        extents: drafts.iter().map(extents).collect(),
        start: space::CODE + heritage.dead_bytes as u64,
        first_addresses: drafts.iter().map(first_address).collect(),
    };
    linker.shrink_offsets(&mut drafts);

    let mut image = Image { code: Vec::with_capacity(most_bytes), heritage, ..Image::default() };
    image.code.resize(image.heritage.dead_bytes, 0);
    for (mut draft, extents) in drafts.into_iter().zip(linker.extents.values()) {
        linker.emit(&mut draft, extents, &mut image.code)?;
        image.routines.push(draft.info);
    }
    image.memory = layout.memory(data, |label| linker.pointer(label).expect("the data is sound"));
    image.data = (data.iter())
        .map(|(id, datum)| DatumInfo {
            name: datum.name.clone(),
            address: layout.addresses[id],
            size: datum.size,
            is_writable: datum.section.is_writable(),
        })
        .collect();
    Ok(image)
}

fn check_datum(datum: &Datum, exists: impl Fn(Label) -> bool) -> Result<(), String> {
    let is_sound = datum.align.is_power_of_two()
        && datum.bytes.len() <= datum.size as usize
        && datum.relocations.iter().all(|relocation| {
            u64::from(relocation.offset) + u64::from(relocation.width.bytes()) <= datum.size.into()
                && exists(relocation.target)
                && relocation.minus.is_none_or(&exists)
        });
    if is_sound { Ok(()) } else { Err(format!("`{}` has a bad alignment, size or relocation", datum.name)) }
}

impl Linker<'_> {
    fn address(&self, label: Label) -> Option<u64> {
        match label {
            Label::Code(routine, ebb) => Some(self.extents.get(routine)?.get(ebb.index())?.entry),
            Label::Data(datum) => self.layout.addresses.get(datum).copied(),
        }
    }

    /// The address as a value, which a program may keep and compare.
    fn pointer(&self, label: Label) -> Option<u64> {
        match label {
            Label::Code(routine, EbbId::ENTRY) => self.first_addresses.get(routine)?.or(self.address(label)),
            _ => self.address(label),
        }
    }

    fn place_ebbs(&mut self) {
        let mut next = self.start;
        for extent in self.extents.values_mut().flatten() {
            extent.entry = next + extent.exu_bytes;
            next = extent.entry + extent.flow_bytes;
        }
    }

    fn shrink_offsets(&mut self, drafts: &mut [Draft]) {
        self.place_ebbs();
        for _ in 0..SHRINKING_ROUNDS {
            let mut shrank = false;
            for (id, draft) in self.extents.keys().zip(&mut *drafts) {
                for (ebb, piece) in draft.pieces.iter().enumerate() {
                    for Reference { target, bits, .. } in &mut draft.references[piece.references.clone()] {
                        let is_offset = *bits > 0 && matches!(target, Label::Code(..));
                        let Some(address) = self.address(*target).filter(|_| is_offset) else { continue };
                        let extent = &mut self.extents[id][ebb];
                        let offset = address.wrapping_sub(extent.entry) as i64;
                        let size = constant_size(significant_bits(offset.max(!offset) as u128));
                        let saved = *bits / 8 - CONSTANT_SIZES[size as usize];
                        *bits -= 8 * saved;
                        extent.flow_bytes -= u64::from(saved);
                        shrank |= saved > 0;
                    }
                }
            }
            if !shrank {
                break;
            }
            self.place_ebbs();
        }
    }

    /// Appends a routine to `code`, and completes what is known about it.
    fn emit(&self, draft: &mut Draft, extents: &[Extent], code: &mut Vec<u8>) -> Result<(), EncodeError> {
        let (start, mut half) = (code.len(), Half::default());
        for (ebb, (piece, extent)) in draft.pieces.iter().zip(extents).enumerate() {
            code.extend(draft.bytes[piece.exu.clone()].iter().rev());
            let mut copied = piece.flow.start;
            for patch in &draft.patches[piece.patches.clone()] {
                code.extend_from_slice(&draft.bytes[copied..patch.bytes.start]);
                self.resolve(draft, patch, extent.entry, &mut half).map_err(|reason| {
                    located(&draft.info.name, &draft.info.ebbs[ebb].name, (patch.instruction, reason))
                })?;
                self.encoding.encode_again(&half, patch.lag, code);
                copied = patch.bytes.end;
            }
            code.extend_from_slice(&draft.bytes[copied..piece.flow.end]);
            assert_eq!(space::CODE + code.len() as u64, extent.entry + extent.flow_bytes);
            draft.info.ebbs[ebb].address = extent.entry;
        }
        draft.info.code_bytes = (code.len() - start) as u32;
        Ok(())
    }

    /// Fills `half` with a half-instruction of the EBB at `entry`, now with the true addresses.
    fn resolve(&self, draft: &Draft, patch: &Patch, entry: u64, half: &mut Half) -> Result<(), String> {
        draft.fillings[patch.fillings.clone()].clone_into(half.flow());
        for &Reference { slot, ref op, target, bits } in &draft.references[patch.references.clone()] {
            let address = self.address(target).ok_or_else(|| lacking(op))?;
            let resolved = match *op {
                Op::ConAddress { offset, .. } => {
                    address_constant(target, self.pointer(target).unwrap_or(address), offset)
                }
                _ => Resolved {
                    op: op.map(|&position| position, |_| address.wrapping_sub(entry) as i64),
                    least_bits: bits,
                },
            };
            self.encoding.replace(half, slot, resolved)?;
        }
        Ok(())
    }
}
