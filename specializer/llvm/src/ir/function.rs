//! Functions, blocks and instructions.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::{ConstantId, GlobalId, Intrinsic, NodeId, TypeId};
use crate::refusal::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(u32);
entity_impl!(Local, "local");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Local(Local),
    Constant(ConstantId),
}

impl Value {
    pub fn local(self) -> Option<Local> {
        match self {
            Value::Local(local) => Some(local),
            Value::Constant(_) => None,
        }
    }

    pub fn constant(self) -> Option<ConstantId> {
        match self {
            Value::Local(_) => None,
            Value::Constant(constant) => Some(constant),
        }
    }
}

pub type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    /// As on the Mill, a shift by the whole width is allowed.
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

impl Binary {
    pub fn is_float(self) -> bool {
        matches!(self, Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv | Binary::FRem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatTest {
    /// False if an operand is a NaN.
    Ordered(Relation),
    /// True if an operand is a NaN.
    Unordered(Relation),
    NeitherNan,
    EitherNan,
    Always(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// Truncates or extends an integer or a pointer.
    Resize(Sign),
    FloatResize,
    /// Saturates, if the result has 32, 64 or 128 bits.
    FloatToInteger(Sign),
    IntegerToFloat(Sign),
    Bits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub volatile: bool,
    pub type_tag: Option<NodeId>,
}

/// How a parameter or an argument is passed. `signext` and `zeroext` say nothing to a Mill, whose operands keep
/// their widths across a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Passing {
    pub by_value: Option<TypeId>,
    pub struct_result: Option<TypeId>,
    pub no_alias: bool,
    pub align: Option<u32>,
}

impl Passing {
    /// The type of the object in memory that the pointer stands for, if it stands for one.
    pub fn object(self) -> Option<TypeId> {
        self.by_value.or(self.struct_result)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Call {
    /// One for each argument, until the calling convention has been applied.
    pub passing: Vec<Passing>,
    /// In a variadic call, how many arguments come before the tail.
    pub fixed: Option<usize>,
    /// Whether the last argument is not one, but the window that was opened for this call.
    pub has_window: bool,
    /// Whether the result points to a new object, as that of `malloc` does.
    pub allocates: bool,
    /// Whether a pass made it. Its callee is a function then, even if the module has data of that name.
    pub is_to_library: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Binary(Binary),
    Compare(Relation, Sign),
    FloatCompare(FloatTest),
    Cast(Cast),
    Select,
    Copy,
    /// The first argument, plus `bytes`, plus each further argument (sign-extended) times its scale.
    Offset {
        bytes: i64,
        scales: SmallVec<[i64; 1]>,
    },
    /// `size` bytes, times the argument if there is one.
    Alloca {
        size: u64,
        align: u64,
    },
    Load(Access),
    /// The address, then the data.
    Store(Access),
    /// An `atomicrmw`, by the name of its operation.
    AtomicUpdate(String),
    CompareExchange,
    ExtractValue(SmallVec<[u32; 4]>),
    InsertValue(SmallVec<[u32; 4]>),
    ExtractLane,
    InsertLane,
    Shuffle(Vec<u32>),
    VaArg,
    /// The callee, then the arguments.
    Call(Box<Call>),
    Assembly(Box<Assembly>),
    Intrinsic(Intrinsic),
    /// What it is, for the warning and the fault.
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    pub text: String,
    pub constraints: String,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: SmallVec<[Local; 2]>,
    pub location: Option<NodeId>,
    /// The opcode that it comes from.
    pub span: Span,
}

impl Inst {
    /// Its arguments, then its results.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.args.iter().copied().chain(self.results.iter().map(|&result| Value::Local(result)))
    }
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub args: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
pub enum ExitKind {
    #[default]
    Unreachable,
    Return,
    Jump,
    /// The first edge is for true.
    Branch,
    /// The first edge is the default; the others go with these cases.
    Switch(Vec<ConstantId>),
    /// A computed `goto`, with the number of each edge's label.
    Indirect(Vec<u32>),
}

#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub kind: ExitKind,
    pub args: Values,
    pub edges: Vec<Edge>,
    pub weights: Option<NodeId>,
    pub location: Option<NodeId>,
    pub span: Span,
}

impl Exit {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub name: Option<Box<str>>,
    pub params: Vec<Local>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub struct LocalData {
    pub ty: TypeId,
    pub name: Option<Box<str>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionHints {
    pub always_inline: bool,
    pub never_inline: bool,
    pub for_size: bool,
}

/// A function with a body. Its parameters are those of the entry block.
#[derive(Debug)]
pub struct Function {
    pub global: GlobalId,
    /// How each parameter is passed, where that is not plainly.
    pub passing: rustc_hash::FxHashMap<Local, Passing>,
    pub results: Vec<TypeId>,
    pub variadic: bool,
    pub hints: FunctionHints,
    pub location: Option<NodeId>,
    pub locals: PrimaryMap<Local, LocalData>,
    pub blocks: PrimaryMap<BlockId, Block>,
}

impl Function {
    pub fn new_local(&mut self, ty: TypeId) -> Local {
        self.locals.push(LocalData { ty, name: None })
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// The blocks that can be reached, each after all that dominate it.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut seen = SecondaryMap::<BlockId, bool>::with_capacity(self.blocks.len());
        let mut order = vec![];
        let mut path = vec![(BlockId::ENTRY, self.blocks[BlockId::ENTRY].exit.edges.iter())];
        seen[BlockId::ENTRY] = true;
        while let Some((block, edges)) = path.last_mut() {
            match edges.next_back() {
                Some(edge) if std::mem::replace(&mut seen[edge.target], true) => {}
                Some(edge) => path.push((edge.target, self.blocks[edge.target].exit.edges.iter())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
