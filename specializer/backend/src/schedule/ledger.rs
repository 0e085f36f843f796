//! Where each value is, and who still wants it, within one trace.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_module::Value;
use smallvec::SmallVec;

use super::trace::NodeId;
use crate::graph::Graph;
use crate::scratch::Cell;
use crate::timing::{Flight, Time};

/// The machine as an EBB finds it.
#[derive(Clone, Debug)]
pub struct Arrival {
    /// Oldest first. `None` is an operand of no interest.
    pub belt: Vec<Option<Value>>,
    pub flights: Vec<Flight>,
    pub held: Vec<Held>,
}

/// A value in a cell, and the first instruction that can fill it.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub cell: Cell,
    pub value: Value,
    pub ready: Time,
}

#[derive(Clone, Debug, Default)]
pub struct Track {
    /// How many times nodes that are not yet placed read it or need it to outlive them.
    pub uses: u32,
    /// The nodes that read it, in program order. Those before `next_reader` are placed.
    pub readers: SmallVec<[NodeId; 4]>,
    pub next_reader: usize,
    pub producer: Option<NodeId>,
    /// When it drops, if it was in flight on arrival.
    pub due: Option<Time>,
    /// A cell that holds it.
    pub cell: Option<Cell>,
    /// How many cells do.
    copies: u32,
    constant: bool,
    is_touched: bool,
}

pub struct Ledger {
    tracks: SecondaryMap<Value, Track>,
    /// So that starting a trace costs as much as the last one used, and not the size of the function.
    touched: Vec<Value>,
    contents: SecondaryMap<Cell, Option<Held>>,
    /// The cells that a spill may be on its way to.
    landing: Vec<Cell>,
}

/// What [`Ledger::write`] replaced.
pub struct Overwritten {
    written: Held,
    content: Option<Held>,
    cell_of_value: Option<Cell>,
}

impl Ledger {
    pub fn new(graph: &Graph) -> Self {
        let mut tracks: SecondaryMap<Value, Track> = graph.value_table();
        graph.values.iter().for_each(|(value, info)| tracks[value].constant = info.constant.is_some());
        Self { tracks, touched: Vec::new(), contents: SecondaryMap::new(), landing: Vec::new() }
    }

    /// Forgets the last trace.
    pub fn open(&mut self, arrival: &Arrival) {
        for value in self.touched.drain(..) {
            let track = &mut self.tracks[value];
            *track = Track { constant: track.constant, ..Track::default() };
        }
        self.landing.clear();
        self.contents.clear();
        self.contents.resize(arrival.held.iter().map(|held| held.cell.index() + 1).max().unwrap_or(0));
        for &held in &arrival.held {
            self.write(held);
        }
        for flight in &arrival.flights {
            self.edit(flight.value).due = Some(flight.due);
        }
    }

    pub fn track(&self, value: Value) -> &Track {
        &self.tracks[value]
    }

    #[inline]
    pub fn edit(&mut self, value: Value) -> &mut Track {
        let track = &mut self.tracks[value];
        if !std::mem::replace(&mut track.is_touched, true) {
            self.touched.push(value);
        }
        track
    }

    pub fn claim(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.edit(value).uses += 1);
    }

    pub fn release(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.tracks[value].uses -= 1);
    }

    pub fn is_live(&self, value: Value) -> bool {
        self.tracks[value].uses > 0
    }

    /// Whether the value is live and would be lost if it fell off the belt.
    #[inline]
    pub fn is_fragile(&self, value: Value) -> bool {
        let track = &self.tracks[value];
        track.uses > 0 && track.cell.is_none() && !track.constant
    }

    pub fn content(&self, cell: Cell) -> Option<Held> {
        self.contents[cell]
    }

    /// The live value in a cell, if there is one.
    pub fn occupant(&self, cell: Cell) -> Option<Value> {
        self.contents[cell].map(|held| held.value).filter(|&value| self.is_live(value))
    }

    pub fn held(&self) -> impl Iterator<Item = Held> + '_ {
        self.contents.values().flatten().copied().filter(|held| self.is_live(held.value))
    }

    /// Whether a live value is in a cell that cannot be filled yet. `now` never goes back within a trace.
    pub fn awaits_spill(&mut self, now: Time) -> bool {
        self.landing.retain(|&cell| self.contents[cell].is_some_and(|held| held.ready > now));
        self.landing.iter().any(|&cell| self.occupant(cell).is_some())
    }

    #[inline]
    pub fn write(&mut self, held: Held) -> Overwritten {
        let content = self.contents[held.cell].replace(held);
        self.landing.extend((held.ready > 0).then_some(held.cell));
        self.edit(held.value).copies += 1;
        if let Some(Held { value, .. }) = content {
            self.tracks[value].copies -= 1;
            if self.tracks[value].cell == Some(held.cell) {
                let has_other = self.is_live(value) && self.tracks[value].copies > 0;
                let other = has_other.then(|| self.held().find(|other| other.value == value)).flatten();
                self.tracks[value].cell = other.map(|other| other.cell);
            }
        }
        let track = self.edit(held.value);
        let cell_of_value = track.cell;
        track.cell = track.cell.or(Some(held.cell));
        Overwritten { written: held, content, cell_of_value }
    }

    pub fn undo(&mut self, overwritten: Overwritten) {
        let Overwritten { written, content, cell_of_value } = overwritten;
        self.tracks[written.value].cell = cell_of_value;
        self.tracks[written.value].copies -= 1;
        self.contents[written.cell] = content;
        if let Some(Held { value, cell, .. }) = content {
            self.tracks[value].cell = self.tracks[value].cell.or(Some(cell));
            self.tracks[value].copies += 1;
        }
    }
}
