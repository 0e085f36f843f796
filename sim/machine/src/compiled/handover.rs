//! Moves a run from the stepper's state to translated code's frames, and back.

use millsim_host::Frame;
use millsim_members::Operand;
use millsim_members::bundle::BaseRegister;

use super::Core;
use super::catalog::{Arrived, CallAt, Catalog, Checkpoint, ContextId, Start};
use super::context::{Coming, Context, Held, InFlight, Load, Place, Slot, Spill, Trust};
use super::frames::{FrameAt, header};
use super::services::Known;
use super::tally::Count;
use crate::code::Code;
use crate::state::{Kind, all_lanes};
use crate::stepper::{Position, Stage};
use crate::timing::{Cycle, Saved, size};

/// How many of the member's largest scratchpads translated code has room for at a time.
const PADS_AHEAD: usize = 256;

impl Core {
    /// Copies the stepper's newest belt, with what is in flight, to the base frame in the usual layout. The stepper
    /// is left as it was. `None` if translated code cannot hold that state.
    pub(super) fn describe(&mut self) -> Option<Context> {
        let Self { stepper, frames, port, catalog, .. } = self;
        port.see_memory(&mut stepper.host, &mut stepper.timing);
        (!stepper.frame.has_only_alloca(port.sp)).then_some(())?;
        let (base, slots) = (frames.base(), frames.layout.slots);
        let mut slots = (0..slots as u8).map(Slot);
        let mut hold = |operand: &Operand| {
            let held = frames.write(base, slots.next()?, operand)?;
            let none = operand.nar().filter(|nar| nar.is_none() && operand.lanes().all(|lane| lane.is_err()));
            Some(Held { place: none.map_or(held.place, Place::Nar), ..held })
        };
        let mut context = Context { pad: stepper.scratchpad.size() as u32, ..Context::default() };
        context.belt = stepper.belt.operands().iter().map(&mut hold).collect::<Option<_>>()?;
        for (wait, latency, pending) in stepper.flight.timed()? {
            let coming = match pending.kind {
                Kind::Result => Coming::Result(hold(&pending.operand)?),
                Kind::Exfill => Coming::Exfill(hold(&pending.operand)?),
                Kind::Load => Coming::Load(Load {
                    shape: pending.station.shape,
                    slot: Slot(0),
                    trust: Trust::Sure,
                    origin: None,
                }),
            };
            context.flights.push(InFlight { wait, latency, coming });
        }
        for (wait, offset, operand) in stepper.scratchpad.on_the_way() {
            (offset + operand.shape().bytes() <= context.pad).then_some(())?;
            context.spills.push(Spill { wait: wait as u8, offset, value: hold(operand)? });
        }
        let stations = stepper.flight.timed()?.filter(|(_, _, pending)| pending.kind == Kind::Load);
        for (load, (_, _, pending)) in context.loads_mut().zip(stations) {
            let station = &pending.station;
            let is_sure = station.nar.is_none()
                && station.asked == all_lanes(station.shape)
                && port.is_readable(station.address, station.shape.bytes())
                && !catalog.wary.contains(&station.origin)
                && !stepper.host.has_denied(station.origin);
            station.nar.is_none_or(|nar| nar.kind() != millsim_members::NarKind::InvalidBelt).then_some(())?;
            (load.slot, load.trust) = (
                slots.next()?,
                match station.nar {
                    Some(nar) if nar.is_none() => Trust::Void(nar),
                    _ if is_sure => Trust::Sure,
                    _ => Trust::Wary,
                },
            );
            frames.write_station(base, load.slot, station);
        }
        context.follows_stores = context.retires_next() && stepper.timing.may_delay_next_retire();
        Some(context)
    }

    /// Sets up the rest of the base frame, and the port. `None` if the run is too near the end of the spiller's stack.
    pub(super) fn take_over(&mut self, limit: Cycle) -> Option<FrameAt> {
        let Self { stepper, frames, port, catalog, member, known, .. } = self;
        let operand = size::STATION.max(member.widest_operand.into());
        let largest = size::LINK + frames.layout.slots as u64 * operand + u64::from(member.scratchpad);
        // Extended scratchpads may take a quarter of the spiller's room, and the rest of the frames the rest.
        let room = stepper.timing.spiller_room().checked_sub(stepper.extended.size() + largest)?;
        let (base, last) = (frames.base(), frames.last(1 + room / 4 * 3 / largest));
        port.extended_room = room / 4;
        (port.limit, port.last_frame) = (limit, frames.address(last));
        port.tables = stepper.timing.tables();
        port.see_spiller(&stepper.timing);
        (port.serial, port.spare) = (*stepper.host.last_serial(), stepper.flight.spare());
        port.entries = catalog.entries.as_mut_ptr().expose_provenance();
        port.links = catalog.link_address(Catalog::OUTSIDE);

        let (pad, ahead) =
            (&mut stepper.scratchpad.pad, (PADS_AHEAD * member.scratchpad as usize).min(1 << 17));
        // `scratchf` clears whole words.
        let room;
        (port.pad_marks, port.pad_bytes, room) = pad.expose(ahead + size_of::<u128>());
        port.pad_top = pad.start() + pad.size() as usize;
        port.pad_end = room - size_of::<u128>();

        let register = |register| stepper.host.base(&stepper.frame, register);
        let fields = [
            (base, header::SERIAL, stepper.frame.serial()),
            (base, header::FP, register(BaseRegister::Fp)),
            (base, header::OUTP, register(BaseRegister::Outp)),
            (base, header::MARKS, (port.pad_marks + pad.start()) as u64),
            (base, header::BYTES, (port.pad_bytes + pad.start()) as u64),
            (frames.below(base), header::OUTP, register(BaseRegister::Inp)),
            (frames.below(base), header::SITE, port.links as u64),
        ];
        fields.into_iter().for_each(|(frame, field, word)| frames.set(frame, field, word));
        self.base_pad = pad.start();
        let (extended_start, extended_size) = (stepper.extended.start(), stepper.extended.size() as usize);
        known.push(Known { at: base, frame: stepper.frame, extended_start, extended_size });
        Some(base)
    }

    /// Hands the run back at a checkpoint of the frame `top`.
    pub(super) fn give_back_at(&mut self, top: FrameAt, checkpoint: &Checkpoint) {
        let Checkpoint { at, stage, context, arrived, tally, stations } = checkpoint;
        self.totals.add(tally, 1);
        self.stepper.timing.advance(tally.cycles(), tally[Count::Uses].into());
        self.port.spare = self.port.spare.max((*stations).into());
        self.give_back(top, context, (*at, *stage), arrived);
    }

    /// Hands the run back where a version starts. The transfer that leads there is done.
    pub(super) fn give_back_before(&mut self, code: &Code, top: FrameAt, start: Start, context: ContextId) {
        let context = self.catalog.contexts[context].clone();
        let visited = |ebb| code.visited(ebb).expect("translated code goes only where control has been");
        match start {
            Start::Entry(index) => {
                let ebb = visited(index);
                let arrived = Arrived::at(ebb);
                self.give_back(
                    top,
                    &context,
                    (Position { ebb: index, instruction: 0 }, Stage::Issue),
                    &arrived,
                );
            }
            Start::Return(CallAt { at, call: number }, results) => {
                let calling = &visited(at.ebb).instructions[at.instruction as usize];
                let (_, call) = &calling.calls[number as usize];
                let arrived = Arrived { arrival: call.return_point, lines: call.lines.clone() };
                self.give_back(top, &context, (at, Stage::Calls(number + 1)), &arrived);
                for &result in &self.catalog.contexts[results].belt {
                    self.stepper.belt.drop(self.frames.read(self.frames.above(top), result));
                }
                self.stepper.belt.end_phase();
                self.stepper.resume_after(calling, call);
            }
        }
    }

    fn give_back(
        &mut self,
        top: FrameAt,
        context: &Context,
        (at, stage): (Position, Stage),
        arrived: &Arrived,
    ) {
        let mut hosted = self.host_frames(top);
        let (mut frame, base_extended) = (self.frames.base(), self.known[0].extended_start);
        self.known.clear();
        self.stepper.belt.clear();
        self.stepper.flight.clear();
        self.stepper.scratchpad.forget_spills();
        self.stepper.scratchpad.pad.select(self.base_pad, 0);
        self.stepper.extended.select(base_extended, 0);
        let mut extended;
        (self.stepper.frame, extended) = hosted.pop().expect("there is a base frame");
        while let Some((callee, callee_extended)) = hosted.pop() {
            let link = &self.catalog.links[self.catalog.link_at(self.frames.get(frame, header::SITE))];
            let (site, moved) = (link.site.expect("a frame that waits names a call"), link.moved);
            self.restore_frame(frame, &self.catalog.contexts[site.context].clone(), extended);
            self.stepper.timing.hold(extended as u64);
            self.stepper.suspend(
                site.call.at,
                site.call.call,
                &[],
                Saved { moved, held: extended as u64 },
                callee,
            );
            (frame, extended) = (self.frames.above(frame), callee_extended);
        }
        self.restore_frame(top, context, extended);
        let stepper = &mut self.stepper;
        stepper.flight.set_spare(self.port.spare);
        *stepper.host.last_serial() = self.port.serial;
        stepper.read_registers();
        stepper.timing.recall_arrival(arrived.arrival);
        (stepper.stopped_at, stepper.stage, stepper.arrived_in) = (at, stage, arrived.lines.clone());
    }

    /// The host's part of each frame, and the size of its extended scratchpad, newest first.
    fn host_frames(&self, top: FrameAt) -> smallvec::SmallVec<[(Frame, usize); 4]> {
        let mut known = self.known.iter().rev().peekable();
        let mut inner = self.stepper.host.empty_frame(0, 0);
        let downward =
            std::iter::successors(Some(top), |&at| (at > self.frames.base()).then(|| self.frames.below(at)));
        let hosted = downward.map(|at| {
            let found = known.next_if(|known| known.at == at);
            let (serial, inp) =
                (self.frames.get(at, header::SERIAL), self.frames.get(self.frames.below(at), header::OUTP));
            inner = found.map_or_else(|| inner.empty_beneath(serial, inp), |known| known.frame);
            (inner, found.map_or(0, |known| known.extended_size))
        });
        hosted.collect()
    }

    /// Fills the stepper's newest frame, which is empty.
    fn restore_frame(&mut self, frame: FrameAt, context: &Context, extended: usize) {
        self.forget_frame(frame);
        let Self { stepper, frames, .. } = self;
        let read = |held: Held| frames.read(frame, held);
        context.belt.iter().for_each(|&held| stepper.belt.drop(read(held)));
        stepper.belt.end_phase();
        for &InFlight { wait, latency, coming } in &context.flights {
            let kind = match coming {
                Coming::Result(_) => Kind::Result,
                Coming::Exfill(_) => Kind::Exfill,
                Coming::Load(_) => Kind::Load,
            };
            if kind != Kind::Result {
                stepper.flight.hold_station().expect("translated code has counted the stations");
            }
            let pending = stepper.flight.insert(wait.into(), latency.into(), kind);
            match coming {
                Coming::Result(held) | Coming::Exfill(held) => pending.operand = read(held),
                Coming::Load(load) => pending.station = frames.read_station(frame, load),
            }
        }
        stepper.scratchpad.pad.select(stepper.scratchpad.pad.start(), context.pad as usize);
        stepper.extended.select(stepper.extended.start(), extended);
        for &Spill { wait, offset, value } in &context.spills {
            stepper.scratchpad.put_back(wait.into(), offset, &read(value));
        }
    }
}
