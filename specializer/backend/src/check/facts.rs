//! What is known about one operand.

use std::fmt;

use cranelift_entity::PrimaryMap;
use millsim_members::Shape;
use millsim_module::{Edge, Value};
use rustc_hash::{FxHashMap, FxHashSet};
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

/// That an operand equals the meaning of a value, in this iteration or in a later one of a pipelined loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fact {
    pub value: Value,
    pub ahead: u8,
}

impl From<Value> for Fact {
    fn from(value: Value) -> Self {
        Self { value, ahead: 0 }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ahead {
            0 => write!(f, "{}", self.value),
            ahead => write!(f, "{} ({ahead} ahead)", self.value),
        }
    }
}

/// What is known of an operand that stands in for the value of an iteration before the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Filler {
    pub shape: Shape,
    pub is_none: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Facts {
    values: SmallVec<[Fact; 2]>,
    pub filler: Option<Filler>,
}

impl Facts {
    pub fn of(fact: impl Into<Fact>) -> Self {
        Self { values: smallvec![fact.into()], filler: None }
    }

    pub fn filler(shape: Shape, is_none: bool) -> Self {
        Self { values: SmallVec::new(), filler: Some(Filler { shape, is_none }) }
    }

    pub fn has(&self, fact: Fact) -> bool {
        self.values.contains(&fact)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Fact> + '_ {
        self.values.iter().copied()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Fact) -> bool) {
        self.values.retain(|fact| keep(*fact));
    }

    /// Keeps what `other` has too, and says whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        /// So many facts are quicker to search for than to hash.
        const SHORT: usize = 16;
        let before = self.values.len();
        if before <= SHORT {
            self.retain(|fact| other.has(fact));
        } else if self.values != other.values {
            let theirs: FxHashSet<Fact> = other.iter().collect();
            self.retain(|fact| theirs.contains(&fact));
        }
        self.filler.take_if(|filler| other.filler != Some(*filler)).is_some() || self.values.len() < before
    }

    /// Takes an edge. `passes` says whether a fact may be handed on to a parameter, and `becomes` what is
    /// left of it on the far side.
    pub fn bind(
        &mut self,
        binding: &Binding,
        passes: impl Fn(Value) -> bool,
        becomes: impl Fn(Fact) -> Option<Fact>,
    ) {
        let arguments = self.iter().filter(|fact| fact.ahead == 0 && passes(fact.value));
        let gained = arguments.flat_map(|fact| binding.taking(fact.value)).map(Fact::from);
        let kept = self.iter().filter(|fact| binding.parameters.binary_search(&fact.value).is_err());
        self.values = kept.filter_map(becomes).chain(gained).collect();
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.values.split_first() else { return f.write_str("no known value") };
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

    pub fn pairs(&self) -> &[(Value, Value)] {
        &self.pairs
    }

    /// The parameters that take `argument`.
    pub fn taking(&self, argument: Value) -> impl Iterator<Item = Value> + '_ {
        let pairs = &self.pairs[self.pairs.partition_point(|pair| pair.0 < argument)..];
        pairs.iter().take_while(move |pair| pair.0 == argument).map(|pair| pair.1)
    }
}
