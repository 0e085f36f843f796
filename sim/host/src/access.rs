//! Loads and stores of operands.

use millsim_members::bundle::Rights;
use millsim_members::space::{CODE, CONSTANTS, PORTALS, SEGMENT_BITS};
use millsim_members::{Nar, NarKind, Operand, Origin, Shape};

use crate::{Cause, Host, Reach};

impl Host {
    /// An operand's bytes, in the common case: they lie in a well-known region, and finding that needs no search.
    #[inline(always)]
    pub fn open_bytes(&self, address: u64, bytes: u32) -> Option<&[u8]> {
        self.memory.open_for_reading(address, bytes)
    }

    /// A lane that the turf may not read is a NaR that remembers `origin`.
    #[inline]
    pub fn load(&mut self, shape: Shape, address: u64, origin: Origin) -> (Operand, Reach) {
        match self.memory.open_for_reading(address, shape.bytes()) {
            Some(bytes) => (Operand::from_bytes(shape, bytes), Reach::WellKnown),
            None => self.load_by_lane(shape, address, origin),
        }
    }

    #[inline(never)]
    fn load_by_lane(&mut self, shape: Shape, address: u64, origin: Origin) -> (Operand, Reach) {
        let (lanes, reach) = self.admit_load(shape, address, origin);
        (self.read_lanes(shape, address, lanes, origin), reach)
    }

    /// A bit for each lane that the turf may read, and what lets it.
    pub fn readable_lanes(&self, shape: Shape, address: u64) -> (u64, Reach) {
        let size = u64::from(shape.width().bytes());
        if !self.protection.has_regions_or_loans() {
            let lanes = self.memory.open_lanes(address, size, shape.lanes());
            return (lanes, if lanes == 0 { Reach::Nothing } else { Reach::WellKnown });
        }
        (0..shape.lanes().into()).fold((0, Reach::Nothing), |(lanes, all), index: u64| {
            let at = address.wrapping_add(index * size);
            let reach = self.reach(at, size, Rights::Read).filter(|_| self.memory.peek(at, size).is_some());
            reach.map_or((lanes, all), |reach| (lanes | 1 << index, all.max(reach)))
        })
    }

    /// [`Self::readable_lanes`] for a load that retires. The first address that it is denied is kept for a story.
    pub fn admit_load(&mut self, shape: Shape, address: u64, origin: Origin) -> (u64, Reach) {
        let (lanes, reach) = self.readable_lanes(shape, address);
        if lanes.trailing_ones() < shape.lanes() {
            let first_bad = address.wrapping_add((lanes.trailing_ones() * shape.width().bytes()).into());
            self.bad_addresses.insert(origin, first_bad);
        }
        (lanes, reach)
    }

    /// The lanes that were admitted, and in the others a NaR.
    pub fn read_lanes(&self, shape: Shape, address: u64, lanes: u64, origin: Origin) -> Operand {
        let size = u64::from(shape.width().bytes());
        Operand::from_lanes(shape, |index| {
            let bytes = self.memory.peek(address.wrapping_add(u64::from(index) * size), size);
            let bytes =
                bytes.filter(|_| lanes >> index & 1 == 1).ok_or(Nar::new(NarKind::BadAddress, origin))?;
            Ok(Operand::from_bytes(shape.element(), bytes).bits())
        })
    }

    /// Skips None lanes. If another lane is a NaR or may not be written, nothing is.
    #[inline]
    pub fn store(&mut self, address: u64, value: &Operand) -> Result<Reach, Cause> {
        if value.nar().is_none()
            && let Some(bytes) = self.memory.open_for_writing(address, value.shape().bytes())
        {
            value.write_bytes(bytes);
            return Ok(Reach::WellKnown);
        }
        self.store_by_lane(address, value)
    }

    #[inline(never)]
    fn store_by_lane(&mut self, address: u64, value: &Operand) -> Result<Reach, Cause> {
        if let Some(nar) = value.lanes().filter_map(Result::err).find(|nar| !nar.is_none()) {
            return Err(Cause::nar("stored", nar));
        }
        let size = u64::from(value.shape().width().bytes());
        let lanes = || {
            let lanes = (0..).zip(value.lanes());
            lanes.filter_map(|(index, lane)| Some((address.wrapping_add(index * size), lane.ok()?)))
        };
        let mut reach = Reach::Nothing;
        for (at, _) in lanes() {
            let Some(lane_reach) = self.reach(at, size, Rights::Write) else {
                return Err(Cause::new(format!(
                    "stored to {}",
                    self.describe_denied(at, size, Rights::Write)
                )));
            };
            reach = reach.max(lane_reach);
        }
        for (at, bits) in lanes() {
            self.memory.write(at, &bits.to_le_bytes()[..size as usize]);
        }
        Ok(reach)
    }

    /// Names the first byte of a range that the turf has no right to, and says what lies there.
    pub(crate) fn describe_denied(&self, start: u64, bytes: u64, rights: Rights) -> String {
        let address = start.wrapping_add(self.permitted_bytes(start, bytes, rights));
        let reason = match self.memory.owner(address) {
            _ if self.reach(address, 1, Rights::Read).is_some() => "which is read-only".to_owned(),
            _ if self.protection.is_lent(address) => "in a window that is lent across a portal".to_owned(),
            Some((turf, segment)) if turf != self.turf() => format!("in the {segment} of turf {}", turf.0),
            _ if self.memory.peek(address, 1).is_some() => "which the turf has no right to".to_owned(),
            Some((_, segment)) => format!("past the end of the {segment}"),
            None if address < CONSTANTS => "a null or nearly null pointer".to_owned(),
            None if (CODE..1 << SEGMENT_BITS).contains(&address) => "where only code lies".to_owned(),
            None if (PORTALS..CODE).contains(&address) => "where only portals lie".to_owned(),
            None => "where nothing lies".to_owned(),
        };
        format!("a bad address ({address:#x}, {reason})")
    }
}
