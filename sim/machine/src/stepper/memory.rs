//! Loads, stores, data frames and windows: the host gives the values, and the timing models the cycles.

use std::ops::Range;

use millsim_host::{Cause, Host, Reach};
use millsim_members::bundle::{Address, Base, Deferral};
use millsim_members::ops::{effective_address, offset_address};
use millsim_members::space::Turf;
use millsim_members::{BeltPosition, Nar, Operand, Shape};

use super::Stepper;
use crate::code::NO_OP;
use crate::state::{Kind, Station, all_lanes};
use crate::timing::{RegionKey, Timing};

/// A bit for each lane that is not a NaR.
fn value_lanes(operand: &Operand) -> u64 {
    operand.lanes().enumerate().fold(0, |lanes, (index, lane)| lanes | u64::from(lane.is_ok()) << index)
}

/// The bytes of each run of adjacent lanes, for an operand at `address`.
pub fn runs(address: u64, shape: Shape, mut lanes: u64) -> impl Iterator<Item = Range<u64>> {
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
pub fn request(station: &mut Station, host: &Host, timing: &mut Timing) {
    let Station { address, shape, nar: None, .. } = *station else { return };
    if host.open_bytes(address, shape.bytes()).is_some() {
        station.asked = all_lanes(shape);
        station.ready = timing.request(address..address + u64::from(shape.bytes()));
    } else {
        request_lanes(station, host, timing);
    }
}

#[inline(never)]
fn request_lanes(station: &mut Station, host: &Host, timing: &mut Timing) {
    let Station { address, shape, .. } = *station;
    (station.asked, _) = host.readable_lanes(shape, address);
    for bytes in runs(address, shape, station.asked) {
        station.ready = station.ready.max(timing.request(bytes));
    }
}

/// Gives memory as it is now, by the rights that hold now.
#[inline(always)]
pub(super) fn retire_load(station: &Station, host: &mut Host, timing: &mut Timing, result: &mut Operand) {
    let Station { address, shape, .. } = *station;
    if station.asked == all_lanes(shape)
        && let Some(bytes) = host.open_bytes(address, shape.bytes())
    {
        result.set_bytes(shape, bytes);
        timing.retire(address..address + u64::from(shape.bytes()), station.ready);
    } else {
        *result = retire_lanes(*station, host, timing);
    }
}

#[inline(never)]
fn retire_lanes(station: Station, host: &mut Host, timing: &mut Timing) -> Operand {
    let Station { address, shape, origin, .. } = station;
    match station.nar {
        Some(nar) => Operand::splat(shape, Err(nar)),
        None => {
            let lanes = admit_lanes(station, host, timing);
            host.read_lanes(shape, address, lanes, origin)
        }
    }
}

/// All of a retire but the reading, for a load that has an address. Gives the lanes that it may read.
pub fn admit_lanes(mut station: Station, host: &mut Host, timing: &mut Timing) -> u64 {
    let Station { address, shape, .. } = station;
    let (permitted, reach) = host.admit_load(shape, address, station.origin);
    let is_foreign = Turf::owning(address).is_some_and(|(turf, _)| turf != host.turf());
    match reach {
        Reach::Granted(region) => timing.protect(Some(RegionKey::Granted(region))),
        _ if is_foreign && permitted != all_lanes(shape) => timing.protect(None),
        _ => {}
    }
    if permitted & !station.asked != 0 {
        request(&mut station, host, timing);
    }
    // Late data stalls the core even if the right to it has gone.
    timing.retire(0..0, station.ready);
    runs(address, shape, permitted).for_each(|bytes| timing.retire(bytes, station.ready));
    permitted
}

impl Stepper {
    #[inline(always)]
    pub(super) fn address(&self, address: &Address<BeltPosition>) -> Result<Result<u64, Nar>, Cause> {
        let index = address.index.map(|(index, scale)| (self.belt.get(index), scale));
        let found = match address.base {
            Base::Belt(base) => effective_address(self.belt.get(base), index, address.offset)?,
            Base::Register(register) => {
                offset_address(Ok(self.registers[register as usize]), index, address.offset)?
            }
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
        let address = self.address(address)?;
        let (address, nar) = (address.unwrap_or(0), address.err());
        let fresh = Station { address, nar, shape, origin: self.op, asked: 0, ready: 0 };
        self.flight.hold_station()?;
        let station = match deferral {
            Deferral::Delay(delay) => &mut self.flight.issue(delay.into(), Kind::Load).station,
            Deferral::Tagged(tag) => self.flight.wait_for_pickup(tag)?,
        };
        *station = fresh;
        request(station, &self.host, &mut self.timing);
        Ok(())
    }

    /// A load that lost its station to a callee or a loop could not watch their stores, so it asks again.
    #[cold]
    pub(super) fn reissue_loads(&mut self) {
        self.flight.for_each_load(|station| request(station, &self.host, &mut self.timing));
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

    pub fn stackf(&mut self, bytes: u32) -> Result<(), Cause> {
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

    pub fn args(&mut self, bytes: u32) -> Result<(), Cause> {
        self.timing.release(self.host.window(&self.frame));
        self.timing.allocate(self.host.args(&mut self.frame, bytes)?);
        Ok(())
    }
}
