//! Addresses as a base and an index with their constant parts taken out, and whether two can overlap.

use cranelift_entity::SecondaryMap;
use millsim_members::bundle::{Address, Base};
use millsim_members::{Op, Width};
use millsim_module::Value;
use millsim_module::cfg::Cfg;

use crate::graph::{Graph, Inst};

/// For each `d` that is another plus a constant, the first of such a chain and the distance from it.
pub struct Offsets(SecondaryMap<Value, Option<(Value, i64)>>);

/// The bytes that a load or a store touches.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub base: Base<Value>,
    pub index: Option<(Value, Width)>,
    start: i64,
    bytes: i64,
}

/// The value that an inst adds a constant to, and the constant.
pub fn step(inst: &Inst) -> Option<(Value, i64)> {
    inst.forms().find_map(|op| match *op {
        Op::Lea(Address { base: Base::Belt(base), index: None, offset }) => Some((base, offset.into())),
        _ => None,
    })
}

impl Offsets {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut offsets = Self(graph.value_table());
        for &inst in cfg.order.iter().flat_map(|&block| &graph.blocks[block].insts) {
            if let Some((from, distance)) = step(&graph.insts[inst]) {
                let (root, before) = offsets.split(from);
                offsets.0[graph.insts[inst].results[0]] = Some((root, before.wrapping_add(distance)));
            }
        }
        offsets
    }

    pub fn split(&self, value: Value) -> (Value, i64) {
        self.0[value].unwrap_or((value, 0))
    }

    pub fn span(&self, graph: &Graph, inst: &Inst) -> Option<Span> {
        let (address, shape) = match inst.op {
            Op::Load { address, shape, .. } => (address, shape),
            Op::Store { address, value, .. } => (address, graph.values[value].shape),
            _ => return None,
        };
        let mut start = i64::from(address.offset);
        let mut root = |value: Value, scale: Width| {
            let (root, distance) = self.split(value);
            start = start.wrapping_add(distance.wrapping_shl(scale as u32));
            root
        };
        let base =
            if let Base::Belt(base) = address.base { Base::Belt(root(base, Width::B)) } else { address.base };
        let index = address.index.map(|(index, scale)| (root(index, scale), scale));
        Some(Span { base, index, start, bytes: shape.bytes().into() })
    }

    /// Whether a load and a write cannot overlap. `drift` gives how much greater a base or an index is for
    /// the load than for the write, if that is known.
    pub fn are_apart(
        &self,
        graph: &Graph,
        load: &Inst,
        write: &Inst,
        drift: impl Fn(Value) -> Option<i64>,
    ) -> bool {
        let by_distance = || {
            let (read, written) = (self.span(graph, load)?, self.span(graph, write)?);
            ((read.base, read.index) == (written.base, written.index)).then_some(())?;
            let base = if let Base::Belt(base) = read.base { drift(base)? } else { 0 };
            let index = read
                .index
                .map_or(Some(0), |(index, scale)| Some(drift(index)?.wrapping_shl(scale as u32)))?;
            let gap = read.start.wrapping_add(base).wrapping_add(index).wrapping_sub(written.start);
            Some(gap >= written.bytes || gap <= -read.bytes)
        };
        load.footprint
            .zip(write.footprint)
            .is_some_and(|(read, written)| read.is_apart_from(&written) || by_distance() == Some(true))
    }
}
