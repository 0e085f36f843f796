//! Operands as Cranelift's values: reading them from the belt and from slots, and making new ones.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::{BeltPosition, Nar, NarKind, Operand, Origin, Shape};

use super::{Translated, Translator, Unsupported};
use crate::compiled::context::{Held, Place, Slot, SlotSet};
use crate::compiled::emitter::Emitter;
use crate::compiled::frames::slot;
use crate::compiled::lower::{Bits, Parts};
use crate::compiled::tally::Count;
use crate::state::all_lanes;

/// A value that has not been read for so many instructions is read from its slot again. To keep it longer would
/// only make Cranelift spill it.
const FRESH: u32 = 3;

/// An operand. Where it is a NaR its bits mean nothing.
#[derive(Clone)]
pub(super) struct Data {
    pub bits: Bits,
    /// `None` if it is known to have no NaR.
    pub tag: Option<Tag>,
}

#[derive(Clone, Copy)]
pub(super) struct Tag {
    /// An `I32`: a NaR's word, or 0.
    pub nar: Value,
    /// For a vector, the lanes that are that NaR.
    pub lanes: Option<Value>,
}

#[derive(Clone)]
pub(super) struct Cached {
    contents: Contents,
    /// The count of instructions when it was last used.
    used: u32,
}

#[derive(Clone)]
pub(super) enum Contents {
    Operand(Data),
    /// A load's address.
    Load(Value),
}

impl From<Bits> for Data {
    fn from(bits: Bits) -> Self {
        Self { bits, tag: None }
    }
}

/// Whether a tag's NaR is None.
pub(super) fn is_none(out: &mut Emitter, nar: Value) -> Value {
    let kind = out.masked(nar, (1 << Nar::KIND_BITS) - 1);
    out.is(kind, IntCC::Equal, Nar::new(NarKind::None, Origin(0)).word().into())
}

/// Whether a tag has a NaR other than None. Only those have a greater kind than None has.
pub(super) fn is_bad(out: &mut Emitter, nar: Value) -> Value {
    let kind = out.masked(nar, (1 << Nar::KIND_BITS) - 1);
    out.is(kind, IntCC::UnsignedGreaterThan, Nar::new(NarKind::None, Origin(0)).word().into())
}

/// As [`Nar::survivor`].
pub(super) fn survivor(out: &mut Emitter, earlier: Option<Value>, later: Option<Value>) -> Option<Value> {
    let (Some(first), Some(second)) = (earlier, later) else { return earlier.or(later) };
    let (first_is_none, second_is_none) = (is_none(out, first), is_none(out, second));
    let either = out.ins().select(first, first, second);
    let unless_first = out.ins().select(second_is_none, second, either);
    Some(out.ins().select(first_is_none, first, unless_first))
}

/// The NaR that survives of these operands, if that is known.
pub(super) fn known_nar(operands: &[Held]) -> Option<Nar> {
    let mut nar = None;
    for held in operands {
        match held.place {
            Place::Nar(later) => nar = Nar::survivor(nar, Some(later)),
            Place::Tagged(_) if !nar.is_some_and(Nar::is_none) => return None,
            _ => {}
        }
    }
    nar
}

impl Tag {
    /// This word in every lane.
    pub fn throughout(out: &mut Emitter, shape: Shape, nar: Value) -> Self {
        let lanes = (!shape.is_scalar()).then(|| {
            let (all, none) = (out.int(all_lanes(shape)), out.int(0));
            out.ins().select(nar, all, none)
        });
        Self { nar, lanes }
    }

    pub fn constant(out: &mut Emitter, shape: Shape, nar: Option<Nar>) -> Self {
        let lanes = (!shape.is_scalar()).then(|| out.int(nar.map_or(0, |_| all_lanes(shape))));
        Self { nar: out.ins().iconst(types::I32, i64::from(nar.map_or(0, Nar::word))), lanes }
    }
}

impl Translator<'_> {
    /// An empty position is left to the stepper, since it has no shape.
    pub(super) fn held(&self, position: BeltPosition) -> Translated<Held> {
        self.path.context.belt.iter().rev().nth(position.0.into()).copied().ok_or(Unsupported)
    }

    pub(super) fn list(&self, positions: &[BeltPosition]) -> Translated<Vec<Held>> {
        positions.iter().rev().map(|&position| self.held(position)).collect()
    }

    pub(super) fn drop_all(&mut self, operands: impl IntoIterator<Item = Held>) {
        let belt = &mut self.path.context.belt;
        belt.extend(operands);
        belt.drain(..belt.len().saturating_sub(self.member.belt as usize));
    }

    /// A slot that neither the last checkpoint nor anything since has used.
    pub(super) fn new_slot(&mut self) -> Translated<Slot> {
        let first_outside =
            |slots: SlotSet| Some(slots.trailing_ones()).filter(|&free| (free as usize) < self.layout.slots);
        let spilled = self.path.cells.iter().filter_map(|cell| cell.value?.slot());
        let worth_keeping = spilled.fold(self.path.taken, |slots, slot| slots | 1 << slot.0);
        let slot =
            Slot(first_outside(worth_keeping).or(first_outside(self.path.taken)).ok_or(Unsupported)? as u8);
        self.path.cells.iter_mut().for_each(|cell| _ = cell.value.take_if(|held| held.slot() == Some(slot)));
        self.path.taken |= 1 << slot.0;
        self.uncache(slot);
        Ok(slot)
    }

    pub(super) fn offset(&self, slot: Slot, field: usize) -> usize {
        self.layout.offset(slot) + field
    }

    pub(super) fn uncache(&mut self, slot: Slot) {
        self.path.cached.retain(|(cached, _)| *cached != slot);
    }

    /// The values have to be made where all later code of the path can use them.
    pub(super) fn cache(&mut self, slot: Slot, contents: Contents) {
        let used = self.path.tally[Count::Instructions];
        self.path.cached.retain(|(other, cached)| *other != slot && cached.used + FRESH >= used);
        self.path.cached.push((slot, Cached { contents, used }));
    }

    pub(super) fn cached(&mut self, slot: Slot) -> Option<Contents> {
        let now = self.path.tally[Count::Instructions];
        let (_, cached) = self
            .path
            .cached
            .iter_mut()
            .find(|(other, cached)| *other == slot && cached.used + FRESH >= now)?;
        cached.used = now;
        Some(cached.contents.clone())
    }

    pub(super) fn read(&mut self, held: Held) -> Data {
        let Held { shape, place } = held;
        self.has_vectors |= !shape.is_scalar();
        let slot = match place {
            Place::Plain(slot) | Place::Tagged(slot) => slot,
            Place::Constant(lane) => return Bits::constant(&mut self.out, shape, lane).into(),
            Place::Nar(nar) => {
                let tag = Some(Tag::constant(&mut self.out, shape, Some(nar)));
                return Data { bits: Bits::constant(&mut self.out, shape, 0), tag };
            }
        };
        let is_tagged = matches!(place, Place::Tagged(_));
        if let Some(Contents::Operand(Data { bits, tag })) = self.cached(slot)
            && (tag.is_some() || !is_tagged)
        {
            return Data { bits, tag: tag.filter(|_| is_tagged) };
        }
        let data = self.load_slot(self.frame, slot, shape, is_tagged);
        self.cache(slot, Contents::Operand(data.clone()));
        data
    }

    pub(super) fn load_slot(&mut self, frame: Value, slot: Slot, shape: Shape, is_tagged: bool) -> Data {
        let (at, (ty, count)) = (self.offset(slot, 0), Parts::of(shape));
        let parts =
            (0..count).map(|part| self.out.load(ty, frame, at + slot::BITS + part * ty.bytes() as usize));
        let bits = Bits::new(shape, parts);
        let tag = is_tagged.then(|| Tag {
            nar: self.out.load(types::I32, frame, at + slot::TAG),
            lanes: (!shape.is_scalar()).then(|| self.out.word(frame, at + slot::LANES)),
        });
        Data { bits, tag }
    }

    pub(super) fn store_slot(&mut self, frame: Value, slot: Slot, data: &Data) {
        let at = self.offset(slot, 0);
        for (index, &part) in data.bits.parts.iter().enumerate() {
            self.out.store(frame, at + slot::BITS + index * self.out.type_of(part).bytes() as usize, part);
        }
        if let Some(Tag { nar, lanes }) = data.tag {
            self.out.store(frame, at + slot::TAG, nar);
            lanes.into_iter().for_each(|lanes| self.out.store(frame, at + slot::LANES, lanes));
        }
    }

    /// Writes a result to a slot that was given out for it.
    pub(super) fn put(&mut self, slot: Slot, data: Data) -> Held {
        self.has_vectors |= !data.bits.shape.is_scalar();
        self.store_slot(self.frame, slot, &data);
        let held = Held {
            shape: data.bits.shape,
            place: if data.tag.is_some() { Place::Tagged(slot) } else { Place::Plain(slot) },
        };
        self.cache(slot, Contents::Operand(data));
        held
    }

    pub(super) fn define(&mut self, data: Data) -> Translated<Held> {
        let slot = self.new_slot()?;
        Ok(self.put(slot, data))
    }

    /// Every lane of a constant is the same.
    pub(super) fn constant(&mut self, operand: &Operand) -> Translated<Held> {
        let shape = operand.shape();
        match operand.lane(0).map(|lane| u64::try_from(lane).map_err(|_| lane)) {
            Ok(Ok(lane)) => Ok(Held { shape, place: Place::Constant(lane) }),
            Ok(Err(lane)) => {
                let bits = Bits::wide_constant(&mut self.out, shape, lane);
                self.define(bits.into())
            }
            Err(nar) => Ok(Held { shape, place: Place::Nar(nar) }),
        }
    }

    /// Unless `op` is wary, stops if the operand has a NaR, and gives it as one that has none.
    pub(super) fn expect_value(&mut self, held: Held, op: Origin) -> Held {
        let Place::Tagged(slot) = held.place else { return held };
        if self.is_wary(op) {
            return held;
        }
        let tag = match self.cached(slot) {
            Some(Contents::Operand(Data { tag: Some(tag), .. })) => tag.nar,
            _ => self.out.load(types::I32, self.frame, self.offset(slot, slot::TAG)),
        };
        self.stop_if(tag, Some(op));
        Held { place: Place::Plain(slot), ..held }
    }

    /// The data with a tag, which is 0 if it had none.
    pub(super) fn tagged(&mut self, data: Data) -> Data {
        let tag = data.tag.unwrap_or_else(|| Tag::constant(&mut self.out, data.bits.shape, None));
        Data { tag: Some(tag), ..data }
    }
}
