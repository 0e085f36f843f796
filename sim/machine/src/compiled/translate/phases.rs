//! The reader, op, pick and writer phases. Each stage first computes and tests, and then acts.

use std::mem::offset_of;

use millsim_members::bundle::{Deferral, Register};
use millsim_members::{Nar, NarKind, Origin, Shape};

use super::memory::Issued;
use super::{Translated, Translator, Unsupported};
use crate::code::{Flow, Reader, Writer};
use crate::compiled::Core;
use crate::compiled::context::{Coming, Held, Load, Place, Slot, Spill, Trust};
use crate::compiled::frames::header;
use crate::compiled::lower::Bits;
use crate::compiled::request::Service;
use crate::compiled::tally::Count;

/// What an op does that shows, once nothing can stop its stage.
enum Effect {
    Issue(Issued),
    Stackf(u32),
    Args(u32),
    Scratchf(u32),
    Retire(Load, Slot),
}

impl Translator<'_> {
    /// The reader and op phases.
    pub(super) fn early_phases(&mut self) -> Translated {
        let instruction = self.instruction();
        let context = &mut self.path.context;
        context.flights.iter_mut().for_each(|flight| flight.wait -= 1);
        context.spills.iter_mut().for_each(|spill| spill.wait -= 1);

        let read = instruction.readers.iter().map(|(origin, op)| self.reader(*origin, op));
        let read: Vec<Held> = read.collect::<Translated<_>>()?;
        self.drop_all(read);
        for op in &instruction.computes {
            let (latency, results) = self.compute(op)?;
            results.into_iter().for_each(|result| self.path.context.issue(latency, Coming::Result(result)));
        }
        let mut effects = Vec::new();
        for (origin, op) in &instruction.flow {
            effects.extend(self.flow_op(*origin, op)?);
        }
        self.check_frame_changes(&instruction.flow)?;
        let mut dropped = self.results_due(&mut effects)?;
        for (origin, shapes) in &instruction.steady {
            make_up(&mut dropped, shapes, *origin)?;
        }
        self.drop_all(dropped);

        self.issue(&effects);
        self.path.stores.next_instruction();
        Ok(())
    }

    fn reader(&mut self, origin: Origin, op: &Reader) -> Translated<Held> {
        let word = match *op {
            Reader::Constant(ref operand) => return self.constant(operand),
            Reader::Fill { offset, shape } => return self.fill(offset, shape, origin),
            Reader::Register(Register::Sp) => self.out.field(offset_of!(Core, port.sp)),
            Reader::Register(Register::Turf) => self.out.field(offset_of!(Core, port.turf)),
            Reader::Register(Register::Frame) => self.out.word(self.frame, header::SERIAL),
            // It would have to be read after the fetch, which is an effect.
            Reader::Register(Register::Cycle) => return Err(Unsupported),
        };
        self.define(Bits::new(Shape::POINTER, [word]).into())
    }

    fn flow_op(&mut self, origin: Origin, op: &Flow) -> Translated<Option<Effect>> {
        let latency = &self.member.latency;
        let (latency, coming, effect) = match *op {
            Flow::Load { shape, ref address, deferral: Deferral::Delay(delay) } => {
                let (load, issued) = self.check_load(shape, address, delay, origin)?;
                (delay, Coming::Load(load), issued.map(Effect::Issue))
            }
            Flow::Lea(ref address) => {
                let result = match self.known_nar_of(address)? {
                    Some(nar) => Held { shape: Shape::POINTER, place: Place::Nar(nar) },
                    None => self.address(address).and_then(|address| self.define(address))?,
                };
                (latency.lea as u8, Coming::Result(result), None)
            }
            Flow::Exfill { offset, shape } => {
                (latency.d1 as u8, Coming::Exfill(self.exfill(offset, shape, origin)?), None)
            }
            Flow::Stackf(bytes) => return Ok(Some(Effect::Stackf(bytes))),
            Flow::Args(bytes) => return Ok(Some(Effect::Args(bytes))),
            Flow::Scratchf(bytes) => {
                return self.check_scratchf(bytes).map(|()| Some(Effect::Scratchf(bytes)));
            }
            _ => return Err(Unsupported),
        };
        self.path.context.issue(latency, coming);
        self.path.stations = self.path.stations.max(self.path.context.stations());
        if self.path.stations > self.member.retire_stations { Err(Unsupported) } else { Ok(effect) }
    }

    /// Takes what drops now out of flight. A load's result is only a slot until its effect.
    fn results_due(&mut self, effects: &mut Vec<Effect>) -> Translated<Vec<Held>> {
        let count = self.path.context.flights.partition_point(|flight| flight.wait == 0);
        let due: Vec<_> = self.path.context.flights.drain(..count).collect();
        let result = |coming| match coming {
            Coming::Result(held) | Coming::Exfill(held) => Ok(held),
            Coming::Load(Load { shape, trust: Trust::Void(nar), .. }) => {
                Ok(Held { shape, place: Place::Nar(nar) })
            }
            Coming::Load(load) => {
                let slot = self.new_slot()?;
                effects.push(Effect::Retire(load, slot));
                let place = if load.trust == Trust::Sure { Place::Plain(slot) } else { Place::Tagged(slot) };
                Ok(Held { shape: load.shape, place })
            }
        };
        due.into_iter().map(|flight| flight.coming).map(result).collect()
    }

    pub(super) fn pick_and_writer_phases(&mut self) -> Translated {
        let instruction = self.instruction();
        let picked = instruction.picks.iter().map(|(origin, op)| self.pick(op, *origin));
        let picked: Vec<Held> = picked.collect::<Translated<_>>()?;
        self.drop_all(picked);
        let (mut stores, mut exspills) = (Vec::new(), Vec::new());
        for (_, op) in &instruction.writers {
            match *op {
                Writer::Spill { value, offset } => {
                    let value = self.held(value)?;
                    self.check_in_pad(offset, value.shape)?;
                    self.path.tally[Count::Spills] += 1;
                    self.path.context.spills.push(Spill {
                        wait: self.member.latency.spill as u8,
                        offset,
                        value,
                    });
                }
                Writer::Store { guard, ref address, value } => {
                    stores.extend(self.check_store(guard, address, value)?);
                }
                Writer::Exspill { value, offset } => {
                    let value = self.held(value)?;
                    self.check_extended_room(offset, value.shape);
                    self.path.tally[Count::Exspills] += 1;
                    exspills.push(Service::Exspill { offset, value });
                }
                Writer::Refuse(_) => return Err(Unsupported),
                Writer::Rescue(ref kept) => {
                    self.path.tally[Count::Rescues] += 1;
                    self.path.context.belt = self.list(kept)?;
                }
            }
        }
        self.do_stores(stores);
        exspills.into_iter().for_each(|service| self.ask(service));
        Ok(())
    }

    /// Fetches and issues the instruction, and does what its op phase has to.
    fn issue(&mut self, effects: &[Effect]) {
        let loads: Vec<&Issued> = effects
            .iter()
            .filter_map(|effect| if let Effect::Issue(load) = effect { Some(load) } else { None })
            .collect();
        self.path.tally[Count::DataHits] += loads.len() as u32;
        // These use D$1 too, so the loads have to take their turns with them.
        let has_frame_ops =
            effects.iter().any(|effect| matches!(effect, Effect::Stackf(_) | Effect::Args(_)));
        let instruction = self.instruction();
        let detour = (!loads.is_empty() && !has_frame_ops).then(|| self.out.detour());
        match detour {
            Some(detour) => self.try_loads(&loads, detour.rare),
            None => self.check_loads(&loads),
        }
        self.fetch(&instruction.lines);
        let done = detour.map(|detour| self.out.take(detour));
        if done.is_some() {
            self.check_loads(&loads);
            self.fetch_again(&instruction.lines);
        }
        self.path.tally[Count::Instructions] += 1;
        self.path.tally[Count::Ops] += instruction.ops;
        for (count, filled) in Count::SLOTS.into_iter().zip(instruction.filled_slots) {
            self.path.tally[count] += u32::from(filled);
        }
        if let Some(done) = done {
            self.ask_for_loads(&loads);
            self.out.rejoin(done);
        }
        for effect in effects {
            match *effect {
                Effect::Issue(ref load) if has_frame_ops => self.ask_for_loads(&[load]),
                Effect::Issue(_) => {}
                Effect::Stackf(bytes) => self.ask(Service::Stackf(bytes)),
                Effect::Args(bytes) => self.ask(Service::Args(bytes)),
                Effect::Scratchf(bytes) => self.scratchf(bytes),
                Effect::Retire(load, result) => self.retire_load(load, result),
            }
        }
    }
}

/// `retire`.
fn make_up(dropped: &mut Vec<Held>, steady: &[Shape], origin: Origin) -> Translated {
    if dropped.len() > steady.len() || dropped.iter().zip(steady).any(|(held, &shape)| held.shape != shape) {
        return Err(Unsupported);
    }
    let place = Place::Nar(Nar::new(NarKind::None, origin));
    dropped.extend(steady[dropped.len()..].iter().map(|&shape| Held { shape, place }));
    Ok(())
}
