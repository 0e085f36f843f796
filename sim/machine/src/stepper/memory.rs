//! Loads, stores, data frames and windows: the host gives the values, and the timing models the cycles.

use std::ops::Range;

use millsim_host::{Cause, Host, Reach};
use millsim_members::bundle::{Address, Base, Deferral};
use millsim_members::ops::effective_address;
use millsim_members::space::Turf;
use millsim_members::{BeltPosition, Nar, Operand, Shape};

use super::Stepper;
use crate::code::NO_OP;
use crate::state::{Pending, Station};
use crate::timing::{RegionKey, Timing};

/// A bit for each lane of `shape`.
#[inline]
fn all_lanes(shape: Shape) -> u64 {
    u64::MAX >> (u64::BITS - shape.lanes())
}

/// A bit for each lane that is not a NaR.
fn value_lanes(operand: &Operand) -> u64 {
    operand.lanes().enumerate().fold(0, |lanes, (index, lane)| lanes | u64::from(lane.is_ok()) << index)
}

/// The bytes of each run of adjacent lanes, for an operand at `address`.
fn runs(address: u64, shape: Shape, mut lanes: u64) -> impl Iterator<Item = Range<u64>> {
    let at = move |lane: u32| address.wrapping_add((lane * shape.width().bytes()).into());
    std::iter::from_fn(move || {
        let first = (lanes != 0).then(|| lanes.trailing_zeros())?;
        let end = first + (lanes >> first).trailing_ones();
        lanes &= u64::MAX.unbounded_shl(end);
        Some(at(first)..at(end))
    })
}

/// Asks the caches for the lanes that the turf may read now. The others touch no cache.
#[inline(always)]
fn request(station: &mut Station, host: &Host, timing: &mut Timing) {
    let (Ok(address), shape) = (station.address, station.shape) else { return };
    if host.may_read(address, shape.bytes()) {
        station.asked = all_lanes(shape);
        station.ready = timing.request(address..address + u64::from(shape.bytes()));
    } else if !shape.is_scalar() {
        request_lanes(station, address, host, timing);
    }
}

#[cold]
fn request_lanes(station: &mut Station, address: u64, host: &Host, timing: &mut Timing) {
    let size = station.shape.width().bytes();
    let is_readable = |lane: &u32| host.may_read(address.wrapping_add((lane * size).into()), size);
    station.asked = (0..station.shape.lanes()).filter(is_readable).fold(0, |lanes, lane| lanes | 1 << lane);
    for bytes in runs(address, station.shape, station.asked) {
        station.ready = station.ready.max(timing.request(bytes));
    }
}

impl Stepper {
    #[inline(always)]
    pub(super) fn address(&self, address: &Address<BeltPosition>) -> Result<Result<u64, Nar>, Cause> {
        let index = address.index.map(|(index, scale)| (self.belt.get(index), scale));
        let found = match address.base {
            Base::Belt(base) => effective_address(self.belt.get(base), index, address.offset)?,
            Base::Register(register) => effective_address(
                &Operand::pointer(self.registers[register as usize]),
                index,
                address.offset,
            )?,
        };
        Ok(found.map_err(|nar| if nar.origin() == NO_OP { Nar::new(nar.kind(), self.op) } else { nar }))
    }

    #[inline(always)]
    pub(super) fn issue_load(
        &mut self,
        shape: Shape,
        address: &Address<BeltPosition>,
        deferral: Deferral,
    ) -> Result<(), Cause> {
        let mut station =
            Station { address: self.address(address)?, shape, origin: self.op, asked: 0, ready: 0 };
        self.flight.hold_station()?;
        request(&mut station, &self.host, &mut self.timing);
        match deferral {
            Deferral::Delay(delay) => self.flight.issue(delay.into(), Pending::Load(station)),
            Deferral::Tagged(tag) => self.flight.wait_for_pickup(tag, station)?,
        }
        Ok(())
    }

    /// A load that lost its station to a callee or a loop could not watch their stores, so it asks again.
    #[cold]
    pub(super) fn reissue_loads(&mut self) {
        for station in self.flight.stations_mut() {
            request(station, &self.host, &mut self.timing);
        }
    }

    /// Drops memory as it is now, by the rights that hold now.
    #[inline(always)]
    pub(super) fn retire_load(&mut self, station: &Station) {
        self.flight.free_station();
        let address = match station.address {
            Ok(address) => address,
            Err(nar) => return self.belt.drop(Operand::splat(station.shape, Err(nar))),
        };
        let (operand, reach) = self.host.load(station.shape, address, station.origin);
        if reach == Reach::WellKnown && operand.nar().is_none() && station.asked == all_lanes(station.shape) {
            self.timing.retire(address..address + u64::from(station.shape.bytes()), station.ready);
        } else {
            self.wait_for_lanes(*station, address, value_lanes(&operand), reach);
        }
        self.belt.drop(operand);
    }

    #[inline(never)]
    fn wait_for_lanes(&mut self, mut station: Station, address: u64, permitted: u64, reach: Reach) {
        let is_foreign = Turf::owning(address).is_some_and(|(turf, _)| turf != self.host.turf());
        match reach {
            Reach::Granted(region) => self.timing.protect(Some(RegionKey::Granted(region))),
            _ if is_foreign && permitted != all_lanes(station.shape) => self.timing.protect(None),
            _ => {}
        }
        if permitted & !station.asked != 0 {
            request(&mut station, &self.host, &mut self.timing);
        }
        // Late data stalls the core even if the right to it has gone.
        self.timing.retire(0..0, station.ready);
        for bytes in runs(address, station.shape, permitted) {
            self.timing.retire(bytes, station.ready);
        }
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        address: &Address<BeltPosition>,
        value: BeltPosition,
    ) -> Result<(), Cause> {
        let value = self.belt.get(value);
        let address = match self.address(address)? {
            Ok(address) => address,
            Err(nar) if nar.is_none() || value.lanes().all(|lane| lane.is_err_and(Nar::is_none)) => {
                return Ok(());
            }
            Err(nar) => return Err(Cause::nar("stored through", nar)),
        };
        if let Reach::Granted(region) = self.host.store(address, value)? {
            self.timing.protect(Some(RegionKey::Granted(region)));
        }
        if value.nar().is_none() {
            self.timing.store(address..address + u64::from(value.shape().bytes()));
        } else {
            runs(address, value.shape(), value_lanes(value)).for_each(|bytes| self.timing.store(bytes));
        }
        Ok(())
    }

    pub(super) fn stackf(&mut self, bytes: u32) -> Result<(), Cause> {
        let old_end = self.host.sp();
        let made = self.host.stackf(&mut self.frame, bytes)?;
        self.timing.release(made.start..old_end);
        self.timing.allocate(made);
        Ok(())
    }

    /// Gives the address of the new bytes.
    pub(super) fn alloca(&mut self, bytes: BeltPosition) -> Result<Operand, Cause> {
        let [bytes] = self.words([bytes], "sized an `alloca` by")?;
        let made = self.host.alloca(bytes)?;
        self.timing.allocate(made.clone());
        Ok(Operand::pointer(made.start))
    }

    pub(super) fn dealloca(&mut self, top: BeltPosition) -> Result<(), Cause> {
        let [top] = self.words([top], "cut the data frame back to")?;
        self.timing.release(self.host.dealloca(&self.frame, top)?);
        Ok(())
    }

    pub(super) fn args(&mut self, bytes: u32) -> Result<(), Cause> {
        self.timing.release(self.host.window(&self.frame));
        self.timing.allocate(self.host.args(&mut self.frame, bytes)?);
        Ok(())
    }
}
