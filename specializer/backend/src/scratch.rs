//! A frame's scratchpad and extended scratchpad, cut into cells that hold one operand each.

use std::ops::Index;

use cranelift_entity::{EntityRef, entity_impl};
use millsim_members::{Op, Shape};
use millsim_module::Value;

use crate::graph::GraphOp;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(u32);
entity_impl!(Cell, "cell");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Scratchpad,
    Extended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    /// An `unwind` can arrive at any time and expects its value there, so no other value may use it.
    Exclusive,
}

#[derive(Clone, Copy, Debug)]
pub struct CellData {
    pub space: Space,
    pub offset: u32,
    pub bytes: u32,
    pub sharing: Sharing,
}

#[derive(Debug, Default)]
pub struct Scratch {
    cells: Vec<CellData>,
    scratchpad: Part,
    extended: Part,
}

/// The cells of one space, in order, and their bytes.
#[derive(Debug, Default)]
struct Part {
    cells: Vec<Cell>,
    bytes: u32,
}

impl Index<Cell> for Scratch {
    type Output = CellData;

    fn index(&self, cell: Cell) -> &CellData {
        &self.cells[cell.index()]
    }
}

impl Scratch {
    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// The bytes of the scratchpad that are in cells.
    pub fn used(&self) -> u32 {
        self.scratchpad.bytes
    }

    pub fn cells_in(&self, space: Space) -> &[Cell] {
        if space == Space::Scratchpad { &self.scratchpad.cells } else { &self.extended.cells }
    }

    /// A new cell: in the scratchpad if it fits below `limit`, and otherwise in the extended one.
    pub fn add(&mut self, bytes: u32, limit: u32, sharing: Sharing) -> Cell {
        let space = if self.used() + bytes <= limit { Space::Scratchpad } else { Space::Extended };
        let offset = self.part(space).bytes;
        self.push(CellData { space, offset, bytes, sharing })
    }

    /// Removes all but the first `count` cells.
    pub fn take_after(&mut self, count: usize) -> Vec<CellData> {
        let taken = self.cells.split_off(count);
        for data in &taken {
            let part = self.part(data.space);
            part.cells.pop();
            part.bytes -= data.bytes;
        }
        taken
    }

    /// Undoes [`Self::take_after`].
    pub fn put_back(&mut self, taken: Vec<CellData>) {
        taken.into_iter().for_each(|data| _ = self.push(data));
    }

    fn push(&mut self, data: CellData) -> Cell {
        let (cell, part) = (Cell::new(self.count()), self.part(data.space));
        part.cells.push(cell);
        part.bytes += data.bytes;
        self.cells.push(data);
        cell
    }

    fn part(&mut self, space: Space) -> &mut Part {
        if space == Space::Scratchpad { &mut self.scratchpad } else { &mut self.extended }
    }
}

impl CellData {
    pub fn spill(&self, value: Value) -> GraphOp {
        match self.space {
            Space::Scratchpad => Op::Spill { value, offset: self.offset },
            Space::Extended => Op::Exspill { value, offset: self.offset },
        }
    }

    pub fn fill(&self, shape: Shape) -> GraphOp {
        match self.space {
            Space::Scratchpad => Op::Fill { offset: self.offset, shape },
            Space::Extended => Op::Exfill { offset: self.offset, shape },
        }
    }
}
