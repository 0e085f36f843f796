//! What a clone is to look like, and how its values become the module's constants.

use std::cell::Cell;

use millsim_members::Width;
use millsim_members::data::Relocation;
use millsim_module::edit::{self, Addition, Constant};
use millsim_module::interface::{self, Interface, SourceType};
use millsim_module::symbols::Mutability;
use millsim_module::{Data, Definition, Linkage, Module as Graph, Symbol, SymbolData};

use crate::value::encode::{self, Encoder};
use crate::{EditError, Error, Message, Module, Signature, Type, Value};

/// How [`Module::clone_function`] is to change a function's signature.
///
/// ```
/// use millsim::{Cloning, Module};
///
/// let mut module = Module::from_genasm("func @scale(%x: w, %by: w) -> w {\n %y = mul %x, %by\n retn %y\n}", "scale.gen")?;
/// module.clone_function(&Cloning::new("scale", "triple").bind("by", 3))?;
/// assert_eq!(module.signature("triple").unwrap().parameters.len(), 1);
/// # Ok::<(), millsim::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cloning {
    function: String,
    name: String,
    bound: Vec<(Which, Value)>,
    added: Vec<Added>,
    redirects: bool,
}

/// One of a function's parameters. A `&str` or a `usize` converts to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Which {
    /// The one of this name.
    Name(String),
    /// The one at this position, from 0.
    Position(usize),
}

#[derive(Clone, Debug)]
struct Added {
    position: Option<usize>,
    name: String,
    ty: Type,
    value: Option<Value>,
}

impl From<&str> for Which {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<usize> for Which {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl Cloning {
    /// A plain copy of `function` that is called `name`.
    pub fn new(function: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            function: function.into(),
            name: name.into(),
            bound: Vec::new(),
            added: Vec::new(),
            redirects: false,
        }
    }

    /// Removes one of the original's parameters, and puts a constant in its place. A string, an array or a struct
    /// that is given for a pointer becomes private data of the module.
    #[must_use]
    pub fn bind(mut self, parameter: impl Into<Which>, value: impl Into<Value>) -> Self {
        self.bound.push((parameter.into(), value.into()));
        self
    }

    /// Adds a parameter at the end, or at a position among those that are not bound and those added before.
    ///
    /// Redirected callers pass `value`, or zero. If that is a [`Value::Symbol`], the parameter takes the symbol's
    /// place in the clone's body.
    #[must_use]
    pub fn parameter(
        mut self,
        position: Option<usize>,
        name: impl Into<String>,
        ty: Type,
        value: Option<Value>,
    ) -> Self {
        self.added.push(Added { position, name: name.into(), ty, value });
        self
    }

    /// Sends each direct call that passes the bound constants to the clone.
    #[must_use]
    pub fn redirect_callers(mut self) -> Self {
        self.redirects = true;
        self
    }

    /// With it comes the module, with the data that the constants point to.
    pub(super) fn encode(&self, module: &Module) -> Result<(Graph, edit::Cloning), Error> {
        let Self { function, name, .. } = self;
        let (symbol, old) = edit::interface_of(&module.graph, function)
            .map_err(|error| EditError::of_cloning(error, module, function))?;
        let signature = Signature::of(function, &old, &module.graph.records);
        let wrong = |text: String| {
            EditError::Parameter(Message::of(format!("{text}\n  in a clone of `{signature}`")))
        };
        let mut constants = Constants { graph: (*module.graph).clone(), owner: name };
        let mut cloning = edit::Cloning {
            function: function.clone(),
            name: name.clone(),
            redirects: self.redirects,
            ..Default::default()
        };
        for (which, value) in &self.bound {
            let (position, label) = find(&old, which).map_err(wrong)?;
            if cloning.bound.iter().any(|(bound, _)| *bound == position) {
                return Err(wrong(format!("{label} is bound twice")).into());
            }
            let is_guessed = module.graph.symbols[symbol].interface.is_none();
            let constant = constants.make(&old.parameters[position].ty, value, is_guessed);
            cloning.bound.push((position, constant.map_err(|reason| wrong(format!("{label}: {reason}")))?));
        }
        for added in &self.added {
            let addition = constants.addition(added);
            cloning.added.push(addition.map_err(|reason| wrong(format!("`{}`: {reason}", added.name)))?);
        }
        Ok((constants.graph, cloning))
    }
}

/// The position of a parameter, and what messages call it.
fn find(interface: &Interface, which: &Which) -> Result<(usize, String), String> {
    let parameters = &interface.parameters;
    let (position, label) = match which {
        Which::Name(name) => {
            (parameters.iter().position(|it| it.name.as_ref() == Some(name)), format!("`{name}`"))
        }
        &Which::Position(position) => {
            ((position < parameters.len()).then_some(position), position.to_string())
        }
    };
    let label = format!("parameter {label}");
    Ok((position.ok_or_else(|| format!("there is no {label}; give a name, or a position from 0"))?, label))
}

struct Constants<'a> {
    graph: Graph,
    /// New data is named after it.
    owner: &'a str,
}

impl Constants<'_> {
    fn addition(&mut self, Added { position, name, ty, value }: &Added) -> Result<Addition, String> {
        let ty = encode::source(ty).map_err(|misfit| misfit.text())?;
        let value = match (value, self.graph.records.size(&ty)) {
            (Some(value), _) => self.make(&ty, value, false)?,
            (None, Some(size @ ..=millsim_module::verify::SIZE_LIMIT)) => {
                Constant { bytes: vec![0; size as usize], addresses: Vec::new() }
            }
            (None, _) => {
                return Err(format!("the module knows no size of `{}`", Type::of(&ty, &self.graph.records)));
            }
        };
        let parameter = interface::Parameter { name: Some(name.clone()).filter(|name| !name.is_empty()), ty };
        Ok(Addition { position: *position, parameter, value })
    }

    /// The encoder knows only numbers. So it runs twice, with every symbol at 0 and then at an address that tells
    /// which it is, and the places that differ are the addresses.
    fn make(&mut self, ty: &SourceType, value: &Value, is_lenient: bool) -> Result<Constant, String> {
        let (graph, is_marking) = (&self.graph, Cell::new(false));
        let mark = |symbol: Symbol| if is_marking.get() { u64::from(symbol.as_u32()) << 8 | 1 } else { 0 };
        let address_of =
            |name: &str| graph.find(name).map(mark).ok_or_else(|| format!("the module has no `{name}`"));
        let run = |marks| {
            is_marking.set(marks);
            let mut encoder = Encoder::new(&graph.records, &address_of, mark(graph.symbols.next_key()));
            encoder.is_lenient = is_lenient;
            let object = encoder.object(ty, value).map_err(|misfit| misfit.text())?;
            match encoder.outgoing.is_empty() {
                true => Ok((object, encoder.copies, encoder.align)),
                false => {
                    Err("a constant cannot be copied out; the address of a global is `@name`".to_owned())
                }
            }
        };
        let ((bytes, mut copies, align), (marked, marked_copies, _)) = (run(false)?, run(true)?);
        if let Some(align) = align {
            let found = addresses(&copies, &marked_copies);
            let relocation = |(offset, symbol): (u32, Symbol)| {
                let addend = word(&copies, offset as usize) as i64;
                copies[offset as usize..][..8].fill(0);
                Relocation { offset, width: Width::D, target: symbol.into(), addend, minus: None }
            };
            let relocations = found.into_iter().map(relocation).collect();
            let is_text = matches!(value, Value::String(_));
            let is_constant = is_text || matches!(ty, SourceType::Pointer { is_const: true, .. });
            let mutability = if is_constant { Mutability::Constant } else { Mutability::Writable };
            let data = Data { mutability, size: copies.len() as u32, align, bytes: copies, relocations };
            let mut names = (1..).map(|number| format!("{}.bound{number}", self.owner));
            let name = names.find(|name| graph.find(name).is_none()).unwrap_or_default();
            self.graph.symbols.push(SymbolData::new(name, Linkage::Private, Definition::Data(data)));
        }
        Ok(Constant { addresses: addresses(&bytes, &marked), bytes })
    }
}

fn word(bytes: &[u8], offset: usize) -> u64 {
    bytes[offset..].iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A mark is odd, so the first byte that differs is the start of an address.
fn addresses(plain: &[u8], marked: &[u8]) -> Vec<(u32, Symbol)> {
    let (mut found, mut offset) = (Vec::new(), 0);
    while offset < plain.len() {
        if plain[offset] == marked[offset] {
            offset += 1;
            continue;
        }
        let mark = word(marked, offset).wrapping_sub(word(plain, offset));
        found.push((offset as u32, Symbol::from_u32((mark >> 8) as u32)));
        offset += 8;
    }
    found
}
