//! Steps a product of a loop's counter by adding.
//!
//! `i * k` becomes a counter of its own. If all that it does is index one base, the new counter is the
//! address itself. Arithmetic wraps alike either way. A None or a NaR in the start, the factor or the base is
//! in every product, and so in the new counter too.

use cranelift_entity::SecondaryMap;
use millsim_members::{Member, Opcode, Width};
use millsim_module::cfg::{Cfg, Dominators};
use millsim_module::{Address, Block, Builder, Function, Operation, Terminator, Type, Value};

use super::{cost, preheader};
use crate::analysis::loops::Loops;

/// A loop gets one new counter for so many belt positions, since each has to go round on the belt.
const POSITIONS_EACH: usize = 4;

/// Where a value is made, and how it is used.
#[derive(Clone, Default)]
struct Known {
    block: Option<Block>,
    /// `None` for a parameter.
    index: Option<usize>,
    uses: usize,
    /// How many of the uses are as an index, and the first such address's base and scale.
    indexes: Option<(usize, Value, Width)>,
}

/// `(counter + ahead) * factor`
struct Product {
    value: Value,
    /// The counter's place among the header's parameters.
    position: usize,
    step: u128,
    ahead: u128,
    factor: Factor,
    /// The base and scale of every address that uses it, if nothing else does.
    indexes: Option<(Value, Width)>,
}

#[derive(Clone, Copy)]
enum Factor {
    Constant(u128),
    Invariant(Value),
}

struct Finder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    known: SecondaryMap<Value, Known>,
}

pub fn run(function: &mut Function, member: &Member) -> bool {
    let cfg = function.empty_unreachable_blocks();
    if !cfg.has_cycle() || preheader::catches(function) {
        return false;
    }
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let finder =
        Finder { function, cfg: &cfg, dominators: &dominators, loops: &loops, known: survey(function) };
    let mut counts: SecondaryMap<Block, usize> = SecondaryMap::new();
    let mut found = Vec::new();
    for &block in &cfg.order {
        let Some(header) = loops.around(block).next().filter(|&header| !loops.has_inner(header)) else {
            continue;
        };
        // The new counter is stepped on every iteration, so the product should have been made on every one.
        let Some(latch) = finder.latch(header).filter(|&latch| dominators.dominates(block, latch)) else {
            continue;
        };
        for value in function.blocks[block].insts.iter().filter_map(|inst| inst.results.first().copied()) {
            if counts[header] < member.belt as usize / POSITIONS_EACH
                && let Some(product) = finder.product(header, latch, value)
            {
                counts[header] += 1;
                found.push((header, latch, product));
            }
        }
    }

    let known = finder.known;
    let mut preheaders: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut counters: SecondaryMap<Value, Option<(Value, bool)>> = SecondaryMap::new();
    for (header, latch, product) in &found {
        let before =
            *preheaders[*header].get_or_insert_with(|| preheader::of(function, &cfg, &loops, *header));
        let counter = add_counter(function, &known, [before, *header, *latch], product);
        counters[product.value] = Some((counter, product.indexes.is_some()));
    }
    if !found.is_empty() {
        substitute(function, &counters);
    }
    !found.is_empty()
}

fn address(operation: &mut Operation) -> Option<&mut Address> {
    match operation {
        Operation::Lea(address) | Operation::Load { address, .. } | Operation::Store { address, .. } => {
            Some(address)
        }
        _ => None,
    }
}

fn survey(function: &Function) -> SecondaryMap<Value, Known> {
    let mut known: SecondaryMap<Value, Known> = SecondaryMap::with_capacity(function.values.len());
    for (block, data) in &function.blocks {
        data.parameters.iter().for_each(|&parameter| known[parameter].block = Some(block));
        for (index, inst) in data.insts.iter().enumerate() {
            for &result in &inst.results {
                (known[result].block, known[result].index) = (Some(block), Some(index));
            }
            inst.operation.each_operand(|&value| known[value].uses += 1);
            if let Operation::Lea(address)
            | Operation::Load { address, .. }
            | Operation::Store { address, .. } = inst.operation
                && let Some((value, scale)) = address.index
            {
                let first = known[value].indexes.get_or_insert((0, address.base, scale));
                first.0 += usize::from((first.1, first.2) == (address.base, scale));
            }
        }
        data.terminator.each_operand(|&value| known[value].uses += 1);
    }
    known
}

fn maker<'a>(function: &'a Function, known: &Known) -> Option<&'a Operation> {
    Some(&function.blocks[known.block?].insts[known.index?].operation)
}

impl Finder<'_> {
    /// The block with the loop's only edge back.
    fn latch(&self, header: Block) -> Option<Block> {
        let mut latches =
            self.cfg.predecessors[header].iter().filter(|&&from| self.loops.contains(header, from));
        latches.next().copied().filter(|_| latches.next().is_none())
    }

    fn maker(&self, value: Value) -> Option<&Operation> {
        maker(self.function, &self.known[value])
    }

    fn binary(&self, value: Value) -> Option<(Opcode, Value, Value)> {
        let Operation::Compute { opcode, condition: None, operands } = self.maker(value)? else {
            return None;
        };
        if let [first, second] = operands[..] { Some((*opcode, first, second)) } else { None }
    }

    fn constant(&self, value: Value) -> Option<u128> {
        if let Operation::Con(bits) = self.maker(value)? { Some(*bits) } else { None }
    }

    fn is_invariant(&self, header: Block, value: Value) -> bool {
        self.known[value]
            .block
            .is_some_and(|block| block != header && self.dominators.dominates(block, header))
            || self.maker(value).is_some_and(cost::is_free)
    }

    /// A value as another plus a constant.
    fn split(&self, value: Value) -> (Value, u128) {
        let split = self.binary(value).and_then(|(opcode, first, second)| match opcode {
            Opcode::Add => Some((first, self.constant(second)?)),
            Opcode::Sub => Some((first, self.constant(second)?.wrapping_neg())),
            _ => None,
        });
        split.unwrap_or((value, 0))
    }

    fn product(&self, header: Block, latch: Block, value: Value) -> Option<Product> {
        let ty = self.function.ty(value);
        let (opcode, first, second) = self.binary(value).filter(|_| ty.is_scalar() && ty != Type::Q)?;
        let (counted, factor) = match (opcode, self.constant(second)) {
            (Opcode::Mul, Some(bits)) => (first, Factor::Constant(bits)),
            (Opcode::Shiftl, Some(count)) if count < ty.width().bits().into() => {
                (first, Factor::Constant(1 << count))
            }
            (Opcode::Mul, None) if self.is_invariant(header, second) => (first, Factor::Invariant(second)),
            (Opcode::Mul, None) if self.is_invariant(header, first) => (second, Factor::Invariant(first)),
            _ => return None,
        };
        let (counter, ahead) = self.split(counted);
        (self.known[counter].block == Some(header)).then_some(())?;
        let position =
            self.function.blocks[header].parameters.iter().position(|&parameter| parameter == counter)?;
        let mut passed = None;
        self.function.blocks[latch].terminator.each_edge(|edge| {
            passed = if edge.target == header { Some(edge.arguments[position]) } else { passed };
        });
        let (stepped, step) = self.split(passed?);
        let Known { uses, indexes, .. } = self.known[value];
        // A narrower index wraps sooner than an address does.
        let indexes = indexes
            .filter(|&(count, base, _)| {
                count == uses && ty.width() == Width::D && self.is_invariant(header, base)
            })
            .map(|(_, base, scale)| (base, scale));
        // On its own, a shift is as cheap as the add that would replace it.
        let pays = opcode == Opcode::Mul || indexes.is_some();
        (stepped == counter && pays).then_some(Product { value, position, step, ahead, factor, indexes })
    }
}

/// Gives the header's new parameter.
fn add_counter(
    function: &mut Function,
    known: &SecondaryMap<Value, Known>,
    [before, header, latch]: [Block; 3],
    product: &Product,
) -> Value {
    let ty = function.ty(product.value);
    let Terminator::Br(entry) = &function.blocks[before].terminator else {
        unreachable!("it is a preheader")
    };
    let (initial, place) = (entry.arguments[product.position], function.blocks[latch].place);
    let mut code = Builder { function, block: before, place };
    // An invariant that is free to make may stand inside the loop.
    let outside = |code: &mut Builder, value: Value| {
        let free = maker(code.function, &known[value]).filter(|operation| cost::is_free(operation)).cloned();
        free.map_or(value, |operation| code.value(operation, code.ty(value)))
    };
    let factor = match product.factor {
        Factor::Constant(bits) => code.con(ty, bits),
        Factor::Invariant(value) => outside(&mut code, value),
    };
    // Tidying turns a multiply by a power of two back into a shift, so the member need have no multiplier.
    let first = code.with_constant(Opcode::Add, initial, product.ahead);
    let mut start = code.binary(Opcode::Mul, first, factor);
    if let Some((base, scale)) = product.indexes {
        let base = outside(&mut code, base);
        start = code.lea(Address { base, index: Some((start, scale)), offset: 0 });
    }
    // Tidying folds this where the factor is a constant, and puts the constant into the `lea`.
    let stride = code.with_constant(Opcode::Mul, factor, product.step);
    let counter = code.function.add_value(code.ty(start));
    code.function.blocks[header].parameters.push(counter);
    code.block = latch;
    let next = match product.indexes {
        Some((_, scale)) => code.lea(Address { base: counter, index: Some((stride, scale)), offset: 0 }),
        None => code.binary(Opcode::Add, counter, stride),
    };
    for (block, argument) in [(before, start), (latch, next)] {
        function.blocks[block].terminator.each_edge_mut(|edge| {
            edge.arguments.extend((edge.target == header).then_some(argument));
        });
    }
    counter
}

/// `counters` gives each product's counter, and whether that is an address.
fn substitute(function: &mut Function, counters: &SecondaryMap<Value, Option<(Value, bool)>>) {
    let rename = |value: &mut Value| *value = counters[*value].map_or(*value, |(counter, _)| counter);
    for data in function.blocks.values_mut() {
        for inst in &mut data.insts {
            if let Some(address) = address(&mut inst.operation)
                && let Some((base, true)) = address.index.and_then(|(index, _)| counters[index])
            {
                *address = Address { base, index: None, ..*address };
            }
            inst.operation.each_operand_mut(rename);
        }
        data.terminator.each_operand_mut(rename);
    }
}
