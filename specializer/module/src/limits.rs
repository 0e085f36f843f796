//! How large a module can be.
//!
//! Each limit is several times what SQLite, or Rust with its standard library, comes to, and is low enough that a
//! reader gets there within 2 GB. The readers count as they go. The verifier counts too, so that no module is
//! written that could not be read.

use std::fmt;

use millsim_members::data::STORED_LIMIT;

use crate::{Data, Definition, Module};

millsim_members::named_enum! {
    /// What is counted, over all of a module.
    pub enum Part {
        Symbol = "symbols",
        Block = "blocks",
        Op = "ops",
        Value = "values",
        Edge = "edges",
        Address = "addresses in data",
        /// Of a datum, up to the last that is not known to be zero.
        Byte = "initialized data",
    }
}

impl Part {
    pub const fn limit(self) -> u64 {
        match self {
            Self::Symbol => 500_000,
            Self::Block => 1_000_000,
            Self::Op => 3_000_000,
            Self::Value => 6_000_000,
            Self::Edge | Self::Address => 4_000_000,
            Self::Byte => STORED_LIMIT,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub struct TooLarge(pub Part);

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (part, limit) = (self.0, self.0.limit());
        match part {
            Part::Byte => {
                write!(f, "a module can have at most {} MiB of {part}; read more from a file", limit >> 20)
            }
            _ => write!(f, "a module can have at most {limit} {part}; make the program smaller"),
        }
    }
}

/// How many there have been of each part.
#[derive(Default)]
pub(crate) struct Tally([u64; Part::ALL.len()]);

impl Tally {
    #[inline]
    pub fn add(&mut self, part: Part, count: usize) -> Result<(), TooLarge> {
        let total = &mut self.0[part as usize];
        *total += count as u64;
        if *total <= part.limit() { Ok(()) } else { Err(TooLarge(part)) }
    }
}

pub fn check(module: &Module) -> Result<(), TooLarge> {
    let mut tally = Tally::default();
    tally.add(Part::Symbol, module.symbols.len())?;
    for entry in module.symbols.values() {
        match &entry.definition {
            Definition::Function(function) => {
                let (mut ops, mut edges) = (0, 0);
                for block in function.blocks.values() {
                    ops += block.insts.len();
                    block.terminator.each_edge(|_| edges += 1);
                }
                tally.add(Part::Block, function.blocks.len())?;
                tally.add(Part::Op, ops)?;
                tally.add(Part::Value, function.values.len())?;
                tally.add(Part::Edge, edges)?;
            }
            Definition::Data(data) => {
                tally.add(Part::Address, data.relocations.len())?;
                tally.add(Part::Byte, initialized_bytes(data))?;
            }
            Definition::Undefined | Definition::Alias { .. } => {}
        }
    }
    Ok(())
}

fn initialized_bytes(data: &Data) -> usize {
    let ends =
        data.relocations.iter().map(|it| (it.offset as usize).saturating_add(it.width.bytes() as usize));
    ends.fold(data.bytes.len(), usize::max)
}
