//! What the scratchpad and the extended scratchpad hold, now and once pending spills land.

use std::fmt;
use std::ops::Range;

use millsim_members::Shape;
use millsim_module::Value;

use super::error::{Proof, require};
use super::facts::{Fact, Facts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Space {
    Scratchpad,
    Extended,
}

/// The bytes of one spilled operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Extent {
    pub space: Space,
    pub offset: u32,
    pub shape: Shape,
}

impl Extent {
    fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.shape.bytes())
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.space == other.space && u64::from(self.offset.max(other.offset)) < self.end().min(other.end())
    }

    /// The part of a list, sorted by extent, outside which nothing overlaps this one.
    pub fn neighbours<T>(self, sorted: &[T], extent: impl Fn(&T) -> Self) -> Range<usize> {
        let below = |offset: u64| {
            sorted.partition_point(|item| {
                (extent(item).space, extent(item).offset.into()) < (self.space, offset)
            })
        };
        below(self.offset.saturating_sub(Shape::MAX_BYTES).into())..below(self.end())
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extended = if self.space == Space::Extended { "extended " } else { "" };
        write!(f, "the {} at {extended}scratchpad offset {}", self.shape, self.offset)
    }
}

const FOREVER: u32 = u32::MAX;

/// What a fill of `extent` finds in the instructions `during`. Times say when a spill lands and when a later
/// one replaces it, so ways that spilled at different times meet by intersecting them.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Cell {
    extent: Extent,
    during: Range<u32>,
    facts: Facts,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    /// Sorted by extent, then by time.
    cells: Vec<Cell>,
    /// The instruction that is running, counted from the start of the EBB.
    now: u32,
    /// The least that `scratchf` has given on any path.
    size: u32,
    /// Whether `scratchf` has run on some path.
    allotted: bool,
}

impl Scratch {
    pub fn allot(&mut self, bytes: u32) -> Proof {
        require!(!self.allotted, "the frame may have its scratchpad already");
        (self.size, self.allotted) = (bytes, true);
        Ok(())
    }

    fn within(&self, extent: Extent) -> Proof {
        let fits = extent.space == Space::Extended || extent.end() <= self.size.into();
        require!(fits, "{extent} is past the {} bytes that `scratchf` has given by now", self.size);
        Ok(())
    }

    /// Fills see the operand from `latency` instructions on.
    pub fn spill(&mut self, extent: Extent, facts: Facts, latency: u32) -> Proof {
        self.within(extent)?;
        let (now, lands) = (self.now, self.now + latency);
        let near = extent.neighbours(&self.cells, |cell| cell.extent);
        let replaced = |cell: &mut Cell| {
            if cell.extent.overlaps(extent) {
                cell.during.end = cell.during.end.min(lands);
            }
            cell.during.end <= cell.during.start.max(now)
        };
        self.cells.extract_if(near, replaced).for_each(drop);
        let place = self.cells.partition_point(|cell| cell.extent <= extent);
        self.cells.insert(place, Cell { extent, during: lands..FOREVER, facts });
        Ok(())
    }

    /// What a fill finds, which must be `wanted`.
    pub fn fill(&self, extent: Extent, wanted: Fact) -> Proof<Facts> {
        self.within(extent)?;
        let cells = cells_of(&self.cells, extent);
        let found = cells.iter().find(|cell| cell.during.contains(&self.now));
        let found = found.map(|cell| cell.facts.clone()).unwrap_or_default();
        if found.has(wanted) {
            return Ok(found);
        }
        let hint = match self.cells.iter().rfind(|cell| cell.facts.has(wanted) && cell.during.end > self.now)
        {
            Some(cell) if cell.extent != extent => format!("; it is {}", cell.extent),
            Some(cell) => format!("; the fill is {} instruction(s) early", cell.during.start - self.now),
            None => String::new(),
        };
        Err(format!("{extent} holds {found}, but {wanted} is wanted{hint}"))
    }

    pub fn next_instruction(&mut self) {
        self.now += 1;
    }

    /// Counts time from the next instruction, which starts another EBB.
    pub fn leave_ebb(&mut self) {
        let next = std::mem::take(&mut self.now) + 1;
        let from_next = |time: u32| if time == FOREVER { time } else { time.saturating_sub(next) };
        for cell in &mut self.cells {
            cell.during = from_next(cell.during.start)..from_next(cell.during.end);
        }
        self.forget_empty_cells();
    }

    /// Keeps only what no pending spill replaces, and `survives` allows.
    pub fn keep_lasting(&mut self, survives: impl Fn(Extent, Value) -> bool) {
        for Cell { extent, during, facts } in &mut self.cells {
            facts.retain(|fact| during.end == FOREVER && fact.ahead == 0 && survives(*extent, fact.value));
        }
    }

    pub fn facts(&self) -> impl Iterator<Item = &Facts> {
        self.cells.iter().map(|cell| &cell.facts)
    }

    pub fn facts_mut(&mut self) -> impl Iterator<Item = &mut Facts> {
        self.cells.iter_mut().map(|cell| &mut cell.facts)
    }

    pub fn forget_empty_cells(&mut self) {
        self.cells.retain(|cell| !cell.during.is_empty() && !cell.facts.is_empty());
    }

    pub fn meet(&mut self, other: &Self) -> bool {
        let mut cells = Vec::with_capacity(self.cells.len());
        for ours in &self.cells {
            for theirs in cells_of(&other.cells, ours.extent) {
                let during =
                    ours.during.start.max(theirs.during.start)..ours.during.end.min(theirs.during.end);
                let mut facts = ours.facts.clone();
                facts.meet(&theirs.facts);
                if !during.is_empty() && !facts.is_empty() {
                    cells.push(Cell { extent: ours.extent, during, facts });
                }
            }
        }
        let (size, allotted) = (self.size.min(other.size), self.allotted || other.allotted);
        let changed = (&cells, size, allotted) != (&self.cells, self.size, self.allotted);
        *self = Self { cells, now: 0, size, allotted };
        changed
    }

    pub fn holding(&self, fact: Fact) -> Option<Extent> {
        self.cells.iter().rfind(|cell| cell.facts.has(fact)).map(|cell| cell.extent)
    }
}

fn cells_of(cells: &[Cell], extent: Extent) -> &[Cell] {
    let cells = &cells[cells.partition_point(|cell| cell.extent < extent)..];
    &cells[..cells.iter().take_while(|cell| cell.extent == extent).count()]
}
