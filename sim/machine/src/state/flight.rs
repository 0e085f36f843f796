//! Results in flight and retire stations.

use millsim_host::Cause;
use millsim_members::bundle::Tag;
use millsim_members::{Nar, Operand, Origin, Shape};

use crate::timing::Cycle;

/// A load that waits for its retire.
#[derive(Clone, Copy)]
pub struct Station {
    pub address: Result<u64, Nar>,
    pub shape: Shape,
    pub origin: Origin,
    /// A bit for each lane that the caches were asked for, and when those bytes can be used.
    pub asked: u64,
    pub ready: Cycle,
}

#[derive(Clone)]
pub enum Pending {
    Result(Operand),
    /// Like a load, it holds a station.
    Exfill(Operand),
    Load(Station),
}

#[derive(Clone)]
struct Entry {
    /// The instruction that it drops in, as `Flight::now` counts.
    due: u64,
    latency: u32,
    pending: Pending,
}

#[derive(Clone)]
pub struct Flight {
    /// For each belt, what it has in flight; the next to drop comes last.
    entries: Vec<Entry>,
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
        Self { entries: Vec::new(), tagged: Vec::new(), newest: FlightMark::default(), evicted: 0, stations }
    }

    #[inline(always)]
    pub fn next_instruction(&mut self) {
        self.newest.now += 1;
    }

    /// Of results that are due together, shorter latencies drop first, then those that were issued first.
    #[inline(always)]
    pub fn issue(&mut self, latency: u32, pending: Pending) {
        let due = self.newest.now + u64::from(latency.max(1)) - 1;
        let mut place = self.entries.len();
        while place > self.newest.entries as usize
            && (self.entries[place - 1].due, self.entries[place - 1].latency) <= (due, latency)
        {
            place -= 1;
        }
        self.entries.insert(place, Entry { due, latency, pending });
    }

    /// The latency of what drops next, if anything more drops in this instruction.
    #[inline(always)]
    pub fn due_latency(&self) -> Option<u32> {
        let next = self.entries.last().filter(|_| self.entries.len() > self.newest.entries as usize)?;
        (next.due == self.newest.now).then_some(next.latency)
    }

    /// The next that drops in this instruction.
    #[inline(always)]
    pub fn take_due(&mut self) -> Option<Pending> {
        self.due_latency()?;
        self.entries.pop().map(|entry| entry.pending)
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

    pub fn wait_for_pickup(&mut self, tag: Tag, station: Station) -> Result<(), Cause> {
        if self.find(tag).is_some() {
            return Err(Cause::new(format!(
                "issued a load with the tag {}, which a waiting load has",
                tag.0
            )));
        }
        self.tagged.push((tag, station));
        Ok(())
    }

    /// `action` reads on into "the tag", as "picked up" does.
    pub fn take_tagged(&mut self, tag: Tag, action: &str) -> Result<Station, Cause> {
        match self.find(tag) {
            Some(index) => Ok(self.tagged.remove(index).1),
            None => Err(Cause::new(format!("{action} the tag {}, which no waiting load has", tag.0))),
        }
    }

    /// The newest belt's loads.
    pub fn stations_mut(&mut self) -> impl Iterator<Item = &mut Station> {
        let entries = self.entries[self.newest.entries as usize..].iter_mut().rev();
        let timed = entries.filter_map(|entry| match &mut entry.pending {
            Pending::Load(station) => Some(station),
            Pending::Result(_) | Pending::Exfill(_) => None,
        });
        timed.chain(self.tagged[self.newest.tagged as usize..].iter_mut().map(|(_, station)| station))
    }

    /// The shape of each of the newest belt's results in flight, or `None` for a load.
    #[inline]
    pub fn shapes(&self) -> impl Iterator<Item = Option<Shape>> {
        let timed = self.entries[self.newest.entries as usize..].iter().map(|entry| match &entry.pending {
            Pending::Result(operand) | Pending::Exfill(operand) => Some(operand.shape()),
            Pending::Load(_) => None,
        });
        timed.chain(self.tagged[self.newest.tagged as usize..].iter().map(|_| None))
    }

    /// Makes all that is in flight wait.
    #[inline]
    pub fn open(&mut self) -> FlightMark {
        let fresh = FlightMark {
            now: 0,
            entries: self.entries.len() as u32,
            tagged: self.tagged.len() as u32,
            loads: 0,
            waiting_loads: self.newest.waiting_loads + self.newest.loads,
        };
        std::mem::replace(&mut self.newest, fresh)
    }

    /// Discards what the newest belt has in flight.
    #[inline]
    pub fn clear(&mut self) {
        self.entries.truncate(self.newest.entries as usize);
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
