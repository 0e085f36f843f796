//! LLVM IR in memory, in the form that the passes rewrite.
//!
//! It differs from LLVM's own in a few ways that keep the passes short: all pointers have one type, phis are
//! block parameters, an instruction may have several results, and `getelementptr` is already in bytes.

mod allowance;
mod constant;
mod function;
mod intrinsic;
mod layout;
mod metadata;
mod types;

pub use allowance::{Allowance, Cost};
pub use constant::{Bits, Constant, ConstantId, Constants, Image};
pub use function::*;
pub use intrinsic::{Intrinsic, Reduction};
pub use layout::DataLayout;
pub use metadata::{DebugType, Encoding, Item, Metadata, Node, NodeId, Tag};
pub use types::{FloatKind, Type, TypeId, Types};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::refusal::{Refusal, Span};

/// The names of the constants and the routines that the importer adds to a module start with these.
pub const POOL_PREFIX: &str = "__mill_constant.";
pub const DIVISION_PREFIX: &str = "__mill_divide_i";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Internal,
    /// May be overridden or, when only declared, stay undefined.
    Weak,
    Common,
    /// A copy, for inlining, of what another module defines.
    AvailableExternally,
}

#[derive(Debug, Default)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub kind: GlobalKind,
    pub has_body: bool,
    pub labels: Labels,
    /// Its name, where it is defined or declared.
    pub span: Span,
}

/// What stands for the address of a block in a function.
#[derive(Clone, Copy, Debug, Default)]
pub enum Labels {
    /// Its label's number, so that a computed `goto` is a switch.
    #[default]
    Numbers,
    /// The address of the block that has its label's number. The module lets only one jump lead to such a block,
    /// and one is all that clang makes.
    Blocks { count: u32 },
}

#[derive(Debug, Default)]
pub enum GlobalKind {
    /// Named by a use, or by a pass that calls a library routine.
    #[default]
    Undeclared,
    Variable(Variable),
    /// Its body, if it has one, is in [`Module::functions`].
    Function,
    Alias(ConstantId),
}

#[derive(Debug)]
pub struct Variable {
    pub initializer: Option<ConstantId>,
    pub is_constant: bool,
    pub align: u64,
    pub section: Option<String>,
}

/// What a function takes and gives, as its text has it.
pub struct Header {
    pub global: GlobalId,
    pub subprogram: Option<NodeId>,
    pub parameters: Vec<(TypeId, Passing)>,
    pub result: TypeId,
    pub variadic: bool,
}

/// What the functions of a module share.
#[derive(Default)]
pub struct Context {
    pub triple: String,
    pub types: Types,
    pub constants: Constants,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub metadata: Metadata,
    /// Of each definition, and of each declaration that has debug metadata.
    pub headers: Vec<Header>,
    pub allowance: Allowance,
    /// Why a pass has given up. The passes after it do nothing.
    pub refusal: Option<Refusal>,
    global_names: FxHashMap<String, GlobalId>,
}

impl Context {
    /// The global of that name, which is added if this is its first mention.
    pub fn global(&mut self, name: &str) -> GlobalId {
        if let Some(&id) = self.global_names.get(name) {
            return id;
        }
        let id = self.globals.push(Global { name: name.to_owned(), ..Global::default() });
        self.global_names.insert(name.to_owned(), id);
        id
    }

    pub fn type_of(&self, function: &Function, value: Value) -> TypeId {
        match value {
            Value::Local(local) => function.locals[local].ty,
            Value::Constant(constant) => self.constants.type_of(constant),
        }
    }

    pub fn is_variable(&self, global: GlobalId) -> bool {
        matches!(self.globals[global].kind, GlobalKind::Variable(_))
    }

    /// The global that a value is the address of.
    pub fn global_at(&self, value: Value) -> Option<GlobalId> {
        match self.constants[value.constant()?] {
            Constant::Address { global, offset: 0 } => Some(global),
            _ => None,
        }
    }

    /// The name of the function that a call goes to, if it is known and has no body here.
    pub fn external_callee(&self, call: &Inst) -> Option<&str> {
        let global = &self.globals[self.global_at(call.args[0])?];
        (!global.has_body).then_some(&global.name)
    }
}

#[derive(Default)]
pub struct Module {
    pub context: Context,
    pub functions: Vec<Function>,
}
