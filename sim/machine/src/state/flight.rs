//! Results in flight and retire stations.

use millsim_host::Cause;
use millsim_members::bundle::Tag;
use millsim_members::{Nar, Operand, Origin, Shape};

use super::Stacks;
use crate::timing::Cycle;
use crate::view::{Coming, Due, InFlight};

/// A load that waits for its retire.
#[derive(Clone, Copy)]
pub struct Station {
    /// It means nothing if the address was a NaR.
    pub address: u64,
    pub nar: Option<Nar>,
    pub shape: Shape,
    pub origin: Origin,
    /// A bit for each lane that the caches were asked for, and when those bytes can be used.
    pub asked: u64,
    pub ready: Cycle,
}

/// A bit for each lane of `shape`.
#[inline]
pub fn all_lanes(shape: Shape) -> u64 {
    u64::MAX >> (u64::BITS - shape.lanes())
}

const IDLE: Station =
    Station { address: 0, nar: None, shape: Shape::POINTER, origin: Origin(0), asked: 0, ready: 0 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Result,
    /// Like a load, it holds a station.
    Exfill,
    Load,
}

/// Something in flight. It is filled in and read where it lies, so it has room for either kind of content.
#[derive(Clone)]
pub struct Pending {
    pub kind: Kind,
    pub operand: Operand,
    pub station: Station,
}

/// A place in the order of drops.
#[derive(Clone, Copy)]
struct Entry {
    /// The instruction that it drops in, as `FlightMark::now` counts, above its latency: lower drops sooner.
    rank: u64,
    pending: usize,
}

const LATENCY_BITS: u32 = u8::BITS;

#[derive(Clone)]
pub struct Flight {
    /// For each belt, what it has in flight; the next to drop comes last. The entries from `used` on name the
    /// free places in `pending`.
    entries: Vec<Entry>,
    used: usize,
    pending: Vec<Pending>,
    tagged: Vec<(Tag, Station)>,
    newest: FlightMark,
    /// How many of the waiting belts' loads, oldest first, have given up their stations to newer ones.
    evicted: u32,
    stations: u32,
}

/// One belt's part of a [`Flight`].
#[derive(Clone, Copy, Default)]
pub struct FlightMark {
    /// Counts the instructions that ran on this belt.
    now: u64,
    entries: u32,
    tagged: u32,
    loads: u32,
    /// The loads of all the belts that wait for this one.
    waiting_loads: u32,
}

impl Flight {
    pub fn new(stations: u32) -> Self {
        Self {
            entries: Vec::new(),
            used: 0,
            pending: Vec::new(),
            tagged: Vec::new(),
            newest: FlightMark::default(),
            evicted: 0,
            stations,
        }
    }

    #[inline(always)]
    pub fn next_instruction(&mut self) {
        self.newest.now += 1;
    }

    /// Gives the place to fill in. Of results that are due together, shorter latencies drop first, then those
    /// that were issued first. A valid member's latencies are from 1 to 255.
    #[inline(always)]
    pub fn issue(&mut self, latency: u32, kind: Kind) -> &mut Pending {
        self.insert(latency - 1, latency, kind)
    }

    /// For something that drops `wait` instructions after this one.
    #[inline(always)]
    pub fn insert(&mut self, wait: u32, latency: u32, kind: Kind) -> &mut Pending {
        let rank = (self.newest.now + u64::from(wait)) << LATENCY_BITS | u64::from(latency);
        if self.used == self.entries.len() {
            self.grow();
        }
        let own = &mut self.entries[self.newest.entries as usize..=self.used];
        self.used += 1;
        let mut place = own.len() - 1;
        let pending = own[place].pending;
        while place > 0 && own[place - 1].rank <= rank {
            own[place] = own[place - 1];
            place -= 1;
        }
        own[place] = Entry { rank, pending };
        let pending = &mut self.pending[pending];
        pending.kind = kind;
        pending
    }

    #[cold]
    fn grow(&mut self) {
        self.entries.push(Entry { rank: 0, pending: self.pending.len() });
        self.pending.push(Pending { kind: Kind::Result, operand: Operand::pointer(0), station: IDLE });
    }

    #[inline(always)]
    fn next_due(&self) -> Option<Entry> {
        if self.used == self.newest.entries as usize {
            return None;
        }
        Some(self.entries[self.used - 1]).filter(|next| next.rank >> LATENCY_BITS == self.newest.now)
    }

    /// Whether something that was issued in this instruction waits to drop at the end of its op phase.
    #[inline]
    pub fn has_immediate(&self) -> bool {
        self.next_due().is_some_and(|next| next.rank as u8 == 1)
    }

    /// The next that drops in this instruction. Its station, if it has one, is free again.
    #[inline(always)]
    pub fn take_due(&mut self) -> Option<&Pending> {
        let pending = &self.pending[self.next_due()?.pending];
        self.used -= 1;
        self.newest.loads -= u32::from(pending.kind != Kind::Result);
        Some(pending)
    }

    #[inline]
    pub fn hold_station(&mut self) -> Result<(), Cause> {
        if self.newest.loads == self.stations {
            return Err(Cause::new(format!(
                "issued a load with all {} retire stations in use",
                self.stations
            )));
        }
        self.newest.loads += 1;
        let wanted = self.newest.waiting_loads + self.newest.loads;
        self.evicted = self.evicted.max(wanted.saturating_sub(self.stations));
        Ok(())
    }

    #[inline]
    pub fn free_station(&mut self) {
        self.newest.loads -= 1;
    }

    fn find(&self, tag: Tag) -> Option<usize> {
        (self.newest.tagged as usize..self.tagged.len()).find(|&index| self.tagged[index].0 == tag)
    }

    /// Gives the station to fill in.
    pub fn wait_for_pickup(&mut self, tag: Tag) -> Result<&mut Station, Cause> {
        if self.find(tag).is_some() {
            return Err(Cause::new(format!("issued a load with a tag that is in use (tag {})", tag.0)));
        }
        Ok(&mut self.tagged.push_mut((tag, IDLE)).1)
    }

    /// `action` reads on into "a load", as "picked up" does.
    pub fn take_tagged(&mut self, tag: Tag, action: &str) -> Result<Station, Cause> {
        match self.find(tag) {
            Some(index) => Ok(self.tagged.remove(index).1),
            None => Err(Cause::new(format!("{action} a load that is not waiting (tag {})", tag.0))),
        }
    }

    /// Visits the newest belt's loads.
    pub fn for_each_load(&mut self, mut visit: impl FnMut(&mut Station)) {
        for entry in self.entries[self.newest.entries as usize..self.used].iter().rev() {
            if let Pending { kind: Kind::Load, station, .. } = &mut self.pending[entry.pending] {
                visit(station);
            }
        }
        self.tagged[self.newest.tagged as usize..].iter_mut().for_each(|(_, station)| visit(station));
    }

    /// The shape of each of the newest belt's results in flight, or `None` for a load.
    #[inline]
    pub fn shapes(&self) -> impl Iterator<Item = Option<Shape>> {
        let timed = self.entries[self.newest.entries as usize..self.used]
            .iter()
            .map(|entry| &self.pending[entry.pending]);
        let timed = timed.map(|pending| (pending.kind != Kind::Load).then(|| pending.operand.shape()));
        timed.chain(self.tagged[self.newest.tagged as usize..].iter().map(|_| None))
    }

    pub fn show(&mut self, stacks: &mut impl Stacks) -> Result<(), Cause> {
        stacks.visit(&mut self.entries)?;
        stacks.visit(&mut self.pending)?;
        stacks.visit(&mut self.tagged)
    }

    /// Makes all that is in flight wait.
    #[inline]
    pub fn open(&mut self) -> FlightMark {
        let fresh = FlightMark {
            now: 0,
            entries: self.used as u32,
            tagged: self.tagged.len() as u32,
            loads: 0,
            waiting_loads: self.newest.waiting_loads + self.newest.loads,
        };
        std::mem::replace(&mut self.newest, fresh)
    }

    /// Discards what the newest belt has in flight.
    #[inline]
    pub fn clear(&mut self) {
        self.used = self.newest.entries as usize;
        self.tagged.truncate(self.newest.tagged as usize);
        self.newest.loads = 0;
    }

    /// Goes back to the belt before the newest, and says whether any of its loads lost its station meanwhile.
    #[inline]
    pub fn close(&mut self, mark: FlightMark) -> bool {
        self.clear();
        self.newest = mark;
        let lost = self.evicted > mark.waiting_loads;
        self.evicted = self.evicted.min(mark.waiting_loads);
        lost
    }
}

/// For handing a run to the compiled engine, and taking it back.
#[cfg(feature = "jit")]
impl Flight {
    /// What the newest belt has in flight, in the order of drops, each with its wait and its latency. `None` if a
    /// tagged load waits.
    pub fn timed(&self) -> Option<impl Iterator<Item = (u8, u8, &Pending)>> {
        let entries = self.entries[self.newest.entries as usize..self.used].iter().rev();
        let wait = |entry: &Entry| ((entry.rank >> LATENCY_BITS) - self.newest.now) as u8;
        (self.tagged.len() == self.newest.tagged as usize)
            .then(|| entries.map(move |entry| (wait(entry), entry.rank as u8, &self.pending[entry.pending])))
    }

    /// How many stations the newest belt can hold before another waiting load loses its own.
    pub fn spare(&self) -> i64 {
        i64::from(self.stations + self.evicted) - i64::from(self.newest.waiting_loads)
    }

    pub fn set_spare(&mut self, spare: i64) {
        self.evicted = (spare + i64::from(self.newest.waiting_loads) - i64::from(self.stations)) as u32;
    }
}

/// For a debugger.
impl Flight {
    /// Names each of the newest belt's results for as long as it is in flight, in the order of drops.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.entries[self.newest.entries as usize..self.used].iter().rev().map(|entry| entry.pending)
    }

    /// What the newest belt has in flight, or a waiting one, which comes with the next belt unless that is the newest.
    pub fn contents(&self, waiting: Option<(FlightMark, Option<FlightMark>)>, now: Cycle) -> Vec<InFlight> {
        let all = FlightMark { entries: self.used as u32, tagged: self.tagged.len() as u32, ..self.newest };
        let (own, next) =
            waiting.map_or((self.newest, all), |(own, next)| (own, next.unwrap_or(self.newest)));
        let load = |station: &Station| Coming::Load {
            shape: station.shape,
            address: station.nar.map_or(Ok(station.address), Err),
            ready: Some(station.ready).filter(|&ready| ready > now),
        };
        let timed = self.entries[own.entries as usize..next.entries as usize].iter().rev().map(|entry| {
            let Pending { kind, operand, station } = &self.pending[entry.pending];
            let coming = match kind {
                Kind::Result => Coming::Result(operand.clone()),
                Kind::Exfill => Coming::Exfill(operand.clone()),
                Kind::Load => load(station),
            };
            InFlight { coming, due: Due::In(((entry.rank >> LATENCY_BITS) - own.now) as u32) }
        });
        let tagged = self.tagged[own.tagged as usize..next.tagged as usize].iter();
        timed
            .chain(tagged.map(|(tag, station)| InFlight { coming: load(station), due: Due::Pickup(*tag) }))
            .collect()
    }
}
