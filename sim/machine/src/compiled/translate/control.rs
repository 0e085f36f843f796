//! Calls, returns and branches: each ends a translation, and goes on to the next through a link.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use cranelift_entity::EntityRef;
use millsim_members::bundle::{Guard, Sense};
use millsim_members::space::CODE;
use millsim_members::{BeltPosition, Nar, NarKind, Origin, Shape};

use super::values::{Data, is_bad};
use super::{LONGEST_CHAIN, Onward, Translated, Translator, Unsupported};
use crate::code::{Action, Call, Callee, Ebb, NO_OP, Numbered, Target, Transfer};
use crate::compiled::Core;
use crate::compiled::catalog::{Arrived, CallAt, ContextId, Exit, Link, LinkId, Site, Start};
use crate::compiled::context::{Coming, Context, Held, Place, Round, Slot, Trust};
use crate::compiled::emitter::Odds;
use crate::compiled::frames::{header, slot};
use crate::compiled::request::Service;
use crate::compiled::tally::Count;
use crate::timing::{ExitKind, size};

/// A branch without a list leaves operands where they are, until its target has this many translations.
const FEW_VERSIONS: u32 = 3;

/// Where control goes.
#[derive(Clone, Copy)]
enum Destination<'a> {
    Direct(&'a Ebb),
    /// An EBB's entry, and the address of its link.
    Indirect {
        address: Value,
        link: Value,
    },
}

/// Whether a predicated op acts.
#[derive(Clone, Copy)]
pub(super) enum Taken {
    Never,
    Always,
    If(Value),
}

impl<'a> Translator<'a> {
    pub(super) fn is_taken(&mut self, Guard { sense, predicate }: Guard<BeltPosition>) -> Translated<Taken> {
        let held = Some(self.held(predicate)?).filter(|held| held.shape.is_scalar()).ok_or(Unsupported)?;
        match held.place {
            Place::Constant(bits) if sense.holds(bits.into()) => return Ok(Taken::Always),
            Place::Nar(nar) if !nar.is_none() => return Err(Unsupported),
            Place::Constant(_) | Place::Nar(_) => return Ok(Taken::Never),
            Place::Plain(_) | Place::Tagged(_) => {}
        }
        let Data { bits, tag } = self.read(held);
        let holds =
            if sense == Sense::True { bits.truth(&mut self.out) } else { bits.falsehood(&mut self.out) };
        let Some(tag) = tag else { return Ok(Taken::If(holds)) };
        let faults = is_bad(&mut self.out, tag.nar);
        self.stop_if(faults, None);
        let is_value = self.out.is(tag.nar, IntCC::Equal, 0);
        Ok(Taken::If(self.out.ins().band(holds, is_value)))
    }

    /// Writes the side on which an op is taken, which does not come back.
    fn leave_by(
        &mut self,
        guard: Option<Guard<BeltPosition>>,
        side: impl FnOnce(&mut Self) -> Translated,
    ) -> Translated<Onward> {
        let is_taken = match guard.map_or(Ok(Taken::Always), |guard| self.is_taken(guard))? {
            Taken::Never => return Ok(Onward::Yes),
            Taken::Always => return side(self).map(|()| Onward::No),
            Taken::If(condition) => condition,
        };
        let kept = (self.path.clone(), self.checkpoint.clone(), self.ways_out.clone());
        let next = self.out.side(&[is_taken], Odds::Fair);
        if side(self).is_err() {
            self.stop(None);
        }
        (self.path, self.checkpoint, self.ways_out) = kept;
        self.out.open(next);
        Ok(Onward::Yes)
    }

    pub(super) fn transfer(&mut self, (origin, transfer): &Numbered<Transfer>) -> Translated<Onward> {
        self.leave_by(transfer.guard, |this| match &transfer.action {
            Action::Branch(target, list) => this.branch(*target, list.as_deref(), *origin),
            Action::Return(list) => this.return_to_caller(list, *origin),
            Action::Inner(..) | Action::Leave(..) | Action::Unwind { .. } | Action::Trap => Err(Unsupported),
        })
    }

    pub(super) fn call(&mut self, number: u32, (origin, call): &Numbered<Call>) -> Translated<Onward> {
        let onward =
            self.leave_by(call.guard.as_ref().map(|(guard, _)| *guard), |this| match call.callee {
                Callee::Code(target) => this.enter_callee(number, call, target, *origin),
                Callee::Host(_) => Err(Unsupported),
            })?;
        let place = Place::Nar(Nar::new(NarKind::None, *origin));
        self.drop_all(
            call.guard.iter().flat_map(|(_, shapes)| shapes).rev().map(|&shape| Held { shape, place }),
        );
        Ok(onward)
    }

    /// `None` if control has not been there yet. The stepper then has the run, and this is to be translated again.
    fn destination(&mut self, target: Target) -> Translated<Option<Destination<'a>>> {
        let held = match target {
            Target::Ebb(index) => {
                let ebb = self.code.visited(index);
                if ebb.is_none() {
                    self.stop(Some(NO_OP));
                }
                return Ok(ebb.map(Destination::Direct));
            }
            Target::Address(_) => return Err(Unsupported),
            Target::Belt(position) => Some(self.held(position)?).filter(|held| held.shape == Shape::POINTER),
        };
        let Data { bits, tag } = self.read(held.ok_or(Unsupported)?);
        tag.into_iter().for_each(|tag| self.stop_if(tag.nar, None));
        let (address, offset) = (bits.parts[0], self.out.plus(bits.parts[0], -(CODE as i64)));
        let is_outside =
            self.out.is(offset, IntCC::UnsignedGreaterThanOrEqual, self.catalog.entries.len() as u64);
        self.stop_if(is_outside, None);
        let (address, offset) = self.forward(address, offset);
        let number = self.entry_at(offset);
        let is_unknown = self.out.is(number, IntCC::Equal, 0);
        self.stop_if(is_unknown, None);
        let size = self.out.int(size_of::<Link>() as u64);
        let (offset, links) =
            (self.out.ins().imul(number, size), self.out.field(offset_of!(Core, port.links)));
        Ok(Some(Destination::Indirect { address, link: self.out.ins().iadd(links, offset) }))
    }

    /// The catalog's entry for an offset within the code.
    fn entry_at(&mut self, offset: Value) -> Value {
        let (offset, entries) =
            (self.out.shifted_left(offset, 2), self.out.field(offset_of!(Core, port.entries)));
        let entry = self.out.ins().iadd(entries, offset);
        self.out.part_word(4, entry, 0usize)
    }

    /// Where a transfer arrives, as an address and as an offset. That differs only for one into dead code.
    fn forward(&mut self, address: Value, offset: Value) -> (Value, Value) {
        let dead_bytes = self.code.image().heritage.dead_bytes as u64;
        if dead_bytes == 0 {
            return (address, offset);
        }
        let is_dead = self.out.is(offset, IntCC::UnsignedLessThan, dead_bytes);
        let forwarded = self.entry_at(offset);
        let offset = self.out.ins().select(is_dead, forwarded, offset);
        let is_lost = self.out.is(offset, IntCC::Equal, 0);
        self.stop_if(is_lost, None);
        (self.out.plus(offset, CODE as i64), offset)
    }

    fn predict_exit(&mut self, kind: ExitKind, destination: Destination) {
        match destination {
            Destination::Direct(ebb) => self.predict(kind, Some(ebb.address), None),
            Destination::Indirect { address, .. } => {
                self.out.set_field(offset_of!(Core, port.address), address);
                self.predict(kind, None, Some(address));
            }
        }
    }

    fn branch(&mut self, target: Target, list: Option<&[BeltPosition]>, origin: Origin) -> Translated {
        let Some(destination) = self.destination(target)? else { return Ok(()) };
        let mut context = self.path.context.clone();
        if let Some(list) = list {
            context.belt = self.list(list)?;
        }
        if let Destination::Direct(next) = destination
            && list.is_none()
            && self.can_chain(next)
        {
            self.chain(next);
            return Ok(());
        }
        let mut is_laid_out = list.is_some();
        let mut landing = 0;
        if let Destination::Direct(ebb) = destination {
            let versions = self.catalog.translated.get(&ebb.index).copied().unwrap_or(0);
            is_laid_out |= self.has_been_in(ebb) || versions >= FEW_VERSIONS;
            landing = self.unobserved_spills(ebb);
        }
        context.spills.drain(..landing);
        context.follows_stores = context.retires_next() && self.path.stores.may_be_any();
        if is_laid_out {
            self.check_layout(&mut context, origin)?;
        }
        let links = [self.new_link()?, self.new_link()?];

        self.land(landing);
        let goes_round = matches!(destination, Destination::Direct(ebb) if ebb.index == self.path.ebb.index);
        let expected = self.expected_round().filter(|_| goes_round);
        let is_steady =
            goes_round && self.path.round.as_ref().is_some_and(|round| round.instruction == self.path.number);
        if is_laid_out {
            self.lay_out(&mut context, self.frame);
        }
        if is_steady {
            self.path.tally[Count::RightPredictions] += 1;
        } else {
            self.predict_exit(ExitKind::Branch, destination);
        }
        self.settle_stations(0);
        let all = self.count(links[0]);
        if let Some(expected) = expected {
            let unsteady = self.out.block(Odds::Fair);
            if !is_steady {
                self.leave_unless_steady(&expected, unsteady);
            }
            let mut cells: Vec<_> = self.path.cells.iter().map(|cell| (cell.offset, cell.shape)).collect();
            cells.sort_unstable();
            let round = Some(Round { instruction: self.path.number, cells });
            self.go((all, links[1]), destination, &Context { round, ..context.clone() }, self.frame);
            if is_steady {
                return Ok(());
            }
            self.out.open(unsteady);
        }
        self.go((all, links[0]), destination, &context, self.frame);
        Ok(())
    }

    fn has_been_in(&self, ebb: &Ebb) -> bool {
        ebb.index == self.path.ebb.index || self.path.behind.contains(&ebb.index)
    }

    /// A branch with a list is likely to lead to a join, which each way in would then have a copy of.
    fn can_chain(&self, next: &Ebb) -> bool {
        let first = self.path.behind.first().copied().unwrap_or(self.path.ebb.index);
        !self.has_been_in(next)
            && !next.is_marked.get()
            && self.out.size() < LONGEST_CHAIN
            && self.budget.is_worth_chaining(first, next.index)
    }

    /// Branches to an EBB, and translates it too.
    fn chain(&mut self, next: &'a Ebb) {
        self.predict_exit(ExitKind::Branch, Destination::Direct(next));
        let path = &mut self.path;
        path.behind.push(path.ebb.index);
        (path.ebb, path.number, path.arrived, path.round) = (next, 0, Arrived::at(next), None);
        if self.instructions(None).is_err() {
            self.stop(None);
        }
    }

    fn enter_callee(&mut self, number: u32, call: &Call, target: Target, origin: Origin) -> Translated {
        let Some(destination) = self.destination(target)? else { return Ok(()) };
        let mut callee = Context::of_belt(self.list(&call.arguments)?);
        self.check_layout(&mut callee, origin)?;
        let last = self.out.field(offset_of!(Core, port.last_frame));
        let is_last = self.out.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, self.frame, last);
        self.stop_if(is_last, None);

        let waiting = &self.path.context;
        let flying = waiting.flights.iter().map(|flight| match flight.coming {
            Coming::Result(held) | Coming::Exfill(held) => size::operand(held.shape),
            Coming::Load(_) => size::STATION,
        });
        let operands: u64 = waiting.belt.iter().map(|held| size::operand(held.shape)).chain(flying).sum();
        let (moved, stations) = (size::LINK + operands + u64::from(waiting.pad), waiting.stations());
        let site = Site {
            call: CallAt { at: self.position(), call: number },
            context: self.catalog.context(waiting),
            return_point: call.return_point,
        };
        let back = Link {
            results: call.results as u64,
            moved,
            waiting: stations.into(),
            site: Some(site),
            ..Link::default()
        };
        let (back, link) = (self.catalog.add_link(back).ok_or(Unsupported)?, self.new_link()?);

        let (back, frame) = (
            self.out.int(self.catalog.link_address(back) as u64),
            self.out.plus(self.frame, self.layout.frame_bytes as i64),
        );
        self.out.store(self.frame, header::SITE, back);
        let serial = self.out.field(offset_of!(Core, port.serial));
        let serial = self.out.plus(serial, 1);
        self.out.set_field(offset_of!(Core, port.serial), serial);
        self.out.store(frame, header::SERIAL, serial);
        self.lay_out(&mut callee, frame);
        self.save(moved);
        self.predict_exit(ExitKind::Call, destination);
        self.settle_stations(stations);
        let all = self.count(link);
        self.go((all, link), destination, &callee, frame);
        Ok(())
    }

    fn return_to_caller(&mut self, list: &[BeltPosition], origin: Origin) -> Translated {
        let mut results = Context::of_belt(self.list(list)?);
        let caller = self.out.plus(self.frame, -(self.layout.frame_bytes as i64));
        let back = self.out.word(caller, header::SITE);
        let expected = self.out.word(back, offset_of!(Link, results));
        let differs = self.out.is(expected, IntCC::NotEqual, list.len() as u64);
        self.stop_if(differs, None);
        self.check_layout(&mut results, origin)?;
        let link = self.new_link()?;

        self.lay_out(&mut results, self.frame);
        let is_known = self.out.word(self.frame, header::IS_KNOWN);
        self.ask_if(&[is_known], Service::Leave);
        self.out.add_to_field(offset_of!(Core, port.pad_top), -i64::from(self.path.context.pad));
        let moved = self.out.word(back, offset_of!(Link, moved));
        self.restore(moved);
        let (spare, waiting) = (self.spare_stations(), self.out.word(back, offset_of!(Link, waiting)));
        let spare = self.out.ins().iadd(spare, waiting);
        self.out.set_field(offset_of!(Core, port.spare), spare);
        let has_lost = self.out.is(spare, IntCC::SignedGreaterThan, self.member.retire_stations.into());
        self.ask_if(&[has_lost], Service::Reissue);
        self.predict(ExitKind::Return, None, None);
        self.count(link);
        let results = self.catalog.context(&results);
        self.go_by_key(back, results, Exit::Return(results), caller);
        Ok(())
    }

    /// Starts a translation after a call, and gives how many calls are done.
    pub(super) fn come_back(
        &mut self,
        CallAt { at, call: number }: CallAt,
        results: ContextId,
    ) -> Translated<u32> {
        self.path.number = at.instruction;
        let (_, call) = &self.instruction().calls[number as usize];
        self.path.arrived = Arrived { arrival: call.return_point, lines: call.lines.clone() };
        let callee = self.out.plus(self.frame, self.layout.frame_bytes as i64);
        for &Held { shape, place } in &self.catalog.contexts[results].clone().belt {
            let result = match place {
                Place::Plain(from) | Place::Tagged(from) => {
                    let data = self.load_slot(callee, from, shape, matches!(place, Place::Tagged(_)));
                    self.define(data)?
                }
                Place::Constant(_) | Place::Nar(_) => Held { shape, place },
            };
            self.drop_all([result]);
        }
        self.fetch(&call.lines);
        self.path.tally[Count::Resumes] += u32::from(self.instruction().goes_on_after_calls());
        Ok(number + 1)
    }

    /// The tests for [`Self::lay_out`]. Unless `op` is wary no NaR crosses, so that few contexts differ by tags.
    fn check_layout(&mut self, context: &mut Context, op: Origin) -> Translated {
        context.operands_mut().for_each(|held| *held = self.expect_value(*held, op));
        if context.size() <= self.layout.slots { Ok(()) } else { Err(Unsupported) }
    }

    /// Moves all of a context to the first slots of `frame`, in the usual layout, and changes the context to say so.
    fn lay_out(&mut self, context: &mut Context, frame: Value) {
        let mut slots = (0..).map(Slot);
        let (mut operands, mut words) = (Vec::new(), Vec::new());
        for (held, slot) in context.operands_mut().zip(&mut slots) {
            // A None stays a constant, so that the first passes of a loop that is its own prologue get translations
            // of their own, and the steady state needs no tags.
            if matches!(held.place, Place::Nar(nar) if nar.is_none()) {
                continue;
            }
            if held.slot() != Some(slot) || frame != self.frame {
                operands.push((slot, self.read(*held)));
            }
            let is_tagged = matches!(held.place, Place::Tagged(_) | Place::Nar(_));
            held.place = if is_tagged { Place::Tagged(slot) } else { Place::Plain(slot) };
        }
        for (load, slot) in context.loads_mut().zip(slots) {
            if let Trust::Void(_) = load.trust {
                (load.slot, load.origin) = (slot, None);
                continue;
            }
            let wary = [(slot::TAG, types::I32), (slot::ASKED, types::I64)]
                .into_iter()
                .filter(|_| load.trust == Trust::Wary);
            let origin = load.origin.is_none().then_some((slot::ORIGIN, types::I32));
            let fields = [(slot::ADDRESS, types::I64), (slot::FOUND, types::I64)]
                .into_iter()
                .chain(wary)
                .chain(origin);
            for (field, ty) in fields.filter(|_| load.slot != slot) {
                words.push((
                    self.offset(slot, field),
                    self.out.load(ty, self.frame, self.offset(load.slot, field)),
                ));
            }
            if let Some(origin) = load.origin.take() {
                words.push((
                    self.offset(slot, slot::ORIGIN),
                    self.out.ins().iconst(types::I32, i64::from(origin.0)),
                ));
            }
            load.slot = slot;
        }
        operands.iter().for_each(|(slot, data)| self.store_slot(frame, *slot, data));
        words.into_iter().for_each(|(offset, value)| self.out.store(frame, offset, value));
    }

    /// The stations to spare, after the most that the path has held.
    fn spare_stations(&mut self) -> Value {
        let (spare, held) =
            (self.out.field(offset_of!(Core, port.spare)), self.out.int(self.path.stations.into()));
        if self.path.stations == 0 { spare } else { self.out.ins().smax(spare, held) }
    }

    /// `waiting` loads stay behind with a caller.
    fn settle_stations(&mut self, waiting: u32) {
        let (field, held) = (offset_of!(Core, port.spare), self.path.stations);
        if waiting > 0 {
            let spare = self.spare_stations();
            let spare = self.out.plus(spare, -i64::from(waiting));
            self.out.set_field(field, spare);
        } else if held > 0 {
            let spare = self.out.field(field);
            let evicts = self.out.is(spare, IntCC::SignedLessThan, held.into());
            let (next, held) = (self.out.side(&[evicts], Odds::Rare), self.out.int(held.into()));
            self.out.set_field(field, held);
            self.out.rejoin(next);
        }
    }

    fn new_link(&mut self) -> Translated<LinkId> {
        self.catalog.add_link(Link::default()).ok_or(Unsupported)
    }

    /// Counts the path, which is complete. Gives the address of all links.
    fn count(&mut self, link: LinkId) -> Value {
        self.settle_time();
        self.catalog.tallies.push((link, self.path.tally));
        let links = self.out.field(offset_of!(Core, port.links));
        self.out.add_to(links, offset(link) + offset_of!(Link, count), 1);
        links
    }

    fn go(
        &mut self,
        (links, link): (Value, LinkId),
        destination: Destination,
        context: &Context,
        frame: Value,
    ) {
        let context = self.catalog.context(context);
        match destination {
            Destination::Direct(ebb) => {
                let version = self.catalog.version(Start::Entry(ebb.index), context);
                if version == self.version && frame == self.frame {
                    return self.out.jump(self.head);
                }
                let code = self.out.word(links, offset(link) + offset_of!(Link, code));
                let is_missing = self.out.is(code, IntCC::Equal, 0);
                self.go_unless(is_missing, code, Exit::Direct(link, version), frame);
            }
            Destination::Indirect { link, .. } => {
                self.go_by_key(link, context, Exit::Indirect(context), frame)
            }
        }
    }

    /// Takes a link that other contexts may take too.
    fn go_by_key(&mut self, link: Value, context: ContextId, exit: Exit, frame: Value) {
        let key = self.out.word(link, offset_of!(Link, key));
        let is_missing = self.out.is(key, IntCC::NotEqual, context.key());
        let code = self.out.word(link, offset_of!(Link, code));
        self.go_unless(is_missing, code, exit, frame);
    }

    fn go_unless(&mut self, is_missing: Value, code: Value, exit: Exit, frame: Value) {
        let stop = self.stop_block(exit, frame);
        self.out.leave_if(is_missing, stop);
        let core = self.out.core();
        self.out.ins().return_call_indirect(self.next, code, &[core, frame]);
    }
}

fn offset(link: LinkId) -> usize {
    link.index() * size_of::<Link>()
}
