//! Selection: from a function of the load module to the graph that the scheduler is given.
//!
//! Constants become reader ops or immediates, addresses in the frame, the windows and the turf's data
//! become register bases, and calls get the member's calling convention.

mod calls;
mod objects;
mod operands;
mod prune;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use millsim_members::bundle::{self, Base, BaseRegister, Deferral, Guard, List, Popular, Register, Sense};
use millsim_members::data::{Layout, Section};
use millsim_members::program::{Label, Place};
use millsim_members::{Member, Op, Shape, Width};
use millsim_module::cfg::Cfg;
use millsim_module::placement::Placement;
use millsim_module::{Access, Block, Function, Local, Operation, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::calls::Convention;
pub use self::calls::{Carrier, Carriers};
use self::objects::Objects;
use self::operands::{Anchor, Source};
use crate::footprint::{Footprint, Object};
use crate::graph::{Body, Effect, Graph, GraphOp, Inst, Name, ValueInfo};
use crate::options::{Options, Transformation};

/// What selection needs to know about the rest of the program.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub member: &'a Member,
    pub placement: &'a Placement,
    pub layout: &'a Layout,
    pub options: &'a Options,
}

pub fn select(function: &Function, surroundings: Surroundings) -> Graph {
    let member = surroundings.member;
    let shapes = function.values.values().map(|value| value.ty.shape(member.widest_operand));
    // Constants and addresses are still to come.
    let mut values = PrimaryMap::with_capacity(function.values.len() * 5 / 4 + 8);
    shapes.for_each(|shape| _ = values.push(ValueInfo { shape, constant: None }));
    let graph = Graph {
        blocks: function.blocks.keys().map(|_| Body::default()).collect(),
        values,
        insts: PrimaryMap::with_capacity(function.blocks.values().map(|block| block.insts.len()).sum()),
    };
    let cfg = Cfg::of(function);
    let mut selector = Selector {
        objects: Objects::find(function, &cfg),
        footprint: None,
        function,
        surroundings,
        graph,
        block: Block::ENTRY,
        place: None,
        sources: function.value_table(),
        constants: FxHashMap::default(),
        anchored: FxHashMap::default(),
        locals: SecondaryMap::new(),
        own: Convention::new(&function.signature(), member),
        windows: calls::windows(function, member),
    };
    for block in cfg.order {
        selector.select_block(block);
    }
    prune::prune(&mut selector.graph);
    selector.graph
}

struct Selector<'a> {
    function: &'a Function,
    surroundings: Surroundings<'a>,
    graph: Graph,
    block: Block,
    place: Option<Place>,
    sources: SecondaryMap<Value, Source>,
    constants: FxHashMap<GraphOp, Value>,
    /// The addresses that this block has already worked out from a register.
    anchored: FxHashMap<Anchor, Value>,
    /// Offsets from `fp`.
    locals: SecondaryMap<Local, i32>,
    own: Convention,
    objects: Objects,
    /// That of the inst being selected.
    footprint: Option<Footprint>,
    windows: calls::Windows,
}

impl Selector<'_> {
    fn select_block(&mut self, block: Block) {
        let source = &self.function.blocks[block];
        self.block = block;
        self.anchored.clear();
        self.graph.blocks[block].insts.reserve(source.insts.len());
        self.graph.blocks[block].parameters.clone_from(&source.parameters);
        if block == Block::ENTRY {
            self.place = source.insts.iter().find_map(|inst| inst.place).or(source.place);
            self.open_frame();
            self.receive_parameters();
        }
        for inst in &source.insts {
            self.place = inst.place;
            if let Operation::Unsupported(reason) = &inst.operation {
                let body = &mut self.graph.blocks[block];
                (body.reason, body.place) = (Some(reason.clone()), inst.place);
                return;
            }
            self.footprint = self.footprint_of(&inst.operation);
            self.select_inst(&inst.operation, &inst.results);
        }
        self.footprint = None;
        self.place = source.place;
        let mut terminator = source.terminator.clone();
        terminator.each_operand_mut(|value| *value = self.operand(*value));
        if let Terminator::Retn(results) = &mut terminator {
            self.send_results(results);
        }
        let body = &mut self.graph.blocks[block];
        (body.terminator, body.place) = (terminator, source.place);
    }

    /// Small objects go first, where offsets are short.
    fn open_frame(&mut self) {
        let mut locals: Vec<_> = self.function.locals.iter().collect();
        locals.sort_by_key(|(_, data)| data.size);
        let mut size = 0u32;
        for (local, data) in locals {
            size = size.next_multiple_of(data.align);
            self.locals[local] = size as i32;
            // A frame that is too large to address is also too large for the stack, so `stackf` faults.
            size = size.saturating_add(data.size.max(1)).min(i32::MAX as u32 / 2);
        }
        if size > 0 {
            self.emit(Op::Stackf(size), &[], Effect::Writes);
        }
    }

    fn emit(&mut self, op: GraphOp, results: &[Value], effect: Effect) {
        let touches_memory = matches!(op, Op::Load { .. } | Op::Store { .. } | Op::Call { .. });
        let has_facts = touches_memory && self.surroundings.options.allows(Transformation::Alias);
        let footprint = has_facts.then(|| self.footprint.unwrap_or_default());
        let inst = Inst {
            op,
            alternative: None,
            results: SmallVec::from_slice(results),
            effect,
            footprint,
            place: self.place,
        };
        let inst = self.graph.insts.push(inst);
        self.graph.blocks[self.block].insts.push(inst);
    }

    fn emit_load(&mut self, address: bundle::Address<Value>, result: Value, effect: Effect) {
        let deferral = Deferral::Delay(self.surroundings.member.latency.d1 as u8);
        self.emit(Op::Load { shape: self.graph.values[result].shape, address, deferral }, &[result], effect);
    }

    fn footprint_of(&self, operation: &Operation) -> Option<Footprint> {
        let (Operation::Load { address, access } | Operation::Store { address, access, .. }) = *operation
        else {
            return None;
        };
        let mut footprint = self.objects.footprint(address.base, access);
        let placement = self.surroundings.placement;
        if let Object::Global(symbol) = footprint.object
            && let Some(Label::Data(datum)) = placement.labels[symbol]
            && placement.data[datum].section != Section::Writable
        {
            footprint.object = Object::Constant;
        }
        Some(footprint)
    }

    /// A store with a predicate, a base and an index takes two flow slots. A store does nothing if its base is
    /// None, so a pick can stand for the predicate.
    fn store(
        &mut self,
        guard: Option<Guard<Value>>,
        mut address: bundle::Address<Value>,
        value: Value,
    ) -> GraphOp {
        let (Some(Guard { sense, predicate: selector }), Base::Belt(base), Some(_)) =
            (guard, address.base, address.index)
        else {
            return Op::Store { guard, address, value };
        };
        let (chosen, otherwise) = match sense {
            Sense::True => (base, None),
            Sense::False => {
                (self.constant(Shape::POINTER, Op::Popular(Popular::None, Shape::POINTER)), Some(base))
            }
        };
        let picked = self.graph.values.push(ValueInfo { shape: Shape::POINTER, constant: None });
        self.emit(Op::Pick { selector, chosen, otherwise }, &[picked], Effect::Pure);
        address.base = Base::Belt(picked);
        Op::Store { guard: None, address, value }
    }

    fn operands(&mut self, values: &[Value]) -> List<Value> {
        let mut operands = List::from_slice(values);
        operands.iter_mut().for_each(|value| *value = self.operand(*value));
        operands
    }

    fn select_inst(&mut self, operation: &Operation, results: &[Value]) {
        if let Some(source) = results.first().and_then(|&result| self.without_an_op(operation, result)) {
            self.sources[results[0]] = source;
            return;
        }
        let (op, effect) = match *operation {
            Operation::Compute { opcode, condition, ref operands } => {
                return self.compute(opcode, condition, operands, results);
            }
            Operation::Lea(address) => return self.lea(address, results[0]),
            Operation::Load { address, access } => {
                let address = self.address(address);
                let effect = if access == Access::Volatile { Effect::Writes } else { Effect::Reads };
                return self.emit_load(address, results[0], effect);
            }
            Operation::Args(bytes) => return self.open_window(bytes, results[0]),
            Operation::Call { guard, callee, ref arguments, window } => {
                return self.call(guard, callee, arguments, window, results);
            }
            Operation::Read(register @ (Register::Frame | Register::Turf)) => {
                (Op::Read(register), Effect::Pure)
            }
            Operation::Read(register) => (Op::Read(register), Effect::Writes),
            Operation::Pick { selector, chosen, otherwise } => {
                let pick: GraphOp = Op::Pick { selector, chosen, otherwise };
                (pick.map(|&value| self.operand(value), |&name| name), Effect::Pure)
            }
            Operation::Store { guard, address, value, .. } => {
                let guard = guard.map(|guard| guard.map(&mut |&value| self.operand(value)));
                let (address, value) = (self.address(address), self.operand(value));
                (self.store(guard, address, value), Effect::Writes)
            }
            _ => (machine_op(operation).map(|&value| self.operand(value), |&name| name), Effect::Writes),
        };
        self.emit(op, results, effect);
    }

    /// Constants and addresses in registers are made where they are used, if at all.
    fn without_an_op(&mut self, operation: &Operation, result: Value) -> Option<Source> {
        let shape = self.graph.values[result].shape;
        let anchor = |register, offset| Source::Anchored(Anchor { register, offset });
        Some(match *operation {
            Operation::Con(bits) => Source::Same(self.number(shape, bits)),
            Operation::None => Source::Same(self.constant(shape, Op::Popular(Popular::None, shape))),
            Operation::VectorBytes => {
                Source::Same(self.number(shape, self.surroundings.member.widest_operand.into()))
            }
            Operation::Label(block) => Source::Same(
                self.constant(Width::D.into(), Op::ConAddress { label: Name::Block(block), offset: 0 }),
            ),
            Operation::Symbol { symbol, offset } => self.symbol(symbol, offset, result),
            Operation::Local(local) => anchor(BaseRegister::Fp, self.locals[local]),
            Operation::Window => anchor(BaseRegister::Inp, self.own.bytes as i32),
            _ => return None,
        })
    }
}

/// The op for an operation that selection leaves as it is.
fn machine_op(operation: &Operation) -> GraphOp {
    match *operation {
        Operation::Alloca(bytes) => Op::Alloca(bytes),
        Operation::Dealloca(top) => Op::Dealloca(top),
        Operation::Outcall { service, ref arguments } => {
            Op::Outcall { service, arguments: arguments.clone() }
        }
        Operation::Pass { rights, start, bytes } => Op::Pass { rights, start, bytes },
        Operation::Grant { rights, turf, start, bytes } => Op::Grant { rights, turf, start, bytes },
        Operation::Revoke { turf, start, bytes } => Op::Revoke { turf, start, bytes },
        _ => unreachable!("{operation:?} has a selection of its own"),
    }
}
