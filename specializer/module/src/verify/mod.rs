//! Checks all that the graph and the symbols promise, so that nothing later needs to.
//!
//! Indices are checked first, in every block. The other rules hold for the blocks that can be reached.

mod flow;
mod indices;
mod interfaces;
mod shapes;
mod symbols;

use std::fmt;

pub use self::interfaces::{check_interface, check_records};
use crate::cfg::Cfg;
use crate::{Block, Callee, Definition, Function, Linkage, Module, Operation, Symbol, Type, Value};

/// The most parameters, results or arguments of one function or call.
pub const LIST_LIMIT: usize = 4096;
/// The most bytes in one datum, in one window, and in one function's locals together.
pub const SIZE_LIMIT: u32 = millsim_members::data::SECTION_LIMIT as u32;

/// A part of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Header,
    Parameters(Block),
    Inst(Block, usize),
    Terminator(Block),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub symbol: Option<Symbol>,
    pub site: Site,
    pub problem: String,
    /// The symbol, block and op in words, outermost first.
    context: Vec<String>,
}

impl VerifyError {
    fn new(problem: String) -> Self {
        Self { symbol: None, site: Site::Header, problem, context: Vec::new() }
    }

    fn at(function: &Function, site: Site, problem: String) -> Self {
        let context = match site {
            Site::Header => Vec::new(),
            Site::Parameters(block) => vec![block_name(function, block)],
            Site::Inst(block, index) => {
                let mnemonic = function.blocks[block].insts[index].operation.mnemonic();
                vec![block_name(function, block), format!("op {} (`{mnemonic}`)", index + 1)]
            }
            Site::Terminator(block) => {
                let mnemonic = function.blocks[block].terminator.mnemonic();
                vec![block_name(function, block), format!("the closing `{mnemonic}`")]
            }
        };
        Self { symbol: None, site, problem, context }
    }

    fn within(mut self, symbol: Symbol, name: &str) -> Self {
        self.symbol = Some(symbol);
        self.context.insert(0, format!("`{name}`"));
        self
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.context.is_empty() {
            write!(f, "in {}: ", self.context.join(", "))?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for VerifyError {}

/// A broken rule in words, which the caller gives a place.
type Check = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($problem:tt)+) => {
        match $holds {
            true => {}
            false => return Err(format!($($problem)+)),
        }
    };
}
use require;

/// Checks a module that may still have to be linked.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    for (symbol, entry) in &module.symbols {
        definition(symbol, &entry.name, &entry.definition, module.symbols.len())?;
    }
    across_symbols(module)
}

/// What is left to check when each [`definition`] has passed.
pub(crate) fn across_symbols(module: &Module) -> Result<(), VerifyError> {
    size(module)?;
    symbols::check(module)
}

pub(crate) fn size(module: &Module) -> Result<(), VerifyError> {
    crate::limits::check(module).map_err(|error| VerifyError::new(error.to_string()))
}

/// Checks a program: it has no aliases, only weak symbols are undefined, and direct calls match.
pub fn linked(module: &Module) -> Result<(), VerifyError> {
    verify(module)?;
    links(module)
}

/// What [`linked`] checks beyond [`verify`], which the module has passed.
pub fn links(module: &Module) -> Result<(), VerifyError> {
    for (symbol, entry) in &module.symbols {
        let unlinked = |problem: &str| Err(VerifyError::new(problem.to_owned()));
        match &entry.definition {
            Definition::Alias { .. } => unlinked("it is an alias"),
            Definition::Undefined if entry.linkage != Linkage::Weak => unlinked("it is not defined"),
            Definition::Function(function) => direct_calls(function, module),
            _ => Ok(()),
        }
        .map_err(|error| error.within(symbol, &entry.name))?;
    }
    Ok(())
}

/// Checks one function of a module that has `symbol_count` symbols.
pub fn function(function: &Function, symbol_count: usize) -> Result<(), VerifyError> {
    indices::check(function, symbol_count)?;
    let cfg = Cfg::of(function);
    flow::check(function, &cfg)?;
    shapes::check(function, &cfg)
}

/// Checks what can be told of one definition without looking at the others.
pub(crate) fn definition(
    symbol: Symbol,
    name: &str,
    definition: &Definition,
    symbol_count: usize,
) -> Result<(), VerifyError> {
    match definition {
        Definition::Undefined => Ok(()),
        Definition::Function(body) => function(body, symbol_count),
        Definition::Data(data) => symbols::check_data(data, symbol_count).map_err(VerifyError::new),
        Definition::Alias { target, .. } => indices::exists(*target, symbol_count).map_err(VerifyError::new),
    }
    .map_err(|error| error.within(symbol, name))
}

fn direct_calls(function: &Function, module: &Module) -> Result<(), VerifyError> {
    let cfg = std::cell::LazyCell::new(|| Cfg::of(function));
    for (block, data) in &function.blocks {
        for (index, inst) in data.insts.iter().enumerate() {
            let Operation::Call { callee: Callee::Direct(callee), .. } = inst.operation else { continue };
            if module.function(callee).is_some_and(|callee| function.call_matches(inst, callee))
                || !cfg.is_reachable(block)
            {
                continue;
            }
            let call = function.call_signature(inst).unwrap_or_default();
            let name = &module.symbols[callee].name;
            let problem = match &module.symbols[callee].definition {
                Definition::Data(_) => format!("`{name}` is data, and cannot be called"),
                Definition::Function(callee) => format!(
                    "the call is {} -> {}, but `{name}` is {} -> {}",
                    list(&call.parameters),
                    list(&call.results),
                    list(&callee.types(callee.parameters())),
                    list(&callee.results),
                ),
                _ => continue,
            };
            return Err(VerifyError::at(function, Site::Inst(block, index), problem));
        }
    }
    Ok(())
}

fn list(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

fn block_name(function: &Function, block: Block) -> String {
    function.blocks[block]
        .name
        .as_ref()
        .map_or_else(|| format!("`{block}`"), |name| format!("block `{name}`"))
}

fn value_name(function: &Function, value: Value) -> String {
    function.values[value].name.as_ref().map_or_else(|| format!("`{value}`"), |name| format!("`%{name}`"))
}
