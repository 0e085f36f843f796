//! Finds the object that each pointer points into, and the objects whose addresses get out.

use cranelift_entity::SecondaryMap;
use millsim_members::Opcode;
use millsim_module::cfg::Cfg;
use millsim_module::{Access, Function, Operation, Value};
use rustc_hash::FxHashSet;

use crate::footprint::{Exposure, Footprint, Object};

/// News travels one loop or one parameter further in each round. If it still does after so many, nothing is assumed.
const MOST_ROUNDS: usize = 32;

pub(super) struct Objects {
    /// `None` until some definition has been seen.
    of: SecondaryMap<Value, Option<Object>>,
    escaping: FxHashSet<Object>,
}

impl Objects {
    pub fn find(function: &Function, cfg: &Cfg) -> Self {
        let mut objects = Self { of: function.value_table(), escaping: FxHashSet::default() };
        let restricted: FxHashSet<Value> = function.restricted.iter().copied().collect();
        for &parameter in function.parameters() {
            objects.of[parameter] = Some(if restricted.contains(&parameter) {
                Object::Restricted(parameter)
            } else {
                Object::Argument
            });
        }
        if (0..MOST_ROUNDS).all(|_| objects.spread(function, cfg, &restricted)) {
            objects.of.clear();
        }
        objects.find_escapes(function, cfg);
        objects
    }

    pub fn of(&self, value: Value) -> Object {
        self.of[value].unwrap_or_default()
    }

    pub fn footprint(&self, base: Value, access: Access) -> Footprint {
        let object = self.of(base);
        let private =
            matches!(object, Object::Local(_) | Object::Restricted(_)) && !self.escaping.contains(&object);
        Footprint {
            object,
            exposure: if private { Exposure::Private } else { Exposure::Escapes },
            class: if let Access::Typed(class) = access { Some(class) } else { None },
        }
    }

    /// Gives whether that was news.
    fn may_be(&mut self, value: Value, object: Object) -> bool {
        let met = if self.of[value].is_none_or(|known| known == object) { object } else { Object::Unknown };
        self.of[value].replace(met) != Some(met)
    }

    /// Gives whether a loop has brought news to a block that this round had passed.
    fn spread(&mut self, function: &Function, cfg: &Cfg, restricted: &FxHashSet<Value>) -> bool {
        let mut again = false;
        for &block in &cfg.order {
            for inst in &function.blocks[block].insts {
                let object = match inst.operation {
                    Operation::Local(local) => Object::Local(local),
                    Operation::Symbol { symbol, .. } => Object::Global(symbol),
                    Operation::Lea(address) => self.of(address.base),
                    Operation::Call { .. }
                        if inst.results.len() == 1 && restricted.contains(&inst.results[0]) =>
                    {
                        Object::Restricted(inst.results[0])
                    }
                    Operation::Pick { chosen, otherwise, .. }
                        if otherwise.is_none_or(|other| self.of(other) == self.of(chosen)) =>
                    {
                        self.of(chosen)
                    }
                    _ => Object::Unknown,
                };
                inst.results.iter().for_each(|&result| _ = self.may_be(result, object));
            }
            function.blocks[block].terminator.each_edge(|edge| {
                for (&argument, &parameter) in
                    edge.arguments.iter().zip(&function.blocks[edge.target].parameters)
                {
                    again |=
                        self.may_be(parameter, self.of(argument)) && cfg.rank(edge.target) <= cfg.rank(block);
                }
            });
        }
        again
    }

    fn find_escapes(&mut self, function: &Function, cfg: &Cfg) {
        use Opcode::*;
        let mut escaping = FxHashSet::default();
        // A pointer may flow only into another that is known to be into the same object.
        let mut flows = |value: Value, into: Option<Value>| {
            let object = self.of(value);
            if matches!(object, Object::Local(_) | Object::Restricted(_))
                && into.is_none_or(|into| self.of(into) != object)
            {
                escaping.insert(object);
            }
        };
        for block in cfg.order.iter().map(|&block| &function.blocks[block]) {
            for inst in &block.insts {
                match inst.operation {
                    Operation::Compute { opcode: Eql | Neq | Lssu | Lequ | Gtru | Gequ, .. } => {}
                    Operation::Lea(address)
                    | Operation::Load { address, .. }
                    | Operation::Store { address, .. } => {
                        address.index.iter().for_each(|&(index, _)| flows(index, None));
                        if let Operation::Store { value, .. } = inst.operation {
                            flows(value, None);
                        }
                    }
                    Operation::Pick { .. } => {
                        inst.operation.each_operand(|&value| flows(value, Some(inst.results[0])))
                    }
                    _ => inst.operation.each_operand(|&value| flows(value, None)),
                }
            }
            block.terminator.each_own_operand(|&value| flows(value, None));
            block.terminator.each_edge(|edge| {
                let parameters = &function.blocks[edge.target].parameters;
                edge.arguments
                    .iter()
                    .zip(parameters)
                    .for_each(|(&argument, &parameter)| flows(argument, Some(parameter)));
            });
        }
        self.escaping = escaping;
    }
}
