//! Addresses, loads and stores. No guest address reaches the host's memory without a check against the port's ranges.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use millsim_host::{OpenRange, PAGE_BYTES};
use millsim_members::bundle::{Address, Base, BaseRegister, Guard};
use millsim_members::space::{SEGMENT_BITS, STACK_ALIGNMENT};
use millsim_members::{BeltPosition, Nar, Origin, Shape};

use super::control::Taken;
use super::values::{Contents, Data, Tag, is_bad, known_nar, survivor};
use super::{Translated, Translator, Unsupported};
use crate::code::{Flow, Numbered};
use crate::compiled::Core;
use crate::compiled::context::{Held, Load, Slot, Trust};
use crate::compiled::emitter::Odds;
use crate::compiled::frames::{header, slot};
use crate::compiled::lower::Bits;
use crate::compiled::port::{RANGES, Range};
use crate::compiled::services::Service;
use crate::compiled::tally::Count;
use crate::state::all_lanes;

/// A load that has passed its tests.
pub(super) struct Issued {
    load: Load,
    address: Value,
    range: Value,
    /// Of a wary load's address.
    tag: Option<Value>,
    delay: u8,
}

/// A store that has passed its tests.
pub(super) struct Store {
    /// `None` if it always acts.
    acts: Option<Value>,
    address: Value,
    range: Value,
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
    fn leave_if_outside(&mut self, range: Value, start: usize, address: Value, shape: Shape, block: Block) {
        let last = self.out.plus(address, i64::from(shape.bytes()) - 1);
        self.out.leave_if_word(
            range,
            RANGES_AT + offset_of!(Range, end),
            IntCC::UnsignedLessThanOrEqual,
            last,
            block,
        );
        self.out.leave_if_word(range, RANGES_AT + start, IntCC::UnsignedGreaterThan, address, block);
    }

    fn in_host(&mut self, range: Value, address: Value) -> Value {
        let distance = self.out.word(range, RANGES_AT + offset_of!(Range, bytes));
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
        let (address, range) = (bits.parts[0], self.range_of(bits.parts[0]));
        let is_wary = tag.is_some() || self.is_wary(origin) || self.stepper.host.has_denied(origin);
        if !is_wary {
            let way_out = self.way_out(Some(origin));
            self.leave_if_outside(range, READABLE, address, shape, way_out);
        }
        // `args` has to find it, and the slot is in no checkpoint yet.
        self.out.store(self.frame, self.offset(slot, slot::ADDRESS), address);
        let load = load(if is_wary { Trust::Wary } else { Trust::Sure });
        Ok((load, Some(Issued { load, address, range, tag: tag.map(|tag| tag.nar), delay })))
    }

    pub(super) fn issue_load(&mut self, Issued { load, address, range, tag, delay }: Issued) {
        let zero = self.out.int(0);
        self.out.store(self.frame, self.offset(load.slot, slot::READY), zero);
        self.path.tally[Count::DataHits] += 1;
        self.cache(load.slot, Contents::Load(address, range));
        if load.trust == Trust::Sure {
            return self.request(address, load.shape, Service::Request(load, delay));
        }
        let nar = tag.unwrap_or_else(|| Tag::constant(&mut self.out, Shape::POINTER, None).nar);
        let (asked, detour) = (self.out.int(all_lanes(load.shape)), self.out.detour());
        self.out.store(self.frame, self.offset(load.slot, slot::TAG), nar);
        self.out.store(self.frame, self.offset(load.slot, slot::ASKED), asked);
        tag.into_iter().for_each(|tag| self.out.leave_if(tag, detour.rare));
        self.leave_if_outside(range, READABLE, address, load.shape, detour.rare);
        self.request(address, load.shape, Service::Request(load, delay));
        self.ask_on(detour, Service::RequestLanes(load));
    }

    pub(super) fn retire_load(&mut self, load: Load, result: Slot) {
        let (address, range) = match self.cached(load.slot) {
            Some(Contents::Load(address, range)) => (address, range),
            _ => {
                let address = self.out.word(self.frame, self.offset(load.slot, slot::ADDRESS));
                (address, self.range_of(address))
            }
        };
        let detour = (load.trust == Trust::Wary).then(|| self.out.detour());
        if let Some(detour) = detour {
            let (all, asked) = (self.out.int(all_lanes(load.shape)), self.offset(load.slot, slot::ASKED));
            self.out.leave_if_word(self.frame, asked, IntCC::NotEqual, all, detour.rare);
            self.leave_if_outside(range, READABLE, address, load.shape, detour.rare);
        }
        self.wait_for_data(load, address);
        let host = self.in_host(range, address);
        let data = Data::from(Bits::load(&mut self.out, load.shape, host, 0));
        let data = if detour.is_some() { self.tagged(data) } else { data };
        self.put(result, data);
        if let Some(detour) = detour {
            self.uncache(result);
            self.ask_on(detour, Service::RetireLanes(load, result));
        }
    }

    /// Stops unless each `stackf` and `args` of the instruction has room, and takes no bytes from a sure load.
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
        let sure = self.path.context.loads().filter(|load| load.trust == Trust::Sure && !windows.is_empty());
        for load in sure.collect::<Vec<_>>() {
            let (window, address) = (
                self.register(BaseRegister::Outp),
                self.out.word(self.frame, self.offset(load.slot, slot::ADDRESS)),
            );
            let last = self.out.plus(address, i64::from(load.shape.bytes()) - 1);
            let distance = self.out.ins().isub(last, window);
            let is_above = self.out.is(distance, IntCC::UnsignedLessThan, 1 << (SEGMENT_BITS - 1));
            let has_window = self.out.is(window, IntCC::NotEqual, 0);
            let is_inside = self.out.ins().band(is_above, has_window);
            self.stop_if(is_inside, load.origin);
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
        let (address, range) = (bits.parts[0], self.range_of(bits.parts[0]));
        let (way_out, checked) = (self.way_out(None), self.out.block(Odds::Fair));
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
        let outside = if acts.is_some() { self.out.block(Odds::Rare) } else { way_out };
        self.leave_if_outside(range, WRITABLE, address, held.shape, outside);
        if let Some(acts) = acts {
            self.out.jump(checked);
            self.out.open(outside);
            self.out.leave_if(acts, way_out);
            self.out.rejoin(checked);
        }
        Ok(Some(Store { acts, address, range, held, value }))
    }

    /// `number` counts the instruction's stores.
    pub(super) fn store(&mut self, Store { acts, address, range, held, value }: Store, number: usize) {
        let done = self.out.block(Odds::Fair);
        if let Some(acts) = acts {
            let skips = self.out.is(acts, IntCC::Equal, 0);
            self.out.leave_if(skips, done);
        }
        if let (Some(Tag { nar, lanes: Some(_) }), Some(slot)) = (value.tag, held.slot()) {
            let whole = self.out.side(&[nar], Odds::Fair);
            self.out.set_field(offset_of!(Core, port.address), address);
            self.ask(Service::StoreLanes(held.shape, slot));
            self.out.jump(done);
            self.out.open(whole);
        }
        let host = self.in_host(range, address);
        value.bits.store(&mut self.out, host, 0);
        let (pages, page) = (
            self.out.word(range, RANGES_AT + offset_of!(Range, pages)),
            self.out.shifted_right(address, PAGE_BYTES.ilog2()),
        );
        let (state, dirty) =
            (self.out.ins().iadd(pages, page), self.out.ins().iconst(types::I8, i64::from(OpenRange::DIRTY)));
        self.out.store(state, 0usize, dirty);
        self.time_store(address, held.shape, number);
        self.out.rejoin(done);
    }
}
