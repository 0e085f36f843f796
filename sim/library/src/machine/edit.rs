//! Editing the module of a machine that keeps its memory.
//!
//! The whole module is linked and specialized again, so no inlined copy is missed. The new image is laid out
//! around what memory holds. Nothing of the machine changes until that has succeeded.

use std::collections::{BTreeSet, HashMap};

use millsim_members::Width;
use millsim_members::data::Relocation;
use millsim_members::succession::Predecessor;
use millsim_module::link;
use millsim_module::symbols::Mutability;
use millsim_module::{Data, Definition, Linkage, Operation, Symbol, SymbolData};

use super::program::{self, Program};
use super::{Core, Machine, host};
use crate::provided::is_in_library;
use crate::{Edit, EditError, Error, Member, Message, Module, Specializer};

/// A constant that points to the private functions which only the machine's memory may still point to.
const KEEPER: &str = "__mill_kept";

/// What becomes of a variable that a machine has, and that a module defines again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variables {
    Keep,
    /// It takes its new first value. If its size changes, it is a new object.
    Reset,
}

/// An edit keeps the machine's memory: variables, the heap, open files, and pointers to data and to functions. One
/// that fails leaves the machine as it was. `docs/editing.md` has the rules.
impl Machine {
    /// Does [`Module::replace`] to its module. Every later call reaches the new body, also through a pointer
    /// that was stored before.
    ///
    /// ```
    /// use millsim::{Machine, Member, Module, Run, Specializer, Value};
    ///
    /// let counter = |step: u32| {
    ///     let body = format!("%old = load w [@count]\n %new = add %old, {step}\n store [@count], %new\n retn %new");
    ///     Module::from_genasm(&format!("data @count {{ w 0 }}\n func @next() -> w {{\n {body}\n}}"), "count.gen")
    /// };
    /// let mut machine = Machine::new(&counter(1)?, &Specializer::new(Member::builtin("tin")?), &Run::new("count"))?;
    /// machine.call("next", &[])?;
    /// machine.replace("next", &counter(10)?)?;
    /// assert_eq!(machine.call("next", &[])?.results, [Value::from(11)]);
    /// # Ok::<(), millsim::Error>(())
    /// ```
    pub fn replace(&mut self, name: &str, donor: &Module) -> Result<Edit, Error> {
        self.edit(&[], |module| module.replace(name, donor))
    }

    /// Does [`Module::define`] to its module. A variable that the machine has already keeps its value, and must keep
    /// its size.
    ///
    /// If the donor replaces nothing, its constructors then run. An [`Error::Call`] says that one of them did not
    /// return; the edit has been made in that case.
    pub fn define(&mut self, donor: &Module) -> Result<Edit, Error> {
        self.define_with(donor, Variables::Keep)
    }

    pub(crate) fn define_with(&mut self, donor: &Module, variables: Variables) -> Result<Edit, Error> {
        let is_reset = |entry: &&SymbolData| {
            variables == Variables::Reset && entry.linkage == Linkage::Public && is_variable(entry)
        };
        let reset: Vec<&str> = donor.graph.symbols.values().filter(is_reset).map(|it| &*it.name).collect();
        let old = self.module().graph.clone();
        let edit = self.edit(&reset, |module| module.define(donor))?;
        let was_defined = |name: &String| {
            let entry = old.find(name).map(|symbol| &old.symbols[symbol]);
            entry.is_some_and(|it| it.definition != Definition::Undefined && !link::is_stand_in(it))
        };
        if !edit.replaced.iter().any(was_defined) {
            self.construct(old.constructors.len())?;
        }
        Ok(edit)
    }

    /// Runs the module's constructors, but for so many at the start of its list.
    fn construct(&mut self, done: usize) -> Result<(), Error> {
        let graph = self.program.linked.graph.clone();
        let mut hooks = graph.constructors.get(done..).unwrap_or_default().to_vec();
        hooks.sort_by_key(|hook| hook.priority);
        for hook in hooks.iter().filter(|hook| graph.function(hook.function).is_some()) {
            let address = self.program.helper(&graph.symbols[hook.function].name);
            let ran = self.run_at(address, &self.arguments.clone(), &[], self.limit());
            self.flush();
            ran?;
        }
        Ok(())
    }

    /// Makes a function of the C library callable, if the name is that of one which nothing has used.
    pub(crate) fn link_from_library(&mut self, name: &str) -> Result<(), Error> {
        if self.linked().find(name).is_some() || !is_in_library(name) {
            return Ok(());
        }
        self.load(self.module().clone(), self.specializer.clone(), Some(name), &[])
    }

    /// Goes on with the same memory on another member, whose caches are cold.
    pub(crate) fn move_to(&mut self, member: Member) -> Result<(), Error> {
        self.load(self.module().clone(), self.specializer.for_member(member), None, &[])
    }

    pub(crate) fn member(&self) -> &Member {
        self.specializer.member()
    }

    pub(crate) fn linked(&self) -> &millsim_module::Module {
        &self.program.linked.graph
    }

    fn edit(
        &mut self,
        reset: &[&str],
        change: impl Fn(&mut Module) -> Result<Edit, Error>,
    ) -> Result<Edit, Error> {
        let mut module = self.module().clone();
        let mut edit = change(&mut module)?;
        let (before, after) = (pointed_to(&self.module().graph), pointed_to(&module.graph));
        let is_private = |name: &&str| is_private_in(&module.graph, name).unwrap_or(true);
        let orphans: Vec<&str> = before.difference(&after).copied().filter(is_private).collect();
        if !orphans.is_empty() {
            module = keeping(self.module(), &orphans);
            edit = change(&mut module)?;
        }
        self.load(module, self.specializer.clone(), None, reset)?;
        Ok(edit)
    }

    /// `wanted` is a name of the C library to link as well.
    fn load(
        &mut self,
        source: Module,
        specializer: Specializer,
        wanted: Option<&str>,
        reset: &[&str],
    ) -> Result<(), Error> {
        // What the library has once had must stay, or its streams and its heap would start again.
        let is_from_library = |it: &&SymbolData| it.linkage == Linkage::Weak && is_in_library(&it.name);
        let kept = self.linked().symbols.values().filter(is_from_library).map(|entry| &*entry.name);
        let linked = program::link(
            &source,
            &host::stubs(&self.imports)?,
            kept.chain(wanted).map(str::to_owned).collect(),
        )?;
        self.check_names(&linked.graph)?;

        let data_bytes = self.core.borrow_dependent().host().data_bytes();
        let predecessor = Predecessor { image: &self.program.image.content, data_bytes };
        let (image, fresh) = specializer.successor(&linked, predecessor, reset)?;
        check_addresses(predecessor.image, &image.content, reset)?;

        self.core = Core::new(image.clone(), |image| {
            self.core.with_dependent_mut(|_, engine| engine.hand_on(&image.content, &image.member.0, &fresh))
        });
        (self.program, self.specializer) = (Program::of(source, linked, image), specializer);
        self.prepare_engine();
        Ok(())
    }

    /// Memory goes by names, and the linker takes a private symbol's name away if the C library needs it.
    fn check_names(&self, linked: &millsim_module::Module) -> Result<(), Error> {
        let variables =
            self.linked().symbols.values().filter(|it| it.linkage == Linkage::Private && is_variable(it));
        let mut private = pointed_to(self.linked());
        private.extend(variables.map(|entry| &*entry.name));
        match linked.symbols.values().find(|it| it.linkage == Linkage::Weak && private.contains(&*it.name)) {
            Some(SymbolData { name, .. }) => Err(refused(format!(
                "the new code needs a `{name}` from elsewhere, but the machine has a `static` one of that name\n  \
                 rename the `static` one, and start a new machine"
            ))),
            None => Ok(()),
        }
    }
}

fn check_addresses(
    old: &millsim_members::Image,
    new: &millsim_members::Image,
    reset: &[&str],
) -> Result<(), Error> {
    let variables: HashMap<&str, _> =
        old.data.iter().filter(|it| it.is_writable).map(|it| (&*it.name, it)).collect();
    for new in new.data.iter().filter(|new| new.is_writable && !reset.contains(&&*new.name)) {
        if let Some(old) = variables.get(&*new.name).filter(|old| old.address != new.address) {
            let change = match old.size == new.size {
                true => "needs a larger alignment".to_owned(),
                false => format!("would have {} bytes in place of {}", new.size, old.size),
            };
            return Err(refused(format!(
                "`{}` {change}, so the machine cannot keep it\n  give the new variable another name",
                new.name
            )));
        }
    }
    Ok(())
}

fn refused(text: String) -> Error {
    EditError::Refused(Message::of(text)).into()
}

fn is_variable(entry: &SymbolData) -> bool {
    matches!(&entry.definition, Definition::Data(data) if data.mutability == Mutability::Writable)
}

fn is_private_in(graph: &millsim_module::Module, name: &str) -> Option<bool> {
    Some(graph.symbols[graph.find(name)?].linkage == Linkage::Private)
}

/// The private functions whose addresses the module takes.
fn pointed_to(graph: &millsim_module::Module) -> BTreeSet<&str> {
    let mut targets: Vec<Symbol> = Vec::new();
    for entry in graph.symbols.values() {
        match &entry.definition {
            Definition::Data(data) => {
                targets.extend(data.references().filter(|it| it.block.is_none()).map(|it| it.symbol));
            }
            Definition::Function(function) => {
                let insts = function.blocks.values().flat_map(|block| &block.insts);
                targets.extend(insts.filter_map(|inst| match inst.operation {
                    Operation::Symbol { symbol, .. } => Some(symbol),
                    _ => None,
                }));
            }
            Definition::Undefined | Definition::Alias { .. } => {}
        }
    }
    let functions =
        targets.into_iter().filter(|&it| graph.function(it).is_some()).map(|it| &graph.symbols[it]);
    functions.filter(|entry| entry.linkage == Linkage::Private).map(|entry| &*entry.name).collect()
}

/// The module with these functions added to its [`KEEPER`].
fn keeping(module: &Module, names: &[&str]) -> Module {
    let mut graph = (*module.graph).clone();
    let keeper = graph
        .find(KEEPER)
        .unwrap_or_else(|| graph.symbols.push(SymbolData::new(KEEPER, Linkage::Weak, Definition::Undefined)));
    let mut kept: Vec<Symbol> = names.iter().filter_map(|name| graph.find(name)).collect();
    graph.symbols[keeper].definition.each_symbol(|symbol| kept.push(symbol));
    let word = Width::D.bytes();
    let pointer = |(index, &symbol): (u32, &Symbol)| Relocation {
        offset: index * word,
        width: Width::D,
        target: symbol.into(),
        addend: 0,
        minus: None,
    };
    graph.symbols[keeper].definition = Definition::Data(Data {
        mutability: Mutability::Constant,
        size: kept.len() as u32 * word,
        align: word,
        bytes: Vec::new(),
        relocations: (0..).zip(&kept).map(pointer).collect(),
    });
    Module { flags: module.flags.clone(), ..Module::new(graph) }
}
