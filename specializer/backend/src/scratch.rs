//! A frame's scratchpad and extended scratchpad, cut into cells that hold one operand each.

use cranelift_entity::{PrimaryMap, entity_impl};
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

#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub cells: PrimaryMap<Cell, CellData>,
    /// The bytes of the scratchpad that are in cells.
    pub used: u32,
    extended: u32,
}

impl Scratch {
    /// A new cell: in the scratchpad if it fits below `limit`, and otherwise in the extended one.
    pub fn add(&mut self, bytes: u32, limit: u32, sharing: Sharing) -> Cell {
        let (space, end) = match self.used + bytes <= limit {
            true => (Space::Scratchpad, &mut self.used),
            false => (Space::Extended, &mut self.extended),
        };
        *end += bytes;
        self.cells.push(CellData { space, offset: *end - bytes, bytes, sharing })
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
