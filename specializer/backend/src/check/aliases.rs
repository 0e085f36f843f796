//! Which writes cannot change what a load finds.

use cranelift_entity::SecondaryMap;
use millsim_members::bundle::{Address, Base, BaseRegister};
use millsim_members::{Op, Shape, Width};
use millsim_module::Value;
use millsim_module::cfg::Cfg;

use super::facts::Names;
use super::history::{History, Version};
use crate::graph::{Effect, Graph, InstId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Value(Value),
    Register(BaseRegister, Version),
}

/// An operand as something plus a constant. Like an address, it wraps at 64 bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub origin: Origin,
    pub constant: i64,
}

/// The bytes of a load or a store.
#[derive(Clone, Copy, Debug)]
struct Access {
    base: Origin,
    index: Option<(Origin, Width)>,
    offset: i64,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Aliases {
    sums: SecondaryMap<Value, Option<Sum>>,
    accesses: SecondaryMap<InstId, Option<Access>>,
}

impl Aliases {
    pub fn new(graph: &Graph, cfg: &Cfg, names: &Names, frame: &History, window: &History) -> Self {
        let mut aliases = Self::default();
        for &id in cfg.order.iter().flat_map(|&block| &graph.blocks[block].insts) {
            let inst = &graph.insts[id];
            let access = |aliases: &Self, address: &Address<Value>, shape: Shape| {
                let base = match address.base {
                    Base::Belt(value) => aliases.sum(names.of(value)),
                    Base::Register(register) => {
                        let version = match register {
                            BaseRegister::Fp => frame.before[id],
                            BaseRegister::Outp => window.before[id],
                            BaseRegister::Dp | BaseRegister::Inp => Version::default(),
                        };
                        Sum { origin: Origin::Register(register, version), constant: 0 }
                    }
                };
                let index = address.index.map(|(value, scale)| (aliases.sum(names.of(value)), scale));
                let scaled = index.map_or(0, |(sum, scale)| sum.constant.wrapping_mul(scale.bytes().into()));
                Access {
                    base: base.origin,
                    index: index.map(|(sum, scale)| (sum.origin, scale)),
                    offset: base.constant.wrapping_add(scaled).wrapping_add(address.offset.into()),
                    bytes: shape.bytes().into(),
                }
            };
            for form in inst.forms() {
                match form {
                    Op::Lea(address) if address.index.is_none() && inst.effect == Effect::Pure => {
                        let Access { base, offset, .. } = access(&aliases, address, Shape::POINTER);
                        aliases.sums[inst.results[0]] = Some(Sum { origin: base, constant: offset });
                    }
                    Op::Load { address, shape, .. } => {
                        aliases.accesses[id] = Some(access(&aliases, address, *shape));
                    }
                    Op::Store { address, value, .. } => {
                        aliases.accesses[id] = Some(access(&aliases, address, graph.values[*value].shape));
                    }
                    _ => {}
                }
            }
        }
        aliases
    }

    pub fn sum(&self, value: Value) -> Sum {
        self.sums[value].unwrap_or(Sum { origin: Origin::Value(value), constant: 0 })
    }

    /// Whether `write` may change what `load` finds. `growth` says how much greater an origin is for the
    /// load than for the write, if that is known.
    pub fn disturbs(
        &self,
        graph: &Graph,
        load: InstId,
        write: InstId,
        growth: impl Fn(Origin) -> Option<i64>,
    ) -> bool {
        if matches!(graph.insts[write].op, Op::Load { .. }) {
            return false;
        }
        let Some((read, written)) = graph.insts[load].footprint.zip(graph.insts[write].footprint) else {
            return true;
        };
        !read.is_apart_from(&written) && self.misses(load, write, growth) != Some(true)
    }

    fn misses(&self, load: InstId, store: InstId, growth: impl Fn(Origin) -> Option<i64>) -> Option<bool> {
        let (load, store) = (self.accesses[load]?, self.accesses[store]?);
        if (load.base, load.index) != (store.base, store.index) {
            return None;
        }
        let mut start = load.offset.wrapping_add(growth(load.base)?);
        if let Some((index, scale)) = load.index {
            start = start.wrapping_add(growth(index)?.wrapping_mul(scale.bytes().into()));
        }
        let distance = start.wrapping_sub(store.offset).cast_unsigned();
        Some(distance >= store.bytes && distance.wrapping_neg() >= load.bytes)
    }
}
