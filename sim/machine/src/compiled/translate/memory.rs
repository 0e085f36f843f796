//! Addresses, loads and stores. No guest address reaches the host's memory without a check against the port's ranges.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_host::{OpenRange, PAGE_BYTES};
use millsim_members::bundle::{Address, Base, BaseRegister, Guard};
use millsim_members::space::{SEGMENT_BITS, STACK_ALIGNMENT};
use millsim_members::{BeltPosition, Origin, Shape};

use super::values::{Contents, Data, Tag, is_bad, survivor};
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
    pub load: Load,
    address: Value,
    /// A sure load's address in the host, or a wary one's tag.
    beside: Option<Value>,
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
        let index = address.index.map(|(index, scale)| Ok((self.held(index)?, scale))).transpose()?;
        if index.is_some_and(|(index, _)| !index.shape.is_scalar()) {
            return Err(Unsupported);
        }
        let (mut sum, mut nar) = match address.base {
            Base::Belt(base) => {
                let base =
                    Some(self.held(base)?).filter(|base| base.shape == Shape::POINTER).ok_or(Unsupported)?;
                let Data { bits, tag } = self.read(base);
                (bits.parts[0], tag.map(|tag| tag.nar))
            }
            Base::Register(register) => (self.register(register), None),
        };
        if let Some((index, scale)) = index {
            let Data { bits, tag } = self.read(index);
            let scaled = self.out.shifted_left(bits.parts[0], scale as u32);
            sum = self.out.ins().iadd(sum, scaled);
            nar = survivor(&mut self.out, nar, tag.map(|tag| tag.nar));
        }
        let bits = Bits::new(Shape::POINTER, [self.out.plus(sum, address.offset.into())]);
        Ok(Data { bits, tag: nar.map(|nar| Tag { nar, lanes: None }) })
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

    /// Two conditions, of which one holds unless all the bytes are open from the range's field `start` on.
    fn is_outside(&mut self, range: Value, start: usize, address: Value, shape: Shape) -> [Value; 2] {
        let end = self.out.word(range, RANGES_AT + offset_of!(Range, end));
        let last = self.out.plus(end, -i64::from(shape.bytes()));
        let start = self.out.word(range, RANGES_AT + start);
        [
            self.out.ins().icmp(IntCC::UnsignedLessThan, address, start),
            self.out.ins().icmp(IntCC::UnsignedGreaterThan, address, last),
        ]
    }

    fn in_host(&mut self, range: Value, address: Value) -> Value {
        let distance = self.out.word(range, RANGES_AT + offset_of!(Range, bytes));
        self.out.ins().iadd(address, distance)
    }

    pub(super) fn check_load(
        &mut self,
        shape: Shape,
        address: &Address<BeltPosition>,
        origin: Origin,
    ) -> Translated<Issued> {
        let Data { bits, tag } = self.address(address)?;
        let (address, slot) = (bits.parts[0], self.new_slot()?);
        let load = |trust| Load { shape, slot, trust, origin: Some(origin) };
        if tag.is_some() || self.is_wary(origin) || self.stepper.host.has_denied(origin) {
            return Ok(Issued { load: load(Trust::Wary), address, beside: tag.map(|tag| tag.nar) });
        }
        let range = self.range_of(address);
        for condition in self.is_outside(range, READABLE, address, shape) {
            self.stop_if(condition, Some(origin));
        }
        let host = self.in_host(range, address);
        // `args` has to find it, and the slot is in no checkpoint yet.
        self.out.store(self.frame, self.offset(slot, slot::ADDRESS), address);
        Ok(Issued { load: load(Trust::Sure), address, beside: Some(host) })
    }

    pub(super) fn issue_load(&mut self, Issued { load, address, beside }: Issued) {
        let zero = self.out.int(0);
        self.out.store(self.frame, self.offset(load.slot, slot::READY), zero);
        self.path.tally[Count::DataHits] += 1;
        if let (Trust::Sure, Some(host)) = (load.trust, beside) {
            self.request(address, load.shape, &[], Service::Request(load));
            return self.cache(load.slot, Contents::Load(address, host));
        }
        let tag = beside.unwrap_or_else(|| Tag::constant(&mut self.out, Shape::POINTER, None).nar);
        let asked = self.out.int(all_lanes(load.shape));
        for (field, value) in [(slot::TAG, tag), (slot::ASKED, asked), (slot::ADDRESS, address)] {
            self.out.store(self.frame, self.offset(load.slot, field), value);
        }
        let range = self.range_of(address);
        let mut doubts = self.is_outside(range, READABLE, address, load.shape).to_vec();
        doubts.extend(beside);
        self.request(address, load.shape, &doubts, Service::RequestLanes(load));
    }

    pub(super) fn retire_load(&mut self, load: Load, result: Slot) {
        if let Some(Contents::Load(address, host)) = self.cached(load.slot) {
            return self.retire_open(load, address, host, result);
        }
        let address = self.out.word(self.frame, self.offset(load.slot, slot::ADDRESS));
        let range = self.range_of(address);
        let host = self.in_host(range, address);
        if load.trust == Trust::Sure {
            return self.retire_open(load, address, host, result);
        }
        let (denied, done) = (self.out.block(Odds::Rare), self.out.block(Odds::Fair));
        let asked = self.out.word(self.frame, self.offset(load.slot, slot::ASKED));
        let lacks_lanes = self.out.is(asked, IntCC::NotEqual, all_lanes(load.shape));
        for condition in
            [lacks_lanes].into_iter().chain(self.is_outside(range, READABLE, address, load.shape))
        {
            self.out.leave_if(condition, denied);
        }
        self.retire_open(load, address, host, result);
        self.uncache(result);
        self.out.jump(done);
        self.out.open(denied);
        self.ask(Service::RetireLanes(load, result));
        self.out.rejoin(done);
    }

    fn retire_open(&mut self, load: Load, address: Value, host: Value, result: Slot) {
        self.wait_for_data(load, address);
        let data = Data::from(Bits::load(&mut self.out, load.shape, host, 0));
        let data = if load.trust == Trust::Wary { self.tagged(data) } else { data };
        self.put(result, data);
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
    ) -> Translated<Store> {
        let held = self.held(value)?;
        let (Data { bits, tag }, value) = (self.address(address)?, self.read(held));
        let mut acts = guard.map(|guard| self.is_taken(guard)).transpose()?;
        // Whether a NaR faults depends on the rest, which the stepper can work out. A None only means nothing to do.
        let mut faults = Vec::new();
        for tag in tag.into_iter().chain(value.tag) {
            faults.push((is_bad(&mut self.out, tag.nar), acts));
            let stores_some = match tag.lanes {
                Some(lanes) => self.out.is(lanes, IntCC::NotEqual, all_lanes(held.shape)),
                None => self.out.is(tag.nar, IntCC::Equal, 0),
            };
            acts = Some(acts.map_or(stores_some, |acts| self.out.ins().band(acts, stores_some)));
        }
        let (address, range) = (bits.parts[0], self.range_of(bits.parts[0]));
        faults.extend(self.is_outside(range, WRITABLE, address, held.shape).map(|outside| (outside, acts)));
        for (fault, when) in faults {
            let fault = when.map_or(fault, |when| self.out.ins().band(fault, when));
            self.stop_if(fault, None);
        }
        Ok(Store { acts, address, range, held, value })
    }

    /// `number` counts the instruction's stores.
    pub(super) fn store(&mut self, Store { acts, address, range, held, value }: Store, number: usize) {
        let done = self.out.block(Odds::Fair);
        if let Some(acts) = acts {
            let skips = self.out.is(acts, IntCC::Equal, 0);
            self.out.leave_if(skips, done);
        }
        if let Some(Tag { nar, lanes: Some(_) }) = value.tag {
            let whole = self.out.side(&[nar], Odds::Fair);
            self.out.set_field(offset_of!(Core, port.address), address);
            self.ask(Service::Store(held));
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
