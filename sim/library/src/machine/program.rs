//! From a module to an image in which every public function can be called, and the names in that image.

use std::collections::HashMap;

use millsim_llvm::runtime;
use millsim_members::Diagnostic;
use millsim_members::image::START;
use millsim_module::interface::{Interface, Plan, Records, SourceType};
use millsim_module::link::{self, Input, Roots, Undefined};
use millsim_module::{Definition, Linkage, Symbol};

use crate::{CallError, Error, Image, Message, Module, Signature, Specializer};

pub(super) const SET_UP: &str = "__mill_set_up";
pub(super) const FLUSH: &str = "__mill_flush";
pub(super) const ALLOCATE: &str = "__mill_allocate";
pub(super) const FREE: &str = "__mill_free";
pub(super) const ASK_HOST: &str = "__mill_ask_host";

pub(super) struct Program {
    /// As the user gave it.
    pub source: Module,
    pub linked: Module,
    pub image: Image,
    symbols: HashMap<String, Symbol>,
    addresses: HashMap<String, u64>,
}

/// A signature that can be called.
#[derive(Clone)]
pub(super) struct Callable {
    pub signature: Signature,
    pub interface: Interface,
    pub plan: Plan,
}

/// The module with what a machine adds to it, the C library, and the stubs of the host's functions.
/// It has the library's `names` even if nothing uses them.
pub(super) fn link(
    module: &Module,
    stubs: &[millsim_module::Module],
    names: Vec<String>,
) -> Result<Module, Error> {
    let mut graph = (*module.graph).clone();
    // With a start routine, the specializer would keep only what that reaches.
    if let Some(start) = graph.find(START) {
        let entry = &mut graph.symbols[start];
        (entry.name, entry.linkage) = (format!("{START}.unused"), Linkage::Private);
    }
    let support = Module::from_genasm(include_str!("support.gen"), "support.gen")?;
    let mut inputs = vec![Input::new("the module", &graph), Input::new("the machine", &*support.graph)];
    inputs.extend(stubs.iter().map(|stub| Input::new("the host's functions", stub)));
    let roots = Roots { names, all_public: true, undefined: Undefined::Fault };
    let linked = link::program(&inputs, &[runtime::library()], &roots);
    let linked = linked.map_err(|error| Error::Link(Message::of(error)))?;
    Ok(Module { flags: module.flags.clone(), ..Module::new(linked.module) })
}

impl Program {
    pub fn new(
        module: &Module,
        specializer: &Specializer,
        stubs: &[millsim_module::Module],
    ) -> Result<Self, Error> {
        let linked = link(module, stubs, Vec::new())?;
        let image = specializer.image(&linked)?;
        Ok(Self::of(module.clone(), linked, image))
    }

    pub fn of(source: Module, linked: Module, image: Image) -> Self {
        let routines = image
            .content
            .routines
            .iter()
            .filter_map(|it| Some((it.name.clone(), image.content.pointer_to(it)?)));
        let data = image.content.data.iter().map(|datum| (datum.name.clone(), datum.address));
        let addresses = routines.chain(data).collect();
        let symbols = linked.graph.symbols.iter().map(|(symbol, it)| (it.name.clone(), symbol)).collect();
        Self { source, linked, image, symbols, addresses }
    }

    pub fn records(&self) -> &Records {
        &self.linked.graph.records
    }

    /// Of a function of `support.gen`, or of a constructor.
    pub fn helper(&self, name: &str) -> u64 {
        self.addresses[name]
    }

    /// The symbol in the linked module, and an offset from it. Linking has left no aliases, and may have given
    /// the name of a private symbol to one of the C library's.
    fn find(&self, name: &str) -> Result<(Symbol, i64), CallError> {
        let source = &self.source.graph;
        let (mut own, mut total, mut last) = (source.find(name), 0i64, name);
        if own.is_some_and(|own| {
            source.symbols[own].linkage == Linkage::Private && source.function(own).is_some()
        }) {
            return Err(uncallable(format!(
                "`{name}` is private (`static`), so the compiler may have fitted it to its callers\n  \
                 make it public, or compile with `--replaceable {name}`"
            )));
        }
        while let Some(&Definition::Alias { target, offset }) = own.map(|own| &source.symbols[own].definition)
        {
            (own, total, last) = (Some(target), total.wrapping_add(offset), &source.symbols[target].name);
        }
        let found = self.symbols.get(last).filter(|_| self.addresses.contains_key(last));
        found.map(|&symbol| (symbol, total)).ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> CallError {
        let defined = self.source.graph.symbols.values().filter(|it| it.definition != Definition::Undefined);
        let unknown = Diagnostic::new(format!("the module has no `{name}`")).advice(format!(
            "`--replaceable {name}` keeps a `static` or unused function of a C source; \
             the C library's are there only if they are used"
        ));
        let others = defined.map(|it| &*it.name).filter(|&other| other != name);
        CallError::Unknown(Message::of(unknown.suggest(name, others)))
    }

    pub fn address(&self, name: &str) -> Result<u64, CallError> {
        let (symbol, offset) = self.find(name)?;
        Ok(self.addresses[&self.linked.graph.symbols[symbol].name].wrapping_add_signed(offset))
    }

    pub fn callable(&self, name: &str) -> Result<Callable, CallError> {
        let (graph, (symbol, offset)) = (&self.linked.graph, self.find(name)?);
        let Some(function) = graph.function(symbol).filter(|_| offset == 0) else {
            return Err(uncallable(format!("`{name}` is data, not a function")));
        };
        let signature = Signature::of_symbol(graph, symbol).ok_or_else(|| {
            uncallable(format!(
                "`{name}` takes or gives a vector of the member's own length, which has no type"
            ))
        })?;
        let callable = Callable::new(Signature { name: name.to_owned(), ..signature }, self.records())?;
        match callable.plan.signature().matches(&function.signature()) {
            true => Ok(callable),
            false => Err(packed(&callable.signature)),
        }
    }
}

impl Callable {
    pub fn new(signature: Signature, records: &Records) -> Result<Self, CallError> {
        let refused =
            |reason: &dyn std::fmt::Display| uncallable(format!("cannot call `{signature}`: {reason}"));
        let interface = signature.interface().ok_or_else(|| uncallable("a type nests too deeply".into()))?;
        let has_record = interface.types().any(|ty| matches!(ty, SourceType::Record(_)));
        if interface.packed_for.is_some() && (has_record || interface.is_variadic) {
            return Err(packed(&signature));
        }
        let plan = interface.plan(records).map_err(|reason| refused(&reason))?;
        Ok(Self { signature, interface, plan })
    }
}

fn packed(signature: &Signature) -> CallError {
    uncallable(format!("cannot call `{signature}`\n  it was {}", signature.note().unwrap_or_default()))
}

fn uncallable(text: String) -> CallError {
    CallError::Uncallable(Message::of(text))
}
