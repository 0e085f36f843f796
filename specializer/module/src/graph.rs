//! The dataflow graph of one function: single assignment, with block parameters.
//!
//! A block that cannot be reached may stay in a function, and means nothing. So passes never need to
//! renumber blocks, which data may point to. A pass may remove a fault, by dropping a dead branch say, but
//! never adds one.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use millsim_members::bundle::{Guard, List, Register, Rights, Sense};
use millsim_members::program::{Place, Scope};
use millsim_members::{Condition, Opcode, Service, Width};
use smallvec::{SmallVec, smallvec};

use crate::{Signature, Type};

/// A function or a datum of the module that holds this one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

pub type Blocks = SmallVec<[Block; 4]>;

impl Block {
    /// Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Self = Self(0);
}

/// An object in the data frame. It is zero when the function starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(u32);
entity_impl!(Local, "local");

/// An entry in one function's table of type names, for type-based alias facts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AliasClass(u32);
entity_impl!(AliasClass, "class");

millsim_members::named_enum! {
    /// What the source says about copying a function into its callers.
    pub enum Inlining {
        Allowed = "allowed",
        Never = "noinline",
        Wanted = "inline",
    }
}

millsim_members::named_enum! {
    /// What a function's code is to be good at.
    pub enum Goal {
        Speed = "speed",
        /// No transformation may make the code larger.
        Size = "optsize",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub results: Vec<Type>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, ValueData>,
    pub locals: PrimaryMap<Local, LocalData>,
    /// Parameters through which alone the function reaches what it changes through them (C's `restrict`), and
    /// results of calls that point to a new object, as that of `malloc` does. Of other values it says nothing.
    pub restricted: Vec<Value>,
    pub alias_classes: PrimaryMap<AliasClass, Arc<str>>,
    /// Indexed by the scope of a [`Place`].
    pub scopes: Vec<Scope>,
    pub inlining: Inlining,
    pub goal: Goal,
    /// Whether its callers were compiled with no knowledge of its body.
    pub is_replaceable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueData {
    pub ty: Type,
    /// For people; it need not be unique.
    pub name: Option<Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalData {
    pub size: u32,
    /// A power of two, at most [`millsim_members::space::STACK_ALIGNMENT`].
    pub align: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// For people; it need not be unique.
    pub name: Option<Box<str>>,
    pub parameters: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// The terminator's.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub operation: Operation,
    /// Their types say what shape an op that makes a shape is to make.
    pub results: SmallVec<[Value; 2]>,
    pub place: Option<Place>,
}

/// base + index x scale + offset. The index is zero-extended; the scale is the size of the width beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    pub index: Option<(Value, Width)>,
    pub offset: i32,
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Self { base, index: None, offset: 0 }
    }
}

/// What is known about a load or a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Access {
    #[default]
    Plain,
    /// It does not overlap an access of another class.
    Typed(AliasClass),
    /// It happens exactly where it stands, in order with other volatile accesses.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(Symbol),
    Indirect(Value),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// These bits, with nothing above the width, in every lane.
    Con(u128),
    /// None in every lane.
    None,
    /// A `d`: the size of the member's widest operand, and so of a [`Type::Native`].
    VectorBytes,
    Symbol {
        symbol: Symbol,
        offset: i64,
    },
    Local(Local),
    /// The address of a block that a `Jump` or a `Catch` leads to. If none does, some address that is not 0.
    Label(Block),
    Read(Register),
    /// An exu op. A condition adds a result.
    Compute {
        opcode: Opcode,
        condition: Option<Condition>,
        operands: List<Value>,
    },
    Pick {
        selector: Value,
        chosen: Value,
        otherwise: Option<Value>,
    },
    /// A pointer into the same object as the base, as far as alias facts go.
    Lea(Address),
    Load {
        address: Address,
        access: Access,
    },
    Store {
        guard: Option<Guard<Value>>,
        address: Address,
        value: Value,
        access: Access,
    },
    /// Takes a `d` of bytes, and gives their address. `Read(Sp)` gives what `Dealloca` takes to undo it.
    Alloca(Value),
    Dealloca(Value),
    /// Opens a zeroed window of so many bytes for one later call in the same block, and gives its address.
    /// The window lasts until the frame's next `Args`, indirect call, or call that is not
    /// [always on the belt](Signature::always_on_belt), leaving aside the call that it is for.
    Args(u32),
    /// The address of the bytes that the caller opened with `Args`.
    Window,
    /// `window` is the result of the `Args` for this call. When the guard fails, the results are None.
    Call {
        guard: Option<Guard<Value>>,
        callee: Callee,
        arguments: List<Value>,
        window: Option<Value>,
    },
    Outcall {
        service: Service,
        arguments: List<Value>,
    },
    Pass {
        rights: Rights,
        start: Value,
        bytes: Value,
    },
    Grant {
        rights: Rights,
        turf: Value,
        start: Value,
        bytes: Value,
    },
    Revoke {
        turf: Value,
        start: Value,
        bytes: Value,
    },
    /// Stands for something that no Mill can run, such as "inline assembly". It may have any results. The
    /// linker warns of it, and running it faults.
    Unsupported(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub arguments: List<Value>,
    /// How often it is taken, relative to the terminator's other edges, if that is known.
    pub weight: Option<u32>,
}

impl Edge {
    pub fn new(target: Block, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self { target, arguments: arguments.into_iter().collect(), weight: None }
    }
}

/// How a two-way branch chooses its first edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// If the predicate is true. It must not be None, which leaves the specializer free to test either way.
    Either,
    /// If the predicate has this sense. A None takes the second edge.
    Exactly(Sense),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Br(Edge),
    Branch {
        test: Test,
        predicate: Value,
        edges: [Edge; 2],
    },
    /// `value` is a scalar that must not be None. The keys differ, and have nothing above its width.
    Switch {
        value: Value,
        cases: Vec<(u128, Edge)>,
        default: Edge,
    },
    /// Goes to the block whose [`Operation::Label`] is `target`. Each edge's block has no parameters, and
    /// no other edge leads to it.
    Jump {
        target: Value,
        edges: Vec<Edge>,
    },
    /// Goes on to `next`. From then on, an `Unwind` to this frame and the label of `handler` arrives there.
    /// That block has one `w` parameter, the edge no arguments, and no other edge leads to it. A value that
    /// has been computed again since the `Catch` is unspecified there.
    Catch {
        next: Edge,
        handler: Edge,
    },
    Retn(List<Value>),
    Unwind {
        frame: Value,
        target: Value,
        value: Value,
    },
    #[default]
    Trap,
}

impl Function {
    /// The word for [`Self::is_replaceable`], in genAsm and in files.
    pub(crate) const REPLACEABLE: &str = "replaceable";

    /// A function whose entry block has the parameters, and traps.
    pub fn new(signature: &Signature) -> Self {
        let mut function = Self {
            results: signature.results.clone(),
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            locals: PrimaryMap::new(),
            restricted: Vec::new(),
            alias_classes: PrimaryMap::new(),
            scopes: Vec::new(),
            inlining: Inlining::Allowed,
            goal: Goal::Speed,
            is_replaceable: false,
        };
        function.add_block(&signature.parameters);
        function
    }

    pub fn add_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, name: None })
    }

    pub fn add_block(&mut self, parameters: &[Type]) -> Block {
        let parameters = parameters.iter().map(|&ty| self.add_value(ty)).collect();
        self.blocks.push(BlockData { parameters, ..BlockData::default() })
    }

    /// A side table with an entry for each value.
    pub fn value_table<V: Clone + Default>(&self) -> SecondaryMap<Value, V> {
        crate::tables::table(self.values.len())
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    pub fn parameters(&self) -> &[Value] {
        &self.blocks[Block::ENTRY].parameters
    }

    pub fn signature(&self) -> Signature {
        Signature { parameters: self.types(self.parameters()), results: self.results.clone() }
    }

    /// Whether `inst` is a call whose signature matches that of `callee`.
    pub fn call_matches(&self, inst: &Inst, callee: &Function) -> bool {
        let Operation::Call { arguments, .. } = &inst.operation else { return false };
        let parameters = callee.parameters();
        (arguments.len(), inst.results.len()) == (parameters.len(), callee.results.len())
            && arguments
                .iter()
                .zip(parameters)
                .all(|(&given, &taken)| self.ty(given).matches(callee.ty(taken)))
            && inst.results.iter().zip(&callee.results).all(|(&result, &ty)| self.ty(result).matches(ty))
    }

    /// What a call passes and expects; `None` for any other op.
    pub fn call_signature(&self, inst: &Inst) -> Option<Signature> {
        let Operation::Call { arguments, .. } = &inst.operation else { return None };
        Some(Signature { parameters: self.types(arguments), results: self.types(&inst.results) })
    }
}

/// Declares `$name` over shared references and `$name_mut` over mutable ones from one body.
macro_rules! both_ways {
    ($(#[$doc:meta])* $name:ident, $name_mut:ident, $item:ty, |$this:ident, $visit:ident| $body:expr) => {
        $(#[$doc])*
        #[allow(clippy::into_iter_on_ref, reason = "the body serves both kinds of reference")]
        #[inline]
        pub fn $name<'a>(&'a self, mut $visit: impl FnMut(&'a $item)) {
            let $this = self;
            $body
        }

        $(#[$doc])*
        #[allow(clippy::into_iter_on_ref, reason = "the body serves both kinds of reference")]
        #[inline]
        pub fn $name_mut<'a>(&'a mut self, mut $visit: impl FnMut(&'a mut $item)) {
            let $this = self;
            $body
        }
    };
}

impl Operation {
    both_ways! {
        /// Visits each value that the operation reads.
        each_operand, each_operand_mut, Value, |this, visit| match this {
            Self::Con(_) | Self::None | Self::VectorBytes | Self::Symbol { .. } | Self::Local(_) => {}
            Self::Label(_) | Self::Read(_) | Self::Args(_) | Self::Window | Self::Unsupported(_) => {}
            Self::Compute { operands: list, .. } | Self::Outcall { arguments: list, .. } => {
                list.into_iter().for_each(visit);
            }
            Self::Pick { selector, chosen, otherwise } => {
                [selector, chosen].into_iter().chain(otherwise).for_each(visit);
            }
            Self::Lea(Address { base, index, .. }) | Self::Load { address: Address { base, index, .. }, .. } => {
                visit(base);
                if let Some((index, _)) = index {
                    visit(index);
                }
            }
            Self::Store { guard, address: Address { base, index, .. }, value, .. } => {
                if let Some(Guard { predicate, .. }) = guard {
                    visit(predicate);
                }
                visit(base);
                if let Some((index, _)) = index {
                    visit(index);
                }
                visit(value);
            }
            Self::Alloca(value) | Self::Dealloca(value) => visit(value),
            Self::Call { guard, callee, arguments, window } => {
                if let Some(Guard { predicate, .. }) = guard {
                    visit(predicate);
                }
                if let Callee::Indirect(target) = callee {
                    visit(target);
                }
                arguments.into_iter().chain(window).for_each(visit);
            }
            Self::Pass { start, bytes, .. } => [start, bytes].into_iter().for_each(visit),
            Self::Grant { turf, start, bytes, .. } | Self::Revoke { turf, start, bytes } => {
                [turf, start, bytes].into_iter().for_each(visit);
            }
        }
    }

    /// The symbol that the operation names, if any.
    pub fn symbol(&self) -> Option<Symbol> {
        match *self {
            Self::Symbol { symbol, .. } | Self::Call { callee: Callee::Direct(symbol), .. } => Some(symbol),
            _ => None,
        }
    }

    pub fn symbol_mut(&mut self) -> Option<&mut Symbol> {
        match self {
            Self::Symbol { symbol, .. } | Self::Call { callee: Callee::Direct(symbol), .. } => Some(symbol),
            _ => None,
        }
    }

    /// Whether it must stay even if nothing reads its results.
    #[inline]
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Con(_) | Self::None | Self::VectorBytes | Self::Symbol { .. } | Self::Local(_) => false,
            Self::Label(_) | Self::Read(_) | Self::Window => false,
            Self::Compute { .. } | Self::Pick { .. } | Self::Lea(_) => false,
            Self::Load { access, .. } => *access == Access::Volatile,
            _ => true,
        }
    }
}

impl Terminator {
    both_ways! {
        /// Visits each edge, in the order written.
        each_edge, each_edge_mut, Edge, |this, visit| match this {
            Self::Br(edge) => visit(edge),
            Self::Branch { edges, .. } => edges.into_iter().for_each(visit),
            Self::Jump { edges, .. } => edges.into_iter().for_each(visit),
            Self::Switch { cases, default, .. } => {
                cases.into_iter().map(|(_, edge)| edge).chain([default]).for_each(visit);
            }
            Self::Catch { next, handler } => [next, handler].into_iter().for_each(visit),
            Self::Retn(_) | Self::Unwind { .. } | Self::Trap => {}
        }
    }

    both_ways! {
        /// Visits each value that the terminator reads, but not the arguments of its edges.
        each_own_operand, each_own_operand_mut, Value, |this, visit| match this {
            Self::Branch { predicate: value, .. } | Self::Switch { value, .. } => visit(value),
            Self::Jump { target, .. } => visit(target),
            Self::Retn(results) => results.into_iter().for_each(visit),
            Self::Unwind { frame, target, value } => [frame, target, value].into_iter().for_each(visit),
            Self::Br(_) | Self::Catch { .. } | Self::Trap => {}
        }
    }

    /// Visits each value that the terminator reads or passes on.
    pub fn each_operand(&self, mut visit: impl FnMut(&Value)) {
        self.each_own_operand(&mut visit);
        self.each_edge(|edge| edge.arguments.iter().for_each(&mut visit));
    }

    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.each_own_operand_mut(&mut visit);
        self.each_edge_mut(|edge| edge.arguments.iter_mut().for_each(&mut visit));
    }

    /// The edge with this number, in the order written. There must be one.
    #[inline]
    pub fn edge(&self, number: usize) -> &Edge {
        match self {
            Self::Br(edge) => edge,
            Self::Branch { edges, .. } => &edges[number],
            Self::Jump { edges, .. } => &edges[number],
            Self::Switch { cases, default, .. } => cases.get(number).map_or(default, |(_, edge)| edge),
            Self::Catch { next, handler } => [next, handler][number],
            Self::Retn(_) | Self::Unwind { .. } | Self::Trap => panic!("the terminator has no edges"),
        }
    }

    pub fn successors(&self) -> Blocks {
        let mut targets = smallvec![];
        self.each_edge(|edge| targets.push(edge.target));
        targets
    }
}
