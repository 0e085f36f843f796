//! What is known about one operand.

use std::fmt;

use cranelift_entity::PrimaryMap;
use millsim_module::{Edge, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::graph::Graph;

/// Gives equal constants one name. Facts hold only such names.
pub(super) struct Names(PrimaryMap<Value, Value>);

impl Names {
    pub fn new(graph: &Graph) -> Self {
        let mut constants = FxHashMap::default();
        let names = graph.values.iter().map(|(value, info)| match &info.constant {
            Some(op) => *constants.entry(op).or_insert(value),
            None => value,
        });
        Self(names.collect())
    }

    pub fn of(&self, value: Value) -> Value {
        self.0[value]
    }

    pub fn same(&self, these: &[Value], those: &[Value]) -> bool {
        these.iter().map(|&value| self.of(value)).eq(those.iter().map(|&value| self.of(value)))
    }
}

/// The values whose meaning an operand equals. Only this file knows that a fact is a bare value, so a
/// fact about a later iteration needs only a count beside it, which [`Facts::bind`] would step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Facts(SmallVec<[Value; 4]>);

impl Facts {
    pub fn of(value: Value) -> Self {
        Self(smallvec![value])
    }

    pub fn has(&self, value: Value) -> bool {
        self.0.contains(&value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Value) -> bool) {
        self.0.retain(|value| keep(*value));
    }

    /// Keeps what `other` has too, and says whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        let before = self.0.len();
        self.retain(|value| other.has(value));
        self.0.len() < before
    }

    /// Takes an edge. `passes` says whether a fact may be handed on to a parameter.
    pub fn bind(&mut self, binding: &Binding, passes: impl Fn(Value) -> bool) {
        let arguments = self.0.iter().filter(|&&value| passes(value));
        let gained: SmallVec<[Value; 4]> = arguments.flat_map(|&value| binding.taking(value)).collect();
        self.retain(|value| binding.parameters.binary_search(&value).is_err());
        self.0.extend(gained);
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.0.split_first() else { return f.write_str("no known value") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|value| write!(f, " = {value}"))
    }
}

/// The arguments of one edge, and the parameters that take them.
#[derive(Clone, Debug, Default)]
pub(super) struct Binding {
    /// Sorted.
    parameters: Vec<Value>,
    /// Each argument and its parameter, sorted.
    pairs: Vec<(Value, Value)>,
}

impl Binding {
    pub fn new(graph: &Graph, names: &Names, edge: &Edge) -> Self {
        let mut parameters = graph.blocks[edge.target].parameters.clone();
        let arguments = edge.arguments.iter().map(|&argument| names.of(argument));
        let mut pairs: Vec<_> = arguments.zip(parameters.iter().copied()).collect();
        parameters.sort_unstable();
        pairs.sort_unstable();
        Self { parameters, pairs }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn pairs(&self) -> &[(Value, Value)] {
        &self.pairs
    }

    /// The parameters that take `argument`.
    pub fn taking(&self, argument: Value) -> impl Iterator<Item = Value> + '_ {
        let pairs = &self.pairs[self.pairs.partition_point(|pair| pair.0 < argument)..];
        pairs.iter().take_while(move |pair| pair.0 == argument).map(|pair| pair.1)
    }
}
