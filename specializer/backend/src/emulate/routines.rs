//! Copies emulation routines into a module, with all that they use.

use std::collections::VecDeque;
use std::mem::take;

use cranelift_entity::EntityRef;
use millsim_members::Opcode;
use millsim_module::graph::Test;
use millsim_module::{
    Block, Builder, Definition, Edge, Function, Linkage, Module, Signature, Symbol, SymbolData, Terminator,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Error;

const PREFIX: &str = "__mill_";

/// A symbol that has its number, and is still to be copied.
enum Wanted {
    /// Called in place of an op.
    Routine { name: String, signature: Signature },
    /// Used by a routine.
    Support(Symbol),
}

pub struct Routines<'a> {
    /// How many symbols the module had.
    first: usize,
    library: &'a Module,
    /// The module's names, from the first copy on.
    names: FxHashSet<String>,
    routines: FxHashMap<String, Symbol>,
    /// From the library's symbols to the module's.
    support: FxHashMap<Symbol, Symbol>,
    pending: VecDeque<Wanted>,
}

impl<'a> Routines<'a> {
    pub fn new(first: usize, library: &'a Module) -> Self {
        Self {
            first,
            library,
            names: FxHashSet::default(),
            routines: FxHashMap::default(),
            support: FxHashMap::default(),
            pending: VecDeque::new(),
        }
    }

    /// The symbol that the routine for `op`, such as `addf_d`, is going to have.
    pub fn request(&mut self, op: &str, signature: &Signature) -> Symbol {
        let next = self.next_symbol();
        *self.routines.entry(op.to_owned()).or_insert_with(|| {
            self.pending
                .push_back(Wanted::Routine { name: format!("{PREFIX}{op}"), signature: signature.clone() });
            next
        })
    }

    fn request_support(&mut self, symbol: &mut Symbol) {
        let next = self.next_symbol();
        *symbol = *self.support.entry(*symbol).or_insert_with(|| {
            self.pending.push_back(Wanted::Support(*symbol));
            next
        });
    }

    fn next_symbol(&self) -> Symbol {
        Symbol::new(self.first + self.routines.len() + self.support.len())
    }

    /// Appends the next symbol that was asked for, if there is one.
    pub fn copy_next(&mut self, into: &mut Module) -> Result<Option<Symbol>, Error> {
        let (name, mut definition) = match self.pending.pop_front() {
            None => return Ok(None),
            Some(Wanted::Support(symbol)) => {
                let SymbolData { name, definition, .. } = &self.library.symbols[symbol];
                (name.clone(), definition.clone())
            }
            Some(Wanted::Routine { name, signature }) => {
                let found = self.library.find(&name).and_then(|symbol| self.library.function(symbol));
                let usable = found.filter(|routine| routine.signature().matches(&signature));
                let guarded = usable.map(|routine| Definition::Function(Box::new(guarded(routine))));
                (name, guarded.unwrap_or(Definition::Undefined))
            }
        };
        match &mut definition {
            Definition::Function(function) => {
                let insts = function.blocks.values_mut().flat_map(|block| &mut block.insts);
                insts
                    .filter_map(|inst| inst.operation.symbol_mut())
                    .for_each(|used| self.request_support(used));
            }
            Definition::Data(data) => {
                for relocation in &mut data.relocations {
                    for reference in [&mut relocation.target].into_iter().chain(&mut relocation.minus) {
                        self.request_support(&mut reference.symbol);
                    }
                }
            }
            Definition::Undefined | Definition::Alias { .. } => return Err(Error::MissingRoutine { name }),
        }
        let name = self.unused(name, into);
        Ok(Some(into.symbols.push(SymbolData::new(name, Linkage::Private, definition))))
    }

    fn unused(&mut self, mut name: String, module: &Module) -> String {
        if self.names.is_empty() {
            self.names.extend(module.symbols.values().map(|data| data.name.clone()));
        }
        while !self.names.insert(name.clone()) {
            name.push_str(".emulation");
        }
        name
    }
}

/// A copy that returns the NaR which survives among its operands, and keeps it from the routine's branches.
fn guarded(routine: &Function) -> Function {
    let mut function = routine.clone();
    let (parameters, result) = (function.parameters().to_vec(), function.results[0]);
    let entry = &mut function.blocks[Block::ENTRY];
    let place = entry.insts.iter().find_map(|inst| inst.place).or(entry.place);
    let join = |code: &mut Builder| -> Value {
        parameters[1..].iter().fold(parameters[0], |joined, &next| code.binary(Opcode::Or, joined, next))
    };
    // Where nothing could fault on the NaR, a pick lets it overrule the result, and no branch is needed.
    if let Terminator::Retn(results) = &entry.terminator
        && !entry.insts.iter().any(|inst| inst.operation.has_effect())
    {
        let (computed, body) = (results[0], take(&mut entry.insts));
        let mut code = Builder { function: &mut function, block: Block::ENTRY, place };
        let joined = join(&mut code);
        code.function.blocks[Block::ENTRY].insts.extend(body);
        let answer = code.pick(joined, computed, computed);
        code.terminate(Terminator::Retn([answer].into_iter().collect()));
        return function;
    }
    let mut moved = take(entry);
    entry.parameters = take(&mut moved.parameters);
    let (body, refusal) = (function.blocks.push(moved), function.add_block(&[]));
    let mut code = Builder { function: &mut function, block: Block::ENTRY, place };
    let joined = join(&mut code);
    let predicate = code.unary(Opcode::Isnar, joined);
    let edges = [(refusal, 1), (body, 1 << 20)]
        .map(|(target, weight)| Edge { weight: Some(weight), ..Edge::new(target, []) });
    code.terminate(Terminator::Branch { test: Test::Either, predicate, edges });
    code.block = refusal;
    let nar = code.resize(joined, result);
    code.terminate(Terminator::Retn([nar].into_iter().collect()));
    function
}
