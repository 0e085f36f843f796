//! Serves translated code's requests, with the machine's own models.

use millsim_host::Frame;
use millsim_members::bundle::BaseRegister;
use millsim_members::{Nar, NarKind, Operand, ops};
use smallvec::SmallVec;

use super::Core;
use super::catalog::{RequestId, Site};
use super::context::{Held, Load, Slot, Trust};
use super::frames::{FrameAt, header, slot};
use super::native::prefetch;
use super::request::{Request, Service, entry};
use super::tally::Count;
use crate::state::{Station, all_lanes};
use crate::stepper::{admit_lanes, request, runs};
use crate::timing::{Arrival, Exit, ExitKind, Saved};

/// A frame that has a data frame, a window or an extended scratchpad.
pub struct Known {
    pub at: FrameAt,
    pub frame: Frame,
    pub extended_start: usize,
    pub extended_size: usize,
}

impl Core {
    #[inline(always)]
    pub(super) fn serve<const ENTRY: usize>(&mut self, id: RequestId, frame: FrameAt) {
        let &Request { cycles, uses, arrival, .. } = &self.catalog.requests[id];
        let uses_caches = !matches!(ENTRY, entry::PREDICT | entry::SPILLER);
        let uses = if uses_caches { uses } else { 0 };
        self.stepper.timing.advance(cycles, uses);
        self.stepper.timing.recall_arrival(arrival);
        self.serve_timing::<ENTRY>(id, frame);
        self.stepper.timing.advance(-cycles, -uses);
        let may_alarm = matches!(ENTRY, entry::ANY | entry::PREDICT | entry::STORE);
        if may_alarm && self.stepper.watch.is_set && self.stepper.check_watch() {
            self.port.limit = 0;
        }
    }

    #[inline(always)]
    fn serve_timing<const ENTRY: usize>(&mut self, id: RequestId, frame: FrameAt) {
        let Self { stepper, frames, port, catalog, totals, .. } = self;
        let timing = &mut stepper.timing;
        let bytes_of = |load: Load| {
            let address = frames.field(frame, load.slot, slot::ADDRESS);
            address..address + u64::from(load.shape.bytes())
        };
        let service = &catalog.requests[id].service;
        assert!(ENTRY == entry::ANY || service.entry() == ENTRY);
        match *service {
            Service::Fetch(ref lines) => {
                totals[Count::FlowHits] -= lines.flow.len() as i64;
                totals[Count::ExuHits] -= lines.exu.len() as i64;
                timing.fetch(lines);
                port.has_asked_for_code = 1;
            }
            Service::Predict { kind, instruction, target, ref lines } => {
                totals[Count::RightPredictions] -= 1;
                let (target, next) = match kind {
                    ExitKind::Return => {
                        (0, catalog.site(frames.get(frames.below(frame), header::SITE)).return_point)
                    }
                    _ => (target.unwrap_or(port.address), Arrival::entry(target.unwrap_or(port.address))),
                };
                timing.exit(Exit { kind, instruction, target }, next, || lines.clone());
            }
            Service::Request(ref loads) => {
                totals[Count::DataHits] -= loads.len() as i64;
                for &(load, delay) in loads {
                    let (address, bytes) =
                        (frames.field(frame, load.slot, slot::ADDRESS), load.shape.bytes());
                    let tag = if load.trust == Trust::Wary {
                        frames.field(frame, load.slot, slot::TAG) as u32
                    } else {
                        0
                    };
                    let (nar, origin) = (Nar::from_word(tag), load.origin.unwrap_or_default());
                    if nar.is_some() || !port.is_readable(address, bytes) {
                        let mut station =
                            Station { address, nar, shape: load.shape, origin, asked: 0, ready: 0 };
                        request(&mut station, &stepper.host, timing);
                        frames.write_station(frame, load.slot, &station);
                        continue;
                    }
                    // What the model has no hit for is likely to be far for the host too.
                    prefetch(port.in_host(address) as usize);
                    let ready = timing.request(address..address + u64::from(bytes));
                    let is_in_time = ready <= timing.clock.now() + u64::from(delay);
                    frames.set_field(
                        frame,
                        load.slot,
                        slot::FOUND,
                        if is_in_time { port.in_host(address) } else { !ready },
                    );
                    frames.set_field(frame, load.slot, slot::ASKED, all_lanes(load.shape));
                    // The next use of a line that is still on its way asks again anyhow.
                    if ready <= timing.clock.now() + u64::from(self.member.latency.l2) {
                        port.open_shortcut(address, &stepper.host, timing);
                    }
                }
            }
            Service::Retire(load) => timing.retire(bytes_of(load), 0),
            Service::RetireLanes(load, to) => {
                let station = frames.read_station(frame, load);
                let lanes =
                    if station.nar.is_some() { 0 } else { admit_lanes(station, &mut stepper.host, timing) };
                let nar = station.nar.unwrap_or(Nar::new(NarKind::BadAddress, station.origin));
                frames.write_lanes(frame, to, &station, lanes, nar, &stepper.host);
            }
            Service::StoreInCache(bytes) | Service::TimeStore(bytes) => {
                let (start, end) = (port.address, port.address + u64::from(bytes));
                [start, end - 1].into_iter().for_each(|address| stepper.host.mark_dirty(address));
                match service {
                    Service::TimeStore(_) => timing.store(start..end),
                    _ => timing.store_in_cache(start..end),
                }
                port.open_shortcut(start, &stepper.host, timing);
            }
            Service::StoreLanes(shape, from) => {
                let (bytes, nones) =
                    (frames.bytes(frame, from, shape), frames.field(frame, from, slot::LANES));
                for run in runs(port.address, shape, all_lanes(shape) & !nones) {
                    let part = &bytes[(run.start - port.address) as usize..(run.end - port.address) as usize];
                    stepper.host.write_open(run.start, part);
                    timing.store(run);
                }
            }
            Service::Save(moved) => {
                totals[Count::SavedBytes] -= moved as i64;
                timing.save(Saved { moved, held: 0 }).expect("the last frame leaves the spiller room");
                port.see_spiller(timing);
            }
            Service::Restore => {
                let link = catalog.link_at(frames.get(frames.below(frame), header::SITE));
                timing.restore(Saved { moved: catalog.links[link].moved, held: 0 });
                port.see_spiller(timing);
            }
            Service::Stackf(bytes) => self.change_frame(frame, |core| core.stepper.stackf(bytes).ok()),
            Service::Args(bytes) => self.change_frame(frame, |core| core.stepper.args(bytes).ok()),
            Service::Leave => self.leave(frame),
            _ => self.serve_operands(id, frame),
        }
    }

    #[inline(never)]
    fn serve_operands(&mut self, id: RequestId, frame: FrameAt) {
        if let Service::Exspill { .. } | Service::Exfill { .. } = self.catalog.requests[id].service {
            self.make_known(frame);
        }
        let Self { stepper, frames, port, catalog, known, .. } = self;
        let read_all = |operands: &[Held]| -> SmallVec<[Operand; 3]> {
            operands.iter().map(|&held| frames.read(frame, held)).collect()
        };
        let mut results: SmallVec<[(Slot, Operand); 2]> = SmallVec::new();
        let mut result = Operand::pointer(0);
        let pad_start = || frames.get(frame, header::MARKS) as usize - port.pad_marks;
        match catalog.requests[id].service {
            Service::Reissue => {
                let caller = frames.below(frame);
                let Site { context, .. } = catalog.site(frames.get(caller, header::SITE));
                for load in
                    catalog.contexts[context].loads().filter(|load| !matches!(load.trust, Trust::Void(_)))
                {
                    let mut station = frames.read_station(caller, load);
                    request(&mut station, &stepper.host, &mut stepper.timing);
                    frames.write_station(caller, load.slot, &station);
                }
                port.spare = self.member.retire_stations.into();
            }
            Service::Evaluate { computation, origin, ref operands, results: ref slots } => {
                let operands = read_all(operands);
                let operands: SmallVec<[&Operand; 3]> = operands.iter().collect();
                let (first, second) =
                    computation.evaluate(&operands, origin).expect("the shapes were checked");
                results.extend(slots.iter().copied().zip([first].into_iter().chain(second)));
            }
            Service::Pick { origin, ref operands, result: to } => {
                let operands = read_all(operands);
                let picked = ops::pick(&operands[0], &operands[1], operands.get(2), origin);
                results.push((to, picked.expect("the shapes were checked")));
            }
            Service::Spill { pad, offset, value } => {
                stepper.scratchpad.pad.select(pad_start(), pad as usize);
                stepper.scratchpad.pad.write(offset, &frames.read(frame, value));
            }
            Service::Fill { pad, offset, shape, origin, result: to } => {
                stepper.scratchpad.pad.select(pad_start(), pad as usize);
                stepper.scratchpad.pad.read(offset, shape, origin, &mut result);
                results.push((to, result));
            }
            Service::Exspill { offset, value } => {
                let known = known.last_mut().expect("the frame was made known");
                let growth = ((offset + value.shape.bytes()) as usize).saturating_sub(known.extended_size);
                known.extended_size += growth;
                port.extended_room -= growth as u64;
                stepper.extended.resize(known.extended_size);
                stepper.extended.write(offset, &frames.read(frame, value));
            }
            Service::Exfill { offset, shape, origin, result: to } => {
                stepper.extended.read(offset, shape, origin, &mut result);
                results.push((to, result));
            }
            _ => unreachable!("`serve_timing` does the others"),
        }
        port.refused = results.iter().any(|(to, operand)| frames.write(frame, *to, operand).is_none()).into();
    }

    /// Tells the host and the extended scratchpad of a frame, and makes it their newest.
    fn make_known(&mut self, at: FrameAt) {
        let last = self.known.last().expect("the base frame is known");
        if last.at != at {
            let inp = self.frames.get(self.frames.below(at), header::OUTP);
            let frame = self.stepper.host.empty_frame(self.frames.get(at, header::SERIAL), inp);
            let extended_start = last.extended_start + last.extended_size;
            self.known.push(Known { at, frame, extended_start, extended_size: 0 });
            self.frames.set(at, header::IS_KNOWN, 1);
        }
        let known = &self.known[self.known.len() - 1];
        self.stepper.frame = known.frame;
        self.stepper.extended.select(known.extended_start, known.extended_size);
    }

    fn change_frame(&mut self, at: FrameAt, change: impl FnOnce(&mut Self) -> Option<()>) {
        self.make_known(at);
        let old_top = self.port.sp;
        change(self).expect("translated code has checked the room");
        let (host, frame) = (&mut self.stepper.host, self.stepper.frame);
        self.frames.set(at, header::FP, host.base(&frame, BaseRegister::Fp));
        self.frames.set(at, header::OUTP, host.base(&frame, BaseRegister::Outp));
        self.known.last_mut().expect("the frame was made known").frame = frame;
        self.port.see_stacks(host);
        // The line that two data frames share is in use already, and now has more bytes.
        if self.port.sp > old_top {
            self.port.open_shortcut(old_top, host, &mut self.stepper.timing);
        }
    }

    fn leave(&mut self, at: FrameAt) {
        let known = self.known.pop().expect("only a known frame asks");
        self.stepper.frame = known.frame;
        self.port.extended_room += known.extended_size as u64;
        self.stepper.release_frame();
        self.port.see_stacks(&self.stepper.host);
        self.forget_frame(at);
    }

    pub(super) fn forget_frame(&mut self, at: FrameAt) {
        [header::FP, header::OUTP, header::IS_KNOWN]
            .into_iter()
            .for_each(|field| self.frames.set(at, field, 0));
    }
}
