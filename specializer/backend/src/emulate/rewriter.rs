//! Walks a function and lets a step replace its ops. A step may split a value into equal parts, lowest
//! first; ops that only move values about are then spread over the parts here.

use std::mem::take;
use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use millsim_members::bundle::{Guard, List};
use millsim_members::ops::{Computation, Unit};
use millsim_members::{Member, NarKind, Opcode, Shape};
use millsim_module::cfg::Cfg;
use millsim_module::{Access, Address, Builder, Function, Inst, Operation, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::limits::{Excess, MOST_OPS};

pub type Parts = List<Value>;

/// The type of each part of a value, and how many there are.
#[derive(Clone, Copy)]
pub struct Split {
    pub part: Type,
    pub count: usize,
}

impl Split {
    pub fn whole(ty: Type) -> Self {
        Self { part: ty, count: 1 }
    }

    fn types(self) -> impl Iterator<Item = Type> {
        std::iter::repeat_n(self.part, self.count)
    }
}

pub trait Step {
    /// One op can become thousands, so a step gives up as soon as the function has so many insts. Those include
    /// constants, and others that tidying removes.
    const MOST_INSTS: usize = 3 * MOST_OPS;

    fn split(_member: &Member, ty: Type) -> Split {
        Split::whole(ty)
    }

    /// Appends a replacement and gives the parts of each result in turn, or leaves the op to the rewriter.
    fn replace(&mut self, code: &mut Rewriter, inst: &Inst) -> Option<Parts>;

    /// Called before the terminator's operands are spread.
    fn prepare(&mut self, _code: &mut Rewriter, _terminator: &mut Terminator) {}
}

/// A builder that knows what became of each value so far.
pub struct Rewriter<'a> {
    builder: Builder<'a>,
    pub member: &'a Member,
    split: fn(&Member, Type) -> Split,
    /// Empty for a value that stands for itself.
    parts: SecondaryMap<Value, Parts>,
    constants: FxHashMap<Value, u128>,
}

impl<'a> Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// Gives whether anything was replaced.
pub fn rewrite<S: Step>(function: &mut Function, member: &Member, mut step: S) -> Result<bool, Excess> {
    let cfg = Cfg::of(function);
    function.results = function.results.iter().flat_map(|&ty| S::split(member, ty).types()).collect();
    let mut code = Rewriter {
        builder: Builder::new(function, millsim_module::Block::ENTRY),
        member,
        split: S::split,
        parts: SecondaryMap::new(),
        constants: FxHashMap::default(),
    };
    for block in code.function.blocks.keys() {
        let parameters = take(&mut code.function.blocks[block].parameters);
        let parameters =
            parameters.into_iter().flat_map(|parameter| code.split_parameter(parameter)).collect();
        let data = &mut code.function.blocks[block];
        data.parameters = parameters;
        if !cfg.is_reachable(block) {
            (data.insts, data.terminator) = Default::default();
        }
    }
    let mut earlier_insts = 0;
    // In this order a value's definition comes before its uses.
    for &block in &cfg.order {
        code.block = block;
        for inst in take(&mut code.function.blocks[block].insts) {
            code.rewrite_inst(inst, &mut step);
            if earlier_insts + code.function.blocks[block].insts.len() > S::MOST_INSTS {
                return Err(Excess::Ops);
            }
        }
        earlier_insts += code.function.blocks[block].insts.len();
        code.place = code.function.blocks[block].place;
        let mut terminator = take(&mut code.function.blocks[block].terminator);
        step.prepare(&mut code, &mut terminator);
        code.spread_terminator(&mut terminator);
        code.terminate(terminator);
    }
    // The values that were split are no longer used, but later steps look at the whole table.
    for data in code.function.values.values_mut() {
        data.ty = S::split(member, data.ty).part;
    }
    Ok(!code.parts.is_empty())
}

/// Whether `inst` is no computation, or one that the member runs.
pub fn runs(function: &Function, member: &Member, inst: &Inst) -> bool {
    let Operation::Compute { opcode, condition, ref operands } = inst.operation else { return true };
    let shape = |value: &Value| function.ty(*value).shape(member.widest_operand);
    let mut computation = Computation { opcode, shape: None, condition };
    computation.shape = computation.row().signature.makes_shape().then(|| shape(&inst.results[0]));
    member.runs(&computation, &operands.iter().map(shape).collect::<SmallVec<[Shape; 3]>>())
}

impl Rewriter<'_> {
    pub fn shape(&self, value: Value) -> Shape {
        self.ty(value).shape(self.member.widest_operand)
    }

    pub fn has(&self, unit: Unit) -> bool {
        !self.member.slots_with(unit).is_empty()
    }

    pub fn runs(&self, inst: &Inst) -> bool {
        runs(self.function, self.member, inst)
    }

    pub fn split_of(&self, value: Value) -> Split {
        (self.split)(self.member, self.ty(value))
    }

    pub fn parts(&self, value: Value) -> Parts {
        if self.parts[value].is_empty() { smallvec![value] } else { self.parts[value].clone() }
    }

    /// The part that holds bit 0: all that counts in a predicate or an index.
    fn lowest(&self, value: Value) -> Value {
        self.parts[value].first().copied().unwrap_or(value)
    }

    /// The bits of every lane, if the value is a constant.
    pub fn constant(&self, value: Value) -> Option<u128> {
        self.constants.get(&value).copied()
    }

    /// [`Builder::con`], remembered for [`Self::constant`].
    pub fn con(&mut self, ty: impl Into<Type>, bits: u128) -> Value {
        let ty = ty.into();
        let value = self.builder.con(ty, bits);
        self.constants.insert(value, bits & ty.width().mask());
        value
    }

    /// Zero, or the NaR that `value` is.
    pub fn zeroed(&mut self, value: Value) -> Value {
        self.with_constant(Opcode::And, value, 0)
    }

    /// `value`, but a NaR of this kind in the lanes where `selector` is true.
    pub fn nar_where(&mut self, selector: Value, kind: NarKind, value: Value) -> Value {
        let nar = self.with_constant(Opcode::Nar, value, kind as u128);
        self.pick(selector, nar, value)
    }

    pub fn load_parts(&mut self, split: Split, address: Address, access: Access) -> Parts {
        let addresses = self.addresses(address, split);
        addresses.into_iter().map(|address| self.load(split.part, address, access)).collect()
    }

    fn addresses(&mut self, address: Address, split: Split) -> SmallVec<[Address; 2]> {
        let index = address.index.map(|(index, scale)| (self.lowest(index), scale));
        let mut first = Address { index, ..address };
        let size = split.part.shape(self.member.widest_operand).bytes() as i32;
        if first.offset.checked_add(size * (split.count as i32 - 1)).is_none() {
            first = self.lea(first).into();
        }
        (0..split.count as i32).map(|part| Address { offset: first.offset + part * size, ..first }).collect()
    }

    fn split_parameter(&mut self, parameter: Value) -> Parts {
        let split = self.split_of(parameter);
        if split.count > 1 {
            let parts: Parts = split.types().map(|ty| self.function.add_value(ty)).collect();
            self.stand_for(parameter, &parts);
        }
        self.parts(parameter)
    }

    fn stand_for(&mut self, value: Value, parts: &[Value]) {
        if let Some(name) = self.function.values[value].name.take() {
            for &part in parts {
                self.function.values[part].name.get_or_insert_with(|| name.clone());
            }
        }
        self.parts[value] = parts.into();
    }

    fn rewrite_inst(&mut self, mut inst: Inst, step: &mut impl Step) {
        self.place = inst.place;
        let mut has_parts = inst.results.iter().any(|&result| self.split_of(result).count > 1);
        inst.operation.each_operand_mut(|operand| match self.parts[*operand][..] {
            [] => {}
            [replacement] => *operand = replacement,
            _ => has_parts = true,
        });
        if let Operation::Con(bits) = inst.operation {
            self.constants.insert(inst.results[0], bits);
        }
        let replaced = step.replace(self, &inst).or_else(|| has_parts.then(|| self.spread(&inst)));
        let Some(parts) = replaced else { return self.define(inst.operation, inst.results) };
        let mut rest = &parts[..];
        for result in inst.results {
            let (own, later) = rest.split_at(self.split_of(result).count);
            self.stand_for(result, own);
            rest = later;
        }
    }

    fn spread(&mut self, inst: &Inst) -> Parts {
        let types: Vec<Type> =
            inst.results.iter().flat_map(|&result| self.split_of(result).types()).collect();
        let mut operation = inst.operation.clone();
        match &mut operation {
            Operation::None => return smallvec![self.value(operation, types[0]); types.len()],
            &mut Operation::Load { address, access } => {
                return self.load_parts(self.split_of(inst.results[0]), address, access);
            }
            &mut Operation::Store { guard, address, value, access } => {
                let guard = guard.map(|guard| Guard { predicate: self.lowest(guard.predicate), ..guard });
                let addresses = self.addresses(address, self.split_of(value));
                for (address, value) in addresses.into_iter().zip(self.parts(value)) {
                    self.push(Operation::Store { guard, address, value, access }, &[]);
                }
                return Parts::new();
            }
            &mut Operation::Pick { selector, chosen, otherwise } => {
                return self.pick_parts(&[self.lowest(selector)], chosen, otherwise);
            }
            Operation::Call { arguments, .. } => *arguments = self.all_parts(arguments),
            _ => {}
        }
        operation.each_operand_mut(|operand| *operand = self.lowest(*operand));
        self.push(operation, &types).into_iter().collect()
    }

    /// There is one selector for all the parts, or one for each.
    pub fn pick_parts(&mut self, selectors: &[Value], chosen: Value, otherwise: Option<Value>) -> Parts {
        let otherwise = otherwise.map(|otherwise| self.parts(otherwise));
        (self.parts(chosen).into_iter().zip(selectors.iter().cycle()).enumerate())
            .map(|(index, (chosen, &selector))| {
                let otherwise = otherwise.as_ref().map(|parts| parts[index]);
                let ty = self.ty(chosen);
                self.value(Operation::Pick { selector, chosen, otherwise }, ty)
            })
            .collect()
    }

    fn all_parts(&self, values: &[Value]) -> Parts {
        values.iter().flat_map(|&value| self.parts(value)).collect()
    }

    fn spread_terminator(&self, terminator: &mut Terminator) {
        match terminator {
            Terminator::Retn(results) => *results = self.all_parts(results),
            _ => terminator.each_own_operand_mut(|operand| *operand = self.lowest(*operand)),
        }
        terminator.each_edge_mut(|edge| edge.arguments = self.all_parts(&edge.arguments));
    }
}
