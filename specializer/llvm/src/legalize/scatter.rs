//! Scalar replacement: cuts small allocas whose addresses go nowhere into one variable for each slice.
//!
//! LLVM has done this for its own allocas. What is left are the structs that it had to keep in memory for `byval`
//! and `sret`, and that the calling convention now reads and writes field by field.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::editor::{Editor, Rewrite, chunks, one, rewrite};
use crate::ir::*;

const SIZE_LIMIT: u64 = 128;
/// How far the fields of a struct are followed through a chain of copies. Beyond that, slices are just integers.
const COPY_ROUNDS: usize = 4;

#[derive(Clone, Copy)]
struct Place {
    slot: usize,
    offset: u64,
}

#[derive(Default)]
struct Slot {
    size: u64,
    escapes: bool,
    cuts: BTreeSet<u64>,
    /// The type that each range of bytes is accessed as.
    fields: BTreeMap<(u64, u64), TypeId>,
    slices: Vec<Slice>,
}

#[derive(Clone)]
struct Slice {
    bytes: Range<u64>,
    ty: TypeId,
    variable: Value,
}

#[derive(Default)]
struct Slots {
    slots: Vec<Slot>,
    places: FxHashMap<Local, Place>,
    copies: Vec<(Place, Place, u64)>,
}

/// Gives the new allocas, with their types. Each is only loaded and stored, whole.
pub fn small_allocas(context: &mut Context, function: &mut Function) -> Vec<(Local, TypeId)> {
    let mut slots = Slots::default();
    for block in function.reverse_postorder() {
        function.blocks[block].insts.iter().for_each(|inst| slots.note(context, function, block, inst));
        function.blocks[block].exit.values().for_each(|value| slots.escape(value));
    }
    slots.follow_copies();
    rewrite(context, function, &mut slots);
    let slices = slots.slots.iter().flat_map(|slot| &slot.slices);
    slices.filter_map(|slice| Some((slice.variable.local()?, slice.ty))).collect()
}

impl Slots {
    fn place(&self, value: Value) -> Option<Place> {
        self.places.get(&value.local()?).copied().filter(|place| !self.slots[place.slot].escapes)
    }

    fn escape(&mut self, value: Value) {
        if let Some(place) = self.place(value) {
            self.slots[place.slot].escapes = true;
        }
    }

    fn access(&mut self, address: Value, bytes: u64, ty: Option<TypeId>) -> Option<Place> {
        let place = self.place(address)?;
        let slot = &mut self.slots[place.slot];
        let Some(end) = place.offset.checked_add(bytes).filter(|&end| end <= slot.size) else {
            slot.escapes = true;
            return None;
        };
        slot.cuts.extend([place.offset, end]);
        slot.fields.extend(ty.map(|ty| ((place.offset, end), ty)));
        Some(place)
    }

    fn note(&mut self, context: &Context, function: &Function, block: BlockId, inst: &Inst) {
        let length = inst.args.get(2).and_then(|length| context.constants.unsigned(length.constant()?));
        match (&inst.op, length.map(|length| length as u64)) {
            (&Op::Alloca { size, .. }, _)
                if block == BlockId::ENTRY && inst.args.is_empty() && size <= SIZE_LIMIT =>
            {
                self.places.insert(inst.results[0], Place { slot: self.slots.len(), offset: 0 });
                self.slots.push(Slot { size, ..Slot::default() });
            }
            (&Op::Offset { bytes, .. }, _)
                if inst.args.len() == 1 && function.locals[inst.results[0]].ty == TypeId::POINTER =>
            {
                if let Some(Place { slot, offset }) = self.place(inst.args[0]) {
                    self.places
                        .insert(inst.results[0], Place { slot, offset: offset.wrapping_add(bytes as u64) });
                }
            }
            (Op::Load(Access { volatile: false, .. }) | Op::Store(Access { volatile: false, .. }), _) => {
                let data = inst.args.get(1).copied().unwrap_or_else(|| Value::Local(inst.results[0]));
                let ty = context.type_of(function, data);
                let fills_bytes = context.types.bits(ty).is_multiple_of(8);
                self.access(inst.args[0], context.types.stored_size(ty), fills_bytes.then_some(ty));
                self.escape(data);
            }
            (Op::Intrinsic(Intrinsic::MemoryCopy { volatile: false, .. }), Some(bytes)) => {
                let ends = (self.access(inst.args[0], bytes, None), self.access(inst.args[1], bytes, None));
                if let (Some(destination), Some(source)) = ends {
                    self.copies.extend([(destination, source, bytes), (source, destination, bytes)]);
                }
            }
            (Op::Intrinsic(Intrinsic::MemorySet { volatile: false }), Some(bytes))
                if inst.args[1].constant().is_some() =>
            {
                self.access(inst.args[0], bytes, None);
            }
            _ => inst.args.iter().for_each(|&arg| self.escape(arg)),
        }
    }

    fn follow_copies(&mut self) {
        for &(from, to, bytes) in self.copies.iter().cycle().take(COPY_ROUNDS * self.copies.len()) {
            let copied = self.slots[from.slot].fields.range((from.offset, 0)..);
            let fields: Vec<_> = copied
                .filter(|((_, end), _)| *end <= from.offset + bytes)
                .map(|(&range, &ty)| (range, ty))
                .collect();
            for ((start, end), ty) in fields {
                let (start, end) = (start - from.offset + to.offset, end - from.offset + to.offset);
                self.slots[to.slot].cuts.extend([start, end]);
                self.slots[to.slot].fields.entry((start, end)).or_insert(ty);
            }
        }
    }

    /// The slices that overlap `bytes` bytes at `place`.
    fn slices(&self, place: Place, bytes: u64) -> impl Iterator<Item = &Slice> {
        let overlaps =
            move |slice: &&Slice| slice.bytes.start < place.offset + bytes && place.offset < slice.bytes.end;
        self.slots[place.slot].slices.iter().filter(overlaps)
    }

    fn read(&self, editor: &mut Editor, address: Value, offset: u64, ty: TypeId) -> Value {
        let Some(mut place) = self.place(address) else {
            return editor.load(Access::default(), address, offset, ty);
        };
        place.offset += offset;
        let bytes = editor.types().stored_size(ty);
        let mut pieces = vec![];
        for slice in self.slices(place, bytes) {
            let whole = editor.load(Access::default(), slice.variable, 0, slice.ty);
            let wanted = slice.bytes.start.max(place.offset)..slice.bytes.end.min(place.offset + bytes);
            let piece = editor.context.types.integer(8 * (wanted.end - wanted.start) as u32);
            let piece = if wanted == slice.bytes { slice.ty } else { piece };
            pieces.push(editor.extract_bits(whole, 8 * (wanted.start - slice.bytes.start) as u32, piece));
        }
        editor.join_bits(&pieces, ty)
    }

    /// Every write begins and ends at a cut.
    fn write(&self, editor: &mut Editor, address: Value, offset: u64, data: Value) {
        let Some(mut place) = self.place(address) else {
            return editor.store(Access::default(), address, offset, data);
        };
        place.offset += offset;
        let bytes = editor.types().stored_size(editor.type_of(data));
        for slice in self.slices(place, bytes) {
            let piece = editor.extract_bits(data, 8 * (slice.bytes.start - place.offset) as u32, slice.ty);
            editor.store(Access::default(), slice.variable, 0, piece);
        }
    }

    /// The offset and type of each slice that a copy or a fill covers.
    fn covered(&self, editor: &Editor, place: Place, length: Value) -> Option<Vec<(u64, TypeId)>> {
        let bytes = editor.known(length)? as u64;
        Some(self.slices(place, bytes).map(|slice| (slice.bytes.start - place.offset, slice.ty)).collect())
    }
}

impl Rewrite for Slots {
    fn enter(&mut self, editor: &mut Editor, block: BlockId) {
        if block != BlockId::ENTRY {
            return;
        }
        for slot in self.slots.iter_mut().filter(|slot| !slot.escapes) {
            for (&start, &end) in slot.cuts.iter().zip(slot.cuts.iter().skip(1)) {
                let field = slot.fields.get(&(start, end));
                let pieces =
                    if field.is_some() { vec![(end - start, 0)] } else { chunks(end - start, 8).collect() };
                for (size, offset) in pieces {
                    let ty = field.copied().unwrap_or_else(|| editor.context.types.integer(8 * size as u32));
                    let variable = editor.slot(size, 1);
                    slot.slices.push(Slice { bytes: start + offset..start + offset + size, ty, variable });
                }
            }
        }
    }

    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        match inst.op {
            Op::Alloca { .. } | Op::Offset { .. } => {
                let address = Value::Local(inst.results[0]);
                return self.place(address).and(one(address));
            }
            Op::Load(_) => {
                self.place(inst.args[0])?;
                return one(self.read(editor, inst.args[0], 0, editor.result_type(inst)));
            }
            Op::Store(_) => {
                self.place(inst.args[0])?;
                self.write(editor, inst.args[0], 0, inst.args[1]);
            }
            Op::Intrinsic(Intrinsic::MemoryCopy { .. }) => {
                let place = self.place(inst.args[0]).or(self.place(inst.args[1]))?;
                let pieces = self.covered(editor, place, inst.args[2])?;
                let data: Vec<_> =
                    pieces.iter().map(|&(offset, ty)| self.read(editor, inst.args[1], offset, ty)).collect();
                for ((offset, _), data) in pieces.into_iter().zip(data) {
                    self.write(editor, inst.args[0], offset, data);
                }
            }
            Op::Intrinsic(Intrinsic::MemorySet { .. }) => {
                for (offset, ty) in self.covered(editor, self.place(inst.args[0])?, inst.args[2])? {
                    let data = super::memory::repeated_byte(editor, inst.args[1], ty);
                    self.write(editor, inst.args[0], offset, data);
                }
            }
            _ => return None,
        }
        Some(smallvec![])
    }
}
