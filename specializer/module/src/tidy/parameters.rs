//! Block parameters that are always given the same value.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::{Function, Value};

/// What the edges give to each parameter. The function's own, and a handler's, are given nothing.
pub(super) struct Arguments {
    /// Each parameter's arguments are a chain through `links`, whose entries are numbered from 1.
    last: SecondaryMap<Value, u32>,
    links: Vec<(Value, u32)>,
}

impl Arguments {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let (mut last, mut links) = (function.value_table(), Vec::with_capacity(2 * cfg.order.len()));
        for &block in &cfg.order {
            function.blocks[block].terminator.each_edge(|edge| {
                for (&argument, &parameter) in
                    edge.arguments.iter().zip(&function.blocks[edge.target].parameters)
                {
                    links.push((argument, last[parameter]));
                    last[parameter] = links.len() as u32;
                }
            });
        }
        Self { last, links }
    }

    pub fn of(&self, parameter: Value) -> impl Iterator<Item = Value> {
        let mut next = self.last[parameter];
        std::iter::from_fn(move || {
            let (argument, earlier) = self.links[next.checked_sub(1)? as usize];
            next = earlier;
            Some(argument)
        })
    }
}

/// Redirects their uses, which leaves them to be removed as dead.
pub(super) fn remove_trivial(function: &mut Function, cfg: &Cfg) -> bool {
    let arguments = Arguments::new(function, cfg);
    let mut same = Sameness::default();
    let mut changed = false;
    // Forward settles joins, and backward settles a loop after the loops inside it.
    for &block in cfg.order.iter().chain(cfg.order.iter().rev()) {
        for &parameter in &function.blocks[block].parameters {
            let given = arguments.of(parameter).map(|argument| same.resolve(argument));
            let mut others = given.filter(|&argument| argument != parameter);
            if let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                (same.0[parameter], changed) = (Some(first), true);
            }
        }
    }
    if !changed {
        return false;
    }
    for data in function.blocks.values_mut() {
        for inst in &mut data.insts {
            inst.operation.each_operand_mut(|value| *value = same.resolve(*value));
        }
        data.terminator.each_operand_mut(|value| *value = same.resolve(*value));
    }
    true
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
