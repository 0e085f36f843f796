//! Computations and picks: their shapes, their NaRs, and what to ask the op table for.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::ops::{Meaning, Signature, check_pick};
use millsim_members::{Nar, NarKind, Opcode, Origin, Shape};
use smallvec::{SmallVec, smallvec};

use super::values::{Data, Tag, is_none, known_nar, survivor};
use super::{Translated, Translator, Unsupported};
use crate::code::{Compute, Pick};
use crate::compiled::context::{Held, Place, Slot};
use crate::compiled::emitter::Odds;
use crate::compiled::lower::{self, Bits, Lowered};
use crate::compiled::request::Service;

type Results = SmallVec<[Held; 2]>;

impl Translator<'_> {
    /// Gives the latency and the results.
    pub(super) fn compute(&mut self, op: &Compute) -> Translated<(u8, Results)> {
        let listed = op.operands[..op.count.into()].iter().map(|&position| self.held(position));
        let mut operands: SmallVec<[Held; 3]> = listed.collect::<Translated<_>>()?;
        let first = operands.first().ok_or(Unsupported)?.shape;
        if let Some(bits) = op.immediate {
            operands.insert(
                1,
                Held { shape: op.computation.immediate_shape(first), place: Place::Constant(bits.into()) },
            );
        }
        let shapes: SmallVec<[Shape; 3]> = operands.iter().map(|held| held.shape).collect();
        let shapes = op.computation.result_shapes(&shapes).map_err(|_| Unsupported)?;
        let latency = op.unit.latencies[first.width() as usize];
        if latency == 0 || !self.member.has_shape(shapes[0]) {
            return Err(Unsupported);
        }
        Ok((latency as u8, self.evaluate(op, &operands, &shapes)?))
    }

    fn evaluate(&mut self, op: &Compute, operands: &[Held], shapes: &[Shape]) -> Translated<Results> {
        let goes_by_lane = matches!(op.computation.row().meaning, Meaning::Lanes(_));
        let is_whole = goes_by_lane && op.computation.row().signature != Signature::NarrowVector;
        if let Some(nar) = known_nar(operands).filter(|_| is_whole) {
            return Ok(shapes.iter().map(|&shape| Held { shape, place: Place::Nar(nar) }).collect());
        }
        let data: SmallVec<[Data; 3]> = operands.iter().map(|&held| self.read(held)).collect();
        let tagged: SmallVec<[(Shape, Tag); 3]> =
            data.iter().filter_map(|data| Some((data.bits.shape, data.tag?))).collect();
        let tags: SmallVec<[Value; 3]> = tagged.iter().map(|(_, tag)| tag.nar).collect();
        let is_scalar = operands.iter().map(|held| &held.shape).chain(shapes).all(|shape| shape.is_scalar());
        if let (Opcode::Isnone | Opcode::Isnar, true) = (op.computation.opcode, is_scalar) {
            let Some(&nar) = tags.first() else {
                return Ok(smallvec![Held { shape: shapes[0], place: Place::Constant(0) }]);
            };
            let truth = match op.computation.opcode {
                Opcode::Isnone => is_none(&mut self.out, nar),
                _ => self.out.is(nar, IntCC::NotEqual, 0),
            };
            let bits = Bits::of_truth(&mut self.out, shapes[0], truth);
            return Ok(smallvec![self.define(bits.into())?]);
        }
        let slots: SmallVec<[Slot; 2]> = shapes.iter().map(|_| self.new_slot()).collect::<Translated<_>>()?;
        let service = Service::Evaluate {
            computation: op.computation,
            origin: op.origin,
            operands: operands.into(),
            results: slots.clone(),
        };
        let bits: SmallVec<[Bits; 3]> = data.into_iter().map(|data| data.bits).collect();
        let Some(Lowered { results, fails }) = lower::compute(&mut self.out, &op.computation, &bits, shapes)
        else {
            self.ask_for_results(service);
            return Ok(self.found_in_slots(&slots, shapes, op.origin, !tags.is_empty()));
        };
        // NaRs are simply passed on if they stay in their lanes. Other cases are for the op table to sort out.
        let keeps_lanes =
            tagged.len() == 1 && shapes.iter().all(|shape| shape.lanes() == tagged[0].0.lanes());
        let passes_nars = is_whole && (is_scalar || keeps_lanes);
        let mut hard_cases = if passes_nars { SmallVec::new() } else { tags.clone() };
        match fails {
            Some(fails) if self.is_wary(op.origin) => hard_cases.push(fails),
            Some(fails) => self.stop_if(fails, Some(op.origin)),
            None => {}
        }
        let nar = tags
            .iter()
            .filter(|_| passes_nars)
            .fold(None, |nar, &later| survivor(&mut self.out, nar, Some(later)));
        let results = results
            .into_iter()
            .map(|bits| Data { bits, tag: nar.map(|nar| Tag { nar, lanes: tagged[0].1.lanes }) });
        Ok(self.put_unless(&slots, results.collect(), &hard_cases, service))
    }

    /// Writes results that are right unless one of the conditions holds, and in that case asks for them.
    pub(super) fn put_unless(
        &mut self,
        slots: &[Slot],
        results: SmallVec<[Data; 2]>,
        conditions: &[Value],
        service: Service,
    ) -> Results {
        let put = |(&slot, data): (&Slot, Data)| {
            let data = if conditions.is_empty() { data } else { self.tagged(data) };
            self.put(slot, data)
        };
        let results = slots.iter().zip(results).map(put).collect();
        if !conditions.is_empty() {
            let next = self.out.side(conditions, Odds::Rare);
            self.ask_for_results(service);
            self.out.rejoin(next);
            slots.iter().for_each(|&slot| self.uncache(slot));
        }
        results
    }

    /// The results that a service has written.
    fn found_in_slots(&mut self, slots: &[Slot], shapes: &[Shape], op: Origin, had_tags: bool) -> Results {
        let found =
            slots.iter().zip(shapes).map(|(&slot, &shape)| Held { shape, place: Place::Tagged(slot) });
        found.map(|held| if had_tags { held } else { self.expect_value(held, op) }).collect()
    }

    pub(super) fn pick(&mut self, op: &Pick, origin: Origin) -> Translated<Held> {
        let (selector, chosen) = (self.held(op.selector)?, self.held(op.chosen)?);
        let nothing = Held { shape: chosen.shape, place: Place::Nar(Nar::new(NarKind::None, origin)) };
        let otherwise = op.otherwise.map_or(Ok(nothing), |position| self.held(position))?;
        check_pick(selector.shape, chosen.shape, otherwise.shape).map_err(|_| Unsupported)?;
        match selector.place {
            Place::Constant(bits) => return Ok(if bits & 1 == 1 { chosen } else { otherwise }),
            Place::Nar(_) => return Ok(Held { shape: chosen.shape, ..selector }),
            Place::Plain(_) | Place::Tagged(_) => {}
        }
        let operands = [selector, chosen, otherwise];
        let data = operands.map(|held| self.read(held));
        if selector.shape.is_scalar() {
            let picked = self.pick_whole(data);
            return self.define(picked);
        }
        let slot = self.new_slot()?;
        let service = Service::Pick { origin, operands: operands[..].into(), result: slot };
        let [selector, chosen, other] = data;
        let tagged = operands.iter().zip([&selector, &chosen, &other]);
        let tagged = tagged.filter(|(held, _)| !matches!(held.place, Place::Nar(_)));
        let hard_cases: SmallVec<[Value; 3]> = tagged.filter_map(|(_, data)| Some(data.tag?.nar)).collect();
        let picked = match (operands[1].place, otherwise.place) {
            (Place::Nar(_), Place::Nar(_)) => {
                self.ask_for_results(service);
                return Ok(self.found_in_slots(&[slot], &[otherwise.shape], origin, true)[0]);
            }
            (_, Place::Nar(nar)) => {
                let lanes = lower::false_lanes(&mut self.out, &selector.bits);
                self.with_nar_in(lanes, nar, chosen.bits)
            }
            (Place::Nar(nar), _) => {
                let lanes = lower::true_lanes(&mut self.out, &selector.bits);
                self.with_nar_in(lanes, nar, other.bits)
            }
            _ => lower::pick_lanes(&mut self.out, &selector.bits, &chosen.bits, &other.bits).into(),
        };
        Ok(self.put_unless(&[slot], smallvec![picked], &hard_cases, service)[0])
    }

    fn with_nar_in(&mut self, lanes: Value, nar: Nar, bits: Bits) -> Data {
        let words = [nar.word(), 0].map(|word| self.out.ins().iconst(types::I32, i64::from(word)));
        let nar = self.out.ins().select(lanes, words[0], words[1]);
        Data { bits, tag: Some(Tag { nar, lanes: Some(lanes) }) }
    }

    fn pick_whole(&mut self, [selector, chosen, otherwise]: [Data; 3]) -> Data {
        let (truth, shape) = (selector.bits.truth(&mut self.out), chosen.bits.shape);
        let mut tag = None;
        let pairs = chosen.bits.parts.iter().zip(&otherwise.bits.parts);
        let bits = Bits::new(shape, pairs.map(|(&a, &b)| self.out.ins().select(truth, a, b)));
        if chosen.tag.or(otherwise.tag).is_some() {
            let [a, b] = [chosen, otherwise]
                .map(|data| data.tag.unwrap_or_else(|| Tag::constant(&mut self.out, shape, None)));
            tag = Some(self.select_tag(truth, a, b));
        }
        if let Some(Tag { nar, .. }) = selector.tag {
            let passed = Tag::throughout(&mut self.out, shape, nar);
            tag = Some(tag.map_or(passed, |picked| self.select_tag(nar, passed, picked)));
        }
        Data { bits, tag }
    }

    fn select_tag(&mut self, condition: Value, a: Tag, b: Tag) -> Tag {
        let lanes = a.lanes.zip(b.lanes).map(|(a, b)| self.out.ins().select(condition, a, b));
        Tag { nar: self.out.ins().select(condition, a.nar, b.nar), lanes }
    }
}
