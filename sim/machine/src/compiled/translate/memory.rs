//! Addresses, loads and stores. No guest address reaches the host's memory without a check against the port's ranges.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use millsim_members::bundle::{Address, Base, BaseRegister, Guard};
use millsim_members::space::{SEGMENT_BITS, STACK_ALIGNMENT};
use millsim_members::{BeltPosition, Nar, Origin, Shape};

use super::control::Taken;
use super::timing::Stores;
use super::values::{Contents, Data, Tag, is_bad, known_nar, survivor};
use super::{Translated, Translator, Unsupported};
use crate::code::{Flow, Numbered};
use crate::compiled::Core;
use crate::compiled::context::{Held, Load, Slot, Trust};
use crate::compiled::emitter::Odds;
use crate::compiled::frames::{header, slot};
use crate::compiled::lower::Bits;
use crate::compiled::port::{RANGES, Range};
use crate::compiled::request::Service;
use crate::state::all_lanes;

/// A load that an instruction issues. Its address is in its slot.
pub(super) struct Issued {
    load: Load,
    address: Value,
    /// Of a wary load's address.
    tag: Option<Value>,
    delay: u8,
}

/// A store that will not fault for a NaR.
pub(super) struct Store {
    /// `None` if it always acts.
    acts: Option<Value>,
    address: Value,
    held: Held,
    value: Data,
}

const RANGES_AT: usize = offset_of!(Core, port.ranges);
const READABLE: usize = offset_of!(Range, readable);
const WRITABLE: usize = offset_of!(Range, writable);

impl Translator<'_> {
    /// A pointer, which has a tag if the base or the index has.
    pub(super) fn address(&mut self, address: &Address<BeltPosition>) -> Translated<Data> {
        self.known_nar_of(address)?;
        let (mut sum, mut nar) = match address.base {
            Base::Belt(base) => {
                let Data { bits, tag } = self.read(self.held(base)?);
                (bits.parts[0], tag.map(|tag| tag.nar))
            }
            Base::Register(register) => (self.register(register), None),
        };
        if let Some((index, scale)) = address.index {
            let Data { bits, tag } = self.read(self.held(index)?);
            let scaled = self.out.shifted_left(bits.parts[0], scale as u32);
            sum = self.out.ins().iadd(sum, scaled);
            nar = survivor(&mut self.out, nar, tag.map(|tag| tag.nar));
        }
        let bits = Bits::new(Shape::POINTER, [self.out.plus(sum, address.offset.into())]);
        Ok(Data { bits, tag: nar.map(|nar| Tag { nar, lanes: None }) })
    }

    /// The NaR that an address is, if that is known.
    pub(super) fn known_nar_of(&self, address: &Address<BeltPosition>) -> Translated<Option<Nar>> {
        let base = if let Base::Belt(base) = address.base { Some(self.held(base)?) } else { None };
        let index = address.index.map(|(index, _)| self.held(index)).transpose()?;
        if base.is_some_and(|base| base.shape != Shape::POINTER)
            || index.is_some_and(|index| !index.shape.is_scalar())
        {
            return Err(Unsupported);
        }
        Ok(known_nar(&base.into_iter().chain(index).collect::<Vec<_>>()))
    }

    fn register(&mut self, register: BaseRegister) -> Value {
        match register {
            BaseRegister::Dp => self.out.field(offset_of!(Core, port.dp)),
            BaseRegister::Fp => self.out.word(self.frame, header::FP),
            BaseRegister::Outp => self.out.word(self.frame, header::OUTP),
            BaseRegister::Inp => {
                self.out.word(self.frame, header::OUTP as isize - self.layout.frame_bytes as isize)
            }
        }
    }

    /// The address of the `Core`, moved on so that the first of the port's ranges seems to be the one for `address`.
    fn range_of(&mut self, address: Value) -> Value {
        let size = size_of::<Range>();
        let scaled = self.out.shifted_right(address, SEGMENT_BITS - size.ilog2());
        let (offset, core) = (self.out.masked(scaled, ((RANGES - 1) * size) as u64), self.out.core());
        self.out.ins().iadd(core, offset)
    }

    /// Goes to `block` unless all the bytes are open, from the range's field `start` on.
    fn leave_if_outside(&mut self, start: usize, address: Value, shape: Shape, block: Block) {
        let (range, last) = (self.range_of(address), self.out.plus(address, i64::from(shape.bytes()) - 1));
        self.out.leave_if_word(
            range,
            RANGES_AT + offset_of!(Range, end),
            IntCC::UnsignedLessThanOrEqual,
            last,
            block,
        );
        self.out.leave_if_word(range, RANGES_AT + start, IntCC::UnsignedGreaterThan, address, block);
    }

    /// For an address that is open.
    fn in_host(&mut self, address: Value) -> Value {
        let range = self.range_of(address);
        let distance = self.out.word(range, RANGES_AT + offset_of!(Range, to_host));
        self.out.ins().iadd(address, distance)
    }

    pub(super) fn check_load(
        &mut self,
        shape: Shape,
        address: &Address<BeltPosition>,
        delay: u8,
        origin: Origin,
    ) -> Translated<(Load, Option<Issued>)> {
        let slot = self.new_slot()?;
        let load = |trust| Load { shape, slot, trust, origin: Some(origin) };
        if let Some(nar) = self.known_nar_of(address)? {
            return Ok((load(Trust::Void(nar)), None));
        }
        let Data { bits, tag } = self.address(address)?;
        let is_wary = tag.is_some() || self.is_wary(origin) || self.stepper.host.has_denied(origin);
        let (load, address) = (load(if is_wary { Trust::Wary } else { Trust::Sure }), bits.parts[0]);
        self.out.store(self.frame, self.offset(slot, slot::ADDRESS), address);
        self.cache(slot, Contents::Load(address));
        Ok((load, Some(Issued { load, address, tag: tag.map(|tag| tag.nar), delay })))
    }

    /// The last tests of an op phase. If every load is a plain hit, they are done; otherwise control goes to `block`.
    pub(super) fn try_loads(&mut self, loads: &[&Issued], block: Block) {
        let uses = self.uses();
        for &&Issued { load, address, tag, .. } in loads {
            tag.into_iter().for_each(|tag| self.out.leave_if(tag, block));
            let host = self.hit_for_load(address, load.shape, uses, block);
            self.out.store(self.frame, self.offset(load.slot, slot::FOUND), host);
        }
    }

    /// Stops unless the sure loads are open. The addresses are read again, so as to keep no register for this.
    pub(super) fn check_loads(&mut self, loads: &[&Issued]) {
        for &&Issued { load, tag, .. } in loads {
            if load.trust == Trust::Sure {
                let (address, way_out) = (self.address_of(load), self.way_out(load.origin));
                self.leave_if_outside(READABLE, address, load.shape, way_out);
            } else {
                let nar = tag.unwrap_or_else(|| Tag::constant(&mut self.out, Shape::POINTER, None).nar);
                self.out.store(self.frame, self.offset(load.slot, slot::TAG), nar);
            }
        }
    }

    pub(super) fn ask_for_loads(&mut self, loads: &[&Issued]) {
        self.ask(Service::Request(loads.iter().map(|issued| (issued.load, issued.delay)).collect()));
    }

    fn address_of(&mut self, load: Load) -> Value {
        self.out.word(self.frame, self.offset(load.slot, slot::ADDRESS))
    }

    pub(super) fn retire_load(&mut self, load: Load, result: Slot) {
        let (late, arrived) = (self.out.block(Odds::Rare), self.out.block(Odds::Fair));
        let (host, found) =
            (self.out.parameter(arrived), self.out.word(self.frame, self.offset(load.slot, slot::FOUND)));
        let is_late = self.out.is(found, IntCC::SignedLessThan, 0);
        self.out.ins().brif(is_late, late, &[], arrived, &[found.into()]);

        self.out.open(late);
        let (address, detour) =
            (self.address_of(load), (load.trust == Trust::Wary).then(|| self.out.detour()));
        if let Some(detour) = detour {
            let (all, asked) = (self.out.int(all_lanes(load.shape)), self.offset(load.slot, slot::ASKED));
            self.out.leave_if_word(self.frame, asked, IntCC::NotEqual, all, detour.rare);
            self.leave_if_outside(READABLE, address, load.shape, detour.rare);
        }
        let ready = self.out.ins().bnot(found);
        self.wait_for_data(ready);
        let late_host = self.in_host(address);
        self.out.ins().jump(arrived, &[late_host.into()]);

        self.out.open(arrived);
        if self.may_meet_stores() {
            let address = match self.cached(load.slot) {
                Some(Contents::Load(address)) => address,
                _ => self.address_of(load),
            };
            self.wait_for_stores(load, address);
        }
        let data = Data::from(Bits::load(&mut self.out, load.shape, host, 0));
        let data = if detour.is_some() { self.tagged(data) } else { data };
        self.put(result, data);
        if let Some(detour) = detour {
            self.uncache(result);
            self.ask_on(detour, Service::RetireLanes(load, result));
        }
    }

    /// Stops unless each `stackf` and `args` of the instruction has room, and takes no bytes from a load.
    pub(super) fn check_frame_changes(&mut self, ops: &[Numbered<Flow>]) -> Translated {
        let sizes = |wanted: fn(&Flow) -> Option<u32>| {
            ops.iter().filter_map(|(_, op)| wanted(op)).collect::<Vec<_>>()
        };
        let frames = sizes(|op| if let Flow::Stackf(bytes) = *op { Some(bytes) } else { None });
        let windows = sizes(|op| if let Flow::Args(bytes) = *op { Some(bytes) } else { None });
        if frames.len() > 1 || windows.len() > 1 {
            return Err(Unsupported);
        }
        let rooms = [offset_of!(Core, port.stack_room), offset_of!(Core, port.window_room)];
        for (&bytes, room) in [&frames, &windows]
            .into_iter()
            .zip(rooms)
            .filter_map(|(sizes, room)| Some((sizes.first()?, room)))
        {
            let room = self.out.field(room);
            let lacks_room = self.out.is(room, IntCC::UnsignedLessThan, bytes.into());
            self.stop_if(lacks_room, None);
        }
        let zeroed =
            frames.iter().chain(&windows).map(|&bytes| u64::from(bytes) + u64::from(STACK_ALIGNMENT)).sum();
        self.check_time_to_zero(zeroed);
        if !frames.is_empty() {
            let has_frame = self.register(BaseRegister::Fp);
            self.stop_if(has_frame, None);
        }
        let loads = self
            .path
            .context
            .loads()
            .filter(|load| !matches!(load.trust, Trust::Void(_)) && !windows.is_empty());
        for load in loads.collect::<Vec<_>>() {
            let (window, address) = (
                self.register(BaseRegister::Outp),
                self.out.word(self.frame, self.offset(load.slot, slot::ADDRESS)),
            );
            let last = self.out.plus(address, i64::from(load.shape.bytes()) - 1);
            let distance = self.out.ins().isub(last, window);
            let is_above = self.out.is(distance, IntCC::UnsignedLessThan, 1 << (SEGMENT_BITS - 1));
            let has_window = self.out.is(window, IntCC::NotEqual, 0);
            let is_inside = self.out.ins().band(is_above, has_window);
            self.stop_if(is_inside, None);
        }
        Ok(())
    }

    pub(super) fn check_store(
        &mut self,
        guard: Option<Guard<BeltPosition>>,
        address: &Address<BeltPosition>,
        value: BeltPosition,
    ) -> Translated<Option<Store>> {
        let held = self.held(value)?;
        let nothing_to_do = self.known_nar_of(address)?.or(known_nar(&[held])).is_some_and(Nar::is_none);
        let mut acts = match guard.map(|guard| self.is_taken(guard)).transpose()? {
            Some(Taken::Never) => return Ok(None),
            _ if nothing_to_do => return Ok(None),
            Some(Taken::If(condition)) => Some(condition),
            Some(Taken::Always) | None => None,
        };
        let (Data { bits, tag }, value) = (self.address(address)?, self.read(held));
        let (address, way_out) = (bits.parts[0], self.way_out(None));
        // Whether a NaR faults depends on the rest, which the stepper can work out. A None only means nothing to do.
        for tag in tag.into_iter().chain(value.tag) {
            let is_bad = is_bad(&mut self.out, tag.nar);
            let faults = acts.map_or(is_bad, |acts| self.out.ins().band(is_bad, acts));
            self.out.leave_if(faults, way_out);
            let stores_some = match tag.lanes {
                Some(lanes) => self.out.is(lanes, IntCC::NotEqual, all_lanes(held.shape)),
                None => self.out.is(tag.nar, IntCC::Equal, 0),
            };
            acts = Some(acts.map_or(stores_some, |acts| self.out.ins().band(acts, stores_some)));
        }
        Ok(Some(Store { acts, address, held, value }))
    }

    /// The last tests of a writer phase, and then its stores. The first store is its own test.
    pub(super) fn do_stores(&mut self, stores: Vec<Store>) {
        for store in stores.iter().skip(1) {
            self.check_writable(store);
        }
        for (number, store) in stores.iter().enumerate() {
            let done = self.out.block(Odds::Fair);
            if let Some(acts) = store.acts {
                let skips = self.out.is(acts, IntCC::Equal, 0);
                self.out.leave_if(skips, done);
            }
            self.store(store, number, done);
            self.out.open(done);
            if let Stores::Known(known) = &mut self.path.stores {
                known.push((store.address, store.held.shape.bytes()));
            }
        }
    }

    fn check_writable(&mut self, &Store { acts, address, held, .. }: &Store) {
        let way_out = self.way_out(None);
        let Some(acts) = acts else { return self.leave_if_outside(WRITABLE, address, held.shape, way_out) };
        let detour = self.out.detour();
        self.leave_if_outside(WRITABLE, address, held.shape, detour.rare);
        let done = self.out.take(detour);
        self.out.leave_if(acts, way_out);
        self.out.rejoin(done);
    }

    /// A store that acts. `number` counts the instruction's stores.
    fn store(&mut self, &Store { address, held, ref value, .. }: &Store, number: usize, done: Block) {
        let shape = held.shape;
        let prepare_service = |this: &mut Self| {
            if number == 0 {
                let way_out = this.way_out(None);
                this.leave_if_outside(WRITABLE, address, shape, way_out);
            }
            this.out.set_field(offset_of!(Core, port.address), address);
        };
        if let (Some(Tag { nar, lanes: Some(_) }), Some(slot)) = (value.tag, held.slot()) {
            let whole = self.out.side(&[nar], Odds::Fair);
            prepare_service(self);
            self.ask(Service::StoreLanes(shape, slot));
            self.out.jump(done);
            self.out.open(whole);
        }
        let is_recorded_here = number < self.recorded_stores();
        let stored = if is_recorded_here { self.out.block(Odds::Fair) } else { done };
        if is_recorded_here {
            let missed = self.out.block(Odds::Rare);
            let host = self.hit_for_store(address, shape, missed);
            value.bits.store(&mut self.out, host, 0);
            self.out.jump(stored);
            self.out.open(missed);
        }
        prepare_service(self);
        let host = self.in_host(address);
        value.bits.store(&mut self.out, host, 0);
        self.ask(if is_recorded_here {
            Service::StoreInCache(shape.bytes())
        } else {
            Service::TimeStore(shape.bytes())
        });
        self.out.jump(stored);
        if is_recorded_here {
            self.out.open(stored);
            self.record_store(address, shape, number);
            self.out.jump(done);
        }
    }
}
