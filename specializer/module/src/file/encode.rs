//! Writes a module's sections. `decode.rs` mirrors this file.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use millsim_members::bundle::Guard;
use millsim_members::program::Place;
use rustc_hash::FxHashMap;

use super::source::Source;
use super::wire::Writer;
use super::{HOOKS, STRINGS, SYMBOLS, WORDS};
use crate::symbols::Reference;
use crate::{
    Access, Address, Callee, Data, Definition, Edge, Function, Inst, Module, Operation, Terminator, Type,
    Value,
};

pub(super) fn sections(module: &Module) -> [(&'static str, Vec<u8>); 4] {
    let mut encoder = Encoder::default();
    let mut symbols = Writer::default();
    symbols.size(module.symbols.len());
    for (symbol, entry) in &module.symbols {
        symbols.blob(&entry.name);
        symbols.size(encoder.words.index(entry.linkage.name()));
        symbols.size(encoder.words.index(module.heading(symbol).kind.name()));
        encoder.definition(&entry.definition);
        symbols.blob(std::mem::take(&mut encoder.out.bytes));
    }
    let mut hooks = Writer::default();
    for list in [&module.constructors, &module.destructors] {
        hooks.size(list.len());
        for hook in list {
            hooks.number(hook.priority);
            hooks.size(hook.function.index());
        }
    }
    [
        (WORDS, encoder.words.finish()),
        (STRINGS, encoder.strings.finish()),
        (SYMBOLS, symbols.bytes),
        (HOOKS, hooks.bytes),
    ]
}

/// Texts, numbered in the order of their first use.
#[derive(Default)]
struct Table<'a> {
    indices: FxHashMap<Cow<'a, str>, usize>,
    entries: Writer,
}

impl<'a> Table<'a> {
    fn index(&mut self, text: impl Into<Cow<'a, str>>) -> usize {
        let next = self.indices.len();
        *self.indices.entry(text.into()).or_insert_with_key(|text| {
            self.entries.blob(&**text);
            next
        })
    }

    fn finish(self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.size(self.indices.len());
        [writer.bytes, self.entries.bytes].concat()
    }
}

#[derive(Default)]
struct Encoder<'a> {
    out: Writer,
    words: Table<'a>,
    strings: Table<'a>,
    /// Saves spelling a type out each time.
    type_words: FxHashMap<Type, usize>,
    /// Values and lines are written as distances from the last ones, which keeps them to a byte.
    last_value: i64,
    last_line: i64,
}

impl<'a> Encoder<'a> {
    fn word(&mut self, word: &'static str) {
        self.out.size(self.words.index(word));
    }

    fn string(&mut self, text: &'a str) {
        self.out.size(self.strings.index(text));
    }

    fn entity(&mut self, entity: impl EntityRef) {
        self.out.size(entity.index());
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut item: impl FnMut(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.out.size(items.len());
        items.for_each(|each| item(self, each));
    }

    fn option<T>(&mut self, option: Option<T>, item: impl FnMut(&mut Self, T)) {
        self.list(option, item);
    }

    fn name(&mut self, name: &Option<Box<str>>) {
        self.option(name.as_deref(), |this, name| this.out.blob(name));
    }

    fn ty(&mut self, ty: Type) {
        self.out.size(*self.type_words.entry(ty).or_insert_with(|| self.words.index(ty.to_string())));
    }

    fn value(&mut self, value: Value) {
        let index = value.index() as i64;
        self.out.signed(index - std::mem::replace(&mut self.last_value, index));
    }

    fn values(&mut self, values: &[Value]) {
        self.list(values.iter().copied(), Self::value);
    }

    fn place(&mut self, place: Option<Place>) {
        self.out.size(place.map_or(0, |place| 1 + place.scope.index()));
        if let Some(Place { line, .. }) = place {
            self.out.signed(i64::from(line) - std::mem::replace(&mut self.last_line, line.into()));
        }
    }

    fn definition(&mut self, definition: &'a Definition) {
        match definition {
            Definition::Undefined => {}
            Definition::Function(function) => self.function(function),
            Definition::Data(data) => self.data(data),
            Definition::Alias { target, offset } => {
                self.entity(*target);
                self.out.signed(*offset);
            }
        }
    }

    fn data(&mut self, data: &Data) {
        self.word(data.mutability.name());
        self.out.number(data.size);
        self.out.number(data.align);
        self.out.blob(&data.bytes);
        self.list(&data.relocations, |this, relocation| {
            this.out.number(relocation.offset);
            this.word(relocation.width.name());
            this.reference(relocation.target);
            this.out.signed(relocation.addend);
            this.option(relocation.minus, Self::reference);
        });
    }

    fn reference(&mut self, reference: Reference) {
        self.entity(reference.symbol);
        self.option(reference.block, Self::entity);
    }

    fn function(&mut self, function: &'a Function) {
        (self.last_value, self.last_line) = (0, 0);
        self.list(function.results.iter().copied(), Self::ty);
        self.list(function.values.values(), |this, value| {
            this.ty(value.ty);
            this.name(&value.name);
        });
        self.list(function.locals.values(), |this, local| {
            this.out.number(local.size);
            this.out.number(local.align);
        });
        self.values(&function.restricted);
        self.list(function.alias_classes.values(), |this, class| this.string(class));
        self.list(&function.scopes, |this, scope| {
            this.string(&scope.function);
            this.string(&scope.file);
            this.place(scope.call);
        });
        if function.is_replaceable {
            self.word(Function::REPLACEABLE);
        }
        self.word(function.inlining.name());
        self.word(function.goal.name());
        self.list(function.blocks.values(), |this, block| {
            this.name(&block.name);
            this.values(&block.parameters);
            this.list(&block.insts, Self::inst);
            this.terminator(&block.terminator);
            this.place(block.place);
        });
    }

    fn inst(&mut self, inst: &'a Inst) {
        self.word(match inst.operation {
            Operation::None => "none",
            Operation::Local(_) => "local",
            Operation::Call { callee: Callee::Indirect(_), .. } => "call*",
            _ => inst.operation.mnemonic(),
        });
        self.fields(&inst.operation);
        self.values(&inst.results);
        self.place(inst.place);
    }

    fn fields(&mut self, operation: &'a Operation) {
        match operation {
            Operation::None | Operation::VectorBytes | Operation::Window => {}
            Operation::Con(bits) => self.out.number(*bits),
            Operation::Symbol { symbol, offset } => {
                self.entity(*symbol);
                self.out.signed(*offset);
            }
            Operation::Local(local) => self.entity(*local),
            Operation::Label(block) => self.entity(*block),
            Operation::Read(register) => self.word(register.name()),
            Operation::Compute { condition, operands, .. } => {
                self.option(condition.map(|condition| condition.name()), Self::word);
                self.values(operands);
            }
            Operation::Pick { selector, chosen, otherwise } => {
                self.value(*selector);
                self.value(*chosen);
                self.option(*otherwise, Self::value);
            }
            Operation::Lea(address) => self.address(address),
            Operation::Load { address, access } => {
                self.address(address);
                self.access(*access);
            }
            Operation::Store { guard, address, value, access } => {
                self.guard(*guard);
                self.address(address);
                self.value(*value);
                self.access(*access);
            }
            Operation::Args(bytes) => self.out.number(*bytes),
            Operation::Call { guard, callee, arguments, window } => {
                match *callee {
                    Callee::Direct(symbol) => self.entity(symbol),
                    Callee::Indirect(target) => self.value(target),
                }
                self.guard(*guard);
                self.values(arguments);
                self.option(*window, Self::value);
            }
            Operation::Outcall { service, arguments } => {
                self.word(service.name());
                self.values(arguments);
            }
            Operation::Pass { rights, .. } | Operation::Grant { rights, .. } => {
                self.word(rights.name());
                operation.each_operand(|&value| self.value(value));
            }
            Operation::Alloca(_) | Operation::Dealloca(_) | Operation::Revoke { .. } => {
                operation.each_operand(|&value| self.value(value));
            }
            Operation::Unsupported(what) => self.string(what),
        }
    }

    fn address(&mut self, address: &Address) {
        self.value(address.base);
        self.option(address.index, |this, (index, scale)| {
            this.value(index);
            this.word(scale.name());
        });
        self.out.signed(address.offset);
    }

    fn access(&mut self, access: Access) {
        self.out.size(match access {
            Access::Plain => 0,
            Access::Volatile => 1,
            Access::Typed(class) => 2 + class.index(),
        });
    }

    fn guard(&mut self, guard: Option<Guard<Value>>) {
        self.option(guard, |this, guard| {
            this.word(guard.sense.name());
            this.value(guard.predicate);
        });
    }

    fn terminator(&mut self, terminator: &Terminator) {
        self.word(if matches!(terminator, Terminator::Br(_)) { "goto" } else { terminator.mnemonic() });
        if let Terminator::Retn(results) = terminator {
            return self.values(results);
        }
        terminator.each_own_operand(|&value| self.value(value));
        match terminator {
            Terminator::Switch { cases, default, .. } => {
                self.list(cases, |this, (key, edge)| {
                    this.out.number(*key);
                    this.edge(edge);
                });
                self.edge(default);
            }
            Terminator::Jump { edges, .. } => self.list(edges, Self::edge),
            _ => terminator.each_edge(|edge| self.edge(edge)),
        }
    }

    fn edge(&mut self, edge: &Edge) {
        self.entity(edge.target);
        self.values(&edge.arguments);
        self.option(edge.weight, |this, weight| this.out.number(weight));
    }
}
