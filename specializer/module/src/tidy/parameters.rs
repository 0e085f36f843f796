//! Block parameters that are always given the same value.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::{Function, Value};

/// What the edges give to each parameter. The function's own, and a handler's, are given nothing.
pub(super) fn arguments(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, SmallVec<[Value; 4]>> {
    let mut arguments: SecondaryMap<Value, SmallVec<[Value; 4]>> = SecondaryMap::new();
    for &block in &cfg.order {
        function.blocks[block].terminator.each_edge(|edge| {
            for (&parameter, &argument) in function.blocks[edge.target].parameters.iter().zip(&edge.arguments)
            {
                arguments[parameter].push(argument);
            }
        });
    }
    arguments
}

/// Redirects their uses, which leaves them to be removed as dead.
pub(super) fn remove_trivial(function: &mut Function, cfg: &Cfg) -> bool {
    let arguments = arguments(function, cfg);
    let mut same = Sameness::default();
    let mut changed = false;
    // Forward settles joins, and backward settles a loop after the loops inside it.
    for &block in cfg.order.iter().chain(cfg.order.iter().rev()) {
        for &parameter in &function.blocks[block].parameters {
            let given = arguments[parameter].iter().map(|&argument| same.resolve(argument));
            let mut others = given.filter(|&argument| argument != parameter);
            if let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                (same.0[parameter], changed) = (Some(first), true);
            }
        }
    }
    for data in function.blocks.values_mut().filter(|_| changed) {
        for inst in &mut data.insts {
            inst.operation.each_operand_mut(|value| *value = same.resolve(*value));
        }
        data.terminator.each_operand_mut(|value| *value = same.resolve(*value));
    }
    changed
}

/// Links from a parameter toward the value that it always equals.
#[derive(Default)]
struct Sameness(SecondaryMap<Value, Option<Value>>);

impl Sameness {
    /// Halves the path on the way, so that long chains are not walked again and again.
    fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            let beyond = self.0[next].unwrap_or(next);
            (self.0[value], value) = (Some(beyond), beyond);
        }
        value
    }
}
