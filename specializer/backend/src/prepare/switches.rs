//! Turns each switch into comparisons and jumps through tables.

use millsim_members::data::Relocation;
use millsim_members::ops::Unit;
use millsim_members::{Member, Opcode, Width};
use millsim_module::graph::Test;
use millsim_module::symbols::{Mutability, Reference};
use millsim_module::{
    Access, Address, Block, Builder, Data, Definition, Edge, Linkage, Module, Operation, Symbol, SymbolData,
    Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::options::{Options, Transformation};

/// The most table entries that one run may cost.
const TABLE_SPREAD: u128 = 10;
/// On any member, testing this many runs of keys in turn beats a table's load and indirect branch.
const CHAIN_RUNS: usize = 5;

pub fn expand(module: &mut Module, member: &Member, options: &Options) {
    // A member tests as many keys in one instruction as it has slots to compare and to branch in.
    let at_once =
        [Unit::Alu, Unit::Control].map(|unit| member.slots_with(unit).len()).into_iter().min().unwrap_or(1)
            as usize;
    let chain_runs = CHAIN_RUNS.max(3 * at_once);
    let table_runs = if options.allows(Transformation::Tables) { chain_runs + 1 } else { usize::MAX };
    let mut tables = Tables { first: module.symbols.len(), made: Vec::new(), chain_runs, table_runs };
    let mut owners: Vec<Symbol> = Vec::new();
    for (symbol, data) in module.symbols.iter_mut() {
        let Definition::Function(function) = &mut data.definition else { continue };
        for block in function.blocks.keys() {
            if matches!(function.blocks[block].terminator, Terminator::Switch { .. }) {
                let place = function.blocks[block].place;
                expand_one(Builder { function, block, place }, &mut tables);
            }
        }
        owners.resize(tables.made.len(), symbol);
    }
    let taken: FxHashSet<String> = module.symbols.values().map(|data| data.name.clone()).collect();
    for (number, (entries, symbol)) in tables.made.into_iter().zip(owners).enumerate() {
        let mut name = format!("{}.cases{number}", module.symbols[symbol].name);
        while taken.contains(&name) {
            name.push('_');
        }
        let definition = Definition::Data(table_data(symbol, &entries));
        module.symbols.push(SymbolData::new(name, Linkage::Private, definition));
    }
}

/// The tables made so far, which become the symbols from `first` on.
struct Tables {
    first: usize,
    made: Vec<Vec<Block>>,
    /// Up to so many runs are tested one after another, and from so many on a table is made.
    chain_runs: usize,
    table_runs: usize,
}

fn table_data(symbol: Symbol, entries: &[Block]) -> Data {
    let size = Width::D.bytes();
    let relocations = entries.iter().zip(0..).map(|(&block, index)| Relocation {
        offset: index * size,
        width: Width::D,
        target: Reference { symbol, block: Some(block) },
        addend: 0,
        minus: None,
    });
    Data {
        mutability: Mutability::Constant,
        size: entries.len() as u32 * size,
        align: size,
        bytes: Vec::new(),
        relocations: relocations.collect(),
    }
}

/// Consecutive keys that go the same way.
struct Run {
    low: u128,
    high: u128,
    edge: Edge,
}

fn same_way(a: &Edge, b: &Edge) -> bool {
    a.target == b.target && a.arguments == b.arguments
}

fn weight<'a>(edges: impl IntoIterator<Item = &'a Edge>) -> u32 {
    edges.into_iter().fold(0, |sum, edge| sum.saturating_add(edge.weight.unwrap_or(1)))
}

fn expand_one(builder: Builder, tables: &mut Tables) {
    let switch = std::mem::take(&mut builder.function.blocks[builder.block].terminator);
    let Terminator::Switch { value, mut cases, default } = switch else { return };
    cases.sort_by_key(|&(key, _)| key);
    let mut runs: Vec<Run> = Vec::new();
    for (key, edge) in cases {
        match runs.last_mut() {
            Some(run) if run.high + 1 == key && same_way(&run.edge, &edge) => {
                run.high = key;
                run.edge.weight = Some(weight([&run.edge, &edge]));
            }
            _ => runs.push(Run { low: key, high: key, edge }),
        }
    }
    Expansion { builder, tables, value, default }.dispatch(&runs);
}

struct Expansion<'a, 'b> {
    builder: Builder<'a>,
    tables: &'b mut Tables,
    value: Value,
    default: Edge,
}

impl Expansion<'_, '_> {
    /// Each call halves the runs, so the recursion is shallow.
    fn dispatch(&mut self, runs: &[Run]) {
        match runs {
            [first, .., last]
                if runs.len() >= self.tables.table_runs
                    && last.high - first.low < TABLE_SPREAD * runs.len() as u128 =>
            {
                self.table(runs, first.low, last.high);
            }
            _ if runs.len() <= self.tables.chain_runs => self.chain(runs),
            _ => {
                let (lower, upper) = runs.split_at(runs.len() / 2);
                let below = self.builder.with_constant(Opcode::Lssu, self.value, upper[0].low);
                let edges =
                    [lower, upper].map(|half| self.edge_to_new_block(half.iter().map(|run| &run.edge)));
                let targets = [edges[0].target, edges[1].target];
                self.branch(below, edges);
                for (target, half) in targets.into_iter().zip([lower, upper]) {
                    self.builder.block = target;
                    self.dispatch(half);
                }
            }
        }
    }

    fn edge_to_new_block<'e>(&mut self, onward: impl IntoIterator<Item = &'e Edge>) -> Edge {
        Edge { weight: Some(weight(onward)), ..Edge::new(self.builder.function.add_block(&[]), []) }
    }

    fn branch(&mut self, predicate: Value, edges: [Edge; 2]) {
        self.builder.terminate(Terminator::Branch { test: Test::Either, predicate, edges });
    }

    fn above(&mut self, low: u128) -> Value {
        if low == 0 { self.value } else { self.builder.with_constant(Opcode::Sub, self.value, low) }
    }

    fn chain(&mut self, runs: &[Run]) {
        let mut runs: Vec<&Run> = runs.iter().collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.edge.weight));
        let default = self.default.clone();
        self.builder.terminate(Terminator::Br(default.clone()));
        for (index, run) in runs.iter().enumerate() {
            let matches = if run.low == run.high {
                self.builder.with_constant(Opcode::Eql, self.value, run.low)
            } else {
                let offset = self.above(run.low);
                self.builder.with_constant(Opcode::Lequ, offset, run.high - run.low)
            };
            let otherwise = match &runs[index + 1..] {
                [] => default.clone(),
                rest => self.edge_to_new_block(rest.iter().map(|run| &run.edge).chain([&default])),
            };
            let next = otherwise.target;
            self.branch(matches, [run.edge.clone(), otherwise]);
            self.builder.block = next;
        }
    }

    fn table(&mut self, runs: &[Run], low: u128, high: u128) {
        // A few unused entries at the front are cheaper than a subtraction.
        let low = if low < TABLE_SPREAD { 0 } else { low };
        let index = self.above(low);
        // An index past the table reads something of no matter, or a NaR, and takes the default.
        let symbol = Symbol::from_u32((self.tables.first + self.tables.made.len()) as u32);
        let base = self.builder.value(Operation::Symbol { symbol, offset: 0 }, Type::Pointer);
        let entry = Address { base, index: Some((index, Width::D)), offset: 0 };
        let target = self.builder.load(Type::Pointer, entry, Access::Plain);
        let inside = self.builder.with_constant(Opcode::Lequ, index, high - low);
        let onward = self.edge_to_new_block(runs.iter().map(|run| &run.edge));
        let jumping = onward.target;
        self.branch(inside, [onward, self.default.clone()]);

        let mut edges: Vec<Edge> = Vec::new();
        let mut known = FxHashMap::default();
        let mut entries: Vec<Block> = Vec::new();
        let default = self.default.clone();
        for run in runs {
            for (edge, end) in [(&default, run.low - low), (&run.edge, run.high - low + 1)] {
                if entries.len() < end as usize {
                    let target = *known.entry((edge.target, &edge.arguments)).or_insert_with(|| {
                        let forward = self.edge_to_new_block([edge]);
                        self.builder.block = forward.target;
                        self.builder.terminate(Terminator::Br(edge.clone()));
                        edges.push(forward);
                        self.builder.block
                    });
                    entries.resize(end as usize, target);
                }
            }
        }
        self.builder.block = jumping;
        self.tables.made.push(entries);
        self.builder.terminate(Terminator::Jump { target, edges });
    }
}
